"""The public figures that show points on a plane."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np

from factoscope.aliases import ColumnList, TableLike
from factoscope.choices import Language
from factoscope.errors import DataError, require_choice
from factoscope.interpret import bootstrap
from factoscope.interpret.bootstrap_intervals import Stability
from factoscope.interpret.observations import Observations, raw_columns
from factoscope.messages import listed
from factoscope.model.interface import Model
from factoscope.plot import cluster_charts, map_contents, overlays
from factoscope.plot.arguments import analysis_of, is_colour, refuse_colour, show, show_map, view_of
from factoscope.plot.colouring import values_for
from factoscope.plot.figure_options import (
    AxisNumbers,
    Colour,
    Data,
    MapOptions,
    Scaling,
)
from factoscope.plot.maps import Map, View, as_names, axis_positions
from factoscope.plot.trajectories import Ordering
from factoscope.tables.containers import open_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def rows(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    data: Data | None = None,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The rows on two axes; for a factor analysis, their scores. Every map takes these parameters.

    Parameters
    ----------
    axes : two of the kept axes, counted from 1.
    color : one value for each point, as groups or numbers; the name of a column of `data`; "cos2";
        "contribution"; or a plain colour.
    ax : a matplotlib `Axes` to draw on, in place of a new figure.
    data : the table that was fitted. A model that holds no rows places these on its axes.
    top, min_cos2 : only the points that contribute most, or are this well shown, stay in colour.
    labels : True for all that fit, False for none, a count of the most important, or a list of names.
        A variable's name stands for all its categories.
    outline : around each group, a data "ellipse", a "confidence" ellipse of its mean, or its "hull".
    level : that of the ellipses, 0.95 by default.
    panels : whether each group has a panel of its own.
    size : what the markers' areas stand for: "weight" or "mass", a column of `data`, or one number for each.
    join : the points to link, with arrowheads. True follows the table's order, within each group of colour
        or each variable. It may also be "rows" or "columns", a column of `data` that orders the rows, the
        variables whose categories to follow, or a list of points in their order.
    title : in place of the figure's own.
    language : "en" or "fr".

    Examples
    --------
    >>> import factoscope as fs
    >>> tracks = fs.read_table("examples/spotify.csv")
    >>> pca = fs.PCA(supplementary=["track_artist", "track_popularity"]).fit(tracks)
    >>> fs.plot.rows(pca, (1, 3), color=tracks["track_artist"], outline="confidence").axes[0].get_ylabel()
    'Dim 3 (14.4%)'
    """
    seen = Observations.of(model, data)
    chart = map_contents.rows_map(seen, with_categories=color is None)
    return show_map(chart, axes, color, ax, language, options, seen)


