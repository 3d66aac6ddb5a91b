"""One view of the containers that users hand over: NumPy, SciPy sparse, pandas, polars and Arrow."""

import sys
from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.numbers import Array, Numbers, Sparse, join_columns
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say

Levels = tuple[Label, ...]

MOST_CODES = 12  # whole numbers with more values than this are not taken for the codes of answers


class Kind(IntEnum):
    """What a column holds."""

    NUMBER = 0
    SINGLE = 1  # float32, whose rounding is coarser
    FLAG = 2  # a number or a category, as the method prefers
    CATEGORY = 3
    DATE = 4


class CellTypeError(DataError, TypeError):
    """A cell is neither text nor a number. scikit-learn expects a `TypeError` for it."""


class Frame(ABC):
    """Rows in memory. Columns without names of their own are called 0, 1, 2, …"""

    names: pd.Index
    n_rows: int
    kinds: Integers
    named = True
    weights: Floats | None = None
    repeats = False  # whether the weights count repeated rows
    first_row = 0  # its place in a table that comes block by block
    own_labels: pd.Index | None = None

    @property
    def labels(self) -> pd.Index:
        if self.own_labels is None:
            return pd.RangeIndex(self.first_row, self.first_row + self.n_rows)
        return self.own_labels

    @abstractmethod
    def numbers(self, columns: Integers) -> Numbers:
        """These columns as numbers, with NaN for a gap, and no copy where the container allows it."""

    @abstractmethod
    def series(self, column: int) -> pd.Series:
        """One column's values."""

    def categories(self, column: int) -> tuple[Integers, Levels]:
        """Codes, -1 for a gap, and their levels: in the dtype's order, or else sorted."""
        values = self.series(column)
        if isinstance(values.dtype, pd.CategoricalDtype):
            return _own_codes(values.array)
        whole = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iub" and len(values)
        if whole and (counted := _count_small_integers(values.to_numpy())):
            return counted
        try:
            codes, found = _factorize(values)
        except TypeError:
            raise self.odd_cell(column) from None
        return sort_levels(codes, plain_levels(found.tolist()))

    def parsed(self, column: int) -> Floats:
        """A column of text or categories, as the numbers that it spells."""
        codes, levels = self.categories(column)
        values = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").to_numpy(float)
        if np.isnan(values).any():
            word = levels[int(np.isnan(values).argmax())]
            raise DataError(
                say(
                    "Column {name!r} must hold numbers, but holds {word!r}.",
                    name=self.names[column],
                    word=word,
                )
            )
        return np.append(values, np.nan)[codes]

    def stray_word(self, column: int) -> object:
        """A cell that is no number, in a column of text or objects that holds many different numbers."""
        cells = self._first_cells(column, 200)
        if not any(isinstance(cell, int | float) or str(cell)[-1:].isdigit() for cell in cells[:5]):
            return None
        numbers = [cell for cell in cells if _spells_number(cell)]
        if len(set(numbers)) <= MOST_CODES or len(numbers) < 0.8 * len(cells):
            return None
        return next((level for level in self.categories(column)[1] if not _spells_number(level)), None)

    def _first_cells(self, column: int, count: int) -> list[Label]:
        """None at all of a column whose dtype says that it holds categories."""
        values = self.series(column).array
        return [] if isinstance(values, pd.Categorical) else values[:count].tolist()

    def odd_cell(self, column: int) -> CellTypeError:
        return CellTypeError(
            say(
                "Column {name!r} holds lists or other objects. Each cell of the argument must be a string "
                "or a number.",
                name=self.names[column],
            )
        )


class ArrayFrame(Frame):
    named = False

    def __init__(self, array: Any) -> None:
        self.array, self.n_rows = array, array.shape[0]
        self.names = pd.RangeIndex(array.shape[1])
        self.kinds = np.full(array.shape[1], numpy_kind(array.dtype))

    def numbers(self, columns: Integers) -> Numbers:
        return Array(self.array, columns)

    def series(self, column: int) -> pd.Series:
        return pd.Series(np.ascontiguousarray(self.array[:, column]), copy=False)


