"""Each way of saving a table gives the clean file's result, or a refusal that names the cause."""

import gzip
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from factoscope import PCA
from factoscope.cli import main
from factoscope.errors import DataError
from factoscope.tables.files import delimited, load_table, scan_table

HEADER = ["city", "area", "balance", "visits", "zone"]
ROWS = [
    ["Orléans", 1250.5, -3.25, 1200, "north"],
    ["Besançon", 980.25, 12.5, 340, "south"],
    ["Nîmes", 15400.75, -0.75, 5600, "north"],
    ["Sète", 2210.5, 8.125, 78, "south"],
    ["Évry, Essonne", 640.25, -15.5, 910, "north"],
    ["Mâcon", 7302.5, 4.75, 2450, "south"],
    ["Angoulême", 3318.75, 6.5, 133, "south"],
    ["Créteil", 505.5, -9.25, 4020, "north"],
]
CLEAN = pd.DataFrame(ROWS, columns=HEADER).set_index("city")
TABLE = [HEADER, *ROWS]
SUMS = CLEAN.iloc[:, :3].sum().tolist()
DETAILS = [["Visits by city"], ["Exported:", "2024-03-01"], ["Rows", 8], []]


def text(rows=TABLE, separator=",", number=str, end="\n", quote=False):
    def cell(value):
        written = value if isinstance(value, str) else number(value)
        return f'"{written}"' if quote or separator.strip(" ") in written else written

    return "".join(separator.join(map(cell, row)) + end for row in rows)


def changed(row, column, value):
    rows = [list(cells) for cells in TABLE]
    rows[row][column] = value
    return rows


def in_column(column, write):
    return [HEADER, *([*row[:column], write(row[column]), *row[column + 1 :]] for row in ROWS)]


def french(value):
    return f"{value:,}".replace(",", "\u202f").replace(".", ",")


