"""A report's tables in LaTeX or in Markdown, to paste into a paper."""

import re
from collections.abc import Sequence

from factoscope.markup import latex_words, markdown_words
from factoscope.narrative.whole_report import Report
from factoscope.summary import Listing

Cells = Sequence[Sequence[str]]

_WIDEST_UPRIGHT = 65  # characters that fit across a page


def typeset_tables(report: Report, as_latex: bool) -> str:
    parts = (part for section, _ in report.sections() for part in report.parts(section, "paper"))
    write = _latex if as_latex else _markdown
    tables = [
        write(report.text(part.whole_caption()), with_minus_signs(part.cells(report.language)))
        for part in parts
        if isinstance(part, Listing)
    ]
    preamble = [r"% These tables need \usepackage{booktabs, graphicx}."] * as_latex
    return "\n\n".join([*preamble, *tables]) + "\n"


def with_minus_signs(cells: Cells) -> Cells:
    return [[label, *(re.sub(r"(?<![\w-])-(?=\d)", "−", each) for each in own)] for label, *own in cells]


def _latex(caption: str, cells: Cells) -> str:
    # The braces keep a line that starts with a star from joining the line break before it.
    header, *lines = ("{}" + " & ".join(map(latex_words, line)) + r" \\" for line in cells)
    body = [rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}", r"\toprule", header, r"\midrule"]
    body += [*lines, r"\bottomrule", r"\end{tabular}%"]
    if sum(max(map(len, column)) + 2 for column in zip(*cells, strict=True)) > _WIDEST_UPRIGHT:
        body = [r"\resizebox{\linewidth}{!}{%", *body, "}"]
    return "\n".join(
        [r"\begin{table}[!ht]", r"\centering", rf"\caption{{{latex_words(caption)}}}", *body, r"\end{table}"]
    )


def _markdown(caption: str, cells: Cells) -> str:
    header, *lines = ("| " + " | ".join(map(markdown_words, line)) + " |" for line in cells)
    rule = "|:--|" + "--:|" * (len(cells[0]) - 1)
    return "\n".join([f"**{markdown_words(caption)}**", "", header, rule, *lines])
