"""The lowest and the highest answer that items offer, and the values that lie beyond them."""

from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.factors.answer_sheet import AnswerSheet
from factoscope.messages import say
from factoscope.tables.sources import row_name

Limits: TypeAlias = tuple[float, float]

_MOST_STEPS = 11
_LEAST_SHARE = 0.7


def checked_limits(limits: object) -> Limits:
    ends = list(limits) if isinstance(limits, tuple | list | np.ndarray) else []
    if not (
        len(ends) == 2 and all(isinstance(end, Real) for end in ends) and -np.inf < ends[0] < ends[1] < np.inf
    ):
        raise DataError(
            say(
                "limits are the lowest and the highest answer, such as (1, 5), not {limits!r}.", limits=limits
            )
        )
    return float(ends[0]), float(ends[1])


def usual_limits(values: Floats) -> Limits:
    """The ends of a short run of whole numbers that holds most of the answers, or else the extremes.

    >>> usual_limits(np.array([1, 2, 2, 3, 4, 5, 5, -99.0]))
    (1.0, 5.0)
    """
    tally = pd.Series(values.ravel()).value_counts().sort_index()
    if tally.empty:
        raise DataError(say("These items hold no answer at all. Give other columns."))
    levels, counts = tally.index.to_numpy(), tally.to_numpy()
    # One step may go unused in a small sample, so it takes two to end the run.
    runs = np.cumsum(np.diff(levels, prepend=levels[0]) > 2)
    sizes = np.bincount(runs, counts)
    steps = levels[runs == sizes.argmax()]
    if (levels % 1).any() or not 0 < np.ptp(steps) < _MOST_STEPS or sizes.max() < _LEAST_SHARE * counts.sum():
        steps = levels
    return float(steps[0]), float(steps[-1])


def off_scale(values: Floats, limits: Limits) -> Flags:
    return (values < limits[0]) | (values > limits[1])


def refuse_off_scale(sheet: AnswerSheet, limits: Limits) -> None:
    if (beyond := off_scale(sheet.values, limits)).any():
        row, column = np.argwhere(beyond)[0]
        value = f"{sheet.values[row, column]:g}"
        raise DataError(
            say(
                "Item {name!r} holds {value} in row {row}, off the scale of {limit:g} to {limit_2:g}. If it "
                "stands for no answer, mark it as missing: --missing-values={value}, or "
                "data.replace({value}, numpy.nan). Otherwise, give wider limits.",
                name=sheet.names[column],
                value=value,
                row=row_name(sheet.labels, row),
                limit=limits[0],
                limit_2=limits[1],
            )
        )
