"""Many points: faded first, then drawn as a density with the stragglers kept as dots."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Flags, Floats, Integers
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.scene import Boxes, Colours

MOST_DOTS = 5_000
_CELLS_ACROSS = 90
_MOST_STRAGGLERS = 1_200
_SPARSE = 4


def dot_radius(count: int) -> float:
    return float(np.interp(np.log10(max(count, 1)), (1.5, 2.5, 3.7), (3.0, 2.5, 1.5)))


def dot_opacity(count: int) -> float:
    return float(np.interp(np.log10(max(count, 1)), (1.7, 2.5, 3.7), (1.0, 0.75, 0.4)))


@dataclass(frozen=True)
class Density:
    """Points counted on a grid. `dense` lists the cells that are too full to draw dot by dot."""

    corner: Floats
    step: Floats
    cells: Integers
    counts: Integers
    dense: Integers

    @classmethod
    def of(cls, xy: Floats, equal: bool = True) -> "Density":
        corner = np.array([column.min() for column in xy.T])
        spans = np.array([column.max() for column in xy.T]) - corner
        spans = np.full(2, spans.max()) if equal else spans
        step = np.where(spans > 0, spans, 1) / (_CELLS_ACROSS - 1e-6)
        across, up = (((xy[:, side] - corner[side]) / step[side]).astype(np.int32) for side in (0, 1))
        cells = across * _CELLS_ACROSS + up
        counts = np.bincount(cells, minlength=_CELLS_ACROSS**2)
        # Cells with a single point always stay dots, however many there are.
        fits = [most for most in range(2, _SPARSE + 1) if counts[counts <= most].sum() <= _MOST_STRAGGLERS]
        return cls(corner, step, cells, counts, np.flatnonzero(counts > max(fits, default=1)))

    @property
    def stragglers(self) -> Flags:
        sparse = np.ones(len(self.counts), bool)
        sparse[self.dense] = False
        return sparse[self.cells]

    @property
    def places(self) -> Integers:
        """The dense cells' column and row."""
        return np.column_stack(np.divmod(self.dense, _CELLS_ACROSS))

    @property
    def opacities(self) -> Floats:
        counts = self.counts[self.dense]
        return (0.14 + 0.86 * np.sqrt(counts / counts.max(initial=1))).round(2)

    def boxes(self, colour: str, colouring: Colouring | None) -> Boxes:
        """A cell takes the colour of its largest group, or of its mean value."""
        lower = self.corner + self.places * self.step
        colours: Colours = colour
        if isinstance(colouring, Grouping):
            width = len(colouring.keys)
            tally = np.bincount(self.cells * width + colouring.codes, minlength=len(self.counts) * width)
            largest = tally.reshape(-1, width)[self.dense].argmax(axis=1)
            colours = np.array([key.colour for key in colouring.keys], object)[largest]
        elif colouring is not None:
            known = np.isfinite(colouring.values)
            sums, counts = (
                np.bincount(self.cells[known], weights, len(self.counts))[self.dense]
                for weights in (colouring.values[known], None)
            )
            colours = colouring.colours(sums / np.where(counts > 0, counts, np.nan))
        return Boxes(np.hstack([lower, lower + self.step]), colours, self.opacities)
