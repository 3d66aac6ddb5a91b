"""What a worked solution is made of, whatever it is about and however it is written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from factoscope.exact.solutions.notation import Formula, Shown


@dataclass(frozen=True)
class Heading:
    text: str | Formula


@dataclass(frozen=True)
class Grid:
    """A header, then rows led by their labels. A cell is text, a value or a formula."""

    rows: Sequence[Sequence[Shown]]


Block = Heading | Formula | Grid | str


def labelled(
    corner: Shown, rows: Iterable[Shown], columns: Iterable[Shown], cells: Iterable[Iterable[Shown]]
) -> Grid:
    return Grid([[corner, *columns], *([label, *row] for label, row in zip(rows, cells, strict=True))])
