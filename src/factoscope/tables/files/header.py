"""Where a table starts, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.header_evidence import is_header, is_second_header, numbers_columns
from factoscope.tables.files.parts import quoted
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import Options, option

_MOST_TITLE_ROWS = 60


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


def find_header(sample: Sample, options: Options, source: str, unit: str) -> Header:
    """Pass over what stands above the table, and name its columns."""
    start = table_start(sample, options, source)
    above, table = sample[:start], sample[start:]
    above, table = above[np.any(above.filled, axis=1)], table[np.any(table.filled, axis=1)]
    first_line = int(table.lines[0])
    where = f"{unit} {first_line} of {source}"
    notes = [titles_note(above)] if len(above) else []

    last_header_row = start
    if len(table) > 2 and options.header is not False and numbers_columns(table[1:]):
        notes.append(
            say("The row of column numbers on line {line} was passed over.", line=str(table.lines[1]))
        )
        last_header_row = int(np.searchsorted(sample.lines, table.lines[1]))
        table = table[np.arange(len(table)) != 1]

    # R's write.table leaves the row names out of the header, without even a separator.
    width = int(table.lengths[0])
    shifted = len(table) > 1 and _lacks_corner(table, width) and options.header is not False
    evident = shifted or last_header_row > start
    named = options.header if options.header is not None else evident or is_header(table, where)
    if len(above) and above.lines[-1] + 1 == first_line:
        _refuse_upper_header(above[-1:], table, named, options, f"{unit} {above.lines[-1]} of {source}")
    if named:
        cells = [""] * shifted + [" ".join(cell.split()) for cell in table.text[0, :width]]
        body, first_line = table[1:], int(np.append(sample.lines, 0)[last_header_row + 1])
    else:
        cells, body = [""] * int(np.median(table.lengths)), table
        if options.header is None:
            notes.append(say("The first row holds data, so the columns are named V1, V2, and so on."))
    if not len(body):
        raise NoRowsError(f"{source} has column names ({listed(cells, 4)}), but no rows of data.")

    margin = int(table.filled.any(axis=0).argmax())
    names = _names(cells, margin, where)
    if named and options.header is None:
        if is_second_header(body, merged="" in cells[margin + 1 : -1]):
            raise DataError(
                f"The header seems to have two rows: {unit} {body.lines[0]} of {source} holds "
                f"{listed(body.text[0, body.numbers[0]], 4)}. Keep one row of names, or if that row is data, "
                f"use {option('header', True)}."
            )
        _refuse_lower_header(body, names, options, f"{unit} {body.lines[0]} of {source}")
    unnamed = [name for name, cell in zip(names, cells, strict=True) if not cell]
    label = names[margin] if named and margin < len(cells) and not cells[margin] else None
    if not named:
        unnamed = [name for name, used in zip(names, np.any(body.filled, axis=0), strict=False) if not used]
    return Header(names, frozenset(unnamed), label, first_line, body, notes)


def table_start(sample: Sample, options: Options, source: str) -> int:
    """The position of the first row that is neither empty nor a title."""
    rows = np.flatnonzero(sample.filled.any(axis=1))
    if not len(rows):
        below = f" below the {options.skip_rows} lines passed over" if options.skip_rows else ""
        raise DataError(f"{source} is empty{below}: there is no table to read.")
    if options.skip_rows is not None:
        return int(rows[0])
    lower = sample.filled[rows[len(rows) // 2 :]]
    used = np.flatnonzero(lower.mean(axis=0) >= min(0.25, lower.mean(axis=0).max()))
    counts, words, numbers = sample.filled.sum(axis=1), sample.words, sample.numbers
    usual_length = np.median(sample.lengths[rows[len(rows) // 2 :]])

    def is_title(row: int, following: int) -> bool:
        first = int(sample.filled[row].argmax())
        text, count = sample.text[row, first], counts[row]
        if len(used) == 1:
            return bool(text.startswith("```"))
        if count == 1 and first <= used[0] and counts[following] > 1:
            return bool(words[row, first] or not numbers[following].any())
        heads_numbers = words[following, used[1:]].all() and numbers[following + 1 : following + 3].any()
        apart = following > row + 1 and (heads_numbers or count < counts[following] > count + 1)
        short = sample.lengths[row] < usual_length - 1 and counts[following:].max() > count
        remark = count < len(used) and (text.endswith(":") or (text.startswith("#") and len(text) > 1))
        sparse = count <= len(used) / 2 and not sample.filled[row, used[1:]].all()
        few = sparse and (count <= 2 or words[following].sum() > count)
        dated = any(cell[:1].isdigit() for cell in sample.text[row])
        detail = count < counts[following] and words[following, used].all() and (heads_numbers or dated)
        return bool(words[row, first] and (apart or short or remark or few or detail))

    pairs = pairwise(rows[:_MOST_TITLE_ROWS].tolist())
    start = next((row for row, following in pairs if not is_title(row, following)), rows[0])
    # Details as wide as the table itself end at an empty row, under which the header stands.
    for row in rows[(rows > start) & (rows < start + 10) & (rows < rows[-1] - 1)]:
        numeric = sample[row + 1 :].numeric_columns
        unlike = numbers[start:row, numeric].mean() < 0.5 if numeric.any() else False
        if not counts[row - 1] and unlike and words[row, numeric].all() and counts[row] >= len(used) - 1:
            return int(row)
    return int(start)


def titles_note(above: Sample) -> Message:
    first = quoted(above.text[0][above.filled[0]][0])
    return say(
        "Rows above the table were passed over ({count:,}, from {text}).", count=len(above), text=first
    )


def _lacks_corner(table: Sample, width: int) -> bool:
    body = table[1:]
    if not (body.lengths == width + 1).all() or not table.filled[0, :width].all():
        return False
    return bool(
        body.filled[:, width].any() and table.words[0].any() and len(set(body.text[:, 0])) == len(body)
    )


def _refuse_upper_header(row: Sample, table: Sample, header: bool, options: Options, where: str) -> None:
    """Refuse a row just above the table that is more likely part of its header than a title."""
    positions = np.flatnonzero(row.filled[0])
    cell, skip = quoted(row.text[0, positions[-1]]), option("skip_rows", int(row.lines[0]))
    if positions[-1] - table.filled.any(axis=0).argmax() >= len(positions):
        raise DataError(
            f"The header seems to have two rows: {cell}, on {where}, stands above the column names. "
            f"Keep one row of names, or pass over the upper one with {skip}."
        )
    if not header and options.header is None and not row.text[0, positions[0]].startswith(("#", "```")):
        raise DataError(
            f"{cell}, on {where}, does not name every column of the rows below. If it is a title, pass over "
            f"it with {skip}. Otherwise name each column, or give the separator, as in "
            f"{option('separator', ';')}."
        )


def _refuse_lower_header(body: Sample, names: list[str], options: Options, where: str) -> None:
    """Refuse a first row of units or questions: words over numbers, or over answers that all repeat."""
    first, rest = body[:1], body[1:]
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
            f"Column {names[position]!r} holds {quoted(first.text[0, position])} on {where}, which looks "
            "like a row of units or a second row of the header. Delete that row."
        )


def _names(cells: list[str], margin: int, where: str) -> list[str]:
    counts = Counter(filter(None, cells))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise DataError(
            f"The column name {quoted(repeated[0])} stands more than once on {where}. Give each column its "
            f"own name. If that row is not the header, use {option('skip_rows', 1)} or "
            f"{option('header', False)}."
        )
    names = []
    for position, cell in enumerate(cells):
        name = cell or f"V{position - margin + 1}"
        while not cell and name in counts:
            name += "_"
        names.append(name)
    return names
