"""How well each factor of a confirmatory model is measured by its items."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from factoscope.core.types import Floats
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.polychoric import LARGEST_CORRELATION, bivariate_normal


def composite_reliability(
    specification: Specification, effects: Floats, correlation: Floats, cuts: list[Floats] | None
) -> pd.DataFrame:
    """From the factors' standardised total `effects` on the items, and the items' implied `correlation`.

    The reliability is the share that a factor has in the variance of the sum of its standardised items. With
    `cuts`, it is that of the sum of the answers, and not of the variables behind them (Green and Yang, 2009).
    """
    n_items, rows = len(correlation), []
    for factor, effect in enumerate(effects.T):
        own = np.flatnonzero(effect)
        loadings = effect[own]
        # A group factor may set items against one another, and their keys then say which way they count.
        general = np.abs(effects[own]).sum(axis=0).argmax() if specification.orthogonal else factor
        signs = np.where(effects[own, general] < 0, -1, 1)
        common, whole = np.outer(loadings, loadings), correlation[np.ix_(own, own)]
        if cuts is not None:
            common, whole = (_answer_covariances(each, [cuts[at] for at in own]) for each in (common, whole))
        direct = np.flatnonzero(specification.keys[n_items:, factor])
        share = signs @ common @ signs / (signs @ whole @ signs) if len(own) > 1 else np.nan
        rows.append((len(own), share, np.nan if len(direct) else np.mean(loadings**2)))
    return pd.DataFrame(rows, specification.factors, ["n_items", "composite_reliability", "average_variance"])


def _answer_covariances(latent: Floats, cuts: list[Floats]) -> Floats:
    """Those of answers numbered 0, 1, 2, …, when the normal variables behind them correlate as `latent`."""
    owners, every = np.repeat(np.arange(len(cuts)), [len(own) for own in cuts]), np.concatenate(cuts)
    between = latent[np.ix_(owners, owners)]
    joint = bivariate_normal(
        every[:, None], every, np.clip(between, -LARGEST_CORRELATION, LARGEST_CORRELATION)
    )
    joint = np.where(between > 1 - 1e-9, ndtr(np.minimum.outer(every, every)), joint)
    sums = np.eye(len(cuts))[owners]
    return np.asarray(sums.T @ (joint - np.outer(ndtr(every), ndtr(every))) @ sums)
