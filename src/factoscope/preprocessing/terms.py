"""The classes, constraints and conditions of a constrained analysis, while its table is made ready.

They are supplementary columns to the triplet. But they take part in the analysis, so a row needs them, and
they help to predict its gaps.
"""

from dataclasses import replace

import numpy as np

from factoscope.core.types import Integers
from factoscope.messages import listed, say
from factoscope.preprocessing.tally import Tally
from factoscope.tables.layout import MISSING, Layout, Part


def terms_first(layout: Layout, terms: Integers) -> Layout:
    """So that they follow the active columns of their kind in the table, in their own order."""

    def ordered(extras: Integers) -> Integers:
        return np.append(terms[np.isin(terms, extras)], extras[~np.isin(extras, terms)])

    return replace(
        layout,
        extra_numeric=ordered(layout.extra_numeric),
        extra_categorical=ordered(layout.extra_categorical),
    )


def with_terms(layout: Layout, terms: Integers, active: bool) -> Layout:
    """The same table, in which the terms count among the active columns or else among the others."""

    def split(columns: Integers, n_active: int) -> tuple[Integers, Integers]:
        is_term = np.isin(columns, terms)
        chosen = np.where(is_term, active, np.arange(len(columns)) < n_active)
        return columns[chosen], columns[~chosen]

    numeric, extra_numeric = split(layout.numbers, len(layout.numeric))
    categorical, extra_categorical = split(layout.variables, len(layout.categorical))
    return replace(
        layout,
        numeric=numeric,
        categorical=categorical,
        extra_numeric=extra_numeric,
        extra_categorical=extra_categorical,
    )


def without_unclassified(terms: Integers, layout: Layout, part: Part) -> Part:
    """A row that lacks a class weighs nothing: "missing" is no class of its own."""
    table = part.table
    for variable in np.flatnonzero(np.isin(layout.variables, terms)):
        if MISSING in (levels := part.levels[variable]):
            known = table.indicators.codes[variable] != levels.index(MISSING)
            table = replace(table, weights=known * (1.0 if table.weights is None else table.weights))
    return replace(part, table=table)


def unclassified_notes(terms: Integers, tally: Tally) -> list[str]:
    layout = tally.layout
    gappy = np.array([MISSING in levels for levels in tally.levels], bool) & np.isin(layout.variables, terms)
    note = say(
        "Rows that have no value for {names} took no part in building the axes.",
        names=listed(layout.names(layout.variables[gappy])),
    )
    return [note] if gappy.any() else []
