import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

import factoscope as fs
from factoscope.core.numbers import Array
from factoscope.core.table import Table
from factoscope.factors.margins import Margins
from factoscope.factors.polychoric import bivariate_normal

# Thurstone and Thurstone (1941), nine tests of 213 pupils.
THURSTONE = [
    [1],
    [0.828, 1],
    [0.776, 0.779, 1],
    [0.439, 0.493, 0.460, 1],
    [0.432, 0.464, 0.425, 0.674, 1],
    [0.447, 0.489, 0.443, 0.590, 0.541, 1],
    [0.447, 0.432, 0.401, 0.381, 0.402, 0.288, 1],
    [0.541, 0.537, 0.534, 0.350, 0.367, 0.320, 0.555, 1],
    [0.380, 0.358, 0.359, 0.424, 0.446, 0.325, 0.598, 0.452, 1],
]


def test_correlated_factors_are_counted_and_the_rivals_shown():
    matrix = fs.Correlation(THURSTONE, 213)
    assert fs.FactorAnalysis().fit(matrix).n_factors_ == 3
    choice = fs.choose_dimensions(model := fs.FactorAnalysis(1).fit(matrix))
    assert (choice.recommended, choice.by_rule["parallel"], choice.by_rule["parallel_reduced"]) == (3, 1, 3)
    assert "Recommended: 3" in model.summary()
    assert "Velicer" in model.summary()


def test_factors_and_axes_are_held_against_the_same_line(answers):
    complete = answers.dropna()
    model = fs.FactorAnalysis().fit(complete)
    line = fs.choose_dimensions(fs.PCA().fit(complete)).thresholds["parallel"]
    assert_allclose(model.parallel_analysis_["threshold"], line)
    assert_allclose(fs.choose_dimensions(model).thresholds["parallel"], line)


@pytest.mark.parametrize("seed", range(3))
def test_minor_factors_do_not_split_a_long_scale(seed):
    minor = np.random.default_rng(seed).normal(0, 0.12, (40, 3))
    matrix = 0.42 + minor @ minor.T
    np.fill_diagonal(matrix, 1)
    choice = fs.choose_dimensions(fs.FactorAnalysis(1).fit(fs.Correlation(matrix, 5000)))
    assert (choice.recommended, choice.by_rule["parallel_reduced"]) == (1, 4)


@pytest.mark.parametrize("n_factors", [1, 2])
@pytest.mark.parametrize("correlation", ["pearson", "tetrachoric"])
def test_difficulty_is_no_factor(traits, tmp_path, n_factors, correlation):
    table = 1 * (traits(1000, n_factors, 20 // n_factors, 0.8) > np.resize(np.linspace(-1.7, 1.7, 10), 20))
    model = fs.FactorAnalysis(correlation=correlation).fit(table)
    assert model.n_factors_ == n_factors < fs.choose_dimensions(model).by_rule["parallel"]
    assert fs.FactorAnalysis().fit(fs.correlate(table, correlation)).n_factors_ == n_factors
    fs.save(fs.FactorAnalysis(4, correlation=correlation).fit(table), tmp_path / "model")
    assert fs.choose_dimensions(fs.load(tmp_path / "model")).recommended == n_factors


def test_a_sorted_stream_has_the_margins_of_the_whole(traits):
    dask = pytest.importorskip("dask.dataframe")
    table = 1 * (traits(1000, 1, 12, 0.8) > np.linspace(-1.7, 1.7, 12))
    table = table.iloc[table.sum(axis=1).argsort()].reset_index(drop=True)
    streamed = fs.FactorAnalysis().fit(dask.from_pandas(table, npartitions=4))
    assert streamed.n_factors_ == 1
    assert_allclose(streamed._fitted.expansion, fs.FactorAnalysis().fit(table)._fitted.expansion, atol=1e-12)


def test_the_expansion_gives_the_phi_of_two_cut_normals():
    shares = np.array([0.2, 0.7])
    values = 1.0 * (np.arange(100)[:, None] >= 100 * shares)
    terms = Margins.of(Table(Array(values))).expansion()
    both = bivariate_normal(*ndtri(shares), np.array(0.5))
    phi = (both - shares.prod()) / np.sqrt((shares * (1 - shares)).prod())
    assert terms.prod(axis=1) @ 0.5 ** np.arange(1, len(terms) + 1) == pytest.approx(phi, abs=1e-5)


@pytest.mark.parametrize("correlation", ["pearson", "tetrachoric"])
def test_a_frequency_table_concludes_as_its_people(traits, correlation):
    people = 1 * (traits(1500, 2, 4, 0.8) > np.resize([-1.2, 0, 0.4, 1.2], 8))
    cells = people.value_counts().rename("count").reset_index()
    short = fs.FactorAnalysis(correlation=correlation).fit(cells, sample_weight="count")
    long = fs.FactorAnalysis(correlation=correlation).fit(people)
    assert (short.weight_kind_, long.weight_kind_, short.n_factors_) == ("counts", None, 2)
    assert "taken as counts" in short.summary()
    assert short.statistics_ == pytest.approx(long.statistics_, rel=1e-4, abs=1e-6)
    pd.testing.assert_frame_equal(short.parallel_analysis_, long.parallel_analysis_)
    pd.testing.assert_frame_equal(short.scales_, long.scales_, atol=1e-5)


@pytest.mark.parametrize("correlation", ["pearson", "tetrachoric"])
def test_the_unit_of_sampling_weights_changes_nothing(binary, correlation):
    weights = np.random.default_rng(0).integers(50, 3000, len(binary))
    whole, scaled = (
        fs.FactorAnalysis(correlation=correlation).fit(binary, sample_weight=each)
        for each in (weights, weights / 7e5)
    )
    assert whole.weight_kind_ == scaled.weight_kind_ == "sampling"
    assert "taken as sampling weights" in whole.summary()
    assert whole.statistics_ == pytest.approx(scaled.statistics_, rel=1e-4, abs=1e-6)
    assert_allclose(whole.loadings_, scaled.loadings_, atol=1e-5)


def test_every_tool_can_be_told_that_weights_are_counts(answers):
    table, weights = answers.iloc[:, :6], 1 + np.arange(400) % 3
    people, told = table.loc[table.index.repeat(weights)], {"sample_weight": weights, "weight_kind": "counts"}
    for tool in (fs.bartlett_sphericity, fs.bartlett_variances):
        assert tool(table, **told).statistic == pytest.approx(tool(people).statistic)
        assert tool(table, sample_weight=weights).statistic < 0.6 * tool(people).statistic
    assert fs.kmo(table, **told).overall == pytest.approx(fs.kmo(people).overall)
    assert fs.prune_by_kmo(table, **told).correlation.n_obs == len(people)
    assert fs.FactorAnalysis(weight_kind="counts").fit(table, sample_weight=weights).n_obs_ == len(people)
    assert fs.correlate(table, **told).weight_kind_ == "counts"


def test_more_items_than_rows_are_refused_as_such(traits):
    with pytest.raises(fs.DataError, match="24 items and only 18 rows"):
        fs.FactorAnalysis().fit(traits(18, 2, 12))
