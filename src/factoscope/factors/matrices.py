"""Operations on small symmetric matrices."""

import numpy as np

from factoscope.core.types import Flags, Floats

NULL_EIGENVALUE = 1e-11
_SMOOTHED_EIGENVALUE = 1e-6


def degrees_of_freedom(n_items: int, n_factors: int) -> int:
    """The correlations that a factor model leaves to be tested."""
    return ((n_items - n_factors) ** 2 - n_items - n_factors) // 2


def symmetric_power(matrix: Floats, exponent: float) -> Floats:
    """A null direction stays null, as in a pseudo-inverse."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors[:, values > 0] * values[values > 0] ** exponent) @ vectors[:, values > 0].T


def unit_diagonal(covariance: Floats) -> Floats:
    """The correlation matrix of a covariance matrix."""
    deviations = np.sqrt(np.diag(covariance))
    return with_diagonal(covariance / np.outer(deviations, deviations), 1.0)


def with_diagonal(matrix: Floats, diagonal: Floats | float) -> Floats:
    changed = matrix.copy()
    np.fill_diagonal(changed, diagonal)
    return changed


def smoothed(matrix: Floats) -> Floats:
    """Lift negative eigenvalues just above zero, then restore the unit diagonal."""
    values, vectors = np.linalg.eigh(matrix)
    root = vectors * np.sqrt(np.maximum(values, _SMOOTHED_EIGENVALUE))
    return unit_diagonal(root @ root.T)


def dependent_columns(matrix: Floats) -> Flags:
    """Which columns take part in an exact linear relation."""
    values, vectors = np.linalg.eigh(matrix)
    return np.linalg.norm(vectors[:, np.abs(values) < NULL_EIGENVALUE], axis=1) > 1e-5
