"""From a table to what each estimator needs of a group of rows, with the refusals that come first."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from scipy.linalg.blas import dsyrk

from factoscope.core.moments import is_constant
from factoscope.core.row_count import RowCount
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError, require_choice, require_count
from factoscope.factors import ordinal
from factoscope.factors.answer_sheet import AnswerSheet
from factoscope.factors.answers import Answers, fold_pairs
from factoscope.factors.asymptotic_covariance import row_influences
from factoscope.factors.confirmatory.least_squares import OrdinalSample
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.correlations import Recipe, factorable_answers
from factoscope.factors.items import Items
from factoscope.factors.matrices import NULL_EIGENVALUE
from factoscope.factors.polychoric import thresholds_of
from factoscope.messages import listed, say
from factoscope.tables.sources import Input

Method = Literal["ML", "MLR", "WLSMV"]
Gaps = Literal["available", "drop", "error"]

MOST_ITEMS = 300
# These two hold a matrix of pairs of items by pairs of items, of about 450 MB at the limit.
MOST_ORDINAL_ITEMS = 120
MOST_ROBUST_ITEMS_WITH_GAPS = 100


@dataclass(frozen=True)
class Estimation:
    """The options of `CFA` that say how a model is estimated."""

    is_ordinal: bool
    robust: bool
    missing: Gaps
    max_iter: int

    def __post_init__(self) -> None:
        require_choice("ordinal", self.is_ordinal, (False, True))
        require_choice("robust", self.robust, (False, True))
        require_choice("missing", self.missing, get_args(Gaps))
        require_count("max_iter", self.max_iter)

    def method(self, rows: RowCount) -> Method:
        """Sampling weights make a pseudo-likelihood, whose tests hold only once corrected."""
        return "WLSMV" if self.is_ordinal else "MLR" if self.robust or rows.kind == "sampling" else "ML"


def require_size(n_items: int, is_ordinal: bool, n_groups: int = 1) -> None:
    most = _shared_among(MOST_ORDINAL_ITEMS, n_groups) if is_ordinal else MOST_ITEMS
    if n_items > most:
        kind = f"ordinal items in {n_groups} groups" if n_groups > 1 else "ordinal items"
        raise DataError(
            say(
                "A confirmatory model takes at most {most} {value}, not {n_items:,}. Fit a few scales at a "
                "time.",
                most=most,
                value=kind if is_ordinal else "items",
                n_items=n_items,
            )
        )


@dataclass(frozen=True)
class Surveyed:
    """The items of a table, found fit for a model. Only complete rows count if `complete_only`."""

    source: Input
    answers: Answers
    notes: tuple[str, ...]

    @classmethod
    def of(cls, source: Input, items: Items, missing: Gaps) -> Self:
        sums, notes = fold_pairs(source, items), []
        lacking = items.names[np.diag(sums.weight) < sums.rows.weight * (1 - 1e-11)]
        if len(lacking) and missing == "error":
            raise DataError(
                say(
                    "Values are missing in {names}. Fill them, or use missing='available'.",
                    names=listed(lacking),
                )
            )
        if dropping := bool(len(lacking) and missing == "drop"):
            before, sums = sums.rows.count, fold_pairs(source, items, complete_only=True)
            notes.append(say("Rows left out for missing values: {count:,}.", count=before - sums.rows.count))
        if sums.rows.size <= len(items.kept):
            raise DataError(
                say(
                    "A model of {count} items needs more rows than items, not {size:g}. Add rows, or fit "
                    "fewer items.",
                    count=len(items.kept),
                    size=sums.rows.size,
                )
            )
        flat = is_constant(np.diag(sums.mean), np.diag(sums.covariance), np.zeros(len(items.kept), bool))
        if flat.any():
            raise DataError(
                say(
                    "These items do not vary: {names}. Leave them out of the model.",
                    names=listed(items.names[flat]),
                )
            )
        answers = Answers(items, sums, dropping, ())
        if sums.has_gaps or not np.linalg.eigvalsh(sums.correlation)[0] > NULL_EIGENVALUE:
            factorable_answers(source, answers, Recipe())  # which names the items at fault
        return cls(source, answers, tuple(notes))

    @property
    def rows(self) -> RowCount:
        return self.answers.sums.rows

    @property
    def center(self) -> Floats:
        return np.diag(self.answers.sums.mean).copy()

    @property
    def deviation(self) -> Floats:
        return np.sqrt(np.diag(self.answers.sums.squares) / np.diag(self.answers.sums.weight))

    def usable(self, sheet: AnswerSheet) -> Flags:
        """The rows that bear on the model."""
        gaps = np.isnan(sheet.values)
        return (sheet.weights > 0) & ~(gaps.any(axis=1) if self.answers.complete_only else gaps.all(axis=1))


def require_robust_size(n_items: int, n_groups: int = 1) -> None:
    if n_items > (most := _shared_among(MOST_ROBUST_ITEMS_WITH_GAPS, n_groups)):
        raise DataError(
            say(
                "Robust corrections under gaps take at most {most} items, not {n_items}. Fit a few scales "
                "at a time, or use missing='drop'.",
                most=most,
                n_items=n_items,
            )
        )


def _shared_among(most: int, n_groups: int) -> int:
    return int(most * min(1, 2 / n_groups) ** 0.25)


def normal_sample(sheet: AnswerSheet, center: Floats, deviation: Floats) -> NormalSample:
    try:
        sample = NormalSample.of_rows(
            (sheet.values - center) / deviation, _summing_to_size(sheet), sheet.repeats
        )
        if np.linalg.eigvalsh(sample.correlation)[0] > 1e-7:
            return sample
    except np.linalg.LinAlgError:
        pass
    raise DataError(
        say(
            "Given their gaps, {count:,} rows are too few to estimate the covariances of {count_2} items. "
            "Leave out the items that few rows answered, or add rows.",
            count=sheet.rows.count,
            count_2=len(center),
        )
    )


def answer_levels(sheet: AnswerSheet) -> list[Floats]:
    """The values that each ordinal item takes, in order."""
    levels = [np.sort(pd.unique(column[~np.isnan(column)])) for column in sheet.values.T]
    if fine := [
        name for name, own in zip(sheet.names, levels, strict=True) if len(own) > ordinal.MOST_LEVELS
    ]:
        raise DataError(
            say(
                "An ordinal item takes at most {most} values, and these take more: {names}. Fit them "
                "as measurements, without the ordinal option.",
                most=ordinal.MOST_LEVELS,
                names=listed(fine),
            )
        )
    return levels


def ordinal_sample(sheet: AnswerSheet) -> OrdinalSample:
    source = sheet.as_source()
    table = Items.of(source.head).table(source.head)
    columns = list(filter(None, ordinal.code_columns(table)))
    matrix, weights = ordinal.polychoric_matrix(columns, table, None, False), _summing_to_size(sheet)
    thresholds = [thresholds_of(column.counts) for column in columns]
    count = len(matrix) * (len(matrix) - 1) // 2 + sum(map(len, thresholds))
    covariance = np.zeros((count, count), order="F")
    everything = np.ones(len(matrix), bool)
    for block in row_influences(sheet.values, everything, matrix, weights, sheet.repeats, thresholds=True):
        covariance = dsyrk(1.0, block, 1.0, covariance, trans=1, overwrite_c=True)
    for row in range(1, count):
        covariance[row, :row] = covariance[:row, row]
    if not (known := np.diag(covariance) > 1e-12 / weights.sum()).all():
        pair = [side[known.argmin()] for side in np.triu_indices(len(matrix), 1)]
        raise DataError(
            say(
                "The answers to {names} never disagree, so their polychoric correlation has no standard "
                "error. Leave one out, or merge their rare answers.",
                names=listed(map(repr, sheet.names[pair])),
            )
        )
    return OrdinalSample.of(float(weights.sum()), matrix, thresholds, covariance)


def with_shared_levels(sheet: AnswerSheet, groups: list[Integers]) -> tuple[AnswerSheet, list[str]]:
    """Merge each answer that some group never gives with its neighbour: its threshold would be infinite."""
    values, merged = sheet.values.copy(), []
    for at, levels in enumerate(answer_levels(sheet)):
        column = values[:, at]
        shared = levels[np.all([np.isin(levels, column[rows]) for rows in groups], axis=0)]
        if len(shared) < 2:
            raise DataError(
                say(
                    "The groups share fewer than two answers to {name!r}. Leave it out.", name=sheet.names[at]
                )
            )
        if len(shared) < len(levels):
            nearest = shared[np.abs(column[:, None] - shared).argmin(axis=1)]
            values[:, at] = np.where(np.isnan(column), np.nan, nearest)
            merged.append(sheet.names[at])
    note = say(
        "Answers that some group never gave were merged with the nearest, in: {names}.", names=listed(merged)
    )
    return replace(sheet, values=values), [note] if merged else []


def _summing_to_size(sheet: AnswerSheet) -> Floats:
    return sheet.weights if sheet.repeats else sheet.weights / sheet.weights.mean()
