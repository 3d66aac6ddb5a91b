"""A fitted model says what it has, so that no tool needs to ask what it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

import pandas as pd

import factoscope
from factoscope.aliases import Plain, TableLike
from factoscope.choices import Language
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.account import Account, Finding, Section, merged, tables_of
from factoscope.model.chance import Chance
from factoscope.model.clouds import Cloud
from factoscope.model.estimator import Estimator
from factoscope.summary import Summary
from factoscope.tables.correlation import Correlation

if TYPE_CHECKING:
    from factoscope.clusters.hcpc import HCPC
    from factoscope.model.ordination import Ordination
    from factoscope.report.reporting import InlineReport


class Model(Estimator):
    """What every tool may rely on: `clouds`, `chance`, `account` and `to_state`.

    A method builds its account by extending `overview`, `sections`, `own_findings`, `method_sentences` and
    `key_figures`. `data` is always the table that was fitted, or None.
    """

    title: ClassVar[str]

    def ordination(self) -> "Ordination":
        """The model whose axes the rows lie on: this one, or the one under its clusters."""
        raise NotImplementedError

    def clustering(self) -> "HCPC | None":
        return None

    def clouds(self) -> Mapping[str, Cloud]:
        """Those that are not empty, by name: `rows`, `columns`, `categories`, `groups`, …"""
        return self.ordination().clouds()

    def chance(self) -> Chance:
        """The eigenvalues, and what they would be without structure."""
        return self.ordination().chance()

    def account(self, data: TableLike | None = None) -> Account:
        """The model's tables, figures, findings and methods paragraph, as data."""
        return Account(
            self.title,
            tuple(self.overview()),
            merged(self.sections(data)),
            tuple(self.own_findings(data)),
            tuple(self.method_sentences()),
            tuple(self.notes_),
        )

    def summary(self, language: Language = "en") -> Summary:
        """The main results, as text that also renders as HTML in a notebook."""
        brief = Account(self.title, tuple(self.overview()), merged(self.sections(None)), notes=self.notes_)
        return brief.summary(language)

    def report(self, data: TableLike | None = None, language: Language = "en") -> "InlineReport":
        """The interactive report, for a notebook to show. `data` is the table that was fitted."""
        return factoscope.show_report(self, data, language)

    def with_rows_from_one(self) -> Self:
        """The same model, in which the fitted rows' numbers are one more."""
        raise NotImplementedError

    def result_table(self, name: str, data: TableLike | None = None) -> pd.DataFrame | None:
        """One table of the account, or None if it has none of that name."""
        found = tables_of(self.sections(data)).get(name)
        return None if found is None else found.build()

    def reoriented(self, signs: Floats, names: Sequence[str]) -> "Model":
        """A copy whose axes are multiplied by `signs` and go by `names`, where those are not empty."""
        raise NotImplementedError

    def overview(self) -> Iterable[str]:
        """Sentences on what was analysed."""
        return ()

    def sections(self, data: TableLike | None) -> Iterable[Section]:
        """The tables and the figures. Sections of one name are joined. Nothing should be computed yet."""
        return ()

    def own_findings(self, data: TableLike | None) -> Iterable[Finding]:
        """What only this method can say. On their topics, these replace the general findings."""
        return ()

    def method_sentences(self) -> Iterable[str]:
        """Those of a paper's methods paragraph."""
        return ()

    def key_figures(self) -> dict[str, Plain]:
        """The main results by name, for JSON."""
        return {}


class Result:
    """What a tool gives where it has an account of its own, but no axes."""

    def account(self, data: TableLike | None = None) -> Account:
        """The tables, the findings and the methods paragraph, as data."""
        raise NotImplementedError

    def summary(self, language: Language = "en") -> Summary:
        """The tables and the findings, as text that also renders as HTML in a notebook."""
        return self.account().summary(language)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


@dataclass(frozen=True)
class Subject:
    """A model or a result, with the rows that it is about."""

    told: Model | Result
    data: "TableLike | Correlation | None" = None


class HoldsModel:
    """A study, which tools take in place of its model."""

    def whole_model(self) -> Model:
        raise NotImplementedError

    def subjects(self) -> list[Subject]:
        """The model, and whatever the study did before and after it."""
        return [Subject(self.whole_model())]


Reportable: TypeAlias = Model | Result | HoldsModel | Sequence[Model | Result | HoldsModel]


def subjects_in(given: object, data: "TableLike | Correlation | None", tool: str) -> list[Subject]:
    """Those of a model, a result, a study, or a list of them."""
    if isinstance(given, list | tuple) and given:
        return [subject for each in given for subject in subjects_in(each, data, tool)]
    if isinstance(given, HoldsModel):
        model = given.whole_model()
        return [
            Subject(model, data) if each.told is model and data is not None else each
            for each in given.subjects()
        ]
    return [Subject(given if isinstance(given, Result) else require_model(given, tool), data)]


def require_estimator(given: object, tool: str) -> Estimator:
    """A fitted estimator, or the model of a study."""
    model = given.whole_model() if isinstance(given, HoldsModel) else given
    if not isinstance(model, Estimator):
        raise DataError(
            say(
                "{tool} takes a fitted model, such as PCA().fit(data), not a {name}.",
                tool=tool,
                name=type(model).__name__,
            )
        )
    model.require_fitted()
    return model


def require_model(given: object, tool: str) -> Model:
    if not isinstance(model := require_estimator(given, tool), Model):
        raise DataError(
            say(
                "{tool} takes a model with axes, such as PCA().fit(data), not a {name}.",
                tool=tool,
                name=type(model).__name__,
            )
        )
    return model
