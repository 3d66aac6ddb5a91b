"""Names for what users hand over."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class HasColumns(Protocol):
    """A table of polars, Arrow or Dask, or what `scan_table` gives."""

    @property
    def columns(self) -> object: ...


class SparseMatrix(Protocol):
    def tocsr(self) -> object: ...


Label: TypeAlias = Hashable
"""The name of a column, a row, a level or a group."""
ColumnList: TypeAlias = Label | Iterable[Label] | None
"""One column or several, by name or by position."""
TableLike: TypeAlias = (
    pd.DataFrame
    | HasColumns
    | ArrayLike
    | SparseMatrix
    | Mapping[str, ArrayLike]
    | Sequence[Sequence[object]]
)
Weights: TypeAlias = str | ArrayLike | None
"""One number for each row, or the name of the column that holds them."""
Components: TypeAlias = int | float | str | None
"""A count of axes, a share of the inertia such as 0.8 or "80%", the name of a rule, or None for all."""
Seed: TypeAlias = int | np.random.Generator | None
RotationOption: TypeAlias = bool | float | ArrayLike | None
Rows: TypeAlias = NDArray[np.float64] | Any
"""What `transform` gives: an array, or else the frame that `set_output` asks for, or a Dask collection."""
Plain: TypeAlias = (
    bool | float | str | pd.DataFrame | pd.Series | Sequence[object] | Mapping[str, object] | None
)
"""What can be written as JSON."""


def as_list(names: ColumnList) -> list[Label]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
