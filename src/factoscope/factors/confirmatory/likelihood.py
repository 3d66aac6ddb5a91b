"""Normal maximum likelihood, with full information where rows have gaps.

Under gaps, the gradient is that of complete rows with the expected moments, and the information is theirs
less what the gaps hide (Orchard and Woodbury, 1972; Louis, 1982).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from factoscope.core.threads import slices
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.factors.confirmatory.gap_patterns import Expectation, Stack, stack_rows
from factoscope.factors.confirmatory.path_model import Entries, Implied
from factoscope.factors.matrices import unit_diagonal
from factoscope.messages import say

_CELLS_AT_ONCE = 1 << 19
_MOST_EM_STEPS = 5000
_MOST_GAP_PAIRS = 5_000_000


@dataclass(frozen=True)
class NormalSample:
    """A group's items, with a last column of ones. Weights sum to `size`; `repeats` says they are counts."""

    size: float
    moments: Floats  # those of greatest likelihood
    whole: Floats  # the sums of products of the complete rows
    rows: Floats | None = None
    weights: Floats | None = None
    repeats: bool = True
    stacks: tuple[Stack, ...] = ()

    @classmethod
    def of_covariance(cls, covariance: Floats, size: float) -> Self:
        moments = np.eye(len(covariance) + 1)
        moments[:-1, :-1] = covariance
        return cls(size, moments, moments * size)

    @classmethod
    def of_rows(cls, values: Floats, weights: Floats, repeats: bool) -> Self:
        """`values` are roughly standardised. Under gaps, the moments come from the EM algorithm."""
        rows, size = np.column_stack([values, np.ones(len(values))]), float(weights.sum())
        complete = ~np.isnan(values).any(axis=1)
        whole = (rows[complete].T * weights[complete]) @ rows[complete]
        sample = cls(size, whole / size, whole, rows, weights, repeats, tuple(stack_rows(rows, weights)))
        if not sample.stacks:
            return sample
        if sum(stack.gaps.size * stack.gaps.shape[1] for stack in sample.stacks) > 2 * _MOST_GAP_PAIRS:
            raise DataError(
                say(
                    "The patterns of gaps hold over {most_gap_pairs:,} pairs of missing answers, the limit "
                    "of full-information maximum likelihood. Fit fewer items or rows, or fit their "
                    "correlations.",
                    most_gap_pairs=_MOST_GAP_PAIRS,
                )
            )
        moments: Floats = np.eye(len(whole))
        for _ in range(_MOST_EM_STEPS):
            moments, before = sample.expect(moments)[2], moments
            if np.abs(moments - before).max() < 1e-8:
                break
        return replace(sample, moments=moments)

    @property
    def n_statistics(self) -> int:
        return len(self.moments) * (len(self.moments) + 1) // 2 - 1

    @property
    def means(self) -> Floats:
        return self.moments[-1, :-1]

    @property
    def covariance(self) -> Floats:
        return self.moments[:-1, :-1] - np.outer(self.means, self.means)

    @cached_property
    def correlation(self) -> Floats:
        return unit_diagonal(self.covariance)

    @cached_property
    def least_deviance(self) -> float:
        return self.expect(self.moments)[0]

    def expect(self, moments: Floats) -> tuple[float, Floats, Floats, list[Expectation]]:
        """Under `moments`: −2·log-likelihood up to a constant, their inverse, and the expected moments."""
        lower = np.linalg.cholesky(moments)
        root = lapack.dtrtri(lower, lower=True)[0]
        precision = root.T @ root
        parts = [Expectation.of(stack, precision) for stack in self.stacks]
        sums = sum((part.moments for part in parts), self.whole)
        deviance = self.size * (2 * np.log(np.diag(lower)).sum() - 1) + np.vdot(precision, sums)
        return float(deviance + sum(part.deviance for part in parts)), precision, sums / self.size, parts

    def discrepancy(self, implied: Implied) -> "Likelihood":
        deviance, precision, expected, parts = self.expect(implied.moments)
        return Likelihood(self, implied, (deviance - self.least_deviance) / 2, precision, expected, parts)

    def multipliers(self, weights: Floats) -> Floats:
        """What a row's score is multiplied by, for its square to count in a sampling variance."""
        return np.sqrt(weights) if self.repeats else weights

    def saturated_trace(self) -> float:
        """tr(H⁻¹·B) with every moment free, where H is the Hessian and B the gradient's variability."""
        assert self.rows is not None and self.weights is not None
        if self.stacks:
            return self.sandwich[0]
        precision = self.expect(self.moments)[1]
        lengths = np.einsum("ri,ri->r", self.rows @ precision, self.rows)
        squares = (lengths**2 - 2 * lengths + len(self.moments)) / 2
        return float(self.multipliers(self.weights) ** 2 @ squares / self.size)

    @cached_property
    def sandwich(self) -> tuple[float, Floats]:
        """That trace, and H⁻¹·B·H⁻¹, the covariance of the moments that `Implied.saturated` lists."""
        implied, entries = Implied.saturated(self.moments)
        point = self.discrepancy(implied)
        factor = cho_factor(point.linear_hessian(entries), overwrite_a=True, check_finite=False)
        inflation = cho_solve(factor, point.variability(entries), check_finite=False)
        return float(np.trace(inflation)), cho_solve(
            factor, inflation.T, overwrite_b=True, check_finite=False
        )

    def baseline(self) -> tuple[float, float]:
        """The χ² of unrelated items, and its tr(H⁻¹·B), which needs the rows."""
        if self.rows is None or self.weights is None:
            return -self.size * np.linalg.slogdet(self.correlation)[1], np.nan
        present = ~np.isnan(self.rows[:, :-1])
        totals, values = self.weights @ present, np.nan_to_num(self.rows[:, :-1])
        squares = ((values - self.weights @ values / totals) * present) ** 2
        variances = self.weights @ squares / totals
        trace = self.multipliers(self.weights) ** 2 @ (((squares / variances) ** 2 + present) / 2) / totals
        return float(totals @ (np.log(variances) + 1) - self.least_deviance), float(trace.sum())


