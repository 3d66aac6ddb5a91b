import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factoscope as fs

PAIRS = [("calm_worries", "calm_tense"), ("order_tidy", "warm_helps")]
MODELS = [
    "simple",
    "crossed",
    "second",
    "bifactor",
    "gaps",
    "robust",
    "robust_second",
    "robust_gaps",
    "weighted",
    "ordinal",
    "ordinal_crossed",
    "ordinal_second",
    "ordinal_gaps",
    "binary",
]


def fit_as_in_r(name, survey, keys):
    table = survey if "gaps" in name else survey.dropna()
    options = {"ordinal": name.startswith(("ordinal", "binary")), "robust": "robust" in name}
    if name == "binary":
        table = table.iloc[:, 4:19] > 3
    if "crossed" in name or name in ("gaps", "robust", "robust_gaps"):
        keys["order"].append("calm_patient")
        options["correlated_residuals"] = PAIRS
    if "second" in name:
        keys["g"] = list(keys)
    model = fs.CFA(keys, bifactor=name == "bifactor", **options)
    return model.fit(table, sample_weight="weight" if name == "weighted" else None)


@pytest.mark.parametrize("name", MODELS)
def test_estimates_and_standard_errors_are_lavaans(name, survey, keys, lavaan):
    ours = fit_as_in_r(name, survey, keys).parameters_
    theirs = pd.DataFrame(lavaan["models"][name]["parameters"]).query("se > 0")
    found = {
        frozenset(pair): at
        for at, pair in list(enumerate(zip(ours["first"], ours["second"], strict=True)))[::-1]
    }
    ours = ours.iloc[[found[frozenset(pair)] for pair in zip(theirs["lhs"], theirs["rhs"], strict=True)]]
    assert_allclose(ours["standardized"].abs(), theirs["est.std"].abs(), atol=5e-5)
    assert_allclose(ours["standardized_error"], theirs["se"], rtol=1e-3)
    if "second" not in name and "ordinal" not in name and name != "binary":
        assert_allclose(ours["estimate"].abs(), theirs["est"].abs(), atol=5e-5)
        assert_allclose(ours["std_error"], theirs["raw_se"], rtol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_fit_and_modification_indices_are_lavaans(name, survey, keys, lavaan):
    model, expected = fit_as_in_r(name, survey, keys), lavaan["models"][name]
    scaled = "" if model.method_ == "ML" else ".scaled"
    index = {"ML": "", "MLR": ".robust", "WLSMV": ".scaled"}[model.method_]
    names = {
        "chi2": f"chisq{scaled}",
        "chi2_unscaled": "chisq",
        "df": "df",
        "srmr": "srmr",
    }
    names |= {"baseline_chi2": f"baseline.chisq{scaled}"}
    names |= {
        own: own.replace("_p", ".p").replace("_", ".ci.") + index
        for own in ("cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "rmsea_pvalue")
    }
    if model.method_ != "WLSMV":
        names |= {"loglik": "logl", "aic": "aic", "bic": "bic"}
    assert {own: model.statistics_[own] for own in names} == pytest.approx(
        {own: expected["measures"][theirs] for own, theirs in names.items()}, rel=2e-4, abs=2e-5
    )
    assert model.statistics_["pvalue"] == pytest.approx(expected["measures"][f"pvalue{scaled}"], abs=1e-3)
    assert_allclose(model.modification_indices_["index"][:5], expected["indices"], rtol=2e-3)


@pytest.mark.parametrize("name", ["simple", "gaps", "ordinal"])
def test_scores_are_lavaans(name, survey, keys, lavaan):
    model, expected = fit_as_in_r(name, survey, keys), np.array(lavaan["models"][name]["scores"])
    assert_allclose(model.scores_[:40], expected, atol=5e-4)
    rows = survey.loc[model.scores_.index[:40]].iloc[:, ::-1]
    assert_allclose(model.transform(rows), expected, atol=5e-4)


def ladder_as_in_r(name, survey, keys):
    table = survey if "gaps" in name else survey.dropna()
    if name == "binary":
        table = (table.iloc[:, 4:19] > 3).assign(region=table["region"])
    return fs.invariance(
        fs.CFA(keys, name in ("ordinal", "binary"), robust="robust" in name), table, "region"
    )


@pytest.mark.parametrize("name", ["plain", "robust_gaps", "ordinal", "binary"])
def test_invariance_is_lavaans(name, survey, keys, lavaan):
    table, expected = ladder_as_in_r(name, survey, keys), lavaan["invariance"][name]
    measures = pd.DataFrame(expected["measures"])
    index = {"plain": "", "robust_gaps": ".robust"}.get(name, ".scaled")
    assert_allclose(table["df"], measures["df"])
    assert_allclose(table["chi2"], measures["chisq" + ".scaled" * (name != "plain")], rtol=3e-4)
    assert_allclose(table[["cfi", "rmsea"]], measures[[f"cfi{index}", f"rmsea{index}"]], atol=1e-4)
    # Satorra's test is scaled here at the estimates of the stricter model, and in lavaan at the other's.
    assert_allclose(table["delta_chi2"][1:], expected["differences"], rtol=5e-3)
    assert table.breaches["item"].tolist() == ["warm_hugs"]


def test_factor_means_allow_for_the_item_that_differs(survey, keys, lavaan):
    table = ladder_as_in_r("plain", survey, keys)
    assert table["items"].to_dict() == {"configural": [], "metric": [], "scalar": ["warm_hugs"], "strict": []}
    assert table["holds"][1:].tolist() == [True, False, True]
    assert table.breaches.loc[0, ["highest", "lowest"]].tolist() == ["south", "north"]
    assert_allclose(table.factor_means["difference"], lavaan["invariance"]["means"]["est"], atol=1e-4)
    assert_allclose(table.factor_means["std_error"], lavaan["invariance"]["means"]["se"], rtol=1e-3)


def lettered(matrix, n_obs=200):
    return fs.Correlation(pd.DataFrame(matrix, columns=list("abcdef")[: len(matrix)]), n_obs)


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        ({"f": "q0,q1", "g": "q2,q3,q4"}, {"orthogonal": True}, "not identified.*the loading of q0 on f"),
        ({"f": "q0,q1,q2", "g": "q3,q4,q5", "top": "f,g"}, {}, "not identified.*on top"),
        ({"f": "q0,q1,q2"}, {"correlated_residuals": [("q0", "q1")]}, "7 parameters for 6"),
        ({"f": "q0,q1,q2,g", "g": "q3,q4,q5,f"}, {}, "cannot measure itself"),
        ({"f": "q0,q1"}, {}, "3 items or more"),
        ({"f": "q0,q1,q1,q2"}, {}, "twice"),
        ({"f": "q0,q1,q22"}, {}, "Did you mean 'q2'"),
        (None, {"correlated_residuals": ["q0", "q1"]}, "pairs of items"),
        (None, {"ordinal": True}, "at most 20 values"),
        (None, {"missing": "impute"}, "missing must be one of"),
    ],
)
def test_models_that_cannot_be_estimated_are_refused(traits, factors, options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.CFA(factors, **options).fit(traits(100, 2, 3))


def test_tables_that_cannot_be_fitted_are_refused(traits):
    table = traits(100, 2, 3)
    for changed, message in (
        (table.assign(q1=2.0), "do not vary: q1"),
        (table.assign(q1=table["q0"] + table["q2"]), "linearly dependent"),
        (table[:5], "more rows than items"),
        (table.assign(q1="word"), "holds 'word'"),
        (pd.DataFrame(np.zeros((2, 301))), "at most 300 items"),
    ):
        with pytest.raises(fs.DataError, match=message):
            fs.CFA().fit(changed)
    with pytest.raises(fs.DataError, match="at most 120 ordinal"):
        fs.CFA(ordinal=True).fit(np.zeros((2, 121)))
    with pytest.raises(fs.DataError, match="need the rows"):
        fs.CFA(ordinal=True).fit(fs.correlate(table))


def test_a_negative_variance_is_named():
    with pytest.warns(fs.DataWarning, match="Negative residual variance.* for a"):
        model = fs.CFA().fit(lettered([[1, 0.8, 0.7], [0.8, 1, 0.4], [0.7, 0.4, 1]]))
    assert model.uniquenesses_["a"] == pytest.approx(1 - 0.8 * 0.7 / 0.4, abs=1e-5)


def test_a_correlation_beyond_one_is_named():
    matrix = np.kron([[0.3, 0.36], [0.36, 0.3]], np.ones((3, 3))) + 0.7 * np.eye(6)
    with pytest.warns(fs.DataWarning, match="among one, two are impossible"):
        model = fs.CFA({"one": "a,b,c", "two": "d,e,f"}).fit(lettered(matrix))
    assert model.factor_correlations_.iloc[0, 1] == pytest.approx(1.2, abs=1e-5)


@pytest.mark.parametrize("ordinal", [False, True])
def test_a_model_that_did_not_converge_has_no_indices_errors_or_scores(survey, keys, ordinal):
    with pytest.warns(fs.DataWarning, match="did not converge"):
        model = fs.CFA(keys, ordinal, max_iter=1).fit(survey)
    assert not model.converged_
    assert [name for name, value in model.statistics_.items() if not np.isnan(value)] == ["df"]
    assert model.parameters_["standardized_error"].isna().all()
    assert model.modification_indices_.empty
    with pytest.raises(fs.DataError, match="no scores"):
        model.transform(survey)


def test_two_items_of_an_unrelated_factor_are_not_identified_by_the_data():
    matrix = np.kron(np.eye(2), np.full((3, 3), 0.5))[1:, 1:] + 0.5 * np.eye(5)
    with pytest.warns(fs.DataWarning, match="do not identify"):
        model = fs.CFA({"one": "a,b", "two": "c,d,e"}).fit(lettered(matrix))
    assert np.isnan(model.statistics_["cfi"])


def test_composite_reliability_and_average_variance_follow_the_loadings(survey, keys):
    model = fs.CFA(keys).fit(survey)
    loadings = model.loadings_.abs()
    common, unique = loadings.sum() ** 2, 5 - (loadings**2).sum()
    assert_allclose(model.reliability_["composite_reliability"], common / (common + unique))
    assert_allclose(model.reliability_["average_variance"], (loadings**2).sum() / 5)


def test_the_reliability_of_ratings_is_that_of_parallel_forms(traits):
    ratings = pd.DataFrame(np.digitize(traits(40_000, 1, 8), [0, 1.2]))
    forms = np.corrcoef(ratings.iloc[:, :4].sum(axis=1), ratings.iloc[:, 4:].sum(axis=1))[0, 1]
    found = fs.CFA({"f": range(4)}, ordinal=True).fit(ratings).reliability_["composite_reliability"]
    assert found.item() == pytest.approx(forms, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"ordinal": True}])
