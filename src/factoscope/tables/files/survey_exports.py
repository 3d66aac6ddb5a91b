"""What Qualtrics and SurveyMonkey add to the answers: rows of header, and columns about each response."""

import re
from dataclasses import replace

import numpy as np

from factoscope.messages import listed, say
from factoscope.tables.files.parts import Part
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import option

# Without spaces or capitals, which differ between a tool's CSV, Excel and SPSS exports.
_RESPONSE_ID = re.compile(r"responseid|respondentid")
_OWN_COLUMN = re.compile(r"collector(id|nm)|distributionchannel|recordeddate|durationinseconds|responseset")
_BOOKKEEPING = re.compile(
    rf"{_OWN_COLUMN.pattern}|(start|end)date|date(created|modified)|status|progress|finished|ipaddress"
    r"|emailaddress|(first|last)name|recipient\w+|external(data)?reference|location\w+itude|locationaccuracy"
    r"|userlanguage|customdata\d*|custom\d|q(recaptcha|relevantid|ballotbox|duplicate)\w*"
    r"|\w+((first|last)click|pagesubmit|clickcount)"
)
_NO_ITEM = ("Response", "Open-Ended Response")


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def export_header_rows(table: Sample) -> int | None:
    """The number of rows in the header of an export, which starts this table."""
    if len(table) < 3:
        return None
    if any(cell.startswith('{"ImportId"') for cell in table.text[2, :3]):
        return 3
    names = [_folded(cell) for cell in table.text[0, :30]]
    if not any(map(_OWN_COLUMN.fullmatch, names)):
        return None
    # The second row repeats these names, or leaves their cells empty, where a response has dates.
    dated = [position for position, name in enumerate(names) if name in ("startdate", "datecreated")]
    return 2 if dated and not re.search(r"\d", table.text[1, dated[0]]) else None


def short_names(rows: np.ndarray, names: list[str]) -> list[str]:
    """SurveyMonkey's items by their own words, without their question's, where that tells them apart."""
    if not any(_folded(cell) == "collectorid" for cell in rows[0, :3]):
        return names
    items = rows[-1].tolist()
    return [
        top
        if item in _NO_ITEM and top
        else item
        if item and items.count(item) == 1 and item not in names
        else name
        for top, item, name in zip(rows[0], items, names, strict=True)
    ]


def with_bookkeeping(part: Part) -> Part:
    """Mark the columns that describe a response rather than answer a question."""
    folded = {name: _folded(name) for name in list(part.schema)[:2000]}
    found = [name for name, text in folded.items() if _BOOKKEEPING.fullmatch(text)]
    label = next((name for name, text in folded.items() if _RESPONSE_ID.fullmatch(text)), None)
    if len(found) < 3 or not any(_OWN_COLUMN.fullmatch(folded[name]) for name in found):
        return part
    note = say(
        "These columns of the survey tool are read only on request, as with {option}: {names}.",
        option=option("categorical", found[0]),
        names=listed(found),
    )
    part.notes.append(note)
    return replace(part, label=label or part.label, on_request=part.on_request.union(found))
