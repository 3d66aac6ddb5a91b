"""From the argument of `fit` to a source of frames: in memory, scanned, or on Dask."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from factoscope.aliases import TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.threads import read_ahead
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.progress import track
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import Frame
from factoscope.tables.sources import (
    Input,
    Reader,
    Streamed,
    is_dask,
    is_scan,
    is_streamed,
    weigh,
    weight_array,
)
from factoscope.tables.weights import infer_weight_kind


def open_source(data: TableLike, weights: Weights = None, weight_kind: WeightKindOption = "auto") -> Input:
    """Open any table. `weights` is None, one number per row, or the name of a column."""
    require_choice("weight_kind", weight_kind, get_args(WeightKindOption))
    source = _open(data, weights)
    if weights is None:
        return source
    if weight_kind == "auto":
        name = source.weight_column or getattr(weights, "name", None)
        weight_kind = infer_weight_kind(source.frames(), name, source.weight_column)
    source.head.repeats = weight_kind == "counts"
    return replace(source, repeats=source.head.repeats)


def _open(data: TableLike, weights: Weights) -> Input:
    column = weights if isinstance(weights, str) else None
    if is_dask(data):
        from factoscope.tables.dask_source import open_dask

        head, read = open_dask(data, weights)
    elif is_streamed(data):
        head, read = _open_scan(data, weights)
    else:
        return Input(weigh(open_frame(data), weights), column)
    if column is not None:
        weigh(head, column)
    return Input(head, column, read)


def _open_scan(data: Any, weights: Any) -> tuple[Frame, Reader]:
    from factoscope.tables.files import scan_frame
    from factoscope.tables.polars_frame import PolarsFrame

    scan = data if is_scan(data) else scan_frame(data)
    by_row = None if weights is None or isinstance(weights, str) else weight_array(weights)

    def frames(columns: list[Any]) -> Iterator[Frame]:
        columns = columns if scan.label is None else [scan.label, *columns]
        first_row = 0
        for block in track(read_ahead(scan.blocks(columns)), "Reading"):
            frame = PolarsFrame(block, scan.label)
            frame.first_row, first_row = first_row, first_row + frame.n_rows
            yield weigh(frame, weights if by_row is None else by_row[frame.first_row : first_row])
        if by_row is not None and len(by_row) != first_row:
            raise DataError(
                say(
                    "Expected one weight for each of {first_row} rows, got {count}.",
                    first_row=first_row,
                    count=len(by_row),
                )
            )
        if not first_row:
            yield PolarsFrame(scan.head.clear().select(columns), scan.label)

    return PolarsFrame(scan.head, scan.label), lambda columns: Streamed(lambda: frames(columns))
