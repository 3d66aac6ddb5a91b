"""What a table's columns are called, by a header of one row or of several."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.header_evidence import are_years, is_header, is_second_header, numbers_columns
from factoscope.tables.files.parts import Unit, position, quoted
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import Options, option
from factoscope.tables.files.survey_exports import export_header_rows, short_names
from factoscope.tables.files.titles import table_start, titles_note


class NoRowsError(DataError):
    """A file holds only a header, which is no fault in one part of a folder."""


@dataclass(frozen=True)
class Header:
    """`names` has an entry for each position in a row, and `first_line` is the line after the header."""

    names: list[str]
    unnamed: frozenset[str]
    label: str | None
    first_line: int
    body: Sample
    notes: list[Message]
    column_labels: dict[str, str]


def find_header(sample: Sample, options: Options, source: str, unit: Unit) -> Header:
    """Pass over what stands above the table, and name its columns."""
    start = table_start(sample, options, source)
    n_rows = options.header_rows
    if n_rows is None and options.header is None:
        top = int(sample.filled.any(axis=1).argmax())
        n_rows = export_header_rows(sample[top:])
        start = top if n_rows else start
    elif n_rows and options.skip_rows is None:
        start = _header_top(sample, start, n_rows)
    above, table = sample[:start], sample[start:]
    above, table = above[np.any(above.filled, axis=1)], table[np.any(table.filled, axis=1)]
    where = position(unit, table.lines[0], source)
    notes = [titles_note(above)] if len(above) else []
    margin = int(table.filled.any(axis=0).argmax())
    told = options.header if n_rows is None else n_rows > 0
    n_rows = n_rows or 1

    numbered = len(table) > n_rows + 1 and told is not False and numbers_columns(table[n_rows:])
    if numbered:
        line = str(table.lines[n_rows])
        notes.append(say("The row of column numbers on line {line} was passed over.", line=line))
    # R's write.table leaves the row names out of the header, without even a separator.
    width = int(table.lengths[:n_rows].max())
    shifted = len(table) > 1 and n_rows == 1 and _lacks_corner(table, width) and told is not False
    named = told if told is not None else shifted or numbered or is_header(table, where)
    if len(above) and above.lines[-1] + 1 == table.lines[0] and n_rows == 1:
        _refuse_upper_header(above, table, named, options, position(unit, above.lines[-1], source))
    if named:
        cells, texts = _merged(table.text[:n_rows, :width], margin)
        cells, texts, body = [""] * shifted + cells, [""] * shifted + texts, table[n_rows + numbered :]
    else:
        cells = texts = [""] * int(np.median(table.lengths))
        body = table
        if told is None:
            notes.append(say("The first row holds data, so the columns are named V1, V2, and so on."))
    if not len(body):
        raise NoRowsError(
            say(
                "{source} has column names ({names}), but no rows of data.",
                source=source,
                names=listed(cells, 4),
            )
        )
    last = table.lines[n_rows + numbered - 1]
    first_line = int(sample.lines[sample.lines > last][0] if named else table.lines[0])

    if named and told is None:
        _refuse_lower_header(body, cells, margin, options, position(unit, body.lines[0], source))
    names = _names(cells, margin, where)
    unnamed = [name for name, cell in zip(names, cells, strict=True) if not cell]
    label = names[margin] if named and margin < len(cells) and not cells[margin] else None
    if not named:
        unnamed = [name for name, used in zip(names, np.any(body.filled, axis=0), strict=False) if not used]
    labels = {name: text for name, text in zip(names, texts, strict=True) if text and text != name}
    return Header(names, frozenset(unnamed), label, first_line, body, notes, labels)


def _header_top(sample: Sample, start: int, n_rows: int) -> int:
    """Rows of merged cells look like titles, but have cells beyond the first column, and leave room."""
    margin, lowest = int(sample.filled.any(axis=0).argmax()), start
    while start > max(0, lowest - n_rows + 1) and sample.filled[start - 1].any():
        last = sample[start + n_rows - 1 :][:1]
        over_data = last.numbers.any() and not (are_years(last.values[last.numbers]).all())
        in_words = not sample[lowest:].numeric_columns.any() and sample.filled[start - 1, margin + 1 :].any()
        if not (over_data or in_words):
            break
        start -= 1
    return start


def _merged(rows: np.ndarray, margin: int) -> tuple[list[str], list[str]]:
    """Each column's name and its whole wording. A cell spans the empty ones to its right."""
    texts = [[" ".join(cell.split()) for cell in row] for row in rows]
    if len(texts) == 1:
        return texts[0], texts[0]
    cells = np.array([row for row in texts if not row[margin].startswith('{"ImportId"')], dtype=object)
    spanned = cells.copy()
    for j in range(margin + 1, cells.shape[1]):
        for i in range(len(cells) - 1):
            if cells[: i + 1, j].any() or not cells[i + 1 :, j].any():
                break
            spanned[i, j] = spanned[i, j - 1] if j > margin + 1 or cells[i + 1 :, margin].any() else ""
    pieces = [list(dict.fromkeys(filter(None, column))) for column in spanned.T]
    joined = [" ".join(column) for column in pieces]
    top = [column[0] for column in pieces if column]
    if len(set(top)) < len(top):
        return short_names(cells, joined), joined
    # The first row names each column, and the others word a question or give a unit.
    names = [column[0] if column else "" for column in pieces]
    below = [" ".join(column[1:]) for column in pieces]
    return short_names(cells, names), [
        text if " " in text else whole for text, whole in zip(below, joined, strict=True)
    ]


