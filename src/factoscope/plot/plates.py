"""The figures that tell the story of a model, for a folder of pictures and for the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from factoscope.interpret import DimensionChoice
from factoscope.interpret.checks import is_factor_model
from factoscope.messages import say
from factoscope.model.axis_count import analyses_counts
from factoscope.plot import charts, cluster_charts, factor_charts, map_contents, overlays
from factoscope.plot.colouring import MOST_GROUPS, Grouping, grouping
from factoscope.plot.maps import Map, View
from factoscope.plot.observations import Observations, axis_count
from factoscope.plot.path_diagram import diagram
from factoscope.plot.planes import plane_scenes
from factoscope.plot.scene import Scene
from factoscope.plot.scree_plot import scree_plot

_WIDEST_MATRIX, _MOST_CELLS = 2_000, 1_000_000


@dataclass(frozen=True)
class Plate:
    """A figure, with the part of the story that it belongs to, and how to read it."""

    name: str
    section: str
    figure: Scene | Map
    caption: str = ""

    def scene(self) -> Scene:
        if isinstance(self.figure, Scene):
            return self.figure
        return plane_scenes(self.figure, View(outline=self.figure.outline))[0]


def standard_plates(seen: Observations, choice: DimensionChoice | None = None) -> Iterator[Plate]:
    model = seen.analysis
    if not axis_count(model):
        return
    caption = say(
        "Each bar gives its share of the inertia; each key, the number of axes that its rule keeps."
    )
    yield Plate("scree", "dimensions", scree_plot(model, choice=choice), caption)
    yield from _of_factors(model) if is_factor_model(model) else _of_columns(seen)
    if seen.cloud is not None and len(seen.cloud.index) and not analyses_counts(model):
        yield from _of_rows(seen)
    if hasattr(type(model), "groups_"):
        yield from _of_groups(seen)
    if seen.model is not model:
        yield from _of_clusters(seen)


def _of_factors(model: Any) -> Iterator[Plate]:
    yield Plate(
        "correlations",
        "adequacy",
        charts.correlation_map(model.correlation_),
        say("Items that go together are side by side."),
    )
    yield Plate(
        "loadings",
        "loadings",
        factor_charts.loading_map(model),
        say("Items are grouped by their main factor."),
    )
    yield Plate(
        "factor_diagram",
        "loadings",
        diagram(model),
        say("Loadings of 0.3 or more, and correlations between factors of 0.2 or more."),
    )


def _circle(model: Any) -> Plate:
    circle = map_contents.circle_map(model)
    caption = say(
        "Arrows that point the same way are correlated. The nearer its tip is to the circle, the better "
        "a column is shown."
    )
    return Plate("correlation_circle", "columns", replace(circle, color=circle.color or "cos2"), caption)


def _of_columns(seen: Observations) -> Iterator[Plate]:
    model = seen.analysis
    if analyses_counts(model):
        yield from _of_counts(seen)
    elif hasattr(model, "columns_") and len(model.columns_):
        yield _circle(model)
    if len(getattr(model, "categories_", ())):
        caption = say("Categories that lie together tend to be held by the same rows. Rare ones lie far out.")
        yield Plate("categories", "columns", map_contents.categories_map(model), caption)
        caption = say("The share of each axis's variance that each variable accounts for.")
        yield Plate("eta2", "columns", map_contents.associations_map(model), caption)
        if not len(getattr(model, "columns_", ())) and len(model.supplementary_columns_):
            yield _circle(model)
    for axis in range(1, min(axis_count(model), 2) + 1):
        yield Plate(f"contributions_{axis}", "columns", charts.contribution_bars(model, axis, top=15))
    if analyses_counts(model) and seen.are_fitted_rows:
        for axis in range(1, min(axis_count(model), 2) + 1):
            bars = charts.contribution_bars(model, axis, "rows", top=15)
            yield Plate(f"row_contributions_{axis}", "columns", bars)
    caption = say("The share of each point's distance to the centre that each axis shows.")
    yield Plate("cos2", "columns", charts.cos2_map(model, None, top=20), caption)
    if 3 <= len(model.active_columns_) <= _WIDEST_MATRIX and hasattr(model, "correlation_"):
        yield Plate(
            "correlations",
            "columns",
            charts.correlation_map(model.correlation_, top=30),
            say("Columns that go together are side by side."),
        )


def _of_counts(seen: Observations) -> Iterator[Plate]:
    model = seen.analysis
    if seen.cloud is None:
        yield Plate("columns", "columns", map_contents.columns_map(model))
        return
    caption = say(
        "A row and a column that lie in the same direction from the centre go together more often than "
        "chance would give."
    )
    yield Plate("biplot", "columns", map_contents.biplot_map(seen), caption)
    if seen.table is not None and seen.are_fitted_rows and model.n_rows_ * len(model.columns_) <= _MOST_CELLS:
        cells = model.cells(seen.table)
        caption = say(
            "Blue cells hold more than independence would give, and red ones less. Beyond ±2 is notable."
        )
        yield Plate("residuals", "columns", charts.residual_map(cells), caption)


def main_grouping(seen: Observations) -> Grouping | None:
    """By the supplementary variable that the first plane separates best, among those with few levels."""
    if not (names := seen.supplementary("categorical")):
        return None
    categories = seen.analysis.supplementary_categories_
    links = categories.eta2.iloc[:, :2].sum(axis=1)
    sizes = categories.index.get_level_values(0).value_counts()
    name = max((name for name in names if 1 < sizes[name] <= MOST_GROUPS), key=links.get, default=None)
    return None if name is None else grouping(name, seen.column(name))


def _of_rows(seen: Observations) -> Iterator[Plate]:
    model, colours = seen.analysis, main_grouping(seen)
    caption = say("Rows that lie together are alike.")
    yield Plate("rows", "rows", replace(map_contents.rows_map(seen), color=colours), caption)
    if not len(getattr(model, "columns_", ())) or hasattr(type(model), "groups_"):
        return
    caption = say("Rows that lie far in an arrow's direction are high in its column.")
    yield Plate("biplot", "rows", map_contents.biplot_map(seen), caption)
    if seen.positions is not None and len(model.columns_) > 1:
        strongest = model.columns_.index[
            charts.largest(model.columns_.contributions.iloc[:, 0].to_numpy(), 2)
        ]
        columns = [seen.column(name) for name in strongest if name in seen.frame.names]
        if (
            len(columns) == 2
            and all(column.dtype.kind in "fiu" for column in columns)
            and (columns[0] + columns[1]).notna().any()
        ):
            chart, kept = overlays.raw_map(*columns)
            colours = colours and colours.take(kept)
            yield Plate(
                "scatter",
                "rows",
                replace(chart, color=colours),
                say("The two columns that contribute most to the first axis."),
            )


def _of_groups(seen: Observations) -> Iterator[Plate]:
    model = seen.analysis
    yield Plate(
        "groups",
        "groups",
        map_contents.groups_map(model),
        say("A group near 1 on an axis has that axis as its own main dimension."),
    )
    yield Plate(
        "partial_axes",
        "groups",
        map_contents.partial_axes_map(model),
        say("The first two axes of each group analysed alone."),
    )
    if seen.cloud is not None:
        yield Plate(
            "partial_rows",
            "groups",
            overlays.partial_scene(seen, View()),
            say("The rows on which the groups disagree most."),
        )


def _of_clusters(seen: Observations) -> Iterator[Plate]:
    model = seen.model
    if seen.clusters is not None:
        caption = say("Clusters that overlap on this plane may lie apart on other axes.")
        yield Plate("clusters", "clusters", cluster_charts.cluster_map(seen), caption)
    if hasattr(model, "tree_"):
        caption = say("Branches take the colour of the cluster that most of their rows belong to.")
        yield Plate("dendrogram", "clusters", cluster_charts.tree_plot(model), caption)
    if model.n_clusters_ > 1:
        yield Plate("cluster_profiles", "clusters", cluster_charts.profile_map(model))
