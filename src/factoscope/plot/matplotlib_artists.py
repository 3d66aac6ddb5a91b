"""Labels and ticks that lay themselves out at each drawing, so that they fit at any size and zoom."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.text import Annotation, Text
from matplotlib.ticker import Formatter, Locator
from matplotlib.transforms import Bbox, IdentityTransform

from factoscope.core.types import Floats
from factoscope.plot import style
from factoscope.plot.label_placement import place_labels
from factoscope.plot.scene import Label, Lines, Scene, number_text, round_ticks, short_text

_ORDER = 4
_REMARK_SIZE = 8
_PLATE = {"boxstyle": "round,pad=0.06,rounding_size=0.3", "facecolor": "white", "linewidth": 0, "alpha": 0.8}


class LabelPlacer(Artist):
    """Keeps in `ax.texts` the scene's labels that fit the panel as it is now, and no others."""

    def __init__(self, scene: Scene, ax: Axes, language: str) -> None:
        super().__init__()
        self._scene, self._panel, self._language = scene, ax, language
        # The same texts serve every placing, so that a user's changes to them last.
        self._texts = [self._text(label) for label in scene.labels]
        self._placed: list[Artist] = []
        self._geometry: tuple[Any, ...] = ()
        self.set(zorder=_ORDER - 0.1, in_layout=any(total for _, total in scene.clouds), clip_on=False)
        look: dict[str, Any] = {"size": _REMARK_SIZE, "color": style.MUTED, "va": "top", "parse_math": False}
        self._remark = Annotation(
            "", (0, 0), (0, -2), (ax.transAxes, ax.xaxis.label), "offset points", **look
        )
        self._remark.set(figure=ax.figure, annotation_clip=False)
        ax.add_artist(self)
        locator: Any = ax.get_axes_locator()
        ax.apply_aspect(locator and locator(ax, None))
        self._place(None)

    def get_children(self) -> list[Artist]:
        return [self._remark]

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        """A line is kept under the panel for the remark, since the layout is fixed before the labels are."""
        foot, left = self._panel.xaxis.label.get_window_extent(renderer).y0, self._panel.bbox.x0
        return Bbox.from_extents(
            left, foot - (_REMARK_SIZE + 2) * self._panel.figure.dpi / 72, left + 1, foot
        )

    def draw(self, renderer: Any) -> None:
        ax, listed = self._panel, set(self._placed)
        geometry = (*np.round(ax.bbox.size, 2), *ax.viewLim.bounds, ax.figure.dpi, type(renderer))
        if geometry != self._geometry:
            self._geometry = geometry
            self._place(renderer)
            # The panel listed the children that it will draw before these joined them.
            for artist in self._placed:
                if artist not in listed:
                    artist.draw(renderer)
        self._remark.draw(renderer)

    def _place(self, renderer: Any) -> None:
        ax, pixels = self._panel, self._panel.figure.dpi / 72
        for artist in self._placed:
            artist.set_visible(False)
            if artist.axes is not None:
                artist.remove()
        texts = dict(zip(map(id, self._scene.labels), self._texts, strict=True))

        def to_points(xy: Floats) -> Floats:
            return (ax.transData.transform(xy) - ax.bbox.p0) / pixels

        def to_data(points: Floats) -> Floats:
            return ax.transData.inverted().transform(points * pixels + ax.bbox.p0)

        def measure(label: Label) -> Floats:
            text = texts[id(label)]
            text.set_figure(ax.figure)
            text.set(visible=True, fontsize=style.LABEL_SIZE if label.room else text.get_fontsize())
            size = text.get_window_extent(renderer).size
            text.set_visible(False)
            return np.divide(size, pixels)

        spots = list(place_labels(self._scene, to_points, np.divide(ax.bbox.size, pixels), measure))
        self._remark.set_text(self._scene.unnamed([spot.label for spot in spots], self._language))
        leaders = [to_data(spot.leader) for spot in spots if spot.leader is not None]
        colours = [spot.label.colour for spot in spots if spot.leader is not None]
        lines = LineCollection(leaders, colors=colours, linewidths=0.5, zorder=_ORDER, in_layout=False)
        self._placed = [ax.add_collection(lines, autolim=False)] if leaders else []
        for spot in spots:
            text = texts[id(spot.label)]
            text.set(position=tuple(to_data(spot.centre)), bbox=_PLATE if spot.covers else None, visible=True)
            text.set_fontsize(float(text.get_fontsize()) * spot.shrink)
            self._placed.append(ax.add_artist(text))

    def _text(self, label: Label) -> Text:
        return Text(
            text=short_text(label.text, self._language),
            color=label.colour,
            fontsize=style.LABEL_SIZE,
            fontweight="bold" if label.bold else "normal",
            fontstyle="italic" if label.italic else "normal",
            horizontalalignment="center",
            verticalalignment="center",
            parse_math=False,
            usetex=False,
            in_layout=False,
            zorder=_ORDER,
        )


