"""Analyses with classes, constraints or a second table, against R and against their definitions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_axes
from numpy.testing import assert_allclose

import factoscope as fs

R = json.loads((Path(__file__).parents[1] / "reference" / "ordination.json").read_text())
TERMS = {"constraints": ["soil_depth", "use"], "conditions": ["moisture"]}
PARTIAL = {
    "RDA": lambda: fs.RDA(**TERMS, scale=False, preprocess="hellinger"),
    "CanonicalCA": lambda: fs.CanonicalCA(**TERMS),
}
GROUPS = {"exercise": ["chins", "situps", "jumps"], "body": ["weight", "waist", "pulse"]}


@pytest.fixture
def sites(dune):
    return dune.drop(columns=["management", "manure"])


@pytest.mark.parametrize("name", PARTIAL)
def test_a_partial_analysis_and_its_tests_are_vegans(name, sites):
    model, expected = PARTIAL[name]().fit(sites), R[name]
    divisor = 19 / 20 if name == "RDA" else 1
    assert_close(model.eigenvalues_["eigenvalue"], np.multiply(expected["eigenvalues"], divisor))
    assert_close(
        model.partition_["inertia"][["conditions", "total"]] / divisor,
        [expected["conditions"], expected["total"]],
    )
    unit = np.sqrt(20) if name == "RDA" else 1
    assert_same_axes(model.rows_.standard_coordinates / unit, expected["rows"])
    assert_same_axes(model.fitted_rows_.standard_coordinates / unit, expected["fitted"])
    assert_close(model.constraints_.coordinates.loc["soil_depth"].abs(), np.abs(expected["biplot"]))
    assert_close(model.transform(sites), model.rows_.coordinates)
    test = fs.permutation_test(model, sites, 4999, by="both")
    assert_close(test.by_term["F"], expected["by_term"])
    assert test.by_axis["F"].iloc[0] == pytest.approx(expected["by_axis"][0])
    assert test.pvalue == pytest.approx(expected["pvalue"], abs=0.04)
    assert name != "RDA" or model.adjusted_ratio_ == pytest.approx(expected["adjusted"])


@pytest.mark.parametrize("name", R["classes"])
def test_class_analyses_are_ade4s(name, dune, penguins):
    table, classes = dune.iloc[:, :30].assign(group=dune["management"]), "group"
    if "MCA" in name:
        table, classes = penguins.dropna()[["island", "sex", "species"]], "species"
    model, expected = getattr(fs, name)(classes, 2).fit(table), R["classes"][name]
    assert_close(model.eigenvalues_["eigenvalue"], expected["eigenvalues"])
    assert model.ratio_ == pytest.approx(expected["ratio"])
    assert_same_axes(model.rows_.coordinates, expected["rows"])
    assert_close(model.transform(table), model.rows_.coordinates)


def test_co_inertia_is_ade4s(linnerud):
    model, expected = fs.CoInertia(GROUPS, 2).fit(linnerud), R["coinertia"]
    assert_close(model.eigenvalues_["eigenvalue"], expected["eigenvalues"])
    assert model.rv_ == pytest.approx(expected["rv"])
    assert fs.permutation_test(model, linnerud, 9).statistic == pytest.approx(expected["rv"])
    for group in GROUPS:
        assert_same_axes(model.rows_of(group), expected[group])
    assert_close(model.pairs_["correlation"], model.rows_of("body").corrwith(model.rows_of("exercise")))
    assert_close(
        model.columns_.correlations["Dim 1"],
        linnerud[model.columns_.index].corrwith(model.rows_.coordinates["Dim 1"]),
    )


def test_classes_are_constraints_or_conditions(iris):
    for classed, twin in ((fs.BetweenPCA, fs.RDA("species")), (fs.WithinPCA, fs.RDA(conditions="species"))):
        assert_close(classed("species").fit(iris).rows_.coordinates, twin.fit(iris).rows_.coordinates)


def test_a_wide_table_gives_the_same_axes_without_its_covariances():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(30, 402))).add_prefix("x")
    model = fs.RDA(["x0", "x1"], scale=False).fit(table)
    centred = (table - table.mean()).to_numpy()
    fitted = centred[:, :2] @ np.linalg.lstsq(centred[:, :2], centred[:, 2:])[0]
    assert model.solver_ == "gram"
    assert_close(model.fitted_rows_.coordinates, fs.PCA(scale=False).fit(fitted).rows_.coordinates)


def test_a_row_without_a_class_shapes_nothing(iris):
    gappy = iris.assign(species=iris["species"].mask(iris.index < 7))
    model = fs.BetweenPCA("species").fit(gappy)
    assert_close(model.eigenvalues_, fs.BetweenPCA("species").fit(iris[7:]).eigenvalues_)
    assert len(model.rows_) == 150 and "no value for species" in model.notes_[0]


def test_gaps_in_responses_and_constraints_do_not_weaken_the_link():
    random = np.random.default_rng(0)
    depth, soil = random.normal(size=3000), random.integers(3, size=3000)
    values = np.outer(depth, [1, 1, 0, 0]) + np.outer(soil, [0, 1, 1, 0]) + random.normal(size=(3000, 4))
    table = pd.DataFrame(values, columns=list("abcd")).assign(depth=depth)
    gappy = table.mask(random.random(table.shape) < 0.25).assign(soil=soil.astype(str))
    whole = fs.RDA(["depth", "soil"]).fit(table.assign(soil=gappy["soil"]))
    assert fs.RDA(["depth", "soil"]).fit(gappy).ratio_ == pytest.approx(whole.ratio_, abs=0.012)


@pytest.mark.parametrize("method", [fs.RDA, fs.CanonicalCA])
def test_tests_hold_their_level_on_skewed_noise(method):
    rejected = []
    for seed in range(150):
        random = np.random.default_rng(seed)
        held = random.lognormal(size=30)
        means = random.lognormal(size=(30, 1)) * np.exp(np.outer(np.log(held), random.normal(size=8)) / 2)
        table = pd.DataFrame(random.poisson(3 * means) + np.eye(30, 8, dtype=int)[np.arange(30) % 8])
        table = table.add_prefix("y").assign(
            held=np.log(held), a=held + random.lognormal(size=30), b=random.lognormal(size=30)
        )
        rejected.append(
            fs.permutation_test(method(["b"], ["held", "a"]).fit(table), table, 99).pvalue <= 0.05
        )
    assert 0.01 <= np.mean(rejected) <= 0.09


def test_strata_keep_their_rows_and_counts_stand_for_theirs(iris):
    table = iris.assign(kind=iris["species"])
    model = fs.BetweenPCA("species", supplementary="kind").fit(table)
    assert fs.permutation_test(model, table, 99).pvalue == 0.01
    assert fs.permutation_test(model, table, 99, strata="kind").pvalue == 1
    few = iris[::15].assign(count=np.arange(1, 11))
    repeated = few.loc[few.index.repeat(few["count"])].drop(columns="count")
    counted = fs.permutation_test(fs.BetweenPCA("species").fit(few, sample_weight="count"), few, 99)
    assert counted.statistic == pytest.approx(
        fs.permutation_test(fs.BetweenPCA("species").fit(repeated), repeated, 99).statistic
    )


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (fs.RDA(), "Name the columns"),
        (fs.RDA("pulse", "pulse"), "both a constraint and a condition"),
        (fs.RDA("twice", "pulse"), "only repeat the conditions"),
        (fs.RDA(["pair", "pulse", "weight", "waist"]), "use up all 5 degrees"),
        (fs.RDA("flat"), "must vary"),
        (fs.BetweenPCA("flat", supplementary="pair"), "one class alone"),
        (fs.CoInertia({"a": ["chins"], "b": ["pulse"], "c": ["waist"]}), "takes two groups"),
    ],
)
def test_refusals(model, cause, linnerud):
    table = linnerud[:6].assign(twice=2 * linnerud["pulse"], flat=1, pair=[1, 1, 2, 2, 3, 3])
    with pytest.raises(fs.DataError, match=cause):
        model.fit(table.astype({"pair": "category"}) if "pair" in str(model) else table)


def test_a_test_needs_constraints_and_the_fitted_rows(iris):
    with pytest.raises(fs.DataError, match="no constraint to test"):
        fs.permutation_test(fs.WithinPCA("species").fit(iris), iris)
    with pytest.raises(fs.DataError, match="Give permutation_test the table"):
        fs.permutation_test(fs.BetweenPCA("species").fit(iris), iris.assign(petal_width=iris["sepal_width"]))


def test_a_sub_cloud_is_a_pca_of_its_rows_in_the_whole_clouds_space(penguins):
    table = penguins.dropna()[["species", "island", "sex"]].assign(heavy=penguins["body_mass_g"] > 4000)
    places = fs.MCA(None).fit(table).rows_.coordinates[table["sex"] == "female"]
    model, expected = fs.MCA(3, subcloud={"sex": "female"}).fit(table), fs.PCA(3, scale=False).fit(places)
    assert_close(model.eigenvalues_["eigenvalue"], expected.eigenvalues_["eigenvalue"])
    assert_same_axes(model.rows_.coordinates, expected.rows_.coordinates)


def test_one_group_of_counts_is_a_ca(dune):
    plants = dune.iloc[:, :30]
    mfa, ca = fs.MFA({"plants": plants.columns}, frequency_groups="plants").fit(plants), fs.CA().fit(plants)
    first = ca.eigenvalues_["eigenvalue"].iloc[0]
    assert_same_axes(mfa.rows_.coordinates * np.sqrt(first), ca.rows_.coordinates)
    assert_allclose(mfa.transform(plants[:3]), mfa.rows_.coordinates[:3], atol=1e-10)
    assert mfa.weight_kind_ is None
    with pytest.raises(fs.DataError, match="row 'site1' and column 'Achimill' is missing or negative"):
        mfa.fit(-plants)
