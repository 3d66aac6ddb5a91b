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
from factoscope.messages import say
from factoscope.tables.files.arrow import index_columns, stored_range, to_polars
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part, block_rows
from factoscope.tables.files.read_options import Options

PIECE_BYTES = 128 << 20


def open_parquet(origin: Origin, options: Options) -> Part:
    with _opened(origin) as file:
        arrow = file.schema_arrow
        if len(set(arrow.names)) < len(arrow.names):
            raise DataError(
                say("{name} has two columns of the same name. Give each column its own.", name=origin.name)
            )
        schema = dict(to_polars(arrow.empty_table()).schema)
        runs, n_rows = _runs(file.metadata), file.metadata.num_rows
    stored = arrow.pandas_metadata or {}
    levels = index_columns(arrow)
    label = ", ".join(levels) or None
    counter = stored_range(arrow, n_rows)
    if counter is not None:
        label = "__index_level_0__" if counter.name is None or counter.name in schema else str(counter.name)
    if label is not None and label not in schema:
        schema = {label: pl.String() if levels else pl.Int64()} | schema

    def read(groups: range, first: int, columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        start, wanted = first, {*columns, *(levels if label in columns else ())}
        names = [name for name in arrow.names if name in wanted] or arrow.names[:1]
        with _opened(origin) as file:
            for batch in file.iter_batches(block_rows(len(columns)), list(groups), names):
                frame, lines = to_polars(batch), np.arange(start, start + len(batch))
                if counter is not None:
                    frame = frame.with_columns(pl.Series(label, counter[start - 1 : lines[-1]].to_numpy()))
                elif len(levels) > 1 and label in columns:
                    texts = (pl.col(name).cast(pl.String).fill_null("") for name in levels)
                    frame = frame.with_columns(pl.concat_str(texts, separator=", ").alias(label))
                yield Block(frame, lines, origin.name)
                start += len(batch)
        if start == first:
            yield Block(pl.DataFrame(schema=schema), np.arange(0), origin.name)

    # Parquet keeps dictionaries of text only, so only pandas's own account tells of the others.
    coded = {
        column["field_name"] for column in stored.get("columns", ()) if column["pandas_type"] == "categorical"
    }
    several = tuple(levels) if len(levels) > 1 else ()
    return Part(
        origin.name,
        schema,
        [partial(read, *run) for run in runs],
        Marks.given(options) or Marks(),
        label=label,
        unnamed=frozenset(name for name in schema if name.startswith("__index_level_")),
        typed=True,
        on_request=frozenset(several),
        categorical=frozenset(name for name in coded - {*levels} if schema.get(name, pl.Null()).is_numeric()),
        index_levels=several,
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
    on_disk = isinstance(origin.content, Path) and origin.member is None
    content = origin.content if on_disk else pa.BufferReader(origin.start(-1))
    try:
        # Pages are read as they are needed, so that memory does not follow the size of the row groups.
        with pq.ParquetFile(
            content, pre_buffer=False, buffer_size=1 << 14, page_checksum_verification=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise origin.unreadable(error) from error
