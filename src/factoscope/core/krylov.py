"""Leading eigenpairs of a positive semi-definite operator: block Lanczos with thick restarts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Floats

TIE = 1e-9  # eigenvalues this close, relatively, are one repeated eigenvalue
RESOLVED = 1e-6  # below this share of the largest, rounding spoils an eigenvalue's eighth digit

_RESIDUAL = 1e-9  # relative to the eigenvalue, whose own error is about its square
_LARGEST_RESIDUAL = 1e-6
_SPARE, _FIRST_STEPS = 8, 8  # of a tracker: directions past those wanted, and steps from a random start


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues, largest first, and unit eigenvectors as columns for some or all of them."""

    values: Floats
    vectors: Floats
    rows: Floats | None = None  # their coordinates, then their squared distances, where these came free


@dataclass(frozen=True)
class Operator:
    """A symmetric matrix known by its products. Its eigenvalues under `null` are rounding noise."""

    apply: Callable[[Floats], Floats]
    size: int
    null: float
    block: int  # how many vectors a product takes at little more than the cost of one


def leading_eigenpairs(operator: Operator, count: int, budget: float = np.inf) -> Spectrum | None:
    """The `count` largest eigenpairs that are not null, and any that tie with the last.

    Gives None where the operator is too small for the method, or `budget` products do not suffice.
    """
    values, locked = np.empty(0), np.empty((0, operator.size))
    block = operator.block
    while len(values) < count:
        tier = _converge(operator, locked, count - len(values), block, budget)
        if tier is None:
            return None
        if block < count and _longest_tie(tier.values) >= block:
            # A block sees at most as many copies of an eigenvalue as it has vectors.
            block = count + 1
            continue
        real = tier.values > max(operator.null, 1e-28 * values.max(initial=0))
        vectors = tier.vectors[:, real]
        if real.all() and len(values) + len(real) < count:
            # What is left is far smaller. One more product cleans these vectors of it.
            vectors = np.linalg.qr(_without(operator.apply(vectors).T, locked).T)[0]
        values, locked = np.append(values, tier.values[real]), np.vstack([locked, vectors.T])
        if not real.all():
            break
    return Spectrum(values, locked.T)


class Tracker:
    """The leading pairs of an operator that changes little between calls. They become exact as it settles."""

    def __init__(self) -> None:
        self._rows: Floats | None = None

    def follow(self, operator: Operator, count: int) -> Spectrum:
        """Ritz pairs in the span of the last ones and of their images."""
        random, is_first = np.random.default_rng(0), self._rows is None
        rows = np.empty((0, operator.size)) if self._rows is None else self._rows
        if (lacking := count + _SPARE - len(rows)) > 0:
            fresh = _without(random.standard_normal((lacking, operator.size)), rows)
            rows = np.vstack([rows, _orthonormal(fresh, (rows,), 1.0, random)])
        images = operator.apply(rows.T).T
        for _ in range(_FIRST_STEPS if is_first else 1):
            fresh = _orthonormal(_without(images, rows), (rows,), float(np.abs(images).max()), random)
            basis, images = np.vstack([rows, fresh]), np.vstack([images, operator.apply(fresh.T).T])
            values, mixtures = np.linalg.eigh(images @ basis.T)
            values, mixtures = values[: -len(rows) - 1 : -1], mixtures[:, : -len(rows) - 1 : -1].T
            rows, images = mixtures @ basis, mixtures @ images
        self._rows, kept = rows, int((values[:count] > operator.null).sum())
        return Spectrum(values[:kept], rows[:kept].T)


def end_of_tie(values: Floats, count: int) -> int:
    """`count`, raised past the eigenvalues that tie with the last one counted."""
    count = min(count, len(values))
    while 0 < count < len(values) and values[count] > values[count - 1] * (1 - TIE):
        count += 1
    return count


def _longest_tie(values: Floats) -> int:
    return max(end_of_tie(values, index + 1) - index for index in range(len(values)))


def _converge(operator: Operator, locked: Floats, count: int, block: int, budget: float) -> Spectrum | None:
    """The leading pairs orthogonal to the rows of `locked`, as far as rounding lets them be told apart."""
    capacity = max(3 * count + 4 * block, 12 * block, 48)
    if capacity + block + len(locked) > operator.size:
        return None
    random = np.random.default_rng(0)
    basis, projected = np.empty((capacity, operator.size)), np.zeros((capacity, capacity))
    fresh = _orthonormal(random.standard_normal((block, operator.size)), (locked,), 1.0, random)
    used = products = 0
    while products < budget:
        start, used, products = used, used + block, products + 1
        basis[start:used] = fresh
        images = _without(operator.apply(fresh.T).T, locked)
        projected[start:used, :used] = overlap = images @ basis[:used].T
        residuals = images - overlap @ basis[:used]
        full = used + block > capacity
        # With narrow blocks a product costs less than this test, so it is made less often.
        if used >= count and (full or products % max(1, 8 // block) == 0):
            values, mixtures = np.linalg.eigh(projected[:used, :used])
            values, mixtures = values[::-1], mixtures[:, ::-1]
            wanted = max(1, min(end_of_tie(values, count), int((values > RESOLVED * values[0]).sum())))
            if values[0] <= operator.null:
                return Spectrum(values[:1], basis[:1].T)
            misses = mixtures[start:, :wanted].T @ residuals / values[:wanted, None]
            # Adding a vector's residual is a free step of the power method: it shrinks the error by the
            # ratio of the eigenvalues beyond the block to the vector's own.
            shrinking = values[max(block, wanted)] / values[:wanted] if used > 2 * max(block, wanted) else 1.0
            errors = np.sqrt(np.einsum("ij,ij->i", misses, misses))
            if (errors * shrinking <= _RESIDUAL).all() and errors.max() <= _LARGEST_RESIDUAL:
                return Spectrum(values[:wanted], (mixtures[:, :wanted].T @ basis[:used] + misses).T)
        fresh = _orthonormal(residuals, (locked, basis[:used]), float(np.abs(overlap).max()), random)
        if full:
            kept = min(max(wanted + block, capacity // 2), capacity - 2 * block)
            basis[:kept] = mixtures[:, :kept].T @ basis[:used]
            projected[:kept, :kept], used = np.diag(values[:kept]), kept
    return None


def _without(rows: Floats, basis: Floats) -> Floats:
    return rows - (rows @ basis.T) @ basis if len(basis) else rows


def _orthonormal(
    rows: Floats, bases: tuple[Floats, ...], scale: float, random: np.random.Generator
) -> Floats:
    """Orthonormal rows that span `rows` outside the bases. Directions lost in rounding are drawn anew."""
    _, lengths, rows = np.linalg.svd(rows, full_matrices=False)
    lost = lengths <= 1e-14 * scale
    if lost.any():
        rows[lost] = random.standard_normal((lost.sum(), rows.shape[1])) / np.sqrt(rows.shape[1])
    for _ in range(2 if lengths[-1] < 1e-8 * scale else 1):
        for basis in bases:
            rows = _without(rows, basis)
        rows = np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows
    return rows
