"""The report: one HTML file that needs no server and no network."""

import re
from importlib.resources import files
from itertools import starmap, takewhile
from numbers import Real
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from factoscope import __version__
from factoscope.interpret.observations import Observations
from factoscope.messages import say
from factoscope.model.account import Section
from factoscope.narrative.whole_report import Report
from factoscope.plot.cluster_charts import cluster_colours
from factoscope.plot.colouring import Colouring, grouping, shading
from factoscope.plot.density import MOST_DOTS
from factoscope.plot.maps import Map
from factoscope.plot.planes import MEASURES, resolve_colouring
from factoscope.plot.plates import Plate, plates
from factoscope.report import interactive, svg
from factoscope.summary import Listing

_MOST_COLOURINGS, _MOST_COLOURINGS_OF_A_CROWD = 60, 15  # of each kind of column
_LINES_IN_VIEW = 15
_BODY = ("paragraphs", "pictures", "grids")
_PHONE = 295  # points across, at which a figure's type is 10 pixels high on a small phone
_SCRIPTS = (
    "settings",
    "drawing",
    "labels",
    "shade",
    "search",
    "details",
    "gestures",
    "maps",
    "tables",
    "downloads",
)
_WORDS = {
    "findings": say("Findings"),
    "contents": say("Contents"),
    "horizontal": say("Horizontal axis"),
    "vertical": say("Vertical axis"),
    "colour": say("Colour by"),
    "plain": say("Nothing"),
    "search": say("Search"),
    "zoom_in": say("Zoom in"),
    "zoom_out": say("Zoom out"),
    "reset": say("Whole map"),
    "svg": say("Download SVG"),
    "csv": say("Download CSV"),
    "keyboard": say(
        "Map. The left and right arrows go from point to point, + and − zoom, and Shift with an arrow pans."
    ),
    "sort": say("Sort by this column"),
    "sideways": say("Scroll sideways to see the rest."),
    "fold": say("Show fewer lines"),
    "unprinted": say("Only the first 60 lines are printed."),
    "footer": say("Written by factoscope {version}.", version=__version__),
}


def html_page(report: Report) -> str:
    writer, text = _Writer(report), report.text
    body = [*report.sections(), (Section("methods", [report.methods_paragraph()], say("Methods")), None)]
    environment = Environment(
        loader=PackageLoader("factoscope.report", "assets"),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html").render(
        language=report.language,
        version=__version__,
        title=text(report.title or report.method),
        subtitle=text(report.method) if report.title else "",
        words={name: text(word) for name, word in _WORDS.items()},
        findings=[(text(topic), [*map(text, told)]) for topic, told in report.opening().items()],
        sections=[each for each in starmap(writer.section, body) if any(each[part] for part in _BODY)],
        code=report.code,
        styles=_assets("page.css"),
        scripts=_scripts(),
        settings=writer.maps.shared(),
    )


def _assets(*names: str) -> Markup:
    return Markup(
        "\n".join((files("factoscope.report") / "assets" / name).read_text("utf-8") for name in names)
    )


def _scripts() -> Markup:
    """The modules as one, each after those that it imports, since a single file can import nothing."""
    modules = str(_assets(*(f"{name}.js" for name in _SCRIPTS)))
    return Markup(re.sub(r"^import [^;]*;\n", "", modules, flags=re.MULTILINE))


