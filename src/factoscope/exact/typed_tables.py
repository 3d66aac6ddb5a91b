"""The tables that the commands are given, in a file or typed in its place, as the analyses take them."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from factoscope.errors import DataError
from factoscope.exact import cell_layout as layout
from factoscope.exact.cell_layout import Cells, Layout, Options
from factoscope.exact.laws.distribution import Distribution
from factoscope.exact.laws.joint_law import JointLaw
from factoscope.exact.laws.law import Law
from factoscope.messages import say
from factoscope.tables.files import match_columns, read_cells

_FOR_THE_READER = {"sheet", "separator", "encoding", "skip_rows", "decimal"}
_FOR_THE_LAYOUT = {"header", "label", "columns", "exclude", "thousands", "keep_totals", "transpose"}
_POINT = re.compile(r"([^\W\d]\w*)?\s*=?\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]\s*[,;]?\s*")
_FILE_NAME = re.compile(r".*\.[a-zA-Z]\w{1,6}|[^\s,;(]*")


def is_file(text: str) -> bool:
    # Unlike a `Path`, this takes a typed table that is too long for a file's name.
    return os.path.lexists(os.path.expanduser(text))  # noqa: PTH111


def entries(text: str) -> list[str]:
    """Commas part the entries only where nothing else does: elsewhere they are decimal."""
    spaced = text.replace(";", " ").replace(", ", " ").split()
    return spaced if len(spaced) > 1 else text.strip().split(",")


def assignments(texts: Sequence[str]) -> dict[str, str]:
    pairs = [
        part.partition("=") for text in texts for part in re.split(r"[,;\s]\s*(?=\w+\s*=)", text.strip())
    ]
    if not all(sign for _, sign, _ in pairs):
        raise DataError(say("--set takes a symbol and its value, as in --set n=6."))
    return {name.strip(): value for name, _, value in pairs}


def _typed(text: str) -> Cells:
    """Rows parted by semicolons or lines; points, as in A(1, 2); or one list, which is a column."""
    text = re.sub(r"^\[\s*(?=[\[(])|(?<=[\])])\s*\]$", "", text.strip())
    points = _POINT.findall(text)
    if points and not _POINT.sub("", text):
        is_named = all(name for name, _ in points)
        rows = [[*[name] * is_named, *entries(inside)] for name, inside in points]
    else:
        rows = [entries(row) for row in re.split(r"[;\n]", text.strip("[]{}")) if row.strip()]
        rows = [[cell] for cell in rows[0]] if len(rows) == 1 else rows
    width = max(map(len, rows), default=0)
    # A header can lack its corner, and a triangle its upper cells.
    if rows and len(rows[0]) == width - 1 and all(map(layout.is_text, rows[0])):
        rows[0].insert(0, "")
    return [row + [""] * (width - len(row)) for row in rows]


def _cells(source: str, options: Options) -> Cells:
    if unused := options.keys() - _FOR_THE_READER - _FOR_THE_LAYOUT:
        raise DataError(
            say(
                "--{text} does not apply to exact tables. Leave it out.",
                text=min(unused).replace("_", "-"),
            )
        )
    if is_file(source) or _FILE_NAME.fullmatch(source):
        cells = read_cells(Path(source), **{name: options[name] for name in options.keys() & _FOR_THE_READER})
    else:
        cells = _typed(source)
    return [list(column) for column in zip(*cells, strict=True)] if options.get("transpose") else cells


def _table(cells: Cells, guess: Callable[[Cells], Layout], options: Options, sides: int) -> pd.DataFrame:
    """The cells under their labels, with no totals along so many sides."""
    table = layout.arranged(cells, guess, options)
    if sides and not options.get("keep_totals"):
        table = layout.without_totals(table)
        table = layout.without_totals(table.T).T if sides == 2 else table
    return table


def read_counts(source: str, options: Options) -> pd.DataFrame:
    return _table(_cells(source, options), partial(layout.law_layout, counts=True), options, sides=2)


def read_data(
    source: str, flags: Callable[..., Options], weights: str | None = None, matrix: str | None = None
) -> tuple[pd.DataFrame, list[str] | None]:
    """A row for each individual, or else a `matrix`; and the weights, which may be one of its columns."""
    shares = entries(weights) if weights else None
    options = flags(also=shares if shares and len(shares) == 1 else [])
    guess, sides = (layout.matrix_layout, 0) if matrix else (layout.data_layout, 1)
    table = _table(_cells(source, options), guess, options, sides)
    if weights and shares and (len(shares) == 1 or weights in table.columns):
        shares = list(table.pop(match_columns(weights, table.columns)[0]))
    if not matrix and list(table.index) == list(table.columns) and layout.is_text(str(table.columns[0])):
        raise DataError(
            say(
                "The rows and the columns have the same names, as in a matrix of covariances or of "
                "distances. Say which with --matrix, or rename the rows."
            )
        )
    return table, shares


def refuse_distances(table: pd.DataFrame) -> None:
    """Points whose coordinates look so are far rarer than a forgotten flag."""
    cells = table.to_numpy()
    is_square = len(table) == table.shape[1] > 2 and isinstance(table.index, pd.RangeIndex)
    if is_square and (cells == cells.T).all() and set(cells.diagonal()) == {"0"}:
        raise DataError(
            say("This looks like distances. Give --matrix distance; or, if these are points, label them.")
        )


def set_apart(
    table: pd.DataFrame, weights: list[str] | None, wanted: Sequence[str], has_rows: bool
) -> tuple[pd.DataFrame, list[str] | None, pd.DataFrame | None]:
    """The active rows, their weights, and the rows that are `wanted`, from the table or typed."""
    if not wanted:
        return table, weights, None
    typed = [text for text in wanted if (_POINT.match(text) or not has_rows) and text not in table.index]
    parts = []
    if named := [text for text in wanted if text not in typed]:
        from factoscope.tables.row_selection import read_rows

        is_labelled = not isinstance(table.index, pd.RangeIndex)
        flags = read_rows(named, table.index, is_labelled)
        if weights and len(weights) == len(table):
            weights = [weight for weight, flag in zip(weights, flags, strict=True) if not flag]
        table = table if is_labelled else table.set_axis([str(row + 1) for row in table.index])
        table, parts = table[~flags], [table[flags]]
    for row in (row for text in typed for row in _typed(text if _POINT.match(text) else f"({text})")):
        name = row.pop(0) if layout.is_text(row[0]) else f"S{len(parts) + 1}"
        if len(row) != table.shape[1]:
            raise DataError(
                say(
                    "{name} has {count} values, for {shape} columns. Give one for each.",
                    name=name,
                    count=len(row),
                    shape=table.shape[1],
                )
            )
        parts.append(pd.DataFrame([row], [name], table.columns))
    return table, weights, pd.concat(parts)


def read_metric(text: str) -> pd.DataFrame | list[list[str]] | list[str]:
    if text[-1].isalpha():
        return _table(_cells(text, {}), layout.data_layout, {}, sides=0)
    rows = [entries(row) for row in text.split(";") if row.strip()]
    return rows if all(len(row) == len(rows) for row in rows) else entries(text)


def read_centres(text: str, points: pd.DataFrame) -> pd.DataFrame:
    """With one column, a list of numbers holds coordinates, even if the points are labelled by numbers."""
    names = [name.strip() for name in text.split(",")]
    names = names if set(names) <= set(points.index) else entries(text)
    are_numbers = not any(map(layout.is_text, names))
    if set(names) <= set(points.index) and not (are_numbers and (points.shape[1] == 1 or ";" in text)):
        return points.loc[names]
    if not is_file(text) and all(map(str.isidentifier, names)):
        return points.loc[match_columns(names, points.index, what="point")]
    if is_file(text) or not are_numbers or ";" in text:
        return _table(_cells(text, {}), layout.data_layout, {}, sides=0)
    return pd.DataFrame([[name] for name in names] if points.shape[1] == 1 else [names])


def read_law(
    source: str,
    options: Options,
    names: str | None,
    solve_for: str | None,
    are_counts: bool,
    are_observed: bool,
) -> Distribution:
    """The variables take the names that the table gives them, unless there are `names`."""
    cells, chosen = _cells(source, options), entries(names) if names else []
    if are_observed:
        table = layout.arranged(cells, lambda _: (True, False), options)
        heads = [name for name in table.columns if str(name).isidentifier()]
        return JointLaw.from_data(table, names=chosen or (heads if len(heads) == 2 else ("X", "Y")))
    if single := layout.one_variable(cells, is_certain=len(chosen) == 1):
        name, rows = single
        table = _table(rows, lambda _: (False, True), options, sides=1)
        values, masses = list(table.index), list(table.iloc[:, 0])
        if are_counts:
            masses = list(JointLaw.from_counts([masses]).table)
        return Law(masses, values, solve_for=solve_for, name=chosen[0] if chosen else name)
    cells, own = layout.variables_named(cells)
    table = _table(cells, partial(layout.law_layout, counts=are_counts, constant=solve_for), options, sides=2)
    if are_counts:
        return JointLaw.from_counts(table, names=chosen or own)
    return JointLaw(table, solve_for=solve_for, names=chosen or own)
