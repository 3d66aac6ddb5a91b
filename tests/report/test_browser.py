import csv
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browsing import downloaded
from playwright.sync_api import expect

import factoscope as fs

pytestmark = pytest.mark.browser

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=window.hacked=1>",
    "=1+1",
    '"a" & {{b}}',
    "<!--",
]
OVERLAPS = """() => [...document.querySelectorAll("figure")].flatMap((figure) => {
    const texts = [...figure.querySelectorAll("svg text")].filter((text) => text.textContent);
    const boxes = texts.map((text) => text.getBoundingClientRect());
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const covered = texts.filter((_, at) => boxes.slice(0, at).some((box) => meet(boxes[at], box)));
    return covered.map((text) => text.textContent);
})"""


def test_search_hover_and_the_choice_of_axes(visit, tracks, spotify):
    figure = visit(tracks).locator("#figure-rows")
    x, y, z = fs.PCA().fit(spotify.iloc[:, 2:]).rows_.coordinates.loc["xanny"].iloc[:3]
    figure.get_by_label("Search").fill("XANNY")
    assert figure.locator("output").inner_text() == "Matches (1) xanny"
    for vertical, value in (("Dim 2 (16.5%)", y), ("Dim 3 (14.4%)", z)):
        figure.get_by_label("Vertical axis").select_option(label=vertical)
        figure.locator(".found").hover()
        tip = figure.locator(".tip").inner_text().replace("−", "-")
        assert "xanny" in tip
        assert "Billie Eilish" in tip
        assert f"{x:.3g} ; {value:.3g}" in tip
        assert vertical in figure.locator("svg text").all_text_contents()
    figure.get_by_label("Horizontal axis").select_option(label="Dim 3 (14.4%)")
    assert figure.get_by_label("Vertical axis").input_value() == "0"


def test_colouring(visit, tracks):
    figure = visit(tracks).locator("#figure-rows")

    def colours(choice):
        figure.get_by_label("Colour by").select_option(label=choice)
        return len(
            set(figure.locator(".point").evaluate_all("all => all.map((p) => p.getAttribute('fill'))"))
        )

    assert figure.locator(".point").count() == 263
    assert (colours("Nothing"), colours("track_artist")) == (1, 10)
    assert min(colours("track_popularity"), colours("cos²"), colours("Contribution (%)")) > 10


def test_zoom_and_keyboard(visit, tracks):
    page = visit(tracks)
    figure = page.locator("#figure-rows")
    figure.get_by_role("button", name="Zoom in").click()
    assert 0 < figure.locator(".point").count() < 263
    figure.locator(".stage").focus()
    page.keyboard.press("0")
    assert figure.locator(".point").count() == 263
    page.keyboard.press("ArrowRight")
    first = figure.locator(".tip strong").inner_text()
    page.keyboard.press("ArrowRight")
    assert figure.locator(".tip strong").inner_text() not in ("", first)


def test_tables_sort_and_everything_downloads(visit, tracks):
    page = visit(tracks)
    table = page.locator("#columns .table").first
    table.get_by_role("button", name="Dim 1").click()
    assert table.locator("tbody th").all_inner_texts()[::7] == ["energy", "acousticness"]
    lines = list(csv.reader(downloaded(page, page.locator("#dimensions [data-csv]").first).splitlines()))
    assert (lines[1][0], float(lines[1][1])) == ("Dim 1", pytest.approx(2.8090242))
    for name in ("scree", "biplot"):
        picture = ElementTree.fromstring(downloaded(page, page.locator(f"#figure-{name} [data-svg]")))
        assert picture.tag == "{http://www.w3.org/2000/svg}svg"
    assert "danceability" in picture.itertext()


