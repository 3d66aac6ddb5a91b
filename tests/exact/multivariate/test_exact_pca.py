import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sympy import Matrix, sqrt
from sympy import Rational as R

import factoscope as fs
from factoscope import DataError, DataWarning, exact


def floats(result, matrix):
    return np.array(result.decimals(Matrix(matrix)), dtype=float)


def test_three_rows_in_fractions():
    result = exact.pca([[3, "8/5", 5], [4, 2, 6], [3, 1.8, 6]])
    assert list(result.center) == [R(10, 3), R(9, 5), R(17, 3)]
    assert result.covariance == Matrix([[50, 15, 25], [15, 6, 15], [25, 15, 50]]) / 225
    assert result.eigenvalues == [R(9, 25), R(1, 9), 0]
    assert result.inertia_shares == [R(81, 106), R(25, 106), 0]
    assert result.axes[:, 0] == Matrix([5, 2, 5]) / sqrt(54)
    assert result.axes[:, 1] == Matrix([1, 0, -1]) / sqrt(2)
    assert result.correlations[:, :2] == Matrix([[sqrt(3), 1], [2, 0], [sqrt(3), -1]]) / 2


def test_six_rows_in_whole_numbers():
    result = exact.pca([(16, 2, 0), (8, 12, 10), (12, 16, 14), (20, 8, 14), (16, 4, 10), (0, 6, 12)])
    assert (list(result.center), result.eigenvalues) == ([12, 8, 10], [48, 32, 8])
    assert result.characteristic_polynomial.all_coeffs() == [1, -88, 2176, -12288]
    assert result.axes[:, 0] == Matrix([2, -1, -1]) / sqrt(6)
    assert result.axes[:, 1] == Matrix([1, 1, 1]) / sqrt(3)
    assert result.components[:, 0] == sqrt(6) * Matrix([4, -2, -2, 2, 2, -4])
    assert result.components[:, 1] == sqrt(3) * Matrix([-4, 0, 4, 4, 0, -4])
    expected = [[0.87, 0.5], [-0.59, 0.69], [-0.59, 0.69]]
    np.testing.assert_allclose(floats(result, result.correlations[:, :2]), expected, atol=0.005)


def assert_agrees(table, weights=None, metric=None, scale=False):
    result = exact.pca(table, weights, metric, scale)
    numeric = fs.PCA(n_components=table.shape[1], scale=scale, metric=metric).fit(
        table, sample_weight=weights
    )
    rank = sum(value != 0 for value in result.eigenvalues)
    np.testing.assert_allclose(
        floats(result, result.eigenvalues)[:rank, 0], numeric.eigenvalues_["eigenvalue"]
    )
    pairs = (result.axes, numeric.axes_), (result.factors, numeric.factors_)
    for ours, theirs in (*pairs, (result.components, numeric.rows_.coordinates)):
        np.testing.assert_allclose(floats(result, ours)[:, :rank], theirs, atol=1e-7)
    np.testing.assert_allclose(
        floats(result, result.correlations)[:, :rank], numeric.columns_.correlations, atol=1e-7
    )
    axes = floats(result, result.axes)
    np.testing.assert_allclose(axes.T @ floats(result, result.metric) @ axes, np.eye(len(axes)), atol=1e-12)


@settings(max_examples=20)
@given(st.data(), st.integers(2, 5), st.integers(1, 3), st.booleans())
def test_agrees_with_the_numeric_analysis(data, rows, columns, scale):
    def draw(shape, low, high):
        return data.draw(arrays(int, shape, elements=st.integers(low, high), fill=st.nothing()))

    table, root = draw((rows, columns), -6, 6), draw((columns, columns), -1, 1)
    assume(np.ptp(table, axis=0).all())
    assert_agrees(table, draw(rows, 1, 4), root @ root.T + np.eye(columns, dtype=int), scale)


@pytest.mark.parametrize("scale", [False, True])
def test_repeated_eigenvalues_get_the_numeric_basis(scale):
    assert_agrees(np.eye(4, dtype=int), scale=scale)
    assert_agrees(np.eye(3, dtype=int), metric=np.eye(3, dtype=int) + 1, scale=scale)


