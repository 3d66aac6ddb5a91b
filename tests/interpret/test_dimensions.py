import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import factoscope as fs
from factoscope.core import noise, retention_rules
from factoscope.core.parallel_analysis import null_eigenvalues


@pytest.fixture
def tracks(spotify):
    return spotify.loc[:, "danceability":"tempo"]


def planted(n_rows, n_columns, n_factors, seed=0):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(n_rows, n_factors))[:, np.arange(n_columns) % n_factors]
    return factors + random.normal(size=(n_rows, n_columns))


def test_the_published_spotify_rules(tracks):
    choice = fs.choose_dimensions(fs.PCA(2).fit(tracks))
    assert [choice.by_rule[rule] for rule in ("80%", "kaiser", "jolliffe")] == [5, 3, 4]
    assert list(choice.by_rule) == ["80%", "kaiser", "jolliffe", "elbow", "broken_stick", "parallel", "map"]
    assert choice.recommended == choice.by_rule["parallel"]
    assert "Analyse parallèle" in choice.summary("fr")
    assert fs.choose_dimensions(fs.PCA().fit(tracks), threshold=0.5).by_rule["50%"] == 2


def test_rules_on_a_scree_worked_by_hand():
    # The stick's pieces are 4.57, 2.57, 1.57, 0.9 and 0.4.
    scree = retention_rules.Scree(np.array([5, 2.6, 1.5, 0.5, 0.4]), 10, 5, 5)
    found = {name: rule(scree) for name, rule in retention_rules.RULES.items()}
    assert found == {"kaiser": 2, "jolliffe": 3, "elbow": 1, "broken_stick": 2, "parallel": None, "map": None}
    assert [retention_rules.for_share(scree, share) for share in (0.5, 0.76, 0.77, 1)] == [1, 2, 3, 5]


def test_every_rule_for_factors_finds_the_three_scales_of_the_questionnaire(examples):
    answers = pd.read_csv(examples / "questionnaire.csv")
    choice = fs.choose_dimensions(fs.FactorAnalysis(1).fit(answers))
    assert [choice.by_rule[rule] for rule in ("kaiser", "elbow", "parallel", "map")] == [3, 3, 3, 3]


def test_kaisers_line_is_the_mean_eigenvalue_of_each_method(tracks, spotify):
    def line(model):
        return fs.choose_dimensions(model).thresholds["kaiser"].iloc[0]

    assert line(fs.PCA(scale=False, ddof=1).fit(tracks)) == pytest.approx(tracks.var().mean())
    assert line(fs.MCA().fit(tracks.rank().floordiv(90))) == pytest.approx(1 / 8)
    assert line(fs.FAMD().fit(spotify)) == pytest.approx(1)
    assert "map" not in fs.choose_dimensions(fs.FAMD().fit(spotify)).by_rule


def test_a_dominant_column_is_not_taken_for_an_absence_of_structure(tracks):
    assert fs.choose_dimensions(fs.PCA(scale=False).fit(tracks)).recommended >= 1


@pytest.mark.parametrize(
    ("asked", "count"),
    [("kaiser", 3), ("Jolliffe", 4), ("80%", 5), ("80 %", 5), (0.8, 5), ("broken stick", 1)],
)
def test_n_components_takes_a_rule(tracks, asked, count):
    assert fs.PCA(asked).fit(tracks).n_components_ == count


@pytest.mark.parametrize(
    "model", [fs.PCA(), fs.FAMD(), fs.MCA(), fs.MFA({"a": range(5), "b": range(5, 12)})], ids=str
)
def test_fitting_by_a_rule_agrees_with_choosing_afterwards(model):
    rows = planted(600, 12, 3)
    rows = np.sign(rows) if isinstance(model, fs.MCA) else rows
    choice = fs.choose_dimensions(clone(model).fit(rows))
    assert choice.recommended == 3
    for rule, count in [*choice.by_rule.items(), ("auto", 3)]:
        assert clone(model).set_params(n_components=rule).fit(rows).n_components_ == max(count, 1)


def test_noise_has_no_axis_to_recommend_but_a_model_keeps_one():
    rows = np.random.default_rng(1).normal(size=(300, 10))
    choice = fs.choose_dimensions(fs.PCA().fit(rows))
    assert (choice.recommended, fs.PCA("auto").fit(rows).n_components_) == (0, 1)
    assert "little structure" in choice.reason


def test_only_leading_eigenvalues_give_only_the_rules_that_they_settle():
    rows = planted(200, 300, 3)
    choice = fs.choose_dimensions(fs.PCA(5, solver="krylov").fit(rows))
    assert choice.recommended == 3
    assert not {"elbow", "kaiser", "80%"} & set(choice.by_rule)
    assert "Only the first" in choice.notes[0]


def test_a_model_fitted_in_batches_gives_the_same_choice(tracks):
    batched = fs.PCA().partial_fit(tracks[:100]).partial_fit(tracks[100:])
    assert fs.choose_dimensions(batched).by_rule == fs.choose_dimensions(fs.PCA().fit(tracks)).by_rule


def test_a_table_of_counts(examples):
    hair = pd.read_csv(examples / "hair_eyes.csv", index_col=0)
    assert fs.choose_dimensions(fs.CA().fit(hair)).recommended == fs.CA("auto").fit(hair).n_components_ == 2
    assert fs.choose_dimensions(fs.CA().fit([[1, 2], [2, 4]])).recommended == 0


@pytest.mark.parametrize("variances", [np.ones(150), np.linspace(0.5, 2, 150)])
def test_the_limit_law_is_close_to_draws(variances):
    line = noise.UnrelatedVariables(200, variances, np.ones(150, int)).line(variances.sum(), 100, 0)
    drawn = np.quantile(null_eigenvalues(200, 150, variances=variances, n_draws=60)[:, 0], 0.95)
    assert_allclose(line, drawn, rtol=0.04)


def test_the_line_of_mca_is_close_to_that_of_shuffled_answers():
    random = np.random.default_rng(0)
    answers = np.column_stack([random.integers(size, size=400) for size in (2, 3, 3, 8)])
    shuffled = [fs.MCA(1).fit(random.permuted(answers, axis=0)).eigenvalues_.iloc[0, 0] for _ in range(100)]
    line = fs.choose_dimensions(fs.MCA().fit(answers)).thresholds["parallel"].iloc[0]
    assert line - 1 / 4 == pytest.approx(np.quantile(shuffled, 0.95) - 1 / 4, rel=0.1)


def test_refusals(tracks, spotify):
    with pytest.raises(fs.DataError, match="'kaiser'"):
        fs.PCA("kayser").fit(tracks)
    with pytest.raises(fs.DataError, match="does not apply"):
        fs.FAMD("map").fit(spotify)
    with pytest.raises(fs.DataError, match="takes a fitted model"):
        fs.choose_dimensions(tracks)
    with pytest.raises(fs.DataError, match="threshold"):
        fs.choose_dimensions(fs.PCA().fit(tracks), threshold=80)
