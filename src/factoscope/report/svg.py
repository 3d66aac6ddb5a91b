"""Scenes drawn as SVG, without matplotlib, whose import alone would take longer than the whole page."""

import base64
import io
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import singledispatch
from html import escape
from typing import Any

import numpy as np

from factoscope.core.types import Floats
from factoscope.plot import style
from factoscope.plot.label_placement import Spot, place_labels
from factoscope.plot.scene import (
    LONGEST_LINE_NAME,
    Arrows,
    Axis,
    Boxes,
    Dots,
    Key,
    Label,
    Layer,
    Lines,
    Raster,
    Scale,
    Scene,
    each_colour,
    number_text,
    round_ticks,
    short_text,
)
from factoscope.summary import label_text

FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"

# Advance widths in those fonts, which share them, rounded up to twentieths of the type size.
_NARROW_TO_WIDE = {
    0.25: "ijl'",
    0.3: " \u00a0\u202fftI.,:;!/\\[]|",
    0.35: 'r()-{}`"',
    0.5: "cksvxyzJ",
    0.7: "ABEFKPSTVXYZ&",
}
_NARROW_TO_WIDE |= {
    0.75: "wCDHNRU",
    0.8: "GOQ",
    0.9: "mM%",
    0.57: "abdeghnopquL0123456789_$?#",
    0.6: "−+=<>×~",
}
_WIDTHS = {letter: width for width, letters in _NARROW_TO_WIDE.items() for letter in letters}
_SIZE = style.LABEL_SIZE
_HALO = ' stroke="#fff" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke"'