def indonesian(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def workbook(rows=TABLE, corner=(0, 0), before=None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, cells in [*([("Notes", before)] if before else []), ("Data", rows)]:
            sheet = book.add_worksheet(name)
            for position, row in enumerate(cells):
                sheet.write_row(corner[0] + position, corner[1], row)
    return file.getvalue()


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def without(column):
    return lambda frame: frame.assign(**{column: frame[column].where(frame.index != "Nîmes")})


@dataclass(frozen=True)
class Case:
    """`expected` turns the clean table into the one to be read. `note` and `refusal` are patterns."""

    name: str
    content: str | bytes
    note: str | None = None
    refusal: str | None = None
    options: dict = field(default_factory=dict)
    expected: Callable = lambda frame: frame

    def write(self, folder):
        path = folder / "table.csv"
        path.write_bytes(self.content if isinstance(self.content, bytes) else self.content.encode())
        return path


def both(name, rows, **expectations):
    return Case(name, text(rows), **expectations), Case(f"{name}, workbook", workbook(rows), **expectations)


CASES = [
    *both("clean", TABLE),
    *(Case(f"separator {mark!r}", text(separator=mark)) for mark in (";", "\t", "|", ", ", " ; ")),
    Case("aligned with spaces", text(separator="   ", quote=True)),
    Case("decimal comma", text(separator=";", number=lambda value: str(value).replace(".", ","))),
    Case("quoted decimal comma", text(number=lambda value: str(value).replace(".", ","))),
    Case("sep line", "sep=;\n" + text(separator=";")),
    Case("all quoted", text(quote=True)),
    Case("windows line ends", text(end="\r\n")),
    Case("mac line ends", text(end="\r")),
    Case("no last line end", text().rstrip()),
    *(Case(name, text().encode(name)) for name in ("utf-8-sig", "utf-16", "utf-16-le")),
    Case("cp1252", text().encode("cp1252"), note="Windows-1252, which gives .Orléans.*--encoding"),
    Case("mac-roman", text().encode("mac-roman"), options={"encoding": "mac-roman"}),
    Case("gzip", gzip.compress(text().encode())),
    Case("parquet", saved(CLEAN.to_parquet)),
    Case("ods", saved(lambda file: CLEAN.to_excel(file, engine="odf"))),
    *both("title", [["Visits, by city"], [], *TABLE], note="above the table"),
    *both("title with no gap", [["Visits by city"], *TABLE], note="Visits by city"),
    *both("export details", DETAILS + TABLE, note=r"above the table .*\(3,"),
    Case("details and semicolons", "Visits, 2024\n\n" + text(separator=";", number=french), note="above"),
    Case("padded title", text([["Visits", "", "", "", ""], [""] * 5, *TABLE]), note="above"),
    Case("skip_rows", text([HEADER[::-1], *TABLE]), options={"skip_rows": 1}),
    *both("empty rows", [*TABLE[:3], [], [""] * 5, *TABLE[3:]], note="Empty rows"),
    Case("bare separators below", text([*TABLE, [""] * 5, [""] * 5])),
    Case("trailing separator", text(end=",\n")),
    Case("trailing separator on rows only", text([HEADER]) + text(ROWS, end=",\n")),
    *both("source below", [*TABLE, [], ["Source: town halls"]], note="below the table"),
    Case("source with a comma", text() + "Source: town halls, 2024\n", note="below the table"),
    *both("totals", [*TABLE, ["Total", *SUMS, ""]], note="totals on line 10"),
    *both("unnamed totals", [*TABLE, ["", *SUMS, ""]], note="totals"),
    *both("totals under another name", [*TABLE, ["France", *SUMS, ""]], note="totals"),
    *both("totals first", [HEADER, ["Ensemble", *SUMS, ""], *ROWS], note="totals on line 2"),
    *both("means", [*TABLE, ["Mean", *(round(total / 8, 2) for total in SUMS), ""]], note="totals"),
    Case("totals and source", text([*TABLE, ["TOTAL", *SUMS, ""], ["Source: town halls"]]), note="totals"),
    Case("french totals", text([*TABLE, ["Total", *SUMS, ""]], ";", french), note="totals"),
    *both(
        "wrong totals", [*TABLE, ["Total", 40000, 50, 20000, ""]], refusal="looks like totals.*keep-totals"
    ),
    *both(
        "a real row called Total",
        changed(8, 0, "Total"),
        note="kept as data",
        expected=lambda frame: frame.rename(index={"Créteil": "Total"}),
    ),
    Case("margins", workbook(corner=(2, 1))),
    Case("notes sheet first", workbook(before=[["Read me"], ["Made in", 2024]]), note="sheet 'Data'"),
    Case("sheet by name", workbook(before=TABLE[:4]), options={"sheet": "data"}),
    Case("sheet by number", workbook(before=TABLE[:4]), options={"sheet": "2"}),
    Case("unknown sheet", workbook(), options={"sheet": "Dta"}, refusal="Did you mean 'Data'"),
    Case("numbers stored as text", workbook([[str(cell) for cell in row] for row in TABLE])),
    Case("typed commas among true numbers", workbook(changed(2, 2, "12,5"))),
    *both("typographic minus", in_column(2, lambda value: str(value).replace("-", "−"))),
    *both("accountants' minus", in_column(2, lambda value: f"({-value})" if value < 0 else value)),
    Case("thousands commas", text(number="{:,}".format)),
    Case("thousands spaces", text(separator=";", number=french)),
    Case("thousands points", text(separator=";", number=indonesian)),
    *both("percentages", in_column(2, "{} %".format), note="balance .* sign %"),
    *both("dollars", in_column(1, "${:,}".format), note=r"area .* sign \$"),
    Case("rupiah", text(in_column(1, lambda value: f"Rp {indonesian(value)}"), ";", indonesian), note="Rp"),
    *both(
        "two currencies", [*in_column(1, "€{}".format), ["Lyon", "$5", 1, 1, ""]], refusal=r"'\$5' on \w+ 10"
    ),
    Case("1,234", text(in_column(3, "{:,}".format)[:3]).replace(".", ""), refusal="'1,200'.*--thousands .,."),
    Case("1.234", "city;a;b\nx;1.200;340\ny;78;5.600\n", refusal=r"'1\.200'.*line 2.*--decimal \. "),
    Case("1,234 settled", workbook(in_column(3, "{:,}".format)), options={"thousands": ","}),
    Case("two decimal marks", text(changed(3, 2, "-0,75")), refusal="'-0,75' on line 4"),
    *(
        case
        for word in ("", "NA", "n/a", "NaN", "#N/A", "#DIV/0!", "None")
        for case in both(f"missing {word!r}", changed(3, 1, word), expected=without("area"))
    ),
    *both(
        "missing code", changed(3, 3, -99), options={"missing_values": ["-99"]}, expected=without("visits")
    ),
    *both(
        "missing word", changed(3, 1, "n.d."), options={"missing_values": ["n.d."]}, expected=without("area")
    ),
    *both(
        "NA and None as levels",
        in_column(4, {"north": "NA", "south": "None"}.get),
        expected=lambda frame: frame.replace({"north": "NA", "south": "None"}),
    ),
    *both("stray word", changed(5, 1, "about 640"), refusal=r"'area'.*'about 640' on (line|row) 6"),
    *both("stray word in the first row", changed(1, 3, "many"), refusal=r"'visits'.*'many' on (line|row) 2"),
    *both("stray word in the last row", changed(8, 3, "many"), refusal=r"'many' on (line|row) 9"),
    *both("detection limit", changed(2, 1, "<5"), refusal="'<5'"),
    *both(
        "stray word left out",
        changed(5, 1, "about 640"),
        options={"exclude": ["AREA"]},
        expected=lambda frame: frame.drop(columns="area"),
    ),
    *both(
        "stray word not chosen",
        changed(5, 1, "about 640"),
        options={"columns": ["Visits,BALANCE"]},
        expected=lambda frame: frame[["visits", "balance"]],
    ),
    *both("units", [HEADER, ["", "km²", "M€", "n", ""], *ROWS], refusal=r"'km²' on (line|row) 2.*units"),
    *both(
        "two-row header",
        [["", "Size", "", "Use", ""], *TABLE],
        refusal=r"'Use', on (line|row) 1.*skip-rows 1",
    ),
    *both("header again", TABLE + TABLE, refusal=r"'area' on (line|row) 10"),
    *both("repeated name", changed(0, 2, "area"), refusal="'area' stands more than once"),
    *both("unnamed first column", changed(0, 0, ""), expected=lambda frame: frame.rename_axis(None)),
    Case("no corner", text([HEADER[1:], *ROWS]), expected=lambda frame: frame.rename_axis(None)),
    *both(
        "no header",
        ROWS,
        note="first row holds data",
        expected=lambda frame: frame.set_axis(["V2", "V3", "V4", "V5"], axis=1).rename_axis("V1"),
    ),
    Case("near miss", text(), options={"exclude": ["balnce"]}, refusal="Did you mean 'balance'"),
    *(
        case
        for label in ("</script>", "'=1+1", "$a_$", "[red]", "\x1b[31mred", '5" disk', "two\nlines")
        for case in [
            Case(
                f"label {label!r}",
                text(changed(2, 0, label), quote="\n" in label),
                expected=lambda frame, label=label: frame.rename(index={"Besançon": label}),
            )
        ]
    ),
    Case("long row", text().replace("Sète", "Sète,Hérault"), refusal="line 5 .*found 6"),
    Case("short row", text().replace("2210.5,", ""), refusal="line 5 .*found 4"),
    Case("cut short", text()[:-16], refusal="line 9.*cut short"),
    Case("open quote", text().replace("Mâcon", '"Mâcon'), refusal="quote .* line 7"),
    Case("empty", "", refusal="is empty"),
    *both("header only", [HEADER], refusal="no rows"),
    Case("wrong encoding", text().encode("cp1252"), options={"encoding": "utf-8"}, refusal="--encoding"),
    Case("picture", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), refusal="not a table|cannot be read"),
    Case("damaged gzip", gzip.compress(text().encode())[:-30], refusal="cut short"),
    Case("damaged workbook", workbook()[:-200], refusal="damaged"),
    Case("damaged parquet", saved(CLEAN.to_parquet)[:-20], refusal="damaged"),
    Case("far cell", workbook([["a"], *[[]] * 20_000, [""] * 16_000 + ["b"]]), refusal="beyond the limit"),
]
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
every_kind_of_case = pytest.mark.parametrize(
    "case", [case for case in CASES if not case.name.endswith(", workbook")], ids=lambda case: case.name
)


@every_case
def test_loading(case, tmp_path):
    path = case.write(tmp_path)
    if case.refusal:
        with pytest.raises(DataError, match=case.refusal):
            load_table(path, **case.options)
        return
    table = load_table(path, **case.options)
    pd.testing.assert_frame_equal(table.frame, case.expected(CLEAN))
    assert re.search(case.note, " ".join(table.notes)) if case.note else table.notes == []


@every_kind_of_case
def test_scanning_in_small_blocks(case, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 170)
    monkeypatch.setattr(delimited, "_BYTES_PER_COLUMN", 1)
    path = case.write(tmp_path)
    if case.refusal:
        with pytest.raises(DataError, match=case.refusal):
            list(scan_table(path, **case.options).blocks())
        return
    scan = scan_table(path, **case.options)
    frame = pl.concat(scan.blocks()).to_pandas().set_index(scan.label)
    pd.testing.assert_frame_equal(frame, case.expected(CLEAN), check_dtype=False, check_names=False)
    assert scan.notes == load_table(path, **case.options).notes


@every_kind_of_case
def test_through_the_command_line(case, tmp_path, capsys):
    flags = [
        f"--{name.replace('_', '-')}={','.join(value) if isinstance(value, list) else value}"
        for name, value in case.options.items()
    ]
    status = main(["pca", str(case.write(tmp_path)), "--json", *flags])
    output = capsys.readouterr()
    if case.refusal:
        assert status == 2
        assert re.search(case.refusal, output.err)
        return
    result, numbers = json.loads(output.out), case.expected(CLEAN).select_dtypes("number")
    assert (status, result["n_rows"], result["active_columns"]) == (0, len(ROWS), list(numbers))
    np.testing.assert_allclose(result["eigenvalues"], PCA().fit(numbers).eigenvalues_["eigenvalue"])
    assert re.search(case.note or "", " ".join(result["notes"]))
