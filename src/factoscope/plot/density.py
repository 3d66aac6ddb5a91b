"""Many points: faded first, then drawn as a smooth density with the stragglers kept as dots."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Flags, Floats, Integers
from factoscope.messages import say
from factoscope.plot import style
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.scene import Key, Raster

MOST_DOTS = 5_000
MOST_STRAGGLERS = 1_200
CELLS_ACROSS = 100
CONTRAST = 1.2  # a cell's opacity is its depth to this power

_SPARSE = 4  # points in a cell
_MOST_BEYOND = 100  # points past each edge of the grid
_LEAST_DEPTH = 0.2  # of a cell that stands for a point, so that none is lost from sight
_GAPS = np.subtract.outer(*[np.arange(CELLS_ACROSS)] * 2)
_KERNEL = np.exp(-(_GAPS**2) / 2) / np.sqrt(2 * np.pi)


def dot_radius(count: int) -> float:
    return float(np.interp(np.log10(max(count, 1)), (1.5, 2.5, 3.7), (3.0, 2.5, 1.5)))


def dot_opacity(count: int) -> float:
    return float(np.interp(np.log10(max(count, 1)), (1.7, 2.5, 3.7), (1.0, 0.75, 0.4)))


@dataclass(frozen=True)
class Bins:
    """A crowd's cells along one axis. Far outliers lie beyond them, at -1, or they would coarsen the grid."""

    low: float
    high: float
    places: Integers

    @classmethod
    def of(cls, values: Floats) -> "Bins":
        ranks = [0, _MOST_BEYOND, len(values) - 1 - _MOST_BEYOND, len(values) - 1]
        least, low, high, most = np.partition(values, ranks)[ranks]
        room = (high - low) or (most - least) or 1.0
        low, high = max(low - room / 4, least) - room / 25, min(high + room / 4, most) + room / 25
        places = np.floor((values - low) * (CELLS_ACROSS / (high - low)))
        places[(places < 0) | (places >= CELLS_ACROSS)] = -1
        return cls(float(low), float(high), places.astype(np.int16))


@dataclass(frozen=True)
class Density:
    """Points counted on a grid, whose rows run from the top down. Each is a straggler or lies in the shade.

    `depths` go from 0 to 1, as log(1 + count), on smoothed counts of which `peak` is the largest.
    """

    lower: Floats
    upper: Floats
    cells: Integers
    stragglers: Flags
    depths: Floats
    peak: float

    @classmethod
    def of(cls, across: Bins, up: Bins, most: int = MOST_STRAGGLERS) -> "Density":
        """The stragglers are the points beyond the grid, and at `most` so many where it is emptiest."""
        beyond = CELLS_ACROSS**2
        cells = (CELLS_ACROSS - 1 - up.places) * CELLS_ACROSS + across.places
        cells[(across.places < 0) | (up.places < 0)] = beyond
        counts = np.bincount(cells, minlength=beyond + 1)[:beyond]
        smooth = _smoothed(counts)
        order = np.argsort(smooth, kind="stable")
        sparse = np.ones(beyond + 1, bool)
        sparse[order] = (counts[order].cumsum() <= most) & (smooth[order] <= _SPARSE)
        depths = np.log1p(smooth) / np.log1p(smooth.max())
        depths = np.maximum(depths, _LEAST_DEPTH * ((counts > 0) & ~sparse[:beyond]))
        corners = np.array([(across.low, up.low), (across.high, up.high)])
        return cls(corners[0], corners[1], cells, sparse[cells], depths, float(smooth.max()))

    def raster(self, colour: str, colouring: Colouring | None) -> Raster:
        """A cell blends the colours of its groups, or takes that of its mean value."""
        tints = np.tile(style.channels(colour), (len(self.depths), 1))
        if isinstance(colouring, Grouping):
            palette = np.array([style.channels(key.colour) for key in colouring.keys])
            tints = np.column_stack([self._mean(channel[colouring.codes]) for channel in palette.T])
        elif colouring is not None:
            tints = np.array([*map(style.channels, colouring.colours(self._mean(colouring.values)))])
        pixels = np.column_stack([np.nan_to_num(tints), 255 * self.depths**CONTRAST]).round()
        return Raster(self.lower, self.upper, pixels.astype(np.uint8).reshape(CELLS_ACROSS, -1, 4))

    def keys(self, colour: str) -> list[Key]:
        shares = np.array([share for share in (1, 0.1, 0.01) if share == 1 or share * self.peak >= 1])
        opacities = (np.log1p(shares * self.peak) / np.log1p(self.peak)) ** CONTRAST
        return [
            Key(density_text(say("{share:.0%}", share=share)), shade, "square", radius=4.5)
            for share, shade in zip(shares, style.shades(opacities, (style.WHITE, colour)), strict=True)
        ]

    def _mean(self, values: Floats) -> Floats:
        known, size = np.isfinite(values), len(self.depths)
        sums, counts = (
            _smoothed(np.bincount(self.cells[known], weights, size)[:size])
            for weights in (values[known], None)
        )
        return sums / np.where(counts > 1e-9, counts, np.nan)


def density_text(share: str) -> str:
    return say("{share} of peak density", share=share)


def _smoothed(counts: np.ndarray) -> Floats:
    return (_KERNEL @ counts.reshape(CELLS_ACROSS, -1) @ _KERNEL).ravel()
