"""Labelled points on the axes. A cloud says what it holds, and builds each table on first use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.points import Points, correlation_ratios, v_tests
from factoscope.core.types import Floats
from factoscope.messages import say
from factoscope.model.axes import Axes

CloudKind = Literal[
    "observations", "scores", "profiles", "variables", "loadings", "categories", "groups", "constraints"
]
Measure = Literal["correlations", "cos2", "contributions", "v_test", "distances", "masses", "counts"]


@dataclass(frozen=True)
class Role:
    """What a cloud is to its model.

    `n_obs` is the number of observations behind each point. Unless `is_tested`, they give no p-value.
    """

    title: str = ""
    supplementary: bool = False
    n_obs: Floats | float = np.nan
    is_tested: bool = True
    side: Literal["rows", "columns"] = "columns"  # of the table


class Cloud:
    """Points on the axes: the rows of a model, or new rows from `project`.

    >>> import factoscope as fs
    >>> fs.PCA(scale=False).fit([[0, 0], [3, 4], [6, 8]]).rows_.coordinates.round(6)
       Dim 1
    0   -5.0
    1    0.0
    2    5.0
    """

    kind: ClassVar[CloudKind] = "observations"
    measures: ClassVar[tuple[Measure, ...]] = ("cos2", "contributions", "distances", "masses")

    def __init__(self, index: pd.Index, points: Points, axes: Axes, role: Role) -> None:
        self.index, self.points, self.axes, self.role = index, points, axes, role

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        tables = ", ".join(["coordinates", *self.measures])
        return f"<{len(self):,} points on {len(self.axes)} axes, with {tables}>"

    def measure(self, name: Measure) -> pd.DataFrame | pd.Series:
        """One of this cloud's `measures`, by name."""
        return getattr(self, name)

    def links(self) -> Floats | None:
        """Each point's correlation with each axis, where a point is a column or a category."""
        return None

    @cached_property
    def coordinates(self) -> pd.DataFrame:
        """Principal coordinates."""
        return self.axes.table(self.points.coordinates.copy(order="K"), self.index)

    @cached_property
    def standard_coordinates(self) -> pd.DataFrame:
        """Principal coordinates divided by √λ."""
        return self.axes.table(self.points.coordinates / np.sqrt(self.axes.eigenvalues), self.index)

    @cached_property
    def cos2(self) -> pd.DataFrame:
        """The share of each point's squared distance to the centre that each axis shows."""
        return self.axes.table(self.points.cos2(), self.index)

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """The percentage of each axis's inertia that each point brings: zero for a supplementary one."""
        return self.axes.table(self.points.contributions(self.axes.eigenvalues), self.index)

    @cached_property
    def distances(self) -> pd.Series:
        """Distances to the centre, in the whole space."""
        lengths = np.sqrt(np.maximum(self.points.squared_distances, 0))
        return pd.Series(lengths, index=self.index, name="distance", copy=False)

    @cached_property
    def masses(self) -> pd.Series:
        """Each point's weight in the analysis: zero for a supplementary one."""
        return pd.Series(self.points.masses, index=self.index, name="mass", dtype=float)


class ScoreCloud(Cloud):
    """Rows whose positions were estimated rather than projected, as factor scores are."""

    kind = "scores"
    measures = ()

    @classmethod
    def of(cls, scores: Floats, labels: pd.Index, axes: Axes, supplementary: bool) -> "ScoreCloud":
        """Without the rows that have no score."""
        if not (scored := ~np.isnan(scores[:, 0])).all():
            scores, labels = scores[scored], labels[scored]
        role = Role(say("Factor scores"), supplementary, side="rows")
        return cls(labels, Points(scores, np.broadcast_to(np.nan, len(scores))), axes, role)


