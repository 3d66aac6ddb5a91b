"""What each map holds, from a model's clouds."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from factoscope.aliases import Label, TableLike
from factoscope.errors import DataError, require_choice
from factoscope.interpret.observations import Observations
from factoscope.messages import say
from factoscope.model.clouds import CategoryCloud, Cloud, GroupCloud
from factoscope.model.ordination import Ordination
from factoscope.plot import style
from factoscope.plot.colouring import Grouping, grouping
from factoscope.plot.figure_options import Colour
from factoscope.plot.maps import Look, Map, Series

ROWS = Look(style.BLUE, tier=4, crowd=True)
COLUMNS = Look(style.BLUE, "arrow", tier=0)
CATEGORIES = Look(style.RED, "triangle")
PROFILES = Look(style.BLUE)
VARIABLES = Look(style.BLUE, "square")
BARYCENTRES = Look(style.PURPLE, "diamond", tier=2, supplementary=True)

_MOST_COLOURED_VARIABLES = 10


def map_of(
    model: Ordination, title: str, series: list[Series | None], frame: str = "free", color: Colour = None
) -> Map:
    axes = model.kept_axes()
    if not (present := tuple(each for each in series if each)):
        raise DataError(f"This {type(model).__name__} has no points for the figure {str(title)!r}.")
    return Map(title, tuple(map(axes.title, range(len(axes)))), 100 * axes.shares, present, frame, color)


def series_of(cloud: Cloud | None, look: Look, as_links: bool = False) -> Series | None:
    if not cloud:
        return None
    shapes = "masses" in cloud.measures and not look.supplementary and cloud.masses.any()
    links = cloud.links() if as_links and cloud.kind == "variables" else None
    return Series(
        cloud.index.name if cloud.kind == "profiles" and cloud.index.name else cloud.role.title,
        cloud.index,
        cloud.points.coordinates if links is None else links,
        look,
        cloud.cos2.to_numpy() if "cos2" in cloud.measures else None,
        cloud.contributions.to_numpy() if shapes else None,
        cloud.masses.to_numpy() if shapes else None,
    )


def _with_passive(series: Series | None, title: str) -> list[Series | None]:
    """Points of no mass shape nothing, so they are told apart as supplementary."""
    if series is None or series.weights is None or series.weights.all():
        return [series]
    passive = series.weights == 0
    look = replace(series.look.as_supplementary(), crowd=bool(series.look.crowd and passive.sum() > 20))
    extra = replace(series.take(passive), title=title, look=look, contributions=None, weights=None)
    return [replace(series.take(~passive), whole=(series.index, ~passive)), extra]


def row_series(seen: Observations, colour: str = style.BLUE) -> list[Series | None]:
    named = seen.rows.kind == "profiles" and len(seen.rows) <= 150
    rows = series_of(seen.rows, replace(PROFILES if named else ROWS, colour=colour))
    rows = rows and replace(rows, title=rows.title if named else say("Rows"), side="rows")
    return _with_passive(rows, say("Supplementary rows"))


def column_series(model: Ordination, as_links: bool = False, colour: str = style.BLUE) -> list[Series | None]:
    """The active columns, or None, and then the others of their kind. `as_links` asks for correlations."""
    are_profiles = model.row_kind == "profiles" and not as_links
    kinds = ("profiles",) if are_profiles else ("variables", "loadings")
    look = CATEGORIES if are_profiles else replace(COLUMNS, colour=colour)
    clouds = {
        name: cloud
        for name, cloud in model.clouds().items()
        if cloud.kind in kinds and cloud.role.side == "columns"
    }
    active = series_of(clouds.pop("columns", None), look, as_links)
    return [active, *(series_of(cloud, look.as_supplementary(), as_links) for cloud in clouds.values())]


def category_series(model: Ordination) -> list[Series | None]:
    clouds = model.clouds()
    active = series_of(clouds.get("categories"), CATEGORIES)
    extra = series_of(clouds.get("supplementary_categories"), BARYCENTRES)
    if extra and len(variables := extra.index.unique(0)) == 1 and not active:
        # With a single variable on the map, the legend names it once.
        names = [key[1] if isinstance(key[1], str) else key for key in extra.index]
        index = pd.Index(names, object, tupleize_cols=False)
        extra = replace(extra, title=variables[0], index=index, variable=variables[0])
    return [*_with_passive(active, say("Passive categories")), extra]


def rows_map(seen: Observations, with_categories: bool = False) -> Map:
    model = seen.analysis
    categories = model.clouds().get("supplementary_categories")
    among_rows = with_categories and isinstance(categories, CategoryCloud) and categories.at_means
    title = say("Map of the rows") if seen.rows.kind == "observations" else seen.rows.role.title
    return map_of(model, title, [*row_series(seen), *(category_series(model)[-1:] if among_rows else [])])


def circle_map(model: Ordination) -> Map:
    series, columns = column_series(model, as_links=True), model.clouds().get("columns")
    if model.row_kind == "profiles" and not any(series):
        raise DataError("The columns of a CA are profiles, which have no correlation circle. Use biplot.")
    if columns and columns.kind == "loadings":
        # Loadings on correlated factors are no correlations, and can pass the circle.
        is_oblique = not np.allclose(np.asarray(columns.links()), columns.points.coordinates)
        return map_of(model, say("Loadings"), series, "free" if is_oblique else "circle")
    chart = map_of(model, say("Correlation circle"), series, "circle")
    return replace(chart, color=by_group(model, chart.series[0]))


def columns_map(model: Ordination) -> Map:
    if model.row_kind == "profiles":
        return map_of(model, say("Columns"), column_series(model))
    return (
        categories_map(model)
        if "categories" in model.clouds() and "columns" not in model.clouds()
        else circle_map(model)
    )


def categories_map(model: Ordination) -> Map:
    if model.row_kind == "profiles" and "supplementary_categories" not in model.clouds():
        return biplot_map(Observations(model))
    chart = map_of(model, say("Categories"), category_series(model))
    first = chart.series[0]
    if first.look.supplementary:
        title = (
            say("Categories of {name}", name=str(first.title)) if first.index.nlevels == 1 else first.title
        )
        return replace(chart, title=title)
    few = len(first.index.unique(0)) <= _MOST_COLOURED_VARIABLES
    return replace(chart, color=by_group(model, first) or (by_variable(first) if few else None))


def biplot_map(seen: Observations, scaling: str = "symmetric", axes: Any = slice(2)) -> Map:
    require_choice("scaling", scaling, ("symmetric", "rows", "columns"))
    model = seen.analysis
    if model.row_kind == "profiles":
        rows, columns = row_series(seen), column_series(model)
        roots = np.sqrt(model.kept_axes().eigenvalues)

        def standard(cloud: list[Series | None]) -> list[Series | None]:
            return [each and replace(each, coordinates=each.coordinates / roots) for each in cloud]

        title, series = {
            "symmetric": (say("Rows and columns"), rows + columns),
            "rows": (say("Rows at the barycentres of the columns"), rows + standard(columns)),
            "columns": (say("Columns at the barycentres of the rows"), standard(rows) + columns),
        }[scaling]
        return map_of(model, title, series)
    rows = row_series(seen, style.SLATE)
    # Without active columns, nothing would set the scale of supplementary arrows.
    columns = column_series(model, colour=style.INK)
    arrows = list(filter(None, columns)) if columns[0] else []
    if arrows and rows[0] and len(model.kept_axes()):
        # Arrows reach as far as most rows do, whatever the units.
        reach = np.quantile(np.linalg.norm(rows[0].coordinates[:, axes], axis=1), 0.97)
        longest = np.linalg.norm(arrows[0].coordinates[:, axes], axis=1).max()
        stretch = float(f"{reach / longest:.2g}") if reach * longest > 0 else 1.0
        arrows = [
            replace(
                each, stretch=stretch, title=say("{kind} (× {stretch:g})", kind=each.title, stretch=stretch)
            )
            for each in arrows
        ]
        extra = model.clouds().get("supplementary_columns")
        if extra and not np.allclose(extra.distances, 1):
            # Unscaled, a supplementary column has a unit of its own, so its length would mean nothing.
            arrows = arrows[:1]
    # In ink, so that they are not taken for a group of rows.
    levels = [
        each if each.look.supplementary else replace(each, look=Look(style.INK, "diamond"))
        for each in filter(None, category_series(model)[:-1])
    ]
    return map_of(model, say("Biplot"), [*rows, *arrows, *levels])


def triplot_map(seen: Observations) -> Map:
    """The biplot, with the constraints: numbers as arrows, and levels at the means of their rows."""
    chart, clouds = biplot_map(seen), seen.analysis.clouds()
    arrows = series_of(clouds.get("constraints"), Look(style.GREEN, "arrow", tier=0))
    if arrows:
        reach = np.linalg.norm(chart.series[0].coordinates[:, :2], axis=1).max()
        stretch = float(f"{reach:.2g}") or 1.0
        arrows = replace(
            arrows, stretch=stretch, title=say("{kind} (× {stretch:g})", kind=arrows.title, stretch=stretch)
        )
    levels = series_of(clouds.get("supplementary_categories"), replace(BARYCENTRES, tier=0))
    return replace(chart, title=say("Triplot"), series=(*chart.series, *filter(None, [arrows, levels])))


def associations_map(model: Ordination) -> Map:
    def series(title: str, prefix: str, look: Look) -> Series | None:
        columns, categories = clouds.get(f"{prefix}columns"), clouds.get(f"{prefix}categories")
        tables = [columns.cos2] if columns else []
        shares = tables.copy()
        if isinstance(categories, CategoryCloud):
            # A variable spreads over one dimension fewer than it has categories, and η² is its part on one.
            tables.append(categories.eta2)
            shares.append(categories.eta2.div(np.maximum(categories.sizes - 1, 1), axis=0))
        if not tables:
            return None
        table = pd.concat(tables)
        return Series(title, table.index, table.to_numpy(), look, pd.concat(shares).to_numpy())

    clouds = model.clouds()
    if model.row_kind == "scores":
        raise DataError("A factor analysis has no η² map. Use loadings.")
    active = series(say("Variables"), "", VARIABLES)
    extra = series(say("Supplementary variables"), "supplementary_", VARIABLES.as_supplementary())
    return map_of(model, say("Variables' links with the axes (η², r²)"), [active, extra])


def groups_map(model: Ordination) -> Map:
    active = series_of(require_groups(model), VARIABLES)
    extra = series_of(model.clouds().get("supplementary_groups"), VARIABLES.as_supplementary())
    return map_of(model, say("Groups"), [active, extra], "square")


def partial_axes_map(model: Ordination) -> Map:
    table = group_table(model, "partial_axes")
    table = table[table.index.get_level_values(1).isin(["Dim 1", "Dim 2"])]
    series = Series(say("Partial axes"), table.index, table.to_numpy(), COLUMNS, table.to_numpy() ** 2)
    return map_of(
        model, series.title, [series], "circle", _group_colours(model, table.index.get_level_values(0))
    )


def by_variable(series: Series) -> Grouping:
    return grouping(say("Variable"), series.index.get_level_values(0), sort=False)


def by_group(model: Ordination, series: Series) -> Grouping | None:
    """Where the columns come in groups, the group of each column or category."""
    if not (members := _members(model)) or series.look.supplementary:
        return None
    owners = {name: group for group, names in members.items() for name in names}
    return _group_colours(model, [owners.get(name) for name in series.index.get_level_values(0)])


def _members(model: Ordination) -> dict[Label, list[Label]]:
    clouds = (cloud for cloud in model.clouds().values() if isinstance(cloud, GroupCloud))
    return {group: names for cloud in clouds for group, names in cloud.members.items()}


def _group_colours(model: Ordination, names: Any) -> Grouping:
    """A group keeps its colour from one figure to the next."""
    known = list(_members(model))
    every = grouping(say("Group"), [*known, *names], sort=False)
    used, codes = np.unique(every.codes[len(known) :], return_inverse=True)
    return Grouping(every.title, codes, tuple(every.keys[code] for code in used), len(used))


def require_groups(model: Ordination) -> Cloud:
    if (groups := model.clouds().get("groups")) is None:
        raise DataError(f"This figure needs groups of columns, which {type(model).__name__} lacks. Use MFA.")
    return groups


def group_table(
    model: Ordination, name: Literal["partial_axes", "partial_rows"], data: TableLike | None = None
) -> pd.DataFrame:
    require_groups(model)
    if (table := model.result_table(name, data)) is None:
        raise DataError(f"This {type(model).__name__} has no {name.replace('_', ' ')}.")
    return table
