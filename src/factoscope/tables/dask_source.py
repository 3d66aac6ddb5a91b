"""Dask collections as sources: each partition is summarised where it lives, and only summaries travel."""

from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from typing import Any, TypeVar

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta

from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import Frame, Kind
from factoscope.tables.sources import Reader, Source, weigh

T = TypeVar("T")
S = TypeVar("S")

_FAN_IN = 8


class Partitions(Source[T]):
    """Delayed blocks, and the steps that each goes through inside a single task."""

    def __init__(self, blocks: list[tuple[Any, ...]], steps: tuple[Callable[..., Any], ...]) -> None:
        self._blocks, self._steps = blocks, steps

    def map(self, function: Callable[[T], S]) -> Source[S]:
        return Partitions(self._blocks, (*self._steps, function))

    def __iter__(self) -> Iterator[T]:
        return (task.compute() for task in self._tasks(self._steps))

    def fold(self, summarise: Callable[[T], S], merge: Callable[[S, S], S]) -> S:
        tasks, combine = (
            self._tasks((*self._steps, summarise)),
            dask.delayed(_Merge(merge), name="merge", pure=False),
        )
        while len(tasks) > 1:
            tasks = [combine(*tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)]
        return tasks[0].compute()

    def _tasks(self, steps: tuple[Callable[..., Any], ...]) -> list[Any]:
        run = dask.delayed(_Chain(steps), name="summarise", pure=False)
        return [run(*block) for block in self._blocks]


class _Chain:
    """Functions applied in turn. As an object, Dask does not search its insides for collections."""

    def __init__(self, steps: tuple[Callable[..., Any], ...]) -> None:
        self.steps = steps

    def __call__(self, *arguments: Any) -> Any:
        return reduce(lambda value, step: step(value), self.steps[1:], self.steps[0](*arguments))


class _Merge:
    def __init__(self, merge: Callable[[Any, Any], Any]) -> None:
        self.merge = merge

    def __call__(self, *summaries: Any) -> Any:
        return reduce(self.merge, summaries)


def open_dask(data: Any, weights: Any) -> tuple[Frame, Reader]:
    """The collection's columns, and a reader of its partitions."""
    if data.ndim != 2:
        raise DataError(
            say("Expected a Dask DataFrame or a 2D array, got {ndim} dimension(s).", ndim=data.ndim)
        )
    if isinstance(data, da.Array):
        return _open_array(_whole_rows(data), weights)
    by_row = weights is not None and not isinstance(weights, str)

    @cache
    def split_weights() -> list[Any]:
        if isinstance(weights, dd.Series) and weights.divisions == data.divisions:
            return weights.to_delayed()
        return _split_weights(weights, tuple(data.map_partitions(len).compute()))

    def read(columns: list[Any]) -> Source[Frame]:
        # Dask fuses Parquet partitions, the more as fewer columns are read, and weights would not follow.
        with dask.config.set({"optimization.tune.active": False} if by_row else {}):
            blocks = data[columns].to_delayed()
            parts = split_weights() if by_row else [_column_name(weights)] * len(blocks)
        return Partitions([(*pair, 0) for pair in zip(blocks, parts, strict=True)], (_open_block,))

    return _head(data), read


def _head(data: dd.DataFrame) -> Frame:
    """The columns, with no rows. Only its cells tell what a column of objects holds: text, if none does."""
    head = open_frame(make_meta(data))
    objects = np.flatnonzero(data.dtypes == np.dtype(object))
    if len(objects):
        first = data[list(data.columns[objects])].partitions[0].compute()
        head.kinds[objects] = np.where(first.count() > 0, open_frame(first).kinds, Kind.CATEGORY)
    return head


def _open_array(array: da.Array, weights: Any) -> tuple[Frame, Reader]:
    @cache
    def blocks() -> list[tuple[Any, ...]]:
        lengths = _with_sizes(array).chunks[0]
        by_row = weights is not None and not isinstance(weights, str)
        parts = _split_weights(weights, lengths) if by_row else [_column_name(weights)] * len(lengths)
        starts = np.cumsum([0, *lengths[:-1]]).tolist()
        return list(zip(array.to_delayed().ravel(), parts, starts, strict=True))

    head = open_frame(np.empty((0, array.shape[1]), array.dtype))
    return head, lambda columns: Partitions(blocks(), (_open_block,))


def map_rows(data: Any, function: Callable[[Frame], Floats], names: list[str]) -> Any:
    """A lazy collection of the same kind, holding `function` of each partition."""
    if isinstance(data, dd.DataFrame):
        meta = pd.DataFrame(columns=names, index=make_meta(data).index, dtype=float)
        return data.map_partitions(_Chain((partial(_as_frame, function, names),)), meta=meta)
    data = _whole_rows(data)
    chunks = (data.chunks[0], (len(names),))
    return data.map_blocks(_Chain((open_frame, function)), chunks=chunks, meta=np.empty((0, 0)))


def _whole_rows(array: da.Array) -> da.Array:
    array = _with_sizes(array) if np.isnan(array.shape[1]) else array
    if len(array.chunks[1]) == 1:
        return array
    return array.rechunk({1: -1} if np.isnan(array.shape[0]) else {0: "auto", 1: -1})


def _with_sizes(array: da.Array) -> da.Array:
    """Measure the chunks of an array that was filtered or came from a frame. That takes a pass."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _as_frame(function: Callable[[Frame], Floats], names: list[str], block: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(function(open_frame(block)), block.index, names)


def _open_block(block: Any, weights: Any, first_row: int) -> Frame:
    frame = open_frame(block)
    frame.first_row = first_row
    return weigh(frame, weights)


def _column_name(name: str | None) -> Any:
    # Wrapped, so that Dask cannot take a column's name for the key of a task.
    return None if name is None else dask.delayed(name, traverse=False)


def _split_weights(weights: Any, lengths: tuple[int, ...]) -> list[Any]:
    """The weights of each partition."""
    weights = weights.to_dask_array() if isinstance(weights, dd.Series) else weights
    weights = _with_sizes(weights) if isinstance(weights, da.Array) else np.asarray(weights, float)
    if weights.shape != (sum(lengths),):
        raise DataError(
            say(
                "Expected one weight for each of {count} rows, got shape {shape}.",
                count=sum(lengths),
                shape=weights.shape,
            )
        )
    if isinstance(weights, da.Array):
        return list(weights.rechunk((lengths,)).to_delayed())
    return list(np.split(weights, np.cumsum(lengths)[:-1]))
