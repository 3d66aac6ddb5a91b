"""Whole tables, in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd
import polars as pl

from factoscope.errors import DataError, warn
from factoscope.messages import Message, say
from factoscope.tables.files.column_plan import make_plan, make_request
from factoscope.tables.files.column_rules import Rule
from factoscope.tables.files.dataset import open_dataset
from factoscope.tables.files.dialects import sample_text
from factoscope.tables.files.numerals import read_numbers
from factoscope.tables.files.pandas_columns import to_pandas
from factoscope.tables.files.parts import Block
from factoscope.tables.files.paths import PathLike, find_origins, format_of, natural_order
from factoscope.tables.files.preview import MOST_ROWS
from factoscope.tables.files.read_options import Kind, Options, ReadOptions, option
from factoscope.tables.files.titles import table_start

MOST_CELLS = 1_000_000_000


@dataclass(frozen=True)
class LoadedTable:
    """A table, the name of the column that became its index, what each other column holds, and the notes."""

    frame: pd.DataFrame
    label: str | None
    kinds: dict[str, Kind]
    notes: list[Message]
    missing_codes: dict[str, float]  # by column, a value that looks like a code for a gap


def read_table(path: PathLike, **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """Read CSV or other text (gzip and zip too), Excel, ODS, Parquet, SPSS or Stata; "-" is standard input.

    The column that names the rows becomes the index. What is passed over is told in a `DataWarning`, and
    what could be read in two ways is refused. Each option overrides a guess. A list of columns may
    hold a range, `"q1..q9"`, or a pattern, `"q*"`. Question texts and variable labels are kept in the
    frame's `attrs["labels"]`.

    Parameters
    ----------
    sheet : name, or number from 1
    separator, decimal, thousands, encoding : str
    header : bool
        Whether the table's first row names the columns.
    header_rows : int
        The number of rows in a header that has several, or merged cells.
    skip_rows : int
        The number of lines above the table.
    transpose : bool
        The file has its variables in rows, and its observations in columns.
    label : name, or False for none
    categorical, numeric : names
        Columns to read as categories, or as numbers, whatever they look like.
    columns, exclude : names
        Columns to read, or to leave out. The cells of a column that is left out are never refused.
    missing_values : list, or dict by column
        More cells to read as missing; `"rooms=99"` is for one column.
    answers : list
        The words of a scale, lowest first. Columns that hold them become ordered categories.
    keep_totals : bool
        Keep rows and columns that look like totals.
    day_first : bool
        Whether 01/02/2024 is the first of February.

    Examples
    --------
    >>> tracks = read_table("examples/spotify.csv", columns=["Energy", "tempo"])
    >>> tracks.index.name, list(tracks.columns)
    ('track_name', ['energy', 'tempo'])
    """
    table = load_table(path, **options)
    warn(table.notes)
    return table.frame


def load_table(path: PathLike, **options: Unpack[ReadOptions]) -> LoadedTable:
    """As `read_table`, but return the notes and the kind of each column, and issue no warning.

    >>> load_table("examples/spotify.csv").kinds["track_artist"]
    'category'
    """
    given = Options.parse(options)
    dataset = open_dataset(path, given)
    part = dataset.parts[0]
    request = make_request(part, given)
    levels = [name for name in part.index_levels if name not in request.read]
    columns, locate = dataset.join(request.read + levels, request.verbatim, _within_limit)
    plan = make_plan(part, request, lambda name: (columns[name], locate))

    stored = {name: columns[name] for name in part.index_levels}
    for name, rule in plan.rules.items():
        if name in plan.unchanged:
            continue
        typed = name in part.integers or columns[name].dtype == pl.String
        cells = rule.convert(columns[name], locate)
        cells = _whole_numbers(cells) if typed else cells
        columns[name] = _ordered_levels(cells, rule) if name in request.verbatim else cells
    values = {name: columns.pop(name) for name in plan.kinds}
    if not values:
        raise DataError(
            say(
                "{source} has no column besides its row labels. If that is wrong, give the separator, as in "
                "{option}, or use --no-label (label=False).",
                source=part.source,
                option=option("separator", ";"),
            )
        )
    index = pd.RangeIndex(len(next(iter(values.values()))))
    if stored and plan.label == part.label:
        names = [None if name in part.unnamed else name for name in stored]
        index = pd.MultiIndex.from_arrays([cells.to_pandas() for cells in stored.values()], names=names)
    elif plan.label is not None:
        labels = columns[plan.label]
        labels = labels.fill_null("") if labels.dtype == pl.String else labels
        index = pd.Index(labels.to_pandas()).rename(None if plan.label in part.unnamed else plan.label)
    frame = to_pandas(values, index)
    frame.attrs = plan.declared.as_attrs()
    return LoadedTable(frame, plan.label, plan.kinds, dataset.notes + plan.notes, plan.missing_codes)


def _within_limit(blocks: Iterator[Block]) -> Iterator[Block]:
    n_cells = 0
    for block in blocks:
        if (n_cells := n_cells + block.frame.height * block.frame.width) > MOST_CELLS:
            raise DataError(
                say(
                    "{source} takes the table past {most_cells:,} cells, the limit for memory. Read it "
                    "block by block with scan_table.",
                    source=block.source,
                    most_cells=MOST_CELLS,
                )
            )
        yield block


def _whole_numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.Float64 or cells.has_nulls():
        return cells
    values = cells.to_numpy()
    whole = (np.abs(values) <= 2**53).all() and (np.rint(values) == values).all()
    return pl.Series(cells.name, values.astype(np.int64)) if whole else cells


def _ordered_levels(cells: pl.Series, rule: Rule) -> pl.Series:
    """Levels that the user called categories, with codes in the order of their numbers."""
    if cells.dtype != pl.String:
        return cells
    levels = cells.drop_nulls().unique().sort()
    by_number = levels.gather(read_numbers(levels).with_mark(rule.marks.decimal).arg_sort(nulls_last=True))
    return cells.cast(pl.Enum(by_number if rule.codes else sorted(levels, key=natural_order)))


def read_cells(path: PathLike, **options: Unpack[ReadOptions]) -> list[list[str]]:
    """The cells of a small text file or workbook as typed, without titles and empty rows or columns.

    >>> read_cells("examples/maternal.csv")[1]
    ['13.6', '51.62', '25.72', '6.55', '89.5']
    """
    given = Options.parse(options)
    origin, *others = find_origins(path)
    form = format_of(origin)
    if others or form not in ("text", "workbook"):
        raise DataError(say("{path} is not one CSV file or workbook. Save the table as one.", path=path))
    if form == "text":
        sample = sample_text(origin, given)
    else:
        from factoscope.tables.files.spreadsheets import read_sheet

        sample = read_sheet(origin, given).sample(MOST_ROWS)
    if len(sample) >= MOST_ROWS:
        raise DataError(
            say(
                "{name} has {most_rows:,} rows or more, too many to read cell by cell.",
                name=origin.name,
                most_rows=MOST_ROWS,
            )
        )
    table = sample[table_start(sample, given, origin.name) :]
    return table.text[table.filled.any(axis=1)][:, table.filled.any(axis=0)].tolist()
