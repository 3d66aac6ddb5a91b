"""Factor scores from ordinal answers: the mode of each row's posterior, lavaan's "EBM"."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats
from factoscope.factors.extraction import LEAST_UNIQUENESS
from factoscope.factors.items import Items
from factoscope.factors.matrices import symmetric_power
from factoscope.tables.frames import Frame

_ROWS_AT_ONCE = 1000
_MOST_STEPS = 50
_FAR = 1e3


@dataclass(frozen=True)
class OrdinalScorer:
    """Standardised parameters. `levels` holds each item's answers in order, and `cuts` what parts them."""

    levels: tuple[Floats, ...]
    cuts: tuple[Floats, ...]
    loadings: Floats
    factor_correlations: Floats
    uniquenesses: Floats

    def score(self, frame: Frame, items: Items, new: bool = False) -> Floats:
        """An answer that the fit never saw counts as the nearest that it did. A row with none scores NaN."""
        values = np.asarray(items.table(frame).numbers.to_array(), float)
        items.refuse_infinity(values, frame, slice(0, None))
        runs = slices(len(values), _ROWS_AT_ONCE)
        return np.concatenate(list(in_threads(lambda rows: self._modes(values[rows]), runs)))

    def _modes(self, values: Floats) -> Floats:
        """Newton's method, on uncorrelated coordinates in which the log-posterior is concave."""
        deviations = np.sqrt(np.maximum(self.uniquenesses, LEAST_UNIQUENESS))
        lower, upper = np.empty((2, *values.shape))
        for at, (levels, cuts) in enumerate(zip(self.levels, self.cuts, strict=True)):
            codes = np.searchsorted((levels[1:] + levels[:-1]) / 2, values[:, at])
            edges = np.concatenate([[-_FAR], cuts / deviations[at], [_FAR]])
            lower[:, at], upper[:, at] = edges[codes], edges[codes + 1]
        gaps, root = np.isnan(values), symmetric_power(self.factor_correlations, 0.5)
        lower[gaps], upper[gaps] = -_FAR, _FAR
        slopes, width = self.loadings @ root / deviations[:, None], len(root)
        squares = (slopes[:, :, None] * slopes[:, None, :]).reshape(len(slopes), -1)
        modes, moving = np.zeros((len(values), width)), np.arange(len(values))
        for _ in range(_MOST_STEPS):
            centre = modes[moving] @ slopes.T
            pull, bend = _interval_derivatives(lower[moving] - centre, upper[moving] - centre)
            hessians = (bend @ squares).reshape(-1, width, width) + np.eye(width)
            step = np.linalg.solve(hessians, (pull @ slopes - modes[moving])[..., None])[..., 0]
            modes[moving] += step
            if not len(moving := moving[np.abs(step).max(axis=1, initial=0) > 1e-4]):
                break
        return np.where(gaps.all(axis=1, keepdims=True), np.nan, modes @ root)


def _interval_derivatives(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The slope of log P(lower < Z + μ < upper) at μ = 0, and its curvature with the sign changed."""
    # Mirrored into the left tail, where the normal integral keeps its digits.
    side = np.where(lower + upper > 0, -1.0, 1.0)
    low, high = np.minimum(side * lower, side * upper), np.maximum(side * lower, side * upper)
    top = log_ndtr(high)
    logarithm = top + np.log1p(-np.exp(log_ndtr(low) - top)) + np.log(2 * np.pi) / 2
    below, above = np.exp(-(low**2) / 2 - logarithm), np.exp(-(high**2) / 2 - logarithm)
    return side * (below - above), np.clip((below - above) ** 2 - low * below + high * above, 0, 1)
