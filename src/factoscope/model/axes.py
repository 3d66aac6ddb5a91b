"""A model's kept axes: their names and their eigenvalues."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say


@dataclass(frozen=True)
class Axes:
    """`total` is the inertia of which the eigenvalues are shares. `given` holds the user's names, or ""."""

    eigenvalues: Floats
    total: float
    word: Literal["Dim", "Factor"] = "Dim"
    given: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.eigenvalues)

    @property
    def shares(self) -> Floats:
        return self.eigenvalues / (self.total or 1)

    def label(self, position: int) -> str:
        """An axis's name, for a sentence or a figure."""
        if position < len(self.given) and self.given[position]:
            return self.given[position]
        return say("Factor {number}", number=position + 1) if self.word == "Factor" else f"Dim {position + 1}"

    def title(self, position: int) -> str:
        """Its name and its share of the inertia."""
        return say("{axis} ({share:.1%})", axis=self.label(position), share=float(self.shares[position]))

    def names(self, count: int | None = None) -> pd.Index:
        """The headings of the kept axes, or of the first `count` of all."""
        count = len(self) if count is None else count
        given = (*self.given, *[""] * count)[:count]
        return text_index(*(name or f"{self.word} {number}" for number, name in enumerate(given, 1)))

    def table(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        """A table that takes over `values`, with a column for each axis."""
        return pd.DataFrame(values, index=index, columns=self.names(values.shape[1]), copy=False)

    def positions(self, axes: int | Iterable[int] | None) -> list[int]:
        """From 0, those of the axes that a user numbers from 1."""
        known = range(1, len(self) + 1)
        wanted = known if axes is None else list(axes) if isinstance(axes, Iterable) else [axes]
        if not all(axis in known for axis in wanted):
            raise DataError(
                say(
                    "axes must be numbers from 1 to {count}, the axes that were kept; not {axes!r}.",
                    count=len(self),
                    axes=axes,
                )
            )
        return [int(axis) - 1 for axis in wanted]

    def eigenvalue_table(self, values: Floats, total: float | None = None) -> pd.DataFrame:
        """`eigenvalue`, `percent` and `cumulative`, for these and any further axes."""
        percent = 100 * values / ((self.total if total is None else total) or 1)
        table = np.column_stack([values, percent, np.cumsum(percent)])
        headings = text_index("eigenvalue", "percent", "cumulative")
        return pd.DataFrame(table, self.names(len(values)), headings, copy=False)


def text_index(*names: str) -> pd.Index:
    """pandas copies an index of strings far quicker than it builds one."""
    return _built_once(names).copy(deep=True)


@lru_cache(32)
def _built_once(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype="str")
