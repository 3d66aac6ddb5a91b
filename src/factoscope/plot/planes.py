"""One plane of a map, as a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.plot import outlines, style
from factoscope.plot.colouring import Colouring, Grouping, Shading, colouring_of, shading
from factoscope.plot.figure_options import Colour
from factoscope.plot.map_limits import backdrop, window
from factoscope.plot.maps import Map, Series, View, axis_positions
from factoscope.plot.marks import marks
from factoscope.plot.point_names import Ranked, Wish, quota, ranked_labels, wishes
from factoscope.plot.point_sizes import sized
from factoscope.plot.scene import Arrows, Axis, Dots, Key, Label, Layer, Lines, Scene, each_colour
from factoscope.plot.trajectories import trajectories
from factoscope.summary import label_text

MEASURES = {"cos2": "cos²", "contribution": say("Contribution (%)")}

_LEAST_WIDTH = 200

Regions = Sequence[tuple[Floats, Floats]]  # points, each with a closed curve around it


@dataclass
class _Sketch:
    """A scene in the making. Each label comes with its rank."""

    layers: list[Layer] = field(default_factory=list)
    labels: list[Ranked] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    extent: list[Floats] = field(default_factory=list)
    clouds: list[tuple[object, int]] = field(default_factory=list)


def plane_scenes(chart: Map, view: View, regions: Regions = ()) -> list[Scene]:
    """The plane; or with `view.panels`, the plane once for each group."""
    plane = axis_positions(view.axes, len(chart.axis_titles))
    if len(plane) != min(2, len(chart.axis_titles)):
        raise DataError(f"A map needs two axes, as in axes=(1, 2), not {view.axes!r}.")
    color = chart.color if view.color is None else view.color
    if isinstance(color, str) and color.startswith("#"):
        first = chart.series[0]
        chart = replace(
            chart, series=(replace(first, look=replace(first.look, colour=color)), *chart.series[1:])
        )
        color = None
    colouring = resolve_colouring(chart, plane, color)
    if not view.panels:
        return [_scene(chart, view, plane, colouring, regions=regions)]
    if not isinstance(colouring, Grouping):
        raise DataError("panels=True draws one panel for each group. Give the groups as color.")
    if not colouring.n_named:
        raise DataError("color has no value for any row, so there is no group to give a panel to.")
    scenes = [_scene(chart, view, plane, colouring, only) for only in range(colouring.n_named)]
    # Outlines differ in reach, and panels are compared by eye, so all take the widest limits.
    x, y = ([getattr(scene, side).limits for scene in scenes] for side in "xy")
    return [
        replace(
            scene,
            title=_panel_title(colouring.name(key), view),
            x=replace(scene.x, limits=(np.min(x), np.max(x))),
            y=replace(scene.y, limits=(np.min(y), np.max(y))),
            keys=(),
            size=(scene.size[0] / 2, scene.size[1] / 2),
        )
        for scene, key in zip(scenes, colouring.keys, strict=False)
    ]


def _panel_title(group: object, view: View) -> object:
    if view.outline is None:
        return group
    name = group if isinstance(group, str) else label_text(group)
    return say("{group} ({outline})", group=name, outline=outlines.outline_name(view.outline, view.level))


def resolve_colouring(chart: Map, plane: list[int], color: Colour) -> Colouring | None:
    subject = chart.series[0]
    if color is None:
        return None
    if not isinstance(color, str):
        if not isinstance(color, Colouring):
            return colouring_of(subject.own_values(color, "color"))
        return color if subject.whole is None or len(color) == len(subject) else color.take(subject.whole[1])
    if color == "cos2":
        return shading(MEASURES[color], subject.quality(plane))
    if subject.contributions is None:
        raise DataError("These points have no contributions. Colour them by something else.")
    return shading(MEASURES[color], subject.importance(plane, chart.inertias))


def _scene(
    chart: Map,
    view: View,
    plane: list[int],
    colouring: Colouring | None,
    only: int | None = None,
    regions: Regions = (),
) -> Scene:
    sketch = _Sketch()
    if isinstance(colouring, Grouping):
        are_arrows = chart.series[0].look.shape == "arrow"
        sketch.keys += [replace(key, shape="line") if are_arrows else key for key in colouring.keys]
    chart, size_keys = sized(chart, view.size)
    for number, (series, wish) in enumerate(zip(chart.series, wishes(chart, view.labels), strict=True)):
        # Only the first series takes colours and outlines.
        own = (view, colouring) if number == 0 else (replace(view, outline=None), None)
        _add_series(sketch, chart, series, plane, wish, only, *own)
    sketch.layers[:0] = trajectories(chart, view.join, plane, colouring, only)
    sketch.keys += size_keys
    for centre, path in regions:
        sketch.layers.insert(0, Lines([path], _colour_at(centre, sketch.layers), 0.6, fill=0.1))
        sketch.extent.append(path)
    if view.outline:
        sketch.keys.append(Key(outlines.outline_name(view.outline, view.level), style.MUTED, "line"))
    labels = [label for _, label in sorted(sketch.labels, key=lambda ranked: ranked[0])]
    x, y, size = window(chart.frame, np.vstack(sketch.extent), labels)
    titles = [*(chart.axis_titles[axis] for axis in plane), ""]
    return Scene(
        chart.title if view.title is None else view.title,
        Axis(titles[0], x),
        Axis(titles[1], y, None if len(plane) == 2 else ()),
        (*backdrop(chart.frame, x, y), *sketch.layers),
        tuple(labels),
        tuple(sketch.keys),
        colouring.title if isinstance(colouring, Grouping) else "",
        colouring.scale if isinstance(colouring, Shading) else None,
        chart.frame != "raw",
        size,
        tuple(sketch.clouds),
        _LEAST_WIDTH,
    )


def _add_series(
    sketch: _Sketch,
    chart: Map,
    series: Series,
    plane: list[int],
    wish: Wish,
    only: int | None,
    view: View,
    colouring: Colouring | None,
) -> None:
    look, xy, importance = series.look, series.on(plane), series.importance(plane, chart.inertias)
    if chart.frame == "raw":
        importance = (((xy - xy.mean(axis=0)) / np.maximum(xy.std(axis=0), 1e-300)) ** 2).sum(axis=1)
    chosen = view.selected(series, plane, importance)
    if isinstance(colouring, Grouping) and only is not None:
        chosen &= colouring.codes == only
    sketch.extent.append(np.array([(column.min(), column.max()) for column in xy.T]).T)
    if not chosen.all():
        sketch.layers[:0] = marks(series, xy, importance, None, ~chosen, faint=True)[0]
    layers, density_keys = marks(series, xy, importance, colouring, chosen)
    sketch.layers += layers
    if isinstance(colouring, Grouping) and (look.crowd or view.outline):
        _add_groups(sketch, series, xy, colouring, view, only)
    elif view.outline:
        _add_groups(
            sketch, series, xy, Grouping("", np.zeros(len(xy), int), (Key("", look.colour),), 1), view, 0
        )
    if look.crowd and series.contributions is not None:
        # Both axes count alike, so that the few names do not all gather at one end of the first.
        importance = series.contributions[:, plane].mean(axis=1)
    if look.named and (only is None or wish is not None or look.shape == "arrow"):
        among, most, expected = quota(series, chosen, wish)
        ranked = ranked_labels(series, xy, importance, among, most, colouring)
        sketch.labels += [(rank, replace(label, cloud=len(sketch.clouds))) for rank, label in ranked]
        sketch.clouds.append((series.title, expected))
    if len(chart.series) > 1 and colouring is None:
        shape = "line" if look.shape == "arrow" else look.shape
        sketch.keys.append(Key(series.title, look.colour, shape, look.supplementary))
    sketch.keys += density_keys


def _add_groups(
    sketch: _Sketch, series: Series, xy: Floats, groups: Grouping, view: View, only: int | None
) -> None:
    """Each group's outline, and its name at its centre."""
    weights = np.ones(len(xy)) if series.weights is None else series.weights
    centres, badges = groups.centres(xy, weights), []
    for code in range(groups.n_named) if only is None else [only]:
        key, members = groups.keys[code], (groups.codes == code) & (weights > 0)
        if not members.any():
            continue
        if (
            view.outline
            and (path := outlines.OUTLINES[view.outline](xy[members], weights[members], view.level))
            is not None
        ):
            few = groups.n_named <= 5 or only is not None or view.outline == "confidence"
            sketch.layers.append(Lines([path], key.colour, 1.0 if few else 0.7, fill=0.1 * few))
            sketch.extent.append(path)
        if only is None:
            centre = centres[code]
            sketch.layers.append(Dots(centre[None], style.WHITE, key.shape, 5.2))
            badges.append(Dots(centre[None], style.readable(key.colour), key.shape, 4.0, firm=True))
            label = Label(centre[0], centre[1], groups.name(key), style.readable(key.colour), "centre")
            sketch.labels.append(((-1, -float(np.hypot(*centre))), label))
    sketch.layers += badges


def _colour_at(place: Floats, layers: list[Layer]) -> str:
    for layer in layers:
        if isinstance(layer, Dots | Arrows) and (there := np.isclose(layer.xy, place).all(axis=1)).any():
            return each_colour(layer.colours, len(layer.xy))[there.argmax()]
    return style.MUTED
