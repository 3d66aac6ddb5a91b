"""Tables, matrices, weights and metrics, checked before any work is done on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import sympy as sp
from narwhals.dependencies import is_into_dataframe

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Numbers, Table, TableLike, exact, exact_table, items
from factoscope.exact.multivariate.eigenvectors import radicals
from factoscope.messages import listed, say


@dataclass(frozen=True)
class Labelled:
    """Rows without labels are numbered from 1, and columns without names are X1, X2, …."""

    cells: sp.Matrix
    rows: list[str]
    columns: list[str]
    is_labelled: bool


def is_table(value: object) -> bool:
    return isinstance(value, Mapping | sp.MatrixBase) or is_into_dataframe(value)


def as_rows(values: TableLike | Numbers) -> TableLike:
    """A list of numbers is a table of one column."""
    if isinstance(values, pd.Series):
        return values.to_frame(values.name or "X1")
    if is_table(values):
        return values
    rows = items(values, size_limits.MOST_ROWS, "rows")
    return [row if isinstance(row, Iterable) and not isinstance(row, str) else [row] for row in rows]


def read_table(table: TableLike, most_rows: int, most_columns: int) -> Labelled:
    return _checked(exact_table(table, most_rows, most_columns))


def _checked(given: Table) -> Labelled:
    table = sp.Matrix(given.cells)
    row_labels = [str(label) for label in given.row_labels or range(1, table.rows + 1)]
    names = [str(name) for name in given.column_labels or (f"X{index + 1}" for index in range(table.cols))]
    if len(set(names)) < len(names):
        raise DataError(say("Two columns share a name, among {names}. Rename one.", names=listed(names)))
    for label, row in zip(row_labels, given.cells, strict=True):
        for name, cell in zip(names, row, strict=True):
            if not _is_surd(cell.expand()):
                raise DataError(
                    say(
                        "Row {label}, column {name}: {cell} is neither a fraction nor a square root. Give a "
                        "number such as 3, 0.25, 8/5 or sqrt(2).",
                        label=label,
                        name=name,
                        cell=cell,
                    )
                )
    _require_short(table.expand().flat())
    return Labelled(table.expand(), row_labels, names, given.row_labels is not None)


def _with_few_roots(table: Labelled) -> Labelled:
    count = len(radicals(table.cells))
    size_limits.require_at_most(
        count, size_limits.MOST_CELL_RADICALS, say("different square roots in a table")
    )
    return table


def read_rows(rows: TableLike, most: int) -> Labelled:
    table = _with_few_roots(read_table(rows, most, size_limits.MOST_COLUMNS))
    if table.cells.rows < 2:
        raise DataError(say("This needs at least 2 rows. Give one row for each individual."))
    return table


def read_points(points: TableLike | Numbers, most: int) -> Labelled:
    """Rows that a solution will call by their labels."""
    return _with_distinct_labels(read_rows(as_rows(points), most))


def _with_distinct_labels(table: Labelled) -> Labelled:
    if len(set(table.rows)) < len(table.rows):
        raise DataError(say("Two points share a label, among {names}. Rename one.", names=listed(table.rows)))
    return table


def read_like(rows: TableLike | None, table: Labelled, what: str) -> Labelled:
    """More rows on the columns of a table, which are matched by name where both have names."""
    if rows is None:
        return Labelled(sp.zeros(0, len(table.columns)), [], table.columns, False)
    try:
        given = exact_table(rows, size_limits.MOST_ROWS, size_limits.MOST_COLUMNS)
        more = _with_few_roots(_checked(given))
    except DataError as problem:
        raise DataError(say("{what}: {problem}", what=what, problem=problem)) from None
    are_named = given.column_labels and table.columns != [f"X{at + 1}" for at in range(len(table.columns))]
    if len(more.columns) != len(table.columns) or (are_named and set(more.columns) != set(table.columns)):
        raise DataError(
            say(
                "{what} need one value for each of the columns {names}.",
                what=what,
                names=listed(table.columns),
            )
        )
    order = [more.columns.index(name) for name in table.columns] if are_named else slice(None)
    labels = more.rows if more.is_labelled else [f"S{label}" for label in more.rows]
    return Labelled(more.cells[:, order], labels, table.columns, more.is_labelled)


def read_symmetric(matrix: TableLike, most: int, diagonal: int | None = None) -> Labelled:
    """A square matrix, of which one triangle is enough. `diagonal` stands for what is left out of it."""
    given = exact_table(matrix, most, most, mirrored=True, diagonal=diagonal)
    labels = given.row_labels or given.column_labels
    table = _checked(replace(given, row_labels=labels, column_labels=given.column_labels or labels))
    cells, names = table.cells, table.rows
    if set(names) == set(table.columns):
        cells = cells[:, [table.columns.index(name) for name in names]]
    for i, j in combinations(range(cells.rows), 2):
        if cells[i, j] != cells[j, i]:
            raise DataError(
                say(
                    "The matrix is not symmetric: it has {cell} and {cell_2} between {name} and {name_2}. "
                    "Check them, or leave one triangle empty.",
                    cell=cells[i, j],
                    cell_2=cells[j, i],
                    name=names[i],
                    name_2=names[j],
                )
            )
    return _with_distinct_labels(replace(table, cells=cells))


def read_variances(matrix: TableLike) -> Labelled:
    return _with_few_roots(read_symmetric(matrix, size_limits.MOST_COLUMNS))


def read_distances(matrix: TableLike) -> Labelled:
    table = read_symmetric(matrix, size_limits.MOST_POINTS, diagonal=0)
    if table.cells.rows < 2 or any(table.cells.diagonal()) or min(table.cells) < 0:
        raise DataError(
            say("Distances are between 2 points or more, are 0 on the diagonal, and are never negative.")
        )
    return table


def _is_surd(value: sp.Expr) -> bool:
    roots = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(value))
    return all((root**2).is_Rational for root in roots)


def _require_short(values: Sequence[sp.Expr]) -> None:
    denominator = size_limits.common_denominator(values, size_limits.MOST_TABLE_DIGITS)
    longest = max(size_limits.digits(value * denominator) for value in values)
    size_limits.require_at_most(
        longest, size_limits.MOST_TABLE_DIGITS, say("digits in cells put over one denominator")
    )


def _require_fractions(values: Sequence[sp.Expr], what: str) -> None:
    for value in values:
        if not value.is_Rational:
            raise DataError(
                say(
                    "The {what} must be whole numbers, fractions or decimals, not {value}.",
                    what=what,
                    value=value,
                )
            )
    _require_short(values)


def read_weights(weights: Numbers | None, count: int) -> sp.Matrix:
    """As they were given, in a column."""
    if weights is None:
        return sp.ones(count, 1)
    if isinstance(weights, np.ndarray | pd.DataFrame | sp.MatrixBase) and weights.shape == (count, count):
        matrix = sp.Matrix(exact_table(weights, count, count).cells)
        if not matrix.is_diagonal():
            raise DataError(say("The matrix of the weights is not diagonal. Give one weight for each row."))
        weights = matrix.diagonal()
    given = items(weights, size_limits.MOST_ROWS, "weights")
    values = [exact(weight, f"The weight of row {row}") for row, weight in enumerate(given, 1)]
    if len(values) != count:
        raise DataError(
            say(
                "There are {count} weights for {count_2} rows. Give one for each row.",
                count=len(values),
                count_2=count,
            )
        )
    _require_fractions(values, "weights")
    if (least := min(values)) < 0:
        raise DataError(
            say(
                "The weight of row {value} is {least}. Give weights of 0 or more.",
                value=values.index(least) + 1,
                least=least,
            )
        )
    if sum(value != 0 for value in values) < 2:
        raise DataError(say("This needs at least 2 rows with a positive weight."))
    return sp.Matrix(values)


def read_metric(metric: TableLike | Numbers | None, size: int) -> sp.Matrix:
    if metric is None:
        return sp.eye(size)
    try:
        matrix = sp.Matrix(
            exact_table(as_rows(metric), size_limits.MOST_COLUMNS, size_limits.MOST_COLUMNS).cells
        )
    except DataError as problem:
        raise DataError(say("In the metric: {problem}", problem=problem)) from None
    if 1 in matrix.shape:
        matrix = sp.diag(*matrix)
    if matrix.shape != (size, size):
        raise DataError(
            say(
                "The metric is {rows} × {cols}, for {size} columns. Give a {size} × {size} matrix, or its "
                "diagonal.",
                rows=matrix.rows,
                cols=matrix.cols,
                size=size,
            )
        )
    _require_fractions(matrix.flat(), "entries of the metric")
    if matrix != matrix.T:
        raise DataError(say("The metric is not symmetric. Give a symmetric, positive definite matrix."))
    for order in range(1, size + 1):
        if (minor := matrix[:order, :order].det()) <= 0:
            raise DataError(
                say(
                    "The metric is not positive definite: its leading minor of order {order} is {minor}. "
                    "Give a matrix whose leading minors are all positive.",
                    order=order,
                    minor=minor,
                )
            )
    return matrix
