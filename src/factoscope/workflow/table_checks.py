"""Tables that a method would take without a murmur, and misread.

A new check on the table is a function in `TABLE_CHECKS`. Its advice comes from `advise`, which speaks in
flags to a command's user and in Python to a program.
"""

from collections.abc import Callable

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import listed
from factoscope.shell import command_line, quote
from factoscope.workflow.column_roles import Candidates, Roles
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Procedure
from factoscope.workflow.request import Request

# It refuses the table, or returns it: as it is, or with rows dropped or kinds changed and a note.
TableCheck = Callable[[InputTable, Request, Procedure], InputTable]


def advise(table: InputTable, *, command: str, python: str) -> str:
    return python if table.file is None else command


def refuse_correlations(table: InputTable, request: Request, procedure: Procedure) -> InputTable:
    """A square with ones on its diagonal, and nothing but correlations, is no table of rows."""
    numbers = Candidates.of(table, request).numbers
    if request.n_obs is not None or not 2 <= len(numbers) == len(table.rows):
        return table
    if any(table.rows[name].dtype.kind not in "fi" for name in numbers):
        return table
    values = table.rows[numbers].to_numpy(float, na_value=np.nan)
    mirrored = np.isclose(values, values.T) | np.isnan(values + values.T)
    within = (values.diagonal() == 1).all() and np.nanmax(np.abs(values)) <= 1
    if not (within and mirrored.all() and (values % 1 > 0).any()):
        return table
    advice = advise(
        table,
        command=command_line(procedure.matrix_command, table.file or "", {**table.options, "n_obs": 200}),
        python="fs.PCA().fit(fs.Correlation(df, n_obs=200))",
    )
    raise DataError(f"This table is a correlation matrix. Say how many rows it came from, as in: {advice}")


# In this order, before the method is chosen and any column has a role.
TABLE_CHECKS: tuple[TableCheck, ...] = (refuse_correlations,)


def refuse_missing_codes(table: InputTable, roles: Roles) -> None:
    """A code such as 999 matters only in an active column, so this check waits for the roles."""
    codes = {name: table.missing_codes[name] for name in roles.active if name in table.missing_codes}
    if not codes:
        return
    code = int(next(iter(codes.values())))
    names = [name for name in codes if codes[name] == code]
    if_gap = advise(
        table,
        command=f"--missing-values {code}",
        python=f"df.replace({dict.fromkeys(names, code)}, float('nan'))",
    )
    if_real = advise(
        table, command=f"--numeric {quote(','.join(map(str, names)))}", python=f"numeric={names}"
    )
    raise DataError(
        f"{code} lies far from the other values of {listed(names)}, as a code for a missing value does. "
        f"If it is one, use {if_gap}. If it is a real value, use {if_real}."
    )
