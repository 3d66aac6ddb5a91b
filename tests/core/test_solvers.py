from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from builders import METHODS, assert_close, assert_same_model, case, correlated
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import factoscope as fs
from factoscope.core.krylov import Operator, leading_eigenpairs

SOLVERS = ["covariance", "gram", "krylov"]


def singular_eigenvalues(values, scale=False):
    centred = values - values.mean(axis=0)
    return np.linalg.svd(centred / (centred.std(axis=0) if scale else 1), compute_uv=False) ** 2 / len(values)


def precise_eigenvalues(values):
    """In 60 digits, from the smaller of the two square matrices."""
    with mpmath.workdps(60):
        exact = np.vectorize(Fraction, otypes=[object])(values)
        exact = exact - exact.sum(axis=0) / len(exact)
        square = exact.T @ exact if len(exact) > exact.shape[1] else exact @ exact.T
        matrix = mpmath.matrix(
            [[mpmath.mpf(cell.numerator) / cell.denominator for cell in row] for row in square]
        )
        return sorted(
            (float(value) / len(values) for value in mpmath.eigsy(matrix, eigvals_only=True)), reverse=True
        )


@pytest.mark.parametrize("shape", [(700, 300), (280, 900)])
@pytest.mark.parametrize("rank", [0, 3])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_is_exact_on_signal_and_on_noise(shape, rank, solver):
    values = correlated(*shape, rank=rank) + np.linspace(0, 100, shape[1])
    pca = fs.PCA(6, solver=solver).fit(values)
    assert_allclose(pca.explained_variance_, singular_eigenvalues(values, scale=True)[:6], rtol=1e-11)
    assert len(pca.eigenvalues_) == (6 if solver == "krylov" else min(shape[0] - 1, shape[1]))
    assert_same_model(pca, fs.PCA(6, solver="covariance").fit(values), 1e-6, rows=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("solver", SOLVERS[1:])
def test_solvers_agree_for_every_method_with_weights(method, solver):
    model, table = case(method)
    weights = np.arange(len(table)) % 4
    expected = case(method)[0].fit(table, sample_weight=weights)
    assert_same_model(model.set_params(solver=solver).fit(table, sample_weight=weights), expected, rows=True)


@pytest.mark.parametrize("n_rows", [210, 900])
def test_krylov_multiplies_numbers_and_categories_together(n_rows):
    values = correlated(n_rows, 440)
    table = pd.DataFrame(values[:, :420]).join(
        pd.DataFrame(np.digitize(values[:, 420:], [-1, 1]).astype(str)).add_prefix("q")
    )
    got = fs.FAMD(3, supplementary=[0, "q0"], solver="krylov").fit(table)
    assert len(got.eigenvalues_) == 3
    assert_same_model(
        got, fs.FAMD(3, supplementary=[0, "q0"], solver="covariance").fit(table), 1e-7, rows=True
    )


@pytest.mark.parametrize("shape", [(900, 400), (350, 2000), (3000, 40)])
def test_sparse_tables_are_centred_implicitly_even_with_a_large_offset(shape):
    matrix = sparse.random_array(shape, density=0.02, rng=0).tolil()
    matrix[:, [3]] = 1e7 + np.random.default_rng(0).normal(size=(shape[0], 1))
    assert_same_model(
        fs.PCA(4).fit(matrix), fs.PCA(4, solver="covariance").fit(matrix.toarray()), 1e-6, rows=True
    )


@pytest.mark.parametrize(
    ("shape", "solver"),
    [
        ((60, 6), "covariance"),
        ((60, 6), "gram"),
        ((12, 300), "gram"),
        ((12, 1200), "gram"),
        ((12, 400), "krylov"),
    ],
)
@pytest.mark.parametrize("column", [0, 4])
def test_a_column_a_billion_times_the_others_hides_nothing(shape, solver, column):
    values = correlated(*shape)
    values[:, column] *= 1e9
    with pytest.warns(fs.DataWarning, match=f"dominates: {column} "):
        pca = fs.PCA(5, scale=False, solver=solver).fit(values)
    assert_allclose(pca.explained_variance_, precise_eigenvalues(values)[:5], rtol=1e-8)
    assert_allclose(pca.rows_.coordinates.var(ddof=0), pca.explained_variance_, rtol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_nearly_collinear_columns_keep_their_small_eigenvalues(solver):
    random = np.random.default_rng(0)
    values = random.normal(size=(80, 1)) + 3e-6 * random.normal(size=(80, 4))
    assert_allclose(
        fs.PCA(4, scale=False, solver=solver).fit(values).explained_variance_,
        precise_eigenvalues(values),
        rtol=1e-8,
    )


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [True, False])
def test_no_solver_gives_a_null_axis(solver, scale):
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 3)) @ (random.normal(size=(3, 320)) * np.logspace(0, 3, 320)) + 7
    assert len(fs.PCA(8, scale=scale, solver=solver).fit(values).eigenvalues_) == 3


