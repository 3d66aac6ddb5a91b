"""Column names as users type them in options."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import Any
from unicodedata import normalize

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import listed, say

_WORDS = {"column": say("column"), "row": say("row"), "level": say("level"), "group": say("group")}


def match_columns(
    wanted: str | Iterable[Label], available: Iterable[Label], what: str = "column", expand: bool = True
) -> list[Any]:
    """Find each wanted name among the available ones, whatever its letter case; refuse a near miss.

    A text that is no name is tried as names joined by commas, which may themselves hold commas, then as a
    range `first..last` or a pattern with `*`. Without `expand`, those two give no names.

    >>> match_columns(["ENERGY", "tempo,size, cm"], ["energy", "tempo", "size, cm"])
    ['energy', 'tempo', 'size, cm']
    >>> match_columns("a..c,Q*", ["a", "b", "c", "d", "q1", "q2"])
    ['a', 'b', 'c', 'q1', 'q2']
    >>> match_columns(["enrgy"], ["energy", "tempo"])
    Traceback (most recent call last):
    factoscope.errors.DataError: There is no column named 'enrgy'. Did you mean 'energy'?
    """
    exact = {str(name): name for name in available}
    folded: dict[str, list[Label]] = {}
    for text, name in exact.items():
        folded.setdefault(_fold(text), []).append(name)

    def find(text: str) -> list[Label]:
        return [exact[text]] if text in exact else folded.get(_fold(text), [])

    most_pieces = 1 + max((text.count(",") for text in exact), default=0)
    found = []
    for typed in [wanted] if isinstance(wanted, str) else wanted:
        pieces = str(typed).split(",")
        while pieces:
            runs = list(accumulate(pieces[:most_pieces], "{},{}".format))
            text = next((run for run in reversed(runs) if find(run)), pieces[0])
            names = find(text)
            if len(names) > 1:
                raise DataError(
                    say(
                        "{text!r} could be {names}. Type its exact letter case.",
                        text=text,
                        names=listed(map(repr, names)),
                    )
                )
            if not names and expand:
                names = _expanded(text, exact, what)
            if not names and expand and (text.strip() or not str(typed).strip()):
                raise DataError(
                    say(
                        "There is no {what} named {name!r}. {advice}",
                        what=_WORDS.get(what, what),
                        name=text.strip(),
                        advice=_advice(text, folded, what),
                    )
                )
            found += names
            del pieces[: text.count(",") + 1]
    return list(dict.fromkeys(found))


def _expanded(text: str, exact: dict[str, object], what: str) -> list[Label]:
    """The names in a range, in the table's order, or those that a pattern matches."""
    names = list(exact.values())
    if len(ends := re.split(r"(?<=\S)\s*\.\.\s*(?=[^.])", text, maxsplit=1)) == 2:
        first, last = sorted(names.index(match_columns([end], names, what)[0]) for end in ends)
        return names[first : last + 1]
    if "*" not in text and "?" not in text:
        return []
    # Brackets are common in names, so only the wildcards are special.
    pattern = _fold(text).replace("[", "[[]")
    return [name for spelled, name in exact.items() if fnmatchcase(_fold(spelled), pattern)]


def _fold(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())


def _advice(text: str, folded: dict[str, list[Label]], what: str) -> str:
    if nearest := get_close_matches(_fold(text), folded, n=1):
        return say("Did you mean {name!r}?", name=folded[nearest[0]][0])
    return say(
        "The {what}s are: {names}.",
        what=_WORDS.get(what, what),
        names=listed((name for names in folded.values() for name in names), most=20),
    )
