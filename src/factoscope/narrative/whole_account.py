"""A model's own account, completed with what the general tools find in any model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from factoscope import __version__
from factoscope.aliases import Label, TableLike
from factoscope.choices import Language
from factoscope.errors import require_choice
from factoscope.interpret.observations import Observations
from factoscope.interpret.traits import trait_table
from factoscope.messages import LANGUAGES, listed, say, translate
from factoscope.model.account import TOPICS, Account, Finding, Passage, Section, Shown, tables_of
from factoscope.model.interface import HoldsModel, Model, require_model
from factoscope.model.listings import MOST_LINES, cloud_listing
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
    model: Model | HoldsModel, data: TableLike | Correlation | None = None, language: Language = "en"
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
    told = all_findings(Evidence(Observations.of(require_model(model, "findings"), data)))
    return [replace(finding, text=translate(finding.text, language)) for finding in told]


def all_findings(evidence: Evidence) -> list[Finding]:
    """The model's own and the general ones, by topic, with texts that can still be translated."""
    seen = evidence.seen
    told = [finding for model in seen.models for finding in model.own_findings(seen.table)]
    topics = {finding.topic for finding in told}
    for find, replaced_on in _GENERAL if len(evidence.axes) else ():
        told += [] if topics & replaced_on else find(evidence)
    order = {topic: rank for rank, topic in enumerate(TOPICS)}
    return sorted(told, key=lambda finding: order.get(finding.topic, order["classes"]))


def whole_account(evidence: Evidence, notes: Sequence[str] = ()) -> Account:
    """All that a report holds. `notes` come before the model's own."""
    seen = evidence.seen
    first, *others = (model.account(seen.table) for model in seen.models)
    general = Account(
        "", tuple(_sampling(seen)), tuple(_sections(evidence, first)), (), (evidence.choice.method,)
    )
    for account in (general, *others):
        first = first.joined(account)
    version = say("All computations used factoscope {version}.", version=__version__)
    return replace(
        first,
        findings=all_findings(evidence),
        methods=(*first.methods, version),
        notes=(*notes, *first.notes),
    )


def by_heading(account: Account) -> dict[str, list[str]]:
    """The opening of a report: the data, the notes and the findings, with no sentence said twice."""
    told = {finding.text for finding in account.findings}
    opening = {
        say("Data"): list(account.overview),
        say("Notes"): [note for note in dict.fromkeys(account.notes) if note not in told],
    }
    for finding in account.findings:
        opening.setdefault(TOPICS.get(finding.topic, say("Results")), []).append(finding.text)
    return {heading: sentences for heading, sentences in opening.items() if sentences}


def set_aside_notes(reasons: Mapping[Label, str]) -> Iterator[str]:
    for reason in dict.fromkeys(reasons.values()):
        names = listed((name for name in reasons if reasons[name] == reason), 20)
        yield say("Set aside ({reason}): {names}.", reason=reason, names=names)


def _sampling(seen: Observations) -> Iterator[str]:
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
    if evidence.choice.by_rule:
        yield Section("dimensions", [*evidence.choice.notes, Passage(lambda: [evidence.choice.listing()])])
    if evidence.seen.cloud and evidence.model.row_kind != "scores" and "rows" not in tables_of(own.sections):
        yield Section("rows", [Passage(lambda: _rows(evidence))])


def _rows(evidence: Evidence) -> Iterator[Shown]:
    if evidence.groups and len(lines := evidence.groups[1]):
        table = trait_table(lines)
        table.insert(0, say("Variable"), table.index)
        caption = say("What sets the groups of {name} apart", name=str(evidence.groups[0]))
        yield Listing(caption, table.set_axis(pd.Index(lines["group"], object)), 2, MOST_LINES)
    if evidence.outliers is not None and (listing := evidence.outliers.listing()):
        yield replace(listing, caption=say("Outliers"), most_rows=50)
    assert evidence.seen.cloud is not None
    yield cloud_listing(evidence.seen.cloud, brief=False)
