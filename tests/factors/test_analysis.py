import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import factoscope as fs

COMMON = ["minres", "ml", "paf"]
SINGULAR = "Its table has more columns than rows, so it is refused as singular."


def test_maternal_principal_components(maternal):
    model = fs.FactorAnalysis(n_factors=3, method="principal", rotation=None).fit(maternal)
    first = [0.4270284, -0.7069822, 0.8135357, 0.8510692, 0.5480910]
    assert_allclose(model.loadings_["Factor 1"], first, atol=1e-6)
    eigenvalues = [2.3687401, 0.8932720, 0.8545650, 0.5505003, 0.3329226]
    assert_allclose(model.eigenvalues_["eigenvalue"], eigenvalues, atol=1e-6)
    assert model.uniquenesses_.round(4).tolist() == [0.0041, 0.2600, 0.3221, 0.2123, 0.0850]
    assert model.complexity_.round(1).tolist() == [1.5, 1.8, 1.0, 1.2, 2.0]
    assert model.variance_["sum_of_squares"].round(2).tolist() == [2.37, 0.89, 0.85]
    fit = [round(model.statistics_[key], 2) for key in ("rmsr", "empirical_chi2", "fit_off_diagonal")]
    assert fit == [0.10, 7.61, 0.93]
    assert_allclose(model.transform(maternal)[0], [0.48101527, -0.51189906, 4.93735675], atol=1e-5)


def test_maternal_varimax(maternal):
    model = fs.FactorAnalysis(n_factors=3, method="principal", rotation="varimax").fit(maternal)
    assert model.variance_["sum_of_squares"].round(2).tolist() == [1.97, 1.13, 1.01]
    rows = [
        (0.13, 0.08, 0.99),
        (-0.84, 0.13, -0.15),
        (0.73, 0.37, 0.11),
        (0.84, 0.29, 0.03),
        (0.15, 0.94, 0.07),
    ]
    assert_allclose(model.loadings_, rows, atol=0.005)
    assert_allclose(model.scores_.iloc[0], [-1.89, 4.59, 0.52], atol=0.005)


def test_solutions_agree_with_psych_in_order_and_sign(answers, psych):
    for case, expected in psych["solutions"].items():
        model = fs.FactorAnalysis(3, *case.split()).fit(answers)
        assert model.converged_
        assert_allclose(model.communalities_, expected["communalities"], atol=1e-4, err_msg=case)
        # R's varimax stops early, which bounds the agreement of rotated results.
        assert_allclose(model.loadings_, expected["loadings"], atol=1e-3, err_msg=case)
        assert_allclose(model.factor_correlations_, expected["phi"] or np.eye(3), atol=1e-3, err_msg=case)
        assert_allclose(model.complexity_, expected["complexity"], atol=5e-3, err_msg=case)
        assert_allclose(model.variance_["sum_of_squares"], expected["variance"], atol=5e-3, err_msg=case)


@pytest.mark.parametrize("method", ["minres", "ml"])
def test_statistics_agree_with_psych(answers, psych, method):
    statistics = fs.FactorAnalysis(2, method).fit(answers).statistics_
    assert statistics == pytest.approx(psych["statistics"][method], rel=1e-4)


@pytest.mark.parametrize("scores", ["regression", "Bartlett", "tenBerge", "Anderson"])
def test_scores_agree_with_psych(answers, psych, scores):
    model = fs.FactorAnalysis(3, scores=scores).fit(answers.dropna())
    assert_allclose(model.scores_.head(8), psych["scores"][scores], atol=2e-4)


def test_rows_with_gaps_are_regressed_on_the_items_that_they_have(answers):
    model = fs.FactorAnalysis(3).fit(answers)
    rows = answers.head(12).mask(np.random.default_rng(0).random((12, 15)) < 0.3)
    standard = ((rows - answers.mean()) / answers.std()).to_numpy()
    for row, scores in zip(standard, model.transform(rows), strict=True):
        has = ~np.isnan(row)
        weights = np.linalg.solve(model.correlation_.loc[has, has], model.structure_[has])
        assert_allclose(scores, row[has] @ weights, atol=1e-10)
    assert np.isnan(model.transform(rows * np.nan)).all()


def test_scales_agree_with_psych(answers, psych):
    model = fs.FactorAnalysis().fit(answers)
    assert model.n_factors_ == 3
    calm, items = model.scales_.loc["Factor 1"], model.scale_items_.head(5)
    assert (calm["items"], calm["reversed"]) == (list(answers)[:5], ["calm_worries", "calm_tense"])
    expected = [psych["calm"][key] for key in ("alpha", "standardized", "omega")]
    assert calm[["alpha", "alpha_standardized", "omega"]].tolist() == pytest.approx(expected, abs=1e-5)
    assert_allclose(items["alpha_if_dropped"], psych["calm"]["dropped"], atol=1e-8)
    assert_allclose(items["item_rest_correlation"], psych["calm"]["rest"], atol=1e-8)


