"""The χ² test of a confirmatory model, and the indices that derive from it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chndtr

from factoscope.factors.confirmatory.least_squares import OrdinalSample
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.confirmatory.path_model import Implied
from factoscope.factors.matrices import unit_diagonal
from factoscope.factors.statistics import noncentrality

CLOSE_FIT = 0.05
APPROXIMATE = ("cfi", "tli", "rmsea", "rmsea_lower", "rmsea_upper", "rmsea_pvalue")


@dataclass(frozen=True)
class Test:
    """`misfit / scaling + shift` is referred to a χ² law of `df` degrees of freedom."""

    __test__ = False  # despite its name, for pytest

    misfit: float
    df: int
    scaling: float = 1.0
    shift: float = 0.0

    @property
    def chi2(self) -> float:
        """NaN if the scaling factor came out negative, as it can in small samples."""
        return max(self.misfit / self.scaling + self.shift, 0.0) if self.scaling > 0 else np.nan

    @property
    def pvalue(self) -> float:
        return float(chdtrc(self.df, self.chi2)) if self.df else np.nan


def shifted_test(misfit: float, df: int, mean: float, square: float) -> Test:
    """Give the mean and variance of a χ² to a misfit whose own are `mean` and twice `square`."""
    scaling = float(np.sqrt(square / df))
    return Test(misfit, df, scaling, df - mean / scaling)


def fit_indices(test: Test, baseline: Test, size: float, shifted: bool) -> dict[str, float]:
    """`size` is the mean of the groups'. Where χ² is only scaled, the indices still estimate the population's
    (Brosseau-Liard and Savalei); where it is `shifted` too, they come from it as it stands."""
    chi2, df = test.chi2, test.df
    unit, baseline_unit = (1.0, 1.0) if shifted else (test.scaling, baseline.scaling)
    excess, most = unit * (chi2 - df), baseline_unit * (baseline.chi2 - baseline.df)
    found = {"chi2": chi2, "df": df, "pvalue": test.pvalue}
    found |= dict.fromkeys(APPROXIMATE, np.nan)
    # A model without degrees of freedom fits any data, so no index says anything of it.
    if df and not np.isnan(chi2):
        step = unit / (df * size)
        found |= {
            "cfi": 1 - excess / max(most, excess) if excess > 0 else 1.0,
            "tli": 1 - excess / df / (most / baseline.df) if most > 0 else np.nan,
            "rmsea": float(np.sqrt(max(chi2 - df, 0) * step)),
            "rmsea_lower": float(np.sqrt(noncentrality(chi2, df, 0.95) * step)),
            "rmsea_upper": float(np.sqrt(noncentrality(chi2, df, 0.05) * step)),
            "rmsea_pvalue": float(1 - chndtr(chi2, df, CLOSE_FIT**2 / step)),
        }
    return found | {
        "srmr": np.nan,
        "chi2_unscaled": test.misfit,
        "scaling": test.scaling,
        "baseline_chi2": baseline.chi2,
        "baseline_df": baseline.df,
    }


def standardised_residual(sample: NormalSample | OrdinalSample, implied: Implied, means: bool) -> float:
    """The SRMR, over the variances and covariances, and over the `means` if the model has to fit them."""
    width = implied.n_items
    covariance, cells = implied.covariance[:width, :width], np.tril_indices(width)
    if isinstance(sample, OrdinalSample):
        return float(np.sqrt(np.mean((sample.correlation - unit_diagonal(covariance))[cells] ** 2)))
    deviations = np.sqrt(np.diag(sample.covariance))
    residuals = ((sample.covariance - covariance) / np.outer(deviations, deviations))[cells]
    if means:
        residuals = np.append(residuals, (sample.means - implied.means[:width]) / deviations)
    return float(np.sqrt(np.mean(residuals**2)))