class SparseFrame(ArrayFrame):
    def numbers(self, columns: Integers) -> Numbers:
        return Sparse(self.array).select(columns) if len(columns) else join_columns([], self.n_rows)

    def series(self, column: int) -> pd.Series:
        return pd.Series(self.array[:, [column]].toarray().ravel())


class LabelledFrame(Frame):
    """A frame with one more column, of classes, at no copy."""

    def __init__(self, frame: Frame, classes: pd.Series) -> None:
        self._frame, self._classes, self.n_rows = frame, classes, frame.n_rows
        self.names = frame.names.append(pd.Index([classes.name]))
        self.kinds = np.append(frame.kinds, Kind.CATEGORY)
        self.named, self.own_labels = frame.named, frame.own_labels

    def numbers(self, columns: Integers) -> Numbers:
        return self._frame.numbers(columns)

    def series(self, column: int) -> pd.Series:
        return self._classes if column == len(self._frame.names) else self._frame.series(column)


class PandasFrame(Frame):
    def __init__(self, frame: pd.DataFrame, named: bool = True) -> None:
        self.frame, self.named, self.n_rows = frame, named, len(frame)
        self.names, self.own_labels = frame.columns.to_flat_index(), frame.index
        self._whole = _single_array(frame)
        if self._whole is not None:
            self.kinds = np.full(frame.shape[1], numpy_kind(self._whole.dtype))
            return
        dtypes = [array.dtype for array in self._arrays]
        distinct = {dtype: _pandas_kind(dtype) for dtype in set(dtypes)}
        self.kinds = np.array([distinct[dtype] for dtype in dtypes], int)
        for column, dtype in enumerate(dtypes if np.dtype(object) in distinct else ()):
            if dtype == np.dtype(object):
                self.kinds[column] = _inferred_kind(self._arrays[column])

    def numbers(self, columns: Integers) -> Numbers:
        if self._whole is not None:
            return Array(self._whole, columns)
        if 64 < len(columns) < len(self.names) and (self.kinds[columns] <= Kind.FLAG).all():
            # A few other columns often sit beside one large array, which dropping them does not copy.
            rest = _single_array(self.frame.drop(columns=self.frame.columns.delete(columns)))
            if rest is not None:
                return Array(rest, np.searchsorted(np.sort(columns), columns))
        return join_columns([self._floats(column) for column in columns.tolist()], self.n_rows)

    def series(self, column: int) -> pd.Series:
        return pd.Series(self._arrays[column], self.own_labels, self._arrays[column].dtype, copy=False)

    def categories(self, column: int) -> tuple[Integers, Levels]:
        values = self._arrays[column]
        return _own_codes(values) if isinstance(values, pd.Categorical) else super().categories(column)

    @cached_property
    def _arrays(self) -> list[Any]:
        # The public way makes a Series of each column, at twenty times the cost.
        if hasattr(self.frame, "_iter_column_arrays"):
            return list(self.frame._iter_column_arrays())
        return [column.values for _, column in self.frame.items()]

    def _floats(self, column: int) -> np.ndarray:
        if _is_plain_number(self._arrays[column].dtype):
            return self._arrays[column]
        if self.kinds[column] == Kind.DATE:
            return _days(self.series(column))
        if self.kinds[column] == Kind.CATEGORY:
            return self.parsed(column)
        return self.series(column).to_numpy(float, na_value=np.nan)


def _spells_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def _single_array(frame: pd.DataFrame) -> np.ndarray | None:
    """A large frame's own two-dimensional array of numbers, if it has just one."""
    if frame.size < 100_000 and frame.shape[1] < 100:
        return None
    # Only a view gives the same memory twice. Two columns go first, since a probe costs by the array.
    for columns in (slice(2), slice(None)):
        probe = frame.iloc[:, columns].iloc[:1]
        if not _is_plain_number((row := probe.to_numpy()).dtype) or not np.may_share_memory(
            row, probe.to_numpy()
        ):
            return None
    return frame.to_numpy()


