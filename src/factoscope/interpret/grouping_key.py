"""The `by` of a description, block by block: a column of the table, or values given beside it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.frames import Frame, Kind, PandasFrame
from factoscope.tables.layout import find_columns
from factoscope.tables.sources import Input

_MOST_CODES = 20  # whole numbers with more distinct values are measurements


class Key:
    """`columns` names the table's own column, if `by` is one. `is_number` is false where it forms groups."""

    def __init__(
        self, by: object, source: Input, categorical: ColumnList = None, numeric: ColumnList = None
    ) -> None:
        head, self._n_read = source.head, 0
        self._values: pd.DataFrame | None = None
        if isinstance(by, list) and len(by) == 1 and head.n_rows != 1:
            (by,) = by
        if isinstance(by, Hashable) and not (isinstance(by, tuple | range) and by not in head.names):
            self._position = position = int(find_columns(head.names, [by], "by")[0])
            self.columns = [head.names[position]]
            self.is_number = position not in find_columns(head.names, categorical, "categorical") and (
                position in find_columns(head.names, numeric, "numeric") or _is_measurement(head, position)
            )
            return
        if np.ndim(by) != 1:
            raise DataError(say("by must be the name of one column, or one value for each row."))
        if isinstance(by, pd.Series) and source.in_memory:
            by = _in_row_order(by, head.labels)
        values = pd.Series(by if isinstance(by, pd.Series | pd.Categorical | list) else np.asarray(by))
        self._values, self.columns = values.to_frame("by"), []
        self.is_number = _is_measurement(PandasFrame(self._values), 0)

    def read(self, frame: Frame) -> tuple[Frame, int]:
        """A frame and its column that hold the key of the table's next block."""
        if self._values is None:
            return frame, self._position
        start, self._n_read = self._n_read, self._n_read + frame.n_rows
        if self._n_read > len(self._values):
            self.require_all_read()
        return PandasFrame(self._values.iloc[start : self._n_read]), 0

    def require_all_read(self) -> None:
        if self._values is not None and self._n_read != len(self._values):
            raise DataError(
                say(
                    "by has {count:,} values for {n_read:,} rows. Give one for each row.",
                    count=len(self._values),
                    n_read=self._n_read,
                )
            )


def _is_measurement(frame: Frame, column: int) -> bool:
    if frame.kinds[column] in (Kind.FLAG, Kind.CATEGORY):
        return False
    values = frame.numbers(np.array([column])).to_array()[:, 0]
    values = values[~np.isnan(values)]
    distinct = pd.unique(values)
    never_repeats = len(distinct) == len(values)
    return len(distinct) > _MOST_CODES or never_repeats or bool((distinct != distinct.round()).any())


def _in_row_order(by: pd.Series, labels: pd.Index) -> pd.Series:
    """A series that has the table's labels in another order is matched by label, as pandas would."""
    shuffled = not by.index.equals(labels) and by.index.is_unique and labels.isin(by.index).all()
    return by.loc[labels] if shuffled else by