def test_a_repeated_root_of_an_irreducible_cubic():
    half = np.array([[1, 2, 0], [0, 1, 3], [2, 0, 1], [1, 1, 1]])
    assert_agrees(np.kron(np.eye(2, dtype=int), np.vstack([half, -half])))


def test_a_scaled_table_with_no_closed_form():
    assert_agrees(np.random.default_rng(1).integers(0, 20, (7, 4)), scale=True)


def test_a_scaled_table_with_a_full_metric():
    table, metric = [[1, 2, 0], [0, 5, 3], [2, 0, 1], [4, 1, 1]], np.eye(3, dtype=int) + 1
    assert_agrees(np.array(table), metric=metric, scale=True)
    result = exact.pca(table, metric=metric, scale=True)
    assert "Scaling" in result.steps() and "Root" not in result.steps() + repr(result)


def test_eigenvalues_with_no_closed_form_stay_exact():
    table = np.random.default_rng(0).integers(0, 20, (10, 5))
    result = exact.pca(table)
    first = result.eigenvalues[0]
    assert first.has(sp.CRootOf) and not result.axes.has(sp.Float)
    assert abs(result.characteristic_polynomial.as_expr().subs(sp.Symbol("lambda"), first.n(60))) < 1e-40
    assert float(result.components[0, 0]) == pytest.approx(fs.PCA(scale=False).fit_transform(table)[0, 0])
    assert "Root" not in result.steps()


def test_weights_repeat_rows_and_a_null_weight_only_projects():
    rows = [[1, 2], [3, 1], [0, 0], [7, 9]]
    weighted = exact.pca(rows, weights=["1/2", 0.25, 0.25, 0], metric=[1, "1/4"])
    repeated = exact.pca([rows[0], *rows[:3]], metric=sp.diag(1, R(1, 4)))
    assert weighted.axes == repeated.axes
    assert weighted.components.rows == 4


def test_cells_may_hold_square_roots():
    assert exact.pca([["sqrt(2)", 0], ["-√2", 0], [0, 1], [0, -1]]).eigenvalues == [1, R(1, 2)]


def test_a_constant_column_is_left_out_of_a_scaled_table():
    frame = pd.DataFrame({"a": [1, 2, 4], "flat": 3, "b": np.float32([0.1, 0.3, 0.2])})
    with pytest.warns(DataWarning, match="flat"):
        result = exact.pca(frame, scale=True)
    assert result.axes == exact.pca(frame[["a", "b"]], scale=True).axes
    assert result.center[1] == R(1, 5)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "empty"),
        ([[1, 2]], {}, "2 rows"),
        ([[1, 2], [1, 2]], {}, "constant"),
        ([[1, "abc"], [2, 3]], {}, "Row 1, column X2"),
        ([[1, np.inf], [2, 3]], {}, "Row 1, column 2"),
        ([[1, "1e60"], [2, 3]], {}, "at most 40 digits"),
        (np.ones((3, 11)), {}, "at most 10 columns"),
        (np.eye(2), {"weights": [1, -1]}, "row 2"),
        (np.eye(2), {"weights": [1]}, "1 weights"),
        (np.eye(2), {"metric": [[1, 2], [2, 1]]}, "positive definite"),
        (np.eye(2), {"metric": [[1, 1], [0, 1]]}, "symmetric"),
        (np.eye(2), {"metric": [1, 1, 1]}, "3 × 3"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(DataError, match=message):
        exact.pca(rows, **options)


def test_weights_as_their_diagonal_matrix_but_never_as_a_dictionarys_keys():
    rows = [[0, 1], [2, 2], [5, 0]]
    assert exact.pca(rows, np.diag([1, 1, 2]) / 4).eigenvalues == exact.pca(rows, [1, 1, 2]).eigenvalues
    with pytest.raises(DataError, match="not diagonal"):
        exact.pca(rows, np.ones((3, 3)))
    with pytest.raises(DataError, match="not as a dict"):
        exact.pca(rows, {1: 5, 2: 1, 3: 1})
