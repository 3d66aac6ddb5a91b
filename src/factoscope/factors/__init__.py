"""Exploratory factor analysis: correlations, adequacy, extraction, rotation, scores and scales."""

from factoscope.factors.adequacy import bartlett_sphericity, bartlett_variances, kmo, prune_by_kmo
from factoscope.factors.correlations import correlate
from factoscope.factors.factor_analysis import FactorAnalysis
from factoscope.factors.rotation import rotate
from factoscope.tables.correlation import Correlation

__all__ = [
    "Correlation",
    "FactorAnalysis",
    "bartlett_sphericity",
    "bartlett_variances",
    "correlate",
    "kmo",
    "prune_by_kmo",
    "rotate",
]
