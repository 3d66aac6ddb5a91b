"""A study: a fitted model, with the account of how it came about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from factoscope.choices import Language
from factoscope.interpret import DimensionChoice, choose_dimensions
from factoscope.interpret.observations import Observations
from factoscope.messages import listed, say
from factoscope.model.account import Finding
from factoscope.model.interface import HoldsModel, Model
from factoscope.model.ordination import Ordination
from factoscope.model.state import State, Stored
from factoscope.narrative.evidence import Evidence
from factoscope.narrative.whole_account import all_findings
from factoscope.summary import Bullets, Code, Definitions, Part, Summary, note_lines
from factoscope.workflow.column_roles import Roles

if TYPE_CHECKING:
    from factoscope.clusters import HCPC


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

    @cached_property
    def dimensions(self) -> DimensionChoice:
        """What `choose_dimensions` finds."""
        return choose_dimensions(self.model)

    @cached_property
    def findings(self) -> list[Finding]:
        """What `fs.findings` gives."""
        return all_findings(Evidence(Observations(self.whole_model(), self.data)))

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
        """Those on the table, on the model and on the clusters."""
        return [*self.table_notes, *self.model.notes_, *(self.clusters.notes_ if self.clusters else ())]

    def whole_model(self) -> Model:
        return self.clusters or self.model

    def summary(self, language: Language = "en", **options: float) -> Summary:
        """Each column's role, the results, the findings and the notes. Each sentence is said once."""
        own, told = self.model.summary(language, **options), [finding.text for finding in self.findings]
        results = list(own.parts)
        if self.clusters:
            results += [self.clusters.title, *self.clusters.summary(language).parts]
        elsewhere = {*told, *note_lines(self.notes), *self.model.column_sentences()}
        parts = [
            *filter(None, [self.reason]),
            self._roles(),
            *self.preamble,
            *(part for part in results if not isinstance(part, str) or part not in elsewhere),
            *[Bullets(say("Findings"), tuple(told))] * bool(told),
            *note_lines(note for note in dict.fromkeys(self.notes) if note not in told),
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
        return vars(self) | {"findings": self.findings, "data": None}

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
