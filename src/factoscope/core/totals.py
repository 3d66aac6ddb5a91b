"""Totals and subtotals: what they are called, and the test that finds them among rows by their numbers."""

import re
from collections.abc import Iterator
from math import comb, log10

import numpy as np
from numpy.typing import ArrayLike

from factoscope.core.types import Flags, Floats, Integers, Tile

MOST_SEARCHED_ROWS = 10_000
_SEARCHED_CELLS = 20_000
_DIGITS = 3  # of evidence: one sound table in a thousand may lose a row

TOTAL = (
    r"(grand |sub-?|sous-|column |col )?(tota(l|ls|ux|le|li|les|al|lt)|sum|summe|summa|som|somme|somma|soma"
    r"|suma|(ins)?gesamt|zusammen|jumlah|toplam|razem|ogółem|celkem|összesen|yhteensä|итого|всего"
    r"|合计|总计|合計|합계|المجموع)"
)
# These also name other things, so the numbers must bear them out.
MARGIN = r"all|overall|ensemble|margin(al)?e?s?|marges?|Σ"
_NAMES_TOTAL = re.compile(rf"(?i)(?<!\w)({TOTAL}|{MARGIN})(?![^\W_])")


def names_total(label: object) -> bool:
    """Whether a row's or a column's name holds a word for a total.

    >>> [names_total(label) for label in ("Total", "Nord zusammen", "Summer")]
    [True, True, False]
    """
    return bool(_NAMES_TOTAL.search(str(label)))


def last_digit(values: Floats) -> Floats:
    """What the last digit that each value shows is worth, from 1 down to 1e-8. A gap gives 1.

    >>> last_digit(np.array([120, 0.25, 0.1 + 0.2]))
    array([1.  , 0.01, 0.1 ])
    """
    sizes = np.abs(values)
    decimals = sum(np.abs(np.round(sizes, digits) - sizes) > 1e-13 * sizes for digits in range(8))
    return 10.0 ** -np.asarray(decimals)


