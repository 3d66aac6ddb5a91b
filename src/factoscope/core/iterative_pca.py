"""Regularised iterative imputation (Josse and Husson, 2012 and 2016).

The method fills each gap from a shrunken low-rank fit of the filled table, until nothing moves. Given
the fit, a row's gaps solve a small linear system, so we iterate on the fit alone. That needs far fewer
passes, holds no state per row, and fills a new row exactly as it filled those that it was fitted on.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from factoscope.core.decomposition import Decomposition, decompose
from factoscope.core.krylov import Tracker
from factoscope.core.moments import Moments
from factoscope.core.noise import UnrelatedVariables, wishart_edge
from factoscope.core.numbers import Array
from factoscope.core.products import project
from factoscope.core.solvers import choose_solver, column_operator
from factoscope.core.table import Table
from factoscope.core.threads import in_threads, single_threaded_blas, slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import EPSILON, Flags, Floats

MOST_COMPONENTS = 20
MOST_STEPS = 500

_TOLERANCE = 1e-6
_ROUGH_TOLERANCE = 1e-2  # enough to compare numbers of components
_HISTORY = 6


@dataclass(frozen=True)
class Filler:
    """A fit: standardised rows are about `basis` · `basis`ᵀ times themselves."""

    center: Floats
    spread: Floats
    basis: Floats

    @classmethod
    def of_means(cls, center: Floats) -> "Filler":
        return cls(center, np.ones(len(center)), np.empty((len(center), 0)))

    def fill(self, table: Table) -> Table:
        """A copy of the table with its gaps filled."""
        values = table.numbers.to_array()
        gaps = np.isnan(values)
        split, rank = table.n_numbers, self.basis.shape[1]
        np.copyto(values, self.center[:split], where=gaps)
        filled = replace(table, numbers=Array(values))
        if not rank or not table.n_rows:
            return filled
        triplet = Triplet(self.center, self.spread**2, self.spread, np.ones(len(self.center)))
        seen = project(filled, triplet, self.basis / self.spread[:, None]).T
        basis, upper = self.basis[:split], np.triu_indices(rank)
        pairs, back = (basis[:, upper[0]] * basis[:, upper[1]]).T, (basis * self.spread[:split, None]).T

        def fill_rows(rows: slice) -> None:
            mask = gaps[rows].astype(float)
            systems = np.zeros((rank, rank, len(mask)))
            systems[upper] = -pairs @ mask.T
            systems[np.diag_indices(rank)] += 1
            mask *= _solve_each(systems, seen[:, rows]).T @ back
            values[rows] += mask

        list(in_threads(fill_rows, slices(table.n_rows, max(16, (1 << 18) // max(split, rank**2)))))
        return filled


@dataclass(frozen=True)
class Problem:
    """A table with gaps. `analyse` fills it and gives its moments, and the table too if it is wide."""

    analyse: Callable[[Filler], tuple[Moments, Table | None]]
    indicator: Flags  # the columns that stand for levels
    dimension: int  # the number of columns, less one for each categorical variable
    n_gaps: float
    tracker: Tracker = field(default_factory=Tracker)  # a large table's axes, from one step to the next


@dataclass(frozen=True)
class Imputation:
    filler: Filler
    converged: bool


def impute(problem: Problem, means: Floats, rank: int | None) -> Imputation:
    """Iterate from the observed means. Without a `rank`, generalised cross-validation chooses it."""
    filler = Filler.of_means(means)
    if rank is None and _is_noise(problem, filler):
        rank = 0
    if rank is None:
        scores: list[float] = []
        fits: list[Filler] = []
        while len(fits) < MOST_COMPONENTS and (not scores or len(scores) - int(np.argmin(scores)) < 3):
            filler, score, _ = _iterate(problem, filler, len(fits) + 1, _ROUGH_TOLERANCE)
            fits.append(filler)
            scores.append(score)
            if filler.basis.shape[1] < len(fits) or score == np.inf:
                break
        filler = fits[int(np.argmin(scores))]
        rank = filler.basis.shape[1]
    filler, _, converged = _iterate(problem, filler, rank, _TOLERANCE)
    return Imputation(filler, converged)


def filler_of_complete(moments: Moments, indicator: Flags, dimension: int, rank: int | None) -> Filler:
    """The fit of a table that had no gaps, from its covariances, for new rows that have some."""
    return impute(Problem(lambda _: (moments, None), indicator, dimension, 0), moments.mean, rank).filler


def filler_of_axes(decomposition: Decomposition, size: float, dimension: int) -> Filler:
    """The fit that a model's own axes give, where its table was too wide to keep covariances."""
    root = decomposition.triplet.root
    shrunk = _shrink(decomposition, min(decomposition.n_axes, int(size) - 2), size, dimension)
    return Filler(decomposition.triplet.center, 1 / np.where(root > 0, root, EPSILON), shrunk)


