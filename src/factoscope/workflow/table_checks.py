"""Tables that a method would take without a murmur, and misread.

A check takes a `Case` and returns it: as it is, or changed, with a note. Where the evidence is not clear it
refuses, with the options that settle the matter either way.
"""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.shell import command_line
from factoscope.tables.screening.square_tables import matrix_kind, square_block
from factoscope.workflow import column_checks, item_checks, row_checks
from factoscope.workflow.case import Case, advise
from factoscope.workflow.request import MatrixOption


def check_table(case: Case) -> Case:
    """Make every check, before the method is chosen and any column has a role."""
    kind = _matrix_kind(case)
    if kind != "none":
        return _as_matrix(case, kind)
    for check in TABLE_CHECKS:
        case = check(case)
    return case


def _square(case: Case) -> pd.DataFrame | None:
    rows, numbers = case.table.rows, case.candidates.numbers
    if len(rows) > 2 * len(numbers) or any(rows[name].dtype.kind not in "fiu" for name in numbers):
        return None
    return square_block(rows[numbers])


def _matrix_kind(case: Case) -> MatrixOption:
    request = case.request
    if request.matrix != "auto":
        return request.matrix
    block = _square(case)
    found = None if block is None else matrix_kind(block)
    if request.n_obs is not None:
        return found or "correlation"
    # A Burt table is symmetric too, and CA is its method.
    if found == "covariance" and block is not None and not case.procedure.takes_measures:
        return found if (block % 1 > 0).any(axis=None) or (block < 0).any(axis=None) else "none"
    return found or "none"


def _as_matrix(case: Case, kind: MatrixOption) -> Case:
    """Refuse a matrix that the method cannot take, or that lacks its number of rows."""
    table, request, procedure = case.table, case.request, case.procedure
    if kind == "distance" and procedure.takes_distances:
        return replace(case, request=replace(request, matrix=kind))
    if kind != "distance" and request.n_obs is not None:
        return _without_margins(case)
    as_rows = advise(table, command="--matrix none", python='matrix="none"')
    doubt = (
        say(" (if its rows are observations, use {as_rows})", as_rows=as_rows)
        if request.matrix == "auto"
        else ""
    )
    if kind == "distance":
        advice = advise(
            table,
            command=command_line("pcoa", table.file or "", table.options),
            python='fs.PCoA(distance="precomputed").fit(df)',
        )
        raise DataError(
            say(
                "This table is a distance matrix{doubt}. It calls for principal coordinates, as in: {advice}",
                doubt=doubt,
                advice=advice,
            )
        )
    stated = {"matrix": kind} if kind == "covariance" else {}
    advice = advise(
        table,
        command=command_line(
            procedure.matrix_command, table.file or "", {**table.options, **stated, "n_obs": 200}
        ),
        python=f"fs.PCA().fit(fs.Correlation(df, n_obs=200{f', kind={kind!r}' if stated else ''}))",
    )
    raise DataError(
        say(
            "This table is a {kind} matrix{doubt}. Say how many rows it came from, as in: {advice}",
            kind=kind,
            doubt=doubt,
            advice=advice,
        )
    )


def _without_margins(case: Case) -> Case:
    """Papers print means and deviations beside a matrix."""
    block, rows = _square(case), case.table.rows
    if block is None or block.shape == (len(rows), len(case.candidates.numbers)):
        return case
    beside = [name for name in case.candidates.numbers if name not in block.columns]
    below = ~rows.index.isin(block.index)
    case = case.leaving_out(beside, say("not part of the matrix"))
    if not below.any():
        return case
    note = say(
        "These rows are not part of the matrix, and were left out: {names}.", names=listed(rows.index[below])
    )
    return case.without_rows(below).noted(note)


# In this order. Totals would blur the tests on columns, and a drop-out is judged on the active columns alone.
TABLE_CHECKS: tuple[Callable[[Case], Case], ...] = (
    row_checks.drop_totals,
    column_checks.leave_out_constants,
    row_checks.find_weights,
    column_checks.leave_out_derived,
    item_checks.check_scale,
    column_checks.check_codes,
    row_checks.drop_nearly_empty,
    row_checks.drop_unplaceable,
)
