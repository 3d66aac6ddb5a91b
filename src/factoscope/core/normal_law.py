"""Normal laws of a table's columns, and what they expect of a row's gaps given the rest of that row.

Only numbers have gaps here. Levels take part as predictors, which are always observed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from factoscope.core.numbers import ALL, Array
from factoscope.core.products import project
from factoscope.core.table import Table
from factoscope.core.threads import in_threads, slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers

_BATCH_CELLS = 1 << 17
_LARGEST_BORDERED = 20


@dataclass(frozen=True)
class Holes:
    """A working copy of a table, whose gaps hold guesses that a law overwrites in place."""

    table: Table
    values: Floats  # the table's numbers
    rows: Integers  # those with a gap
    mask: sparse.csr_array  # these rows × the numbers

    @classmethod
    def of(cls, guesses: Floats, table: Table) -> "Holes":
        values = np.empty(table.numbers.shape)

        def copy(run: slice) -> Integers:
            values[run] = table.numbers.read(run, ALL)
            return np.flatnonzero(np.isnan(values[run])) + run.start * table.n_numbers

        cells = np.concatenate(list(in_threads(copy, table.numbers.tiles(by_rows=True))))
        rows, columns = np.divmod(cells, max(table.n_numbers, 1))
        values[rows, columns] = guesses[columns]
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        mask = sparse.csr_array(
            (np.ones(len(cells)), columns, np.append(starts, len(cells))), (len(starts), table.n_numbers)
        )
        return cls(replace(table, numbers=Array(values)), values, rows[starts], mask)

    @property
    def weights(self) -> Floats:
        """Of the rows with a gap."""
        return np.ones(len(self.rows)) if self.table.weights is None else self.table.weights[self.rows]

    @cached_property
    def batches(self) -> list[tuple[Integers, Integers]]:
        """Positions in `rows` that have as many gaps as each other, and their columns, as gap × row."""
        counts, batches = np.diff(self.mask.indptr), list[tuple[Integers, Integers]]()
        for count in np.flatnonzero(np.bincount(counts)).tolist():
            alike = np.flatnonzero(counts == count)
            for run in slices(len(alike), max(1, _BATCH_CELLS // count**2)):
                cells = self.mask.indptr[alike[run]] + np.arange(count)[:, None]
                batches.append((alike[run], self.mask.indices[cells].astype(np.intp)))
        return batches

    def times(self, center: Floats, spread: Floats, matrix: Floats) -> Floats:
        """(The rows with a gap - center) @ matrix."""
        triplet = Triplet(center, spread**2, spread, np.ones(len(center)))
        if len(self.rows) == self.table.n_rows:
            return project(self.table, triplet, matrix)
        chosen = Table(Array(self.values[self.rows]), self.table.indicators.take(self.rows))
        return project(chosen, triplet, matrix)


@dataclass(frozen=True)
class Unseen:
    """The mean covariance of the gaps around their conditional means: diag(`own`) + `shared` · `shared`ᵀ.

    It is what the covariances of a filled table lack. It spans the numbers, which come first.
    """

    own: Floats
    shared: Floats

    @property
    def variance(self) -> Floats:
        return self.own + np.einsum("ij,ij->i", self.shared, self.shared)

    def matrix(self) -> Floats:
        return np.diag(self.own) + self.shared @ self.shared.T

    def times(self, block: Floats) -> Floats:
        return self.own[:, None] * block + self.shared @ (self.shared.T @ block)

    def select(self, columns: Integers) -> "Unseen":
        """Over these columns. One past the last that it spans has nothing unseen."""
        inside = np.minimum(columns, len(self.own))
        return Unseen(np.append(self.own, 0)[inside], np.pad(self.shared, ((0, 1), (0, 0)))[inside])


@dataclass(frozen=True)
class FullLaw:
    """Any covariances. `precision` is the inverse of the standardised ones, in the numbers' columns."""

    center: Floats
    spread: Floats
    precision: Floats

    def fill(self, holes: Holes) -> Floats:
        """Write the conditional means, and give the weighted sum of the conditional covariances.

        A row's conditional covariance is the inverse of its gaps' block of the precision, which is small.
        """
        split, weights = self.precision.shape[1], holes.weights
        slopes = holes.times(self.center, self.spread, self.precision / self.spread[:, None])

        def fill_batch(batch: tuple[Integers, Integers]) -> Floats:
            rows, columns = batch
            cells = (columns * split)[:, None] + columns
            covariances = _inverses(self.precision.take(cells))
            steps = np.einsum("ijn,jn->in", covariances, slopes[rows, columns])
            holes.values[holes.rows[rows], columns] -= steps * self.spread[columns]
            if holes.table.weights is not None:
                covariances *= weights[rows]
            return np.bincount(cells.ravel(), covariances.ravel(), split**2).astype(float, copy=False)

        each = in_threads if holes.mask.nnz > 20_000 else map
        return sum(each(fill_batch, holes.batches), np.zeros(split**2)).reshape(split, split)

    def unseen(self, sums: Floats, weight: float) -> Unseen:
        """From the total of what `fill` gave."""
        values, vectors = np.linalg.eigh(sums / weight)
        return Unseen(np.zeros(len(sums)), self.spread[: len(sums), None] * vectors * np.sqrt(values.clip(0)))


