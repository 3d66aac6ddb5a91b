"""Normal classes that share one covariance matrix: posteriors, leave-one-out, and Wilks's test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtrc, softmax

from factoscope.core.types import Flags, Floats, Integers


@dataclass(frozen=True)
class Classifier:
    """Rows and `means` are deviations from one centre. `pooled` is already shrunk, by `shrinkage`.

    `sizes` counts each class's rows. A row is judged on the columns that it has.
    """

    means: Floats
    pooled: Floats
    priors: Floats
    sizes: Floats
    shrinkage: float

    def posteriors(self, rows: Floats) -> Floats:
        scores = np.empty((len(rows), len(self.means)))
        for chosen, seen, root in self._by_pattern(rows):
            means = solve_triangular(root, self.means[:, seen].T, lower=True)
            weights = solve_triangular(root, means, lower=True, trans="T")
            scores[chosen] = rows[chosen][:, seen] @ weights - (means**2).sum(axis=0) / 2
        return softmax(scores + np.log(self.priors), axis=1)

    def left_out(self, rows: Floats, classes: Integers, removed: Floats) -> Floats:
        """The posteriors of each row under the fit that lacks it, by Sherman and Morrison's formula.

        `removed` is what each row counts for in `sizes`. The priors and the shrinkage stay as they are.
        """
        scores, degrees = np.empty((len(rows), len(self.means))), self.sizes.sum() - len(self.sizes)
        for chosen, seen, root in self._by_pattern(rows):
            own, part = classes[chosen], removed[chosen]
            means = solve_triangular(root, self.means[:, seen].T, lower=True).T
            offsets = solve_triangular(root, rows[chosen][:, seen].T, lower=True).T - means[own]
            lengths, each = np.einsum("ij,ij->i", offsets, offsets)[:, None], np.arange(len(own))
            along = offsets @ means.T
            along = along[each, own, None] - along
            squares = lengths + 2 * along + ((means[:, None] - means) ** 2).sum(axis=2)[own]
            products = lengths + along
            stretch = self.sizes[own] / np.maximum(
                self.sizes[own] - part, 1e-9
            )  # its class's mean moves away
            squares[each, own] *= stretch**2
            products[each, own] *= stretch
            loss = ((1 - self.shrinkage) * part * stretch)[:, None]
            squares += loss * products**2 / np.maximum(degrees - loss * lengths, 1e-9)
            scores[chosen] = -squares * (1 - part[:, None] / degrees) / 2
        return softmax(scores + np.log(self.priors), axis=1)

    def _by_pattern(self, rows: Floats) -> Iterator[tuple[Integers | slice, Flags | slice, Floats]]:
        """Rows that have the same columns, those columns, and the root of their covariance."""
        if not (gaps := np.isnan(rows)).any():
            yield slice(None), slice(None), np.linalg.cholesky(self.pooled)
            return
        patterns, codes = np.unique(~gaps, axis=0, return_inverse=True)
        members = np.split(
            np.argsort(codes, axis=None, kind="stable"), np.bincount(codes.ravel()).cumsum()[:-1]
        )
        for seen, chosen in zip(patterns, members, strict=True):
            yield chosen, seen, np.linalg.cholesky(self.pooled[np.ix_(seen, seen)])


def best_shrinkage(correlations: Floats, degrees: float) -> float:
    """The oracle approximating shrinkage towards the identity (Chen, Wiesel, Eldar and Hero, 2010)."""
    width, squares = len(correlations), float(np.vdot(correlations, correlations))
    excess = (degrees + 1 - 2 / width) * (squares - width)
    return 1.0 if excess <= 0 else min(((1 - 2 / width) * squares + width**2) / excess, 1.0)


def wilks_tests(eigenvalues: Floats, size: float, n_columns: int, n_classes: int) -> dict[str, Floats]:
    """For each axis, Bartlett's test that it and all the later ones are null."""
    taken, logarithms = np.arange(len(eigenvalues)), np.cumsum(np.log1p(eigenvalues)[::-1])[::-1]
    chi2 = (size - 1 - (n_columns + n_classes) / 2) * logarithms
    degrees = (n_columns - taken) * (n_classes - 1 - taken)
    return {"wilks": np.exp(-logarithms), "chi2": chi2, "df": degrees, "pvalue": chdtrc(degrees, chi2)}
