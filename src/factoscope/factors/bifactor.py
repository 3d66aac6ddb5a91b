"""Group factors that the bifactor criterion loses, recovered through a Schmid-Leiman solution.

A general factor and k groups often span little more than k dimensions. The last one extracted is then
noise, and the criterion is as content to let the general factor swallow a group.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from factoscope.core.types import Floats
from factoscope.factors.extraction import MAX_ITER, TOLERANCE, minimum_residual
from factoscope.factors.retention import Retention
from factoscope.factors.rotation import Rotation, rotated
from factoscope.factors.scale_keys import scale_keys
from factoscope.messages import say


def schmid_leiman(groups: Rotation) -> Floats:
    """Orthogonal loadings, general factor first, from correlated factors and the one factor behind them."""
    pattern, between = groups.loadings.to_numpy(), groups.factor_correlations.to_numpy()
    if len(between) == 2:  # two factors cannot tell their loadings apart, which are then taken as equal
        general = np.sqrt(abs(between[0, 1])) * np.array([1, np.sign(between[0, 1])])
    else:
        general = minimum_residual(between, 1, MAX_ITER, TOLERANCE).loadings[:, 0]
    return np.column_stack([pattern @ general, pattern * np.sqrt(1 - general**2)])


def with_every_group(
    rotation: Rotation, unrotated: pd.DataFrame, matrix: Floats, retention: Retention
) -> tuple[Rotation, Floats | None]:
    """`rotation`, unless it is a bifactor one that breaks up the groups that correlated factors find.

    Where the criterion is not trusted, also the pattern of those factors, in the order of the group
    factors: a dimension of noise can take an item out of a group factor, but not out of that pattern.
    """
    n_groups = unrotated.shape[1] - 1
    if not rotation.general or n_groups < 2 or retention.count > n_groups:
        return rotation, None
    if (above_chance := retention.by_rule.get("parallel_reduced", retention.count)) < n_groups:
        return rotation, None
    loadings = pd.DataFrame(minimum_residual(matrix, n_groups, MAX_ITER, TOLERANCE).loadings)
    groups = rotated(loadings, "oblimin", random_state=retention.seed)
    pattern = groups.loadings.to_numpy()
    expected = np.abs(scale_keys(pattern))
    if expected.sum(axis=0).min() < 2:
        return rotation, None

    def gathered(candidate: Rotation) -> Floats:
        """The share of all items that the general factor holds, then of each group that one factor does."""
        found = np.abs(scale_keys(candidate.loadings.to_numpy(), general=True))
        return np.append(found[:, 0].mean(), (found[:, 1:].T @ expected).max(axis=0) / expected.sum(axis=0))

    # Where the last dimension is more than noise, the criterion is trusted unless it loses half a group.
    if above_chance > n_groups and gathered(rotation)[1:].min() > 0.5:
        return rotation, None
    aimed = rotated(unrotated, "targetT", target=schmid_leiman(groups), random_state=retention.seed)
    if gathered(aimed).sum() > gathered(rotation).sum():
        note = say(
            "The bifactor criterion broke up a group of items, so the factors were rotated towards the "
            "Schmid–Leiman solution instead."
        )
        rotation = replace(aimed, general=True, notes=(*aimed.notes, note))
    likeness = np.abs(rotation.loadings.to_numpy()[:, 1:].T @ pattern)
    return rotation, pattern[:, linear_sum_assignment(likeness, maximize=True)[1]]