def _is_noise(problem: Problem, means: Filler) -> bool:
    """Whether no link between the columns beats chance. Filling gaps along one would make it look real."""
    filled = problem.analyse(means)
    problem = replace(problem, analyse=lambda _: filled)  # every test below is on this one table
    moments, decomposition = _axes(problem, means, 1)
    if not decomposition.n_axes:
        return True
    size, ones = max(round(moments.size), 4), np.ones(problem.dimension)
    first, total = decomposition.kept[0], decomposition.total_inertia
    if first * (size - 1) > wishart_edge(size - 1, problem.dimension) or _has_linked_pair(problem, moments):
        return False
    # Among a few columns that bound is loose, and draws are cheap.
    if (
        problem.dimension <= 30
        and first > UnrelatedVariables(size, ones, ones.astype(int)).line(total, 200, 0)[0]
    ):
        return False
    # A handful of rows can hardly pass that test, and yet predict each other well.
    return _step(problem, means, 0)[1] <= _step(problem, means, 1)[1]


def _has_linked_pair(problem: Problem, moments: Moments) -> bool:
    """One strong correlation among many columns hardly shows in the first eigenvalue."""
    if len(moments.crossed) < len(moments.mean):
        return False
    spread = np.sqrt(np.where(moments.variance > 0, moments.variance, np.inf))
    correlations = np.abs(moments.covariance / np.outer(spread, spread))
    pairs = np.triu(~np.outer(problem.indicator, problem.indicator), 1)
    by_chance = -ndtri(0.005 / max(int(pairs.sum()), 1)) / np.sqrt(max(moments.size - 3, 1))
    return bool((correlations[pairs] > np.tanh(by_chance)).any())


def _iterate(problem: Problem, filler: Filler, rank: int, tolerance: float) -> tuple[Filler, float, bool]:
    """Find the fixed point of `_step`, with Anderson's acceleration."""
    filler, score = _step(problem, filler, rank)
    unit, origin = filler.spread, filler.center

    def flat(fit: Filler) -> Floats:
        return np.concatenate([(fit.center - origin) / unit, np.log(fit.spread / unit), fit.basis.ravel()])

    images: list[Floats] = []
    moves: list[Floats] = []
    for _ in range(MOST_STEPS if problem.n_gaps else 0):
        image, score = _step(problem, filler, rank)
        if image.basis.shape != filler.basis.shape:
            filler, images, moves = image, [], []
            continue
        left, _, right = np.linalg.svd(image.basis.T @ filler.basis)
        image = replace(image, basis=image.basis @ left @ right)  # the same fit, turned to face the last
        move = flat(image) - flat(filler)
        if np.abs(move).max() < tolerance:
            return image, score, True
        if moves and np.linalg.norm(move) > np.linalg.norm(moves[-1]):
            images, moves = [], []
        images, moves, filler = [*images[-_HISTORY:], flat(image)], [*moves[-_HISTORY:], move], image
        if len(moves) > 1:
            mixture = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-6)[0]
            center, spread, basis = np.split(
                images[-1] - mixture @ np.diff(images, axis=0), [len(unit), 2 * len(unit)]
            )
            basis = basis.reshape(image.basis.shape)
            if np.abs(spread).max() < 5 and (not basis.size or np.linalg.norm(basis, 2) < 1):
                filler = Filler(origin + center * unit, unit * np.exp(spread), basis)
    return filler, score, not problem.n_gaps


