"""The blocks of a solution as plain text, as Markdown, as LaTeX, or as a whole LaTeX document."""

import textwrap
from collections.abc import Iterable, Mapping

from rich.cells import cell_len

from factoscope.exact.solutions.notation import Formula, Shown
from factoscope.exact.solutions.solution_blocks import Block, Drawing, Grid, Heading
from factoscope.markup import latex_words, markdown_words
from factoscope.messages import printable, translate

_LINE_WIDTH = 100
_ROWS_ON_A_PAGE = 28
_PREAMBLE = r"""\documentclass[a4paper,11pt]{article}
\usepackage{iftex}
\ifpdftex
  \IfFileExists{lmodern.sty}{\usepackage[T1]{fontenc}\usepackage{lmodern}}{}
\fi
\usepackage{amsmath,graphicx}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
% What is wider than the page is shrunk to fit it.
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
% pdfLaTeX would stop at a character that its fonts lack: it shows the code instead.
\newcommand{\allow}[2]{\ifpdftex\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{\mbox{[U+#2]}}\fi\fi}"""


class TextWriter:
    """`images` are the files of the drawings, by name."""

    def __init__(self, language: str, images: Mapping[str, str] | None = None) -> None:
        self.language, self.images = language, images or {}

    def words(self, text: str) -> str:
        return printable(translate(text, self.language))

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

    def drawing(self, drawing: Drawing) -> str:
        return "\n".join(f"    {printable(line)}" for line in drawing.sketch)

    def cell(self, value: Shown) -> str:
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
                case Drawing():
                    parts.append(self.drawing(block))
                case _:
                    parts.append(self.paragraph(self.words(block)))
        return "\n\n".join(filter(None, parts))


class MarkdownWriter(TextWriter):
    def words(self, text: str) -> str:
        # A notebook looks for $…$ after it has decoded entities, but never across two elements.
        return markdown_words(super().words(text))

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

    def drawing(self, drawing: Drawing) -> str:
        if drawing.name in self.images:
            return f"![{self.words(drawing.title)}]({self.images[drawing.name]})"
        return "\n".join(
            f"<pre>{text}</pre>" for text in ["\n".join(map(self.words, drawing.sketch))] if text
        )


class LatexWriter(MarkdownWriter):
    def words(self, text: str) -> str:
        return latex_words(TextWriter.words(self, text))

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
        opening = rf"\begin{{tabular}}{{l|{'r' * (len(rows[0]) - 1)}}}"
        pages = (body[at : at + _ROWS_ON_A_PAGE] for at in range(0, len(body), _ROWS_ON_A_PAGE))
        return "\n".join(
            self.centred("\n".join([opening, header, r"\hline", *page, r"\end{tabular}"])) for page in pages
        )

    def centred(self, box: str) -> str:
        return "\n".join([r"\begin{center}\renewcommand{\arraystretch}{1.4}", box, r"\end{center}"])

    def drawing(self, drawing: Drawing) -> str:
        return ""


class DocumentWriter(LatexWriter):
    def display(self, formula: Formula) -> str:
        if formula.has_matrix:
            return self.centred(rf"\renewcommand{{\arraystretch}}{{1.1}}${formula.latex(self.language)}$")
        return super().display(formula)

    def centred(self, box: str) -> str:
        return super().centred(rf"\fit{{{box}}}")

    def drawing(self, drawing: Drawing) -> str:
        if not (image := self.images.get(drawing.name)):
            return ""
        picture = self.centred(rf"\includegraphics[scale=0.8]{{{image}}}")
        return rf"\IfFileExists{{{image}}}{{{picture}}}{{}}"

    def render(self, title: str | None, blocks: Iterable[Block]) -> str:
        body = super().render(title, blocks)
        allowed = (rf"\allow{{{each}}}{{{ord(each):04X}}}" for each in sorted(set(body)) if ord(each) > 255)
        return "\n".join([_PREAMBLE, *allowed, r"\begin{document}", "", body, "", r"\end{document}"])
