"""One plane of a map, as a scene."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.plot import outlines, style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import Colouring, Grouping, Shading, colouring_of, shading, values_for
from factoscope.plot.density import MOST_DOTS, Density, dot_opacity, dot_radius
from factoscope.plot.map_limits import backdrop, window
from factoscope.plot.maps import Look, Map, Series, View, axis_positions
from factoscope.plot.scene import Arrows, Axis, Dots, Key, Label, Layer, Lines, Scene, each_colour
from factoscope.summary import label_text

MOST_ARROWS, LEADING_ARROWS = 80, 30  # of more columns than the first, the second are arrows, and others dots
MOST_LABELS = 150
LATE_TIER = 3
FEW_ROWS, ROW_LABELS = 50, 8  # a crowd larger than the first has only the second labelled
MEASURES = {"cos2": "cos²", "contribution": say("Contribution (%)")}
_OUTLINES = {
    "ellipse": outlines.data_ellipse,
    "confidence": outlines.confidence_ellipse,
    "hull": outlines.hull,
}

Regions = Sequence[tuple[Floats, Floats]]  # points, each with a closed curve around it


@dataclass
class _Sketch:
    """A scene in the making. Each label comes with its rank."""

    layers: list[Layer] = field(default_factory=list)
    labels: list[tuple[tuple[int, float], Label]] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    extent: list[Floats] = field(default_factory=list)


def plane_scenes(chart: Map, view: View, regions: Regions = ()) -> list[Scene]:
    """The plane; or with `view.panels`, the plane once for each group."""
    require_choice("outline", view.outline, (None, *_OUTLINES))
    if not 0 < view.level < 1:
        raise DataError(f"level must lie between 0 and 1, such as 0.95, not {view.level!r}.")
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


def _panel_title(group: Any, view: View) -> Any:
    if view.outline is None:
        return group
    name = group if isinstance(group, str) else label_text(group)
    return say("{group} ({outline})", group=name, outline=_outline_name(view))


def resolve_colouring(chart: Map, plane: list[int], color: Any) -> Colouring | None:
    subject = chart.series[0]
    if color is None:
        return None
    if not isinstance(color, str):
        index, part = subject.whole or (subject.index, None)
        if not isinstance(color, Colouring):
            fits_part = np.shape(color) == (len(subject),)
            color = colouring_of(values_for(subject.index if fits_part else index, color))
        return color if part is None or len(color) == len(subject) else color.take(part)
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
    has_crowd = any(series.look.crowd for series in chart.series)
    for number, series in enumerate(chart.series):
        # Only the first series takes colours and outlines; and beside rows, `labels` is about the rows.
        own = view if number == 0 else replace(view, outline=None)
        own = replace(own, labels=None) if has_crowd and not series.look.crowd else own
        _add_series(sketch, chart, series, own, plane, colouring if number == 0 else None, only)
    for centre, path in regions:
        sketch.layers.insert(0, Lines([path], _colour_at(centre, sketch.layers), 0.6, fill=0.1))
        sketch.extent.append(path)
    if view.outline:
        sketch.keys.append(Key(_outline_name(view), style.MUTED, "line"))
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
    )


def _add_series(
    sketch: _Sketch,
    chart: Map,
    series: Series,
    view: View,
    plane: list[int],
    colouring: Colouring | None,
    only: int | None,
) -> None:
    look, xy, importance = series.look, series.on(plane), series.importance(plane, chart.inertias)
    if chart.frame == "raw":
        importance = (((xy - xy.mean(axis=0)) / np.maximum(xy.std(axis=0), 1e-300)) ** 2).sum(axis=1)
    chosen = view.selected(series, plane, importance)
    if isinstance(colouring, Grouping) and only is not None:
        chosen &= colouring.codes == only
    sketch.extent.append(np.array([(column.min(), column.max()) for column in xy.T]).T)
    if not chosen.all():
        sketch.layers[:0] = _marks(series, xy[~chosen], importance[~chosen], None, chart, faint=True)
    sketch.layers += _marks(series, xy[chosen], importance[chosen], _part(colouring, chosen), chart)
    if isinstance(colouring, Grouping) and (look.crowd or view.outline):
        _add_groups(sketch, series, xy, colouring, view, only)
    elif view.outline:
        _add_groups(
            sketch, series, xy, Grouping("", np.zeros(len(xy), int), (Key("", look.colour),), 1), view, 0
        )
    if look.crowd and series.contributions is not None:
        # Both axes count alike, so that the few names do not all gather at one end of the first.
        importance = series.contributions[:, plane].mean(axis=1)
    if only is None or view.labels is not None or look.shape == "arrow":
        sketch.labels += _labels(series, xy, importance, chosen, colouring, view)
    if len(chart.series) > 1 and colouring is None:
        shape = "line" if look.shape == "arrow" else look.shape
        sketch.keys.append(Key(series.title, look.colour, shape, look.supplementary))


def _part(colouring: Colouring | None, kept: Flags) -> Colouring | None:
    return None if colouring is None else colouring.take(kept)


def _marks(
    series: Series,
    xy: Floats,
    importance: Floats,
    colouring: Colouring | None,
    chart: Map,
    faint: bool = False,
) -> Iterator[Layer]:
    look, count = series.look, len(series)
    colour, shape = style.FAINT if faint else look.colour, look.shape
    arrows = None
    if shape == "arrow":
        drawn = np.zeros(len(xy), bool)
        drawn[largest(importance, MOST_ARROWS if count <= MOST_ARROWS else LEADING_ARROWS)] = True
        leading = _part(colouring, drawn)
        arrows = Arrows(xy[drawn], leading.colours() if leading else colour, look.supplementary)
        xy, colouring, shape = xy[~drawn], _part(colouring, ~drawn), "circle"
    crowding = len(xy)
    if crowding > MOST_DOTS:
        density = Density.of(xy, chart.frame != "raw")
        yield density.boxes(colour, colouring)
        xy, colouring = xy[density.stragglers], _part(colouring, density.stragglers)
    firm = not (faint or arrows) and count <= (FEW_ROWS if look.crowd else MOST_LABELS)
    radius, opacity = (
        (3.0, 1.0) if firm else (dot_radius(crowding), dot_opacity(crowding) * (0.6 if faint else 1))
    )
    dots = Dots(xy, colour, shape, radius, opacity, look.supplementary, firm)
    if isinstance(colouring, Grouping):
        # The largest groups go underneath.
        for code in np.argsort(-np.bincount(colouring.codes), kind="stable"):
            if (members := colouring.codes == code).any():
                key = colouring.keys[code]
                yield replace(dots, xy=xy[members], colours=key.colour, shape=key.shape)
    elif len(xy):
        yield replace(dots, colours=colouring.colours()) if colouring else dots
    if arrows and len(arrows.xy):
        yield arrows


def _add_groups(
    sketch: _Sketch, series: Series, xy: Floats, groups: Grouping, view: View, only: int | None
) -> None:
    """Each group's outline, and its name at its centre."""
    weights = np.ones(len(xy)) if series.weights is None else series.weights
    centres, marks = groups.centres(xy, weights), []
    for code in range(groups.n_named) if only is None else [only]:
        key, members = groups.keys[code], (groups.codes == code) & (weights > 0)
        if not members.any():
            continue
        if (
            view.outline
            and (path := _OUTLINES[view.outline](xy[members], weights[members], view.level)) is not None
        ):
            few = groups.n_named <= 5 or only is not None or view.outline == "confidence"
            sketch.layers.append(Lines([path], key.colour, 1.0 if few else 0.7, fill=0.1 * few))
            sketch.extent.append(path)
        if only is None:
            centre = centres[code]
            sketch.layers.append(Dots(centre[None], style.WHITE, key.shape, 5.2))
            marks.append(Dots(centre[None], style.readable(key.colour), key.shape, 4.0, firm=True))
            label = Label(centre[0], centre[1], groups.name(key), style.readable(key.colour), "centre")
            sketch.labels.append(((-1, -float(np.hypot(*centre))), label))
    sketch.layers += marks


