"""Moments of each pair of columns over the rows where both are present. They merge across blocks."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from factoscope.core.moments import summarise
from factoscope.core.numbers import ALL, dense
from factoscope.core.row_count import RowCount
from factoscope.core.table import Table
from factoscope.core.threads import in_threads
from factoscope.core.types import Flags, Floats
from factoscope.factors.items import Items
from factoscope.factors.margins import Margins
from factoscope.tables.frames import Frame


@dataclass(frozen=True)
class PairSums:
    """Entry (i, j) is about column i, over the rows that it shares with column j."""

    rows: RowCount
    weight: Floats
    mean: Floats
    squares: Floats  # about that mean
    products: Floats
    margins: Margins | None = None

    @property
    def counts(self) -> Floats:
        return self.weight * (self.rows.size / self.rows.weight)

    @property
    def has_gaps(self) -> bool:
        return bool(self.weight.min() < self.rows.weight * (1 - 1e-11))

    @property
    def covariance(self) -> Floats:
        """With the divisor n − 1."""
        return ratio(self.products * (self.rows.size / self.rows.weight), np.maximum(self.counts - 1, 1))

    @property
    def correlation(self) -> Floats:
        """NaN where one of the two columns does not vary in their shared rows."""
        varying = self.squares > 1e-13 * np.diag(self.squares)[:, None]
        spread = np.sqrt(np.where(varying, self.squares, np.nan))
        return self.products / (spread * spread.T)

    def select(self, columns: Flags) -> "PairSums":
        arrays = (self.weight, self.mean, self.squares, self.products)
        weight, mean, squares, products = (each[np.ix_(columns, columns)] for each in arrays)
        return PairSums(
            self.rows, weight, mean, squares, products, self.margins and self.margins.select(columns)
        )

    def merged(self, other: "PairSums") -> "PairSums":
        weight = self.weight + other.weight
        share, step = ratio(other.weight, weight), other.mean - self.mean
        pull = self.weight * share * step
        return PairSums(
            self.rows.merged(other.rows),
            weight,
            self.mean + share * step,
            self.squares + other.squares + pull * step,
            self.products + other.products + pull * step.T,
            self.margins and other.margins and self.margins.merged(other.margins),
        )


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def sum_pairs(frame: Frame, items: Items, complete_only: bool = False, margins: bool = False) -> PairSums:
    """The sums of one block of rows."""
    table = items.table(frame, complete_only)
    sums = _sum_table(table, frame, items)
    return replace(sums, margins=Margins.of(table)) if margins else sums


def _sum_table(table: Table, frame: Frame, items: Items) -> PairSums:
    first_rows = dense(table.numbers.read(slice(0, 256), ALL)) if table.n_rows else np.empty(0)
    if np.isfinite(first_rows).all() and (sums := sum_complete(table)) is not None:
        return sums

    def sum_tile(rows: slice) -> PairSums:
        tile = np.array(dense(table.numbers.read(rows, ALL)), dtype=float, order="F")
        items.refuse_infinity(tile, frame, rows)
        return _sum_with_gaps(tile, None if table.weights is None else table.weights[rows], table.repeats)

    tiles = table.numbers.tiles(by_rows=True, least=8 * table.n_numbers)
    return reduce(PairSums.merged, in_threads(sum_tile, tiles))


def sum_complete(table: Table) -> PairSums | None:
    """One cross-product does for a table without gaps. None if it has some."""
    moments = summarise(table)
    if not np.isfinite(moments.mean).all():
        return None
    ones = np.ones_like(moments.covariance)
    products = moments.covariance * moments.weight
    squares = ones * (moments.variance * moments.weight)[:, None]
    mean = ones * moments.mean[:, None]
    return PairSums(moments.rows, ones * moments.weight, mean, squares, products)


def _sum_with_gaps(tile: Floats, weights: Floats | None, repeats: bool) -> PairSums:
    """Works in place on `tile`."""
    gaps = np.isnan(tile)
    present = (~gaps).astype(float)
    weighted = present if weights is None else present * weights[:, None]
    weight = weighted.T @ present
    tile[gaps] = 0
    shift = ratio(np.einsum("ij,ij->j", tile, weighted), np.diag(weight))
    tile -= shift
    tile *= present
    sums = tile.T @ weighted
    offset = ratio(sums, weight)
    products = tile.T @ (tile if weights is None else tile * weighted) - offset * sums.T
    squares = np.square(tile, out=tile).T @ weighted - offset * sums
    rows = RowCount.of(len(tile), weights, repeats)
    return PairSums(rows, weight, shift[:, None] + offset, np.maximum(squares, 0), products)
