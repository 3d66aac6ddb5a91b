"""Means, variances and covariances of a block of rows. They merge, so threads, files and Dask share them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from factoscope.core.numbers import ALL, Sparse, dense, scaled, shifted, sweep
from factoscope.core.row_count import RowCount
from factoscope.core.single_precision import coarse_center
from factoscope.core.table import Table
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import EPSILON, Flags, Floats, Integers, Tile

# Sums are taken around a shift near the mean. One that lies d standard deviations off multiplies the rounding
# error of a product by d, and of a square by d². These are the largest d that need no shift.
FOR_SPECTRA = 3.0  # sums whose null eigenvalues must stay at the level of rounding
FOR_SQUARES = 30.0
FOR_PRODUCTS = 1000.0

_SINGLE_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Moments:
    """A summary of a table's columns, with the divisor `weight`.

    `covariance` has a row for each of the `crossed` columns only. The others, such as the columns of a
    wide table, would make it too large. A gap or an infinity makes its column's mean not finite.
    """

    rows: RowCount
    n_numbers: int
    mean: Floats
    variance: Floats
    crossed: Integers
    covariance: Floats
    # Where these are the expected moments of a table with gaps:
    observed: Floats | None = None  # each number's share of the weight that is not a gap
    gain: float = 1.0  # how much the gaps multiply the correlations that chance alone gives

    @property
    def count(self) -> int:
        return self.rows.count

    @property
    def weight(self) -> float:
        return self.rows.weight

    @property
    def size(self) -> float:
        return self.rows.size

    @property
    def sizes(self) -> Floats:
        """For each number, the rows in which it is observed, counted as in `size`."""
        return self.size * (np.ones(self.n_numbers) if self.observed is None else self.observed)

    def crosses(self, columns: Integers) -> bool:
        return bool((self._rows()[columns] >= 0).all())

    def between(self, first: Integers, second: Integers) -> Floats:
        """Covariances of two rising sets of columns, of which at least one was crossed."""
        if len(first) == len(second) == len(self.mean) == len(self.crossed):
            return self.covariance
        if self.crosses(first):
            return self.covariance.take(self._rows()[first], axis=0).take(second, axis=1)
        assert self.crosses(second)
        return self.between(second, first).T

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both blocks together (Chan, Golub and LeVeque's update)."""
        if not self.weight or not other.weight:
            return self if self.weight else other
        weight = self.weight + other.weight
        ours, theirs = self.weight / weight, other.weight / weight
        with np.errstate(invalid="ignore", over="ignore"):
            step = other.mean - self.mean
            variance = ours * self.variance + theirs * other.variance + ours * theirs * step**2
            covariance = ours * self.covariance + theirs * other.covariance
            covariance += np.outer(ours * theirs * step[self.crossed], step)
            mean = self.mean + theirs * step
        return Moments(self.rows.merged(other.rows), self.n_numbers, mean, variance, self.crossed, covariance)

    def regrouped(self, targets: Integers, width: int, crossed: Integers | None = None) -> "Moments":
        """Move column j to `targets[j]` of `width` columns: -1 drops it, and levels sent together pool."""
        if width == len(targets) and (targets == np.arange(width)).all():
            return self
        (kept,) = np.nonzero(targets >= 0)
        move = sparse.csr_array((np.ones(len(kept)), (targets[kept], kept)), shape=(width, len(targets)))
        if crossed is None:
            crossed = np.setdiff1d(targets[self.crossed], [-1])
        n_numbers = int((targets[: self.n_numbers] >= 0).sum())
        mean, variance = move @ self.mean, move @ self.variance
        variance[n_numbers:] = mean[n_numbers:] * (1 - mean[n_numbers:])
        covariance = move[crossed][:, self.crossed] @ (move @ self.covariance.T).T
        return Moments(self.rows, n_numbers, mean, variance, crossed, covariance)

    def flattened(self, columns: Flags) -> "Moments":
        """With the rounding noise of these constant columns set to exactly zero."""
        covariance = self.covariance * ~columns * ~columns[self.crossed, None]
        return replace(self, variance=self.variance * ~columns, covariance=covariance)

    def select(self, columns: Integers) -> "Moments":
        targets = np.full(len(self.mean), -1)
        targets[columns] = np.arange(len(columns))
        return self.regrouped(targets, len(columns))

    def _rows(self) -> Integers:
        rows = np.full(len(self.mean), -1)
        rows[self.crossed] = np.arange(len(self.crossed))
        return rows


