"""Formulas, written once in plain notation, and printed as text or as LaTeX."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import sympy as sp
from rich.cells import cell_len

from factoscope.exact.solutions.printers import sympy_latex, sympy_text
from factoscope.markup import LATEX_SYMBOLS, latex_words
from factoscope.messages import printable, translate

_LATEX_SIGNS = str.maketrans(LATEX_SYMBOLS | {"−": "-", "ᵀ": r"^{\top}", "²": "^{2}", "|": r"\mid "})
_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_LONGEST_EXACT = 44
_MOST_TERMS_READ = 4


@dataclass(frozen=True)
class Rounded:
    """A value shown as a decimal."""

    value: sp.Expr

    def __str__(self) -> str:
        number = self.value.evalf(20)
        if not 1e-200 <= abs(number) < 1e200:
            return format(number, ".3e") if number else "0.0000"
        return format(float(number), "z.4f" if 1e-2 <= abs(number) < 1e9 else ".4g")


Shown: TypeAlias = "sp.Basic | sp.MatrixBase | int | str | Rounded | Formula | list[list[Shown]]"


class System(list[list["Shown"]]):
    """Equations behind one brace, as a matrix of one column."""


class Formula:
    """Notation such as "E(X) = {}", in which each {} takes a value, a formula, or a matrix."""

    def __init__(self, template: str, *values: Shown) -> None:
        self.pieces = template.split("{}")
        self.values = [value.tolist() if isinstance(value, sp.MatrixBase) else value for value in values]
        for at, value in enumerate(values):
            if isinstance(value, Formula) and value.pieces[0] == "≈ ":
                self.pieces[at] = self.pieces[at].removesuffix("= ")

    @property
    def has_matrix(self) -> bool:
        return any(
            isinstance(each, list) or (isinstance(each, Formula) and each.has_matrix) for each in self.values
        )

    def text(self, language: str) -> str:
        blocks = [[self.pieces[0]]]
        for value, piece in zip(self.values, self.pieces[1:], strict=True):
            blocks += [_text_lines(value, language), [piece]]
        height = max(map(len, blocks))
        columns = []
        for block in blocks:
            width, above = max(map(cell_len, block)), (height - len(block)) // 2
            lines = [""] * above + block + [""] * (height - len(block) - above)
            columns.append([line + " " * (width - cell_len(line)) for line in lines])
        return "\n".join("".join(line).rstrip() for line in zip(*columns, strict=True))

    def latex(self, language: str) -> str:
        values = [*(_latex(value, language) for value in self.values), ""]
        pieces = list(map(_latex_notation, self.pieces))
        # Tall brackets forbid a line break inside them, so they are kept for short fractions.
        if (
            any(piece.endswith("(") for piece in pieces)
            and "frac" in (inside := "".join(values))
            and len(inside) < 150
        ):
            pieces = [piece.replace("(", r"\left(").replace(")", r"\right)") for piece in pieces]
        return "".join(piece + value for piece, value in zip(pieces, values, strict=True))


def joined(sign: str, parts: Iterable[Shown]) -> Formula:
    """The parts with a sign between them. No part at all is an empty sum."""
    values = list(parts) or [sp.S.Zero]
    return Formula(sign.join(["{}"] * len(values)), *values)


def equalities(*sides: Shown) -> Formula:
    """a = b = c, without a side that only repeats the one before."""
    texts = [value_text(side) for side in sides]
    return joined(" = ", (side for at, side in enumerate(sides) if not at or texts[at] != texts[at - 1]))


def bracketed(value: sp.Expr) -> Shown:
    """A value fit to follow a sign."""
    return Formula("({})", value) if value.is_Add or value.could_extract_minus_sign() else value


def products(terms: Iterable[Iterable[sp.Expr]]) -> Formula:
    """a·b + c·d, with nothing worked out."""
    return joined(" + ", (joined("·", map(bracketed, term)) for term in terms))


def squared(value: sp.Expr) -> Formula:
    return Formula("{}²" if value.is_Integer and value >= 0 else "({})²", value)


def is_short(value: sp.Expr) -> bool:
    """Whether a value is worth reading in its exact form."""
    if value.is_Add and len(value.args) > _MOST_TERMS_READ:
        return False
    return len(value.atoms()) <= _LONGEST_EXACT // 3 and len(value_text(value)) <= _LONGEST_EXACT


def legible(value: sp.Expr, both: bool = False) -> Shown:
    """A number in its exact form if that is short, with its decimal if `both`; otherwise as a decimal."""
    if not is_short(value):
        return Formula("≈ {}", Rounded(value))
    return with_decimal(value) if both else value


def with_decimal(value: sp.Expr) -> Shown:
    """A number with its decimal, unless it is whole."""
    if not value.is_number or value.is_Integer or not value.is_finite or value.has(sp.Sum):
        return value
    return Formula("{} ≈ {}", value, Rounded(value))


def value_text(value: Shown, language: str = "en") -> str:
    """A value as plain text."""
    return "\n".join(_text_lines(value, language))


def _text_lines(value: Shown, language: str) -> list[str]:
    if isinstance(value, str):
        return [printable(translate(value, language))]
    if isinstance(value, Rounded):
        return [str(value) if language == "en" else str(value).replace(".", ",")]
    if isinstance(value, Formula):
        return value.text(language).split("\n")
    if not isinstance(value, list | sp.MatrixBase):
        return [sympy_text(value, language)]
    rows = value if isinstance(value, list) else value.tolist()
    cells = [[value_text(cell, language) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in cells]
    if isinstance(value, System):
        braces = ["⎧", *"⎪" * (len(lines) - 2), "⎩"] if lines[1:] else [""]
        return [f"{brace} {text}".strip() for brace, (text,) in zip(braces, cells, strict=True)]
    if len(lines) == 1:
        return [f"({lines[0]})"]
    return [f"⎡{lines[0]}⎤", *(f"⎢{line}⎥" for line in lines[1:-1]), f"⎣{lines[-1]}⎦"]


def _latex_notation(notation: str) -> str:
    notation = re.sub(r"\b(Var|Cov|det|tr|cos|min|max|ctr)(?![a-z])", r"\\operatorname{\1}", notation)
    notation = re.sub(r"(?<=[λacdguxCFG])(\d+)", r"_{\1}", notation)
    notation = re.sub(r"_(\w+)", r"_{\1}", notation.replace("⁻¹", "^{-1}").replace("²", "^{2}"))
    notation = notation.replace(",  ", r",\quad ").replace("%", r"\%")
    return re.sub(r"√(?:(λ)|\((\w+)\))", r"\\sqrt{\1\2}", notation).translate(_LATEX_SIGNS)


def _latex(value: Shown, language: str) -> str:
    if isinstance(value, str):
        return rf"\text{{{latex_words(value_text(value, language))}}}"
    if isinstance(value, Formula):
        return value.latex(language)
    if isinstance(value, list):
        rows = (" & ".join(_latex(cell, language) for cell in row) for row in value)
        kind, inside = "cases" if isinstance(value, System) else "pmatrix", r" \\[0.4em] ".join(rows)
        return inside if kind == "cases" and len(value) == 1 else rf"\begin{{{kind}}} {inside} \end{{{kind}}}"
    if isinstance(value, Rounded):
        text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", str(value))
        return text if language == "en" else _DECIMAL_POINT.sub("{,}", text)
    return sympy_latex(value, language)
