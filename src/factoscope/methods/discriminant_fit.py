"""From the moments of a table and its classes to the metric, the axes and the classifier."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import scipy.linalg
from numpy.typing import ArrayLike

from factoscope.aliases import Label
from factoscope.core.discriminant import best_shrinkage
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.frames import Levels

Priors: TypeAlias = Literal["equal"] | Mapping[Label, float] | ArrayLike | None
Shrinkage: TypeAlias = float | Literal["auto"] | None

_SINGULAR = 1e-10
_ADVICE = say("use shrinkage='auto' (--shrinkage auto)")


def discriminant_weighting(
    prepared: Prepared, between: Weighting, priors: Priors, shrinkage: Shrinkage
) -> Weighting:
    """`between` is the analysis of the class means.

    Its metric becomes the inverse of the pooled covariance.
    """
    layout, moments, active = prepared.layout, prepared.moments, prepared.layout.active
    names, levels, size = layout.names(layout.numeric), layout.levels[0], moments.size
    classes = layout.spans[3][: len(levels)]
    shares, cross = moments.mean[classes], moments.between(classes, active)
    if (lone := shares * moments.weight < 1.5 * (1 if moments.rows.repeats else 0)).any() or size < len(
        levels
    ) + 1:
        raise DataError(
            say(
                "Each class needs two rows or more, and these have one: {names}. Merge them with others, or "
                "leave them out.",
                names=listed(map(repr, np.array(levels, object)[lone])),
            )
        )
    means, inflation = cross / shares[:, None], size / (size - len(levels))
    pooled = (moments.between(active, active) - cross.T @ means) * inflation
    if (flat := pooled.diagonal() <= 1e-12 * moments.variance[active]).any():
        raise DataError(
            say(
                "These columns never vary within a class, so that they are codes of the classes: {names}. "
                "Leave them out.",
                names=listed(repr(names[at]) for at in np.flatnonzero(flat)),
            )
        )
    spread = np.sqrt(pooled.diagonal())
    correlations = pooled / np.outer(spread, spread)
    amount = _amount(shrinkage, correlations, size - len(levels))
    dependent = _dependent(correlations)
    if dependent and amount < 1e-9:
        if len(names) > size - len(levels):
            raise DataError(
                say(
                    "{count:,} columns are too many for {size:,.0f} rows in {count_2} classes. Keep fewer, "
                    "or {advice}.",
                    count=len(names),
                    size=size,
                    count_2=len(levels),
                    advice=_ADVICE,
                )
            )
        raise DataError(
            say(
                "Within the classes, these columns are combinations of the others: {names}. Leave them out, "
                "or {advice}.",
                names=listed(repr(names[at]) for at in dependent),
                advice=_ADVICE,
            )
        )
    shrunk = (1 - amount) * correlations + amount * np.eye(len(names))
    chosen = _priors(priors, levels, shares)
    shift, own = chosen @ means, np.sqrt(shares)[:, None] * means / spread
    details = {
        "means": means - shift,
        "pooled": shrunk * np.outer(spread, spread),
        "priors": chosen,
        "sizes": shares * size,
        "shrinkage": amount,
        # Wilks's test is of the classes as they were sampled, whatever the priors and the shrinkage.
        "sample_eigenvalues": None if dependent else _eigenvalues(own, correlations) * inflation,
    }
    # As in MASS, the origin is the mean of the classes under their priors.
    mean, covariance = moments.mean.copy(), moments.covariance.copy()
    mean[active] += shift
    covariance[np.ix_(layout.spans[3], active)] -= np.outer(mean[layout.spans[3]], shift)
    scale = between.scale.copy()
    scale[active] = spread
    return Weighting(
        scale,
        np.linalg.inv(shrunk),
        inflation,
        between.details | details,
        replace(moments, mean=mean, covariance=covariance),
        np.sqrt(chosen)[:, None] * (means - shift),
    )


def _eigenvalues(means: Floats, within: Floats) -> Floats:
    values = np.linalg.eigvalsh(means @ np.linalg.solve(within, means.T))
    return values[::-1][: min(len(means) - 1, len(within))].clip(0)


def _dependent(correlations: Floats) -> list[int]:
    _, order, rank, _ = scipy.linalg.lapack.dpstrf(correlations, tol=_SINGULAR)
    return sorted((order[rank:] - 1).tolist())


def _amount(shrinkage: Shrinkage, correlations: Floats, degrees: float) -> float:
    if shrinkage == "auto":
        return best_shrinkage(correlations, degrees)
    if shrinkage is not None and not (isinstance(shrinkage, Real) and 0 <= shrinkage <= 1):
        raise DataError(
            say(
                "shrinkage must be None, 'auto' or a number from 0 to 1, not {shrinkage!r}.",
                shrinkage=shrinkage,
            )
        )
    return float(shrinkage or 0)


def _priors(priors: Priors, levels: Levels, shares: Floats) -> Floats:
    if priors is None or (isinstance(priors, str) and priors == "equal"):
        return shares if priors is None else np.full(len(levels), 1 / len(levels))
    if isinstance(priors, Mapping | pd.Series):
        spelled = {str(name): value for name, value in priors.items()}
        priors = [spelled.get(str(level), np.nan) for level in levels]
    values = pd.to_numeric(np.ravel(priors), errors="coerce")
    if values.shape != shares.shape or not (values > 0).all():
        raise DataError(
            say(
                "priors must be 'equal', or a positive number for each of the classes {names}.",
                names=listed(map(repr, levels)),
            )
        )
    return values / values.sum()
