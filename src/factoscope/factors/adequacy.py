"""Can these items be factored? The Kaiser-Meyer-Olkin measure and Bartlett's two tests."""

from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd

from factoscope.aliases import Label, TableLike, Weights
from factoscope.choices import CorrelationKind
from factoscope.core.chi_square import ChiSquare
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Floats
from factoscope.errors import DataError, warn
from factoscope.factors.answers import read_answers
from factoscope.factors.correlations import (
    ItemCorrelation,
    factorable_input,
    only_items,
)
from factoscope.factors.matrices import smoothed, unit_diagonal, with_diagonal
from factoscope.factors.pair_counts import tested_count
from factoscope.messages import say
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source


@dataclass(frozen=True)
class Adequacy:
    """`anti_image` holds the negated partial correlations, with each item's KMO on its diagonal."""

    overall: float
    per_variable: pd.Series
    determinant: float
    anti_image: pd.DataFrame = field(repr=False)


@dataclass(frozen=True)
class Pruning:
    """`steps` has a row for the full set, then one after each drop: the overall KMO and the worst item's."""

    kept: list[Label]
    dropped: list[Label]
    steps: pd.DataFrame
    kmo: Adequacy = field(repr=False)
    correlation: Correlation = field(repr=False)


def kmo(
    data: TableLike | Correlation,
    correlation: CorrelationKind = "pearson",
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> Adequacy:
    """The Kaiser-Meyer-Olkin measure of a table or a `Correlation`, overall and for each item.

    >>> round(kmo(Correlation([[1], [0.6, 1], [0.5, 0.4, 1]], n_obs=100)).overall, 3)
    0.658
    """
    return adequacy_of(_prepared(data, correlation, sample_weight, weight_kind).matrix)


def bartlett_sphericity(
    data: TableLike | Correlation,
    correlation: CorrelationKind = "pearson",
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> ChiSquare:
    """Test that the items are all uncorrelated. A small p-value says there is something to factor.

    >>> bartlett_sphericity(Correlation([[1], [0.6, 1], [0.5, 0.4, 1]], n_obs=100))
    ChiSquare(statistic=73.3..., df=3, pvalue=8...e-16)
    """
    found = _prepared(data, correlation, sample_weight, weight_kind)
    return sphericity_of(
        found, found.pearson if isinstance(found, ItemCorrelation) and found.responses else None
    )


def bartlett_variances(
    data: TableLike, *, sample_weight: Weights = None, weight_kind: WeightKindOption = "auto"
) -> ChiSquare:
    """Test that the columns have equal variances. It says nothing of whether they can be factored.

    >>> bartlett_variances({"a": [1, 2, 3, 4], "b": [10, 20, 30, 50]})
    ChiSquare(statistic=9.7..., df=1, pvalue=0.001...)
    """
    if isinstance(data, Correlation):
        raise DataError(
            say("A correlation matrix does not hold the variances. Give the table of observations.")
        )
    answers = read_answers(open_source(data, sample_weight, weight_kind))
    warn(answers.notes)
    degrees, variances = np.diag(answers.sums.counts) - 1, np.diag(answers.sums.covariance)
    df = len(degrees) - 1
    spread = float(degrees @ np.log(np.average(variances, weights=degrees) / variances))
    return ChiSquare.of(spread / (1 + ((1 / degrees).sum() - 1 / degrees.sum()) / (3 * df)), df)


def prune_by_kmo(
    data: TableLike | Correlation,
    threshold: float = 0.5,
    correlation: CorrelationKind = "pearson",
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> Pruning:
    """Drop the item with the lowest KMO, and measure again, until all reach `threshold` or 3 are left.

    >>> matrix = [[1], [0.6, 1], [0.5, 0.4, 1], [0.2, -0.2, 0.0, 1]]
    >>> prune_by_kmo(Correlation(matrix, n_obs=100)).dropped
    [3]
    """
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise DataError(
            say("threshold must be a number from 0 to 1, not {threshold!r}.", threshold=threshold)
        )
    whole = _prepared(data, correlation, sample_weight, weight_kind)
    names, matrix = whole.matrix.columns.tolist(), whole.matrix.to_numpy()
    inverse, kept = np.linalg.inv(matrix), np.arange(len(names))
    dropped: list[Label] = []
    steps = []
    while True:
        overall, by_item = _measures(matrix[np.ix_(kept, kept)], inverse)
        worst = int(by_item.argmin())
        name, passed = names[kept[worst]], by_item[worst] >= threshold - 1e-12
        steps.append((dropped[-1] if dropped else None, len(kept), overall, name, by_item[worst]))
        if passed or len(kept) <= 3:
            break
        dropped.append(name)
        # The inverse without one item follows from the inverse with it.
        others = np.arange(len(kept)) != worst
        inverse = inverse - np.outer(inverse[worst], inverse[worst]) / inverse[worst, worst]
        inverse, kept = inverse[np.ix_(others, others)], kept[others]
    if not passed:
        warn(
            [say("Pruning stopped at {count} items, with {name} still too low.", count=len(kept), name=name)]
        )
    rest = only_items(whole, kept)
    columns = ["dropped", "n_items", "overall", "worst_item", "worst_kmo"]
    table = pd.DataFrame(steps, columns=columns, dtype=object).rename_axis("step")
    table = table.astype({"n_items": int, "overall": float, "worst_kmo": float})
    return Pruning([names[at] for at in kept], dropped, table, adequacy_of(rest.matrix), rest)


def adequacy_of(frame: pd.DataFrame) -> Adequacy:
    matrix, names = frame.to_numpy(), frame.columns
    inverse = np.linalg.inv(matrix)
    overall, by_item = _measures(matrix, inverse)
    anti_image = pd.DataFrame(with_diagonal(unit_diagonal(inverse), by_item), names, names)
    return Adequacy(overall, pd.Series(by_item, names, name="kmo"), float(np.linalg.det(matrix)), anti_image)


def sphericity_of(correlation: Correlation, pearson: Floats | None = None) -> ChiSquare:
    """Latent correlations are too noisy for this test, so `pearson` stands in: they are null together."""
    matrix = correlation.matrix.to_numpy() if pearson is None else smoothed(pearson)
    multiplier = max(tested_count(correlation) - 1 - (2 * len(matrix) + 5) / 6, 0.0)
    return ChiSquare.of(-multiplier * np.linalg.slogdet(matrix)[1], len(matrix) * (len(matrix) - 1) // 2)


def _measures(matrix: Floats, inverse: Floats) -> tuple[float, Floats]:
    # An item related to nothing has 0 / 0, which the tiny term takes to its limit of one half.
    plain, partial = (
        (with_diagonal(each, 0.0) ** 2).sum(axis=0) + 1e-24 for each in (matrix, unit_diagonal(inverse))
    )
    return float(plain.sum() / (plain + partial).sum()), plain / (plain + partial)


def _prepared(
    data: TableLike | Correlation,
    method: CorrelationKind,
    sample_weight: Weights,
    weight_kind: WeightKindOption,
) -> Correlation:
    correlation = factorable_input(data, method, sample_weight, weight_kind)
    warn(correlation.notes)
    return correlation
