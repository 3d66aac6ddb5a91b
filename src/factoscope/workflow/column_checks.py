"""Checks on a table's columns: constants, totals and scores, and numbers that are only codes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from factoscope.aliases import Label
from factoscope.core.totals import names_total
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.shell import quote
from factoscope.tables.files import option
from factoscope.tables.screening.code_columns import MOST_CLASSES, class_evidence, may_number_records
from factoscope.tables.screening.derived_columns import derived_columns
from factoscope.tables.screening.item_scale import Scale
from factoscope.workflow.case import Case, advise, to_exclude, to_keep, typed_columns


def leave_out_constants(case: Case) -> Case:
    """Beside columns of the other kind, they would sway the choice of method."""
    table, numbers, categories = case.table, case.candidates.numbers, case.candidates.categories
    if not numbers or not categories:
        return case
    head = table.rows.head(100)
    # One level and gaps is a tick box, if gaps are a level.
    gaps_count = case.procedure.given.get("missing_categories") == "level"
    suspects = [*categories, *(numbers[:100] if case.procedure.takes_measures else ())]
    constant = [
        name
        for name in suspects
        if head[name].nunique(dropna=not gaps_count) == 1 and table.runs(name, 1, gaps_count) is not None
    ]
    if not constant or len(constant) == len(numbers) + len(categories):
        return case
    note = say("These columns never vary, and were left out: {names}.", names=listed(constant))
    return case.leaving_out(constant, say("constant")).noted(note)


def leave_out_derived(case: Case) -> Case:
    """A total, a subtotal or a scale's score would count its parts twice."""
    table = case.table
    names = table.with_order(case.active)
    if table.declared.keep_totals or len(names) < 3:
        return case
    found = derived_columns(table.values(names), np.array([names_total(name) for name in names]))
    found = [each for each in found if names[each.column] not in case.settled]
    if doubtful := [each for each in found if not each.clear]:
        columns = [names[each.column] for each in doubtful]
        raise DataError(
            say(
                "{column} may be the rounded sum or mean of {names}, and would then count them twice. Leave "
                "it out with {exclude}, or keep what is a measurement of its own with {keep}.",
                column=columns[0],
                names=listed(names[j] for j in doubtful[0].parts),
                exclude=to_exclude(table, columns),
                keep=to_keep(table, columns),
            )
        )
    for each in found:
        note = say(
            "{column} is the sum or the mean of {parts}, so it was left out; {option} keeps it.",
            column=str(names[each.column]),
            parts=listed((names[j] for j in each.parts), 6),
            option=option("keep_totals", True),
        )
        case = case.leaving_out([names[each.column]], say("derived from others")).noted(note)
    return case


def check_codes(case: Case) -> Case:
    """Whole numbers that name records or classes measure nothing."""
    table = case.table
    numbers = [name for name in case.active if table.kinds[name] == "number"]
    # Among many columns, one code weighs little and stands at an end.
    numbers = numbers if len(numbers) <= 200 else numbers[:100] + numbers[-100:]
    if len(numbers) < 3 or not (case.procedure.takes_measures or case.procedure.takes_counts):
        return case
    values = table.values(numbers)
    scale = Scale.of(values)
    whole = ~(values % 1 > 0).any(axis=0)
    # Among several indicators, one that is sorted is like the others.
    binary = whole & (np.fmax.reduce(values) - np.fmin.reduce(values) == 1)
    alike = (binary & (binary.sum() >= 3)) | (False if scale is None else scale.items)
    found: dict[str | None, list[Label]] = defaultdict(list)
    for position in np.flatnonzero(whole).tolist():
        name, column = numbers[position], values[:, position]
        if name in case.settled:
            continue
        first = name == next(iter(table.kinds))
        may_label = table.options.get("label") is not False and not np.isnan(column).any()
        if may_label and may_number_records(str(name), column, np.delete(values, position, axis=1), first):
            raise _record_numbers(case, name)
        column = column[~np.isnan(column)]
        # Sorted presences and sorted answers fall in blocks too.
        sortable = first if case.procedure.takes_counts else not alike[position]
        changes = np.count_nonzero(np.diff(column))
        runs = table.runs(name, MOST_CLASSES) if sortable and changes < MOST_CLASSES else None
        found[class_evidence(str(name), column, runs)].append(name)
    if doubtful := found["doubtful"]:
        flag = f"--categorical {quote(typed_columns(table, doubtful))}"
        raise DataError(
            say(
                "The whole numbers of {names} may be the codes of classes, rather than measurements. If "
                "they are codes, use {advice}. If they measure something, use {keep}.",
                names=listed(doubtful),
                advice=advise(table, command=flag, python=f"categorical={doubtful}"),
                keep=to_keep(table, doubtful),
            )
        )
    for name in found["identifier"]:
        note = say(
            "{column} holds codes, so it was left out; {option} makes it a column of categories.",
            column=str(name),
            option=option("categorical", name),
        )
        case = case.leaving_out([name], say("an identifier")).noted(note)
    for name in (classes := found["clear"]):
        note = say(
            "{column} holds the codes of classes, so it is read as categories; {option} makes it a number.",
            column=str(name),
            option=option("numeric", name),
        )
        case = case.noted(note)
    return replace(case, table=case.table.with_categories(classes)) if classes else case


def _record_numbers(case: Case, name: Label) -> DataError:
    table = case.table
    as_label = advise(table, command=f"--label {quote(str(name))}", python=f"df.set_index({name!r})")
    return DataError(
        say(
            "The whole numbers of {name} never repeat, and may number the records rather than measure them. "
            "If they do, use {value}. If they measure something, use {keep}.",
            name=name,
            value=as_label if table.label is None else to_exclude(table, [name]),
            keep=to_keep(table, [name]),
        )
    )
