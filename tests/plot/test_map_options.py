import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection

import factoscope as fs
from factoscope.plot.density import CELLS_ACROSS, Bins, Density
from factoscope.plot.path_diagram import diagram

AGES = ["young", "middle", "old"]


@pytest.fixture(scope="module")
def survey():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(list("abc"), (60, 3)), columns=["q1", "q2", "q3"])
    table["Age"] = pd.Categorical(random.choice(AGES, 60), AGES, ordered=True)
    table["Town"] = random.choice(["east", "west"], 60)
    return fs.MCA(supplementary=["Age", "Town"]).fit(table)


@pytest.fixture(scope="module")
def panel():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3)), columns=list("xyz"))
    table = table.assign(firm=list("ABABABAB"), year=[3, 3, 1, 1, 4, 4, 2, 2], staff=np.arange(10, 90, 10))
    return fs.PCA().fit(table[list("xyz")]), table


def drawn(figure, kind):
    return [each for each in figure.axes[0].collections if isinstance(each, kind)]


def paths(figure):
    """Those of the trajectories, which come after the lines through the origin, and before the leaders."""
    return [each.get_segments()[0] for each in drawn(figure, LineCollection)[1:] if each.get_zorder() < 3]


def names(figure):
    return {text.get_text() for text in figure.axes[0].texts}


def test_supplementary_variables_and_labels_can_be_picked_by_name(survey):
    figure = fs.plot.categories(survey, supplementary=["Age"], labels=["Age", "q1: a", ("q2", "b")])
    ages = survey.supplementary_categories_.coordinates.loc["Age"].iloc[:, :2]
    np.testing.assert_allclose(drawn(figure, PathCollection)[-1].get_offsets(), ages)
    assert names(figure) == {"q1: a", "q2: b", *(f"Age: {age}" for age in AGES)}


def test_a_biplot_names_the_columns_that_are_listed(panel):
    assert names(fs.plot.biplot(panel[0], labels=["x", 3])) == {"x", "3"}
    assert names(fs.plot.biplot(panel[0], labels=[3])) == {"x", "y", "z", "3"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"supplementary": ["q1"]}, "variables are: 'Age', 'Town'"),
        ({"supplementary": ["Town"], "labels": ["Age"]}, "'Age', which this map does not hold"),
        ({"labels": [True, False]}, "list of names"),
        ({"labels": -1}, "whole number"),
        ({"top": 0.5}, "whole number"),
        ({"min_cos2": 50}, "between 0 and 1"),
        ({"size": "area"}, "neither 'weight' nor 'mass'"),
        ({"size": [-1] * 9}, "none negative"),
        ({"join": "Year"}, "does not hold"),
        ({"join": ["q1: a"]}, "no two points"),
    ],
)
def test_what_cannot_be_done_is_refused(survey, options, cause):
    with pytest.raises(fs.DataError, match=cause):
        fs.plot.categories(survey, **options)


def test_areas_follow_masses_on_one_scale_which_the_key_gives(examples):
    model = fs.CA().fit(pd.read_csv(examples / "hair_eyes.csv", index_col=0))
    figure = fs.plot.biplot(model, size="mass")
    rows, columns = (each.get_sizes() for each in drawn(figure, PathCollection))
    legend = figure.axes[0].get_legend()
    assert legend.texts[-2].get_text() == "Mass: 20%"
    np.testing.assert_allclose(
        rows / legend.legend_handles[-2].get_markersize() ** 2, model.rows_.masses / 0.2
    )
    # matplotlib measures a triangle by its reach, 1.35 times the radius of the circle that it equals.
    np.testing.assert_allclose(
        columns / model.columns_.masses / 1.35**2, rows[0] / model.rows_.masses.iloc[0]
    )


def test_each_group_is_joined_in_the_order_of_a_column_and_sized_by_another(panel):
    model, table = panel
    figure = fs.plot.rows(model, data=table, color="firm", join="year", size="staff")
    xy = model.rows_.coordinates.to_numpy()[:, :2]
    np.testing.assert_allclose(paths(figure), [xy[[2, 6, 0, 4]], xy[[3, 7, 1, 5]]])
    areas = drawn(figure, PathCollection)[0].get_sizes()
    np.testing.assert_allclose(areas / areas[0], [1, 3, 5, 7])
    np.testing.assert_allclose(paths(fs.plot.rows(model, join=True)), [xy])
    np.testing.assert_allclose(paths(fs.plot.rows(model, join=[5, 0, 2])), [xy[[5, 0, 2]]])


def test_a_variables_categories_are_joined_in_their_own_order(survey):
    ages = survey.supplementary_categories_.coordinates.loc["Age"].loc[AGES].iloc[:, :2]
    np.testing.assert_allclose(paths(fs.plot.categories(survey, join="Age")), [ages])
    assert len(paths(fs.plot.categories(survey, join=True))) == 3


@pytest.mark.parametrize("law", ["standard_cauchy", "random", "standard_exponential"])
def test_every_point_of_a_crowd_is_a_dot_or_lies_in_the_shade(law):
    x, y = getattr(np.random.default_rng(0), law)((2, 20_000))
    density = Density.of(Bins.of(x), Bins.of(y), most=300)
    shaded = (np.column_stack([x, y])[~density.stragglers] - density.lower) / (density.upper - density.lower)
    across, up = (shaded * CELLS_ACROSS).astype(int).T
    assert density.stragglers.sum() <= 700
    assert density.raster("#000000", None).pixels[::-1][up, across, 3].min() > 0.1 * 255


def test_a_general_factor_stands_across_the_items_from_the_others():
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 1)) + random.normal(size=(2000, 3)).repeat(4, axis=1)
    items = pd.DataFrame(values + 0.7 * random.normal(size=(2000, 12))).add_prefix("item ")
    model = fs.FactorAnalysis(4, rotation="bifactor").fit(items)
    scene = diagram(model)
    across = {label.text: label.x for label in scene.labels}
    assert across["Factor 1"] < across["item 0"] < across["Factor 2"] == across["Factor 4"]
    assert (
        len(fs.plot.factor_diagram(model).axes[0].texts)
        == 12 + 4 + (model.loadings_.abs() >= 0.3).sum().sum()
    )
