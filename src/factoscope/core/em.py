"""The normal law of a table with gaps, by expectation-maximisation (Dempster, Laird and Rubin, 1977).

Each step is a sum over blocks of rows, so memory, files and Dask go through the same iterates.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from factoscope.core.moments import NOTHING, Moments, summarise
from factoscope.core.noise import unevenness
from factoscope.core.normal_law import FactorLaw, FullLaw, Holes, Law
from factoscope.core.products import covariance_times
from factoscope.core.shrinkage import MOST_FACTORS, Shape, eigenpairs, factor_law, full_law
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats

S = TypeVar("S")

MOST_EM_STEPS = 300

_TOLERANCE = 1e-5  # on a correlation
_ROUGH_TOLERANCE = 1e-3
_HISTORY = 10
_SPARE_DIRECTIONS = 10
_LEAST_SHRINKAGE = 0.05  # where the rows leave some covariance undetermined


class Blocks(Protocol):
    def fold(self, summarise: Callable[[Holes], S], merge: Callable[[S, S], S]) -> S: ...


@dataclass(frozen=True)
class Estimate:
    """What EM found, and all that it needs to start again under other weights."""

    law: Law
    directions: Floats  # the leading standardised eigenvectors
    rank: int
    shrinkage: float  # the factors' weight in the law
    gain: float  # how much the gaps multiply the correlations that chance alone gives
    converged: bool
    covariance: Floats | None = None  # what a full law was made from


def added(first: tuple, second: tuple) -> tuple:
    """Merge two blocks' results, which hold moments and plain sums."""
    return tuple(
        ours.merged(theirs) if isinstance(ours, Moments) else ours + theirs
        for ours, theirs in zip(first, second, strict=True)
    )


def fit_full_law(shape: Shape, complete: Moments, others: Blocks, start: Estimate | None = None) -> Estimate:
    """`complete` sums the rows without a gap, once. The gaps of the `others` start at the observed means."""
    step = partial(_full_step, complete, others)
    if start is not None:
        return _converge(shape, step, start, _ROUGH_TOLERANCE)
    filled, lost, by_gaps = others.fold(_first_sums, added)
    by_gaps[0] += complete.weight
    uneven = _unevenness(shape, by_gaps)
    filled = complete.merged(filled)
    lost = np.pad(lost / filled.weight, (0, shape.width - shape.n_numbers))
    observed = 1 - lost.diagonal()
    shared = (observed[:, None] + observed - 1 + lost).clip(0)
    typical = float(shared[: max(shape.n_numbers, 1)].mean())
    shrinkage, rare = shape.shrinkage(typical), shared.min() * shape.size < 2 * shape.dimension
    if rare or shape.n_numbers < shape.width:
        shrinkage = max(shrinkage, _LEAST_SHRINKAGE)
    spread = shape.spread(filled.mean, filled.variance)
    values, vectors = eigenpairs(filled.covariance / np.outer(spread, spread))
    # Pairwise covariances are a close start, unless they contradict each other.
    covariance = filled.covariance / np.maximum(shared, 1e-12)
    if rare or not _is_covariance(covariance / np.outer(spread, spread)):
        covariance = filled.covariance + np.diag(filled.variance * (1 / observed - 1))
    law = full_law(shape, filled.mean, covariance, shrinkage, 0)
    spans = np.append(np.ones(shape.n_numbers), 1 - filled.mean[shape.n_numbers :]).clip(0)
    gain = max(
        _gain(shared, shrinkage, spans), uneven * _gain(np.outer(observed, observed), shrinkage, spans)
    )
    start = Estimate(
        law,
        vectors,
        shape.count_factors(values, uneven, 1 - observed.mean()),
        shrinkage,
        gain,
        False,
        covariance,
    )
    if rare and shared.min() < typical / 4 and shrinkage < 1:
        # Among means, two columns seldom seen together look unrelated, which would count as a factor.
        start = _converge(shape, step, replace(start, rank=0), _ROUGH_TOLERANCE / 10)
        assert start.covariance is not None
        values = eigenpairs(start.covariance / np.outer(start.law.spread, start.law.spread))[0]
        start = replace(start, rank=replace(shape, size=shape.size * typical).count_factors(values))
    return _converge(shape, step, start, _TOLERANCE)


