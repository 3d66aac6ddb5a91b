"""The scale of each factor: its items, and how consistently their sum measures it."""

import numpy as np
import pandas as pd
from scipy.special import fdtri

from factoscope.core.types import Floats
from factoscope.factors.extraction import MAX_ITER, TOLERANCE, minimum_residual
from factoscope.factors.matrices import smoothed, unit_diagonal
from factoscope.factors.rotation import Rotation


def cronbach_alpha(covariance: Floats) -> float:
    return float(_alpha(len(covariance), np.trace(covariance), np.asarray(covariance.sum() or np.nan)))


def feldt_interval(alpha: float, n_items: int, n_obs: float) -> tuple[float, float]:
    """The 95% interval of α, from the F law of its mean squares (Feldt, 1965)."""
    lower, upper = 1 - (1 - alpha) * fdtri(n_obs - 1, (n_obs - 1) * (n_items - 1), [0.975, 0.025])
    return float(lower), float(upper)


def item_statistics(covariance: Floats) -> tuple[Floats, Floats]:
    """Each item's correlation with the sum of the others, and their α without it."""
    own, shared = np.diag(covariance), covariance.sum(axis=0)
    rest = covariance.sum() - 2 * shared + own
    rest = np.where(rest > 1e-12 * own, rest, np.nan)
    return (shared - own) / np.sqrt(own * rest), _alpha(len(own) - 1, own.sum() - own, rest)


def mcdonald_omega(correlation: Floats) -> float:
    """The share of the standardised sum's variance that is not unique, under one factor. Needs 3 items."""
    if len(correlation) < 3:
        return np.nan
    matrix = smoothed(correlation)
    loadings = minimum_residual(matrix, 1, MAX_ITER, TOLERANCE).loadings
    return float(1 - (1 - loadings**2).sum() / matrix.sum())


def build_scales(
    rotation: Rotation, covariance: Floats, pearson: Floats, keys: Floats
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of the scales, and one of their items. `keys` are as `scale_keys` gives them."""
    pattern, names = rotation.loadings.to_numpy(), rotation.loadings.index
    scales, items = [], []
    for at, factor in enumerate(rotation.loadings.columns):
        members = np.flatnonzero(keys[:, at])
        loadings, key = pattern[members, at], keys[members, at]
        block, signs = np.ix_(members, members), np.outer(key, key)
        keyed = covariance[block] * signs
        scales.append(
            {
                "items": names[members].tolist(),
                "reversed": names[members[key < 0]].tolist(),
                "n_items": len(members),
                "alpha": cronbach_alpha(keyed),
                "alpha_standardized": cronbach_alpha(unit_diagonal(keyed)),
                "omega": mcdonald_omega(pearson[block] * signs),
            }
        )
        item_rest, dropped = item_statistics(keyed)
        columns = {
            "factor": factor,
            "loading": loadings,
            "reversed": key < 0,
            "item_rest_correlation": item_rest,
            "alpha_if_dropped": dropped,
        }
        items.append(pd.DataFrame(columns, names[members]))
    return pd.DataFrame(scales, rotation.loadings.columns), pd.concat(items)


def scale_means(answers: pd.DataFrame, scales: pd.DataFrame, limits: Floats) -> pd.DataFrame:
    """`limits` holds each item's lowest answer in its first row, and its highest in the second."""
    means = {}
    for factor, scale in scales.iterrows():
        members = answers.columns.isin(scale["items"])
        own, (lowest, highest) = answers.loc[:, members], limits[:, members]
        turned = lowest.min() + highest.max() - own if members.any() else own
        keyed = np.where(own.columns.isin(scale["reversed"]), turned, own)
        means[factor] = pd.DataFrame(keyed, dtype=float).mean(axis=1).to_numpy()
    return pd.DataFrame(means, answers.index)


def _alpha(count: int, item_variances: Floats, total_variance: Floats) -> Floats:
    return (
        count / (count - 1) * (1 - item_variances / total_variance) if count > 1 else np.nan * total_variance
    )
