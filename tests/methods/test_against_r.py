"""FactoMineR, missMDA, ca and ade4 on the example tables. tests/reference/methods.R made the numbers."""

import json
from pathlib import Path

import numpy as np
import pytest
from builders import assert_close, assert_same_axes

import factoscope as fs

R = json.loads((Path(__file__).parents[1] / "reference" / "methods.json").read_text())
SIGNED = {"coordinates", "correlations", "v_test", "partial_rows_"}


@pytest.fixture
def whole(penguins):
    return penguins.dropna()


@pytest.fixture
def weights(whole):
    return 1 + np.arange(1, len(whole) + 1) % 3


@pytest.fixture
def people(titanic):
    return titanic.loc[titanic.index.repeat(titanic["people"])].drop(columns="people")


@pytest.fixture
def fits(whole, weights, titanic, people, hair_eyes):
    extra = ["species", "island", "sex", "body_mass_g"]
    groups = {"origin": [0, 1], "bill": [2, 3], "flipper": [4], "body": [5, 6]}
    mfa = fs.MFA(groups, 3, scale={"bill": False}, supplementary_groups=["flipper"])
    measured = hair_eyes.assign(shade=[-1.5, 0.25, 2, 7.5], age=[41, 35, 28, 19])
    return {
        "pca_scaled": (fs.PCA(2, metric=[1, 2, 0.5], supplementary=extra), whole, weights),
        "pca_unscaled": (fs.PCA(2, scale=False, metric=[1, 2, 0.5], supplementary=extra), whole, weights),
        "ca": (fs.CA(2, supplementary="hazel"), hair_eyes, None),
        "ca_measures": (fs.CA(2, supplementary_measures=["shade", "age"]), measured, None),
        "mca": (fs.MCA(2, supplementary="survived"), titanic, "people"),
        "specific_mca": (fs.MCA(2, passive={"class": "crew"}), people, None),
        "famd": (fs.FAMD(3, supplementary=["island", "body_mass_g"]), whole, weights),
        "mfa": (mfa, whole, weights),
    }


@pytest.mark.parametrize(
    ("name", "result"), [(name, result) for name, case in R["cases"].items() for result in case]
)
def test_results_equal_factominer(fits, name, result):
    model, data, weights = fits[name]
    model.set_params(weight_kind="counts")  # as FactoMineR takes them
    got, expected = getattr(model.fit(data, sample_weight=weights), result), R["cases"][name][result]
    tables = (
        {key: (getattr(got, key), value) for key, value in expected.items()}
        if isinstance(expected, dict)
        else {result: (got, expected)}
    )
    for key, (ours, theirs) in tables.items():
        ours = ours.head(len(theirs))
        if key == "partial_axes_":
            assert_close(ours.abs(), np.abs(theirs), 1e-8)
        else:
            (assert_same_axes if key in SIGNED else assert_close)(ours, theirs, 1e-8)


def test_corrected_rates_equal_factominer_and_ca_whatever_the_number_of_axes(people):
    benzecri = fs.MCA(1, passive=[("class", "crew")]).fit(people).corrected_eigenvalues("benzecri")["percent"]
    assert benzecri.round(2).tolist() == np.ravel(R["benzecri"])[: len(benzecri)].tolist()
    greenacre = fs.MCA(1).fit(people).corrected_eigenvalues("greenacre")
    assert_close(greenacre[["eigenvalue", "percent"]], R["greenacre"], 1e-6)


def test_imputation_equals_missmda(spotify):
    values = spotify.loc[:, "danceability":].to_numpy(copy=True)
    rows, columns = np.indices(values.shape)
    values[(rows * 5 + columns * 3) % 11 == 0] = np.nan
    filled = fs.Imputer(2, clip=False).fit_transform(values)
    np.testing.assert_allclose(filled[:12], R["imputed"], rtol=2e-5)


@pytest.mark.parametrize(("kind", "name"), [(fs.BetweenPCA, "between"), (fs.WithinPCA, "within")])
def test_class_analyses_equal_ade4(whole, weights, kind, name):
    table, expected = whole.drop(columns=["island", "sex"]), R["classes"][name]
    model = kind("species", 2).fit(table, sample_weight=weights)
    assert_close(model.eigenvalues_["eigenvalue"], expected["values"])
    assert model.ratio_ == pytest.approx(expected["ratio"])
    assert_same_axes(model.columns_.coordinates, expected["columns"])
    assert_same_axes(model.rows_.coordinates[:12], expected["rows"])
    assert_close(model.project(table.iloc[[200], ::-1]).cos2, model.rows_.cos2.iloc[[200]])
    if "classes" in expected:
        assert_same_axes(model.supplementary_categories_.coordinates, expected["classes"])
