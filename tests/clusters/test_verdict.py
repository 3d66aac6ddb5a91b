"""The count and the verdict, on tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import factoscope as fs
from factoscope.clusters.verdict import Verdict


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_small_group_is_found_and_believed(random):
    rows = random.normal(size=(300, 6))
    rows[:15] += 6 / np.sqrt(6)
    hcpc = fs.HCPC().fit(rows)
    assert hcpc.structure_ == "separate" and hcpc.structure_p_value_ <= 0.002
    assert adjusted_rand_score(np.arange(300) < 15, hcpc.labels_) > 0.9


def test_chance_gaps_among_few_rows_are_no_groups(random):
    lines = random.random((40, 20, 3)) * [6, 1, 1] @ np.linalg.qr(random.normal(size=(3, 3)))[0]
    assert sum(fs.HCPC().fit(rows).has_structure_ for rows in lines) <= 3


def test_one_trait_is_a_continuum_whose_slices_are_described(random):
    items = np.digitize(0.8 * random.normal(size=(500, 1)) + 0.6 * random.normal(size=(500, 10)), [-1, 0, 1])
    with pytest.warns(fs.DataWarning, match="continuum"):
        hcpc = fs.HCPC().fit(items)
    assert (hcpc.structure_, hcpc.has_structure_) == ("continuum", False)
    assert hcpc.structure_p_value_ > 0.002
    text = str(hcpc.summary())
    assert "Slices: " in text and "What sets Cluster 1 apart" in text and text.count("continuum") == 1


def test_the_gap_that_one_answer_makes_is_no_structure(random):
    table = pd.DataFrame(random.normal(size=(600, 2))).assign(sex=random.choice(["f", "m"], 600))
    assert not fs.HCPC(fs.FAMD()).fit(table).has_structure_
    assert not fs.HCPC().fit(random.integers(3, size=(2000, 2))).has_structure_


def test_copies_of_rows_are_no_evidence(random):
    assert not fs.HCPC().fit(np.repeat(random.normal(size=(30, 6)), 20, axis=0)).has_structure_


def test_long_groups_are_joined_from_their_pieces_also_once_saved(random, tmp_path):
    truth = np.arange(400) % 2
    rows = random.normal(size=(400, 2)) * [8, 1] + np.outer(truth, [0, 9])
    hcpc = fs.HCPC(fs.PCA(scale=False)).fit(rows)
    assert hcpc.n_clusters_ == 2 and adjusted_rand_score(truth, hcpc.labels_) > 0.9
    assert hcpc.stability(5).min() > 0.6
    fs.save(hcpc, tmp_path / "model")
    assert_array_equal(fs.load(tmp_path / "model").predict(rows), hcpc.labels_)


def test_real_tables(examples):
    wine, iris = load_wine(), load_iris()
    assert adjusted_rand_score(wine.target, fs.HCPC().fit_predict(wine.data)) > 0.85
    assert adjusted_rand_score(iris.target == 0, fs.HCPC().fit_predict(iris.data)) == 1
    assert "Clusters 2, 3 touch" in fs.HCPC(n_clusters=3).fit(iris.data).notes_[0]
    penguins = pd.read_csv(examples / "penguins.csv")
    hcpc = fs.HCPC(fs.FAMD()).fit(penguins)
    shared = pd.crosstab(hcpc.labels_, penguins["species"])
    assert hcpc.has_structure_ and 3 <= hcpc.n_clusters_ <= 6
    assert (shared.max(axis=1) / shared.sum(axis=1) > 0.95).all() and shared.sum(axis=1).min() > 20


def test_a_count_at_the_bound_is_said_to_be(random):
    rows = 12 * np.eye(5)[np.arange(150) % 5] + random.normal(size=(150, 5))
    with pytest.warns(fs.DataWarning, match="upper bound, max_clusters=4"):
        assert fs.HCPC(max_clusters=4).fit(rows).n_clusters_ == 4
    assert fs.HCPC().fit(rows).notes_ == []


@pytest.mark.parametrize("times", [1, 6])
def test_a_frequency_table_concludes_as_its_people_do(examples, times):
    table = pd.read_csv(examples / "titanic.csv").query("people > 0")
    table = table.assign(people=table["people"] * times)
    people = table.loc[table.index.repeat(table["people"])].drop(columns="people")
    short, long = fs.HCPC(fs.MCA()).fit(table, sample_weight="people"), fs.HCPC(fs.MCA()).fit(people)
    assert (short.weight_kind_, long.weight_kind_) == ("counts", None)
    assert "taken as counts" in short.summary() and short.verdict_ == long.verdict_
    assert_frame_equal(short.sizes_, long.sizes_)
    assert_frame_equal(short.description_, long.description_)
    assert_allclose(short.stability(3), long.stability(3))


def test_sampling_weights_have_no_unit_and_sizes_leave_out_rows_without_weight(random):
    rows, weights = random.normal(size=(120, 3)), random.integers(50, 3000, 120)
    rows[:50] += 5
    weights[-10:] = 0
    whole, scaled = (fs.HCPC().fit(rows, sample_weight=given) for given in (weights, weights / 7e5))
    assert whole.weight_kind_ == "sampling" and sorted(whole.sizes_["rows"]) == [50, 60]
    assert_frame_equal(whole.sizes_, scaled.sizes_)
    assert_allclose(whole.structure_p_value_, scaled.structure_p_value_)
    again = fs.HCPC.from_fitted(whole.analysis_, rows)
    assert again.weight_kind_ == "sampling" and again.sizes_["rows"].sum() == 110


def test_verdicts_of_version_1_files():
    stored = [Verdict(True, 0.01), Verdict(True, 0.01, "No gap…"), Verdict(False, 0.4, "No evidence…")]
    assert [verdict.structure for verdict in stored] == ["separate", "continuum", "none"]
