"""What each map holds, for each method."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.errors import DataError, require_choice
from factoscope.interpret.checks import is_factor_model
from factoscope.messages import say
from factoscope.model.axis_count import analyses_counts
from factoscope.plot import style
from factoscope.plot.colouring import Grouping, grouping
from factoscope.plot.maps import Look, Map, Series
from factoscope.plot.observations import Observations, axis_count

ROWS = Look(style.BLUE, tier=4, crowd=True)
COLUMNS = Look(style.BLUE, "arrow", tier=0)
CATEGORIES = Look(style.RED, "triangle")
PROFILES = Look(style.BLUE)
VARIABLES = Look(style.BLUE, "square")
BARYCENTRES = Look(style.PURPLE, "diamond", tier=2, supplementary=True)

_MOST_COLOURED_VARIABLES = 10


def axis_label(model: Any, position: int) -> str:
    if is_factor_model(model):
        return say("Factor {number}", number=position + 1)
    return f"Dim {position + 1}"


def map_of(
    model: Any, title: str, series: list[Series | None], frame: str = "free", color: Any = None
) -> Map:
    count = axis_count(model)
    percents = (model.variance_ if is_factor_model(model) else model.eigenvalues_)["percent"].to_numpy()[
        :count
    ]
    titles = tuple(
        say("{axis} ({share:.1%})", axis=axis_label(model, position), share=float(percent) / 100)
        for position, percent in enumerate(percents)
    )
    if not (present := tuple(each for each in series if each)):
        raise DataError(f"This {type(model).__name__} has no points for the figure {str(title)!r}.")
    return Map(title, titles, percents, present, frame, color)


def series_of(title: str, cloud: Any, look: Look, table: str = "coordinates") -> Series | None:
    if cloud is None or not len(cloud.index):
        return None
    shapes = hasattr(cloud, "masses") and not look.supplementary and cloud.masses.any()
    return Series(
        title,
        cloud.index,
        getattr(cloud, table).to_numpy(),
        look,
        cloud.cos2.to_numpy() if hasattr(cloud, "cos2") else None,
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
    if seen.cloud is None:
        raise DataError("This model holds no rows. Pass some as data=, to be placed on its axes.")
    named = analyses_counts(seen.analysis) and len(seen.cloud.index) <= 150
    look = replace(PROFILES if named else ROWS, colour=colour)
    title = seen.cloud.index.name if named and seen.cloud.index.name else say("Rows")
    rows = series_of(title, seen.cloud, look)
    return _with_passive(rows and replace(rows, side="rows"), say("Supplementary rows"))


def column_series(model: Any, table: str = "coordinates", colour: str = style.BLUE) -> list[Series | None]:
    look = CATEGORIES if analyses_counts(model) else replace(COLUMNS, colour=colour)
    if is_factor_model(model):
        return [Series(say("Items"), model.loadings_.index, model.loadings_.to_numpy(), look)]
    table, title = ("coordinates", model.columns_.index.name) if analyses_counts(model) else (table, None)
    return [
        series_of(title or say("Columns"), getattr(model, "columns_", None), look, table),
        series_of(say("Supplementary columns"), model.supplementary_columns_, look.as_supplementary(), table),
    ]


def category_series(model: Any) -> list[Series | None]:
    active = series_of(say("Categories"), getattr(model, "categories_", None), CATEGORIES)
    extra = series_of(
        say("Supplementary categories"), getattr(model, "supplementary_categories_", None), BARYCENTRES
    )
    if extra and len(variables := extra.index.unique(0)) == 1 and not active:
        # With a single variable on the map, the legend names it once.
        names = [key[1] if isinstance(key[1], str) else key for key in extra.index]
        index = pd.Index(names, object, tupleize_cols=False)
        extra = replace(extra, title=variables[0], index=index, variable=variables[0])
    return [*_with_passive(active, say("Passive categories")), extra]


def rows_map(seen: Observations, with_categories: bool = False) -> Map:
    model = seen.analysis
    extra = (
        category_series(model)[-1:] if with_categories and getattr(model, "_at_barycenters", False) else []
    )
    title = (
        say("Factor scores")
        if is_factor_model(model)
        else say("Rows")
        if analyses_counts(model)
        else say("Map of the rows")
    )
    return map_of(model, title, [*row_series(seen), *extra])


def circle_map(model: Any) -> Map:
    if analyses_counts(model):
        raise DataError("The columns of a CA are profiles, which have no correlation circle. Use biplot.")
    if is_factor_model(model):
        return map_of(model, say("Loadings"), column_series(model), "free" if model.oblique_ else "circle")
    chart = map_of(model, say("Correlation circle"), column_series(model, "correlations"), "circle")
    return replace(chart, color=by_group(model, chart.series[0]))


def columns_map(model: Any) -> Map:
    if analyses_counts(model):
        return map_of(model, say("Columns"), column_series(model))
    has_columns = is_factor_model(model) or len(getattr(model, "columns_", ()))
    return circle_map(model) if has_columns else categories_map(model)


def categories_map(model: Any) -> Map:
    if analyses_counts(model) and not len(model.supplementary_categories_):
        return map_of(
            model, say("Rows and columns"), [*row_series(Observations(model)), *column_series(model)]
        )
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
    if analyses_counts(model):
        rows, columns = row_series(seen), column_series(model)
        roots = np.sqrt(model.eigenvalues_["eigenvalue"].to_numpy()[: axis_count(model)])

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
    if arrows and rows[0] and axis_count(model):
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
        if len(arrows) > 1 and getattr(model, "scale", True) is not True:
            # Unscaled, a supplementary column has a unit of its own, so its length would mean nothing.
            arrows = arrows[:1]
    # In ink, so that they are not taken for a group of rows.
    levels = [
        each if each.look.supplementary else replace(each, look=Look(style.INK, "diamond"))
        for each in filter(None, category_series(model)[:-1])
    ]
    return map_of(model, say("Biplot"), [*rows, *arrows, *levels])


def associations_map(model: Any) -> Map:
    def series(title: str, columns: Any, categories: Any, look: Look) -> Series | None:
        tables = [columns.cos2] if columns is not None and len(columns) else []
        shares = tables.copy()
        if categories is not None and len(categories):
            # A variable spreads over one dimension fewer than it has categories, and η² is its part on one.
            levels = categories.index.get_level_values(0).value_counts()[categories.eta2.index]
            tables.append(categories.eta2)
            shares.append(categories.eta2.div(np.maximum(levels - 1, 1), axis=0))
        if not tables:
            return None
        table = pd.concat(tables)
        return Series(title, table.index, table.to_numpy(), look, pd.concat(shares).to_numpy())

    if is_factor_model(model):
        raise DataError("A factor analysis has no η² map. Use loadings.")
    active = series(
        say("Variables"), getattr(model, "columns_", None), getattr(model, "categories_", None), VARIABLES
    )
    extra = series(
        say("Supplementary variables"),
        model.supplementary_columns_,
        model.supplementary_categories_,
        VARIABLES.as_supplementary(),
    )
    return map_of(model, say("Variables' links with the axes (η², r²)"), [active, extra])


def groups_map(model: Any) -> Map:
    require_groups(model)
    active = series_of(say("Groups"), model.groups_, VARIABLES)
    extra = series_of(say("Supplementary groups"), model.supplementary_groups_, VARIABLES.as_supplementary())
    return map_of(model, say("Groups"), [active, extra], "square")


def partial_axes_map(model: Any) -> Map:
    require_groups(model)
    table = model.partial_axes_
    table = table[table.index.get_level_values(1).isin(["Dim 1", "Dim 2"])]
    series = Series(say("Partial axes"), table.index, table.to_numpy(), COLUMNS, table.to_numpy() ** 2)
    return map_of(
        model, series.title, [series], "circle", _group_colours(model, table.index.get_level_values(0))
    )


def by_variable(series: Series) -> Grouping:
    return grouping(say("Variable"), series.index.get_level_values(0), sort=False)


def by_group(model: Any, series: Series) -> Grouping | None:
    """In an MFA, the group of each column or category."""
    if not hasattr(type(model), "groups_") or series.look.supplementary:
        return None
    fitted = model._fitted
    owners = {
        name: group.name
        for group in fitted.details.members
        for name in fitted.layout.names(fitted.layout.owners[group.columns])
    }
    return _group_colours(model, [owners.get(name) for name in series.index.get_level_values(0)])


def _group_colours(model: Any, names: Any) -> Grouping:
    """A group keeps its colour from one figure to the next."""
    known = [*model.groups_.index, *model.supplementary_groups_.index]
    every = grouping(say("Group"), [*known, *names], sort=False)
    used, codes = np.unique(every.codes[len(known) :], return_inverse=True)
    return Grouping(every.title, codes, tuple(every.keys[code] for code in used), len(used))


def require_groups(model: Any) -> None:
    if not hasattr(type(model), "groups_"):
        raise DataError(f"This figure needs groups of columns, which {type(model).__name__} lacks. Use MFA.")
