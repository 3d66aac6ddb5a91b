"""Which of a file's cells are a header, labels or totals, and which are the table."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import sympy as sp

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import exact, is_missing, outcome
from factoscope.messages import say
from factoscope.tables.files import match_columns

Cells = list[list[str]]
Options = dict[str, Any]  # The reading flags that were given.
# Whether the first row is a header, and whether the first column holds labels.
Layout = tuple[bool, bool]

_CORNER = re.compile(r"|.*\\.*|[xyA-Z][_\d₀-₉]*\s*[/|]\s*[xyA-Z][_\d₀-₉]*")
_TWO_NAMES = re.compile(r"([^\W\d]\w*)(?:\s*=\s*\w)?\s*[\\/|]\s*([^\W\d]\w*)(?:\s*=\s*\w)?")
_EQUALITY = re.compile(r"[(\[]?([^\W\d]\w*)\s*=\s*(.+?)[)\]]?")
_MASSES = re.compile(
    r"[Pℙ]\s*[(\[]+\s*(\w+)\s*=.*|[pnf](?:_?[ik]|[ᵢₖ]|\(\w+\))?|prob\w*\.?|effectifs?|counts?|fr[ée]q\w*",
    re.IGNORECASE,
)
_VALUES = re.compile(r"|[A-Z]\w*|[xyzk](?:_?[ik]|[ᵢₖ])?|\w{3,}")
_IDENTIFIER = re.compile(r"|#|id|n°|obs|rows?|lignes?|ind(ividus?|ividuals?)?|names?|noms?", re.IGNORECASE)
_TOTAL = re.compile(r"tota(l|ux)|sum|somme|marg|Σ|loi de|law of|P\(", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]\w*")
_WHOLE = re.compile(r"[-−+]?[0-9]+")
_COMMA_NUMBER = re.compile(r"[-−+]?[0-9]+,[0-9]+")


def is_text(cell: str) -> bool:
    return not is_missing(cell) and isinstance(outcome(cell, "A cell"), str)


def data_layout(cells: Cells) -> Layout:
    """For a table of individuals, in which any text is a name."""
    (corner, *top), side = cells[0], [row[0] for row in cells[1:]]
    named_rows = any(map(is_text, side)) and all(is_text(cell) or is_missing(cell) for cell in side)
    years = all(re.fullmatch(r"(19|20)[0-9]{2}", cell) for cell in top) and top == sorted(set(top))
    header = (
        all(map(is_text, top or [corner])) or not corner or (is_text(corner) and (years or not named_rows))
    )
    return header, named_rows or (header and bool(_IDENTIFIER.fullmatch(corner)))


def matrix_layout(cells: Cells) -> Layout:
    """A square matrix that starts with a number has no names."""
    is_bare = len(cells) == len(cells[0]) and cells[0][0] and not is_text(cells[0][0])
    return (False, False) if is_bare else data_layout(cells)


def law_layout(cells: Cells, counts: bool = False, constant: str | None = None) -> Layout:
    """For a law, whose values look like numbers and whose probabilities can look like names."""
    (corner, *top), side = cells[0], [row[0] for row in cells[1:]]
    formulas = [cell for row in cells[1:] for cell in row[1:]]
    formulas += [cell for cell in side if re.search(r"[0-9]\s*[-+*/]|[-+*/]\s*[0-9]|\*", cell)]
    symbols = {constant, *(name for cell in formulas for name in _NAME.findall(cell))}

    def is_word(cell: str) -> bool:
        return is_text(cell) and not symbols & set(_NAME.findall(cell))

    def are_values(line: list[str]) -> bool:
        # No two probabilities of a table are different whole numbers, or else the rest of it is 0.
        whole = (not counts and _WHOLE.fullmatch(cell) for cell in line)
        named = all(is_whole or is_word(cell) for cell, is_whole in zip(line, whole, strict=True))
        return named and len(set(line)) == len(line) > 1

    if _CORNER.fullmatch(corner) or (
        is_word(corner) and not all(map(is_word, top)) and not all(map(is_word, side))
    ):
        return True, True
    header = are_values(top if is_word(corner) and len(top) > 1 else cells[0])
    return header, are_values(side if header else [corner, *side])


def one_variable(cells: Cells, is_certain: bool) -> tuple[str, Cells] | None:
    """The name, and a row for each value, if the cells are two lines: values, and their probabilities."""
    shapes = [
        [[cell.strip() for cell in row] for row in shape] for shape in (zip(*cells, strict=True), cells)
    ]
    shapes = [rows for rows in shapes if len(rows) > 1 and len(rows[0]) == 2]
    for (first, second), *rows in shapes:
        if (found := _MASSES.fullmatch(second)) and _VALUES.fullmatch(first):
            return found[1] or (first if re.fullmatch(r"[A-Z][\d₀-₉]?", first) else "X"), rows
    if is_certain and not shapes:
        raise DataError(say("The law of one variable has two lines: its values, and their probabilities."))
    for rows in shapes:
        values = [value for value, _ in rows]
        are_whole = all(map(_WHOLE.fullmatch, values)) and len(set(values)) == len(values)
        if is_certain or (are_whole and not any(_WHOLE.fullmatch(mass) for _, mass in rows if mass != "0")):
            return "X", rows[all(map(is_text, rows[0])) :]
    return None


def variables_named(cells: Cells) -> tuple[Cells, tuple[str, ...]]:
    """The names in a corner such as U\\V, or in labels such as U = 1, which lose them."""
    if not cells:
        return cells, ("X", "Y")
    (corner, *top), side = cells[0], [row[0] for row in cells[1:]]
    if (found := _TWO_NAMES.fullmatch(corner.strip())) and _CORNER.fullmatch(corner.strip()):
        return cells, tuple(
            re.sub(r"^([xy])(_?[ij]|[ᵢⱼ])?$", lambda name: name[1].upper(), each) for each in found.groups()
        )
    lines = [[found for cell in line if (found := _EQUALITY.fullmatch(cell.strip()))] for line in (side, top)]
    names = [{found[1] for found in line} for line in lines]
    if any(len(each) != 1 for each in names) or names[0] == names[1]:
        return cells, ("X", "Y")
    values = {found[0]: found[2] for line in lines for found in line}
    return [[values.get(cell.strip(), cell) for cell in row] for row in cells], tuple(map(min, names))


def _with_points(cells: Cells, decimal: str | None, thousands: str | None) -> Cells:
    """Settle commas for the whole table, where a single 1,234 would be refused."""
    fractions = (cell for row in cells for cell in row if _COMMA_NUMBER.fullmatch(cell))
    if decimal == ".":
        thousands = thousands or ","
    comma = (
        decimal == ","
        or thousands == "."
        or any(not re.search(r"[1-9],[0-9]{3}$", cell) for cell in fractions)
    )
    grouping = re.compile(rf"(?<=[0-9])[ \xa0\u202f{re.escape(thousands or '')}](?=[0-9]{{3}}(?![0-9/]))")
    plain = [[grouping.sub("", cell) for cell in row] for row in cells]
    return [
        [cell.replace(",", ".") if comma and _COMMA_NUMBER.fullmatch(cell) else cell for cell in row]
        for row in plain
    ]


def arranged(cells: Cells, guess: Callable[[Cells], Layout], options: Options) -> pd.DataFrame:
    """The table as text, under the labels that it has."""
    size_limits.require_at_most(sum(map(len, cells)), 2 * size_limits.MOST_CELLS, say("cells in a file"))
    if not cells:
        raise DataError(say("The file is empty. Give a table."))
    stripped = [[cell.strip() for cell in row] for row in cells]
    cells = _with_points(stripped, options.get("decimal"), options.get("thousands"))
    header, labels = guess(cells)
    label = options.get("label")
    header = options.get("header", header or bool(label))
    table = pd.DataFrame(cells[header:], columns=cells[0] if header else None, dtype=object)
    if label is not False and (label or labels):
        position = list(table.columns).index(match_columns([label], table.columns)[0]) if label else 0
        others = [index for index in range(table.shape[1]) if index != position]
        table = table.iloc[:, others].set_axis(list(table.iloc[:, position]))
        table = table if header else table.set_axis(pd.RangeIndex(len(others)), axis="columns")
    chosen, excluded = (
        match_columns(options.get(flag, ()), table.columns) for flag in ("columns", "exclude")
    )
    if chosen or excluded:
        return table[[name for name in chosen or dict.fromkeys(table.columns) if name not in excluded]]
    return table


def without_totals(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a last row that is named like totals. One that differs from the sums is a slip worth knowing."""
    name = str(table.index[-1]) if len(table) > 1 else ""
    if not _TOTAL.match(name):
        return table
    for column, cells in table.items():
        if not is_missing(cells.iloc[-1]):
            *values, total = (exact(cell, f"At {row}, {column}") for row, cell in cells.items())
            if sp.cancel(sp.Add(*values) - total) != 0:
                raise DataError(
                    say(
                        "{name} is {total} at {column}, where the cells sum to {Add}. Check them.",
                        name=name,
                        total=total,
                        column=column,
                        Add=sp.Add(*values),
                    )
                )
    warn([say("{name} holds the totals of the table, and was left out.", name=name)])
    return table.iloc[:-1]