class _Writer:
    """Turns sections into the plain values that the template lays out, in one language."""

    def __init__(self, report: Report) -> None:
        self._report, self._language, self.text = report, report.language, report.text
        samples = (each.seen.sampled_from for each in report.chapters if each.seen and each.seen.is_sample)
        self.maps = interactive.LiveMaps(report.language, next(samples, None))
        self._row_colourings: dict[int, list[Colouring]] = {}

    def section(self, section: Section, seen: Observations | None) -> dict[str, object]:
        parts = self._report.parts(section, "report")
        listings = [part for part in parts if isinstance(part, Listing)]
        leading = list(takewhile(lambda part: isinstance(part, str), parts))
        return {
            "name": section.name,
            "heading": self.text(section.heading),
            "paragraphs": [*map(self.text, leading)],
            "remarks": [self.text(part) for part in parts[len(leading) :] if isinstance(part, str)],
            "pictures": [self._picture(plate, seen) for plate in plates(section.charts, seen)]
            if seen
            else [],
            "grids": [*map(self._grid, listings)],
        }

    def _grid(self, listing: Listing) -> dict[str, object]:
        header, *lines = listing.cells(self._language)
        values = listing.frame.head(listing.most_rows).to_numpy(object)

        def number(value: object) -> str:
            return format(value, ".8g") if isinstance(value, Real) and np.isfinite(float(value)) else ""

        rows = [
            (label, list(zip(texts, map(number, own), strict=True)))
            for (label, *texts), own in zip(lines, values, strict=True)
        ]
        return {
            "caption": self.text(listing.whole_caption()),
            "header": header,
            "rows": rows,
            "unfold": self.text(say("Show all {count:,} lines", count=len(rows)))
            * (len(rows) > _LINES_IN_VIEW),
        }

    def _picture(self, plate: Plate, seen: Observations) -> dict[str, object]:
        scene = plate.scene()
        markup, width = svg.render(scene, self._language)
        picture = {
            "name": plate.name,
            "svg": Markup(markup),
            "width": width,
            "caption": self.text(plate.caption),
            "live": None,
            "narrow": None,
        }
        if not isinstance(chart := plate.figure, Map) or chart.frame == "raw":
            if narrow := svg.narrowed(scene, width, _PHONE):
                markup, width = svg.render(narrow, self._language)
                picture["narrow"] = {"svg": Markup(markup), "width": width}
            return picture
        if (count := len(chart.series[0])) > MOST_DOTS:
            crowd = say(
                "The shading counts {count:,} points. The dots are a random sample of them, and those "
                "that lie farthest out on this plane.",
                count=count,
            )
            picture["caption"] = f"{picture['caption']} {self.text(crowd)}"
        options = self._colourings(chart, seen)
        titles = [MEASURES[each] if isinstance(each, str) else each.title for each in options]
        return picture | {
            "live": self.maps.describe(chart, options),
            "colourings": [*map(self.text, titles)],
            "chosen": options.index(chart.color)
            if isinstance(chart.color, str)
            else None
            if chart.color is None
            else 0,
        }

    def _colourings(self, chart: Map, seen: Observations) -> list[Any]:
        subject = chart.series[0]
        index = subject.whole[0] if subject.whole else subject.index
        options: list[Any] = [] if chart.color is None or isinstance(chart.color, str) else [chart.color]
        if seen.cloud is not None and index is seen.rows.index:
            if id(seen) not in self._row_colourings:
                self._row_colourings[id(seen)] = _of_rows(seen)
            own = self._row_colourings[id(seen)]
            options += [each for each in own if not options or each.title != options[0].title]
        options = [resolve_colouring(chart, [0], each) for each in options]
        measures = {"cos2": subject.cos2, "contribution": subject.contributions}
        return options + [name for name, table in measures.items() if table is not None]


def _of_rows(seen: Observations) -> list[Colouring]:
    most = _MOST_COLOURINGS if len(seen.rows.index) <= MOST_DOTS else _MOST_COLOURINGS_OF_A_CROWD
    found: list[Colouring] = [] if seen.clusters is None else [cluster_colours(seen)]
    names = [*seen.supplementary("categorical"), *seen.typed("categorical", active=True)]
    found += [grouping(name, seen.column(name)) for name in names[:most]]
    columns = map(seen.column, seen.supplementary("numeric")[:most])
    return found + [
        shading(column.name, column.to_numpy(float, na_value=np.nan))
        for column in columns
        if column.dtype.kind in "fiub"
    ]
