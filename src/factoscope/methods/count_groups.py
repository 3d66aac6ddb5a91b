"""Tables of counts among the groups of an MFA (Bécue-Bertaut and Pagès, 2004)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.numbers import Array, Numbers
from factoscope.core.row_count import RowCount, WeightKind
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.preprocessing.transforms import cell_name
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout, Part
from factoscope.tables.sources import Input


@dataclass(frozen=True)
class CountGroups:
    """For each column of counts: its place in the user's table, its group, and its share of all the
    counts."""

    positions: Integers
    owners: Integers
    shares: Floats
    weight_kind: WeightKind | None

    @classmethod
    def of(cls, data: Input, layout: Layout, groups: Mapping[Label, Integers]) -> Self:
        owners = np.full(len(layout.columns), -1)
        for number, (name, members) in enumerate(groups.items()):
            if not np.isin(members, layout.numeric).all():
                raise DataError(
                    say(
                        "Group {name!r} must be active and hold only numbers to be a group of counts.",
                        name=name,
                    )
                )
            owners[members] = number
        positions = np.flatnonzero(owners >= 0)
        totals, rows = data.frames(layout.names(positions)).fold(partial(_totals, layout, positions), _merged)
        if not (by_group := np.bincount(owners[positions], totals)).all():
            raise DataError(
                say(
                    "Group {group!r} holds only zeros. Leave it out.",
                    group=list(groups)[int(by_group.argmin())],
                )
            )
        return cls(positions, owners[positions], totals / totals.sum(), rows.kind)

    def weighed(self, layout: Layout, part: Part) -> Part:
        table = part.table
        totals = table.numbers.select(np.searchsorted(layout.numeric, self.positions)).to_array().sum(axis=1)
        weights = totals if table.weights is None else totals * table.weights
        return replace(part, table=replace(table, weights=weights, repeats=False))

    def departures(self, layout: Layout, numbers: Numbers, labels: pd.Index, names: pd.Index) -> Numbers:
        """Each count less what independence within its group would give, over its row's total."""
        values, columns = numbers.to_array(), np.searchsorted(layout.numeric, self.positions)
        counts = _checked(values[:, columns], labels, names[columns])
        by_group = counts @ np.eye(self.owners.max() + 1)[self.owners]
        profiles = self.shares / np.bincount(self.owners, self.shares)[self.owners]
        totals = counts.sum(axis=1, keepdims=True)
        values[:, columns] = (counts - by_group[:, self.owners] * profiles) / np.where(totals > 0, totals, 1)
        return Array(values)


def _checked(counts: Floats, labels: pd.Index, names: pd.Index) -> Floats:
    if (wrong := ~(counts >= 0)).any():
        raise DataError(
            say(
                "{cell} is missing or negative, in a group of counts. Correct it, or leave its row out.",
                cell=cell_name(wrong, labels, names),
            )
        )
    return counts


def _totals(layout: Layout, positions: Integers, frame: Frame) -> tuple[Floats, RowCount]:
    values = frame.numbers(layout.locate(frame, positions)).to_array()
    counts = _checked(values, frame.labels, layout.columns[positions])
    totals = counts.sum(axis=0) if frame.weights is None else frame.weights @ counts
    return totals, RowCount.of(frame.n_rows, frame.weights, frame.repeats)


def _merged(first: tuple[Floats, RowCount], second: tuple[Floats, RowCount]) -> tuple[Floats, RowCount]:
    return first[0] + second[0], first[1].merged(second[1])
