"""All that a report holds, whatever its format: a chapter for each model or result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from factoscope import __version__
from factoscope.aliases import Label
from factoscope.choices import Language
from factoscope.errors import require_choice
from factoscope.interpret.observations import Observations
from factoscope.messages import LANGUAGES, Message, listed, say
from factoscope.model.account import TOPICS, Account, Section, Shown
from factoscope.model.interface import Result, Subject
from factoscope.model.listings import Output
from factoscope.narrative.evidence import Evidence
from factoscope.narrative.whole_account import whole_account
from factoscope.summary import Listing, label_text


@dataclass(frozen=True)
class Chapter:
    """`seen` is what the account's figures are drawn from."""

    account: Account
    seen: Observations | None = None

    @classmethod
    def of(cls, subject: Subject, sampled_from: int | None = None) -> "Chapter":
        if isinstance(subject.told, Result):
            return cls(subject.told.account())
        seen = Observations.of(subject.told, subject.data, sampled_from).numbered_from_one()
        return cls(whole_account(Evidence(seen)), seen)


@dataclass(frozen=True)
class Report:
    """`labels` are the full names of columns, and `notes` come before the chapters' own."""

    chapters: Sequence[Chapter]
    language: Language
    labels: Mapping[Label, str]
    notes: Sequence[str] = ()
    title: str | None = None
    code: str = ""

    @classmethod
    def of(cls, subjects: Sequence[Subject], language: Language, sampled_from: int | None = None) -> "Report":
        require_choice("language", language, LANGUAGES)
        return cls([Chapter.of(each, sampled_from) for each in subjects], language, column_labels(subjects))

    @property
    def method(self) -> str:
        """The name of the first model, or else of the first result."""
        return max(self.chapters, key=lambda chapter: chapter.seen is not None).account.title

    def text(self, message: Label) -> str:
        return label_text(message, self.language)

    def opening(self) -> dict[str, list[str]]:
        """The data, the notes and the findings by heading, with no sentence said twice."""
        accounts = [chapter.account for chapter in self.chapters]
        told = {finding.text for account in accounts for finding in account.findings}
        notes = dict.fromkeys([*self.notes, *(note for account in accounts for note in account.notes)])
        opening: dict[str, list[str]] = {
            say("Data"): [each for each in accounts[0].overview if each not in told] * (len(accounts) == 1),
            say("Notes"): [note for note in notes if note not in told],
        }
        for account in accounts:
            if len(accounts) > 1:
                opening[account.title] = list(
                    dict.fromkeys([*account.overview, *(each.text for each in account.findings)])
                )
                continue
            for finding in account.findings:
                opening.setdefault(TOPICS.get(finding.topic, say("Results")), []).append(finding.text)
        return {heading: sentences for heading, sentences in opening.items() if sentences}

    def sections(self) -> Iterator[tuple[Section, Observations | None]]:
        """Where there are several chapters, each section says which it belongs to."""
        for number, chapter in enumerate(self.chapters, 1):
            for section in chapter.account.sections:
                if len(self.chapters) > 1:
                    title, is_alone = chapter.account.title, len(chapter.account.sections) == 1
                    both = say("{variable}: {level}", variable=title, level=section.heading)
                    section = replace(
                        section, name=f"{section.name}-{number}", heading=title if is_alone else both
                    )
                yield section, chapter.seen

    def parts(self, section: Section, output: Output) -> list[Shown]:
        """A section's paragraphs and tables."""
        return [
            part.labelled(self.labels) if isinstance(part, Listing) else part
            for part in section.shown(output)
        ]

    def methods_paragraph(self) -> str:
        sentences = [sentence for chapter in self.chapters for sentence in chapter.account.methods]
        sentences.append(say("All computations used factoscope {version}.", version=__version__))
        return " ".join(map(self.text, dict.fromkeys(sentences)))


def column_labels(subjects: Sequence[Subject]) -> dict[Label, str]:
    """Those that the tables carry from an SPSS or a Stata file, or from a survey's export."""
    frames = (subject.data for subject in subjects if isinstance(subject.data, pd.DataFrame))
    return {name: text for frame in frames for name, text in frame.attrs.get("labels", {}).items()}


def set_aside_notes(reasons: Mapping[Label, str], notes: Sequence[str]) -> Iterator[str]:
    """For the columns that none of the `notes` already says were left out."""
    fields = (
        note.fields.get(key) for note in notes if isinstance(note, Message) for key in ("column", "names")
    )
    told = {name for field in fields for name in str(field).split(", ")}
    reasons = {name: reason for name, reason in reasons.items() if str(name) not in told}
    for reason in dict.fromkeys(reasons.values()):
        names = listed((name for name in reasons if reasons[name] == reason), 20)
        yield say("Set aside ({reason}): {names}.", reason=reason, names=names)
