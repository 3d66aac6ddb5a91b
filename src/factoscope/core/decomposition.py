"""The axes of a triplet, with one sign and one basis whatever solver found them."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.expected_spectrum import solve_expected
from factoscope.core.krylov import end_of_tie
from factoscope.core.normal_law import Unseen
from factoscope.core.products import project
from factoscope.core.solvers import Wanted, count_wanted, solve, solve_rough
from factoscope.core.table import Table
from factoscope.core.threads import slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats

_ROUNDING = 1e-7


@dataclass(frozen=True)
class Decomposition:
    """A triplet's principal axes. `inflation` is n / (n - ddof), and is included in the inertias."""

    triplet: Triplet
    eigenvalues: Floats  # every non-null one that the solver had
    vectors: Floats  # the kept axes, as unit vectors in the isotropic space
    total_inertia: float
    inflation: float = 1.0

    @property
    def n_axes(self) -> int:
        return self.vectors.shape[1]

    @property
    def kept(self) -> Floats:
        return self.eigenvalues[: self.n_axes]

    @property
    def axes(self) -> Floats:
        """The eigenvectors a of V·M."""
        return self.triplet.axes(self.vectors)

    @property
    def factors(self) -> Floats:
        """u = M·a, such that the coordinates are Z·u."""
        return self.projector * self.triplet.scale[:, None]

    @property
    def projector(self) -> Floats:
        return self.triplet.projector(self.vectors)

    def coordinates(self, table: Table, with_norms: bool = False) -> Floats:
        """The rows' coordinates, followed on request by their squared distances to the centre."""
        return project(table, self.triplet, self.projector, with_norms)

    def reconstruct(self, coordinates: Floats) -> Floats:
        """The raw rows that lie at these coordinates on the first axes."""
        axes = self.axes[:, : coordinates.shape[1]] * self.triplet.scale[:, None]
        rows = coordinates @ axes.T
        rows += self.triplet.center
        return rows


def decompose(
    table: Table | None,
    covariance: Floats | None,
    triplet: Triplet,
    wanted: Wanted,
    solver: str,
    inflation: float = 1.0,
    rank: int | None = None,
    unseen: Unseen | None = None,
    rough: bool = False,
) -> tuple[Decomposition, Floats | None]:
    """Diagonalise V·M, and keep the axes wanted, or as many as there are. `rank` is a known bound.

    Also gives the rows' coordinates and squared distances, if the solver had them on the way. `unseen` is
    what the covariances of a filled `table` lack; `covariance` and the triplet already include it. A `rough`
    covariance was crossed in float32.
    """
    total = total_inertia(triplet, covariance)
    if total == 0:
        return Decomposition(triplet, np.empty(0), np.empty((len(triplet.center), 0)), 0.0, inflation), None
    if rough and table is not None and covariance is not None:
        spectrum = solve_rough(table, covariance, triplet, wanted)
        total = total if spectrum.rows is None else float(spectrum.rows[:, -1].mean())
    elif unseen is None:
        spectrum = solve(table, covariance, triplet, wanted, solver)
    elif table is None or solver == "covariance":
        spectrum = solve(None, covariance, triplet, wanted, solver)
    else:
        spectrum = solve_expected(table, unseen, triplet, wanted, solver)
    values, vectors = spectrum.values[:rank], spectrum.vectors
    count = min(count_wanted(wanted, values), vectors.shape[1])
    vectors, signs = _oriented(values, vectors, count, triplet)
    rows = None if signs is None else spectrum.rows
    if rows is not None and signs is not None:
        for axis in np.flatnonzero(signs < 0):
            rows[:, axis] *= -1
    return Decomposition(triplet, values * inflation, vectors, total * inflation, inflation), rows


def decompose_root(root: Floats, triplet: Triplet, wanted: Wanted, inflation: float = 1.0) -> Decomposition:
    """The same, for the covariance matrix rootᵀ · root, which is never formed."""
    rows, width = (root * triplet.root if triplet.is_diagonal else root @ triplet.root), root.shape[1]
    _, singular, vectors = np.linalg.svd(rows, full_matrices=False)
    values = singular[singular > 1e-7 * singular.max(initial=0)] ** 2
    if not len(values):
        return Decomposition(triplet, values, np.empty((width, 0)), 0.0, inflation)
    vectors = vectors[: len(values)].T.copy()
    vectors, _ = _oriented(values, vectors, count_wanted(wanted, values), triplet)
    return Decomposition(triplet, values * inflation, vectors, float(values.sum() * inflation), inflation)


def _oriented(values: Floats, vectors: Floats, count: int, triplet: Triplet) -> tuple[Floats, Floats | None]:
    """The first `count` vectors in their one basis; and their signs, if nothing else was changed."""
    tied, is_whole = ties(values[: vectors.shape[1]], count), count == vectors.shape[1]
    for group in tied:
        end = min(group.stop, count)
        turn = _canonical_turn(triplet.axes(vectors[:, group]), end - group.start)
        vectors[:, group.start : end] = vectors[:, group] @ turn
    # A model file keeps no strides, and BLAS rounds differently on others.
    vectors = vectors if is_whole and vectors.flags.forc else vectors[:, :count].copy()
    # Long axes go one at a time, so that they are never all copied.
    runs = slices(count, 1 if len(vectors) > 10_000 else max(count, 1))
    signs = np.concatenate([axis_signs(triplet.axes(vectors[:, run])) for run in runs])
    vectors *= signs
    return vectors, signs if is_whole and not tied else None


def total_inertia(triplet: Triplet, covariance: Floats | None) -> float:
    """The trace of V·M."""
    if triplet.is_diagonal:
        return float(triplet.inertias.sum())
    assert covariance is not None
    return float(np.trace(triplet.isotropic(covariance)))


def ties(values: Floats, count: int) -> list[slice]:
    """The runs of equal eigenvalues that start among the first `count`."""
    groups, start = [], 0
    while start < count:
        end = end_of_tie(values, start + 1)
        if end - start > 1:
            groups.append(slice(start, end))
        start = end
    return groups


def axis_signs(axes: Floats, rounding: float = _ROUNDING) -> Floats:
    """±1 for each column, so that it sums to a positive number, or else its first largest entry is."""
    totals = axes.sum(axis=0)
    nil = np.abs(totals) <= rounding * np.sqrt(np.einsum("ij,ij->j", axes, axes))
    for column in nil.nonzero()[0]:
        totals[column] = axes[_first_largest(np.abs(axes[:, column]), rounding), column]
    return np.where(totals < 0, -1.0, 1.0)


def _first_largest(sizes: Floats, rounding: float = _ROUNDING) -> int:
    return int(np.argmax(sizes >= sizes.max() * (1 - rounding)))


def _canonical_turn(axes: Floats, count: int) -> Floats:
    """A basis that depends only on the space of these axes: each vector aims at the column best shown."""
    turn = np.empty((axes.shape[1], count))
    for index in range(count):
        lengths = np.linalg.norm(axes, axis=1)
        pivot = _first_largest(lengths)
        turn[:, index] = direction = axes[pivot] / lengths[pivot]
        axes = axes - np.outer(axes @ direction, direction)
    return turn
