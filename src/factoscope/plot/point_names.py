"""Which points of a map are named, and which names come first."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from factoscope.core.types import Flags, Floats
from factoscope.plot import style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.maps import Look, Map, Series
from factoscope.plot.scene import Label

MOST_ARROWS, LEADING_ARROWS = 80, 30  # of more columns than the first, the second are arrows, and others dots
MOST_LABELS = 150
LATE_TIER = 3
FEW_ROWS, ROW_LABELS = 50, 8  # a crowd larger than the first has only the second labelled

Wish = bool | int | Flags | None  # all that fit or none, a count, these points, or the default
Ranked = tuple[tuple[int, float], Label]


def wishes(chart: Map, labels: object) -> list[Wish]:
    """The option `labels`, for each series. Beside rows, the others keep their names unless it lists some."""
    has_crowd = any(series.look.crowd for series in chart.series)
    spared = [has_crowd and not series.look.crowd for series in chart.series]
    if labels is None or isinstance(labels, int | np.integer):
        return [None if is_spared or labels is None else _count(labels) for is_spared in spared]
    listed = [np.zeros(len(series), bool) for series in chart.series]
    for found in chart.find(labels, "labels"):
        listed = [before | own for before, own in zip(listed, found, strict=True)]
    keeps = not any(own.any() for own, is_spared in zip(listed, spared, strict=True) if is_spared)
    return [None if is_spared and keeps else own for own, is_spared in zip(listed, spared, strict=True)]


def _count(labels: Any) -> int:
    return labels if isinstance(labels, bool) else int(labels)


def leading_labels(look: Look) -> int:
    """How many of a series' labels keep its tier. The others wait for the best of the other series."""
    return 3 * MOST_LABELS if look.shape == "arrow" else 6 if look.supplementary else 18


def quota(series: Series, chosen: Flags, wish: Wish) -> tuple[Flags, int, int]:
    """The points that may be named, the most to try, and how many a reader would expect to see named."""
    look, count = series.look, int(chosen.sum())
    if isinstance(wish, np.ndarray):
        return chosen & wish, 3 * MOST_LABELS, int((chosen & wish).sum())
    if wish is True:
        return chosen, 3 * MOST_LABELS, count
    if wish is not None:
        return chosen, int(wish), 0
    if look.crowd and count > FEW_ROWS:
        return chosen, ROW_LABELS, 0
    return (
        chosen,
        LEADING_ARROWS if look.shape == "arrow" and len(series) > MOST_ARROWS else MOST_LABELS,
        count,
    )


def ranked_labels(
    series: Series, xy: Floats, importance: Floats, among: Flags, most: int, colouring: Colouring | None
) -> Iterator[Ranked]:
    look = series.look
    ranked = np.flatnonzero(among)[largest(importance[among], most)] if most else np.empty(0, int)
    for rank, (position, name) in enumerate(zip(ranked, series.index[ranked].tolist(), strict=True)):
        colour = look.colour if colouring is None else style.MUTED if look.crowd else style.INK
        if isinstance(colouring, Grouping) and not look.crowd:
            colour = colouring.keys[colouring.codes[position]].colour
        label = Label(
            xy[position, 0],
            xy[position, 1],
            name,
            style.readable(colour),
            "outward" if look.shape == "arrow" else "beside",
            look.supplementary,
            radius=0.0 if series.radii is None else float(series.radii[position]),
        )
        tier = look.tier if rank < leading_labels(look) else max(look.tier, LATE_TIER)
        yield (tier, -importance[position]), label
