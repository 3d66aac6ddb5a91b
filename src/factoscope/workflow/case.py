"""What a check on the table sees and may change, and the words in which it advises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from factoscope.aliases import Label
from factoscope.core.types import Flags
from factoscope.shell import quote
from factoscope.tables.row_selection import read_rows
from factoscope.workflow.column_roles import Candidates, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Procedure
from factoscope.workflow.request import Request


@dataclass(frozen=True)
class Case:
    """A table, what was asked of it, and the procedure that is to take it."""

    table: InputTable
    request: Request
    procedure: Procedure

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates.of(self.table, self.request)

    @cached_property
    def selection(self) -> Selection:
        return self.procedure.select(self.candidates, self.request)

    @cached_property
    def active(self) -> list[Label]:
        """The columns that would be active as things stand, in the table's order."""
        chosen = set(self.selection.active)
        return [name for name in self.table.kinds if name in chosen]

    @cached_property
    def settled(self) -> set[Label]:
        """The columns that the user wants as they are."""
        declared = self.table.declared
        return {*declared.numeric_columns, *declared.named_columns}

    @property
    def supplementary_rows(self) -> Flags:
        table = self.table
        return table.among_kept(read_rows(self.request.supplementary_rows, table.all_rows, bool(table.label)))

    def noted(self, note: str) -> Self:
        return replace(self, table=replace(self.table, own_notes=[*self.table.own_notes, note]))

    def leaving_out(self, names: Sequence[Label], reason: str) -> Self:
        set_aside = {**self.table.set_aside, **dict.fromkeys(names, reason)}
        return replace(self, table=replace(self.table, set_aside=set_aside))

    def demoting(self, names: Sequence[Label], reason: str) -> Self:
        """These columns become supplementary, or are left out by a method that has no such role."""
        if not self.selection.places_others:
            return self.leaving_out(names, reason)
        return replace(
            self, request=replace(self.request, supplementary=[*self.request.supplementary, *names])
        )

    def without_rows(self, flags: Flags, code: str | None = None) -> Self:
        """`code` drops the same rows from `df`, if there is a shorter way than by their positions."""
        positions = set(np.flatnonzero(flags).tolist())
        code = code or f"df = df.iloc[[row for row in range(len(df)) if row not in {positions}]]"
        return replace(self, table=self.table.without_rows(flags, code))


def advise(table: InputTable, *, command: str, python: str) -> str:
    """Advice speaks in flags to a command's user, and in Python to a program."""
    return python if table.file is None else command


def typed_columns(table: InputTable, names: Sequence[Label]) -> str:
    """A list of columns as a flag takes it. A long run of them becomes a range."""
    columns = list(table.kinds)
    start = columns.index(names[0])
    is_run = len(names) > 3 and columns[start : start + len(names)] == list(names)
    return f"{names[0]}..{names[-1]}" if is_run else ",".join(map(str, names))


def to_exclude(table: InputTable, names: Sequence[Label]) -> str:
    flag = f"--exclude {quote(typed_columns(table, names))}"
    return advise(table, command=flag, python=f"df.drop(columns={list(names)})")


def to_keep(table: InputTable, names: Sequence[Label]) -> str:
    flag = f"--numeric {quote(typed_columns(table, names))}"
    return advise(table, command=flag, python=f"numeric={list(names)}")