class ColumnCloud(Cloud):
    """Numeric columns on the axes."""

    kind: ClassVar[CloudKind] = "variables"
    measures: ClassVar[tuple[Measure, ...]] = ("correlations", *Cloud.measures)

    def links(self) -> Floats:
        return self.points.correlations()

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Each column's correlation with the rows' coordinates."""
        return self.axes.table(self.points.correlations(), self.index)


class CorrelatedColumns(ColumnCloud):
    """Columns that have no part of their own in the axes, at their correlations with them."""

    measures: ClassVar[tuple[Measure, ...]] = ("cos2",)


class ConstraintCloud(ColumnCloud):
    """The columns that the axes are made to follow, at their correlations with them."""

    kind = "constraints"
    measures = ()


class LoadingCloud(Cloud):
    """The items of a factor model, at their loadings. `structure` is their correlations with the factors."""

    kind = "loadings"
    measures = ()

    def __init__(self, index: pd.Index, loadings: Floats, structure: Floats, axes: Axes, role: Role) -> None:
        super().__init__(index, Points(loadings, np.ones(len(index))), axes, role)
        self._structure = structure

    def links(self) -> Floats:
        return self._structure


class ProfileCloud(ColumnCloud):
    """The rows or the columns of a table of counts. `shares` are their parts of the table's total."""

    kind = "profiles"
    measures = Cloud.measures

    def __init__(self, index: pd.Index, points: Points, axes: Axes, role: Role, shares: Floats) -> None:
        super().__init__(index, points, axes, role)
        self._shares = shares[:, None]

    def links(self) -> Floats:
        """A line of the table is a category of those who were counted, and lies at their mean."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.clip(self.points.coordinates * np.sqrt(self._shares / (1 - self._shares)), -1, 1)


class GroupCloud(Cloud):
    """Groups of columns. `members` gives each group's columns."""

    kind = "groups"

    def __init__(
        self, index: pd.Index, points: Points, axes: Axes, role: Role, members: Mapping[Label, list[Label]]
    ) -> None:
        super().__init__(index, points, axes, role)
        self.members = members


@dataclass(frozen=True)
class Levels:
    """Categories as indicator columns, with their rows' mean coordinates and the rows that they count."""

    indicators: Points
    means: Floats
    frequency: Floats
    counts: Floats


class CategoryCloud(Cloud):
    """Categories on the axes, keyed by (variable, level).

    If `at_means`, each lies at the mean of its rows, so that it can be shown among them.
    """

    kind = "categories"
    measures: ClassVar[tuple[Measure, ...]] = (
        "cos2",
        "contributions",
        "v_test",
        "distances",
        "masses",
        "counts",
    )

    def __init__(
        self, index: pd.Index, points: Points, axes: Axes, role: Role, levels: Levels, at_means: bool
    ) -> None:
        super().__init__(index, points, axes, role)
        self.levels, self.at_means = levels, at_means

    def links(self) -> Floats:
        return self.levels.indicators.correlations()

    @cached_property
    def counts(self) -> pd.Series:
        """The rows that hold each category, counted by their weights."""
        return pd.Series(self.levels.counts.round(9), index=self.index, name="count")

    @cached_property
    def v_test(self) -> pd.DataFrame:
        """How many standard errors each category's mean lies from the centre; beyond ±2 is notable."""
        return self.axes.table(v_tests(self.levels.indicators, float(self.role.n_obs)), self.index)

    @cached_property
    def sizes(self) -> pd.Series:
        """Each variable's number of categories."""
        _, firsts, sizes = np.unique(self.index.codes[0], return_index=True, return_counts=True)
        return pd.Series(sizes, self.index.get_level_values(0)[firsts], name="categories")

    @cached_property
    def eta2(self) -> pd.DataFrame:
        """By variable: the share of each axis's variance that lies between its categories."""
        ratios = correlation_ratios(self.levels.indicators, self.levels.frequency, self.sizes.tolist())
        return self.axes.table(ratios, self.sizes.index)


class PlacedCategories(CategoryCloud):
    """Categories that have no part of their own in the axes."""

    measures = ("cos2", "v_test", "counts")
