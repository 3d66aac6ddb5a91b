"""Bars and heat maps."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_choice
from factoscope.messages import LANGUAGES, say
from factoscope.model.ordination import Ordination
from factoscope.plot import style
from factoscope.plot.figure_options import AxisNumbers, CloudName
from factoscope.plot.maps import axis_positions
from factoscope.plot.scene import Axis, Boxes, Key, Label, Lines, Scale, Scene, segment, short_text

_LINE = 14  # the height of a bar or a cell, with its gap
_MOST_WRITTEN_CELLS = 320
MOST_LINES = 60


def result_table(model: Ordination, of: CloudName, name: Literal["contributions", "cos2"]) -> pd.DataFrame:
    """A table of the clouds that `of` names. The columns of an MCA are its categories."""
    require_choice("of", of, get_args(CloudName))
    held = model.clouds()
    both = of == "variables" or (of == "columns" and of not in held)
    clouds = [held[each] for each in (("columns", "categories") if both else (of,)) if each in held]
    if not clouds:
        raise DataError(f"This {type(model).__name__} holds no results for {of}.")
    if any(name not in cloud.measures for cloud in clouds):
        raise DataError(f"A {type(model).__name__} has no {name}. Use loadings.")
    tables = [cloud.measure(name) for cloud in clouds]
    if len(tables) == 1:
        return tables[0]
    return pd.concat([table.set_axis(table.index.to_flat_index()) for table in tables])


def correlations_of(model: Ordination) -> pd.DataFrame:
    if (matrix := model.result_table("correlations")) is None:
        raise DataError(f"This {type(model).__name__} keeps no correlations. Pass the table instead.")
    return matrix


def titled(title: str, shown: int, total: int) -> str:
    return (
        title
        if shown == total
        else say("{title} (top {shown:,} of {total:,})", title=title, shown=shown, total=total)
    )


def name_axis(names: Sequence[object], title: str = "", downward: bool = True) -> Axis:
    limits = (len(names) - 0.5, -0.5)
    return Axis(title, limits if downward else limits[::-1], tuple(names))


def largest(values: Floats, count: int) -> Integers:
    """The positions of the `count` largest values, the largest first."""
    if count < 1:
        raise DataError(f"top must be 1 or more, not {count!r}.")
    among = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return among[np.lexsort((among, -values[among]))]


def contribution_bars(
    model: Ordination,
    axes: AxisNumbers,
    of: CloudName = "variables",
    top: int = 20,
    colour: str | None = None,
) -> Scene:
    """On several axes, each counts by its eigenvalue, and has its own part of the bar."""
    table = result_table(model, of, "contributions")
    chosen = axis_positions(axes, len(model.kept_axes()))
    inertias = model.kept_axes().eigenvalues[chosen]
    parts = table.to_numpy()[:, chosen] * inertias / inertias.sum()
    order = largest(parts.sum(axis=1), top)
    ends, lines = np.cumsum(parts[order], axis=1), np.arange(len(order))
    colours = [colour or style.BLUE, "#56b4e9", *style.PALETTE[2:]] * len(chosen)
    bars = [
        Boxes(np.column_stack([end - part, lines - 0.36, end, lines + 0.36]), shade)
        for end, part, shade in zip(ends.T, parts[order].T, colours, strict=False)
    ]
    active = np.count_nonzero(model.fitted_rows().masses) if of == "rows" else len(table)
    average, names = 100 / active, table.columns[chosen]
    keys = [
        Key(name, shade, "square") for name, shade in zip(names, colours, strict=False) if len(chosen) > 1
    ]
    summed = " + ".join(names)
    title = (
        say("Rows' contributions to {axes}", axes=summed)
        if of == "rows"
        else say("Contributions to {axes}", axes=summed)
    )
    return Scene(
        titled(title, len(order), len(table)),
        Axis(say("Contribution (%)"), (0, 1.04 * max(ends.max(), average))),
        name_axis(table.index[order].tolist()),
        (*bars, Lines([segment(average, -0.5, average, len(order) - 0.5)], style.RED, 1.2, dashed=True)),
        keys=(*keys, Key(say("Average ({value:.3g}%)", value=average), style.RED, "line", hollow=True)),
        size=(280, max(_LINE * len(order), 90)),
        least_width=110,
    )


def heat_map(
    title: object, table: pd.DataFrame, scale: Scale, cutoff: float = 0.0, square: bool = False
) -> Scene:
    """Values are written in their cells where there is room, unless they are under `cutoff`."""
    values, (height, width) = table.to_numpy(float), table.shape
    down, across = np.nonzero(np.isfinite(values))
    shown = values[down, across]
    colours = style.shades((shown - scale.low) / (scale.high - scale.low), scale.stops)
    written = len(shown) <= _MOST_WRITTEN_CELLS and width <= 15
    heading = max(len(short_text(name, language)) for name in table.columns for language in LANGUAGES)
    roomy = 44 if square or heading > 10 else max(44, 6.5 * heading)
    cell = min(roomy, 470 / width) if written else min(20, max(400 / width, 11))
    line = cell if square else float(np.clip(240 / height, _LINE - 1, 24))
    inset = np.array([0.5 - 0.5 / cell, 0.5 - 0.5 / line])
    centres = np.column_stack([across, down])
    labels = [
        Label(
            x,
            y,
            _cell_text(value),
            style.WHITE if style.lightness(colour) < 0.53 else style.INK,
            "pinned",
            room=1,
        )
        for (x, y), value, colour in zip(centres, shown, colours, strict=True)
        if written and abs(value) >= cutoff
    ]
    return Scene(
        title,
        name_axis(table.columns.tolist(), downward=False),
        name_axis(table.index.tolist()),
        (Boxes(np.hstack([centres - inset, centres + inset]), colours),),
        tuple(labels),
        scale=scale,
        equal=square,
        size=(cell * width, line * height),
        least_width=min(cell, 25) * width,
    )


def _cell_text(value: float) -> str:
    sign = "−" if round(value, 2) < 0 else ""
    if abs(value) >= 10:
        return say("{sign}{value:.0f}", sign=sign, value=abs(float(value)))
    return say("{sign}{value:.2f}", sign=sign, value=abs(float(value)))


def cos2_map(model: Ordination, axes: Any, of: CloudName = "variables", top: int = 30) -> Scene:
    table, count = result_table(model, of, "cos2"), len(model.kept_axes())
    table = table.iloc[:, axis_positions(range(1, min(count, 10) + 1) if axes is None else axes, count)]
    shown = table.iloc[largest(np.nan_to_num(table.to_numpy().sum(axis=1)), top)]
    title = titled(say("Quality of representation"), len(shown), len(table))
    return heat_map(title, by_main_column(shown), Scale("cos²", 0, 1, style.BLUES))


def by_main_column(table: pd.DataFrame) -> pd.DataFrame:
    """Lines grouped by the column in which they are largest, so that blocks show."""
    sizes = np.nan_to_num(np.abs(table.to_numpy()))
    return table.iloc[np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))]


def correlation_map(matrix: pd.DataFrame, order: bool = True, top: int = MOST_LINES) -> Scene:
    """The lower triangle, with columns that go together side by side."""
    if len(matrix) < 2:
        raise DataError("A map of correlations needs at least two numeric columns.")
    kept = np.sort(largest(np.nansum(matrix.to_numpy() ** 2, axis=1), top))
    shown = matrix.iloc[kept, kept]
    if order and len(shown) > 2:
        leaves = _seriated(np.nan_to_num(np.abs(shown.to_numpy())))
        shown = shown.iloc[leaves, leaves]
    lower = shown.where(np.tri(len(shown), k=-1, dtype=bool)).iloc[1:, :-1]
    title = titled(say("Correlations"), len(shown), len(matrix))
    return heat_map(title, lower, Scale("r", -1, 1, style.DIVERGING), square=True)


def _seriated(likeness: Floats) -> Integers:
    """From the most correlated column, each next one is the most like the last few."""
    order, pull = [], likeness.sum(axis=1) * 1e-6
    for _ in likeness:
        order.append(int(pull.argmax()))
        pull = pull / 2 + likeness[order[-1]]
        pull[order] = -np.inf
    return np.array(order)


def residual_map(model: Ordination, data: TableLike | None, top: int = 30) -> Scene:
    """Which cells of a table of counts are fuller or emptier than independence would make them."""
    if (table := model.result_table("cell_residuals", data)) is None:
        raise DataError(
            "Residuals from independence need a CA that holds its rows, of a million cells at most; not this "
            f"{type(model).__name__}."
        )
    rows, columns = (np.sort(largest((table.to_numpy() ** 2).sum(axis=side), top)) for side in (1, 0))
    shown = table.iloc[rows, columns]
    reach = max(float(np.abs(shown.to_numpy()).max()), 3)
    title = titled(say("Departures from independence"), shown.size, table.size)
    return heat_map(title, shown, Scale(say("Pearson residual"), -reach, reach, style.DIVERGING))
