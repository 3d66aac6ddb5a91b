"""PCA between classes of rows, and within them (Dolédec and Chessel's analyses, as in ade4)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from factoscope.aliases import Components, Label, TableLike
from factoscope.choices import Missing
from factoscope.core.decomposition import total_inertia
from factoscope.core.moments import Moments
from factoscope.core.noise import RandomClasses
from factoscope.core.normal_law import conditional_means
from factoscope.core.numbers import Array
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.account import Finding, Passage, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.chance import unrelated_scree
from factoscope.model.class_findings import separated_classes, share_between
from factoscope.model.clouds import CategoryCloud
from factoscope.model.estimator import ColumnType
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, aligned
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import FittedRows, NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.model.wording import named
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input


class _ClassPCA(Analysis, NumericColumns):
    """The covariances split into a part between the classes and a part within them; one is analysed."""

    accepts = "numbers"
    _within: ClassVar[bool]

    def __init__(
        self,
        classes: Label = None,
        n_components: Components = 5,
        *,
        scale: bool = True,
        missing: Missing = "impute",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.scale = scale
        self.missing = missing
        self.weight_kind = weight_kind

    @property
    def ratio_(self) -> float:
        """The share of the whole table's inertia that this analysis holds."""
        return float(self._fitted.details["ratio"])

    def assign_roles(self, data: Input) -> Layout:
        classes = [self.classes] if isinstance(self.classes, tuple) else self.classes
        if len(find_columns(data.head.names, classes, "classes")) != 1:
            raise DataError("classes must name the one column that holds each row's class.")
        return assign_roles(data, "numbers", supplementary=classes, categorical=classes)

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(solver="covariance", has_classes=True, **settings)

    def weighting(self, prepared: Prepared) -> Weighting:
        moments, (active, _, _, classes) = prepared.moments, prepared.layout.spans
        if not len(classes):
            raise DataError(f"Column {self.classes!r} holds a single class, and this analysis needs two.")
        cross, frequency = moments.between(classes, active), moments.mean[classes]
        offsets = cross / np.maximum(frequency, 1e-300)[:, None]  # of each class's mean from the centre
        part = np.hstack([cross.T @ offsets, cross.T])
        part = moments.covariance - part if self._within else part
        variance = np.append(np.maximum(part.diagonal(), 0), moments.variance[classes])
        analysed = replace(moments, covariance=part, variance=variance)
        analysed = analysed.flattened(variance < 1e-14 * moments.variance)
        scale = standard_scale(prepared, self.scale)
        ratio = np.sum(variance[active] / scale[active] ** 2) / np.sum(
            moments.variance[active] / scale[active] ** 2
        )
        whole = moments.between(active, active)
        return Weighting(
            scale,
            np.ones(len(active)),
            details={"offsets": offsets, "ratio": ratio, "covariance": whole},
            moments=analysed,
        )

    def _solve(self, prepared: Prepared) -> tuple[Fitted, Floats | None]:
        """The classes helped EM, but a row is placed from its numbers alone."""
        fitted, placed = super()._solve(prepared)
        return replace(
            fitted, law=None, row_covariance=None if self._within else fitted.details["covariance"]
        ), placed

    def _as_placed(self, prepared: Prepared, fitted: Fitted, codes: Integers | None) -> Prepared:
        """With the rows as `transform` sees them, less the means of the classes in `codes`."""
        table = prepared.table if prepared.modelled is None else prepared.modelled.gappy.tables.whole
        assert table is not None
        table = prepared.layout.active_part(table)
        table = table if codes is None else _deviations(table, codes, fitted)
        if prepared.modelled is not None:
            table = conditional_means(fitted.law_for_new_rows, table)
        return replace(prepared, table=table)

    def supplementary_names(self) -> list[Label]:
        return []

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield Section("dimensions", [Passage(lambda: [self._share().text], "summary")])
        yield from super().sections(data)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        yield self._share()

    @property
    def _class_column(self) -> Label:
        return self._fitted.layout.names(self._fitted.layout.variables)[0]

    def _share(self) -> Finding:
        between = 1 - self.ratio_ if self._within else self.ratio_
        return share_between(self._class_column, self._fitted.layout.sizes[0], between, self.n_obs_)

    def _coding(self) -> Iterator[str]:
        yield (
            say("Numeric columns were centred and scaled to unit variance.")
            if self.scale
            else say("Numeric columns were centred, but not scaled.")
        )


