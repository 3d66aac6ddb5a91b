"""Rules for the number of axes to keep. Each gives None where the eigenvalues at hand cannot settle it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factoscope.core.noise import Noise
from factoscope.core.parallel_analysis import count_above
from factoscope.core.types import Floats

DRAWS = 200
WIDEST_MAP = 500  # columns

_JOLLIFFE = 0.7
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Scree:
    """The leading eigenvalues, or all the non-null ones, and what the rules compare them with."""

    values: Floats
    total: float
    dimension: int  # the number of axes that the inertia is averaged over
    rank: int  # the most axes that these rows and columns can have
    noise: Noise | None = None
    correlations: Floats | None = None
    n_draws: int = DRAWS
    random_state: int | None = 0

    @property
    def is_whole(self) -> bool:
        return bool(self.values.sum() >= self.total * (1 - _ROUNDING))

    @property
    def mean(self) -> float:
        return self.total / self.dimension

    @cached_property
    def noise_line(self) -> Floats | None:
        """What each eigenvalue passes by chance one time in twenty."""
        if self.noise is None:
            return None
        line = self.noise.line(self.total, self.n_draws, self.random_state)[: len(self.values)]
        return np.pad(line, (0, len(self.values) - len(line)), "edge")

    def leading_above(self, line: Floats | float) -> int | None:
        line = np.full(len(self.values), line) if isinstance(line, float) else line
        count = count_above(self.values, line * (1 + _ROUNDING))
        return count if self.is_whole or count < len(self.values) else None


def for_share(scree: Scree, share: float) -> int | None:
    """The fewest axes that hold this share of the inertia."""
    sums = np.append(0, np.cumsum(scree.values))
    count = int(np.searchsorted(sums, share * (sums[-1] if scree.is_whole else scree.total) * (1 - 1e-12)))
    return count if count < len(sums) else None


def kaiser(scree: Scree) -> int | None:
    """The eigenvalues above the mean: 1 in scaled PCA and FAMD, and 1/Q in MCA."""
    return scree.leading_above(scree.mean)


def jolliffe(scree: Scree) -> int | None:
    return scree.leading_above(_JOLLIFFE * scree.mean)


def elbow(scree: Scree) -> int | None:
    """The axes before the point of the scree that lies farthest under the line between its two ends."""
    values = np.pad(scree.values, (0, max(scree.rank - len(scree.values), 0)))
    if not (scree.is_whole or len(scree.values) >= scree.rank) or len(values) < 3:
        return None
    sag = np.linspace(values[0], values[-1], len(values)) - values
    return int(sag.argmax()) if sag.max() > _ROUNDING * values[0] else None


def broken_stick(scree: Scree) -> int | None:
    """The axes longer than the pieces of the total inertia broken at random."""
    pieces = np.cumsum(1 / np.arange(scree.rank, 0, -1))[::-1] / scree.rank
    return scree.leading_above(scree.total * pieces) if scree.rank > 1 else None


def parallel(scree: Scree) -> int | None:
    return None if scree.noise_line is None else scree.leading_above(scree.noise_line)


def minimum_average_partial(scree: Scree) -> int | None:
    """Velicer's rule: the components whose removal leaves the smallest partial correlations."""
    if scree.correlations is None or len(scree.correlations) < 3:
        return None
    values, vectors = np.linalg.eigh(scree.correlations)
    residual, squares = scree.correlations.copy(), []
    for value, vector in zip(values[:0:-1], vectors.T[:0:-1], strict=True):
        if (variances := residual.diagonal()).min() < _ROUNDING:
            break
        squares.append((1 / variances) @ residual**2 @ (1 / variances))
        residual -= np.outer(value * vector, vector)
    return int(np.argmin(squares))


RULES: dict[str, Callable[[Scree], int | None]] = {
    "kaiser": kaiser,
    "jolliffe": jolliffe,
    "elbow": elbow,
    "broken_stick": broken_stick,
    "parallel": parallel,
    "map": minimum_average_partial,
}
