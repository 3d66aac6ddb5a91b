"""What only the XML of an Excel workbook tells: uncomputed formulas, hidden rows, and its true extent."""

import io
import re
import zipfile
from dataclasses import dataclass
from xml.etree import ElementTree

from factoscope.errors import DataError
from factoscope.messages import say

MOST_SHEET_CELLS = 200_000_000

_FORMULA = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?P<type>[^>]*)>'
    rb"<f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>(?P<value>[^<]+))?"
)
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
_HIDDEN_ROW = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"[^>]*(?<!/)>')
# calamine fails on the errors that Excel has gained since 2007, such as #SPILL!.
_NEW_ERROR = re.compile(
    rb"<v>#(?:SPILL!|CALC!|FIELD!|BLOCKED!|CONNECT!|BUSY!|UNKNOWN!|PYTHON!|GETTING_DATA)</v>"
)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


@dataclass(frozen=True)
class Markup:
    """`uncomputed` gives, by the position of a column, its first formula that has no stored value."""

    uncomputed: dict[int, str]
    hidden_rows: list[int]


def inspect_workbook(content: bytes, source: str) -> tuple[bytes, dict[str, Markup]]:
    """The workbook as calamine can read it, and the markup of each sheet. Other formats have none."""
    if not content.startswith(b"PK"):
        return content, {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
            return content, {}
        book = archive.read("xl/workbook.xml")
        markup, repaired = {}, {}
        for name, member in _sheet_members(archive, book).items():
            xml = archive.read(member)
            _refuse_far_cells(xml, source)
            hidden = _HIDDEN_ROW.findall(xml) if b" hidden=" in xml else []
            markup[name] = Markup(_uncomputed(xml, b"fullCalcOnLoad" in book), list(map(int, hidden)))
            if _NEW_ERROR.search(xml):
                repaired[member] = _NEW_ERROR.sub(b"<v>#N/A</v>", xml)
        if repaired:
            with zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
                for member in archive.namelist():
                    target.writestr(member, repaired.get(member) or archive.read(member))
            content = copy.getvalue()
    return content, markup


def _sheet_members(archive: zipfile.ZipFile, book: bytes) -> dict[str, str]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in relations}
    sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    found = {sheet.get("name", ""): members.get(sheet.get(_RELATION), "") for sheet in sheets}
    return {name: member for name, member in found.items() if member in archive.namelist()}


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(letters[::-1])) - 1


def _refuse_far_cells(xml: bytes, source: str) -> None:
    stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    if not stated or (_position(stated[1]) + 1) * int(stated[2]) <= MOST_SHEET_CELLS:
        return
    # The stated extent also covers blank cells that only have a format.
    column, row = b"A", 1
    for cell in _FILLED.finditer(xml):
        column, row = max(column, cell[1], key=_position), max(row, int(cell[2]))
    if (_position(column) + 1) * row > MOST_SHEET_CELLS:
        raise DataError(
            say(
                "A sheet of {source} reaches cell {column}{row}, beyond the limit of {most_sheet_cells:,} "
                "cells. Delete what lies far from the table.",
                source=source,
                column=column.decode(),
                row=row,
                most_sheet_cells=MOST_SHEET_CELLS,
            )
        )


def _uncomputed(xml: bytes, computed_on_load: bool) -> dict[int, str]:
    formulas = list(_FORMULA.finditer(xml)) if b"<f" in xml else []
    # Some libraries store 0 for every formula, and ask Excel to compute them when it opens the file.
    zeros = computed_on_load and all(cell["value"] in (None, b"0") for cell in formulas)
    return {
        _position(cell["column"]): (cell["column"] + cell["row"]).decode()
        for cell in reversed(formulas)
        if (zeros or not cell["value"]) and b't="str"' not in cell["type"]
    }
