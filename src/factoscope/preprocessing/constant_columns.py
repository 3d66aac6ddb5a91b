"""From a first count of the rows to the final layout: no constant column, and no unused level."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.moments import Moments, is_constant
from factoscope.core.table import Table
from factoscope.core.types import Flags, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.tally import Tally
from factoscope.tables.frames import Levels
from factoscope.tables.layout import MISSING, RARE, Layout, Part


@dataclass(frozen=True)
class Trimmed:
    """The final layout with its moments, and which of the first layout's columns it keeps."""

    layout: Layout
    moments: Moments
    notes: list[str]
    numbers: Integers
    variables: Integers
    constants: dict[int, object]

    def narrow(self, part: Part) -> Table:
        """A part that was encoded in the first layout, as a table in the final one."""
        table = part.table
        if len(self.numbers) < table.n_numbers or len(self.variables) < len(part.levels):
            table = table.select(self.numbers, self.variables)
        return self.layout.align(
            Part(table, tuple(part.levels[index] for index in self.variables), part.labels)
        )


def drop_constants(tally: Tally, policy: Policy, float32: Flags, empty: Flags | None = None) -> Trimmed:
    """`float32` flags the user's columns that are float32, and `empty` the layout's that hold nothing."""
    first, moments = tally.layout, tally.moments
    require_rows(moments.count, tally.n_rows)
    split = moments.n_numbers
    if not np.isfinite(moments.variance).all():
        name = first.names(first.numbers)[int(np.argmin(np.isfinite(moments.variance)))]
        raise DataError(say("Column {name!r} holds numbers too large to square. Change its unit.", name=name))
    flat = is_constant(moments.mean[:split], moments.variance[:split], float32[first.numbers])
    if not tally.levels and not flat.any():
        return Trimmed(first, moments, [], np.arange(split), first.variables, {})
    if policy.keeps_constants and flat.any():
        moments = moments.flattened(np.append(flat, np.zeros(len(moments.mean) - split, bool)))
        flat[:] = False
    levels, pooled, frequencies = _kept_levels(tally, policy)
    constant = np.append(flat, np.array([len(kept) < 2 for kept in levels], bool))
    numbers, variables = np.flatnonzero(~constant[:split]), np.flatnonzero(~constant[split:])
    n_numeric, n_categorical = len(first.numeric), len(first.categorical)
    layout = Layout(
        first.columns,
        first.named,
        first.numbers[numbers[numbers < n_numeric]],
        first.variables[variables[variables < n_categorical]],
        first.numbers[numbers[numbers >= n_numeric]],
        first.variables[variables[variables >= n_categorical]],
        levels=tuple(levels[index] for index in variables),
        pooled=tuple(pooled[index] for index in variables),
        idle=tuple(
            tuple(
                level
                for level in tally.set_aside[index]
                if not frequencies[index][level] and level != MISSING
            )
            for index in (variables if tally.set_aside else ())
        ),
    )
    if not len(layout.active):
        names = listed(map(repr, first.names(np.append(first.numeric, first.categorical))))
        raise DataError(
            say("There is no active column that varies: each of {names} is constant or empty.", names=names)
        )
    refuse_identifiers(layout, layout.sizes, tally.n_rows)
    if constant.any() or layout.levels != tally.levels:
        moments = moments.regrouped(_targets(tally, layout, numbers, variables), len(layout.owners))
    empty = np.zeros(len(constant), bool) if empty is None else empty
    notes = _left_out(first, constant & ~empty, empty) + _level_notes(
        first, levels, pooled, frequencies, tally, policy.missing_categories == "passive"
    )
    positions = np.append(first.numbers, first.variables)
    values = {
        int(positions[column]): float(tally.moments.mean[column])
        if column < split
        else levels[column - split][0]
        for column in np.flatnonzero(constant & ~empty)
    }
    return Trimmed(layout, moments, notes, numbers, variables, values)


def require_rows(count: int, n_rows: int) -> None:
    if count < 2:
        rest = "" if count == n_rows else say(" The other {value:,} have zero weight.", value=n_rows - count)
        raise DataError(
            say(
                "An analysis needs at least 2 rows, and this table has n_samples={count}.{rest}",
                count=count,
                rest=rest,
            )
        )


