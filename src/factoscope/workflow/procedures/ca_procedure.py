"""Correspondence analysis takes a table of counts, or two categorical columns to cross."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from factoscope.aliases import Label, as_list
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.ordination import Ordination
from factoscope.shell import quote
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Parameters, Procedure
from factoscope.workflow.request import Request


@dataclass(frozen=True)
class CAProcedure(Procedure):
    takes_measures, takes_counts = False, True
    name = "ca"
    gathers_rows = True

    measures: Sequence[Label] = ()  # supplementary columns that are no counts

    @classmethod
    def of(cls, parameters: Parameters) -> Procedure:
        given = dict(super().of(parameters).given)
        return cls(given, as_list(given.pop("supplementary_measures", None)))

    def adapt(self, table: InputTable, request: Request) -> InputTable:
        """A cross-tabulation whose rows are ratings or ages starts with numbers that count nothing."""
        if table.label or table.scan or table.options.get("label") is False:
            return table
        numbers = table.of_kind(
            "number", table.match([*request.set_apart, *table.options.get("numeric", ())])
        )
        if not _numbers_the_rows(table.rows, numbers):
            return table
        note = say(
            "{column} is evenly spaced, so it labels the rows; --no-label makes it counts.", column=numbers[0]
        )
        return table.labelled(numbers[0], note)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        measures = candidates.table.match(self.measures)
        numbers, categories = (
            [name for name in candidates.numbers if name not in measures],
            candidates.categories,
        )
        if len(numbers) >= 2:
            return Selection(numbers)
        if len(categories) != 2:
            raise DataError(
                say(
                    "CA needs a table of counts or two categorical columns, and this has {count} numeric "
                    "and {count_2} categorical. Choose two with --columns A,B, or use mca.",
                    count=len(numbers),
                    count_2=len(categories),
                )
            )
        if numbers:
            typed = quote(str(numbers[0]))
            raise DataError(
                say(
                    "To cross {first!r} with {second!r}, say what {number!r} is: --weight {typed} "
                    "if it counts the rows, or else --exclude {typed}.",
                    first=categories[0],
                    second=categories[1],
                    number=numbers[0],
                    typed=typed,
                )
            )
        if request.supplementary_rows:
            raise DataError(
                say("--supplementary-rows needs a table of counts, and this file lists observations.")
            )
        return Selection(categories, places_others=False)

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        measures = table.match(self.measures)
        own = {"supplementary": [name for name in roles.supplementary if name not in measures] or None}
        return {**self.given, **own, **({"supplementary_measures": measures} if measures else {})}

    def fitted_roles(self, model: Ordination, roles: Roles) -> Roles:
        """A column that cannot be counts has become a supplementary measure."""
        extras = {*roles.supplementary, *model.supplementary_names()}
        return replace(
            roles,
            active=[name for name in roles.active if name not in extras],
            supplementary=[name for name in roles.kinds if name in extras],
        )


def _numbers_the_rows(rows: pd.DataFrame, columns: list[Label]) -> bool:
    """Whether the first column of a table of counts holds evenly spaced labels, such as ratings or ages."""
    if len(columns) < 3 or len(rows) < 2 or columns[0] != rows.columns[0]:
        return False
    first, second = (rows[name].to_numpy(float, na_value=np.nan) for name in columns[:2])
    steps = np.diff(first)
    if len(steps) == 1:
        return tuple(first) in ((0, 1), (1, 2)) and second.min() > 5
    if len(steps) == 2 and sorted(first) not in ([0, 1, 2], [1, 2, 3]):
        return False
    return bool(steps[0] and np.ptp(steps) == 0 and np.ptp(np.diff(second)) > 0)
