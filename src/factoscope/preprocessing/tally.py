"""Moments together with the levels that they count, so that blocks which saw different levels merge."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.moments import Crossing, Moments, summarise
from factoscope.core.solvers import LARGEST_SQUARE
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.frames import Levels, level_order
from factoscope.tables.layout import MISSING, Layout, Part


@dataclass(frozen=True)
class Tally:
    layout: Layout
    crossing: Crossing
    moments: Moments
    levels: tuple[Levels, ...]
    n_rows: int
    set_aside: tuple[Levels, ...] = ()  # of each variable, the levels of rows dropped or of zero weight

    @classmethod
    def of(cls, layout: Layout, crossing: Crossing, part: Part) -> "Tally":
        _check_size(layout, crossing, part.levels)
        table, set_aside = part.table, part.dropped
        moments = summarise(table, crossing)
        if table.weights is not None and moments.count < table.n_rows:
            set_aside = _both(set_aside, part.levels_in(table.weights == 0))
        return cls(layout, crossing, moments, part.levels, table.n_rows, set_aside)

    def merged(self, other: "Tally") -> "Tally":
        levels = tuple(map(unite_levels, self.levels, other.levels))
        _check_size(self.layout, self.crossing, levels)
        moments = self._spread_over(levels).merged(other._spread_over(levels))
        set_aside = _both(self.set_aside, other.set_aside)
        return Tally(self.layout, self.crossing, moments, levels, self.n_rows + other.n_rows, set_aside)

    def _spread_over(self, levels: tuple[Levels, ...]) -> Moments:
        if levels == self.levels:
            return self.moments
        width = n_numbers = self.moments.n_numbers
        targets = list(range(n_numbers))
        for own, united in zip(self.levels, levels, strict=True):
            columns = {level: width + code for code, level in enumerate(united)}
            targets += [columns[level] for level in own]
            width += len(united)
        crossed = self.crossing.columns(n_numbers, tuple(map(len, levels)))
        return self.moments.regrouped(np.array(targets, int), width, crossed)


def _both(first: tuple[Levels, ...], second: tuple[Levels, ...]) -> tuple[Levels, ...]:
    return tuple(map(unite_levels, first, second)) if first and second else first or second


def unite_levels(first: Levels, second: Levels) -> Levels:
    """Sorted levels stay sorted, an order that a dtype gave is kept, and the missing level comes last."""
    if first == second:
        return first
    lists = [[level for level in levels if level != MISSING] for levels in (first, second)]
    united = list(dict.fromkeys(lists[0] + lists[1]))
    if all(levels == sorted(levels, key=level_order) for levels in lists):
        united.sort(key=level_order)
    return (*united, MISSING) if MISSING in first or MISSING in second else tuple(united)


def _check_size(layout: Layout, crossing: Crossing, levels: tuple[Levels, ...]) -> None:
    sizes = tuple(map(len, levels))
    n_numbers = len(layout.numbers)
    crossed = len(range(n_numbers)[crossing.numbers]) + sum(sizes[crossing.variables])
    if crossed * (n_numbers + sum(sizes)) <= LARGEST_SQUARE**2:
        return
    if sum(sizes) > n_numbers:
        name = layout.names(layout.variables)[int(np.argmax(sizes))]
        advice = say(
            "Column {name!r} alone has {size:,} levels: if it is an identifier, leave it out.",
            name=name,
            size=max(sizes),
        )
    else:
        advice = say("Hand over a table this wide in memory or as a NumPy memory map, with solver='auto'.")
    raise DataError(
        say(
            "Crossing {crossed:,} by {value:,} columns and categories passes the limit of "
            "{largest_square:,} by {largest_square:,}. {advice}",
            crossed=crossed,
            value=n_numbers + sum(sizes),
            largest_square=LARGEST_SQUARE,
            advice=advice,
        )
    )
