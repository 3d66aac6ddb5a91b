"""Files read block by block, batches and Dask all give the fit of the table in memory."""

import os
import time
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import CATEGORIES, NUMBERS, assert_close, assert_same_model, case, correlated, mixed, with_gaps
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import factoscope as fs

METHODS = ["PCA", "MCA", "FAMD", "MFA"]
CUTS = [(0, 1), (1, 1), (1, 30), (30, 111), (111, 111), (111, 120)]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers:
        yield workers


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def by_category(table):
    """Sorted so that levels first appear in late blocks, and with a column of weights."""
    table = table.sort_values(
        [name for name in ("w", "t") if name in table], ascending=False, ignore_index=True
    )
    return table.assign(n=np.arange(len(table)) % 4 / 2 + 0.5)


def as_files(table, folder, suffix):
    for index, (start, stop) in enumerate(CUTS):
        block = pl.from_pandas(table[start:stop])
        (block.write_csv if suffix == "csv" else block.write_parquet)(folder / f"part{index}.{suffix}")
    return fs.scan_table(folder)


def as_dask(table):
    return dd.from_delayed([dask.delayed(table[start:stop]) for start, stop in CUTS], meta=table[:0])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kind", ["csv", "parquet", "lazy", "dask"])
def test_streamed_fits_equal_the_fit_in_memory(method, gaps, kind, tmp_path, request):
    model, table = case(method)
    table = by_category(with_gaps(table, [name for name in "avs" if name in table]) if gaps else table)
    if kind == "dask":
        request.getfixturevalue("client")
    source = {"dask": as_dask, "lazy": lambda table: pl.from_pandas(table).lazy()}.get(
        kind, lambda table: as_files(table, tmp_path, kind)
    )(table)
    expected = clone(model).fit(table, sample_weight="n")
    assert_same_model(model.fit(source, sample_weight="n"), expected)
    assert model.notes_ == expected.notes_ and not hasattr(model, "rows_")
    assert_close(model.project(source).cos2, expected.rows_.cos2)
    assert_close(model.transform(source), expected.rows_.coordinates)


@pytest.mark.parametrize("kind", ["parquet", "dask"])
def test_ca_factor_analysis_and_weight_arrays_stream_too(kind, tmp_path, client):
    table = by_category(mixed())

    def source(columns):
        folder = tmp_path / columns[0]
        folder.mkdir(exist_ok=True)
        return as_dask(table[columns]) if kind == "dask" else as_files(table[columns], folder, kind)

    weights = table["n"].to_numpy()
    expected = fs.CA().fit(table[["w", "v"]], sample_weight=weights)
    assert_same_model(fs.CA().fit(source(["w", "v"]), sample_weight=weights), expected, rows=True)
    assert_close(fs.correlate(source(NUMBERS)).matrix, table[NUMBERS].corr())
    analysis = fs.FactorAnalysis(1)
    assert_close(clone(analysis).fit(source(NUMBERS)).loadings_, analysis.fit(table[NUMBERS]).loadings_)
    with pytest.raises(fs.DataError, match="one weight for each"):
        fs.PCA().fit(source(NUMBERS), sample_weight=weights[:-1])


@pytest.mark.parametrize("method", METHODS)
@given(cuts=st.lists(st.integers(0, 120), max_size=3))
def test_partial_fit_is_exact_whatever_the_batches(method, cuts):
    model, table = case(method)
    table = by_category(table)
    for rows in np.split(np.arange(120), sorted(cuts)):
        model.partial_fit(table.iloc[rows], sample_weight="n")
    assert_same_model(model, clone(model).fit(table, sample_weight="n"))


def test_partial_fit_goes_on_from_a_fit_and_survives_a_refused_batch():
    values = correlated(60, 4)
    pca = fs.PCA().fit(values[:30])
    with pytest.raises(fs.DataError, match="partial_fit cannot impute"):
        pca.partial_fit([[1, np.nan, 2, 3]])
    for row in values[30:]:
        pca.partial_fit([row])
    assert_same_model(pca, fs.PCA().fit(values))


