"""Whether weights are counts or sampling weights, and what follows from it."""

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import assert_close, assert_same_model

import factoscope as fs


def kind_of(table, weights, model=None):
    return (model or fs.MCA()).fit(table, sample_weight=weights).weight_kind_


def answers(n_rows, n_columns, n_levels, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(n_levels, size=(n_rows, n_columns))).add_prefix(
        "q"
    )


def test_noise_under_whole_survey_weights_has_no_axes():
    counts = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        pca = fs.PCA().fit(random.normal(size=(500, 12)), sample_weight=random.integers(50, 3001, 500))
        counts.append(fs.choose_dimensions(pca).recommended)
    assert pca.weight_kind_ == "sampling" and "sampling weights" in pca.summary()
    assert counts.count(0) >= 17


@pytest.mark.parametrize(("n_rows", "n_columns", "n_levels"), [(1200, 4, 3), (1000, 6, 4), (60, 2, 2)])
def test_a_frequency_table_is_counts_under_any_name(n_rows, n_columns, n_levels):
    people = answers(n_rows, n_columns, n_levels)
    table = people.value_counts().rename("w").reset_index()
    mca = fs.MCA().fit(table, sample_weight="w")
    assert mca.weight_kind_ == "counts" and f"{n_rows:,} observations" in mca.summary()
    assert_same_model(mca, fs.MCA().fit(people))


@pytest.mark.parametrize(("n_rows", "n_columns", "n_levels"), [(600, 4, 3), (300, 10, 5), (30, 5, 4)])
def test_single_respondents_have_sampling_weights(n_rows, n_columns, n_levels):
    weights = np.random.default_rng(1).integers(1, 7, n_rows)
    assert {kind_of(answers(n_rows, n_columns, n_levels, seed), weights) for seed in range(10)} == {
        "sampling"
    }


def test_a_measurement_makes_no_frequency_table():
    table = {"x": [1.5, 2.5, 0.1, 7.0], "y": [0, 1, 1, 0]}
    assert kind_of(table, [3, 9, 2, 4], fs.PCA()) == "sampling"


@pytest.mark.parametrize(
    ("name", "kind"),
    [("Freq", "counts"), ("Effectifs", "counts"), ("n_people", "counts"), ("Häufigkeit", "counts")]
    + [(name, "sampling") for name in ("population", "weight", "n_children", "account")],
)
def test_a_counts_name_settles_it_if_the_weights_are_whole(name, kind):
    table, weights = answers(200, 3, 3), pd.Series(np.arange(200) % 5, name=name)
    assert kind_of(table, weights) == kind_of(table.join(weights), name) == kind
    assert kind_of(table, weights / 3) == "sampling"


def test_weight_kind_overrides_the_guess(titanic):
    assert kind_of(titanic, "people", fs.MCA(weight_kind="sampling")) == "sampling"
    assert kind_of(answers(50, 3, 3), np.full(50, 2.5), fs.MCA(weight_kind="counts")) == "counts"
    assert kind_of(answers(50, 3, 3), None) is None
    with pytest.raises(fs.DataError, match="weight_kind must be one of"):
        kind_of(titanic, "people", fs.MCA(weight_kind="frequency"))


def test_every_interface_takes_the_weights_alike(titanic, tmp_path):
    table = titanic.rename(columns={"people": "w"})
    table.to_csv(tmp_path / "table.csv", index=False)
    expected = fs.MCA().fit(table, sample_weight="w")
    blocks = dask.dataframe.from_pandas(table, npartitions=5)
    for data in (pl.from_pandas(table), fs.scan_table(tmp_path / "table.csv"), blocks):
        got = fs.MCA().fit(data, sample_weight="w")
        assert got.weight_kind_ == "counts"
        assert_same_model(got, expected)


def test_later_batches_keep_the_kind_of_the_first(titanic):
    cells, weights = titanic.drop(columns="people"), titanic["people"].to_numpy()
    mca = fs.MCA().partial_fit(cells, sample_weight=weights).partial_fit(cells[:2], sample_weight=[4, 9])
    assert mca.weight_kind_ == "counts"


def test_the_unit_of_sampling_weights_changes_no_chi_square(hair_eyes):
    pairs, weights = answers(400, 2, 3).astype(str), np.random.default_rng(0).integers(50, 3001, 400)
    for table, given in ((pairs, weights), (hair_eyes, np.array([200, 350, 900, 410]))):
        whole, fractional = (fs.CA().fit(table, sample_weight=given / unit) for unit in (1, np.pi))
        assert whole.weight_kind_ == "sampling"
        assert_close(whole.chi2_.statistic, fractional.chi2_.statistic)
    kish = weights.sum() ** 2 / (weights @ weights)
    assert_close(fs.CA().fit(pairs, sample_weight=weights).cells().counts.to_numpy().sum(), kish, 1e-8)
    assert_close(fs.CA().fit(hair_eyes, sample_weight=np.full(4, 7)).chi2_.statistic, 138.28984, 1e-6)


@pytest.mark.parametrize("method", [fs.MCA, fs.FAMD])
def test_three_blank_rows_make_no_axis(method):
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 1)) + random.normal(size=(500, 8))
    table = pd.DataFrame(np.digitize(values, [-0.6, 0.6])).astype(str).astype(object)
    before = method().fit(table).transform(table[3:])[:, 0]
    table[:3] = None
    assert abs(np.corrcoef(before, method().fit(table).transform(table[3:])[:, 0])[0, 1]) > 0.99
