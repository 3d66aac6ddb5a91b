"""How a text file splits into cells: its separator, and its quotes."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files.byte_streams import Origin, whole_lines
from factoscope.tables.files.parts import quoted
from factoscope.tables.files.preview import Sample, is_enough
from factoscope.tables.files.read_options import Options, option

_SAMPLE_BYTES = 1 << 20
# In order of preference: a comma is the likeliest to stand inside a cell.
_SEPARATORS = "\t;|,"
_WRAPPED = re.compile(rb'(?m)^"((?:[^"\n]|"")*+)"[,;]*$')
# Numbers that spaces keep apart, which "1 234 567" is not.
_ALIGNED = re.compile(r"[\d.] {2,}[-+]?[\d.]+ +[-+]?[\d.]|\.\d+ +[-+]?[\d.]+ +[-+]?\d")


@dataclass(frozen=True)
class TextFile:
    """A text file. `wrapped` tells that a spreadsheet took each line for one cell, and quoted it."""

    origin: Origin
    encoding: str | None
    wrapped: bool = False

    def chunks(self, size: int) -> Iterator[bytes]:
        for chunk in whole_lines(self.origin, self.encoding, size):
            yield _WRAPPED.sub(lambda line: line[1].replace(b'""', b'"'), chunk) if self.wrapped else chunk

    def lines(self, skipped: int) -> Iterator[str]:
        pieces = (io.StringIO(chunk.decode(), newline="\n") for chunk in self.chunks(_SAMPLE_BYTES))
        return islice(chain.from_iterable(pieces), skipped, None)


def text_rows(origin: Origin, options: Options) -> tuple[TextFile, str, Iterator[tuple[int, list[str]]]]:
    """How a file is written, its separator, and its rows with their line numbers."""
    text = TextFile(origin, options.encoding)
    lines = text.lines(0)
    first = next(lines, "")
    declared = re.fullmatch(r'(?i)"?sep=(.)"?[,;\t]*\s*', first, re.ASCII)
    skipped = max(options.skip_rows or 0, bool(declared))
    lines = islice(chain([first], lines), skipped, None)
    start = list(islice(lines, 100))
    if re.search("[\x01-\x08\x0e-\x19].*[\x01-\x08\x0e-\x19]", "".join(start[:10])[:1000], re.DOTALL):
        raise DataError(
            say("{name} is not a table in CSV, Excel, ODS, Parquet, SPSS or Stata format.", name=origin.name)
        )
    if _are_wrapped(start):
        text = replace(text, wrapped=True)
        lines = text.lines(skipped)
        start = list(islice(lines, 100))
    separator = options.separator or (
        declared[1] if declared and declared[1].isascii() else _sniff(start, origin)
    )
    return text, separator, split_rows(chain(start, lines), separator, skipped + 1, origin)


def _are_wrapped(lines: list[str]) -> bool:
    """Whether lines that are one quoted cell each hold about as many separators as a header does."""
    rows = [line.encode() for line in lines if line.strip()]
    inside = [found[1] for row in rows if row[:1] == b'"' and (found := _WRAPPED.match(row))]
    return any(
        (counts := [cells.count(mark) for cells in inside])
        and min(counts[len(counts) // 2 :]) >= max(row.count(mark) for row in rows[:3]) * 0.5 > 0
        and (mark in rows[0] or counts[-1] > 1)
        and (len(inside) * 2 > len(rows) or min(counts) >= max(2, rows[0].count(mark)))
        for mark in map(str.encode, _SEPARATORS)
    )


def first_rows(records: Iterator[tuple[int, list[str]]], whole: bool = False) -> tuple[Sample, bool]:
    """The first rows, and whether they are all. `whole` takes as many rows however wide they are."""
    rows, numbers, n_cells = [], [], 0
    for number, row in records:
        rows.append(row)
        numbers.append(number)
        n_cells += len(row)
        if is_enough(len(rows), 0 if whole else n_cells):
            return Sample.of(rows, numbers), False
    return Sample.of(rows, numbers), True


def sample_text(origin: Origin, options: Options) -> Sample:
    """The first rows of a text file, however wide they are."""
    return first_rows(text_rows(origin, options)[2], whole=True)[0]


def _sniff(lines: list[str], origin: Origin) -> str:
    """Show the sniffer the separators of the table's own rows: titles have few, and quoted text has none."""
    rows = [row for row in re.sub(r'"[^"]*"', "x", "".join(lines)).split("\n") if row.strip()]
    counts = [sum(map(row.count, _SEPARATORS)) for row in rows]
    if sum(map(bool, counts[len(rows) // 2 :])) * 6 <= len(rows):
        spaced = sum(bool(re.search(r"\S +[-+]?[\d.]|^x +x", row)) for row in rows)
        return " " if spaced * 2 > len(rows) else "\t"
    if 2 * sum(bool(_ALIGNED.search(row)) and not re.search("[;|,]", row) for row in rows) > len(rows):
        return " "
    usual = median(filter(None, counts))
    marks = [set(_SEPARATORS).intersection(row) for row in rows]
    dense = [position for position, count in enumerate(counts) if count * 2 > usual]
    # The header has fewer than the rows below it when their cells hold some.
    if dense[0] and set() < marks[dense[0] - 1] < marks[dense[0]]:
        dense.insert(0, dense[0] - 1)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        seen = "\n".join("x" + "".join(sorted(marks[position])) for position in dense)
        return sniffer.sniff(seen, _SEPARATORS).delimiter
    except csv.Error:
        raise DataError(
            say(
                "The lines of {name} share no separator. Give it, as in {option}.",
                name=origin.name,
                option=option("separator", ";"),
            )
        ) from None


def split_rows(
    lines: Iterator[str], separator: str, number: int, origin: Origin
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line.strip().replace("\t", " ") + "\n" if separator == " " else line)
            yield taken[-1]

    try:
        for row in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1 or (row and row[-1].endswith("\n")):
                # A quote left open would swallow the rows below it.
                list(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, row
            number += len(taken)
            taken.clear()
    except csv.Error:
        raise DataError(
            say(
                "A quote is left open, or a cell is too long, on line {number} of {name}: {quoted}. Close "
                "or remove the quote.",
                number=number,
                name=origin.name,
                quoted=quoted(taken[0].strip()),
            )
        ) from None
