"""The nested models of measurement invariance, their differences, and the items that account for those.

Ordinal items follow Wu and Estabrook (2016): equal thresholds first give the groups' latent responses one
scale. Two answers cannot do that, so with a binary item, loadings and thresholds are tested in one step.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from factoscope.core.types import Flags
from factoscope.factors.confirmatory.estimation import Estimate, Groups
from factoscope.factors.confirmatory.fit_indices import Test, shifted_test
from factoscope.factors.confirmatory.least_squares import OrdinalSample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Role
from factoscope.factors.confirmatory.score_tests import Constraints

Step = Literal["configural", "metric", "scalar", "strict"]
STEPS: tuple[Step, ...] = ("configural", "metric", "scalar", "strict")
_EQUATED = (Role.LOADING, Role.THRESHOLD), (Role.INTERCEPT,), (Role.RESIDUAL_VARIANCE,)

# The chance of naming any item, at any step, when all are invariant.
FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Breach:
    """A variable that differs between groups, by its score test. `pvalue` has Bonferroni's correction."""

    step: Step
    variable: int
    test: Test
    pvalue: float
    released: bool  # unless its factor had no item to spare


@dataclass(frozen=True)
class Ladder:
    """`single` is the model for one group, with starting values that suit them all."""

    single: Parameters
    groups: Groups
    max_iter: int

    @property
    def steps(self) -> tuple[Step, ...]:
        entries = self.single.entries
        binary = (np.bincount(entries.row[entries.are(Role.THRESHOLD)]) == 1).any()
        return tuple(step for step in STEPS if not (binary and step == "metric"))

    def fit(self, step: Step, before: Estimate | None = None, breaches: tuple[Breach, ...] = ()) -> Estimate:
        """The model of a step, without the constraints that are breached. It starts from `before`."""
        entries, start = self.single.entries, self.single.values
        if before is None:
            nothing = np.zeros(len(entries), bool)
            values = np.repeat(start, len(self.groups.samples), axis=0)
            return self.groups.estimate(self.single.across(values, nothing, nothing), self.max_iter)
        shared = self._shared(step) & ~self._released(breaches)
        # An item whose thresholds differ has nothing else to settle its level and its scale.
        loose = np.isin(entries.row, entries.row[entries.are(Role.THRESHOLD) & ~shared])
        shared |= loose & entries.are(Role.INTERCEPT, Role.RESIDUAL_VARIANCE)
        freed = entries.are(Role.LOADING, Role.INTERCEPT) | (
            entries.are(Role.FACTOR_VARIANCE) & (start[0] > 0)
        )
        freed |= entries.are(Role.FACTOR_MEAN) & (step != "metric")
        return self._linked.estimate(
            self.single.across(before.parameters.values, shared, freed), self.max_iter
        )

    def climb(self) -> dict[Step, Estimate]:
        """Each step's model. Nothing can be compared with a configural one that failed."""
        before = self.fit("configural")
        estimates: dict[Step, Estimate] = {"configural": before}
        for step in self.steps[1:] if before.is_sound else ():
            estimates[step] = self.fit(step, before)
            before = estimates[step] if estimates[step].is_sound else before
        return estimates

    def difference(self, estimates: dict[Step, Estimate], since: Step, step: Step) -> Test:
        """The test of a step against an earlier one: Satorra and Bentler's (2001), or Satorra's (2000)."""
        before, estimate = estimates[since], estimates[step]
        gap, df = max(estimate.test.misfit - before.test.misfit, 0.0), estimate.df - before.df
        if self.groups.method == "ML" or not df:
            return Test(gap, df)
        if self.groups.method == "MLR":
            scaling = float(np.trace(before.inflation) - np.trace(estimate.inflation)) / df
            if scaling > 0:
                return Test(gap, df, scaling)
        weights = Constraints.of(estimate, self._shared(step) & ~self._shared(since)).weights(df)
        return shifted_test(gap, df, float(weights.sum()), float(weights @ weights))

    def searches(
        self, estimates: dict[Step, Estimate]
    ) -> Iterator[tuple[Step, tuple[Breach, ...], Estimate]]:
        """For each step, the breaches so far and the model that allows for them."""
        found: tuple[Breach, ...] = ()
        for step, model in self._searched.items():
            if model in estimates and estimates[model].is_sound:
                found, partial = self._search(step, estimates[model], found)
                yield step, found, partial

    @cached_property
    def _searched(self) -> dict[Step, Step]:
        """The model in which each step's items are tested. A binary item's free variance would absorb its
        bias, so such items are tested once, with equal variances, as item response theory does."""
        return {step: step for step in STEPS[1:]} if "metric" in self.steps else {"scalar": "strict"}

    def _search(
        self, step: Step, estimate: Estimate, found: tuple[Breach, ...]
    ) -> tuple[tuple[Breach, ...], Estimate]:
        """Release the worst variable and fit again, until none stands out. Gives the last model too.

        What was `found` at earlier steps stays released. A factor keeps two equal items at least.
        """
        entries, specification = self.single.entries, self.single.specification
        members = np.insert(specification.keys != 0, len(specification.items), False, axis=0)
        if any(breach.released for breach in found):
            estimate = self.fit(self._searched[step], estimate, found)
        examined = self._added(step)
        while estimate.is_sound and (examined := examined & ~self._released(found)).any():
            tests = Constraints.of(estimate, examined).by_variable()
            if not tests:
                break
            worst = min(tests, key=lambda at: (round(np.log(tests[at].pvalue + 1e-300), 6), -tests[at].chi2))
            pvalue = tests[worst].pvalue * len(tests) * len(self._searched)
            if not pvalue < FALSE_ALARMS:
                break
            kept = np.delete(members, [breach.variable for breach in found if breach.released], axis=0).sum(
                axis=0
            )
            exhausted = members[worst] & (kept <= 2) & (step != "strict")
            found += (Breach(step, worst, tests[worst], pvalue, not exhausted.any()),)
            if exhausted.any():
                examined &= ~members[:, exhausted].any(axis=1)[entries.row]
            else:
                estimate = self.fit(self._searched[step], estimate, found)
        return found, estimate

    @cached_property
    def _linked(self) -> Groups:
        """Once thresholds are equal, the first group's latent responses give the others' their scale."""
        first, *others = self.groups.samples
        if not isinstance(first, OrdinalSample):
            return self.groups
        loose = [replace(each, anchored=False) for each in others if isinstance(each, OrdinalSample)]
        return replace(self.groups, samples=[first, *loose])

    def _shared(self, step: Step) -> Flags:
        return np.isin(self.single.entries.role, sum(_EQUATED[: STEPS.index(step)], ()))

    def _added(self, step: Step) -> Flags:
        return self._shared(step) & ~self._shared(self.steps[self.steps.index(step) - 1])

    def _released(self, breaches: tuple[Breach, ...]) -> Flags:
        """An item is free from the step that it breaks onwards."""
        released = np.zeros(len(self.single.entries), bool)
        for breach in breaches:
            earlier = self._shared(breach.step) & ~self._added(breach.step)
            released |= (self.single.entries.row == breach.variable) & ~earlier & breach.released
        return released
