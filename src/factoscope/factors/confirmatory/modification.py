"""Modification indices: how far χ² would fall if one more parameter were set free (Sörbom, 1989)."""

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from factoscope.core.threads import slices
from factoscope.factors.confirmatory.estimation import Estimate
from factoscope.factors.confirmatory.path_model import Entries, Role

KINDS = {
    Role.LOADING: "loading",
    Role.FACTOR_COVARIANCE: "factor correlation",
    Role.RESIDUAL_COVARIANCE: "residual correlation",
    Role.RESIDUAL_VARIANCE: "residual variance",
    Role.FACTOR_VARIANCE: "factor variance",
    Role.INTERCEPT: "intercept",
    Role.THRESHOLD: "threshold",
}
_AT_ONCE = 800


def modification_indices(estimate: Estimate) -> pd.DataFrame:
    """For one group, largest first. `change` is the standardised value that the parameter would take."""
    parameters, point = estimate.parameters, estimate.minimum.points[0]
    free, candidates = parameters.entries[parameters.index[0] >= 0], _candidates(estimate)
    if not (estimate.is_sound and estimate.df):
        candidates = candidates[:0]
    slopes, left = np.zeros((2, len(candidates)))
    if len(candidates):
        root = np.linalg.cholesky(point.information(free, free)[0])
        for run in slices(len(candidates), _AT_ONCE):
            cross, own = point.information(free, candidates[run])
            rest = own - (solve_triangular(root, cross, lower=True, check_finite=False) ** 2).sum(axis=0)
            # What the free parameters can already do would leave the model unidentified.
            slopes[run], left[run] = (
                -point.gradient(candidates[run]),
                np.where(rest > 1e-7 * own, rest, np.nan),
            )
    implied, residual = (
        parameters.implied[0],
        parameters.entries.are(Role.RESIDUAL_VARIANCE, Role.FACTOR_VARIANCE),
    )
    totals = np.diag(implied.covariance)
    own = np.zeros(len(totals))
    own[parameters.entries.row[residual]] = parameters.values[0, residual]
    totals, own = (np.sqrt(np.where(each > 0, each, np.nan)) for each in (totals, own))
    rows, columns = candidates.row, candidates.column
    units = np.where(candidates.is_path, totals[columns] / totals[rows], 1 / (own[rows] * own[columns]))
    index = slopes**2 / left
    order = np.argsort(-index.round(8), kind="stable")[: np.isfinite(index).sum()]
    names = np.array(parameters.variables, dtype=object)
    table = {
        "kind": np.array([KINDS.get(role) for role in Role], dtype=object)[candidates.role],
        "first": names[rows],
        "second": names[columns],
        "index": index,
        "change": slopes / left * units,
    }
    return pd.DataFrame({name: values[order] for name, values in table.items()})


def _candidates(estimate: Estimate) -> Entries:
    """Each cross-loading, correlated residual and correlation of factors that the model lacks."""
    specification, entries = estimate.parameters.specification, estimate.parameters.entries
    n_items = len(specification.items)
    measured = np.flatnonzero(specification.keys[:n_items].any(axis=0)) + n_items + 1
    first, second = np.triu_indices(len(specification.factors), 1)
    every = Entries.of(
        (Role.LOADING, np.tile(np.arange(n_items), len(measured)), measured.repeat(n_items)),
        (Role.RESIDUAL_COVARIANCE, *np.triu_indices(n_items, 1)),
        (Role.FACTOR_COVARIANCE, first + n_items + 1, second + n_items + 1),
    )
    taken = np.zeros((n_items + 1 + len(specification.factors),) * 2, bool)
    taken[entries.row, entries.column] = True
    return every[~(taken | taken.T)[every.row, every.column]]
