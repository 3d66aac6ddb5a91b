"""A worked solution: headings, sentences, formulas and tables, shown as text, Markdown or LaTeX."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Literal, Self

from rich.cells import cell_len

from factoscope.errors import require_choice
from factoscope.exact.solutions.notation import Formula
from factoscope.exact.solutions.printers import latex_words
from factoscope.exact.solutions.solution_blocks import Block, Grid, Heading
from factoscope.exact.time_limit import time_limit
from factoscope.messages import LANGUAGES
from factoscope.summary import label_text

_LINE_WIDTH = 100
Language = Literal["en", "fr"]
Format = Literal["text", "markdown", "latex"]


class _Text:
    def __init__(self, language: str) -> None:
        self.language = language

    def words(self, text: str) -> str:
        return label_text(text, self.language)

    def inline(self, formula: Formula) -> str:
        return formula.text(self.language)

    def title(self, text: str) -> str:
        return f"{text}\n{'=' * cell_len(text)}"

    def heading(self, text: str, number: int) -> str:
        return f"{number}. {text}"

    def paragraph(self, text: str) -> str:
        return textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False)

    def display(self, formula: Formula) -> str:
        return textwrap.indent(self.inline(formula), "  ")

    def table(self, rows: list[list[str]]) -> str:
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        padded = (
            [" " * (width - cell_len(cell)) + cell for cell, width in zip(row, widths, strict=True)]
            for row in rows
        )
        lines = [f"  {label} │ {'  '.join(cells)}".rstrip() for label, *cells in padded]
        rule = f"  {'─' * widths[0]}─┼{'─' * (sum(widths[1:]) + 2 * len(widths) - 3)}"
        return "\n".join([lines[0], rule, *lines[1:]])

    def cell(self, value: Any) -> str:
        if isinstance(value, str):
            return self.words(value)
        return self.inline(value if isinstance(value, Formula) else Formula("{}", value))

    def render(self, title: str | None, blocks: Iterable[Block]) -> str:
        parts, number = [self.title(self.words(title))] if title else [], 0
        for block in blocks:
            match block:
                case Heading():
                    number += 1
                    parts.append(self.heading(self.cell(block.text), number))
                case Grid():
                    parts.append(self.table([[self.cell(cell) for cell in row] for row in block.rows]))
                case Formula():
                    parts.append(self.display(block))
                case _:
                    parts.append(self.paragraph(self.words(block)))
        return "\n\n".join(parts)


class _Markdown(_Text):
    def words(self, text: str) -> str:
        # A notebook looks for $…$ after it has decoded entities, but never across two elements.
        escaped = re.sub(r"[\\`*_\[\]<>|&~#$]", lambda found: f"&#{ord(found[0])};", super().words(text))
        return escaped.replace("&#36;", "<span>&#36;</span>")

    def inline(self, formula: Formula) -> str:
        return "$" + formula.latex(self.language).strip().replace("|", r"\vert ") + "$"

    def title(self, text: str) -> str:
        return f"## {text}"

    def heading(self, text: str, number: int) -> str:
        return f"### {number}. {text}"

    def paragraph(self, text: str) -> str:
        return text

    def display(self, formula: Formula) -> str:
        return f"$$\n{formula.latex(self.language)}\n$$"

    def table(self, rows: list[list[str]]) -> str:
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([lines[0], "|---|" + "--:|" * (len(rows[0]) - 1), *lines[1:]])


class _Latex(_Markdown):
    def words(self, text: str) -> str:
        return latex_words(label_text(text, self.language))

    def title(self, text: str) -> str:
        return rf"\section*{{{text}}}"

    def heading(self, text: str, number: int) -> str:
        return rf"\subsection*{{{number}. {text}}}"

    def display(self, formula: Formula) -> str:
        # Unlike a display, this breaks after = or + where the line is too long.
        return rf"\begin{{center}}\lineskip=6pt $\displaystyle {formula.latex(self.language)}$\end{{center}}"

    def table(self, rows: list[list[str]]) -> str:
        # The braces keep a label's leading * from being read as part of the line break before it.
        header, *body = ("{}" + " & ".join(row) + r" \\" for row in rows)
        opening = r"\begin{center}\renewcommand{\arraystretch}{1.4}"
        columns = rf"\begin{{tabular}}{{l|{'r' * (len(rows[0]) - 1)}}}"
        return "\n".join([opening, columns, header, r"\hline", *body, r"\end{tabular}", r"\end{center}"])


_WRITERS = {"text": _Text, "markdown": _Markdown, "latex": _Latex}


class Steps(str):
    """The text of a worked solution, which a notebook shows with its formulas typeset.

    >>> from factoscope import exact
    >>> print(exact.pca([[0, 0], [2, 2]]).steps("fr").latex())
    \\section*{Analyse en composantes principales, pas à pas}...
    """

    heading: str | None
    blocks: tuple[Block, ...]
    language: str
    form: str

    @time_limit()
    def __new__(
        cls, heading: str | None, blocks: Iterable[Block], language: str = "en", form: str = "text"
    ) -> Self:
        require_choice("language", language, LANGUAGES)
        require_choice("format", form, _WRITERS)
        blocks = tuple(blocks)
        steps = super().__new__(cls, _WRITERS[form](language).render(heading, blocks))
        steps.heading, steps.blocks, steps.language, steps.form = heading, blocks, language, form
        return steps

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.heading, self.blocks, self.language, self.form)

    def __repr__(self) -> str:
        return str(self)

    def text(self) -> str:
        return _Text(self.language).render(self.heading, self.blocks)

    def markdown(self) -> str:
        """With formulas between dollar signs."""
        return _Markdown(self.language).render(self.heading, self.blocks)

    def latex(self) -> str:
        """A fragment for a document that loads amsmath."""
        return _Latex(self.language).render(self.heading, self.blocks)

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Worked(ABC):
    """A result that can show how it was found."""

    @abstractmethod
    def solution(self) -> tuple[str | None, Iterable[Block]]:
        """The title and the blocks that `steps` writes."""

    @time_limit()
    def steps(self, language: Language = "en", format: Format = "text") -> Steps:
        """The worked solution."""
        return Steps(*self.solution(), language, format)
