from itertools import combinations

import numpy as np
from numpy.testing import assert_allclose

from factoscope.core.mcd import consistency, mcd


def test_it_finds_the_subset_that_a_full_search_does():
    points = np.random.default_rng(0).normal(size=(12, 2))
    points[:3] += 6
    best = min(combinations(range(12), 9), key=lambda rows: np.linalg.det(np.cov(points[list(rows)].T)))
    scatter, held = mcd(points)
    assert tuple(np.flatnonzero(held)) == best
    assert_allclose(scatter.covariance, np.cov(points[list(best)].T, ddof=0))


def test_it_is_consistent_for_a_normal_cloud():
    scatter, _ = mcd(np.random.default_rng(0).normal(size=(20_000, 2)) * [3, 1])
    assert_allclose(scatter.variances * consistency(0.75, 2), [1, 9], rtol=0.06)


def test_weights_are_repeats():
    points, counts = np.random.default_rng(0).normal(size=(50, 3)), np.arange(50) % 3 + 1
    assert_allclose(mcd(points, counts)[0].covariance, mcd(np.repeat(points, counts, axis=0))[0].covariance)
