"""The bulk of a cloud: the rows that are left once far ones, even many together, are set aside."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtri, ndtri

from factoscope.core.mcd import FLAT, Scatter, consistency, mcd, median_and_deviation
from factoscope.core.types import Floats

_COVERAGE = 0.75
_ROWS_PER_AXIS = 4  # with fewer, some part of any cloud is nearly flat
_MOST_ROWS = 20_000
_MOST_RANKED = 100_000
_MOST_SEARCHED = 3000
_MOST_STEPS = 50


@dataclass(frozen=True)
class Bulk:
    """A row belongs to it up to the Mahalanobis distance `cutoff`."""

    scatter: Scatter
    cutoff: float


def find_bulk(points: Floats, weights: Floats, size: float, ridge: Floats, confidence: float) -> Bulk | None:
    """Start from the tightest rows, and take in those within their tail's reach until none is left to take.

    `points` have unit variance, and stand for `size` observations. Growing the bulk follows a long tail,
    which a single reweighting would flag, and stops at a void. None where the rows are too few.
    """
    n_axes = points.shape[1]
    if size < _ROWS_PER_AXIS * n_axes + 4:
        return None
    points, weights = _at_most(_MOST_ROWS, points, weights)
    tightest, _ = mcd(*_at_most(_MOST_SEARCHED, points, weights), _COVERAGE, ridge)
    squares = tightest.squared_distances(points)
    inside = squares <= np.quantile(squares, _COVERAGE, weights=weights, method="inverted_cdf") * (1 + 1e-9)
    for step in range(_MOST_STEPS):
        share = weights[inside].sum() / weights.sum()
        scatter = Scatter.of(points, weights * inside, ridge)
        variances = scatter.variances * (consistency(share, n_axes) if step == 0 else 1)
        # Where most rows share one value, the others are not far for having another.
        scatter = replace(scatter, variances=np.where(variances > FLAT, variances, 1.0))
        distances = np.sqrt(scatter.squared_distances(points))
        cutoff = max(
            _normal_limit(share * size, n_axes, confidence), usual_limit(distances, weights, confidence)
        )
        reach = max(cutoff, _tail_reach(distances[inside], weights[inside]))
        if not (distances[~inside] <= reach).any():
            break
        inside |= distances <= reach
    return Bulk(scatter, cutoff)


def _tail_reach(distances: Floats, weights: Floats) -> float:
    """The quantile at 99.8% of a Pareto tail that passes through those at 75% and 95%."""
    near, far = np.quantile(distances, [0.75, 0.95], weights=weights, method="inverted_cdf")
    return float(far * (far / near) ** 2) if near > 0 else 0.0


def usual_limit(distances: Floats, weights: Floats | None, confidence: float) -> float:
    """A robust quantile, for rows far from normal. The power 2/3 makes distances nearly symmetric."""
    if weights is None and len(distances) > _MOST_RANKED:
        distances = distances[np.random.default_rng(0).integers(len(distances), size=_MOST_RANKED)]
    middle, spread = median_and_deviation(distances ** (2 / 3), weights)
    return float(max(middle + ndtri(confidence) * spread, 0) ** 1.5 * (1 + 1e-9))


def _normal_limit(size: float, n_axes: int, confidence: float) -> float:
    """Of a new normal row's distance, under the mean and the covariance of `size` others (Hotelling)."""
    return float(np.sqrt(n_axes * (size + 1) / (size - n_axes) * fdtri(n_axes, size - n_axes, confidence)))


def _at_most(count: int, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A seeded sample, in which a heavy row is more likely to come, and a very heavy one is sure to."""
    if len(points) <= count:
        return points, weights
    chances = np.minimum(weights / weights.sum() * count, 1)
    drawn = np.random.default_rng(0).random(len(points)) < chances
    return points[drawn], weights[drawn] / chances[drawn]
