"""Correlation matrices of every kind, and the checks that come before factoring one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd

from factoscope.aliases import Label, TableLike, Weights
from factoscope.choices import CorrelationKind, MissingPairs
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.table import Table
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError, require_choice, warn
from factoscope.factors import ordinal
from factoscope.factors.adjusted_chi_square import Responses
from factoscope.factors.answers import Answers, fold_pairs, read_answers
from factoscope.factors.matrices import NULL_EIGENVALUE, dependent_columns, smoothed, with_diagonal
from factoscope.factors.pair_counts import tested_count
from factoscope.messages import listed, say
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input

# For each latent method, the most values that an ordinal item has, and whether the others are continuous.
_LATENT = {
    "polychoric": (ordinal.MOST_LEVELS, False),
    "tetrachoric": (2, False),
    "polyserial": (8, True),
    "mixed": (8, True),
}
CorrelationMethod = Literal["pearson", "spearman", "polychoric", "tetrachoric", "polyserial", "mixed"]
METHODS = ("pearson", "spearman", *_LATENT)
_NEARLY_SINGULAR = 0.05


@dataclass(frozen=True)
class Recipe:
    """The options of `correlate`, checked."""

    method: str = "pearson"
    correction: float | None = None
    thresholds: str = "global"
    continuous: Sequence[Label] | None = None

    def __post_init__(self) -> None:
        require_choice("The correlation method", self.method, METHODS)
        require_choice("thresholds", self.thresholds, ("global", "pairwise"))
        if not (self.correction is None or (isinstance(self.correction, Real) and 0 <= self.correction <= 1)):
            raise DataError(
                say(
                    "correction must be None or a number from 0 to 1, not {correction!r}.",
                    correction=self.correction,
                )
            )


@dataclass(frozen=True, eq=False)
class ItemCorrelation(Correlation):
    """A `Correlation` made from rows, with what the count of factors and the tests need to know of them."""

    rows: RowCount = field(kw_only=True, repr=False)
    pearson: Floats = field(kw_only=True, repr=False)
    expansion: Floats | None = field(kw_only=True, repr=False)  # that of `Margins`
    responses: Responses | None = field(kw_only=True, repr=False)  # if the χ² must be adjusted

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were read: "counts", "sampling", or None without any."""
        return self.rows.kind

    def bare(self) -> Correlation:
        return Correlation(
            self.matrix, self.n_obs, self.pair_counts, self.smoothing, self.notes, self.deviations
        )


def only_items(correlation: Correlation, kept: Integers) -> Correlation:
    counts = None if correlation.pair_counts is None else correlation.pair_counts.iloc[kept, kept]
    rest = replace(correlation, matrix=correlation.matrix.iloc[kept, kept], pair_counts=counts)
    if not isinstance(rest, ItemCorrelation):
        return rest
    return replace(
        rest,
        pearson=rest.pearson[np.ix_(kept, kept)],
        expansion=None if rest.expansion is None else rest.expansion[:, kept],
        responses=rest.responses and rest.responses.select(kept),
    )


def correlate(
    data: TableLike,
    method: CorrelationKind = "pearson",
    *,
    sample_weight: Weights = None,
    missing: MissingPairs = "pairwise",
    smooth: bool = True,
    correction: float | None = None,
    thresholds: Literal["global", "pairwise"] = "global",
    continuous: Sequence[Label] | None = None,
    weight_kind: WeightKindOption = "auto",
) -> Correlation:
    """Correlate the columns of a table.

    `method` is "pearson", "spearman", "polychoric", "tetrachoric", or "mixed" (also "polyserial"), which
    takes the columns named in `continuous`, by default those of more than 8 values, as continuous.
    `missing` is "pairwise", "drop" or "error". `smooth` repairs a matrix with negative eigenvalues.
    `correction` is the count given to an empty cell, by default 0.5 in 2 × 2 tables and none in others.
    `thresholds` come from each item's answers ("global") or from each pair's table ("pairwise").
    `weight_kind` says whether `sample_weight` holds "counts" of rows or "sampling" weights.

    >>> correlate({"a": [1, 2, 3, 4], "b": [1, 4, 9, 16]}, "spearman").matrix.round(6)
         a    b
    a  1.0  1.0
    b  1.0  1.0
    """
    recipe = Recipe(method, correction, thresholds, continuous)
    source = open_source(data, sample_weight, weight_kind)
    correlation = correlate_answers(source, read_answers(source, missing, margins=True), recipe)
    if smooth:
        correlation = _without_negative_eigenvalues(correlation)
    warn(correlation.notes)
    return correlation


