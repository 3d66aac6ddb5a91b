"""What marks each end of each axis."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.points import correlation_ratios
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.interpret.checks import is_factor_model, require_model, require_share
from factoscope.interpret.long_tables import Lines, lines, objects, ranked
from factoscope.interpret.significance import explained_p, normal_p
from factoscope.model.axis_count import analyses_class_means, analyses_counts, analyses_shares
from factoscope.model.fitted import Fitted

_COLUMNS = ["axis", "variable", "level", "kind", "supplementary", "side"]
_COLUMNS += ["correlation", "eta2", "coordinate", "estimate", "v_test", "p_value"]


def describe_axes(
    model: Any, axes: int | Iterable[int] | None = None, *, alpha: float = 0.05
) -> pd.DataFrame:
    """The variables and categories that mark each axis, the strongest first. No rows are needed.

    `axes` are numbered from 1. Lines whose p-value is above `alpha` are left out; `alpha=1` keeps all.

    Returns
    -------
    One table, with these columns:

    axis, variable, level, supplementary : what the line is about. `level` is None but for a category.
    kind : "numeric", "categorical" (a whole variable) or "category"; in CA, "column" and "row",
        and "numeric" for a supplementary measure.
    side : "positive" or "negative": the end that it marks. A whole categorical variable has none.
    correlation : with the axis; for a category, that of its indicator.
    eta2 : the share of the axis's variance that the line explains. Lines are ranked by it.
    coordinate : where the model's own tables place it.
    estimate : a category's mean on the axis, less the plain mean of its variable's categories.
    v_test, p_value : for active elements, which built the axis, these only describe. A column with gaps is
        tested on the rows in which it was observed.

    In factor analysis, `correlation` is the structure coefficient and `coordinate` the loading, with no test.

    Examples
    --------
    >>> import factoscope as fs
    >>> tracks = fs.read_table("examples/spotify.csv").loc[:, "danceability":"tempo"]
    >>> fs.describe_axes(fs.PCA().fit(tracks), 1)[["variable", "correlation"]].head(2).round(2)
       variable  correlation
    0    energy         0.88
    1  loudness         0.87
    """
    require_model(model, "describe_axes")
    require_share("alpha", alpha, allows_one=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [_items(model)] if is_factor_model(model) else list(_parts(model))
    names = pd.Index(model.get_feature_names_out(), dtype=str)
    if analyses_class_means(model):
        parts = [part | dict.fromkeys(["v_test", "p_value"], part["eta2"] * np.nan) for part in parts]
    table = ranked(parts, "eta2", alpha)
    table = table[table["block"].isin(_positions(axes, len(names)))].reset_index(drop=True)
    signs = np.sign(table["correlation"])
    table = table.assign(axis=names[table["block"]], side=signs.map({1: "positive", -1: "negative"}))
    return table.reindex(columns=_COLUMNS)


def _positions(axes: int | Iterable[int] | None, count: int) -> list[int]:
    known = range(1, count + 1)
    wanted = known if axes is None else list(axes) if isinstance(axes, Iterable) else [axes]
    if not all(axis in known for axis in wanted):
        raise DataError(f"axes must be numbers from 1 to {count}, the axes that were kept; not {axes!r}.")
    return [int(axis) - 1 for axis in wanted]


def _items(model: Any) -> Lines:
    """A factor is never observed, so an item's correlation with it has no test."""
    structure = model.structure_.to_numpy().T
    return lines(
        len(structure),
        model.loadings_.index,
        None,
        kind="numeric",
        supplementary=False,
        correlation=structure,
        eta2=structure**2,
        coordinate=model.loadings_.to_numpy().T,
        p_value=np.nan,
    )


def _parts(model: Any) -> Iterator[Lines]:
    fitted: Fitted = model._fitted
    layout, moments = fitted.layout, fitted.moments
    numbers, sizes = np.arange(len(layout.numbers)), moments.sizes
    names, extra = objects(layout.names(layout.numbers)), numbers >= len(layout.numeric)
    if analyses_counts(model):
        size = np.nan if analyses_shares(model) else moments.size
        measured = np.isin(layout.numbers, fitted.details.get("measures", ()))
        counted, numbers = numbers[~measured], numbers[measured]
        coordinates = fitted.points.coordinates[counted]
        yield _counted("column", names[counted], coordinates, moments.mean[counted], size, extra[counted])
        if (rows := model._rows) is not None:
            yield _counted("row", rows.labels, rows.points.coordinates, rows.points.masses, size, False)
        # A measure is taken once on each row, however many individuals the row counts.
        sizes = sizes / moments.size * replace(moments.rows, repeats=False).size
    points = fitted.points.take(numbers)
    yield lines(
        fitted.decomposition.n_axes,
        names[numbers],
        None,
        kind="numeric",
        supplementary=extra[numbers],
        coordinate=points.coordinates.T,
        **_linked(points.correlations().T, sizes[numbers]),
    )
    if len(layout.variables):
        yield from _categorical(fitted, model._at_barycenters)


def _linked(correlations: Floats, size: Floats | float) -> dict[str, Floats]:
    return {
        "correlation": correlations,
        "eta2": correlations**2,
        "v_test": correlations * np.sqrt(size - 1),
        "p_value": explained_p(correlations**2, size),
    }


def _counted(
    kind: str, names: Iterable[Any], coordinates: Floats, masses: Floats, size: float, supplementary: Any
) -> Lines:
    """A line of a contingency table is a category of the counted individuals, and lies at their mean."""
    links = _linked(np.clip(coordinates.T * np.sqrt(masses / (1 - masses)), -1, 1), size)
    links["p_value"] = normal_p(links["v_test"])
    return lines(
        coordinates.shape[1],
        names,
        None,
        kind=kind,
        supplementary=supplementary,
        coordinate=coordinates.T,
        **links,
    )


def _categorical(fitted: Fitted, at_barycenters: bool) -> Iterator[Lines]:
    layout, found, size = fitted.layout, fitted.decomposition, fitted.moments.size
    span, sizes = np.append(*layout.spans[2:]), np.array(layout.sizes)
    levels, frequency = fitted.points.take(span), fitted.moments.mean[span]
    extra = np.arange(len(sizes)) >= len(layout.categorical)
    eta2 = correlation_ratios(levels, frequency, layout.sizes).T
    yield lines(
        found.n_axes,
        layout.names(layout.variables),
        None,
        kind="categorical",
        supplementary=extra,
        correlation=np.nan,
        eta2=eta2,
        p_value=explained_p(eta2, size, sizes),
    )
    means = (levels.coordinates * np.sqrt(found.kept) / found.inflation).T
    plain_means = np.add.reduceat(means, np.cumsum(sizes) - sizes, axis=1) / sizes
    keys = layout.level_index(slice(None))
    yield lines(
        found.n_axes,
        keys.get_level_values(0),
        keys.get_level_values(1),
        kind="category",
        supplementary=np.repeat(extra, sizes),
        coordinate=means if at_barycenters else levels.coordinates.T,
        estimate=means - np.repeat(plain_means, sizes, axis=1),
        **_linked(levels.correlations().T, size),
    )
