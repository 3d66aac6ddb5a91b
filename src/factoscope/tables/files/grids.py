"""Tables whose cells are all at hand as text: sheets, and files that must be turned over or cut out."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Self

import numpy as np
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, say
from factoscope.tables.files.header import find_header
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part, Unit, quoted
from factoscope.tables.files.plain_numbers import cast_plain, find_plain, text_schema
from factoscope.tables.files.preview import FEWEST_ROWS, MOST_CELLS, MOST_ROWS, Sample
from factoscope.tables.files.read_options import Options, option
from factoscope.tables.files.titles import table_start, titles_note
from factoscope.tables.files.trimming import Trimmer

MOST_TRANSPOSED_ROWS = 200_000


@dataclass(frozen=True)
class Grid:
    """Every cell as text, from row `first_row` on. `faults` tells why some columns cannot be read."""

    source: str
    cells: pl.DataFrame
    first_row: int
    marks: Marks
    notes: list[Message]
    unit: Unit = "row"
    faults: dict[int, str] = field(default_factory=dict)

    def sample(self, n_rows: int | None = None) -> Sample:
        n_rows = n_rows or int(np.clip(MOST_CELLS // max(self.cells.width, 1), FEWEST_ROWS, MOST_ROWS))
        rows = [list(row) for row in self.cells.head(n_rows).fill_null("").iter_rows()]
        return Sample.of(rows, list(range(self.first_row, self.first_row + len(rows))))

    def without_side_notes(self) -> Self:
        aside = side_notes(self.cells.select(pl.all().is_not_null()).to_numpy())
        if not aside:
            return self
        text = quoted(self.cells.to_series(aside[0]).drop_nulls()[0])
        note = say("Notes beside the table were passed over (from {text}).", text=text)
        blank = (pl.lit(None, pl.String).alias(self.cells.columns[position]) for position in aside)
        return replace(self, cells=self.cells.with_columns(blank), notes=[*self.notes, note])

    def transposed(self, options: Options) -> Self:
        """Titles and footnotes are cut off first, since they would become columns."""
        if self.faults:
            raise DataError(next(iter(self.faults.values())))
        require_transposable(self.cells.height, self.source)
        sample = self.sample()
        start = table_start(sample, options, self.source)
        above = sample[np.flatnonzero(sample.filled[:start].any(axis=1))]
        notes = [*self.notes, titles_note(above)] if len(above) else list(self.notes)
        block = Block(self.cells[start:], np.arange(start, self.cells.height) + self.first_row, self.source)
        trimmer = Trimmer(lambda: iter([replace(block, last=True)]), self.marks, True, notes)
        cells = next(trimmer.blocks()).frame.transpose()
        return replace(self, cells=cells, first_row=1, notes=notes, unit="column")


def require_transposable(n_rows: int, source: str) -> None:
    if n_rows > MOST_TRANSPOSED_ROWS:
        raise DataError(
            say(
                "{source} has more than {most_transposed_rows:,} rows, the limit for {option}. Pass a NumPy "
                "array's transpose to an estimator instead.",
                source=source,
                most_transposed_rows=MOST_TRANSPOSED_ROWS,
                option=option("transpose", True),
            )
        )


def side_notes(filled: np.ndarray) -> list[int]:
    """The columns beyond an empty one that reach over at most half as many rows as the table does."""
    counts = filled.sum(axis=0)
    runs = [list(run) for used, run in groupby(range(len(counts)), lambda j: counts[j] > 0) if used]
    heights = [np.ptp(np.flatnonzero(filled[:, run].any(axis=1))) + 1 for run in runs]
    return [j for run, height in zip(runs, heights, strict=True) if 2 * height <= counts.max() for j in run]


def open_grid(grid: Grid, options: Options) -> Part:
    grid = grid.without_side_notes()
    grid = grid.transposed(options) if options.transpose else grid
    header = find_header(grid.sample(), options, grid.source, grid.unit)
    plain = find_plain(header, grid.marks)
    body = grid.cells[header.first_line - grid.first_row :]
    body.columns = header.names
    lines = np.arange(header.first_line, header.first_line + body.height)
    notes = grid.notes + header.notes
    named = {j: name for j, name in enumerate(header.names) if name not in header.unnamed}
    faults = {named[j]: fault for j, fault in grid.faults.items() if j in named}

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        for name in faults.keys() & columns:
            raise DataError(
                say(
                    "{fault} Or leave the column out with {option}.",
                    fault=faults[name],
                    option=option("exclude", name),
                )
            )
        frame = cast_plain(body, replace(plain, names=plain.names.difference(verbatim)))
        block = Block(frame, lines, grid.source, grid.unit, last=True)
        return Trimmer(lambda: iter([block]), grid.marks, options.keep_totals, notes).blocks()

    schema = text_schema(header.names, plain.names.union(faults))
    return Part(
        grid.source,
        schema,
        [read],
        grid.marks,
        notes,
        header.label,
        header.unnamed,
        plain.integers,
        column_labels=header.column_labels,
    )


def typed_grid(part: Part) -> Grid:
    """The names and the cells of a format that stores types, with the rows' labels in front."""
    names = sorted(
        (name for name in part.schema if name not in part.on_request), key=lambda n: n != part.label
    )
    frames, n_rows = [pl.DataFrame({name: ["" if name in part.unnamed else name] for name in names})], 0
    for block in part.read(names, ()):
        require_transposable(n_rows := n_rows + block.frame.height, part.source)
        frames.append(block.frame[names].cast(pl.String))
    return Grid(part.source, pl.concat(frames).select(pl.all().replace("", None)), 0, Marks("."), part.notes)
