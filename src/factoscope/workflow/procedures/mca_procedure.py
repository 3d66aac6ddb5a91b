"""MCA takes categories, and numbers that are the codes of answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Parameters, Procedure
from factoscope.workflow.request import Request
from factoscope.workflow.selections import read_levels


@dataclass(frozen=True)
class MCAProcedure(Procedure):
    takes_measures = False
    name = "mca"

    passive: Sequence[str] = ()  # as COLUMN=LEVEL
    subcloud: Sequence[str] = ()

    def select(self, candidates: Candidates, request: Request) -> Selection:
        codes = [name for name in candidates.numbers if holds_codes(candidates.table.rows[name])]
        return Selection(candidates.categories + codes)

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        typed = {"passive": self.passive, "subcloud": self.subcloud}
        own = {option: read_levels(levels, table.rows) for option, levels in typed.items() if levels}
        return {**super().parameters(table, roles), **own}


def holds_codes(column: pd.Series) -> bool:
    """Whether these numbers are a few whole ones, as the codes of answers are."""
    from factoscope.tables.frames import MOST_CODES

    if column.head(1000).nunique() > MOST_CODES:
        return False
    values = column.dropna().unique()
    return len(values) <= MOST_CODES and bool((values % 1 == 0).all())
