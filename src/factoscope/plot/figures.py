"""The public bars, heat maps and diagrams, and the set of figures that a report shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from factoscope.aliases import TableLike
from factoscope.choices import Language
from factoscope.interpret.observations import Observations, raw_columns
from factoscope.model.interface import Model
from factoscope.plot import charts, cluster_charts, factor_charts
from factoscope.plot.arguments import analysis_of, one_colour, refuse_colour, show
from factoscope.plot.figure_options import (
    AxisNumbers,
    CloudName,
    Data,
    PlainColour,
)
from factoscope.plot.outlier_map import outlier_scene
from factoscope.plot.path_diagram import diagram
from factoscope.plot.plates import standard_plates
from factoscope.plot.scree_plot import Rules, scree_plot
from factoscope.tables.containers import open_frame
from factoscope.tables.correlation import Correlation
from factoscope.tables.frames import Kind

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def scree(
    model: Model,
    axes: AxisNumbers | None = None,
    color: PlainColour = None,
    ax: Axes | None = None,
    *,
    top: int = 12,
    rules: Rules = "main",
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """The first `top` eigenvalues, against what chance would give. `axes` is not used.

    `rules="all"` draws the cut-off of every rule of `choose_dimensions`.

    >>> import factoscope as fs
    >>> pca = fs.PCA().fit(fs.read_table("examples/maternal.csv"))
    >>> fs.plot.scree(pca).axes[0].get_title()
    'Eigenvalues'
    """
    return show(
        [scree_plot(analysis_of(model), top, colour=one_colour(color), rules=rules)], ax, language, title
    )


def contributions(
    model: Model,
    axes: AxisNumbers = (1, 2),
    color: PlainColour = None,
    ax: Axes | None = None,
    *,
    of: CloudName = "variables",
    top: int = 20,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """The `top` contributions to one axis or several, against the average.

    `of` is "variables" (the active columns and categories), "columns", "categories", "rows" or "groups".
    """
    return show(
        [charts.contribution_bars(analysis_of(model), axes, of, top, one_colour(color))], ax, language, title
    )


def cos2(
    model: Model,
    axes: AxisNumbers | None = None,
    color: PlainColour = None,
    ax: Axes | None = None,
    *,
    of: CloudName = "variables",
    top: int = 30,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """A heat map of cos², on all the kept axes by default. `of` and `top` are as in `contributions`."""
    refuse_colour(color, "cos2")
    return show([charts.cos2_map(analysis_of(model), axes, of, top)], ax, language, title)


def correlations(
    source: Model | Data,
    *,
    ax: Axes | None = None,
    order: bool = True,
    top: int = charts.MOST_LINES,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """A heat map of the correlations of a PCA, a factor analysis, a `Correlation` or a table's numbers.

    `order` puts columns that go together side by side. Of many, the `top` most correlated are shown.
    """
    return show([charts.correlation_map(_correlations(source), order, top)], ax, language, title)


def residuals(
    model: Model,
    data: TableLike,
    *,
    ax: Axes | None = None,
    top: int = 30,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """A heat map of the Pearson residuals of the table that a CA was fitted on."""
    return show([charts.residual_map(analysis_of(model), data, top)], ax, language, title)


def loadings(
    model: Model,
    *,
    ax: Axes | None = None,
    cutoff: float = 0.0,
    top: int = 100,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """A heat map of the loadings, with items grouped by factor. Those under `cutoff` are not written."""
    return show([factor_charts.loading_map(analysis_of(model), cutoff, top)], ax, language, title)


def factor_diagram(
    model: Model,
    *,
    ax: Axes | None = None,
    cutoff: float = 0.3,
    top: int = 100,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """Items joined to the factors on which they load `cutoff` or more, with the factors' correlations."""
    return show([diagram(analysis_of(model), cutoff, top)], ax, language, title)


def dendrogram(
    model: Model,
    *,
    ax: Axes | None = None,
    top: int = 60,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """The last `top` branches of an HCPC's tree, with its cut and the inertia that each split gains."""
    return show([cluster_charts.tree_plot(model, top)], ax, language, title)


def cluster_profiles(
    model: Model,
    *,
    ax: Axes | None = None,
    top: int = 30,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """A heat map of each cluster's gap to the overall mean, on the `top` variables that differ most."""
    return show([cluster_charts.profile_map(model, top)], ax, language, title)


def outliers(
    model: Model,
    ax: Axes | None = None,
    *,
    data: Data | None = None,
    title: str | None = None,
    language: Language = "en",
) -> Figure:
    """The outlier map: each row's distance along the axes against that from them, with the cut-offs."""
    return show([outlier_scene(Observations.of(model, data))], ax, language, title)


def standard_figures(model: Model, data: Data | None = None, language: Language = "en") -> dict[str, Figure]:
    """The figures of the report, by name. With `data`, rows take the colours of a supplementary column.

    >>> import factoscope as fs
    >>> list(fs.plot.standard_figures(fs.CA().fit([[9, 2, 1], [3, 8, 2], [1, 3, 7]])))
    ['scree', 'biplot', 'contributions_1', 'contributions_2', ..., 'cos2']
    """
    return {
        plate.name: show([plate.scene()], None, language)
        for plate in standard_plates(Observations.of(model, data))
    }


def _correlations(source: Model | Data) -> pd.DataFrame:
    if isinstance(source, Correlation):
        return source.matrix
    if isinstance(source, Model):
        return charts.correlations_of(analysis_of(source))
    from factoscope.factors import correlate

    frame = open_frame(source)
    names = frame.names[frame.kinds <= Kind.FLAG].tolist()
    return correlate(
        pd.concat(raw_columns(source, names, "correlations"), axis=1) if names else source
    ).matrix
