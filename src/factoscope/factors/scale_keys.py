"""Which items make each factor's scale, and which way round each one counts."""

from dataclasses import replace

import numpy as np

from factoscope.core.types import Floats
from factoscope.factors.rotation import Rotation

SALIENT_LOADING = 0.3
# Group loadings are what a general factor leaves, so they are read from 0.2 where others are from 0.3.
_GROUP_SHARE = 2 / 3


def scale_keys(pattern: Floats, cutoff: float = SALIENT_LOADING, general: bool = False) -> Floats:
    """Items by factors: the sign of the loading where an item is in that factor's scale, and otherwise 0.

    An item joins the factor on which it loads most, if that reaches `cutoff`. A `general` first factor
    takes every item that reaches it, and leaves them free to join a group factor too.
    """
    sizes = np.abs(pattern)
    if not general or pattern.shape[1] == 1:
        return np.sign(pattern) * (sizes >= cutoff) * np.eye(pattern.shape[1])[sizes.argmax(axis=1)]
    overall = scale_keys(pattern[:, :1], cutoff)
    groups = scale_keys(pattern[:, 1:], _GROUP_SHARE * cutoff) * (
        np.hypot(sizes[:, :1], sizes[:, 1:]) >= cutoff
    )
    # A group factor may set some items against others that agree with them. Its weaker pole is left out.
    poles = overall * groups
    stronger = np.where((poles * sizes[:, 1:] ** 2).sum(axis=0) < 0, -1, 1)
    return np.hstack([overall, groups * (poles != -stronger)])


def majority_signs(keys: Floats) -> Floats:
    """±1 for each scale, so that most of its items keep their direction, or in a tie the first one does."""
    votes = 2 * keys.sum(axis=0) + keys[np.abs(keys).argmax(axis=0), np.arange(keys.shape[1])]
    return np.where(votes < 0, -1.0, 1.0)


def facing_scales(rotation: Rotation) -> Rotation:
    """The same factors, each pointing the way of its scale."""
    signs = majority_signs(scale_keys(rotation.loadings.to_numpy(), general=rotation.general))
    return replace(
        rotation,
        loadings=rotation.loadings * signs,
        matrix=rotation.matrix * signs,
        factor_correlations=rotation.factor_correlations * np.outer(signs, signs),
    )
