import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import factoscope as fs
from factoscope.clusters.kmeans import centroids, hartigan, squared_distances
from factoscope.clusters.ward import cut, ward


def within(points, weights, labels):
    centers, _ = centroids(points, weights, labels, labels.max() + 1)
    return weights @ squared_distances(points, centers, labels)


@pytest.mark.parametrize("shape", [(2, 1), (700, 1), (1500, 4), (200, 60)])
def test_equal_weights_give_scipys_tree(shape):
    points = np.random.default_rng(0).normal(size=shape)
    ours, theirs = ward(points + 1000, np.ones(len(points))), hierarchy.ward(points)
    assert (ours[:, [0, 1, 3]] == theirs[:, [0, 1, 3]]).all()
    assert_allclose(ours[:, 2], theirs[:, 2] ** 2 / 2, rtol=1e-5)


def test_whole_weights_give_the_tree_of_repeated_points():
    random = np.random.default_rng(1)
    points, weights = random.normal(size=(200, 3)), random.integers(1, 6, 200)
    repeated = hierarchy.ward(np.repeat(points, weights, axis=0))
    assert_allclose(ward(points, weights.astype(float))[:, 2], repeated[-199:, 2] ** 2 / 2)


@given(st.integers(2, 60), st.integers(1, 3), st.integers(0, 1000))
def test_with_ties_and_duplicates_every_cut_keeps_the_inertia_below_it(n_rows, width, seed):
    random = np.random.default_rng(seed)
    points, weights = random.integers(4, size=(n_rows, width)) / 3, random.integers(1, 3, n_rows) / 7
    tree = ward(points, weights)
    assert hierarchy.is_valid_linkage(tree) and hierarchy.is_monotonic(tree)
    for count in {1, 2, n_rows // 2, n_rows}:
        labels = cut(tree, count)
        assert labels.max() + 1 == count
        assert within(points, weights, labels) == pytest.approx(tree[: n_rows - count, 2].sum(), abs=1e-12)


def test_memory_is_linear():
    points = np.random.default_rng(0).normal(size=(4000, 5))
    tracemalloc.start()
    ward(points, np.ones(len(points)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(points) ** 2 / 8


@given(st.integers(0, 1000))
def test_after_consolidation_no_single_move_lowers_the_weighted_inertia(seed):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(20, 2)), random.uniform(0.1, 5, 20)
    start = cut(ward(points, weights), 3)
    labels = hartigan(points, weights, np.ones(20), start)
    best = within(points, weights, labels)
    assert best <= within(points, weights, start) + 1e-12
    for row in range(20):
        for target in range(3):
            assert within(points, weights, np.where(np.arange(20) == row, target, labels)) >= best - 1e-9


@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
def test_other_linkages_are_scipys_and_count_repeated_rows(linkage):
    points, counts = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 3 + 1
    expected = hierarchy.linkage(points.repeat(counts, axis=0), linkage)
    model = fs.HCPC(fs.PCA(scale=False), 4, linkage=linkage, weight_kind="counts").fit(
        points, sample_weight=counts
    )
    assert model.tree_[:, 2] == pytest.approx(expected[-39:, 2])
    assert adjusted_rand_score(model.labels_.repeat(counts), hierarchy.fcluster(expected, 4, "maxclust")) == 1
    assert model.inertia_gains_.sum() == pytest.approx(model.analysis_.total_inertia_)