def correlate_answers(source: Input, answers: Answers, recipe: Recipe) -> Correlation:
    names, sums = answers.items.names, answers.sums
    matrix = pearson = sums.correlation
    responses = None
    if np.isnan(matrix).any():
        first, second = np.argwhere(np.isnan(matrix))[0]
        raise DataError(
            say(
                "Columns {names} have no correlation: they share {count:.0f} row(s), in which one does not "
                "vary. Leave one of them out.",
                names=listed(map(repr, names[[first, second]])),
                count=sums.counts[first, second],
            )
        )
    if recipe.method != "pearson":
        if not source.in_memory:
            raise DataError(
                say(
                    "{method} correlations need the table in memory. Load it with read_table, or use "
                    "Pearson correlations, which are summed block by block.",
                    method=recipe.method.capitalize(),
                )
            )
        table = answers.items.table(source.head, answers.complete_only)
        if recipe.method == "spearman":
            matrix = ordinal.spearman(list(filter(None, ordinal.code_columns(table))), table.weights)
        else:
            matrix, is_ordinal = _latent_correlations(table, matrix, names, recipe)
            if is_ordinal.any():
                responses = Responses.of(table, is_ordinal, matrix)
    counts = pd.DataFrame(sums.counts, names, names) if sums.has_gaps else None
    matrix = with_diagonal(np.clip(matrix, -1, 1), 1.0)
    correlation = ItemCorrelation(
        pd.DataFrame(matrix, names, names),
        sums.rows.size,
        counts,
        notes=answers.notes,
        rows=sums.rows,
        pearson=pearson,
        expansion=sums.margins.expansion() if sums.margins else None,
        responses=responses,
    )
    if recipe.method == "pearson" and source.in_memory and tested_count(correlation) < correlation.n_obs:
        # Correlations from different rows do not follow the likelihood's law either.
        responses = Responses.of(answers.items.table(source.head), np.zeros(len(names), bool), matrix)
        return replace(correlation, responses=responses)
    return correlation


def factorable_input(
    data: "TableLike | Correlation",
    method: CorrelationKind,
    sample_weight: Weights,
    weight_kind: WeightKindOption,
) -> Correlation:
    """The correlations of a table, or those given, ready to be factored."""
    if isinstance(data, Correlation):
        return factorable(data, sample_weight)
    source = open_source(data, sample_weight, weight_kind)
    return factorable_answers(source, read_answers(source, margins=True), Recipe(method))


def factorable_answers(source: Input, answers: Answers, recipe: Recipe) -> Correlation:
    """A table's correlations as a positive definite matrix, or a refusal if its columns are dependent."""
    correlation = correlate_answers(source, answers, recipe)
    matrix = correlation.matrix
    blurred = answers.sums.has_gaps or recipe.method in _LATENT
    if blurred and recipe.method != "spearman" and _least_eigenvalue(matrix) < _NEARLY_SINGULAR:
        # Pairwise and latent correlations blur an exact relation, such as a total's; complete rows show it.
        complete = fold_pairs(source, answers.items, complete_only=True)
        if complete.rows.count > 5 * len(matrix) and np.isfinite(complete.correlation).all():
            _refuse_dependence(complete.correlation, matrix.columns)
    return factorable(correlation)


