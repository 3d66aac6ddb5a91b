"""The figures that a model's account asks for, for a folder of pictures and for the report alike."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from factoscope.interpret.observations import Observations
from factoscope.model.account import Chart, merged
from factoscope.plot import charts, cluster_charts, factor_charts, map_contents, overlays
from factoscope.plot.colouring import Grouping, grouping
from factoscope.plot.maps import Map, View
from factoscope.plot.outlier_map import outlier_scene
from factoscope.plot.path_diagram import diagram
from factoscope.plot.planes import plane_scenes
from factoscope.plot.scene import Scene
from factoscope.plot.scree_plot import scree_plot

# From the observations and the chart's options. None means that the rows which it needs are not at hand.
Drawing = Callable[..., Scene | Map | None]


@dataclass(frozen=True)
class Plate:
    """A figure, with how to read it."""

    name: str
    figure: Scene | Map
    caption: str = ""

    def scene(self) -> Scene:
        if isinstance(self.figure, Scene):
            return self.figure
        return plane_scenes(self.figure, View(outline=self.figure.outline))[0]


def plates(wanted: Iterable[Chart], seen: Observations) -> Iterator[Plate]:
    for chart in wanted:
        if (figure := DRAWINGS[chart.drawing](seen, **chart.options)) is not None:
            yield Plate(chart.name, figure, chart.caption)


def standard_plates(seen: Observations) -> Iterator[Plate]:
    for section in merged(section for model in seen.models for section in model.sections(seen.table)):
        yield from plates(section.charts, seen)


def main_grouping(seen: Observations) -> Grouping | None:
    return None if (name := seen.main_variable) is None else grouping(name, seen.column(name))


def _with_rows(draw: Drawing) -> Drawing:
    return lambda seen, **options: draw(seen, **options) if seen.cloud else None


def _circle(seen: Observations) -> Map:
    circle = map_contents.circle_map(seen.analysis)
    return replace(circle, color=circle.color or "cos2")


def _contributions(seen: Observations, axes: int, of: charts.CloudName = "variables") -> Scene | None:
    if of == "rows" and not seen.are_fitted_rows:
        return None
    return charts.contribution_bars(seen.analysis, axes, of, top=15)


def _scatter(seen: Observations) -> Map | None:
    """The two columns that contribute most to the first axis."""
    cloud = seen.analysis.clouds()["columns"]
    if seen.positions is None or len(cloud) < 2:
        return None
    strongest = cloud.index[charts.largest(cloud.contributions.iloc[:, 0].to_numpy(), 2)]
    columns = [seen.column(name) for name in strongest if name in seen.frame.names]
    if len(columns) < 2 or any(column.dtype.kind not in "fiu" for column in columns):
        return None
    if not (columns[0] + columns[1]).notna().any():
        return None
    (chart, kept), colours = overlays.raw_map(*columns), main_grouping(seen)
    return replace(chart, color=colours and colours.take(kept))


DRAWINGS: dict[str, Drawing] = {
    "scree": lambda seen: scree_plot(seen.analysis),
    "correlation_circle": _circle,
    "columns": lambda seen: map_contents.columns_map(seen.analysis),
    "categories": lambda seen: map_contents.categories_map(seen.analysis),
    "eta2": lambda seen: map_contents.associations_map(seen.analysis),
    "contributions": _contributions,
    "cos2": lambda seen: charts.cos2_map(seen.analysis, None, top=20),
    "correlations": lambda seen, **options: charts.correlation_map(
        charts.correlations_of(seen.analysis), **options
    ),
    "residuals": lambda seen: charts.residual_map(seen.analysis, seen.table),
    "rows": _with_rows(lambda seen: replace(map_contents.rows_map(seen), color=main_grouping(seen))),
    "biplot": _with_rows(map_contents.biplot_map),
    "triplot": _with_rows(map_contents.triplot_map),
    "outliers": _with_rows(outlier_scene),
    "scatter": _with_rows(_scatter),
    "groups": lambda seen: map_contents.groups_map(seen.analysis),
    "partial_axes": lambda seen: map_contents.partial_axes_map(seen.analysis),
    "partial_rows": _with_rows(lambda seen: overlays.partial_scene(seen, View())),
    "loadings": lambda seen: factor_charts.loading_map(seen.analysis),
    "factor_diagram": lambda seen, **options: diagram(seen.analysis, **options),
    "clusters": _with_rows(cluster_charts.cluster_map),
    "dendrogram": lambda seen: cluster_charts.tree_plot(seen.model),
    "cluster_profiles": lambda seen: cluster_charts.profile_map(seen.model),
}
