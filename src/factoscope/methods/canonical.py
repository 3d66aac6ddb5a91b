"""Redundancy analysis and canonical correspondence analysis: axes that follow other columns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, Plain, TableLike, as_list
from factoscope.choices import Missing, Preprocess, Unknown
from factoscope.core.moments import Moments
from factoscope.core.points import Points
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.canonical_findings import constraint_findings, explained_share
from factoscope.methods.constrained import Constrained
from factoscope.methods.count_analysis import CountAnalysis
from factoscope.methods.explained_part import term_effects, term_table
from factoscope.methods.scaled_numbers import ScaledNumbers
from factoscope.model.account import Chart, Finding, Passage, ResultTable, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.class_findings import separated_classes
from factoscope.model.clouds import Cloud, ColumnCloud, ConstraintCloud, Role
from factoscope.model.fitted import Fitted
from factoscope.model.listings import worded
from factoscope.model.triplet_results import FittedRows
from factoscope.preprocessing.pipeline import Prepared
from factoscope.summary import Listing

_TRIPLOT = Chart(
    "triplot",
    say(
        "Rows and columns that lie in the direction of a constraint's arrow are found where it is high. A "
        "level lies at the mean of its rows."
    ),
)


class _Canonical(Constrained):
    _terms_title = say("Levels of the constraints")
    constraints: ColumnList
    conditions: ColumnList

    @property
    def adjusted_ratio_(self) -> float:
        """`ratio_`, less what as many constraints of pure noise would explain (Ezekiel's adjusted R²)."""
        shares, degrees = self.partition_["percent"] / 100, self.partition_["df"]
        before = (1 - shares["conditions"]) / (degrees["total"] - degrees["conditions"])
        return float((before - shares["residual"] / degrees["residual"]) * degrees["total"])

    @cached_property
    def partition_(self) -> pd.DataFrame:
        """The `inertia`, `percent` and `df` of the `conditions`, `constraints`, `residual` and `total`."""
        details, size = self._fitted.details, self._sample_size(self._fitted.moments)
        left, explained = details["conditioned_inertia"], self.total_inertia_ * bool(self._constraints())
        inertias = np.array(
            [max(details["inertia"] - left, 0), explained, left - explained, details["inertia"]]
        )
        taken, degrees = details["degrees"][0], details["degrees"][1:].sum()
        table = {
            "inertia": inertias,
            "percent": 100 * inertias / inertias[-1],
            "df": np.rint([taken, degrees, size - 1 - taken - degrees, size - 1]).astype(int),
        }
        return pd.DataFrame(table, pd.Index(["conditions", "constraints", "residual", "total"], name="part"))

    @cached_property
    def fitted_rows_(self) -> Cloud:
        """The rows where their constraints alone put them. `rows_` has them where their own values do."""
        rows = self._require_rows()
        points = Points(rows.details, (rows.details**2).sum(axis=1), rows.points.masses)
        return self._row_cloud(rows.labels, points, supplementary=False)

    @cached_property
    def constraints_(self) -> ColumnCloud:
        """The correlations of each numeric constraint, and of each level, with `fitted_rows_`."""
        return self._constraint_cloud(with_levels=True)

    def column_sentences(self) -> Iterator[str]:
        yield from super().column_sentences()
        yield from self._term_sentences()

    def method_sentences(self) -> Iterator[str]:
        yield from super().method_sentences()
        yield from self._term_sentences()

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        shown = self.partition_[self.partition_["df"] > 0]
        partition = Passage(lambda: [Listing(say("Partition of the inertia"), worded(shown, rows=True))])
        yield Section("dimensions", [partition, ResultTable("partition", self.partition_.copy)])
        for section in super().sections(data):
            entries = [
                _TRIPLOT if isinstance(entry, Chart) and entry.drawing == "biplot" else entry
                for entry in section.entries
            ]
            yield replace(section, entries=entries) if self._constraints() else section
        if self._rows is not None and self._constraints():
            yield Section("rows", [ResultTable("fitted_rows", lambda: self.fitted_rows_.coordinates)])

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        names = self._term_names("constraints")
        yield from explained_share(
            self.partition_, self.adjusted_ratio_, names, self._term_names("conditions")
        )
        if names:
            count = described_count(self)
            yield from self._real_axes()
            yield from constraint_findings(self._constraint_cloud(with_levels=False), count)
            yield from separated_classes(self.supplementary_categories_, count, self._variables(names))

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {"adjusted_ratio": self.adjusted_ratio_}

    def remarks(self, fitted: Fitted) -> list[str]:
        layout, details = fitted.layout, fitted.details
        lost = details["constraints"][details["degrees"][1:] == 0]
        note = say(
            "These constraints only repeat the terms before them, and add nothing: {names}.",
            names=listed(names := layout.names(lost[np.isin(lost, layout.owners)])),
        )
        return [*super().remarks(fitted), *[note] * bool(names)]

    def _constraints(self) -> list[Label]:
        if not as_list(self.constraints) + self._conditions():
            raise DataError(
                say("Name the columns that are to explain the others, as in constraints=['soil', 'pH'].")
            )
        return as_list(self.constraints)

    def _conditions(self) -> list[Label]:
        return as_list(self.conditions)

    def _variables(self, names: list[Label]) -> list[Label]:
        return [name for name in names if self.column_types_[name] == "categorical"]

    def _term_sentences(self) -> Iterator[str]:
        if names := self._term_names("constraints"):
            yield say("The axes were constrained by: {names}.", names=listed(names, 20))
        if names := self._term_names("conditions"):
            yield say("The effects of these columns were first taken out: {names}.", names=listed(names, 20))

    def _check_degrees(self, degrees: Integers, moments: Moments) -> None:
        super()._check_degrees(degrees, moments)
        if degrees.sum() >= (most := round(self._sample_size(moments)) - 1):
            raise DataError(
                say(
                    "The constraints and conditions use up all {most:,} degrees of freedom of the {value:,} "
                    "rows, so that they would explain any table in full. Keep fewer, or merge some levels.",
                    most=most,
                    value=most + 1,
                )
            )

    def _constraint_cloud(self, with_levels: bool) -> ColumnCloud:
        layout = self._fitted.layout
        keys = [*layout.names(layout.numbers), *layout.level_index(slice(None))]
        owners = layout.owners[: None if with_levels else len(layout.numbers)]
        span = np.flatnonzero(np.isin(owners, self._fitted.details["constraints"]))
        points = Points(self._fitted.points.take(span).correlations(), np.ones(len(span)))
        index = pd.Index([keys[at] for at in span], object, tupleize_cols=False)
        return ConstraintCloud(
            index, points, self.kept_axes(), Role(say("Constraints"), True, is_tested=False)
        )

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        yield from super()._clouds()
        yield "constraints", self._constraint_cloud(with_levels=False)

    @cached_property
    def _active_columns(self) -> ColumnCloud:
        """A column's cos² is the share of all its variance that an axis explains, not of its fitted part."""
        fitted = self._fitted
        cloud = self._column_cloud(fitted.layout.spans[0], say("Columns"), False)
        whole = fitted.details["variances"] / fitted.decomposition.triplet.scale**2
        cloud.points = replace(cloud.points, squared_distances=whole)
        return cloud

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        assert prepared.table is not None
        terms = np.append(fitted.details["conditions"], fitted.details["constraints"])
        matrix = fitted.details["coefficients"] @ fitted.decomposition.projector
        places = term_effects(fitted, terms, term_table(prepared.table, fitted.layout, terms), matrix)
        return replace(super()._measure_rows(prepared, fitted, placed), details=places)


class RDA(_Canonical, ScaledNumbers):
    """Redundancy analysis: the PCA of what some columns explain of all the others.

    Parameters
    ----------
    constraints : the explanatory columns, numeric or categorical.
    conditions : columns whose effects are taken out first, for a partial analysis. With these alone, the
        analysis is a PCA of what is left.
    categorical : terms to take as categories, although they hold numbers.
    unknown : for a level of a condition that the fit never saw, "error" or "ignore".
    The others are as in `PCA`.

    Examples
    --------
    >>> import factoscope as fs
    >>> men = fs.read_table("examples/linnerud.csv")
    >>> rda = fs.RDA(constraints=["weight", "waist", "pulse"]).fit(men)
    >>> round(rda.ratio_, 2), round(rda.adjusted_ratio_, 2)
    (0.28, 0.14)
    """

    title = say("Redundancy analysis")

    def __init__(
        self,
        constraints: ColumnList = None,
        conditions: ColumnList = None,
        n_components: Components = 5,
        *,
        scale: bool = True,
        preprocess: Preprocess | None = None,
        supplementary: ColumnList = None,
        categorical: ColumnList = None,
        missing: Missing = "impute",
        unknown: Unknown = "error",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.constraints = constraints
        self.conditions = conditions
        self.n_components = n_components
        self.scale = scale
        self.preprocess = preprocess
        self.supplementary = supplementary
        self.categorical = categorical
        self.missing = missing
        self.unknown = unknown
        self.weight_kind = weight_kind


class CanonicalCA(_Canonical, CountAnalysis):
    """Canonical correspondence analysis (ter Braak): the CA of what some columns explain of the counts.

    The parameters are as in `RDA` and in `CA`.

    >>> import factoscope as fs
    >>> plots = {"oak": [9, 7, 4, 1, 2], "pine": [1, 4, 4, 8, 6], "height": [100, 250, 400, 800, 650]}
    >>> fs.CanonicalCA(constraints="height").fit(plots).columns_.coordinates.round(2)
          Dim 1
    oak    0.56
    pine  -0.56
    """

    title = say("Canonical correspondence analysis")

    def __init__(
        self,
        constraints: ColumnList = None,
        conditions: ColumnList = None,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        supplementary_measures: ColumnList = None,
        categorical: ColumnList = None,
        keep_totals: bool = False,
        unknown: Unknown = "error",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.constraints = constraints
        self.conditions = conditions
        self.n_components = n_components
        self.supplementary = supplementary
        self.supplementary_measures = supplementary_measures
        self.categorical = categorical
        self.keep_totals = keep_totals
        self.unknown = unknown
        self.weight_kind = weight_kind
