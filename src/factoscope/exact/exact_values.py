"""What users hand over, as exact values. Everything passes here first, since SymPy evaluates strings."""

import numbers
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import sympy as sp
from narwhals.typing import IntoDataFrame

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.syntax.expression_parser import parse
from factoscope.messages import say

Number: TypeAlias = int | float | Fraction | Decimal | np.number | str | sp.Expr
Numbers: TypeAlias = Iterable[Number] | sp.MatrixBase
TableLike: TypeAlias = (
    Iterable[Iterable[Number]] | Mapping[Hashable, Iterable[Number]] | sp.MatrixBase | IntoDataFrame
)
Outcome: TypeAlias = sp.Expr | str  # A number, or the text of a category.
UNDEFINED = (sp.nan, sp.zoo, sp.oo, -sp.oo)
_MISSING = ("", "na", "n/a", "nan", "null", "none", "inf", "-inf", "infinity")
_MOST_TYPED_DIGITS = 12


class NoSuchMoment(DataError):
    """An expectation, a variance or a correlation that does not exist. `steps()` goes on without it."""


def exact(value: object, place: str, symbols: Iterable[sp.Symbol] = ()) -> sp.Expr:
    """A finite real value, in which 0.1 is 1/10. `place` names it in a refusal."""
    try:
        result = expression(value, symbols)
    except DataError as problem:
        raise DataError(say("{place}: {problem}", place=place, problem=problem)) from None
    if not isinstance(result, sp.Expr) or result in UNDEFINED or result.has(sp.nan, sp.zoo):
        raise DataError(say("{place}: {result} is not a finite number.", place=place, result=result))
    if result.is_number and result.is_real is False:
        raise DataError(say("{place}: {result} is not a real number.", place=place, result=result))
    return result


def exacts(**values: object) -> tuple[sp.Expr, ...]:
    """Several, in which one name is one symbol. Each keyword names its value in a refusal."""
    symbols = symbols_among(list(values.values()))
    return tuple(exact(value, name, symbols) for name, value in values.items())


def expression(value: object, symbols: Iterable[sp.Symbol] = ()) -> sp.Basic:
    """A number, a formula or a condition, as SymPy holds it."""
    if isinstance(value, sp.Basic):
        return value.xreplace({number: _meant(number) for number in value.atoms(sp.Float)})
    if is_missing(value):
        raise DataError(say("The value is missing or infinite. Write a number such as 0, 0.25 or 8/5."))
    if isinstance(value, numbers.Rational):
        return size_limits.checked(sp.Rational(int(value.numerator), int(value.denominator)))
    if isinstance(value, np.bool_):
        return sp.Integer(int(value))
    if isinstance(value, numbers.Real):
        return _meant(value)
    if isinstance(value, str | Decimal):
        return parse(str(value), symbols)
    raise DataError(
        say("A {name} is not a number. Give a number, or text such as '8/5'.", name=type(value).__name__)
    )


def _meant(number: object) -> sp.Rational:
    """The fraction that a float stands for, or else all its digits."""
    return parse(str(number)) if (fraction := plain_fraction(number)) is None else fraction


def plain_fraction(number: object) -> sp.Rational | None:
    """A short decimal as it was typed, and 0.28333333333333333 as the 17/60 that Python rounded."""
    typed = parse(str(number))
    if len(Decimal(str(number)).normalize().as_tuple().digits) <= _MOST_TYPED_DIGITS:
        return typed
    # Fractions this simple are so far apart that hardly any other float falls on one.
    near = sp.Rational(Fraction(typed.p, typed.q).limit_denominator(10**6))
    return near if abs(near.p * near.q) < 10**10 and abs(near - typed) * 10**14 <= abs(typed) else None


def is_missing(value: object) -> bool:
    if isinstance(value, str | float | np.floating | Decimal):
        return str(value).strip().lower() in _MISSING
    return value is None or value is pd.NA or value is pd.NaT


def outcome(value: object, place: str) -> Outcome:
    """A variable's value: a number if it reads as one, and otherwise a category."""
    if not isinstance(value, str):
        return exact(value, place)
    # A class such as 10-19 is no subtraction, and a French school year such as 5e is no product.
    if re.search(r"[0-9½¼¾]", value) and not re.search(r"[0-9](\s*[-–]\s*[0-9.,]+|e)\s*$", value):
        with suppress(DataError):
            if (number := exact(value, place)).is_number:
                return number
    return value.strip()


def outcomes(values: object, name: str) -> list[Outcome]:
    """The distinct values that a variable takes. One category among them makes them all categories."""
    given = items(values, size_limits.MOST_CELLS, f"values of {name}")
    if are_categories(given):
        result = [str(value).strip() for value in given]
    else:
        result = [outcome(value, f"A value of {name}") for value in given]
    if len(set(result)) < len(result):
        repeated = next(value for index, value in enumerate(result) if value in result[:index])
        raise DataError(
            say(
                "{name} takes the value {repeated} twice. List each value once.", name=name, repeated=repeated
            )
        )
    return result


def are_categories(values: Iterable[object]) -> bool:
    return any(isinstance(outcome(value, "A value"), str) for value in values if isinstance(value, str))


