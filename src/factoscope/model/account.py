"""What a fitted model has to tell, as data. Every output renders it, and none names a method."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from factoscope.aliases import Label
from factoscope.choices import Language
from factoscope.messages import say
from factoscope.model.clouds import Cloud
from factoscope.model.listings import MOST_LINES, Output, cloud_frame, cloud_listing, worded
from factoscope.summary import Bullets, Listing, Summary, note_lines

# In the order in which a statistician would speak of them.
TOPICS = {
    "table": say("The table"),
    "adequacy": say("Adequacy"),
    "test": say("Overall result"),
    "dimensions": say("Dimensions"),
    "rates": say("Dimensions"),
    "association": say("Associations"),
    "classes": say("Classes"),
    "axis": say("Axes"),
    "factor": say("Factors"),
    "groups": say("Groups of columns"),
    "agreement": say("Groups of columns"),
    "link": say("Links"),
    "traits": say("Links"),
    "unlinked": say("Links"),
    "fit": say("Fit"),
    "scale": say("Scales"),
    "structure": say("Clusters"),
    "clusters": say("Clusters"),
    "outliers": say("Outliers"),
    "no_outliers": say("Outliers"),
}
# The usual sections, in their order. A method's own come before the rows.
HEADINGS = {
    "adequacy": say("Adequacy"),
    "dimensions": say("Dimensions"),
    "columns": say("Variables"),
    "groups": say("Groups of columns"),
    "": "",
    "rows": say("The rows"),
    "clusters": say("Clusters"),
}

Shown = str | Listing


@dataclass(frozen=True)
class Finding:
    """One sentence that the numbers bear out.

    Attributes
    ----------
    text : the sentence.
    topic : what it is about, such as "dimensions", "axis", "link", "association", "clusters" or "outliers".
    axis : the axis that it speaks of, such as "Dim 2", or None.
    subjects : the columns, levels, groups or rows that it names.
    """

    text: str
    topic: str
    axis: str | None = None
    subjects: tuple[Label, ...] = ()

    def __str__(self) -> str:
        return str(self.text)


@dataclass(frozen=True)
class ResultTable:
    """A table that is built only when an output asks for it. `name` is that of its file or its sheet.

    With a caption it is also in the report, and if it is `brief`, in the summary too.
    """

    name: str
    build: Callable[[], pd.DataFrame]
    caption: str = ""
    brief: bool = False
    decimals: int = 3

    def shown(self, output: Output) -> Iterator[Shown]:
        if self.caption and (self.brief or output != "summary") and len(table := self.build()):
            if output == "summary":
                yield Listing(self.caption, worded(table.iloc[:, :10]), self.decimals, 10)
            else:
                yield Listing(self.caption, worded(table), self.decimals, MOST_LINES)


@dataclass(frozen=True)
class CloudTable:
    """A cloud's coordinates and measures: whole in a file, and for its first axes on a page."""

    name: str
    cloud: Cloud
    brief: bool = True

    def build(self) -> pd.DataFrame:
        return cloud_frame(self.cloud)

    def shown(self, output: Output) -> Iterator[Shown]:
        if len(self.cloud.axes) and (self.brief or output == "report"):
            yield cloud_listing(self.cloud, output)


@dataclass(frozen=True)
class Passage:
    """Paragraphs and tables that are worded only when they are shown, perhaps `only` in some outputs."""

    write: Callable[[], Iterable[Shown]]
    only: Literal["summary", "report"] | None = None

    def shown(self, output: Output) -> Iterator[Shown]:
        if self.only in (None, "report" if output == "paper" else output):
            yield from self.write()


@dataclass(frozen=True)
class Chart:
    """A figure, as the name of a drawing in `plot.plates`, with that drawing's options.

    It is left out where it needs rows that are not at hand. `file` is its name, if not the drawing's.
    A `minor` one is left out of a paper.
    """

    drawing: str
    caption: str = ""
    options: Mapping[str, str | float] = field(default_factory=dict)
    file: str = ""
    minor: bool = False

    @property
    def name(self) -> str:
        return self.file or self.drawing


Entry = str | ResultTable | CloudTable | Passage | Chart


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and figures. A section that is not among the usual ones needs a `heading`."""

    name: str
    entries: Sequence[Entry]
    heading: str = ""

    def shown(self, output: Output) -> Iterator[Shown]:
        """The paragraphs and the tables."""
        for entry in self.entries:
            if isinstance(entry, str):
                yield entry
            elif not isinstance(entry, Chart):
                yield from entry.shown(output)

    @property
    def charts(self) -> list[Chart]:
        return [entry for entry in self.entries if isinstance(entry, Chart)]


@dataclass(frozen=True)
class Account:
    """A fitted model's tables, figures, findings and methods paragraph.

    Attributes
    ----------
    title : the method's name.
    overview : sentences on what was analysed.
    sections : the tables and the figures.
    findings : sentences on what was found.
    methods : the sentences of a paper's methods paragraph.
    notes : what was set aside, repaired or found doubtful.
    """

    title: str
    overview: Sequence[str] = ()
    sections: Sequence[Section] = ()
    findings: Sequence[Finding] = ()
    methods: Sequence[str] = ()
    notes: Sequence[str] = ()

    def joined(self, other: "Account") -> "Account":
        """This account and then another, under this title. Nothing is said twice."""
        return Account(
            self.title,
            tuple(dict.fromkeys([*self.overview, *other.overview])),
            merged([*self.sections, *other.sections]),
            (*self.findings, *other.findings),
            tuple(dict.fromkeys([*self.methods, *other.methods])),
            tuple(dict.fromkeys([*self.notes, *other.notes])),
        )

    def summary(self, language: Language = "en") -> Summary:
        """The overview, the brief results and the findings."""
        told = tuple(finding.text for finding in self.findings)
        shown = (part for section in self.sections for part in section.shown("summary"))
        results = [part for part in shown if not (isinstance(part, str) and part in told)]
        said = {*told, *(part for part in results if isinstance(part, str))}
        notes = note_lines(note for note in self.notes if note not in said)
        findings = [Bullets(say("Findings"), told)] * bool(told)
        return Summary(self.title, [*self.overview, *results, *findings, *notes], language)


def merged(sections: Iterable[Section]) -> tuple[Section, ...]:
    """One section of each name, each with a heading, in the usual order."""
    found: dict[str, Section] = {}
    for section in sections:
        before = found.get(section.name) or Section(
            section.name, (), HEADINGS.get(section.name, section.name)
        )
        found[section.name] = replace(
            before, entries=(*before.entries, *section.entries), heading=section.heading or before.heading
        )
    order = list(HEADINGS)
    return tuple(sorted(found.values(), key=lambda each: order.index(each.name * (each.name in HEADINGS))))


def tables_of(sections: Iterable[Section]) -> dict[str, ResultTable | CloudTable]:
    """By name. None is built yet."""
    entries = (entry for section in sections for entry in section.entries)
    return {entry.name: entry for entry in entries if isinstance(entry, ResultTable | CloudTable)}
