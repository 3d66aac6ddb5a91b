"""Standard errors of exploratory loadings: the infinitesimal jackknife (Zhang, Preacher and Jennrich, 2012).

A small change in the correlations is followed through the extraction and the rotation. It bears on the
loadings only through its product with the leading eigenvectors, so no matrix of pairs by pairs is built.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array

from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.factors.adjusted_chi_square import Responses
from factoscope.factors.asymptotic_covariance import row_influences
from factoscope.factors.extraction import LEAST_UNIQUENESS
from factoscope.factors.matrices import degrees_of_freedom

MOST_ITEMS = 200
MOST_LOADINGS = 1500
_MOST_ROWS = 4000


@single_threaded_blas()
def loading_errors(
    matrix: Floats,
    unrotated: Floats,
    method: str,
    noise: Responses | float,
    turn: Callable[[Floats], Floats] | None,
) -> Floats:
    """`noise` is the rows behind `matrix`, or their number if they are to be taken as normal.

    `turn` takes a stack of changes in the unrotated loadings to those in the rotated ones. The errors are
    NaN past the limits, and where the items do not identify the factors.
    """
    unknown = np.full(unrotated.shape, np.nan)
    if len(matrix) > MOST_ITEMS or unrotated.size > MOST_LOADINGS or not unrotated.any():
        return unknown
    if method != "principal" and degrees_of_freedom(*unrotated.shape) < 0:
        return unknown
    extraction = _Extraction(matrix, unrotated, method, turn is not None)
    if not extraction.is_distinct:
        return unknown
    axes = extraction.axes
    spread = (
        _spread_of_rows(noise, axes) if isinstance(noise, Responses) else _normal_spread(matrix, axes) / noise
    )
    variances, directions = np.linalg.eigh(spread)
    shifts = (directions * np.sqrt(variances.clip(0))).T.reshape(-1, *unrotated.shape)
    try:
        changes = extraction.follow(shifts)
        return np.asarray(np.linalg.norm(turn(changes) if turn else changes, axis=0))
    except np.linalg.LinAlgError:
        return unknown


class _Extraction:
    """Each method takes the leading eigenvectors of W·(R − Ψ)·W, where W is Ψ^(−½) for the likelihood."""

    def __init__(self, matrix: Floats, unrotated: Floats, method: str, is_rotated: bool) -> None:
        count, self.method, self.loadings = unrotated.shape[1], method, unrotated
        self.uniquenesses = (1 - (unrotated**2).sum(axis=1)) * (method != "principal")
        self.weights = (self.uniquenesses**-0.5 if method == "ml" else np.ones(len(matrix)))[:, None]
        self.weighted = matrix * self.weights * self.weights.T
        values, vectors = np.linalg.eigh(self.weighted - np.diag(self.uniquenesses) * self.weights**2)
        values, self.vectors = values[::-1], vectors[:, ::-1].copy()
        self.vectors[:, :count] *= np.sign((self.vectors[:, :count] * unrotated * self.weights).sum(axis=0))
        self.leading, self.values = self.vectors[:, :count], values[:count]
        gaps = self.values - values[:, None]
        # A rotation undoes any turn among the factors, so ties between their eigenvalues are harmless.
        within = np.eye(len(matrix), count, dtype=bool) | (
            is_rotated & (np.arange(len(matrix)) < count)[:, None]
        )
        gaps = np.where(within, 2 * self.values, gaps)
        self.is_distinct = bool(self.values[-1] > 1e-6 and np.abs(gaps).min() > 1e-6)
        self.gains = np.sqrt(np.abs(self.values)) / np.where(gaps == 0, np.inf, gaps)

    @property
    def axes(self) -> Floats:
        return self.leading * self.weights

    def follow(self, shifts: Floats) -> Floats:
        """From a stack of changes in R times `axes`, to those in the loadings."""
        changes = self._respond(shifts * self.weights)
        if self.method == "principal":
            return changes
        free = self.uniquenesses > LEAST_UNIQUENESS * 1.001
        # What a relative change in each uniqueness does, which must leave each item its unit variance.
        units = np.eye(len(free))[free][:, :, None]
        if self.method == "ml":
            pushes = units * self.leading * (self.values + 1) + self.weighted @ (units * self.leading)
            effects = (units * self.loadings - self._respond(pushes)) / 2
        else:
            effects = -self._respond(units * self.leading * self.uniquenesses[:, None])
        system = 2 * (effects * self.loadings).sum(axis=2)[:, free] + np.diag(self.uniquenesses[free])
        moves = np.linalg.solve(system.T, -2 * (changes * self.loadings).sum(axis=2)[:, free].T)
        return np.asarray(changes + np.tensordot(moves.T, effects, 1))

    def _respond(self, pushes: Floats) -> Floats:
        return np.asarray(self.vectors @ (self.gains * (self.vectors.T @ pushes)) / self.weights)


def _spread_of_rows(responses: Responses, axes: Floats) -> Floats:
    """The sampling covariance of R·axes, from each row's influence."""
    (width, count), (first, second) = axes.shape, np.triu_indices(len(axes), 1)
    places = np.append(first, second)[:, None] * count + np.arange(count)
    pairs = np.tile(np.arange(len(first)), 2).repeat(count)
    product = coo_array(
        (axes[np.append(second, first)].ravel(), (places.ravel(), pairs)), (width * count, len(first))
    ).tocsr()
    total = len(responses.values)
    rows = np.sort(np.random.default_rng(0).permutation(total)[:_MOST_ROWS])
    weights = None if responses.weights is None else responses.weights[rows]
    spread = np.zeros((axes.size, axes.size))
    for block in row_influences(
        responses.values[rows], responses.ordinal, responses.matrix, weights, responses.counts
    ):
        moved = product @ block.T
        spread += moved @ moved.T
    return spread * (responses.share * len(rows) / total)


def _normal_spread(matrix: Floats, axes: Floats) -> Floats:
    """The same for one normal row: what covariances would do, less what their variances take back."""
    reach = matrix @ axes
    direct = np.kron(matrix, axes.T @ reach) + np.einsum("ib,ka->iakb", reach, reach).reshape(axes.size, -1)
    crossed = 2 * (matrix[:, None, :] * reach.T).reshape(axes.size, -1)
    taken = (np.eye(len(axes))[:, None, :] * reach[:, :, None] + matrix[:, None, :] * axes.T).reshape(
        axes.size, -1
    ) / 2
    return np.asarray(direct - taken @ crossed.T - crossed @ taken.T + taken @ (2 * matrix**2) @ taken.T)
