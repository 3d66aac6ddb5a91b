"""Which items measure which factors, checked before any row is read."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.factors.keys import Keys, key_signs, listed_keys, match_names
from factoscope.messages import listed, say

GENERAL = "general"

Pairs = Iterable[Sequence[Hashable]]


@dataclass(frozen=True)
class Specification:
    """`keys` has a row for each item and then each factor, and a column for each factor.

    It holds 1 for a loading, −1 for one that is keyed in reverse, and 0 for none. `pairs` are the positions
    of items whose residuals correlate.
    """

    items: pd.Index
    factors: pd.Index
    keys: Floats
    pairs: tuple[tuple[int, int], ...] = ()
    orthogonal: bool = False

    @property
    def higher(self) -> Flags:
        """The factors that other factors measure."""
        return np.asarray(self.keys[len(self.items) :].any(axis=0))

    @property
    def dependent(self) -> Flags:
        """The factors that measure a higher one."""
        return np.asarray(self.keys[len(self.items) :].any(axis=1))

    @cached_property
    def upwards(self) -> tuple[int, ...]:
        """The factors, each after those that measure it."""
        below = {at: np.flatnonzero(own).tolist() for at, own in enumerate(self.keys[len(self.items) :].T)}
        return tuple(TopologicalSorter(below).static_order())


def specify(
    factors: Keys | None,
    columns: pd.Index,
    correlated_residuals: Pairs | None = None,
    orthogonal: bool = False,
    bifactor: bool = False,
) -> Specification:
    """Find the names in `factors` among `columns`, or else among the factors themselves."""
    entries = listed_keys(factors, "factors")
    names = pd.Index(list(entries), dtype=object)
    # Each factor joins the columns under a name that none of them can have.
    marked: dict[Hashable, str] = {name: f"\0{at}" for at, name in enumerate(names)}
    aliases = marked | {f"-{name}": f"-{mark}" for name, mark in marked.items()}
    nested = {
        name: [entry if entry == name and name in columns else aliases.get(entry, entry) for entry in own]
        for name, own in entries.items()
    }
    used = {str(entry).lstrip("-") for own in nested.values() for entry in own}
    higher = [mark for mark in marked.values() if mark in used]
    known = columns.tolist()
    signs = key_signs(nested, [*known, *higher], "factors")
    places = {name: at for at, name in enumerate(known)}
    named = [name for name in dict.fromkeys(name for own in signs.values() for name in own) if name in places]
    if len(items := columns.take([places[name] for name in named])) < 3:
        raise DataError(
            say("A factor model needs 3 items or more, not {count}. Add items.", count=len(items))
        )
    matrix = np.array([[own.get(name, 0.0) for own in signs.values()] for name in (*named, *marked.values())])
    if bifactor:
        if GENERAL in names or higher:
            raise DataError(
                say(
                    "bifactor adds a factor named {general!r} to factors that hold only items. Leave your "
                    "own general factor out, or keep it and ask for orthogonal factors instead.",
                    general=GENERAL,
                )
            )
        first = matrix[np.arange(len(matrix)), np.abs(matrix).argmax(axis=1)]
        matrix = np.insert(np.column_stack([first, matrix]), len(items), 0.0, axis=0)
        names = pd.Index([GENERAL, *names])
    pairs = _positions(correlated_residuals, items)
    specification = Specification(items, names, matrix, pairs, orthogonal or bifactor)
    try:
        _ = specification.upwards
    except CycleError as cycle:
        circle = listed(map(repr, names[cycle.args[1][1:]]))
        raise DataError(
            say("A factor cannot measure itself, as {circle} would. Correct the factors.", circle=circle)
        ) from None
    return specification


def _positions(pairs: Pairs | None, items: pd.Index) -> tuple[tuple[int, int], ...]:
    found = set()
    for pair in () if pairs is None else pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[0] == pair[1]:
            raise DataError(
                say(
                    "correlated_residuals is a list of pairs of items, such as [('q1', 'q2')], not of "
                    "{pair!r}.",
                    pair=pair,
                )
            )
        first, second = items.get_indexer([match_names(name, items)[0] for name in pair]).tolist()
        found.add((min(first, second), max(first, second)))
    return tuple(sorted(found))
