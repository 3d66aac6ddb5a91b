"""Eigenpairs of a wide table's expected covariances: those of the filled table, plus the unseen part."""

import numpy as np

from factoscope.core.krylov import Operator, Spectrum, leading_eigenpairs
from factoscope.core.moments import summarise
from factoscope.core.normal_law import Unseen
from factoscope.core.products import covariance_times, gram, project
from factoscope.core.solvers import Wanted, count_wanted, solve
from factoscope.core.table import Table
from factoscope.core.threads import single_threaded_blas
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats


def solve_expected(table: Table, unseen: Unseen, triplet: Triplet, wanted: Wanted, solver: str) -> Spectrum:
    """The pairs wanted are exact. The Gram route also gives the later eigenvalues, closely."""
    unseen = unseen.select(np.arange(table.width))
    values: Floats = np.empty(0)
    if solver == "gram" or not isinstance(wanted, int):
        values = _among_rows(table, unseen, triplet)
        wanted = count_wanted(wanted, values)

    def apply(block: Floats) -> Floats:
        raw = triplet.projector(block)
        return triplet.projector(covariance_times(table, triplet, raw) + unseen.times(raw))

    with single_threaded_blas():
        operator = Operator(apply, table.width, 1e-13 * float(triplet.inertias.sum()), block=16)
        found = leading_eigenpairs(operator, wanted)
    if found is None:
        return solve(None, summarise(table).covariance + unseen.matrix(), triplet, wanted, "covariance")
    return Spectrum(np.append(found.values, values[len(found.values) :]), found.vectors)


def _among_rows(table: Table, unseen: Unseen, triplet: Triplet) -> Floats:
    """Ritz values in the space that the filled rows span. The unseen part has a little inertia outside it."""
    roots = np.sqrt(table.shares)
    values, vectors = np.linalg.eigh(gram(table, triplet) * np.outer(roots, roots))
    real = values > 1e-11 * values[-1]
    basis = vectors[:, real] * roots[:, None] / np.sqrt(values[real])
    squares = triplet.root**2
    own = Triplet(triplet.center, triplet.variance, triplet.scale, triplet.metric * squares * unseen.own)
    matrix = np.diag(values[real]) + basis.T @ gram(table, own) @ basis
    shared = basis.T @ project(table, triplet, unseen.shared * squares[:, None])
    return np.linalg.eigvalsh(matrix + shared @ shared.T)[::-1]
