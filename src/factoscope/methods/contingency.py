"""Contingency tables: checked, cleared of totals and empty lines, and turned into row profiles."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.aliases import Label
from factoscope.core.numbers import Sparse, dense
from factoscope.core.row_count import RowCount
from factoscope.core.totals import total_counts
from factoscope.core.types import Flags, Floats, Integers, Tile
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.preprocessing.tally import unite_levels
from factoscope.shell import quote
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import Frame, Levels
from factoscope.tables.layout import Layout, Part
from factoscope.tables.sources import Input, row_name

MOST_CELLS = 50_000_000  # in a table of results that has a value for every cell
_ROWS_EXAMINED = 2000


def read_cells(frame: Frame, layout: Layout) -> Tile:
    """The layout's numeric columns as a float64 array, dense or sparse."""
    numbers = frame.numbers(layout.locate(frame, layout.numbers))
    numbers = numbers if len(layout.extra_numeric) else numbers.compacted()  # their gaps need a dense table
    return numbers.matrix if isinstance(numbers, Sparse) else numbers.to_array()


def find_measures(cells: Tile, n_active: int) -> Flags:
    """The columns that cannot be counts: they hold fractions, where most of the active ones hold none.

    A supplementary column may also give itself away by a negative number. In an active one that is refused.
    """
    is_extra = np.arange(cells.shape[1]) >= n_active
    if not isinstance(cells, np.ndarray):
        return is_extra & (dense(cells.min(axis=0)) < 0) if is_extra.any() else is_extra
    head = np.nan_to_num(cells[:_ROWS_EXAMINED], posinf=0, neginf=0)
    fractions = (np.abs(head - np.rint(head)) > 1e-6).sum(axis=0) / max(len(head), 1)
    whole = np.count_nonzero(fractions[:n_active] == 0)
    fractional = fractions > np.where(is_extra, 0, 0.5)
    return (fractional & (whole > max(n_active / 2, 1))) | (is_extra & (head < 0).any(axis=0))


def require_counts(counts: Tile, frame: Frame, layout: Layout) -> None:
    cells = counts if isinstance(counts, np.ndarray) else counts.data
    if not (cells.min(initial=0) >= 0 and cells.max(initial=0) < np.inf):
        found = sparse.coo_array(counts)
        wrong = ~((found.data >= 0) & (found.data < np.inf))
        wrong &= (found.col < len(layout.numeric)) | ~np.isnan(found.data)
        if wrong.any():
            cell = int(wrong.argmax())
            value, name = found.data[cell], layout.names(layout.numbers)[found.col[cell]]
            place = say("row {row}, column {name!r}", row=row_name(frame.labels, found.row[cell]), name=name)
            if np.isnan(value):
                gaps = wrong & np.isnan(found.data)
                advice = _advice_on_gaps(found.row[gaps], found.col[gaps], frame, layout)
                raise DataError(
                    say("The count in {place} is missing (NaN). {advice}", place=place, advice=advice)
                )
            lead = say("Negative values in data") if value < 0 else say("An infinity in data")
            raise DataError(
                say(
                    "{lead}: {place} holds {value:g}. CA needs counts: finite, and not negative. If the "
                    "column is a measurement, name it among the supplementary measures.",
                    lead=lead,
                    place=place,
                    value=value,
                )
            )


def _advice_on_gaps(rows: Integers, columns: Integers, frame: Frame, layout: Layout) -> str:
    """Gaps that fill a block were never counted. Scattered ones are more often a pivot table's zeros."""
    n_gaps, rows, columns = len(rows), np.unique(rows), np.unique(columns)
    names = layout.names(layout.numbers[columns])
    labels = rows + 1 if isinstance(frame.labels, pd.RangeIndex) else frame.labels[rows]
    typed_names, typed_labels = (quote(",".join(map(str, each))) for each in (names, labels))
    apart = say(
        "set those columns apart with --supplementary {typed_names} (supplementary={names}), or those rows "
        "with --supplementary-rows {typed_labels} (df.dropna()).",
        typed_names=typed_names,
        names=str(names),
        typed_labels=typed_labels,
    )
    if n_gaps == len(rows) * len(columns) > 1 and 1 < len(columns) < len(layout.numeric):
        return say("A whole block of the table is empty, as when it was not counted, so {apart}", apart=apart)
    none = say("If an empty cell means that there were none, fill it with 0.")
    if max(len(rows), len(columns)) > 12:
        return none
    return say("{none} If its count is not known, {apart}", none=none, apart=apart)


