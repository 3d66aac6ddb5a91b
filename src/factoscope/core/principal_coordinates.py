"""Gower's principal coordinates of a matrix of squared distances, under row weights."""

from dataclasses import dataclass

import numpy as np

from factoscope.choices import DistanceCorrection
from factoscope.core.krylov import Operator, leading_eigenpairs
from factoscope.core.points import Points
from factoscope.core.solvers import Wanted, count_wanted
from factoscope.core.types import Floats

WHOLE_SPECTRUM = 1000  # up to so many rows, every eigenvalue is computed
_NULL = 1e-10  # of the total inertia


@dataclass(frozen=True)
class Embedding:
    """Gower's formula for any row, from its squared distances to the fitted ones.

    `means` are each fitted row's mean squared distance to them all.
    """

    shares: Floats
    means: Floats
    projector: Floats

    @property
    def total(self) -> float:
        return float(self.shares @ self.means / 2)

    def place(self, squares: Floats) -> Points:
        return Points(
            (self.means @ self.projector - squares @ self.projector) / 2, squares @ self.shares - self.total
        )


def embed(squares: Floats, shares: Floats, wanted: Wanted) -> tuple[Embedding, Floats, Floats | None]:
    """Also gives the positive eigenvalues that were computed, and the negative ones if all were."""
    means, roots = squares @ shares, np.sqrt(shares)
    null, found, negatives = _NULL * float(shares @ means) / 2, None, None
    if len(squares) > WHOLE_SPECTRUM and isinstance(wanted, int):
        found = leading_eigenpairs(Operator(_Centred(squares, shares), len(squares), null, 16), wanted)
    if found is None:
        values, vectors = np.linalg.eigh(inner_products(squares, shares) * np.outer(roots, roots))
        negatives, values, vectors = values[values < -null], values[values > null][::-1], vectors[:, ::-1]
    else:
        values, vectors = found.values, found.vectors
    count = count_wanted(wanted, values)
    projector = vectors[:, :count] * roots[:, None] / np.sqrt(values[:count])
    projector -= np.outer(shares, projector.sum(axis=0))
    if count:
        # The farthest row is on the positive side, whatever the order and the repeats of the rows.
        places = projector[shares > 0] / shares[shares > 0, None]
        projector *= np.sign(
            places[(np.abs(places) * (1 + 1e-9 * (places > 0))).argmax(axis=0), np.arange(count)]
        )
    return Embedding(shares, means, projector), values, negatives


def inner_products(squares: Floats, shares: Floats) -> Floats:
    means = squares @ shares
    return (means[:, None] + (means - shares @ means) - squares) / 2


def most_negative(squares: Floats, shares: Floats, tolerance: float) -> Floats:
    """The least eigenvalue, if it is negative."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    total, centred, size = shares @ squares @ shares / 2, _Centred(squares, shares), len(squares)
    if size <= WHOLE_SPECTRUM:
        least = np.linalg.eigvalsh(inner_products(squares, shares) * np.sqrt(np.outer(shares, shares)))[:1]
        return least[least < -_NULL * total]
    # Shifted, so that the tolerance is relative to the total, and a null eigenvalue can meet it.
    shifted = LinearOperator(
        (size, size), lambda x: centred(x.reshape(-1, 1)).ravel() - total * x.ravel(), dtype=float
    )
    start = np.random.default_rng(0).standard_normal(size)
    least = eigsh(shifted, 1, which="SA", v0=start, tol=tolerance, return_eigenvectors=False) + total
    return least[least < -max(tolerance, _NULL) * total]


def correcting_constant(squares: Floats, kind: DistanceCorrection) -> float:
    """The least that makes the distances Euclidean, when added to their squares or else to themselves."""
    from scipy.sparse.linalg import LinearOperator, eigs

    size = len(squares)
    equal = np.full(size, 1 / size)
    if not len(least := most_negative(squares, equal, 1e-12)) or kind == "lingoes":
        return float(-2 * size * least.sum())
    first, second = _Centred(squares, equal), _Centred(np.sqrt(squares), equal)

    def cailliez(block: Floats) -> Floats:
        upper, lower = np.split(block.reshape(2 * size, -1), 2)
        return np.vstack([2 * size * first(lower), -upper - 4 * size * second(lower)])

    if size <= 200:
        return float(np.linalg.eigvals(cailliez(np.eye(2 * size))).real.max())
    operator, start = (
        LinearOperator((2 * size,) * 2, cailliez, dtype=float),
        np.random.default_rng(0).random(2 * size),
    )
    return float(eigs(operator, 1, which="LR", v0=start, ncv=60, return_eigenvectors=False)[0].real)


def corrected(squares: Floats, kind: DistanceCorrection | None, constant: float) -> Floats:
    """Rows that are the same stay so."""
    if not constant:
        return squares
    return np.where(
        squares > 0, squares + constant if kind == "lingoes" else (np.sqrt(squares) + constant) ** 2, 0
    )


@dataclass(frozen=True)
class _Centred:
    """Products with the weighted matrix of inner products, which is never formed."""

    squares: Floats
    shares: Floats

    def __call__(self, block: Floats) -> Floats:
        roots = np.sqrt(self.shares)[:, None]
        weighted = block * roots
        images = ((weighted - np.outer(self.shares, weighted.sum(axis=0))).T @ self.squares).T
        return (self.shares @ images - images) * roots / 2
