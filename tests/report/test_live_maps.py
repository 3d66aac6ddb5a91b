"""The page's maps, used as a reader would use them."""

from dataclasses import asdict
from importlib.resources import files
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import factoscope as fs
from factoscope.plot.label_placement import RULES, place_labels
from factoscope.plot.scene import Arrows, Axis, Dots, Label, Scene

pytestmark = pytest.mark.browser

CENTRES = """all => all.map((each) => {
    const box = each.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
})"""
TICKS = """(figure) => [...figure.querySelectorAll("svg > text[fill]:not(.label, .remark)")].map((text) => {
    const box = text.getBoundingClientRect();
    const value = Number(text.textContent.replace("−", "-"));
    const isUp = text.getAttribute("text-anchor") === "end";
    return [Number(isUp), value, isUp ? box.y + box.height / 2 : box.x + box.width / 2];
})"""


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.standard_t(6, (30_000, 4))).add_prefix("x")
    table["x1"] += table["x0"]
    table.iloc[7, :2] = 40
    table["side"] = np.where(table["x2"] > 0, "l’est", "west")
    model, path = fs.PCA(supplementary=["side"]).fit(table), tmp_path_factory.mktemp("page") / "crowd.html"
    fs.write_report(model, table, path)
    return path, model, table


@pytest.fixture(scope="module")
def penguins(examples, tmp_path_factory):
    table, path = pd.read_csv(examples / "penguins.csv").dropna(), tmp_path_factory.mktemp("page") / "p.html"
    model = fs.HCPC(fs.FAMD(), n_clusters=3).fit(table)
    fs.write_report(model, table, path)
    return path, model


def places(figure, selector=".point"):
    """Where marks are, read off the ticks as a reader would; and the units that a pixel covers."""
    pixels, ticks = np.array(figure.locator(selector).evaluate_all(CENTRES)), np.array(figure.evaluate(TICKS))
    lines = [np.polyfit(*ticks[ticks[:, 0] == side][:, [2, 1]].T, 1) for side in (0, 1)]
    return np.column_stack([np.polyval(*pair) for pair in zip(lines, pixels.T, strict=True)]), lines[0][0]


def show_plane(figure, across, up):
    figure.get_by_label("Horizontal axis").select_option(str(across))
    figure.get_by_label("Vertical axis").select_option(str(up))


def test_every_plane_holds_its_own_outer_rows(visit, crowd):
    figure = visit(crowd[0]).locator("#figure-rows")
    for plane in [(0, 2), (3, 1)]:
        show_plane(figure, *plane)
        drawn, pixel = places(figure)
        xy = crowd[1].rows_.coordinates.to_numpy()[:, plane]
        outer = xy[np.argsort(-np.hypot(*xy.T))[:150]]
        assert np.linalg.norm(outer[:, None] - drawn, axis=2).min(axis=1).max() < 2 * pixel


def test_search_says_what_it_cannot_reach_and_finds_groups(visit, crowd):
    path, _, table = crowd
    figure = visit(path).locator("#figure-rows")
    search, answer = figure.get_by_label("Search"), figure.locator("output")
    search.fill("29999999")
    assert "of the 30,000 rows, and search cannot reach the others" in answer.inner_text()
    search.fill("7")
    assert answer.inner_text().split(") ")[1].startswith("7, ")
    assert figure.locator(".tip strong").inner_text() == "7"
    search.fill("L'EST")
    assert answer.inner_text() == f"Matches (1) side: l’est (rows: {(table['x2'] > 0).sum():,})"
    assert 0.4 < figure.locator(".found").count() / figure.locator(".point").count() < 0.6


def test_zoom_goes_to_the_crowd_whose_shade_has_a_key_and_then_gives_way(visit, crowd):
    figure = visit(crowd[0]).locator("#figure-rows")
    assert figure.get_by_text("100% of peak density").is_visible()
    zoom = figure.get_by_role("button", name="Zoom in")
    for _ in range(3):
        zoom.dispatch_event("click")
    assert figure.locator(".point").count() > 3_000
    for _ in range(7):
        zoom.dispatch_event("click")
    assert figure.locator("image").count() == figure.get_by_text("peak density").count() == 0
    assert figure.locator(".point").count() > 10
    assert figure.get_by_text("The dots are a sample of the 30,000 rows.").is_visible()


def test_zoom_goes_to_the_match_and_keeps_its_details(visit, tracks):
    figure = visit(tracks).locator("#figure-rows")
    figure.get_by_label("Search").fill("listen before")
    for _ in range(5):
        figure.get_by_role("button", name="Zoom in").dispatch_event("click")
    assert figure.locator(".found").count() == 1
    assert figure.locator(".point").count() < 10
    assert "Billie Eilish" in figure.locator(".tip").inner_text()


