import subprocess
import sys
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.path import Path

import factoscope as fs
from factoscope.plot import outlines


def dots(figure):
    return [each for each in figure.axes[0].collections if isinstance(each, PathCollection)]


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().texts]


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.axes[0].texts]


def bar_ends(figure, side):
    bars = [each for each in figure.axes[0].collections if isinstance(each, PolyCollection)]
    return [path.vertices[:, side].max() for path in bars[-1].get_paths()]


@pytest.fixture
def pca(spotify):
    return fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(spotify)


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv")


@pytest.fixture
def mfa(examples):
    table = pd.read_csv(examples / "linnerud.csv")
    return fs.MFA({"exercise": list(table)[:3], "body": list(table)[3:]}).fit(table)


def test_any_pair_of_axes_is_drawn_at_one_scale(pca):
    figure = fs.plot.rows(pca, axes=(3, 1), color="teal")
    figure.canvas.draw()
    ax = figure.axes[0]
    np.testing.assert_allclose(dots(figure)[0].get_offsets(), pca.rows_.coordinates[["Dim 3", "Dim 1"]])
    across, up = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Dim 3 (14.4%)", "Dim 1 (35.1%)")


def test_ten_groups_have_colours_of_their_own_and_follow_the_labels(pca, spotify):
    figure = fs.plot.rows(pca, color="track_artist", data=spotify)
    groups = dots(figure)[:10]
    assert legend(figure) == sorted(set(spotify["track_artist"]))
    assert len({to_hex(each.get_facecolor()[0]) for each in groups}) == 10
    largest = spotify["track_artist"] == spotify["track_artist"].value_counts().idxmax()
    np.testing.assert_allclose(groups[0].get_offsets(), pca.rows_.coordinates[largest].iloc[:, :2])


@pytest.mark.parametrize("repeated", [False, True])
def test_colours_skip_the_rows_that_were_dropped(penguins, repeated):
    table = penguins.set_axis(penguins.index // 3) if repeated else penguins
    model = fs.PCA(supplementary=["species", "island", "sex"], missing="drop").fit(table)
    kept = table[np.isfinite(model.transform(table)[:, 0])]
    figure = fs.plot.rows(
        model,
        color=table["species"] if repeated else table["species"][::-1],
        data=table if repeated else None,
    )
    expected = model.rows_.coordinates[kept["species"].to_numpy() == "Adelie"].iloc[:, :2]
    np.testing.assert_allclose(dots(figure)[0].get_offsets(), expected)


def test_rows_of_no_weight_look_supplementary(spotify):
    weights = np.arange(len(spotify)) >= 3
    model = fs.PCA().fit(spotify.iloc[:, 2:], sample_weight=weights.astype(float))
    figure = fs.plot.rows(model, color=spotify["track_artist"])
    assert legend(figure)[-1] == "Supplementary rows"
    assert to_hex(dots(figure)[-1].get_facecolor()[0]) == "#ffffff"
    np.testing.assert_allclose(dots(figure)[-1].get_offsets(), model.rows_.coordinates.iloc[:3, :2])


def test_selection_by_contribution_and_by_cos2(pca):
    quality = pca.columns_.cos2.iloc[:, :2].sum(axis=1)
    assert set(texts(fs.plot.correlation_circle(pca, min_cos2=0.6))) == set(quality.index[quality >= 0.6])
    assert set(texts(fs.plot.correlation_circle(pca, top=2))) == {
        *quality.nlargest(2).index,
        "track_popularity",
    }


def test_scree_shows_the_eigenvalues_and_the_rules(pca):
    figure = fs.plot.scree(pca)
    np.testing.assert_allclose(bar_ends(figure, 1), pca.eigenvalues_["eigenvalue"])
    assert [key.split(":")[0] for key in legend(figure)] == ["Recommended", "Parallel analysis"]
    assert {"Kaiser: 3", "Jolliffe: 4", "80% of the inertia: 5"} <= set(
        legend(fs.plot.scree(pca, rules="all"))
    )


def test_contributions_to_a_plane_weigh_each_axis_by_its_eigenvalue(pca):
    values = pca.eigenvalues_["eigenvalue"].iloc[:2]
    expected = (pca.columns_.contributions.iloc[:, :2] @ values / values.sum()).sort_values(ascending=False)
    figure = fs.plot.contributions(pca)
    np.testing.assert_allclose(bar_ends(figure, 0), expected)
    assert [tick.get_text() for tick in figure.axes[0].get_yticklabels()] == list(expected.index)
    assert "Average (12.5%)" in legend(figure)


def test_outlines_are_named_and_panels_count_the_groups(pca, spotify):
    artists = spotify["track_artist"]
    for outline, name in (
        ("ellipse", "90% data ellipse"),
        ("confidence", "90% confidence ellipse of the mean"),
        ("hull", "Convex hull"),
    ):
        assert legend(fs.plot.rows(pca, color=artists, outline=outline, level=0.9))[-1] == name
    panels = fs.plot.rows(pca, color=artists, panels=True).axes
    assert [ax.get_title() for ax in panels] == sorted(set(artists))
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in panels}) == 1


def test_ellipses_cover_at_their_stated_rate():
    random, mixing = np.random.default_rng(0), np.array([[2, 1], [0, 0.5]])
    cloud = random.normal(size=(20_000, 2)) @ mixing
    inside = Path(outlines.data_ellipse(cloud, np.ones(len(cloud)), 0.9)).contains_points(cloud)
    assert inside.mean() == pytest.approx(0.9, abs=0.01)
    samples = cloud.reshape(-1, 8, 2)
    covered = [
        Path(outlines.confidence_ellipse(each, np.ones(8), 0.9)).contains_point((0, 0)) for each in samples
    ]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)


