"""The test of a factor model on latent or pairwise correlations, whose noise the likelihood takes for misfit.

The sum of squared residuals is scaled and shifted to the mean and variance of a χ² (Asparouhov and Muthén,
2010). With Γ the correlations' covariance and U the projection on what no change of loadings can absorb,
its mean is tr(UΓ) and its variance 2·tr(UΓUΓ).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factoscope.core.table import Table
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Flags, Floats, Integers
from factoscope.factors.asymptotic_covariance import asymptotic_covariance, row_influences
from factoscope.factors.extraction import MAX_ITER, TOLERANCE, minimum_residual
from factoscope.factors.margins import sampled_rows
from factoscope.factors.matrices import degrees_of_freedom

MOST_TESTED_ITEMS = 500
_MOST_STORED_PAIRS = 1500

Coordinates = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Responses:
    """The rows behind the correlations, or a sample that holds `share` of them. `matrix` is unsmoothed."""

    values: Floats
    ordinal: Flags
    matrix: Floats
    weights: Floats | None
    counts: bool
    share: float

    @classmethod
    def of(cls, table: Table, ordinal: Flags, matrix: Floats) -> "Responses":
        values, weights, share = sampled_rows(table)
        return cls(values, ordinal, matrix, weights, table.repeats, share)

    def select(self, items: Integers) -> "Responses":
        matrix = self.matrix[np.ix_(items, items)]
        return replace(self, values=self.values[:, items], ordinal=self.ordinal[items], matrix=matrix)


def adjusted_chi_squares(responses: Responses, n_factors: int, n_obs: float) -> tuple[float, float]:
    return adjusted_tests(responses, [n_factors], n_obs)[0]


def adjusted_tests(responses: Responses, counts: Sequence[int], n_obs: float) -> list[tuple[float, float]]:
    """For each count of factors, that of its least-squares fit and that of unrelated items, or NaN."""
    matrix = responses.matrix
    tested = [count for count in counts if degrees_of_freedom(len(matrix), count) > 0]
    if not tested or len(matrix) > MOST_TESTED_ITEMS:
        return [(np.nan, np.nan)] * len(counts)
    with single_threaded_blas():
        solutions = [minimum_residual(matrix, count, MAX_ITER, TOLERANCE).loadings for count in tested]
    pairs = np.triu_indices(len(matrix), 1)
    traces = _exact_traces if len(pairs[0]) <= _MOST_STORED_PAIRS else _traces_by_block
    means, squares = traces(responses, [_absorbed(loadings) for loadings in solutions])
    residuals = [*(matrix - loadings @ loadings.T for loadings in solutions), matrix]
    misfits = np.array([(each[pairs] ** 2).sum() for each in residuals])
    degrees = np.array([degrees_of_freedom(len(matrix), count) for count in (*tested, 0)])
    excess = misfits * (n_obs - 1) / n_obs / responses.share - means
    *models, null = np.maximum(degrees + excess * np.sqrt(degrees / squares), 0.0).tolist()
    found = {count: (model, null) for count, model in zip(tested, models, strict=True)}
    return [found.get(count, (np.nan, np.nan)) for count in counts]


def _absorbed(loadings: Floats) -> Coordinates:
    """For rows of changes in the correlations: orthonormal coordinates of what the loadings can absorb."""
    axes = np.linalg.qr(loadings)[0]
    values, vectors = np.linalg.eigh((np.eye(len(axes)) - axes @ axes.T) ** 2)
    return partial(_coordinates, axes, vectors[:, values > 1e-10] / np.sqrt(values[values > 1e-10]))


def _coordinates(axes: Floats, whitener: Floats, changes: Floats) -> Floats:
    """A symmetric change E is absorbed along the axes V, and through the free diagonal of what is left."""
    width, start = len(axes), 0
    along = np.zeros((width, axes.shape[1], len(changes)))  # EV, without building E
    for item in range(width - 1):
        later = changes.T[start : (start := start + width - 1 - item)]
        along[item] += axes[item + 1 :].T @ later
        along[item + 1 :] += axes[item][:, None] * later[:, None, :]
    within = np.tensordot(axes.T, along, 1)
    across = along - np.tensordot(axes, within, 1)
    diagonal = np.einsum("ik,ikr->ir", axes, along + across)
    parts = across, within / np.sqrt(2), whitener.T @ diagonal / np.sqrt(2)
    return np.vstack([part.reshape(-1, len(changes)) for part in parts]).T


def _exact_traces(responses: Responses, models: list[Coordinates]) -> tuple[Floats, Floats]:
    """tr(UΓ) and tr(UΓUΓ), each for the models and then for unrelated items, whose U is the identity."""
    covariance = asymptotic_covariance(
        responses.values, responses.ordinal, responses.matrix, responses.weights, responses.counts
    )
    means = np.full(len(models) + 1, np.trace(covariance))
    squares = np.full(len(models) + 1, np.vdot(covariance, covariance))
    for at, absorbed in enumerate(models):
        once = absorbed(covariance)
        twice = absorbed(once.T)
        means[at] -= np.trace(twice)
        squares[at] += np.vdot(twice, twice) - 2 * np.vdot(once, once)
    return means, squares


def _traces_by_block(responses: Responses, models: list[Coordinates]) -> tuple[Floats, Floats]:
    """The same without Γ, which grows as the fourth power of the items.

    The second trace sums the squared products of all pairs of rows. Those within a block stand for the rest.
    """
    order = np.random.default_rng(0).permutation(len(responses.values))
    weights = None if responses.weights is None else responses.weights[order]
    blocks = row_influences(
        responses.values[order], responses.ordinal, responses.matrix, weights, responses.counts
    )
    means, own, crossed = np.zeros((3, len(models) + 1))
    n_rows = n_crossed = 0
    for block in blocks:
        whole, parts = block @ block.T, (absorbed(block) for absorbed in models)
        products = np.array([*(whole - part @ part.T for part in parts), whole])
        lengths = np.einsum("sii->si", products)
        means += lengths.sum(axis=1)
        own += (lengths**2).sum(axis=1)
        crossed += (products**2).sum(axis=(1, 2)) - (lengths**2).sum(axis=1)
        n_rows, n_crossed = n_rows + len(block), n_crossed + len(block) * (len(block) - 1)
    return means, own + crossed * n_rows * (n_rows - 1) / n_crossed