def lines_to_keep(
    counts: Tile, labels: pd.Index, layout: Layout, weights: Floats, keep_totals: bool
) -> tuple[Flags, Flags, list[str]]:
    """Flags for the rows and for the columns, and notes on those that are totals or empty."""
    split, names, notes = len(layout.numeric), layout.columns[layout.numbers], list[str]()
    active = first_columns(counts, split)
    rows, columns = np.ones(len(labels), bool), np.ones(counts.shape[1], bool)
    # A total may or may not count the supplementary lines.
    for among in () if keep_totals else (weights > 0, rows)[: 1 + (not weights.all())]:
        if len(totals := total_counts(active, labels, among)):
            rows[totals] = False
            notes += [say("Row {name} holds totals, and was left out.", name=str(labels[i])) for i in totals]
            break
    for block in () if keep_totals else (active, counts)[: 1 + (split < len(names))]:
        if len(totals := total_counts(block.T, names, columns[: block.shape[1]])):
            columns[totals] = False
            notes += [
                say("Column {name} holds totals, and was left out.", name=str(names[j])) for j in totals
            ]
            break
    empty_columns = columns & ((weights * rows) @ counts == 0)
    columns &= ~empty_columns
    empty_rows = rows & (active @ columns[:split].astype(float) == 0)
    rows &= ~empty_rows
    if empty_rows.any():
        notes.append(say("Empty rows were left out: {names}.", names=listed(labels[empty_rows])))
    if empty_columns.any():
        notes.append(say("Empty columns were left out: {names}.", names=listed(names[empty_columns])))
    n_rows, n_columns = int(np.count_nonzero(weights[rows])), int(columns[:split].sum())
    if min(n_rows, n_columns) < 2:
        raise DataError(
            say(
                "CA needs at least 2 rows and 2 columns that are not empty and not of zero weight, and this "
                "table has n_samples={n_rows} and n_features={n_columns}.",
                n_rows=n_rows,
                n_columns=n_columns,
            )
        )
    return rows, columns, notes


def are_shares(counts: Tile, totals: Floats) -> bool:
    """Whether the cells are fractions that sum to 1 or to 100: in all, by row or by column."""
    if not ((counts if isinstance(counts, np.ndarray) else counts.data)[:1000] % 1).any():
        return False
    margins = (totals.sum(), totals, counts.sum(axis=0))
    return any((np.abs(sums / whole - 1) < 0.02).all() for sums in margins for whole in (1, 100))


def first_columns(counts: Tile, count: int) -> Tile:
    return counts if count == counts.shape[1] else counts[:, :count]


def profiles(counts: Tile, totals: Floats) -> Tile:
    """Each row divided by its total. A dense table is changed in place."""
    inverse = 1 / np.where(totals > 0, totals, 1.0)
    if isinstance(counts, np.ndarray):
        counts *= inverse[:, None]
        return counts
    values = counts.data * np.repeat(inverse, np.diff(counts.indptr))
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


