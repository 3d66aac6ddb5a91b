"""What MFA and co-inertia share: groups of columns, and each row as each group sees it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Label, TableLike, as_list
from factoscope.choices import MissingCategories
from factoscope.core.products import project
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.mca import level_metric
from factoscope.methods.mfa_groups import Group, analyse_group, group_table, link_groups
from factoscope.model.account import Chart, Entry, ResultTable
from factoscope.model.fitted import Fitted
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories, NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input

_OWN_AXES = 5


class GroupedAnalysis(Analysis, NumericColumns, Categories):
    accepts = "both"
    groups: Mapping[Label, ColumnList] | None
    scale: bool | Mapping[Label, bool]
    supplementary: ColumnList
    supplementary_groups: ColumnList = None
    categorical: ColumnList
    numeric: ColumnList
    missing_categories: MissingCategories

    @cached_property
    def partial_rows_(self) -> pd.DataFrame:
        """Each row as each active group sees it, keyed by (row, group). A row is the mean of these."""
        rows = self._require_rows()
        return self._partial_table(rows.details, rows.labels)

    def project_partial(self, rows: TableLike) -> pd.DataFrame:
        """`partial_rows_` for new rows."""
        placed = [self._place(frame, with_norms=False) for frame in self.frames(rows)]
        return pd.concat(
            [
                self._partial_table(self._row_details(block.table, self._fitted), block.labels)
                for block in placed
            ]
        )

    def _partial_table(self, values: Floats, labels: pd.Index) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [labels.to_flat_index(), [group.name for group in self._fitted.details.members if group.active]],
            names=["row", "group"],
        )
        return self.kept_axes().table(
            values.transpose(2, 0, 1).reshape(-1, values.shape[1], copy=True), index
        )

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        turned = super()._turned(signs, names)
        if (rows := turned._rows) is not None:
            turned._rows = replace(rows, details=rows.details * signs[:, None])
        return turned

    def _memberships(self, columns: pd.Index) -> dict[Label, Integers]:
        if not isinstance(self.groups, Mapping) or not self.groups:
            raise DataError(
                say(
                    "{name} needs groups of columns, as in groups={{'nose': ['fruit', 'spice'], ...}}.",
                    name=type(self).__name__,
                )
            )
        found = {
            name: find_columns(columns, members, f"Group {name!r}") for name, members in self.groups.items()
        }
        if (twice := np.bincount(np.concatenate(list(found.values()))) > 1).any():
            raise DataError(
                say(
                    "Column {column!r} is in two groups. Keep it in one.", column=columns[int(twice.argmax())]
                )
            )
        return found

    def _named_groups(self, names: ColumnList, option: str) -> list[Label]:
        known = pd.Index(list(self.groups or ()))
        wanted = as_list(names)
        if unknown := [name for name in wanted if name not in known]:
            raise DataError(
                say(
                    "{option} names {unknown!r}, but the groups are {names}.",
                    option=option,
                    unknown=unknown[0],
                    names=listed(map(repr, known)),
                )
            )
        return wanted

    def assign_roles(self, data: Input) -> Layout:
        columns, found = data.head.names, self._memberships(data.head.names)
        # A group's name among the supplementary columns can only mean that group.
        named = as_list(self.supplementary)
        groups = [name for name in named if name in found and name not in columns]
        extra = [name for name in named if name not in groups]
        for name in groups + self._named_groups(self.supplementary_groups, "supplementary_groups"):
            extra += columns[found[name]].tolist()
        ignored = columns.delete(np.concatenate(list(found.values())))
        return assign_roles(
            data,
            "both",
            supplementary=extra,
            categorical=self.categorical,
            numeric=self.numeric,
            ignored=ignored,
            strict=True,
        )

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(crosses_extras=True, **settings)

    def weighting(self, prepared: Prepared) -> Weighting:
        layout, found = prepared.layout, self._memberships(prepared.layout.columns)
        scaled = np.full(len(layout.columns), bool(self.scale) or isinstance(self.scale, Mapping))
        if isinstance(self.scale, Mapping):
            for name in self._named_groups(self.scale, "scale"):
                scaled[found[name]] = self.scale[name]
        scale, metric = (
            standard_scale(prepared, scaled[layout.numbers]),
            level_metric(prepared, self.missing_categories),
        )
        if (counts := prepared.details) is not None:
            counted = np.flatnonzero(np.isin(layout.numeric, counts.positions))
            scale[counted] = metric[counted] = counts.shares[np.isin(counts.positions, layout.numeric)]
        members, weights = [], np.zeros(len(scale))
        for name, positions in found.items():
            columns: Integers = np.flatnonzero(np.isin(layout.owners, positions))
            active = np.intersect1d(columns, layout.active)
            columns = active if len(active) else columns
            if len(columns) and (own := analyse_group(prepared, columns, scale, metric, _OWN_AXES)).n_axes:
                members.append(Group(name, columns, bool(len(active)), own))
                weights[columns] = members[-1].metric
        return Weighting(
            scale, weights[layout.active], details=replace(link_groups(prepared, members), counts=counts)
        )

    def remarks(self, fitted: Fitted) -> list[str]:
        declared, notes = fitted.declared, super().remarks(fitted)
        unused = declared.names(declared.ignored)
        if unused:
            notes.append(say("Columns that are in no group were left out: {names}.", names=listed(unused)))
        return notes

    def _row_details(self, table: Table, fitted: Fitted) -> Floats:
        """The partial coordinates: group × axis × row."""
        members = [group for group in fitted.details.members if group.active]
        partial = np.empty((len(members), fitted.decomposition.n_axes, table.n_rows))
        for out, group in zip(partial, members, strict=True):
            columns = np.searchsorted(fitted.layout.active, group.columns)
            projector = len(members) * fitted.decomposition.projector[columns]
            out[:] = project(
                group_table(table, fitted.layout.without_extras, columns), group.own.triplet, projector
            ).T
        return partial

    def _partial_entries(self, data: TableLike | None) -> list[Entry]:
        entries: list[Entry] = [Chart("partial_rows", say("The rows on which the groups disagree most."))]
        if self._rows is not None:
            entries.append(ResultTable("partial_rows", lambda: self.partial_rows_))
        elif data is not None:
            entries.append(ResultTable("partial_rows", lambda: self.project_partial(data)))
        return entries
