"""Markers whose areas stand for weights, masses or other amounts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.plot import style
from factoscope.plot.density import MOST_DOTS
from factoscope.plot.maps import Map, Series
from factoscope.plot.scene import Key

WEIGHTS = {"weight": say("Weight"), "mass": say("Mass")}
_LEAST_RADIUS = 0.8


def sized(chart: Map, size: object) -> tuple[Map, list[Key]]:
    """The map with a radius for each marker, and the keys to them. All its series share one scale."""
    if size is None:
        return chart, []
    title: str
    if isinstance(size, str):
        require_choice("size", size, WEIGHTS)
        title, amounts = WEIGHTS[size], [_percent_weights(series) for series in chart.series]
    else:
        values = _given(chart.series[0], size)
        title = say("Size") if values.name is None else str(values.name)
        amounts = [values.to_numpy(float), *[None] * (len(chart.series) - 1)]
    known = [each for each in amounts if each is not None]
    if not known:
        raise DataError(f"These points have no {size}. Give size one number for each point, or leave it out.")
    if (count := sum(map(len, known))) > MOST_DOTS:
        raise DataError(f"Past {MOST_DOTS:,} points a map is a density, which has no size. Leave out size.")
    most = max(float(each.max()) for each in known)
    widest = float(np.interp(np.log10(count), (1.3, 2.5, 3.7), (10, 6.5, 4)))

    def radius(amount: Any) -> Any:
        return np.maximum(widest * np.sqrt(amount / most), _LEAST_RADIUS)

    def key(amount: float) -> Key:
        fields = {"title": title, "amount": amount}
        text = say("{title}: {amount:,.10g}%", **fields) if isinstance(size, str) else None
        return Key(text or say("{title}: {amount:,.10g}", **fields), style.FAINT, radius=radius(amount))

    series = [
        own if each is None else replace(own, radii=radius(each))
        for own, each in zip(chart.series, amounts, strict=True)
    ]
    power = 10 ** np.floor(np.log10(most))
    shown = power * max(step for step in (1, 2, 5) if step * power <= most * (1 + 1e-9))
    return replace(chart, series=tuple(series)), [key(shown), key(shown / 5)]


def _percent_weights(series: Series) -> Floats | None:
    if series.weights is None or series.look.shape == "arrow":
        return None
    return 100 * series.weights / series.weights.sum()


def _given(series: Series, size: object) -> pd.Series:
    if series.look.shape == "arrow":
        raise DataError("This map draws arrows, which have no size. Leave out size.")
    values = series.own_values(size, "size")
    amounts = values.to_numpy(float, na_value=np.nan) if values.dtype.kind in "fiub" else np.array([np.nan])
    if not (np.isfinite(amounts) & (amounts >= 0)).all() or not amounts.any():
        raise DataError("size must hold a number for each point, none negative or missing, and not all zero.")
    return values
