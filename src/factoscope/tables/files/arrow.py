"""What an Arrow table knows that polars would forget: the order of levels, and pandas's row labels."""

import pandas as pd
import polars as pl
import pyarrow as pa


def to_polars(table: pa.Table | pa.RecordBatch) -> pl.DataFrame:
    """Convert a table or a batch without a copy, keeping the order of each column's levels."""
    for position, field in enumerate(table.schema):
        if pa.types.is_decimal256(field.type):  # polars stops at 128 bits
            table = table.set_column(position, field.name, table.column(position).cast(pa.float64()))
    frame = pl.DataFrame(pl.from_arrow(table, rechunk=False))
    levels = {
        field.name: pl.Enum(_levels(table.column(field.name)))
        for field in table.schema
        if pa.types.is_dictionary(field.type)
        and field.type.ordered
        and frame[field.name].dtype == pl.Categorical
    }
    return frame.cast(levels) if levels else frame  # type: ignore[arg-type]


def index_columns(schema: pa.Schema) -> list[str]:
    """The columns in which pandas stored its index."""
    return [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]


def stored_range(schema: pa.Schema, n_rows: int) -> pd.RangeIndex | None:
    """The range that pandas had for an index, unless it only counted from 0 or no longer fits the rows."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict):
            found = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            if len(found) == n_rows and (found.name is not None or not found.equals(pd.RangeIndex(n_rows))):
                return found
    return None


def pandas_index(table: pa.Table | pa.RecordBatch) -> pd.Index | None:
    """The index of the frame that the table was made from."""
    levels = index_columns(table.schema)
    return table.select(levels).to_pandas().index if levels else stored_range(table.schema, len(table))


def _levels(column: pa.ChunkedArray | pa.Array) -> list[str]:
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    dictionaries = (chunk.dictionary.drop_null().to_pylist() for chunk in chunks)
    return list(dict.fromkeys(level for levels in dictionaries for level in levels))
