"""The answers to chosen items, held as one array, for the work that needs each row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from factoscope.core.row_count import RowCount
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError
from factoscope.factors.items import Items
from factoscope.messages import say
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input

MOST_ANSWERS = 200_000_000


def named_items(source: Input, names: pd.Index) -> Items:
    """These columns as the items, in this order. The others may hold anything."""
    return Items.among(source.head, source.head.names.get_indexer(names))


@dataclass(frozen=True)
class AnswerSheet:
    """`values` is rows by items, with NaN for gaps. `repeats` says whether the weights count rows."""

    names: pd.Index
    labels: pd.Index
    values: Floats
    weights: Floats
    repeats: bool

    @classmethod
    def read(cls, source: Input, items: Items) -> Self:
        blocks, labels, weights, cells = [], [], [], 0
        for frame in source.frames(items.names if items.named else None):
            if (cells := cells + frame.n_rows * len(items.kept)) > MOST_ANSWERS:
                raise DataError(
                    say(
                        "The items hold over {most_answers:,} answers. Use a sample of the rows.",
                        most_answers=MOST_ANSWERS,
                    )
                )
            blocks.append(np.asarray(items.table(frame).numbers.to_array(), float))
            items.refuse_infinity(blocks[-1], frame, slice(0, None))
            labels.append(frame.labels)
            weights.append(np.ones(frame.n_rows) if frame.weights is None else frame.weights)
        joined = np.concatenate(weights)
        repeats = source.repeats or bool(np.isin(joined, (0, 1)).all())
        return cls(items.names, labels[0].append(labels[1:]), np.concatenate(blocks), joined, repeats)

    @property
    def rows(self) -> RowCount:
        return RowCount.of(len(self.weights), self.weights, self.repeats)

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, self.labels, self.names)

    def take(self, rows: Flags | Integers) -> Self:
        return replace(self, labels=self.labels[rows], values=self.values[rows], weights=self.weights[rows])

    def select(self, items: Flags) -> Self:
        """With a copy of their values."""
        return replace(self, names=self.names[items], values=self.values[:, items])

    def as_source(self) -> Input:
        if self.repeats and (self.weights == 1).all():
            return open_source(self.frame)
        return open_source(self.frame, self.weights, "counts" if self.repeats else "sampling")
