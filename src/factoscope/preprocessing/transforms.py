"""Logarithms, centred log-ratios and Hellinger's transform: of the fitted rows and of new ones alike."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.choices import Preprocess
from factoscope.core.numbers import ALL, Array, Numbers, Sparse, dense
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.layout import Layout, Part
from factoscope.tables.sources import row_name

# From the active numbers, their rows' labels and their columns' names.
Recoding = Callable[[Numbers, pd.Index, pd.Index], Numbers]

SENTENCES = {
    "log": say("The active columns were replaced by their logarithms."),
    "clr": say("Each row was replaced by its centred log-ratios (Aitchison)."),
    "hellinger": say("Each row was replaced by the square roots of its shares (Hellinger's transform)."),
}


def transformed(
    kind: Preprocess, drops: bool, numbers: Numbers, labels: pd.Index, names: pd.Index
) -> Numbers:
    """A gap spoils its whole row, but for a logarithm. It is refused unless the policy `drops` such rows."""
    if kind == "hellinger" and isinstance(numbers, Sparse) and (numbers.matrix.data >= 0).all():
        totals = numbers.matrix.sum(axis=1)
        if totals.all():
            return Sparse(sparse.csr_array(sparse.diags_array(1 / totals) @ numbers.matrix).sqrt())
    values = numbers.to_array()
    if kind != "log" and not drops and (gaps := np.isnan(values)).any():
        raise DataError(
            say(
                "{cell} is missing, and {kind} needs each row whole. Fill it in, or leave such rows out "
                "with missing='drop' (--missing drop).",
                cell=cell_name(gaps, labels, names),
                kind=kind,
            )
        )
    if (negative := values < 0).any():
        raise DataError(
            say(
                "{cell} is {value:g}, and {kind} takes no negative number. Correct it, or analyse the "
                "columns as they are.",
                cell=cell_name(negative, labels, names),
                value=values[negative][0],
                kind=kind,
            )
        )
    if kind == "hellinger":
        if not (totals := values.sum(axis=1, keepdims=True)).all():
            raise DataError(
                say(
                    "Row {row} is empty, so it has no shares. Leave it out.",
                    row=row_name(labels, int(np.argmax(totals == 0))),
                )
            )
        return Array(np.sqrt(np.divide(values, totals, out=values), out=values))
    if (zeros := values == 0).any():
        raise DataError(
            say(
                "{cell} is 0, which has no logarithm (zeros in all: {count:,}). For counts or abundances, "
                "use hellinger. For amounts under a limit of detection, write about two thirds of that "
                "limit.",
                cell=cell_name(zeros, labels, names),
                count=zeros.sum(),
            )
        )
    np.log(values, out=values)
    return Array(values - values.mean(axis=1, keepdims=True) if kind == "clr" else values)


def restored(kind: Preprocess, values: Floats) -> Floats:
    """The way back. A row's total is lost, so that shares come back summing to 1."""
    amounts = values.clip(0) ** 2 if kind == "hellinger" else np.exp(values)
    return amounts if kind == "log" else amounts / amounts.sum(axis=1, keepdims=True)


def recoded(recoding: Recoding, layout: Layout, part: Part) -> Part:
    """With the supplementary numbers as they were."""
    table, split = part.table, len(layout.numeric)
    numbers = recoding(table.numbers.select(np.arange(split)), part.labels, layout.columns[layout.numeric])
    if split < table.n_numbers:
        others = table.numbers.read(ALL, slice(split, None))
        numbers = Array(np.hstack([dense(numbers.read(ALL, ALL)), dense(others)]))
    return replace(part, table=replace(table, numbers=numbers))


def cell_name(flags: Flags, labels: pd.Index, names: pd.Index) -> str:
    """The first cell that is flagged, to open a sentence."""
    row, column = np.argwhere(flags)[0]
    return say(
        "The cell of row {row} and column {column}", row=row_name(labels, row), column=row_name(names, column)
    )
