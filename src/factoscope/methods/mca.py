"""Multiple correspondence analysis."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, TableLike, Weights
from factoscope.choices import Missing, MissingCategories, Solver, Unknown
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Flags
from factoscope.errors import DataError, require_choice
from factoscope.messages import listed, say
from factoscope.methods.subcloud import LevelChoice, chosen_levels, members, metric_ratios, named_levels
from factoscope.model.account import Finding, ResultTable, Section
from factoscope.model.axis_count import wanted_axes
from factoscope.model.axis_reading import described_count
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.model.wording import quoted
from factoscope.preprocessing.pipeline import Prepared, prepare
from factoscope.preprocessing.policy import Policy
from factoscope.tables.layout import MISSING, Layout, has_missing_level

Correction = Literal["greenacre", "benzecri"]


class IndicatorAnalysis(Analysis, Categories):
    """The χ² metric on the indicators of categories."""

    accepts = "categories"
    _at_means = False
    missing_categories: MissingCategories
    passive: LevelChoice = None

    def weighting(self, prepared: Prepared) -> Weighting:
        layout = prepared.layout
        metric = level_metric(prepared, self.missing_categories, self.passive)
        return Weighting(standard_scale(prepared), metric[layout.active] / len(layout.categorical))


class MCA(IndicatorAnalysis):
    """Multiple correspondence analysis. Every active column is categorical, whatever its dtype.

    Parameters
    ----------
    n_components, supplementary, categorical, solver, weight_kind : as in `PCA`.
    missing : "impute" leaves gaps to `missing_categories`; "error" refuses them; "drop" drops their rows.
    missing_categories : a gap is a "passive" level, which shapes no axis, a "level" like the others, or is
        filled ("impute").
    passive : levels that shape no axis (specific MCA): `{variable: levels}`, or (variable, level) pairs.
    subcloud : levels, given likewise, whose rows alone are analysed, in the metric of the whole cloud
        (class-specific analysis). Rows must hold one of the levels given for each variable.
    pool_rare : a variable's levels under this share of the rows, or this count from 1, become one.
    unknown : for an unseen level in new rows, "error" or "ignore", which gives it no pull.

    Examples
    --------
    >>> import factoscope as fs
    >>> answers = {"tea": ["green", "green", "black", "black"], "sugar": ["no", "no", "yes", "no"]}
    >>> fs.MCA().fit(answers).categories_.eta2.round(2)
              Dim 1  Dim 2
    variable
    tea        0.79   0.21
    sugar      0.79   0.21
    """

    title = say("Multiple correspondence analysis")

    def __init__(
        self,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        passive: LevelChoice = None,
        subcloud: LevelChoice = None,
        pool_rare: float = 0.0,
        unknown: Unknown = "error",
        categorical: ColumnList = None,
        solver: Solver = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.supplementary = supplementary
        self.missing = missing
        self.missing_categories = missing_categories
        self.passive = passive
        self.subcloud = subcloud
        self.pool_rare = pool_rare
        self.unknown = unknown
        self.categorical = categorical
        self.solver = solver
        self.weight_kind = weight_kind

    def corrected_eigenvalues(self, method: Correction = "greenacre") -> pd.DataFrame:
        """The eigenvalues above 1/Q, rid of the inertia that coding Q variables as indicators adds.

        Benzécri's percentages are shares of their own sum. Greenacre's are shares of the Burt table's
        inertia off its diagonal blocks, and are lower.
        """
        require_choice("method", method, ("benzecri", "greenacre"))
        fitted = self._fitted
        count, values = len(fitted.layout.categorical), fitted.spectrum
        if count < 2 or self.subcloud is not None:
            raise DataError(
                say("Corrected eigenvalues need at least two active variables, and the whole cloud.")
            )
        if values is None:
            raise DataError(say("Corrected eigenvalues need every eigenvalue. Fit with solver='covariance'."))
        corrected = (count / (count - 1) * (values[values > (1 + 1e-9) / count] - 1 / count)) ** 2
        if method == "benzecri":
            return self.kept_axes().eigenvalue_table(corrected, corrected.sum())
        metric, owners = fitted.decomposition.triplet.metric, fitted.layout.owners[fitted.layout.active]
        held = np.bincount(owners, metric * count)  # by variable, the frequency of its active levels
        diagonal = (np.count_nonzero(metric) - 2 * held.sum() + held @ held) / count**2
        return self.kept_axes().eigenvalue_table(
            corrected, count / (count - 1) * (values @ values - diagonal)
        )

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        whole = super().prepare(X, sample_weight)
        if self.subcloud is None:
            return whole
        if self.pool_rare:
            raise DataError(say("subcloud cannot go with pool_rare. Make the rare levels passive instead."))
        data = self._open(X, sample_weight)
        policy = self._policy(steps=(partial(members, chosen_levels(self.subcloud, whole)),))
        own = prepare(data, whole.declared, policy, wanted_axes(self.n_components))
        return replace(own, details=metric_ratios(whole, own), tally=None)

    def partial_fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Add a batch of rows. The model is exactly that of one `fit` on all the batches so far."""
        if self.subcloud is not None:
            raise DataError(
                say("A sub-cloud needs the whole cloud first. Use fit, which takes scan_table too.")
            )
        return super().partial_fit(X, y, sample_weight)

    def weighting(self, prepared: Prepared) -> Weighting:
        found = super().weighting(prepared)
        return found if self.subcloud is None else replace(found, metric=found.metric * prepared.details)

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(crosses_levels=self.passive is not None, **settings)

    def _drops_rows(self) -> bool:
        return super()._drops_rows() or self.subcloud is not None

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield from self._subcloud_sentences()

    def _coding(self) -> Iterator[str]:
        yield from super()._coding()
        yield from self._subcloud_sentences()

    def _subcloud_sentences(self) -> Iterator[str]:
        if self.subcloud is not None:
            yield say(
                "The axes are those of the rows that hold {levels}, under the distances of the whole cloud "
                "(class-specific analysis).",
                levels=listed(quoted(*pair) for pair in named_levels(self.subcloud, "subcloud")),
            )

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        if self.n_components_ and len(self._fitted.layout.categorical) > 1:
            caption = say("Greenacre's corrected eigenvalues")
            tables = [
                ResultTable("eigenvalues_benzecri", partial(self._corrected, "benzecri")),
                ResultTable("eigenvalues_greenacre", partial(self._corrected, "greenacre"), caption, True),
            ]
            yield Section("dimensions", tables)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        if described_count(self) > 1 and len(rates := self._corrected("greenacre")) > 1:
            text = say(
                "Raw shares understate an MCA: with Greenacre's correction, the first plane shows "
                "{share:.1%}.",
                share=rates["cumulative"].iloc[1] / 100,
            )
            yield Finding(text, "rates")

    def _corrected(self, method: Correction) -> pd.DataFrame:
        """Empty where they cannot be had."""
        if (
            len(self._fitted.layout.categorical) < 2
            or self.subcloud is not None
            or self._fitted.spectrum is None
        ):
            return pd.DataFrame()
        return self.corrected_eigenvalues(method).rename_axis("axis")


def level_metric(
    prepared: Prepared, missing_categories: MissingCategories, passive: LevelChoice = None
) -> np.ndarray:
    """For every column of the table: 1 for a number, its frequency for a level, and 0 for a passive one."""
    layout, metric = prepared.layout, prepared.moments.mean.copy()
    metric[: len(layout.numbers)] = 1
    if passive is not None or (missing_categories == "passive" and has_missing_level(layout.levels)):
        metric[layout.spans[2][_passive_levels(layout, passive, missing_categories == "passive")]] = 0
    return metric


def _passive_levels(layout: Layout, passive: LevelChoice, missing_too: bool) -> Flags:
    keys = layout.level_index(slice(len(layout.categorical))).tolist()
    wanted = set(named_levels(passive, "passive"))
    if unknown := wanted - set(keys):
        raise DataError(
            say(
                "passive names {name!r}, which is not a (variable, level) of the active columns.",
                name=unknown.pop(),
            )
        )
    return np.array([key in wanted or (missing_too and key[1] == MISSING) for key in keys], bool)
