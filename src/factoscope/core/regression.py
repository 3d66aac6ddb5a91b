"""The part of some columns' covariances that other columns explain, from the moments alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Floats, Integers

_ALIASED = 1e-9  # the share of its variance that a column must keep beside the earlier ones


@dataclass(frozen=True)
class Basis:
    """Centred predictors times `weights` are uncorrelated and of unit variance.

    Each term adds `degrees` of them, in order: fewer than its columns if it repeats the earlier terms.
    """

    weights: Floats
    degrees: Integers


def orthonormal_basis(covariance: Floats, terms: Sequence[Integers]) -> Basis:
    """`terms` are sets of the predictors, whose `covariance` this is."""
    spread = np.sqrt(covariance.diagonal().clip(0))
    units = np.diag(np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0))
    weights: Floats = np.empty((len(covariance), 0))
    degrees = []
    for term in terms:
        left = units[:, term] - weights @ (weights.T @ covariance @ units[:, term])
        values, vectors = np.linalg.eigh(left.T @ covariance @ left)
        new = values > _ALIASED
        weights = np.hstack([weights, left @ (vectors[:, new] / np.sqrt(values[new]))])
        degrees.append(new.sum())
    return Basis(weights, np.array(degrees, int))
