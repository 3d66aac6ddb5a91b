"""Files summed on a Dask cluster, whose workers read them by the same rules as the plain command."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files import Scan, scan_table, to_pandas
from factoscope.workflow.input_table import InputTable, input_files

if TYPE_CHECKING:
    import dask.dataframe


@contextmanager
def on_scheduler(table: InputTable, address: str) -> Iterator["dask.dataframe.DataFrame"]:
    """The table as a Dask frame, with that scheduler current."""
    try:
        import dask.dataframe
        from distributed import Client
    except ImportError:
        raise DataError(
            say("--scheduler needs Dask. Install factoscope with its extra named dask.")
        ) from None
    if table.file is None or not input_files(table.file):
        raise DataError(
            say("A cluster's workers cannot read standard input or a pipe. Save the table to a file.")
        )
    scan = scan_table(_absolute(table.file), **table.options)
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as problem:
        raise DataError(
            say("Cannot reach the Dask scheduler at {address}: {problem}", address=address, problem=problem)
        ) from problem
    with client:
        meta = _as_pandas(scan.head.clear().select(list(scan.kinds)))
        yield dask.dataframe.from_map(_read_piece, scan.pieces(), meta=meta, enforce_metadata=False)


def _absolute(file: str) -> Path:
    """Workers have their own working folder."""
    path = Path(file).expanduser()
    return path.absolute() if path.exists() else glob.escape(str(Path.cwd())) / path


def _read_piece(piece: Scan) -> pd.DataFrame:
    names = list(piece.kinds)
    return _as_pandas(pl.concat([*piece.blocks(names)] or [piece.head.clear().select(names)]))


def _as_pandas(block: pl.DataFrame) -> pd.DataFrame:
    return to_pandas(block.to_dict(), pd.RangeIndex(block.height))