def _first_sums(holes: Holes) -> tuple[Moments, Floats, Floats]:
    return (
        summarise(holes.table),
        ((holes.mask.T * holes.weights) @ holes.mask).toarray(),
        _weights_by_gaps(holes),
    )


def _weights_by_gaps(holes: Holes) -> Floats:
    """The weight of the rows that have 0, 1, 2, … gaps."""
    counts = np.zeros(holes.table.n_rows, int)
    counts[holes.rows] = np.diff(holes.mask.indptr)
    return np.bincount(counts, holes.table.weights, holes.table.n_numbers + 1).astype(float)


def _unevenness(shape: Shape, by_gaps: Floats) -> float:
    (gaps,) = np.nonzero(by_gaps)
    return unevenness(
        1 - gaps / shape.dimension, by_gaps[gaps] * (shape.size / by_gaps.sum()), shape.dimension
    )


def _is_covariance(standardised: Floats) -> bool:
    return bool(np.linalg.eigvalsh(standardised)[0] > -1e-9 and standardised.diagonal().min() >= 0)


def _gain(shared: Floats, shrinkage: float, spans: Floats) -> float:
    """Between unrelated columns, EM gives back what the gaps took of a correlation, but for the shrinkage.

    The largest eigenvalue of noise follows that of the matrix of these correlations' variances. A number
    spans one dimension, and a level less.
    """
    variances = shared / np.maximum(shared + shrinkage * (1 - shared), 1e-12) ** 2
    pairs = np.sqrt(np.outer(spans, spans)) * (1 - np.eye(len(spans)))
    complete = np.linalg.eigvalsh(pairs)[-1]
    return float(np.sqrt(np.linalg.eigvalsh(variances * pairs)[-1] / complete)) if complete > 0 else 1.0


def _expect(law: FullLaw, holes: Holes) -> tuple[Moments, Floats]:
    sums = law.fill(holes)
    return summarise(holes.table), sums


def _full_step(complete: Moments, others: Blocks, law: FullLaw) -> tuple[Floats, Floats]:
    """The expected mean and covariances under a law."""
    filled, sums = others.fold(partial(_expect, law), added)
    filled, split = complete.merged(filled), len(sums)
    covariance = filled.covariance.copy()
    covariance[:split, :split] += sums / filled.weight * np.outer(law.spread[:split], law.spread[:split])
    return filled.mean, covariance


def _converge(
    shape: Shape, step: Callable[[FullLaw], tuple[Floats, Floats]], start: Estimate, tolerance: float
) -> Estimate:
    """The fixed point of `step`, with Anderson's acceleration."""
    assert start.covariance is not None
    origin, unit = start.law.center, start.law.spread
    units = np.outer(unit, unit)

    def law_at(point: Floats) -> FullLaw:
        return full_law(shape, origin + point[0] * unit, point[1:] * units, start.shrinkage, start.rank)

    point, converged = np.vstack([np.zeros(shape.width), start.covariance / units]), False
    images: list[Floats] = []
    moves: list[Floats] = []
    for _ in range(MOST_EM_STEPS):
        mean, covariance = step(law_at(point))
        image = np.vstack([(mean - origin) / unit, covariance / units])
        move, point = (image - point).ravel(), image
        if converged := bool(np.abs(move).max() < tolerance):
            break
        if moves and np.linalg.norm(move) > 2 * np.linalg.norm(moves[-1]):
            images, moves = [], []
        images, moves = [*images[-_HISTORY:], image.ravel()], [*moves[-_HISTORY:], move]
        if len(moves) > 1:
            mixture = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-6)[0]
            leap = (mixture @ np.diff(images, axis=0)).reshape(image.shape)
            tries = (image - leap / 2**halvings for halvings in range(4))
            point = next((trial for trial in tries if _is_covariance(trial[1:])), image)
    directions = eigenpairs(point[1:])[1]
    return replace(
        start, law=law_at(point), directions=directions, converged=converged, covariance=point[1:] * units
    )


