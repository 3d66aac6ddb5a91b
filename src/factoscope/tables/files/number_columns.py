"""A column of numbers written as text: one decimal mark, one unit, and no stray cell."""

import polars as pl

from factoscope.errors import DataError
from factoscope.messages import say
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
        advice = say("Correct the cell, or read it as missing with {fix}", fix=fix)
        if readings.is_number[row]:
            fix = option("decimal", "," if marks.decimal == "." else ".")
            advice = say(
                "The decimal mark is {decimal!r} here. Correct the cell, or use {fix}",
                decimal=marks.decimal,
                fix=fix,
            )
        raise DataError(
            say(
                "Column {name!r} holds numbers, but {quoted} on {place} is not one. {advice}. If the "
                "column is no measure, use {option}, --label or --exclude.",
                name=name,
                quoted=quoted(cells[row]),
                place=locate(row),
                advice=advice,
                option=option("categorical", name),
            )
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
                say(
                    "{quoted}, in column {name!r} on {place}, could be {small:g} or {large:g}. Say which "
                    "with {option} or {option_2}.",
                    quoted=quoted(cells[row]),
                    name=name,
                    place=locate(row),
                    small=small,
                    large=large,
                    option=option("decimal", mark),
                    option_2=option("thousands", mark),
                )
            )

    units = readings.unit.filter(values.is_not_null())
    unit = units.drop_nulls().first()
    if unit is not None:
        # An amount may drop its currency, but a bare 0.5 among percentages could mean 50 %.
        other = (readings.unit != unit).fill_null(unit == "%") & (values != 0)
        if other.any():
            row = other.arg_true()[0]
            raise DataError(
                say(
                    "Column {name!r} is in {unit}, but {quoted} on {place} is not. Write the whole column "
                    "in one unit.",
                    name=name,
                    unit=unit,
                    quoted=quoted(cells[row]),
                    place=locate(row),
                )
            )
    return values, marks, None if unit is None else str(unit)