class Arrowheads(PolyCollection):
    """The heads along directed lines, which keep their size whatever the panel's."""

    def __init__(self, lines: Lines, order: float) -> None:
        super().__init__(
            [], facecolors=lines.colour, linewidths=0, zorder=order, transform=IdentityTransform()
        )
        self._steps = lines.paths

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        paths = map(ax.transData.transform, self._steps)
        self.set_verts([head for path in paths for head in _heads(path, renderer.points_to_pixels(6))])
        super().draw(renderer)


def _heads(path: Floats, length: float) -> Floats:
    """A triangle at the middle of each step that is long enough to bear one."""
    steps = np.diff(path, axis=0)
    lengths = np.hypot(*steps.T)
    long = lengths > 2.5 * length
    middles, along = (path[:-1] + steps / 2)[long], steps[long] / lengths[long, None] * length / 2
    wings = 0.8 * along[:, ::-1] * (1, -1)
    return np.stack([middles + along, middles - along + wings, middles - along - wings], axis=1)


class Narrowed:
    """A panel's place, less some inches on its right. It follows `tight_layout` and resizing."""

    def __init__(self, ax: Axes, inches: float) -> None:
        self._inches, self.get_subplotspec = inches, ax.get_subplotspec

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        place = ax.get_position(original=True)
        share = self._inches * ax.figure.dpi / (place.width * ax.figure.bbox.width)
        return place.shrunk(max(1 - share, 0.5), 1)


class TickPlaces(Locator):
    """Round numbers; or every name that has `room` points to itself."""

    def __init__(self, names: list[str] | None, room: float, stretch: float = 1) -> None:
        self._names, self._room, self._stretch = names, room, stretch

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        length = max(axis.axes.bbox.size["xy".index(axis.axis_name)] * 72 / axis.figure.dpi, 1)
        if self._names is None:
            digits = max(len(number_text(tick, "en")) for tick in [0, *round_ticks(low, high, length)])
            crowding = max(digits / 5, 1) if axis.axis_name == "x" else 1
            return round_ticks(low, high, length * self._stretch / crowding)
        return np.arange(0, len(self._names), int(np.ceil(self._room * (high - low) / length)))


class TickTexts(Formatter):
    """Numbers in the reader's language, or names that are never read as mathematics."""

    def __init__(self, names: list[str] | None, language: str) -> None:
        self._names, self._language = names, language

    def __call__(self, x: float, pos: int | None = None) -> str:
        if self._names is None:
            return number_text(x, self._language)
        return self._names[round(x)] if 0 <= round(x) < len(self._names) else ""

    def format_ticks(self, values: list[float]) -> list[str]:
        axis: Any = self.axis
        for tick in axis.get_major_ticks(len(values)):
            tick.label1.set_parse_math(False)
            tick.label2.set_parse_math(False)
        return super().format_ticks(values)
