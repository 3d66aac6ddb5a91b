"""How many rows stand behind correlations that were computed pair by pair."""

import numpy as np

from factoscope.core.types import Floats
from factoscope.tables.correlation import Correlation

_FEW_GAPS = 0.95


def pair_counts(correlation: Correlation) -> Floats:
    if correlation.pair_counts is None:
        return np.full(correlation.matrix.shape, float(correlation.n_obs))
    return correlation.pair_counts.to_numpy()


def typical_count(correlation: Correlation) -> float:
    """The harmonic mean of the rows behind each correlation."""
    return float(1 / np.mean(1 / pair_counts(correlation)))


def tested_count(correlation: Correlation) -> float:
    """All the rows, as psych counts them, unless gaps take enough of them to mislead a test."""
    shared = typical_count(correlation)
    return correlation.n_obs if shared >= _FEW_GAPS * correlation.n_obs else shared
