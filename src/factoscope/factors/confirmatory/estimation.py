"""Estimates, their covariance, and the test of a model in one group or several.

ML tests by the likelihood ratio. MLR scales it, and takes sandwich standard errors (Yuan and Bentler, 2000).
WLSMV scales and shifts its sum of squares (Asparouhov and Muthén, 2010). All three follow lavaan.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy.linalg import lapack

from factoscope.core.types import Flags, Floats
from factoscope.factors.confirmatory.completed_tests import completed_tests
from factoscope.factors.confirmatory.fisher_scoring import Minimum, minimise
from factoscope.factors.confirmatory.fit_indices import (
    APPROXIMATE,
    Test,
    fit_indices,
    shifted_test,
    standardised_residual,
)
from factoscope.factors.confirmatory.identification import undetermined
from factoscope.factors.confirmatory.least_squares import OrdinalSample, WeightedSquares
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.samples import Method


@dataclass(frozen=True)
class Groups:
    """The data of each group. What no model changes is worked out once."""

    samples: Sequence[NormalSample] | Sequence[OrdinalSample]
    method: Method

    @property
    def size(self) -> float:
        return sum(sample.size for sample in self.samples)

    @property
    def has_gaps(self) -> bool:
        return any(isinstance(sample, NormalSample) and sample.stacks for sample in self.samples)

    @cached_property
    def saturated_trace(self) -> float:
        return sum(sample.saturated_trace() for sample in cast(Sequence[NormalSample], self.samples))

    @cached_property
    def baseline(self) -> Test:
        """That of unrelated items."""
        width = len(self.samples[0].correlation)
        df = len(self.samples) * width * (width - 1) // 2
        misfit, *traces = np.sum([sample.baseline() for sample in self.samples], axis=0).tolist()
        if self.method == "WLSMV":
            return shifted_test(misfit, df, *traces)
        return Test(misfit, df, (self.saturated_trace - traces[0]) / df if self.method == "MLR" else 1.0)

    def estimate(self, start: Parameters, max_iter: int) -> "Estimate":
        return Estimate(self, minimise(start, self.samples, max_iter))


@dataclass(frozen=True)
class Estimate:
    """Past `flat`, its properties hold only if it `is_sound`."""

    groups: Groups
    minimum: Minimum

    @property
    def parameters(self) -> Parameters:
        return self.minimum.parameters

    @property
    def df(self) -> int:
        return sum(sample.n_statistics for sample in self.groups.samples) - self.parameters.count

    @cached_property
    def informations(self) -> list[Floats]:
        """For each group, over all the entries: observed under gaps or MLR, and otherwise expected."""
        observed, entries = self.groups.method == "MLR" or self.groups.has_gaps, self.parameters.entries
        return [(point.hessian if observed else point.steering)(entries) for point in self.minimum.points]

    @cached_property
    def flat(self) -> Flags:
        """The free parameters that these data leave undetermined."""
        return undetermined(self.parameters.assemble(self.informations))

    @property
    def is_sound(self) -> bool:
        return self.minimum.converged and not self.flat.any()

    @cached_property
    def inverse(self) -> Floats:
        root = lapack.dtrtri(np.linalg.cholesky(self.parameters.assemble(self.informations)), lower=True)[0]
        return np.asarray(root.T @ root)

    @cached_property
    def variabilities(self) -> list[Floats]:
        """The covariance of each group's gradient."""
        if self.groups.method == "ML":
            return self.informations
        if self.groups.method == "WLSMV":
            return [once for once, _ in self._ordinal_products]
        return [point.variability(self.parameters.entries) for point in self.minimum.points]

    @cached_property
    def covariance(self) -> Floats:
        """That of the free parameters."""
        return self.inverse if self.groups.method == "ML" else self.inflation @ self.inverse

    @cached_property
    def inflation(self) -> Floats:
        """H⁻¹·B, which would be the identity if the estimator's assumptions held."""
        return self.inverse @ self.parameters.assemble(self.variabilities)

    @cached_property
    def test(self) -> Test:
        misfit, df, groups = max(2 * self.minimum.value, 0.0), self.df, self.groups
        if groups.method == "ML" or not df:
            return Test(misfit if df else 0.0, df)
        absorbed = float(np.trace(self.inflation))
        if groups.method == "MLR":
            return Test(misfit, df, (groups.saturated_trace - absorbed) / df)
        dependences = [sample.dependence for sample in cast(Sequence[OrdinalSample], groups.samples)]
        twice = self.parameters.assemble([twice for _, twice in self._ordinal_products])
        square = sum(np.einsum("ij,ij->", each, each) for each in dependences)
        square += np.vdot(self.inflation, self.inflation.T) - 2 * np.vdot(self.inverse, twice)
        return shifted_test(misfit, df, sum(map(len, dependences)) - absorbed, float(square))

    def statistics(self) -> dict[str, float]:
        """All NaN but `df` for a model that did not converge, or that the data do not identify."""
        groups, sound = self.groups, self.is_sound
        size = groups.size - len(groups.samples) * (groups.method == "WLSMV")
        test = self.test if sound else Test(np.nan, self.df, np.nan)
        size /= len(groups.samples)
        found = fit_indices(test, groups.baseline, size, groups.method == "WLSMV")
        if sound and self.df and groups.method == "MLR" and groups.has_gaps:
            tests = completed_tests(self.parameters, cast(Sequence[NormalSample], groups.samples), self.df)
            completed = fit_indices(*tests, size, False)
            found |= {name: completed[name] for name in APPROXIMATE}
        samples: Sequence[NormalSample | OrdinalSample] = groups.samples
        pairs = zip(samples, self.parameters.implied, strict=True)
        means = groups.has_gaps or len(groups.samples) > 1
        found["srmr"] = (
            sum(each.size * standardised_residual(each, own, means) for each, own in pairs) / groups.size
        )
        return found if sound else dict.fromkeys(found, np.nan) | {"df": self.df}

    @cached_property
    def _ordinal_products(self) -> list[tuple[Floats, Floats]]:
        points = cast(list[WeightedSquares], self.minimum.points)
        return [point.variabilities(self.parameters.entries) for point in points]
