"""The minimum covariance determinant: the centre and scatter of the tightest part of a cloud.

The search is deterministic (Hubert, Rousseeuw and Verdonck, 2012): a few robust guesses at the cloud's axes
each start Rousseeuw and Van Driessen's concentration steps. Weights count as repeats.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtri, ndtri

from factoscope.core.types import Floats

FLAT = 1e-14  # a variance under this share of the largest is rounding

_MOST_STEPS = 30
_FIRST_STEPS = 2
_SETTLED = 1e-4  # a fall of the log-determinant


@dataclass(frozen=True)
class Scatter:
    """A centre, and a covariance as its eigenvalues and eigenvectors."""

    center: Floats
    variances: Floats
    directions: Floats

    @classmethod
    def of(cls, points: Floats, weights: Floats, ridge: Floats | float = 0.0) -> "Scatter":
        """The weighted mean and covariance, with `ridge` added to the second."""
        shares = weights / weights.sum()
        offsets = points - (center := shares @ points)
        return cls(center, *np.linalg.eigh((offsets.T * shares) @ offsets + ridge))

    @property
    def covariance(self) -> Floats:
        return (self.directions * self.variances) @ self.directions.T

    @property
    def log_determinant(self) -> float:
        return float(np.log(self._floored).sum())

    def squared_distances(self, points: Floats) -> Floats:
        """Mahalanobis's. They are huge, but finite, along a direction in which the scatter is flat."""
        whitened = (points - self.center) @ (self.directions / np.sqrt(self._floored))
        return np.einsum("ij,ij->i", whitened, whitened)

    @property
    def _floored(self) -> Floats:
        return self.variances.clip(FLAT * self.variances.max() or 1.0)


def mcd(
    points: Floats, weights: Floats | None = None, coverage: float = 0.75, ridge: Floats | float = 0.0
) -> tuple[Scatter, Floats]:
    """The scatter of the share `coverage` of the weight that has the least determinant, and those weights.

    The scatter is raw: `consistency` gives the factor that makes it a normal cloud's. `ridge` is added to
    every covariance tried.

    >>> mcd(np.array([[0.0], [1.0], [2.0], [90.0]]))[1]
    array([1., 1., 1., 0.])
    """
    weights = np.ones(len(points)) if weights is None else weights

    def concentrate(squares: Floats, n_steps: int) -> tuple[Scatter, Floats]:
        last = np.inf
        for _ in range(n_steps):
            held = nearest_share(squares, weights, coverage)
            scatter = Scatter.of(points, held, ridge)
            if scatter.log_determinant > last - _SETTLED:
                break
            squares, last = scatter.squared_distances(points), scatter.log_determinant
        return scatter, held

    trials = [concentrate(squares, _FIRST_STEPS)[0] for squares in _first_distances(points, weights)]
    best = min(trials, key=lambda scatter: scatter.log_determinant)
    return concentrate(best.squared_distances(points), _MOST_STEPS)


def consistency(coverage: float, n_axes: int) -> float:
    """A normal cloud's covariance, over that of its innermost share `coverage`."""
    return coverage / float(chdtr(n_axes + 2, chdtri(n_axes, max(1 - coverage, 0))))


def median_and_deviation(values: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """By column. The median absolute deviation is scaled to be a normal law's standard deviation."""
    middle = np.quantile(values, 0.5, axis=0, weights=weights, method="inverted_cdf")
    deviation = np.quantile(np.abs(values - middle), 0.5, axis=0, weights=weights, method="inverted_cdf")
    return middle, deviation / ndtri(0.75)


def nearest_share(squares: Floats, weights: Floats, coverage: float) -> Floats:
    """The weights of the nearest points, up to `coverage` of the whole. The last one may count in part."""
    order, held = np.argsort(squares), np.empty(len(weights))
    before = np.cumsum(weights[order]) - weights[order]
    held[order] = np.clip(coverage * weights.sum() - before, 0, weights[order])
    return held


def _first_distances(points: Floats, weights: Floats) -> list[Floats]:
    """From the median: along the given axes, and those of the squashed rows and of their directions."""
    standard = _standardised(points, weights)
    signs = standard / np.linalg.norm(standard, axis=1, keepdims=True).clip(1e-300)
    turns = [Scatter.of(rows, weights).directions for rows in (np.tanh(standard), signs)]
    views = [standard, *(_standardised(standard @ turn, weights) for turn in turns)]
    return [np.einsum("ij,ij->i", view, view) for view in views]


def _standardised(points: Floats, weights: Floats) -> Floats:
    middle, deviation = median_and_deviation(points, weights)
    offsets = points - middle
    spread = np.where(deviation > 0, deviation, np.average(np.abs(offsets), axis=0, weights=weights))
    return offsets / np.where(spread > 0, spread, 1)
