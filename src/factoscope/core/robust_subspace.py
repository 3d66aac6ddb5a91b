"""The rows that lie near the principal subspace of the majority (Hubert, Rousseeuw and Vanden Branden, 2005).

Projection pursuit picks a first majority. Its subspace, and the minimum covariance determinant within it,
then give each row two distances, which are refined until the regular rows stay the same.
"""

import numpy as np
from scipy.special import chdtri, ndtri

from factoscope.core.mcd import Scatter, consistency, mcd, median_and_deviation, nearest_share
from factoscope.core.permutations import narrowed
from factoscope.core.symmetric import eigen
from factoscope.core.threads import slices
from factoscope.core.types import Flags, Floats

COVERAGE = 0.65  # the share of the rows that must be sound
CONFIDENCE = 0.999

_DIRECTIONS = 250
_SAMPLED = 2000  # rows that suffice for a median, and for a first scatter
_MOST_ROUNDS = 8


def regular_rows(values: Floats, weights: Floats, n_axes: int, scaled: bool) -> Flags:
    generator = np.random.default_rng(0)
    # Sorted, so that the draws do not depend on the order of the rows.
    order = np.argsort(values @ generator.standard_normal(values.shape[1]), kind="stable")
    order = order[weights[order] > 0]
    sample = order[np.linspace(0, len(order) - 1, min(len(order), _SAMPLED)).astype(int)]
    middle, spread = _center_and_spread(values[sample], weights[sample])
    rows = narrowed((values - middle) / (spread if scaled else 1))
    n_axes = max(min(n_axes, rows.shape[1], len(order) // 5), 1)

    held = nearest_share(_outlyingness(rows, sample, weights[sample], generator), weights, COVERAGE)
    scores, away = _distances(rows, held, n_axes)
    near = weights * (away <= _limit(away[sample], weights[sample], 0.975))
    scores, away = _distances(rows, near, n_axes)
    # Those of the rows near the subspace, in which far rows could still hide each other.
    within = sample[near[sample] > 0]
    coverage = min(COVERAGE * weights[sample].sum() / weights[within].sum(), 1)
    scatter = mcd(scores[within], weights[within], coverage)[0]
    squares = scatter.squared_distances(scores) / consistency(coverage, n_axes)
    regular = (near > 0) & (squares <= chdtri(n_axes, 0.025))
    for _ in range(_MOST_ROUNDS):
        scores, away = _distances(rows, weights * regular, n_axes)
        squares = Scatter.of(scores, weights * regular).squared_distances(scores)
        sound = sample[regular[sample]]
        before, regular = regular, squares <= chdtri(n_axes, 1 - CONFIDENCE)
        regular &= away <= _limit(away[sound], weights[sound], CONFIDENCE)
        if weights[before != regular].sum() <= 1e-3 * weights.sum():
            break
    return regular


def _center_and_spread(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    middle, spread = median_and_deviation(values, None if np.ptp(weights) == 0 else weights)
    spread = np.where(spread > 0, spread, np.sqrt(np.average((values - middle) ** 2, 0, weights)))
    return middle, np.where(spread > 0, spread, 1)


def _outlyingness(
    rows: Floats, sample: np.ndarray, weights: Floats, generator: np.random.Generator
) -> Floats:
    """Stahel and Donoho's: the most deviations from the median, along lines through two rows."""
    first, second = rows[generator.choice(sample, (2, _DIRECTIONS))]
    middle, spread = _center_and_spread(rows[sample] @ (first - second).T, weights)
    directions, origin = (first - second).T / spread, middle / spread
    return np.concatenate(
        [np.abs(rows[run] @ directions - origin).max(axis=1) for run in slices(len(rows), 1024)]
    )


def _distances(rows: Floats, weights: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """The scores on the weighted rows' first axes, and the distances to them, made normal by a power."""
    shares = weights / weights.sum()
    centred = rows - shares @ rows
    weighted = centred * np.sqrt(shares)[:, None]
    scores = centred @ eigen(weighted.T @ weighted)[1](n_axes)
    whole = np.einsum("ij,ij->i", centred, centred)
    left = whole - np.einsum("ij,ij->i", scores, scores)
    return scores, np.cbrt(np.where(left > 1e-10 * (whole + shares @ whole), left, 0))


def _limit(away: Floats, weights: Floats, confidence: float) -> float:
    middle, spread = median_and_deviation(away, weights)
    return float(middle + ndtri(confidence) * spread)
