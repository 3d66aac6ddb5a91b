"""Tables read block by block, by the rules of `read_table`."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Self, Unpack

import numpy as np
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, say
from factoscope.tables.files.column_plan import make_plan, make_request
from factoscope.tables.files.column_rules import Rule, is_blank
from factoscope.tables.files.dataset import Dataset, open_dataset
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Locate, Part, block_rows
from factoscope.tables.files.paths import PathLike
from factoscope.tables.files.read_options import Kind, Options, ReadOptions

HEAD_ROWS = 1000
_JUDGED_CELLS = 500_000


class Scan:
    """A table that stays on disk. Estimators read it block by block, as many times as they need.

    Attributes
    ----------
    label : the column that names the rows, or None
    kinds : what each other column holds
    missing_codes : by column, a value of the first rows that looks like a code for a gap
    declared : the variable `labels`, and what else the file and the options say of the columns
    head : the first rows, label included, with the dtypes of every block
    files : the paths that are read
    n_bytes : their size
    """

    def __init__(self, dataset: Dataset, options: Options) -> None:
        self._dataset, self._options = dataset, options
        part = dataset.parts[0]
        request = make_request(part, options)
        self._verbatim = request.verbatim
        start, locate = dataset.join(request.read, request.verbatim, _first_blocks)
        columns = {name: (cells, locate) for name, cells in start.items()}
        blank = [name for name in request.kept if name not in part.unnamed and is_blank(columns[name][0])]
        columns |= self._first_filled(blank)
        self._plan = make_plan(part, request, columns.__getitem__)
        self._rules = self._plan.rules
        if self._plan.label in part.integers:
            # Text holds any label that comes later, and is written back as it was typed.
            self._rules = self._rules | {self._plan.label: Rule("identifier")}
        self._verbatim = frozenset(name for name, rule in self._rules.items() if rule.kind != "number")
        self._dtypes = {name: self._dtype(*columns[name]) for name in self._rules}
        self.label: str | None = self._plan.label
        self.kinds: dict[str, Kind] = self._plan.kinds
        self.missing_codes = self._plan.missing_codes
        self.declared = self._plan.declared
        self.files, self.n_bytes = dataset.files, dataset.n_bytes
        self.head = self._convert((start[name].head(HEAD_ROWS) for name in self._dtypes), locate)

    @property
    def notes(self) -> list[Message]:
        """What was passed over so far. Those about the end of a file appear once it has been read."""
        return self._dataset.notes + self._plan.notes

    def blocks(self, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows in order, with these columns or else all of `head`'s. No block is empty."""
        names = list(self._dtypes) if columns is None else match_columns(columns, self._dtypes)
        for block in self._dataset.blocks(names, self._verbatim):
            if block.frame.height:
                yield self._convert(map(block.frame.get_column, names), block.locate)

    def reread(self, exclude: Iterable[str] = (), categorical: Iterable[str] = ()) -> Self:
        """The same files and row labels, with more columns left out or read as categories."""
        given = self._options
        options = replace(
            given,
            label=False if self.label is None else given.label,
            exclude=(*given.exclude, *exclude),
            categorical=(*given.categorical, *categorical),
        )
        return type(self)(self._dataset, options)

    def pieces(self) -> list[Self]:
        """Scans that share out the rows, by the rules of this one, for workers to read apart."""
        pieces = []
        for part in self._dataset.parts:
            for read in part.readers:
                pieces.append(piece := copy(self))
                piece._dataset = Dataset([replace(part, readers=[read])])
                piece.head, piece.files = self.head.clear(), ()
        return pieces

    def __repr__(self) -> str:
        return f"Scan({self._dataset.parts[0].source!r}, {len(self.kinds):,} columns, {self.n_bytes:,} bytes)"

    def _first_filled(self, names: list[str]) -> dict[str, tuple[pl.Series, Locate]]:
        """Read on, as far as needed, for the columns that start empty."""
        found: dict[str, tuple[pl.Series, Locate]] = {}
        for block in self._dataset.blocks(names, self._verbatim) if names else ():
            for name in names:
                if name not in found and not is_blank(cells := block.frame[name]):
                    found[name] = cells.filter(cells.is_not_null()), _among_filled(cells, block.locate)
            if len(found) == len(names):
                break
        return found

    def _dtype(self, cells: pl.Series, locate: Locate) -> pl.DataType:
        """One dtype that holds the column's values in every file."""
        rule = self._rules[cells.name]
        dtype = rule.convert(cells.head(1), locate).dtype
        stored = {part.schema[cells.name] for part in self._dataset.parts} - {pl.Null()}
        if rule.kind in ("number", "empty"):
            return dtype if stored == {dtype} else pl.Float64()
        if stored == {dtype} or rule.flags or rule.order or dtype.is_temporal():
            return dtype
        return dtype if isinstance(dtype, pl.Enum) and self._ordered_alike(cells) else pl.String()

    def _ordered_alike(self, cells: pl.Series) -> bool:
        """A Parquet file's schema tells that levels are ordered, but only its rows tell how."""
        starts = (next(part.read([cells.name], ())).frame[cells.name] for part in self._dataset.parts)
        return all(start.dtype == cells.dtype for start in starts if start.count())

    def _convert(self, raw: Iterable[pl.Series], locate: Locate) -> pl.DataFrame:
        columns = []
        for cells in raw:
            name = cells.name
            cells = self._rules[name].convert(cells, locate)
            try:
                columns.append(cells if cells.dtype == self._dtypes[name] else cells.cast(self._dtypes[name]))
            except pl.exceptions.PolarsError as error:
                raise DataError(
                    say(
                        "Column {name!r} holds {dtype} from {place}, but {dtype_2} before. Save it with "
                        "one type.",
                        name=name,
                        dtype=cells.dtype,
                        place=locate(0),
                        dtype_2=self._dtypes[name],
                    )
                ) from error
        return pl.DataFrame(columns)


