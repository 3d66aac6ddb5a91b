"""Checks on a questionnaire: columns and values that are off its items' scale, and codes for gaps."""

from collections.abc import Sequence

import numpy as np

from factoscope.aliases import Label
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.shell import quote
from factoscope.tables.screening.item_scale import Scale, names_background
from factoscope.workflow.case import Case, advise, to_exclude, to_keep, typed_columns
from factoscope.workflow.column_roles import Roles
from factoscope.workflow.input_table import InputTable

_ROWS_READ = 20_000


def check_scale(case: Case) -> Case:
    table = case.table
    names = table.with_order(case.active)
    if not case.procedure.takes_measures or not 5 <= len(names) <= 1000:
        return case
    # The first rows rule out a table of measurements.
    if (table.values(names, 5) % 1 > 0).any(axis=0).mean() > 0.5:
        return case
    values = table.values(names, _ROWS_READ)
    if (scale := Scale.of(values)) is None:
        return case
    sure, doubtful = scale.other_columns(values, list(map(str, names)))
    items = np.flatnonzero(scale.items & ~sure & ~doubtful)
    _refuse_stray_values(table, scale, [names[j] for j in items], values[:, items])
    if not case.procedure.expects_one_scale:
        return case

    def unsettled(flags: Sequence[bool]) -> list[Label]:
        return [name for name, flag in zip(names, flags, strict=True) if flag and name not in case.settled]

    if others := [name for name in unsettled(doubtful.tolist()) if table.kinds[name] == "number"]:
        raise DataError(
            say(
                "{count:,} columns are items on one scale, from {low} to {high}, and these seem not to be: "
                "{names}. Leave them out with {exclude}, or analyse them with the items by {keep}.",
                count=len(items),
                low=scale.low,
                high=scale.high,
                names=listed(others),
                exclude=to_exclude(table, others),
                keep=to_keep(table, others),
            )
        )
    facts = {*unsettled(sure.tolist())} | {
        name for name in {*case.active} - {*names} - case.settled if names_background(str(name))
    }
    if not (others := [name for name in case.active if name in facts]):
        return case
    note = say(
        "These columns describe the respondents, and do not shape the analysis of the items: {names}.",
        names=listed(others),
    )
    return case.demoting(others, say("not an item")).noted(note)


def _refuse_stray_values(table: InputTable, scale: Scale, items: list[Label], answers: Floats) -> None:
    """`answers` holds the values of the `items`."""
    settled = set(table.declared.numeric_columns)
    judged = [j for j, name in enumerate(items) if name not in settled]
    if not judged:
        return
    strays = scale.stray_values(answers)
    holders = [items[j] for j in judged if np.isin(answers[:, j], strays).any()]
    if holders and not set(strays) <= set(table.missing_codes.values()):
        numbers = [name for name in items if table.kinds[name] == "number"]
        raise DataError(
            say(
                "The items go from {low} to {high}, but {names} also hold {names_2}. If that stands for no "
                "answer or is a slip, use {as_gaps}. If it is a real answer, use {keep}.",
                low=scale.low,
                high=scale.high,
                names=listed(holders),
                names_2=listed(f"{value:g}" for value in strays),
                as_gaps=_as_gaps(table, numbers, strays),
                keep=to_keep(table, holders),
            )
        )
    if strays or (end := scale.false_end(answers)) is None:
        return
    holders = [items[j] for j in judged if (answers[:, j] == end).any()]
    spellings = {_spelled(table, name, end) for name in holders}
    if len(spellings) == 1:
        cell = spellings.pop()
        raise DataError(
            say(
                "{value} seems to stand for no answer: those who give it are not at that end of the scale "
                "on the other items. If so, use {as_gaps}. If it is a real answer, use {keep}.",
                value=cell if isinstance(cell, str) else int(cell),
                as_gaps=_as_gaps(table, holders, [cell]),
                keep=to_keep(table, holders),
            )
        )


def _spelled(table: InputTable, name: Label, value: float) -> float | str:
    return value if table.kinds[name] == "number" else str(table.rows[name].cat.categories[int(value) - 1])


def refuse_missing_codes(table: InputTable, roles: Roles) -> None:
    """A code such as 999 matters only in an active column, so this check waits for the roles."""
    codes = {name: table.missing_codes[name] for name in roles.active if name in table.missing_codes}
    if not codes:
        return
    code = next(iter(codes.values()))
    names = [name for name in codes if codes[name] == code]
    raise DataError(
        say(
            "{code:g} lies far from the other values of {names}, as a code for a missing value does. If it "
            "is one, use {as_gaps}. If it is a real value, use {keep}.",
            code=code,
            names=listed(names),
            as_gaps=_as_gaps(table, names, [code]),
            keep=to_keep(table, names),
        )
    )


def _as_gaps(table: InputTable, names: list[Label], codes: Sequence[float | str]) -> str:
    """The advice names the columns wherever another one may hold the same value for real."""
    cells = [code if isinstance(code, str) or code % 1 else int(code) for code in codes]
    others = table.rows[table.of_kind("number", names)]
    flags = []
    for cell in cells:
        shared = (
            not isinstance(cell, str)
            and others.shape[1]
            and (table.is_cut or (others == cell).any(axis=None))
        )
        flags.append(
            f"--missing-values {quote(f'{typed_columns(table, names)}={cell}' if shared else str(cell))}"
        )
    replaced = dict.fromkeys(names, cells if len(cells) > 1 else cells[0])
    return advise(table, command=" ".join(flags), python=f"df.replace({replaced}, float('nan'))")
