"""A titled run of paragraphs and tables, shown as text in a terminal and as HTML in a notebook."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Self

import numpy as np
import pandas as pd
from rich.cells import cell_len, set_cell_size

from factoscope.aliases import Label
from factoscope.core.row_count import WeightKind
from factoscope.errors import require_choice
from factoscope.messages import LANGUAGES, printable, say, translate

_LINE_WIDTH = 100
_LABEL_WIDTH = 40


@dataclass(frozen=True)
class Listing:
    """A captioned table. Captions, labels and cells that are `Message`s are translated."""

    caption: str
    frame: pd.DataFrame
    decimals: int = 3
    most_rows: int = 30

    def cells(self, language: str) -> list[list[str]]:
        """The header, then the rows shown, each led by its label."""
        shown = self.frame.head(self.most_rows)
        columns = [["", *(label_text(label, language) for label in shown.index)]]
        for name, values in shown.items():
            columns.append([label_text(name, language), *self._column(values, language)])
        return [list(row) for row in zip(*columns, strict=True)]

    def labelled(self, labels: Mapping[Label, str]) -> "Listing":
        """With the full name of each column beside its short one, where the lines are columns."""
        if not labels or not any(name in labels for name in self.frame.index[: self.most_rows]):
            return self
        names = [
            f"{name} ({labels[name]})" if labels.get(name, name) != name else name
            for name in self.frame.index
        ]
        return replace(self, frame=self.frame.set_axis(pd.Index(names, object, tupleize_cols=False)))

    def whole_caption(self) -> str:
        """It says so where only the first lines are shown."""
        if (total := len(self.frame)) <= self.most_rows:
            return self.caption
        return say(
            "{title} (first {shown:,} of {total:,})", title=self.caption, shown=self.most_rows, total=total
        )

    def remainder(self, language: str) -> str:
        hidden = len(self.frame) - self.most_rows
        return translate(say("… and {count:,} more", count=hidden), language) if hidden > 0 else ""

    def _column(self, values: pd.Series, language: str) -> list[str]:
        if values.dtype.kind != "f":
            return ["" if value is None else label_text(value, language) for value in values]
        largest = values[np.isfinite(values)].abs().max()
        is_share = str(values.name).startswith(("cos²", "ctr"))  # small ones may as well read as zero
        fixed = is_share or largest == 0 or 10.0**-self.decimals <= largest < 1e9
        spec = f"z.{self.decimals}f" if fixed else ".3g"
        texts = ["" if np.isnan(value) else format(value, spec) for value in values]
        if values.name == "p":
            texts = ["" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" for p in values]
        return texts if language == "en" else [text.replace(".", ",") for text in texts]


@dataclass(frozen=True)
class Definitions:
    """Terms, each with its text."""

    caption: str
    entries: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Code:
    """Lines that are shown exactly as they are."""

    caption: str
    text: str


@dataclass(frozen=True)
class Bullets:
    """Sentences, as a list."""

    caption: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class Heading:
    caption: str


Part = str | Listing | Definitions | Code | Bullets | Heading


def label_text(label: object, language: str = "en") -> str:
    """A row's or a column's label as text; a (variable, level) key reads `variable: level`."""
    if isinstance(label, tuple):
        return ": ".join(label_text(part, language) for part in label)
    return printable(translate(label, language) if isinstance(label, str) else label)


class Summary(str):
    """The text of a result, which also renders as HTML in a notebook."""

    heading: str
    parts: tuple[Part, ...]
    language: str

    def __new__(cls, heading: str, parts: Iterable[Part], language: str = "en") -> Self:
        require_choice("language", language, LANGUAGES)
        parts = tuple(parts)
        title = label_text(heading, language)
        blocks = [f"{title}\n{'=' * cell_len(title)}", *(_as_text(part, language) for part in parts)]
        summary = super().__new__(cls, "\n\n".join(blocks))
        summary.heading, summary.parts, summary.language = heading, parts, language
        return summary

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.heading, self.parts, self.language)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.as_html()

    def as_html(self) -> str:
        body = "".join(_as_html(part, self.language) for part in self.parts)
        # These classes keep a notebook's MathJax from reading `$` in users' labels.
        title = escape(label_text(self.heading, self.language))
        return f'<div class="tex2jax_ignore mathjax_ignore"><h3>{title}</h3>{body}</div>'


def note_lines(notes: Iterable[str]) -> list[str]:
    """The paragraphs with which a summary ends."""
    return [say("Note: {note}", note=note) for note in notes]


def weight_lines(kind: WeightKind | None, size: float) -> list[str]:
    """The sentence that says how the weights were taken, if there were any."""
    if kind == "counts":
        return [
            say("The weights were taken as counts: the rows stand for {size:,.0f} observations.", size=size)
        ]
    if kind == "sampling":
        return [
            say(
                "The weights were taken as sampling weights: tests count {size:,.0f} observations (Kish's "
                "effective size).",
                size=size,
            )
        ]
    return []


def _as_text(part: Part, language: str) -> str:
    if isinstance(part, str):
        return textwrap.fill(label_text(part, language), _LINE_WIDTH, break_on_hyphens=False)
    caption = label_text(part.caption, language)
    if isinstance(part, Heading):
        return f"{caption}\n{'-' * cell_len(caption)}"
    if isinstance(part, Code):
        return "\n".join([caption, "", *map(printable, part.text.splitlines())])
    if isinstance(part, Bullets):
        bullet = textwrap.TextWrapper(_LINE_WIDTH, "  • ", "    ", break_on_hyphens=False)
        return "\n".join([caption, *(bullet.fill(label_text(item, language)) for item in part.items)])
    if isinstance(part, Definitions):
        entries = [(label_text(term, language), label_text(text, language)) for term, text in part.entries]
        width = max(len(term) for term, _ in entries) + 4
        wrapper = partial(
            textwrap.fill, width=_LINE_WIDTH, subsequent_indent=" " * width, break_on_hyphens=False
        )
        return "\n".join(
            [caption, *(wrapper(text, initial_indent=f"  {term}".ljust(width)) for term, text in entries)]
        )
    lines = [caption, *_aligned(part.cells(language)), part.remainder(language)]
    return "\n".join(line for line in lines if line)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    first = min(widths[0], _LABEL_WIDTH)
    for label, *values in rows:
        if cell_len(label) > first:
            label = set_cell_size(label, first - 1) + "…"
        padded = (
            " " * (width - cell_len(text)) + text for text, width in zip(values, widths[1:], strict=True)
        )
        yield "  ".join(["", set_cell_size(label, first), *padded]).rstrip()


def _as_html(part: Part, language: str) -> str:
    if isinstance(part, str):
        return f"<p>{escape(label_text(part, language))}</p>"
    caption = escape(label_text(part.caption, language))
    if isinstance(part, Heading):
        return f"<h4>{caption}</h4>"
    if isinstance(part, Code):
        return f"<p>{caption}</p><pre>{escape(part.text)}</pre>"
    if isinstance(part, Bullets):
        items = "".join(f"<li>{escape(label_text(item, language))}</li>" for item in part.items)
        return f"<p><b>{caption}</b></p><ul>{items}</ul>"
    if isinstance(part, Definitions):
        entries = ([escape(label_text(text, language)) for text in entry] for entry in part.entries)
        items = "".join(f"<dt>{term}</dt><dd>{text}</dd>" for term, text in entries)
        return f"<p><b>{caption}</b></p><dl>{items}</dl>"
    header, *rows = [[escape(text) for text in row] for row in part.cells(language)]
    head = "".join(f"<th>{text}</th>" for text in header)
    body = "".join(
        f"<tr><th>{label}</th>{''.join(f'<td>{text}</td>' for text in values)}</tr>"
        for label, *values in rows
    )
    return (
        f"<p><b>{caption}</b></p><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f"{part.remainder(language)}"
    )
