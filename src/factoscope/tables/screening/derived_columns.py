"""Columns that are the sum or the mean of others: totals, subtotals and the scores of scales."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log10

import numpy as np

from factoscope.core.totals import last_digit
from factoscope.core.types import Flags, Floats, Integers

MOST_SEARCHED_COLUMNS = 400
_PROBES = 24  # rows on which every run of columns is tried
_LONGEST_RUN = 60  # unless it reaches nearly to an end of the table
_DIGITS = 4  # of evidence, beyond the number of sums that were tried
_FINE = 4  # how many times closer than any one part a sum must come, for the match to be clear


@dataclass(frozen=True)
class Derived:
    """Columns by position. A match is not `clear` when rounding is nearly as coarse as the values vary."""

    column: int
    parts: Integers
    clear: bool


def derived_columns(values: Floats, named: Flags) -> list[Derived]:
    """Find them, exact or rounded. Less evidence is asked of the columns that are `named` like totals.

    >>> parts = np.random.default_rng(0).integers(1, 99, (12, 3)).astype(float)
    >>> derived_columns(np.c_[parts, parts.sum(axis=1)], np.zeros(4, bool))
    [Derived(column=3, parts=array([0, 1, 2]), clear=True)]
    """
    units = last_digit(values[:100]).min(axis=0)
    found: list[Derived] = []
    live = np.flatnonzero(np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf))
    while len(live) >= 3:
        table = _Table(values[:, live], units[live], named[live])
        new = list(table.sums_of_runs()) or list(table.sums_of_any())
        if not new:
            break
        found += [Derived(int(live[each.column]), live[each.parts], each.clear) for each in new]
        # Subtotals hide the total of their parts.
        live = np.delete(live, [each.column for each in new])
    return sorted(found, key=lambda each: each.column)


@dataclass(frozen=True)
class _Table:
    values: Floats
    units: Floats
    named: Flags

    def sums_of_runs(self) -> Iterator[Derived]:
        """Parts that stand side by side. This needs no more rows than columns."""
        width = len(self.units)
        starts, stops = np.triu_indices(min(width, MOST_SEARCHED_COLUMNS) + 1, 2)
        targets = range(width)
        if width > MOST_SEARCHED_COLUMNS:
            starts, stops, targets = (
                np.array([0, 1]),
                np.array([width - 1, width]),
                range(0, width, width - 1),
            )
        gaps = np.isnan(self.values)
        # Whole rows tell most, and rows of zeros tell nothing.
        probes = self.values[np.lexsort(((self.values == 0).sum(axis=1), gaps.sum(axis=1)))[:_PROBES]]
        running, missing, variances = (
            np.pad(cells.cumsum(axis=1), ((0, 0), (1, 0)))
            for cells in (np.nan_to_num(probes), np.isnan(probes), self.units[None] ** 2)
        )
        kept = (stops - starts <= _LONGEST_RUN) | (starts <= 3) | (stops >= width - 3)
        starts, stops = starts[kept], stops[kept]
        # Each run is tried as a sum and as a mean.
        factors = np.r_[np.ones(len(starts)), 1 / (stops - starts)]
        starts, stops = np.tile(starts, 2), np.tile(stops, 2)
        slack = factors * np.sqrt((variances[0, stops] - variances[0, starts]).clip(0))
        # Sorted by their value in one row, the few runs that come near a column are found at once.
        leading = (running[0, stops] - running[0, starts]) * factors
        by_value = np.argsort(leading)
        leading, reach = leading[by_value], slack.max() + self.units.max()
        taken: set[int] = set()
        for column in targets:
            near = probes[0, column] + np.array([-1, 1]) * (reach + 1e-7 * abs(probes[0, column]))
            runs = by_value if missing[0, -1] else by_value[slice(*np.searchsorted(leading, near))]
            runs = runs[(stops[runs] <= column) | (starts[runs] > column)]
            for row in np.flatnonzero(~np.isnan(probes[:, column])):
                first, last, value = starts[runs], stops[runs], probes[row, column]
                errors = np.abs((running[row, last] - running[row, first]) * factors[runs] - value)
                close = errors <= slack[runs] + 0.501 * self.units[column] + 1e-7 * abs(value)
                runs = runs[close | (missing[row, last] > missing[row, first])]
                if not len(runs):
                    break
            if len(runs) > 1:
                misses = (running[:, stops[runs]] - running[:, starts[runs]]) * factors[runs] - probes[
                    :, [column]
                ]
                known = (missing[:, stops[runs]] == missing[:, starts[runs]]) & ~np.isnan(misses)
                runs = runs[
                    np.argsort((np.where(known, misses**2, 0).sum(0) + 1e-9) / (known.sum(0) + 1e-30))
                ]
            for run in runs[:3]:
                parts = np.arange(starts[run], stops[run])
                if taken.isdisjoint(parts) and (
                    match := self._match(column, parts, factors[run], 3 * log10(width))
                ):
                    taken.add(column)
                    yield match
                    break

    def sums_of_any(self) -> Iterator[Derived]:
        """Parts that are scattered or reversed, found by regressing each column on those before or after."""
        width = len(self.units)
        whole = self.values[~np.isnan(self.values).any(axis=1)]
        if width > MOST_SEARCHED_COLUMNS or len(whole) < 8:
            return
        covariances = np.cov(whole, rowvar=False)
        for order in (np.arange(width), np.arange(width)[::-1]):
            matches = []
            for column, parts, signs in _equal_weights(covariances, order, len(whole)):
                if len(parts) > 1 and (match := self._signed_match(column, parts, signs)):
                    matches.append(match)
            if matches:
                yield from matches
                return

    def _signed_match(self, column: int, parts: Integers, signs: Floats) -> Derived | None:
        tried = len(parts) * log10(2 * len(self.units))
        if (signs > 0).all():
            for factor in (1, 1 / len(parts)):
                if match := self._match(column, parts, factor, tried):
                    return match
        own, cells = self._complete(column, parts)
        # Shares of a whole are each 100 less the others, and a part is its total less the others.
        if len(parts) < 3 or (signs < 0).all() or not np.ptp(cells @ signs):
            return None
        factor, offset = np.polynomial.polynomial.polyfit(cells @ signs, own, 1)[::-1]
        if own.std() <= factor * cells.std(axis=0).max():
            return None
        match = self._match(column, parts, factor * signs, tried + 2, offset)
        return match if match and match.clear else None

    def _complete(self, column: int, parts: Integers) -> tuple[Floats, Floats]:
        cells = self.values[:, [column, *parts]]
        cells = cells[~np.isnan(cells).any(axis=1) & cells.any(axis=1)]
        # A row that is repeated is no more evidence.
        cells = cells[np.unique(cells @ np.log(np.arange(cells.shape[1]) + np.pi), return_index=True)[1]]
        return cells[:, 0], cells[:, 1:]

    def _match(
        self, column: int, parts: Integers, weights: float | Floats, tried: float, offset: float = 0
    ) -> Derived | None:
        """Weigh the evidence: how much closer the sum comes, row after row, than the best single part."""
        own, cells = self._complete(column, parts)
        if len(own) < 2:
            return None
        unit, errors = self.units[column], np.abs((cells * weights).sum(axis=1) + offset - own)
        rounding = 0.501 * unit + 1e-7 * np.abs(own)
        # A total that was typed by hand may have a slip.
        error = np.quantile(errors, 0.95, method="higher")
        if error > rounding.max() + np.linalg.norm(self.units[parts] * weights):
            return None
        window = max(2 * error, unit)
        if (
            self.named[column]
            and np.log10(np.maximum(np.abs(own) / window, 1)).mean() * min(len(own), 3) >= 2
        ):
            return Derived(column, parts, True)
        gain = _spread(own, cells) / window
        exact = bool((errors <= 1e-7 * np.abs(own)).all())
        coarse = len(parts) > 2 and bool((errors <= rounding).all())
        if gain <= 1 or (len(own) - 2) * log10(gain) < _DIGITS + tried:
            return None
        return Derived(column, parts, exact or gain >= _FINE) if exact or coarse or gain >= _FINE else None


def _spread(own: Floats, cells: Floats) -> float:
    """The width of the band in which a column lies, given the part that tells most about it."""
    own, cells = own - own.mean(), cells - cells.mean(axis=0)
    squares = (cells**2).sum(axis=0)
    residuals = own[:, None] - cells * (own @ cells / np.where(squares > 0, squares, 1))
    return 4 * float(np.abs(residuals).mean(axis=0).min())


def _equal_weights(
    covariances: Floats, order: Integers, n_rows: int
) -> Iterator[tuple[int, Integers, Floats]]:
    """The columns that those before them explain nearly whole, with their telling predictors and signs."""
    inverse, used = np.zeros((0, 0)), np.zeros(0, int)
    for column in order.tolist():
        variance, freedom = covariances[column, column], n_rows - len(used) - 1
        if freedom < 4:
            return
        slopes = inverse @ covariances[used, column]
        residual = variance - slopes @ covariances[used, column]
        if residual < 0.3 * variance:
            errors = np.sqrt(max(residual, 1e-12 * variance) / freedom * inverse.diagonal())
            if (telling := np.abs(slopes) > 4 * errors).any():
                sizes = np.abs(slopes[telling])
                if sizes.max() < 2 * sizes.min():
                    parts = np.sort(used[telling])
                    yield column, parts, np.sign(slopes[telling])[np.argsort(used[telling])]
        # A column that the others explain would only make their slopes unsteady.
        if residual > 1e-3 * variance:
            border = np.append(slopes, -1)
            inverse, used = (
                np.pad(inverse, (0, 1)) + np.outer(border, border) / residual,
                np.append(used, column),
            )
