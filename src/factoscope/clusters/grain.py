"""How far one answer moves a row. Discrete columns leave gaps of that width in any cloud."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.numbers import ALL, Numbers, dense
from factoscope.core.types import Floats, Integers
from factoscope.interpret.checks import is_factor_model
from factoscope.model.axis_count import analyses_counts
from factoscope.tables.frames import Kind
from factoscope.tables.sources import open_source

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
    def of(cls, analysis: Any, data: Any) -> "Grain":
        if analyses_counts(analysis):
            none = np.empty((0, analysis.n_components_))
            return cls(none, none, np.empty(0), np.empty(0, int))
        head = open_source(data).head
        if is_factor_model(analysis):
            weights = analysis.score_weights_
            lines = np.arange(len(weights))
            positions = head.names.get_indexer(weights.index)
            steps = np.zeros(len(lines))
            if (positions >= 0).all() and (head.kinds[positions] <= Kind.FLAG).all():
                values = _first_rows(head.numbers(positions))
                steps = _steps(values) / pd.DataFrame(values).std(ddof=0).fillna(0).clip(1e-300).to_numpy()
            return cls(analysis.loadings_.to_numpy(), weights.to_numpy(), steps, lines, _is_fine(steps))
        layout, found = analysis._fitted.layout, analysis._fitted.decomposition
        by_name = layout.named and head.named
        positions = head.names.get_indexer(layout.columns[layout.numeric]) if by_name else layout.numeric
        steps = np.full(len(layout.active), np.inf)
        if len(positions):
            steps[: len(positions)] = _steps(_first_rows(head.numbers(positions)))
        is_fine = _is_fine(steps / np.sqrt(analysis._fitted.moments.variance[layout.active]).clip(1e-150))
        return cls(
            found.axes, found.factors, steps / found.triplet.scale, layout.owners[layout.active], is_fine
        )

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