def fit_factor_law(
    shape: Shape, filled: Moments, observed: Floats, blocks: Blocks, start: Estimate | None = None
) -> Estimate:
    """EM and subspace iteration, a step of each in one pass. The fewer the gaps, the sooner it stops.

    `filled` has the means and variances of the table with its gaps at the observed means, and `observed`
    the share of each number that is not a gap.
    """
    tolerance = (0.01 if start is None else 0.05) / np.sqrt(shape.size)  # of a loading's standard error
    start = start or _first_factors(shape, filled, observed, blocks)
    if np.linalg.norm(1 - observed) < tolerance * np.sqrt(shape.width):
        return replace(start, converged=True)  # so few gaps that no step could move the moments by more
    law, directions, converged = start.law, start.directions, False
    assert isinstance(law, FactorLaw)
    for _ in range(MOST_EM_STEPS):
        projector = directions / law.spread[:, None]
        moments, sums, product = blocks.fold(partial(_factor_sums, law, projector), added)
        unseen, offset = law.unseen(sums, moments.weight), moments.mean - law.center
        product = product / moments.weight - np.outer(offset, offset @ projector)
        product[: shape.n_numbers] += unseen.times(projector[: shape.n_numbers])
        variance = moments.variance + np.pad(unseen.variance, (0, shape.width - shape.n_numbers))
        spread = shape.spread(moments.mean, variance)
        values, directions = _nystrom(projector, product, spread)
        before = law
        law = factor_law(shape, moments.mean, spread, values[: start.rank], directions[:, : start.rank])
        if converged := _distance(before, law, 1 - observed) < tolerance:
            break
    return replace(start, law=law, directions=directions, converged=converged)


def _first_factors(shape: Shape, filled: Moments, observed: Floats, blocks: Blocks) -> Estimate:
    """The factors that stand out while the gaps are at their means."""
    spread, count = shape.spread(filled.mean, filled.variance), MOST_FACTORS + _SPARE_DIRECTIONS
    observed = np.pad(observed, (0, shape.width - shape.n_numbers), constant_values=1)
    directions: Floats = np.random.default_rng(0).standard_normal((shape.width, count))
    before: Floats = np.zeros(count)
    for step in range(MOST_EM_STEPS):
        projector = directions / spread[:, None]
        product = blocks.fold(partial(_product, filled.mean, spread, projector), operator.add) / filled.weight
        values, directions = _nystrom(projector, product, spread)
        change, before = np.abs(1 - before[: len(values)] / values).max(), values
        if step and change * (1 - observed.mean()) < 5 * _ROUGH_TOLERANCE:
            break
    uneven = _unevenness(shape, blocks.fold(_weights_by_gaps, operator.add))
    rank = shape.count_factors(values, uneven, 1 - observed.mean())
    law = factor_law(shape, filled.mean, spread / np.sqrt(observed), values[:rank], directions[:, :rank])
    gain = uneven * float(np.sqrt(np.mean(observed**2)))
    return Estimate(law, directions[:, : rank + _SPARE_DIRECTIONS], rank, 1.0, gain, False)


def _product(center: Floats, spread: Floats, projector: Floats, holes: Holes) -> Floats:
    """The weighted sum of products around `center`, times the projector."""
    table = holes.table
    weight = table.n_rows if table.weights is None else table.weights.sum()
    triplet = Triplet(center, spread**2, spread, np.ones(len(center)))
    return weight * covariance_times(table, triplet, projector) if weight else np.zeros(projector.shape)


def _factor_sums(law: FactorLaw, projector: Floats, holes: Holes) -> tuple[Moments, Floats, Floats]:
    sums = law.fill(holes)
    return summarise(holes.table, NOTHING), sums, _product(law.center, law.spread, projector, holes)


def _distance(before: FactorLaw, after: FactorLaw, missing: Floats) -> float:
    """How far a step moves a typical column's expected moments: its parameters' move × its share of gaps."""
    left, _, right = np.linalg.svd(before.loadings.T @ after.loadings, full_matrices=False)
    squares = ((before.loadings @ left @ right - after.loadings) ** 2).sum(axis=1)
    squares += ((after.center - before.center) ** 2 + (after.spread - before.spread) ** 2) / after.spread**2
    return float(np.sqrt(squares[: len(missing)] @ missing**2 / len(squares)))


def _nystrom(projector: Floats, product: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """The leading standardised eigenpairs of a covariance matrix, from its `product` with a projector."""
    values, vectors = eigenpairs(projector.T @ product)
    real = values > 1e-10 * values[0]
    root = product @ (vectors[:, real] / np.sqrt(values[real])) / spread[:, None]
    values, vectors = eigenpairs(root.T @ root)
    return values, root @ (vectors / np.sqrt(values))
