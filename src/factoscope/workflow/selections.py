"""What users type to pick rows, levels, groups and counts."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files import match_columns


def read_count(text: str) -> int | float | str | None:
    """A number where it is one, None for 'all', and otherwise the name of a rule."""
    if text.lower() == "all":
        return None
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def read_cluster_count(text: str | None) -> int | Literal["auto"] | None:
    if text is None or text == "auto":
        return None if text is None else "auto"
    if not (text.isdecimal() and int(text) > 0):
        raise DataError(say("--clusters takes 'auto' or a whole number from 1, not {text!r}.", text=text))
    return int(text)


def read_groups(definitions: Sequence[str], columns: list[Label]) -> dict[str, list[Label]]:
    """NAME=A,B,C, with ranges and patterns as in any list of columns."""
    groups: dict[str, list[Label]] = {}
    for definition in definitions:
        name, equals, members = definition.partition("=")
        if not (name and equals and members) or name in groups:
            raise DataError(
                say(
                    "Give each group once, as NAME=A,B,C or NAME=FIRST..LAST; not {definition!r}.",
                    definition=definition,
                )
            )
        groups[name] = match_columns([members], columns)
    return groups


def read_levels(definitions: Sequence[str], sample: pd.DataFrame) -> list[tuple[Label, Hashable]]:
    """COLUMN=LEVEL, with the level as the table holds it."""
    from factoscope.tables.frames import plain_levels

    pairs = []
    for definition in definitions:
        column, equals, typed = definition.partition("=")
        if not equals:
            raise DataError(say("Give a level as COLUMN=LEVEL, not {definition!r}.", definition=definition))
        name = match_columns([column], sample.columns)[0]
        levels = plain_levels(sample[name].dropna().unique().tolist())
        pairs += [(name, level) for level in match_columns([typed], levels, what="level")]
    return pairs


def read_axes(texts: Sequence[str]) -> list[int]:
    numbers = [number.strip() for text in texts for number in text.split(",")]
    if wrong := [number for number in numbers if not number.isdecimal()]:
        raise DataError(
            say("--flip takes the numbers of axes, as in --flip 1,3; not {wrong!r}.", wrong=wrong[0])
        )
    return list(map(int, numbers))


def read_priors(texts: Sequence[str]) -> Literal["equal"] | dict[str, float]:
    if list(texts) == ["equal"]:
        return "equal"
    pairs = [piece.rpartition("=") for text in texts for piece in text.split(",")]
    try:
        return {name.strip(): float(value) for name, _, value in pairs}
    except ValueError:
        raise DataError(
            say("--priors takes 'equal', or a number for each class, as in sick=0.1,well=0.9.")
        ) from None


def read_keys(definitions: Sequence[str], file: Path | None) -> dict[str, list[str]]:
    """NAME=A,-B,C from flags, and from the lines of a file, where # starts a comment."""
    try:
        lines = file.read_text("utf-8-sig").splitlines() if file else []
    except (OSError, UnicodeError) as problem:
        raise DataError(
            say(
                "Cannot read the keys in {file!r}, which must be UTF-8 text: {problem}.",
                file=str(file),
                problem=problem,
            )
        ) from None
    keys: dict[str, list[str]] = {}
    for definition in [*filter(None, (line.partition("#")[0].strip() for line in lines)), *definitions]:
        found = re.fullmatch(r"([^=:]+?)\s*(=~|=|:)\s*(.+)", definition)
        if not found or found[1] in keys:
            raise DataError(
                say(
                    "Give each scale or factor once, as NAME=A,-B,C; not {definition!r}.",
                    definition=definition,
                )
            )
        keys[found[1]] = [
            item.strip() for item in found[3].split("+" if found[2] == "=~" else ",") if item.strip()
        ]
    if not keys:
        raise DataError(
            say("Say which items go together, as in --key calm=q1,-q2,q3, or in a file given to --keys.")
        )
    return keys


def read_pairs(texts: Sequence[str], flag: str) -> list[tuple[str, str]]:
    pairs = [[piece.strip() for piece in text.split(",")] for text in texts]
    if odd := [pair for pair in pairs if len(pair) != 2]:
        raise DataError(
            say(
                "{flag} takes two values with a comma between them, not {names!r}.",
                flag=flag,
                names=",".join(odd[0]),
            )
        )
    return [(first, second) for first, second in pairs]


def read_limits(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    ((low, high),) = read_pairs([text], "--limits")
    try:
        return float(low), float(high)
    except ValueError:
        raise DataError(
            say("--limits takes the lowest and the highest answer, as in 1,5; not {text!r}.", text=text)
        ) from None
