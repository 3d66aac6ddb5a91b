"""Checks on a table's rows: totals, drop-outs, and rows that each stand for many."""

from dataclasses import replace

import numpy as np

from factoscope.core.totals import MOST_SEARCHED_ROWS, names_total, total_rows
from factoscope.messages import listed, say
from factoscope.shell import quote
from factoscope.tables.files import option
from factoscope.tables.screening.dropouts import most_answers_of_dropouts
from factoscope.workflow.case import Case


def drop_totals(case: Case) -> Case:
    """The reader finds those of a text file or a sheet. A frame, or a typed format, may hold some too."""
    table, numbers = case.table, case.table.of_kind("number")[:200]
    if table.declared.keep_totals or not numbers or len(table.rows) > MOST_SEARCHED_ROWS or table.is_cut:
        return case
    named = np.zeros(len(table.rows), bool)
    texts = [name for name in list(table.kinds)[:3] if table.kinds[name] != "number"]
    for labels in (table.rows.index.to_flat_index(), *(table.rows[name] for name in texts)):
        if labels.dtype.kind == "O":
            named |= np.array([names_total(label) for label in labels.tolist()], bool)
    found = total_rows(table.values(numbers, MOST_SEARCHED_ROWS), named) & ~case.supplementary_rows
    if not found.any() or case.request.scheduler:
        return case
    case = case.without_rows(found)
    note = say(
        "These rows are totals of others, and were left out: {names}; {option} keeps them.",
        names=listed(table.in_memory().rows.index[found]),
        option=option("keep_totals", True),
    )
    return case.noted(note)


def find_weights(case: Case) -> Case:
    """Take the file's own weights, or the counts of a frequency table that has one row a combination."""
    from factoscope.tables.weights import is_aggregated, is_count_name

    table, request, numbers = case.table, case.request, case.candidates.numbers
    weighted = request.weight is not None or request.row_weights is not None
    if (declared := table.declared.weight_column) in numbers:
        if weighted:
            return case.leaving_out([declared], say("weights"))
        return replace(case, request=replace(request, weight=declared))
    categories = case.candidates.categories
    if weighted or len(numbers) != 1 or len(categories) < 2 or numbers[0] in case.settled or table.is_cut:
        return case
    name, counts = numbers[0], table.rows[numbers[0]]
    if not isinstance(name, str) or counts.dtype.kind not in "fiu" or counts.hasnans:
        return case
    if not ((counts >= 0) & (counts % 1 == 0)).all():
        return case
    if not is_aggregated((table.rows[each] for each in categories), len(counts)):
        return case
    if is_count_name(name):
        note = say(
            "Each row is one combination of levels, which {column} counts, so that column weights the rows; "
            "{option} makes it a measurement.",
            column=name,
            option=option("numeric", name),
        )
        return replace(case, request=replace(request, weight=name)).noted(note)
    if counts.std() < counts.mean() / 2:
        return case
    note = say(
        "Each row is one combination of levels, as in a table of counts. If {column} counts them, "
        "use {option}.",
        column=name,
        option=f"--weight {quote(name)} (sample_weight={name!r})",
    )
    return case.noted(note)


def drop_nearly_empty(case: Case) -> Case:
    """Such rows say little but that they have gaps, which would pull them together."""
    table, active = case.table, case.active
    if case.procedure.given.get("missing") in ("drop", "error") or case.procedure.takes_counts:
        return case
    # A row that lacks three quarters of its answers lacks one of these.
    if not any(table.rows[name].hasnans for name in active[: len(active) // 4 + 1]):
        return case
    answered = table.rows[active].count(axis=1).to_numpy()
    numeric = 2 * sum(table.kinds[name] == "number" for name in active) > len(active)
    if (most := most_answers_of_dropouts(answered, len(active), numeric)) is None:
        return case
    found = answered <= most
    if table.is_cut or case.request.scheduler:
        note = say(
            "Some rows are nearly empty ({count:,} of the first {rows:,}); --no-stream leaves them out.",
            count=int(found.sum()),
            rows=len(found),
        )
        return case.noted(note)
    spared = found & case.supplementary_rows
    if not (found := found & ~spared).any():
        return case
    note = say(
        "Rows that are nearly empty were left out ({count:,}, with at most {most:,} of {columns:,} answers): "
        "{names}.",
        count=int(found.sum()),
        most=most,
        columns=len(active),
        names=listed(table.in_memory().rows.index[found]),
    )
    code = None if spared.any() else f"df = df.dropna(subset={active}, thresh={most + 1})"
    return case.without_rows(found, code).noted(note)


def drop_unplaceable(case: Case) -> Case:
    """A supplementary row of counts that has gaps has no profile."""
    if not case.procedure.takes_counts or not case.request.supplementary_rows or case.table.scan:
        return case
    rows = case.table.rows
    found = case.supplementary_rows & rows[case.active].isna().any(axis=1).to_numpy()
    if not found.any():
        return case
    note = say(
        "These supplementary rows have gaps, and cannot be placed: {names}.", names=listed(rows.index[found])
    )
    return case.without_rows(found).noted(note)