@pytest.mark.parametrize("method", COMMON)
def test_an_exact_model_is_recovered(method):
    loadings = np.kron(np.eye(2), [[0.8], [0.7], [0.6], [0.5]]) * [1, 0.9]
    matrix = loadings @ [[1, 0.4], [0.4, 1]] @ loadings.T
    np.fill_diagonal(matrix, 1)
    model = fs.FactorAnalysis(2, method).fit(fs.Correlation(matrix, 500))
    assert_allclose(model.loadings_, loadings, atol=1e-5)
    assert_allclose(model.residuals_, 0, atol=1e-5)
    assert model.statistics_["rmsea_upper"] == 0
    with pytest.raises(fs.DataError, match="Scores need rows"):
        model.transform(np.ones((1, 8)))


@pytest.mark.parametrize("method", COMMON)
def test_a_heywood_case_is_held_at_its_bound_and_named(method):
    matrix = pd.DataFrame([[1, 0.8, 0.7], [0.8, 1, 0.4], [0.7, 0.4, 1]], columns=["wild", "b", "c"])
    with pytest.warns(fs.DataWarning, match="Heywood case: the uniqueness of wild is"):
        model = fs.FactorAnalysis(1, method).fit(fs.Correlation(matrix, 100))
    assert model.uniquenesses_["wild"] == pytest.approx(0.005)
    assert model.converged_


@pytest.mark.parametrize("method", COMMON)
def test_failure_to_converge_is_noted(answers, method):
    model = fs.FactorAnalysis(3, method, max_iter=1).fit(answers)
    assert not model.converged_
    assert "did not converge" in model.summary()


@pytest.mark.parametrize("method", [*COMMON, "principal"])
def test_a_smoothed_matrix_gives_moderate_scores(answers, method):
    table = (answers.head(40) > 2).where(answers.notna()).astype(float)
    model = fs.FactorAnalysis(3, method, correlation="tetrachoric").fit(table)
    assert "smoothed" in model.summary()
    assert model.converged_
    assert model.scores_.std().between(0.5, 1.5).all()


def test_noise_and_too_many_factors_are_noted(maternal):
    noise = fs.FactorAnalysis().fit(np.random.default_rng(0).standard_normal((300, 8)))
    assert "No factor stands out" in noise.notes_[0]
    assert "Too many factors" in fs.FactorAnalysis(3).fit(maternal).notes_[0]
    unrelated = fs.FactorAnalysis(2, scores="bartlett").fit(fs.Correlation(np.eye(6), 50))
    assert "exactly uncorrelated" in unrelated.summary()
    assert not unrelated.loadings_.to_numpy().any()


SAME = {
    "constant": lambda table: table.assign(flat=np.resize([0.3, 0.1 + 0.2], len(table))),
    "empty": lambda table: table.assign(void=np.nan),
    "offset": lambda table: table + 1e9,
    "float32": lambda table: (table + 1e4).astype("float32"),
    "units": lambda table: table * np.logspace(-9, 9, 15),
    "nullable": lambda table: table.astype("Int8"),
    "coded": lambda table: table.astype("category"),
    "worded": lambda table: table.apply(lambda item: pd.cut(item, np.arange(6), labels=list("edcba"))),
    "numpy": pd.DataFrame.to_numpy,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("change", SAME)
@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("correlation", ["pearson", "polychoric"])
def test_awkward_tables_give_the_result_of_the_clean_one(answers, change, complete, correlation):
    clean = answers.dropna(ignore_index=True) if complete else answers
    expected = fs.FactorAnalysis(3, correlation=correlation).fit(clean)
    model = clone(expected).fit(table := SAME[change](clean))
    assert_allclose(model.loadings_, expected.loadings_, atol=1e-6)
    assert_allclose(model.transform(table), expected.scores_, atol=1e-6)
    assert len(model.notes_) - len(expected.notes_) == (change in ("constant", "empty"))


@pytest.mark.parametrize("kind", ["scan", "lazy", "dask"])
def test_streamed_tables_give_the_result_in_memory(answers, examples, kind):
    if kind == "dask":
        source = pytest.importorskip("dask.dataframe").from_pandas(answers, npartitions=3)
    else:
        source = (fs.scan_table if kind == "scan" else pl.scan_csv)(examples / "questionnaire.csv")
    model, expected = fs.FactorAnalysis().fit(source), fs.FactorAnalysis().fit(answers)
    assert_allclose(model.loadings_, expected.loadings_, atol=1e-7)
    assert_allclose(model.transform(source), expected.scores_, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.head(1), "at least 2 rows"),
        (lambda table: table.head(0), "at least 2 rows"),
        (lambda table: table[["X1"]], "minimum of 2"),
        (lambda table: table * 0, "2 columns that vary"),
        (lambda table: table.replace(13.6, np.inf), "'X1' holds infinity in row 0"),
        (lambda table: table.rename(columns={"X2": "X1"}), "Duplicate"),
        (lambda table: table.assign(town="Garut"), "'town' holds 'Garut'"),
        (lambda table: table.assign(day=pd.Timestamp("2006")), "'day' holds"),
    ],
)
def test_bad_tables_are_refused(maternal, change, message):
    with pytest.raises(fs.DataError, match=message):
        fs.FactorAnalysis(1).fit(change(maternal))