def test_a_crowd_becomes_a_density_and_keeps_its_outlier():
    values = np.random.default_rng(0).normal(size=(60_000, 2))
    values[77] = 9
    model = fs.PCA().fit(values)
    figure = fs.plot.rows(model)
    kept = dots(figure)[0].get_offsets()
    assert len(kept) < 2_000
    (shade,) = figure.axes[0].images
    assert shade.get_interpolation() == "bilinear"
    assert max(np.abs(shade.get_extent())) < 9, "the outlier must not coarsen the grid"
    assert legend(figure) == [
        f"{share}% of peak density" for share in (100, 10)
    ]  # 1% of this peak is under one row
    assert np.isclose(kept, model.rows_.coordinates.iloc[77].to_numpy()).all(axis=1).any()
    assert "77" in texts(figure)


def test_asymmetric_map_puts_rows_at_the_barycentres_of_the_columns(examples):
    counts = pd.read_csv(examples / "hair_eyes.csv", index_col=0)
    rows, columns = (
        each.get_offsets().data for each in dots(fs.plot.biplot(fs.CA().fit(counts), scaling="rows"))
    )
    np.testing.assert_allclose(rows, counts.div(counts.sum(axis=1), axis=0) @ columns)


def test_partial_rows_lie_where_the_model_puts_them(mfa):
    exercise, body, _, mean = dots(fs.plot.partial_rows(mfa, rows=[4]))
    np.testing.assert_allclose(
        np.vstack([exercise.get_offsets(), body.get_offsets()]), mfa.partial_rows_.loc[4].iloc[:, :2]
    )
    np.testing.assert_allclose(mean.get_offsets(), mfa.rows_.coordinates.iloc[[4], :2])


def test_each_method_has_its_own_figures(examples, penguins, mfa):
    factors = fs.FactorAnalysis().fit(pd.read_csv(examples / "questionnaire.csv"))
    clustering = fs.HCPC(fs.FAMD(), n_clusters=3).fit(penguins)
    assert {"groups", "partial_axes", "partial_rows"} <= set(fs.plot.standard_figures(mfa))
    figures = fs.plot.standard_figures(factors)
    assert len(texts(figures["loadings"])) == factors.loadings_.size
    assert f"{factors.loadings_.max().max():.2f}" in texts(figures["factor_diagram"])
    figures = fs.plot.standard_figures(clustering, language="fr")
    assert {"eta2", "categories", "cluster_profiles"} <= set(figures)
    assert legend(figures["clusters"]) == ["Classe 1", "Classe 2", "Classe 3", "Enveloppe convexe"]
    np.testing.assert_allclose(bar_ends(figures["dendrogram"], 1), clustering.inertia_gains_[:10])


def test_correlated_items_lie_side_by_side(examples):
    items = pd.read_csv(examples / "questionnaire.csv").sample(frac=1, axis=1, random_state=0)
    scales = [tick.get_text().split("_")[0] for tick in fs.plot.correlations(items).axes[0].get_yticklabels()]
    assert len(list(groupby(scales))) == 3


def test_confidence_regions_are_those_of_the_bootstrap(maternal):
    model = fs.PCA().fit(maternal)
    stability = fs.bootstrap(model, maternal, 20)
    figure = fs.plot.confidence_regions(model, stability)
    curves = [path.vertices for each in figure.axes[0].collections for path in each.get_paths()]
    lengths = [
        2 * np.hypot(*(curve - curve[:-1].mean(axis=0)).T).max() for curve in curves if len(curve) > 90
    ]
    np.testing.assert_allclose(sorted(lengths[1:]), sorted(stability.correlations.ellipses()["width"]))


def test_one_axis_is_a_line_and_none_is_refused():
    figure = fs.plot.biplot(fs.CA().fit([[10, 2], [3, 9]]))
    assert all((each.get_offsets()[:, 1] == 0).all() for each in dots(figure))
    independent = fs.CA().fit([[1, 2], [2, 4]])
    assert fs.plot.standard_figures(independent) == {}
    with pytest.raises(fs.DataError, match="no axis"):
        fs.plot.biplot(independent)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"axes": (0, 1)}, "from 1 to 5"),
        ({"axes": (1, 6)}, "larger n_components"),
        ({"axes": (2, 2)}, "same axis twice"),
        ({"axes": 1}, "two axes"),
        ({"color": [1, 2]}, "2 values for 263 points"),
        ({"color": "track_artist"}, "data=table"),
        ({"panels": True}, "groups as color"),
        ({"outline": "blob"}, "outline must be"),
        ({"language": "de"}, "language must be"),
    ],
)
def test_refusals_name_their_cause(pca, options, cause):
    with pytest.raises(fs.DataError, match=cause):
        fs.plot.rows(pca, **options)


def test_the_report_needs_no_matplotlib_and_figures_no_pyplot(tmp_path):
    script = """
import sys, factoscope as fs
rows = [[1, 2, 4], [2, 1, 3], [4, 5, 1], [3, 7, 2]]
model = fs.PCA().fit(rows)
fs.write_report(model, rows, sys.argv[1])
assert "matplotlib" not in sys.modules
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
assert fs.plot.biplot(model)._repr_png_().startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules and before == dict(dict.items(matplotlib.rcParams))
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "page.html"], check=True)
