"""How far one answer moves a row. Discrete columns leave gaps of that width in any cloud."""

from dataclasses import dataclass

import numpy as np

from factoscope.aliases import TableLike
from factoscope.core.numbers import ALL, Numbers, dense
from factoscope.core.types import Floats, Integers
from factoscope.model.ordination import Ordination
from factoscope.tables.frames import Kind
from factoscope.tables.opening import open_source

_CELLS_READ = 200_000
_TWINS = 1e-6  # about the chance that two rows are equal


@dataclass(frozen=True)
class Grain:
    """The arrays have a line for each numeric column and each level, in standardised units."""

    loadings: Floats  # a move on the axes, as a change of the columns
    factors: Floats  # a change of the columns, as a move on the axes
    steps: Floats  # between neighbouring values; infinite for a level
    variables: Integers  # the variable that each line belongs to
    is_fine: bool = False  # measurements so precise that two equal rows must be copies of one another

    @classmethod
    def of(cls, analysis: Ordination, data: TableLike) -> "Grain":
        if (lines := analysis.linear_map()) is None:
            none = np.empty((0, len(analysis.kept_axes())))
            return cls(none, none, np.empty(0), np.empty(0, int))
        head, seen = open_source(data).head, analysis.seen_columns()
        by_name = seen.named and head.named
        positions = head.names.get_indexer(seen.columns[lines.numeric]) if by_name else lines.numeric
        steps = np.full(len(lines.scale), np.inf)
        # Answers in words count 1, 2, 3, …
        steps[: len(positions)] = 1
        if len(numbers := np.flatnonzero(head.kinds[positions] != Kind.CATEGORY)):
            steps[numbers] = _steps(_first_rows(head.numbers(positions[numbers])))
        is_fine = _is_fine(steps / lines.deviation.clip(1e-150))
        return cls(lines.loadings, lines.factors, steps / lines.scale, lines.variables, is_fine)

    def along(self, move: Floats, direction: Floats) -> float:
        """The share of `move`, read along `direction`, that single steps make: 1 if one step makes it all."""
        change = self.loadings @ move
        parts = np.clip(change, -self.steps, self.steps) * (self.factors @ direction) / (move @ direction)
        return float(np.linalg.norm(np.bincount(self.variables, parts)))


def _is_fine(steps: Floats) -> bool:
    """`steps` are in standard deviations."""
    return bool(np.log(steps[(steps > 0) & (steps < 1)]).sum() < np.log(_TWINS))


def _first_rows(numbers: Numbers) -> Floats:
    count = min(max(_CELLS_READ // numbers.shape[1], 100), 5000)
    return np.asarray(dense(numbers.read(slice(0, count), ALL)), float)


def _steps(values: Floats) -> Floats:
    """The least difference between two values of each column, or 0 if it shows only one."""
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    least = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where(np.isfinite(least), least, 0)
