"""Eigenpairs of a triplet, by the route that suits the table's shape. Every route is exact."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
import scipy.linalg

from factoscope.core.krylov import RESOLVED, Operator, Spectrum, end_of_tie, leading_eigenpairs
from factoscope.core.moments import summarise
from factoscope.core.numbers import Sparse
from factoscope.core.products import back_project, covariance_times, gram, project
from factoscope.core.single_precision import LEAST_KEPT, LEAST_LISTED
from factoscope.core.symmetric import eigen
from factoscope.core.table import Table
from factoscope.core.threads import single_threaded_blas
from factoscope.core.triplet import Triplet
from factoscope.core.types import EPSILON, Floats

SOLVERS = ("auto", "covariance", "gram", "krylov")
LARGEST_SQUARE = 12_000  # the side of the largest matrix that we form: 1.2 GB

# A number of axes, or a rule that picks it from all the eigenvalues.
Wanted = int | Callable[[Floats], int]

_FULL_SPECTRUM = 1000  # up to this side, all eigenvalues cost little more than a few
# Measured: a square of side s costs s / 120 of Lanczos's products, and k axes take about 4 + k / 3 of those.
_COLUMNS_PER_PRODUCT = 120
_GRADED = 1e3  # columns whose inertias differ by more than this can hide each other in rounding


def choose_solver(table: Table, wanted: Wanted, rough: bool = False) -> str:
    """The quickest route for a table of this shape, whose square may be formed in float32 if `rough`."""
    rows, width = table.n_rows, table.width
    side = min(rows, width)
    cheap = 300 if isinstance(table.numbers, Sparse) else _FULL_SPECTRUM
    # Levels cross by counting, which costs the same however many there are.
    countable = table.n_numbers <= cheap and width <= min(rows, 4000) and table.indicators.width > 0
    if side > cheap and not countable and isinstance(wanted, int) and wanted * 8 < side:
        products_in_square = side / _COLUMNS_PER_PRODUCT / (1 + rough)
        if not _square_competes(table) or 4 + wanted / 3 < products_in_square:
            return "krylov"
    return "covariance" if width <= max(rows, 256) else "gram"


def solve(
    table: Table | None, covariance: Floats | None, triplet: Triplet, wanted: Wanted, solver: str
) -> Spectrum:
    """The non-null eigenvalues that the route has, with vectors for those wanted and any tied with them.

    The covariance route needs `covariance`, and the other two need `table`.
    """
    if solver == "covariance":
        assert covariance is not None
        spectrum = _of_matrix(triplet.isotropic(covariance), wanted, graded_exactly=True)
    else:
        assert table is not None
        spectrum = (_by_gram if solver == "gram" else _by_krylov)(table, triplet, wanted)
    count = spectrum.vectors.shape[1]
    if table is not None and count and spectrum.values[count - 1] < RESOLVED * spectrum.values[0]:
        return _refined(spectrum, table, triplet)
    return spectrum


def solve_rough(table: Table, covariance: Floats, triplet: Triplet, wanted: Wanted) -> Spectrum:
    """As `solve`, from covariances that were crossed in float32."""
    found = _of_matrix(triplet.isotropic(covariance), wanted)
    kept, own = found.values[: found.vectors.shape[1]], triplet.inertias @ found.vectors**2
    if (
        len(kept) < count_wanted(wanted, triplet.inertias)
        or (kept < np.maximum(LEAST_KEPT * own, LEAST_LISTED * kept[0])).any()
    ):
        return solve(table, summarise(table).covariance, triplet, wanted, "covariance")
    rows = project(table, triplet, triplet.projector(found.vectors), with_norms=True)
    exact, others = np.vecdot(rows.T[:-1], rows.T[:-1]) / table.n_rows, found.values[len(kept) :]
    return Spectrum(np.append(exact, others[others > LEAST_LISTED * kept[0]]), found.vectors, rows)


def count_wanted(wanted: Wanted, values: Floats) -> int:
    return min(wanted if isinstance(wanted, int) else wanted(values), len(values)) if len(values) else 0


def _noise(size: int) -> float:
    """Under this share of the largest eigenvalue, one is null."""
    return 4 * EPSILON * max(size, 64)


def _is_graded(inertias: Floats) -> bool:
    return bool(inertias.max() > _GRADED * inertias.min(initial=np.inf, where=inertias > 0))


def _null_level(inertias: Floats) -> float:
    """An eigenvalue under which even the smallest columns are only rounding."""
    return 1e-13 * min(inertias.sum(), len(inertias) * inertias.min(initial=np.inf, where=inertias > 0))


def _of_matrix(matrix: Floats, wanted: Wanted, graded_exactly: bool = False) -> Spectrum:
    size, diagonal = len(matrix), matrix.diagonal()
    if size > _FULL_SPECTRUM and isinstance(wanted, int) and wanted * 20 < size:
        operator = Operator(lambda block: (block.T @ matrix).T, size, 1e-13 * float(diagonal.sum()), block=8)
        found = leading_eigenpairs(operator, wanted, budget=size / 8)
        if found and not (
            graded_exactly
            and _is_graded(diagonal)
            and (found.values > RESOLVED * found.values[0]).sum() < wanted
        ):
            return found
    # BLAS's threads gain little here, and then spin for a while at the expense of the next pass.
    with single_threaded_blas() if 16 < size <= _FULL_SPECTRUM else nullcontext():
        values, leading = eigen(matrix)
        unresolved = graded_exactly and values[np.count_nonzero(diagonal > 0) - 1] < RESOLVED * values[0]
        if unresolved and _is_graded(diagonal):
            values, vectors = _graded_eigenpairs(matrix)
            return Spectrum(values, vectors[:, : end_of_tie(values, count_wanted(wanted, values))])
        values = values[values > _noise(size) * max(values[0], 0)]
        return Spectrum(values, leading(end_of_tie(values, count_wanted(wanted, values))))


def _graded_eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """Eigenpairs to high relative accuracy: the rank comes from the correlations, and scales come last."""
    spread = np.sqrt(np.maximum(matrix.diagonal(), 0))
    inverse = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
    values, vectors = np.linalg.eigh(matrix * np.outer(inverse, inverse))
    real = values > _noise(len(values)) * values[-1]
    return _squared_singular_pairs((vectors[:, real] * np.sqrt(values[real])).T * spread)


def _squared_singular_pairs(factor: Floats) -> tuple[Floats, Floats]:
    """Eigenpairs of factorᵀ · factor. Pivoted QR first keeps the small ones accurate on unequal columns."""
    _, triangle, order = scipy.linalg.qr(factor, mode="raw", pivoting=True, check_finite=False)
    driver = "gesvd" if len(triangle) <= 500 else "gesdd"
    vectors, singular, _ = scipy.linalg.svd(triangle.T, full_matrices=False, lapack_driver=driver)
    return singular**2, vectors[np.argsort(order)]


def _refined(spectrum: Spectrum, table: Table, triplet: Triplet) -> Spectrum:
    """Squaring the table cost the small eigenvalues their digits: take them again from the coordinates."""
    basis = np.linalg.qr(spectrum.vectors)[0]
    scores = project(table, triplet, triplet.projector(basis)) * np.sqrt(table.shares)[:, None]
    values, turn = _squared_singular_pairs(scores)
    return Spectrum(np.append(values, spectrum.values[len(values) :]), basis @ turn)


def _by_gram(table: Table, triplet: Triplet, wanted: Wanted) -> Spectrum:
    roots = np.sqrt(table.shares)
    products = gram(table, triplet)
    rows = _of_matrix(products * np.outer(roots, roots), wanted)
    count = min(wanted, table.n_rows - 1) if isinstance(wanted, int) else rows.vectors.shape[1]
    if _is_graded(triplet.inertias) and (rows.values > RESOLVED * rows.values[0]).sum() < count:
        # The largest columns have rounded the others out of the Gram matrix.
        if table.width <= _FULL_SPECTRUM:
            return _by_covariance(table, triplet, wanted)
        if found := leading_eigenpairs(column_operator(table, triplet), count):
            return found
    return _to_columns(rows, table, triplet, products)


def _to_columns(rows: Spectrum, table: Table, triplet: Triplet, products: Floats | None = None) -> Spectrum:
    """The transition formula, from eigenvectors among the rows to those among the columns."""
    weighted = rows.vectors * np.sqrt(table.shares)[:, None] / np.sqrt(rows.values[: rows.vectors.shape[1]])
    vectors = back_project(table, triplet, weighted)
    vectors *= triplet.root[:, None]
    placed = None if products is None else np.column_stack([products @ weighted, products.diagonal()])
    return Spectrum(rows.values, vectors, placed)


def _by_covariance(table: Table, triplet: Triplet, wanted: Wanted) -> Spectrum:
    covariance = summarise(table).covariance
    return _of_matrix(triplet.isotropic(covariance), wanted, graded_exactly=True)


def _block(table: Table) -> int:
    return 2 if isinstance(table.numbers, Sparse) or not table.n_numbers else 16


def _square_competes(table: Table) -> bool:
    """Whether the table is dense, and its square matrix small enough to be formed in Lanczos's place."""
    return _block(table) > 2 and min(table.n_rows, table.width) <= LARGEST_SQUARE / 2


