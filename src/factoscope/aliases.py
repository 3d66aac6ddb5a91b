"""Names for what users hand over. They are strings, so that importing them loads no library."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike
    from scipy.sparse import sparray, spmatrix


class HasColumns(Protocol):
    """A table of polars, Arrow or Dask, or what `scan_table` gives."""

    @property
    def columns(self) -> object: ...


Language: TypeAlias = Literal["en", "fr"]
Label: TypeAlias = Hashable
"""The name of a column, a row, a level or a group."""
ColumnList: TypeAlias = "Label | Iterable[Label] | None"
"""One column or several, by name or by position."""
TableLike: TypeAlias = (
    "pd.DataFrame | HasColumns | ArrayLike | sparray | spmatrix | Mapping[str, ArrayLike] "
    "| Sequence[Sequence[object]]"
)
Weights: TypeAlias = "str | ArrayLike | None"
"""One number for each row, or the name of the column that holds them."""
Components: TypeAlias = int | float | str | None
"""A count of axes, a share of the inertia such as 0.8 or "80%", the name of a rule, or None for all."""
Missing: TypeAlias = Literal["impute", "error", "drop"]
MissingCategories: TypeAlias = Literal["passive", "level", "impute"]
Unknown: TypeAlias = Literal["error", "ignore"]
Solver: TypeAlias = Literal["auto", "covariance", "gram", "krylov"]
