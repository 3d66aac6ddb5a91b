"""The confirmatory factor analysis estimator."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import Plain, TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import DataError, warn
from factoscope.factors.confirmatory.confirmatory_account import (
    confirmatory_findings,
    confirmatory_sections,
    setting,
)
from factoscope.factors.confirmatory.confirmed_results import ConfirmedResults
from factoscope.factors.confirmatory.fisher_scoring import MAX_ITER
from factoscope.factors.confirmatory.samples import Estimation, Gaps
from factoscope.factors.confirmatory.single_group import confirm_matrix, confirm_table
from factoscope.factors.confirmatory.specification import Pairs, Specification, specify
from factoscope.factors.keys import Keys
from factoscope.messages import say
from factoscope.model.account import Finding, Section
from factoscope.tables.correlation import Correlation


class CFA(ConfirmedResults):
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

    title = say("Confirmatory factor analysis")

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
        self._forget()
        self._fitted, self._rows = fitted, None
        if rows is not None and fitted.scorer:
            with single_threaded_blas():
                scores = fitted.scorer.score(rows, fitted.items)
            self._rows = pd.DataFrame(scores, rows.labels, fitted.specification.factors, copy=False)
        warn(fitted.notes)
        return self

    def coordinates(self, rows: TableLike) -> Floats:
        scorer, items = self._fitted.require_scorer(), self._fitted.items
        if isinstance(rows, Correlation):
            raise DataError(say("A correlation matrix has no rows to score. Give the table itself."))
        return np.concatenate([scorer.score(frame, items, new=True) for frame in self.frames(rows)])

    def specification(self, columns: pd.Index) -> Specification:
        """The structure that the options state, with its items found among `columns`."""
        factors = {"Factor 1": list(columns)} if self.factors is None else self.factors
        return specify(factors, columns, self.correlated_residuals, self.orthogonal, self.bifactor)

    def estimation(self) -> Estimation:
        """The options that say how to estimate it, checked."""
        return Estimation(self.ordinal, self.robust, self.missing, self.max_iter)

    def overview(self) -> Iterator[str]:
        yield setting(self)
        yield from super().overview()

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        return confirmatory_sections(self)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        return confirmatory_findings(self)

    def method_sentences(self) -> Iterator[str]:
        yield say("A confirmatory factor analysis was carried out.")
        yield from self.overview()
        yield say(
            "Fit was judged by CFI, RMSEA and SRMR, against the bounds of Hu and Bentler (1999) and of "
            "Browne and Cudeck (1993)."
        )

    def key_figures(self) -> dict[str, Plain]:
        return {
            "estimator": self.method_,
            "converged": self.converged_,
            "statistics": self.statistics_,
            "loadings": self.loadings_,
            "standard_errors": self.standard_errors_,
            "factor_correlations": self.factor_correlations_,
        }
