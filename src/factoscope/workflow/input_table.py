"""The table that is analysed, from a file or a frame, with what each of its columns holds."""

import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.report.code import call
from factoscope.tables.files import (
    Kind,
    Scan,
    column_kinds,
    find_origins,
    load_table,
    match_columns,
    missing_code,
    scan_table,
)

_LARGEST_IN_MEMORY = 1e9  # bytes on disk

# The keyword options of `read_table`, which checks them.
FileOptions = Mapping[str, Any]


@dataclass(frozen=True)
class InputTable:
    """`rows` is the whole table, or the first rows of a streamed one. A frame has no `file`."""

    rows: pd.DataFrame
    kinds: Mapping[Label, Kind]
    missing_codes: Mapping[Label, float]  # by column, a value that looks like a code for a gap
    label: Label | None = None
    file: str | None = None
    options: FileOptions = field(default_factory=dict)
    scan: Scan | None = None
    own_notes: Sequence[str] = ()
    dropped: Sequence[Label] = ()  # since the file was read

    @property
    def data(self) -> pd.DataFrame | Scan:
        """What an estimator takes."""
        return self.rows if self.scan is None else self.scan

    @property
    def notes(self) -> list[str]:
        """A streamed file's notes grow as it is read."""
        return [*(self.scan.notes if self.scan else ()), *self.own_notes]

    @property
    def code(self) -> list[str]:
        """The Python that makes this table `df`."""
        reader = "fs.read_table" if self.scan is None else "fs.scan_table"
        lines = [] if self.file is None else [f"df = {call(reader, repr(self.file), **self.options)}"]
        if lines and self.scan is None and self.label is None:
            lines.append("df.index += 1  # rows are numbered from 1")
        if self.dropped:
            lines.append(f"df = {call('df.drop', columns=list(self.dropped))}")
        return lines

    def match(self, names: Iterable[Label]) -> list[Label]:
        """The columns that these typed names stand for."""
        return match_columns(names, self.kinds)

    def of_kind(self, kind: Kind, but: Iterable[Label] = ()) -> list[Label]:
        others = set(but)
        return [name for name in self.kinds if self.kinds[name] == kind and name not in others]

    def labelled(self, name: Label, note: str) -> "InputTable":
        """The table in memory, with this column for its row labels."""
        return replace(
            self,
            options={**self.options, "label": name},
            rows=self.rows.set_index(name),
            kinds=self._kinds_but([name]),
            label=name,
            own_notes=[*self.own_notes, note],
        )

    def without(self, columns: Sequence[Label]) -> "InputTable":
        if not columns:
            return self
        if self.file is None or self.scan is None:
            rows, dropped = self.rows.drop(columns=list(columns)), [*self.dropped, *columns]
            return replace(self, rows=rows, kinds=self._kinds_but(columns), dropped=dropped)
        label = {"label": False} if self.label is None else {}
        options = {**self.options, **label, "exclude": [*self.options.get("exclude", ()), *columns]}
        return replace(_scanned(self.file, options), own_notes=self.own_notes)

    def _kinds_but(self, columns: Sequence[Label]) -> dict[Label, Kind]:
        return {name: kind for name, kind in self.kinds.items() if name not in columns}


def input_files(file: str | None) -> list[Path]:
    """The files that a path, a folder or a pattern stands for. A pipe has none, and is not read."""
    if file is None or file == "-":
        return []
    with suppress(OSError):  # the reader says what is wrong with the path
        if Path(file).exists() and not Path(file).is_file() and not Path(file).is_dir():
            return []
    return [Path(origin.name).expanduser() for origin in find_origins(file)]


def open_file(file: str, options: FileOptions, stream: bool | None = None) -> InputTable:
    """By default, only large files are streamed."""
    if hasattr(signal, "siginterrupt"):
        # Importing polars makes reads resume after a signal, so Ctrl-C would not end a wait on a pipe.
        signal.siginterrupt(signal.SIGINT, True)
    if stream is None:
        stream = sum(path.stat().st_size for path in input_files(file)) > _LARGEST_IN_MEMORY
    if stream:
        return _scanned(file, options)
    table = load_table(file, **options)
    rows = table.frame if table.label is not None else numbered_from_one(table.frame)
    kinds, codes = dict[Label, Kind](table.kinds.items()), dict[Label, float](table.missing_codes.items())
    return InputTable(rows, kinds, codes, table.label, file, options, own_notes=table.notes)


def numbered_from_one(rows: pd.DataFrame) -> pd.DataFrame:
    """A file's rows that have no labels are numbered as in a spreadsheet."""
    rows.index = (rows.index + 1).rename("row")
    return rows


def _scanned(file: str, options: FileOptions) -> InputTable:
    scan = scan_table(file, **options)
    head = scan.head.to_pandas()
    rows = head if scan.label is None else head.set_index(scan.label)
    kinds, codes = dict[Label, Kind](scan.kinds.items()), dict[Label, float](scan.missing_codes.items())
    return InputTable(rows, kinds, codes, scan.label, file, options, scan)


def open_in_memory(data: object, categorical: Iterable[Label], numeric: Iterable[Label]) -> InputTable:
    """Any table in memory. `categorical` and `numeric` columns are such, whatever they look like."""
    rows = data if isinstance(data, pd.DataFrame) else _as_pandas(data)
    found = column_kinds(rows)
    stated: dict[Label, Kind] = dict.fromkeys(match_columns(categorical, found), "category")
    stated.update(dict.fromkeys(match_columns(numeric, found), "number"))
    codes = {
        name: missing_code(pl.Series(rows[name].to_numpy(float, na_value=np.nan), nan_to_null=True))
        for name, kind in found.items()
        if kind == "number" and name not in stated
    }
    suspects = {name: code for name, code in codes.items() if code is not None}
    return InputTable(rows, {**found, **stated}, suspects, rows.index.name)


def _as_pandas(data: object) -> pd.DataFrame:
    # These import SciPy, which a command loads while it reads its file.
    from factoscope.tables.frames import ArrayFrame, SparseFrame, open_frame
    from factoscope.tables.sources import is_streamed

    if is_streamed(data):
        raise DataError(
            "analyze needs the table in memory. For a larger one, run factoscope analyze on its files."
        )
    frame = open_frame(data)
    if isinstance(frame, SparseFrame):
        raise DataError("A sparse matrix holds only numbers, so there is nothing to choose: use PCA or CA.")
    if isinstance(frame, ArrayFrame):
        return pd.DataFrame(frame.array, copy=False)
    return pd.DataFrame({name: frame.series(column) for column, name in enumerate(frame.names)})
