"""Multiple correspondence analysis."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, TableLike
from factoscope.choices import Missing, MissingCategories, Solver, Unknown
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Flags
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.model.account import Finding, ResultTable, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.tables.layout import MISSING, Layout, has_missing_level

Passive: TypeAlias = Mapping[Label, Label | Iterable[Label]] | Iterable[tuple[Label, Label]] | None
Correction = Literal["greenacre", "benzecri"]


class MCA(Analysis, Categories):
    """Multiple correspondence analysis. Every active column is categorical, whatever its dtype.

    Parameters
    ----------
    n_components, supplementary, categorical, solver, weight_kind : as in `PCA`.
    missing : "impute" leaves gaps to `missing_categories`; "error" refuses them; "drop" drops their rows.
    missing_categories : a gap is a "passive" level, which shapes no axis, a "level" like the others, or is
        filled ("impute").
    passive : levels that shape no axis (specific MCA): `{variable: levels}`, or (variable, level) pairs.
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
    accepts = "categories"
    _at_means = False

    def __init__(
        self,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        passive: Passive = None,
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
        if count < 2:
            raise DataError("Corrected eigenvalues need at least two active variables.")
        if values is None:
            raise DataError("Corrected eigenvalues need every eigenvalue. Fit with solver='covariance'.")
        corrected = (count / (count - 1) * (values[values > (1 + 1e-9) / count] - 1 / count)) ** 2
        if method == "benzecri":
            return self.kept_axes().eigenvalue_table(corrected, corrected.sum())
        metric, owners = fitted.decomposition.triplet.metric, fitted.layout.owners[fitted.layout.active]
        held = np.bincount(owners, metric * count)  # by variable, the frequency of its active levels
        diagonal = (np.count_nonzero(metric) - 2 * held.sum() + held @ held) / count**2
        return self.kept_axes().eigenvalue_table(
            corrected, count / (count - 1) * (values @ values - diagonal)
        )

    def weighting(self, prepared: Prepared) -> Weighting:
        layout = prepared.layout
        metric = level_metric(prepared, self.missing_categories, self.passive)
        return Weighting(standard_scale(prepared), metric[layout.active] / len(layout.categorical))

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(crosses_levels=self.passive is not None, **settings)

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
        if len(self._fitted.layout.categorical) < 2 or self._fitted.spectrum is None:
            return pd.DataFrame()
        return self.corrected_eigenvalues(method).rename_axis("axis")


def level_metric(
    prepared: Prepared, missing_categories: MissingCategories, passive: Passive = None
) -> np.ndarray:
    """For every column of the table: 1 for a number, its frequency for a level, and 0 for a passive one."""
    layout, metric = prepared.layout, prepared.moments.mean.copy()
    metric[: len(layout.numbers)] = 1
    if passive is not None or (missing_categories == "passive" and has_missing_level(layout.levels)):
        metric[layout.spans[2][_passive_levels(layout, passive, missing_categories == "passive")]] = 0
    return metric


def _passive_levels(layout: Layout, passive: Passive, missing_too: bool) -> Flags:
    keys = layout.level_index(slice(len(layout.categorical))).tolist()
    pairs = list(passive.items() if isinstance(passive, Mapping) else [] if passive is None else passive)
    if odd := [pair for pair in pairs if not (isinstance(pair, tuple | list) and len(pair) == 2)]:
        raise DataError(f"passive names {odd[0]!r}, which is not a (variable, level) of the active columns.")
    wanted = {
        (name, level)
        for name, levels in pairs
        for level in (
            levels if isinstance(passive, Mapping) and isinstance(levels, list | tuple | set) else [levels]
        )
    }
    if unknown := wanted - set(keys):
        raise DataError(
            f"passive names {unknown.pop()!r}, which is not a (variable, level) of the active columns."
        )
    return np.array([key in wanted or (missing_too and key[1] == MISSING) for key in keys], bool)
