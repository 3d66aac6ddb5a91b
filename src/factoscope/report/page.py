"""The report: one HTML file that needs no server and no network."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from itertools import takewhile
from numbers import Real
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from factoscope import __version__
from factoscope.aliases import Label, TableLike
from factoscope.choices import Language
from factoscope.errors import require_choice
from factoscope.interpret.observations import Observations
from factoscope.messages import LANGUAGES, say
from factoscope.model.account import Section
from factoscope.model.interface import HoldsModel, Model, require_model
from factoscope.narrative.evidence import Evidence
from factoscope.narrative.python_code import report_code
from factoscope.narrative.whole_account import by_heading, set_aside_notes, whole_account
from factoscope.output import PathLike, replacing
from factoscope.plot.cluster_charts import cluster_colours
from factoscope.plot.colouring import Colouring, grouping, shading
from factoscope.plot.density import MOST_DOTS
from factoscope.plot.maps import Map
from factoscope.plot.planes import MEASURES, resolve_colouring
from factoscope.plot.plates import Plate, plates
from factoscope.report import interactive, svg
from factoscope.summary import Listing, label_text
from factoscope.tables.correlation import Correlation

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


def write_report(
    model: Model | HoldsModel,
    data: TableLike | Correlation | None,
    path: PathLike,
    language: Language = "en",
    *,
    title: str | None = None,
    code: str | None = None,
    notes: Sequence[str] = (),
    set_aside: Mapping[Label, str] | None = None,
    sampled_from: int | None = None,
) -> None:
    """Write a fitted model's findings, figures, tables and methods as one HTML file.

    Parameters
    ----------
    model : any fitted analysis or clustering, or what `analyze` gives.
    data : the table or the `Correlation` that was fitted. A model that holds no rows places these.
    language : "en" or "fr".
    title : the page's heading, in place of the method's name.
    code : the Python that reproduces the analysis. By default it is built from the model's parameters.
    notes : remarks to show beside the model's own.
    set_aside : the columns that were left out beforehand, each with the reason.
    sampled_from : the number of rows in the whole table, if `data` is a sample of it.

    Examples
    --------
    >>> import factoscope as fs
    >>> health = fs.read_table("examples/maternal.csv")
    >>> path = getfixture("tmp_path") / "health.html"
    >>> fs.write_report(fs.PCA().fit(health), health, path, language="fr")
    >>> "Analyse en composantes principales" in path.read_text(encoding="utf-8")
    True
    """
    require_choice("language", language, LANGUAGES)
    seen = Observations.of(require_model(model, "write_report"), data, sampled_from)
    remarks = [*set_aside_notes(set_aside or {}), *([notes] if isinstance(notes, str) else notes)]
    account = whole_account(Evidence(seen), remarks)
    writer, method = _Writer(seen, language), account.title
    paragraph = " ".join(map(writer.text, account.methods))
    body = [*account.sections, Section("methods", [paragraph], say("Methods"))]
    environment = Environment(
        loader=PackageLoader("factoscope.report", "assets"),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template("page.html").render(
        language=language,
        version=__version__,
        title=writer.text(title or method),
        subtitle=writer.text(method) if title else "",
        words={name: writer.text(word) for name, word in _WORDS.items()},
        findings=[
            (writer.text(topic), [*map(writer.text, told)]) for topic, told in by_heading(account).items()
        ],
        sections=[each for each in map(writer.section, body) if any(each[part] for part in _BODY)],
        code=code or report_code(seen.model, data, language),
        styles=_assets("page.css"),
        scripts=_scripts(),
        settings=writer.maps.shared(),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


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

    def __init__(self, seen: Observations, language: str) -> None:
        self._seen, self._language = seen, language
        self.maps = interactive.LiveMaps(language, seen.sampled_from if seen.is_sample else None)

    def text(self, message: Any) -> str:
        return label_text(message, self._language)

    def section(self, section: Section) -> dict[str, Any]:
        parts = list(section.shown("report"))
        listings = [part for part in parts if isinstance(part, Listing)]
        leading = list(takewhile(lambda part: isinstance(part, str), parts))
        return {
            "name": section.name,
            "heading": self.text(section.heading),
            "paragraphs": [*map(self.text, leading)],
            "remarks": [self.text(part) for part in parts[len(leading) :] if isinstance(part, str)],
            "pictures": [self._picture(plate) for plate in plates(section.charts, self._seen)],
            "grids": [*map(self._grid, listings)],
        }

    def _grid(self, listing: Listing) -> dict[str, Any]:
        header, *lines = listing.cells(self._language)
        values = listing.frame.head(listing.most_rows).to_numpy(object)

        def number(value: Any) -> str:
            return format(value, ".8g") if isinstance(value, Real) and np.isfinite(float(value)) else ""

        rows = [
            (label, list(zip(texts, map(number, own), strict=True)))
            for (label, *texts), own in zip(lines, values, strict=True)
        ]
        caption, total = listing.caption, len(listing.frame)
        if len(rows) < total:
            caption = say(
                "{title} (first {shown:,} of {total:,})", title=caption, shown=len(rows), total=total
            )
        return {
            "caption": self.text(caption),
            "header": header,
            "rows": rows,
            "unfold": self.text(say("Show all {count:,} lines", count=len(rows)))
            * (len(rows) > _LINES_IN_VIEW),
        }

    def _picture(self, plate: Plate) -> dict[str, Any]:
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
        options = self._colourings(chart)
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

    def _colourings(self, chart: Map) -> list[Any]:
        subject, seen = chart.series[0], self._seen
        index = subject.whole[0] if subject.whole else subject.index
        options: list[Any] = [] if chart.color is None or isinstance(chart.color, str) else [chart.color]
        if seen.cloud is not None and index is seen.rows.index:
            options += [each for each in self._of_rows if not options or each.title != options[0].title]
        options = [resolve_colouring(chart, [0], each) for each in options]
        measures = {"cos2": subject.cos2, "contribution": subject.contributions}
        return options + [name for name, table in measures.items() if table is not None]

    @cached_property
    def _of_rows(self) -> list[Colouring]:
        seen = self._seen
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