def total_rows(values: Floats, named: Flags) -> Flags:
    """The rows that add up a run of their neighbours, or all the others, too well for it to be chance.

    Gaps are NaN. Less evidence is asked of the rows that are `named` like totals.

    >>> towns = np.array([[200, 111, 899], [188, 143, 85], [388, 254, 984], [75, 62, 66.0]])
    >>> total_rows(towns, np.zeros(4, bool))
    array([False, False,  True, False])
    """
    found = np.zeros(len(values), bool)
    if not 3 <= len(values) <= MOST_SEARCHED_ROWS:
        return found
    # The fullest columns tell most, and a few are enough.
    filled = (np.abs(values[:1000]) > 0).sum(axis=0)
    fullest = np.argsort(-filled, kind="stable")[: np.clip(_SEARCHED_CELLS // len(values), 8, 100)]
    values = values[:, fullest[filled[fullest] > 0]]
    if not values.size:
        return found
    units = last_digit(values[:100]).min(axis=0)
    while (rows := np.flatnonzero(~found)).size >= 3:
        # Totals stand below their parts or above them, and those of one level hide those of the next.
        searches = (order[_totals_below(values[order], units, named[order])] for order in (rows, rows[::-1]))
        if (new := next((totals for totals in searches if len(totals)), None)) is None:
            break
        found[new] = True
        # The subtotal of a group of one repeats it.
        twins = (np.nan_to_num(values[1:] - values[:-1]) == 0).all(axis=1) & ~found[1:] & ~found[:-1]
        fenced = np.r_[True, found[:-2]] & (named[1:] | np.r_[found[2:], True] | (found.sum() > 1))
        found[1:] |= twins & fenced & (np.nansum(np.abs(values[1:]) / units, axis=1) > 20)
    return found


def total_counts(counts: Tile, labels: ArrayLike, among: Flags) -> Integers:
    """The totals `among` these rows of counts. A large or sparse table is searched for a grand total only."""
    rows, labels = np.flatnonzero(among), np.asarray(labels)
    sums = counts.sum(axis=1) * among
    if np.count_nonzero(sums) < 3:
        return rows[:0]
    largest = int(sums.argmax())
    has_grand_total = 2 * sums[largest] >= 0.99 * sums.sum()
    if isinstance(counts, np.ndarray) and counts.size <= 10 * _SEARCHED_CELLS:
        values = counts[rows]
        pairs = 0.98 * (values[1:] + values[:-1])
        # A subtotal holds at least the two rows above it, or the two below.
        covers = (values[2:] >= pairs[:-1]).all(axis=1) | (values[:-2] >= pairs[1:]).all(axis=1)
        if has_grand_total or covers.any():
            found = total_rows(values, np.array([names_total(label) for label in labels[rows]]))
            if found.any():
                return rows[found]
    if not has_grand_total:
        return rows[:0]
    own, others = np.zeros(len(sums)), among.astype(float)
    own[largest], others[largest] = 1, 0
    first = others * (np.cumsum(sums * others > 0) % 2)
    halves = np.array([weights @ counts for weights in (first, others - first, own)])
    # A named total may also count rows that have since been removed.
    if names_total(labels[largest]):
        is_total = np.maximum(halves[0] + halves[1] - halves[2], 0).sum() <= 0.01 * sums[largest]
    else:
        is_total = total_rows(halves, np.zeros(3, bool))[2]
    return np.array([largest] if is_total else [], int)


def _totals_below(values: Floats, units: Floats, named: Flags) -> list[int]:
    n_rows, filled = len(values), np.nan_to_num(values)
    running = np.vstack([np.zeros(len(units)), filled.cumsum(axis=0)])
    matches: dict[int, tuple[float, int]] = {}
    for starts in (*_run_starts(filled, running), None):
        sums = running[-1] - filled if starts is None else running[:-1] - running[starts]
        lengths = np.full(n_rows, n_rows - 1) if starts is None else np.arange(n_rows) - starts
        errors, sizes = np.abs(filled - sums), np.abs(filled)
        slack = np.minimum(units * np.sqrt(lengths.clip(0) + 1)[:, None], 0.1 * sizes) + 1e-9 * sizes
        agrees = (errors <= slack) & (sizes > 0)
        # Rates and years beside the amounts do not add up.
        stated = ((sizes > 0) | (sums != 0)) & ~np.isnan(values)
        n_agreeing, n_stated = agrees.sum(axis=1), stated.sum(axis=1)
        for row in np.flatnonzero((lengths > 1) & (2 * n_agreeing >= n_stated) & (n_agreeing > 0)).tolist():
            start, columns = 0 if starts is None else int(starts[row]), agrees[row]
            parts = np.delete(filled, row, axis=0) if starts is None else filled[start:row]
            windows = 2 * errors[row, columns] + units[columns]
            digits = _digits(parts[:, columns], windows) - log10(comb(n_stated[row], n_agreeing[row]))
            if (
                named[row]
                and np.log10(sizes[row, columns] / windows).sum() >= 2 + (~columns & stated[row]).sum()
            ):
                digits = np.inf
            matches[row] = max(matches.get(row, (1.0, -1)), (digits, start))
    # Subtotals that follow on from each other add up their evidence.
    chains: list[list[int]] = []
    for row in sorted(row for row in matches if matches[row][1] >= 0):
        if not chains or matches[row][1] != chains[-1][-1] + 1:
            chains.append([])
        chains[-1].append(row)
    needed = _DIGITS + log10(2 * n_rows)
    return [
        row for chain in chains if 1 + sum(matches[row][0] - 1 for row in chain) >= needed for row in chain
    ]


def _run_starts(filled: Floats, running: Floats) -> Iterator[Integers]:
    """For each row, the start of the run above that comes nearest to it: overall, then in a few columns."""
    width = filled.shape[1]
    for key in (np.ones(width), *np.eye(width)[np.unique(np.linspace(0, width - 1, 4).astype(int))]):
        sums = running @ key
        order = np.argsort(sums, kind="stable")
        middles = (sums[order[1:]] + sums[order[:-1]]) / 2
        yield order[np.searchsorted(middles, sums[:-1] - filled @ key)]


def _digits(parts: Floats, windows: Floats) -> float:
    """Minus log10 of the chance that an ordinary row as large as the sum would match it within `windows`.

    Rows that share one profile tell nothing, and neither does a large row beside tiny ones.
    """
    sizes = np.abs(parts)
    sums = sizes.sum(axis=0)
    shares = (sizes / sums).mean(axis=1)
    spreads = np.minimum(np.abs(sizes - np.outer(shares, sums)).sum(axis=0), sums - sizes.max(axis=0))
    return float(np.log10(np.maximum(1, 2 * spreads / windows)).sum())
