"""A rough solution, from which Fisher scoring takes a few steps."""

import numpy as np

from factoscope.core.types import Floats
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.matrices import smoothed, with_diagonal


def rough_solution(specification: Specification, correlation: Floats) -> tuple[Floats, Floats]:
    """Standardised loadings, shaped as the keys, and the correlations of all the factors.

    Each factor starts as the principal axis of what measures it, and then joins the matrix as a variable.
    """
    keys, n_items = specification.keys, len(correlation)
    known, loadings = np.eye(len(keys)), np.zeros(keys.shape)
    known[:n_items, :n_items] = correlation
    order = list(specification.upwards)
    if specification.orthogonal and not specification.higher.any():
        order.sort(key=lambda factor: -np.count_nonzero(keys[:, factor]))
    for factor in order:
        own = np.flatnonzero(keys[:, factor])
        block = known[np.ix_(own, own)]
        if specification.orthogonal:
            block = block - 0.8 * loadings[own] @ loadings[own].T
        axis = _principal_axis(block)
        loadings[own, factor] = axis = axis * (1 if axis @ keys[own, factor] >= 0 else -1)
        links = np.clip(axis @ known[own] / (axis @ axis), -0.9, 0.9)
        known[n_items + factor] = known[:, n_items + factor] = links
    correlations = smoothed(with_diagonal(known[n_items:, n_items:], 1.0))
    correlations = with_diagonal(correlations * (0.0 if specification.orthogonal else 0.9), 1.0)
    common = np.einsum("if,fg,ig->i", loadings, correlations, loadings)
    return loadings / np.sqrt(np.maximum(common / 0.9, 1))[:, None], correlations


def _principal_axis(block: Floats) -> Floats:
    if len(block) == 1:
        return np.ones(1)
    largest = np.abs(with_diagonal(block, 0.0)).max(axis=1)
    values, vectors = np.linalg.eigh(with_diagonal(block, largest))
    axis = vectors[:, -1] * np.sqrt(max(values[-1], 0.0))
    # A loading of zero is a saddle of the likelihood.
    return np.copysign(np.clip(np.abs(axis), 0.1, 0.9), axis)
