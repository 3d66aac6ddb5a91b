"""The summary of a fitted analysis."""

from typing import Any

import numpy as np
import pandas as pd

from factoscope.messages import say
from factoscope.model.clouds import CategoryCloud, Cloud
from factoscope.summary import Listing, Summary, note_lines, weight_lines

_AXES_SHOWN = 3
_POINTS_SHOWN = 20


def summarise_model(model: Any, language: str) -> Summary:
    parts: list[str | Listing] = [
        say(
            "Rows: {rows:,}. Active columns: {columns:,}. Total inertia: {inertia:.6g}. Axes kept: {axes}.",
            rows=model.n_rows_,
            columns=len(model.active_columns_),
            inertia=model.total_inertia_,
            axes=model.n_components_,
        ),
        *weight_lines(model.weight_kind_, model._fitted.moments.size),
    ]
    if model.n_components_:
        parts.append(Listing(say("Eigenvalues"), with_worded_columns(model.eigenvalues_), most_rows=10))
    parts += model._own_listings()
    for caption, name in (
        (say("Columns"), "columns_"),
        (say("Categories"), "categories_"),
        (say("Supplementary columns"), "supplementary_columns_"),
        (say("Supplementary categories"), "supplementary_categories_"),
    ):
        if model.n_components_ and len(cloud := getattr(model, name, ())):
            parts.append(cloud_listing(caption, cloud, active=not name.startswith("supplementary")))
    if model.n_components_:
        parts.append(say("ctr: contribution to the axis, in percent. cos²: quality of representation."))
    return Summary(model.title, [*parts, *note_lines(model.notes_)], language)


def with_worded_columns(table: pd.DataFrame) -> pd.DataFrame:
    """An eigenvalue table whose column names can be translated."""
    return table.set_axis(
        pd.Index([say("eigenvalue"), say("percent"), say("cumulative")], dtype=object), axis=1
    )


def cloud_listing(caption: str, cloud: Any, active: bool = True) -> Listing:
    """Coordinates and quality on the first axes. Of a long cloud, the points that matter most come first."""
    assert isinstance(cloud, Cloud)
    tables: list[tuple[str | None, pd.DataFrame]] = [(None, cloud.coordinates)]
    if active:
        tables.append(("ctr", cloud.contributions))
    elif isinstance(cloud, CategoryCloud):
        tables.append(("v-test", cloud.v_test))
    tables.append(("cos²", cloud.cos2))
    axes = cloud.coordinates.columns[:_AXES_SHOWN]
    frame = pd.DataFrame(
        np.column_stack([table[axis] for axis in axes for _, table in tables]),
        index=cloud.index,
        columns=[name or axis for axis in axes for name, _ in tables],
    )
    if len(frame) > _POINTS_SHOWN:
        weight = tables[1][1][axes].abs().max(axis=1).to_numpy()
        frame = frame.iloc[np.argsort(-weight, kind="stable")]
        caption = say("{caption}, the most marked first", caption=caption)
    return Listing(caption, frame, most_rows=_POINTS_SHOWN)
