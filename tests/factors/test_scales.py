import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factoscope as fs


def test_reliability_is_psychs(survey, keys, lavaan):
    scales, expected = fs.score_scales(survey.dropna(), keys, (1, 5)), pd.DataFrame(lavaan["scales"]).T
    assert_allclose(
        scales.reliability[["alpha", "alpha_lower", "alpha_upper"]],
        expected[["alpha", "lower", "upper"]].astype(float),
        rtol=1e-7,
    )
    assert_allclose(scales.reliability["ordinal_alpha"], expected["ordinal"].astype(float), atol=2e-5)
    assert_allclose(scales.items["item_rest"], expected["item_rest"].sum(), rtol=1e-7)
    assert_allclose(scales.items["alpha_if_dropped"], expected["dropped"].sum(), rtol=1e-7)
    assert_allclose(
        fs.score_scales(survey, keys, (1, 5)).reliability["alpha"],
        expected["with_gaps"].astype(float),
        rtol=1e-7,
    )
    assert_allclose(scales.correlations, scales.scores.corr())
    assert not scales.notes


def test_rows_are_scored_from_the_share_of_items_asked_for():
    table = pd.DataFrame(
        [[1, 5, 3, 2], [2, None, 4, None], [None, None, None, 5], [5, 1, 4, 4]], columns=list("abcd")
    )
    before, keys = table.copy(), {"total": ["a", "-b", "c", "d"]}
    assert_allclose(fs.score_scales(table, keys, (1, 5)).scores["total"], [1.75, 3, np.nan, 4.5])
    assert_allclose(fs.score_scales(table, keys, (0, 6), 0).scores["total"], [1.75, 3, 5, 4.5])
    assert_allclose(
        fs.score_scales(table, keys, {"total": (1, 7)}, 1).scores["total"], [2.25, np.nan, np.nan, 5]
    )
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("scale", "wrong"), [("calm", ["calm_worries", "calm_tense"]), ("warm", ["warm_distant"])]
)
def test_items_that_run_against_their_key_are_named(survey, keys, scale, wrong):
    keys[scale] = [item.lstrip("-") for item in keys[scale]]
    with pytest.warns(fs.DataWarning, match=f"against their key: {', '.join(wrong)}"):
        items = fs.score_scales(survey, keys, (1, 5)).items
    assert items.index[items["against_key"]].tolist() == wrong


def test_an_unrelated_item_is_seldom_said_to_run_against_its_key(traits):
    tables = (traits(200, 2, 5, between=0, seed=seed).iloc[:, :6] for seed in range(40))
    assert sum(fs.score_scales(table, {"s": list(table)}).items["against_key"].any() for table in tables) <= 3


