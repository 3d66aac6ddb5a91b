"""How much of a total score one general factor accounts for: McDonald's ω, by Schmid and Leiman."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import require_count, warn
from factoscope.factors.bifactor import schmid_leiman
from factoscope.factors.correlations import CorrelationMethod, factorable_input
from factoscope.factors.extraction import MAX_ITER, TOLERANCE
from factoscope.factors.reliability import cronbach_alpha
from factoscope.factors.rotation import rotated
from factoscope.factors.scale_accounts import omega_account
from factoscope.factors.scale_keys import majority_signs
from factoscope.factors.solution import extract
from factoscope.messages import listed, say
from factoscope.model.account import Account
from factoscope.model.interface import Result
from factoscope.tables.correlation import Correlation

GENERAL = "general"


@dataclass(frozen=True, eq=False, repr=False)
class Omega(Result):
    """What `omega` gives. The shares are of the variance of the sum of the standardised, keyed items.

    Attributes
    ----------
    hierarchical : the share that the general factor explains.
    total : the share that all the factors explain.
    explained_common_variance : the general factor's share of the squared loadings.
    alpha : Cronbach's α of the same sum.
    loadings : Schmid and Leiman's, with the general factor first and the `reversed` items turned over.
    groups : for the sum of the items that load most on each group factor, n_items, and the shares that the
        general factor, the group factor and all the factors (total) explain.
    """

    hierarchical: float
    total: float
    explained_common_variance: float
    alpha: float
    loadings: pd.DataFrame
    groups: pd.DataFrame
    reversed: list[object]
    n_obs: float
    notes: tuple[str, ...]

    def account(self, data: TableLike | None = None) -> Account:
        return omega_account(self)


def omega(
    data: "TableLike | Correlation",
    n_factors: int = 3,
    *,
    correlation: CorrelationMethod = "pearson",
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> Omega:
    """Extract `n_factors` correlated factors, and part each item's variance between them and a general one.

    >>> found = omega(pd.read_csv("examples/questionnaire.csv"))
    >>> found.hierarchical < found.alpha < found.total
    True
    """
    require_count("n_factors", n_factors)
    given = factorable_input(data, correlation, sample_weight, weight_kind)
    with single_threaded_blas():
        unrotated, _, notes = extract(given.matrix, n_factors, "minres", MAX_ITER, TOLERANCE)
        oblique = rotated(unrotated, "oblimin")
    count, names = unrotated.shape[1], given.matrix.columns
    loadings = schmid_leiman(oblique) if count > 1 else unrotated.to_numpy(copy=True)
    signs = np.where(loadings[:, :1] < 0, -1.0, 1.0)
    loadings[:, :1] *= (facing := majority_signs(signs))
    signs *= facing
    loadings *= signs
    loadings[:, 1:] *= np.where(loadings[:, 1:].sum(axis=0) < 0, -1, 1)
    matrix, unique = given.matrix.to_numpy() * signs * signs.T, 1 - (unrotated.to_numpy() ** 2).sum(axis=1)
    homes, groups = np.abs(oblique.loadings.to_numpy()).argmax(axis=1), []
    for group in range(loadings.shape[1] - 1):
        own = homes == group
        variance = matrix[np.ix_(own, own)].sum() or np.nan
        shares = loadings[own][:, [0, group + 1]].sum(axis=0) ** 2 / variance
        groups.append((own.sum(), *shares, 1 - unique[own].sum() / variance))
    turned = names[signs[:, 0] < 0].tolist()
    notes = [*given.notes, *notes, *oblique.notes, *_doubts(count, loadings, oblique.loadings)]
    if turned:
        notes.append(say("Reversed, to agree with the general factor: {names}.", names=listed(turned, 40)))
    warn(notes)
    factors = unrotated.columns[: len(groups)]
    return Omega(
        hierarchical=float(loadings[:, 0].sum() ** 2 / matrix.sum()),
        total=float(1 - unique.sum() / matrix.sum()),
        explained_common_variance=float((loadings[:, 0] ** 2).sum() / ((loadings**2).sum() or np.nan)),
        alpha=cronbach_alpha(matrix),
        loadings=pd.DataFrame(loadings, names, [GENERAL, *factors]),
        groups=pd.DataFrame(groups, factors, ["n_items", "general", "group", "total"]),
        reversed=turned,
        n_obs=given.n_obs,
        notes=tuple(notes),
    )


def _doubts(count: int, loadings: Floats, pattern: pd.DataFrame) -> list[str]:
    if count == 1:
        return [say("With one factor, ω hierarchical only repeats ω total. Three are needed to test it.")]
    if count == 2:
        return [say("Two factors cannot identify a general one, so they were taken to measure it equally.")]
    lost = (loadings[:, 1:] ** 2).sum(axis=0) < 0.01 * (pattern**2).sum().to_numpy()
    note = say(
        "The general factor coincides with {names}, so ω hierarchical describes that group of items rather "
        "than what all share.",
        names=listed(pattern.columns[lost]),
    )
    return [note] if lost.any() else []
