"""What a worked solution is made of, whatever it is about and however it is written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from factoscope.exact.solutions.notation import Formula, Shown

if TYPE_CHECKING:
    from factoscope.plot.scene import Scene


@dataclass(frozen=True)
class Heading:
    text: str | Formula


@dataclass(frozen=True)
class Grid:
    """A header, then rows led by their labels. A cell is text, a value or a formula."""

    rows: Sequence[Sequence[Shown]]


@dataclass(frozen=True)
class Drawing:
    """A figure, whose scene is made only if it is drawn. Where it is not, its `sketch` stands for it."""

    name: str
    title: str
    scene: Callable[[str], "Scene"]
    sketch: Sequence[str] = ()


Block = Heading | Formula | Grid | Drawing | str


def labelled(
    corner: Shown, rows: Iterable[Shown], columns: Iterable[Shown], cells: Iterable[Iterable[Shown]]
) -> Grid:
    return Grid([[corner, *columns], *([label, *row] for label, row in zip(rows, cells, strict=True))])
