"""What the terms of a constrained analysis explain: of the moments, and of each row."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.core.moments import Moments
from factoscope.core.normal_law import Holes, conditional_means
from factoscope.core.numbers import Array
from factoscope.core.products import centred, project
from factoscope.core.regression import orthonormal_basis
from factoscope.core.table import Table
from factoscope.core.threads import slices
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.model.fitted import Fitted
from factoscope.model.state import State
from factoscope.tables.layout import Layout

_BLOCK_CELLS = 1 << 22
_NULL = 1e-10


@dataclass(frozen=True)
class Split:
    """The `moments` to analyse, with their `root` if they are the constraints' part.

    `variances` are the active columns', once rid of the conditions. In `details`, `offsets` take centred
    conditions to their effect on the active columns, and `coefficients` do so for the fitted values of all
    the terms. `degrees` are those of the conditions and then of each constraint.
    """

    moments: Moments
    root: Floats | None
    variances: Floats
    details: State


def split_moments(moments: Moments, layout: Layout, conditions: Integers, constraints: Integers) -> Split:
    active, extras = layout.active, np.delete(np.arange(len(moments.mean)), layout.active)
    owners, among = layout.owners[extras], moments.between(extras, extras)
    terms = [np.flatnonzero(np.isin(owners, each)) for each in (conditions, *constraints)]
    basis = orthonormal_basis(among, terms)
    cross, held = moments.between(extras, active), basis.degrees[0]
    effects, links = basis.weights.T @ cross, among @ basis.weights
    taken, root = effects[:held], effects[held:]
    variances = np.maximum(moments.variance[active] - np.einsum("ij,ij->j", taken, taken), 0)
    covariance = moments.between(active, active) - taken.T @ taken if moments.crosses(active) else None

    analysed, variance = moments.covariance.copy(), moments.variance.copy()
    if len(constraints):
        variance[active], cross = np.einsum("ij,ij->j", root, root), links[:, held:] @ root
    else:
        variance[active], cross = variances, cross - links @ taken
    analysed[np.ix_(np.searchsorted(moments.crossed, extras), active)] = cross
    if covariance is not None:
        analysed[np.ix_(active, extras)] = cross.T
        analysed[np.ix_(active, active)] = root.T @ root if len(constraints) else covariance
    null = variance < 1e-14 * moments.variance
    root[:, null[active]] = 0
    details = {
        "offsets": basis.weights[terms[0], :held] @ taken,
        "coefficients": basis.weights[np.sort(np.concatenate(terms)), held:] @ root,
        "degrees": basis.degrees,
        "variances": variances,
        "covariance": covariance,
    }
    part = replace(moments, covariance=analysed, variance=variance).flattened(null)
    return Split(part, root if len(constraints) else None, variances, details)


def deflated_spectra(whole: Floats, part: Floats, count: int) -> tuple[Floats, ...]:
    """The non-null eigenvalues of `whole`; then without the first axis of its `part`; and so on."""
    values, vectors = np.linalg.eigh(whole)
    span = vectors[:, values > _NULL * values[-1]]
    left, (sizes, axes) = span.T @ whole @ span, np.linalg.eigh(span.T @ part @ span)
    spectra = []
    for size, axis in zip(sizes[::-1][:count], axes.T[::-1], strict=False):
        own = np.linalg.eigvalsh(left)
        spectra.append(own[own > _NULL * values[-1]])
        left = left - size * np.outer(axis, axis)
    return tuple(each for each in spectra if len(each))


def layout_of_terms(layout: Layout, terms: Integers) -> Layout:
    """That of these supplementary columns alone."""
    variables = np.flatnonzero(np.isin(layout.variables, terms))
    return Layout(
        layout.columns,
        layout.named,
        layout.numbers[np.isin(layout.numbers, terms)],
        layout.variables[variables],
        levels=tuple(layout.levels[at] for at in variables),
        idle=tuple(layout.idle[at] for at in variables) if layout.idle else (),
    )


def term_table(table: Table, layout: Layout, terms: Integers) -> Table:
    numbers, variables = (np.flatnonzero(np.isin(own, terms)) for own in (layout.numbers, layout.variables))
    return table.select(numbers, variables)


def term_effects(fitted: Fitted, terms: Integers, table: Table, matrix: Floats) -> Floats:
    """The centred terms times a matrix. A term that a row lacks has no effect on it."""
    center = fitted.moments.mean[np.isin(fitted.layout.owners, terms)]
    unit = np.ones(len(center))
    return project(Holes.of(center, table).table, Triplet(center, unit, unit, unit), matrix)


def conditioned_rows(fitted: Fitted, table: Table, conditions: Table) -> Floats:
    """The coordinates and the squared distances of rows that are rid of their conditions, and then filled."""
    found, details = fitted.decomposition, fitted.details
    triplet, blocks = found.triplet, []
    for run in slices(table.n_rows, max(_BLOCK_CELLS // table.width, 1)):
        rows = np.arange(run.start, run.stop)
        deviations = centred(table.take(rows), triplet)
        if conditions.width:
            deviations -= term_effects(
                fitted, details["conditions"], conditions.take(rows), details["offsets"]
            )
        if np.isnan(deviations).any():
            filled = conditional_means(fitted.law_for_new_rows, Table(Array(deviations + triplet.center)))
            deviations = centred(filled, triplet)
        blocks.append(np.column_stack([deviations @ found.projector, triplet.squared_norms(deviations)]))
    return np.concatenate(blocks)
