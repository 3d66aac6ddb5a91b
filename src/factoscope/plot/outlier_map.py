"""Each row's distance along the axes against its distance from them."""

from dataclasses import replace

import numpy as np

from factoscope.interpret import outliers
from factoscope.interpret.observations import Observations
from factoscope.messages import say
from factoscope.plot import style
from factoscope.plot.maps import Look, Map, Series, View
from factoscope.plot.planes import plane_scenes
from factoscope.plot.scene import Key, Lines, Scene


def outlier_scene(seen: Observations) -> Scene:
    """Where the axes span the whole space no row lies off them, and rows go in their order instead."""
    found = outliers(seen.analysis, None if seen.are_fitted_rows else seen.table)
    along, away = (found.table[name].to_numpy() for name in ("score_distance", "orthogonal_distance"))
    titles: tuple[str, str] = (say("Distance along the axes"), say("Distance from the axes"))
    points = np.column_stack([along, away])
    if not found.orthogonal_cutoff:
        points, titles = np.column_stack([np.arange(len(along)) + 1.0, along]), (say("Row"), titles[0])
    rows = Series(
        say("Regular rows"), seen.rows.index, points, Look(style.BLUE, crowd=True, named=False), side="rows"
    )
    far = (along > found.score_cutoff) | (away > found.orthogonal_cutoff)
    flagged = replace(rows.take(far), title=say("Outliers"), look=Look(style.RED, "triangle", crowd=True))
    chart = Map(say("Outlier map"), titles, np.ones(2), tuple(filter(len, (rows.take(~far), flagged))), "raw")
    (scene,) = plane_scenes(chart, View())
    level = found.orthogonal_cutoff or found.score_cutoff
    x, y = (
        replace(axis, limits=(axis.limits[0], max(axis.limits[1], 1.05 * cutoff)))
        for axis, cutoff in ((scene.x, found.score_cutoff), (scene.y, level))
    )
    paths = [np.column_stack([x.limits, [level] * 2])]
    paths += [np.column_stack([[found.score_cutoff] * 2, y.limits])] * bool(found.orthogonal_cutoff)
    keys = (*scene.keys, Key(say("Cut-off"), style.MUTED, "line", hollow=True))
    return replace(scene, x=x, y=y, layers=(*scene.layers, Lines(paths, dashed=True)), keys=keys)
