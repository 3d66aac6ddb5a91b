"""Delimited text. Regular stretches go through polars; the others through Python's more tolerant reader."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

import numpy as np
import polars as pl

from factoscope.core.threads import read_ahead
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.dialects import TextFile, first_rows, split_rows, text_rows
from factoscope.tables.files.grids import (
    MOST_TRANSPOSED_ROWS,
    Grid,
    open_grid,
    require_transposable,
    side_notes,
)
from factoscope.tables.files.header import Header, find_header
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part, quoted
from factoscope.tables.files.plain_numbers import PlainColumns, cast_plain, find_plain, text_schema
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import Options
from factoscope.tables.files.trimming import Trimmer, is_remark

CHUNK_BYTES = 8 << 20
# polars pays for each column of each chunk, so a wide table needs longer chunks.
_BYTES_PER_COLUMN = 4096


def open_text(origin: Origin, options: Options) -> Part:
    text, separator, records = text_rows(origin, options)
    sample, is_whole = first_rows(records)
    if len(sample) and (options.transpose or (is_whole and side_notes(sample.filled))):
        return open_grid(_grid(origin, options, _marks(sample, separator, options)), options)
    header = find_header(sample, options, origin.name, "line")
    marks = _marks(header.body, separator, options)
    plain = find_plain(header, marks, separator)
    reader = _Reader(text, separator, header.names, header.first_line, _shortest_row(header), plain)
    notes = origin.notes  # which the decoder adds to
    notes += header.notes

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        typed = replace(reader, plain=replace(plain, names=plain.names.difference(verbatim)))
        return Trimmer(typed.blocks, marks, options.keep_totals, notes).blocks()

    return Part(
        origin.name,
        text_schema(header.names, plain.names),
        [read],
        marks,
        notes,
        header.label,
        header.unnamed,
        plain.integers,
        column_labels=header.column_labels,
    )


def _marks(body: Sample, separator: str, options: Options) -> Marks:
    needed = body.decimal_marks()
    may_group = "," in needed or (separator in ";\t" and body.text.shape[1] > 1)
    return Marks.given(options) or Marks(
        min(needed) if len(needed) == 1 else None, points_may_group=may_group
    )


def _grid(origin: Origin, options: Options, marks: Marks) -> Grid:
    numbers, rows = zip(*islice(text_rows(origin, options)[2], MOST_TRANSPOSED_ROWS + 1), strict=True)
    require_transposable(len(rows), origin.name)
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    if len(rows) > 1 and len(rows[0]) == width - 1 and all(len(row) == width and row[-1] for row in rows[1:]):
        padded[0] = ["", *rows[0]]  # as R's write.table leaves it
    elif options.transpose:
        filled = [
            (number, row) for number, row in zip(numbers, rows, strict=True) if "".join(row[1:]).strip()
        ]
        usual = median(len(row) for _, row in filled) if filled else 0
        for number, row in filled[1:]:
            if 2 < len(row) != usual:
                raise DataError(
                    say(
                        "Expected {usual:g} cells on line {number} of {name}, but found {count}. Correct "
                        "that line.",
                        usual=usual,
                        number=number,
                        name=origin.name,
                        count=len(row),
                    )
                )
    cells = _as_frame([cell for row in padded for cell in row], list(map(str, range(width))))
    return Grid(origin.name, cells, numbers[0], marks, origin.notes, "line")


def _as_frame(cells: list[str], names: list[str]) -> pl.DataFrame:
    """From the cells of whole rows, one after the other."""
    flat = pl.Series(cells, dtype=pl.String)
    return _blank_to_null(
        pl.DataFrame({name: flat.gather_every(len(names), j) for j, name in enumerate(names)})
    )


def _shortest_row(header: Header) -> int:
    """The fewest cells that a row may have. One triangle of a correlation matrix may stop at the diagonal."""
    growth = np.diff(header.body.lengths[: len(header.names) - 1])
    if len(growth) and (growth == 1).all():
        return 1
    return max((j for j, name in enumerate(header.names, 1) if name not in header.unnamed), default=1)


@dataclass(frozen=True)
class _Reader:
    text: TextFile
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
            yield Block(frame, lines, self.text.origin.name, "line", last)

    def _chunks(self) -> Iterator[tuple[bytes, bool]]:
        """The lines below the header. The last chunk is never short: the table's end is judged on it."""
        size = max(CHUNK_BYTES, min(len(self.names) * _BYTES_PER_COLUMN, 16 * CHUNK_BYTES))
        above, held = self.first_line - 1, b""
        for chunk in self.text.chunks(size):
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
        if separator == b" " and (
            b"  " in chunk or b"\t" in chunk or b"\n " in chunk or chunk.startswith(b" ")
        ):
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
        records = list(
            split_rows(io.StringIO(chunk.decode(), newline="\n"), self.separator, line, self.text.origin)
        )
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
        return cast_plain(_as_frame(cells, self.names), self.plain), np.array([n for n, _ in records], int)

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
            say(
                "Put quotes around any cell that holds {separator!r}, or name every column.",
                separator=self.separator,
            )
            if len(row) > len(self.names)
            else say("The file may be cut short: complete that line, or delete it.")
        )
        return DataError(
            say(
                "Expected {count} cells on line {number} of {name}, but found {count_2}: {quoted}. {advice}",
                count=len(self.names),
                number=number,
                name=self.text.origin.name,
                count_2=len(row),
                quoted=quoted(self.separator.join(row)),
                advice=advice,
            )
        )


def _blank_to_null(frame: pl.DataFrame) -> pl.DataFrame:
    texts = [cells for cells in frame.get_columns() if cells.dtype == pl.String]
    # Many short columns are looked at in one call, since they seldom need the call for each.
    is_wide = frame.height < 10 * len(texts)
    if not texts or (is_wide and not pl.concat(texts, rechunk=True).str.contains(r"^\s|\s$|^$").any()):
        return frame
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
