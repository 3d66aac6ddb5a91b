"""Far rows that come together are unmasked, and ordinary rows are left alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import factoscope as fs


@pytest.fixture
def rows():
    return np.random.default_rng(0).normal(size=(200, 4))


@pytest.mark.parametrize(("count", "distance"), [(10, 8), (40, 8), (30, 1e5)])
def test_far_rows_do_not_hide_each_other(rows, count, distance):
    rows[:count] += distance
    found = fs.outliers(fs.PCA().fit(rows))
    assert set(found.flagged.index[:count]) == set(range(count)) and len(found.flagged) <= count + 2
    assert (found.table["far_axis"][:count] == "Dim 1").all() and found.table["deviation"][:count].min() > 10
    assert "hide each other" in found.summary() and "se masquent" in found.summary("fr")


@pytest.mark.parametrize("values", [(0, 1), (1, 2), (0, 100)])
def test_the_rarer_of_two_values_is_no_outlier(rows, values):
    rows[:, 0] = np.where(np.arange(200) < 30, values[1], values[0])
    assert len(fs.outliers(fs.PCA().fit(rows)).flagged) <= 3


def test_skewed_and_small_clouds_are_not_flooded(rows):
    assert len(fs.outliers(fs.PCA().fit(np.exp(rows / 2))).flagged) <= 14
    assert len(fs.outliers(fs.PCA().fit(rows[:25])).flagged) == 0


def test_a_long_tail_is_followed_to_its_end():
    random = np.random.default_rng(0)
    found = fs.outliers(fs.PCA().fit(np.exp(random.normal(size=(1000, 4)))))
    assert (found.table["outlier"] & (found.table["score_distance"] < found.score_cutoff)).mean() < 0.01


def test_a_frequency_table_has_the_outliers_of_its_people(rows):
    rows[:12] += 8
    counts = np.append(np.arange(199) % 4 + 1, 150)
    short = fs.outliers(fs.PCA(3).fit(pd.DataFrame(rows).assign(n=counts), sample_weight="n"))
    long = fs.outliers(fs.PCA(3).fit(np.repeat(rows, counts, axis=0)))
    assert_array_equal(np.repeat(short.table["outlier"], counts), long.table["outlier"])
    for name in ("robust_distance", "contribution"):
        assert_allclose(np.repeat(short.table[name], counts), long.table[name])
    assert "taken as counts" in short.summary()


def test_the_unit_of_sampling_weights_changes_no_flag(rows):
    rows[:12] += 8
    weights = np.random.default_rng(1).integers(50, 3000, 200)
    whole, scaled = (fs.outliers(fs.PCA(3).fit(rows, sample_weight=w)) for w in (weights, weights / 7e5))
    pd.testing.assert_frame_equal(whole.table, scaled.table)
