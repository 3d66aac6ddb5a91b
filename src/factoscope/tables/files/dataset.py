"""The parts of one table, each opened by its format's reader."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.delimited import open_text
from factoscope.tables.files.grids import open_grid, typed_grid
from factoscope.tables.files.header import NoRowsError
from factoscope.tables.files.parts import Block, Locate, Part, Read
from factoscope.tables.files.paths import PathLike, existing_start, find_origins, format_of, unzipped
from factoscope.tables.files.read_options import Options
from factoscope.tables.files.survey_exports import with_bookkeeping


@dataclass(frozen=True)
class Dataset:
    """Parts with the same columns, in any order, read one after the other."""

    parts: list[Part]
    n_bytes: int = 0
    files: tuple[Path, ...] = ()

    @property
    def notes(self) -> list[Message]:
        return list(dict.fromkeys(note for part in self.parts for note in part.notes))

    def blocks(self, columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        for part in self.parts:
            yield from part.read(columns, verbatim)

    def join(
        self,
        columns: list[str],
        verbatim: Collection[str],
        take: Callable[[Iterator[Block]], Iterator[Block]],
    ) -> tuple[dict[str, pl.Series], Locate]:
        """Join the blocks that `take` lets through. A column that stops being plain is read again."""
        pieces: dict[str, list[pl.Series]] = {name: [] for name in columns}
        places: list[Block] = []
        for block in take(block for block in self.blocks(columns, verbatim) if block.frame.height):
            places.append(replace(block, frame=pl.DataFrame()))
            for cells in block.frame:
                if cells.name in pieces:
                    pieces[cells.name].append(cells)
        if not places:
            raise DataError(say("{source} has no rows of data.", source=self.parts[0].source))
        mixed = {name for name in pieces if len({cells.dtype == pl.String for cells in pieces[name]}) > 1}
        if mixed.difference(verbatim):
            pieces.clear()
            return self.join(columns, mixed.union(verbatim), take)
        starts = [0, *accumulate(len(block.lines) for block in places)]

        def locate(row: int) -> str:
            position = bisect_right(starts, row) - 1
            return places[position].locate(row - starts[position])

        return {name: _joined(column) for name, column in pieces.items()}, locate


def _joined(pieces: list[pl.Series]) -> pl.Series:
    if len(pieces) == 1:
        return pieces[0]
    if any(cells.dtype != pieces[0].dtype for cells in pieces):
        filled = {cells.dtype for cells in pieces if cells.count()} or {pl.String()}
        numeric = all(dtype.is_numeric() for dtype in filled)
        common = filled.pop() if len(filled) == 1 else pl.Float64() if numeric else pl.String()
        pieces = [cells.cast(common) for cells in pieces]
    return pl.concat(pieces, rechunk=False)


def open_dataset(path: PathLike, options: Options) -> Dataset:
    origins = find_origins(path)
    parts: list[Part] = []
    for origin in origins:
        try:
            inner = unzipped(origin, options.sheet)
            chosen = inner.member is not None and len(origin.members()) > 1
            part = _open_part(inner, replace(options, sheet=None) if chosen else options)
            if options.transpose and part.typed:
                part = open_grid(typed_grid(part), options)
            parts.append(with_bookkeeping(part))
        except NoRowsError:
            if not parts and origin is origins[-1]:
                raise
    if str(path) != "-" and not Path(path).expanduser().is_file():
        depth = len(existing_start(Path(path).expanduser()).parts)
        parts = [_with_folder_keys(part, Path(part.source).parts[depth:-1]) for part in parts]
    first = parts[0]
    if any(part.label != first.label for part in parts):
        # Of the slices of one frame, pandas stores an index for all but the one that starts at 0.
        parts = [_without_row_numbers(part) for part in parts]
        first = parts[0]
    for part in parts[1:]:
        if odd := sorted(part.schema.keys() ^ first.schema.keys()):
            raise DataError(
                say(
                    "{source} and {source_2} do not have the same columns: only one has {names}. Repair "
                    "that file, or move it away.",
                    source=part.source,
                    source_2=first.source,
                    names=listed(odd),
                )
            )
    sizes = (
        item.content.stat().st_size if isinstance(item.content, Path) else len(item.content)
        for item in origins
    )
    return Dataset(
        parts, sum(sizes), tuple(item.content for item in origins if isinstance(item.content, Path))
    )


def _open_part(origin: Origin, options: Options) -> Part:
    # Each format's library is imported only for a file that needs it.
    match format_of(origin):
        case "workbook":
            from factoscope.tables.files.spreadsheets import read_sheet

            return open_grid(read_sheet(origin, options), options)
        case "parquet":
            from factoscope.tables.files.parquet import open_parquet

            return open_parquet(origin, options)
        case "labelled":
            from factoscope.tables.files.spss_stata import open_labelled

            return open_labelled(origin, options)
    return open_text(origin, options)


def _without_row_numbers(part: Part) -> Part:
    if not part.typed or part.label not in part.unnamed:
        return part
    schema = {name: dtype for name, dtype in part.schema.items() if name != part.label}
    return replace(part, schema=schema, label=None)


def _with_folder_keys(part: Part, folders: tuple[str, ...]) -> Part:
    """Add a column for each folder named key=value."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    keys = {
        key: None if value == "__HIVE_DEFAULT_PARTITION__" else value
        for key, value in pairs
        if key not in part.schema
    }
    if not keys:
        return part
    constants = {key: pl.lit(value, pl.String) for key, value in keys.items()}

    def with_keys(read: Read, columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        stored = [name for name in columns if name not in keys] or list(part.schema)[:1]
        for block in read(stored, verbatim):
            yield replace(block, frame=block.frame.with_columns(**constants))

    readers: list[Read] = [partial(with_keys, read) for read in part.readers]
    return replace(part, schema=part.schema | dict.fromkeys(keys, pl.String()), readers=readers)
