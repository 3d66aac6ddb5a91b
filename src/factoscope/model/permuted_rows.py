"""The rows of a fitted analysis, written out for a permutation test."""

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.core.permutations import Design
from factoscope.core.products import centred
from factoscope.core.triplet import Triplet
from factoscope.core.types import Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.resampling import require_same
from factoscope.model.triplet_analysis import Analysis
from factoscope.tables.sources import is_streamed

MOST_CELLS = 100_000_000


def design_of(
    model: Analysis, data: TableLike, weights: Weights, conditions: Integers, terms: Integers
) -> tuple[Design, pd.Index]:
    """`terms` and `conditions` are positions among the user's columns. The other active ones respond.

    Where the terms are active too, they are a second table, and take its metric.
    """
    if is_streamed(data):
        raise DataError(
            say("A permutation test needs the rows themselves, in memory. Read them with read_table.")
        )
    again = model.unfitted(weight_kind=model.weight_kind_ or "auto", n_components=max(model.n_components_, 1))
    prepared = again.prepare(data, weights)
    layout, table, moments = prepared.layout, prepared.table, prepared.moments
    assert table is not None and prepared.labels is not None
    found = again._analyse(prepared).decomposition
    require_same(found.kept, model._fitted.decomposition.kept, "permutation_test")
    counts = table.weights if table.repeats and model.row_kind != "profiles" else None
    if (cells := int(moments.count if counts is None else counts.sum()) * table.width) > MOST_CELLS:
        raise DataError(
            say(
                "A permutation test takes {most_cells:,} cells at most, not {cells:,}. Use a sample.",
                most_cells=MOST_CELLS,
                cells=cells,
            )
        )
    rows = np.flatnonzero(table.shares)
    values = centred(table.take(rows), Triplet(moments.mean, moments.variance, moments.mean, moments.mean))
    active, triplet = layout.active, found.triplet
    is_predictor = np.isin(layout.owners, np.append(conditions, terms))
    if triplet.is_diagonal:
        values[:, active] *= triplet.root
    else:
        # A metric that was fitted to the classes would favour them, so that of the whole cloud is used.
        left, singular, _ = np.linalg.svd(values[:, active] @ triplet.root, full_matrices=False)
        is_wide = singular[-1] < 1e-7 * singular[0]
        values[:, active] = values[:, active] / np.sqrt(moments.variance[active]) if is_wide else left
    owners = layout.owners[is_predictor]
    design = Design(
        values[:, active[~is_predictor[active]]],
        values[:, is_predictor],
        {layout.columns[term]: np.flatnonzero(owners == term) for term in terms if term in owners},
        table.shares[rows],
        None if counts is None else counts[rows],
        bool(is_predictor[active].any()),
    )
    return design, prepared.labels[rows]