@pytest.mark.parametrize("limits", [(1, 5), None])
def test_a_code_for_no_answer_is_refused(examples, keys, limits):
    with pytest.raises(fs.DataError, match=r"holds -99 in row .* off the scale of 1 to 5"):
        fs.score_scales(pd.read_csv(examples / "survey.csv"), keys, limits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": {"s": ["calm_relaxd"]}}, "Did you mean 'calm_relaxed'"),
        ({"keys": {"s": ["calm_relaxed", "gender"]}}, "'gender' holds"),
        ({"keys": {"s": []}}, "a list of items"),
        ({"keys": ["calm_relaxed"]}, "give each name its items"),
        ({"limits": (5, 1)}, "lowest and the highest"),
        ({"limits": {"other": (1, 5)}}, "keys lacks"),
        ({"min_answered": 3}, "a share"),
    ],
)
def test_bad_keys_and_limits_are_refused(survey, keys, options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.score_scales(survey, **{"keys": keys} | options)


def test_single_and_constant_items_are_scored_but_add_no_reliability(survey):
    keys = {
        "one": ["warm_hugs"],
        "two": ["calm_relaxed", "calm_steady"],
        "flat": ["calm_relaxed", "same", "calm_steady"],
    }
    scales = fs.score_scales(survey.assign(same=3), keys, (1, 5))
    assert_allclose(scales.scores["one"], survey["warm_hugs"])
    assert_allclose(scales.reliability["alpha"], [np.nan, *[scales.reliability.loc["two", "alpha"]] * 2])
    assert any("do not vary" in note and "same" in note for note in scales.notes)


def test_counts_stand_for_repeated_rows(survey, keys):
    counts = 1 + np.arange(len(survey)) % 3
    weighted = fs.score_scales(survey, keys, sample_weight=counts, weight_kind="counts").reliability
    repeated = fs.score_scales(survey.loc[survey.index.repeat(counts)], keys).reliability
    assert_allclose(weighted.drop(columns="n_scored"), repeated.drop(columns="n_scored"), rtol=1e-7)


def test_omega_is_psychs(survey, lavaan, aligned):
    found, expected = fs.omega(survey.dropna().iloc[:, 4:19]), lavaan["omega"]
    figures = found.hierarchical, found.total, found.explained_common_variance
    assert_allclose(figures, [expected[name] for name in ("hierarchical", "total", "common")], atol=2e-4)
    assert_allclose(aligned(found.loadings, expected["loadings"]), expected["loadings"], atol=5e-4)
    assert found.reversed == ["calm_worries", "calm_tense", "order_forgets", "warm_distant"]


def test_omega_recovers_a_known_hierarchy():
    matrix = 0.49 * np.kron(0.5 + 0.5 * np.eye(3), np.ones((4, 4))) + 0.51 * np.eye(12)
    found = fs.omega(fs.Correlation(matrix, 500))
    assert_allclose(
        [found.hierarchical, found.explained_common_variance], [144 * 0.245 / matrix.sum(), 0.5], atol=1e-5
    )
    assert_allclose(found.groups[["general", "group"]], 16 * 0.245 / matrix[:4, :4].sum(), atol=1e-5)
    assert "cannot identify" in fs.omega(fs.Correlation(matrix[:8, :8], 500), 2).notes[0]
    assert "repeats" in fs.omega(fs.Correlation(matrix[:4, :4], 500), 1).notes[0]


def test_congruence_matches_items_by_name(answers):
    first, second = (fs.FactorAnalysis(3).fit(half) for half in (answers[:200], answers[200:]))
    found, (a, b) = fs.congruence(first, second), (first.loadings_, second.loadings_)
    assert_allclose(
        found.iloc[0, 1],
        a.iloc[:, 0] @ b.iloc[:, 1] / np.linalg.norm(a.iloc[:, 0]) / np.linalg.norm(b.iloc[:, 1]),
    )
    assert_allclose(fs.congruence(a, b[::-1]), found)
    with pytest.warns(fs.DataWarning, match="only one of the two"):
        assert_allclose(fs.congruence(a, b[1:]), fs.congruence(a[1:], b[1:]))
    with pytest.raises(fs.DataError, match="two fitted"):
        fs.congruence(fs.FactorAnalysis(), b)


def test_the_table_of_fit_is_psychs(survey, lavaan):
    table = fs.compare_factor_counts(survey.dropna().iloc[:, 4:19], 3, "ml")
    assert_allclose(table[["chi2", "tli", "bic"]], lavaan["exploratory"][:3], rtol=1e-5)


def test_the_table_of_fit_repeats_each_ordinal_model(answers):
    table = fs.compare_factor_counts(answers, 3, correlation="polychoric")
    for count, row in table.iterrows():
        statistics = fs.FactorAnalysis(count, correlation="polychoric").fit(answers).statistics_
        assert row[:10].to_dict() == pytest.approx({name: statistics[name] for name in row.index[:10]})
    assert fs.compare_factor_counts(answers.iloc[:, :6]).index.tolist() == [1, 2, 3]


def test_covariances_serve_wherever_correlations_do(survey, keys):
    items = survey.dropna().iloc[:, 4:19] * np.arange(1, 16)
    matrix = fs.Correlation(items.cov().where(np.tri(15, dtype=bool)), len(items))
    assert_allclose(matrix.covariance, items.cov())
    assert_allclose(fs.kmo(matrix).overall, fs.kmo(items).overall)
    assert_allclose(
        fs.prune_by_kmo(matrix, 0.85).correlation.deviations, items.std()[fs.prune_by_kmo(items, 0.85).kept]
    )
    ours, theirs = fs.CFA(keys).fit(matrix), fs.CFA(keys).fit(items)
    assert ours.statistics_ == pytest.approx(theirs.statistics_)
    assert_allclose(
        ours.parameters_["estimate"], theirs.parameters_.query("kind != 'intercept'")["estimate"], atol=1e-6
    )
    assert "read as covariances" in fs.Correlation([[0.4], [0.1, 0.3]], 50).notes[0]


def test_screening_gives_rs_figures(survey, lavaan):
    items = fs.screen(survey, survey.columns[4:19]).items
    assert_allclose(items[["skew", "kurtosis", "sd"]], pd.DataFrame(lavaan["screening"]), atol=1e-7)
    assert_allclose(
        fs.screen(survey.dropna().iloc[:, 4:19]).respondents["distance"][:20], lavaan["distances"], rtol=1e-7
    )


def test_screening_counts_gaps_strays_and_runs():
    rows = [[3] * 8, [1, 1, None, 1, 2, 9, 2, 5], [5, *[None] * 7], [1, 2, 3, 4, 5, 4, 3, 2]]
    screening = fs.screen(pd.DataFrame(rows, list("wxyz"), list("abcdefgh")))
    assert screening.limits == (1, 5)
    assert screening.off_scale.to_dict() == {9: 1}
    assert screening.respondents[["missing", "off_scale", "longest_run"]].T.to_numpy().tolist() == [
        [0, 1, 7, 0],
        [0, 1, 0, 0],
        [8, 3, 1, 1],
    ]
    assert screening.flagged.tolist() == [True, False, True, False]
    assert screening.items.loc["a", ["answered", "floor", "ceiling"]].tolist() == [4, 50, 25]
    assert screening.answers.loc["a"].tolist() == [2, 0, 1, 0, 1]


def test_distances_keep_their_level_under_gaps(traits):
    table = traits(4000, 3, 5)
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.3)
    assert (fs.screen(table).respondents["pvalue"] < 0.05).mean() == pytest.approx(0.05, abs=0.01)