def _axes(problem: Problem, filler: Filler, rank: int) -> tuple[Moments, Decomposition]:
    """The leading axes of the filled table, standardised."""
    moments, table = problem.analyse(filler)
    varies = moments.variance > (4 * EPSILON * moments.mean) ** 2
    squares = np.where(problem.indicator, np.maximum(moments.mean, EPSILON), moments.variance)
    spread = np.sqrt(np.where(varies, squares, 1.0))
    triplet = Triplet(moments.mean, moments.variance, spread, varies.astype(float))
    rank = max(0, min(rank, problem.dimension - 1, int(moments.size) - 2))
    if table is None:
        return moments, decompose(None, moments.covariance, triplet, rank, "covariance")[0]
    if choose_solver(table, 1) == "gram" or rank * 8 > table.width:
        solver = "gram" if table.numbers.is_wide else "krylov"
        return moments, decompose(table, None, triplet, rank, solver)[0]
    with single_threaded_blas():
        found = problem.tracker.follow(column_operator(table, triplet), rank)
    return moments, Decomposition(triplet, found.values, found.vectors, float(triplet.inertias.sum()))


def _step(problem: Problem, filler: Filler, rank: int) -> tuple[Filler, float]:
    """Fill and fit again. Also gives the fit's generalised cross-validation score."""
    moments, decomposition = _axes(problem, filler, rank)
    size, dimension, rank = moments.size, problem.dimension, decomposition.n_axes
    basis = _shrink(decomposition, rank, size, dimension)
    freedom = (size - 1 - rank) * (dimension - rank) - problem.n_gaps
    score = _misfit(decomposition, dimension) / freedom**2 if freedom > 0 else np.inf
    return Filler(moments.mean, decomposition.triplet.scale, basis), score


def _misfit(decomposition: Decomposition, dimension: int) -> float:
    """The residual inertia, with each column's part corrected by its own leverage rather than the mean one.

    Otherwise an axis that only repeats one noisy column would seem to predict it.
    """
    inertias, squares = decomposition.triplet.inertias, decomposition.vectors**2
    used = inertias > 0
    residuals = np.maximum(inertias - squares @ decomposition.kept, 0)[used]
    slack = np.maximum(1 - squares.sum(axis=1)[used] / inertias[used], 1e-6)
    return float(residuals @ slack**-2) * (1 - decomposition.n_axes / dimension) ** 2


def _shrink(decomposition: Decomposition, rank: int, size: float, dimension: int) -> Floats:
    """The axes, each shrunk by the share of its inertia that is not noise."""
    values = decomposition.eigenvalues
    rest = max(decomposition.total_inertia - float(values[:rank].sum()), 0)
    if not rank:
        return decomposition.vectors[:, :0]
    noise = (
        rest * size * dimension / min(dimension, size - 1) / max((size - 1 - rank) * (dimension - rank), 1)
    )
    # The floor keeps every row's system solvable when the table has exactly this rank.
    noise = max(min(noise, values[min(rank, len(values) - 1)]), 1e-10 * values[0])
    signal = np.maximum(1 - noise / values[:rank], 0)
    return decomposition.vectors[:, :rank] * np.sqrt(signal)


def _solve_each(systems: Floats, sides: Floats) -> Floats:
    """Solve a positive definite system for each last index, from its upper triangle. Both are overwritten.

    Eliminating across all the rows at once is several times quicker than LAPACK on each small system.
    """
    rank = len(sides)
    for pivot in range(rank - 1):
        ratios = systems[pivot, pivot + 1 :] / systems[pivot, pivot]
        systems[pivot + 1 :, pivot + 1 :] -= ratios[:, None] * systems[pivot, pivot + 1 :]
        sides[pivot + 1 :] -= ratios * sides[pivot]
    for pivot in reversed(range(rank)):
        sides[pivot] -= np.einsum("ij,ij->j", systems[pivot, pivot + 1 :], sides[pivot + 1 :])
        sides[pivot] /= systems[pivot, pivot]
    return sides
