"""Which frame reads which container: an array, a sparse matrix, pandas, polars or Arrow."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.aliases import TableLike
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.frames import ArrayFrame, Frame, PandasFrame, SparseFrame, numpy_kind


def open_frame(data: TableLike) -> Frame:
    """Wrap a table that is in memory."""
    frame = _wrap(data)
    if isinstance(frame, PandasFrame) and not frame.names.is_unique:
        repeated = frame.names[frame.names.duplicated()].unique()
        raise DataError(
            say(
                "Duplicate column names: {names}. Give each column its own.",
                names=listed(map(repr, repeated)),
            )
        )
    return frame


def _wrap(data: Any) -> Frame:
    if isinstance(data, Frame):
        return data
    if isinstance(data, np.ndarray | list | tuple):
        return _wrap_array(data)
    if isinstance(data, pd.DataFrame):
        return PandasFrame(data)
    if sparse.issparse(data) and data.ndim == 2:
        numpy_kind(data.dtype)
        cells = data.shape[0] * data.shape[1]
        if cells < 50_000 or data.nnz > cells / 4:
            return ArrayFrame(data.toarray())
        matrix = sparse.csr_array(data, dtype=float)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return SparseFrame(matrix)
    if isinstance(data, dict):
        return PandasFrame(pd.DataFrame(data))
    if hasattr(data, "columns"):
        from factoscope.tables.polars_frame import PolarsFrame

        return PolarsFrame.of(data)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise DataError(
            say(
                "Expected a table, not the path {data!r}. Read it with read_table or scan_table.",
                data=str(data),
            )
        )
    return _wrap_array(data)


def _wrap_array(data: TableLike) -> Frame:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float if data.dtype.kind in "fiub" else object), np.nan)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return PandasFrame(pd.DataFrame(data))
    try:
        array = np.asarray(data)
    except ValueError:
        raise DataError(say("The rows differ in length. Give every row the same number of cells.")) from None
    if array.ndim != 2:
        raise DataError(
            say(
                "Expected a table of rows and columns, got a {ndim}D {name}. Reshape your data: one row "
                "alone is array.reshape(1, -1), or frame.iloc[[i]].",
                ndim=array.ndim,
                name=type(data).__name__,
            )
        )
    if array.dtype.kind in "fiubc":
        return ArrayFrame(array)
    # NumPy would turn the numbers of a mixed list into text.
    return PandasFrame(pd.DataFrame(data if isinstance(data, list) else array), named=False)
