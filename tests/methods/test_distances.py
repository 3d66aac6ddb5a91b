import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_axes
from scipy.spatial.distance import pdist, squareform

import factoscope as fs
from factoscope.core import principal_coordinates

R = json.loads((Path(__file__).parents[1] / "reference" / "ordination.json").read_text())


@pytest.fixture
def plants(dune):
    return dune.iloc[:, :30]


@pytest.mark.parametrize("correction", R["corrections"])
def test_eigenvalues_and_corrections_are_vegans(plants, correction):
    model = fs.PCoA(3, "braycurtis", None if correction == "none" else correction).fit(plants)
    values = np.array(R["corrections"][correction]["eigenvalues"]) / 20
    assert_close(model.eigenvalues_["eigenvalue"], values[values > 1e-10])
    assert model.negative_eigenvalues_ == pytest.approx(np.sort(values[values < -1e-10]))
    assert_same_axes(model.rows_.coordinates, R["corrections"][correction]["rows"])
    assert_close(model.transform(plants), model.rows_.coordinates)


def test_jaccard_and_weights_are_vegans(plants):
    assert_same_axes(fs.PCoA(3, "jaccard").fit_transform(plants), R["distances"]["jaccard"])
    weighted = fs.PCoA(3, "braycurtis").fit_transform(plants, sample_weight=np.arange(1, 21))
    assert_same_axes(weighted, R["distances"]["weighted"])


def test_euclidean_distances_give_a_pca_for_new_rows_too(iris):
    values = iris.iloc[:, :4]
    pcoa, pca = fs.PCoA(3).fit(values[:100]), fs.PCA(3, scale=False).fit(values[:100])
    assert_same_axes(pcoa.project(values).coordinates, pca.transform(values))
    assert_close(pcoa.project(values).cos2, pca.project(values).cos2)
    assert_same_axes(pcoa.columns_.correlations, pca.columns_.correlations)


def test_a_matrix_may_be_a_triangle_or_have_its_columns_in_another_order(plants):
    matrix = pd.DataFrame(squareform(pdist(plants, "braycurtis")), plants.index, plants.index)
    expected = fs.PCoA(distance="braycurtis").fit_transform(plants)
    for given in (matrix, matrix.iloc[:, ::-1], matrix.where(np.tri(20, k=-1, dtype=bool))):
        model = fs.PCoA(distance="precomputed").fit(given)
        assert_close(model.rows_.coordinates, expected)
        assert_close(model.transform(matrix[:2]), expected[:2])


@pytest.mark.parametrize("correction", [None, "lingoes", "cailliez"])
def test_a_large_table_takes_another_route_to_the_same_result(monkeypatch, correction):
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 9, 12), (260, 12))
    whole = fs.PCoA(3, "braycurtis", correction).fit(counts)
    monkeypatch.setattr(principal_coordinates, "WHOLE_SPECTRUM", 100)
    partial = fs.PCoA(3, "braycurtis", correction).fit(counts)
    assert len(partial.eigenvalues_) == 3
    assert np.allclose(partial.rows_.coordinates, whole.rows_.coordinates, atol=1e-6)
    assert partial.negative_eigenvalues_ == pytest.approx(whole.negative_eigenvalues_[:1], rel=0.01)
    distances = squareform(pdist(counts, "braycurtis"))
    if correction == "cailliez":
        distances += whole.correction_constant_ * (distances > 0)
        assert not len(fs.PCoA(distance="precomputed").fit(distances).negative_eigenvalues_)


def test_rows_are_saved_only_when_asked(plants, tmp_path):
    for saves in (False, True):
        model = fs.PCoA(distance="braycurtis", save_rows=saves).fit(plants)
        fs.save(model, tmp_path / "m")
        loaded = fs.load(tmp_path / "m")
        assert_close(loaded.columns_.correlations, model.columns_.correlations)
        if saves:
            assert_close(loaded.transform(plants), model.rows_.coordinates)
        else:
            with pytest.raises(fs.DataError, match="save_rows=True"):
                loaded.transform(plants)


def test_permanova_and_its_test_of_dispersions_are_vegans(dune, plants):
    test, (expected,) = fs.permanova(plants, dune["use"], "braycurtis", 4999), R["distances"]["permanova"]
    assert (test.r2, test.statistic) == pytest.approx((expected["R2"], expected["F"]))
    assert test.pvalue == pytest.approx(expected["Pr(>F)"], abs=0.025)
    spread = fs.permanova(plants.assign(by=dune["management"]), "by").dispersion
    assert spread.statistic == pytest.approx(R["distances"]["dispersion"], rel=1e-3)


def test_permanova_on_euclidean_distances_is_the_test_of_the_classes():
    for n_groups in (3, 30):
        table = pd.DataFrame(np.random.default_rng(0).lognormal(size=(90, 4))).assign(
            by=np.arange(90) % n_groups
        )
        test = fs.permanova(table, "by", n_permutations=1999)
        twin = fs.permutation_test(fs.BetweenPCA("by", scale=False).fit(table), table, 1999)
        assert (test.statistic, test.pvalue) == pytest.approx((twin.statistic, twin.pvalue))


def test_unequal_dispersions_are_told_from_equal_ones():
    groups, alarms = np.repeat([0, 1, 2], [5, 12, 30]), []
    for seed in range(150):
        values = np.random.default_rng(seed).lognormal(size=(47, 6))
        alarms.append(fs.permanova(values, groups, "braycurtis", 99).dispersion.pvalue <= 0.05)
    assert np.mean(alarms) <= 0.08
    assert fs.permanova(np.log(values) * (1 + 2 * (groups == 2))[:, None], groups).dispersion.pvalue < 0.01


@pytest.mark.parametrize(
    ("table", "distance", "cause"),
    [
        ([[0, 1, 2], [1, 0, 3], [2, 4, 0]], "precomputed", "row 1 and column 2 differs from its mirror"),
        ([[0, -1], [-1, 0]], "precomputed", "is negative"),
        ([[1, 0.5], [0.5, 1]], "precomputed", "1 − similarity"),
        ([[0, 1, 2], [1, 0, 3]], "precomputed", "is square"),
        ([[1, 2], [0, 0], [3, 1]], "braycurtis", "Row 1 is empty"),
        ([[1, 2], [0, 0], [3, 1]], "bray", "distance must be one of"),
        (np.zeros((15_001, 1)), "euclidean", "15,000 rows at most"),
    ],
)
def test_refusals(table, distance, cause):
    with pytest.raises(fs.DataError, match=cause):
        fs.PCoA(distance=distance).fit(table)
