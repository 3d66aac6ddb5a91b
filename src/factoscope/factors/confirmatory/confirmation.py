"""A fitted confirmatory model, and the labelled tables that derive from it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from factoscope.core.row_count import RowCount
from factoscope.core.types import Floats
from factoscope.factors.confirmatory.modification import KINDS
from factoscope.factors.confirmatory.ordinal_scores import OrdinalScorer
from factoscope.factors.confirmatory.path_model import Entries, Role
from factoscope.factors.confirmatory.samples import (
    Method,
)
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.factor_results import ITEMS, SCORER
from factoscope.factors.items import Items
from factoscope.factors.matrices import with_diagonal
from factoscope.factors.scores import Scorer
from factoscope.messages import say
from factoscope.model.estimator import NoRowsError
from factoscope.model.state import OnDemand, OneOf, Record
from factoscope.model.stored_forms import ROW_COUNT


@dataclass(frozen=True)
class Confirmation:
    """`implied` holds the correlations of the items and then the factors; `observed`, those of the items.

    `estimates` has a column for each of the `entries`. Its rows are the value in the items' units, that
    value's standard error, the standardised value, and its standard error.
    """

    specification: Specification
    items: Items
    method: Method
    rows: RowCount | None  # None for a matrix
    n_obs: float
    has_gaps: bool
    converged: bool
    iterations: int
    entries: Entries
    estimates: Floats
    statistics: dict[str, float]
    observed: Floats
    implied: Floats
    reliability: pd.DataFrame
    scorer: Scorer | OrdinalScorer | None
    faults: tuple[str, ...]  # what makes the solution unusable or improper
    notes: tuple[str, ...]
    modifications: OnDemand[pd.DataFrame] = OnDemand()  # noqa: RUF009  (they can cost more than the fit)

    def turned(self, signs: Floats, names: pd.Index) -> "Confirmation":
        """With the factors multiplied by `signs`, under these names."""
        old, entries, scorer = self.specification, self.entries, self.scorer
        every = np.append(np.ones(len(old.items)), signs)
        by_place = np.insert(every, len(old.items), 1)
        estimates = self.estimates.copy()
        estimates[[0, 2]] *= by_place[entries.row] * by_place[entries.column]
        if isinstance(scorer, OrdinalScorer):
            links = scorer.factor_correlations * np.outer(signs, signs)
            scorer = replace(scorer, loadings=scorer.loadings * signs, factor_correlations=links)
        elif scorer is not None:
            scorer = replace(scorer, weights=scorer.weights * signs)
        renamed, table = dict(zip(old.factors, names, strict=True)), self.modifications
        assert table is not None
        turns = [
            table[end].map(dict(zip(old.factors, signs, strict=True))).fillna(1)
            for end in ("first", "second")
        ]
        table = table.assign(change=table["change"] * turns[0] * turns[1])
        return replace(
            self,
            specification=replace(old, factors=names, keys=old.keys * np.outer(every, signs)),
            estimates=estimates,
            implied=self.implied * np.outer(every, every),
            reliability=self.reliability.rename(index=renamed),
            scorer=scorer,
            modifications=table.replace({"first": renamed, "second": renamed}),
        )

    def parameters(self) -> pd.DataFrame:
        entries, (estimate, std_error, value, error) = self.entries, self.estimates
        names = np.array([*self.specification.items, None, *self.specification.factors], dtype=object)
        own, score = entries.are(Role.INTERCEPT, Role.THRESHOLD), value / np.where(error > 0, error, np.nan)
        table = {
            "kind": [KINDS[role] for role in entries.role],
            "first": names[entries.row],
            "second": names[np.where(own, entries.row, entries.column)],
            "estimate": estimate,
            "std_error": std_error,
            "standardized": value,
            "standardized_error": error,
            "lower": value - ndtri(0.975) * error,
            "upper": value + ndtri(0.975) * error,
            "z": score,
            "pvalue": 2 * ndtr(-np.abs(score)),
        }
        return pd.DataFrame(table)

    def loadings(self, errors: bool = False, higher: bool = False) -> pd.DataFrame:
        """Standardised, or their `errors`: those of the items, or those of factors on `higher` ones."""
        specification, width = self.specification, len(self.specification.items)
        values = np.zeros(specification.keys.T.shape)
        values[specification.keys.T != 0] = self.estimates[2 + errors, self.entries.are(Role.LOADING)]
        rows, names = values.T[:width], specification.items
        columns = np.flatnonzero(specification.higher if higher else specification.keys[:width].any(axis=0))
        if higher:
            rows, names = (
                values.T[width:][specification.dependent],
                specification.factors[specification.dependent],
            )
        return pd.DataFrame(rows[:, columns], names, specification.factors[columns])

    def factor_correlations(self) -> pd.DataFrame:
        names, width = self.specification.factors, len(self.observed)
        return pd.DataFrame(self.implied[width:, width:], names, names, copy=True)

    def uniquenesses(self) -> pd.Series:
        own = self.estimates[2, self.entries.are(Role.RESIDUAL_VARIANCE)]
        return pd.Series(own, self.specification.items, name="uniqueness")

    def residuals(self) -> pd.DataFrame:
        names, width = self.specification.items, len(self.observed)
        return pd.DataFrame(with_diagonal(self.observed - self.implied[:width, :width], 0.0), names, names)

    def require_scorer(self) -> Scorer | OrdinalScorer:
        if self.scorer is not None:
            return self.scorer
        if self.rows is None:
            raise NoRowsError(
                say("Scores need the items' means, which a matrix lacks. Fit the table itself.")
            )
        raise NoRowsError(say("This model gives no scores. {names}", names=" ".join(self.faults)))


CONFIRMATION = Record(
    Confirmation,
    "method n_obs has_gaps converged iterations estimates statistics observed implied reliability faults "
    "notes modifications",
    specification=Record(Specification, "items factors keys pairs orthogonal"),
    items=ITEMS,
    rows=ROW_COUNT,
    entries=Record(Entries, "role row column"),
    scorer=OneOf(
        linear=SCORER, ordinal=Record(OrdinalScorer, "levels cuts loadings factor_correlations uniquenesses")
    ),
)
