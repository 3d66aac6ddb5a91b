"""From the user's table to what every method starts from. Each step takes one type and returns one.

    open_source      any container -> Input     its columns, and the weights of its rows
    assign_roles     Input -> Layout            active or supplementary, numbers or categories
    encode           Input -> Encoded           blocks of numbers and codes, transformed if asked
    with_solver      Encoded -> Encoded         which sums are needed
    add_up           Encoded -> Tally           one pass; a gap shows as a sum that is not finite
    treat_gaps       Encoded -> Treated         only then: refuse, drop, or estimate
    drop_constants   Tally -> Trimmed           no constant column, no unused level

A complete table is thus read once. The outcome is `Prepared`.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.moments import EVERYTHING, Crossing, Moments, summarise
from factoscope.core.normal_law import Law, Unseen
from factoscope.core.numbers import ALL
from factoscope.core.solvers import Wanted
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats, Integers
from factoscope.preprocessing.constant_columns import (
    Trimmed,
    drop_constants,
)
from factoscope.preprocessing.encoded import Encoded, encode, term_positions, with_solver
from factoscope.preprocessing.expected_moments import Modelled, expect, expectation_notes, fit_law
from factoscope.preprocessing.gap_treatment import has_gaps, treat_gaps
from factoscope.preprocessing.imputation import Completion
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.tally import Tally
from factoscope.preprocessing.terms import unclassified_notes, with_terms
from factoscope.tables.layout import Layout
from factoscope.tables.sources import Input


@dataclass(frozen=True)
class Prepared:
    """A table ready for analysis. Only one in memory has `table`, in the layout's order, and `labels`."""

    declared: Layout  # before anything was left out
    layout: Layout
    moments: Moments
    solver: str
    notes: tuple[str, ...]
    constants: dict[int, Label]  # by position, the value of each column left out as constant
    completion: Completion | None = None
    table: Table | None = None
    labels: pd.Index | None = None
    tally: Tally | None = None  # where more rows can be added to it
    details: Any = None  # what one method adds of its own
    modelled: Modelled | None = None  # where numbers had gaps, so that `moments` are expected ones
    unseen: Unseen | None = None  # where active ones had: what the covariances of `table` lack
    rough: bool = False  # whether `moments` were crossed in float32

    @property
    def law(self) -> Law | None:
        """What the active gaps were expected from."""
        return None if self.unseen is None or self.modelled is None else self.modelled.estimate.law

    @classmethod
    def of(cls, declared: Layout, trimmed: Trimmed, solver: str) -> "Prepared":
        notes = tuple(trimmed.notes)
        return cls(declared, trimmed.layout, trimmed.moments, solver, notes, trimmed.constants)

    def reweighted(self, weights: Floats | None) -> "Prepared":
        """The same table under other row weights, as a bootstrap needs it."""
        assert self.table is not None
        table = replace(self.table, weights=weights)
        crossed = self.moments.crossed
        starts = np.cumsum([self.moments.n_numbers, *self.layout.sizes])[:-1]
        crossing = Crossing(
            _run(np.isin(np.arange(table.n_numbers), crossed)), _run(np.isin(starts, crossed))
        )
        if self.modelled is None:
            again = replace(self, table=table, moments=summarise(table, crossing), tally=None)
        else:
            again = self.expecting(self.modelled.reweighted(weights), crossing)
        return replace(
            again, moments=replace(again.moments, rows=self.moments.rows), rough=False
        )  # the sample is as large

    def expecting(self, modelled: Modelled, crossing: Crossing) -> "Prepared":
        expected = expect(modelled, crossing)
        unseen = expected.unseen if modelled.gappy.has_active_gaps else None
        return replace(self, moments=expected.moments, table=expected.table, modelled=modelled, unseen=unseen)


def _run(flags: Flags) -> slice:
    return slice(int(flags.argmax()), int(flags.argmax() + flags.sum())) if flags.any() else slice(0, 0)


def prepare(data: Input, layout: Layout, policy: Policy, wanted: Wanted) -> Prepared:
    return prepare_encoded(encode(data, layout, policy), wanted)


def prepare_encoded(encoded: Encoded, wanted: Wanted) -> Prepared:
    encoded = with_solver(encoded, wanted)
    tally = add_up(encoded)
    terms = term_positions(encoded.layout, encoded.policy)
    if encoded.policy.imputes_numbers or has_gaps(tally, encoded.policy):
        prepared = _of_gappy(encoded, terms if encoded.policy.terms_fill_gaps else terms[:0])
    else:
        prepared = _of_complete(encoded, tally)
    if len(terms):
        prepared = replace(prepared, notes=(*unclassified_notes(terms, tally), *prepared.notes))
    return prepared


def add_up(encoded: Encoded) -> Tally:
    crossing = crossing_for(encoded.layout, encoded.policy, encoded.solver)
    crossing = replace(crossing, rough=True) if encoded.rough else crossing
    return encoded.parts.fold(partial(Tally.of, encoded.layout, crossing), Tally.merged)


def _of_complete(encoded: Encoded, tally: Tally) -> Prepared:
    trimmed, whole = drop_constants(tally, encoded.policy, encoded.float32), encoded.parts.whole
    prepared = Prepared.of(encoded.layout, trimmed, encoded.solver)
    prepared = replace(prepared, tally=tally if encoded.solver == "covariance" else None, rough=encoded.rough)
    return prepared if whole is None else replace(prepared, table=trimmed.narrow(whole), labels=whole.labels)


def _of_gappy(encoded: Encoded, terms: Integers) -> Prepared:
    """While the gaps are treated, `terms` count among the active columns."""
    declared, policy, solver = encoded.layout, encoded.policy, encoded.solver
    treated = treat_gaps(replace(encoded, layout=with_terms(declared, terms, active=True)))
    trimmed = replace(treated.trimmed, layout=with_terms(treated.trimmed.layout, terms, active=False))
    gappy = treated.gappy
    if gappy is not None and gappy.has_active_gaps and gappy.has_full_law:
        solver = "covariance"  # EM forms the matrix anyway
    crossing = crossing_for(trimmed.layout, policy, solver)
    prepared = replace(
        Prepared.of(declared, trimmed, solver), completion=treated.completion, labels=treated.labels
    )
    if gappy is None:
        moments = treated.tables.fold(partial(summarise, crossing=crossing), Moments.merged)
        return replace(prepared, moments=moments, table=treated.tables.whole)
    modelled = fit_law(gappy)
    return replace(
        prepared.expecting(modelled, crossing), notes=(*prepared.notes, *expectation_notes(modelled))
    )


def crossing_for(layout: Layout, policy: Policy, solver: str) -> Crossing:
    """The least that must be crossed, for this solver and for the supplementary results."""
    n_numeric, n_categorical = len(layout.numeric), len(layout.categorical)
    if solver == "covariance":
        return EVERYTHING if policy.crosses_extras else Crossing(slice(n_numeric), slice(n_categorical))
    return Crossing(slice(n_numeric, None), ALL if policy.crosses_levels else slice(n_categorical, None))
