"""Maps that carry more than points: partial rows and confidence regions. And the plot of two raw columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.types import Integers
from factoscope.errors import DataError
from factoscope.interpret import Stability
from factoscope.interpret.observations import Observations
from factoscope.messages import listed, say
from factoscope.model.ordination import Ordination
from factoscope.plot import map_contents, style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import grouping
from factoscope.plot.maps import Look, Map, Series, View, axis_positions
from factoscope.plot.outlines import ellipse, normal_reach
from factoscope.plot.planes import plane_scenes
from factoscope.plot.scene import Key, Lines, Scene

_MOST_REGIONS = 40


def raw_map(x: pd.Series, y: pd.Series) -> tuple[Map, Integers]:
    """The map, and the rows that are on it: those that have both values."""
    for column in (x, y):
        if column.dtype.kind not in "fiub":
            raise DataError(f"Column {column.name!r} does not hold numbers. Use it as color instead.")
    xy = np.column_stack([column.to_numpy(float, na_value=np.nan) for column in (x, y)])
    if not len(kept := np.flatnonzero(np.isfinite(xy).all(axis=1))):
        raise DataError(f"No row has a value in both {x.name!r} and {y.name!r}.")
    title = say("{y} against {x}", x=str(x.name), y=str(y.name))
    series = Series(say("Rows"), x.index[kept], xy[kept], map_contents.ROWS, side="rows")
    return Map(title, (str(x.name), str(y.name)), np.ones(2), (series,), "raw"), kept


def partial_scene(seen: Observations, view: View, rows: Any = None) -> Scene:
    """Each chosen row joined to where each group alone would put it. By default, those most disputed."""
    model = seen.analysis
    groups, chart = map_contents.require_groups(model).index, map_contents.rows_map(seen)
    plane, index = axis_positions(view.axes, len(model.kept_axes())), seen.rows.index
    table = map_contents.group_table(model, "partial_rows", seen.table)
    partial = table.to_numpy().reshape(len(index), len(groups), -1)
    if rows is None or isinstance(rows, int):
        chosen = largest(partial[..., plane].var(axis=1).sum(axis=1), 4 if rows is None else rows)
    else:
        wanted = [rows] if isinstance(rows, str) else list(rows)
        if absent := [name for name in wanted if name not in index]:
            raise DataError(f"rows names {listed(map(repr, absent))}, which the model does not hold.")
        chosen = np.flatnonzero(index.isin(wanted))
    means = Series(say("Mean point"), index[chosen], partial[chosen].mean(axis=1), Look(style.INK))
    ends = partial[chosen].reshape(-1, partial.shape[2])
    views = Series("", pd.Index([""] * len(ends)), ends, Look(style.INK, named=False))
    rest = np.delete(np.arange(len(index)), chosen)
    others = Series(
        say("Other rows"),
        index[rest],
        partial[rest].mean(axis=1),
        replace(map_contents.ROWS, colour=style.FAINT),
    )
    colours = grouping(say("Group"), np.tile(groups.to_numpy(object), len(chosen)), sort=False)
    chart = replace(
        chart, title=say("Rows as each group sees them"), series=tuple(filter(len, (views, others, means)))
    )
    (scene,) = plane_scenes(chart, replace(view, color=colours))
    spokes = np.stack([np.repeat(means.on(plane), len(groups), axis=0), views.on(plane)], axis=1)
    lines = [Lines(list(spokes[colours.codes == code]), key.colour) for code, key in enumerate(colours.keys)]
    return replace(scene, layers=(scene.layers[0], *lines, *scene.layers[1:]))


def regions_scene(model: Ordination, stability: Stability, view: View, of: str | None = None) -> Scene:
    """Bootstrap ellipses around the columns or the categories; in CA, around rows and columns."""
    if model.row_kind == "profiles":
        chart, found = (
            map_contents.biplot_map(Observations(model)),
            [stability.rows, stability.columns, stability.supplementary_columns],
        )
    elif of == "categories" or (of is None and "columns" not in model.clouds()):
        chart, found = (
            map_contents.categories_map(model),
            [stability.categories, stability.supplementary_categories],
        )
    else:
        chart, found = map_contents.circle_map(model), [stability.correlations or stability.columns]
    plane = axis_positions(view.axes, len(model.kept_axes()))
    if len(plane) != 2:
        raise DataError("Confidence regions need two axes. For one, read the intervals of bootstrap.")
    outlines = []
    for regions in filter(None, found):
        centres = regions.coordinates.to_numpy()[:, plane]
        spreads = regions.covariances[:, plane][:, :, plane]
        shown = largest((centres**2).sum(axis=1), view.top or _MOST_REGIONS)
        outlines += [
            (centres[at], ellipse(centres[at], spreads[at], normal_reach(stability.confidence)))
            for at in shown
        ]
    (scene,) = plane_scenes(replace(chart, title=say("Stability of the map")), view, outlines)
    key = Key(say("{level:.4g}% bootstrap region", level=100 * stability.confidence), style.MUTED, "line")
    return replace(scene, keys=(*scene.keys, key))
