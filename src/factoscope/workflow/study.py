"""A study: a fitted model, with the account of how it came about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from factoscope.aliases import Label
from factoscope.messages import listed, say
from factoscope.summary import Code, Definitions, Part, Summary, note_lines
from factoscope.workflow.column_roles import Roles

if TYPE_CHECKING:
    from factoscope.clusters import HCPC

# A fitted estimator. They have no common type yet.
Model: TypeAlias = Any


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """An analysis and its account. The model's own results, such as `eigenvalues_`, can be read from it.

    Attributes
    ----------
    method : "pca", "mca", "famd", …
    model : the fitted estimator.
    roles : the `active`, `supplementary` and `left_out` columns.
    code : the Python that repeats the run.
    reason : why this method, if it was chosen for the user.
    """

    method: str
    model: Model
    roles: Roles
    code: str
    reason: str | None = None
    advice: Sequence[Code] = ()
    table_notes: Sequence[str] = ()
    clusters: "HCPC | None" = None
    preamble: Sequence[Part] = ()

    @cached_property
    def dimensions(self) -> Any:
        """What `choose_dimensions` finds."""
        from factoscope.interpret import choose_dimensions

        return choose_dimensions(self.model)

    @property
    def recommended(self) -> int:
        """The number of axes worth reading."""
        return int(self.dimensions.recommended)

    @property
    def suggestions(self) -> list[str]:
        """Other commands that may suit the table."""
        return [say("{reason} {command}", reason=each.caption, command=each.text) for each in self.advice]

    @property
    def notes(self) -> list[str]:
        """Those on the table, on the model and on the clusters."""
        return [*self.table_notes, *self.model.notes_, *(self.clusters.notes_ if self.clusters else ())]

    def summary(self, language: str = "en", **options: float) -> Summary:
        """Each column's role, the model's summary, and for a chosen method the advice and the code."""
        own = self.model.summary(language, **options)
        parts = [*self._role_lines(), *self.preamble, *own.parts, *note_lines(self.table_notes)]
        if self.reason is not None:
            verdict = say(
                "Recommended number of dimensions: {count}. {reason}",
                count=self.recommended,
                reason=self.dimensions.reason,
            )
            parts = [self.reason, *parts, verdict, *self.advice]
        if self.clusters:
            parts += [self.clusters.title, *self.clusters.summary(language).parts]
        if self.reason is not None:
            parts.append(Code(say("To repeat this in Python:"), self.code))
        return Summary(own.heading, parts, language)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":
            raise AttributeError(name)
        return getattr(self.model, name)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _role_lines(self) -> list[Part]:
        used = set(active_columns(self.model))
        types = dict(getattr(self.model, "column_types_", pd.Series()).items())
        groups = self.roles.by_role(types, unused=set(self.roles.active) - used)
        return [
            Definitions(
                say("Roles of the columns"),
                tuple((role, listed(names, most=60)) for role, names in groups.items()),
            )
        ]


def active_columns(model: Model) -> list[Label]:
    """The table's columns that shaped the result."""
    if not hasattr(model, "active_columns_"):
        return list(model.loadings_.index)
    return getattr(model, "crossed_columns_", None) or list(model.active_columns_)