def in_order(values: Iterable[Outcome]) -> list[Outcome]:
    """Numbers in increasing order; anything else as it came."""
    distinct = list(dict.fromkeys(values))
    return (
        sorted(distinct)
        if all(isinstance(each, sp.Expr) and each.is_number for each in distinct)
        else distinct
    )


def items(values: object, most: int, what: str) -> list[Any]:
    """A list of the values, refused without reading further once there are too many."""
    if isinstance(values, sp.MatrixBase):
        values = values.flat()
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise DataError(
            say("Give the {what} as a list, not as a {name}.", what=what, name=type(values).__name__)
        )
    listed = list(islice(values, most + 1))
    size_limits.require_at_most(len(listed), most, what)
    return listed


def symbols_in(values: Iterable[object]) -> set[sp.Symbol]:
    """The users' own symbols, so that the text "p" beside them means the same p."""
    return {symbol for value in values if isinstance(value, sp.Basic) for symbol in value.free_symbols}


def symbols_among(cells: Sequence[object]) -> list[sp.Symbol]:
    """Those, and the letters that stand alone in text: beside p and q, "pq" is their product."""
    texts = " ".join(cell[: size_limits.MOST_CHARACTERS] for cell in cells if isinstance(cell, str))
    letters = set(re.findall(r"(?<![^\W\d])[a-df-zA-Z](?!\w)", texts))
    return [*map(sp.Symbol, sorted(letters)), *symbols_in(cells)]


@dataclass(frozen=True)
class Table:
    """Exact cells, with the labels that came with them, if any."""

    cells: list[list[sp.Expr]]
    row_labels: list[Hashable] | None
    column_labels: list[Hashable] | None


def exact_table(
    table: object, most_rows: int, most_columns: int, mirrored: bool = False, diagonal: int | None = None
) -> Table:
    """Read rows, an array, a matrix, a data frame or a dictionary of columns.

    In a `mirrored` table, an empty cell is the one across the diagonal; on it, that cell is `diagonal`.
    """
    if not isinstance(table, pd.DataFrame) and nw.dependencies.is_into_dataframe(table):
        table = nw.from_native(table, eager_only=True)
    if isinstance(table, np.ndarray | pd.DataFrame | nw.DataFrame | sp.MatrixBase):
        for size, most, what in zip(
            table.shape, (most_rows, most_columns), ("rows", "columns"), strict=False
        ):
            size_limits.require_at_most(size, most, what)
    row_labels = column_labels = None
    if isinstance(table, Mapping):
        column_labels, table = list(table), zip(*_rows(table.values(), most_columns, most_rows), strict=True)
    elif isinstance(table, pd.DataFrame):
        row_labels, column_labels = (
            None if axis.equals(pd.RangeIndex(len(axis))) and isinstance(axis, pd.RangeIndex) else list(axis)
            for axis in table.axes
        )
        table = zip(*(column.to_numpy() for _, column in table.items()), strict=True)
    elif isinstance(table, nw.DataFrame):
        column_labels, table = list(table.columns), table.iter_rows()
    elif isinstance(table, sp.MatrixBase):
        table = table.tolist()
    rows = _mirrored(table, most_rows, diagonal) if mirrored else _rows(table, most_rows, most_columns)
    symbols = symbols_among([cell for row in rows for cell in row])
    row_names, column_names = (
        row_labels or range(1, len(rows) + 1),
        column_labels or range(1, len(rows[0]) + 1),
    )
    cells = [
        [
            exact(cell, f"Row {name}, column {column}", symbols)
            for column, cell in zip(column_names, row, strict=True)
        ]
        for name, row in zip(row_names, rows, strict=True)
    ]
    return Table(cells, row_labels, column_labels)


def _mirrored(table: object, most: int, diagonal: int | None) -> Sequence[list[object]]:
    rows = [items(row, most, "cells of a row") for row in items(table, most, "rows")]
    if not rows or (
        {len(row) for row in rows} != {len(rows)} and any(len(row) != at for at, row in enumerate(rows, 1))
    ):
        raise DataError(
            say("The matrix is not square. Give all its rows, or its lower triangle with the diagonal.")
        )
    given = {
        (i, j): cell
        for i, row in enumerate(rows)
        for j, cell in enumerate(row)
        if not is_missing(cell) and not (isinstance(cell, str) and cell in ("-", "–", "—", "."))
    }
    places = range(len(rows))
    return [
        [given.get((i, j), given.get((j, i), diagonal if i == j else None)) for j in places] for i in places
    ]


def _rows(table: object, most_rows: int, most_columns: int) -> Sequence[list[object]]:
    rows, cells = [], 0
    for row in items(table, most_rows, "rows"):
        rows.append(items(row, most_columns, "cells of a row"))
        cells += len(rows[-1])
        size_limits.require_at_most(cells, size_limits.MOST_CELLS, say("cells"))
        if len(rows[-1]) != len(rows[0]):
            raise DataError(
                say(
                    "Row {count} has {count_2} cells, and row 1 has {count_3}. Fill every cell.",
                    count=len(rows),
                    count_2=len(rows[-1]),
                    count_3=len(rows[0]),
                )
            )
    if not cells:
        raise DataError(say("The table is empty. Give its rows, as in [[1, 2], [3, 4]]."))
    return rows
