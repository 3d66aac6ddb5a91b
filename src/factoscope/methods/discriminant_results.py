"""What a discriminant analysis finds: Wilks's test, and how well it classifies rows that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from factoscope.aliases import TableLike
from factoscope.messages import say
from factoscope.model.account import Account, Finding, ResultTable, Section
from factoscope.model.interface import Result
from factoscope.model.wording import in_turn, p_value, quoted

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Wilks:
    """Wilks's Λ is the `statistic`. Bartlett's `chi2` and `df` give the `pvalue`."""

    statistic: float
    chi2: float
    df: int
    pvalue: float

    def findings(self) -> Iterator[Finding]:
        if np.isnan(self.pvalue):
            return
        result = say(
            "Wilks's Λ = {wilks:.3f}, χ² = {chi2:,.1f}, df = {df:,}, {p}",
            wilks=self.statistic,
            chi2=self.chi2,
            df=self.df,
            p=p_value(self.pvalue),
        )
        if self.pvalue < SIGNIFICANT:
            yield Finding(say("The classes' means differ ({result}).", result=result), "test")
        else:
            yield Finding(
                say("There is no evidence that the classes' means differ ({result}).", result=result), "test"
            )


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut(Result):
    """Each row classified by the model fitted without it.

    Attributes
    ----------
    confusion : a line for each true class and a column for each predicted one, with weighted rows.
    probabilities : each row's posterior probability of each class.
    """

    confusion: pd.DataFrame
    probabilities: pd.DataFrame
    n_obs: float

    @property
    def predicted(self) -> pd.Series:
        return self.probabilities.idxmax(axis=1)

    @property
    def accuracy(self) -> float:
        """The share of the rows that are put in their own class."""
        return float(np.trace(self.confusion) / self.confusion.to_numpy().sum())

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the largest class."""
        return float(self.confusion.sum(axis=1).max() / self.confusion.to_numpy().sum())

    @property
    def beats_chance(self) -> bool:
        """Whether it passes that of guesses that give each class as often as it does, by the binomial law."""
        shares, right = (
            self.confusion.to_numpy() / self.confusion.to_numpy().sum(),
            self.accuracy * self.n_obs,
        )
        guessed = shares.sum(axis=0) @ shares.sum(axis=1)
        return bool(right and betainc(right, self.n_obs - right + 1, guessed) < SIGNIFICANT)

    def account(self, data: TableLike | None = None) -> Account:
        return Account(say("Cross-validation"), (), [self.section()], tuple(self.findings()))

    def section(self) -> Section:
        caption = say("True classes (lines) against predicted ones (columns), leaving out each row in turn")
        table = ResultTable("confusion", self.confusion.copy, caption, brief=True, decimals=1)
        return Section("classification", [table], say("Classification"))

    def findings(self) -> Iterator[Finding]:
        text: str = say(
            "Left out in turn, {accuracy:.1%} of the rows are put in their own class, against {baseline:.1%} "
            "for always answering with the largest class.",
            accuracy=self.accuracy,
            baseline=self.baseline,
        )
        if not self.beats_chance:
            yield Finding(in_turn(text, say("That is no better than guessing.")), "test")
            return
        yield Finding(text, "test")
        errors = self.confusion.to_numpy() * (1 - np.eye(len(self.confusion)))
        if errors.any() and len(errors) > 2:
            pair = list(np.unravel_index((errors + errors.T).argmax(), errors.shape))
            first, second = self.confusion.index[pair].tolist()
            text = say(
                "{first} and {second} are confused the most, and make {share:.0%} of the errors.",
                first=quoted(first),
                second=quoted(second),
                share=(errors + errors.T).max() / errors.sum(),
            )
            yield Finding(text, "classes", None, (first, second))
