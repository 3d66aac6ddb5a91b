"""The coordinates of any number of rows, written a block at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from factoscope.aliases import TableLike
from factoscope.errors import DataError
from factoscope.export.cells import to_polars, write_csv
from factoscope.messages import say
from factoscope.model.estimator import Estimator
from factoscope.model.interface import HoldsModel, require_estimator
from factoscope.output import PathLike, refuse_overwriting, replacing
from factoscope.tables.sources import scanned_files


def write_coordinates(model: Estimator | HoldsModel, data: TableLike, path: PathLike) -> int:
    """Write each row's label and `transform`, with its cluster for an HCPC, and return the number of rows.

    `path` ends in .parquet or .csv. A streamed table is never held whole.

    >>> import tempfile
    >>> import factoscope as fs
    >>> scan = fs.scan_table("examples/maternal.csv")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fs.write_coordinates(fs.PCA(2).fit(scan), scan, f"{folder}/scores.parquet")
    40
    """
    refuse_overwriting(path, scanned_files(data))
    return write_blocks(require_estimator(model, "write_coordinates").transformed_blocks(data), path)


def write_blocks(blocks: Iterator[pd.DataFrame], path: PathLike) -> int:
    suffix, n_rows = Path(path).suffix.lower(), 0
    if suffix not in (".csv", ".parquet"):
        raise DataError(
            say("Coordinates go to a file ending in .csv or .parquet, not to {path!r}.", path=str(path))
        )
    with replacing(path) as scratch, scratch.open("wb") as stream, ExitStack() as stack:
        for number, block in enumerate(blocks):
            n_rows += len(block)
            if suffix == ".csv":
                write_csv(block, stream, header=number == 0)
                continue
            table = to_polars(block).to_arrow()
            if number == 0:
                from pyarrow.parquet import ParquetWriter

                writer = stack.enter_context(ParquetWriter(stream, table.schema, use_dictionary=False))
            writer.write_table(table)
    return n_rows
