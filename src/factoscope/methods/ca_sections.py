"""The tables and the figures that a table of counts adds to an account."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from factoscope.messages import say
from factoscope.methods.contingency import Cells
from factoscope.model.account import Chart, CloudTable, Entry, ResultTable, Section
from factoscope.model.clouds import Cloud

_LARGEST_SQUARE = 1000  # past this side, distances between all pairs are left to the Python interface
_OF_CELLS = ("counts", "expected", "residuals", "contributions")
_OF_LINES = ("row_profiles", "column_profiles", "row_distances", "column_distances")


def profile_section(rows: Cloud | None, has_data: bool, cells: Callable[[], Cells] | None) -> Section:
    entries: list[Entry] = [] if rows is None else [CloudTable("rows", rows)]
    if rows is None and not has_data:
        entries.append(Chart("columns"))
    else:
        caption = say(
            "Rows that lie together have like profiles, and so have columns. A row in the direction of a "
            "column tends to hold more of it than chance would give: its own cell says whether it does."
        )
        entries.append(Chart("biplot", caption))
    if cells is not None:
        caption = say(
            "Blue cells hold more than independence would give, and red ones less. Beyond ±2 is notable."
        )
        entries.append(Chart("residuals", caption))
        entries += [ResultTable(f"cell_{name}", partial(_table, cells, name)) for name in _OF_CELLS]
        entries += [ResultTable(name, partial(_table, cells, name)) for name in _OF_LINES]
    return Section("columns", entries, say("Rows and columns"))


def _table(cells: Callable[[], Cells], name: str) -> pd.DataFrame:
    is_too_large = name.endswith("distances") and max(cells().counts.shape) > _LARGEST_SQUARE
    return pd.DataFrame() if is_too_large else getattr(cells(), name)
