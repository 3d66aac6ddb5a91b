"""Delimited text. Regular stretches go through polars; the others through Python's more tolerant reader."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median

import numpy as np
import polars as pl

from factoscope.core.threads import read_ahead
from factoscope.errors import DataError
from factoscope.tables.files.byte_streams import Origin, whole_lines
from factoscope.tables.files.header import Header, find_header
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part, quoted
from factoscope.tables.files.plain_numbers import PlainColumns, cast_plain, find_plain, text_schema
from factoscope.tables.files.preview import Sample, is_enough
from factoscope.tables.files.read_options import Options, option
from factoscope.tables.files.trimming import Trimmer, is_remark

CHUNK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 20
# In order of preference: a comma is the likeliest to stand inside a cell.
_SEPARATORS = "\t;|,"
# polars pays for each column of each chunk, so a wide table needs longer chunks.
_BYTES_PER_COLUMN = 4096


def sample_text(origin: Origin, options: Options, whole: bool = False) -> tuple[Sample, str]:
    """The first rows of a text file, and its separator. `whole` takes as many rows however wide they are."""
    chunks = whole_lines(origin, options.encoding, _SAMPLE_BYTES)
    lines: Iterator[str] = chain.from_iterable(io.StringIO(chunk.decode(), newline="\n") for chunk in chunks)
    first = next(lines, "")
    declared = re.fullmatch(r'(?i)"?sep=(.)"?[,;\t]*\s*', first, re.ASCII)
    skipped = max(options.skip_rows or 0, bool(declared))
    lines = islice(chain([first], lines), skipped, None)
    start = list(islice(lines, 100))
    if re.search("[\x01-\x08\x0e-\x19].*[\x01-\x08\x0e-\x19]", "".join(start[:10])[:1000], re.DOTALL):
        raise DataError(f"{origin.name} is not a table in CSV, Excel, ODS, Parquet, SPSS or Stata format.")
    separator = options.separator or (
        declared[1] if declared and declared[1].isascii() else _sniff(start, origin)
    )
    rows, numbers, n_cells = [], [], 0
    for number, row in _records(chain(start, lines), separator, skipped + 1, origin):
        rows.append(row)
        numbers.append(number)
        n_cells += len(row)
        if is_enough(len(rows), 0 if whole else n_cells):
            break
    return Sample.of(rows, numbers), separator


def _sniff(lines: list[str], origin: Origin) -> str:
    """Show the sniffer the separators of the table's own rows: titles have few, and quoted text has none."""
    rows = [row for row in re.sub(r'"[^"]*"', "x", "".join(lines)).split("\n") if row.strip()]
    counts = [sum(map(row.count, _SEPARATORS)) for row in rows]
    if sum(map(bool, counts[len(rows) // 2 :])) * 6 <= len(rows):
        spaced = sum(bool(re.search(r"\S +[-+]?[\d.]|^x +x", row)) for row in rows)
        return " " if spaced * 2 > len(rows) else "\t"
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
            f"The lines of {origin.name} share no separator. Give it, as in {option('separator', ';')}."
        ) from None


def _records(
    lines: Iterator[str], separator: str, number: int, origin: Origin
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line.strip() + "\n" if separator == " " else line)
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
            f"A quote is left open, or a cell is too long, on line {number} of {origin.name}: "
            f"{quoted(taken[0].strip())}. Close or remove the quote."
        ) from None


def open_text(origin: Origin, options: Options) -> Part:
    sample, separator = sample_text(origin, options)
    header = find_header(sample, options, origin.name, "line")
    needed = header.body.decimal_marks()
    may_group = "," in needed or (separator in ";\t" and len(header.names) > 1)
    guessed = Marks(min(needed) if len(needed) == 1 else None, points_may_group=may_group)
    marks = Marks.given(options) or guessed
    plain = find_plain(header, marks, separator)
    shortest = _shortest_row(header)
    reader = _Reader(origin, options.encoding, separator, header.names, header.first_line, shortest, plain)

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        typed = replace(reader, plain=replace(plain, names=plain.names.difference(verbatim)))
        return Trimmer(typed.blocks, marks, options.keep_totals, header.notes).blocks()

    schema = text_schema(header.names, plain.names)
    return Part(
        origin.name, schema, [read], marks, header.notes, header.label, header.unnamed, plain.integers
    )


def _shortest_row(header: Header) -> int:
    """The fewest cells that a row may have. One triangle of a correlation matrix may stop at the diagonal."""
    growth = np.diff(header.body.lengths[: len(header.names) - 1])
    if len(growth) and (growth == 1).all():
        return 1
    return max((j for j, name in enumerate(header.names, 1) if name not in header.unnamed), default=1)


@dataclass(frozen=True)
class _Reader:
    origin: Origin
    encoding: str | None
    separator: str
    names: list[str]
    first_line: int
    shortest: int
    plain: PlainColumns

    def blocks(self) -> Iterator[Block]:
        line = self.first_line
        for chunk, last in read_ahead(self._chunks()):
            frame = self._parse_regular(chunk)
            if frame is None:
                frame, lines = self._parse_irregular(chunk, line, last)
                line += chunk.count(b"\n")
            else:
                lines = np.arange(line, line + frame.height)
                line += frame.height
            yield Block(frame, lines, self.origin.name, "line", last)

    def _chunks(self) -> Iterator[tuple[bytes, bool]]:
        """The lines below the header. The last chunk is never short: the table's end is judged on it."""
        size = max(CHUNK_BYTES, min(len(self.names) * _BYTES_PER_COLUMN, 16 * CHUNK_BYTES))
        above, held = self.first_line - 1, b""
        for chunk in whole_lines(self.origin, self.encoding, size):
            if above:
                *passed, chunk = chunk.split(b"\n", above)
                above -= len(passed)
            if held and len(chunk) * 4 > size:
                yield held, False
                held = b""
            held += chunk
        yield held, True

    def _parse_regular(self, chunk: bytes) -> pl.DataFrame | None:
        """Parse rows that are one line each and as long as the header; give None for any others."""
        separator, has_quotes = self.separator.encode(), b'"' in chunk
        if has_quotes and re.search(rb' "(?<![^\s%s] ")' % re.escape(separator), chunk) and separator != b" ":
            return None
        if separator == b" " and (b"  " in chunk or b"\n " in chunk or chunk.startswith(b" ")):
            return None
        try:
            frame = self._parse_numbers(chunk)
            if frame is None:
                frame = cast_plain(_blank_to_null(self._read_csv(chunk, ())), self.plain)
        except pl.exceptions.PolarsError:
            return None
        if has_quotes and frame.height != chunk.count(b"\n"):
            return None
        # polars pads a short row without a word.
        if frame[self.names[self.shortest - 1]].has_nulls():
            inside = sum(
                cells.str.count_matches(self.separator, literal=True).sum()
                for cells in frame
                if has_quotes and cells.dtype == pl.String
            )
            if chunk.count(separator) - inside != frame.height * (frame.width - 1):
                return None
        return frame

    def _parse_numbers(self, chunk: bytes) -> pl.DataFrame | None:
        plain = self.plain
        # Even with a decimal comma, polars would read the 1.234 that means a thousand and more as a decimal.
        if plain.decimal == "," and re.search(rb"\.(?<=\d\.)\d", chunk):
            return None
        with suppress(pl.exceptions.ComputeError):
            frame = self._read_csv(chunk, plain.names, plain.missing)
            if not plain.missing:
                return _blank_to_null(frame)
            # NA can be a real level of a text column, and a row of NA is not an empty row.
            if texts := [cells.name for cells in frame if cells.dtype == pl.String and cells.has_nulls()]:
                frame = frame.with_columns(self._read_csv(chunk, (), columns=texts))
            if not frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
                return _blank_to_null(frame)
        return None

    def _read_csv(
        self,
        chunk: bytes,
        numeric: Collection[str],
        missing: Collection[str] = (),
        columns: Collection[str] = (),
    ) -> pl.DataFrame:
        return pl.read_csv(
            chunk,
            has_header=False,
            separator=self.separator,
            schema=text_schema(self.names, numeric),
            columns=[self.names.index(name) for name in columns] or None,
            null_values=list(missing) or None,
            decimal_comma=self.plain.decimal == ",",
        )

    def _parse_irregular(self, chunk: bytes, line: int, last: bool) -> tuple[pl.DataFrame, np.ndarray]:
        width = len(self.names)
        records = list(_records(io.StringIO(chunk.decode(), newline="\n"), self.separator, line, self.origin))
        end = self._remarks_start([row for _, row in records]) if last else len(records)
        cells: list[str] = []
        for position, (number, row) in enumerate(records):
            if len(row) != width:
                if position >= end and row:
                    row = [self.separator.join(row)]
                elif "".join(row[width:]).strip() or (len(row) < self.shortest and "".join(row).strip()):
                    raise self._ragged(number, row)
                row = row[:width] + [""] * (width - len(row))
            cells += row
        flat = pl.Series(cells, dtype=pl.String)
        frame = pl.DataFrame({name: flat.gather_every(width, j) for j, name in enumerate(self.names)})
        return cast_plain(_blank_to_null(frame), self.plain), np.array([number for number, _ in records], int)

    def _remarks_start(self, rows: list[list[str]]) -> int:
        """The first of the last rows that are short because they are remarks, not because they were cut."""
        end = len(rows)
        for position in reversed(range(1, len(rows))):
            text = self.separator.join(rows[position]).strip()
            if len(rows[position]) >= self.shortest:
                break
            apart = not "".join(rows[position - 1]).strip() and not re.search(r"\d$", text)
            if apart or (is_remark(text) and (len(rows[position]) == 1 or is_remark(rows[position][0]))):
                end = position
        return end

    def _ragged(self, number: int, row: list[str]) -> DataError:
        advice = (
            f"Put quotes around any cell that holds {self.separator!r}, or name every column."
            if len(row) > len(self.names)
            else "The file may be cut short: complete that line, or delete it."
        )
        return DataError(
            f"Expected {len(self.names)} cells on line {number} of {self.origin.name}, but found {len(row)}: "
            f"{quoted(self.separator.join(row))}. {advice}"
        )


def _blank_to_null(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    return (
        frame.with_columns(text.str.strip_chars().replace("", None)) if pl.String in frame.dtypes else frame
    )
