"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import fastexcel
import numpy as np
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.header import find_header
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.numerals import Marks, read_numbers, tidy
from factoscope.tables.files.parts import Block, Part
from factoscope.tables.files.plain_numbers import cast_plain, find_plain, text_schema
from factoscope.tables.files.preview import FEWEST_ROWS, MOST_CELLS, MOST_ROWS, Sample
from factoscope.tables.files.read_options import Options, option
from factoscope.tables.files.trimming import Trimmer

MOST_UNPACKED_BYTES = 2 << 30
MOST_SHEET_CELLS = 200_000_000


@dataclass(frozen=True)
class Sheet:
    """Every cell as text, from row `first_row` on."""

    source: str
    cells: pl.DataFrame
    first_row: int
    marks: Marks
    notes: list[Message]

    def sample(self, n_rows: int) -> Sample:
        rows = [list(row) for row in self.cells.head(n_rows).fill_null("").iter_rows()]
        return Sample.of(rows, list(range(self.first_row, self.first_row + len(rows))))


def open_workbook(origin: Origin, options: Options) -> Part:
    sheet = read_sheet(origin, options)
    n_rows = np.clip(MOST_CELLS // max(sheet.cells.width, 1), FEWEST_ROWS, MOST_ROWS)
    header = find_header(sheet.sample(int(n_rows)), options, sheet.source, "row")
    plain = find_plain(header, sheet.marks)
    body = sheet.cells[header.first_line - sheet.first_row :]
    body.columns = header.names
    lines = np.arange(header.first_line, header.first_line + body.height)
    notes = sheet.notes + header.notes

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        frame = cast_plain(body, replace(plain, names=plain.names.difference(verbatim)))
        block = Block(frame, lines, sheet.source, last=True)
        return Trimmer(lambda: iter([block]), sheet.marks, options.keep_totals, notes).blocks()

    schema = text_schema(header.names, plain.names)
    return Part(
        sheet.source, schema, [read], sheet.marks, notes, header.label, header.unnamed, plain.integers
    )


def read_sheet(origin: Origin, options: Options) -> Sheet:
    content = origin.start(MOST_UNPACKED_BYTES)
    try:
        _refuse_oversized(content, origin)
        book = fastexcel.read_excel(content)
        name, text = _choose_sheet(book, options.sheet)
        cells, marks = _with_exact_numbers(book, name, text, options)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise origin.unreadable(error) from error
    notes = []
    if options.sheet is None and (others := [other for other in book.sheet_names if other != name]):
        note = say(
            "The sheet {name} was read, and not {others}; {option} chooses another.",
            name=repr(name),
            others=listed(map(repr, others)),
            option=option("sheet", others[0]),
        )
        notes.append(note)
    skipped = options.skip_rows or 0
    return Sheet(f"{origin.name} (sheet {name!r})", cells[skipped:], skipped + 1, marks, notes)


def _refuse_oversized(content: bytes, origin: Origin) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            limit = f"{MOST_UNPACKED_BYTES / 2**30:g} GB"
            raise DataError(f"{origin.name} unpacks to more than {limit}. Save the table as CSV or Parquet.")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            width = sum((letter - 64) * 26**k for k, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > MOST_SHEET_CELLS:
                raise DataError(
                    f"A sheet of {origin.name} reaches cell {corner[1].decode()}{int(corner[2])}, beyond the "
                    f"limit of {MOST_SHEET_CELLS:,} cells. Delete what lies far from the table."
                )


def _load(book: fastexcel.ExcelReader, name: str, dtype: "fastexcel.DType") -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | int | None) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first that is more than a cover or a few notes."""
    names = book.sheet_names
    if wanted is not None:
        if str(wanted) not in names and str(wanted).isdecimal():
            if not 1 <= int(wanted) <= len(names):
                raise DataError(f"There is no sheet {wanted}. Sheets are numbered from 1: {listed(names)}.")
            wanted = names[int(wanted) - 1]
        name = match_columns([wanted], names, "sheet")[0]
        return name, _load(book, name, "string")
    loaded = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
    shown = [sheet for sheet in loaded if sheet.visible == "visible"] or loaded
    sheets = [(sheet.name, sheet.to_polars()) for sheet in shown]
    sizes = [sum(cells.count() for cells in text) for _, text in sheets]
    for (name, text), size in zip(sheets, sizes, strict=True):
        n_numbers = sum(cells.cast(pl.Float64, strict=False).count() for cells in text)
        if text.width > 1 and (n_numbers >= max(6, size / 3) or size * 2 >= max(sizes)):
            return name, text
    return sheets[sizes.index(max(sizes))]


def _with_exact_numbers(
    book: fastexcel.ExcelReader, name: str, text: pl.DataFrame, options: Options
) -> tuple[pl.DataFrame, Marks]:
    """Restore the digits that fastexcel's text drops, and write true numbers with the mark of typed ones."""
    if text.is_empty():
        return text, Marks()

    def stacked(frame: pl.DataFrame) -> pl.Series:
        return pl.concat(frame.get_columns(), rechunk=True)

    cells, exact = stacked(text), stacked(_load(book, name, "float"))
    shown = cells.cast(pl.Float64, strict=False)
    cells = exact.cast(pl.String).zip_with(((shown != exact) & exact.is_finite()).fill_null(False), cells)
    marks = Marks.given(options) or Marks(".")
    if marks.decimal == "," or cells.str.contains(r"\d,\d|^\D*[1-9]\d{0,2}(\.\d{3})+\D*$").any():
        # Only true numbers and booleans can be read as booleans.
        true_numbers = stacked(_load(book, name, "boolean")).is_not_null()
        marks = Marks.given(options) or _typed_marks(cells.filter(~true_numbers))
        if marks.decimal == ",":
            cells = cells.str.replace(".", ",", literal=True).zip_with(true_numbers, cells)
    cells = cells.str.strip_chars().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}").replace("", None)
    height = text.height
    return pl.DataFrame(
        {column: cells.slice(j * height, height) for j, column in enumerate(text.columns)}
    ), marks


def _typed_marks(cells: pl.Series) -> Marks:
    """The decimal mark of the numbers that are stored as text."""
    readings = read_numbers(tidy(cells.unique()))
    votes = readings.votes()
    if len(votes) == 1:
        return Marks(min(votes))
    return Marks(None, points_may_group=True) if readings.two_ways.any() else Marks(".")
