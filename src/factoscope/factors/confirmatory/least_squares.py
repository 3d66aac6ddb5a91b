"""Diagonally weighted least squares on thresholds and polychoric correlations (Muthén, 1984).

Each item cuts a normal variable, whose moments the model implies. A threshold τ shows as (τ − μ)/σ.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from factoscope.core.types import Floats, Integers
from factoscope.factors.confirmatory.path_model import Entries, Implied, Role


@dataclass(frozen=True)
class OrdinalSample:
    """The statistics are the correlations, as `numpy.triu_indices` lists them, and then the thresholds.

    `errors` are their standard errors, and `dependence` their correlations. In an `anchored` group the
    normal variables have unit variances, which nothing else would settle.
    """

    size: float
    correlation: Floats
    thresholds: list[Floats]
    errors: Floats
    dependence: Floats
    anchored: bool = True

    @classmethod
    def of(cls, size: float, correlation: Floats, thresholds: list[Floats], covariance: Floats) -> Self:
        """`covariance` is that of the statistics, and is overwritten."""
        errors = np.sqrt(np.diag(covariance))
        covariance /= errors
        covariance /= errors[:, None]
        # The divisor n − 1 is lavaan's.
        return cls(size, correlation, thresholds, errors * np.sqrt(size / (size - 1)), covariance)

    @property
    def n_statistics(self) -> int:
        return len(self.errors) + self.anchored * len(self.correlation)

    @cached_property
    def pairs(self) -> tuple[Integers, ...]:
        return np.triu_indices(len(self.correlation), 1)

    @cached_property
    def owners(self) -> Integers:
        return np.repeat(np.arange(len(self.thresholds)), [len(own) for own in self.thresholds])

    @cached_property
    def statistics(self) -> Floats:
        return np.concatenate([self.correlation[self.pairs], *self.thresholds])

    def discrepancy(self, implied: Implied) -> "WeightedSquares":
        width = len(self.correlation)
        covariance, (first, second) = implied.covariance, self.pairs
        variances = np.diag(covariance)[:width]
        if not (variances > 0).all():
            raise np.linalg.LinAlgError
        deviations = np.sqrt(variances)
        correlations = covariance[first, second] / (deviations[first] * deviations[second])
        cuts = (implied.thresholds - implied.means[self.owners]) / deviations[self.owners]
        residuals = (self.statistics - np.append(correlations, cuts)) / self.errors
        # The other residuals do not depend on the variances, so these end at zero whatever their weight.
        anchors = -np.log(variances) * np.sqrt(self.size) * self.anchored
        return WeightedSquares(self, implied, deviations, correlations, cuts, np.append(residuals, anchors))

    def baseline(self) -> tuple[float, float, float]:
        """The sum of squares of unrelated items, with tr(UΓ) and tr(UΓUΓ)."""
        count = len(self.pairs[0])
        block = self.dependence[:count, :count]
        misfit = ((self.statistics / self.errors)[:count] ** 2).sum()
        return float(misfit), float(count), float(np.einsum("ij,ij->", block, block))


@dataclass(frozen=True)
class WeightedSquares:
    """The `Discrepancy` of an `OrdinalSample`. `residuals` are in standard errors; the anchors' come last."""

    sample: OrdinalSample
    implied: Implied
    deviations: Floats
    correlations: Floats
    cuts: Floats
    residuals: Floats

    @property
    def value(self) -> float:
        return float(self.residuals @ self.residuals) / 2

    @cached_property
    def _centred(self) -> Floats:
        """In this basis, the moments' derivatives are those of the covariances, over the deviations."""
        basis, width = self.implied.basis, len(self.deviations)
        return (basis[:-1] - np.outer(self.implied.means[:width], basis[-1])) / self.deviations[:, None]

    def jacobian(self, entries: Entries) -> Floats:
        """Residuals by entries: the slopes of what the model implies."""
        sample, basis, (first, second) = self.sample, self.implied.basis, self.sample.pairs
        width, n_pairs, centred = len(self.deviations), len(first), self._centred
        a, b = centred[:, entries.first] * entries.scale, centred[:, entries.second]
        stretch, shift = a * b, entries.bilinear(centred, basis[-1])
        slopes = np.zeros((len(self.residuals), len(entries)))
        moving = np.flatnonzero(entries.is_covariance | entries.are(Role.LOADING))
        a, b, own = (np.ascontiguousarray(each[:, moving], float) for each in (a, b, stretch))
        slopes[:n_pairs, moving] = (
            a[first] * b[second]
            + a[second] * b[first]
            - self.correlations[:, None] * (own[first] + own[second])
        )
        slopes[n_pairs:-width] = -shift[sample.owners] - self.cuts[:, None] * stretch[sample.owners]
        cut = np.flatnonzero(entries.are(Role.THRESHOLD))
        slopes[n_pairs + np.arange(len(cut)), cut] = 1 / self.deviations[entries.row[cut]]
        slopes[:-width] /= sample.errors[:, None]
        slopes[-width:] = 2 * stretch * np.sqrt(sample.size) * sample.anchored
        return slopes

    def gradient(self, entries: Entries) -> Floats:
        """As −residualsᵀ·jacobian, without building that."""
        sample, width, n_pairs = self.sample, len(self.deviations), len(self.correlations)
        pulls = self.residuals[:-width] / sample.errors
        links, cuts = np.zeros((width, width)), pulls[n_pairs:]
        links[sample.pairs] = pulls[:n_pairs]
        links += links.T
        own: Floats = self.residuals[-width:] * 2 * np.sqrt(sample.size) * sample.anchored
        own -= sum(np.bincount(side, pulls[:n_pairs] * self.correlations, width) for side in sample.pairs)
        links[np.diag_indices(width)] = own - np.bincount(sample.owners, cuts * self.cuts, width)
        total = (self._centred.T @ links @ self._centred)[entries.first, entries.second] * entries.scale
        total -= entries.bilinear(
            np.bincount(sample.owners, cuts, width) @ self._centred, self.implied.basis[-1]
        )
        cut = np.flatnonzero(entries.are(Role.THRESHOLD))
        total[cut] = cuts[: len(cut)] / self.deviations[entries.row[cut]]
        return -total

    def steering(self, entries: Entries) -> Floats:
        slopes = self.jacobian(entries)
        return slopes.T @ slopes

    def hessian(self, entries: Entries) -> Floats:
        return self.steering(entries)

    def information(self, entries: Entries, others: Entries) -> tuple[Floats, Floats]:
        slopes = self.jacobian(others)
        return self.jacobian(entries).T @ slopes, np.einsum("rs,rs->s", slopes, slopes)

    def variability(self, entries: Entries) -> Floats:
        return self.variabilities(entries)[0]

    def variabilities(self, entries: Entries) -> tuple[Floats, Floats]:
        """JᵀΓJ and JᵀΓ²J."""
        slopes = self.jacobian(entries)[: len(self.sample.errors)]
        spread = self.sample.dependence @ slopes
        return slopes.T @ spread, spread.T @ spread
