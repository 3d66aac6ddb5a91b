"""How well a factor model reproduces the correlations."""

import numpy as np
from scipy.special import chdtrc, chndtr, chndtrinc

from factoscope.core.types import Floats
from factoscope.factors.adequacy import sphericity_of
from factoscope.factors.matrices import degrees_of_freedom, with_diagonal
from factoscope.factors.pair_counts import pair_counts, tested_count, typical_count
from factoscope.tables.correlation import Correlation


def fit_statistics(
    correlation: Correlation, loadings: Floats, adjusted: tuple[float, float] | None = None
) -> dict[str, float]:
    """From orthogonal loadings. What needs degrees of freedom is NaN without them.

    `adjusted` holds the χ² of the model and that of unrelated items, in place of the likelihood's.
    """
    matrix, counts = correlation.matrix.to_numpy(), pair_counts(correlation)
    n_obs = correlation.n_obs if adjusted else tested_count(correlation)
    n_items, n_factors = loadings.shape
    model = with_diagonal(loadings @ loadings.T, 1.0)
    misfit = (counts * (matrix - model) ** 2).sum()
    signal = (counts * with_diagonal(matrix, 0.0) ** 2).sum()
    relative = np.linalg.solve(model, matrix)
    objective = max(np.trace(relative) - np.linalg.slogdet(relative)[1] - n_items, 0.0)
    multiplier = max(n_obs - 1 - (2 * n_items + 5) / 6 - 2 * n_factors / 3, 0.0)
    df, null_df = degrees_of_freedom(n_items, n_factors), degrees_of_freedom(n_items, 0)
    chi2, null = adjusted or (multiplier * objective, sphericity_of(correlation).statistic)
    statistics = {
        "rmsr": np.sqrt(misfit / (typical_count(correlation) * n_items * (n_items - 1))),
        "empirical_chi2": misfit,
        "fit_off_diagonal": 1 - misfit / signal if signal else np.nan,
        "objective": objective,
        "chi2": chi2,
        "df": df,
        **dict.fromkeys(("pvalue", "tli", "cfi", "rmsea", "rmsea_lower", "rmsea_upper", "bic"), np.nan),
    }
    if df > 0 and multiplier > 0 and not np.isnan(chi2):
        # As in psych, the likelihood's TLI gives both models the same multiplier.
        null_ratio = (null if adjusted else -np.linalg.slogdet(matrix)[1] * multiplier) / null_df
        excess = max(chi2 - df, 0.0)
        statistics |= {
            "pvalue": chdtrc(df, chi2),
            "tli": (null_ratio - chi2 / df) / (null_ratio - 1),
            "cfi": 1 - excess / max(null - null_df, excess) if excess else 1.0,
            "rmsea": np.sqrt(max(chi2 / (df * (n_obs - 1 if adjusted else n_obs)) - 1 / (n_obs - 1), 0.0)),
            "rmsea_lower": np.sqrt(noncentrality(chi2, df, 0.95) / (df * (n_obs - 1))),
            "rmsea_upper": np.sqrt(noncentrality(chi2, df, 0.05) / (df * (n_obs - 1))),
            "bic": chi2 - df * np.log(n_obs),
        }
    return {name: value if name == "df" else float(value) for name, value in statistics.items()}


def noncentrality(chi2: float, df: int, probability: float) -> float:
    """That under which `chi2` is the given quantile, or zero if none is small enough."""
    return float(chndtrinc(chi2, df, probability)) if chndtr(chi2, df, 0) > probability else 0.0
