import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import estimator_checks_generator

import factoscope as fs
from factoscope.interpret.observations import Observations


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv").dropna()


def blobs(sizes, gap=8, width=4, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.random.default_rng(seed).normal(size=(len(truth), width))
    return rows + gap * np.eye(width)[truth], truth


def test_two_obvious_clusters_are_two():
    rows, truth = blobs([40, 25])
    hcpc = fs.HCPC(fs.PCA()).fit(rows)
    assert (hcpc.n_clusters_, hcpc.has_structure_, hcpc.notes_) == (2, True, [])
    assert adjusted_rand_score(truth, hcpc.labels_) == 1
    assert (hcpc.stability(10) > 0.95).all()
    assert hcpc.inertia_gains_.sum() == pytest.approx(4)
    assert adjusted_rand_score(truth, hierarchy.fcluster(hcpc.tree_, 2, "maxclust")[hcpc.leaves_]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_gap_in_one_column_is_found_though_scaling_makes_the_cloud_round(seed):
    rows = np.random.default_rng(seed).normal(size=(300, 5))
    rows[:150, 0] += 12
    assert fs.HCPC(n_clusters=2).fit(rows).has_structure_


def test_noise_is_cut_but_not_believed():
    rows = np.random.default_rng(0).normal(size=(300, 5))
    with pytest.warns(fs.DataWarning, match="No evidence of real clusters"):
        hcpc = fs.HCPC(n_clusters=4).fit(rows)
    assert hcpc.has_structure_ is False
    assert "No evidence" in hcpc.summary() and "Rien n'indique" in hcpc.summary("fr")
    assert hcpc.stability(10).max() < 0.75


@pytest.mark.parametrize("method", ["PCA", "MCA", "FAMD", "MFA", "FactorAnalysis"])
def test_every_method_predicts_its_own_rows_also_once_saved(penguins, method, tmp_path):
    numbers, words = list(penguins.columns[2:6]), ["species", "island", "sex"]
    analysis, data = {
        "PCA": (fs.PCA(3, supplementary=words, whiten=True).set_output(transform="pandas"), penguins),
        "MCA": (fs.MCA(3), penguins[words]),
        "FAMD": (fs.FAMD(3), penguins),
        "MFA": (fs.MFA({"size": numbers, "kind": words}, 3), penguins),
        "FactorAnalysis": (fs.FactorAnalysis(2, "principal"), penguins[numbers]),
    }[method]
    hcpc = fs.HCPC(analysis, 3).fit(data)
    assert not analysis.__sklearn_is_fitted__()
    assert hcpc.centers_.iloc[:, 0].is_monotonic_increasing
    assert_array_equal(hcpc.predict(data.iloc[:, ::-1]), hcpc.labels_)
    assert_frame_equal(hcpc.description_.iloc[:, 1:], fs.describe_groups(data, hcpc.labels_).iloc[:, 1:])
    assert_array_equal(fs.HCPC.from_fitted(hcpc.analysis_, data, n_clusters=3).labels_, hcpc.labels_)
    assert_array_equal(clone(hcpc).fit_predict(data), hcpc.labels_)
    assert pickle.loads(pickle.dumps(hcpc)).summary("fr") == hcpc.summary("fr")
    fs.save(hcpc, tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert_array_equal(loaded.predict(data.iloc[[5]]), hcpc.labels_[[5]])
    assert_frame_equal(loaded.profiles_, hcpc.profiles_)
    assert not hasattr(loaded, "labels_") and "Classe 3" in loaded.summary("fr")


def test_ca_weighs_rows_by_their_totals_and_leaves_out_empty_ones(examples):
    hair = pd.read_csv(examples / "hair_eyes.csv", index_col=0)
    hair.loc["grey"] = 0
    hcpc = fs.HCPC(fs.CA(), 2).fit(hair)
    assert hcpc.inertia_gains_.sum() == pytest.approx(hcpc.analysis_.total_inertia_)
    blond = hcpc.clusters_["blond"]
    assert hcpc.labels_[-1] == -1 and hcpc.sizes_.loc[blond, "percent"] == pytest.approx(100 * 127 / 592)
    assert hcpc.profiles_[blond].idxmax() == ("blue", "")


def test_weights_count_as_repeats_and_a_row_without_weight_shapes_nothing():
    rows, _ = blobs([30, 30, 30], gap=4)
    weights = np.arange(90) % 3
    rows[0] = 1000
    weighted, repeated = (
        fs.HCPC(weight_kind="counts").fit(rows, sample_weight=weights),
        fs.HCPC().fit(np.repeat(rows, weights, axis=0)),
    )
    assert_array_equal(np.repeat(weighted.labels_, weights), repeated.labels_)
    assert_allclose(weighted.centers_, repeated.centers_, atol=1e-12)
    assert_allclose(weighted.inertia_gains_, repeated.inertia_gains_[:59])
    assert (
        weighted.labels_.min() == 0
        and weighted.leaves_[0] == -1
        and 0 not in set(weighted.distinctive_["row"])
    )


@pytest.mark.parametrize(("missing", "placed"), [("drop", False), ("impute", True)])
def test_labels_line_up_with_rows_that_have_gaps(missing, placed):
    rows, truth = blobs([30, 30])
    rows[3, 2] = np.nan
    labels = fs.HCPC(fs.PCA(missing=missing)).fit_predict(rows)
    assert (labels[3] >= 0) == placed
    assert adjusted_rand_score(truth[labels >= 0], labels[labels >= 0]) == 1


def test_a_large_table_is_pre_partitioned_without_losing_a_small_cluster():
    rows, truth = blobs([15_000, 10_000, 40], gap=40)
    with pytest.warns(fs.DataWarning, match="pre-partition"):
        hcpc = fs.HCPC(fs.PCA(scale=False), 3).fit(rows)
    assert len(hcpc.tree_) < 500 and hcpc.has_structure_
    assert adjusted_rand_score(truth, hcpc.labels_) == 1
    assert_array_equal(hcpc.predict(rows), hcpc.labels_)


def test_a_streamed_file_gives_the_clusters_of_the_table(penguins, tmp_path):
    penguins.to_csv(tmp_path / "birds.csv", index=False)
    streamed, whole = (
        fs.HCPC(fs.FAMD()).fit(data) for data in (fs.scan_table(tmp_path / "birds.csv"), penguins)
    )
    assert_array_equal(streamed.labels_, whole.labels_)
    assert_frame_equal(streamed.profiles_, whole.profiles_)


def test_the_smallest_cases():
    assert fs.HCPC().fit_predict([[0, 1], [1, 3]]).tolist() == [0, 1]
    single = fs.HCPC(n_clusters=1).fit(blobs([5, 5])[0])
    assert not single.has_structure_ and single.description_.empty and "Clusters: 1" in single.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 4}, "4 clusters from 3 distinct rows"),
        ({"n_clusters": 2.5}, "n_clusters"),
        ({"max_clusters": 1}, "max_clusters"),
        ({"analysis": "pca"}, "takes a model"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.HCPC(**options).fit([[0, 1], [1, 3], [5, 2]] * 3)


CHECKS = list(estimator_checks_generator(fs.HCPC()))


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_fitted_analysis_keeps_its_weights_and_its_rows_in_any_order(penguins):
    birds = penguins.dropna()
    weights = np.arange(len(birds)) % 3
    whole = fs.HCPC(fs.FAMD(), 3).fit(birds, sample_weight=weights)
    shuffled = birds.sample(frac=1, random_state=0)
    again = fs.HCPC.from_fitted(whole.analysis_, shuffled, n_clusters=3)
    assert_frame_equal(again.centers_, whole.centers_)
    assert_array_equal(Observations.of(again, shuffled).clusters, whole.labels_)
