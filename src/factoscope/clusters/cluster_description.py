"""The rows to cluster, whichever analysis placed them, and the description of their clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factoscope.clusters.sample import Sample
from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, dense
from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.interpret.checks import is_factor_model
from factoscope.interpret.group_description import describe_codes, describe_counts
from factoscope.model.axis_count import analyses_counts
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Levels
from factoscope.tables.layout import Layout
from factoscope.tables.sources import Input, open_source


@dataclass(frozen=True)
class Located:
    """A row that has no position holds NaN, and weighs nothing."""

    labels: pd.Index
    coordinates: Floats
    weights: Floats
    counted: RowCount | None = None  # of the row weights that were given; a CA's masses are none

    def sample(self) -> Sample:
        """The rows that weigh something."""
        held = self.weights > 0
        weights = self.weights[held]
        counts = weights if self.counted and self.counted.repeats else np.ones(len(weights))
        points = self.coordinates if held.all() else self.coordinates[held]
        return Sample(points, weights / weights.sum(), counts)


def coordinates_of(analysis: Any, data: Any) -> Floats:
    """Principal coordinates, whatever `whiten` or `set_output` make of `transform`; or factor scores."""
    if is_factor_model(analysis):
        return np.asarray(analysis.transform(data), float)
    return np.concatenate(
        [analysis._place(frame, with_norms=False).values for frame in analysis._frames(data)]
    )


def fitted_weights(analysis: Any, data: Any) -> Floats | None:
    """The weights that the analysis gave to these rows, if they are its own and their weights differ."""
    if is_factor_model(analysis) or analyses_counts(analysis) or not (source := open_source(data)).in_memory:
        return None
    weights, labels = analysis._row_weights(), source.head.labels
    if weights is None or labels.equals(own := analysis._rows.labels):
        return weights
    same = len(own) == len(labels) and own.is_unique and labels.isin(own).all()
    return weights[own.get_indexer(labels)] if same else None


def locate(
    analysis: Any, data: Any, sample_weight: Any, kind: WeightKindOption, just_fitted: bool
) -> Located:
    if analyses_counts(analysis):
        return _locate_profiles(analysis, data, sample_weight)
    source = open_source(data, sample_weight, kind)
    blocks = [(frame.labels, frame.weights) for frame in source.frames(source.head.names[:1])]
    labels = blocks[0][0].append([index for index, _ in blocks[1:]]) if len(blocks) > 1 else blocks[0][0]
    weights = np.concatenate([np.ones(len(index)) if own is None else own for index, own in blocks])
    rows = analysis._rows if just_fitted and not is_factor_model(analysis) else None
    reusable = rows is not None and len(rows.labels) == len(labels)
    coordinates = rows.points.coordinates if rows is not None and reusable else coordinates_of(analysis, data)
    weights = np.where(np.isnan(coordinates[:, 0]), 0, weights)
    counted = None if sample_weight is None else RowCount.of(len(weights), weights, source.repeats)
    return Located(labels, coordinates, weights, counted)


def describe_clusters(
    analysis: Any, data: Any, sample_weight: Any, kind: WeightKindOption, codes: Integers, names: Levels
) -> pd.DataFrame:
    """By the analysis's own columns, active and supplementary, as they were before any imputation."""
    if analyses_counts(analysis):
        prepared = analysis._prepare(data, sample_weight)
        table, layout = prepared.table, prepared.layout
        members = Indicators((codes[codes >= 0],), (len(names),)).packed()
        members.data = table.weights
        counts = dense(members.T @ layout.active_part(table).numbers.read(ALL, ALL))
        return describe_counts(counts, names, tuple(layout.names(layout.numeric)))
    source = open_source(data, sample_weight, kind)
    layout = assign_roles(source, "both") if is_factor_model(analysis) else _columns_at_hand(analysis, source)
    return describe_codes(source, layout, codes, names)


def _columns_at_hand(analysis: Any, source: Input) -> Layout:
    layout, head = analysis._fitted.layout, source.head
    if layout.named and head.named:
        whole = layout.columns[np.append(layout.numbers, layout.variables)].isin(head.names).all()
    else:
        whole = len(head.names) == len(layout.columns)
    return layout if whole else layout.without_extras


def _locate_profiles(analysis: Any, data: Any, sample_weight: Any) -> Located:
    """Rows weigh their totals. Empty rows and a row of totals keep their place, but get no position."""
    prepared = analysis._prepare(data, sample_weight)
    fitted = analysis._fitted
    if prepared.layout.names(prepared.layout.numeric) != fitted.layout.names(fitted.layout.numeric):
        raise DataError("This table does not have the columns that the CA was fitted on, in the same order.")
    coordinates = fitted.decomposition.coordinates(prepared.layout.active_part(prepared.table))
    source = open_source(data, sample_weight)
    labels = source.head.labels
    if analysis.crossed_columns_ or (kept := labels.isin(prepared.labels)).sum() != len(coordinates):
        return Located(prepared.labels, coordinates, prepared.table.weights)
    placed, weights = np.full((len(labels), coordinates.shape[1]), np.nan), np.zeros(len(labels))
    placed[kept], weights[kept] = coordinates, prepared.table.weights
    return Located(labels, placed, weights)