def _own_codes(values: pd.Categorical) -> tuple[Integers, Levels]:
    return values.codes, plain_levels(values.categories.tolist())


def plain_levels(values: list[Label]) -> Levels:
    """Whole floats as integers: a gap turns a column of codes into floats, and must not rename its levels."""
    return tuple(int(value) if isinstance(value, float) and value.is_integer() else value for value in values)


def level_order(level: Label) -> tuple[str, object]:
    """A sort key for levels of mixed types."""
    return ("", level) if isinstance(level, int | float) else (type(level).__name__, level)


def sort_levels(codes: Integers, levels: Levels) -> tuple[Integers, Levels]:
    order = sorted(range(len(levels)), key=lambda index: level_order(levels[index]))
    return recode(codes, np.argsort(order)), tuple(levels[index] for index in order)


def recode(codes: Integers, targets: Integers) -> Integers:
    """`targets[codes]` in the narrowest dtype; -1 stays -1."""
    lookup = np.append(targets, -1).astype(np.min_scalar_type(-int(targets.max(initial=0)) - 2))
    return lookup.take(codes)


def _factorize(values: pd.Series) -> tuple[Integers, Any]:
    if values.dtype != object or len(values) < 10_000:
        return pd.factorize(values.values)
    # Such a column mostly repeats a few Python objects, whose addresses hash far quicker than their text.
    cells = np.ascontiguousarray(values.to_numpy())
    addresses = np.frombuffer(cells.tobytes(), np.intp)
    if len(np.unique(addresses[:2000])) > 1000:
        return pd.factorize(cells)
    which, distinct = pd.factorize(addresses)
    holders = np.empty(len(distinct), np.intp)
    holders[which] = np.arange(len(cells))
    codes, found = pd.factorize(cells[holders])
    return codes[which], found


def _count_small_integers(values: np.ndarray) -> tuple[Integers, Levels] | None:
    """Code whole numbers of a small range without hashing them."""
    low, high = int(values.min()), int(values.max())
    if high - low > 4096 or high > sys.maxsize:
        return None
    codes = np.subtract(values, low, dtype=np.intp, casting="unsafe")
    present = np.bincount(codes) > 0
    levels = (np.flatnonzero(present) + low).astype(values.dtype)
    return recode(codes, np.cumsum(present) - 1), tuple(levels.tolist())


def _days(values: pd.Series) -> Floats:
    """Dates as days since 1970, and durations as days."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind != "m":
        values = pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return (values / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def _is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def numpy_kind(dtype: Any) -> Kind:
    if dtype.kind == "c":
        raise DataError(
            say("Complex data not supported. Analyse the real and imaginary parts as two columns.")
        )
    if dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8:
        return Kind.SINGLE
    kinds = {
        "f": Kind.NUMBER,
        "i": Kind.NUMBER,
        "u": Kind.NUMBER,
        "b": Kind.FLAG,
        "M": Kind.DATE,
        "m": Kind.DATE,
    }
    return kinds.get(dtype.kind, Kind.CATEGORY)


def _pandas_kind(dtype: Any) -> Kind:
    if isinstance(dtype, pd.PeriodDtype):
        return Kind.DATE
    kind = numpy_kind(dtype)
    return Kind.NUMBER if kind == Kind.CATEGORY and pd.api.types.is_numeric_dtype(dtype) else kind


def _inferred_kind(values: np.ndarray) -> Kind:
    if len(values) and isinstance(values[0], str):
        return Kind.CATEGORY
    inferred = pd.api.types.infer_dtype(values, skipna=True)
    if inferred in ("integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"):
        return Kind.NUMBER
    if inferred == "boolean":
        return Kind.FLAG
    return Kind.DATE if inferred.startswith(("date", "time")) else Kind.CATEGORY
