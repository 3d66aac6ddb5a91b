"""The wordings of an exercise's statements, in English and in French, brought back to signs."""

import re

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.syntax.tokenizer import plain_spelling
from factoscope.messages import say

NAME_LIST = re.compile(r",\s*(?:and\s|et\s)?|\s(?:and|et)\s|⊥|⫫")

_NAME = r"[^\W\d]\w*"
_NAMES = rf"{_NAME}(?:\s*(?:{NAME_LIST.pattern})\s*{_NAME})+"
_INDEPENDENT = r"(?:mutu\w+ )?(?:ind[ée]pend[ae]nt(?:e?s?|ly)|i\.?i\.?d)"
_INDEPENDENCE = re.compile(rf"({_NAMES}),? (?:are |sont )?{_INDEPENDENT},?(?: and| et)?( .+)?")
_AFTERWARDS = re.compile(
    rf"(({_NAME}|{_NAMES}) ?(?:[~∼↪→⇝]|suit|suivent|follows?) ?.+?),? {_INDEPENDENT}(?: (?:of|de) (.+))?"
)
_ANY_DRAW = re.compile(r"\+ ?\.\.|[A-Z]_[({]? ?[a-z]\b")
_NEXT_PROBABILITY = re.compile(r"(?:[,;]| and| et) ?(?=P ?[(\[])")
_VALUE = r"(?:-?\d+|\.\.\.?|[a-zA-Z]\b(?! ?(?:[=<>]|in\b)))"
_REWORDINGS = [
    (r"^(?:(?:[Ll]et|[Ss]oi(?:en)?t|[Oo]n pose|[Ss]uppose(?: that)?|(?:[Ll]es|[Tt]he) variables) )+", ""),
    (r" (?:law|distribution|distributed|qui)\b", ""),
    (r"^([^=|]+?) (?:is|has|are|have) ", r"\1 ~ "),
    (r" (?:with mean|de moyenne|d['’]espérance) (?=\S+$)", " with mean "),
    (r"(?i)(poisson) with mean (.+)", r"\1(\2)"),
    (r"(?i)(binom\w*|bin|b) ?\(n ?= ?(.+), ?p ?= ?(.+)\)$", r"\1(\2; \3)"),
    (r"^(?:∀|[Ff]or all|[Pp]our tout) ?(.+?)[,:] ?(P ?[(\[].+)", r"\2 for \1"),
    (r"^[fp]\(x, ?y\) ?=", "P(X = x, Y = y) ="),
    (r"^[fp]\(x\) ?=", "P(X = x) ="),
    (
        r",? (?:de|with|of) param[eè]t(?:re|er)s? (?:\w+ ?= ?)?(.+?)(?:(?:,| and| et) (?:\w+ ?= ?)?(.+))?$",
        r"(\1; \2)",
    ),
    (r"; \)$", ")"),
    # On a sheet, "1 ≤ i, j ≤ n" bounds both letters on both sides.
    (r"(\w+ ?<=? ?)([a-z]), ?([a-z])( ?<=? ?\w+)", r"\1\2\4, \1\3\4"),
    (r"((?:[,;]|for|pour) [a-z]) ?= ?(?=-?\w+ ?\.\.)", r"\1 in "),
    (rf"((?:[,;]|for|pour|and|et) [a-z]) ?= ?({_VALUE}(?: ?, ?{_VALUE})+)", r"\1 in {\2}"),
]


def plain_statements(texts: list[str]) -> tuple[list[str], list[list[str]]]:
    """The statements in signs, and apart from them the lists of variables that are said to be independent."""
    size_limits.require_at_most(len(texts), size_limits.MOST_STATEMENTS, say("statements"))
    sentences, independent = [], []
    for text in texts:
        size_limits.require_at_most(len(text), size_limits.MOST_CHARACTERS, say("characters in a statement"))
        text = re.sub(r"(?<!\.)\.$", "", " ".join(plain_spelling(text).split()))
        if _ANY_DRAW.search(text):
            raise DataError(
                say(
                    "{text!r} is about any number of draws. State them with exact.Draws, or with the "
                    "command: "
                    'factoscope exact draws --chance "P(X_{{p+1}} = 1 | Z_p = k) = (1 + k)/(2 + p)".',
                    text=text,
                )
            )
        text, names = re.sub(*_REWORDINGS[0], text), ""
        if re.fullmatch(rf"{_NAME} ?[⊥⫫] ?{_NAME}", text):
            text, names = "", text
        elif found := _INDEPENDENCE.fullmatch(text):
            text, names = found[1] + found[2] if found[2] else "", found[1]
        elif found := _AFTERWARDS.fullmatch(text):
            text, names = found[1], ", ".join(filter(None, found.groups()[1:]))
        for pattern, replacement in _REWORDINGS[1:]:
            text = re.sub(pattern, replacement, text)
        sentences += _NEXT_PROBABILITY.split(text) if text else []
        independent += [[name.strip() for name in NAME_LIST.split(names)]] * bool(names)
    return sentences, independent