def text_width(text: str, size: float = _SIZE) -> float:
    letters = (each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
    return size * sum(
        _WIDTHS.get(letter, 1.0 if letter < "\u0370" or letter > "\u052f" else 0.75) for letter in letters
    )


@dataclass(frozen=True)
class _Panel:
    """Where the data lie in the picture."""

    scene: Scene
    corner: Floats  # lower left
    size: Floats

    def points(self, xy: Floats) -> Floats:
        """From the panel's lower left, upward."""
        low, high = np.array([self.scene.x.limits, self.scene.y.limits]).T
        return (xy - low) / (high - low) * self.size

    def pixels(self, xy: Floats) -> Floats:
        return self.flipped(self.points(xy))

    def flipped(self, points: Floats) -> Floats:
        return (self.corner + points * (1, -1)).round(1)


def render(scene: Scene, language: str) -> tuple[str, float]:
    """The markup, and its width in points. Every text in it is escaped."""
    size = np.array(scene.size, float)
    across, up = _ticks(scene.x, size[0], language), _ticks(scene.y, size[1], language, LONGEST_LINE_NAME)
    widest = max((text_width(text) for _, text in across), default=0)
    stands = scene.x.names is not None and widest + 3 > size[0] / max(len(across), 1)
    across = _thinned(scene.x, across, size[0], _SIZE + 1 if stands else widest + 3)
    up = _thinned(scene.y, up, size[1], _SIZE + 1)
    left = 8 + max((text_width(text) for _, text in up), default=0) + 16 * bool(scene.y.title)
    title = label_text(scene.title, language)
    panel = _Panel(scene, np.array([left, 26 + size[1]]), size)
    width = max(left + size[0] + 14, 1.1 * text_width(title, style.TITLE_SIZE) + 4, 250)
    foot = panel.corner[1] + 8 + (widest if stands else 9 * bool(across))
    spots = _spots(panel, language)
    parts = [
        _text(2, 10, title, "start", f' font-size="{style.TITLE_SIZE}" font-weight="bold"'),
        *_frame(panel, across, up, stands, language),
        *(part for layer in scene.layers for part in _layer(layer, panel)),
        *_labels(spots, panel, language),
    ]
    titles = f' font-size="{style.AXIS_SIZE}"'
    if scene.x.title:
        parts.append(
            _text(left + size[0] / 2, foot + 6, label_text(scene.x.title, language), "middle", titles)
        )
        foot += 15
    parts.append(_text(7, 26 + size[1] / 2, label_text(scene.y.title, language), "middle", titles, True))
    legend, foot = _legend(scene, foot, width, language)
    if remark := scene.unnamed([spot.label for spot in spots], language):
        legend.append(_text(2, foot + 8, remark, "start", f' fill="{style.MUTED}"'))
        foot += 14
    return (
        f'<svg viewBox="0 0 {width:.0f} {foot + 4:.0f}" role="img" '
        f'aria-label="{escape(title)}" font-family="{FONT}" font-size="{_SIZE}" fill="{style.INK}">'
        f"{''.join(parts + legend)}</svg>",
        width,
    )


def narrowed(scene: Scene, width: float, room: float) -> Scene | None:
    """A scene that came out `width` points wide, squeezed toward `room`; None if it cannot be."""
    across = max(scene.size[0] - (width - room), scene.least_width or np.inf)
    if across >= scene.size[0]:
        return None
    return replace(scene, size=(across, scene.size[1] * (across / scene.size[0] if scene.equal else 1)))


def _ticks(axis: Axis, length: float, language: str, *longest: int) -> list[tuple[float, str]]:
    if axis.names is None:
        return [(tick, number_text(tick, language)) for tick in round_ticks(*axis.limits, length)]
    return [(position, short_text(name, language, *longest)) for position, name in enumerate(axis.names)]


def _thinned(
    axis: Axis, ticks: list[tuple[float, str]], length: float, room: float
) -> list[tuple[float, str]]:
    if len(ticks) < 2:
        return ticks
    apart = length * abs((ticks[1][0] - ticks[0][0]) / (axis.limits[1] - axis.limits[0]))
    return ticks[:: int(np.ceil(room / apart))]


def _text(
    x: float, y: float, text: str, anchor: str = "middle", extra: str = "", turned: bool = False
) -> str:
    turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if turned else ""
    start = f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{anchor}"{extra}{turn}>'
    return f"{start}{escape(text)}</text>" if text else ""


def _frame(panel: _Panel, across: Any, up: Any, stands: bool, language: str) -> Iterator[str]:
    scene, (left, bottom), (width, height) = panel.scene, panel.corner, panel.size
    grid, muted = "", f' fill="{style.MUTED}"'

    def explained(axis: Axis, value: float, text: str, markup: str) -> str:
        """A name that was cut shows whole under the pointer."""
        full = label_text(axis.full_names[int(value)], language) if axis.names else text
        return markup if full == text else f"<g><title>{escape(full)}</title>{markup}</g>"

    for value, text in across:
        x = panel.pixels(np.array([value, 0]))[0]
        grid += f"M{x} {bottom:.1f}v{-height:.1f}" * (scene.x.names is None)
        place = (bottom + 4, text, "end") if stands else (bottom + 9, text, "middle")
        yield explained(scene.x, value, text, _text(x, *place, muted * (scene.x.names is None), stands))
    for value, text in up:
        y = panel.pixels(np.array([0, value]))[1]
        grid += f"M{left:.1f} {y}h{width:.1f}" * (scene.y.names is None)
        yield explained(
            scene.y, value, text, _text(left - 4, y, text, "end", muted * (scene.y.names is None))
        )
    if grid:
        yield _stroke(grid, style.GRID, 0.7)
    if scene.x.names is None and scene.y.names is None:
        box = f"M{left:.1f} {bottom:.1f}h{width:.1f}v{-height:.1f}h{-width:.1f}z"
        yield _stroke(box, style.FAINT, 0.8)


def _outline(shape: str, radius: float) -> str:
    """A marker's path, relative to its centre."""
    if shape == "circle":
        return f"m{-radius:.1f} 0a{radius:.1f} {radius:.1f} 0 1 0 0-.01z"
    steps = np.diff(style.POLYGONS[shape] * (radius, -radius), axis=0, prepend=0)
    return "m" + " ".join(f"{step:.3g}" for step in steps.round(2).ravel()) + "z"


def _markers(centres: Floats, dots: Dots) -> Iterator[str]:
    outline, colours = (
        _outline(dots.shape, float(dots.radius)),
        np.array(each_colour(dots.colours, len(centres))),
    )
    for colour in dict.fromkeys(colours.tolist()):
        paint = f'fill="#fff" stroke="{colour}" stroke-width="1.1"' if dots.hollow else f'fill="{colour}"'
        # One path for each dot, since faded dots within a single path would not add up.
        paths = "".join(f'<path d="M{x} {y}{outline}"/>' for x, y in centres[colours == colour].tolist())
        yield f'<g {paint} fill-opacity="{dots.opacity:.2f}">{paths}</g>'


@singledispatch
def _layer(layer: Layer, panel: _Panel) -> Iterator[str]:
    raise NotImplementedError


@_layer.register
def _(dots: Dots, panel: _Panel) -> Iterator[str]:
    return _markers(panel.pixels(dots.xy), dots)


@_layer.register
def _(arrows: Arrows, panel: _Panel) -> Iterator[str]:
    origin = panel.pixels(np.zeros(2))
    for tip, colour in zip(panel.pixels(arrows.xy), each_colour(arrows.colours, len(arrows.xy)), strict=True):
        length = max(float(np.hypot(*(tip - origin))), 1e-9)
        along = (tip - origin) / length * min(1, length / 7)
        neck, wing = tip - 7 * along, 2.6 * along[::-1] * (1, -1)
        yield _stroke(_path([origin, neck]), colour, 1.1, arrows.dashed)
        yield f'<path d="{_path([tip, neck + wing, neck - wing])}z" fill="{colour}"/>'


@_layer.register
def _(lines: Lines, panel: _Panel) -> Iterator[str]:
    path = "".join(_path(panel.pixels(each)) for each in lines.paths)
    yield _stroke(path, lines.colour, lines.width, lines.dashed, lines.fill)


@_layer.register
def _(boxes: Boxes, panel: _Panel) -> Iterator[str]:
    corners = panel.pixels(boxes.bounds.reshape(-1, 2)).reshape(-1, 4).tolist()
    paths: dict[str, list[str]] = {}
    for (left, bottom, right, top), colour in zip(
        corners, each_colour(boxes.colours, len(corners)), strict=True
    ):
        paths.setdefault(colour, []).append(f"M{left} {bottom}H{right}V{top}H{left}z")
    for colour, each in paths.items():
        yield f'<path d="{"".join(each)}" fill="{colour}" shape-rendering="crispEdges"/>'


@_layer.register
def _(raster: Raster, panel: _Panel) -> Iterator[str]:
    from PIL import Image

    Image.fromarray(raster.pixels).save(png := io.BytesIO(), "png")
    encoded = base64.b64encode(png.getvalue()).decode()
    (left, bottom), (right, top) = panel.pixels(np.array([raster.lower, raster.upper]))
    yield (
        f'<image x="{left}" y="{top}" width="{right - left:.1f}" height="{bottom - top:.1f}" '
        f'preserveAspectRatio="none" href="data:image/png;base64,{encoded}"/>'
    )


def _stroke(path: str, colour: str, width: float, dashed: bool = False, fill: float = 0) -> str:
    inside = f'fill="{colour}" fill-opacity="{fill}"' if fill else 'fill="none"'
    dashes = ' stroke-dasharray="4 2.5"' if dashed else ""
    return f'<path d="{path}" {inside} stroke="{colour}" stroke-width="{width:.2f}"{dashes}/>'


def _path(points: Any) -> str:
    return "M" + " ".join(f"{value:.1f}" for value in np.ravel(points))


def _spots(panel: _Panel, language: str) -> list[Spot]:
    def measure(label: Label) -> Floats:
        return np.array([text_width(short_text(label.text, language)) * (1 + 0.1 * label.bold), 1.15 * _SIZE])

    return list(place_labels(panel.scene, panel.points, panel.size, measure))


def _labels(spots: list[Spot], panel: _Panel, language: str) -> Iterator[str]:
    for spot in spots:
        label = spot.label
        if spot.leader is not None:
            yield _stroke(_path(panel.flipped(spot.leader)), label.colour, 0.5)
        extra = f' class="label" fill="{label.colour}"' + ' font-style="italic"' * label.italic
        extra += ' font-weight="bold"' * label.bold + _HALO * spot.covers
        extra += f' font-size="{_SIZE * spot.shrink:.1f}"' if spot.shrink < 1 else ""
        x, y = panel.flipped(spot.centre)
        yield _text(x, y, short_text(label.text, language), "middle", extra)


def _legend(scene: Scene, top: float, width: float, language: str) -> tuple[list[str], float]:
    """Keys flow like words under the panel. Gives the markup, and the height at which it ends."""
    parts: list[str] = []
    x, y = 2.0, top + 9
    if heading := short_text(scene.keys_title, language):
        parts.append(_text(x, y, heading, "start", ' font-weight="bold"'))
        x += 1.1 * text_width(heading) + 8
    for key in scene.keys:
        text = short_text(key.text, language)
        indent = 19 if key.shape == "line" else 11
        if x + indent + text_width(text) > width:
            x, y = 2.0, y + 13
        parts += [*_symbol(key, x, y), _text(x + indent, y, text, "start")]
        x += indent + text_width(text) + 10
    bottom = y + 6 if scene.keys else top
    if scene.scale:
        parts += _colour_bar(scene.scale, bottom + 6, language)
        bottom += 26
    return parts, bottom


def _symbol(key: Key, x: float, y: float) -> Iterator[str]:
    if key.shape == "line":
        yield _stroke(f"M{x:.1f} {y:.1f}h16", key.colour, 1.2, key.hollow)
    else:
        centre = np.array([[x + 4, y]]).round(1)
        yield from _markers(centre, Dots(centre, key.colour, key.shape, key.radius, hollow=key.hollow))


def _colour_bar(scale: Scale, top: float, language: str) -> Iterator[str]:
    title, length, steps = short_text(scale.title, language), 140, 35
    left = 2 + text_width(title) + 10
    yield _text(2, top + 4, title, "start")
    for step, colour in enumerate(style.shades((np.arange(steps) + 0.5) / steps, scale.stops)):
        yield f'<path d="M{left + 4 * step:.1f} {top:.1f}h4.3v8h-4.3z" fill="{colour}"/>'
    for tick in round_ticks(scale.low, scale.high, 1.4 * length):
        x = left + length * (tick - scale.low) / (scale.high - scale.low)
        yield _text(x, top + 15, number_text(tick, language), "middle", f' fill="{style.MUTED}"')
