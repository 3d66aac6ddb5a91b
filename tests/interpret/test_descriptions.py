import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse, stats

import factoscope as fs
from factoscope.interpret.significance import count_v_test
from factoscope.tables.containers import open_frame
from factoscope.tables.sources import Input, Streamed


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv")


@given(st.lists(st.integers(0, 3000), min_size=4, max_size=4))
def test_the_test_of_a_count_is_the_hypergeometric_mid_p(cells):
    a, b, c, d = np.add(cells, [1, 0, 0, 1])
    law = stats.hypergeom(a + b + c + d, a + b, a + c)
    tail = law.sf(a) if a * d >= b * c else law.cdf(a - 1)
    (v_test,) = count_v_test(np.array([a], float), a + b, a + c, a + b + c + d)
    expected = 0.5 if a * d == b * c else min(tail + law.pmf(a) / 2, 0.5)
    assert stats.norm.sf(abs(v_test)) == pytest.approx(expected, rel=1e-7, abs=1e-300)


def test_v_tests_stay_finite_and_ordered_when_p_values_underflow():
    v_tests = count_v_test(np.array([300_000.0, 400_000.0, 500_000.0]), 500_000, 500_000, 1_000_000)
    assert np.isfinite(v_tests).all() and (np.diff(v_tests) > 0).all()


@pytest.mark.parametrize("by", ["species", "body_mass_g"])
@pytest.mark.parametrize("column", ["bill_depth_mm", "sex"])
def test_gaps_are_skipped_column_by_column(penguins, by, column):
    penguins.loc[::3, column] = None
    penguins.loc[::7, by] = None
    table = fs.describe_groups(penguins, by, alpha=1)
    alone = fs.describe_groups(penguins[[by, column]].dropna(), by, alpha=1)
    assert_frame_equal(table[table["variable"] == column].reset_index(drop=True), alone, check_dtype=False)


@pytest.mark.parametrize("by", ["species", "body_mass_g"])
def test_blocks_weights_and_containers_agree(penguins, by, monkeypatch):
    expected = fs.describe_groups(penguins, by, alpha=1)
    assert_frame_equal(fs.describe_groups(pl.from_pandas(penguins), by, alpha=1), expected)
    assert_frame_equal(fs.describe_groups(penguins, by, sample_weight=0.01, alpha=1), expected)
    shuffled = penguins[by].sample(frac=1, random_state=0)
    assert_frame_equal(fs.describe_groups(penguins.drop(columns=by), shuffled, alpha=1), expected)
    weights = np.arange(len(penguins)) % 3
    repeated = fs.describe_groups(penguins.loc[penguins.index.repeat(weights)], by)
    assert_frame_equal(fs.describe_groups(penguins.assign(n=weights), by, sample_weight="n"), repeated)
    # The file is sorted by species, so each block sees other groups and levels.
    blocks = [open_frame(penguins[start : start + 100]) for start in range(0, len(penguins), 100)]
    source = Input(blocks[0], read=lambda _: Streamed(lambda: blocks))
    monkeypatch.setattr("factoscope.interpret.group_description.open_source", lambda *_: source)
    assert_frame_equal(fs.describe_groups(None, by, alpha=1), expected)


def test_a_sparse_table_is_described_as_its_dense_copy():
    matrix = sparse.random_array((2000, 40), density=0.05, rng=0, format="csr")
    matrix.data[::50] = np.nan
    groups = np.arange(2000) % 3
    assert_frame_equal(fs.describe_groups(matrix, groups), fs.describe_groups(matrix.toarray(), groups))


def test_large_effects_come_first_and_an_offset_costs_no_digits():
    random = np.random.default_rng(0)
    groups = random.integers(2, size=100_000)
    data = pd.DataFrame(
        {
            name: random.normal(size=len(groups)) + gap * groups
            for name, gap in [("slight", 0.05), ("large", -2)]
        }
    )
    table = fs.describe_groups(data.assign(constant=0.3), groups)
    assert table["variable"].tolist() == ["large", "slight"] * 2
    assert_allclose(fs.describe_groups(data + 1e9, groups)["effect_size"], table["effect_size"], rtol=1e-6)


