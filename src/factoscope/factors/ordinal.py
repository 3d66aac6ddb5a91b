"""Correlations that rest on the order of the answers: Spearman's, polychoric and polyserial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, dense, join_columns
from factoscope.core.row_count import RowCount
from factoscope.core.table import Table
from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.factors.pairwise import sum_complete
from factoscope.factors.polychoric import LARGEST_CORRELATION, normal_density, polychoric, thresholds_of
from factoscope.messages import say
from factoscope.tables.frames import recode

MOST_LEVELS = 20
_MOST_CROSSED_LEVELS = 12_000
_CELLS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Coded:
    """A column's distinct values in order, the weight of each, and each row's place among them or -1."""

    values: Floats
    counts: Floats
    codes: Integers


def code_columns(table: Table, most_levels: int | None = None) -> list[Coded | None]:
    """None for a column with more than `most_levels` values. A value that weighs nothing is a gap."""

    def code(position: int) -> Coded | None:
        column = dense(table.numbers.read(ALL, slice(position, position + 1)))[:, 0].astype(float)
        if table.weights is not None:
            column[table.weights == 0] = np.nan
        seen = len(np.unique(column[:1000]))
        if most_levels is not None and seen > most_levels + 1:
            return None
        if seen < 100:  # hashing beats sorting when there are few values
            codes, values = pd.factorize(column)
            codes, values = recode(codes, values.argsort().argsort()), np.sort(values)
        else:
            values, codes = np.unique(column, return_inverse=True)
            values, codes = values[~np.isnan(values)], np.where(np.isnan(column), -1, codes).astype(np.int32)
        if most_levels is not None and len(values) > most_levels:
            return None
        return Coded(values, _tally(codes, table.weights, len(values)), codes)

    return list(in_threads(code, range(table.n_numbers)))


def spearman(columns: Sequence[Coded], weights: Floats | None) -> Floats:
    """Pearson's correlation of the ranks, which are taken afresh within the rows that each pair shares."""
    widest = max(len(column.values) for column in columns)
    if widest <= MOST_LEVELS and widest * len(columns) <= _MOST_CROSSED_LEVELS:
        return _over_tables(columns, weights, lambda tables, *_: _spearman_of_tables(tables))
    ranks = [_centred_ranks(column.counts).take(column.codes) for column in columns]
    sums = sum_complete(Table(join_columns(ranks, len(ranks[0])), weights=weights))
    assert sums is not None
    matrix = sums.correlation
    counted = True if weights is None else weights > 0
    gaps = [np.flatnonzero((column.codes < 0) & counted) for column in columns]

    def standard_ranks(column: Coded, without: Integers) -> Floats:
        lost = _tally(
            column.codes[without], None if weights is None else weights[without], len(column.values)
        )
        counts = column.counts - lost
        ranks = _centred_ranks(counts)
        return np.append(ranks / np.sqrt(counts @ ranks**2), 0.0).take(column.codes)

    def rerank(first: int) -> None:
        for second in range(first):
            if len(gaps[first]) or len(gaps[second]):
                ours = standard_ranks(columns[first], gaps[second])
                theirs = standard_ranks(columns[second], gaps[first])
                matrix[first, second] = matrix[second, first] = ours @ (
                    theirs if weights is None else theirs * weights
                )

    list(in_threads(rerank, range(len(columns))))
    return matrix


def polychoric_matrix(
    columns: Sequence[Coded], table: Table, correction: float | None, pairwise_thresholds: bool
) -> Floats:
    """`correction` is the count given to empty cells; None gives 0.5 to those of 2 × 2 tables alone."""
    sizes = np.array([len(column.values) for column in columns])
    counts = np.array(
        [np.append(column.counts, np.zeros(sizes.max() - len(column.values))) for column in columns]
    )
    thresholds, exists = thresholds_of(counts), counts > 0
    rows = RowCount.of(1, table.weights, table.repeats)
    one_row = rows.weight / rows.nominal

    def estimate(tables: Floats, first: Integers, second: Integers) -> Floats:
        cuts = thresholds[first], thresholds[second]
        if pairwise_thresholds:
            cuts = thresholds_of(tables.sum(axis=2)), thresholds_of(tables.sum(axis=1))
        two_by_two = (sizes[first] * sizes[second] == 4)[:, None, None]
        filling = one_row * (0.5 * two_by_two if correction is None else correction)
        empty = (tables == 0) & exists[first, :, None] & exists[second, None, :]
        return polychoric(tables + filling * empty, *cuts)

    return _over_tables(columns, table.weights, estimate)


def polyserial(pearson: Floats, column: Coded) -> Floats:
    """An ordinal column's correlations with continuous ones, from Pearson's (Olsson, Drasgow and Dorans)."""
    mean = np.average(column.values, weights=column.counts)
    deviation = np.sqrt(np.average((column.values - mean) ** 2, weights=column.counts))
    covariance_with_latent = normal_density(thresholds_of(column.counts)) @ np.diff(column.values)
    return np.clip(pearson * deviation / covariance_with_latent, -LARGEST_CORRELATION, LARGEST_CORRELATION)


def _over_tables(
    columns: Sequence[Coded], weights: Floats | None, estimate: Callable[[Floats, Integers, Integers], Floats]
) -> Floats:
    """Apply `estimate` to every pair's contingency table, a stack at a time."""
    width, levels = len(columns), max(len(column.values) for column in columns)
    if width * levels > _MOST_CROSSED_LEVELS:
        raise DataError(
            say(
                "{width:,} items of up to {levels} values pass the limit of {most_crossed_levels:,} values "
                "in all. Use fewer items, or Pearson correlations.",
                width=width,
                levels=levels,
                most_crossed_levels=_MOST_CROSSED_LEVELS,
            )
        )
    indicators = Indicators(tuple(column.codes for column in columns), (levels,) * width)
    tables = indicators.cross_counts(indicators, weights).reshape(width, levels, width, levels)
    first, second = np.triu_indices(width, 1)
    matrix = np.eye(width)

    def fill(pairs: slice) -> None:
        ours, theirs = first[pairs], second[pairs]
        matrix[ours, theirs] = matrix[theirs, ours] = estimate(tables[ours, :, theirs], ours, theirs)

    list(in_threads(fill, slices(len(first), _CELLS_AT_ONCE // levels**2)))
    return matrix


def _tally(codes: Integers, weights: Floats | None, n_levels: int) -> Floats:
    return np.bincount(codes + 1, weights, n_levels + 1)[1:].astype(float)


def _centred_ranks(counts: Floats) -> Floats:
    """The mid-rank of each value less the mean rank, along the last axis."""
    cumulated = np.cumsum(counts, axis=-1)
    return cumulated - (counts + cumulated[..., -1:]) / 2


def _spearman_of_tables(tables: Floats) -> Floats:
    margins = np.array([tables.sum(axis=2), tables.sum(axis=1)])
    ranks = _centred_ranks(margins)
    ranks /= np.sqrt((margins * ranks**2).sum(axis=2, keepdims=True))
    return np.einsum("sij,si,sj->s", tables, *ranks)
