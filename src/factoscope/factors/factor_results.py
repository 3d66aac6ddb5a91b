"""The fitted state of a factor analysis, and the labelled tables that derive from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from factoscope.core.chi_square import ChiSquare
from factoscope.core.row_count import RowCount
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.factors.adequacy import Adequacy, adequacy_of, sphericity_of
from factoscope.factors.factor_model import FactorModel
from factoscope.factors.items import Items
from factoscope.factors.matrices import with_diagonal
from factoscope.factors.pair_counts import typical_count
from factoscope.factors.reliability import build_scales
from factoscope.factors.retention import Retention
from factoscope.factors.rotation import Rotation, explained_variances, factor_names
from factoscope.factors.scale_keys import SALIENT_LOADING, majority_signs, scale_keys
from factoscope.factors.scores import Scorer
from factoscope.factors.solution import choose_count
from factoscope.factors.statistics import fit_statistics
from factoscope.messages import say
from factoscope.model.axes import Axes
from factoscope.model.chance import Chance, Recommendation
from factoscope.model.clouds import Cloud, LoadingCloud, Role
from factoscope.model.ordination import LinearMap
from factoscope.model.state import OnDemand, Record
from factoscope.model.stored_forms import ROW_COUNT
from factoscope.tables.correlation import Correlation

ITEMS = Record(Items, "columns named kept levels")
SCORER = Record(Scorer, "center deviation weights precision")
CORRELATION = Record(Correlation, "matrix n_obs pair_counts smoothing notes")


@dataclass(frozen=True)
class FittedFactors:
    """Without rows, `covariance` and `pearson` are the given matrix, and `scorer` is None."""

    items: Items
    rows: RowCount | None  # None for a correlation matrix
    correlation: Correlation
    covariance: Floats
    pearson: Floats
    unrotated: pd.DataFrame
    rotation: Rotation
    weights: Floats
    scorer: Scorer | None
    converged: bool
    iterations: int
    seed: int
    notes: tuple[str, ...]
    extremes: Floats | None = None  # of each item, if the table was in memory
    expansion: Floats | None = None  # that of `Margins`, for items of few values
    groups: Floats | None = None  # the pattern that gathers the items of a bifactor solution, if not its own
    method: str = "minres"
    by_majority: bool = False  # whether scales face as most of their items, or as their factor
    is_adjusted: bool = False  # whether the χ² is, as on latent correlations or with many gaps
    adjusted: OnDemand[tuple[float, float]] = OnDemand()  # noqa: RUF009  (that χ², which can cost more than the fit)
    errors: OnDemand[Floats] = OnDemand()  # noqa: RUF009  (of the loadings)

    @cached_property
    def retention(self) -> Retention:
        return Retention(self.pearson, typical_count(self.correlation), self.expansion, self.seed)

    @property
    def recommended(self) -> int:
        """The number of factors that a fit chooses by itself, or 0 where it fits one for want of any."""
        found = self.retention.count
        return found and choose_count(found, len(self.pearson), self.method, self.rotation.general)[0]


class FactorResults(FactorModel):
    """What a fitted `FactorAnalysis` gives. Each table is built when asked for, and is the caller's own."""

    state_form = Record(
        FittedFactors,
        "covariance pearson unrotated weights converged iterations seed notes extremes expansion groups "
        "method by_majority is_adjusted adjusted errors",
        items=ITEMS,
        rows=ROW_COUNT,
        correlation=CORRELATION,
        rotation=Record(
            Rotation, "loadings factor_correlations matrix criterion converged oblique general notes"
        ),
        scorer=SCORER,
    )

    @property
    def n_factors_(self) -> int:
        return self._fitted.unrotated.shape[1]

    @property
    def n_obs_(self) -> float:
        """The number of rows that the tests take them for, given their weights."""
        return self._fitted.correlation.n_obs

    @property
    def oblique_(self) -> bool:
        return self._fitted.rotation.oblique

    @property
    def correlation_(self) -> pd.DataFrame:
        """The matrix that was factored."""
        return self._fitted.correlation.matrix.copy()

    @property
    def kmo_(self) -> Adequacy:
        return adequacy_of(self._fitted.correlation.matrix)

    @property
    def sphericity_(self) -> ChiSquare:
        state = self._fitted
        return sphericity_of(state.correlation, state.pearson if state.is_adjusted else None)

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """All those of `correlation_`: eigenvalue, percent, cumulative."""
        return self._shares(
            "eigenvalue", np.linalg.eigvalsh(self._fitted.correlation.matrix.to_numpy())[::-1]
        )

    @property
    def parallel_analysis_(self) -> pd.DataFrame:
        """The `observed` eigenvalues of Pearson's correlations, with chance's `mean` and `threshold`; and
        those of the `reduced` matrix, with their `reduced_threshold`."""
        return self._fitted.retention.table()

    @property
    def loadings_(self) -> pd.DataFrame:
        """The pattern: the weight of each factor in each item."""
        return self._fitted.rotation.loadings.copy()

    @property
    def standard_errors_(self) -> pd.DataFrame:
        """Those of `loadings_`, or NaN where the items do not identify them or are over 200."""
        loadings, errors = self.loadings_, self._fitted.errors
        return pd.DataFrame(np.nan if errors is None else errors.copy(), loadings.index, loadings.columns)

    @property
    def unrotated_loadings_(self) -> pd.DataFrame:
        return self._fitted.unrotated.copy()

    @property
    def structure_(self) -> pd.DataFrame:
        """The correlation of each item with each factor."""
        return self._fitted.rotation.structure

    @property
    def factor_correlations_(self) -> pd.DataFrame:
        return self._fitted.rotation.factor_correlations.copy()

    @property
    def rotation_matrix_(self) -> pd.DataFrame:
        """`unrotated_loadings_ @ rotation_matrix_` is `loadings_`."""
        return self._fitted.rotation.matrix.copy()

    @property
    def communalities_(self) -> pd.Series:
        return (self._fitted.unrotated**2).sum(axis=1).clip(upper=1).rename("communality")

    @property
    def uniquenesses_(self) -> pd.Series:
        return (1 - self.communalities_).rename("uniqueness")

    @property
    def complexity_(self) -> pd.Series:
        """Hofmann's index: about how many factors each item loads on."""
        squares = self.loadings_**2
        return (squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1)).rename("complexity")

    @property
    def variance_(self) -> pd.DataFrame:
        """What each factor explains: sum_of_squares, and percent and cumulative of the total variance."""
        explained = explained_variances(self.loadings_.to_numpy(), self.factor_correlations_.to_numpy())
        return self._shares("sum_of_squares", explained).set_axis(self.loadings_.columns)

    @property
    def residuals_(self) -> pd.DataFrame:
        """Observed less reproduced correlations, with zeros on the diagonal."""
        loadings = self._fitted.unrotated.to_numpy()
        return self.correlation_ - with_diagonal(loadings @ loadings.T, 1.0)

    @property
    def statistics_(self) -> dict[str, float]:
        """rmsr, empirical_chi2, fit_off_diagonal, objective, chi2, df, pvalue, tli, cfi, rmsea with its
        90% interval rmsea_lower to rmsea_upper, and bic. On polychoric, tetrachoric or mixed correlations,
        or with many gaps, chi2 is adjusted in mean and variance, and the indices come from it."""
        state = self._fitted
        return fit_statistics(state.correlation, state.unrotated.to_numpy(), state.adjusted)

    @property
    def score_weights_(self) -> pd.DataFrame:
        """Standardised items @ these weights give the scores."""
        return self.kept_axes().table(self._fitted.weights.copy(), self._fitted.unrotated.index)

    @property
    def scores_(self) -> pd.DataFrame:
        """The scores of the rows that were fitted."""
        return self._require_rows().copy()

    @property
    def scales_(self) -> pd.DataFrame:
        """For each factor: items, reversed, n_items, alpha, alpha_standardized and omega."""
        return self.scales()[0]

    @property
    def scale_items_(self) -> pd.DataFrame:
        """For each item in a scale: factor, loading, reversed, item_rest_correlation, alpha_if_dropped."""
        return self.scales()[1]

    def scales(self, cutoff: float = SALIENT_LOADING) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`scales_` and `scale_items_`, from the items whose largest loading reaches `cutoff`."""
        if not cutoff > 0:
            raise DataError(say("cutoff must be a positive number, not {cutoff!r}.", cutoff=cutoff))
        state = self._fitted
        keys = scale_keys(state.rotation.loadings.to_numpy(), cutoff, state.rotation.general)
        if state.groups is not None:
            keys[:, 1:] = scale_keys(state.groups, cutoff)
        if state.by_majority:
            keys *= majority_signs(keys) * self.orientation_.signs(self.n_factors_)
        return build_scales(state.rotation, state.covariance, state.pearson, keys)

    def sorted_loadings(self, cutoff: float = 0.0) -> pd.DataFrame:
        """Items grouped by their main factor, strongest first, with NaN for loadings under `cutoff`."""
        sizes = np.abs(self.loadings_.to_numpy())
        loadings = self.loadings_.iloc[np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))]
        return loadings.where(loadings.abs() >= cutoff)

    def linear_map(self) -> LinearMap | None:
        state = self._fitted
        if (scorer := state.scorer) is None:
            return None
        items, pattern = state.items.kept, state.rotation.loadings.to_numpy()
        return LinearMap(
            items, items, [], scorer.center, scorer.deviation, scorer.deviation, pattern, state.weights
        )

    def _axes(self) -> Axes:
        rotation = self._fitted.rotation
        explained = explained_variances(rotation.loadings.to_numpy(), rotation.factor_correlations.to_numpy())
        return Axes(explained, len(rotation.loadings), "Factor")

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        rotation = self._fitted.rotation
        yield from super()._clouds()
        pattern, structure = rotation.loadings.to_numpy(), rotation.structure.to_numpy()
        role = Role(say("Items"), is_tested=False)
        yield "columns", LoadingCloud(rotation.loadings.index, pattern, structure, self.kept_axes(), role)

    def _chance(self) -> Chance:
        retention, count = self._fitted.retention, self._fitted.recommended
        verdict = Recommendation(
            count, _count_reason(retention.count, count), retention.method, retention.count
        )
        return Chance(retention.scree, verdict, partial(getattr, retention, "by_rule"))

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        def turned(table: pd.DataFrame) -> pd.DataFrame:
            return (table * signs).set_axis(names, axis=1)

        state, rotation = self._fitted, self._fitted.rotation
        rotation = replace(
            rotation,
            loadings=turned(rotation.loadings),
            factor_correlations=turned(turned(rotation.factor_correlations).T),
            matrix=turned(rotation.matrix),
        )
        state = replace(
            state,
            rotation=rotation,
            weights=state.weights * signs,
            scorer=state.scorer and replace(state.scorer, weights=state.scorer.weights * signs),
            groups=None if state.groups is None else state.groups * signs[1:],
        )
        return self._holding(state, None if self._rows is None else turned(self._rows))

    def _shares(self, name: str, variances: Floats) -> pd.DataFrame:
        percent = 100 * variances / len(self._fitted.unrotated)
        columns = {name: variances, "percent": percent, "cumulative": percent.cumsum()}
        return pd.DataFrame(columns, factor_names(len(variances)))


def _count_reason(found: int, suggested: int) -> str:
    if not found:
        return say("No factor stands out from chance in parallel analysis.")
    if suggested > found:
        return say(
            "Parallel analysis finds {count} groups of items, and the general factor is one more.",
            count=found,
        )
    if suggested < found:
        return say(
            "Parallel analysis suggests {count} factors, but the items can identify only {most}.",
            count=found,
            most=suggested,
        )
    return say(
        "Parallel analysis finds that many larger than chance, in the full or the reduced matrix, and each "
        "measured by two items or more."
    )
