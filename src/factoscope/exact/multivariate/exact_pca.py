"""Principal component analysis in fractions and radicals."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.errors import DataError, require_choice, require_count, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Numbers, TableLike
from factoscope.exact.multivariate import exact_inputs as inputs
from factoscope.exact.multivariate.eigenvectors import diagonalise, radicals
from factoscope.exact.multivariate.exact_inputs import Labelled
from factoscope.exact.multivariate.pca_steps import pca_solution
from factoscope.exact.multivariate.pca_values import PCAValues
from factoscope.exact.solutions.solution_blocks import Block
from factoscope.exact.time_limit import time_limit
from factoscope.messages import listed, say


@dataclass(frozen=True, repr=False)
class ExactPCA(PCAValues):
    """Every step of a PCA, as SymPy values. `axes` and the matrices after it have a column for each
    eigenvalue, null ones included. `standardized` is `centered` itself unless the table was scaled.

    >>> from factoscope import exact
    >>> exact.pca([[0, 0], [2, 2]]).components[:, 0].T
    Matrix([[-sqrt(2), sqrt(2)]])
    """

    def solution(self) -> tuple[str, Iterable[Block]]:
        return say("Principal component analysis, step by step"), pca_solution(self)


@time_limit()
def pca(
    rows: TableLike | None = None,
    weights: Numbers | None = None,
    metric: TableLike | Numbers | None = None,
    scale: bool = False,
    *,
    covariance: TableLike | None = None,
    correlation: TableLike | None = None,
    ddof: Literal[0, 1] = 0,
    center: Numbers | None = None,
    supplementary_rows: TableLike | None = None,
    rank: int | None = None,
) -> ExactPCA:
    """Analyse a small table exactly. Cells are integers, fractions, decimals or text such as "8/5".

    `weights` has one entry for each row, and is divided by its sum. `metric` is a positive definite matrix,
    or its diagonal. `scale` divides each centred column by its standard deviation. `ddof=1` divides
    variances by n − 1. A `covariance` or `correlation` matrix can take the place of the rows, with their
    `center` if it is known. `supplementary_rows` are placed on the axes, and `steps()` rebuilds the table
    from `rank` of them.

    >>> from factoscope import exact
    >>> result = exact.pca([[3, "8/5", 5], [4, 2, 6], [3, "9/5", 6]])
    >>> result.eigenvalues
    [9/25, 1/9, 0]
    >>> result.axes[:, 1].T
    Matrix([[sqrt(2)/2, 0, -sqrt(2)/2]])
    >>> exact.pca(covariance=[[5, 2], [2, 2]]).eigenvalues
    [6, 1]
    """
    require_choice("ddof", ddof, (0, 1))
    if sum(given is not None for given in (rows, covariance, correlation)) != 1:
        raise DataError(say("Give one of the three: the rows, a covariance matrix or a correlation matrix."))
    if (weights if rows is None else center) is not None:
        raise DataError(
            say("Weights go with rows, and a centre with a matrix. Leave out the one that does not.")
        )
    if rows is None:
        table, products = _read_matrix(covariance, correlation)
        shares, correction = sp.zeros(0, 1), sp.S.One
        mean = (
            sp.zeros(1, products.rows)
            if center is None
            else inputs.read_like([center], table, "The centre's values").cells
        )
    else:
        table = inputs.read_rows(rows, size_limits.MOST_ROWS)
        given = inputs.read_weights(weights, table.cells.rows)
        shares, correction = given / sum(given), _correction(given, ddof)
        mean = (shares.T * table.cells).expand()
        gaps = table.cells - sp.ones(shares.rows, 1) * mean
        products = (correction * gaps.T * gaps.multiply_elementwise(shares * sp.ones(1, gaps.cols))).expand()
    names, extra = table.columns, inputs.read_like(supplementary_rows, table, "The supplementary rows")
    varying = [index for index in range(len(names)) if products[index, index] != 0]
    if not varying:
        raise DataError(say("Every column is constant, so there is no axis. Give rows that differ."))
    notes = _constant_notes([name for index, name in enumerate(names) if index not in varying], scale)
    kept = varying if scale else list(range(len(names)))
    products, lengths = products[kept, kept], inputs.read_metric(metric, len(names))[kept, kept]
    if rank is not None:
        require_count("rank", rank, most=len(kept))

    variances = products.diagonal().T
    if scale and radicals(variances):
        raise DataError(say("Scaling needs rational variances. Use scale=False, or the numeric PCA."))
    inverse = sp.diag(*(1 / sp.sqrt(variance) if scale else 1 for variance in variances))
    similar = (products * (inverse * lengths * inverse)).expand()
    if radicals(similar):
        what = say(
            "columns when V·M holds radicals (a scaled table with a full metric, or radicals in cells)"
        )
        size_limits.require_at_most(len(kept), size_limits.MOST_RADICAL_COLUMNS, what)
    polynomial, factors, directions = diagonalise(similar, inverse.inv(), lengths)
    if (least := directions[-1].eigenvalue.decimal) < 0:
        raise DataError(
            say("No data have this matrix: it has the eigenvalue {n}. Check its cells.", n=least.n(4))
        )
    warn(notes)
    covariances = ImmutableMatrix((inverse * products * inverse).expand())
    return ExactPCA(
        (covariances * lengths).expand(),
        ImmutableMatrix(lengths),
        polynomial,
        factors,
        directions,
        table=ImmutableMatrix(table.cells[:, kept]),
        row_labels=table.rows,
        column_labels=[names[index] for index in kept],
        weights=ImmutableMatrix(shares),
        correction=correction,
        scale=bool(scale),
        center=ImmutableMatrix(mean[:, kept].T),
        variances=ImmutableMatrix(variances),
        covariance=covariances,
        supplementary_rows=ImmutableMatrix(extra.cells[:, kept]),
        supplementary_labels=extra.rows,
        rank=rank,
        notes=notes,
    )


def _read_matrix(covariance: TableLike | None, correlation: TableLike | None) -> tuple[Labelled, sp.Matrix]:
    """A table of no rows, and the matrix."""
    given = inputs.read_variances(correlation if covariance is None else covariance)
    names = given.rows if given.is_labelled else given.columns
    for name, variance in zip(names, given.cells.diagonal(), strict=True):
        if covariance is None and variance != 1:
            raise DataError(
                say(
                    "{name} has a correlation of {variance} with itself. Is it a covariance matrix?",
                    name=name,
                    variance=variance,
                )
            )
        if variance < 0:
            raise DataError(
                say(
                    "{name} has the variance {variance}, which is negative. Check the diagonal.",
                    name=name,
                    variance=variance,
                )
            )
    return Labelled(sp.zeros(0, len(names)), [], names, False), given.cells


def _correction(weights: sp.Matrix, ddof: int) -> sp.Expr:
    """n/(n − ddof). Whole weights count repeated rows."""
    are_counts = all(weight.is_Integer for weight in weights)
    if ddof and not are_counts and len(set(weights)) > 1:
        raise DataError(
            say("The divisor n − 1 needs to know n. Give the weights as counts, or leave ddof at 0.")
        )
    size = sum(weights) if are_counts else sp.Integer(len(weights))
    return size / (size - ddof)


def _constant_notes(names: list[str], scale: bool) -> list[str]:
    if not names:
        return []
    if scale:
        return [say("Constant columns cannot be scaled, and were left out: {names}.", names=listed(names))]
    return [say("Constant columns have no correlation with the components: {names}.", names=listed(names))]
