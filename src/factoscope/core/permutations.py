"""Permutation tests of a regression, in batches of matrix products.

The predictors are permuted, once rid of the conditions, while each row keeps its responses and its weight.
That holds the test's level where rows weigh unequally (ter Braak and te Beest, 2022).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from factoscope.core.regression import orthonormal_basis
from factoscope.core.threads import slices
from factoscope.core.types import Floats, Integers

TIED = 1e-9  # a statistic this close to the observed one, relatively, is as large

_BATCH_CELLS = 1 << 21
_RIDGE = 1e-10  # a permutation can make the predictors collinear


@dataclass(frozen=True)
class Shuffler:
    """Orders of `n_rows`, each of which keeps every row within its stratum."""

    n_rows: int
    count: int
    seed: int
    strata: Integers | None = None

    def batches(self, width: int) -> Iterator[Integers]:
        """As many at once as suits `width` numbers for each row. The draws do not depend on that."""
        generator = np.random.default_rng(self.seed)
        for run in slices(self.count, max(_BATCH_CELLS // (self.n_rows * width), 1)):
            keys = generator.random((run.stop - run.start, self.n_rows))
            if self.strata is None:
                yield keys.argsort(axis=1)
                continue
            orders = np.empty(keys.shape, int)
            orders[:, np.argsort(self.strata, kind="stable")] = (keys + self.strata).argsort(axis=1)
            yield orders

    def p_value(self, statistic: Callable[[Integers], Floats], width: int) -> tuple[float, float]:
        """The statistic of the rows as they are, and the share of the orders that reach it, theirs
        included."""
        observed = float(statistic(np.arange(self.n_rows)[None])[0])
        least = observed * (1 - TIED)
        reached = sum(int((statistic(orders) >= least).sum()) for orders in self.batches(width))
        return observed, (reached + 1) / (self.count + 1)


@dataclass(frozen=True)
class Design:
    """Rows of `responses`, in the metric of the analysis, beside those of the predictors.

    `terms` are named sets of the predictors' columns, and the others are conditions. `repeats` counts the
    rows of a frequency table. In a `symmetric` design the predictors are a second table, in its own metric.
    """

    responses: Floats
    predictors: Floats
    terms: dict[object, Integers]
    shares: Floats
    repeats: Floats | None = None
    symmetric: bool = False

    def basis(self) -> tuple[Floats, Integers]:
        """Orthonormal predictors: the constant and the conditions, then each term; and how many each has."""
        centred = self.predictors - self.shares @ self.predictors
        conditions = np.delete(np.arange(centred.shape[1]), np.concatenate(list(self.terms.values())))
        found = orthonormal_basis((centred.T * self.shares) @ centred, [conditions, *self.terms.values()])
        scores = np.column_stack([np.ones(len(centred)), centred @ found.weights])
        return scores, found.degrees + (np.arange(len(found.degrees)) == 0)


@dataclass(frozen=True)
class PseudoF:
    """The test of `degrees` columns of an orthonormal `basis` that follow its first `held` ones.

    Later columns count against the residual too. With `by_axis`, only the largest eigenvalue is explained.
    """

    basis: Floats
    held: int
    degrees: int
    weighted: Floats  # the responses' residuals beside the columns that are held, times the rows' shares
    total: float  # the inertia of those residuals
    shares: Floats
    by_axis: bool = False

    @classmethod
    def of(
        cls, responses: Floats, shares: Floats, basis: Floats, held: int, degrees: int, by_axis: bool = False
    ) -> "PseudoF":
        fixed = basis[:, :held]
        left = responses - fixed @ ((fixed.T * shares) @ responses)
        weighted = left * shares[:, None]
        return cls(basis, held, degrees, weighted, float(np.vdot(weighted, left)), shares, by_axis)

    @property
    def width(self) -> int:
        return self.basis.shape[1] - self.held

    def __call__(self, orders: Integers) -> Floats:
        explained, residual = self.inertias(orders)
        left = len(self.basis) - self.basis.shape[1]
        return explained / (1 if self.by_axis else self.degrees) / (residual / left)

    def inertias(self, orders: Integers) -> tuple[Floats, Floats]:
        """For each order, what the tested columns explain, and what no column does."""
        moved = np.ascontiguousarray(self.basis[:, self.held :].T).take(orders, axis=1)
        products = (moved.reshape(-1, moved.shape[2]) @ self.weighted).reshape(*moved.shape[:2], -1)
        moved, products = moved.transpose(1, 0, 2), products.transpose(1, 0, 2)
        squares = products @ products.mT
        if self.held > 1 or np.ptp(self.shares):
            # Moved, the columns are no longer orthonormal, nor apart from those that are held.
            weighted = moved * self.shares
            overlap = weighted @ self.basis[:, : self.held]
            gram = weighted @ moved.mT - overlap @ overlap.mT + _RIDGE * np.eye(self.width)
            whitening = np.linalg.inv(np.linalg.cholesky(gram))
            squares = whitening @ squares @ whitening.mT
        parts = np.diagonal(squares, axis1=1, axis2=2)
        explained = (
            np.linalg.eigvalsh(squares)[:, -1] if self.by_axis else parts[:, : self.degrees].sum(axis=1)
        )
        return explained, np.maximum(self.total - parts.sum(axis=1), 1e-14 * self.total)


def co_inertia(first: Floats, second: Floats, shares: Floats) -> Callable[[Integers], Floats]:
    """For orders of the first table's rows, the sum of its squared covariances with the second."""
    weighted, columns = (second - shares @ second) * shares[:, None], np.ascontiguousarray(first.T)

    def statistic(orders: Integers) -> Floats:
        products = columns.take(orders, axis=1).reshape(-1, len(first)) @ weighted
        return np.asarray(np.einsum("ij,ij->i", products, products).reshape(len(columns), -1).sum(axis=0))

    return statistic


def narrowed(table: Floats) -> Floats:
    """Rows with the same inner products, in no more columns than rows."""
    return table if table.shape[1] <= len(table) else np.asarray(np.linalg.qr(table.T, mode="r")).T
