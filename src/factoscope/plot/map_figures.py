"""The public figures that show points on a plane."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factoscope.errors import require_choice
from factoscope.interpret import bootstrap
from factoscope.plot import cluster_charts, overlays, subjects
from factoscope.plot.arguments import is_colour, refuse_colour, show, show_map, view_of
from factoscope.plot.colouring import values_for
from factoscope.plot.maps import View, axis_positions
from factoscope.plot.observations import Observations, analysis_of, axis_count, raw_columns
from factoscope.tables.frames import open_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def rows(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    data: Any = None,
    language: str = "en",
    **options: Any,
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
    outline : around each group, a data "ellipse", a "confidence" ellipse of its mean, or its "hull".
    level : that of the ellipses, 0.95 by default.
    panels : whether each group has a panel of its own.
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
    chart = subjects.rows_map(seen, with_categories=color is None)
    return show_map(chart, axes, color, ax, language, options, seen)


def biplot(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    data: Any = None,
    scaling: str = "symmetric",
    language: str = "en",
    **options: Any,
) -> Figure:
    """Rows with columns or categories. The legend says how much the arrows are stretched. See `rows`.

    In CA, `scaling="rows"` puts the rows at the barycentres of the columns, and "columns" the reverse.
    """
    seen = Observations.of(model, data)
    chart = subjects.biplot_map(seen, scaling, axis_positions(axes, axis_count(seen.analysis)))
    return show_map(chart, axes, color, ax, language, options, seen)


def correlation_circle(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """Each numeric column as an arrow to its correlations with two axes. See `rows` for the options."""
    return show_map(subjects.circle_map(analysis_of(model)), axes, color, ax, language, options)


def columns(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """The columns as the method shows them: a correlation circle, CA's profiles, or MCA's categories."""
    return show_map(subjects.columns_map(analysis_of(model)), axes, color, ax, language, options)


def categories(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    supplementary: bool = True,
    language: str = "en",
    **options: Any,
) -> Figure:
    """The categories, each named with its variable. `color` may also be "variable". See `rows`."""
    chart = subjects.categories_map(analysis_of(model))
    chart = chart if supplementary else replace(chart, series=chart.series[:1])
    if isinstance(color, str) and color == "variable":
        color = subjects.by_variable(chart.series[0])
    return show_map(chart, axes, color, ax, language, options)


def eta2(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """Each variable's link with two axes: η² for a categorical one, and r² for a numeric one. See `rows`."""
    return show_map(subjects.associations_map(analysis_of(model)), axes, color, ax, language, options)


def groups(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """The groups of an MFA. See `rows` for the options."""
    return show_map(subjects.groups_map(analysis_of(model)), axes, color, ax, language, options)


def partial_axes(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """The first two axes of each group of an MFA analysed alone, on the correlation circle. See `rows`."""
    return show_map(subjects.partial_axes_map(analysis_of(model)), axes, color, ax, language, options)


def partial_rows(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    rows: Any = None,
    data: Any = None,
    title: str | None = None,
    language: str = "en",
) -> Figure:
    """Rows of an MFA as each group sees them. `rows` names them, or counts the most disputed ones."""
    refuse_colour(color, "group")
    return show([overlays.partial_scene(Observations.of(model, data), View(axes), rows)], ax, language, title)


def scatter(
    data: Any,
    x: Any,
    y: Any,
    color: Any = None,
    ax: Axes | None = None,
    *,
    language: str = "en",
    **options: Any,
) -> Figure:
    """Two raw columns of a table, each on a scale of its own. See `rows` for `color` and the options."""
    first, second = raw_columns(data, [x, y], "scatter")
    chart, kept = overlays.raw_map(first, second)
    if isinstance(color, str) and (color in open_frame(data).names or not is_colour(color)):
        (color,) = raw_columns(data, [color], "color")
    if color is not None and not isinstance(color, str):
        color = values_for(first.index, color).iloc[kept].set_axis(chart.series[0].index)
    return show_map(chart, (1, 2), color, ax, language, options)


def clusters(
    model: Any,
    axes: Any = (1, 2),
    color: Any = None,
    ax: Axes | None = None,
    *,
    data: Any = None,
    language: str = "en",
    **options: Any,
) -> Figure:
    """The rows coloured by cluster. See `rows` for the options."""
    seen = Observations.of(model, data)
    return show_map(cluster_charts.cluster_map(seen), axes, color, ax, language, options, seen)


def confidence_regions(
    model: Any,
    data: Any,
    axes: Any = (1, 2),
    ax: Axes | None = None,
    *,
    of: str | None = None,
    language: str = "en",
    **options: Any,
) -> Figure:
    """Bootstrap regions `of` the "columns" or the "categories".

    `data` is the result of `bootstrap`, or else the fitted table, which is then bootstrapped.
    """
    require_choice("of", of, (None, "columns", "categories"))
    analysis = analysis_of(model)
    stability = data if hasattr(type(data), "correlations") else bootstrap(analysis, data)
    return show([overlays.regions_scene(analysis, stability, view_of(axes, None, options), of)], ax, language)
