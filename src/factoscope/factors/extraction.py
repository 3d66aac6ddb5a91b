"""Unrotated loadings from a positive definite correlation matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import Bounds, minimize

from factoscope.core.types import Flags, Floats
from factoscope.factors.matrices import with_diagonal

ExtractionMethod = Literal["minres", "ml", "paf", "principal"]

LEAST_UNIQUENESS = 0.005
MAX_ITER = 5000
TOLERANCE = 1e-7

_RESTARTS = 10
_MOST_RESTARTED_ITEMS = 200


@dataclass(frozen=True)
class Extraction:
    """`heywood` marks the items whose uniqueness is held at `LEAST_UNIQUENESS`."""

    loadings: Floats
    heywood: Flags
    converged: bool
    iterations: int


def principal(matrix: Floats, n_factors: int, max_iter: int, tol: float) -> Extraction:
    """Principal components, scaled by √λ."""
    return Extraction(_best_loadings(matrix, n_factors), np.zeros(len(matrix), dtype=bool), True, 1)


def principal_axes(matrix: Floats, n_factors: int, max_iter: int, tol: float) -> Extraction:
    """Put the communalities on the diagonal and factor again, until none moves by more than `tol`."""
    uniquenesses = _unexplained_variances(matrix)
    iterations, change = 0, np.inf
    while change > tol and iterations < max_iter:
        loadings = _best_loadings(with_diagonal(matrix, 1 - uniquenesses), n_factors)
        updated = np.maximum(1 - (loadings**2).sum(axis=1), LEAST_UNIQUENESS)
        change, uniquenesses = np.abs(updated - uniquenesses).max(), updated
        iterations += 1
    return _bounded(loadings, uniquenesses, bool(change <= tol), iterations)


def minimum_residual(matrix: Floats, n_factors: int, max_iter: int, tol: float) -> Extraction:
    """Minimise ½‖R − Ψ − ΛΛᵀ‖² over the uniquenesses Ψ, with the best Λ for each."""

    def discrepancy(uniquenesses: Floats) -> tuple[float, Floats]:
        reduced = with_diagonal(matrix, 1 - uniquenesses)
        loadings = _best_loadings(reduced, n_factors)
        residuals = reduced - loadings @ loadings.T
        return float(np.vdot(residuals, residuals)) / 2, -np.diag(residuals)

    bounds = Bounds(LEAST_UNIQUENESS, 1)
    uniquenesses, converged, iterations = _descend(
        discrepancy, _unexplained_variances(matrix), bounds, max_iter, tol
    )
    loadings = _best_loadings(with_diagonal(matrix, 1 - uniquenesses), n_factors)
    return _bounded(loadings, uniquenesses, converged, iterations)


def maximum_likelihood(matrix: Floats, n_factors: int, max_iter: int, tol: float) -> Extraction:
    """Minimise log|Σ| + tr(Σ⁻¹R) over log Ψ, in which the problem is well scaled."""

    def whitened_loadings(uniquenesses: Floats) -> Floats:
        whitened = matrix / np.sqrt(np.outer(uniquenesses, uniquenesses))
        return _best_loadings(with_diagonal(whitened, 1 / uniquenesses - 1), n_factors)

    def discrepancy(logarithms: Floats) -> tuple[float, Floats]:
        uniquenesses = np.exp(logarithms)
        squares = whitened_loadings(uniquenesses) ** 2
        strengths = squares.sum(axis=0)
        value = (logarithms + 1 / uniquenesses).sum() + (np.log1p(strengths) - strengths).sum()
        return value, squares.sum(axis=1) + 1 - 1 / uniquenesses

    # Jöreskog's start. The likelihood can have several maxima, mostly when there are too many factors.
    start = _unexplained_variances(matrix) * (1 - n_factors / (2 * len(matrix)))
    bounds = Bounds(np.log(LEAST_UNIQUENESS), 0)
    best = _descend(discrepancy, np.log(start), bounds, max_iter, tol)
    if (best[0] <= bounds.lb + 1e-6).any() and len(matrix) <= _MOST_RESTARTED_ITEMS:
        # A factor that sits on one item could as well sit on another.
        for other in np.random.default_rng(0).uniform(0.05, 0.95, (_RESTARTS, len(matrix))):
            found = _descend(discrepancy, np.log(other), bounds, max_iter, tol)
            if found[1] and discrepancy(found[0])[0] < discrepancy(best[0])[0] - 1e-6:
                best = found
    logarithms, converged, iterations = best
    uniquenesses = np.exp(logarithms)
    loadings = np.sqrt(uniquenesses)[:, None] * whitened_loadings(uniquenesses)
    return _bounded(loadings, uniquenesses, converged, iterations)


EXTRACTIONS = {
    "minres": minimum_residual,
    "ml": maximum_likelihood,
    "paf": principal_axes,
    "principal": principal,
}


def _unexplained_variances(matrix: Floats) -> Floats:
    """One minus each item's squared multiple correlation with the others."""
    return np.clip(1 / np.diag(np.linalg.inv(matrix)), LEAST_UNIQUENESS, 1)


def _best_loadings(matrix: Floats, n_factors: int) -> Floats:
    """The Λ whose ΛΛᵀ is nearest to `matrix`, strongest factor first."""
    leading = (len(matrix) - n_factors, len(matrix) - 1)
    values, vectors = eigh(matrix, subset_by_index=leading, check_finite=False)
    if len(values) < n_factors:  # LAPACK can return too few when the cut falls among tied eigenvalues
        values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.sqrt(np.maximum(values, 0)))[:, : -n_factors - 1 : -1]


def _descend(
    discrepancy: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: Bounds,
    max_iter: int,
    tol: float,
) -> tuple[Floats, bool, int]:
    options = {"maxiter": max_iter, "gtol": tol, "ftol": 0.0, "maxcor": 20}
    result = minimize(discrepancy, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    slope = np.abs(np.clip(result.x - result.jac, bounds.lb, bounds.ub) - result.x).max()
    # Rounding can end the line search a little short of `tol`, with nothing left to gain.
    return result.x, bool(slope <= max(tol, 1e-5)), result.nit


def _bounded(loadings: Floats, uniquenesses: Floats, converged: bool, iterations: int) -> Extraction:
    """Shrink the row of a Heywood item, so that its communality and uniqueness still sum to 1."""
    heywood = uniquenesses <= LEAST_UNIQUENESS * (1 + 1e-6)
    communalities = np.maximum((loadings**2).sum(axis=1), 1 - LEAST_UNIQUENESS)
    shrunk = loadings * np.sqrt((1 - LEAST_UNIQUENESS) / communalities)[:, None]
    return Extraction(shrunk, heywood, converged, iterations)
