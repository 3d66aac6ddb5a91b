"""The rows to cluster, whichever analysis placed them, and the description of their clusters."""

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.clusters.sample import Sample
from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, dense
from factoscope.core.row_count import WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.interpret.group_description import describe_codes, describe_counts
from factoscope.model.ordination import Located, Ordination
from factoscope.tables.frames import Levels
from factoscope.tables.opening import open_source


def sample_of(rows: Located) -> Sample:
    """The rows that weigh something."""
    held = rows.weights > 0
    weights = rows.weights[held]
    counts = weights if rows.counted and rows.counted.repeats else np.ones(len(weights))
    return Sample(rows.coordinates if held.all() else rows.coordinates[held], weights / weights.sum(), counts)


def fitted_weights(analysis: Ordination, data: TableLike) -> Floats | None:
    """The weights that the analysis gave to these rows, if they are its own and their weights differ."""
    if (weights := analysis.row_weights()) is None or not (source := open_source(data)).in_memory:
        return None
    labels, own = source.head.labels, analysis.fitted_rows().index
    if labels.equals(own):
        return weights
    same = len(own) == len(labels) and own.is_unique and labels.isin(own).all()
    return weights[own.get_indexer(labels)] if same else None


def describe_profiles(rows: Located, codes: Integers, names: Levels) -> pd.DataFrame:
    """By the columns of the table of counts."""
    assert rows.profiles is not None
    columns, table = rows.profiles
    members = Indicators((codes[codes >= 0],), (len(names),)).packed()
    members.data = table.weights
    return describe_counts(dense(members.T @ table.numbers.read(ALL, ALL)), names, tuple(columns))


def describe_observations(
    analysis: Ordination,
    data: TableLike,
    weights: Weights,
    kind: WeightKindOption,
    codes: Integers,
    names: Levels,
) -> pd.DataFrame:
    """By the analysis's own columns, active and supplementary, as they were before any imputation."""
    source = open_source(data, weights, kind)
    return describe_codes(source, analysis.described_columns(source), codes, names)
