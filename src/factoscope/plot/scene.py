"""A figure as plain data. matplotlib and the page's SVG both draw from this one definition.

Positions are in the data's units and sizes in points. Texts are translated when they are drawn.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal

import numpy as np

from factoscope.core.types import Floats
from factoscope.messages import Message, say
from factoscope.plot.style import INK, MUTED
from factoscope.summary import label_text

Colours = str | np.ndarray  # one for the layer, or one for each of its members

_LONGEST_NAME = 30
LONGEST_LINE_NAME = 60  # a name at the head of a line has the margin to itself


@dataclass(frozen=True)
class Dots:
    """Markers. Labels never cover `firm` ones, and cover the others only for want of room."""

    xy: Floats
    colours: Colours
    shape: str = "circle"
    radius: float | Floats = 2.6
    opacity: float = 1.0
    hollow: bool = False
    firm: bool = False


@dataclass(frozen=True)
class Arrows:
    """Arrows from the origin, which labels never cover."""

    xy: Floats
    colours: Colours
    dashed: bool = False


@dataclass(frozen=True)
class Lines:
    """Paths, filled if `fill`, an opacity, is above zero."""

    paths: list[Floats]
    colour: str = MUTED
    width: float = 1.0
    dashed: bool = False
    fill: float = 0.0
    directed: bool = False  # whether each step bears an arrowhead at its middle


@dataclass(frozen=True)
class Boxes:
    """Rectangles, as rows of left, bottom, right and top."""

    bounds: Floats
    colours: Colours


@dataclass(frozen=True)
class Raster:
    """Rows of RGBA bytes, from the top down, stretched smoothly from one corner to the other."""

    lower: Floats
    upper: Floats
    pixels: np.ndarray


Layer = Dots | Arrows | Lines | Boxes | Raster


@dataclass(frozen=True)
class Label:
    """Text that is drawn only if it fits: `beside` its point, `outward` of an arrow's tip, as near as it
    can be to a group's `centre`, or `pinned` on the point itself."""

    x: float
    y: float
    text: object
    colour: str = INK
    place: Literal["beside", "outward", "centre", "pinned"] = "beside"
    italic: bool = False
    room: float | None = None  # the width of the bar or the cell that it must not spill from
    cloud: int | None = None  # its place in the scene's `clouds`
    radius: float = 0.0  # of a marker too large for the label to sit at the usual distance

    @property
    def bold(self) -> bool:
        return self.place == "centre"


@dataclass(frozen=True)
class Axis:
    """A scale of numbers; or, with `names`, one name at each of 0, 1, 2, … and no other tick."""

    title: str
    limits: tuple[float, float]
    names: tuple[object, ...] | None = None
    full_names: tuple[object, ...] = ()  # as they were before the scene shortened them


@dataclass(frozen=True)
class Key:
    """A line of the legend. `shape` is a marker's, or "line"; a hollow line is dashed."""

    text: object
    colour: str
    shape: str = "circle"
    hollow: bool = False
    radius: float = 3.0


@dataclass(frozen=True)
class Scale:
    """A colour bar."""

    title: object
    low: float
    high: float
    stops: tuple[str, ...]


@dataclass(frozen=True)
class Scene:
    """`size` is that of the panel alone, and `labels` come most important first.

    `clouds` are the title and the size of each cloud whose points should all be named. A narrow screen may
    squeeze the panel down to `least_width`.
    """

    title: object
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    labels: tuple[Label, ...] = ()
    keys: tuple[Key, ...] = ()
    keys_title: object = ""
    scale: Scale | None = None
    equal: bool = False
    size: tuple[float, float] = (380, 230)
    clouds: tuple[tuple[object, int], ...] = ()
    least_width: float | None = None

    def __post_init__(self) -> None:
        for name, longest in (("x", _LONGEST_NAME), ("y", LONGEST_LINE_NAME)):
            if (axis := getattr(self, name)).names and not axis.full_names:
                names = tuple(told_apart(axis.names, longest))
                object.__setattr__(self, name, replace(axis, names=names, full_names=axis.names))
        for name in ("labels", "keys"):
            own = getattr(self, name)
            pairs = zip(own, told_apart([each.text for each in own]), strict=True)
            renamed = (each if text is each.text else replace(each, text=text) for each, text in pairs)
            object.__setattr__(self, name, tuple(renamed))

    def unnamed(self, placed: Sequence[Label], language: str) -> str:
        """Says of which clouds only some points are named."""
        counts = Counter(label.cloud for label in placed)
        parts = (
            partly_named(title, say("{count:,}", count=counts[number]), say("{count:,}", count=total))
            for number, (title, total) in enumerate(self.clouds)
            if counts[number] < total
        )
        return " · ".join(label_text(part, language) for part in parts)


def partly_named(kind: object, shown: str, total: str) -> str:
    return say("{kind}: {shown} of {total} named", kind=kind, shown=shown, total=total)


def told_apart(names: Sequence[object], longest: int = _LONGEST_NAME) -> list[object]:
    """Long names that would be cut alike, as a questionnaire's are, lose the words that they share."""
    alike: dict[str, dict[str, list[str]]] = {}
    for name in names:
        for part in name if isinstance(name, tuple) else (name,):
            if isinstance(part, str) and len(part) > longest:
                alike.setdefault(short_text(part, "en", longest), {})[part] = part.split()
    cores = {}
    for group in (group for group in alike.values() if len(group) > 1):
        start, end = (_shared_start([words[::way] for words in group.values()]) for way in (1, -1))
        for text, words in group.items():
            core = " ".join(words[start : max(len(words) - end, start + 1)])
            cores[text] = f"{'…' * (start > 0)}{core}{'…' * (end > 0)}"

    def renamed(name: Any) -> Any:
        return tuple(map(renamed, name)) if isinstance(name, tuple) else cores.get(name, name)

    return list(map(renamed, names) if cores else names)


def _shared_start(sentences: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*sentences, strict=False)))


def short_text(label: object, language: str, longest: int = _LONGEST_NAME) -> str:
    """A name cut in its middle to a length that a figure can hold. A category keeps both of its parts."""
    if isinstance(label, tuple):
        return ": ".join(short_text(part, language, longest) for part in label)
    text = label_text(label, language)
    if len(text) <= longest or isinstance(label, Message):
        return text
    return f"{text[: longest * 2 // 3].rstrip()}…{text[1 - longest // 3 :].lstrip()}"


def round_ticks(low: float, high: float, length: float) -> Floats:
    """Round numbers between the limits, for an axis that is `length` points long."""
    low, high = sorted((low, high))
    rough = (high - low) / max(length / 38, 2.5)
    power = 10 ** np.floor(np.log10(rough))
    step = power * next(factor for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))
    return np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step


def number_text(value: float, language: str, spec: str = "z.10g") -> str:
    text = format(value, spec).replace("-", "−")
    return text if language == "en" else text.replace(".", ",")


def segment(x0: float, y0: float, x1: float, y1: float) -> Floats:
    return np.array([[x0, y0], [x1, y1]], float)


def each_colour(colours: Colours, count: int) -> list[str]:
    return [colours] * count if isinstance(colours, str) else colours.tolist()
