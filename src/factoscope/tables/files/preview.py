"""The first rows of a text file or a sheet, with what each cell looks like."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from factoscope.tables.files.numerals import factorize, is_missing, read_numbers, tidy

MOST_ROWS = 1000
FEWEST_ROWS = 12
MOST_CELLS = 40_000


@dataclass(frozen=True)
class Sample:
    """One entry per row in `lines` and `lengths`; one per cell in the others."""

    lines: np.ndarray
    lengths: np.ndarray
    text: np.ndarray
    filled: np.ndarray
    missing: np.ndarray
    point: np.ndarray
    comma: np.ndarray

    @classmethod
    def of(cls, rows: list[list[str]], lines: list[int]) -> Self:
        shape = len(rows), max(map(len, rows), default=0)
        padded = [cell for row in rows for cell in row + [""] * (shape[1] - len(row))]
        distinct, which = factorize(pl.Series(padded, dtype=pl.String))
        cells = tidy(distinct)
        readings = read_numbers(cells)
        by_cell = cells.fill_null(""), cells.is_not_null(), is_missing(cells), readings.point, readings.comma
        lengths = np.array([len(row) for row in rows])
        return cls(np.array(lines), lengths, *(series.to_numpy()[which].reshape(shape) for series in by_cell))

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def values(self) -> np.ndarray:
        return np.where(np.isnan(self.point), self.comma, self.point).clip(-1e150, 1e150)

    @property
    def numbers(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def words(self) -> np.ndarray:
        return ~self.numbers & ~self.missing

    @property
    def numeric_columns(self) -> np.ndarray:
        return self.numbers.sum(axis=0) > self.words.sum(axis=0)

    def decimal_marks(self) -> set[str]:
        """The marks that some cell of a numeric column cannot do without."""
        point, comma = (np.isnan(values[:, self.numeric_columns]) for values in (self.point, self.comma))
        return {mark for mark, needed in ((".", comma & ~point), (",", point & ~comma)) if needed.any()}


def is_enough(n_rows: int, n_cells: int) -> bool:
    return n_rows >= MOST_ROWS or (n_rows >= FEWEST_ROWS and n_cells >= MOST_CELLS)
