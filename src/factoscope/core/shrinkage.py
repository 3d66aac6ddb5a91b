"""From moments to a normal law, regularised towards a few factors where the columns are many for the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from factoscope.core.decomposition import Decomposition
from factoscope.core.noise import unevenness, wishart_edge
from factoscope.core.normal_law import FactorLaw, FullLaw, Law
from factoscope.core.types import EPSILON, Floats

MOST_FACTORS = 20

_STRICT_QUANTILE = 2.0234  # Tracy and Widom's 99%: gaps filled along a false factor make it look real
_RIDGE = 1e-6  # keeps collinear columns invertible
_LEAST_UNIQUENESS = 1e-4
# A full law costs the cube of the width at each step, and the cube of its gaps for each row.
_ALWAYS_FULL, _WIDEST_FULL, _MOST_GAPS_IN_FULL = 100, 600, 30


@dataclass(frozen=True)
class Shape:
    """A table's numbers come first, then its levels. `size` is the number of rows, as tests count them."""

    n_numbers: int
    width: int
    dimension: int  # the width, less one for each categorical variable
    size: float

    def spread(self, mean: Floats, variance: Floats) -> Floats:
        """As in FAMD, so that unrelated columns have equal eigenvalues."""
        squares = np.append(variance[: self.n_numbers], mean[self.n_numbers :])
        return np.sqrt(np.where(squares > (4 * EPSILON * mean) ** 2, squares, 1.0))

    def shrinkage(self, shared: float) -> float:
        """The factors' weight in the law, where two columns are seen together in this share of the rows.

        It is all but nil in a long table, and whole before the covariances come near to being singular.
        """
        return min(1.0, (1.5 * (self.dimension - 1) / max(self.size * shared, 1)) ** 2)

    def suits_full_law(self, observed: float) -> bool:
        """`observed` is the share of the numbers' cells that hold a value."""
        return self.width <= _ALWAYS_FULL or (
            self.width <= _WIDEST_FULL
            and self.shrinkage(observed**2) < 1
            and self.n_numbers * (1 - observed) <= _MOST_GAPS_IN_FULL
        )

    def count_factors(self, values: Floats, uneven: float = 1.0, missing: float = 0.0) -> int:
        """Up to the last standardised eigenvalue that stands out from those after it, beyond chance.

        Where a share of the cells is `missing` and stands at the means, rows differ in their noise: by
        their numbers of gaps, which is how `uneven` they are, and by the signal that their gaps cut up.
        """
        for taken in reversed(range(min(MOST_FACTORS, self.dimension // 2, int(self.size / 3), len(values)))):
            degrees, width = self.size - 1 - taken, self.dimension - taken
            signal = values[:taken].sum() / self.dimension
            excess = values[taken] * width / max(self.dimension * (1 - signal), _RIDGE) - 1
            chance = uneven * (wishart_edge(degrees, width, _STRICT_QUANTILE) / degrees - 1)
            if excess > chance and taken and missing:
                count = min(round(self.size), 200)
                lengths = chdtri(taken, (np.arange(count) + 0.5) / count) / taken
                leak = min(signal * missing / (1 - missing) / max(1 - signal, _RIDGE), 1)
                chance *= unevenness(1 - leak + leak * lengths, np.full(count, self.size / count), width)
            if excess > chance:
                return taken + 1
        return 0


def eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """The largest first."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def factor_law(shape: Shape, center: Floats, spread: Floats, values: Floats, vectors: Floats) -> FactorLaw:
    """Probabilistic PCA on these standardised eigenpairs, with each number keeping its own variance."""
    noise = max(shape.dimension - values.sum(), 0) / max(shape.dimension - len(values), 1)
    loadings = vectors * np.sqrt((values - noise).clip(0))
    uniqueness = 1 - np.einsum("ij,ij->i", loadings, loadings)
    uniqueness[shape.n_numbers :] = noise
    return FactorLaw(center, spread, loadings, uniqueness.clip(_LEAST_UNIQUENESS))


def full_law(shape: Shape, center: Floats, covariance: Floats, shrinkage: float, rank: int) -> FullLaw:
    """The covariances, mixed with those of `rank` factors. Unlike a ridge, that spares the first axes."""
    spread = shape.spread(center, covariance.diagonal())
    matrix = covariance / np.outer(spread, spread)
    values, vectors = eigenpairs(matrix)
    factors = factor_law(shape, center, spread, values[:rank], vectors[:, :rank])
    matrix = (1 - shrinkage) * matrix + shrinkage * factors.loadings @ factors.loadings.T
    matrix[np.diag_indices(shape.width)] += shrinkage * factors.uniqueness + _RIDGE
    inverse = np.linalg.inv(matrix)
    return FullLaw(center, spread, np.ascontiguousarray((inverse + inverse.T)[:, : shape.n_numbers] / 2))


def law_of_covariance(shape: Shape, center: Floats, covariance: Floats) -> Law:
    """The law of a table whose covariances are known."""
    spread = shape.spread(center, covariance.diagonal())
    values, vectors = eigenpairs(covariance / np.outer(spread, spread))
    rank = shape.count_factors(values)
    if shape.suits_full_law(1.0):
        return full_law(shape, center, covariance, shape.shrinkage(1.0), rank)
    return factor_law(shape, center, spread, values[:rank], vectors[:, :rank])


def law_of_axes(shape: Shape, found: Decomposition) -> FactorLaw:
    """The law that a model's own axes give, where its table was too wide to keep covariances."""
    triplet, rank = found.triplet, max(0, min(found.n_axes, int(shape.size / 3)))
    spread = shape.spread(triplet.center, triplet.variance)
    loadings = found.axes[:, :rank] * np.sqrt(found.kept[:rank] / found.inflation)
    vectors, roots, _ = np.linalg.svd(loadings * (triplet.scale / spread)[:, None], full_matrices=False)
    return factor_law(shape, triplet.center, spread, roots**2, vectors)
