"""How many axes to keep."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factoscope.choices import Language
from factoscope.core.retention_rules import DRAWS, for_share
from factoscope.errors import require_count, require_share
from factoscope.messages import say
from factoscope.model.interface import Model, require_model
from factoscope.model.listings import rule_listing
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

    def summary(self, language: Language = "en") -> Summary:
        """The rules, the recommendation and its reason."""
        verdict = say("Recommended: {count}. {reason}", count=self.recommended, reason=self.reason)
        rules = [self.listing()] if self.by_rule else []
        return Summary(say("How many axes to keep"), [*rules, verdict, *note_lines(self.notes)], language)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def choose_dimensions(
    model: Model, *, threshold: float = 0.8, n_draws: int = DRAWS, random_state: int | None = 0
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
    analysis = require_model(model, "choose_dimensions").ordination()
    require_share("threshold", threshold, allows_one=True)
    require_count("n_draws", n_draws, 20)
    chance = analysis.chance().redrawn(n_draws, random_state)
    scree, best = chance.scree, chance.recommendation
    enough = for_share(scree, threshold)
    lines = {"eigenvalue": scree.values, "kaiser": np.full(len(scree.values), scree.mean)}
    if scree.noise_line is not None:
        lines["parallel"] = scree.noise_line
    partial_note = say(
        "Only the first {count} eigenvalues were computed: the rules that need more are left out.",
        count=len(scree.values),
    )
    return DimensionChoice(
        {**({} if enough is None else {f"{100 * threshold:g}%": enough}), **chance.by_rule},
        best.count,
        best.reason,
        best.method,
        pd.DataFrame(lines, analysis.kept_axes().names(len(scree.values))),
        () if scree.is_whole else (partial_note,),
    )
