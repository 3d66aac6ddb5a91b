"""A few rows that stand for a table too large to hold: a seeded sample, and the most extreme rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataWarning
from factoscope.tables.frames import Frame
from factoscope.tables.opening import open_source

_SAMPLE_CELLS = 2_000_000
_MOST_SAMPLED = 20_000
_EXTREMES = 100


@dataclass(frozen=True)
class Sample:
    rows: pd.DataFrame  # in the table's order
    drawn: Flags  # at random, rather than kept for being extreme
    total: int


def sample_rows(data: TableLike, transform: Callable[[Frame], object]) -> Sample:
    """Every row draws a random number, and the lowest so far are kept: one pass, in flat memory."""
    source = open_source(data)
    size = min(_MOST_SAMPLED, max(1000, _SAMPLE_CELLS // len(source.head.names)))
    random, total = np.random.default_rng(0), 0
    kept, keys = None, np.empty((0, 2))
    for frame in source.frames():
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            reach = np.nan_to_num(np.linalg.norm(np.asarray(transform(frame)), axis=1))
        own = np.column_stack([random.random(frame.n_rows), -reach])
        best = _lowest(own, size)
        block = {name: frame.series(column).array[best] for column, name in enumerate(frame.names)}
        kept, keys = pd.concat([kept, pd.DataFrame(block, frame.labels[best])]), np.vstack([keys, own[best]])
        best = _lowest(keys, size)
        kept, keys, total = kept.iloc[best], keys[best], total + frame.n_rows
    return Sample(kept, keys[:, 0] <= np.sort(keys[:, 0])[:size].max(initial=0), total)


def _lowest(keys: Floats, size: int) -> Integers:
    if len(keys) <= size:
        return np.arange(len(keys))
    drawn, extreme = np.argpartition(keys[:, 0], size), np.argpartition(keys[:, 1], _EXTREMES)
    return np.union1d(drawn[:size], extreme[:_EXTREMES])
