"""Where columns and categories lie on the axes, active or not. Written once, for every method."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.core.decomposition import Decomposition
from factoscope.core.types import Floats


@dataclass(frozen=True)
class Points:
    """Coordinates, squared distances to the centre, and what each point adds to each axis's inertia.

    A point's contribution is its mass × coordinate² / eigenvalue, unless `shares` gives it outright.
    """

    coordinates: Floats
    squared_distances: Floats
    masses: Floats | float = 0.0
    shares: Floats | None = None

    def cos2(self) -> Floats:
        squares = self.coordinates**2
        # A point at the centre has no direction; rounding must not take any other past 1.
        whole = np.maximum(self.squared_distances, squares.sum(axis=1))
        whole[whole <= 0] = np.inf
        squares /= whole[:, None]
        return squares

    def contributions(self, eigenvalues: Floats) -> Floats:
        if self.shares is not None:
            return 100 * self.shares
        squares = self.coordinates**2
        squares *= 100 / eigenvalues
        squares *= np.reshape(self.masses, (-1, 1))
        return squares

    def sharing_all(self) -> "Points":
        """With contributions that are shares of these points' own inertia, rather than of the eigenvalue."""
        inertias = self.coordinates**2 * np.reshape(self.masses, (-1, 1))
        totals = inertias.sum(axis=0)
        return replace(self, shares=inertias / np.where(totals > 0, totals, 1))

    def correlations(self) -> Floats:
        """For columns: their correlations with the axes."""
        return np.sign(self.coordinates) * np.sqrt(self.cos2())

    def take(self, chosen: np.ndarray | slice) -> "Points":
        masses = self.masses if isinstance(self.masses, float) else self.masses[chosen]
        shares = None if self.shares is None else self.shares[chosen]
        return Points(self.coordinates[chosen], self.squared_distances[chosen], masses, shares)


def active_coordinates(decomposition: Decomposition) -> tuple[Floats, Floats]:
    """Each column of Z lies at its covariances with the standardised components. Also gives its shares."""
    axes = decomposition.axes
    return axes * np.sqrt(decomposition.kept), axes * decomposition.factors


def supplementary_coordinates(decomposition: Decomposition, cross: Floats, scale: Floats) -> Floats:
    """The same for other columns, from their raw covariances `cross` with the active ones."""
    covariances = cross @ decomposition.projector * decomposition.inflation
    return covariances / np.sqrt(decomposition.kept) / scale[:, None]


def barycenters(decomposition: Decomposition, levels: Points, cross: Floats, frequency: Floats) -> Points:
    """Each level at the mean of its rows, from its point as a column scaled by its frequency."""
    coordinates = levels.coordinates * np.sqrt(decomposition.kept) / decomposition.inflation
    squared_distances = decomposition.triplet.squared_norms(cross / frequency[:, None])
    return Points(coordinates, squared_distances, levels.masses, levels.shares)


def v_tests(levels: Points, size: float) -> Floats:
    """How many standard errors each level's mean lies from zero, were its rows drawn at random."""
    return levels.correlations() * np.sqrt(size - 1)


def correlation_ratios(levels: Points, frequency: Floats, sizes: list[int]) -> Floats:
    """η² of each variable, whose levels come in runs of `sizes`, with each axis."""
    if not sizes:
        return np.empty((0, levels.coordinates.shape[1]))
    return np.add.reduceat(levels.cos2() * (1 - frequency)[:, None], np.cumsum(sizes) - sizes)
