"""Whole numbers that may name records or classes, rather than measure anything."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from factoscope.core.types import Floats
from factoscope.tables.files import follows, names_classes, names_codes, names_measure, never_repeat

MOST_CLASSES = 50
_FEWEST_ROWS = 12
# These often name classes, but may also name a count or a rating.
_KIND = re.compile(
    r"(?i)species|espèce|variety|variété|cultivar|type|r[ée]gion|site|treatment|traitement|batch|blo(c|ck)"
    r"|label|target|origin|country|pays|school|[ée]cole|d[ée]partment|district|province|condition"
)


def may_number_records(name: str, column: Floats, others: Floats, first: bool) -> bool:
    """Whether whole numbers are a shuffled counter, or the long and distinct numbers of a register."""
    if len(column) < _FEWEST_ROWS or names_measure(name) or len(np.unique(column)) < 0.9 * len(column):
        return False
    if never_repeat(column):
        # Several such columns are rankings.
        plain = first or len(column) >= 30
        return plain and not any(follows(column, other) or never_repeat(other) for other in others.T)
    low, high = column.min(), column.max()
    if not first or low < 10_000 or (np.abs(others) >= low / 10).mean(axis=0).max(initial=0) > 0.5:
        return False
    rising = (np.diff(column) > 0).all() and len(str(int(low))) == len(str(int(high)))
    return bool(rising or high < 1.1 * low or re.fullmatch(r"V1|0", name))


def class_evidence(
    name: str, column: Floats, runs: Sequence[tuple[float, int]] | None
) -> Literal["identifier", "clear", "doubtful"] | None:
    """Whether a few whole numbers code classes, by their name and by each filling one block of rows.

    `runs` gives each stretch of one value in the whole column, with its length, if there are only a few.

    >>> codes = np.repeat([1.0, 2, 3], 10)
    >>> [class_evidence(name, codes, [(1, 10), (2, 10), (3, 10)]) for name in ("species", "x", "age")]
    ['clear', 'doubtful', None]
    """
    levels = np.unique(column if runs is None else [value for value, _ in runs])
    if len(column) < _FEWEST_ROWS or not 2 <= len(levels) <= len(column) / 2 or names_measure(name):
        return None
    few = len(levels) <= min(MOST_CLASSES, len(column) / 4)
    sizes = [size for _, size in runs or ()]
    # A rare count is one short block, if it falls on the first or the last rows.
    in_blocks = few and len(sizes) == len(levels) and max(sizes) <= 0.9 * sum(sizes)
    if names_codes(name):
        return "identifier"
    if (few and names_classes(name)) or (in_blocks and _KIND.fullmatch(name)):
        return "clear"
    counted = levels[-1] - levels[0] <= len(levels) and not 1800 <= levels[0] <= 2100
    named = few and len(levels) > 2 and _KIND.fullmatch(name)
    return "doubtful" if (in_blocks and counted) or named else None