def _colour_at(place: Floats, layers: list[Layer]) -> str:
    for layer in layers:
        if isinstance(layer, Dots | Arrows) and (there := np.isclose(layer.xy, place).all(axis=1)).any():
            return each_colour(layer.colours, len(layer.xy))[there.argmax()]
    return style.MUTED


def _outline_name(view: View) -> str:
    return {
        "ellipse": say("{level:.4g}% data ellipse", level=100 * view.level),
        "confidence": say("{level:.4g}% confidence ellipse of the mean", level=100 * view.level),
        "hull": say("Convex hull"),
    }[str(view.outline)]


def leading_labels(look: Look) -> int:
    """How many of a series' labels keep its tier. The others wait for the best of the other series."""
    return 3 * MOST_LABELS if look.shape == "arrow" else 6 if look.supplementary else 18


def _labels(
    series: Series, xy: Floats, importance: Floats, chosen: Flags, colouring: Colouring | None, view: View
) -> Iterator[tuple[tuple[int, float], Label]]:
    look, wanted = series.look, view.labels
    if wanted is None:
        most = ROW_LABELS if look.crowd and chosen.sum() > FEW_ROWS else MOST_LABELS
        most = LEADING_ARROWS if look.shape == "arrow" and len(series) > MOST_ARROWS else most
    elif isinstance(wanted, int | np.integer):
        most = 3 * MOST_LABELS if wanted is True else int(wanted)
    else:
        names = [wanted] if isinstance(wanted, str) else list(wanted)
        most, chosen = 3 * MOST_LABELS, chosen & series.index.to_flat_index().isin(names)
    ranked = np.flatnonzero(chosen)[largest(importance[chosen], most)] if most else np.empty(0, int)
    for rank, (position, name) in enumerate(zip(ranked, series.index[ranked].tolist(), strict=True)):
        colour = look.colour if colouring is None else style.MUTED if look.crowd else style.INK
        if isinstance(colouring, Grouping) and not look.crowd:
            colour = colouring.keys[colouring.codes[position]].colour
        place: Any = "outward" if look.shape == "arrow" else "beside"
        label = Label(
            xy[position, 0], xy[position, 1], name, style.readable(colour), place, look.supplementary
        )
        tier = look.tier if rank < leading_labels(look) else max(look.tier, LATE_TIER)
        if name != "":
            yield (tier, -importance[position]), label
