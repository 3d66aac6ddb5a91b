"""Scenes drawn by matplotlib, with no display and without pyplot."""

import io
import textwrap
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from factoscope.plot import style
from factoscope.plot.matplotlib_artists import Arrowheads, LabelPlacer, Narrowed, TickPlaces, TickTexts
from factoscope.plot.scene import (
    LONGEST_LINE_NAME,
    Arrows,
    Boxes,
    Dots,
    Key,
    Layer,
    Lines,
    Raster,
    Scale,
    Scene,
    each_colour,
    short_text,
)
from factoscope.summary import label_text

_DASHES = (0, (4, 2.5))
_CHARACTER = 0.62 * style.LABEL_SIZE  # a generous mean width, for sizing margins


class Picture(Figure):
    """A figure that shows itself in a notebook, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=110)
        return buffer.getvalue()

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()


def draw(scenes: Sequence[Scene], ax: Axes | None, language: str) -> Figure:
    """One scene on `ax`, or each scene as a panel of a new figure."""
    panels = [ax] if ax is not None else _new_panels(scenes, language)
    figure = panels[0].get_figure(root=True)
    assert figure is not None
    for scene, panel in zip(scenes, panels, strict=True):
        _frame(scene, panel, language)
        for order, layer in enumerate(scene.layers):
            _draw_layer(layer, panel, 1 + order / len(scene.layers))
        if scene.scale:
            _colour_bar(scene, scene.scale, panel, language)
        if scene.keys:
            _legend(scene, panel, language, narrow=ax is not None)
        if figure.get_layout_engine() is None:
            _make_room(panel)
        if scene.labels:
            LabelPlacer(scene, panel, language)
    return figure


def _new_panels(scenes: Sequence[Scene], language: str) -> list[Axes]:
    across = len(scenes) if len(scenes) <= 3 else int(np.ceil(np.sqrt(len(scenes))))
    down, first = -(-len(scenes) // across), scenes[0]

    def room(texts: Any, *longest: int) -> float:
        return _CHARACTER * max(
            (len(short_text(text, language, *longest)) for text in texts or ()), default=0
        )

    margin = room(first.y.names, LONGEST_LINE_NAME)
    legend = room([first.keys_title, *(key.text for key in first.keys)]) + 36 if first.keys else 0
    width = first.size[0] + 62 + margin + max(legend, 82 if first.scale else 0)
    height = first.size[1] + 74 + (room(first.x.names) if _stands(first, first.size[0], language) else 0)
    width = max(width, 0.7 * style.TITLE_SIZE * len(label_text(first.title, language)) + margin)
    figure = Picture((across * width / 72, down * height / 72), dpi=150, facecolor="white")
    FigureCanvasAgg(figure)
    figure.set_layout_engine("compressed", w_pad=0.09, h_pad=0.09)
    return [figure.add_subplot(down, across, number + 1) for number in range(len(scenes))]


def _make_room(ax: Axes) -> None:
    """With no layout engine to do it, narrow the panel so that its keys stay within its place."""
    beside = [each.get_tightbbox() for each in (ax.get_legend(), *ax.child_axes) if each]
    if widths := [box.width / ax.figure.dpi for box in beside if box]:
        ax.set_axes_locator(Narrowed(ax, max(widths) + 0.15))


def _stands(scene: Scene, width: float, language: str) -> bool:
    """Whether the names along the foot are too long to lie side by side."""
    names = [short_text(name, language) for name in scene.x.names or ()]
    return bool(names) and _CHARACTER * (max(map(len, names)) + 0.5) > width / np.ptp(scene.x.limits)


def _frame(scene: Scene, ax: Axes, language: str) -> None:
    text: dict[str, Any] = {"color": style.INK, "parse_math": False, "usetex": False}
    title = label_text(scene.title, language)
    ax.set_title(title, fontsize=style.TITLE_SIZE, fontweight="bold", x=0, ha="left", pad=9, **text)
    ax.set(xlim=scene.x.limits, ylim=scene.y.limits, facecolor="white", axisbelow=True)
    ax.set_aspect("equal" if scene.equal else "auto")
    ax.spines[:].set_color(style.FAINT)
    ax.spines[:].set_visible(scene.x.names is None and scene.y.names is None)
    ax.tick_params(length=0, pad=4, labelsize=style.LABEL_SIZE)
    stands = _stands(scene, min(scene.size[0], 1.2 * ax.bbox.width * 72 / ax.figure.dpi), language)
    for axis, side, lying in ((scene.x, ax.xaxis, not stands), (scene.y, ax.yaxis, False)):
        limit = [LONGEST_LINE_NAME] if axis is scene.y else []
        names = None if axis.names is None else [short_text(name, language, *limit) for name in axis.names]
        longest = max(map(len, names or [""]))
        side.set_major_locator(
            TickPlaces(names, _CHARACTER * (longest + 0.5) if lying else style.LABEL_SIZE + 1.5)
        )
        side.set_major_formatter(TickTexts(names, language))
        side.set_label_text(label_text(axis.title, language), fontsize=style.AXIS_SIZE, **text)
        side.set_tick_params(labelcolor=style.MUTED if names is None else style.INK)
        side.grid(True, color=style.GRID, linewidth=0.7) if names is None else side.grid(False)
    ax.xaxis.set_tick_params(labelrotation=90 * stands)


def _marker(shape: str) -> tuple[Any, float]:
    """matplotlib fits a path into the marker's size, so the size must follow the outline's reach."""
    if shape == "circle":
        return "o", 2.0
    corners = style.POLYGONS[shape]
    return Path(np.vstack([corners, corners[0]]), closed=True), 2 * float(np.abs(corners).max())


@singledispatch
def _draw_layer(layer: Layer, ax: Axes, order: float) -> None:
    raise NotImplementedError


@_draw_layer.register
def _(dots: Dots, ax: Axes, order: float) -> None:
    marker, diameter = _marker(dots.shape)
    colours: Any = to_rgba_array(dots.colours if isinstance(dots.colours, str) else dots.colours.tolist())
    ax.scatter(
        dots.xy[:, 0],
        dots.xy[:, 1],
        s=(diameter * dots.radius) ** 2,
        marker=marker,
        facecolors="white" if dots.hollow else colours,
        edgecolors=colours if dots.hollow else "white",
        linewidths=1.1 if dots.hollow else 0.3 * (dots.opacity > 0.7),
        alpha=dots.opacity,
        zorder=order,
    )


@_draw_layer.register
def _(arrows: Arrows, ax: Axes, order: float) -> None:
    for (x, y), colour in zip(arrows.xy, each_colour(arrows.colours, len(arrows.xy)), strict=True):
        look: dict[str, Any] = {"color": colour, "zorder": order, "shrinkA": 0, "shrinkB": 0}
        if arrows.dashed:
            ax.add_line(Line2D([0, x], [0, y], color=colour, linewidth=1.1, linestyle=_DASHES, zorder=order))
        head = "-|>,head_length=6,head_width=2.2"
        ax.add_artist(FancyArrowPatch((0, 0), (x, y), arrowstyle=head, lw=1.1 * (not arrows.dashed), **look))


@_draw_layer.register
def _(lines: Lines, ax: Axes, order: float) -> None:
    drawn = LineCollection(
        lines.paths,
        colors=lines.colour,
        linewidths=lines.width,
        linestyles=[_DASHES] if lines.dashed else "solid",
        facecolors=to_rgba(lines.colour, lines.fill) if lines.fill else "none",
        zorder=order,
    )
    ax.add_collection(drawn, autolim=False)
    if lines.directed:
        ax.add_artist(Arrowheads(lines, order))


@_draw_layer.register
def _(raster: Raster, ax: Axes, order: float) -> None:
    (left, bottom), (right, top) = raster.lower, raster.upper
    ax.imshow(
        raster.pixels,
        extent=(left, right, bottom, top),
        origin="upper",
        aspect=ax.get_aspect(),
        interpolation="bilinear",
        zorder=order,
    )


@_draw_layer.register
def _(boxes: Boxes, ax: Axes, order: float) -> None:
    corners = boxes.bounds[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    colours = to_rgba_array(each_colour(boxes.colours, len(corners)))
    drawn = PolyCollection(list(corners), facecolors=colours, linewidths=0, antialiased=False, zorder=order)
    ax.add_collection(drawn, autolim=False)


def _colour_bar(scene: Scene, scale: Scale, ax: Axes, language: str) -> None:
    colours = LinearSegmentedColormap.from_list("scale", scale.stops)
    height = min(0.4 if scene.keys else 1, 130 / scene.size[1])
    slot = ax.inset_axes((1 + 10 / scene.size[0], 0 if scene.keys else 1 - height, 9 / scene.size[0], height))
    bar = ax.figure.colorbar(ScalarMappable(Normalize(scale.low, scale.high), colours), cax=slot)
    title = short_text(scale.title, language)
    bar.set_label(
        title,
        size=style.LABEL_SIZE,
        color=style.INK,
        parse_math=False,
        rotation=90 * (len(title) > 4),
        labelpad=4 if len(title) > 4 else 12,
    )
    bar.locator, bar.formatter = TickPlaces(None, 0, stretch=2), TickTexts(None, language)
    slot.spines[:].set_visible(False)
    slot.tick_params(length=0, labelsize=style.LABEL_SIZE, labelcolor=style.MUTED)


def _legend(scene: Scene, ax: Axes, language: str, narrow: bool) -> None:
    legend = ax.legend(
        [_handle(key) for key in scene.keys],
        ["-"] * len(scene.keys),
        title=short_text(scene.keys_title, language),
        title_fontproperties={"size": style.LABEL_SIZE, "weight": "bold"},
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=style.LABEL_SIZE,
        handlelength=1.6,
        labelspacing=max(0.5, max(key.radius for key in scene.keys) / 9),
        handletextpad=0.5,
    )
    legend.get_title().set(parse_math=False, color=style.INK)
    # The texts come last, once they can no longer be read as mathematics.
    for text, key in zip(legend.get_texts(), scene.keys, strict=True):
        words = short_text(key.text, language)
        words = textwrap.fill(words, 18, break_long_words=False) if narrow else words
        text.set(parse_math=False, color=style.INK, text=words)


def _handle(key: Key) -> Line2D:
    if key.shape == "line":
        return Line2D([], [], color=key.colour, linewidth=1.2, linestyle=_DASHES if key.hollow else "solid")
    marker, diameter = _marker(key.shape)
    face = "white" if key.hollow else key.colour
    return Line2D(
        [], [], color=key.colour, ls="", marker=marker, ms=key.radius * diameter, markerfacecolor=face
    )
