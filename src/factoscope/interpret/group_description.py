"""What sets each group of rows apart, or what goes with a number."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import ColumnList, Label, TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_share, warn
from factoscope.interpret import contrasts
from factoscope.interpret.crossing import Crossed, cross_groups, cross_target, typical_values
from factoscope.interpret.grouping_key import Key
from factoscope.interpret.long_tables import objects, ranked
from factoscope.messages import listed, say
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Levels
from factoscope.tables.layout import MISSING, Layout
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input

MOST_CELLS = 20_000_000  # groups × (numeric columns and levels)

_SHARED = ["variable", "level", "kind", "effect_size", "v_test", "p_value", "count", "mean", "overall_mean"]
_OF_GROUPS = [
    "group",
    *_SHARED,
    "std",
    "overall_std",
    "share_of_level",
    "eta2",
    "cramers_v",
    "variable_p_value",
]
_OF_TARGET = [*_SHARED, "correlation", "eta2", "estimate"]


def describe_groups(
    data: TableLike,
    by: Label | ArrayLike,
    *,
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
    categorical: ColumnList = None,
    numeric: ColumnList = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """What sets each group apart, among the numeric and the categorical columns: the largest effects first.

    Parameters
    ----------
    data : any table, in memory or streamed. Gaps are skipped column by column.
    by : a column's name, or one value for each row. Text, categories, booleans and whole numbers with at
        most 20 values form groups. Other numbers are described by what goes with them.
    sample_weight, weight_kind : as in `PCA`. The result's `attrs["weight_kind"]` says how they were taken.
    categorical, numeric : columns to take as such, whatever their dtype. They may name `by`.
    alpha : lines whose p-value is above it are left out; `alpha=1` keeps all.

    Returns
    -------
    For groups, one table with a line for each group and each numeric column or level:

    group, variable, level, kind : `kind` is "numeric", whose `level` is None, or "category".
    effect_size : (mean − overall_mean) / the overall standard deviation.
    v_test, p_value : against a group of the same size drawn at random.
    count, mean, overall_mean, std, overall_std : a level's mean is the share of the rows that hold it.
    share_of_level : the share of the level's rows that are in the group.
    eta2 or cramers_v, variable_p_value : the link between the whole variable and the grouping.

    For a numeric `by` there is no `group`. `effect_size` is the `correlation`, or √`eta2` for a whole
    variable (`kind` "categorical"), and a level has the `mean` of `by` and its `estimate`.

    Examples
    --------
    >>> import factoscope as fs
    >>> pets = {"pet": ["cat"] * 4 + ["dog"] * 4, "kilos": [3, 4, 4, 5, 18, 20, 25, 33]}
    >>> fs.describe_groups(pets, "pet")[["group", "variable", "mean", "overall_mean"]]
      group variable  mean  overall_mean
    0   cat    kilos   4.0          14.0
    1   dog    kilos  24.0          14.0
    """
    require_share("alpha", alpha, allows_one=True)
    source = open_source(data, sample_weight, weight_kind)
    key, names = Key(by, source, categorical, numeric), source.head.names
    if len(names) - len(key.columns) - (source.weight_column is not None) < 1:
        raise DataError(
            say("There is no column to describe the groups by. Give a table with other columns too.")
        )
    layout = assign_roles(source, "both", categorical=categorical, numeric=numeric, ignored=key.columns)
    return _describe(source, layout, key, alpha)


def describe_codes(source: Input, layout: Layout, codes: Integers, groups: Levels) -> pd.DataFrame:
    """Every line of the description of groups that are already coded. Code -1 is in none."""
    by = pd.Categorical.from_codes(codes, range(len(groups)))  # type: ignore[arg-type]
    table = _describe(source, layout, Key(by, source), alpha=1)
    return table.assign(group=pd.Series(objects(groups)[table["group"].to_numpy(int)], dtype=object))


def describe_counts(counts: Floats, groups: Levels, columns: Levels) -> pd.DataFrame:
    """The same for a table of counts, group × column, whose columns stand as variables."""
    with np.errstate(divide="ignore", invalid="ignore"):
        table = contrasts.groups_by_levels(None, columns, counts)
    found = ranked([table], "effect_size", 1)
    return _by_group(found.assign(variable=found["level"], level=None, kind="column"), groups)


def _describe(source: Input, layout: Layout, key: Key, alpha: float) -> pd.DataFrame:
    crossed, shift, origin = None, None, None
    for frame in source.frames():
        part, (holder, column) = layout.encode(frame), key.read(frame)
        if not frame.n_rows:
            continue
        shift = typical_values(part.table.numbers) if shift is None else shift
        if key.is_number:
            target = holder.numbers(np.array([column]))
            if np.isinf(values := target.to_array()[:, 0]).any():
                raise DataError(say("by holds an infinity. Remove it, or make it a gap."))
            origin = float(typical_values(target)[0]) if origin is None else origin
            block = cross_target(part, shift, values - origin)
        else:
            codes, groups = holder.categories(column)
            _require_size(len(groups), part.table.width)
            block = cross_groups(part, shift, codes, groups)
        crossed = block if crossed is None else crossed.merged(block)
    key.require_all_read()
    if crossed is None or shift is None or crossed.rows.count < 2:
        raise DataError(say("A description needs at least 2 rows that have a weight and a value of `by`."))
    table = _tabulate(_in_rows(crossed), layout, shift, origin, alpha)
    table.attrs["weight_kind"] = crossed.rows.kind
    return table


def _tabulate(
    crossed: Crossed, layout: Layout, shift: Floats, origin: float | None, alpha: float
) -> pd.DataFrame:
    names = layout.names(layout.numbers)
    if not (finite := np.isfinite(crossed.powers).all(axis=(0, 1))).all():
        raise DataError(
            say(
                "Column {name!r} holds an infinity. Remove it, or make it a gap.",
                name=names[int(finite.argmin())],
            )
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        if origin is None:
            parts = [contrasts.groups_by_numbers(names, crossed.powers, shift)]
            parts += [contrasts.groups_by_levels(*variable) for variable in _variables(crossed, layout)]
            return _by_group(ranked(parts, "effect_size", alpha), crossed.keys)
        parts = [contrasts.target_by_numbers(names, crossed.powers, shift)]
        for variable in _variables(crossed, layout):
            parts += contrasts.target_by_levels(*variable, origin)
    return ranked(parts, "effect_size", alpha).reindex(columns=_OF_TARGET)


def _by_group(table: pd.DataFrame, groups: Levels) -> pd.DataFrame:
    names = pd.Series(objects(groups)[table["block"]], dtype=object)
    return table.assign(group=names).reindex(columns=_OF_GROUPS)


def _variables(crossed: Crossed, layout: Layout) -> Iterator[tuple[Label, Levels, Floats]]:
    """Each categorical variable without its gaps. Identifiers describe nothing."""
    identifiers = []
    for name, levels, sums in zip(
        layout.names(layout.variables), crossed.levels, crossed.by_level, strict=True
    ):
        held = sums.any(axis=0) & np.array([level != MISSING for level in levels], bool)
        if held.sum() > max(0.9 * crossed.rows.nominal, 30):
            identifiers.append(name)
        elif held.any():
            yield name, tuple(objects(levels)[held]), sums[:, held]
    if identifiers:
        warn([say("Columns of identifiers were left out: {names}.", names=listed(identifiers))])


def _in_rows(crossed: Crossed) -> Crossed:
    """Sums of weights as the numbers of rows that tests should take them for."""
    factor = crossed.rows.size / crossed.rows.weight
    by_level = tuple(sums * factor for sums in crossed.by_level)
    return replace(crossed, powers=crossed.powers * factor, by_level=by_level)


def _require_size(n_groups: int, width: int) -> None:
    if n_groups * width > MOST_CELLS:
        raise DataError(
            say(
                "Crossing {n_groups:,} groups with {width:,} columns and levels passes the limit of "
                "{most_cells:,} lines. Leave out identifiers, or use fewer groups.",
                n_groups=n_groups,
                width=width,
                most_cells=MOST_CELLS,
            )
        )