@dataclass(frozen=True)
class FactorLaw:
    """Standardised covariances of `loadings` · `loadings`ᵀ + diag(`uniqueness`), never formed."""

    center: Floats
    spread: Floats
    loadings: Floats
    uniqueness: Floats

    def fill(self, holes: Holes) -> Floats:
        """Write the conditional means, and give weighted sums for each number, from which `unseen` works.

        They are its conditional variance, then the factors' part of the conditional covariances times
        the scoring weights.
        """
        split, rank = holes.table.n_numbers, self.loadings.shape[1]
        scoring = self.loadings / self.uniqueness[:, None]
        information = np.eye(rank) + self.loadings.T @ scoring
        sums, weights = np.zeros((split, 1 + rank)), holes.weights
        sums[:, 0] = self.uniqueness[:split] * (weights @ holes.mask)
        if not len(holes.rows):
            return sums
        seen = holes.times(self.center, self.spread, scoring / self.spread[:, None])
        loadings, scoring = self.loadings[:split], scoring[:split]
        for run in slices(len(holes.rows), 16 * _BATCH_CELLS // max(rank**2, 1)):
            mask = holes.mask[run]
            counts, columns = np.diff(mask.indptr), mask.indices
            cells = np.repeat(holes.rows[run] * split, counts) + columns
            guesses = (holes.values.take(cells) - self.center[columns]) / self.spread[columns]
            evidence = seen[run] - sparse.csr_array((guesses, columns, mask.indptr), mask.shape) @ scoring
            lost = np.empty((len(counts), rank, rank))
            for factor in range(rank):
                lost[:, factor] = mask @ (loadings[:, [factor]] * scoring)
            doubts = np.linalg.inv(information - lost)
            scores, means = np.einsum("nij,nj->in", doubts, evidence), np.zeros(len(cells))
            doubts *= weights[run, None, None]
            pushed = doubts @ lost
            for factor, column in enumerate(np.ascontiguousarray(loadings.T)):
                means += np.repeat(scores[factor], counts) * column[columns]
                sums[:, 0] += column * np.einsum("ij,ij->i", mask.T @ doubts[:, factor], loadings)
                sums[:, 1:] += column[:, None] * (mask.T @ pushed[:, factor])
            holes.values.put(cells, self.center[columns] + means * self.spread[columns])
        return sums

    def unseen(self, sums: Floats, weight: float) -> Unseen:
        """With no square matrix: the diagonal is exact, and the factors' part is in Nyström's form."""
        split, pushed = len(sums), sums[:, 1:] / weight
        values, vectors = np.linalg.eigh((self.loadings / self.uniqueness[:, None])[:split].T @ pushed)
        real = values > 1e-10 * values.max(initial=0)
        shared = pushed @ (vectors[:, real] / np.sqrt(values[real]))
        own = (sums[:, 0] / weight - np.einsum("ij,ij->i", shared, shared)).clip(0)
        return Unseen(own * self.spread[:split] ** 2, shared * self.spread[:split, None])


Law = FullLaw | FactorLaw


def conditional_means(law: Law, table: Table) -> Table:
    """A copy of the table, with each gap at its expected value given the rest of its row."""
    holes = Holes.of(law.center, table)
    law.fill(holes)
    return holes.table


def _inverses(matrices: Floats) -> Floats:
    """Invert a positive definite matrix for each last index, perhaps in place.

    Bordering all of them at once is several times quicker than LAPACK on each small one.
    """
    size, _, count = matrices.shape
    if size > _LARGEST_BORDERED or count < 8 * size:
        return np.linalg.inv(matrices.transpose(2, 0, 1)).transpose(1, 2, 0)
    for last in range(size):
        done, border = matrices[:last, :last], matrices[last, :last]
        solved = np.einsum("ijn,jn->in", done, border)
        corner = 1 / (matrices[last, last] - np.einsum("in,in->n", solved, border))
        edge = solved * -corner
        done -= solved[:, None] * edge
        matrices[last, :last], matrices[:last, last], matrices[last, last] = edge, edge, corner
    return matrices
