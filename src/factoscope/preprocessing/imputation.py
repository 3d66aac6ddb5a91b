"""Filling the gaps of a table's active columns, numeric and categorical, by one fitted rule."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from factoscope.core.indicators import Indicators
from factoscope.core.iterative_pca import Filler, Problem, impute
from factoscope.core.moments import NOTHING, Moments, summarise
from factoscope.core.numbers import ALL, Array
from factoscope.core.solvers import choose_solver
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats, Integers
from factoscope.preprocessing.gap_survey import numeric_gaps
from factoscope.tables.layout import Layout
from factoscope.tables.sources import Source

RETAINED_CELLS = 30_000_000


@dataclass(frozen=True)
class Completion:
    """`filler` spans the active columns. With `fills_categories`, code -1 is a gap to fill."""

    filler: Filler
    fills_categories: bool
    low: Floats | None = None
    high: Floats | None = None
    converged: bool = True

    @property
    def rank(self) -> int:
        return self.filler.basis.shape[1]

    def complete(self, table: Table) -> Table:
        """A copy of the active table, with numbers inside the observed range and the likeliest levels."""
        soft = np.array(
            [self.fills_categories and codes.min(initial=0) < 0 for codes in table.indicators.codes], bool
        )
        order = _softened_order(table.n_numbers, table.indicators.sizes, soft)
        values = _reordered(self.filler, order).fill(_soften(soft, table)).numbers.read(ALL, ALL)
        numbers, start = values[:, : table.n_numbers], table.n_numbers
        if self.low is not None:
            for rows in table.numbers.tiles(by_rows=True):
                # Observed values of new rows may lie outside the range, and stay as they are.
                gaps = np.isnan(table.numbers.read(rows, ALL))
                np.copyto(numbers[rows], np.clip(numbers[rows], self.low, self.high), where=gaps)
        codes = list(table.indicators.codes)
        for variable in np.flatnonzero(soft):
            end = start + table.indicators.sizes[variable]
            codes[variable], start = values[:, start:end].argmax(axis=1), end
        indicators = Indicators(tuple(codes), table.indicators.sizes) if soft.any() else table.indicators
        return Table(Array(numbers), indicators, table.weights, table.repeats)


def fit_completion(
    tables: Source[Table],
    layout: Layout,
    means: Floats,
    soft: Flags,
    gaps: tuple[int, float],
    rank: int | None,
) -> Completion:
    """Fit on the active tables. `soft` flags the variables to fill; `gaps` is a count and a weight."""
    n_numbers, width = len(layout.numeric), len(layout.active)
    order = _softened_order(n_numbers, tuple(layout.sizes[: len(soft)]), soft)
    tables = tables.map(partial(_soften, soft))
    whole = tables.whole
    if whole is not None and choose_solver(whole, 1) != "covariance":

        def analyse(filler: Filler) -> tuple[Moments, Table | None]:
            filled = filler.fill(whole)
            return summarise(filled, NOTHING), filled
    else:
        # Complete rows are summed once, and only the others are gone over again.
        complete = tables.fold(summarise_complete, Moments.merged)
        incomplete = tables.map(incomplete_rows)
        if gaps[0] * width < RETAINED_CELLS:
            incomplete = incomplete.retained()

        def analyse(filler: Filler) -> tuple[Moments, Table | None]:
            return complete.merged(incomplete.fold(partial(_summarise_filled, filler), Moments.merged)), None

    found = impute(Problem(analyse, order >= n_numbers, layout.dimension, gaps[1]), means[order], rank)
    return Completion(
        _reordered(found.filler, np.argsort(order)), bool(soft.any()), converged=found.converged
    )


def _soften(soft: Flags, table: Table) -> Table:
    """Variables with gaps to fill become numeric indicator columns, which can hold fractions."""
    if not soft.any():
        return table
    blocks = [table.numbers.to_array()]
    for variable in np.flatnonzero(soft):
        codes = table.indicators.codes[variable][:, None]
        blocks.append(np.where(codes < 0, np.nan, codes == np.arange(table.indicators.sizes[variable])))
    return Table(
        Array(np.hstack(blocks)), table.indicators.select(np.flatnonzero(~soft)), table.weights, table.repeats
    )


def _softened_order(n_numbers: int, sizes: tuple[int, ...], soft: Flags) -> Integers:
    """For each column of the softened table, the column of the table that it was."""
    return np.append(
        np.arange(n_numbers), n_numbers + np.argsort(~np.repeat(soft, np.array(sizes, int)), kind="stable")
    )


def _reordered(filler: Filler, order: Integers) -> Filler:
    return Filler(filler.center[order], filler.spread[order], filler.basis[order])


def incomplete_rows(table: Table) -> Table:
    return table.take(np.flatnonzero(numeric_gaps(table)))


def summarise_complete(table: Table) -> Moments:
    complete = np.flatnonzero(~numeric_gaps(table))
    moments = summarise(table.take(complete[:0]))
    for start in range(0, len(complete), 100_000):
        moments = moments.merged(summarise(table.take(complete[start : start + 100_000])))
    return moments


def _summarise_filled(filler: Filler, table: Table) -> Moments:
    return summarise(filler.fill(table))
