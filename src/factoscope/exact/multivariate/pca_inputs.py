"""The table, the weights and the metric of an exact PCA, checked."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import exact, exact_table, items
from factoscope.exact.multivariate.eigenvectors import radicals
from factoscope.messages import listed


def read_rows(rows: Any) -> tuple[sp.Matrix, list[str], list[str]]:
    given = exact_table(rows, size_limits.MOST_ROWS, size_limits.MOST_COLUMNS)
    table = sp.Matrix(given.cells)
    row_labels = [str(label) for label in given.row_labels or range(1, table.rows + 1)]
    names = [str(name) for name in given.column_labels or (f"X{index + 1}" for index in range(table.cols))]
    if table.rows < 2:
        raise DataError("A PCA needs at least 2 rows. Give one row for each individual.")
    if len(set(names)) < len(names):
        raise DataError(f"Two columns share a name, among {listed(names)}. Rename one.")
    for label, row in zip(row_labels, given.cells, strict=True):
        for name, cell in zip(names, row, strict=True):
            if not _is_surd(cell.expand()):
                raise DataError(
                    f"Row {label}, column {name}: {cell} is neither a fraction nor a square root. "
                    "Give a number such as 3, 0.25, 8/5 or sqrt(2)."
                )
    table = table.expand()
    size_limits.require_at_most(
        len(radicals(table)), size_limits.MOST_CELL_RADICALS, "different square roots in a table"
    )
    _require_short(table.flat())
    return table, row_labels, names


def _is_surd(value: sp.Expr) -> bool:
    roots = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(value))
    return all((root**2).is_Rational for root in roots)


def _require_short(values: Sequence[sp.Expr]) -> None:
    denominator = size_limits.common_denominator(values, size_limits.MOST_TABLE_DIGITS)
    longest = max(size_limits.digits(value * denominator) for value in values)
    size_limits.require_at_most(
        longest, size_limits.MOST_TABLE_DIGITS, "digits in cells put over one denominator"
    )


def _require_fractions(values: Sequence[sp.Expr], what: str) -> None:
    for value in values:
        if not value.is_Rational:
            raise DataError(f"The {what} must be whole numbers, fractions or decimals, not {value}.")
    _require_short(values)


def read_weights(weights: Any, count: int) -> sp.Matrix:
    if weights is None:
        return sp.ones(count, 1) / count
    if getattr(weights, "shape", ()) == (count, count):
        matrix = sp.Matrix(exact_table(weights, count, count).cells)
        if not matrix.is_diagonal():
            raise DataError("The matrix of the weights is not diagonal. Give one weight for each row.")
        weights = matrix.diagonal()
    given = items(weights, size_limits.MOST_ROWS, "weights")
    values = [exact(weight, f"The weight of row {row}") for row, weight in enumerate(given, 1)]
    if len(values) != count:
        raise DataError(f"There are {len(values)} weights for {count} rows. Give one for each row.")
    _require_fractions(values, "weights")
    if (least := min(values)) < 0:
        raise DataError(f"The weight of row {values.index(least) + 1} is {least}. Give weights of 0 or more.")
    if sum(value != 0 for value in values) < 2:
        raise DataError("A PCA needs at least 2 rows with a positive weight.")
    return sp.Matrix(values) / sum(values)


def read_metric(metric: Any, size: int) -> sp.Matrix:
    if metric is None:
        return sp.eye(size)
    if len(getattr(metric, "shape", ())) != 2:
        entries = items(metric, size_limits.MOST_COLUMNS, "entries of the metric")
        metric = [row if hasattr(row, "__len__") and not isinstance(row, str) else [row] for row in entries]
    try:
        matrix = sp.Matrix(exact_table(metric, size_limits.MOST_COLUMNS, size_limits.MOST_COLUMNS).cells)
    except DataError as problem:
        raise DataError(f"In the metric: {problem}") from None
    if 1 in matrix.shape:
        matrix = sp.diag(*matrix)
    if matrix.shape != (size, size):
        raise DataError(
            f"The metric is {matrix.rows} × {matrix.cols}, for {size} columns. "
            f"Give a {size} × {size} matrix, or its diagonal."
        )
    _require_fractions(matrix.flat(), "entries of the metric")
    if matrix != matrix.T:
        raise DataError("The metric is not symmetric. Give a symmetric, positive definite matrix.")
    for order in range(1, size + 1):
        if (minor := matrix[:order, :order].det()) <= 0:
            raise DataError(
                f"The metric is not positive definite: its leading minor of order {order} is {minor}. "
                "Give a matrix whose leading minors are all positive."
            )
    return matrix
