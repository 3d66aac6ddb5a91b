import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from builders import METHODS, assert_close, assert_same_model, case, correlated, with_gaps
from scipy import sparse

import factoscope as fs


def chunked(values):
    return pl.concat(
        [pl.DataFrame(block, orient="row") for block in np.array_split(values, 3)], rechunk=False
    )


CONTAINERS = {
    "fortran": np.asfortranarray,
    "strided": lambda values: np.repeat(values, 2, axis=1)[:, ::2],
    "list": np.ndarray.tolist,
    "int16": lambda values: values.astype(np.int16),
    "float32": lambda values: values.astype(np.float32),
    "big-endian": lambda values: values.astype(">f8"),
    "csc": sparse.csc_matrix,
    "pandas": pd.DataFrame,
    "pandas by columns": lambda values: pd.DataFrame(dict(enumerate(values.T)), copy=False),
    "pandas nullable": lambda values: pd.DataFrame(values).astype(
        {0: "Int64", 1: "Float64", 2: "double[pyarrow]", 3: object}
    ),
    "polars": lambda values: pl.DataFrame(values, orient="row"),
    "polars in chunks": chunked,
    "arrow": lambda values: chunked(values).to_arrow(),
}


@pytest.mark.parametrize("shape", [(50, 6), (20_000, 7), (60, 2000)])
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_analysis(shape, container):
    values = (correlated(*shape) * 20).round()
    data = CONTAINERS[container](values)
    pca, expected = fs.PCA(3, supplementary=[4]).fit(data), fs.PCA(3, supplementary=[4]).fit(values)
    assert_close(pca.components_, expected.components_)
    assert_close(pca.rows_.cos2, expected.rows_.cos2)
    assert_close(pca.supplementary_columns_.correlations, expected.supplementary_columns_.correlations)
    assert_close(pca.transform(data), expected.rows_.coordinates)


TEXT = {
    "object": lambda frame: frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object)),
    "category": lambda frame: frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category")),
    "polars": pl.from_pandas,
    "polars categorical": lambda frame: pl.from_pandas(frame).cast({pl.String: pl.Categorical}),
    "polars enum": lambda frame: pl.from_pandas(frame).cast({pl.String: pl.Enum(list("pqrsz"))}),
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("container", TEXT)
def test_every_container_of_categories_gives_the_same_analysis(method, container):
    model, table = case(method)
    table = with_gaps(table, [name for name in ("v", "t") if name in table])
    data = TEXT[container](table)
    assert_same_model(model.fit(data), case(method)[0].fit(table), rows=True)
    assert_close(model.transform(data), model.rows_.coordinates)


def test_levels_follow_the_dtype_and_are_otherwise_sorted():
    sizes = pd.Categorical(list("LSMLSM"), categories=["S", "XL", "M", "L"])
    table = pd.DataFrame({"size": sizes, "code": [10, 9, 10, 9, 9, None], "flag": [True, False] * 3})
    assert fs.MCA().fit(table).categories_.index.tolist() == [
        *[("size", level) for level in "SML"],
        *[("code", level) for level in (9, 10, "(missing)")],
        *[("flag", level) for level in (False, True)],
    ]


def test_a_masked_cell_is_a_gap():
    values = correlated(30, 4)
    masked = np.ma.masked_array(values, values > 5)
    assert_close(fs.PCA().fit_transform(masked), fs.PCA().fit_transform(np.where(values > 5, np.nan, values)))


@pytest.mark.parametrize("container", ["fortran", "float32", "pandas", "pandas by columns", "polars"])
@pytest.mark.parametrize("shape", [(400_000, 50), (400, 50_000)])
def test_a_table_is_not_copied(container, shape):
    values = np.random.default_rng(0).random(shape) + 100
    data = CONTAINERS[container](values)
    tracemalloc.start()
    fs.PCA(1).fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.25 * values.nbytes


def test_an_arrow_table_keeps_the_index_and_the_order_of_levels_that_pandas_gave_it(penguins):
    backwards = pd.CategoricalDtype(sorted(penguins["species"].unique(), reverse=True), ordered=True)
    birds = penguins.dropna().astype({"species": backwards})
    ours, theirs = (fs.FAMD().fit(table) for table in (pa.Table.from_pandas(birds), birds))
    pd.testing.assert_frame_equal(ours.rows_.coordinates, theirs.rows_.coordinates)
    pd.testing.assert_frame_equal(ours.categories_.coordinates, theirs.categories_.coordinates)


@pytest.mark.parametrize("container", [lambda table: table, lambda table: pl.from_pandas(table.astype(str))])
def test_a_stray_word_does_not_turn_numbers_into_categories(container):
    table = pd.DataFrame({"age": [*range(20, 60), "?"], "sex": ["f", "m"] * 20 + ["f"]})
    with pytest.raises(fs.DataError, match=r"'age' holds numbers, but also '\?'"):
        fs.FAMD().fit(container(table))


def test_weights_in_another_order_than_their_labels_are_refused(maternal):
    weights = pd.Series(np.arange(len(maternal)) + 1.0)
    with pytest.raises(fs.DataError, match="in another order"):
        fs.PCA().fit(maternal[::-1], sample_weight=weights)
    fs.PCA().fit(maternal.to_numpy(), sample_weight=weights[::-1])  # an array has no labels to disagree with


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 45), pd.MultiIndex.from_product([list("abcd"), range(10)])]
)
def test_arrow_dictionaries_of_integers_are_categories_as_in_pandas(index):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 2)), index, ["a", "b"]).assign(
        machine=pd.Categorical(rng.choice([2, 10, 7], 40)),
        grade=pd.Categorical(rng.choice([1, 2, 3], 40), [3, 2, 1], ordered=True),
    )
    ours, theirs = (fs.FAMD().fit(data) for data in (pa.Table.from_pandas(table), table))
    pd.testing.assert_frame_equal(ours.categories_.coordinates, theirs.categories_.coordinates)
    pd.testing.assert_frame_equal(ours.rows_.coordinates, theirs.rows_.coordinates)
