import io
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

import factoscope as fs
from factoscope.plot.label_placement import place_labels
from factoscope.plot.scene import Axis, Label, Scene

HOSTILE = ["$a_$", "</script>", r"$\frac$", "_hidden", "\x1b[31m"]


def overlaps(figure):
    """Among all the texts that are drawn: labels, ticks, titles and legends."""
    figure.canvas.draw()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent()) for text in texts]
    return [(one, other) for (one, a), (other, b) in combinations(boxes, 2) if a.padded(-0.1).overlaps(b)]


def names(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.fixture
def pca(spotify):
    return fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(spotify)


@pytest.fixture(scope="module")
def sixty():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 3)) @ random.normal(size=(3, 60)) + random.normal(size=(200, 60))
    return fs.PCA().fit(pd.DataFrame(values).add_prefix("variable "))


@pytest.fixture(scope="module")
def survey():
    random = np.random.default_rng(0)
    scores = random.normal(size=(500, 2)) @ random.normal(size=(2, 20)) + random.normal(size=(500, 20))
    levels = np.array(["never", "rarely", "other", "often", "always"])[
        np.digitize(scores, [-2, -0.7, 0.7, 2])
    ]
    return fs.MCA().fit(pd.DataFrame(levels).add_prefix("Q"))


def test_nothing_overlaps_on_spotify(pca, spotify):
    figures = fs.plot.standard_figures(pca, spotify)
    figures["coloured"] = fs.plot.biplot(pca, color=spotify["track_artist"])
    assert {name: overlaps(figure) for name, figure in figures.items()} == {name: [] for name in figures}
    assert {*pca.active_columns_, *spotify["track_artist"]} <= set(names(figures["coloured"]))


def test_nothing_overlaps_on_sixty_variables(sixty):
    for figure in (fs.plot.correlation_circle(sixty), fs.plot.biplot(sixty)):
        assert overlaps(figure) == []
        assert sixty.columns_.cos2.iloc[:, :2].sum(axis=1).idxmax() in names(figure)
        assert len(names(figure)) >= 35


def test_nothing_overlaps_on_a_hundred_categories_and_each_names_its_question(survey):
    figure = fs.plot.categories(survey)
    assert len(survey.categories_) == 100
    assert overlaps(figure) == []
    assert len(names(figure)) >= 30
    assert set(names(figure)) <= {f"{question}: {level}" for question, level in survey.categories_.index}


def test_labels_are_placed_again_on_a_users_axes_and_after_resizing(sixty):
    figure = Figure((9, 4))
    FigureCanvasAgg(figure)
    left, right = figure.subplots(1, 2)
    assert fs.plot.correlation_circle(sixty, ax=left) is figure
    right.set_visible(False)
    few = names(figure)
    assert overlaps(figure) == []
    figure.set_size_inches(18, 9)
    assert overlaps(figure) == []
    assert len(names(figure)) == len(set(names(figure))) > len(few) > 0


def test_keys_stay_within_a_users_figure_and_changes_to_labels_last(pca, spotify):
    figure = Figure()
    FigureCanvasAgg(figure)
    ax = fs.plot.biplot(pca, color=spotify["track_artist"], ax=figure.subplots()).axes[0]
    ax.texts[0].set_text("Renamed")
    assert "Renamed" in names(figure)
    assert ax.get_legend().get_window_extent().x1 < figure.bbox.x1
    assert overlaps(figure) == []


def test_a_share_never_spills_from_its_bar(pca):
    figure = fs.plot.scree(pca, language="fr")
    assert len(names(figure)) == 8
    figure.set_size_inches(4.2, 4)
    assert names(figure) == []


def test_labels_leave_arrows_clear(sixty):
    figure = fs.plot.correlation_circle(sixty)
    figure.canvas.draw()
    ax = figure.axes[0]
    tips = sixty.columns_.correlations.to_numpy()[:, :2]
    shafts = ax.transData.transform((np.linspace(0, 1, 200)[:, None, None] * tips).reshape(-1, 2))
    assert len(ax.findobj(FancyArrowPatch)) == 60
    assert sum(text.get_window_extent().padded(-3).count_contains(shafts) for text in ax.texts) == 0


