"""What a correspondence analysis says: the test of independence, and which rows go with which columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import betainc

from factoscope.core.chi_square import ChiSquare
from factoscope.messages import say
from factoscope.model.account import Finding
from factoscope.model.wording import joined, p_value, quoted

NO_TEST = say("The cells are shares, not counts, so independence cannot be tested.")
SIGNIFICANT = 0.05

_ROWS_TOLD, _COLUMNS_TOLD = 6, 3
_NOTABLE = 1.1  # with enough counts, a smaller excess would be significant too


def independence(test: ChiSquare, cramers_v: float) -> str:
    result = say(
        "χ² = {statistic:,.2f}, df = {df:,}, {p}; Cramér's V = {v:.2f}",
        statistic=test.statistic,
        df=test.df,
        p=p_value(test.pvalue),
        v=cramers_v,
    )
    if test.pvalue < SIGNIFICANT:
        return say("Rows and columns are associated ({result}).", result=result)
    return say("There is no evidence that rows and columns are associated ({result}).", result=result)


def pairings(cells: pd.DataFrame, are_counts: bool) -> Iterator[Finding]:
    """Only cells in excess: two points can lie together on a map although their cell is not."""
    counts = cells.to_numpy()
    totals, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    expected = totals * shares
    residuals = (counts - expected) / np.sqrt(expected)
    marked = counts >= _NOTABLE * expected
    if are_counts:
        rows, columns = np.nonzero(marked)
        held = counts[rows, columns]
        # The binomial tail, which holds for small counts too, with Bonferroni's correction.
        marked[rows, columns] = (
            betainc(held, totals[rows, 0] - held + 1, shares[columns]) < SIGNIFICANT / counts.size
        )
    else:
        marked &= residuals**2 >= np.mean(residuals**2)
    residuals = np.where(marked, residuals, 0)
    # In a table of two by two, the second pairing only mirrors the first.
    for row in np.argsort(-residuals.max(axis=1), kind="stable")[: 1 if counts.size == 4 else _ROWS_TOLD]:
        own = [at for at in np.argsort(-residuals[row], kind="stable")[:_COLUMNS_TOLD] if marked[row, at]]
        if not own:
            return
        names = cells.columns[own].tolist()
        partners = (
            say(
                "{name} ({count:,.0f}, against {expected:,.1f} expected)",
                name=quoted(name),
                count=counts[row, at],
                expected=expected[row, at],
            )
            if are_counts
            else say(
                "{name} ({ratio:.1f} times the expected share)",
                name=quoted(name),
                ratio=counts[row, at] / expected[row, at],
            )
            for name, at in zip(names, own, strict=True)
        )
        (label,) = cells.index[[row]].tolist()
        text = say("{row} goes with {columns}.", row=quoted(label), columns=joined(partners))
        yield Finding(text, "association", None, (label, *names))
