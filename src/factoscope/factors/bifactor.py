"""Group factors that the bifactor criterion loses, recovered through a Schmid-Leiman solution.

A general factor and k groups often span little more than k dimensions. The last one extracted is then
noise, and the criterion is as content to let the general factor swallow a group.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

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
) -> Rotation:
    """`rotation` if its group factors gather the items as correlated factors do, or else one that does."""
    n_groups = unrotated.shape[1] - 1
    if n_groups < 2 or retention.count != n_groups:
        return rotation
    loadings = pd.DataFrame(minimum_residual(matrix, n_groups, MAX_ITER, TOLERANCE).loadings)
    groups = rotated(loadings, "oblimin", random_state=retention.seed)
    expected = np.abs(scale_keys(groups.loadings.to_numpy()))

    def gathered(candidate: Rotation) -> Floats:
        """The share of each group's items that one group factor holds."""
        found = np.abs(scale_keys(candidate.loadings.to_numpy(), general=True))[:, 1:]
        return (found.T @ expected).max(axis=0) / np.maximum(expected.sum(axis=0), 1)

    # Where the last dimension is more than noise, the criterion is trusted unless it loses half a group.
    if gathered(rotation).min() > 0.5 and retention.by_rule.get("parallel_reduced", 0) > n_groups:
        return rotation
    aimed = rotated(unrotated, "targetT", target=schmid_leiman(groups), random_state=retention.seed)
    if gathered(aimed).sum() <= gathered(rotation).sum():
        return rotation
    note = say(
        "The bifactor criterion broke up a group of items, so the factors were rotated towards the "
        "Schmid–Leiman solution instead."
    )
    return replace(aimed, general=True, notes=(*aimed.notes, note))