def factorable(correlation: Correlation, sample_weight: Weights = None) -> Correlation:
    """The same correlations as a positive definite matrix, or a refusal if it is singular."""
    if sample_weight is not None:
        raise DataError(
            say("A correlation matrix has no rows to weigh. Give the weights to correlate instead.")
        )
    names = correlation.matrix.columns
    if correlation.n_obs <= len(names):
        sampled = isinstance(correlation, ItemCorrelation) and correlation.weight_kind_ == "sampling"
        effective = say(" (in effect, given their weights)") if sampled else ""
        raise DataError(
            say(
                "There are {count:,} items and only {n_obs:,.0f} rows{effective}, so their correlation "
                "matrix is singular. Factoring needs more rows than columns: leave items out, or use PCA. "
                "If this table is itself a correlation matrix, pass Correlation(matrix, n_obs).",
                count=len(names),
                n_obs=correlation.n_obs,
                effective=effective,
            )
        )
    if _least_eigenvalue(correlation.matrix) > NULL_EIGENVALUE:
        return correlation
    _refuse_dependence(correlation.matrix.to_numpy(), names)
    return _without_negative_eigenvalues(correlation)


def _refuse_dependence(matrix: Floats, names: pd.Index) -> None:
    if (dependent := dependent_columns(matrix)).any():
        raise DataError(
            say(
                "The correlation matrix is singular: columns {names} are linearly dependent. Leave out the "
                "one that is a copy or a total of others.",
                names=listed(map(repr, names[dependent]), 20),
            )
        )


def _least_eigenvalue(matrix: pd.DataFrame) -> float:
    with single_threaded_blas():
        return float(np.linalg.eigvalsh(matrix.to_numpy())[0])


def _without_negative_eigenvalues(correlation: Correlation) -> Correlation:
    matrix, names = correlation.matrix.to_numpy(), correlation.matrix.columns
    if (least := _least_eigenvalue(correlation.matrix)) >= -NULL_EIGENVALUE:
        return correlation
    repaired = smoothed(matrix)
    change = float(np.abs(repaired - matrix).max())
    note = say(
        "The correlation matrix was not positive definite (least eigenvalue {least:.3g}) and was smoothed: "
        "no correlation moved by more than {change:.2g}. KMO on it is unreliable, and so is a likelihood χ².",
        least=least,
        change=change,
    )
    frame = pd.DataFrame(repaired, names, names)
    return replace(correlation, matrix=frame, smoothing=change, notes=(*correlation.notes, note))


def _latent_correlations(
    table: Table, pearson: Floats, names: pd.Index, recipe: Recipe
) -> tuple[Floats, Flags]:
    """The matrix, and which items were taken as ordinal."""
    most_levels, mixed = _LATENT[recipe.method]
    declared = np.zeros(len(names), dtype=bool)
    if recipe.continuous is not None:
        chosen = [recipe.continuous] if isinstance(recipe.continuous, str) else list(recipe.continuous)
        if unknown := [name for name in chosen if name not in names]:
            raise DataError(
                say("continuous names columns that are not among the items: {names}.", names=listed(unknown))
            )
        declared, most_levels, mixed = names.isin(chosen), ordinal.MOST_LEVELS, False
    coded = ordinal.code_columns(table, most_levels)
    too_fine = np.array([column is None for column in coded]) & ~declared
    if too_fine.any() and not mixed:
        raise DataError(
            say(
                "Too many distinct values for {method} correlations, which take {most_levels} at most, in "
                "{names}. Use 'mixed', which treats such columns as continuous.",
                method=recipe.method,
                most_levels=most_levels,
                names=listed(map(repr, names[too_fine])),
            )
        )
    continuous = too_fine | declared
    columns = {at: column for at, column in enumerate(coded) if column and not continuous[at]}
    matrix = pearson.copy()
    for at, column in columns.items():
        matrix[at, continuous] = matrix[continuous, at] = ordinal.polyserial(pearson[at, continuous], column)
    if len(columns) > 1:
        matrix[np.ix_(~continuous, ~continuous)] = ordinal.polychoric_matrix(
            list(columns.values()), table, recipe.correction, recipe.thresholds == "pairwise"
        )
    return matrix, ~continuous
