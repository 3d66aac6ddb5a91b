"""What a fitted confirmatory model gives: its labelled results and its clouds."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from factoscope.core.retention_rules import Scree
from factoscope.core.types import Floats
from factoscope.factors.confirmatory.confirmation import CONFIRMATION
from factoscope.factors.confirmatory.samples import Method
from factoscope.factors.factor_model import FactorModel
from factoscope.messages import say
from factoscope.model.axes import Axes
from factoscope.model.chance import Chance, Recommendation
from factoscope.model.clouds import Cloud, LoadingCloud, Role


class ConfirmedResults(FactorModel):
    """Each table is built when asked for, and is the caller's own."""

    state_form = CONFIRMATION

    @property
    def method_(self) -> Method:
        """The estimator: "ML", "MLR" (robust, as sampling weights also make it) or "WLSMV"."""
        return self._fitted.method

    @property
    def n_obs_(self) -> float:
        """The number of rows that the tests count."""
        return self._fitted.n_obs

    @property
    def loadings_(self) -> pd.DataFrame:
        """Standardised, items by factors, with 0 where the model has none."""
        return self._fitted.loadings()

    @property
    def standard_errors_(self) -> pd.DataFrame:
        """Those of `loadings_`, with 0 where a loading is fixed."""
        return self._fitted.loadings(errors=True)

    @property
    def second_order_loadings_(self) -> pd.DataFrame:
        """Standardised, factors by the factors that they measure. Empty in a first-order model."""
        return self._fitted.loadings(higher=True)

    @property
    def factor_correlations_(self) -> pd.DataFrame:
        return self._fitted.factor_correlations()

    @property
    def communalities_(self) -> pd.Series:
        """The share of each item's variance that the factors explain."""
        return (1 - self.uniquenesses_).rename("communality")

    @property
    def uniquenesses_(self) -> pd.Series:
        return self._fitted.uniquenesses()

    @property
    def parameters_(self) -> pd.DataFrame:
        """One row for each: kind, first, second; estimate and std_error, in the items' units for factors of
        unit variance; standardized, with standardized_error, its 95% interval lower to upper, z and pvalue.
        """
        return self._fitted.parameters()

    @property
    def statistics_(self) -> dict[str, float]:
        """chi2, df, pvalue, cfi, tli, srmr, and rmsea with its 90% interval rmsea_lower to rmsea_upper; also
        rmsea_pvalue, chi2_unscaled, scaling, baseline_chi2, baseline_df, and for a likelihood loglik, aic
        and bic. All but df are NaN if the model did not converge."""
        return dict(self._fitted.statistics)

    @property
    def correlation_(self) -> pd.DataFrame:
        """The items' correlations, which are polychoric if they are ordinal."""
        names = self._fitted.specification.items
        return pd.DataFrame(self._fitted.observed, names, names, copy=True)

    @property
    def residuals_(self) -> pd.DataFrame:
        """Observed less implied correlations."""
        return self._fitted.residuals()

    @property
    def modification_indices_(self) -> pd.DataFrame:
        """For each parameter that the model lacks, largest first: kind, first, second, the `index` by which
        χ² would fall, and the standardised `change`."""
        return self._fitted.modifications.copy()

    @property
    def reliability_(self) -> pd.DataFrame:
        """For each factor: n_items, composite_reliability and average_variance (extracted)."""
        return self._fitted.reliability.copy()

    @property
    def scores_(self) -> pd.DataFrame:
        """The scores of the rows that were fitted."""
        self._fitted.require_scorer()
        return self._require_rows().copy()

    @property
    def faults_(self) -> list[str]:
        """What makes the solution unusable or improper, such as a negative variance."""
        return list(self._fitted.faults)

    @property
    def has_gaps_(self) -> bool:
        return bool(self._fitted.has_gaps)

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """Those of `correlation_`: eigenvalue, percent, cumulative."""
        values = np.linalg.eigvalsh(self._fitted.observed)[::-1]
        return Axes(values, len(values)).eigenvalue_table(values)

    def kept_axes(self) -> Axes:
        return self._axes()

    def _pattern(self) -> Floats:
        """The items' loadings on every factor, those of the second order included."""
        return self.loadings_.reindex(columns=self._fitted.specification.factors, fill_value=0.0).to_numpy()

    def _axes(self) -> Axes:
        names, width = self._fitted.specification.factors, len(self._fitted.observed)
        return Axes((self._pattern() ** 2).sum(axis=0), width, "Factor", tuple(map(str, names)))

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        state, width, axes = self._fitted, len(self._fitted.observed), self.kept_axes()
        yield from super()._clouds()
        role, structure = Role(say("Items"), is_tested=False), state.implied[:width, width:]
        yield "columns", LoadingCloud(state.specification.items, self._pattern(), structure, axes, role)

    def _chance(self) -> Chance:
        values, count = self.eigenvalues_["eigenvalue"].to_numpy(), len(self.kept_axes())
        sentence = say("The factors were specified in advance.")
        verdict = Recommendation(count * self.converged_, sentence, sentence)
        return Chance(Scree(values, len(values), len(values), len(values)), verdict, dict)

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        rows = None if self._rows is None else (self._rows * signs).set_axis(names, axis=1)
        return self._holding(self._fitted.turned(signs, names), rows)