def refuse_identifiers(layout: Layout, sizes: list[int], n_rows: int) -> None:
    """A variable with a level for nearly every row would make each row an axis of its own."""
    for variable, size in enumerate(sizes):
        if size > 0.9 * n_rows and size >= (8 if variable < len(layout.categorical) else 30):
            raise DataError(
                say(
                    "Column {name!r} has {size:,} levels in {n_rows:,} rows: it is an identifier or a "
                    "measurement, not a category. Make it the row labels, leave it out, or analyse it as a "
                    "number.",
                    name=layout.names(layout.variables)[variable],
                    size=size,
                    n_rows=n_rows,
                )
            )


def _kept_levels(tally: Tally, policy: Policy) -> tuple[list[Levels], list[Levels], list[dict]]:
    kept, pooled, frequencies = [], [], []
    start, size = tally.moments.n_numbers, tally.moments.rows.nominal
    for variable, levels in enumerate(tally.levels):
        frequency = dict(zip(levels, tally.moments.mean[start : start + len(levels)].tolist(), strict=True))
        start += len(levels)
        is_active = variable < len(tally.layout.categorical)
        imputed = is_active and policy.missing_categories == "impute"
        used = [level for level in levels if frequency[level] > 0 and not (imputed and level == MISSING)]
        least = (
            0.0 if not is_active else policy.pool_rare if policy.pool_rare < 1 else policy.pool_rare / size
        )
        rare = {level: None for level in used if frequency[level] < least * (1 - 1e-12) and level != MISSING}
        rare = rare if len(rare) > 1 else {}
        kept.append(
            (
                *(level for level in used if level not in rare and not (rare and level == RARE)),
                *[RARE] * bool(rare),
            )
        )
        pooled.append(tuple(rare))
        frequencies.append(frequency)
    return kept, pooled, frequencies


def _targets(tally: Tally, layout: Layout, numbers: Integers, variables: Integers) -> Integers:
    """Where each of the tally's columns goes in the final layout."""
    targets = np.full(len(tally.moments.mean), -1)
    targets[numbers] = np.arange(len(numbers))
    old = np.cumsum([tally.moments.n_numbers, *map(len, tally.levels)])
    new = np.cumsum([len(numbers), *layout.sizes])
    for index, variable in enumerate(variables):
        codes = layout.targets(index, tally.levels[variable])
        targets[old[variable] : old[variable + 1]] = np.where(codes < 0, -1, new[index] + codes)
    return targets


def _left_out(layout: Layout, constant: Flags, empty: Flags) -> list[str]:
    notes: list[str] = []
    positions = np.append(layout.numbers, layout.variables)
    if constant.any():
        notes.append(
            say("Constant columns were left out: {names}.", names=listed(layout.names(positions[constant])))
        )
    if empty.any():
        notes.append(
            say("Empty columns were left out: {names}.", names=listed(layout.names(positions[empty])))
        )
    return notes


def _level_notes(
    layout: Layout,
    levels: list[Levels],
    pooled: list[Levels],
    frequencies: list[dict],
    tally: Tally,
    passive: bool,
) -> list[str]:
    if not levels:
        return []
    names, notes = layout.names(layout.variables), []
    count, unweighted = tally.moments.count, not tally.moments.rows.is_weighted
    gaps = [
        f"{name} ({frequency[MISSING] * count:.0f})" if unweighted else f"{name} ({frequency[MISSING]:.1%})"
        for name, kept, frequency in zip(names, levels, frequencies, strict=True)
        if MISSING in kept and len(kept) > 1
    ]
    if gaps and passive:
        notes.append(
            say("Missing categories form a level that shapes no axis in: {names}.", names=listed(gaps))
        )
    elif gaps:
        notes.append(say("Missing categories form a level of their own in: {names}.", names=listed(gaps)))
    if merged := [f"{name} ({len(rare)})" for name, rare in zip(names, pooled, strict=True) if rare]:
        notes.append(say("Rare levels were pooled into one in: {names}.", names=listed(merged)))
    return list(notes)
