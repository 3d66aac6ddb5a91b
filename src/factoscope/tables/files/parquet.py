"""Parquet files."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from factoscope.errors import DataError
from factoscope.tables.files.arrow import index_columns, to_polars
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part, block_rows
from factoscope.tables.files.read_options import Options

PIECE_BYTES = 128 << 20


def open_parquet(origin: Origin, options: Options) -> Part:
    with _opened(origin) as file:
        arrow = file.schema_arrow
        if len(set(arrow.names)) < len(arrow.names):
            raise DataError(f"{origin.name} has two columns of the same name. Give each column its own.")
        schema = dict(pl.DataFrame(arrow.empty_table()).schema)
        runs = _runs(file.metadata)
    index = index_columns(arrow)
    unnamed = frozenset(name for name in index if name.startswith("__index_level_"))

    def read(groups: range, first: int, columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        start = first
        with _opened(origin) as file:
            for batch in file.iter_batches(block_rows(len(columns)), list(groups), columns):
                yield Block(to_polars(batch), np.arange(start, start + len(batch)), origin.name)
                start += len(batch)
        if start == first:
            yield Block(pl.DataFrame(schema=schema), np.arange(0), origin.name)

    return Part(
        origin.name,
        schema,
        [partial(read, *run) for run in runs],
        Marks.given(options) or Marks(),
        [],
        next(iter(index), None),
        unnamed,
        typed=True,
    )


def _runs(metadata: pq.FileMetaData) -> list[tuple[range, int]]:
    """Runs of row groups that a worker can hold, each with the number of its first row."""
    runs, first_group, first_row, n_rows, n_bytes = [], 0, 1, 0, 0
    for position in range(metadata.num_row_groups):
        if n_bytes >= PIECE_BYTES:
            runs.append((range(first_group, position), first_row))
            first_group, first_row, n_bytes = position, n_rows + 1, 0
        group = metadata.row_group(position)
        n_rows, n_bytes = n_rows + group.num_rows, n_bytes + 8 * group.num_rows * group.num_columns
    return [*runs, (range(first_group, metadata.num_row_groups), first_row)]


@contextmanager
def _opened(origin: Origin) -> Iterator[pq.ParquetFile]:
    content = origin.content if isinstance(origin.content, Path) else pa.BufferReader(origin.content)
    try:
        # Pages are read as they are needed, so that memory does not follow the size of the row groups.
        with pq.ParquetFile(
            content, pre_buffer=False, buffer_size=1 << 14, page_checksum_verification=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise origin.unreadable(error) from error