class BetweenPCA(_ClassPCA):
    """PCA of the class means: the axes along which the classes differ most.

    The classes are `supplementary_categories_`. Rows are projected, and new rows need no class.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.BetweenPCA("kind").fit(birds).ratio_, 2)
    0.45
    """

    title = say("Between-class principal component analysis")
    _within = False

    @cached_property
    def supplementary_categories_(self) -> CategoryCloud:
        """The classes. Their v-tests and η² are against the variance of the projected rows."""
        cloud = self._category_cloud(say("Classes"), supplementary=True)
        indicators = cloud.levels.indicators
        shrunk = indicators.coordinates * np.sqrt(_between_shares(self._fitted))
        cloud.levels = replace(cloud.levels, indicators=replace(indicators, coordinates=shrunk))
        return cloud

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        rank = min(len(layout.active), layout.sizes[0] - 1)
        whole = np.linalg.eigvalsh(triplet.isotropic(details["covariance"])).clip(0)
        dealt = RandomClasses(max(moments.size / max(moments.gain, 1), 2), layout.sizes[0], whole)
        return Scree(np.empty(0), total_inertia(triplet, None), rank, rank, dealt)

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield say(
            "The axes are those of the means of the classes of {name}, which hold {ratio:.1%} of the "
            "inertia. Correlations with the axes are over those means.",
            name=named(self._class_column),
            ratio=self.ratio_,
        )

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        yield from super().own_findings(data)
        yield from separated_classes(self.supplementary_categories_, described_count(self))

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        return super()._measure_rows(self._as_placed(prepared, fitted, None), fitted, placed)


class WithinPCA(_ClassPCA):
    """PCA of the rows' deviations from their class means: what is left once the classes are set aside.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.WithinPCA("kind").fit(birds).ratio_, 2)
    0.55
    """

    title = say("Within-class principal component analysis")
    _within = True

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        assert prepared.table is not None
        codes = prepared.table.indicators.codes[0]
        return super()._measure_rows(self._as_placed(prepared, fitted, codes), fitted, None)

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        return unrelated_scree(layout, moments, triplet, n_lost=layout.sizes[0] - 1)

    def row_spread(self) -> Fitted:
        return self._fitted

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        return self.column_types_.to_dict() if self.seen_columns().named else None

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield say(
            "The axes are those of the rows' deviations from the means of their classes of {name}, which "
            "hold {ratio:.1%} of the inertia.",
            name=named(self._class_column),
            ratio=self.ratio_,
        )

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        placed, fitted = super()._place(frame, with_norms), self._fitted
        classes = replace(fitted.layout, numeric=fitted.layout.numeric[:0])
        (codes,) = aligned(classes.encode(frame), classes, self._policy()).indicators.codes
        if not fitted.expects or placed.gappy is None:
            table = _deviations(placed.table, codes, fitted)
        else:
            table = conditional_means(fitted.law_for_new_rows, _deviations(placed.gappy, codes, fitted))
        return replace(placed, values=fitted.decomposition.coordinates(table, with_norms))


def _between_shares(fitted: Fitted) -> Floats:
    """On each axis, the share of the rows' variance that lies between the classes."""
    projector = fitted.decomposition.projector
    return fitted.decomposition.kept / np.einsum(
        "ij,ij->j", projector, fitted.details["covariance"] @ projector
    )


def _deviations(table: Table, codes: Integers, fitted: Fitted) -> Table:
    """Each class moved onto the centre. A row of no class stays where it is."""
    offsets = np.pad(fitted.details["offsets"], ((0, 1), (0, 0)))
    return Table(Array(table.numbers.to_array() - offsets[codes]), weights=table.weights)
