"""Correspondence analysis in fractions and radicals."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import TableLike
from factoscope.exact.multivariate.ca_steps import ca_solution
from factoscope.exact.multivariate.ca_values import CAValues, profiles
from factoscope.exact.multivariate.eigenvectors import axis_sign, diagonalise
from factoscope.exact.multivariate.exact_inputs import read_table
from factoscope.exact.solutions.solution_blocks import Block
from factoscope.exact.time_limit import time_limit
from factoscope.messages import listed, say


@dataclass(frozen=True, repr=False)
class ExactCA(CAValues):
    """Every step of a correspondence analysis, as SymPy values. The trivial eigenvalue is left out.

    >>> from factoscope import exact
    >>> exact.ca([[3, 1], [1, 3]]).row_coordinates.T
    Matrix([[1/2, -1/2]])
    """

    def solution(self) -> tuple[str, Iterable[Block]]:
        return say("Correspondence analysis, step by step"), ca_solution(self)


@time_limit()
def ca(table: TableLike) -> ExactCA:
    """Analyse a small table of counts or of frequencies exactly, without its totals.

    >>> from factoscope import exact
    >>> result = exact.ca([[20, 10, 10], [10, 30, 20]])
    >>> result.eigenvalues, result.chi2
    ([19/144], 475/36)
    """
    given = read_table(table, size_limits.MOST_POINTS, size_limits.MOST_POINTS)
    for (row, column), count in given.cells.todok().items():
        if not count.is_Rational or count < 0:
            place = say("Row {row}, column {column}", row=given.rows[row], column=given.columns[column])
            raise DataError(
                say(
                    "{place}: {count} is no count. Give whole numbers or fractions, of 0 or more.",
                    place=place,
                    count=count,
                )
            )
    rows, columns = (sorted({cell[side] for cell in given.cells.todok()}) for side in (0, 1))
    if min(len(rows), len(columns)) < 2:
        raise DataError(
            say("A correspondence analysis needs at least 2 rows and 2 columns that are not empty.")
        )
    what = say("rows or columns, on the shorter side of a table of counts")
    size_limits.require_at_most(min(len(rows), len(columns)), size_limits.MOST_COLUMNS, what)
    sides = (given.rows, rows), (given.columns, columns)
    empty = [name for names, kept in sides for at, name in enumerate(names) if at not in kept]
    notes: list[str] = (
        [say("Empty rows and columns were left out: {names}.", names=listed(empty))] if empty else []
    )

    counts = ImmutableMatrix(given.cells[rows, columns])
    tall = counts.T if counts.cols > counts.rows else counts
    masses = tall.T * sp.ones(tall.rows, 1) / sum(tall)
    # Centring turns the trivial eigenvalue 1 into one more 0, which is then dropped.
    operator = profiles(tall).T * profiles(tall.T).T - masses * sp.ones(1, tall.cols)
    metric = ImmutableMatrix(sp.diag(*(1 / mass for mass in masses)))
    polynomial, factors, (*directions, _) = diagonalise(operator, sp.eye(tall.cols), metric)
    # `CA` takes its signs from the coordinates of the columns.
    to_columns = profiles(tall) * metric if counts.cols > counts.rows else metric
    directions = [
        replace(each, vector=each.vector * axis_sign(to_columns * each.vector, each.eigenvalue))
        for each in directions
    ]
    if operator.is_zero_matrix:
        notes.append(say("The rows and the columns are exactly independent, so there is no axis."))
    warn(notes)
    labels = ([names[at] for at in kept] for names, kept in sides)
    return ExactCA(
        operator, metric, polynomial, factors, directions, counts, next(labels), next(labels), notes
    )
