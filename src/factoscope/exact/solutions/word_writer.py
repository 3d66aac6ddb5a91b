"""The blocks of a solution as a Word file, whose equations are translated from their LaTeX."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING
from xml.sax.saxutils import escape

from factoscope.choices import Language
from factoscope.exact.solutions.notation import Formula, Shown, value_text
from factoscope.exact.solutions.solution_blocks import Block, Drawing, Grid, Heading
from factoscope.export.word_document import Equation, WordDocument
from factoscope.markup import LATEX_ESCAPES, LATEX_SYMBOLS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNESCAPED = {written: character for character, written in LATEX_ESCAPES.items()}
_ESCAPE = "|".join(map(re.escape, sorted(_UNESCAPED, key=len, reverse=True)))
_TOKEN = re.compile(
    rf"\\text\{{(?:{_ESCAPE}|[^}}])*\}}|\\(?:begin|end|operatorname)\{{\w+\}}|\\\\(?:\[.*?em\])?"
    r"|\\[a-zA-Z]+|\\.|[0-9]+(?:(?:\.|\{,\})[0-9]+)?|\S"
)
_SIGNS = {command.strip(): sign for sign, command in LATEX_SYMBOLS.items()}
_SIGNS |= {
    r"\mid": "∣",
    r"\top": "T",
    r"\quad": "\u2003",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\bmod": " mod ",
}
_SIGNS |= {r"\lceil": "⌈", r"\rceil": "⌉", "-": "−", r"\,": " ", r"\limits": "", r"\displaystyle": ""}
_FENCES = {"pmatrix": ("(", ")"), "cases": ("{", "")}


def word_solution(
    title: str, blocks: Iterable[Block], language: Language, figures: Mapping[str, "Figure"]
) -> WordDocument:
    def span(value: Shown) -> str | Equation:
        text = value_text(value, language)
        if isinstance(value, str):
            return text
        return Equation(office_math(Formula("{}", value).latex(language)), len(text) + 1)

    document, number = WordDocument(value_text(title, language), language), 0
    for block in blocks:
        match block:
            case Heading():
                number += 1
                document.heading([f"{number}. ", span(block.text)])
            case Grid():
                document.table([[span(cell) for cell in row] for row in block.rows])
            case Formula():
                document.equation(Equation(office_math(block.latex(language))))
            case Drawing():
                document.picture(figures[block.name], title=value_text(block.title, language))
            case _:
                document.paragraph(span(block))
    return document


def office_math(latex: str) -> str:
    """For the LaTeX that solutions hold, and no other."""
    tokens = _TOKEN.findall(latex)[::-1]
    # LibreOffice wants something to the left of a sign.
    return _run(" ", is_words=True) * (tokens[-1] == "=") + _row(tokens)


def _element(tag: str, options: Mapping[str, str] | None = None, /, **parts: str) -> str:
    settings = "".join(f'<m:{name} m:val="{value}"/>' for name, value in (options or {}).items())
    inside = "".join(f"<m:{name}>{part}</m:{name}>" for name, part in parts.items())
    return f"<m:{tag}>{f'<m:{tag}Pr>{settings}</m:{tag}Pr>' if settings else ''}{inside}</m:{tag}>"


def _run(text: str, is_words: bool = False) -> str:
    style = "<m:rPr><m:nor/></m:rPr>" if is_words else ""
    font = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'
    return f'<m:r>{style}{font}<m:t xml:space="preserve">{escape(text)}</m:t></m:r>'


def _fenced(opening: str, closing: str, inside: str) -> str:
    return _element("d", {"begChr": opening, "endChr": closing}, e=inside)


def _sign(token: str) -> str:
    return _SIGNS.get(token, token.removeprefix("\\"))


def _row(tokens: list[str], *ends: str) -> str:
    """Up to the token that closes it, which is left."""
    parts = []
    while tokens and not tokens[-1].startswith(("}", "&", r"\\", r"\right", r"\end", *ends)):
        is_sum, base, scripts = tokens[-1] == r"\sum", _atom(tokens), {}
        while tokens and tokens[-1] in ("_", "^"):
            name = "sub" if tokens.pop() == "_" else "sup"
            scripts[name] = _atom(tokens)
        scripts = dict(sorted(scripts.items()))
        if is_sum and len(scripts) == 2:
            base = _element("nary", {"chr": "∑", "limLoc": "undOvr"}, **scripts, e=_row(tokens, "=", "+"))
        elif scripts:
            base = _element("s" + "".join(map(str.title, scripts)), None, e=base, **scripts)
        parts.append(base)
    return "".join(parts)


def _until(tokens: list[str], *ends: str) -> str:
    inside = _row(tokens, *ends)
    del tokens[-1:]
    return inside


def _atom(tokens: list[str]) -> str:
    command, _, argument = (token := tokens.pop()).removesuffix("}").partition("{")
    match command:
        case "" if token == "{":
            return _until(tokens)
        case "(":
            return _fenced("(", ")", _until(tokens, ")"))
        case r"\left":
            opening, inside = _sign(tokens.pop()), _until(tokens)
            return _fenced(opening, _sign(tokens.pop()), inside)
        case r"\frac":
            return _element("f", num=_atom(tokens), den=_atom(tokens))
        case r"\binom":
            return _fenced("(", ")", _element("f", {"type": "noBar"}, num=_atom(tokens), den=_atom(tokens)))
        case r"\sqrt":
            degree = _until(tokens, "]") if tokens[-1] == "[" and tokens.pop() else ""
            return _element("rad", {"degHide": "0" if degree else "1"}, deg=degree, e=_atom(tokens))
        case r"\text" | r"\operatorname":
            words = re.sub(_ESCAPE, lambda found: _UNESCAPED[found[0]], argument)
            is_set = words.startswith("{") and words.endswith("}")
            return (
                _fenced("{", "}", _run(words[1:-1], is_words=True)) if is_set else _run(words, is_words=True)
            )
        case r"\begin":
            return _fenced(*_FENCES[argument], _matrix(tokens))
    text = _sign(token).replace("{,}", ",")
    # Some readers take a lone bar or bracket for half of a pair, and a decimal comma for a list.
    return _run(text, is_words=text in "|[]{}∣\u2003" or (len(text) > 1 and not text.isdecimal()))


def _matrix(tokens: list[str]) -> str:
    rows, end = [""], ""
    while not end.startswith(r"\end"):
        rows[-1] += f"<m:e>{_row(tokens)}</m:e>"
        rows += [""] * (end := tokens.pop()).startswith(r"\\")
    return f"<m:m>{''.join(f'<m:mr>{row}</m:mr>' for row in rows)}</m:m>"
