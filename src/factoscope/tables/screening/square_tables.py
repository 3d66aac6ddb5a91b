"""Tables that are a matrix of correlations, covariances or distances, rather than rows of observations."""

from typing import Literal

import numpy as np
import pandas as pd

from factoscope.core.types import Floats

MatrixKind = Literal["correlation", "covariance", "distance"]


def square_block(numbers: pd.DataFrame) -> pd.DataFrame | None:
    """The rows and columns that bear the same names, without the means and deviations that papers add."""
    if len(numbers) > 2 * numbers.shape[1]:
        return None
    rows = pd.Index(map(str, numbers.index))
    shared = [name for name in numbers.columns if str(name) in rows] if rows.is_unique else []
    if len(shared) >= max(3, max(numbers.shape) - 3) and not isinstance(numbers.index, pd.RangeIndex):
        return numbers[shared].iloc[rows.get_indexer(list(map(str, shared)))]
    return numbers if len(numbers) == numbers.shape[1] >= 2 else None


def matrix_kind(block: pd.DataFrame) -> MatrixKind | None:
    """What a square holds, if it is symmetric or one triangle is blank or zero.

    >>> matrix_kind(pd.DataFrame([[1, 0, 0], [0.5, 1, 0], [0.2, 0.3, 1]]))
    'correlation'
    >>> matrix_kind(pd.DataFrame([[0, 4, 7], [4, 0, 5], [7, 5, 0]]))
    'distance'
    """
    values = _mirrored(block.to_numpy(float, na_value=np.nan))
    if values is None:
        return None
    diagonal, others = values.diagonal(), values[np.triu_indices(len(values), 1)]
    unit = np.isnan(diagonal) | (np.abs(diagonal - 1) < 1e-6)
    if unit.all() and (np.abs(others) <= 1).all() and (others % 1).any():
        return "correlation"
    # Three small whole numbers can mirror by chance, and presences are no distances.
    if len(values) < 3 or len(np.unique(others)) < 3:
        return None
    if not np.nan_to_num(diagonal).any():
        return "distance" if (others >= 0).all() else None
    if (diagonal > 0).all() and (len(values) > 3 or (others % 1).any() or others.max() > 20):
        scaled = values / np.sqrt(np.outer(diagonal, diagonal))
        return "covariance" if np.abs(scaled).max() <= 1.01 else None
    return None


def _mirrored(values: Floats) -> Floats | None:
    """The symmetric matrix that these cells give, up to the rounding of a printed table."""
    upper = np.triu_indices(len(values), 1)
    above, below = values[upper], values.T[upper]
    for blank, filled in ((above, below), (below, above)):
        agree = np.isclose(blank, filled, rtol=1e-3, atol=1e-9)
        if np.isfinite(filled).all() and (agree.all() or not np.nan_to_num(blank).any()):
            whole = values.copy()
            whole[upper] = whole.T[upper] = filled
            return whole
    return None
