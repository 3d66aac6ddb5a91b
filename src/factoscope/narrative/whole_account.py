"""A model's own account, completed with what the general tools find in any model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from factoscope.aliases import TableLike
from factoscope.choices import Language
from factoscope.errors import require_choice
from factoscope.interpret.observations import Observations
from factoscope.interpret.traits import trait_table
from factoscope.messages import LANGUAGES, say, translate
from factoscope.model.account import TOPICS, Account, CloudTable, Finding, Passage, Section, Shown, tables_of
from factoscope.model.interface import HoldsModel, Model, Result, Subject, subjects_in
from factoscope.model.listings import MOST_LINES
from factoscope.narrative.dimension_findings import axis_findings, dimension_findings
from factoscope.narrative.evidence import Evidence
from factoscope.narrative.link_findings import link_findings
from factoscope.narrative.outlier_findings import outlier_findings
from factoscope.narrative.table_findings import table_findings
from factoscope.summary import Listing
from factoscope.tables.correlation import Correlation

# Each general finding, with the topics on which a method's own findings replace it.
_GENERAL = (
    (table_findings, {"table"}),
    (dimension_findings, {"dimensions"}),
    (axis_findings, {"axis", "factor"}),
    (link_findings, {"link"}),
    (outlier_findings, {"outliers"}),
)


def findings(
    model: Model | Result | HoldsModel, data: TableLike | Correlation | None = None, language: Language = "en"
) -> list[Finding]:
    """What a fitted model found, in sentences, the most important first.

    Each has a `text`, a `topic`, the `axis` that it speaks of or None, and the `subjects` that it names.
    `data` is the table that was fitted. It adds what only the rows can tell, such as what sets a group apart.

    >>> import factoscope as fs
    >>> birds = fs.read_table("examples/penguins.csv")
    >>> pca = fs.PCA(supplementary=["species", "island", "sex"]).fit(birds)
    >>> [(found.subjects[0], found.axis) for found in fs.findings(pca) if found.topic == "link"]
    [('species', 'Dim 1'), ('island', 'Dim 1'), ('sex', 'Dim 2')]
    """
    require_choice("language", language, LANGUAGES)
    told = [finding for subject in subjects_in(model, data, "findings") for finding in findings_of(subject)]
    return [replace(finding, text=translate(finding.text, language)) for finding in told]


def findings_of(subject: Subject) -> Sequence[Finding]:
    if isinstance(subject.told, Result):
        return subject.told.account().findings
    return all_findings(Evidence(Observations.of(subject.told, subject.data)))


def all_findings(evidence: Evidence) -> list[Finding]:
    """The model's own and the general ones, by topic, with texts that can still be translated."""
    seen = evidence.seen
    told = [finding for model in seen.models for finding in model.own_findings(seen.table)]
    topics = {finding.topic for finding in told}
    for find, replaced_on in _GENERAL if len(evidence.axes) else ():
        told += [] if topics & replaced_on else find(evidence)
    order = {topic: rank for rank, topic in enumerate(TOPICS)}
    return sorted(told, key=lambda finding: order.get(finding.topic, order["classes"]))


def whole_account(evidence: Evidence) -> Account:
    """All that a report holds of a model."""
    seen = evidence.seen
    first, *others = (model.account(seen.table) for model in seen.models)
    general = Account(
        "", tuple(_sampling(seen)), tuple(_sections(evidence, first)), (), (evidence.choice.method,)
    )
    for account in (general, *others):
        first = first.joined(account)
    return replace(first, findings=all_findings(evidence))


def _sampling(seen: Observations) -> Iterator[str]:
    if seen.first_row:
        yield say("The rows have no labels, and are numbered from 1.")
    if seen.is_sample and seen.cloud is not None:
        yield say(
            "The maps of rows and the outliers rest on {shown:,} of the {total:,} rows: a random sample, "
            "and the most extreme. Everything else rests on them all.",
            shown=len(seen.cloud),
            total=seen.sampled_from,
        )


def _sections(evidence: Evidence, own: Account) -> Iterator[Section]:
    if not len(evidence.axes):
        return
    if evidence.model.chance().by_rule:
        yield Section("dimensions", [*evidence.choice.notes, Passage(lambda: [evidence.choice.listing()])])
    if evidence.seen.cloud and evidence.model.row_kind != "scores" and "rows" not in tables_of(own.sections):
        yield Section(
            "rows", [Passage(lambda: _rows(evidence)), CloudTable("rows", evidence.seen.rows, False)]
        )


def _rows(evidence: Evidence) -> Iterator[Shown]:
    if evidence.groups and len(lines := evidence.groups[1]):
        table = trait_table(lines)
        table.insert(0, say("Variable"), table.index)
        caption = say("What sets the groups of {name} apart", name=str(evidence.groups[0]))
        yield Listing(caption, table.set_axis(pd.Index(lines["group"], object)), 2, MOST_LINES)
    if evidence.outliers is not None and (listing := evidence.outliers.listing()):
        yield replace(listing, caption=say("Outliers"), most_rows=50)
