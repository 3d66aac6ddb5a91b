"""The first steps: a table as numbers and codes, and the solver that its shape calls for."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from factoscope.core.numbers import Sparse
from factoscope.core.single_precision import suits_single_precision
from factoscope.core.solvers import LARGEST_SQUARE, Wanted, choose_solver
from factoscope.core.table import Table
from factoscope.core.types import Flags, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.preprocessing.constant_columns import refuse_identifiers, require_rows
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.terms import without_unclassified
from factoscope.tables.frames import Kind
from factoscope.tables.layout import Layout, Part, find_columns, has_missing_level
from factoscope.tables.sources import InMemory, Input, Source


@dataclass(frozen=True)
class Encoded:
    """Blocks of weighted rows, in the layout that the roles gave."""

    layout: Layout
    parts: Source[Part]
    policy: Policy
    float32: Flags  # among the user's columns, those whose rounding is coarser
    solver: str = "covariance"
    rough: bool = False  # whether the numbers are crossed in float32


def encode(data: Input, layout: Layout, policy: Policy) -> Encoded:
    used = None if data.in_memory else layout.names(np.append(layout.numbers, layout.variables))
    return Encoded(
        layout,
        stepped(data.frames(used).map(layout.encode), layout, policy),
        policy,
        data.head.kinds == Kind.SINGLE,
    )


def stepped(parts: Source[Part], layout: Layout, policy: Policy) -> Source[Part]:
    """After the method's own steps, such as a transform."""
    if policy.terms:
        parts = parts.map(partial(without_unclassified, term_positions(layout, policy), layout))
    for step in policy.steps:
        parts = parts.map(partial(step, layout))
    return parts


def term_positions(layout: Layout, policy: Policy) -> Integers:
    return find_columns(layout.columns, policy.terms or None, "constraints")


def with_solver(encoded: Encoded, wanted: Wanted) -> Encoded:
    """The solver says which sums are needed. A streamed table can only be summed into covariances."""
    layout, policy, whole = encoded.layout, encoded.policy, encoded.parts.whole
    if whole is None:
        if policy.solver not in ("auto", "covariance"):
            raise DataError(
                say("solver={solver!r} needs the table in memory. Use solver='auto'.", solver=policy.solver)
            )
        return encoded
    require_rows(whole.table.n_rows, whole.table.n_rows)
    whole = _without_unused_levels(whole)
    refuse_identifiers(layout, list(whole.table.indicators.sizes), whole.table.n_rows)
    active = layout.active_part(whole.table)
    rough = policy.crosses_roughly and not policy.steps and suits_single_precision(active, wanted)
    rough = rough and bool(encoded.float32[layout.numbers].all()) and not isinstance(active.numbers, Sparse)
    solver = _route(active, policy, wanted, rough)
    if solver == "krylov":
        whole = replace(whole, table=replace(whole.table, numbers=whole.table.numbers.for_many_passes()))
    if policy.missing_categories == "passive" and has_missing_level(whole.levels):
        policy = replace(policy, crosses_levels=True)  # a passive level is placed by its covariances
    return Encoded(layout, InMemory(whole), policy, encoded.float32, solver, rough and solver == "covariance")


def _route(table: Table, policy: Policy, wanted: Wanted, rough: bool) -> str:
    solver = choose_solver(table, wanted, rough) if policy.solver == "auto" else policy.solver
    if solver == "krylov" and policy.crosses_extras:
        solver = "covariance" if table.width <= table.n_rows else "gram"
    if solver == "gram" and table.n_rows > LARGEST_SQUARE:
        raise DataError(
            say(
                "A Gram matrix of {n_rows:,} rows passes the limit of {largest_square:,}. Ask for a smaller "
                "whole number of components, with solver='auto'.",
                n_rows=table.n_rows,
                largest_square=LARGEST_SQUARE,
            )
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
