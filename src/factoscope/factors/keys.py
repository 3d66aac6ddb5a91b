"""Scoring keys as users write them: {"calm": ["q1", "-q2"]}, where a minus sign marks a reversed item."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import say

Keys: TypeAlias = Mapping[str, Iterable[Label]]


def key_matrix(keys: Keys | None, columns: pd.Index, option: str) -> pd.DataFrame:
    """The items in order of mention, by the scales: 1, −1 for a reversed item, or 0.

    >>> key_matrix({"calm": ["q1", "-Q2"]}, pd.Index(["q1", "q2", "q3"]), "keys")["calm"].to_dict()
    {'q1': 1.0, 'q2': -1.0}
    """
    signs = key_signs(keys, columns.tolist(), option)
    items = list(dict.fromkeys(name for own in signs.values() for name in own))
    rows = [[own.get(name, 0.0) for own in signs.values()] for name in items]
    return pd.DataFrame(rows, columns[columns.get_indexer(items)], list(signs))


def key_signs(keys: Keys | None, names: list[Label], option: str) -> dict[str, dict[Label, float]]:
    """For each scale, each item's sign."""
    signs: dict[str, dict[Label, float]] = {}
    columns = dict.fromkeys(names)
    for scale, entries in listed_keys(keys, option).items():
        own = signs[scale] = {}
        for at, entry in enumerate(entries):
            if entry in entries[:at]:
                raise DataError(
                    say(
                        "{option} lists {entry!r} twice for {scale!r}. Correct one of the two.",
                        option=option,
                        entry=entry,
                        scale=scale,
                    )
                )
            turned = entry not in columns and str(entry).startswith(("-", "−"))
            for name in match_names(str(entry)[1:] if turned else entry, columns):
                # An item that a range takes in can be reversed beside it.
                own[name] = min(own.get(name, 1.0), -1.0 if turned else 1.0)
    return signs


def listed_keys(keys: Keys | None, option: str) -> dict[str, list[Label]]:
    """The same keys as lists. One text may hold several entries, between commas."""
    example = say("such as {{'calm': ['q1', '-q2', 'q3']}}")
    if not isinstance(keys, Mapping) or not keys:
        raise DataError(
            say("{option} must give each name its items, {example}.", option=option, example=example)
        )
    found = {}
    for scale, entries in keys.items():
        if isinstance(entries, str):
            entries = [entry.strip() for entry in entries.split(",") if entry.strip()]
        found[scale] = list(entries) if isinstance(entries, Iterable) else []
        if not found[scale] or not all(isinstance(entry, Label) for entry in found[scale]):
            raise DataError(
                say(
                    "{option} must give {scale!r} a list of items, {example}.",
                    option=option,
                    scale=scale,
                    example=example,
                )
            )
    return found


def match_names(typed: Label, columns: Collection[Label]) -> list[Label]:
    """The columns that a name, a range or a pattern stands for."""
    if typed in columns:
        return [typed]
    from factoscope.tables.files.names import match_columns

    return match_columns([typed], columns)
