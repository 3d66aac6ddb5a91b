"""How rotated loadings follow small changes in the unrotated ones (Archer and Jennrich, 1973)."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from factoscope.core.types import Floats
from factoscope.factors.criteria import Criterion
from factoscope.factors.rotation import (
    METHODS,
    Rotation,
    checked_options,
    promax_slant,
    rotated,
    rotation_name,
)
from factoscope.model.state import State

_STEP = 1e-5
_STATIONARY = 1e-4


def follow_rotation(
    unrotated: pd.DataFrame,
    rotation: Rotation,
    method: str | None,
    options: State,
    changes: Floats,
) -> Floats:
    """For a stack of `changes`. NaN where the rotation is not at a minimum of its criterion."""
    name, loadings = rotation_name(method), unrotated.to_numpy()
    chosen, normalize = METHODS[name], options.get("normalize")
    scaled = chosen.normalize if normalize is None else bool(normalize)
    own = checked_options(
        name, {each: options[each] for each in chosen.options if each in options}, chosen.options, unrotated
    )
    if name == "promax":
        search = {each: value for each, value in options.items() if each not in (*own, "oblique")}
        matrix = rotated(unrotated, "varimax", **search).matrix.to_numpy()
        conditions = partial(_conditions, chosen.criterion, False, scaled)
    else:
        matrix = rotation.matrix.to_numpy()
        conditions = partial(_conditions, partial(chosen.criterion, **own), rotation.oblique, scaled)
    units, nudges = _STEP * np.eye(matrix.size).reshape(-1, *matrix.shape), _STEP * changes
    by_matrix = conditions(loadings, matrix + units) - conditions(loadings, matrix - units)
    if np.abs(conditions(loadings, matrix[None])).max() > _STATIONARY * np.abs(by_matrix).max() / _STEP:
        return changes * np.nan
    by_loadings = conditions(loadings + nudges, matrix[None]) - conditions(loadings - nudges, matrix[None])
    turns = -np.linalg.solve(by_matrix.T, by_loadings.T).T.reshape(-1, *matrix.shape)
    if name != "promax":
        return np.asarray(changes @ matrix + loadings @ turns)

    def slanted(start: Floats, varimax: Floats) -> Floats:
        basis = _unit_rows(start) if scaled and own.get("normalize_target", True) else start
        return start @ varimax @ promax_slant(basis @ varimax, own.get("power", 4))

    base = slanted(loadings, matrix)
    moved = np.array(
        [slanted(loadings + nudge, matrix + _STEP * turn) for nudge, turn in zip(nudges, turns, strict=True)]
    )
    distances = np.abs(rotation.loadings.abs().to_numpy()[:, :, None] - np.abs(base)[:, None]).sum(axis=0)
    return np.asarray((moved - base)[:, :, linear_sum_assignment(distances)[1]] / _STEP)


def _conditions(
    criterion: Criterion, oblique: bool, scaled: bool, loadings: Floats, matrices: Floats
) -> Floats:
    """As many numbers as a rotation matrix has entries, which are all zero at a minimum."""
    pattern = (_unit_rows(loadings) if scaled else loadings) @ matrices
    pulls, inverse = pattern.mT @ criterion(pattern.mT)[1].mT, matrices.mT @ matrices
    identity = np.eye(matrices.shape[-1])
    if oblique:
        found = np.where(identity, np.linalg.inv(inverse) - 1, pulls @ inverse)
    else:
        found = inverse - identity + pulls - pulls.mT
    return found.reshape(len(found), -1)


def _unit_rows(loadings: Floats) -> Floats:
    return np.asarray(loadings / np.linalg.norm(loadings, axis=-1, keepdims=True).clip(1e-10))