def test_options_settle_what_a_whole_number_means(penguins):
    data = penguins.assign(code=penguins["species"].factorize()[0])
    assert set(fs.describe_groups(data, "code")["group"]) == {0, 1, 2}
    assert "group" not in fs.describe_groups(data, "code", numeric=["code"])


def test_identifiers_are_left_out_with_a_note(penguins):
    with pytest.warns(fs.DataWarning, match="identifiers.*tag"):
        table = fs.describe_groups(
            penguins.assign(tag=penguins.index.map("bird {}".format)), "species", alpha=1
        )
    assert "tag" not in set(table["variable"])


@pytest.mark.parametrize(
    ("change", "by", "message"),
    [
        ({}, "specie", "Did you mean 'species'"),
        ({}, [1, 2, 3], "3 values for 344 rows"),
        ({}, ["sex"] * 400, "400 values for 344 rows"),
        ({"body_mass_g": np.inf}, "species", "'body_mass_g' holds an infinity"),
        ({"species": None}, "species", "at least 2 rows"),
    ],
)
def test_refusals(penguins, change, by, message):
    with pytest.raises(fs.DataError, match=message):
        fs.describe_groups(penguins.assign(**change), by)


def test_axes_agree_with_describing_their_coordinates(penguins):
    data = penguins.dropna()
    famd = fs.FAMD(2, supplementary=["sex", "body_mass_g"]).fit(data)
    axis = fs.describe_axes(famd, 2, alpha=1)
    direct = fs.describe_groups(data, famd.rows_.coordinates["Dim 2"], alpha=1)
    shared = ["variable", "level", "correlation", "eta2", "v_test", "p_value", "estimate"]
    ours, theirs = (
        table[shared].sort_values(["variable", "level"], ignore_index=True) for table in (axis, direct)
    )
    assert_frame_equal(ours, theirs)
    assert set(axis.loc[axis["supplementary"], "variable"]) == {"sex", "body_mass_g"}
    assert axis["eta2"].round(9).is_monotonic_decreasing
    with pytest.raises(fs.DataError, match="from 1 to 2"):
        fs.describe_axes(famd, [0, 1])


def test_the_lines_of_a_ca_are_tested_as_categories_of_the_counted_people(examples):
    hair = pd.read_csv(examples / "hair_eyes.csv", index_col=0)
    ca = fs.CA().fit(hair)
    people = hair.stack().rename_axis(["hair", "eyes"]).rename("count").reset_index()
    scores = ca.rows_.coordinates["Dim 1"][people["hair"]].to_numpy()
    direct = fs.describe_groups(people[["eyes"]], scores, sample_weight=people["count"], alpha=1)
    table = fs.describe_axes(ca, 1, alpha=1)
    ours = table[table["kind"] == "column"].set_index("variable")["v_test"]
    assert_allclose(ours, direct.set_index("level")["v_test"][ours.index])
    assert set(table["kind"]) == {"row", "column"}
    assert fs.describe_axes(fs.CA().fit([[1, 2], [2, 4]])).empty


def test_factors_are_described_by_their_own_items(examples):
    model = fs.FactorAnalysis(3).fit(pd.read_csv(examples / "questionnaire.csv"))
    for factor, lines in fs.describe_axes(model).groupby("axis"):
        assert lines["variable"].head(5).str.split("_").str[0].nunique() == 1
        assert_allclose(lines["correlation"], model.structure_.loc[lines["variable"], factor])


def test_a_column_with_gaps_is_tested_on_the_rows_that_hold_it():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 1)) + random.normal(size=(400, 5)), columns=list("abcde"))
    table.loc[25:, "e"] = np.nan
    found = fs.describe_axes(fs.PCA(supplementary="e").fit(table), 1, alpha=1).set_index("variable")
    sizes = (found["v_test"] / found["correlation"]) ** 2 + 1
    np.testing.assert_allclose(sizes[["a", "e"]], [400, 25])


def test_a_thousand_groups_by_a_thousand_levels_take_little_memory():
    codes = np.random.default_rng(0).integers(0, 1000, (2, 100_000))
    table = pd.DataFrame({"shop": pd.Categorical(codes[0]), "item": pd.Categorical(codes[1])})
    tracemalloc.start()
    found = fs.describe_groups(table, "shop")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and 0 < len(found) < 50_000
