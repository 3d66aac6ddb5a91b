"""Multiple factor analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, TableLike, as_list
from factoscope.choices import Missing, MissingCategories, Solver, Unknown
from factoscope.core.points import Points
from factoscope.core.products import project
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.mca import level_metric
from factoscope.methods.mfa_findings import agreement, group_findings
from factoscope.methods.mfa_groups import Group, Groups, analyse_group, group_table, link_groups
from factoscope.model.account import Chart, Entry, Finding, ResultTable, Section
from factoscope.model.axes import Axes
from factoscope.model.axis_reading import described_count
from factoscope.model.clouds import Cloud, GroupCloud, Role
from factoscope.model.fitted import Fitted
from factoscope.model.state import Each, Record, Stored
from factoscope.model.stored_forms import DECOMPOSITION, analysis_form
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import Categories, NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input

_OWN_AXES = 5


class MFA(Analysis, NumericColumns, Categories):
    """Multiple factor analysis: FAMD in which each group of columns weighs the same on its first axis.

    Parameters
    ----------
    groups : `{name: columns}`. A group may be numeric, categorical or mixed.
    scale : whether numeric columns are standardised; or `{group: bool}`, where absent groups are.
    supplementary_groups : names of groups that are placed on the axes without shaping them.
    The others are as in `FAMD`. A column that is in no group and not supplementary is left out.

    Examples
    --------
    >>> import factoscope as fs
    >>> wines = {"fruit": [1, 3, 4, 6], "flower": [2, 2, 5, 6], "acid": [5, 1, 4, 2]}
    >>> mfa = fs.MFA(groups={"nose": ["fruit", "flower"], "palate": ["acid"]}).fit(wines)
    >>> mfa.groups_.contributions["Dim 1"].round().tolist()
    [48.0, 52.0]
    """

    title = say("Multiple factor analysis")
    accepts = "both"
    state_form = analysis_form(
        Record(Groups, "lg", members=Each(Record(Group, "name columns active", own=DECOMPOSITION)))
    )

    def __init__(
        self,
        groups: Mapping[Label, ColumnList] | None = None,
        n_components: Components = 5,
        *,
        scale: bool | Mapping[Label, bool] = True,
        supplementary: ColumnList = None,
        supplementary_groups: ColumnList = None,
        categorical: ColumnList = None,
        numeric: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        pool_rare: float = 0.0,
        unknown: Unknown = "error",
        solver: Solver = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.groups = groups
        self.n_components = n_components
        self.scale = scale
        self.supplementary = supplementary
        self.supplementary_groups = supplementary_groups
        self.categorical = categorical
        self.numeric = numeric
        self.missing = missing
        self.missing_categories = missing_categories
        self.pool_rare = pool_rare
        self.unknown = unknown
        self.solver = solver
        self.weight_kind = weight_kind

    @cached_property
    def groups_(self) -> GroupCloud:
        """The active groups. A coordinate is the group's inertia on the axis, from 0 to 1."""
        return self._group_cloud(active=True)

    @cached_property
    def supplementary_groups_(self) -> GroupCloud:
        """The supplementary groups."""
        return self._group_cloud(active=False)

    @cached_property
    def group_eigenvalues_(self) -> pd.DataFrame:
        """The first eigenvalues of each group analysed alone."""
        members = self._fitted.details.members
        table = pd.DataFrame(
            [pd.Series(group.own.kept) for group in members], index=[group.name for group in members]
        )
        return table.set_axis(_own_axes(table.shape[1]), axis=1)

    @cached_property
    def lg_(self) -> pd.DataFrame:
        """The Lg coefficients between the groups, and with the whole analysis as `MFA`."""
        details = self._fitted.details
        whole = (
            np.array([group.active for group in details.members]) / self._fitted.decomposition.eigenvalues[0]
        )
        mixtures = np.vstack([np.eye(len(whole)), whole])
        names = [*(group.name for group in details.members), "MFA"]
        return pd.DataFrame(mixtures @ details.lg @ mixtures.T, names, names)

    @cached_property
    def rv_(self) -> pd.DataFrame:
        """The RV coefficients: Lg scaled to lie between 0 and 1."""
        lengths = np.sqrt(np.diag(self.lg_))
        return self.lg_ / np.outer(lengths, lengths)

    @cached_property
    def partial_axes_(self) -> pd.DataFrame:
        """The correlations of each group's own components with the axes, keyed by (group, its axis)."""
        points, members = self._fitted.points, self._fitted.details.members
        tables = [
            self.kept_axes().table(
                (group.own.factors / np.sqrt(group.own.kept)).T @ points.coordinates[group.columns],
                _own_axes(group.own.n_axes),
            )
            for group in members
        ]
        return pd.concat(tables, keys=[group.name for group in members], names=["group", "axis"])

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
            [labels.to_flat_index(), self.groups_.index], names=["row", "group"]
        )
        return self.kept_axes().table(
            values.transpose(2, 0, 1).reshape(-1, values.shape[1], copy=True), index
        )

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        if not self.n_components_:
            return
        entries: list[Entry] = [
            ResultTable("lg", lambda: self.lg_),
            ResultTable("rv", lambda: self.rv_, say("RV coefficients"), brief=True, decimals=2),
            ResultTable("group_eigenvalues", lambda: self.group_eigenvalues_),
            ResultTable("partial_axes", lambda: self.partial_axes_),
            Chart("groups", say("A group near 1 on an axis has that axis as its own main dimension.")),
            Chart("partial_axes", say("The first two axes of each group analysed alone.")),
            Chart("partial_rows", say("The rows on which the groups disagree most.")),
        ]
        if self._rows is not None:
            entries.append(ResultTable("partial_rows", lambda: self.partial_rows_))
        elif data is not None:
            entries.append(ResultTable("partial_rows", lambda: self.project_partial(data)))
        yield Section("groups", entries)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        if count := described_count(self):
            yield from group_findings(self.groups_, count)
            active = np.flatnonzero([group.active for group in self._fitted.details.members])
            yield from agreement(self.rv_.iloc[active, active])

    def _coding(self) -> Iterator[str]:
        if isinstance(self.scale, Mapping) and not all(self.scale.values()) and len(self.columns_):
            yield say(
                "Numeric columns were left unscaled in: {names}.",
                names=listed(name for name, scaled in self.scale.items() if not scaled),
            )
        yield from super()._coding()
        yield say(
            "Each of the {count} active groups of columns was weighted by the inverse of its own first "
            "eigenvalue.",
            count=len(self.groups_),
        )

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        yield from super()._clouds()
        yield "groups", self.groups_
        yield "supplementary_groups", self.supplementary_groups_

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        turned = super()._turned(signs, names)
        if (rows := turned._rows) is not None:
            turned._rows = replace(rows, details=rows.details * signs[:, None])
        return turned

    def _group_cloud(self, active: bool) -> GroupCloud:
        fitted, kept = self._fitted, self._fitted.decomposition.kept
        layout, members = fitted.layout, fitted.details.members
        inertias = np.array(
            [group.metric @ fitted.points.coordinates[group.columns] ** 2 for group in members]
        )
        points = Points(inertias, fitted.details.lg.diagonal(), shares=active * inertias / kept)
        chosen = np.array([group.active == active for group in members])
        return GroupCloud(
            pd.Index([group.name for group in members], name="group")[chosen],
            points.take(chosen),
            self.kept_axes(),
            Role(say("Groups") if active else say("Supplementary groups"), not active),
            {
                group.name: layout.names(np.unique(layout.owners[group.columns]))
                for group in members
                if group.active == active
            },
        )

    def _memberships(self, columns: pd.Index) -> dict[Label, Integers]:
        if not isinstance(self.groups, Mapping) or not self.groups:
            raise DataError("MFA needs groups of columns, as in groups={'nose': ['fruit', 'spice'], ...}.")
        found = {
            name: find_columns(columns, members, f"Group {name!r}") for name, members in self.groups.items()
        }
        if (twice := np.bincount(np.concatenate(list(found.values()))) > 1).any():
            raise DataError(f"Column {columns[int(twice.argmax())]!r} is in two groups. Keep it in one.")
        return found

    def _named_groups(self, names: ColumnList, option: str) -> list[Label]:
        known = pd.Index(list(self.groups or ()))
        wanted = as_list(names)
        if unknown := [name for name in wanted if name not in known]:
            raise DataError(f"{option} names {unknown[0]!r}, but the groups are {listed(map(repr, known))}.")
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
        members, weights = [], np.zeros(len(scale))
        for name, positions in found.items():
            columns: Integers = np.flatnonzero(np.isin(layout.owners, positions))
            active = np.intersect1d(columns, layout.active)
            columns = active if len(active) else columns
            if len(columns) and (own := analyse_group(prepared, columns, scale, metric, _OWN_AXES)).n_axes:
                members.append(Group(name, columns, bool(len(active)), own))
                weights[columns] = members[-1].metric
        return Weighting(scale, weights[layout.active], details=link_groups(prepared, members))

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


def _own_axes(count: int) -> pd.Index:
    """A group's own axes never take the names that the user gives to those of the whole."""
    return Axes(np.empty(0), 0).names(count)