def biplot(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    data: Data | None = None,
    scaling: Scaling = "symmetric",
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """Rows with columns or categories. The legend says how much the arrows are stretched. See `rows`.

    In CA, `scaling="rows"` puts the rows at the barycentres of the columns, and "columns" the reverse.
    """
    seen = Observations.of(model, data)
    chart = map_contents.biplot_map(seen, scaling, axis_positions(axes, len(seen.analysis.kept_axes())))
    return show_map(chart, axes, color, ax, language, options, seen)


def triplot(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    data: Data | None = None,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The rows, the columns and the constraints of an RDA or a canonical CA. See `rows`."""
    seen = Observations.of(model, data)
    return show_map(map_contents.triplot_map(seen), axes, color, ax, language, options, seen)


def correlation_circle(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """Each numeric column as an arrow to its correlations with two axes. See `rows` for the options."""
    return show_map(map_contents.circle_map(analysis_of(model)), axes, color, ax, language, options)


def columns(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The columns as the method shows them: a correlation circle, CA's profiles, or MCA's categories."""
    return show_map(map_contents.columns_map(analysis_of(model)), axes, color, ax, language, options)


def categories(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    supplementary: bool | Collection[Hashable] = True,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The categories, each named with its variable. `color` may also be "variable". See `rows`.

    `supplementary` is whether to show the supplementary categories, or the variables whose own to show.
    """
    chart = _with_supplementary(map_contents.categories_map(analysis_of(model)), supplementary)
    if isinstance(color, str) and color == "variable":
        color = map_contents.by_variable(chart.series[0])
    return show_map(chart, axes, color, ax, language, options)


def _with_supplementary(chart: Map, wanted: ColumnList) -> Map:
    if isinstance(wanted, bool | np.bool_) and wanted:
        return chart
    names = [] if wanted is None or isinstance(wanted, bool | np.bool_) else as_names(wanted, "supplementary")
    known = [name for series in chart.series if series.look.supplementary for name in series.variables()]
    if absent := [name for name in names if name not in known]:
        held = listed(map(repr, dict.fromkeys(filter(None, known)))) or "none"
        raise DataError(
            f"supplementary names {listed(map(repr, absent))}, but the model's supplementary categorical "
            f"variables are: {held}. To add one, name it in the model's own supplementary= and fit again."
        )
    series = [
        each.take(np.array([name in names for name in each.variables()])) if each.look.supplementary else each
        for each in chart.series
    ]
    if not any(series):
        raise DataError("This model has only supplementary categories. Leave out supplementary.")
    return replace(chart, series=tuple(filter(len, series)))


def eta2(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """Each variable's link with two axes: η² for a categorical one, and r² for a numeric one. See `rows`."""
    return show_map(map_contents.associations_map(analysis_of(model)), axes, color, ax, language, options)


def groups(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The groups of an MFA. See `rows` for the options."""
    return show_map(map_contents.groups_map(analysis_of(model)), axes, color, ax, language, options)


def partial_axes(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The first two axes of each group of an MFA analysed alone, on the correlation circle. See `rows`."""
    return show_map(map_contents.partial_axes_map(analysis_of(model)), axes, color, ax, language, options)


def partial_rows(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    rows: int | Collection[Hashable] | None = None,
    data: Data | None = None,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """Rows of an MFA as each group sees them. `rows` names them, or counts the most disputed ones."""
    refuse_colour(color, "group")
    return show([overlays.partial_scene(Observations.of(model, data), View(axes), rows)], ax, language, title)


def scatter(
    data: TableLike,
    x: Hashable,
    y: Hashable,
    color: Colour = None,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """Two raw columns of a table, each on a scale of its own. See `rows` for `color` and the options."""
    first, second = raw_columns(data, [x, y], "scatter")
    chart, kept = overlays.raw_map(first, second)
    if isinstance(color, str) and (color in open_frame(data).names or not is_colour(color)):
        (color,) = raw_columns(data, [color], "color")
    if color is not None and not isinstance(color, str):
        color = values_for(first.index, color).iloc[kept].set_axis(chart.series[0].index)
    if (size := options.get("size")) is not None:
        amounts = raw_columns(data, [size], "size")[0] if isinstance(size, str) else size
        options["size"] = values_for(first.index, amounts, "size").iloc[kept].set_axis(chart.series[0].index)
    if isinstance(join := options.get("join"), str) and join != "rows":
        order = raw_columns(data, [join], "join")[0].iloc[kept].set_axis(chart.series[0].index)
        options["join"] = Ordering(order)  # type: ignore[typeddict-item]
    return show_map(chart, (1, 2), color, ax, language, options)


def clusters(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: Colour = None,
    ax: Axes | None = None,
    *,
    data: Data | None = None,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """The rows coloured by cluster, with outlines unless `outline=None`. See `rows` for the options."""
    seen = Observations.of(model, data)
    chart = cluster_charts.cluster_map(seen)
    options.setdefault("outline", chart.outline if color is None else None)
    return show_map(chart, axes, color, ax, language, options, seen)


def confidence_regions(
    model: Model,
    data: TableLike | Stability,
    axes: AxisNumbers = (1, 2),
    ax: Axes | None = None,
    *,
    of: Literal["columns", "categories"] | None = None,
    language: Language = "en",
    **options: Unpack[MapOptions],
) -> Figure:
    """Bootstrap regions `of` the "columns" or the "categories".

    `data` is the result of `bootstrap`, or else the fitted table, which is then bootstrapped.
    """
    require_choice("of", of, (None, "columns", "categories"))
    analysis = analysis_of(model)
    stability = data if isinstance(data, Stability) else bootstrap(analysis, data)
    view = view_of(axes, None, options)
    return show([overlays.regions_scene(analysis, stability, view, of)], ax, language)
