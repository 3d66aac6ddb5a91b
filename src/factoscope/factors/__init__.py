"""Questionnaires: screening, correlations, exploratory and confirmatory factor analysis, and scales."""

from factoscope.factors.adequacy import bartlett_sphericity, bartlett_variances, kmo, prune_by_kmo
from factoscope.factors.confirmatory.cfa import CFA
from factoscope.factors.confirmatory.measurement_invariance import invariance
from factoscope.factors.correlations import correlate
from factoscope.factors.factor_analysis import FactorAnalysis
from factoscope.factors.factor_congruence import congruence
from factoscope.factors.fit_by_count import compare_factor_counts
from factoscope.factors.general_factor import omega
from factoscope.factors.rotation import rotate
from factoscope.factors.scales import score_scales
from factoscope.factors.screening import screen
from factoscope.tables.correlation import Correlation

__all__ = [
    "CFA",
    "Correlation",
    "FactorAnalysis",
    "bartlett_sphericity",
    "bartlett_variances",
    "compare_factor_counts",
    "congruence",
    "correlate",
    "invariance",
    "kmo",
    "omega",
    "prune_by_kmo",
    "rotate",
    "score_scales",
    "screen",
]