@pytest.mark.parametrize(
    "option", [{"n_factors": 5}, {"n_factors": 0}, {"method": "x"}, {"scores": "x"}, {"tol": -1}]
)
def test_bad_options_are_refused_by_name(maternal, option):
    with pytest.raises(fs.DataError, match=next(iter(option))):
        fs.FactorAnalysis(**option).fit(maternal)


def test_weights_repeat_rows_and_a_weightless_row_is_still_scored(answers):
    weights = np.arange(400) % 4
    model = fs.FactorAnalysis(3).fit(answers.assign(count=weights), sample_weight="count")
    repeated = fs.FactorAnalysis(3).fit(answers.loc[answers.index.repeat(weights)])
    assert_allclose(model.scores_, repeated.transform(answers), atol=1e-6)
    assert model.statistics_ == pytest.approx(repeated.statistics_, rel=1e-6)


def test_new_rows_are_matched_by_name(answers):
    model = fs.FactorAnalysis(3).fit(answers)
    assert_allclose(model.transform(answers.iloc[[7], ::-1].assign(extra="x")), model.scores_.iloc[[7]])
    with pytest.raises(fs.DataError, match="calm_tense"):
        model.transform(answers.drop(columns="calm_tense"))


def test_pipelines_labelled_output_and_pickles(answers):
    answers.index = answers.index // 2
    before = answers.copy()
    pipeline = make_pipeline(fs.FactorAnalysis(3), LinearRegression()).set_output(transform="pandas")
    model = pickle.loads(pickle.dumps(pipeline.fit(answers, np.arange(400))))[0]
    pd.testing.assert_frame_equal(model.transform(answers), model.scores_, check_column_type=False)
    pd.testing.assert_frame_equal(answers, before)


@pytest.mark.parametrize("rotation", [None, "oblimin", "bifactor"])
def test_the_summary_walks_through_the_study_in_both_languages(answers, rotation):
    model = fs.FactorAnalysis(4, rotation=rotation).fit(answers.rename(columns={"calm_tense": "<b>\x1b"}))
    english, french = model.summary(cutoff=0.3), model.summary("fr")
    places = [english.index(text) for text in ("KMO", "Parallel", "communality", "RMSEA", "α if dropped")]
    assert places == sorted(places)
    assert "Facteur 1" in french
    assert "Factor" not in french
    assert "\x1b" not in english
    assert "<b>\\x1b" not in english._repr_html_()


def test_sorted_loadings_group_items_and_hide_small_ones(answers):
    table = fs.FactorAnalysis(3).fit(answers.iloc[:, ::-1]).sorted_loadings(0.4)
    assert (table.notna().to_numpy() == np.repeat(np.eye(3, dtype=bool), 5, axis=0)).all()
    assert table["Factor 1"].dropna().abs().is_monotonic_decreasing


@parametrize_with_checks(
    [fs.FactorAnalysis()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": SINGULAR for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_heywood_case_does_not_trap_maximum_likelihood():
    rows = np.random.default_rng(47).normal(size=(40, 6))
    model = fs.FactorAnalysis(2, "ml", None).fit(rows)
    loadings = model.loadings_.to_numpy()
    ratio = np.linalg.solve(loadings @ loadings.T + np.diag(model.uniquenesses_), np.corrcoef(rows.T))
    # Jöreskog's start alone ends at 0.141, and R's factanal with nstart = 50 at 0.138.
    assert np.trace(ratio) - np.linalg.slogdet(ratio)[1] - 6 < 0.138
