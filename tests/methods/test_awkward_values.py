"""Values that trip other tools, for every method that they apply to."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from builders import METHODS, assert_close, assert_same_model, case, correlated
from sklearn.base import clone

import factoscope as fs

NUMERIC, CATEGORICAL = ["PCA", "FAMD", "MFA"], ["MCA", "FAMD", "MFA"]


def also_active(model, name):
    if isinstance(model, fs.MFA):
        return clone(model).set_params(groups=model.groups | {"one": [*model.groups["one"], name]})
    return clone(model)


@pytest.mark.parametrize(
    ("method", "cells"),
    [
        (method, cells)
        for method in NUMERIC
        for cells in ([7, 7], [0, 0], [0.3, 0.1 + 0.2], [0.3, 100.3 - 100], [np.nan, np.nan])
    ]
    + [(method, cells) for method in CATEGORICAL for cells in (["x", "x"], [None, None])],
)
def test_a_constant_or_empty_column_is_left_out_with_a_note(method, cells):
    model, table = case(method)
    with pytest.warns(fs.DataWarning, match="left out: flat"):
        got = also_active(model, "flat").fit(
            table.assign(flat=cells * 60).iloc[:, np.r_[-1, : table.shape[1]]]
        )
    assert_same_model(got, model.fit(table), rows=True)
    assert "flat" in got.notes_[0] and "flat" in got.summary() and "flat" not in got.active_columns_
    assert_close(got.transform(table), model.rows_.coordinates)


def test_a_float32_column_that_is_constant_up_to_its_own_rounding_is_left_out():
    values = correlated(40, 3).astype(np.float32)
    values[:, 1] = np.tile([np.float32(0.3), np.nextafter(np.float32(0.3), np.float32(1))], 20)
    assert fs.PCA().fit(values).active_columns_ == [0, 2]


@pytest.mark.parametrize("shape", [(200, 5), (50_000, 5), (30, 5000), (1100, 1050)])
@pytest.mark.parametrize(("offset", "dtype"), [(1e9, np.float64), (1e4, np.float32)])
def test_a_large_offset_changes_nothing(shape, offset, dtype):
    values = (correlated(*shape) + offset).astype(dtype)
    expected = fs.PCA(3).fit(values.astype(float) - offset)
    assert_same_model(fs.PCA(3).fit(values), expected, 1e-6, rows=True)


@pytest.mark.parametrize(
    ("values", "rank"),
    [(correlated(2, 4), 1), (correlated(4, 9), 3), (correlated(30, 2) @ correlated(2, 5) + 1e6, 2)],
)
@pytest.mark.parametrize("scale", [True, False])
def test_there_are_as_many_axes_as_the_rank(values, rank, scale):
    pca = fs.PCA(5, scale=scale).fit(values)
    assert len(pca.eigenvalues_) == pca.transform(values).shape[1] == rank
    assert pca.eigenvalues_["cumulative"].iloc[-1] == pytest.approx(100)


@pytest.mark.parametrize("method", METHODS)
def test_tables_that_cannot_be_analysed_are_refused(method):
    model, table = case(method)
    for rows in (0, 1):
        with pytest.raises(fs.DataError, match="at least 2 rows"):
            model.fit(table[:rows])
    with pytest.raises(fs.DataError, match="Duplicate column names: 's'"):
        model.fit(pd.concat([table, table["s"]], axis=1))
    with pytest.raises(fs.DataError, match="no active column"):
        clone(model).set_params(supplementary=list(table)).fit(table)
    with pytest.raises(fs.DataError, match=r"'ss', which is not a column. Did you mean 's'"):
        clone(model).set_params(supplementary=["ss"]).fit(table)


@pytest.mark.parametrize("method", [*NUMERIC, "CA"])
def test_an_infinity_is_refused_with_its_cell(method):
    model, table = case(method)
    spoiled = table.assign(b=table["b"].mask(table.index == 17, np.inf))
    for call in (clone(model).fit, model.fit(table).transform):
        with pytest.raises(fs.DataError, match=r"(?=.*'b')(?=.*row 17)(?=.*nfinit)"):
            call(spoiled)


@pytest.mark.parametrize(
    "cells", [list("abcd"), pd.date_range("2020", periods=4), pd.Categorical([1, 2, 1, 2])]
)
def test_pca_refuses_text_and_dates_pointing_elsewhere(cells):
    with pytest.raises(fs.DataError, match=r"'odd'.*supplementary.*FAMD"):
        fs.PCA().fit(pd.DataFrame({"x": [1, 2, 4, 3], "odd": cells}))


@pytest.mark.parametrize("method", METHODS)
def test_a_row_of_zero_weight_shapes_nothing_and_is_projected(method):
    model, table = case(method)
    got = clone(model).fit(table, sample_weight=table.index >= 10)
    assert_same_model(got, model.fit(table[10:]))
    assert_close(got.rows_.coordinates[:10], model.project(table[:10]).coordinates)
    assert_close(got.rows_.cos2[:10], model.project(table[:10]).cos2)
    assert (got.rows_.contributions[:10] == 0).all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_counts_equal_repeated_rows(method):
    model, table = case(method)
    weights = 1 + np.arange(len(table)) % 3
    expected = clone(model).fit(table.loc[table.index.repeat(weights)])
    assert_same_model(
        clone(model).set_params(weight_kind="counts").fit(table, sample_weight=weights), expected
    )
    assert_same_model(model.fit(table.assign(n=weights), sample_weight="n"), expected)
    assert not model.notes_


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("weight", "word"), [(-1, "negative"), (np.nan, "missing"), (np.inf, "infinite")])
def test_a_bad_weight_is_refused_with_its_row(method, weight, word):
    model, table = case(method)
    with pytest.raises(fs.DataError, match=f"row 5 is {word}"):
        model.fit(table, sample_weight=np.where(table.index == 5, weight, 1))


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_are_matched_by_name_and_one_alone_lands_where_it_did(method):
    model, table = case(method)
    table.index = ["twin"] * len(table)
    model.fit(table)
    alone = model.project(table.iloc[[7], ::-1].drop(columns=["s", "t"]).assign(other="x"))
    assert alone.coordinates.index.tolist() == ["twin"] and len(model.rows_) == len(table)
    assert_close(alone.coordinates, model.rows_.coordinates.iloc[[7]])
    assert_close(alone.cos2, model.rows_.cos2.iloc[[7]])
    assert model.transform(table[:0]).shape == (0, 3)
    with pytest.raises(fs.DataError, match=f"lack columns.*'{table.columns[1]}'"):
        model.project(table.drop(columns=table.columns[1]))


@pytest.mark.parametrize("method", CATEGORICAL)
def test_an_unseen_level_is_refused_or_given_no_pull(method):
    model, table = case(method)
    row = table[:1].assign(v="new")
    with pytest.raises(fs.DataError, match=r"'v' holds 'new' in row 0.*unknown='ignore'"):
        model.fit(table).project(row)
    shares = table["v"].value_counts(normalize=True)
    average = sum(share * model.transform(row.assign(v=level)) for level, share in shares.items())
    assert_close(model.set_params(unknown="ignore").transform(row), average)


@pytest.mark.parametrize("method", CATEGORICAL)
def test_unused_levels_are_left_out_and_namesakes_kept_apart(method):
    model, table = case(method)
    listed = table.astype(
        {
            "u": pd.CategoricalDtype([*map(str, range(20_000)), "p", "q"]),
            "v": pd.CategoricalDtype(list("pzqr")),
        }
    )
    assert_same_model(clone(model).fit(listed), model.fit(table), rows=True)
    assert {("u", "p"), ("v", "p")} <= set(model.categories_.coordinates.index)
    assert model.categories_.coordinates.loc["v"].index.tolist() == list("pqr")


@pytest.mark.parametrize("method", CATEGORICAL)
def test_an_identifier_is_refused(method):
    model, table = case(method, n_rows=30_000)
    with pytest.raises(fs.DataError, match=r"'u' has 30,000 levels.*identifier"):
        model.fit(table.assign(u=table.index.astype(str)), sample_weight=np.full(30_000, 2))


def test_too_many_levels_are_refused_before_they_are_crossed():
    table = pd.DataFrame(
        {"town": np.arange(60_000) // 3, "side": np.arange(60_000) % 2, "x": np.arange(60_000.0) % 7}
    )
    with pytest.raises(fs.DataError, match=r"limit.*'town' alone has 20,000 levels"):
        fs.FAMD(categorical=["town", "side"]).fit(table)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_neither_changes_nor_keeps_its_input(method):
    model, table = case(method)
    before, weights = table.copy(deep=True), np.ones(len(table))
    scores = model.fit_transform(table, sample_weight=weights)
    pd.testing.assert_frame_equal(table, before)
    alive = [weakref.ref(table), weakref.ref(weights)]
    del table, weights
    gc.collect()
    assert [reference() for reference in alive] == [None, None]
    scores[:] = 0
    assert_close(model.rows_.coordinates, model.transform(before))
