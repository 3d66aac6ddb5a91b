import numpy as np
import pytest
from builders import assert_close
from scipy import sparse
from scipy.linalg import subspace_angles

import factoscope as fs

DEFINITIONS = {
    "log": np.log,
    "clr": lambda values: np.log(values) - np.log(values).mean(axis=1, keepdims=True),
    "hellinger": lambda values: np.sqrt(values / values.sum(axis=1, keepdims=True)),
}
CONTAMINATIONS = {
    "a tight cluster off the plane": lambda rows, random: 0.1 * rows + 12 * np.eye(20)[5],
    "a shift along a minor axis": lambda rows, random: rows + 10 * np.eye(20)[9],
    "a shift within the plane": lambda rows, random: rows + 40 * np.eye(20)[1],
    "wild noise": lambda rows, random: 10 * random.normal(size=rows.shape),
}


@pytest.mark.parametrize("kind", DEFINITIONS)
def test_a_transform_applies_to_new_rows_and_streams(kind, iris, examples):
    values = iris.iloc[:, :4].to_numpy()
    model, plain = (
        fs.PCA(None, preprocess=kind).fit(values[:100]),
        fs.PCA(None).fit(DEFINITIONS[kind](values[:100])),
    )
    assert_close(model.transform(values), plain.transform(DEFINITIONS[kind](values)))
    shares = values if kind == "log" else values / values.sum(axis=1, keepdims=True)
    assert_close(model.inverse_transform(model.transform(values)), shares)
    streamed = fs.PCA(preprocess=kind, supplementary="species").fit(fs.scan_table(examples / "iris.csv"))
    assert_close(streamed.eigenvalues_, fs.PCA(preprocess=kind).fit(values).eigenvalues_)


def test_a_species_that_the_fit_never_met_still_counts_in_a_new_rows_total(dune):
    plants = dune.iloc[:, :30]
    model = fs.PCA(scale=False, preprocess="hellinger").fit(plants.assign(rare=0))
    shares = np.sqrt(plants.div(plants.sum(axis=1) + 9, axis=0))
    assert_close(model.transform(plants.assign(rare=9)), (shares - model.mean_) @ model.factors_)


def test_hellingers_transform_keeps_a_table_sparse():
    counts = sparse.random_array((600, 200), density=0.1, rng=0, format="csr")
    model = fs.PCA(scale=False, preprocess="hellinger")
    assert np.allclose(model.fit_transform(counts), model.fit_transform(counts.toarray()))


@pytest.mark.parametrize(
    ("kind", "cell", "cause"),
    [("log", 0, "is 0, which has no logarithm"), ("clr", -1, "is -1"), ("hellinger", np.nan, "is missing")],
)
def test_what_a_transform_cannot_take_is_refused_by_cell(iris, kind, cell, cause):
    iris.loc[7, "petal_width"] = cell
    with pytest.raises(fs.DataError, match=f"row 7 and column 'petal_width' {cause}"):
        fs.PCA(preprocess=kind, supplementary="species").fit(iris)


@pytest.mark.parametrize("n_rows", [120, 4000])
@pytest.mark.parametrize("name", CONTAMINATIONS)
def test_robust_axes_hold_with_a_quarter_of_the_rows_contaminated(name, n_rows):
    random, spoiled = np.random.default_rng(0), n_rows // 4
    rows = random.normal(size=(n_rows, 20)) * [6, 4, *[1] * 18]
    clean = fs.PCA(2, scale=False).fit(rows[spoiled:])
    rows[:spoiled] = CONTAMINATIONS[name](rows[:spoiled], random)
    model = fs.RobustPCA(2, scale=False).fit(rows)
    assert subspace_angles(model.components_.T, clean.components_.T).max() < 0.05
    assert model.explained_variance_ == pytest.approx(clean.explained_variance_, rel=0.1)
    assert model.outlying_[:spoiled].mean() > 0.95 and model.outlying_[spoiled:].mean() < 0.03


def test_clean_rows_are_kept_whatever_their_order():
    rows = np.random.default_rng(0).normal(size=(1000, 8)) @ np.random.default_rng(1).normal(size=(8, 8))
    model = fs.RobustPCA(3).fit(rows)
    assert model.outlying_.mean() < 0.01
    assert_close(fs.RobustPCA(3).fit(rows[::-1]).eigenvalues_, model.eigenvalues_)
