"""Whether two samples give the same factors."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.errors import DataError, warn
from factoscope.messages import listed, say


@runtime_checkable
class HasLoadings(Protocol):
    @property
    def loadings_(self) -> pd.DataFrame: ...


def congruence(
    a: "HasLoadings | pd.DataFrame | ArrayLike", b: "HasLoadings | pd.DataFrame | ArrayLike"
) -> pd.DataFrame:
    """Tucker's coefficient between each factor of `a`, in the rows, and each of `b`, in the columns.

    Each is a fitted model or a table of loadings, whose items are matched by name. Whatever the sign, two
    factors are alike from 0.85 and may be taken as equal from 0.95 (Lorenzo-Seva and ten Berge, 2006).

    >>> congruence([[0.8], [0.7], [0.1]], [[0.7], [0.8], [0.0]]).round(2)
          0
    0  0.99
    """
    first, second = _loadings(a), _loadings(b)
    if any(isinstance(each.index, pd.RangeIndex) for each in (first, second)):
        if len(first) != len(second):
            raise DataError(
                say(
                    "The solutions have {count} and {count_2} items. Give the same ones, or name them.",
                    count=len(first),
                    count_2=len(second),
                )
            )
    elif not first.index.equals(second.index):
        shared = first.index.intersection(second.index, sort=False)
        if len(shared) < 2 or not (first.index.is_unique and second.index.is_unique):
            raise DataError(
                say("The solutions must share two items or more, each named once. Rename the items.")
            )
        if len(alone := first.index.symmetric_difference(second.index, sort=False)):
            warn([say("Left out, being in only one of the two solutions: {names}.", names=listed(alone))])
        first, second = first.loc[shared], second.loc[shared]
    left, right = ((each / np.sqrt((each**2).sum())).to_numpy() for each in (first, second))
    return pd.DataFrame(np.clip(left.T @ right, -1, 1), first.columns, second.columns)


def _loadings(solution: object) -> pd.DataFrame:
    try:
        table = pd.DataFrame(solution.loadings_ if isinstance(solution, HasLoadings) else solution).astype(
            float
        )
    except (TypeError, ValueError):
        raise DataError(
            say("congruence takes two fitted factor models, or two tables of loadings.")
        ) from None
    if table.empty or not np.isfinite(table.to_numpy()).all():
        raise DataError(say("The loadings must all be finite numbers. Fill in those that are blank."))
    return table
