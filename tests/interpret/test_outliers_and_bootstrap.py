import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse

import factoscope as fs
from factoscope.interpret import Regions


@pytest.fixture
def plane():
    """Rows near a plane in six dimensions, with its basis in the first two rows of `turn`."""
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(6, 6)))[0]
    return random.normal(size=(500, 6)) * [5, 3, 0.3, 0.3, 0.3, 0.3] @ turn, turn


def test_the_two_distances_tell_two_kinds_of_outlier_apart(plane):
    rows, turn = plane
    rows[0], rows[1] = 25 * turn[0], 4 * turn[5]
    pca = fs.PCA(2, scale=False).fit(rows)
    found = fs.outliers(pca)
    assert found.table.loc[:1, ["far_on_axes", "far_from_axes"]].to_numpy().tolist() == [[1, 0], [0, 1]]
    assert found.flagged.index[:2].tolist() == [1, 0] and len(found.flagged) < 6
    scores = pca.transform(rows)
    residuals = np.linalg.norm(rows - pca.inverse_transform(scores), axis=1)
    assert_allclose(found.table["orthogonal_distance"], residuals, rtol=1e-7)
    assert_allclose(found.table["score_distance"], np.linalg.norm(scores / scores.std(axis=0), axis=1))
    assert_frame_equal(fs.outliers(pca, rows).table, found.table)
    without_rows = fs.outliers(fs.PCA(2, scale=False).partial_fit(rows), rows)
    assert_frame_equal(without_rows.flagged.iloc[:2, :8], found.flagged.iloc[:2, :8])


def test_sparse_counts_are_not_all_outliers_for_being_far_from_normal():
    counts = np.random.default_rng(0).poisson(0.02, (1000, 300))
    assert len(fs.outliers(fs.CA().fit(counts)).flagged) < 50


def test_a_row_that_builds_an_axis_is_named(plane):
    rows, turn = plane
    rows[7] = 50 * turn[4]
    found = fs.outliers(fs.PCA(3, scale=False).fit(rows))
    assert found.table.index[found.table["builds_axis"]].tolist() == [7]
    assert "Row 7 builds 9" in found.summary() and "L'individu 7" in found.summary("fr")


def test_nothing_is_far_from_axes_that_span_everything(plane):
    found = fs.outliers(fs.PCA(6).fit(plane[0] + 1e6))
    assert found.orthogonal_cutoff == 0 and not found.table["far_from_axes"].any()


def test_outliers_need_rows(plane):
    with pytest.raises(fs.DataError, match="no rows"):
        fs.outliers(fs.PCA().partial_fit(plane[0]))


def test_standard_errors_match_normal_theory(plane):
    rows, _ = plane
    table = fs.bootstrap(fs.PCA(2, scale=False).fit(rows), rows, 300).eigenvalues
    assert_allclose(table["std_error"], table["eigenvalue"] * np.sqrt(2 / len(rows)), rtol=0.2)
    assert (table["lower"] < table["eigenvalue"]).all() and (table["eigenvalue"] < table["upper"]).all()
    assert (table["agreement"] > 0.99).all()


def test_axes_that_trade_places_do_not_blow_up_the_regions():
    random = np.random.default_rng(0)
    factors = np.linalg.qr(random.normal(size=(1000, 2)))[0] * 1000**0.5
    rows = np.repeat(factors, 4, axis=1) + random.normal(0, 0.5, (1000, 8))
    found = fs.bootstrap(fs.PCA(2).fit(rows), rows, 50)
    assert found.eigenvalues["agreement"].max() < 0.95
    assert found.columns.ellipses()["width"].max() < 0.12


def test_an_ellipse_follows_its_covariance():
    regions = Regions(pd.DataFrame([[1.0, 2.0]]), np.array([[[2.5, 1.5], [1.5, 2.5]]]), 1 - np.exp(-0.5))
    assert_allclose(regions.ellipses().iloc[0], [1, 2, 4, 2, 45])
    assert_allclose(regions.ellipses((2, 1)).iloc[0], [2, 1, 4, 2, 45])


@pytest.mark.parametrize("method", ["PCA", "MCA", "FAMD", "MFA"])
def test_every_cloud_gets_regions_even_with_gaps_and_a_level_of_one_row(examples, method):
    data = pd.read_csv(examples / "penguins.csv")
    data.loc[0, "island"] = "Elsewhere"
    numbers, words = list(data.columns[2:6]), ["species", "island", "sex"]
    model = {
        "PCA": fs.PCA(2, supplementary=[*words, "body_mass_g"]),
        "MCA": fs.MCA(2, supplementary=numbers),
        "FAMD": fs.FAMD("kaiser"),
        "MFA": fs.MFA({"size": numbers, "kind": words}, 2),
    }[method].fit(data)
    found = fs.bootstrap(model, data, 10)
    for name in ("columns", "categories", "supplementary_columns", "supplementary_categories"):
        if len(cloud := getattr(model, f"{name}_", ())):
            assert_frame_equal(getattr(found, name).coordinates, cloud.coordinates)
            assert (getattr(found, name).standard_errors > 0).all(axis=None)
        else:
            assert getattr(found, name) is None
    assert_frame_equal(fs.bootstrap(model, data, 10).eigenvalues, found.eigenvalues)
    assert not fs.bootstrap(model, data, 10, random_state=1).eigenvalues.equals(found.eigenvalues)


def test_ca_redraws_counts_so_that_a_hundred_times_more_give_a_tenth_of_the_error(examples):
    hair = pd.read_csv(examples / "hair_eyes.csv", index_col=0)
    few, many = (fs.bootstrap(fs.CA(2).fit(table), table, 100) for table in (hair, 100 * hair))
    assert_allclose(few.rows.standard_errors / many.rows.standard_errors, 10, rtol=0.3)
    assert few.rows.intervals["Dim 1"].columns.tolist() == ["coordinate", "lower", "upper"]


def test_ca_of_a_sparse_table_draws_as_its_dense_copy():
    counts = sparse.random_array((600, 100), density=0.15, rng=0, format="csr")
    counts.data = np.ceil(5 * counts.data)
    tables = (fs.bootstrap(fs.CA(2).fit(table), table, 3).eigenvalues for table in (counts, counts.toarray()))
    assert_frame_equal(*tables)


def test_counts_are_redrawn_as_repeated_rows(plane):
    rows, counted = plane[0][:100], fs.PCA(1, weight_kind="counts")
    once, often = (
        fs.bootstrap(counted.fit(rows, sample_weight=weight), rows, sample_weight=weight).eigenvalues
        for weight in (1, 25)
    )
    assert_allclose(once["std_error"] / often["std_error"], 5, rtol=0.25)


def test_loadings_keep_their_factor_and_sign_across_draws(examples):
    answers = pd.read_csv(examples / "questionnaire.csv")
    model = fs.FactorAnalysis(3).fit(answers)
    found = fs.bootstrap(model, answers, 15)
    assert_frame_equal(found.columns.coordinates, model.loadings_)
    assert found.columns.standard_errors.stack().between(0.01, 0.1).all()


def test_other_rows_than_the_fitted_ones_are_refused(plane):
    with pytest.raises(fs.DataError, match="table that the model was fitted on"):
        fs.bootstrap(fs.PCA().fit(plane[0]), plane[0][:300])


@pytest.mark.parametrize("n_axes", [2, 5, 6])
def test_a_blank_answer_makes_no_outlier(penguins, n_axes):
    found = fs.outliers(fs.MCA(n_axes).fit(penguins[["species", "island", "sex"]]))
    assert penguins["sex"].isna().sum() == 11 and found.flagged.empty