def _first_blocks(blocks: Iterator[Block]) -> Iterator[Block]:
    """Enough to judge the columns by, even when the first files are tiny."""
    n_cells = 0
    for block in blocks:
        yield block
        if (n_cells := n_cells + block.frame.height * block.frame.width) >= _JUDGED_CELLS:
            return


def _among_filled(cells: pl.Series, locate: Locate) -> Locate:
    rows = cells.is_not_null().arg_true()
    return lambda row: locate(rows[row])


def scan_table(path: PathLike, **options: Unpack[ReadOptions]) -> Scan:
    """Open a CSV or Parquet file, a folder or a pattern without loading it, with `read_table`'s options.

    >>> scan = scan_table("examples/spotify.csv")
    >>> scan.label, sum(block.height for block in scan.blocks(["energy"]))
    ('track_name', 263)
    """
    given = Options.parse(options)
    return Scan(open_dataset(path, given), given)


def scan_frame(frame: pl.LazyFrame, **options: Unpack[ReadOptions]) -> Scan:
    """Read a polars query block by block. As for a frame in memory, no column is a label unless asked.

    >>> scan_frame(pl.LazyFrame({"size": [1.5, 2.5], "sex": ["f", "m"]}), categorical="sex").kinds
    {'size': 'number', 'sex': 'category'}
    """
    source = "the LazyFrame"

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        start, size = 1, block_rows(len(columns))
        try:
            for batch in frame.select(pl.selectors.by_name(columns)).collect_batches(chunk_size=size):
                yield Block(batch, np.arange(start, start + batch.height), source)
                start += batch.height
        except (pl.exceptions.PolarsError, OSError) as error:
            raise DataError(say("The LazyFrame cannot be computed: {error}", error=error)) from error

    given = Options.parse({"label": False, **options})
    part = Part(source, dict(frame.collect_schema()), [read], Marks.given(given) or Marks(), typed=True)
    return Scan(Dataset([part]), given)
