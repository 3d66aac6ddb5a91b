"""polars frames, and through narwhals those of Arrow and other libraries."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from factoscope.aliases import Label
from factoscope.core.numbers import ALL, Array, Numbers, as_slice, columnar_rows, join_columns
from factoscope.core.types import Floats, Integers, Tile
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.arrow import index_columns, pandas_index, to_polars
from factoscope.tables.frames import Frame, Kind, Levels, PandasFrame, plain_levels, sort_levels

_NOT_IN_NUMPY = (pl.Decimal, pl.Null, pl.Int128, pl.UInt128, pl.Boolean)


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame, label: str | None = None) -> None:
        self._label = frame[label] if label is not None and label in frame.columns else None
        self.frame = frame if self._label is None else frame.drop(self._label.name)
        self.n_rows, self.names = frame.height, pd.Index(self.frame.columns, dtype=object)
        types = list(map(type, self.frame.dtypes))
        distinct = {kind: int(_kind(kind)) for kind in set(types)}
        self.kinds = np.array([distinct[kind] for kind in types], int)
        self._has_odd_type = not distinct.keys().isdisjoint(_NOT_IN_NUMPY)

    @staticmethod
    def of(data: Any) -> "PolarsFrame":
        if isinstance(data, pl.DataFrame):
            return PolarsFrame(data)
        if isinstance(data, pa.Table | pa.RecordBatch):
            return ArrowFrame(data)
        try:
            return PolarsFrame(nw.from_native(data, eager_only=True).to_polars())
        except TypeError:
            raise DataError(say("Expected a table, not a {name}.", name=type(data).__name__)) from None

    @property
    def labels(self) -> pd.Index:
        if self._label is None:
            return super().labels
        labels = pd.Index(self._label.to_pandas())
        return labels.rename(None) if self._label.name.startswith("__index_level_") else labels

    def numbers(self, columns: Integers) -> Numbers:
        if not len(columns):
            return join_columns([], self.n_rows)
        if (self.kinds[columns] > Kind.FLAG).any():
            converted = PandasFrame(self.frame[:, columns.tolist()].to_pandas())
            return converted.numbers(np.arange(len(columns)))
        whole = as_slice(columns) == slice(0, len(self.names))
        frame = self.frame if whole else self.frame[:, columns.tolist()]
        if self._has_odd_type and any(type(dtype) in _NOT_IN_NUMPY for dtype in frame.dtypes):
            frame = frame.cast(pl.Float64)
        if self.n_rows * len(columns) <= 100_000:
            return Array(frame.to_numpy())
        tall = self.n_rows > len(columns)
        if tall and max(frame.n_chunks("all")) == 1 and not any(frame.null_count().row(0)):
            return join_columns([column.to_numpy() for column in frame], self.n_rows)
        return _Chunked(frame)

    def series(self, column: int) -> pd.Series:
        return self.frame.to_series(column).to_pandas()

    def _first_cells(self, column: int, count: int) -> list[Label]:
        values = self.frame.to_series(column)
        return values.head(count).to_list() if values.dtype == pl.String else []

    def categories(self, column: int) -> tuple[Integers, Levels]:
        values = self.frame.to_series(column)
        if isinstance(values.dtype, pl.Enum):
            return _codes(values), tuple(values.dtype.categories)
        if values.dtype in (pl.String, pl.Categorical):
            found = values.unique().drop_nulls()
            if values.dtype == pl.String:
                levels = found.sort()
                return _codes(values.cast(pl.Enum(levels))), tuple(levels)
            # Physical codes are shared by every categorical column of the process, so they have holes.
            used = found.to_physical().to_numpy()
            dense_codes = np.full(int(used.max(initial=0)) + 2, -1, np.int32)
            dense_codes[used] = np.arange(len(used))
            return sort_levels(dense_codes.take(_codes(values)), plain_levels(found.to_list()))
        if values.dtype.is_nested():
            raise self.odd_cell(column)
        return super().categories(column)


class ArrowFrame(PolarsFrame):
    """An Arrow table, with the row labels and the categories that pandas would give it."""

    def __init__(self, table: pa.Table | pa.RecordBatch) -> None:
        names = pd.Index(table.column_names)
        if not names.is_unique:
            raise DataError(
                say("Duplicate column names: {names}. Rename them.", names=listed(names[names.duplicated()]))
            )
        self.table = table.drop_columns(index_columns(table.schema))
        super().__init__(to_polars(self.table))
        self.own_labels = pandas_index(table)
        # polars has categories of text only, and decodes the others.
        encoded = np.array([pa.types.is_dictionary(field.type) for field in self.table.schema], bool)
        self._decoded = encoded & (self.kinds != Kind.CATEGORY)
        self.kinds[encoded] = Kind.CATEGORY

    def series(self, column: int) -> pd.Series:
        return self.table.column(column).to_pandas() if self._decoded[column] else super().series(column)


class _Chunked(Numbers):
    """Columns that NumPy cannot view whole, or that are too many to view one by one."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame, self.shape = frame, frame.shape
        self._strips: dict[tuple[int, int], pl.DataFrame] = {}

    def read(self, rows: slice, columns: slice, scratch: Floats | None = None) -> Tile:
        frame = self.frame
        if columns != ALL:
            # Cutting out columns costs more than copying their values, so it is done once for all passes.
            if (key := (columns.start, columns.stop)) not in self._strips:
                self._strips[key] = frame[:, columns]
            frame = self._strips[key]
        return (frame if rows == ALL else frame[rows]).to_numpy()

    def select(self, columns: Integers) -> Numbers:
        if as_slice(columns) == slice(0, self.shape[1]):
            return self
        return _Chunked(self.frame[:, columns.tolist()]) if len(columns) else join_columns([], self.shape[0])

    def tiles(self, by_rows: bool, least: int = 1) -> list[slice]:
        return super().tiles(by_rows, max(least, columnar_rows(self.shape[0]) if by_rows else 1024))

    def to_array(self) -> Floats:
        return self.frame.to_numpy(writable=True).astype(float, copy=False)


def _codes(values: pl.Series) -> Integers:
    physical = values.to_physical()
    narrow = physical.dtype == pl.UInt8
    return physical.cast(pl.Int16 if narrow else pl.Int32).fill_null(-1).to_numpy()


def _kind(dtype: type[pl.DataType]) -> Kind:
    if dtype.is_float() and dtype != pl.Float64:
        return Kind.SINGLE
    if dtype.is_numeric() or dtype == pl.Null:
        return Kind.NUMBER
    if dtype == pl.Boolean:
        return Kind.FLAG
    return Kind.DATE if dtype.is_temporal() else Kind.CATEGORY
