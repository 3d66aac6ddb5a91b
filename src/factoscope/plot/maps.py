"""A map: clouds of points on all the kept axes, of which a `View` shows one plane."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError, require_choice, require_count
from factoscope.messages import listed
from factoscope.plot import style
from factoscope.plot.colouring import values_for
from factoscope.plot.figure_options import AxisNumbers, Colour, Outline
from factoscope.summary import label_text


@dataclass(frozen=True)
class Look:
    """How a kind of point is drawn. Labels of a lower `tier` are placed first."""

    colour: str
    shape: str = "circle"  # or "arrow"
    tier: int = 1
    supplementary: bool = False
    crowd: bool = False  # many nameless points, such as rows, of which only a few deserve a label
    named: bool = True

    def as_supplementary(self) -> "Look":
        shape = "arrow" if self.shape == "arrow" else "diamond" if self.shape == "square" else self.shape
        return Look(style.PURPLE, shape, self.tier + 1, supplementary=True)


@dataclass(frozen=True)
class Series:
    """Points of one kind. They are drawn at `stretch` times their coordinates."""

    title: Any
    index: pd.Index
    coordinates: Floats
    look: Look
    cos2: Floats | None = None
    contributions: Floats | None = None
    weights: Floats | None = None
    stretch: float = 1.0
    whole: tuple[pd.Index, Flags] | None = None  # the cloud that these are a part of, and which part
    side: Literal["rows", "columns"] = "columns"  # of the table
    variable: Label = None  # of categories that are named by their level alone
    radii: Floats | None = None  # of the markers, where they differ

    def __len__(self) -> int:
        return len(self.index)

    def take(self, kept: object) -> "Series":
        tables = ("index", "coordinates", "cos2", "contributions", "weights", "radii")
        return replace(
            self, **{name: own[kept] for name in tables if (own := getattr(self, name)) is not None}
        )

    def on(self, plane: list[int]) -> Floats:
        """A model with a single axis has its points along a line."""
        xy = self.coordinates[:, plane] * self.stretch
        return xy if len(plane) == 2 else np.column_stack([xy, np.zeros(len(xy))])

    def own_values(self, given: Any, option: str) -> pd.Series:
        """One of the `given` values for each point, whether given for these or for the whole cloud."""
        if self.whole is None or np.shape(given) == (len(self),):
            return values_for(self.index, given, option)
        return values_for(self.whole[0], given, option)[self.whole[1]]

    def named(self, name: Label) -> Flags:
        """The points of a name. A category also goes by its variable, its level, and "variable: level"."""

        def aliases(key: Label) -> list[Label]:
            if self.variable is not None and not isinstance(key, tuple):
                key = (self.variable, key)
            return [key, *key, label_text(key)] if isinstance(key, tuple) else [key]

        if self.look.crowd and self.index.nlevels == 1:
            return np.asarray(self.index.isin([name]))
        return np.array([name in aliases(key) for key in self.index], bool)

    def variables(self) -> list[Label]:
        """The variable of each point that is a category, and None for the others."""
        if self.side == "rows":
            return [None] * len(self)
        return [key[0] if isinstance(key, tuple) else self.variable for key in self.index]

    def quality(self, plane: list[int]) -> Floats:
        if self.cos2 is None:
            raise DataError("These points have no cos². Colour or select them by something else.")
        return self.cos2[:, plane].sum(axis=1)

    def importance(self, plane: list[int], inertias: Floats) -> Floats:
        """The contribution to the plane, in percent; for points that have none, the squared distance."""
        if self.contributions is None:
            return (self.coordinates[:, plane] ** 2).sum(axis=1)
        return self.contributions[:, plane] @ (inertias[plane] / inertias[plane].sum())


@dataclass(frozen=True)
class Map:
    """The first series is the one that takes colours. `frame` is "free", the unit "circle", the unit
    "square", or "raw" for two columns in units of their own."""

    title: Label
    axis_titles: tuple[Any, ...]
    inertias: Floats
    series: tuple[Series, ...]
    frame: str = "free"
    color: Colour = None  # what to colour by, when the user does not say
    outline: Outline | None = None  # around the groups of that colouring

    def find(self, names: object, option: str) -> list[list[Flags]]:
        """For each name, the points that go by it in each series. A name that none goes by is refused."""
        wanted = as_names(names, option)
        found = [[series.named(name) for series in self.series] for name in wanted]
        if absent := [name for name, own in zip(wanted, found, strict=True) if not any(map(np.any, own))]:
            known = listed([repr(name) for series in self.series for name in series.index[:3].tolist()])
            raise DataError(
                f"{option} names {listed(map(repr, absent))}, which this map does not hold. "
                f"Its points have names such as {known}."
            )
        return found


def as_names(given: object, option: str) -> list[Label]:
    names = [given] if isinstance(given, str) else list(given) if isinstance(given, Iterable) else None
    if names is None or any(isinstance(name, bool | np.bool_ | list) for name in names):
        raise DataError(f"{option} takes a list of names, as in {option}=list(table.index[chosen]).")
    return names


@dataclass(frozen=True)
class View:
    """What to show of a map. `fs.plot.rows` describes each option."""

    axes: AxisNumbers = (1, 2)
    color: Colour = None
    top: int | None = None
    min_cos2: float | None = None
    labels: bool | int | Collection[Label] | None = None
    outline: Outline | None = None
    level: float = 0.95
    panels: bool = False
    size: object = None
    join: object = None
    title: str | None = None

    def __post_init__(self) -> None:
        require_choice("outline", self.outline, (None, *get_args(Outline)))
        require_choice("panels", self.panels, (False, True))
        if self.top is not None:
            require_count("top", self.top, least=0)
        if isinstance(self.labels, Real) and not isinstance(self.labels, bool):
            require_count("labels", self.labels, least=0)
        if not 0 < self.level < 1:
            raise DataError(f"level must lie between 0 and 1, such as 0.95, not {self.level!r}.")
        if self.min_cos2 is not None and not 0 <= self.min_cos2 <= 1:
            raise DataError(f"min_cos2 must lie between 0 and 1, such as 0.5, not {self.min_cos2!r}.")

    def selected(self, series: Series, plane: list[int], importance: Floats) -> Flags:
        chosen = np.ones(len(series), bool)
        if self.min_cos2 is not None and series.cos2 is not None:
            chosen &= series.quality(plane) >= self.min_cos2
        if self.top is not None and not series.look.supplementary:
            ranked = np.flatnonzero(chosen)[np.argsort(-importance[chosen], kind="stable")]
            chosen[ranked[self.top :]] = False
        return chosen


def axis_positions(axes: Any, count: int) -> list[int]:
    """Axes as users count them, from 1, as positions. The default pair shrinks to fit a single axis."""
    if count == 0:
        raise DataError("This model has no axis, so there is nothing to draw.")
    wanted: list[Any] = [axes] if isinstance(axes, Integral | str) else list(axes)
    if count == 1 and wanted == [1, 2]:
        return [0]
    numbers = [
        int(axis[4:]) if str(axis).startswith("Dim ") and axis[4:].isdigit() else axis for axis in wanted
    ]
    if not numbers or not all(
        isinstance(number, Integral) and 1 <= int(number) <= count for number in numbers
    ):
        raise DataError(
            f"axes must be numbers from 1 to {count}, the axes that the model kept, not {axes!r}. "
            "For later axes, fit with a larger n_components."
        )
    if len(set(numbers)) < len(numbers):
        raise DataError(f"axes names the same axis twice: {axes!r}. Choose different ones.")
    return [int(number) - 1 for number in numbers]