def test_labels_can_be_counted_named_or_left_out(pca, spotify):
    assert names(fs.plot.rows(pca, color="grey", labels=False)) == []
    assert len(names(fs.plot.rows(pca, color="grey", labels=3))) == 3
    assert names(fs.plot.rows(pca, color="grey", labels=["xanny"])) == ["xanny"]
    assert set(names(fs.plot.biplot(pca, labels=False))) == {*pca.active_columns_, "track_popularity"}


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_hostile_names_stay_text(kind):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 5)), HOSTILE * 2, HOSTILE)
    model, groups = fs.PCA().fit(table), pd.Series(HOSTILE * 2, table.index, name="$b_$")
    biplot = fs.plot.biplot(model, color=groups, title="$c_$")
    shaded = fs.plot.scatter(table, "$a_$", "</script>", color=r"$\frac$")
    for figure in (biplot, shaded, fs.plot.correlations(model)):
        figure.savefig(io.BytesIO(), format=kind, dpi=50)
    assert {"$a_$", "_hidden", "\\x1b[31m"} <= {text.get_text() for text in biplot.axes[0].get_legend().texts}


def test_a_figure_survives_pickling(pca):
    figure = pickle.loads(pickle.dumps(fs.plot.correlation_circle(pca)))
    FigureCanvasAgg(figure)
    assert set(pca.active_columns_) <= set(names(figure))


@given(st.lists(st.tuples(st.floats(0, 200), st.floats(0, 100), st.integers(5, 90)), min_size=1, max_size=40))
def test_placed_boxes_stay_apart_and_inside(wishes):
    labels = tuple(Label(x, y, width) for x, y, width in wishes)
    scene = Scene("", Axis("", (0, 200)), Axis("", (0, 100)), (), labels)
    panel = np.array([200.0, 100.0])
    spots = list(place_labels(scene, lambda xy: xy, panel, lambda label: np.array([label.text, 10])))
    halves = [np.array([spot.label.text / 2, 5]) for spot in spots]
    assert spots[0].label is labels[0]
    for spot, half in zip(spots, halves, strict=True):
        assert (np.abs(spot.centre - panel / 2) + half <= panel / 2 + 1e-9).all()
    for (one, a), (other, b) in combinations(zip(spots, halves, strict=True), 2):
        assert (np.abs(one.centre - other.centre) >= a + b).any()


def test_long_questions_are_told_apart(maternal):
    topics = ["speed", "price", "quality", "manners", "choice"]
    table = maternal.set_axis(
        [f"How satisfied are you with the {topic} of our service?" for topic in topics], axis=1
    )
    model = fs.PCA().fit(table)
    assert set(names(fs.plot.correlation_circle(model))) == {f"…{topic}…" for topic in topics}
    bars = fs.plot.contributions(model)
    assert {tick.get_text() for tick in bars.axes[0].get_yticklabels()} == set(table)


@given(st.integers(0, 2**32 - 1), st.integers(2, 40))
def test_a_label_is_led_to_its_point_or_is_clearly_nearest_to_it(seed, count):
    points = np.random.default_rng(seed).normal((150, 100), 25, (count, 2))
    labels = tuple(Label(*point, number) for number, point in enumerate(points))
    scene = Scene("", Axis("", (0, 300)), Axis("", (0, 200)), (), labels)
    for spot in place_labels(scene, lambda xy: xy, np.array([300, 200]), lambda label: np.array([40, 10])):
        own = points[spot.label.text]
        gaps = np.hypot(*np.maximum(np.abs(points - spot.centre) - (20, 5), 0).T)
        if spot.leader is None:
            assert (gaps[np.hypot(*(points - own).T) > 1.5] >= 1.9 * gaps[spot.label.text]).all()
        else:
            assert np.hypot(*(spot.leader[0] - own)) < 3
            passed = np.linalg.norm(np.linspace(*spot.leader, 50)[:, None] - points, axis=2).min(axis=0)
            assert (passed[np.hypot(*(points - own).T) > 6] > 3.9).all()


def test_a_map_says_when_only_some_points_are_named(survey, pca):
    def remarks(figure):
        return [text.get_text() for text in figure.findobj(Text) if text.get_text().endswith("named")]

    figure = fs.plot.categories(survey)
    count = len(names(figure))
    assert remarks(figure) == [f"Categories: {count} of 100 named"]
    assert remarks(fs.plot.correlation_circle(pca)) == []
