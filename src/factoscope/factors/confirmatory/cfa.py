"""The confirmatory factor analysis estimator."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from factoscope.aliases import TableLike, Weights
from factoscope.core.row_count import WeightKind, WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import DataError, warn
from factoscope.factors.confirmatory.confirmation import Confirmation
from factoscope.factors.confirmatory.fisher_scoring import MAX_ITER
from factoscope.factors.confirmatory.samples import Estimation, Gaps, Method
from factoscope.factors.confirmatory.single_group import confirm_matrix, confirm_table
from factoscope.factors.confirmatory.specification import Pairs, Specification, specify
from factoscope.factors.items import Items
from factoscope.factors.keys import Keys
from factoscope.model.estimator import Estimator
from factoscope.tables.correlation import Correlation
from factoscope.tables.sources import open_source


class CFA(TransformerMixin, Estimator):
    """Confirmatory factor analysis of a table or a `Correlation`. `transform` gives the factor scores.

    Parameters
    ----------
    factors : each factor's items, as in {"calm": ["q1", "-q2", "q3"]}, where a minus sign marks a reversed
        item. An item may load on several factors. A factor that lists factors is of the second order. None
        gives one factor behind every column.
    ordinal : whether the items are ratings, to be fitted by WLSMV rather than by maximum likelihood.
    correlated_residuals : pairs of items that share more than their factors.
    orthogonal : whether the factors are held uncorrelated.
    bifactor : whether to add a general factor behind every item, with all factors uncorrelated.
    robust : whether to correct the likelihood's test and standard errors for items that are not normal.
    missing : "available" uses every answer given, "drop" only complete rows, and "error" refuses gaps.
    max_iter : the most steps that the estimation takes.
    weight_kind : whether `sample_weight` holds "counts" of rows or "sampling" weights; "auto" infers it.

    >>> matrix = Correlation([[1], [0.56, 1], [0.48, 0.42, 1]], n_obs=200)
    >>> CFA({"skill": [0, 1, 2]}).fit(matrix).loadings_.round(3)
       skill
    0    0.8
    1    0.7
    2    0.6
    """

    _fitted: Confirmation

    def __init__(
        self,
        factors: Keys | None = None,
        ordinal: bool = False,
        *,
        correlated_residuals: Pairs | None = None,
        orthogonal: bool = False,
        bifactor: bool = False,
        robust: bool = False,
        missing: Gaps = "available",
        max_iter: int = MAX_ITER,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.factors = factors
        self.ordinal = ordinal
        self.correlated_residuals = correlated_residuals
        self.orthogonal = orthogonal
        self.bifactor = bifactor
        self.robust = robust
        self.missing = missing
        self.max_iter = max_iter
        self.weight_kind = weight_kind

    def fit(self, X: "TableLike | Correlation", y: object = None, sample_weight: Weights = None) -> Self:
        """Fit a table or a `Correlation`. Columns that are no items may hold anything."""
        rows = None
        if isinstance(X, Correlation):
            fitted = confirm_matrix(self.specification(X.matrix.columns), X, self.estimation(), sample_weight)
        else:
            source = self._open(X, sample_weight)
            names = source.head.names
            columns = names if source.weight_column is None else names.drop(source.weight_column)
            fitted = confirm_table(self.specification(columns), source, self.estimation())
            rows = source.head if source.in_memory else None
        self._fitted, self._rows = fitted, None
        if rows is not None and fitted.scorer:
            with single_threaded_blas():
                scores = fitted.scorer.score(rows, fitted.items)
            self._rows = pd.DataFrame(scores, rows.labels, fitted.specification.factors, copy=False)
        warn(fitted.notes)
        return self

    def transform(self, X: TableLike) -> Floats:
        """Score rows, whose columns are matched by name. A row is scored from the items that it has."""
        scorer, items = self._fitted.require_scorer(), self._fitted.items
        if isinstance(X, Correlation):
            raise DataError("A correlation matrix has no rows to score. Give the table itself.")
        return np.concatenate([scorer.score(frame, items, new=True) for frame in open_source(X).frames()])

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Floats:
        """Fit a table, and score its rows."""
        self.fit(X, y, sample_weight)
        return self.transform(X) if self._rows is None else self._rows.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the factors."""
        return np.array(self._fitted.specification.factors, dtype=object)

    def specification(self, columns: pd.Index) -> Specification:
        """The structure that the options state, with its items found among `columns`."""
        factors = {"Factor 1": list(columns)} if self.factors is None else self.factors
        return specify(factors, columns, self.correlated_residuals, self.orthogonal, self.bifactor)

    def estimation(self) -> Estimation:
        """The options that say how to estimate it, checked."""
        return Estimation(self.ordinal, self.robust, self.missing, self.max_iter)

    @property
    def _seen(self) -> Items:
        return self._fitted.items

    @property
    def method_(self) -> Method:
        """The estimator: "ML", "MLR" (robust, as sampling weights also make it) or "WLSMV"."""
        return self._fitted.method

    @property
    def converged_(self) -> bool:
        return self._fitted.converged

    @property
    def n_iter_(self) -> int:
        return self._fitted.iterations

    @property
    def n_obs_(self) -> float:
        """The number of rows that the tests count."""
        return self._fitted.n_obs

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were read: "counts", "sampling", or None without any."""
        return self._fitted.rows.kind if self._fitted.rows else None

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
