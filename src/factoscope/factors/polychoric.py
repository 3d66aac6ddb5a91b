"""Two-step maximum likelihood correlations of the normal variables behind ordered answers."""

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from factoscope.core.types import Floats

LARGEST_CORRELATION = 0.9999
_TOLERANCE = 1e-4
_MOST_STEPS = 60
# A threshold this far out stands for infinity: the normal tail beyond it is below rounding.
_FAR = 9.0
# A cell's probability is a difference of four numbers near 1, so anything smaller is rounding.
_LEAST_PROBABILITY = 1e-14


def thresholds_of(counts: Floats) -> Floats:
    """Where a normal variable is cut to give these counts, along the last axis."""
    cumulated = np.cumsum(counts, axis=-1)
    return np.clip(ndtri(cumulated[..., :-1] / cumulated[..., -1:]), -_FAR, _FAR)


def normal_density(values: Floats) -> Floats:
    return np.exp(-(values**2) / 2) / np.sqrt(2 * np.pi)


def polychoric(tables: Floats, row_thresholds: Floats, column_thresholds: Floats) -> Floats:
    """One correlation for each of a stack of contingency tables, by Newton steps kept inside a bracket."""
    shares = tables / tables.sum(axis=(1, 2), keepdims=True)
    estimates = _first_guess(shares, row_thresholds, column_thresholds)
    lower, upper = np.full((2, len(tables)), [[-LARGEST_CORRELATION], [LARGEST_CORRELATION]])
    running = np.arange(len(tables))
    for _ in range(_MOST_STEPS):
        current = estimates[running]
        slope, curvature = _likelihood_derivatives(
            shares[running], row_thresholds[running, :, None], column_thresholds[running, None, :], current
        )
        # Where the likelihood is flat to rounding, it is on its way to the nearer end.
        rising = np.where(np.abs(slope) + np.abs(curvature) < 1e-9, current > 0, slope > 0)
        lower[running[rising]], upper[running[~rising]] = current[rising], current[~rising]
        newton = current + slope / np.maximum(-curvature, 1e-300)
        trusted = (curvature < -1e-9) & (lower[running] <= newton) & (newton <= upper[running])
        estimates[running] = np.where(trusted, newton, (lower[running] + upper[running]) / 2)
        # A Newton step leaves an error near its own square; a halving leaves one as large as itself.
        tolerance = np.where(trusted, _TOLERANCE * (1 - current**2), _TOLERANCE**2)
        running = running[np.abs(estimates[running] - current) > tolerance]
        if not len(running):
            break
    return estimates


def bivariate_normal(first: Floats, second: Floats, correlation: Floats) -> Floats:
    """P(X ≤ first, Y ≤ second), through Owen's T function."""
    first, second = (np.where(limit == 0, 1e-100, limit) for limit in (first, second))
    spread = np.sqrt(1 - correlation**2)
    return (
        (ndtr(first) + ndtr(second) - (first * second < 0)) / 2
        - owens_t(first, (second / first - correlation) / spread)
        - owens_t(second, (first / second - correlation) / spread)
    )


def _first_guess(shares: Floats, row_thresholds: Floats, column_thresholds: Floats) -> Floats:
    """The correlation of the categories' normal scores, corrected for their coarseness."""
    scores, variances = [], []
    for thresholds in (row_thresholds, column_thresholds):
        masses = np.diff(ndtr(thresholds), prepend=0, append=1)
        score = -np.diff(normal_density(thresholds), prepend=0, append=0) / np.maximum(masses, 1e-12)
        scores.append(score)
        variances.append((masses * score**2).sum(axis=1))
    covariance = np.einsum("sij,si,sj->s", shares, *scores)
    return np.clip(covariance / (variances[0] * variances[1]), -0.9, 0.9)


def cell_scores(
    shares: Floats, row_thresholds: Floats, column_thresholds: Floats, estimates: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """For a stack of tables: each cell's score, which is the slope of its log-probability in ρ; the mean
    square of that score; and its mean products with the scores of the rows' and the columns' thresholds."""
    rows, columns = row_thresholds[:, :, None], column_thresholds[:, None, :]
    probability, slope, _ = _cell_probabilities(rows, columns, estimates)
    scores = np.where(probability > _LEAST_PROBABILITY, slope / probability, 0.0)
    pulls, correlation = shares * scores / probability, estimates[:, None, None]

    def with_thresholds(own: Floats, other: Floats, pulls: Floats) -> Floats:
        given = ndtr((other - correlation * own) / np.sqrt(1 - correlation**2))
        edges = normal_density(own) * np.diff(given, prepend=0, append=1)
        return -(edges * np.diff(pulls, axis=1)).sum(axis=2)

    return (
        scores,
        (shares * scores**2).sum(axis=(1, 2)),
        with_thresholds(rows, columns, pulls),
        with_thresholds(columns.mT, rows.mT, pulls.mT),
    )


def _cell_probabilities(rows: Floats, columns: Floats, at: Floats) -> tuple[Floats, Floats, Floats]:
    """With their first two derivatives in ρ. That of the normal integral is the density."""
    correlation = at[:, None, None]
    unexplained = 1 - correlation**2
    distance = (rows**2 - 2 * correlation * rows * columns + columns**2) / unexplained
    density = np.exp(-distance / 2) / (2 * np.pi * np.sqrt(unexplained))
    bend = density * (correlation * (1 - distance) + rows * columns) / unexplained

    corners = np.zeros((3, len(at), rows.shape[1] + 2, columns.shape[2] + 2))
    corners[:, :, 1:-1, 1:-1] = bivariate_normal(rows, columns, correlation), density, bend
    corners[0, :, 1:-1, -1:], corners[0, :, -1:, 1:-1], corners[0, :, -1, -1] = ndtr(rows), ndtr(columns), 1
    probability, first, second = np.diff(np.diff(corners, axis=2), axis=3)
    return np.maximum(probability, _LEAST_PROBABILITY), first, second


def _likelihood_derivatives(
    shares: Floats, rows: Floats, columns: Floats, at: Floats
) -> tuple[Floats, Floats]:
    """The first two derivatives of the log-likelihood."""
    probability, first, second = _cell_probabilities(rows, columns, at)
    score = first / probability
    slope = (shares * score).sum(axis=(1, 2))
    curvature = (shares * (second / probability - score**2)).sum(axis=(1, 2))
    # Answers in a cell that this correlation makes impossible can only mean that it is too strong.
    impossible = ((probability == _LEAST_PROBABILITY) & (shares > 0)).any(axis=(1, 2))
    return np.where(impossible, -at, slope), np.where(impossible, 0.0, curvature)