def column_operator(table: Table, triplet: Triplet) -> Operator:
    def apply(block: Floats) -> Floats:
        return triplet.projector(covariance_times(table, triplet, triplet.projector(block)))

    return Operator(apply, table.width, _null_level(triplet.inertias), _block(table))


def _row_operator(table: Table, triplet: Triplet) -> Operator:
    roots = np.sqrt(table.shares)[:, None]

    def apply(block: Floats) -> Floats:
        return roots * project(
            table, triplet, back_project(table, triplet, roots * block) * triplet.root[:, None] ** 2
        )

    return Operator(apply, table.n_rows, _null_level(triplet.inertias), _block(table))


def _by_krylov(table: Table, triplet: Triplet, wanted: Wanted) -> Spectrum:
    side = min(table.n_rows, table.width)
    if isinstance(wanted, int):
        table = Table(table.numbers.for_many_passes(), table.indicators, table.weights)
        # On a flat spectrum, give up once the products have cost about as much as the whole square matrix.
        limited = side > _FULL_SPECTRUM and _square_competes(table)
        budget = max(side / 200, 10) if limited else np.inf
        by_rows = table.n_rows * 2 < table.width and not _is_graded(triplet.inertias)
        with single_threaded_blas():
            found = leading_eigenpairs(
                (_row_operator if by_rows else column_operator)(table, triplet), wanted, budget
            )
        if found is not None:
            return _to_columns(found, table, triplet) if by_rows else found
    return _by_covariance(table, triplet, wanted) if table.width == side else _by_gram(table, triplet, wanted)
