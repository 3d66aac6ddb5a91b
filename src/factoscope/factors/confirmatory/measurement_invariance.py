"""Whether a questionnaire measures the same thing in several groups."""

from numbers import Integral
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import Label, TableLike, Weights
from factoscope.core.types import Integers
from factoscope.errors import DataError, warn
from factoscope.factors.confirmatory.cfa import CFA
from factoscope.factors.confirmatory.group_comparison import Comparison, compare_groups
from factoscope.factors.confirmatory.invariance_account import invariance_account
from factoscope.factors.keys import match_names
from factoscope.messages import say
from factoscope.model.account import Account
from factoscope.model.interface import Result
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input


class Invariance(pd.DataFrame, Result):
    """The table that `invariance` gives, which also holds the details. A part of it is a plain table."""

    _metadata: ClassVar[list[str]] = ["comparison"]
    comparison: Comparison

    @property
    def breaches(self) -> pd.DataFrame:
        """The items that differ between groups: step, item, the score test (chi2, df, and a pvalue corrected
        for the number of tests), and the standardised difference from the highest group to the lowest."""
        return self.comparison.breaches.copy()

    @property
    def factor_means(self) -> pd.DataFrame:
        """Each group's difference from the first, in its standard deviations, allowing for the breaches."""
        return self.comparison.means.copy()

    @property
    def group_sizes(self) -> pd.Series:
        return self.comparison.sizes.copy()

    @property
    def notes(self) -> list[str]:
        return list(self.comparison.notes)

    def account(self, data: TableLike | None = None) -> Account:
        return invariance_account(self.comparison)


def invariance(
    cfa: CFA, data: TableLike, by: "Label | ArrayLike", *, sample_weight: Weights = None
) -> Invariance:
    """Fit a model in each group of `by`, a column or one label for each row, with more and more held equal.

    The rows are `configural` (the same structure), `metric` (equal loadings), `scalar` (equal intercepts too)
    and `strict` (equal residual variances too). The columns are the fit indices, their changes from the row
    above (`delta_chi2`, `delta_df`, `delta_pvalue`, `delta_cfi`, `delta_rmsea`), whether the step `holds`,
    and the `items` that break it.

    >>> import factoscope as fs
    >>> survey = pd.read_csv("examples/survey.csv", na_values=-99)
    >>> model = fs.CFA({"warm": ["warm_helps", "warm_listens", "-warm_distant", "warm_trusts", "warm_hugs"]})
    >>> fs.invariance(model, survey, by="region").loc["scalar", "items"]
    ['warm_hugs']
    """
    if not isinstance(cfa, CFA):
        raise DataError(
            say("invariance takes a CFA first. An exploratory solution gives one through to_cfa().")
        )
    if isinstance(data, Correlation):
        raise DataError(
            say("Invariance needs the rows of each group, which a matrix lacks. Give the table itself.")
        )
    source = open_source(data, sample_weight, cfa.weight_kind)
    column = match_names(by, source.head.names)[0] if isinstance(by, str | Integral) else None
    codes, labels = _group_codes(source, by, column)
    columns = source.head.names.drop([source.weight_column, column], errors="ignore")
    if column in (specification := cfa.specification(source.head.names if cfa.factors else columns)).items:
        raise DataError(
            say(
                "{column!r} is an item of the model, so it cannot define the groups. Give another.",
                column=column,
            )
        )
    comparison = compare_groups(specification, source, codes, labels, cfa.estimation())
    warn(comparison.notes)
    table = Invariance(comparison.steps)
    table.comparison = comparison
    return table


def _group_codes(source: Input, by: object, column: Label) -> tuple[Integers, pd.Index]:
    """Each row's group, or −1, and the groups in their own order or else sorted."""
    if column is None:
        groups = pd.Series(
            by if isinstance(by, pd.Series | pd.Categorical) else np.asarray(by, object).ravel()
        )
        if not source.in_memory or len(groups) != source.head.n_rows:
            raise DataError(
                say("by is the name of one column, or one label for each row of a table in memory.")
            )
        if (
            isinstance(by, pd.Series)
            and source.head.labels.is_unique
            and by.index.isin(source.head.labels).all()
        ):
            groups = groups.reindex(source.head.labels)
    else:
        blocks = [frame.series(frame.names.get_loc(column)) for frame in source.frames([column])]
        groups = pd.concat(blocks).rename(column)
    codes, labels = pd.factorize(groups, sort=True)
    return codes, pd.Index(list(labels), name=groups.name)
