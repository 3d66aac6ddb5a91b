"""Noise must be called noise, whatever its gaps, weights, classes or distribution."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factoscope as fs

RUNS, MOST_ALARMS = 20, 4  # at a true rate of 5%, five alarms or more come three times in a thousand


def alarms(run):
    return sum(bool(run(np.random.default_rng(seed))) for seed in range(RUNS))


def with_gaps(values, random):
    return np.where(random.random(values.shape) < 0.2, np.nan, values)


def in_classes(random, n_classes):
    return pd.DataFrame(random.normal(size=(60, 8))).assign(g=(np.arange(60) % n_classes).astype(str))


FITS = {
    "gaps": lambda random: fs.PCA().fit(with_gaps(random.normal(size=(200, 10)), random)),
    "sampling weights": lambda random: fs.PCA().fit(
        random.normal(size=(200, 10)), sample_weight=random.lognormal(7, 0.7, 200)
    ),
    "sampling weights, wide": lambda random: fs.PCA().fit(
        random.normal(size=(40, 400)), sample_weight=random.lognormal(0, 0.5, 40)
    ),
    "between": lambda random: fs.BetweenPCA("g").fit(in_classes(random, 5)),
    "within": lambda random: fs.WithinPCA("g").fit(in_classes(random, 30)),
}
CLOUDS = {
    "categories": (fs.MCA(), lambda random: random.choice(list("abc"), (200, 6))),
    "uniform": (fs.PCA(), lambda random: random.random((300, 2))),
    "skewed": (fs.PCA(), lambda random: random.lognormal(size=(300, 4))),
    "one wild row": (fs.PCA(), lambda random: np.vstack([random.normal(size=(200, 5)), np.full(5, 12)])),
}


@pytest.mark.parametrize("name", FITS)
def test_noise_has_no_axis(name):
    assert alarms(lambda random: fs.choose_dimensions(FITS[name](random)).recommended) <= MOST_ALARMS


@pytest.mark.parametrize("name", CLOUDS)
def test_noise_has_no_clusters(name):
    analysis, draw = CLOUDS[name]
    assert alarms(lambda random: fs.HCPC(analysis).fit(draw(random)).has_structure_) <= MOST_ALARMS


def test_real_structure_is_still_found(penguins):
    random = np.random.default_rng(0)
    planted = random.normal(size=(300, 2)) @ random.normal(size=(2, 12)) + random.normal(size=(300, 12))
    model = fs.PCA().fit(with_gaps(planted, random), sample_weight=random.lognormal(0, 0.5, 300))
    assert fs.choose_dimensions(model).recommended == 2
    between = fs.BetweenPCA("species").fit(penguins.drop(columns=["island", "sex"]))
    assert fs.choose_dimensions(between).recommended == 2


@pytest.mark.parametrize("seed", [0, 5, 13, 30, 44, 54])
def test_two_groups_apart_in_one_column_are_two(seed):
    rows = np.random.default_rng(seed).normal(size=(200, 2))
    rows[:100, 0] += 12
    hcpc = fs.HCPC().fit(rows)
    assert (hcpc.n_clusters_, hcpc.has_structure_) == (2, True)


def test_the_unit_of_sampling_weights_changes_no_test(penguins):
    birds = penguins.dropna()
    weights = np.random.default_rng(0).uniform(0.2, 3, len(birds))
    kish = weights.sum() ** 2 / (weights**2).sum()
    sizes = birds.select_dtypes("number")
    found = []
    for scaled in (weights, weights * 1000, weights / weights.sum()):
        famd = fs.FAMD().fit(birds, sample_weight=scaled)
        groups = fs.describe_groups(birds, "sex", sample_weight=scaled, alpha=1)
        found.append(np.append(famd.categories_.v_test, groups["v_test"]))
        assert fs.correlate(sizes, sample_weight=scaled).n_obs == pytest.approx(kish)
        covariance = fs.PCA(ddof=1).fit(sizes, sample_weight=scaled).covariance_
        assert_allclose(covariance, np.cov(sizes.T, aweights=scaled))
    assert_allclose(found[1:], [found[0]] * 2, atol=1e-6)


def test_one_linked_pair_among_many_columns_is_used_to_fill_gaps():
    random = np.random.default_rng(0)
    rows = random.normal(size=(40, 20))
    rows[:, 1] = rows[:, 0] + 0.3 * rows[:, 1]
    rows[random.random(rows.shape) < 0.1] = np.nan
    assert "iterative PCA" in fs.Imputer().fit(rows).notes_[0]


def test_two_near_groups_and_a_far_one_are_three():
    centers = np.repeat([[0, 0, 0], [6, 0, 0], [12, 12, 12]], 50, axis=0)
    assert not alarms(lambda random: fs.HCPC().fit(centers + random.normal(size=(150, 3))).n_clusters_ != 3)


def test_groups_in_unrelated_numbers_survive_a_random_category():
    corners = np.repeat([[0, 0], [0, 12], [12, 0], [12, 12]], 25, axis=0)
    table = pd.DataFrame(corners + np.random.default_rng(0).normal(size=(100, 2))).assign(g=["a", "b"] * 50)
    assert fs.HCPC(fs.FAMD()).fit(table).has_structure_


@pytest.mark.parametrize("unit", [1e-200, 1000])
def test_the_unit_of_sampling_weights_changes_no_estimate(unit):
    random = np.random.default_rng(0)
    rows, weights = random.normal(size=(60, 3)), random.uniform(0.5, 2, 60)
    nested = np.column_stack([rows[:, 0] > 0, rows[:, 0] > 0.6, rows[:, 1] > 0]).astype(int)  # an empty cell
    for estimate in (
        lambda given: fs.PCA(ddof=1, scale=False).fit(rows, sample_weight=given).explained_variance_,
        lambda given: fs.correlate(nested, "tetrachoric", sample_weight=given).matrix,
    ):
        assert_allclose(estimate(weights * unit), estimate(weights))