def test_two_fingers_zoom_the_map_and_not_the_page(visit, tracks):
    page = visit(tracks, viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    stage = page.locator("#figure-rows .stage")
    stage.scroll_into_view_if_needed()
    y, fingers = stage.bounding_box()["y"] + 160, page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 40), ("touchMove", 60), ("touchMove", 80)):
        points = [{"x": 200 + side * apart, "y": y + side * apart} for side in (-1, 1)]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("document.querySelectorAll('#figure-rows .point').length < 150", timeout=5000)
    assert page.evaluate("visualViewport.scale") == 1


def test_active_categories_colour_clusters_are_outlined_and_cos2_is_a_share(visit, penguins):
    path, model = penguins
    page = visit(path)
    figure = page.locator("#figure-rows")
    figure.get_by_label("Colour by").select_option(label="species")
    assert figure.locator(".label", has_text="Gentoo").count() == 1

    figure = page.locator("#figure-clusters")
    assert figure.locator("svg text").first.text_content() == "Clusters on the map of the rows"
    show_plane(figure, 2, 0)
    xy = model.analysis_.rows_.coordinates.to_numpy()[:, [2, 0]]
    middles = [(own.min(axis=0) + own.max(axis=0)) / 2 for own in (xy[model.labels_ == k] for k in range(3))]
    outlines, pixel = places(figure, ".outline")
    np.testing.assert_allclose(outlines, middles, atol=3 * pixel)

    figure = page.locator("#figure-eta2")
    figure.get_by_label("Search").fill("species")
    eta2 = model.analysis_.categories_.eta2.loc["species"].iloc[:2].sum()
    assert eta2 > 1
    assert float(figure.locator(".tip b").nth(1).inner_text()) == pytest.approx(eta2 / 2, abs=0.005)


def test_near_arrows_keep_their_names_in_order_and_unnamed_points_are_counted(visit, examples, tmp_path):
    table = pd.read_csv(examples / "penguins.csv").select_dtypes("number").dropna()
    model = fs.PCA().fit(table)
    fs.write_report(model, table, tmp_path / "page.html")
    figure = visit(tmp_path / "page.html").locator("#figure-biplot")
    heights = model.columns_.coordinates["Dim 2"]
    for pair in combinations(["flipper_length_mm", "body_mass_g", "bill_length_mm"], 2):
        first, second = (places(figure, f".label:text-is('{name}')")[0][0, 1] for name in pair)
        assert (first < second) == (heights[pair[0]] < heights[pair[1]])
    named = figure.locator(".label").count() - 4
    assert figure.locator(".remark").all_text_contents() == [f"Rows: {named} of {len(table)} named"]


def test_the_page_places_labels_where_python_does(visit, tmp_path):
    random, panel = np.random.default_rng(0), np.array([400.0, 300.0])
    origin, crowd = panel / 2, random.normal(0, 50, (200, 2))
    tips, dots = random.normal(0, 55, (12, 2)), random.normal(0, 40, (55, 2))
    labels = [Label(*tip, 30 + at, place="outward") for at, tip in enumerate(tips)]
    labels += [Label(*dot, 20 + at / 2) for at, dot in enumerate(dots)]
    layers = (Dots(crowd, "", radius=2.5), Dots(dots, "", radius=3, firm=True), Arrows(tips, ""))
    scene = Scene("", Axis("", (0, 1)), Axis("", (0, 1)), layers, tuple(labels))
    spots = list(place_labels(scene, lambda xy: xy + origin, panel, lambda each: np.array([each.text, 10.3])))

    (tmp_path / "blank.html").write_text("<link rel='icon' href='data:,'>")
    source = (files("factoscope.report") / "assets" / "labels.js").read_text("utf-8")
    script = """({ panel, rules, origin, crowd, dots, tips, labels }) => {
        SOURCE
        const sheet = new Sheet(panel, rules);
        for (const point of crowd) sheet.addDot(point, 2.5, false);
        for (const point of dots) sheet.addDot(point, 3, true);
        for (const tip of tips) sheet.addArrow(origin, tip);
        return sheet.placeAll(labels).map((spot) => spot.centre);
    }""".replace("SOURCE", source.replace("export ", ""))
    given = {"crowd": crowd + origin, "dots": dots + origin, "tips": tips + origin}
    given = {name: own.tolist() for name, own in (given | {"panel": panel, "origin": origin}).items()}
    given["labels"] = [
        {
            "anchor": [each.x + origin[0], each.y + origin[1]],
            "size": [each.text, 10.3],
            "outward": each.place == "outward" and [each.x, each.y],
        }
        for each in labels
    ]
    found = visit(tmp_path / "blank.html").evaluate(script, given | {"rules": asdict(RULES)})
    assert 20 < len(spots) < len(labels)
    np.testing.assert_allclose(found, [spot.centre for spot in spots])
