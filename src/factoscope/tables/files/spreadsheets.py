"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from xml.etree import ElementTree

import fastexcel
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.byte_streams import MOST_UNPACKED_BYTES, Origin
from factoscope.tables.files.grids import Grid
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.numerals import Marks, read_numbers, tidy
from factoscope.tables.files.read_options import Options, option
from factoscope.tables.files.xlsx_markup import Markup, inspect_workbook

# A duration comes as a moment just after the start of Excel's calendar, or from ODS in ISO's notation.
_DURATION = r"^((1899-12-3|1900-0[12]-\d)\d \d\d:|PT\d)"


def read_sheet(origin: Origin, options: Options) -> Grid:
    try:
        content, markups = inspect_workbook(origin.start(MOST_UNPACKED_BYTES), origin.name)
        book = fastexcel.read_excel(content)
        name, text = _choose_sheet(book, options.sheet)
        text, timed = _with_seconds(book, name, text)
        cells, marks = _with_exact_numbers(book, name, text, options)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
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
    if timed:
        notes.append(say("Durations and times of day are read as numbers of seconds."))
    source, markup = f"{origin.name} (sheet {name!r})", markups.get(name, Markup({}, []))
    if markup.hidden_rows:
        note = say(
            "Rows that are hidden or filtered out in the sheet were read with the others: {rows}.",
            rows=listed(markup.hidden_rows),
        )
        notes.append(note)
    faults: dict[int, str] = {
        position: say(
            "Cell {cell} of {source} holds a formula whose value was never computed. Open the "
            "workbook in Excel or LibreOffice, recalculate it and save it.",
            cell=cell,
            source=source,
        )
        for position, cell in markup.uncomputed.items()
    }
    skipped = options.skip_rows or 0
    return Grid(source, cells[skipped:], skipped + 1, marks, notes, faults=faults)


def _with_seconds(book: fastexcel.ExcelReader, name: str, text: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """Write durations as seconds, and tell whether there were any."""
    if text.is_empty() or not pl.concat(text.get_columns()).str.contains(_DURATION).any():
        return text, False
    seconds = [
        (spans.dt.total_milliseconds() / 1000).cast(pl.String).fill_null(cells).alias(cells.name)
        for cells, spans in zip(text, _load(book, name, "duration"), strict=True)
        if cells.str.contains(_DURATION).any() and not cells.str.contains(r"^(19[1-9]|2\d\d)\d-\d\d-").any()
    ]
    return text.with_columns(seconds), bool(seconds)


def _load(book: fastexcel.ExcelReader, name: str, dtype: "fastexcel.DType") -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | int | None) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first that is more than a cover or a few notes."""
    names = book.sheet_names
    if wanted is not None:
        if str(wanted) not in names and str(wanted).isdecimal():
            if not 1 <= int(wanted) <= len(names):
                raise DataError(
                    say(
                        "There is no sheet {wanted}. Sheets are numbered from 1: {names}.",
                        wanted=wanted,
                        names=listed(names),
                    )
                )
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
