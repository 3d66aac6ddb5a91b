"""A column of numbers written as text: one decimal mark, one unit, and no stray cell."""

import polars as pl

from factoscope.errors import DataError
from factoscope.tables.files.numerals import Marks, grouping_signs, is_missing, read_fractions, read_numbers
from factoscope.tables.files.parts import Locate, quoted
from factoscope.tables.files.read_options import option

_MOST_CODES = 20


def strict_numbers(
    cells: pl.Series, marks: Marks, locate: Locate, fractions: bool
) -> tuple[pl.Series, Marks, str | None]:
    """A column's numbers, decimal mark and unit, or a refusal of the first cell in the way."""
    name, readings = cells.name, read_numbers(cells)
    votes = readings.votes()
    if votes and not marks.settled:
        marks = Marks(max(votes, key=votes.__getitem__), settled=True)
    values = readings.with_mark(marks.decimal).alias(name)
    values = values.fill_null(read_fractions(cells)["value"]) if fractions else values

    missing = is_missing(cells)
    if (values % 1 > 0).any() or values.drop_nulls().n_unique() > _MOST_CODES:
        # Among a few whole numbers, None could as well mean zero.
        missing |= (cells == "None").fill_null(False)
    if (stray := values.is_null() & ~missing).any():
        row = stray.arg_true()[0]
        fix = option("missing_values", cells[row][:60])
        advice = f"Correct the cell, or read it as missing with {fix}"
        if readings.is_number[row]:
            fix = option("decimal", "," if marks.decimal == "." else ".")
            advice = f"The decimal mark is {marks.decimal!r} here. Correct the cell, or use {fix}"
        raise DataError(
            f"Column {name!r} holds numbers, but {quoted(cells[row])} on {locate(row)} is not one. "
            f"{advice}. If the column is no measure, use {option('categorical', name)}, --label or --exclude."
        )

    if not marks.settled and (two_ways := readings.two_ways).any():
        row = two_ways.arg_true()[0]
        hundreds = cells.str.contains(r"^-?[1-9][0-9]{2}$").any()
        amounts = readings.unit[row] not in (None, "%", "‰")
        doubtful = not marks.decimal and ("," in cells[row] or marks.points_may_group or hundreds or amounts)
        if doubtful or all(cells.str.contains(sign).any() for sign in grouping_signs(marks.decimal or ".")):
            mark = "," if "," in cells[row] else "."
            small, large = sorted((readings.point[row], readings.comma[row]), key=abs)
            raise DataError(
                f"{quoted(cells[row])}, in column {name!r} on {locate(row)}, could be {small:g} or "
                f"{large:g}. Say which with {option('decimal', mark)} or {option('thousands', mark)}."
            )

    units = readings.unit.filter(values.is_not_null())
    unit = units.drop_nulls().first()
    if unit is not None:
        # An amount may drop its currency, but a bare 0.5 among percentages could mean 50 %.
        other = (readings.unit != unit).fill_null(unit == "%") & (values != 0)
        if other.any():
            row = other.arg_true()[0]
            raise DataError(
                f"Column {name!r} is in {unit!s}, but {quoted(cells[row])} on {locate(row)} is not. "
                "Write the whole column in one unit."
            )
    return values, marks, None if unit is None else str(unit)
