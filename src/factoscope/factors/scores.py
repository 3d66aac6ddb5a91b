"""Factor scores: weights for the standardised items, and their use on rows with gaps."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.numbers import ALL, dense
from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Flags, Floats
from factoscope.errors import warn
from factoscope.factors.items import Items
from factoscope.factors.matrices import symmetric_power
from factoscope.messages import listed, say
from factoscope.tables.frames import Frame

_FAR = 20
_CELLS_AT_ONCE = 1 << 20


def regression(matrix: Floats, pattern: Floats, correlations: Floats, uniquenesses: Floats) -> Floats:
    """The best linear prediction of the factors (Thurstone)."""
    return np.linalg.solve(matrix, pattern @ correlations)


def bartlett(matrix: Floats, pattern: Floats, correlations: Floats, uniquenesses: Floats) -> Floats:
    """Unbiased scores, by weighted least squares."""
    weighted = pattern / uniquenesses[:, None]
    return weighted @ symmetric_power(pattern.T @ weighted, -1)


def ten_berge(matrix: Floats, pattern: Floats, correlations: Floats, uniquenesses: Floats) -> Floats:
    """Scores that correlate as the factors do."""
    root = symmetric_power(correlations, 0.5)
    return _uncorrelated(np.linalg.solve(matrix, pattern @ root), matrix) @ root


def anderson_rubin(matrix: Floats, pattern: Floats, correlations: Floats, uniquenesses: Floats) -> Floats:
    """Uncorrelated scores of unit variance."""
    return _uncorrelated(pattern / uniquenesses[:, None], matrix)


def _uncorrelated(weights: Floats, matrix: Floats) -> Floats:
    return weights @ symmetric_power(weights.T @ matrix @ weights, -0.5)


WEIGHTS = {
    "regression": regression,
    "bartlett": bartlett,
    "tenberge": ten_berge,
    "andersonrubin": anderson_rubin,
}


@dataclass(frozen=True)
class Scorer:
    """`precision` is the inverse of the items' correlation matrix."""

    center: Floats
    deviation: Floats
    weights: Floats
    precision: Floats

    def score(self, frame: Frame, items: Items, new: bool = False) -> Floats:
        """A gap takes its expected value given the row's other items. A row with no item scores NaN."""
        numbers = items.table(frame).numbers
        scores = np.empty((frame.n_rows, self.weights.shape[1]))

        def score_tile(rows: slice) -> Flags:
            tile = np.subtract(dense(numbers.read(rows, ALL)), self.center, dtype=float)
            tile /= self.deviation
            if not (present := np.isfinite(tile)).all():
                items.refuse_infinity(tile, frame, rows)
                fill_gaps(tile, ~present, self.precision)
            scores[rows] = tile @ self.weights
            return (np.abs(tile) > _FAR).any(axis=0) if new else np.zeros(tile.shape[1], bool)

        far = list(in_threads(score_tile, numbers.tiles(by_rows=True) if frame.n_rows else []))
        if np.any(far):
            note = say(
                "Some values lie over {count} standard deviations from the fitted mean, as codes for gaps "
                "would, in: {names}.",
                count=_FAR,
                names=listed(items.names[np.any(far, axis=0)]),
            )
            warn([note])
        return scores


def fill_gaps(tile: Floats, gaps: Flags, precision: Floats) -> None:
    """Give each gap its expected value, in place. Rows with as many gaps are solved as one stack."""
    tile[gaps] = 0
    pulls, counts = tile @ precision, gaps.sum(axis=1)
    tile[counts == tile.shape[1]] = np.nan
    for count in np.setdiff1d(counts, [0, tile.shape[1]]).tolist():
        alike = np.flatnonzero(counts == count)
        for run in slices(len(alike), max(1, _CELLS_AT_ONCE // count**2)):
            rows, columns = alike[run, None], gaps[alike[run]].nonzero()[1].reshape(-1, count)
            systems = precision[columns[:, :, None], columns[:, None, :]]
            tile[rows, columns] = -np.linalg.solve(systems, pulls[rows, columns][..., None])[..., 0]
