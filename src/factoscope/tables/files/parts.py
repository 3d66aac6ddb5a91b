"""What every format hands to the reader: named columns, and blocks that know where they come from."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from factoscope.messages import Message, say
from factoscope.tables.files.numerals import Marks

BLOCK_CELLS = 4_000_000

# Gives the words for a row's position, such as "line 12 of sales.csv".
Locate = Callable[[int], str]
# What a file numbers its records by. A transposed sheet's records are its columns.
Unit = Literal["line", "row", "column"]
_UNITS = {"line": say("line"), "row": say("row"), "column": say("column")}


def position(unit: Unit, number: int, source: str) -> Message:
    return say("{unit} {number} of {source}", unit=_UNITS[unit], number=str(number), source=source)


@dataclass(frozen=True)
class Block:
    """Consecutive rows. A column is text wherever the format could not vouch for its type."""

    frame: pl.DataFrame
    lines: np.ndarray
    source: str
    unit: Unit = "row"
    last: bool = False

    def locate(self, row: int) -> str:
        return position(self.unit, self.lines[row], self.source)

    def rows(self, start: int, stop: int) -> Self:
        if (start, stop) == (0, self.frame.height):
            return self
        return replace(self, frame=self.frame[start:stop], lines=self.lines[start:stop])


Read = Callable[[list[str], Collection[str]], Iterator[Block]]


@dataclass(frozen=True)
class Part:
    """One file or sheet.

    Each of `readers` gives a run of its rows, and adds to `notes` what it passes over. `label` is the
    column that the file marks as row names, `integers` those written without decimals, and `typed` tells
    that the format stores each column's type.
    """

    source: str
    schema: dict[str, pl.DataType]
    readers: list[Read]
    marks: Marks = field(default_factory=Marks)
    notes: list[Message] = field(default_factory=list)
    label: str | None = None
    unnamed: frozenset[str] = frozenset()
    integers: frozenset[str] = frozenset()
    typed: bool = False
    on_request: frozenset[str] = frozenset()  # columns that are read only if an option names them
    categorical: frozenset[str] = frozenset()  # numbers that the file calls categories
    index_levels: tuple[str, ...] = ()  # the columns that `label` joins
    column_labels: dict[str, str] = field(default_factory=dict)
    weight: str | None = None

    def read(self, columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        """One block or more with at least these columns; the cells of `verbatim` stay as they were typed."""
        for read in self.readers:
            yield from read(columns, verbatim)


def block_rows(width: int) -> int:
    return max(BLOCK_CELLS // max(width, 4), 1024)


def add_note(notes: list[Message], note: Message) -> None:
    """Keep one copy of a note, however many times the file is read."""
    if note not in notes:
        notes.append(note)


def quoted(cell: object, most: int = 60) -> str:
    text = str(cell)
    return repr(text if len(text) <= most else f"{text[:most]}…")
