"""Between the reader's columns and pandas."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
from pandas.api.extensions import ExtensionArray

from factoscope.aliases import Label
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
    others, texts = {}, []
    for position, (name, cells) in enumerate(columns.items()):
        if cells.dtype.is_float() or cells.dtype.is_integer():
            dtype = pl.Float64() if cells.dtype.is_integer() and cells.has_nulls() else cells.dtype
            groups.setdefault(dtype, []).append(position)
        elif cells.dtype == pl.String:
            texts.append(position)
        else:
            others[position] = _to_array(columns[name])
    if texts:
        # One conversion, cut into columns, costs far less than one for each.
        stacked = pl.concat([columns.pop(names[position]) for position in texts]).to_pandas().values
        for rank, position in enumerate(texts):
            others[position] = stacked[rank * len(index) : (rank + 1) * len(index)]
    parts = [pd.DataFrame(others, pd.RangeIndex(len(index)), copy=False)] if others or not groups else []
    # One array for each dtype, which an analysis can then use without a copy.
    for dtype, positions in groups.items():
        values = np.empty((len(positions), len(index)), pl.Series(dtype=dtype).to_numpy().dtype)
        for row, position in zip(values, positions, strict=True):
            np.concatenate([chunk.to_numpy() for chunk in columns.pop(names[position]).get_chunks()], out=row)
        parts.append(pd.DataFrame(values.T, columns=positions, copy=False))
    frame = parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)
    if not frame.columns.is_monotonic_increasing:
        frame = frame.sort_index(axis=1)
    frame.index, frame.columns = index, pd.Index(names)
    return frame


def _to_array(cells: pl.Series) -> np.ndarray | ExtensionArray:
    if cells.dtype == pl.Categorical:
        return pd.Categorical(cells.cast(pl.String).to_pandas())
    if cells.dtype == pl.Boolean and cells.has_nulls():
        return pd.array(cells.to_list(), dtype="boolean")
    column = cells.to_pandas()
    return column.to_numpy(copy=True) if isinstance(column.dtype, np.dtype) else column.array


def column_kinds(frame: pd.DataFrame) -> dict[Label, Kind]:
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

    cells = tidy(pl.Series(name, column.astype("string")))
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