@dataclass(frozen=True)
class Crossing:
    """The numeric columns and the categorical variables to cross with all the others.

    Where it is `rough`, float32 numbers may be crossed in float32: see `single_precision`.
    """

    numbers: slice
    variables: slice
    rough: bool = False

    def columns(self, n_numbers: int, sizes: tuple[int, ...]) -> Integers:
        if not sizes:
            return np.arange(*self.numbers.indices(n_numbers))
        starts = np.cumsum([n_numbers, *sizes])
        first, last, _ = self.variables.indices(len(sizes))
        return np.concatenate(
            [np.arange(*self.numbers.indices(n_numbers)), np.arange(starts[first], starts[last])]
        )


EVERYTHING = Crossing(ALL, ALL)
NOTHING = Crossing(slice(0, 0), slice(0, 0))


def summarise(table: Table, crossing: Crossing = EVERYTHING) -> Moments:
    """The moments of a table, in one pass and with no copy of it."""
    n_numbers, width = table.n_numbers, table.width
    crossed = crossing.columns(n_numbers, table.indicators.sizes)
    rows = RowCount.of(table.n_rows, table.weights, table.repeats)
    count, weight = rows.count, rows.weight
    mean, variance, covariance = np.zeros(width), np.zeros(width), np.zeros((len(crossed), width))
    split = int(np.searchsorted(crossed, n_numbers))
    if count and table.indicators.width:
        frequency = table.indicators.counts(table.weights) / weight
        mean[n_numbers:], variance[n_numbers:] = frequency, frequency * (1 - frequency)
        if split < len(crossed):
            _cross_levels(table, crossing.variables, out=covariance[split:, n_numbers:])
            covariance[split:, n_numbers:] /= weight
            covariance[split:, n_numbers:] -= np.outer(mean[crossed[split:]], frequency)
    if count and n_numbers:
        with np.errstate(invalid="ignore", over="ignore"):
            sums = _rough_moments(table, crossing.numbers, weight) if crossing.rough else None
            sums = sums or _numeric_moments(table, crossing.numbers, weight)
            mean[:n_numbers], variance[:n_numbers] = sums.shift + sums.offset, sums.variance
            covariance[:split, :n_numbers] = sums.covariance
            if table.indicators.width:
                by_level = sums.by_level - np.outer(mean[n_numbers:], sums.offset)
                covariance[:split, n_numbers:] = by_level[:, crossing.numbers].T
                covariance[split:, :n_numbers] = by_level[crossed[split:] - n_numbers]
    return Moments(rows, n_numbers, mean, variance, crossed, covariance)


def is_constant(mean: Floats, variance: Floats, single: Flags) -> Flags:
    """Whether each column varies by no more than rounding. `single` flags those stored as float32.

    Small numbers get room for a few operations' rounding. Large ones get none: they may be timestamps.
    """
    size = np.abs(mean)
    double = np.maximum(4 * EPSILON * size, np.minimum(1e-12 * size, 1e-9))
    return np.sqrt(variance) <= np.where(single, np.minimum(2 * _SINGLE_EPSILON * size, 0.01), double)


def needed_shift(mean: Floats, variance: Floats, reach: float) -> Floats | None:
    """What to subtract before multiplying: the means over `reach` deviations from zero, or None."""
    far = mean**2 > reach**2 * variance
    return np.where(far, mean, 0.0) if far.any() else None


