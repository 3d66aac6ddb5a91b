"""A study: a fitted model, with the account of how it came about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

import factoscope
from factoscope.choices import Language
from factoscope.interpret import DimensionChoice, choose_dimensions
from factoscope.messages import listed, say
from factoscope.model.account import Finding
from factoscope.model.interface import HoldsModel, Model, Subject
from factoscope.model.ordination import Ordination
from factoscope.model.state import State, Stored
from factoscope.narrative.whole_account import findings_of
from factoscope.narrative.whole_report import column_labels
from factoscope.summary import Bullets, Code, Definitions, Heading, Listing, Part, Summary, note_lines
from factoscope.workflow.column_roles import Roles

if TYPE_CHECKING:
    from factoscope.clusters import HCPC
    from factoscope.report.reporting import InlineReport


@dataclass(frozen=True, eq=False, repr=False)
class Study(HoldsModel):
    """What `analyze` gives. The model's own results, such as `eigenvalues_`, can be read from it.

    Attributes
    ----------
    method : "pca", "mca", "famd", …
    model : the fitted estimator.
    roles : the `active`, `supplementary` and `left_out` columns.
    code : the Python that repeats the run.
    reason : why this method, if it was chosen for the user.
    clusters : the `HCPC`, if clusters were asked for.
    data : the rows and the columns that were analysed, if they were in memory. A pickle leaves them out.
    before, after : what else the study did, such as a screening of the answers or a permutation test.

    Examples
    --------
    >>> import factoscope as fs
    >>> print(fs.analyze(fs.read_table("examples/penguins.csv")).findings[0])
    3 axes are larger than chance would give, with 84% of the inertia.
    """

    method: str
    model: Ordination
    roles: Roles
    code: str
    reason: str | None = None
    advice: Sequence[Code] = ()
    table_notes: Sequence[str] = ()
    clusters: "HCPC | None" = None
    preamble: Sequence[Part] = ()
    data: pd.DataFrame | None = None
    before: Sequence[Subject] = ()
    after: Sequence[Subject] = ()

    @cached_property
    def dimensions(self) -> DimensionChoice:
        """What `choose_dimensions` finds."""
        return choose_dimensions(self.model)

    @cached_property
    def findings(self) -> list[Finding]:
        """What `fs.findings` gives."""
        return [finding for subject in self.subjects() for finding in findings_of(subject)]

    @property
    def recommended(self) -> int:
        """The number of axes that stand out from chance."""
        return int(self.model.chance().recommendation.count)

    @property
    def suggestions(self) -> list[str]:
        """Other commands that may suit the table."""
        return [say("{reason} {command}", reason=each.caption, command=each.text) for each in self.advice]

    @property
    def notes(self) -> list[str]:
        """Those on the table, on the model and on all else that was done."""
        others = (note for each in (*self.before, *self.after) for note in each.told.account().notes)
        own = [*self.table_notes, *self.model.notes_, *(self.clusters.notes_ if self.clusters else ())]
        return list(dict.fromkeys([*own, *others]))

    def whole_model(self) -> Model:
        return self.clusters or self.model

    def subjects(self) -> list[Subject]:
        return [*self.before, Subject(self.whole_model(), self.data), *self.after]

    def report(self, language: Language = "en") -> "InlineReport":
        """The interactive report, for a notebook to show."""
        return factoscope.show_report(self, None, language)

    def summary(self, language: Language = "en", **options: float) -> Summary:
        """Each column's role, the results, the findings and the notes. Each sentence is said once."""
        own, told = self.model.summary(language, **options), [finding.text for finding in self.findings]
        results = [*_parts_of(self.before, language), *[Heading(own.heading)] * bool(self.before), *own.parts]
        results += _parts_of([*map(Subject, filter(None, [self.clusters])), *self.after], language)
        labels = column_labels(self.subjects())
        results = [part.labelled(labels) if isinstance(part, Listing) else part for part in results]
        elsewhere = {*told, *note_lines(self.notes), *self.model.column_sentences()}
        parts = [
            *filter(None, [self.reason]),
            self._roles(),
            *self.preamble,
            *(part for part in results if not isinstance(part, str) or part not in elsewhere),
            *[Bullets(say("Findings"), tuple(told))] * bool(told),
            *note_lines(note for note in self.notes if note not in told),
        ]
        if self.reason is not None:
            parts.append(say("Recommended number of dimensions: {count}.", count=self.recommended))
            parts += [*self.advice, Code(say("To repeat this in Python:"), self.code)]
        return Summary(own.heading, parts, language)

    def __getattr__(self, name: str) -> Stored:
        if name.startswith("_") or name == "model":
            raise AttributeError(name)
        return getattr(self.model, name)

    def __getstate__(self) -> State:
        return vars(self) | {
            "findings": self.findings,
            "data": None,
            "after": [Subject(each.told) for each in self.after],
        }

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _roles(self) -> Definitions:
        unused = set(self.roles.active) - set(self.model.source_columns())
        groups = self.roles.by_role(self.model.column_types_.to_dict(), unused)
        return Definitions(
            say("Roles of the columns"),
            tuple((role, listed(names, most=60)) for role, names in groups.items()),
        )


def _parts_of(subjects: Sequence[Subject], language: Language) -> Iterator[Part]:
    """Their findings are left to the study's own list."""
    for summary in (each.told.summary(language) for each in subjects):
        yield Heading(summary.heading)
        yield from (part for part in summary.parts if not isinstance(part, Bullets))
