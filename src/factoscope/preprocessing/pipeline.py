"""From the user's table to what every method starts from: a layout, its moments, and no gaps."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.moments import EVERYTHING, Crossing, Moments, summarise
from factoscope.core.normal_law import Law, Unseen
from factoscope.core.numbers import ALL
from factoscope.core.solvers import LARGEST_SQUARE, Wanted, choose_solver
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError
from factoscope.preprocessing.constant_columns import Settled, refuse_identifiers, require_rows, settle
from factoscope.preprocessing.expected_moments import Modelled, expect, expectation_notes, fit_law
from factoscope.preprocessing.gap_treatment import Mended, has_gaps, mend
from factoscope.preprocessing.imputation import Completion
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.tally import Tally
from factoscope.tables.frames import Kind
from factoscope.tables.layout import Layout, Part, has_missing_level
from factoscope.tables.sources import InMemory, Input, Source


@dataclass(frozen=True)
class Prepared:
    """A table ready for analysis. Only one in memory has `table`, in the layout's order, and `labels`."""

    declared: Layout  # before anything was left out
    layout: Layout
    moments: Moments
    solver: str
    notes: tuple[str, ...]
    constants: dict[int, Any]  # by position, the value of each column left out as constant
    completion: Completion | None = None
    table: Table | None = None
    labels: pd.Index | None = None
    tally: Tally | None = None  # where more rows can be added to it
    details: Any = None  # what one method adds of its own
    modelled: Modelled | None = None  # where numbers had gaps, so that `moments` are expected ones
    unseen: Unseen | None = None  # where active ones had: what the covariances of `table` lack

    @property
    def law(self) -> Law | None:
        """What the active gaps were expected from."""
        return None if self.unseen is None or self.modelled is None else self.modelled.estimate.law

    @classmethod
    def of(cls, declared: Layout, settled: Settled, solver: str) -> "Prepared":
        notes = tuple(settled.notes)
        return cls(declared, settled.layout, settled.moments, solver, notes, settled.constants)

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
            again, moments=replace(again.moments, rows=self.moments.rows)
        )  # the sample is as large

    def expecting(self, modelled: Modelled, crossing: Crossing) -> "Prepared":
        expected = expect(modelled, crossing)
        unseen = expected.unseen if modelled.gappy.has_active_gaps else None
        return replace(self, moments=expected.moments, table=expected.table, modelled=modelled, unseen=unseen)


def _run(flags: Flags) -> slice:
    return slice(int(flags.argmax()), int(flags.argmax() + flags.sum())) if flags.any() else slice(0, 0)


def prepare(
    data: Input, layout: Layout, policy: Policy, wanted: Wanted, always_impute: bool = False
) -> Prepared:
    used = None if data.in_memory else layout.names(np.append(layout.numbers, layout.variables))
    parts = data.frames(used).map(layout.encode)
    return prepare_parts(parts, layout, policy, wanted, data.head.kinds == Kind.SINGLE, always_impute)


def prepare_parts(
    parts: Source[Part],
    layout: Layout,
    policy: Policy,
    wanted: Wanted,
    single: Flags,
    always_impute: bool = False,
) -> Prepared:
    """One pass over a complete table. Gaps show in its sums, and only then cost more."""
    solver = "covariance"
    if (whole := parts.whole) is not None:
        require_rows(whole.table.n_rows, whole.table.n_rows)
        whole = _without_unused_levels(whole)
        refuse_identifiers(layout, list(whole.table.indicators.sizes), whole.table.n_rows)
        solver = _route(layout.active_part(whole.table), policy, wanted)
        if solver == "krylov":
            whole = replace(whole, table=replace(whole.table, numbers=whole.table.numbers.for_many_passes()))
        if policy.missing_categories == "passive" and has_missing_level(whole.levels):
            policy = replace(policy, crosses_levels=True)  # a passive level is placed by its covariances
        parts = InMemory(whole)
    elif policy.solver not in ("auto", "covariance"):
        raise DataError(f"solver={policy.solver!r} needs the table in memory. Use solver='auto'.")
    tally = parts.fold(partial(Tally.of, layout, crossing_for(layout, policy, solver)), Tally.merged)
    if always_impute or has_gaps(tally, policy):
        return _after_mending(layout, mend(parts, layout, policy, single, always_impute), policy, solver)
    settled = settle(tally, policy, single)
    prepared = replace(Prepared.of(layout, settled, solver), tally=tally if solver == "covariance" else None)
    return prepared if whole is None else replace(prepared, table=settled.narrow(whole), labels=whole.labels)


def _after_mending(declared: Layout, mended: Mended, policy: Policy, solver: str) -> Prepared:
    gappy = mended.gappy
    if gappy is not None and gappy.has_active_gaps and gappy.has_full_law:
        solver = "covariance"  # EM forms the matrix anyway
    crossing = crossing_for(mended.settled.layout, policy, solver)
    prepared = replace(
        Prepared.of(declared, mended.settled, solver), completion=mended.completion, labels=mended.labels
    )
    if gappy is None:
        moments = mended.tables.fold(partial(summarise, crossing=crossing), Moments.merged)
        return replace(prepared, moments=moments, table=mended.tables.whole)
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


def _route(table: Table, policy: Policy, wanted: Wanted) -> str:
    solver = choose_solver(table, wanted) if policy.solver == "auto" else policy.solver
    if solver == "krylov" and policy.crosses_extras:
        solver = "covariance" if table.width <= table.n_rows else "gram"
    if solver == "gram" and table.n_rows > LARGEST_SQUARE:
        raise DataError(
            f"A Gram matrix of {table.n_rows:,} rows passes the limit of {LARGEST_SQUARE:,}. "
            "Ask for a smaller whole number of components, with solver='auto'."
        )
    return solver


def _without_unused_levels(part: Part) -> Part:
    """A dtype can list far more levels than the rows hold, and they would count against every limit."""
    indicators = part.table.indicators
    if all(size < 8 or (size * 2 < part.table.n_rows and size < 500) for size in indicators.sizes):
        return part
    used = [
        np.bincount(codes, minlength=size) > 0
        for codes, size in zip(indicators.codes, indicators.sizes, strict=True)
    ]
    levels = tuple(
        tuple(level for level, held in zip(own, flags, strict=True) if held)
        for own, flags in zip(part.levels, used, strict=True)
    )
    return Part(Layout(pd.Index([]), False, levels=levels).align(part), levels, part.labels)
