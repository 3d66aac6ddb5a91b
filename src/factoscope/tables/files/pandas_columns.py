"""Between the reader's columns and pandas."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from pandas.api.internals import create_dataframe_from_blocks

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files.codes import are_text_codes
from factoscope.tables.files.column_rules import find_rule
from factoscope.tables.files.identifiers import is_counter, is_named_identifier
from factoscope.tables.files.numerals import Marks, is_missing, read_numbers, tidy
from factoscope.tables.files.read_options import Kind, Options


def to_pandas(columns: dict[str, pl.Series], index: pd.Index) -> pd.DataFrame:
    """Move the columns into a frame, emptying `columns` so that the numbers are never held twice."""
    names = list(columns)
    groups: dict[pl.DataType, list[int]] = {}
    blocks, texts = [], []
    for position, (name, cells) in enumerate(columns.items()):
        if cells.dtype.is_float() or cells.dtype.is_integer():
            dtype = pl.Float64() if cells.dtype.is_integer() and cells.has_nulls() else cells.dtype
            groups.setdefault(dtype, []).append(position)
        elif cells.dtype == pl.String:
            texts.append(position)
        else:
            blocks.append((_to_array(columns[name]), np.array([position])))
    if texts:
        # One conversion, cut into columns, costs far less than one for each.
        stacked = pl.concat([columns.pop(names[position]) for position in texts]).to_pandas()
        cells_of = stacked.to_numpy(copy=True)[np.newaxis] if stacked.dtype == object else stacked.array
        for rank, position in enumerate(texts):
            rows = slice(rank * len(index), (rank + 1) * len(index))
            blocks.append(
                (cells_of[:, rows] if stacked.dtype == object else cells_of[rows], np.array([position]))
            )
    # One array for each dtype, which an analysis can then use without a copy.
    for dtype, positions in groups.items():
        values = np.empty((len(positions), len(index)), pl.Series(dtype=dtype).to_numpy().dtype)
        for row, position in zip(values, positions, strict=True):
            np.concatenate([chunk.to_numpy() for chunk in columns.pop(names[position]).get_chunks()], out=row)
        blocks.append((values, np.array(positions)))
    return create_dataframe_from_blocks(blocks, index, pd.Index(names))


def _to_array(cells: pl.Series) -> Any:
    if cells.dtype == pl.Categorical:
        return pd.Categorical(cells.cast(pl.String).to_pandas())
    if cells.dtype == pl.Boolean and cells.has_nulls():
        return pd.array(cells.to_list(), dtype="boolean")
    column = cells.to_pandas()
    return column.to_numpy(copy=True)[np.newaxis] if isinstance(column.dtype, np.dtype) else column.array


def column_kinds(frame: pd.DataFrame) -> dict[Any, Kind]:
    """What each column of a frame holds. A column of text that is really numbers is refused.

    >>> column_kinds(pd.DataFrame({"id": [7, 3, 5], "size": [1.5, 2.0, 1.5], "sex": ["f", "m", "f"]}))
    {'id': 'identifier', 'size': 'number', 'sex': 'category'}
    """
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise DataError(
            say("The column name {name!r} stands more than once. Give each column its own name.", name=name)
        )
    return {
        name: _kind(column, position == 0, frame) for position, (name, column) in enumerate(frame.items())
    }


def _numeric_columns(frame: pd.DataFrame) -> Iterator[pl.Series]:
    for _, column in frame.head(2000).select_dtypes("number", exclude="timedelta").items():
        yield pl.Series(column.to_numpy(float, na_value=np.nan))


def _kind(column: pd.Series, first: bool, frame: pd.DataFrame) -> Kind:
    if column.isna().to_numpy().all():
        return "empty"
    content = pd.api.types.infer_dtype(column)
    if content in ("categorical", "boolean", "interval"):
        return "category"
    if content.startswith(("date", "time", "period")):
        return "date"
    name = str(column.name)
    if content in ("integer", "floating", "mixed-integer-float", "decimal"):
        numbers = pl.Series(name, column.to_numpy(float, na_value=np.nan))
        counts = is_named_identifier(numbers, first) or is_counter(numbers, first, _numeric_columns(frame))
        return "identifier" if counts else "number"

    cells = tidy(pl.Series(name, column.astype("str")))
    kind = find_rule(
        cells, lambda row: say("row {label}", label=str(column.index[row])), Marks(), Options(), first
    ).kind
    if kind != "number":
        return kind
    if are_text_codes(cells.filter(~is_missing(cells))):
        return "category"
    if is_named_identifier(read_numbers(cells).point.alias(name), first):
        return "identifier"
    raise DataError(
        say(
            "Column {name!r} holds numbers stored as text. Convert it with pandas.to_numeric, or with "
            "astype('category') if they are codes.",
            name=name,
        )
    )
