"""Parameters on the scale of unit variances, with their standard errors by the delta method."""

import numpy as np

from factoscope.core.types import Floats
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Role
from factoscope.factors.pairwise import ratio


def standardize(parameters: Parameters, units: Floats | None = None) -> tuple[Floats, Floats]:
    """Each entry's value, and the slopes of those values in the entries, for the first group.

    Factors get unit variances. So do the items, unless they go back to their own `units`. The covariance
    of two residuals becomes their correlation.
    """
    entries, values, implied = parameters.entries, parameters.values[0], parameters.implied[0]
    n_items, rows, columns = implied.n_items, entries.row, entries.column
    basis = implied.whole_basis - np.outer(implied.means, implied.whole_basis[n_items])
    variances = np.diag(implied.covariance).copy()
    stretches = 2 * basis[:, entries.first] * basis[:, entries.second] * entries.scale
    variances[n_items] = 1
    if units is not None:
        variances[:n_items], stretches[:n_items] = units**-2.0, 0
    # A second set of divisors follows the variables' variances: those of their residuals.
    own = np.flatnonzero(entries.are(Role.RESIDUAL_VARIANCE))
    divisors, slopes = np.append(variances, values[own]), np.vstack([stretches, np.eye(len(values))[own]])
    divisors = np.where(divisors > 0, divisors, np.nan)
    moved = len(variances) * (entries.are(Role.RESIDUAL_COVARIANCE) & (units is None))
    first, second = rows + moved, columns + moved
    power = np.where(entries.is_path, 0.5, -0.5 * entries.is_covariance)
    factor = divisors[first] ** -0.5 * divisors[second] ** power
    standard, slopes = values * factor, slopes / divisors[:, None]
    total = slopes[second] * (standard * power)[:, None]
    total -= slopes[first] * (standard / 2)[:, None]
    total[np.diag_indices(len(total))] += factor
    return standard, total


def standard_errors(parameters: Parameters, covariance: Floats, slopes: Floats) -> Floats:
    """For a model of one group."""
    slopes = slopes.compress(parameters.index[0] >= 0, axis=1)
    variances = np.einsum("sp,sp->s", slopes @ covariance, slopes)
    return np.sqrt(np.where(variances < 1e-24, 0.0, variances))


def facing_keys(parameters: Parameters) -> Floats:
    """±1 for each entry, so that every factor points the way of its keys, and most of its items with it."""
    specification, entries = parameters.specification, parameters.entries
    n_items, deviations = len(specification.items), np.sqrt(np.abs(np.diag(parameters.implied[0].covariance)))
    standard = ratio(parameters.values[0], deviations[entries.row])
    signs = np.ones(n_items + 1 + len(specification.factors))
    for factor in specification.upwards:
        own = entries.are(Role.LOADING) & (entries.column == n_items + 1 + factor)
        keys = specification.keys[np.flatnonzero(specification.keys[:, factor]), factor]
        keyed = standard[own] * keys * signs[entries.row[own]]
        # Where reversed items are not marked and are as many as the others, the first item decides.
        votes = 2 * np.sign(keyed[np.abs(keyed) >= np.abs(keyed).max() / 3]).sum() + np.sign(keyed[0])
        signs[n_items + 1 + factor] = -1 if votes < 0 else 1
    return signs[entries.row] * signs[entries.column]
