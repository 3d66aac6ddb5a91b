import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factoscope as fs
from factoscope.factors.asymptotic_covariance import asymptotic_covariance, row_influences

LAVAAN = json.loads((Path(__file__).parents[1] / "reference" / "ordinal_fit.json").read_text())
CASES = {
    "true": (pd.DataFrame.dropna, 3),
    "short": (pd.DataFrame.dropna, 2),
    "binary": (lambda answers: 1 * (answers.dropna().iloc[:, :10] > 3), 2),
    "gaps": (lambda answers: answers, 3),
}


def fit_of(table, n_factors, method="minres"):
    return fs.FactorAnalysis(n_factors, method, None, "polychoric").fit(table).statistics_


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("method", ["minres", "ml"])
def test_the_fit_is_lavaans_ulsmv(answers, case, method):
    prepare, n_factors = CASES[case]
    fit = fit_of(prepare(answers), n_factors, method)
    assert {name: fit[name] for name in LAVAAN[case]} == pytest.approx(LAVAAN[case], rel=1e-5, abs=2e-6)


def test_the_covariance_is_lavaans_gamma(answers):
    table = answers.dropna().iloc[:, :5]
    matrix = fs.correlate(table, "polychoric").matrix.to_numpy()
    gamma = len(table) * asymptotic_covariance(table.to_numpy(), np.ones(5, bool), matrix)
    assert_allclose(gamma, LAVAAN["gamma"], atol=2e-6)


def test_an_influence_is_what_a_row_does_to_mixed_correlations(traits):
    generator = np.random.default_rng(1)
    values = traits(6000, 1, 4).to_numpy(copy=True)
    values[:, 2:] = np.digitize(values[:, 2:] + np.array([0, 0.7]), [-0.8, 0, 1]) ** 2
    values[generator.random(values.shape) < 0.15] = np.nan
    weights, pairs = generator.uniform(0.5, 2, len(values)), np.triu_indices(4, 1)

    def estimates(weights):
        return fs.correlate(values, "mixed", sample_weight=weights).matrix.to_numpy()

    matrix = estimates(weights)
    influences = np.vstack(list(row_influences(values, np.arange(4) >= 2, matrix, weights)))[:15]
    moves = [(estimates(weights * (1 + (np.arange(6000) == row))) - matrix)[pairs] for row in range(15)]
    assert np.linalg.norm(influences - moves) < 0.06 * np.linalg.norm(moves)


def test_many_items_and_many_rows_take_shortcuts_to_the_same_statistic(traits, monkeypatch):
    table = traits(2000, 2, 8).round()
    exact = fit_of(table, 2)["chi2"], fit_of(table, 1)["chi2"]
    monkeypatch.setattr("factoscope.factors.adjusted_chi_square._MOST_STORED_PAIRS", 0)
    assert (fit_of(table, 2)["chi2"], fit_of(table, 1)["chi2"]) == pytest.approx(exact)
    monkeypatch.setattr("factoscope.factors.asymptotic_covariance._CELLS_AT_ONCE", 12_000)
    assert (fit_of(table, 2)["chi2"], fit_of(table, 1)["chi2"]) == pytest.approx(exact, rel=0.02)
    monkeypatch.setattr("factoscope.factors.margins._MOST_ROWS", 1000)
    assert (fit_of(table, 2)["chi2"], fit_of(table, 1)["chi2"]) == pytest.approx(exact, rel=0.06)


def test_true_models_of_binary_items_are_accepted(traits):
    tables = (1 * (traits(400, 1, 8, seed=seed) > np.linspace(-0.8, 0.8, 8)) for seed in range(30))
    pvalues = np.array([fit_of(table, 1)["pvalue"] for table in tables])
    assert (pvalues < 0.05).sum() <= 4
    assert 0.3 < np.median(pvalues) < 0.7


def test_unrelated_binary_items_pass_the_test_of_sphericity(traits):
    table = 1 * (traits(400, 1, 10, 0) > 0.5)
    model = fs.FactorAnalysis(1, correlation="tetrachoric").fit(table)
    assert model.sphericity_.pvalue == fs.bartlett_sphericity(table, "tetrachoric").pvalue > 0.05


def test_the_statistic_follows_a_matrix_a_file_and_a_pickle(answers, tmp_path):
    expected = fit_of(answers, 3)
    model = fs.FactorAnalysis(3).fit(fs.correlate(answers, "polychoric"))
    copied = pickle.loads(pickle.dumps(model))
    fs.save(model, tmp_path / "model")
    for each in (model, copied, fs.load(tmp_path / "model")):
        assert each.statistics_ == pytest.approx(expected)
        assert "adjusted χ²" in each.summary()
    pruning = fs.prune_by_kmo(answers, 0.8, "polychoric")
    assert pruning.dropped
    assert fit_of(pruning.correlation, 2) == pytest.approx(fit_of(answers[pruning.kept], 2))


def test_past_the_limit_there_is_no_test(answers, monkeypatch):
    monkeypatch.setattr("factoscope.factors.adjusted_chi_square.MOST_TESTED_ITEMS", 10)
    model = fs.FactorAnalysis(3, correlation="polychoric").fit(answers)
    assert np.isnan(model.statistics_["rmsea"])
    assert "is not tested" in model.summary()


def test_many_gaps_are_not_taken_for_misfit_or_for_correlation(traits):
    def fitted(loading, seed):
        table = traits(400, 1, 8, loading, seed=seed)
        return fs.FactorAnalysis(1).fit(table.mask(np.random.default_rng(seed).random(table.shape) < 0.3))

    assert sum(fitted(0.7, seed).statistics_["pvalue"] < 0.05 for seed in range(20)) <= 3
    assert sum(fitted(0, seed).sphericity_.pvalue < 0.05 for seed in range(20)) <= 3
