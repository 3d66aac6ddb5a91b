"""Multiple correspondence analysis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Flags
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.model.clouds import eigenvalue_table
from factoscope.model.summaries import with_worded_columns
from factoscope.model.triplet_analysis import Analysis, Categories, Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.summary import Listing
from factoscope.tables.layout import MISSING, Layout, has_missing_level


class MCA(Categories, Analysis):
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
    _accepts = "categories"
    _at_barycenters = False

    def __init__(
        self,
        n_components: int | float | str | None = 5,
        *,
        supplementary: Any = None,
        missing: str = "impute",
        missing_categories: str = "passive",
        passive: Any = None,
        pool_rare: float = 0.0,
        unknown: str = "error",
        categorical: Any = None,
        solver: str = "auto",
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

    def corrected_eigenvalues(self, method: str = "greenacre") -> pd.DataFrame:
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
            return eigenvalue_table(corrected, corrected.sum())
        metric, owners = fitted.decomposition.triplet.metric, fitted.layout.owners[fitted.layout.active]
        held = np.bincount(owners, metric * count)  # by variable, the frequency of its active levels
        diagonal = (np.count_nonzero(metric) - 2 * held.sum() + held @ held) / count**2
        return eigenvalue_table(corrected, count / (count - 1) * (values @ values - diagonal))

    def _weighting(self, prepared: Prepared) -> Weighting:
        layout = prepared.layout
        metric = level_metric(prepared, self.missing_categories, self.passive)
        return Weighting(standard_scale(prepared), metric[layout.active] / len(layout.categorical))

    def _policy(self, **settings: Any) -> Policy:
        return super()._policy(crosses_levels=self.passive is not None, **settings)

    def _own_listings(self) -> list[str | Listing]:
        fitted = self._fitted
        if len(fitted.layout.categorical) < 2 or fitted.spectrum is None:
            return []
        rates = self.corrected_eigenvalues()
        caption = say("Greenacre's corrected eigenvalues")
        return [Listing(caption, with_worded_columns(rates), most_rows=10)] if len(rates) else []


def level_metric(prepared: Prepared, missing_categories: str, passive: Any = None) -> np.ndarray:
    """For every column of the table: 1 for a number, its frequency for a level, and 0 for a passive one."""
    layout, metric = prepared.layout, prepared.moments.mean.copy()
    metric[: len(layout.numbers)] = 1
    if passive is not None or (missing_categories == "passive" and has_missing_level(layout.levels)):
        metric[layout.spans[2][_passive_levels(layout, passive, missing_categories == "passive")]] = 0
    return metric


def _passive_levels(layout: Layout, passive: Any, missing_too: bool) -> Flags:
    keys = layout.level_index(slice(len(layout.categorical))).tolist()
    if isinstance(passive, Mapping):
        passive = [
            (name, level)
            for name, levels in passive.items()
            for level in (levels if isinstance(levels, list | tuple | set) else [levels])
        ]
    wanted = {tuple(key) if isinstance(key, list) else key for key in ([] if passive is None else passive)}
    if unknown := wanted - set(keys):
        raise DataError(
            f"passive names {unknown.pop()!r}, which is not a (variable, level) of the active columns."
        )
    return np.array([key in wanted or (missing_too and key[1] == MISSING) for key in keys], bool)
