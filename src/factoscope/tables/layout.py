"""Which column plays which part, and how a frame becomes the core's table of numbers and codes."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Label
from factoscope.core.indicators import Indicators
from factoscope.core.table import Table
from factoscope.core.threads import in_threads
from factoscope.core.types import Flags, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.frames import Frame, Levels, recode

MISSING = say("(missing)")
RARE = say("(rare)")

_NONE = np.empty(0, int)


@dataclass(frozen=True)
class Part:
    """A block of rows, with the levels that its own codes stand for."""

    table: Table
    levels: tuple[Levels, ...]
    labels: pd.Index
    dropped: tuple[Levels, ...] = ()  # of each variable, the levels of the rows that were taken out

    def keep(self, rows: Flags) -> "Part":
        kept = np.flatnonzero(rows)
        return Part(self.table.take(kept), self.levels, self.labels[kept], self.levels_in(~rows))

    def levels_in(self, rows: Flags) -> tuple[Levels, ...]:
        return tuple(
            tuple(levels[code] for code in np.unique(codes[rows]).tolist())
            for codes, levels in zip(self.table.indicators.codes, self.levels, strict=True)
        )


@dataclass(frozen=True)
class Layout:
    """Positions in `columns`, by part. "Extra" columns are the supplementary ones.

    A table in this layout holds the active numbers, the extra numbers, the active variables' levels and
    the extra variables' levels, in that order.
    """

    columns: pd.Index
    named: bool
    numeric: Integers = field(default_factory=lambda: _NONE)
    categorical: Integers = field(default_factory=lambda: _NONE)
    extra_numeric: Integers = field(default_factory=lambda: _NONE)
    extra_categorical: Integers = field(default_factory=lambda: _NONE)
    ignored: Integers = field(default_factory=lambda: _NONE)
    levels: tuple[Levels, ...] = ()  # of each variable, once the rows have been seen
    pooled: tuple[Levels, ...] = ()  # of each variable, the levels that `RARE` stands for
    idle: tuple[
        Levels, ...
    ] = ()  # of each variable, those met only in rows that were dropped or weighed nothing

    @cached_property
    def numbers(self) -> Integers:
        return np.concatenate([self.numeric, self.extra_numeric])

    @cached_property
    def variables(self) -> Integers:
        return np.concatenate([self.categorical, self.extra_categorical])

    @property
    def sizes(self) -> list[int]:
        return [len(levels) for levels in self.levels]

    @cached_property
    def spans(self) -> tuple[Integers, Integers, Integers, Integers]:
        """The table's columns that hold active numbers, extra numbers, active levels and extra levels."""
        split = len(self.categorical)
        widths = [
            len(self.numeric),
            len(self.extra_numeric),
            sum(self.sizes[:split]),
            sum(self.sizes[split:]),
        ]
        starts = [sum(widths[:index]) for index in range(5)]
        first, second, third, fourth = (np.arange(*starts[index : index + 2]) for index in range(4))
        return first, second, third, fourth

    @cached_property
    def active(self) -> Integers:
        """The table's active columns."""
        return np.concatenate([self.spans[0], self.spans[2]])

    @property
    def owners(self) -> Integers:
        """For each of the table's columns, the position of the user's column that it comes from."""
        return np.concatenate([self.numbers, np.repeat(self.variables, self.sizes)])

    @property
    def dimension(self) -> int:
        """The most axes that the active columns can span: a variable's indicators sum to one."""
        return len(self.active) - len(self.categorical)

    def names(self, positions: Integers) -> list[Label]:
        return self.columns[positions].tolist()

    def types(self) -> pd.Series:
        """How each column in use is taken: `numeric` or `categorical`."""
        used = np.sort(np.append(self.numbers, self.variables))
        kinds = np.where(np.isin(used, self.numbers), "numeric", "categorical")
        return pd.Series(kinds, index=self.columns[used], name="type")

    def level_index(self, variables: slice) -> pd.MultiIndex:
        """The (variable, level) keys of these variables."""
        names = self.names(self.variables[variables])
        keys = [
            (name, level)
            for name, levels in zip(names, self.levels[variables], strict=True)
            for level in levels
        ]
        # Levels keep the order in which they come, so that pandas sees the keys as sorted by variable.
        distinct = {level: None for _, level in keys}
        codes = {level: code for code, level in enumerate(distinct)}
        return pd.MultiIndex(
            levels=[
                pd.Index(names, tupleize_cols=False),
                pd.Index(list(distinct), object, tupleize_cols=False),
            ],
            codes=[
                np.repeat(np.arange(len(names)), self.sizes[variables]),
                [codes[level] for _, level in keys],
            ],
            names=["variable", "level"],
            verify_integrity=False,
        )

    @cached_property
    def without_extras(self) -> "Layout":
        split = len(self.categorical)
        return replace(
            self,
            extra_numeric=_NONE,
            extra_categorical=_NONE,
            levels=self.levels[:split],
            pooled=self.pooled[:split],
            idle=self.idle[:split],
        )

    def active_part(self, table: Table) -> Table:
        if len(self.extra_numeric) + len(self.extra_categorical) == 0:
            return table
        return table.select(np.arange(len(self.numeric)), slice(len(self.categorical)))

    def locate(self, frame: Frame, positions: Integers) -> Integers:
        """Where these columns are in `frame`: by name if both sides have names, or else by position."""
        if (
            not (self.named and frame.named)
            or frame.names is self.columns
            or frame.names.equals(self.columns)
        ):
            return positions
        found = frame.names.get_indexer(self.columns[positions])
        if (found < 0).any():
            absent = listed(map(repr, self.names(positions[found < 0])))
            raise DataError(
                say(
                    "These rows lack columns that the model was fitted on: {absent}. Add them.", absent=absent
                )
            )
        return found

    def encode(self, frame: Frame) -> Part:
        """The frame's columns in this layout's order, with the levels that the frame itself holds."""
        numbers = frame.numbers(self.locate(frame, self.numbers))
        variables = self.locate(frame, self.variables).tolist() if len(self.variables) else []
        each = in_threads if frame.n_rows > 20_000 else map
        coded = list(each(lambda column: _with_missing_level(*frame.categories(column)), variables))
        indicators = Indicators(tuple(codes for codes, _ in coded), tuple(len(levels) for _, levels in coded))
        return Part(
            Table(numbers, indicators, frame.weights, frame.repeats),
            tuple(levels for _, levels in coded),
            frame.labels,
        )

    def targets(self, variable: int, levels: Levels) -> Integers:
        """This layout's code for each of `levels`, or -1."""
        codes = self._codes[variable]
        if all(level in codes for level in levels):
            return np.array([codes[level] for level in levels], int)
        # One file gives a level as 1 or True, and another as "1" or "TRUE".
        spelled = {_spelling(level): code for level, code in codes.items()}
        return np.array([codes.get(level, spelled.get(_spelling(level), -1)) for level in levels], int)

    def align(self, part: Part) -> Table:
        """The part's table, with this layout's codes in place of its own."""
        if part.levels == self.levels:
            return part.table
        codes = tuple(
            own if levels == self.levels[variable] else recode(own, self.targets(variable, levels))
            for variable, (own, levels) in enumerate(
                zip(part.table.indicators.codes, part.levels, strict=True)
            )
        )
        return replace(part.table, indicators=Indicators(codes, tuple(self.sizes)))

    @cached_property
    def _codes(self) -> list[dict[Label, int]]:
        codes = [{level: code for code, level in enumerate(levels)} for levels in self.levels]
        for known, pooled in zip(codes, self.pooled, strict=False):
            known.update((level, known[RARE]) for level in pooled)
        return codes


