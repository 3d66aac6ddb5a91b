"""The table that is analysed, from a file or a frame, with what each of its columns holds."""

import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike

from factoscope.aliases import Label
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.narrative.python_code import call
from factoscope.tables.files import (
    HEAD_ROWS,
    Declarations,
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
    declared: Declarations = field(default_factory=Declarations)
    # What has been done since the file was read.
    dropped: Sequence[Label] = ()
    set_aside: Mapping[Label, str] = field(default_factory=dict)  # columns that take no part, and why
    changes: Sequence[str] = ()  # as lines of Python
    first_labels: pd.Index | None = None  # those of all the rows, if some have been dropped
    kept: Flags | None = None  # among those

    @property
    def is_cut(self) -> bool:
        """Whether there may be more rows than `rows` holds."""
        return self.scan is not None and len(self.rows) >= HEAD_ROWS

    @property
    def all_rows(self) -> pd.Index:
        return self.rows.index if self.first_labels is None else self.first_labels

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
        lines += self.changes
        if self.dropped:
            lines.append(f"df = {call('df.drop', columns=list(self.dropped))}")
        return lines

    def match(self, names: Iterable[Label]) -> list[Label]:
        """The columns that these typed names stand for."""
        return match_columns(names, self.kinds)

    def of_kind(self, kind: Kind, but: Iterable[Label] = ()) -> list[Label]:
        others = {*but, *self.set_aside}
        return [name for name in self.kinds if self.kinds[name] == kind and name not in others]

    def with_order(self, names: Iterable[Label]) -> list[Label]:
        """Those of these columns that hold numbers or ordered categories."""
        dtypes = self.rows.dtypes.to_dict()
        return [
            name
            for name in names
            if (self.kinds[name] == "number" and pd.api.types.is_numeric_dtype(dtypes[name]))
            or (isinstance(dtypes[name], pd.CategoricalDtype) and dtypes[name].ordered)
        ]

    def values(self, names: Sequence[Label], n_rows: int = HEAD_ROWS) -> Floats:
        """The first rows of columns that are `with_order`, with ranks from 1 for levels, and NaN for gaps."""
        head = self.rows.head(n_rows)[list(names)]
        for position, dtype in enumerate(head.dtypes):
            if isinstance(dtype, pd.CategoricalDtype):
                codes = head.iloc[:, position].cat.codes
                head.isetitem(position, codes.where(codes >= 0) + 1.0)
        values = head.to_numpy(float, na_value=np.nan)
        return np.where(np.abs(values) < 1e150, values, np.nan)

    def runs(self, name: Label, most: int, with_gaps: bool = False) -> list[tuple[Any, int]] | None:
        """Each stretch of one value down a whole column, with its length; None if there are over `most`."""
        if self.scan is None:
            pieces: Iterable[pd.Series] = [self.rows[name]]
        else:
            pieces = (block.to_series().to_pandas() for block in self.scan.blocks([str(name)]))
        runs: list[tuple[Any, int]] = []
        for piece in pieces:
            codes, levels = pd.factorize(piece, use_na_sentinel=not with_gaps)
            codes = codes[codes >= 0]
            starts = np.flatnonzero(np.diff(codes, prepend=-1))[: most + 2]
            for value, size in zip(levels[codes[starts]], np.diff(starts, append=len(codes)), strict=True):
                goes_on = bool(runs) and str(runs[-1][0]) == str(value)
                runs.append((value, int(size) + (runs.pop()[1] if goes_on else 0)))
            if len(runs) > most:
                return None
        return runs

    def among_kept(self, by_row: ArrayLike) -> np.ndarray:
        """From one value for each row that was read, those of the rows that remain."""
        values = np.asarray(by_row)
        if self.kept is not None and len(values) != len(self.kept):
            raise DataError(
                say(
                    "There are {count:,} weights for {count_2:,} rows. Give one for each.",
                    count=len(values),
                    count_2=len(self.kept),
                )
            )
        return values if self.kept is None else values[self.kept]

    def in_memory(self) -> "InputTable":
        """A streamed table that is not cut is all at hand."""
        if self.scan is None:
            return self
        rows = self.rows if self.label is not None else numbered_from_one(self.rows.copy())
        return replace(self, rows=rows, scan=None, own_notes=self.notes)

    def without_rows(self, flags: Flags, code: str) -> "InputTable":
        table = self.in_memory()
        kept = np.ones(len(flags), bool) if self.kept is None else self.kept.copy()
        kept[np.flatnonzero(kept)[flags]] = False
        changes = [*self.changes, code]
        return replace(
            table, rows=table.rows[~flags], first_labels=table.all_rows, kept=kept, changes=changes
        )

    def with_categories(self, columns: Sequence[Label]) -> "InputTable":
        if self.scan is not None:
            return self._reread("categorical", columns)
        types = dict.fromkeys(columns, "category")
        return replace(
            self,
            rows=self.rows.astype(types),
            kinds={**self.kinds, **dict.fromkeys(columns, "category")},
            missing_codes={name: code for name, code in self.missing_codes.items() if name not in types},
            changes=[*self.changes, f"df = df.astype({types})"],
        )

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
        if self.scan is not None:
            return self._reread("exclude", columns)
        rows, dropped = self.rows.drop(columns=list(columns)), [*self.dropped, *columns]
        return replace(self, rows=rows, kinds=self._kinds_but(columns), dropped=dropped)

    def _reread(self, option: Literal["exclude", "categorical"], columns: Sequence[Label]) -> "InputTable":
        assert self.scan is not None
        names = list(map(str, columns))
        label = {"label": False} if self.label is None else {}
        options = {**self.options, **label, option: [*self.options.get(option, ()), *names]}
        table = _scanned(self.scan.reread(**{option: names}), self.file, options)
        changes = [] if self.file else [f"df = df.reread({option}={names})"]
        return replace(
            table,
            own_notes=self.own_notes,
            set_aside=self.set_aside,
            declared=self.declared,
            changes=[*self.changes, *changes],
        )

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
        return _scanned(scan_table(file, **options), file, options)
    table = load_table(file, **options)
    rows = table.frame if table.label is not None else numbered_from_one(table.frame)
    kinds, codes = dict[Label, Kind](table.kinds.items()), dict[Label, float](table.missing_codes.items())
    return InputTable(
        rows, kinds, codes, table.label, file, options, own_notes=table.notes, declared=Declarations.of(rows)
    )


def numbered_from_one(rows: pd.DataFrame) -> pd.DataFrame:
    """A file's rows that have no labels are numbered as in a spreadsheet."""
    rows.index = (rows.index + 1).rename("row")
    return rows


def _scanned(scan: Scan, file: str | None, options: FileOptions) -> InputTable:
    head = scan.head.to_pandas()
    rows = head if scan.label is None else head.set_index(scan.label)
    rows.attrs = scan.declared.as_attrs()
    kinds, codes = dict[Label, Kind](scan.kinds.items()), dict[Label, float](scan.missing_codes.items())
    return InputTable(rows, kinds, codes, scan.label, file, options, scan, declared=scan.declared)


def open_data(
    data: object, categorical: Iterable[Label], numeric: Iterable[Label], keep_totals: bool = False
) -> InputTable:
    """A table in memory, or a scan. `categorical` and `numeric` columns are such, whatever they look like."""
    table = _scanned(data, None, {}) if isinstance(data, Scan) else _in_memory(data)
    categorical, numeric = table.match(categorical), table.match(numeric)
    if table.scan is not None and categorical:
        table = table.with_categories(categorical)
    declared = replace(
        table.declared,
        numeric_columns=[*table.declared.numeric_columns, *numeric],
        keep_totals=keep_totals or table.declared.keep_totals,
    )
    stated = dict[Label, Kind](
        {name: "number" if name in numeric else "category" for name in categorical + numeric}
    )
    codes = {name: code for name, code in table.missing_codes.items() if name not in stated}
    return replace(table, kinds={**table.kinds, **stated}, missing_codes=codes, declared=declared)


def _in_memory(data: object) -> InputTable:
    rows = data if isinstance(data, pd.DataFrame) else _as_pandas(data)
    found, declared = column_kinds(rows), Declarations.of(rows)
    for name in found.keys() & {*declared.numeric_columns, *declared.named_columns}:
        if found[name] == "identifier" and rows[name].dtype.kind in "fiu":
            found[name] = "number"
    codes = {
        name: missing_code(pl.Series(rows[name].to_numpy(float, na_value=np.nan), nan_to_null=True))
        for name, kind in found.items()
        if kind == "number" and name not in declared.numeric_columns
    }
    suspects = {name: code for name, code in codes.items() if code is not None}
    return InputTable(rows, found, suspects, rows.index.name, declared=declared)


def _as_pandas(data: object) -> pd.DataFrame:
    # These import SciPy, which a command loads while it reads its file.
    from factoscope.tables.containers import open_frame
    from factoscope.tables.frames import ArrayFrame, SparseFrame
    from factoscope.tables.sources import is_streamed

    if is_streamed(data):
        raise DataError(
            say("analyze needs the table in memory. For a larger one, give it the files with scan_table.")
        )
    frame = open_frame(data)
    if isinstance(frame, SparseFrame):
        raise DataError(
            say("A sparse matrix holds only numbers, so there is nothing to choose: use PCA or CA.")
        )
    if isinstance(frame, ArrayFrame):
        return pd.DataFrame(frame.array, copy=False)
    return pd.DataFrame({name: frame.series(column) for column, name in enumerate(frame.names)})
