"""The numeric columns of a table, read a tile at a time from wherever the user keeps them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats, Integers, Tile

ALL = slice(None)

_TILE_CELLS = 1 << 18  # 2 MB, which stays in cache
_MOST_TASKS = 16  # fixed, so that sums are grouped alike on every machine
_SPARSE_TILE_ENTRIES = 1 << 18


class Numbers(ABC):
    """An n × p table of numbers that is never copied whole, and never changed."""

    shape: tuple[int, int]

    @abstractmethod
    def read(self, rows: slice, columns: slice, scratch: Floats | None = None) -> Tile:
        """A tile of any real dtype: a view where possible, or else built in `scratch`."""

    @abstractmethod
    def select(self, columns: Integers) -> "Numbers":
        """These columns alone."""

    def tiles(self, by_rows: bool, least: int = 1) -> list[slice]:
        """Runs of rows, or of columns, of about the cache's size but at least `least` long."""
        length, across = self.shape if by_rows else self.shape[::-1]
        count = -(-length // max(_TILE_CELLS // max(across, 1), least, 32))
        # An odd few would leave a thread idle for a large part of the pass.
        return slices(length, max(1, -(-length // (count + count % 2))) if count > 1 else max(length, 1))

    def for_many_passes(self) -> "Numbers":
        """The same numbers, in a form that BLAS can read in place."""
        return Array(self.to_array())

    def to_array(self) -> Floats:
        """A float64 copy."""
        return np.array(dense(self.read(ALL, ALL)), dtype=float)

    def compacted(self) -> "Numbers":
        """A sparse copy if the table is large and nearly all zeros, or else the table itself."""
        if self.shape[0] * self.shape[1] < 1_000_000:
            return self
        corner = self.read(slice(0, 200), slice(0, 2000))
        if np.count_nonzero(corner) > corner.size / 10:
            return self
        by_rows = not is_by_columns(corner)

        def compact(run: slice) -> sparse.csr_array:
            tile = self.read(run, ALL) if by_rows else self.read(ALL, run).T
            rows, columns = np.divmod(np.flatnonzero(tile != 0), tile.shape[1])
            starts = np.searchsorted(rows, np.arange(len(tile) + 1))
            return sparse.csr_array((tile[rows, columns].astype(float), columns, starts), shape=tile.shape)

        matrix = sparse.vstack(list(in_threads(compact, self.tiles(by_rows))), format="csr")
        return Sparse(matrix if by_rows else matrix.T.tocsr())

    @property
    def is_wide(self) -> bool:
        """Whether passes should go by runs of columns."""
        return self.shape[1] > max(self.shape[0], 256)


class Array(Numbers):
    """Columns of one two-dimensional array or memory map."""

    def __init__(self, array: np.ndarray, columns: Integers | None = None) -> None:
        if columns is not None and (run := as_slice(columns)) is not None:
            array, columns = array[:, run], None
        self.array, self.columns = array, columns
        self.shape = (len(array), array.shape[1] if columns is None else len(columns))

    def read(self, rows: slice, columns: slice, scratch: Floats | None = None) -> Tile:
        return self.array[rows, columns if self.columns is None else self.columns[columns]]

    def select(self, columns: Integers) -> Numbers:
        return Array(self.array, columns if self.columns is None else self.columns[columns])

    def tiles(self, by_rows: bool, least: int = 1) -> list[slice]:
        # Across the grain, short runs would waste most of each page and of what the processor prefetches.
        across = by_rows == is_by_columns(self.array)
        return super().tiles(
            by_rows, max(least, min(256, self.shape[not by_rows] // 32)) if across else least
        )

    def for_many_passes(self) -> Numbers:
        # A narrower dtype stays as it is: its float64 copy might not fit in memory.
        return self if self.columns is None or self.array.dtype != float else super().for_many_passes()


class Columns(Numbers):
    """Columns held apart, as data frames hold them."""

    def __init__(self, columns: Sequence[np.ndarray], n_rows: int) -> None:
        self.columns, self.shape = columns, (n_rows, len(columns))

    def read(self, rows: slice, columns: slice, scratch: Floats | None = None) -> Tile:
        runs = [column[rows] for column in self.columns[columns]]
        cells = len(runs) * len(runs[0])
        out = np.empty(cells) if scratch is None else scratch[:cells]
        return np.concatenate(runs, out=out).reshape(len(runs), len(runs[0])).T

    def select(self, columns: Integers) -> Numbers:
        return join_columns([self.columns[column] for column in columns], self.shape[0])

    def tiles(self, by_rows: bool, least: int = 1) -> list[slice]:
        return super().tiles(by_rows, max(least, columnar_rows(self.shape[0])) if by_rows else least)

    def to_array(self) -> Floats:
        return self.read(ALL, ALL)


class Sparse(Numbers):
    """A sparse matrix, whose tiles stay sparse."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix, self.shape = matrix, matrix.shape

    def read(self, rows: slice, columns: slice, scratch: Floats | None = None) -> Tile:
        if columns == ALL and (rows.start, rows.stop) in self._row_tiles:
            return self._row_tiles[rows.start, rows.stop]
        return self.matrix[rows, columns]

    def select(self, columns: Integers) -> Numbers:
        return self if as_slice(columns) == slice(0, self.shape[1]) else Sparse(self.matrix[:, columns])

    def tiles(self, by_rows: bool, least: int = 1) -> list[slice]:
        length = self.shape[0 if by_rows else 1]
        count = min(_MOST_TASKS // 2, 1 << (self.matrix.nnz // _SPARSE_TILE_ENTRIES).bit_length())
        return slices(length, max(1, -(-length // count)))

    def for_many_passes(self) -> Numbers:
        return self

    def compacted(self) -> Numbers:
        return self

    @property
    def is_wide(self) -> bool:
        return False

    @cached_property
    def _row_tiles(self) -> dict[tuple[int, int], Tile]:
        return {(rows.start, rows.stop): self.matrix[rows] for rows in self.tiles(by_rows=True)}


def join_columns(columns: Sequence[np.ndarray], n_rows: int) -> Numbers:
    """One-dimensional arrays side by side, perhaps none."""
    if not columns:
        return Array(np.empty((n_rows, 0)))
    numbers = Columns(columns, n_rows)
    return numbers if n_rows * len(columns) > _TILE_CELLS // 8 else Array(numbers.to_array())


def columnar_rows(n_rows: int) -> int:
    """Rows in a tile gathered column by column: enough to pay for the calls, and a small share of all."""
    return min(16384, max(2048, n_rows // 64))


def as_slice(positions: Integers) -> slice | None:
    """The slice that picks these positions, if they run on without a gap."""
    if len(positions) == 0:
        return slice(0, 0)
    first, last = int(positions[0]), int(positions[-1])
    if last - first + 1 == len(positions) and (positions[1:] > positions[:-1]).all():
        return slice(first, last + 1)
    return None


def dense(tile: Tile) -> np.ndarray:
    return tile if isinstance(tile, np.ndarray) else tile.toarray()


def is_by_columns(tile: np.ndarray) -> bool:
    """Whether each column's cells lie together in memory."""
    return abs(tile.strides[0]) < abs(tile.strides[1])


def shaped_like(tile: np.ndarray, scratch: Floats) -> Floats:
    """`scratch` in the tile's shape and memory order."""
    return scratch[: tile.size].reshape(tile.shape, order="F" if is_by_columns(tile) else "C")


def shifted(tile: Tile, shift: Floats | None, scratch: Floats) -> Tile:
    """`tile - shift` in the dtype of `scratch`. Without a shift it may be the user's own memory."""
    if not isinstance(tile, np.ndarray):
        if shift is None:
            return tile
        return tile - sparse.csr_array(np.ones((tile.shape[0], 1))) @ sparse.csr_array(shift[None])
    if shift is None and tile.dtype == scratch.dtype:
        return tile
    out = shaped_like(tile, scratch)
    if shift is None:
        out[...] = tile
        return out
    return np.subtract(tile, shift.astype(scratch.dtype, copy=False), out=out, dtype=scratch.dtype)


def scaled(tile: Tile, factors: Tile, scratch: Floats) -> Tile:
    """`tile * factors`, cell by cell or broadcast, in `scratch`."""
    if isinstance(tile, np.ndarray):
        return np.multiply(tile, factors, out=shaped_like(tile, scratch))
    return sparse.csr_array(tile * factors)


def sweep(
    numbers: Numbers,
    visit: Callable[[Tile, slice, slice, Floats], tuple[Floats, ...] | None],
    by_rows: bool,
    least: int = 1,
    dtype: type[np.floating] = np.float64,
) -> tuple[Any, ...]:
    """One threaded pass: call `visit(tile, rows, columns, scratch)` on each tile, and add up its results."""
    tiles = numbers.tiles(by_rows, least)
    longest = max(run.stop - run.start for run in tiles)
    cells = 0 if isinstance(numbers, Sparse) else longest * numbers.shape[1 if by_rows else 0]

    def task(share: slice) -> tuple[Any, ...]:
        scratch: np.ndarray = np.empty(2 * cells, dtype)  # room for the tile, then for as much again
        total: tuple[Floats, ...] = ()
        # Gaps and infinities are found afterwards, from the sums that they spoil.
        with np.errstate(invalid="ignore", over="ignore"):
            for run in tiles[share]:
                rows, columns = (run, ALL) if by_rows else (ALL, run)
                total = _added(total, visit(numbers.read(rows, columns, scratch), rows, columns, scratch))
        return total

    if len(tiles) == 1:
        return task(ALL)
    total: tuple[Floats, ...] = ()
    # Large partial sums are made in fewer tasks, so that few are held at once.
    tasks = _MOST_TASKS if least < 1024 else _MOST_TASKS // 4
    for part in in_threads(task, slices(len(tiles), -(-len(tiles) // tasks))):
        with np.errstate(invalid="ignore", over="ignore"):
            total = _added(total, part)
    return total


def _added(total: tuple[Floats, ...], part: tuple[Floats, ...] | None) -> tuple[Floats, ...]:
    if not total or not part:
        return total or part or ()
    for array, addend in zip(total, part, strict=True):
        array += addend
    return total
