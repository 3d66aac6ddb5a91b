"""The table that a command works on: in memory, streamed, or on a Dask cluster."""

import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from factoscope.cli.options import Outputs, Scale
from factoscope.errors import DataError
from factoscope.output import refuse_overwriting
from factoscope.tables.files import Scan, find_origins, format_of, load_table, scan_table

_LARGEST_IN_MEMORY = 1e9  # bytes on disk

if hasattr(signal, "siginterrupt"):
    # Importing polars makes reads resume after a signal, so Ctrl-C would not end a wait on a pipe.
    signal.siginterrupt(signal.SIGINT, True)


@dataclass(frozen=True)
class Opened:
    """`sample` is the whole table, or the first rows of a streamed one."""

    file: str
    options: dict[str, Any]
    sample: pd.DataFrame
    kinds: Mapping[str, str]
    label: str | None
    found_notes: list[str]
    missing_codes: Mapping[str, float]
    scan: Scan | None = None

    @property
    def data(self) -> Any:
        return self.sample if self.scan is None else self.scan

    @property
    def notes(self) -> list[str]:
        """A streamed file's notes grow as it is read."""
        return self.found_notes if self.scan is None else list(self.scan.notes)

    def coordinates(self, model: Any) -> Iterator[pd.DataFrame]:
        """Block by block. Rows without labels are numbered from 1, as in a spreadsheet."""
        from factoscope.export.coordinates import coordinate_blocks

        for block in coordinate_blocks(model, self.data):
            renumber = self.scan is not None and isinstance(block.index, pd.RangeIndex)
            yield block.set_axis((block.index + 1).rename("row")) if renumber else block

    def labelled(self, name: str, note: str) -> "Opened":
        """The table in memory, with this column for its row labels."""
        return replace(
            self,
            options=self.options | {"label": name},
            sample=self.sample.set_index(name),
            kinds={other: kind for other, kind in self.kinds.items() if other != name},
            label=name,
            found_notes=[*self.found_notes, note],
        )

    def without(self, columns: list[str]) -> "Opened":
        if not columns:
            return self
        if self.scan is None:
            return replace(self, sample=self.sample.drop(columns=columns))
        label = {"label": False} if self.label is None else {}
        return _scanned(
            self.file, self.options | label | {"exclude": [*self.options.get("exclude", ()), *columns]}
        )


def input_files(file: str) -> list[Path]:
    if file == "-" or (Path(file).exists() and not Path(file).is_file() and not Path(file).is_dir()):
        return []
    return [Path(origin.name) for origin in find_origins(file)]


def check_outputs(
    file: str, outputs: Outputs, more: Iterable[Path | None] = (), inputs: Iterable[Path] = ()
) -> None:
    """Refuse, before any work, to write over an input or to write one path twice."""
    paths = [path for path in (outputs.report, outputs.tables, outputs.figures, outputs.save, *more) if path]
    protected = [*input_files(file), *inputs]
    for path in paths:
        refuse_overwriting(path, protected)
    files = [path.resolve() for path in paths if path is not outputs.figures]
    if len(set(files)) < len(files):
        raise DataError("Two outputs have the same path. Give each its own.")
    if outputs.tables:
        from factoscope.export.workbook import is_workbook

        is_workbook(outputs.tables)


def open_table(file: str, options: dict[str, Any], size: Scale) -> Opened:
    stream = size.stream or size.scheduler is not None
    if size.stream is None and sum(path.stat().st_size for path in input_files(file)) > _LARGEST_IN_MEMORY:
        stream = True
    if stream:
        return _scanned(file, options)
    table = load_table(file, **options)
    frame = table.frame
    if table.label is None:
        frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return Opened(file, options, frame, table.kinds, table.label, list(table.notes), table.missing_codes)


def _scanned(file: str, options: dict[str, Any]) -> Opened:
    scan = scan_table(file, **options)
    head = scan.head.to_pandas()
    return Opened(
        file,
        options,
        head if scan.label is None else head.set_index(scan.label),
        scan.kinds,
        scan.label,
        [],
        scan.missing_codes,
        scan,
    )


@contextmanager
def where_it_is_summed(table: Opened, scheduler: str | None) -> Iterator[Any]:
    """The table as `fit` should get it: with a scheduler, as a Dask frame that its workers read."""
    if scheduler is None:
        yield table.data
        return
    try:
        import dask.dataframe
        from distributed import Client
    except ImportError:
        raise DataError("--scheduler needs Dask. Install factoscope with its extra named dask.") from None
    files, names = [path.resolve() for path in input_files(table.file)], list(table.sample.columns)
    if not files:
        raise DataError("A cluster's workers cannot read standard input or a pipe. Save the table to a file.")
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as problem:
        raise DataError(f"Cannot reach the Dask scheduler at {scheduler}: {problem}") from problem
    with client:
        stored = all(format_of(origin) == "parquet" for origin in find_origins(table.file))
        if stored and table.options.keys() <= {"columns", "exclude", "label"}:
            yield dask.dataframe.read_parquet([str(path) for path in files], columns=names)
        else:
            # Each file is a partition, read by our own rules, with the kinds that the first rows showed.
            categorical = [name for name in names if table.kinds[name] == "category"]
            numeric = [name for name in names if table.kinds[name] == "number"]
            options = table.options | {
                "columns": names,
                "exclude": [],
                "label": False,
                "categorical": categorical,
                "numeric": numeric,
            }
            meta = table.sample.reset_index(drop=True)[:0]
            yield dask.dataframe.from_map(
                partial(_read_part, options), files, meta=meta, enforce_metadata=False
            )


def _read_part(options: dict[str, Any], file: Path) -> pd.DataFrame:
    frame = load_table(file, **options).frame
    return frame.astype(dict.fromkeys(options["categorical"], "str"))