def _lacks_corner(table: Sample, width: int) -> bool:
    body = table[1:]
    if not (body.lengths == width + 1).all() or not table.filled[0, :width].all():
        return False
    return bool(
        body.filled[:, width].any() and table.words[0].any() and len(set(body.text[:, 0])) == len(body)
    )


def _refuse_upper_header(above: Sample, table: Sample, header: bool, options: Options, where: str) -> None:
    """Refuse a row just above the table that is more likely part of its header than a title."""
    row, margin = above[-1:], table.filled.any(axis=0).argmax()
    positions = np.flatnonzero(row.filled[0])
    cell, skip = quoted(row.text[0, positions[-1]]), option("skip_rows", int(row.lines[0]))
    if positions[-1] - margin >= len(positions):
        spanning = above.filled[:, margin + 1 :].any(axis=1) & (np.diff([*above.lines, table.lines[0]]) == 1)
        n_rows = 1 + int(np.cumprod(spanning[::-1]).sum())
        raise DataError(
            say(
                "The header seems to have several rows: {cell}, on {where}, stands above the column names. "
                "Join them with {option}, or pass over the upper ones with {skip}.",
                cell=cell,
                where=where,
                option=option("header_rows", n_rows),
                skip=skip,
            )
        )
    if not header and options.header is None and not row.text[0, positions[0]].startswith(("#", "```")):
        raise DataError(
            say(
                "{cell}, on {where}, does not name every column of the rows below. If it is a title, pass "
                "over it with {skip}. Otherwise name each column, or give the separator, as in {option}.",
                cell=cell,
                where=where,
                skip=skip,
                option=option("separator", ";"),
            )
        )


def _refuse_lower_header(body: Sample, names: list[str], margin: int, options: Options, where: str) -> None:
    """Refuse a first row of units or questions: words over numbers, or over answers that all repeat."""
    if is_second_header(body, merged="" in names[margin + 1 : -1]):
        raise DataError(
            say(
                "The header seems to have two rows: {where} holds {names}. Join them with {option}, or if "
                "it is data, use {option_2}.",
                where=where,
                names=listed(body.text[0, body.numbers[0]], 4),
                option=option("header_rows", 2),
                option_2=option("header", True),
            )
        )
    first, rest = body[:1], body[1:]
    # A third row of header would hide that the second is one.
    n_rows = 2 + int(np.cumprod(~rest.numbers[:3].any(axis=1) & rest.numeric_columns.any()).sum())
    rest = body[n_rows - 1 :]
    words, numeric = first.words[0], rest.numeric_columns
    words &= ~np.isin(first.text[0], options.missing_values)
    suspects = words & numeric & ~rest.words.any(axis=0)
    if not numeric.any() and len(rest) >= 20:
        closed = np.array([len(set(cells)) * 4 <= len(cells) for cells in rest.text.T]) & rest.filled.any(
            axis=0
        )
        new = words & closed & ~(rest.text == first.text).any(axis=0)
        suspects = new if new.sum() == closed.sum() >= 3 else suspects
    if suspects[: len(names)].sum() >= 2 and not first.numbers[0].any():
        position = int(suspects.argmax())
        raise DataError(
            say(
                "{quoted} on {where} looks like a row of units or a second row of the header. Read the "
                "header whole with {option}.",
                quoted=quoted(first.text[0, position]),
                where=where,
                option=option("header_rows", n_rows),
            )
        )


def _names(cells: list[str], margin: int, where: str) -> list[str]:
    counts = Counter(filter(None, cells))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise DataError(
            say(
                "The column name {quoted} stands more than once on {where}. Give each column its own name. "
                "If the header goes on below, use {option}; if that row is not the header, {option_2} or "
                "{option_3}.",
                quoted=quoted(repeated[0]),
                where=where,
                option=option("header_rows", 2),
                option_2=option("skip_rows", 1),
                option_3=option("header", False),
            )
        )
    names = []
    for place, cell in enumerate(cells):
        name = cell or f"V{place - margin + 1}"
        while not cell and name in counts:
            name += "_"
        names.append(name)
    return names
