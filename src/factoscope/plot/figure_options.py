"""The types of the figures' parameters."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict, Union

import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import TableLike
from factoscope.tables.correlation import Correlation

Data: TypeAlias = TableLike | Correlation
AxisNumbers: TypeAlias = int | str | Sequence[int | str]  # counted from 1, or named as in "Dim 2"
Values: TypeAlias = Union[ArrayLike, pd.Series, Mapping[Hashable, object]]  # noqa: UP007 (one for each point)
Colour: TypeAlias = Literal["cos2", "contribution"] | str | Values | None
PlainColour: TypeAlias = str | tuple[float, ...] | None
Outline: TypeAlias = Literal["ellipse", "confidence", "hull"]
Scaling: TypeAlias = Literal["symmetric", "rows", "columns"]
CloudName: TypeAlias = Literal["variables", "columns", "categories", "rows", "groups"]


class MapOptions(TypedDict, total=False):
    """What every map takes. `fs.plot.rows` describes each option."""

    top: int | None
    min_cos2: float | None
    labels: bool | int | Collection[Hashable] | None
    outline: Outline | None
    level: float
    panels: bool
    size: Literal["weight", "mass"] | str | Values | None
    join: bool | Literal["rows", "columns"] | str | Sequence[Hashable] | None
    title: str | None
