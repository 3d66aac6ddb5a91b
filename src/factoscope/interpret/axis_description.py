"""What marks each end of each axis."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from factoscope.core.types import Floats
from factoscope.errors import require_share
from factoscope.interpret.long_tables import Lines, lines, ranked
from factoscope.interpret.significance import explained_p, normal_p
from factoscope.model.clouds import CategoryCloud, Cloud
from factoscope.model.interface import Model, require_model

_COLUMNS = ["axis", "variable", "level", "kind", "supplementary", "side"]
_COLUMNS += ["correlation", "eta2", "coordinate", "estimate", "v_test", "p_value"]


def describe_axes(
    model: Model, axes: int | Iterable[int] | None = None, *, alpha: float = 0.05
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
    analysis = require_model(model, "describe_axes").ordination()
    require_share("alpha", alpha, allows_one=True)
    kept = analysis.kept_axes()
    wanted = kept.positions(axes)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [part for cloud in analysis.clouds().values() for part in _parts(cloud)]
    if not parts:
        return pd.DataFrame(columns=_COLUMNS)
    chosen = [{name: values[sorted(set(wanted))] for name, values in part.items()} for part in parts]
    table = ranked(chosen, "eta2", alpha)
    signs = np.sign(table["correlation"])
    table = table.assign(axis=kept.names()[table["block"]], side=signs.map({1: "positive", -1: "negative"}))
    return table.reindex(columns=_COLUMNS)


def _parts(cloud: Cloud) -> Iterator[Lines]:
    if (links := cloud.links()) is None:
        return
    role, count = cloud.role, len(cloud.axes)
    size = role.n_obs if role.is_tested else np.nan
    shared = {
        "supplementary": role.supplementary,
        "coordinate": cloud.points.coordinates.T,
        **_linked(links.T, size),
    }
    if isinstance(cloud, CategoryCloud):
        sizes, eta2 = cloud.sizes.to_numpy(), cloud.eta2.to_numpy().T
        yield lines(
            count,
            cloud.sizes.index,
            None,
            kind="categorical",
            supplementary=role.supplementary,
            correlation=np.nan,
            eta2=eta2,
            p_value=explained_p(eta2, size, sizes),
        )
        means = cloud.levels.means.T
        plain_means = np.add.reduceat(means, np.cumsum(sizes) - sizes, axis=1) / sizes
        estimate = means - np.repeat(plain_means, sizes, axis=1)
        variables, levels = map(cloud.index.get_level_values, (0, 1))
        yield lines(count, variables, levels, kind="category", estimate=estimate, **shared)
    elif cloud.kind == "profiles":
        shared["p_value"] = normal_p(np.asarray(shared["v_test"]))
        yield lines(count, cloud.index, None, kind=role.side.removesuffix("s"), **shared)
    else:
        yield lines(count, cloud.index, None, kind="numeric", **shared)


def _linked(correlations: Floats, size: Floats | float) -> dict[str, Floats]:
    return {
        "correlation": correlations,
        "eta2": correlations**2,
        "v_test": correlations * np.sqrt(size - 1),
        "p_value": explained_p(correlations**2, size),
    }