def test_counts_units_and_blocks_change_nothing(survey, keys, options, tmp_path):
    counts, model = 1 + np.arange(len(survey)) % 3, fs.CFA(keys, weight_kind="counts", **options)
    repeated = survey.loc[survey.index.repeat(counts)]
    expected = model.fit(repeated).statistics_["chi2"], model.standard_errors_
    repeated.to_parquet(tmp_path / "rows.parquet", index=False)
    rescaled = repeated.assign(warm_hugs=1e6 + 1e3 * repeated["warm_hugs"])
    for table, weights in (
        (survey, counts),
        (rescaled, None),
        (fs.scan_table(tmp_path / "rows.parquet"), None),
    ):
        assert model.fit(table, sample_weight=weights).statistics_["chi2"] == pytest.approx(
            expected[0], rel=1e-6
        )
        assert_allclose(model.standard_errors_, expected[1], atol=1e-7)


def test_groups_that_cannot_be_compared_are_refused_or_left_out(survey, keys):
    model = fs.CFA(keys)
    for by, message in (("respondent", "2 to 40 groups"), ("warm_hugs", "is an item"), ([1, 2], "each row")):
        with pytest.raises(fs.DataError, match=message):
            fs.invariance(model, survey, by)
    groups = survey["region"].mask(survey["age"] == 30, "east").mask(survey["age"] == 31)
    table = fs.invariance(model, survey, groups[::-1])
    assert table.group_sizes.to_dict() == groups.value_counts().drop("east").to_dict()
    assert ["no group" in table.notes[0], "east" in table.notes[1]] == [True, True]
