"""A model takes back the table that it was fitted on, and gives the container that was asked for."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import assert_close, assert_same_model, case, mixed, with_gaps
from sklearn.base import clone

import factoscope as fs


def with_a_lone_level(method):
    if method in ("WithinPCA", "Imputer"):
        model, table = (
            fs.WithinPCA("v") if method == "WithinPCA" else fs.Imputer(),
            mixed()[["a", "b", "c", "v"]],
        )
    else:
        model, table = case(method)
    return model, table.assign(v=table["v"].mask(table.index == 0, "lone"))


@pytest.mark.parametrize("method", ["MCA", "FAMD", "MFA", "WithinPCA", "Imputer"])
def test_a_level_held_only_by_a_row_of_zero_weight(method, tmp_path):
    model, table = with_a_lone_level(method)
    fs.save(model.fit(table, sample_weight=np.sign(table.index)), tmp_path / "model")
    placed = fs.load(tmp_path / "model").transform(table)
    if method == "Imputer":
        assert placed["v"].tolist() == table["v"].tolist()
    else:
        assert_close(placed, model.rows_.coordinates)
    with pytest.raises(fs.DataError, match="never saw"):
        model.transform(table.replace("lone", "new"))


@pytest.mark.parametrize("route", ["memory", "batches", "dask"])
@pytest.mark.parametrize("method", ["MCA", "FAMD", "MFA", "WithinPCA"])
def test_a_level_held_only_by_a_dropped_row(method, route):
    model, table = with_a_lone_level(method)
    table.iloc[0, 0] = np.nan
    model.set_params(missing="drop")
    if route == "batches":
        model.partial_fit(table[:50]).partial_fit(table[50:])
    else:
        model.fit(dd.from_pandas(table, 2) if route == "dask" else table)
    placed = model.transform(table)
    assert np.isnan(placed[0]).all()
    assert_close(placed[1:], clone(model).fit_transform(table[1:]))


@pytest.mark.parametrize("blank", [None, np.nan])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("method", ["MCA", "FAMD", "MFA", "PCA"])
def test_a_batch_whose_text_column_is_all_missing(method, first, blank):
    model, table = case(method)
    name = "t" if method == "PCA" else "v"
    batches = [table[:20].assign(**{name: blank}), table[20:]][:: 1 if first else -1]
    whole = clone(model).fit(table.assign(**{name: table[name].mask(table.index < 20)}))
    assert_same_model(model.partial_fit(batches[0]).partial_fit(batches[1]), whole)


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_set_output_stays_lazy_on_dask(container):
    model, table = case("PCA")
    parts = dd.from_pandas(table, 2)
    assert dask.is_dask_collection(model.set_output(transform=container).fit_transform(parts))
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("It computed.")):
        lazy = model.transform(parts)
    eager = model.transform(table)
    assert isinstance(eager, pd.DataFrame if container == "pandas" else pl.DataFrame)
    assert_close(lazy.compute(), eager)


@pytest.mark.parametrize("given", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("columns", [["a", "b"], ["a", "b", "v"]])
@pytest.mark.parametrize(("container", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_the_imputer_follows_set_output(container, kind, columns, given):
    table = given(with_gaps(mixed(), columns)[columns])
    imputer = fs.Imputer().set_output(transform=container)
    for filled in (imputer.fit_transform(table), imputer.transform(table)):
        assert isinstance(filled, kind) and list(filled.columns) == columns
        assert_close(filled["a"], np.asarray(fs.Imputer().fit_transform(table))[:, 0])


def test_a_column_that_was_empty_in_the_first_batch_is_not_made_categorical_for_good():
    model, table = case("FAMD")
    blank = table[:20].assign(a=np.nan)
    with pytest.raises(fs.DataError, match="'a' holds numbers, but was empty"):
        clone(model).partial_fit(blank).partial_fit(table[20:])
    model.set_params(missing="drop")
    assert_same_model(clone(model).partial_fit(blank).partial_fit(table[20:]), model.fit(table[20:]))
