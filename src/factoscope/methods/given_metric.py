"""The metric that a user gives to PCA, checked and lined up with the active columns."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import Label
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.layout import Layout

Metric: TypeAlias = ArrayLike | pd.Series | pd.DataFrame | Mapping[Label, float] | None


def read_metric(metric: Metric, declared: Layout, layout: Layout) -> Floats:
    """A vector or a matrix over `declared`'s active columns, cut down to those that `layout` kept."""
    if metric is None:
        return np.ones(len(layout.numeric))
    names = declared.names(declared.numeric)
    if isinstance(metric, dict):
        metric = pd.Series(metric)
    if (
        isinstance(metric, pd.Series | pd.DataFrame)
        and not isinstance(metric.index, pd.RangeIndex)
        and declared.named
    ):
        if absent := [name for name in names if any(name not in axis for axis in metric.axes)]:
            raise DataError(say("The metric has no entry for {names}.", names=listed(map(repr, absent))))
        metric = metric.loc[names] if metric.ndim == 1 else metric.loc[names, names]
    try:
        values = np.asarray(metric, float)
    except (TypeError, ValueError):
        raise DataError(
            say("The metric must be numbers: one for each active column, or a square matrix.")
        ) from None
    if values.shape not in ((len(names),), (len(names), len(names))):
        raise DataError(
            say(
                "The metric has shape {shape}, but there are {count} active columns.",
                shape=values.shape,
                count=len(names),
            )
        )
    diagonal = values if values.ndim == 1 else values.diagonal()
    if not (np.isfinite(values).all() and (diagonal > 0).all()):
        name = names[int(np.argmin(np.isfinite(np.atleast_2d(values)).all(axis=0) & (diagonal > 0)))]
        raise DataError(
            say("The metric must be finite and positive definite, and is not at column {name!r}.", name=name)
        )
    kept = np.searchsorted(declared.numeric, layout.numeric)
    if values.ndim == 1:
        return values[kept]
    unit = values / np.sqrt(np.outer(diagonal, diagonal))
    if np.abs(unit - unit.T).max() > 1e-8:
        raise DataError(say("The metric must be symmetric and positive definite, and it is not symmetric."))
    if np.linalg.eigvalsh(unit)[0] <= 1e-14 * len(unit):
        raise DataError(
            say("The metric must be positive definite, and it has a null or negative eigenvalue.")
        )
    return ((values + values.T) / 2)[np.ix_(kept, kept)]
