"""Items joined to the factors that they load on. Places across are in points, and places down in items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from factoscope.core.types import Flags, Floats
from factoscope.messages import LANGUAGES, say
from factoscope.model.ordination import Ordination
from factoscope.plot import style
from factoscope.plot.charts import by_main_column, titled
from factoscope.plot.factor_charts import MOST_ITEMS, ranked_loadings
from factoscope.plot.scene import Axis, Dots, Key, Label, Layer, Lines, Scene, short_text, told_apart

_RADIUS, _FAN, _VALUE, _CROSS_VALUE, _ARCHES = 24, 95, 40, 46, 110
_HIGHER = 150
_LEAST_LINK = 0.2
_LETTER = 0.62 * style.LABEL_SIZE

Parts = Iterator[Layer | Label]


def diagram(model: Ordination, cutoff: float = 0.3, top: int = MOST_ITEMS) -> Scene:
    """Each loading is written on its item's line. A general factor stands alone, on the items' other side."""
    table, total = ranked_loadings(model, top)
    between = model.result_table("factor_correlations")
    links = np.eye(table.shape[1]) if between is None else between.to_numpy(copy=True)
    upper = model.result_table("second_order_loadings")
    upper = pd.DataFrame() if upper is None else upper
    # The correlations of factors that measure a higher one only follow from its paths.
    implied = table.columns.isin([*upper.index, *upper.columns])
    links[implied] = links[:, implied] = 0
    general = _general_factor(np.abs(table.to_numpy()) >= cutoff, np.abs(links) >= _LEAST_LINK)
    own = [at for at in range(table.shape[1]) if at != general and table.columns[at] not in upper]
    numbered = table.reset_index(drop=True).iloc[:, own]
    # Items that only the general factor holds come last.
    order = by_main_column(numbered).index.to_numpy()
    table = table.iloc[
        order[np.argsort(numbered.abs().max(axis=1).to_numpy()[order] < cutoff, kind="stable")]
    ]
    values, names, start = table.to_numpy(), table.index.tolist(), 4.0
    parts: list[Layer | Label] = []
    if general is not None:
        edge = 2 * _RADIUS + _FAN + _VALUE
        start = edge + 12 + _LETTER * max(len(short_text(name, each)) for name in names for each in LANGUAGES)
        parts += _general_side(values[:, general], table.columns[general], cutoff, edge)
        middle = (edge + start) / 2
        parts += [Label(middle, at, name, place="pinned") for at, name in enumerate(told_apart(names))]
    most = max(int((np.abs(values[:, own]) >= cutoff).sum(axis=1).max()) - 1, 0)
    elbow = start + _VALUE + _CROSS_VALUE * most
    across = elbow + _FAN + _RADIUS
    heights = (np.arange(len(own)) + 0.5) * len(table) / len(own) - 0.5
    parts += _paths(values[:, own], own, cutoff, (start, elbow, across), heights)
    if upper.size:
        # Before the circles, which hide the ends of its paths.
        parts += _higher_side(upper.reindex(table.columns[own], fill_value=0), across, heights)
    arches = list(_arches(links[np.ix_(own, own)], min(cutoff, _LEAST_LINK), across, heights))
    parts += [*arches, *_circles(across, heights, table.columns[own].tolist())]
    parts.append(
        Dots(np.column_stack([np.full(len(table), start), np.arange(len(table))]), style.INK, "square")
    )
    width = across + (_HIGHER + _RADIUS + 4 if upper.size else _ARCHES if arches else _RADIUS + 4)
    return Scene(
        titled(say("Factor diagram"), len(table), total),
        Axis("", (0, width), ()),
        Axis("", (len(table) - 0.5, -1), tuple(names) if general is None else ()),
        tuple(part for part in parts if not isinstance(part, Label)),
        tuple(part for part in parts if isinstance(part, Label)),
        (Key(say("Positive"), style.BLUE, "line"), Key(say("Negative"), style.RED, "line", hollow=True)),
        size=(width, max(19 * len(table), 62 * len(own), 120)),
    )


def _general_factor(salient: Flags, linked: Flags) -> int | None:
    """A factor linked to no other, that shares a third of the items, and several with each of two others."""
    shared = salient.T.astype(int) @ salient
    np.fill_diagonal(shared, 0)
    counts = salient[salient.sum(axis=1) > 1].sum(axis=0) * (linked.sum(axis=0) == 1)
    best = int(counts.argmax())
    return best if counts[best] >= len(salient) / 3 and (shared[best] >= 2).sum() >= 2 else None


def _general_side(loadings: Floats, name: object, cutoff: float, edge: float) -> Parts:
    middle = (len(loadings) - 1) / 2
    for item in np.flatnonzero(np.abs(loadings) >= cutoff):
        yield _link(np.array([(edge, item), (edge - _VALUE, item), (_RADIUS + 2, middle)]), loadings[item])
        yield _value_label(edge - _VALUE / 2, item - 0.4, loadings[item])
    yield from _circles(_RADIUS + 2, np.array([middle]), [name])


def _higher_side(loadings: pd.DataFrame, across: float, heights: Floats) -> Parts:
    places = np.array([heights[own != 0].mean() if own.any() else 0 for own in loadings.to_numpy().T])
    for below, higher in np.argwhere(loadings.to_numpy()):
        value, path = (
            loadings.iloc[below, higher],
            np.array([(across, heights[below]), (across + _HIGHER, places[higher])]),
        )
        yield _link(path, value)
        yield _value_label(across + _HIGHER / 2, path[:, 1].mean() - 0.6, value)
    yield from _circles(across + _HIGHER, places, loadings.columns.tolist())


def _paths(
    values: Floats, factors: list[int], cutoff: float, places: tuple[float, float, float], heights: Floats
) -> Parts:
    start, elbow, across = places
    for item, loadings in enumerate(values):
        salient = [at for at in np.argsort(-np.abs(loadings), kind="stable") if abs(loadings[at]) >= cutoff]
        for rank, at in enumerate(salient):
            path = np.array([(start, item), (elbow, item), (across, heights[at])])
            yield _link(path[1:] if rank else path, loadings[at])
            x = start + (_VALUE + _CROSS_VALUE * (rank - 0.5) if rank else _VALUE / 2)
            yield _value_label(x, item - 0.4, loadings[at], factors[at] + 1 if rank else None)


def _arches(links: Floats, cutoff: float, across: float, heights: Floats) -> Parts:
    for first, second in np.argwhere(np.triu(np.abs(links) >= max(cutoff, 1e-9), 1)):
        turn, bulge = np.linspace(0, np.pi, 41), _ARCHES - 6 - 60 / (second - first) ** 1.5
        middle, half = (heights[first] + heights[second]) / 2, (heights[second] - heights[first]) / 2
        arch = np.column_stack([across + bulge * np.sin(turn), middle - half * np.cos(turn)])
        yield _link(arch, links[first, second])
        yield _value_label(across + bulge - 16, middle, links[first, second])


def _circles(across: float, heights: Floats, names: list[object]) -> Parts:
    yield Dots(
        np.column_stack([np.full(len(names), across), heights]), style.INK, radius=_RADIUS, hollow=True
    )
    yield from (Label(across, y, name, place="pinned") for y, name in zip(heights, names, strict=True))


def _link(path: Floats, value: float) -> Lines:
    return Lines([path], style.BLUE if value > 0 else style.RED, 0.3 + 1.8 * value**2, dashed=value < 0)


def _value_label(x: float, y: float, value: float, factor: int | None = None) -> Label:
    """A second loading says which factor it is on."""
    text = say("{sign}{value:.2f}", sign="−" if value < 0 else "", value=abs(float(value)))
    text = text if factor is None else say("F{factor} {loading}", factor=factor, loading=text)
    return Label(x, y, text, style.readable(style.BLUE if value > 0 else style.RED), "pinned")
