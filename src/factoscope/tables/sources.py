"""Where rows come from: memory, files read block by block, or Dask. All three fold the same summaries."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from factoscope.aliases import Label, TableLike, Weights
from factoscope.core.threads import streamed_in_threads
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.frames import Frame, Kind

T = TypeVar("T")
S = TypeVar("S")


class Source(ABC, Generic[T]):
    """A table as a run of blocks. It starts as `Frame`s, and `map` turns those into other things."""

    @abstractmethod
    def map(self, function: Callable[[T], S]) -> "Source[S]":
        """Apply `function` to each block: at once in memory, and otherwise on every pass."""

    @abstractmethod
    def __iter__(self) -> Iterator[T]:
        """The blocks, in order."""

    def fold(self, summarise: Callable[[T], S], merge: Callable[[S, S], S]) -> S:
        """Summarise each block and merge the summaries in order. Both functions must be picklable."""
        return reduce(merge, map(summarise, self))

    def retained(self) -> "Source[T]":
        """The same blocks, kept at hand for many passes. For blocks that are known to be small."""
        return self

    @property
    def whole(self) -> T | None:
        """The single block of a table in memory, or None if the table is streamed."""
        return None


class InMemory(Source[T]):
    def __init__(self, block: T) -> None:
        self._block = block

    def map(self, function: Callable[[T], S]) -> Source[S]:
        return InMemory(function(self._block))

    def __iter__(self) -> Iterator[T]:
        yield self._block

    @property
    def whole(self) -> T:
        return self._block


class Streamed(Source[T]):
    def __init__(self, blocks: Callable[[], Iterable[T]]) -> None:
        self._blocks = blocks

    def map(self, function: Callable[[T], S]) -> Source[S]:
        return Streamed(lambda: map(function, self))

    def __iter__(self) -> Iterator[T]:
        return iter(self._blocks())

    def fold(self, summarise: Callable[[T], S], merge: Callable[[S, S], S]) -> S:
        return reduce(merge, streamed_in_threads(summarise, self))

    def retained(self) -> Source[T]:
        blocks = list(self)
        return Streamed(lambda: blocks)


Reader = Callable[[list[Label]], Source[Frame]]


@dataclass(frozen=True)
class Input:
    """What the user handed over. `head` gives its columns' names and kinds, and in memory all its rows."""

    head: Frame
    weight_column: str | None = None
    read: Reader | None = None
    repeats: bool = False  # whether the weights count repeated rows

    @property
    def in_memory(self) -> bool:
        return self.read is None

    def frames(self, columns: Iterable[Label] | None = None) -> Source[Frame]:
        """The blocks, each with its `weights`. A streamed table reads only `columns`."""
        if self.read is None:
            return InMemory(self.head)
        wanted = set(self.head.names if columns is None else columns) | {self.weight_column}
        frames = self.read([name for name in self.head.names if name in wanted])
        return frames.map(with_repeats) if self.repeats else frames


def is_dask(data: TableLike) -> bool:
    return hasattr(type(data), "__dask_graph__")


def is_scan(data: TableLike) -> bool:
    files = sys.modules.get("factoscope.tables.files")
    return files is not None and isinstance(data, files.Scan)


def is_streamed(data: TableLike) -> bool:
    """Whether `data` comes block by block."""
    polars = sys.modules.get("polars")
    return is_dask(data) or is_scan(data) or (polars is not None and isinstance(data, polars.LazyFrame))


def weigh(frame: Frame, weights: Weights) -> Frame:
    """Give the frame its row weights, checked."""
    if isinstance(weights, str):
        if weights not in frame.names:
            raise DataError(say("There is no column {weights!r} to take the weights from.", weights=weights))
        position = frame.names.get_indexer([weights])
        if frame.kinds[position[0]] > Kind.FLAG:
            raise DataError(say("The weight column {weights!r} must hold numbers.", weights=weights))
        weights = frame.numbers(position).to_array()[:, 0]
    if isinstance(weights, pd.Series) and frame.named and _is_permuted(weights.index, frame.own_labels):
        raise DataError(
            say(
                "The weights have the rows' labels, but in another order. Pass weights.loc[table.index] to "
                "match them by label, or weights.to_numpy() to match them by position."
            )
        )
    if weights is not None:
        frame.weights = _checked_weights(weights, frame)
    return frame


def _is_permuted(given: pd.Index, labels: pd.Index | None) -> bool:
    if labels is None:
        return False
    return len(given) == len(labels) and not given.equals(labels) and bool(given.isin(labels).all())


def weight_array(weights: Weights) -> Floats:
    try:
        if isinstance(weights, pd.Series):
            return weights.to_numpy(float, na_value=np.nan)
        return np.asarray(weights, float)
    except (TypeError, ValueError):
        raise DataError(say("The weights must be numbers, one for each row.")) from None


def _checked_weights(weights: Weights, frame: Frame) -> Floats:
    values = weight_array(weights)
    if values.ndim == 0:
        values = np.full(frame.n_rows, values)
    if values.shape != (frame.n_rows,):
        raise DataError(
            say(
                "Expected one weight for each of {n_rows} rows, got shape {shape}.",
                n_rows=frame.n_rows,
                shape=values.shape,
            )
        )
    if not (values.min(initial=0) >= 0 and values.max(initial=0) < np.inf):
        row = int(np.argmin((values >= 0) & (values < np.inf)))
        problem = (
            say("missing")
            if np.isnan(values[row])
            else say("negative")
            if values[row] < 0
            else say("infinite")
        )
        raise DataError(
            say(
                "The weight of row {row} is {problem}. Give each row a finite weight of zero or more.",
                row=row_name(frame.labels, row),
                problem=problem,
            )
        )
    return values


def row_name(labels: pd.Index, row: int) -> str:
    """A row's label, quoted for a message."""
    return repr(labels[row : row + 1].tolist()[0])


def scanned_files(data: Any) -> Sequence[Path]:
    return data.files if is_scan(data) else ()


def with_repeats(frame: Frame) -> Frame:
    frame.repeats = True
    return frame