@dataclass(frozen=True)
class Likelihood:
    """The `Discrepancy` of a `NormalSample`."""

    sample: NormalSample
    implied: Implied
    value: float
    precision: Floats
    expected: Floats
    parts: list[Expectation]

    @cached_property
    def _basis(self) -> Floats:
        return self.precision @ self.implied.basis

    @cached_property
    def _weight(self) -> Floats:
        return self.implied.basis.T @ self._basis

    @cached_property
    def _residual(self) -> Floats:
        return self._basis.T @ (self.expected - self.implied.moments) @ self._basis

    def gradient(self, entries: Entries) -> Floats:
        return -self.sample.size * self._residual[entries.first, entries.second] * entries.scale

    def steering(self, entries: Entries) -> Floats:
        return self.sample.size / 2 * entries.traces(entries, self._weight, self._weight)

    def hessian(self, entries: Entries) -> Floats:
        return self.linear_hessian(entries) - self.sample.size * self.implied.curvature(
            entries, self._residual
        )

    def linear_hessian(self, entries: Entries) -> Floats:
        """The Hessian, were the moments linear in the entries."""
        total = entries.traces(entries, self._weight, self.sample.size * (self._residual + self._weight / 2))
        for part in self.parts:
            stack = part.stack
            for rows in self._runs(len(stack.rows), stack.gaps.shape[1], len(entries)):
                filled = part.filled[rows] @ self._basis * np.sqrt(stack.weights[rows, None])
                block = entries.bilinear(part.directions(stack.pattern[rows], self._basis), filled[:, None])
                block = block.reshape(-1, len(entries))
                total -= block.T @ block
        for left, right in self._gap_pairs(len(entries)):
            block = entries.bilinear(left, right)
            total -= block.T @ block
        return total

    def information(self, entries: Entries, others: Entries) -> tuple[Floats, Floats]:
        kept = self.sample.size / 2 * self._weight
        for part in self.parts:
            hidden = part.moments - (part.filled.T * part.stack.weights) @ part.filled
            kept = kept - self._basis.T @ hidden @ self._basis
        cross, own = entries.traces(others, self._weight, kept), others.own_traces(self._weight, kept)
        for left, right in self._gap_pairs(len(others)):
            block = others.bilinear(left, right)
            cross += entries.bilinear(left, right).T @ block
            own += np.einsum("rs,rs->s", block, block)
        return cross, own

    def variability(self, entries: Entries) -> Floats:
        total = np.zeros((len(entries), len(entries)))
        centre = 2 * self._weight[entries.first, entries.second] * entries.scale
        for doubled, weights in self._doubled_scores(entries):
            block = (doubled - centre) * (self.sample.multipliers(weights) / 2)[:, None]
            total += block.T @ block
        return total

    def _doubled_scores(self, entries: Entries) -> Iterator[tuple[Floats, Floats]]:
        """Each row's expected zᵀKDKz, a block of rows at a time, with their weights."""
        rows, weights = self.sample.rows, self.sample.weights
        assert rows is not None and weights is not None
        complete = np.flatnonzero(~np.isnan(rows).any(axis=1))
        for run in self._runs(len(complete), 1, len(entries)):
            turned = rows[complete[run]] @ self._basis
            yield entries.bilinear(turned, turned), weights[complete[run]]
        for part in self.parts:
            stack = part.stack
            for run in self._runs(len(stack.rows), stack.gaps.shape[1], len(entries)):
                turned, unsure = (
                    part.filled[run] @ self._basis,
                    part.directions(stack.pattern[run], self._basis),
                )
                yield (
                    entries.bilinear(turned, turned) + entries.bilinear(unsure, unsure).sum(axis=1),
                    stack.weights[run],
                )

    def _gap_pairs(self, width: int) -> Iterator[tuple[Floats, Floats]]:
        """Each two directions of a pattern's gaps, scaled so that their products sum to ½·tr(DCDC)."""
        for part in self.parts:
            first, second = np.triu_indices(part.stack.gaps.shape[1])
            scales = np.sqrt(np.outer(part.stack.totals, np.where(first == second, 0.5, 1)))
            for run in self._runs(len(scales), len(first), width):
                directions = part.directions(run, self._basis)
                left, right = directions[:, first] * scales[run, :, None], directions[:, second]
                yield left.reshape(-1, left.shape[2]), right.reshape(-1, left.shape[2])

    @staticmethod
    def _runs(count: int, depth: int, width: int) -> list[slice]:
        """Runs of things that each take `depth` rows, tall enough for their product to be efficient."""
        return slices(count, max(1, max(_CELLS_AT_ONCE // width, min(width, 1024)) // depth))