@pytest.mark.parametrize("width", [360, 1100])
def test_it_fits_the_screen_and_no_label_overlaps(visit, tracks, width):
    page = visit(tracks, viewport={"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(OVERLAPS) == []


def test_it_reads_with_scripts_off_and_in_print(visit, tracks):
    page = visit(tracks, java_script_enabled=False)
    assert page.locator("#figure-biplot").get_by_text("danceability").is_visible()
    assert page.locator("select:visible, button:visible").count() == 0
    assert page.evaluate(OVERLAPS) == []
    page = visit(tracks)
    page.emulate_media(media="print")
    assert page.locator("select:visible, figure button:visible").count() == 0
    assert page.locator("#figure-rows .point").count() == 263


def test_hostile_labels_stay_text(visit, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(20, 5)) + random.normal(size=(20, 1)), HOSTILE * 4, HOSTILE)
    table["<b>group</b>"] = HOSTILE * 4
    model = fs.HCPC(fs.PCA(supplementary=["<b>group</b>"])).fit(table)
    fs.write_report(model, table, tmp_path / "page.html", title=HOSTILE[0], notes=HOSTILE)
    page = visit(tmp_path / "page.html")
    figure = page.locator("#figure-rows")
    figure.get_by_label("Search").fill("<img")
    figure.locator(".found").last.hover(force=True)
    assert figure.locator(".tip strong").inner_text() == HOSTILE[1]
    assert page.title() == page.locator("h1").inner_text() == HOSTILE[0]
    assert page.evaluate("[window.hacked ?? null, document.images.length]") == [None, 0]
    lines = csv.reader(downloaded(page, page.locator("#columns [data-csv]").first).splitlines())
    assert [line[0] for line in lines][1:] == [name.replace("=1+", "'=1+") for name in HOSTILE]


def test_a_crowd_and_a_single_axis(visit, tmp_path):
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    for count in (1, 3):
        fs.write_report(fs.PCA(count).fit(values), values, tmp_path / "page.html", language="fr")
        figure = visit(tmp_path / "page.html").locator("#figure-rows")
        assert 3_000 <= figure.locator(".point").count() < 4_400
        assert figure.get_by_label("Axe vertical").count() == (count > 1)
    assert figure.locator("image").count() == 1


def test_a_long_table_says_that_it_is_folded_and_downloads_say_what_they_hold(visit, tracks):
    page = visit(tracks)
    table = page.locator("#rows .table").last
    assert table.locator("tbody tr:visible").count() == 15
    table.get_by_role("button", name="Show all 263 lines").click()
    assert table.locator("tbody tr:visible").count() == 263
    assert "↕" in table.locator("thead button").last.evaluate("b => getComputedStyle(b, '::after').content")
    page.locator("#figure-rows").get_by_label("Vertical axis").select_option("2")
    for button, name in (
        ("#dimensions [data-csv]", "tracks-eigenvalues.csv"),
        ("#figure-rows [data-svg]", "tracks-map-of-the-rows-1-3-track-artist.svg"),
    ):
        with page.expect_download() as download:
            page.locator(button).first.click()
        assert download.value.suggested_filename == name


def test_odd_labels_sort_as_numbers_are_read_whole_and_leave_the_svg_sound(visit, tmp_path):
    doses = [10.0, -2.5, 0.25, 0.5, -11.0, 2.0]
    question = "Over the last two weeks, how often have you been bothered by trouble sleeping at night?"
    values = np.random.default_rng(0).normal(size=(6, 3))
    table = pd.DataFrame(values, doses, [question, "a\ufffeb", "c\uffff"])
    fs.write_report(fs.PCA().fit(table), table, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    rows = page.locator("#rows .table").last
    rows.locator("thead button").first.click()
    assert [*map(float, rows.locator("tbody th").all_inner_texts())] == sorted(doses)
    cell = page.locator("#columns tbody th", has_text=question).first
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    assert page.locator("#figure-cos2 title").all_text_contents() == [question]
    for name in ("cos2", "correlation_circle"):
        picture = ElementTree.fromstring(downloaded(page, page.locator(f"#figure-{name} [data-svg]")))
        assert "a\\ufffeb" in picture.itertext()


def test_on_a_phone_type_is_legible_and_a_tables_names_stay_in_view(visit, tracks):
    page = visit(tracks, viewport={"width": 360, "height": 740}, is_mobile=True)
    sizes = page.locator("figure svg text").evaluate_all(
        "all => all.map((text) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot("
        "text.getScreenCTM().a, text.getScreenCTM().b))"
    )
    assert min(sizes) > 8.5
    assert np.quantile(sizes, 0.1) > 9.8
    table = page.locator("#columns .table").first
    expect(table.get_by_text("Scroll sideways")).to_be_visible()
    name = table.locator("tbody th").first
    before = name.bounding_box()["x"]
    assert table.locator(".scroll").evaluate("frame => (frame.scrollLeft = 300) && frame.scrollLeft") == 300
    assert name.bounding_box()["x"] == before


def test_the_spotify_page_is_light(tracks):
    assert tracks.stat().st_size < 600_000
