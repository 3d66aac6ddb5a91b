"""A model's law of chance, and the number of axes that stand out from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from factoscope.core.decomposition import total_inertia
from factoscope.core.moments import Moments
from factoscope.core.noise import IndependentCounts, RandomConstraints, UnrelatedVariables
from factoscope.core.retention_rules import RULES, WIDEST_MAP, Scree, elbow, for_share, kaiser, parallel
from factoscope.core.triplet import Triplet
from factoscope.messages import say
from factoscope.tables.layout import Layout

_UNEQUAL = 10  # the ratio of two columns' inertias past which an axis can be one column alone


@dataclass(frozen=True)
class Recommendation:
    """How many axes to read, with the `reason`, and the `method` in a sentence for a paper.

    `n_real` is the number of axes that are larger than chance would give, or None if that was not tested.
    """

    count: int
    reason: str
    method: str
    n_real: int | None = None


@dataclass(frozen=True)
class Chance:
    """The eigenvalues, beside their law under no structure in `scree.noise`, if that is known.

    A method that has a test of its own gives its `verdict`, and perhaps what each rule keeps.
    """

    scree: Scree
    verdict: Recommendation | None = None
    counts: Callable[[], Mapping[str, int]] | None = None

    @cached_property
    def recommendation(self) -> Recommendation:
        return self.verdict or recommend(self.scree)

    @cached_property
    def by_rule(self) -> Mapping[str, int]:
        """The rules that apply."""
        if self.counts is not None:
            return self.counts()
        return {name: count for name, rule in RULES.items() if (count := rule(self.scree)) is not None}

    def redrawn(self, n_draws: int, random_state: int | None) -> "Chance":
        """With other simulations, unless the method's own verdict rests on the present ones."""
        if self.verdict or (n_draws, random_state) == (self.scree.n_draws, self.scree.random_state):
            return self
        return Chance(replace(self.scree, n_draws=n_draws, random_state=random_state))


def recommend(scree: Scree) -> Recommendation:
    """Parallel analysis, the only rule that allows for chance, wherever it applies."""
    by_mean = say("The number of dimensions was assessed by Kaiser's rule, against the mean eigenvalue.")
    if not len(scree.values):
        return Recommendation(0, say("There are no axes."), by_mean)
    noise, count = scree.noise, parallel(scree)
    if noise is None:
        reason = say("Parallel analysis does not apply here, so the axes above the mean eigenvalue are kept.")
        return Recommendation(kaiser(scree) or elbow(scree) or 1, reason, by_mean)
    method = _parallel_method(scree)
    if count is None:
        reason = say(
            "Only the first {count} eigenvalues were computed, and all are larger than chance would give. "
            "Fit with more components to see where that ends.",
            count=len(scree.values),
        )
        return Recommendation(len(scree.values), reason, method)
    if isinstance(noise, IndependentCounts) and count > (enough := max(for_share(scree, 0.8) or count, 2)):
        reason = say(
            "With so many counts, {count} axes are larger than chance would give, but the first {enough} "
            "already hold 80% of the inertia or more.",
            count=count,
            enough=enough,
        )
        return Recommendation(enough, reason, method, count)
    if count:
        reason = say(
            "Parallel analysis keeps what is larger than chance would give, here {share:.0%} of the inertia. "
            "Unlike the other rules, it allows for sampling noise.",
            share=float(scree.values[:count].sum() / scree.total),
        )
        return Recommendation(count, reason, method, count)
    if isinstance(noise, UnrelatedVariables) and noise.inertias.max() > _UNEQUAL * np.median(noise.inertias):
        reason = say(
            "A few columns hold most of the inertia, which hides the links between the others from parallel "
            "analysis, so the axes above the mean eigenvalue are kept. Consider scaling the columns."
        )
        return Recommendation(kaiser(scree) or 1, reason, by_mean)
    reason = say(
        "No axis is larger than chance would give (parallel analysis): the table has little structure, "
        "and its axes should not be interpreted."
    )
    return Recommendation(0, reason, method, 0)


def _parallel_method(scree: Scree) -> str:
    noise, n_draws = scree.noise, scree.n_draws
    assert noise is not None
    if not noise.is_drawn:
        yardstick = say("the Tracy–Widom law of the largest eigenvalue of noise")
    elif isinstance(noise, RandomConstraints):
        yardstick = say("the eigenvalues of {count:,} random rotations of the constraints", count=n_draws)
    elif isinstance(noise, UnrelatedVariables) and noise.sizes.max() > 1:
        yardstick = say(
            "the largest eigenvalue in {count:,} simulations of unrelated variables", count=n_draws
        )
    else:
        yardstick = say(
            "the eigenvalues of {count:,} simulations of unrelated variables (Horn)", count=n_draws
        )
    return say(
        "The number of dimensions was assessed by parallel analysis, against the 95th percentile of "
        "{yardstick}.",
        yardstick=yardstick,
    )


def untested_scree(layout: Layout, moments: Moments, triplet: Triplet) -> Scree:
    """All that the rules need but the eigenvalues, where no law of chance is known."""
    active = layout.active
    total = total_inertia(triplet, None if triplet.is_diagonal else moments.between(active, active))
    return Scree(np.empty(0), total, layout.dimension, min(layout.dimension, moments.count - 1))


def unrelated_scree(layout: Layout, moments: Moments, triplet: Triplet, n_lost: int = 0) -> Scree:
    """The same, with the law of variables that have no link. `n_lost` degrees of freedom were used up."""
    if not triplet.is_diagonal:
        return untested_scree(layout, moments, triplet)
    active, size = layout.active, max(round(moments.size - n_lost), 2)
    unrelated = replace(_unrelated(layout, size, triplet), gain=moments.gain)
    if moments.rows.is_weighted and not moments.rows.repeats:
        unrelated = replace(unrelated, heaviest=moments.rows.heaviest / moments.weight)
    dimension, inertias = len(unrelated.inertias), unrelated.inertias
    correlations = None
    if not len(layout.categorical) and np.allclose(inertias, inertias[0], atol=0) and dimension <= WIDEST_MAP:
        correlations = triplet.isotropic(moments.between(active, active)) if moments.crosses(active) else None
    noise = unrelated if len(unrelated.sizes) > 1 else None
    rank = min(dimension, moments.count - 1)
    return Scree(np.empty(0), total_inertia(triplet, None), dimension, rank, noise, correlations)


def _unrelated(layout: Layout, n_rows: int, triplet: Triplet) -> UnrelatedVariables:
    """Alone, a variable has equal eigenvalues, save the last: its passive levels' share of them, or none."""
    split = len(layout.numeric)
    spectra = [triplet.inertias[:split]]
    ends = np.cumsum([split, *layout.sizes[: len(layout.categorical)]])
    for levels in map(slice, ends[:-1], ends[1:]):
        held = triplet.metric[levels] > 0
        frequency = triplet.center[levels][held]
        spectrum = triplet.metric[levels][held] / frequency
        spectrum[-1:] *= 1 - frequency.sum()
        spectra.append(spectrum[:-1] if held.all() else spectrum)
    sizes = np.array([1] * split + [len(spectrum) for spectrum in spectra[1:] if len(spectrum)])
    return UnrelatedVariables(n_rows, np.concatenate(spectra), sizes)
