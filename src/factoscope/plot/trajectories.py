"""Points joined in order, such as years or age classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.plot.colouring import MOST_GROUPS, Colouring, Grouping
from factoscope.plot.density import MOST_DOTS
from factoscope.plot.maps import Map, Series
from factoscope.plot.scene import Lines
from factoscope.plot.style import MUTED

SIDES = ("rows", "columns")


@dataclass(frozen=True)
class Ordering:
    """A column whose values put the rows in order."""

    values: pd.Series


def trajectories(
    chart: Map, join: object, plane: list[int], colouring: Colouring | None, only: int | None = None
) -> list[Lines]:
    """The paths that `join` asks for. With `only`, those of that group of the colouring."""
    if join is None or join is False:
        return []
    groups = colouring if isinstance(colouring, Grouping) else None
    # All the series as one cloud, since a path may run from active points on to supplementary ones.
    xy = np.vstack([series.on(plane) for series in chart.series])
    colours = np.concatenate([np.full(len(series), series.look.colour) for series in chart.series])
    codes = np.full(len(xy), -1)
    if groups:
        codes[: len(groups)], colours[: len(groups)] = groups.codes, groups.colours()
    paths = [path for path in _paths(chart, join, codes, groups) if len(path) > 1]
    if not paths:
        raise DataError(
            "join finds no two points to link. Name a variable or several points, and if the points are "
            "coloured by groups, see that a group holds several."
        )
    if sum(map(len, paths)) > MOST_DOTS:
        raise DataError(f"join links at most {MOST_DOTS:,} points. Name those to link, in their order.")
    return [_line(xy[path], colours[path]) for path in paths if only is None or codes[path[0]] in (only, -1)]


def _line(path: Floats, colours: np.ndarray) -> Lines:
    return Lines([path], str(colours[0]) if len(set(colours)) == 1 else MUTED, 1.0, directed=True)


def _paths(chart: Map, join: object, codes: Integers, groups: Grouping | None) -> Iterator[Integers]:
    first = chart.series[0]
    if isinstance(join, Ordering):
        values = first.own_values(join.values, "join").reset_index(drop=True).dropna()
        yield from _by_group(values.sort_values(kind="stable").index.to_numpy(), codes, groups)
    elif join is True and first.side == "rows":
        yield from _by_group(np.arange(len(first)), codes, groups)
    elif join is True:
        yield from _by_variable(first)
    elif isinstance(join, str) and join in SIDES:
        number = next((at for at, series in enumerate(chart.series) if series.side == join), None)
        if number is None:
            raise DataError(f"join={join!r} needs a map that shows the {join}. Use biplot.")
        start, series = sum(map(len, chart.series[:number])), chart.series[number]
        if join == "rows":
            yield from _by_group(start + np.arange(len(series)), codes, groups)
        else:
            yield from (start + path for path in _by_variable(series))
    else:
        # A variable's name stands for a path through its categories; single points make one path together.
        named = [np.flatnonzero(np.concatenate(own)) for own in chart.find(join, "join")]
        yield from (points for points in named if len(points) > 1)
        yield np.array([points[0] for points in named if len(points) == 1], int)


def _by_group(order: Integers, codes: Integers, groups: Grouping | None) -> Iterator[Integers]:
    if groups and len(groups.keys) > MOST_GROUPS:
        raise DataError(f"join follows at most {MOST_GROUPS} groups. Colour by a column that has fewer.")
    for code in range(groups.n_named) if groups else [-1]:
        yield order[codes[order] == code]


def _by_variable(series: Series) -> Iterator[Integers]:
    codes = pd.factorize(pd.Series(series.variables(), dtype=object))[0]
    return (np.flatnonzero(codes == code) for code in np.unique(codes))
