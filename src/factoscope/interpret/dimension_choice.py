"""How many axes to keep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.noise import Noise, RandomClasses, UnrelatedVariables
from factoscope.core.retention_rules import DRAWS, RULES, Scree, for_share
from factoscope.errors import require_count
from factoscope.factors.factor_account import count_reason, rule_listing
from factoscope.factors.factor_results import FactorResults
from factoscope.interpret.checks import is_factor_model, require_model, require_share
from factoscope.messages import say
from factoscope.model.axis_count import blank_scree, recommend
from factoscope.model.clouds import axis_names
from factoscope.summary import Listing, Summary, note_lines


@dataclass(frozen=True, eq=False, repr=False)
class DimensionChoice:
    """What `choose_dimensions` finds.

    Attributes
    ----------
    by_rule : the number of axes that each rule keeps, for the rules that apply.
    recommended : one number; 0 where no axis stands out from noise.
    reason : why, in a sentence.
    method : how, in a sentence for a paper.
    thresholds : by axis, the `eigenvalue` and the lines that it is held against: `kaiser`, and `parallel`
        where that applies.
    notes : what limits the answer.
    """

    by_rule: dict[str, int]
    recommended: int
    reason: str
    method: str
    thresholds: pd.DataFrame
    notes: tuple[str, ...] = ()

    def listing(self) -> Listing:
        """The rules side by side, under their full names."""
        return rule_listing(self.by_rule, say("axes kept"))

    def summary(self, language: str = "en") -> Summary:
        """The rules, the recommendation and its reason."""
        verdict = say("Recommended: {count}. {reason}", count=self.recommended, reason=self.reason)
        rules = [self.listing()] if self.by_rule else []
        return Summary(say("How many axes to keep"), [*rules, verdict, *note_lines(self.notes)], language)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def choose_dimensions(
    model: Any, *, threshold: float = 0.8, n_draws: int = DRAWS, random_state: int | None = 0
) -> DimensionChoice:
    """Apply every rule that suits a fitted model, and recommend a number of axes. No rows are needed.

    `threshold` is the share of the inertia that the first rule asks for, and names it. Parallel analysis
    draws `n_draws` tables of unrelated variables. A factor model keeps the draws of its own fit, so the
    number recommended is the one that `FactorAnalysis` chooses.

    >>> import factoscope as fs
    >>> tracks = fs.read_table("examples/spotify.csv").loc[:, "danceability":"tempo"]
    >>> choice = fs.choose_dimensions(fs.PCA().fit(tracks))
    >>> choice.by_rule["80%"], choice.by_rule["kaiser"], choice.by_rule["jolliffe"]
    (5, 3, 4)
    """
    require_model(model, "choose_dimensions")
    require_share("threshold", threshold, allows_one=True)
    require_count("n_draws", n_draws, 20)
    if is_factor_model(model):
        return _factor_choice(model, threshold)
    scree = replace(_scree(model), n_draws=n_draws, random_state=random_state)
    counts = {name: rule(scree) for name, rule in RULES.items()}
    partial_note = say(
        "Only the first {count} eigenvalues were computed: the rules that need more are left out.",
        count=len(scree.values),
    )
    best = recommend(scree)
    return DimensionChoice(
        _by_rule(scree, threshold, counts),
        best.count,
        best.reason,
        _method(best.noise, n_draws),
        _thresholds(scree),
        () if scree.is_whole else (partial_note,),
    )


def _factor_choice(model: FactorResults, threshold: float) -> DimensionChoice:
    retention = model._fitted.retention
    return DimensionChoice(
        _by_rule(retention.scree, threshold, retention.by_rule),
        model._fitted.recommended,
        count_reason(model),
        retention.method,
        _thresholds(retention.scree),
    )


def _by_rule(scree: Scree, threshold: float, counts: Mapping[str, int | None]) -> dict[str, int]:
    counts = {f"{100 * threshold:g}%": for_share(scree, threshold), **counts}
    return {name: count for name, count in counts.items() if count is not None}


def _thresholds(scree: Scree) -> pd.DataFrame:
    lines = {"eigenvalue": scree.values, "kaiser": np.full(len(scree.values), scree.mean)}
    if scree.noise_line is not None:
        lines["parallel"] = scree.noise_line
    return pd.DataFrame(lines, axis_names(len(scree.values)))


def _method(noise: Noise | None, n_draws: int) -> str:
    if noise is None:
        return say("The number of dimensions was assessed by Kaiser's rule, against the mean eigenvalue.")
    if not noise.is_drawn:
        yardstick = say("the Tracy–Widom law of the largest eigenvalue of noise")
    elif isinstance(noise, RandomClasses):
        yardstick = say("the eigenvalues of {count:,} simulated sets of random classes", count=n_draws)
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


def _scree(model: Any) -> Scree:
    fitted = model._fitted
    found = fitted.decomposition
    blank = blank_scree(model, fitted.layout, fitted.moments, found.triplet, fitted.details)
    values = found.eigenvalues if fitted.spectrum is None else fitted.spectrum
    return replace(blank, values=values, total=found.total_inertia)
