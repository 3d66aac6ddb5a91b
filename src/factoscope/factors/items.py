"""The columns of a table that are factored, and how to read them as numbers."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from factoscope.core.numbers import ALL, Numbers, dense, join_columns
from factoscope.core.table import Table
from factoscope.core.threads import in_threads
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.frames import Frame, Kind, Levels
from factoscope.tables.sources import row_name

MOST_ITEMS = 5000

# Answers that stand on no scale, wherever their code puts them.
_NO_ANSWER = re.compile(
    r"(?i)(don.?t know|do not know|no (answer|response)|refus(ed|al|e)?|not applicable|n/a|missing"
    r"|ne sai[st] pas|nsp|sans réponse|non.réponse|tidak tahu)\b"
)


@dataclass(frozen=True)
class Items:
    """`kept` are positions among `columns`. `levels` holds the order of each column's worded answers."""

    columns: pd.Index
    named: bool
    kept: Integers
    levels: tuple[Levels, ...]

    @classmethod
    def of(cls, frame: Frame) -> Self:
        width = len(frame.names)
        if not 2 <= width <= MOST_ITEMS:
            raise DataError(
                say(
                    "Found {width} feature(s) (shape=({n_rows}, {width})) while a minimum of 2 is required. "
                    "Give between 2 and {most_items:,} columns to correlate.",
                    width=width,
                    n_rows=frame.n_rows,
                    most_items=MOST_ITEMS,
                )
            )
        return cls.among(frame, np.arange(width))

    @classmethod
    def among(cls, frame: Frame, kept: Integers) -> Self:
        """These columns, in this order. The others may hold anything."""
        chosen = set(kept[frame.kinds[kept] == Kind.CATEGORY].tolist())
        levels = tuple(_ordered_levels(frame, at) if at in chosen else () for at in range(len(frame.names)))
        return cls(frame.names, frame.named, kept, levels)

    @cached_property
    def names(self) -> pd.Index:
        return self.columns[self.kept]

    def types(self) -> pd.Series:
        """How each was read: `numeric`, or `categorical` for answers in words."""
        return pd.Series(
            ["categorical" if self.levels[at] else "numeric" for at in self.kept], self.names, name="type"
        )

    def select(self, chosen: Flags) -> Self:
        return replace(self, kept=self.kept[chosen])

    def positions_in(self, frame: Frame) -> Integers:
        """Where the items are: found by name when both sides have names, and by place otherwise."""
        if frame.names is self.columns:
            return self.kept
        if self.named and frame.named:
            positions = frame.names.get_indexer(self.names)
            if (positions < 0).any():
                absent = listed(map(repr, self.names[positions < 0]))
                raise DataError(
                    say(
                        "The rows lack columns that the model was fitted on: {absent}. Add them.",
                        absent=absent,
                    )
                )
            return positions
        if len(frame.names) != len(self.columns):
            raise DataError(
                say(
                    "X has {count} features, but FactorAnalysis is expecting {count_2} features as input. "
                    "Give the columns that it was fitted on.",
                    count=len(frame.names),
                    count_2=len(self.columns),
                )
            )
        return self.kept

    def table(self, frame: Frame, complete_only: bool = False) -> Table:
        """The items as numbers. With `complete_only`, a row with a gap weighs nothing."""
        numbers, weights = self._numbers(frame), frame.weights
        if complete_only:
            tiles = (dense(numbers.read(rows, ALL)) for rows in numbers.tiles(by_rows=True))
            complete = np.concatenate([~np.isnan(tile).any(axis=1) for tile in tiles])
            weights = complete * (1.0 if weights is None else weights)
        return Table(numbers, weights=weights, repeats=frame.repeats or frame.weights is None)

    def extremes(self, frame: Frame) -> Floats:
        """Each item's least value in the first row, and its greatest in the second."""
        numbers = self._numbers(frame)

        def of_tile(rows: slice) -> list[Floats]:
            tile = dense(numbers.read(rows, ALL))
            return [np.fmin.reduce(tile), np.fmax.reduce(tile)]

        ends = np.concatenate(list(in_threads(of_tile, numbers.tiles(by_rows=True))), dtype=float)
        return np.array([np.fmin.reduce(ends), np.fmax.reduce(ends)])

    def refuse_infinity(self, tile: Floats, frame: Frame, rows: slice) -> None:
        if (infinite := np.isinf(tile)).any():
            row, column = np.argwhere(infinite)[0]
            raise DataError(
                say(
                    "Column {name!r} holds infinity in row {row}. Correct it, or mark it as missing.",
                    name=self.names.tolist()[column],
                    row=row_name(frame.labels, rows.start + row),
                )
            )

    def _numbers(self, frame: Frame) -> Numbers:
        positions = self.positions_in(frame)
        if (frame.kinds[positions] <= Kind.FLAG).all() and not any(self.levels):
            return frame.numbers(positions)
        pairs = zip(positions, self.kept, strict=True)
        return join_columns([_column(frame, at, self.levels[item]) for at, item in pairs], frame.n_rows)


def _ordered_levels(frame: Frame, column: int) -> Levels:
    dtype = frame.series(column).dtype
    worded = getattr(dtype, "ordered", False) and not pd.api.types.is_numeric_dtype(dtype.categories)
    return (
        tuple(level for level in dtype.categories.tolist() if not _NO_ANSWER.match(str(level)))
        if worded
        else ()
    )


def _column(frame: Frame, position: int, order: Levels) -> Floats:
    """A column's numbers. Worded answers count 1, 2, 3, … in their order."""
    if frame.kinds[position] <= Kind.FLAG and not order:
        return frame.numbers(np.array([position])).to_array()[:, 0]
    codes, levels = frame.categories(position)
    numbers: dict[object, float] = {level: rank for rank, level in enumerate(order, 1)} or {
        level: level for level in levels if isinstance(level, int | float)
    }
    for code in np.unique(codes[codes >= 0]):
        if levels[code] not in numbers:
            advice = (
                say(
                    "Its scale is {names}: mark any other answer as missing (missing_values).",
                    names=listed(order),
                )
                if order
                else say(
                    "Items must be numbers or ordered categories: leave this column out, or give the order "
                    "of its words, with read_table's answers or with pandas.CategoricalDtype(ordered=True)."
                )
            )
            raise DataError(
                say(
                    "Column {name!r} holds {level!r}. {advice}",
                    name=frame.names.tolist()[position],
                    level=levels[code],
                    advice=advice,
                )
            )
    return np.array([*(numbers.get(level, np.nan) for level in levels), np.nan], float)[codes]