def test_partial_fit_drops_incomplete_rows_on_request():
    table = with_gaps(mixed()[NUMBERS + CATEGORIES], ["a", "u"])
    famd = fs.FAMD(missing="drop").partial_fit(table[:50]).partial_fit(table[50:])
    expected = fs.FAMD(missing="drop").fit(table)
    assert_same_model(famd, expected)
    assert famd.notes_ == expected.notes_


def test_a_dask_array_is_transformed_lazily(client):
    values, weights = correlated(500, 6), np.arange(500.0)
    array = da.from_array(values, chunks=((200, 0, 300), (4, 2)))
    pca = fs.PCA(2).fit(array, sample_weight=da.from_array(weights, chunks=77))
    scores = pca.transform(array)
    assert isinstance(scores, da.Array) and scores.shape == (500, 2)
    assert_close(scores.compute(), fs.PCA(2).fit_transform(values, sample_weight=weights))


def test_a_worker_that_dies_during_the_fit_changes_nothing(client, tmp_path):
    model, table = case("FAMD")
    marker = str(tmp_path / "died")

    def die_once(block):
        if len(block) == 81 and not Path(marker).exists():
            time.sleep(0.2)  # so that finished summaries die with it
            Path(marker).touch()
            os._exit(1)
        return block

    model.fit(as_dask(table).map_partitions(die_once, meta=table[:0]))
    assert Path(marker).exists()
    assert_same_model(model, clone(model).fit(table))


def test_a_wide_memory_map_of_bytes_is_read_in_place(tmp_path):
    genotypes = np.lib.format.open_memmap(tmp_path / "wide.npy", "w+", np.int8, (40, 30_000))
    genotypes[:] = np.random.default_rng(0).binomial(2, 0.05, genotypes.shape)
    pca = fs.PCA(3).fit(np.load(tmp_path / "wide.npy", mmap_mode="r"))
    assert pca.solver_ == "gram" and "Constant columns" in pca.notes_[0]
    assert_same_model(pca, fs.PCA(3).fit(pd.DataFrame(genotypes.astype(float))), rows=True)


def test_dask_columns_of_objects_hold_what_they_hold_in_pandas():
    table = mixed()[["a", "b", "u", "v"]].astype({"b": object, "u": object, "v": object})
    table.loc[:39, "v"] = None
    with dask.config.set({"dataframe.convert-string": False}):
        assert_same_model(fs.FAMD().fit(dd.from_pandas(table, npartitions=3)), fs.FAMD().fit(table))


@pytest.mark.parametrize("kind", ["series", "values", "numpy"])
def test_weights_follow_parquet_partitions_that_dask_would_fuse(kind, tmp_path):
    table = pd.DataFrame(correlated(120, 20)).add_prefix("x").assign(n=np.linspace(0.5, 3, 120))
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    parts, columns = dd.read_parquet(tmp_path), ["x0", "x1", "x2", "x3"]
    assert parts[columns].map_partitions(len).optimize().npartitions < 6
    weights = {"series": parts["n"], "values": parts["n"].values, "numpy": table["n"].to_numpy()}[kind]
    expected = fs.PCA().fit(table[columns], sample_weight=table["n"].to_numpy())
    assert_same_model(fs.PCA().fit(parts[columns], sample_weight=weights), expected)


def test_dask_arrays_of_unknown_chunk_sizes():
    values = correlated(200, 4)
    array, kept = da.from_array(values, chunks=(70, 2)), values[:, 0] > np.median(values[:, 0])
    weights = np.linspace(0.5, 3, kept.sum())
    expected = fs.PCA().fit(values[kept], sample_weight=weights)
    rows = array[da.from_array(kept, chunks=70)]
    for unknown in (rows, da.from_array(values[kept], chunks=(30, 2))[:, da.ones(4, chunks=2) > 0]):
        pca = fs.PCA().fit(unknown, sample_weight=weights)
        assert_same_model(pca, expected)
        assert_close(pca.transform(unknown).compute(), expected.rows_.coordinates)
        assert list(pca.project(unknown).cos2.index) == list(range(kept.sum()))