@dataclass(frozen=True)
class _Pairs:
    counts: Any
    levels: tuple[Levels, ...]
    rows: RowCount

    @classmethod
    def of(cls, layout: Layout, frame: Frame) -> "_Pairs":
        part: Part = layout.encode(frame)
        (first, second), shape = part.table.indicators.codes, part.table.indicators.sizes
        rows = RowCount.of(frame.n_rows, frame.weights, frame.repeats)
        if shape[0] * shape[1] < 1_000_000:
            cells = first.astype(np.intp) * shape[1] + second
            counts = np.bincount(cells, frame.weights, shape[0] * shape[1]).reshape(shape).astype(float)
            return cls(sparse.csr_array(counts), part.levels, rows)
        weights = np.ones(frame.n_rows) if frame.weights is None else frame.weights
        return cls(sparse.csr_array((weights, (first, second)), shape=shape), part.levels, rows)

    def merged(self, other: "_Pairs") -> "_Pairs":
        levels = tuple(map(unite_levels, self.levels, other.levels))
        return _Pairs(
            self._spread_over(levels) + other._spread_over(levels), levels, self.rows.merged(other.rows)
        )

    def _spread_over(self, levels: tuple[Levels, ...]) -> Any:
        united, cells = Layout(pd.Index([]), False, levels=levels), self.counts.tocoo()
        rows, columns = (united.targets(axis, self.levels[axis])[cells.coords[axis]] for axis in (0, 1))
        return sparse.csr_array((cells.data, (rows, columns)), shape=tuple(map(len, levels)))


def cross_tabulate(data: Input, names: list[Label]) -> tuple[Frame, RowCount]:
    """The contingency table of two columns, without their unused levels, and the rows that it counts.

    Sampling weights are scaled so that the table's total is their effective size.
    """
    layout = Layout(data.head.names, data.head.named, categorical=data.head.names.get_indexer(names))
    pairs = data.frames(names).fold(partial(_Pairs.of, layout), _Pairs.merged)
    rows, columns = (np.flatnonzero(pairs.counts.sum(axis=axis)) for axis in (1, 0))
    frame = open_frame(
        pairs.counts[rows][:, columns] * (pairs.rows.size / pairs.rows.weight if len(rows) else 1)
    )
    frame.own_labels, frame.names = (
        pd.Index(list(levels), name=name, tupleize_cols=False)[used]
        for levels, name, used in zip(pairs.levels, names, (rows, columns), strict=True)
    )
    frame.named = True
    return frame, pairs.rows


class Cells:
    """A contingency table looked at cell by cell. `CA.cells` gives it.

    >>> import factoscope as fs
    >>> table = [[30, 10], [10, 30]]
    >>> fs.CA().fit(table).cells(table).expected
          0     1
    0  20.0  20.0
    1  20.0  20.0
    """

    def __init__(self, counts: pd.DataFrame) -> None:
        self.counts = counts

    @cached_property
    def expected(self) -> pd.DataFrame:
        """The counts that independence would give."""
        rows, columns = self.counts.sum(axis=1), self.counts.sum()
        return pd.DataFrame(np.outer(rows, columns) / rows.sum(), self.counts.index, self.counts.columns)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """Pearson's residuals: (count - expected) / √expected."""
        return (self.counts - self.expected) / np.sqrt(self.expected)

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """Each cell's percentage of χ²."""
        squares = self.residuals**2
        return 100 * squares / (squares.to_numpy().sum() or 1.0)

    @cached_property
    def row_profiles(self) -> pd.DataFrame:
        """Each row divided by its total."""
        return self.counts / self.counts.sum(axis=1).to_numpy()[:, None]

    @cached_property
    def column_profiles(self) -> pd.DataFrame:
        """Each column divided by its total."""
        return self.counts / self.counts.sum()

    @cached_property
    def row_distances(self) -> pd.DataFrame:
        """The χ² distances between the rows' profiles."""
        return _chi_square_distances(self.row_profiles, self.counts.sum())

    @cached_property
    def column_distances(self) -> pd.DataFrame:
        """The χ² distances between the columns' profiles."""
        return _chi_square_distances(self.column_profiles.T, self.counts.sum(axis=1))


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise DataError(
            say(
                "A dense table of {rows:,} × {columns:,} passes the limit of {most_cells:,} cells. Ask for "
                "fewer rows.",
                rows=rows,
                columns=columns,
                most_cells=MOST_CELLS,
            )
        )


def _chi_square_distances(shares: pd.DataFrame, totals: pd.Series) -> pd.DataFrame:
    from scipy.spatial.distance import pdist, squareform

    require_cells(len(shares), len(shares))
    lengths = pdist(shares.to_numpy() / np.sqrt(totals.to_numpy() / totals.sum()))
    return pd.DataFrame(squareform(lengths), shares.index, shares.index)
