"""Whether the items' moments settle every parameter of a model."""

import numpy as np
from scipy.linalg import lapack

from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Implied, Role
from factoscope.messages import listed, say

_FLAT = 1e-9


def require_identified(parameters: Parameters) -> None:
    """Refuse a model whose information is singular at arbitrary values, and so is for any data."""
    entries, specification = parameters.entries, parameters.specification
    items = specification.keys[: len(specification.items)] != 0
    # Three items to each factor, and none shared, are known to be enough (Bollen, 1989).
    if (
        not (specification.pairs or specification.higher.any())
        and items.sum() == len(items)
        and items.sum(axis=0).min() >= 3
    ):
        return
    chance = np.random.default_rng(0).uniform(0.4, 1, len(entries))
    links = entries.are(Role.FACTOR_COVARIANCE, Role.RESIDUAL_COVARIANCE)
    neighbours = np.bincount(
        np.append(entries.row[links], entries.column[links]), minlength=entries.row.max() + 1
    )
    values = chance * entries.are(Role.LOADING, Role.RESIDUAL_VARIANCE, Role.FACTOR_VARIANCE)
    values[links] = (
        0.39 * chance[links] / np.maximum(neighbours[entries.row], neighbours[entries.column])[links]
    )
    n_items = len(specification.items)
    implied = Implied.of(entries, values, n_items, len(specification.factors))
    point = NormalSample.of_covariance(implied.moments[:-1, :-1], 1.0).discrepancy(implied)
    free = np.flatnonzero((parameters.index[0] >= 0) & (entries.is_covariance | entries.are(Role.LOADING)))
    if not (flat := undetermined(point.steering(entries[free]))).any():
        return
    moments = n_items * (n_items + 1) // 2
    excess = f"It has {len(free)} parameters for {moments} variances and covariances. " * (
        len(free) > moments
    )
    raise DataError(
        say(
            "The model is not identified: no data could settle {names}. {excess}A factor needs three items "
            "or factors to measure it, or two if it correlates with another. A general factor beside group "
            "factors needs the orthogonal option. Otherwise, remove a cross-loading or a correlated "
            "residual.",
            names=listed(map(parameters.describe, free[flat]), 4),
            excess=excess,
        )
    )


def undetermined(information: Floats) -> Flags:
    """The parameters that take part in a direction along which the fit does not change."""
    sizes = np.sqrt(np.abs(np.diag(information)))
    sizes[sizes <= 1e-7 * np.median(sizes)] = np.inf
    scaled = information / np.outer(sizes, sizes)
    if lapack.dpstrf(scaled, tol=_FLAT)[2] == len(scaled):
        return np.zeros(len(scaled), bool)
    values, vectors = np.linalg.eigh(scaled)
    return np.asarray(np.linalg.norm(vectors[:, values <= max(_FLAT, values[0])], axis=1) > 0.02)