def find_columns(columns: pd.Index, wanted: ColumnList, option: str) -> Integers:
    """The positions of the columns that an option names. Whole numbers that name none are positions."""
    if wanted is None:
        return _NONE
    names = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    positions = columns.get_indexer(pd.Index(names, dtype=object, tupleize_cols=False))
    for index in np.flatnonzero(positions < 0):
        name = names[index]
        if not isinstance(name, int | np.integer) or not -len(columns) <= name < len(columns):
            near = difflib.get_close_matches(str(name), [str(column) for column in columns[:5000]], n=1)
            advice = (
                say("Did you mean {near!r}?", near=near[0])
                if near
                else say("The columns are {names}.", names=listed(map(repr, columns)))
            )
            raise DataError(
                say(
                    "{option} names {name!r}, which is not a column. {advice}",
                    option=option,
                    name=name,
                    advice=advice,
                )
            )
        positions[index] = name % len(columns)
    return np.unique(positions)


def has_missing_level(variables: Iterable[Levels]) -> bool:
    return any(MISSING in levels for levels in variables)


def _spelling(level: Label) -> object:
    text = str(level)
    try:
        return float(text)
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text


def _with_missing_level(codes: Integers, levels: Levels) -> tuple[Integers, Levels]:
    if codes.min(initial=0) >= 0:
        return codes, levels
    if MISSING not in levels:
        levels = (*levels, MISSING)
    wide_enough = np.promote_types(codes.dtype, np.min_scalar_type(-len(levels)))
    return np.where(codes < 0, wide_enough.type(levels.index(MISSING)), codes), levels
