"""Where a table's gaps are. Only tables that have some are surveyed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from factoscope.core.numbers import ALL, Sparse
from factoscope.core.table import Table
from factoscope.core.threads import in_threads
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.layout import MISSING, Layout, Part
from factoscope.tables.sources import row_name


@dataclass(frozen=True)
class Survey:
    """By column, numbers first and then variables. `total`, `low` and `high` cover the numbers only."""

    counts: Integers  # gaps
    lost: Floats  # the weight of the gaps
    seen: Floats  # the weight of the rest
    total: Floats
    low: Floats
    high: Floats
    first_rows: tuple[str, ...]  # the label of each column's first gap

    @property
    def means(self) -> Floats:
        """The observed means; zero for an empty column."""
        seen = self.seen[: len(self.total)]
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(seen > 0, np.clip(self.total / seen, self.low, self.high), 0.0)

    def merged(self, other: "Survey") -> "Survey":
        return Survey(
            self.counts + other.counts,
            self.lost + other.lost,
            self.seen + other.seen,
            self.total + other.total,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            tuple(ours or theirs for ours, theirs in zip(self.first_rows, other.first_rows, strict=True)),
        )


def survey(layout: Layout, part: Part) -> Survey:
    """Count the gaps, and refuse an infinity."""
    table = part.table
    if isinstance(table.numbers, Sparse):
        _refuse_sparse(layout, part, table.numbers.matrix)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    gaps_by_variable = _category_gaps(part)

    def visit(rows: slice) -> tuple[Any, ...]:
        values = np.asarray(table.numbers.read(rows, ALL), float)
        with np.errstate(invalid="ignore", over="ignore"):
            total = weights[rows] @ values
        if len(values) and table.weights is None and not gaps_by_variable and np.isfinite(total).all():
            none = np.zeros(len(total), int)
            return (
                none,
                none * 1.0,
                none + float(len(values)),
                total,
                values.min(axis=0),
                values.max(axis=0),
                none + table.n_rows,
            )
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0].tolist()
            raise _infinity(layout, part, rows.start + row, column)
        gaps = np.isnan(values)
        counted = values if table.weights is None else values[weights[rows] > 0]
        low, high = (extreme.reduce(counted, axis=0, initial=np.nan) for extreme in (np.fmin, np.fmax))
        values = np.where(gaps, 0, values)
        if gaps_by_variable:
            gaps = np.column_stack([gaps, *(flags[rows] for flags in gaps_by_variable)])
        counts, mask = gaps.sum(axis=0), gaps.astype(float)
        first = np.where(counts > 0, rows.start + gaps.argmax(axis=0), table.n_rows) if len(gaps) else counts
        return (
            counts,
            weights[rows] @ mask,
            weights[rows] @ (1 - mask),
            weights[rows] @ values,
            low,
            high,
            first,
        )

    *sums, lows, highs, firsts = zip(*in_threads(visit, table.numbers.tiles(by_rows=True)), strict=True)
    counts, lost, seen, total = (np.sum(addends, axis=0) for addends in sums)
    names = {row: row_name(part.labels, row) for row in set(np.min(firsts, axis=0)) if row < table.n_rows}
    first_rows = tuple(names.get(row, "") for row in np.min(firsts, axis=0))
    return Survey(counts, lost, seen, total, np.fmin.reduce(lows), np.fmax.reduce(highs), first_rows)


def numeric_gaps(table: Table, columns: Flags | None = None) -> Flags:
    """Which rows have a gap among their numbers, or among those of `columns`."""

    def visit(rows: slice) -> Flags:
        gaps = np.isnan(table.numbers.read(rows, ALL))
        return (gaps if columns is None else gaps & columns).any(axis=1)

    if isinstance(table.numbers, Sparse):
        return np.zeros(table.n_rows, bool)
    return np.concatenate(list(in_threads(visit, table.numbers.tiles(by_rows=True))))


def complete_rows(columns: Flags, part: Part) -> Flags:
    """Which rows have no gap in `columns`, which are flagged as in a `Survey`."""
    split = part.table.n_numbers
    incomplete = numeric_gaps(part.table, columns[:split])
    for counts, gaps in zip(columns[split:], _category_gaps(part), strict=True):
        if counts:
            incomplete |= gaps
    return ~incomplete


def _category_gaps(part: Part) -> list[Flags]:
    return [
        codes == levels.index(MISSING) if MISSING in levels else np.zeros(len(codes), bool)
        for codes, levels in zip(part.table.indicators.codes, part.levels, strict=True)
    ]


def _infinity(layout: Layout, part: Part, row: int, column: int) -> DataError:
    return DataError(
        say(
            "Column {name!r} holds an infinity in row {row}. Replace it with a finite number, or with NaN "
            "to mark it as missing.",
            name=layout.names(layout.numbers)[column],
            row=row_name(part.labels, row),
        )
    )


def _refuse_sparse(layout: Layout, part: Part, matrix: Any) -> None:
    cells = matrix.tocoo()
    bad = int(np.argmin(np.isfinite(cells.data)))
    if np.isinf(cells.data[bad]):
        raise _infinity(layout, part, cells.row[bad], cells.col[bad])
    raise DataError(
        say(
            "Column {name!r} of this sparse matrix holds NaN in row {row}. Fill it in, or hand over a dense "
            "array to have it imputed.",
            name=layout.names(layout.numbers)[cells.col[bad]],
            row=cells.row[bad],
        )
    )
