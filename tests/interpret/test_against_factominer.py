"""Descriptions and clusters against FactoMineR. tests/reference/interpret.R made the numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factoscope as fs

R = json.loads((Path(__file__).parents[1] / "reference" / "interpret.json").read_text(encoding="utf-8"))


@pytest.fixture
def tracks(spotify):
    return spotify.assign(
        pace=pd.cut(spotify["tempo"], [0, 100, 125, np.inf], labels=["slow", "medium", "fast"])
    )


@pytest.fixture
def cases(tracks, examples):
    answers = pd.read_csv(examples / "questionnaire.csv").iloc[:, [0, 1, 2, 5, 6, 10, 11]].dropna()
    numbers = tracks.loc[:, "danceability":"tempo"]
    counts = pd.crosstab(
        tracks["track_artist"], pd.cut(tracks["energy"], [0, 0.5, 0.6, 0.7, 0.8, 1]).cat.codes
    )
    return {
        "pca": (fs.PCA(supplementary=["track_artist", "track_popularity", "pace"]), tracks, None),
        "mca": (fs.MCA(), answers, None),
        "famd": (fs.FAMD(), tracks.drop(columns="pace"), None),
        "mfa": (fs.MFA({"a": numbers.columns[:3], "b": numbers.columns[3:]}), numbers, None),
        "weighted": (fs.PCA(), numbers, 1 + np.arange(1, len(tracks) + 1) % 3),
        "ca": (fs.CA(), counts, None),
    }


def lined_up(table, kind, expected):
    """Our lines of one kind, in the order of R's."""
    ours, theirs = table[table["kind"] == kind], pd.DataFrame(expected)
    names = ours["variable"] if kind != "category" else ours["variable"] + "=" + ours["level"].map(str)
    assert len(ours) == len(theirs)
    return ours.set_index(names).loc[theirs["name"].str.replace(r"^(\w+)=\1_", r"\1=", regex=True)], theirs


def assert_same_links(table, expected, signs):
    columns = {"quanti": ("numeric", "correlation", "correlation"), "quali": ("categorical", "eta2", "R2")}
    columns["category"] = ("category", "estimate", "Estimate")
    for part, lines in expected.items():
        kind, name, their_name = columns[part]
        ours, theirs = lined_up(table, kind, lines)
        sign = np.sign(ours[name].to_numpy() @ theirs[their_name].to_numpy()) if signs else 1
        assert_allclose(sign * ours[name], theirs[their_name], rtol=1e-7)
        assert_allclose(ours["p_value"], theirs["p.value"], rtol=1e-6)


@pytest.mark.parametrize("method", R["dimdesc"])
@pytest.mark.parametrize("axis", [1, 2])
def test_dimdesc(cases, method, axis):
    model, data, _ = cases[method]
    assert_same_links(fs.describe_axes(model.fit(data), axis, alpha=1), R["dimdesc"][method][axis - 1], True)


def test_condes(tracks):
    assert_same_links(fs.describe_groups(tracks, "track_popularity", alpha=1), R["condes"], False)


@pytest.mark.parametrize("case", ["catdes", "weighted_catdes"])
def test_catdes(tracks, cases, case):
    weights = cases["weighted"][2] if case == "weighted_catdes" else None
    table = fs.describe_groups(tracks, "track_artist", sample_weight=weights, weight_kind="counts", alpha=1)
    expected = R[case]
    assert set(table["group"]) == set(expected["quanti"])
    for group, lines in table.groupby("group"):
        ours, theirs = lined_up(lines, "numeric", expected["quanti"][group])
        columns = ["v_test", "mean", "overall_mean", "std", "overall_std", "p_value"]
        assert_allclose(ours[columns], theirs.iloc[:, 1:], rtol=1e-7)
        ours, theirs = lined_up(lines, "numeric", expected["eta2"])
        assert_allclose(ours[["eta2", "variable_p_value"]], theirs.iloc[:, 1:], rtol=1e-7)
        ours, theirs = lined_up(lines, "category", expected["category"][group])
        assert_allclose(
            100 * ours[["share_of_level", "mean", "overall_mean"]], theirs.iloc[:, 1:4], rtol=1e-7
        )
        assert_allclose(ours["p_value"], theirs["p.value"], rtol=1e-7)
        assert_allclose(ours["v_test"], theirs["v.test"], rtol=1e-6)
        assert_allclose(ours["variable_p_value"], expected["chi2"][0]["p.value"], rtol=1e-7)


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("method", R["hcpc"])
def test_ward_tree_and_its_cut(cases, method):
    (analysis, data, weights), expected = cases[method], R["hcpc"][method]
    hcpc = fs.HCPC(analysis, expected["count"], consolidate=False).fit(data, sample_weight=weights)
    assert_allclose(hcpc.inertia_gains_[:8], expected["gains"], rtol=1e-7)
    assert same_partition(hcpc.labels_, expected["cut"])
    assert fs.HCPC(analysis).fit(data, sample_weight=weights).n_clusters_ == expected["automatic"]


# FactoMineR's k-means ignores the weights, so it is a reference only where rows weigh the same.
@pytest.mark.parametrize("method", ["pca", "mca", "famd", "mfa"])
def test_consolidation_and_example_rows(cases, method):
    (analysis, data, weights), expected = cases[method], R["hcpc"][method]
    hcpc = fs.HCPC(analysis, expected["count"]).fit(data, sample_weight=weights)
    assert same_partition(hcpc.labels_, expected["consolidated"])
    for ours, name in ((hcpc.paragons_, "paragons"), (hcpc.distinctive_, "distinctive")):
        assert_allclose(
            np.sort(ours["distance"]), np.sort(np.hstack(list(expected[name].values()))), atol=1e-7
        )
