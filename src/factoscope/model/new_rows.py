"""New rows on a fitted model's axes, under the same policy on gaps and levels as the fit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from factoscope.core.normal_law import conditional_means
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError, warn
from factoscope.messages import listed, say
from factoscope.model.fitted import Fitted
from factoscope.preprocessing.gap_survey import complete_rows, survey
from factoscope.preprocessing.gap_treatment import active_flags, refuse_gaps
from factoscope.preprocessing.policy import Policy
from factoscope.tables.frames import Frame
from factoscope.tables.layout import MISSING, Layout, Part
from factoscope.tables.sources import row_name


@dataclass(frozen=True)
class Placed:
    """`values` holds coordinates, then squared distances if asked for. Rows not `kept` hold NaN."""

    values: Floats
    labels: pd.Index
    table: Table  # the active columns, with their gaps filled
    kept: Flags | None = None
    gappy: Table | None = None  # `table` as it was, if gaps were filled


def layout_for(frame: Frame, declared: Layout, layout: Layout, owner: str) -> Layout:
    """The active layout, as it applies to a frame that may have no names to match by."""
    layout = layout.without_extras
    if (layout.named and frame.named) or len(frame.names) == len(layout.columns):
        return layout
    active = np.sort(np.append(declared.numeric, declared.categorical))
    if len(frame.names) != len(active):
        raise DataError(
            say(
                "X has {count} features, but {owner} is expecting {count_2} features as input. Without "
                "names, columns are matched by position.",
                count=len(frame.names),
                owner=owner,
                count_2=len(layout.columns),
            )
        )
    return replace(
        layout,
        columns=layout.columns[active],
        numeric=np.searchsorted(active, layout.numeric),
        categorical=np.searchsorted(active, layout.categorical),
    )


def aligned(part: Part, layout: Layout, policy: Policy) -> Table:
    """The part in the model's codes. A level without one gets -1, or is refused if the fit never met it."""
    table = layout.align(part)
    for variable, codes in enumerate(table.indicators.codes if policy.unknown == "error" else ()):
        if codes.min(initial=0) < 0:
            levels, own = part.levels[variable], part.table.indicators.codes[variable]
            met = Layout(
                layout.columns,
                layout.named,
                levels=((MISSING, *(layout.idle[variable] if layout.idle else ())),),
            )
            unseen = (codes < 0) & (met.targets(0, levels) < 0)[own]
            if table.weights is not None:
                unseen &= table.weights > 0
            if unseen.any():
                row = int(unseen.argmax())
                raise DataError(
                    say(
                        "Column {name!r} holds {level!r} in row {row}, a level that the model never saw; it "
                        "knows {names}. Recode it, or use unknown='ignore'.",
                        name=layout.names(layout.variables)[variable],
                        level=levels[own[row]],
                        row=row_name(part.labels, row),
                        names=listed(map(repr, layout.levels[variable])),
                    )
                )
    return table


def place(fitted: Fitted, policy: Policy, layout: Layout, part: Part, with_norms: bool) -> Placed:
    table = aligned(part, layout, policy)
    values = fitted.decomposition.coordinates(table, with_norms)
    category_gaps = any(MISSING in levels for levels in part.levels)
    with np.errstate(invalid="ignore", over="ignore"):
        numeric_gaps = not np.isfinite(values[:, :1].sum())
    if not numeric_gaps and not category_gaps:
        return Placed(values, part.labels, table)
    found = survey(layout, part)
    if policy.missing == "error":
        refuse_gaps(layout, found, say("Fill them in, or fit with missing='impute'."))
    if policy.missing == "drop":
        kept = complete_rows(active_flags(layout), part)
        values[~kept] = np.nan
        warn(
            [say("New rows with missing values were given no position: {count:,}.", count=int((~kept).sum()))]
        )
        return Placed(values, part.labels, table, kept)
    fills_categories = policy.missing_categories == "impute"
    unplaced = np.array(
        [codes.min(initial=0) < 0 and not fills_categories for codes in table.indicators.codes], bool
    )
    if names := layout.names(layout.variables[unplaced & (found.counts[table.n_numbers :] > 0)]):
        warn([say("Missing categories of new rows have no pull in: {names}.", names=listed(names))])
    if count := int(found.counts[: None if fills_categories else table.n_numbers].sum()):
        filled = _filled(fitted, table, fills_categories)
        warn([say("Missing values of new rows were imputed: {count:,}.", count=count)])
        return Placed(fitted.decomposition.coordinates(filled, with_norms), part.labels, filled, gappy=table)
    return Placed(values, part.labels, table)


def _filled(fitted: Fitted, table: Table, fills_categories: bool) -> Table:
    if not fitted.expects:
        return fitted.completion_for_new_rows(fills_categories).complete(table)
    if fills_categories and any(codes.min(initial=0) < 0 for codes in table.indicators.codes):
        table = replace(table, indicators=fitted.completion_for_new_rows(True).complete(table).indicators)
    return conditional_means(fitted.law_for_new_rows, table) if table.n_numbers else table
