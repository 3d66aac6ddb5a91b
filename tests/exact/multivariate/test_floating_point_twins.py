"""Each exact result against the same one in floating point, on seeded random tables."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2_contingency
from sklearn.cluster import KMeans

import factoscope as fs
from factoscope import exact

seeded = settings(max_examples=12, deadline=None, derandomize=True, database=None)


def tables(rows, columns, low=-9, high=9):
    shapes = st.tuples(st.integers(*rows), st.integers(*columns))
    return arrays(int, shapes, elements=st.integers(low, high), fill=st.nothing())


def assert_same(result, ours, theirs):
    theirs = np.asarray(theirs, float)
    assert_allclose(np.array(result.decimals(ours), float)[:, : theirs.shape[1]], theirs, atol=1e-7)


@seeded
@given(tables((6, 8), (2, 3)), st.booleans(), st.sampled_from([0, 1]))
def test_pca(table, scale, ddof):
    active, extra = table[1:], table[:1]
    assume(np.linalg.matrix_rank(active - active[0]) == table.shape[1])
    assume(np.abs(table - active.mean(axis=0)).sum(axis=1).min() > 0)
    result = exact.pca(active, scale=scale, ddof=ddof, supplementary_rows=extra)
    twin = fs.PCA(n_components=table.shape[1], scale=scale, ddof=ddof).fit(active)
    placed = np.asarray(twin.transform(extra))
    matrix = np.corrcoef(active.T) if scale else np.cov(active.T, ddof=ddof)
    assert_same(result, result.eigenvalues, np.linalg.eigvalsh(matrix)[::-1, None])
    assert_same(result, result.components, twin.rows_.coordinates)
    assert_same(result, result.cos2, twin.rows_.cos2)
    assert_same(result, result.contributions, twin.rows_.contributions)
    assert_same(result, result.correlations, twin.columns_.correlations)
    assert_same(result, result.column_cos2, twin.columns_.cos2)
    assert_same(result, result.column_contributions, twin.columns_.contributions)
    assert_same(result, result.supplementary_components, placed)
    assert_same(result, result.supplementary_cos2, placed**2 / (placed**2).sum())
    first = fs.PCA(n_components=1, scale=scale, ddof=ddof).fit(active)
    assert_same(result, result.reconstruct(1), first.inverse_transform(first.transform(active)))
    assert result.steps("fr", "latex")

    again = exact.pca(covariance=exact.pca(active, ddof=ddof).covariance, scale=scale)
    assert_same(again, again.correlations, twin.columns_.correlations)
    assert again.eigenvalues == result.eigenvalues


@seeded
@given(tables((2, 4), (2, 4), 1, 30))
def test_ca(table):
    result = exact.ca(table)
    assume(len(set(result.eigenvalues) - {0}) == min(table.shape) - 1)
    twin, test = fs.CA(n_components=result.n_axes).fit(table), chi2_contingency(table, correction=False)
    assert float(result.chi2) == pytest.approx(test.statistic) and result.degrees_of_freedom == test.dof
    assert result.chi2 == result.total * result.total_inertia
    assert_same(result, result.expected, test.expected_freq)
    assert_same(result, result.eigenvalues, twin.eigenvalues_[["eigenvalue"]])
    for side, cloud in (("row", twin.rows_), ("column", twin.columns_)):
        assert_same(result, getattr(result, f"{side}_coordinates"), cloud.coordinates)
        assert_same(result, getattr(result, f"{side}_contributions"), cloud.contributions)
        distances = squareform(pdist(cloud.coordinates, "sqeuclidean"))
        assert_same(result, getattr(result, f"{side}_squared_distances"), distances)
        if np.abs(cloud.coordinates.to_numpy()).sum(axis=1).min() > 1e-9:
            assert_same(result, getattr(result, f"{side}_cos2"), cloud.cos2)
    roots = np.sqrt(twin.eigenvalues_["eigenvalue"].to_numpy())
    assert_same(result, result.row_profiles * result.column_coordinates, twin.rows_.coordinates * roots)
    assert_same(result, result.column_profiles.T * result.row_coordinates, twin.columns_.coordinates * roots)
    assert result.steps()


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
@seeded
@given(st.integers(0, 10**6), st.sampled_from(["euclidean", "manhattan", "chebyshev", "squared"]))
def test_hierarchy(method, seed, distance):
    generator = np.random.default_rng(seed)
    points = generator.integers(-99, 99, (generator.integers(3, 8), 2))
    distance = "euclidean" if method == "ward" else distance
    result = exact.hierarchy(points, linkage=method, distance=distance)
    assume(not result.ties)
    tree = linkage(
        points, method, {"manhattan": "cityblock", "squared": "sqeuclidean"}.get(distance, distance)
    )
    heights = tree[:, 2] ** 2 / (2 * len(points)) if method == "ward" else tree[:, 2]
    assert_allclose(np.array(result.heights, float), heights)
    assert [sorted(stage.closest[0]) for stage in result.stages] == np.sort(tree[:, :2]).tolist()
    assert len(set(zip(result.cut(2), fcluster(tree, 2, "maxclust"), strict=True))) == 2
    if distance == "euclidean":
        roots = [[sp.sqrt(round(cell)) for cell in row] for row in squareform(pdist(points, "sqeuclidean"))]
        assert exact.hierarchy(distances=roots, linkage=method).heights == result.heights
    assert result.steps()


@seeded
@given(st.integers(0, 10**6), st.integers(1, 3))
def test_kmeans(seed, count):
    points = np.random.default_rng(seed).integers(-99, 99, (9, 2))
    result = exact.kmeans(points, points[:count])
    assume(not result.notes and "tie" not in result.steps())
    twin = KMeans(count, init=points[:count].astype(float), n_init=1, tol=0).fit(points)
    assert result.labels == twin.labels_.tolist()
    assert_allclose(np.array(result.centers, float), twin.cluster_centers_, atol=1e-9)
    assert float(9 * result.within_inertia) == pytest.approx(twin.inertia_)
    assert float(result.total_inertia) == pytest.approx(points.var(axis=0).sum())
    assert result.within_inertia + result.between_inertia == result.total_inertia
