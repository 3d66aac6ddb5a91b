"""One table of fit for exploratory models of 1 to k factors."""

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.threads import single_threaded_blas
from factoscope.errors import require_choice, require_count, warn
from factoscope.factors.adjusted_chi_square import Responses, adjusted_tests
from factoscope.factors.correlations import CorrelationMethod, ItemCorrelation, factorable_input
from factoscope.factors.extraction import EXTRACTIONS, MAX_ITER, TOLERANCE, ExtractionMethod
from factoscope.factors.matrices import degrees_of_freedom
from factoscope.factors.statistics import fit_statistics
from factoscope.messages import say
from factoscope.model.account import Account, Finding, ResultTable, Section
from factoscope.model.interface import Result
from factoscope.tables.correlation import Correlation

_INDICES = ["chi2", "df", "pvalue", "cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "rmsr", "bic"]


class FitComparison(pd.DataFrame, Result):
    """The table that `compare_factor_counts` gives, which can also go in a report."""

    def account(self, data: TableLike | None = None) -> Account:
        title = say("Fit by number of factors")
        table = ResultTable(
            "fit_by_count", lambda: pd.DataFrame(self[_INDICES]).astype({"df": int}), title, brief=True
        )
        best = self["bic"].dropna().nsmallest(1).index
        told = [
            Finding(say("The number of factors with the lowest BIC is {count}.", count=each), "fit")
            for each in best
        ]
        return Account(title, (), [Section("counts", [table], title)], told)


def compare_factor_counts(
    data: "TableLike | Correlation",
    max_factors: int = 8,
    method: ExtractionMethod = "minres",
    correlation: CorrelationMethod = "pearson",
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
) -> FitComparison:
    """The fit of 1 to `max_factors` factors, or as many as the items identify, as `FactorAnalysis` gives it.

    `cumulative` is the percentage of variance explained. `heywood` says whether a uniqueness fell to its
    bound, which often means too many factors. A model that did not converge has no indices.

    >>> int(compare_factor_counts(pd.read_csv("examples/questionnaire.csv"), 5)["bic"].idxmin())
    3
    """
    require_count("max_factors", max_factors)
    require_choice("method", method, EXTRACTIONS)
    given = factorable_input(data, correlation, sample_weight, weight_kind)
    table = fit_table(
        given, given.responses if isinstance(given, ItemCorrelation) else None, max_factors, method
    )
    note = say("The items identify no more than {count} factor(s).", count=len(table))
    warn([*given.notes, *[note] * (len(table) < max_factors)])
    return FitComparison(table)


def fit_table(correlation: Correlation, responses: Responses | None, most: int, method: str) -> pd.DataFrame:
    """With `responses`, χ² is the adjusted one."""
    matrix, rows = correlation.matrix.to_numpy(), []
    counts = [
        count
        for count in range(1, min(most + 1, len(matrix)))
        if count == 1 or degrees_of_freedom(len(matrix), count) >= 0
    ]
    tests = adjusted_tests(responses, counts, correlation.n_obs) if responses else [None] * len(counts)
    with single_threaded_blas():
        for count, test in zip(counts, tests, strict=True):
            found = EXTRACTIONS[method](matrix, count, MAX_ITER, TOLERANCE)
            statistics = fit_statistics(correlation, found.loadings, test)
            row = {name: statistics[name] if found.converged or name == "df" else np.nan for name in _INDICES}
            rows.append(
                row
                | {
                    "cumulative": 100 * (found.loadings**2).sum() / len(matrix),
                    "heywood": found.heywood.any(),
                }
            )
    return pd.DataFrame(rows, pd.Index(counts, name="factors"))