def _cross_levels(table: Table, variables: slice, out: Floats) -> None:
    indicators = table.indicators
    first, last, _ = variables.indices(len(indicators.sizes))
    chosen, start = indicators.select(variables), 0
    for run in (slice(0, first), variables, slice(last, None)):
        other = chosen if run is variables else indicators.select(run)
        if other.width:
            out[:, start : start + other.width] = chosen.cross_counts(other, table.weights)
            start += other.width


@dataclass(frozen=True)
class _NumericMoments:
    shift: Floats
    offset: Floats  # the mean, less the shift
    variance: Floats
    covariance: Floats
    by_level: Floats  # the mean of indicator × shifted column


def _numeric_moments(table: Table, crossed: slice, weight: float) -> _NumericMoments:
    numbers = table.numbers
    if numbers.is_wide and len(range(table.n_numbers)[crossed]) * 2 < table.n_numbers:
        return _finish(table, crossed, weight, *_sum_by_columns(table, crossed))
    shift, reach = None, FOR_SPECTRA if 0 in range(table.n_numbers)[crossed] else FOR_SQUARES
    if not isinstance(numbers, Sparse):
        shift, reach = _first_shift(table, reach)
    moments = _finish(table, crossed, weight, *_sum_by_rows(table, crossed, shift))
    mean = moments.shift + moments.offset
    if (moments.offset**2 > (2 * reach) ** 2 * moments.variance + (64 * EPSILON * mean) ** 2).any():
        # The first rows misled: they were outliers, or weighed nothing.
        moments = _finish(
            table, crossed, weight, *_sum_by_rows(table, crossed, needed_shift(mean, moments.variance, reach))
        )
    return moments


def _rough_moments(table: Table, crossed: slice, weight: float) -> _NumericMoments | None:
    """None where the rows that were sampled misled, about the columns' centres or about their sizes."""
    if (shift := coarse_center(table.numbers)) is None:
        return None
    moments = _finish(table, crossed, weight, *_sum_by_rows(table, crossed, shift, np.float32))
    if np.isnan(moments.offset).any():
        return moments  # there are gaps, and nothing more is asked of these sums
    is_centred = (moments.offset**2 <= moments.variance).all()
    return moments if is_centred and np.isfinite(moments.variance).all() else None


def _first_shift(table: Table, reach: float) -> tuple[Floats | None, float]:
    """A shift judged from the first rows, and the reach that it was judged by."""
    if table.n_rows < 4096:
        head = table.numbers.read(slice(0, 64), ALL)
        return head.sum(axis=0, dtype=float) / len(head), reach
    long = table.n_rows > 1000 * table.n_numbers
    head = np.array(table.numbers.read(slice(0, 64 + 8 * long * table.n_numbers), ALL), float)
    center = head.mean(axis=0)
    head -= center
    variance = _column_squares(head) / len(head)
    if long and table.weights is None and np.isfinite(variance).all() and variance.all():
        # Far from collinear, there is no small eigenvalue for rounding to spoil.
        head /= np.sqrt(variance * len(head))
        with single_threaded_blas():
            reach = FOR_SQUARES if np.linalg.eigvalsh(head.T @ head)[0] > 0.01 else reach
    return needed_shift(center, variance, reach), reach


def _finish(
    table: Table, crossed: slice, weight: float, shift: Floats, sums: tuple[Floats, ...]
) -> _NumericMoments:
    offset, squares, products, by_pack = (total / weight for total in sums)
    by_level = table.indicators.expansion.T @ by_pack if table.indicators.width else by_pack
    products -= offset[crossed, None] * offset
    return _NumericMoments(shift, offset, np.maximum(squares - offset**2, 0), products, by_level)


