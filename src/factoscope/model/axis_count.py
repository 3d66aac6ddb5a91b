"""What `n_components` asks for, and the rules for the number of axes as they apply to each method."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from factoscope.core.decomposition import total_inertia
from factoscope.core.moments import Moments
from factoscope.core.noise import IndependentCounts, Noise, RandomClasses, UnrelatedVariables
from factoscope.core.retention_rules import RULES, WIDEST_MAP, Scree, elbow, for_share, kaiser, parallel
from factoscope.core.solvers import Wanted
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.layout import Layout

Rule = Callable[[Scree], int | None]

_SYNONYMS = {"cattell": "elbow", "scree": "elbow", "horn": "parallel", "parallel_analysis": "parallel"}
_SYNONYMS |= {"velicer": "map", "brokenstick": "broken_stick"}
_UNEQUAL = 10  # the ratio of two columns' inertias past which an axis can be one column alone


@dataclass(frozen=True)
class Recommendation:
    count: int
    reason: str
    noise: Noise | None = None  # what the axes were held against, if parallel analysis decided


def wanted_axes(n_components: Any, scree: Callable[[], Scree] | None = None) -> Wanted:
    """A count, or a rule on all the eigenvalues. Until `scree` is known, a rule asks for them all."""
    if n_components is None:
        return len
    if isinstance(n_components, Integral) and not isinstance(n_components, bool) and int(n_components) >= 1:
        return int(n_components)
    rule = _read_rule(n_components)
    if scree is None:
        return len
    blank, counts = scree(), dict[bytes, int]()

    def count(values: Floats) -> int:
        # Solvers ask more than once, and a rule may have drawn random tables to answer.
        if (key := values[: blank.rank].tobytes()) not in counts:
            # The gaps of a wide table leave some inertia beyond the eigenvalues that its rows give.
            short = values[: blank.rank].sum() < blank.total * (1 - 1e-6)
            total = blank.total if short else float(values.sum())
            found = rule(replace(blank, values=values[: blank.rank], total=total))
            if found is None and short and rule is not RULES["map"]:
                found = blank.rank
            if found is None:
                raise DataError(
                    f"The rule {n_components!r} does not apply to this analysis. Use 'auto', or give "
                    "n_components a number; choose_dimensions shows the rules that apply."
                )
            counts[key] = max(found, 1)
        return counts[key]

    return count


def _read_rule(n_components: Any) -> Rule:
    share = n_components
    if isinstance(n_components, str):
        name = re.sub(r"[\s-]+", "_", n_components.strip().lower())
        if name == "auto":
            return lambda scree: recommend(scree).count
        if rule := RULES.get(_SYNONYMS.get(name, name)):
            return rule
        if percent := re.fullmatch(r"(\d+(?:\.\d+)?)_?%", name):
            share = float(percent[1]) / 100
    if isinstance(share, Real) and not isinstance(share, Integral) and 0 < float(share) <= 1:
        return partial(for_share, share=float(share))
    raise DataError(
        "n_components must be a whole number from 1, a share of the inertia such as 0.8 or '80%', None, "
        f"'auto' or one of the rules {', '.join(map(repr, RULES))}; not {n_components!r}."
    )


def analyses_counts(model: Any) -> bool:
    """Whether the model's rows are the profiles of a contingency table, rather than observations."""
    return hasattr(type(model), "chi2_")


def analyses_classes(model: Any) -> bool:
    """Whether the model's one categorical column splits the inertia that is analysed from the rest."""
    return hasattr(model, "_within")


def analyses_class_means(model: Any) -> bool:
    """Whether the eigenvalues are those of a few means, so that they say nothing of single rows."""
    return analyses_classes(model) and not model._within


def analyses_shares(model: Any) -> bool:
    """Whether a CA was given proportions, which do not tell how many were counted."""
    return analyses_counts(model) and model._fitted.details["shares"]


def blank_scree(model: Any, layout: Layout, moments: Moments, triplet: Triplet, details: Any) -> Scree:
    """All that the rules need, but for the eigenvalues."""
    active, none = layout.active, np.empty(0)
    if analyses_counts(model):
        rank = min(moments.count, len(active)) - 1
        noise = None if details["shares"] else IndependentCounts(moments.count, len(active), moments.weight)
        return Scree(none, total_inertia(triplet, None), rank, rank, noise)
    if analyses_class_means(model):
        rank = min(len(active), layout.sizes[0] - 1)
        whole = np.linalg.eigvalsh(triplet.isotropic(details["covariance"])).clip(0)
        dealt = RandomClasses(max(moments.size / max(moments.gain, 1), 2), layout.sizes[0], whole)
        return Scree(none, total_inertia(triplet, None), rank, rank, dealt)
    if not triplet.is_diagonal:
        total = total_inertia(triplet, moments.between(active, active))
        return Scree(none, total, len(active), min(len(active), moments.count - 1))
    size = moments.size - (layout.sizes[0] - 1 if analyses_classes(model) else 0)
    unrelated = replace(_unrelated(layout, max(round(size), 2), triplet), gain=moments.gain)
    if moments.rows.is_weighted and not moments.rows.repeats:
        unrelated = replace(unrelated, heaviest=moments.rows.heaviest / moments.weight)
    dimension, inertias = len(unrelated.inertias), unrelated.inertias
    correlations = None
    if not len(layout.categorical) and np.allclose(inertias, inertias[0], atol=0) and dimension <= WIDEST_MAP:
        correlations = triplet.isotropic(moments.between(active, active)) if moments.crosses(active) else None
    noise_model = unrelated if len(unrelated.sizes) > 1 else None
    rank = min(dimension, moments.count - 1)
    return Scree(none, total_inertia(triplet, None), dimension, rank, noise_model, correlations)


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


def recommend(scree: Scree) -> Recommendation:
    """Parallel analysis, the only rule that allows for chance, wherever it applies."""
    if not len(scree.values):
        return Recommendation(0, say("There are no axes."))
    noise, count = scree.noise, parallel(scree)
    if noise is None:
        reason = say("Parallel analysis does not apply here, so the axes above the mean eigenvalue are kept.")
        return Recommendation(kaiser(scree) or elbow(scree) or 1, reason)
    if count is None:
        reason = say(
            "Only the first {count} eigenvalues were computed, and all are larger than chance would give. "
            "Fit with more components to see where that ends.",
            count=len(scree.values),
        )
        return Recommendation(len(scree.values), reason, noise)
    if isinstance(noise, IndependentCounts):
        if count > (enough := max(for_share(scree, 0.8) or count, 2)):
            reason = say(
                "With so many counts, {count} axes are larger than chance would give, but the first {enough} "
                "already hold 80% of the inertia or more.",
                count=count,
                enough=enough,
            )
            return Recommendation(enough, reason, noise)
    elif (
        isinstance(noise, UnrelatedVariables)
        and not count
        and noise.inertias.max() > _UNEQUAL * np.median(noise.inertias)
    ):
        reason = say(
            "A few columns hold most of the inertia, which hides the links between the others from parallel "
            "analysis, so the axes above the mean eigenvalue are kept. Consider scaling the columns."
        )
        return Recommendation(kaiser(scree) or 1, reason)
    if not count:
        reason = say(
            "No axis is larger than chance would give (parallel analysis): the table has little structure, "
            "and its axes should not be interpreted."
        )
        return Recommendation(0, reason, noise)
    reason = say(
        "Parallel analysis keeps what is larger than chance would give, here {share:.0%} of the inertia. "
        "Unlike the other rules, it allows for sampling noise.",
        share=float(scree.values[:count].sum() / scree.total),
    )
    return Recommendation(count, reason, noise)
