"""From typed text to tokens, with one spelling for each sign."""

import re
import unicodedata

from factoscope.errors import DataError
from factoscope.messages import say

# A comma between two digits, which may mark decimals or part two values.
TIGHT_COMMA = ",,"

_SPELLINGS = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "⁄": "/", "∣": "|", "…": "..", "¬": "~"}
    | {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "∧": "&", "∨": " or ", "∈": " in "}
    | {"∞": " oo ", "π": " pi ", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)", "⅓": "(1/3)", "⅔": "(2/3)"}
    | {"ℙ": "P", "𝔼": "E", "𝕍": "V", "ℬ": "B", "𝒢": "G", "ℋ": "H", "𝒫": "P", "𝒰": "U"}
)
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿⁱʲᵏᵖˣʸ]+")
_SUBSCRIPTS = re.compile("[₀-₉₊₋ₐ-ₜᵢⱼ]+")
_LIST_OF_VALUES = re.compile(r"\{(?![^{}]*, )[^{}<=>;]*\}")
_TOKEN = re.compile(
    r"""\s*(
      (?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?
    | [^\W\d_][^\W_]*(?:_(?:[0-9]+|[^\W\d_][^\W_]*))*
    | "[^"]*" | '[^']*' | \.\.\.? | \*\* | [<>=!]= | [-+*/^()!,;<>=&|~%√∩∪_{}\[\]⟦⟧]
    )""",
    re.VERBOSE,
)


def plain_spelling(text: str) -> str:
    """Without typographic signs: X₁² is X_1^(2)."""
    text = _SUPERSCRIPTS.sub(lambda run: f"^({unicodedata.normalize('NFKC', run[0])})", text)
    text = _SUBSCRIPTS.sub(lambda run: f"_{{{unicodedata.normalize('NFKC', run[0])}}}", text)
    return re.sub(r"_\{\s*([^\W_]+)\s*\}", r"_\1 ", text).translate(_SPELLINGS).strip()


def tokens(text: str) -> list[str]:
    text = _LIST_OF_VALUES.sub(lambda values: values[0].replace(",", ", "), plain_spelling(text))
    found: list[str] = []
    position = 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            raise DataError(say("{character!r} has no meaning here.", character=text[position:].lstrip()[0]))
        is_tight = position > 0 and re.match(r"[0-9],[0-9]", text[position - 1 : position + 2])
        found.append(TIGHT_COMMA if is_tight else token[1].replace("...", ".."))
        position = token.end()
    return found


def is_number(token: str) -> bool:
    return bool(re.match(r"\.?[0-9]", token))


def is_name(token: str) -> bool:
    return token[:1].isalpha()
