"""Rows with gaps under a normal law: what each gap is expected to hold, and how uncertain that is.

With K the inverse of the moments, the gaps m of a row have the covariance (K_mm)⁻¹ given its answers. So a
row costs a system as small as its gaps, and rows with as many gaps are solved as one stack.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from factoscope.core.threads import slices
from factoscope.core.types import Floats, Integers

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Stack:
    """Rows with equally many gaps, which hold zeros. `pattern` is each row's place in `gaps`."""

    rows: Floats
    weights: Floats
    pattern: Integers
    gaps: Integers

    @property
    def totals(self) -> Floats:
        return np.bincount(self.pattern, self.weights).astype(float)


def stack_rows(rows: Floats, weights: Floats) -> Iterator[Stack]:
    """The rows that have a NaN."""
    missing = np.isnan(rows)
    counts = missing.sum(axis=1)
    for count in np.setdiff1d(counts, [0]).tolist():
        alike = np.flatnonzero(counts == count)
        gaps = missing[alike].nonzero()[1].reshape(-1, count)
        order = np.lexsort(gaps.T)
        for run in slices(len(alike), max(1, _CELLS_AT_ONCE // count**2)):
            own, ordered = alike[order[run]], gaps[order[run]]
            new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
            yield Stack(np.nan_to_num(rows[own]), weights[own], new.cumsum() - 1, ordered[new])


@dataclass(frozen=True)
class Expectation:
    """A stack with its gaps `filled`. For each pattern, rootᵀ·root is the covariance of its gaps."""

    stack: Stack
    filled: Floats
    roots: Floats
    moments: Floats  # summed over the rows, with the gaps' covariance
    deviance: float  # what the gaps add to that of complete rows with these moments

    @classmethod
    def of(cls, stack: Stack, precision: Floats) -> Self:
        gaps, totals, width = stack.gaps, stack.totals, len(precision)
        cells = gaps[:, :, None] * width + gaps[:, None, :]
        lower = np.linalg.cholesky(precision.take(cells))
        roots = np.linalg.inv(lower)
        spread, own = roots.mT @ roots, gaps[stack.pattern]
        pulls = np.take_along_axis(stack.rows @ precision, own, axis=1)
        filled = stack.rows.copy()
        np.put_along_axis(filled, own, -np.einsum("rij,rj->ri", spread[stack.pattern], pulls), axis=1)
        hidden = np.bincount(cells.ravel(), (spread * totals[:, None, None]).ravel(), width**2)
        moments = hidden.reshape(width, width) + (filled.T * stack.weights) @ filled
        logarithms = 2 * np.log(np.einsum("sii->si", lower)).sum(axis=1)
        return cls(stack, filled, roots, moments, float(totals @ (logarithms - gaps.shape[1])))

    def directions(self, patterns: slice | Integers, basis: Floats) -> Floats:
        """Patterns by gaps by the columns of `basis`: the independent directions of the gaps' uncertainty."""
        return self.roots[patterns] @ basis[self.stack.gaps[patterns]]
