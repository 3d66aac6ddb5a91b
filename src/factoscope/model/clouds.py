"""Labelled results. Each table is built when it is first read."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from factoscope.core.points import Points, correlation_ratios, v_tests
from factoscope.core.row_count import RowCount
from factoscope.core.types import Floats


@lru_cache(32)
def _built_once(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype="str")


def _index(*names: str) -> pd.Index:
    """pandas copies an index of strings far quicker than it builds one."""
    return _built_once(names).copy(deep=True)


def axis_names(count: int) -> pd.Index:
    return _index(*(f"Dim {number}" for number in range(1, count + 1)))


def by_axis(values: Floats, index: pd.Index) -> pd.DataFrame:
    """A table that takes over `values`, with a column for each axis."""
    return pd.DataFrame(values, index=index, columns=axis_names(values.shape[1]), copy=False)


def eigenvalue_table(values: Floats, total: float) -> pd.DataFrame:
    percent = 100 * values / total if total else values
    table = np.column_stack([values, percent, np.cumsum(percent)])
    return pd.DataFrame(
        table, axis_names(len(values)), _index("eigenvalue", "percent", "cumulative"), copy=False
    )


class Cloud:
    """Points on the axes: rows, groups, or new rows from `project`.

    >>> import factoscope as fs
    >>> fs.PCA(scale=False).fit([[0, 0], [3, 4], [6, 8]]).rows_.coordinates.round(6)
       Dim 1
    0   -5.0
    1    0.0
    2    5.0
    """

    def __init__(self, index: pd.Index, points: Points, eigenvalues: Floats) -> None:
        self.index, self._points, self._eigenvalues = index, points, eigenvalues

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        tables = [name for name in dir(type(self)) if not name.startswith("_")]
        return f"<{len(self):,} points on {len(self._eigenvalues)} axes, with {', '.join(tables)}>"

    @cached_property
    def coordinates(self) -> pd.DataFrame:
        """Principal coordinates."""
        return by_axis(self._points.coordinates.copy(order="K"), self.index)

    @cached_property
    def standard_coordinates(self) -> pd.DataFrame:
        """Principal coordinates divided by √λ."""
        return by_axis(self._points.coordinates / np.sqrt(self._eigenvalues), self.index)

    @cached_property
    def cos2(self) -> pd.DataFrame:
        """The share of each point's squared distance to the centre that each axis shows."""
        return by_axis(self._points.cos2(), self.index)

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """The percentage of each axis's inertia that each point brings: zero for a supplementary one."""
        return by_axis(self._points.contributions(self._eigenvalues), self.index)

    @cached_property
    def distances(self) -> pd.Series:
        """Distances to the centre, in the whole space."""
        lengths = np.sqrt(np.maximum(self._points.squared_distances, 0))
        return pd.Series(lengths, index=self.index, name="distance", copy=False)

    @cached_property
    def masses(self) -> pd.Series:
        """Each point's weight in the analysis: zero for a supplementary one."""
        return pd.Series(self._points.masses, index=self.index, name="mass", dtype=float)


class ColumnCloud(Cloud):
    """Numeric columns on the axes."""

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Each column's correlation with the rows' coordinates."""
        return by_axis(self._points.correlations(), self.index)


class CategoryCloud(Cloud):
    """Categories on the axes, keyed by (variable, level)."""

    def __init__(
        self,
        index: pd.Index,
        shown: Points,
        eigenvalues: Floats,
        levels: Points,
        frequency: Floats,
        rows: RowCount,
    ) -> None:
        super().__init__(index, shown, eigenvalues)
        self._levels, self._frequency, self._rows = levels, frequency, rows

    @cached_property
    def counts(self) -> pd.Series:
        """The rows that hold each category, counted by their weights."""
        return pd.Series((self._frequency * self._rows.nominal).round(9), index=self.index, name="count")

    @cached_property
    def v_test(self) -> pd.DataFrame:
        """How many standard errors each category's mean lies from the centre; beyond ±2 is notable."""
        return by_axis(v_tests(self._levels, self._rows.size), self.index)

    @cached_property
    def eta2(self) -> pd.DataFrame:
        """By variable: the share of each axis's variance that lies between its categories."""
        _, firsts, sizes = np.unique(self.index.codes[0], return_index=True, return_counts=True)
        ratios = correlation_ratios(self._levels, self._frequency, sizes.tolist())
        return by_axis(ratios, self.index.get_level_values(0)[firsts])