def test_tied_axes_are_the_same_on_every_solver_and_row_order():
    random = np.random.default_rng(0)
    left = np.linalg.qr(np.column_stack([np.ones(500), random.normal(size=(500, 300))]))[0][:, 1:]
    values = (
        left * np.r_[9, 5, 5, 5, np.linspace(3, 1, 296)] @ np.linalg.qr(random.normal(size=(300, 300)))[0]
    )
    with pytest.warns(fs.DataWarning, match="Axes 2, 3, 4 have the same eigenvalue"):
        expected = fs.PCA(3, scale=False).fit(values)
    for solver in SOLVERS:
        assert_close(
            fs.PCA(3, scale=False, solver=solver).fit(values[::-1]).components_, expected.components_, 1e-7
        )


def test_krylov_finds_more_copies_of_an_eigenvalue_than_its_block_holds():
    diagonal = np.r_[np.ones(5), np.linspace(0.9, 0, 400)]
    found = leading_eigenpairs(Operator(lambda block: diagonal[:, None] * block, 405, 1e-13, block=2), 7)
    assert_close(found.values, diagonal[:7])


@pytest.mark.parametrize("shape", [(60_000, 12), (40, 20_000)])
def test_results_do_not_depend_on_the_number_of_threads(shape):
    values = correlated(*shape) + 50
    with threadpool_limits(1):
        alone = fs.PCA().fit_transform(values)
    assert_array_equal(fs.PCA().fit_transform(values), alone)


def test_concurrent_fits_leave_blas_as_they_found_it():
    values = correlated(40_000, 10)
    expected = fs.PCA().fit_transform(values)
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(lambda _: fs.PCA().fit_transform(values), range(8)):
            assert_close(scores, expected)
    assert [library["num_threads"] for library in threadpool_info()] == before


def long_float32(kind):
    random = np.random.default_rng(0)
    values = random.normal(size=(50_000, 40)) * np.arange(1, 41) ** -0.5 @ random.normal(size=(40, 40))
    return {
        "embeddings": lambda: values + 1e4,
        "pixels": lambda: (values.clip(0, 3) * 85).round() / 255,
        "sorted": lambda: values[np.argsort(values[:, 0])] ** 3,
        "nearly of rank 3": lambda: values[:, :3] @ random.normal(size=(3, 40)) + 1e-3 * values,
        "constant and copied": lambda: np.column_stack([values, np.full(50_000, 0.1), values[:, 0] * 2]),
        "huge": lambda: values * 1e25,
        "one huge cell": lambda: np.where(np.arange(values.size).reshape(values.shape) == 4321, 1e30, values),
    }[kind]().astype(np.float32)


@pytest.mark.parametrize(
    "kind",
    ["embeddings", "pixels", "sorted", "nearly of rank 3", "constant and copied", "huge", "one huge cell"],
)
def test_a_long_float32_table_loses_nothing(kind):
    values = long_float32(kind)
    ours, exact = (fs.PCA(6, scale=False).fit(table) for table in (values, values.astype(float)))
    assert_allclose(ours.eigenvalues_[:6], exact.eigenvalues_[:6], rtol=1e-8)
    assert_allclose(ours.components_, exact.components_, atol=1e-6)
    assert ours.active_columns_ == exact.active_columns_ and len(ours.eigenvalues_) <= len(exact.eigenvalues_)
    assert_close(ours.transform(values[:3]), ours.rows_.coordinates[:3])
