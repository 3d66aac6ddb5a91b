"""Every result table of a model, as CSV files or as one formatted workbook."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike
from factoscope.choices import Language
from factoscope.errors import DataError, require_choice
from factoscope.export.cells import flat_table, write_csv
from factoscope.export.result_tables import all_tables
from factoscope.export.typeset_tables import typeset_tables
from factoscope.messages import LANGUAGES, say
from factoscope.model.interface import Reportable, Subject, subjects_in
from factoscope.narrative.whole_report import Report
from factoscope.output import OutputFolder, PathLike, replacing, tables_format
from factoscope.tables.correlation import Correlation

if TYPE_CHECKING:
    from xlsxwriter import Workbook

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def write_tables(
    model: Reportable, path: PathLike, data: TableLike | Correlation | None = None, language: Language = "en"
) -> list[Path]:
    """Write the results to a workbook if `path` ends in .xlsx, or else as CSV files in that folder.

    If it ends in .tex or .md, the report's tables are written there, rounded, in LaTeX or in Markdown. In
    French, CSV files have semicolons and decimal commas, as a French Excel expects.

    `data` adds what needs the table itself: the cells of a CA, the scale scores of a factor analysis, and
    the rows of a model that holds none.

    In a folder, the tables of an earlier run are all replaced or removed. A file of the same name that
    factoscope did not write, or one that was edited since, is refused, and nothing is changed.

    >>> import tempfile
    >>> import factoscope as fs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = fs.write_tables(fs.PCA().fit([[1, 2], [3, 1], [4, 5]]), folder)
    >>> [file.name for file in files[:3]]
    ['eigenvalues.csv', 'rows.csv', 'columns.csv']
    """
    return write_all(subjects_in(model, data, "write_tables"), path, language)


def write_all(
    subjects: Sequence[Subject],
    path: PathLike,
    language: Language,
    notes: Sequence[str] = (),
    row_blocks: Iterator[pd.DataFrame] | None = None,
    inputs: Iterable[Path] = (),
) -> list[Path]:
    """`row_blocks` takes the place of the table of rows. `inputs` are files that must stay as they are."""
    require_choice("language", language, LANGUAGES)
    if (kind := tables_format(path)) in (".tex", ".md"):
        text = typeset_tables(Report.of(subjects, language), as_latex=kind == ".tex")
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
        return [Path(path)]
    tables = all_tables(subjects, notes, language)
    if kind == ".xlsx":
        _write_workbook(
            tables if row_blocks is None else {**tables, "rows": pd.concat(row_blocks)}, Path(path)
        )
        return [Path(path)]
    blocks = {f"{name}.csv": iter([table]) for name, table in tables.items()}
    if row_blocks is not None:
        blocks["rows.csv"] = row_blocks
    with OutputFolder(Path(path), "tables").replacing(blocks, inputs) as scratch:
        for name, own in blocks.items():
            with (scratch / name).open("wb") as stream:
                for number, block in enumerate(own):
                    write_csv(block, stream, header=number == 0, language=language)
    return [Path(path) / name for name in blocks]


def _write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for name, table in tables.items():
        if len(table) > _SHEET_ROWS or table.shape[1] + table.index.nlevels > _SHEET_COLUMNS:
            raise DataError(
                say(
                    "The table {name!r} is {count:,} × {shape:,}, more than a sheet holds. Write the tables "
                    "to a folder instead.",
                    name=name,
                    count=len(table),
                    shape=table.shape[1],
                )
            )
    with replacing(path) as scratch, TemporaryDirectory(ignore_cleanup_errors=True) as sheets:
        # Zipped in memory: an archive left open on a full disk would complain again as it is collected.
        book = Workbook(archive := io.BytesIO(), {"constant_memory": True, "tmpdir": sheets})
        _fill(book, tables)
        try:
            book.close()
        except FileCreateError as problem:
            raise problem.args[0] from None
        scratch.write_bytes(archive.getbuffer())


def _fill(book: "Workbook", tables: Mapping[str, pd.DataFrame]) -> None:
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF2F7"})
    styles = {
        "fixed": book.add_format({"num_format": "0.000"}),
        "tiny": book.add_format({"num_format": "0.00E+00"}),
    }
    for name, table in tables.items():
        sheet, flat = book.add_worksheet(name[:31]), flat_table(table)
        sheet.freeze_panes(1, table.index.nlevels)
        sheet.autofilter(0, 0, len(flat), flat.shape[1] - 1)
        for column, (title, values) in enumerate(flat.items()):
            sheet.set_column(column, column, _width(title, values), styles.get(_number_style(title, values)))
            sheet.write_string(0, column, title, heading)
        for row, column, value in _cells(flat):
            # Each kind has its own call, so that text is never taken for a formula, a link or a number.
            if isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, Real) and abs(float(value)) < np.inf:
                sheet.write_number(row, column, value)
            elif not pd.isna(value):
                sheet.write_string(row, column, str(value))


def _cells(flat: pd.DataFrame) -> Iterator[tuple[int, int, object]]:
    for row, values in enumerate(flat.itertuples(index=False, name=None), 1):
        for column, value in enumerate(values):
            yield row, column, value


def _width(title: str, values: pd.Series) -> int:
    longest = (
        9 if values.dtype.kind == "f" else max((len(str(value)) for value in values.head(200)), default=0)
    )
    return min(max(longest, len(title) + 2) + 2, 60)


def _number_style(title: str, values: pd.Series) -> str:
    if values.dtype.kind != "f":
        return ""
    return "tiny" if title == "pvalue" or 0 < values.abs().max() < 0.01 else "fixed"
