"""Rows in memory, as the core sees them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, Array, Numbers, dense
from factoscope.core.types import Floats, Integers


@dataclass(frozen=True)
class Table:
    """Its columns are the numeric ones, then one indicator for each level. No weights means all ones."""

    numbers: Numbers
    indicators: Indicators = field(default_factory=Indicators)
    weights: Floats | None = None
    repeats: bool = False  # whether the weights count repeated rows, rather than being sampling weights

    @property
    def n_rows(self) -> int:
        return self.numbers.shape[0]

    @property
    def n_numbers(self) -> int:
        return self.numbers.shape[1]

    @property
    def width(self) -> int:
        return self.n_numbers + self.indicators.width

    @cached_property
    def shares(self) -> Floats:
        """The row weights D, which sum to 1."""
        if self.weights is None:
            return np.full(self.n_rows, 1 / self.n_rows)
        return self.weights / self.weights.sum()

    def select(self, numbers: Integers, variables: slice | Integers) -> "Table":
        return replace(
            self, numbers=self.numbers.select(numbers), indicators=self.indicators.select(variables)
        )

    def take(self, rows: Integers) -> "Table":
        """A dense copy of these rows, given in rising order."""
        values = np.empty((len(rows), self.n_numbers))
        if self.numbers.is_wide:
            for run in self.numbers.tiles(by_rows=False):
                values[:, run] = self.numbers.read(ALL, run)[rows]
        elif self.n_numbers:
            for run in self.numbers.tiles(by_rows=True):
                first, last = np.searchsorted(rows, [run.start, run.stop])
                if first < last:
                    values[first:last] = dense(self.numbers.read(run, ALL)[rows[first:last] - run.start])
        weights = None if self.weights is None else self.weights[rows]
        return Table(Array(values), self.indicators.take(rows), weights, self.repeats)
