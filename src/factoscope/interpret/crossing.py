"""Weighted sums of every column against a few others, skipping gaps column by column. They merge."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, Numbers, Sparse, dense, sweep
from factoscope.core.row_count import RowCount
from factoscope.core.types import Floats, Integers, Tile
from factoscope.preprocessing.tally import unite_levels
from factoscope.tables.frames import Levels
from factoscope.tables.layout import Part

_POWERS = (0, 1, 2)
_HEAD = 1024


@dataclass(frozen=True)
class Crossed:
    """Each key is a group's indicator, or a power of a numeric target. Numbers are taken less a shift."""

    keys: Levels
    rows: RowCount  # of those that have a key
    powers: Floats  # power × key × numeric column: the sums of key · x⁰, key · x and key · x²
    levels: tuple[Levels, ...]
    by_level: tuple[Floats, ...]  # for each variable, key × level

    def merged(self, other: "Crossed") -> "Crossed":
        keys, levels = (
            unite_levels(self.keys, other.keys),
            tuple(map(unite_levels, self.levels, other.levels)),
        )
        powers = np.zeros((len(_POWERS), len(keys), self.powers.shape[2]))
        by_level = tuple(np.zeros((len(keys), len(united))) for united in levels)
        for side in (self, other):
            rows = _places(side.keys, keys)
            powers[:, rows] += side.powers
            for out, sums, own, united in zip(by_level, side.by_level, side.levels, levels, strict=True):
                out[np.ix_(rows, _places(own, united))] += sums
        return Crossed(keys, self.rows.merged(other.rows), powers, levels, by_level)


def typical_values(numbers: Numbers) -> Floats:
    """A value that each column holds, or 0 if it is empty. Sums of squares around it keep their digits."""
    if isinstance(numbers, Sparse):
        return np.zeros(numbers.shape[1])
    values = np.full(numbers.shape[1], np.nan)
    for start in range(0, numbers.shape[0], _HEAD):
        if not len(unknown := np.flatnonzero(np.isnan(values))):
            break
        head = np.sort(numbers.select(unknown).read(slice(start, start + _HEAD), ALL), axis=0)
        values[unknown] = head[np.count_nonzero(~np.isnan(head), axis=0) // 2, np.arange(len(unknown))]
    return np.nan_to_num(values, posinf=0, neginf=0)


def cross_groups(part: Part, shift: Floats, codes: Integers, groups: Levels) -> Crossed:
    """Against the indicators of `groups`. Code -1 is in none."""
    table = part.table
    weights = np.where(codes >= 0, 1.0 if table.weights is None else table.weights, 0.0)
    members = Indicators((codes.clip(0),), (max(len(groups), 1),))
    keys = members.packed()
    keys.data = weights
    counts = members.cross_counts(table.indicators, weights) if part.levels else np.empty((len(groups), 0))
    return _crossed(part, shift, groups, weights, keys[:, : len(groups)], counts[: len(groups)])


def cross_target(part: Part, shift: Floats, target: Floats) -> Crossed:
    """Against the powers 0, 1 and 2 of `target`."""
    table = part.table
    weights = ~np.isnan(target) * (1.0 if table.weights is None else table.weights)
    keys = np.vander(np.nan_to_num(target), len(_POWERS), increasing=True) * weights[:, None]
    by_level = table.indicators.sums(keys).T if part.levels else np.empty((len(_POWERS), 0))
    return _crossed(part, shift, _POWERS, weights, keys, by_level)


def _crossed(
    part: Part, shift: Floats, names: Levels, weights: Floats, keys: Tile, by_level: Floats
) -> Crossed:
    def visit(tile: Tile, rows: slice, _: slice, scratch: Floats) -> tuple[Floats]:
        left = keys[rows].T
        values: Tile = np.subtract(tile, shift, order="C") if isinstance(tile, np.ndarray) else tile.copy()
        present, cells = np.repeat(left.sum(axis=1)[:, None], len(shift), axis=1), _cells(values)
        if (gaps := np.isnan(cells)).any():
            absent = values.copy()
            _cells(absent)[:], cells[gaps] = gaps, 0
            present -= dense(left @ absent)
        sums = dense(left @ values)
        cells *= cells
        return (np.stack([present, sums, dense(left @ values)]),)

    powers = np.zeros((len(_POWERS), len(names), len(shift)))
    if len(shift):
        (powers,) = sweep(part.table.numbers, visit, by_rows=True)
        # Taking the gaps from the totals leaves rounding where a key has nothing but gaps.
        powers[0, np.abs(powers[0]) < 1e-12 * np.abs(keys.sum(axis=0))[:, None]] = 0
    by_variable = np.split(by_level, np.cumsum(part.table.indicators.sizes, dtype=int), axis=1)[:-1]
    return Crossed(
        names,
        RowCount.of(len(weights), weights, part.table.repeats or part.table.weights is None),
        powers,
        part.levels,
        tuple(by_variable),
    )


def _cells(tile: Tile) -> Floats:
    return tile if isinstance(tile, np.ndarray) else tile.data


def _places(own: Levels, united: Levels) -> Integers:
    codes = {level: code for code, level in enumerate(united)}
    return np.array([codes[level] for level in own], int)