def _sum_by_rows(
    table: Table, crossed: slice, shift: Floats | None, dtype: type[np.floating] = np.float64
) -> tuple[Floats, tuple[Floats, ...]]:
    n_crossed = len(range(table.n_numbers)[crossed])
    nearly_all = n_crossed * 2 >= table.n_numbers
    n_packed = table.indicators.expansion.shape[0] if table.indicators.width else 0

    def visit(tile: Tile, rows: slice, _: slice, scratch: Floats) -> tuple[Floats, ...]:
        tile = shifted(tile, shift, scratch)
        roots = np.ones(tile.shape[0], dtype) if table.weights is None else np.sqrt(table.weights[rows])
        if table.weights is not None:
            tile = scaled(tile, roots[:, None], scratch)
        if nearly_all:
            # BLAS halves the work on a product that it can see is symmetric.
            totals, square = np.asarray(roots @ tile, float), np.asarray(dense(tile.T @ tile), float)
            return totals, square.diagonal().copy(), square[crossed], _pack_sums(table, rows, roots, tile)
        products = dense(tile[:, crossed].T @ tile) if n_crossed else np.zeros((0, table.n_numbers))
        sums = roots @ tile, _column_squares(tile), products, _pack_sums(table, rows, roots, tile)
        return tuple(np.asarray(part, float) for part in sums)

    # Each tile's sums are added to the total, so tiles must be long beside the size of those sums.
    least = min(4 * max(n_crossed, n_packed), 4096)
    sums = sweep(table.numbers, visit, by_rows=True, least=least, dtype=dtype)
    return np.zeros(table.n_numbers) if shift is None else shift, sums


def _sum_by_columns(table: Table, crossed: slice) -> tuple[Floats, tuple[Floats, ...]]:
    roots = np.ones(table.n_rows) if table.weights is None else np.sqrt(table.weights)
    heaviest = int(roots.argmax())
    left = table.numbers.select(np.arange(table.n_numbers)[crossed]).to_array()
    origin = left[heaviest].copy()
    left = (left - origin) * roots[:, None]
    n_packed = table.indicators.expansion.shape[0] if table.indicators.width else 0
    shift, totals, squares = np.empty((3, table.n_numbers))
    products, by_pack = np.empty((left.shape[1], table.n_numbers)), np.empty((n_packed, table.n_numbers))

    def visit(tile: Tile, rows: slice, columns: slice, scratch: Floats) -> None:
        if table.weights is None and tile.dtype == float:
            # Most tiles need no shift, and then no copy: their own sums tell.
            shift[columns], totals[columns], squares[columns] = 0, roots @ tile, _column_squares(tile)
            mean = totals[columns] / len(roots)
            near = needed_shift(mean, squares[columns] / len(roots) - mean**2, FOR_SQUARES) is None
        if table.weights is not None or tile.dtype != float or not near:
            shift[columns] = tile[heaviest]
            tile = shifted(tile, shift[columns], scratch)
            tile = tile if table.weights is None else scaled(tile, roots[:, None], scratch)
            totals[columns], squares[columns] = roots @ tile, _column_squares(tile)
        products[:, columns], by_pack[:, columns] = left.T @ tile, _pack_sums(table, rows, roots, tile)

    sweep(table.numbers, visit, by_rows=False)
    products += np.outer(origin - shift[crossed], totals)  # as if `left` had had its tiles' shift
    return shift, (totals, squares, products, by_pack)


def _column_squares(tile: Tile) -> Floats:
    return np.einsum("ij,ij->j", tile, tile) if isinstance(tile, np.ndarray) else (tile * tile).sum(axis=0)


def _pack_sums(table: Table, rows: slice, roots: Floats, tile: Tile) -> Floats:
    if not table.indicators.width:
        return np.zeros((0, tile.shape[1]))
    packed = table.indicators.packed(rows)
    if table.weights is not None:
        packed.data = np.repeat(roots, packed.nnz // len(roots))
    return dense(packed.T @ tile)
