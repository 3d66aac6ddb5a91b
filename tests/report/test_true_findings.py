"""On random tables, each kind of finding agrees with the numbers, and noise yields none."""

import re

import numpy as np
import pandas as pd
import pytest
from builders import mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import factoscope as fs

SEEDS = st.integers(0, 10_000)


def told(model, table, topic):
    return [found for found in fs.findings(model, table) if found.topic == topic]


def figure(pattern, found):
    return float(re.search(pattern, found.text)[1])


@settings(max_examples=15)
@given(SEEDS, st.integers(40, 300))
def test_axes_and_links_quote_the_scores_own_figures(seed, n_rows):
    table = mixed(n_rows, seed)[["a", "b", "c", "d", "s", "t"]]
    model = fs.PCA(supplementary=["s", "t"]).fit(table)
    scores = model.rows_.coordinates
    for found in told(model, table, "axis"):
        for name, quoted in re.findall(r"(\w) \(r = (-?[\d.]+)\)", found.text):
            assert table[name].corr(scores[found.axis]) == pytest.approx(float(quoted), abs=0.0051)
    for found in told(model, table, "link"):
        score = scores[found.axis]
        if found.subjects == ("s",):
            assert figure(r"r = (-?[\d.]+)", found) == pytest.approx(table["s"].corr(score), abs=0.0051)
        else:
            means = score.groupby(table["t"]).transform("mean")
            assert figure(r"η² = ([\d.]+)", found) == pytest.approx(means.var() / score.var(), abs=0.0051)
            high, low = (score[table["t"] == level].mean() for level in found.subjects[1:])
            assert high > 0 > low


@settings(max_examples=25)
@given(SEEDS, st.integers(3, 8), st.integers(3, 8))
def test_a_pairing_is_a_cell_in_excess(seed, n_rows, n_columns):
    random = np.random.default_rng(seed)
    counts = pd.DataFrame(random.poisson(np.exp(random.normal(5, 0.8, (n_rows, n_columns)))) + 1)
    counts = counts.add_prefix("c").add_prefix("r", axis=0)
    expected = np.outer(counts.sum(axis=1), counts.sum()) / counts.to_numpy().sum()
    pairings = told(fs.CA().fit(counts), counts, "association")
    assert pairings
    for found in pairings:
        row, *columns = found.subjects
        assert ((counts - expected).loc[row, columns] > 0).all()


@settings(max_examples=10)
@given(SEEDS, st.integers(0, 119), st.sampled_from("abcd"))
def test_an_outlier_is_named_with_its_cause(seed, row, column):
    table = mixed(120, seed)[list("abcd")]
    table.loc[row, column] = table[column].mean() + 15 * table[column].std()
    first = next(found for found in told(fs.PCA().fit(table), table, "outliers") if found.subjects)
    assert first.subjects[:2] == (row, column)


@settings(max_examples=8)
@given(SEEDS)
def test_a_cluster_has_the_size_and_the_level_that_it_is_said_to(seed):
    random = np.random.default_rng(seed)
    kinds = random.integers(3, size=150)
    table = pd.DataFrame(random.normal(size=(150, 3)) + 9 * np.eye(3)[kinds], columns=list("abc"))
    table["kind"] = np.array(list("xyz"))[kinds]
    model = fs.HCPC(fs.PCA(supplementary="kind")).fit(table)
    sentences = [found.text for found in fs.findings(model, table) if "(n = " in found.text]
    sizes = dict(re.search(r"\(n = (\d+)\).*“kind: (\w)”", text).group(2, 1) for text in sentences)
    assert sizes == table["kind"].value_counts().astype(str).to_dict()


def test_noise_seldom_yields_a_link_a_pairing_or_a_cluster():
    alarms = {"link": 0, "association": 0, "clusters": 0}
    for seed in range(40):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(100, 6)), columns=list("abcdes"))
        table["t"] = random.choice(list("xyz"), 100)
        model = fs.HCPC(fs.PCA(supplementary=["s", "t"])).fit(table)
        counts = pd.DataFrame(random.poisson(20, (6, 5)))
        alarms["link"] += bool(told(model.analysis_, table, "link"))
        alarms["association"] += bool(told(fs.CA().fit(counts), counts, "association"))
        alarms["clusters"] += model.has_structure_
    assert max(alarms.values()) <= 2, alarms
