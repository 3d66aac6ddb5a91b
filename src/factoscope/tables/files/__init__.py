"""Files as people save them: where the table starts and ends, and what each column is."""

from factoscope.tables.files.codes import missing_code
from factoscope.tables.files.declarations import Declarations
from factoscope.tables.files.identifiers import (
    follows,
    names_classes,
    names_codes,
    names_measure,
    never_repeat,
)
from factoscope.tables.files.load import LoadedTable, load_table, read_cells, read_table
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.pandas_columns import column_kinds, to_pandas
from factoscope.tables.files.paths import find_origins, format_of
from factoscope.tables.files.read_options import Kind, ReadOptions, option
from factoscope.tables.files.scan import HEAD_ROWS, Scan, scan_frame, scan_table

__all__ = [
    "HEAD_ROWS",
    "Declarations",
    "Kind",
    "LoadedTable",
    "ReadOptions",
    "Scan",
    "column_kinds",
    "find_origins",
    "follows",
    "format_of",
    "load_table",
    "match_columns",
    "missing_code",
    "names_classes",
    "names_codes",
    "names_measure",
    "never_repeat",
    "option",
    "read_cells",
    "read_table",
    "scan_frame",
    "scan_table",
    "to_pandas",
]
