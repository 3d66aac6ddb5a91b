"""Multiple factor analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, TableLike, Weights, as_list
from factoscope.choices import Missing, MissingCategories, Solver, Unknown
from factoscope.core.points import Points
from factoscope.core.row_count import WeightKind, WeightKindOption
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.count_groups import CountGroups
from factoscope.methods.grouped_analysis import GroupedAnalysis
from factoscope.methods.mfa_findings import agreement, group_findings
from factoscope.methods.mfa_groups import MEMBERS, Groups
from factoscope.model.account import Chart, Entry, Finding, ResultTable, Section
from factoscope.model.axes import Axes
from factoscope.model.axis_count import wanted_axes
from factoscope.model.axis_reading import described_count
from factoscope.model.clouds import Cloud, GroupCloud, Role
from factoscope.model.state import Record
from factoscope.model.stored_forms import analysis_form
from factoscope.preprocessing.pipeline import Prepared, prepare
from factoscope.preprocessing.transforms import Recoding, recoded


class MFA(GroupedAnalysis):
    """Multiple factor analysis: FAMD in which each group of columns weighs the same on its first axis.

    Parameters
    ----------
    groups : `{name: columns}`. A group may be numeric, categorical or mixed.
    scale : whether numeric columns are standardised; or `{group: bool}`, where absent groups are.
    supplementary_groups : names of groups that are placed on the axes without shaping them.
    frequency_groups : names of active groups that are tables of counts, and are analysed as in CA. Each row
        then weighs its total count in them.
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
    state_form = analysis_form(
        Record(
            Groups, "lg", members=MEMBERS, counts=Record(CountGroups, "positions owners shares weight_kind")
        )
    )

    def __init__(
        self,
        groups: Mapping[Label, ColumnList] | None = None,
        n_components: Components = 5,
        *,
        scale: bool | Mapping[Label, bool] = True,
        supplementary: ColumnList = None,
        supplementary_groups: ColumnList = None,
        frequency_groups: ColumnList = None,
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
        self.frequency_groups = frequency_groups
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
            *self._partial_entries(data),
        ]
        yield Section("groups", entries)

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        if count := described_count(self):
            yield from group_findings(self.groups_, count)
            active = np.flatnonzero([group.active for group in self._fitted.details.members])
            yield from agreement(self.rv_.iloc[active, active])

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were taken: as `counts` or as `sampling` weights. None if there were none."""
        counts = self._fitted.details.counts
        return super().weight_kind_ if counts is None else counts.weight_kind

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        if not (names := self._named_groups(self.frequency_groups, "frequency_groups")):
            return super().prepare(X, sample_weight)
        data = self._open(X, sample_weight)
        layout, found = self.assign_roles(data), self._memberships(data.head.names)
        counts = CountGroups.of(data, layout, {name: found[name] for name in names})
        policy = self._policy(steps=(counts.weighed, partial(recoded, partial(counts.departures, layout))))
        prepared = prepare(data, layout, policy, wanted_axes(self.n_components))
        return replace(prepared, details=counts, tally=None)

    def partial_fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Add a batch of rows. The model is exactly that of one `fit` on all the batches so far."""
        if as_list(self.frequency_groups):
            raise DataError(
                say("Groups of counts need their totals first. Use fit, which takes scan_table too.")
            )
        return super().partial_fit(X, y, sample_weight)

    def row_weights(self) -> Floats | None:
        return super().row_weights() if self._fitted.details.counts is None or self.weight_kind_ else None

    def _recoding(self) -> Recoding | None:
        counts = self._fitted.details.counts
        return None if counts is None else partial(counts.departures, self._fitted.declared)

    def _transform_sentences(self) -> list[str]:
        sentence = say(
            "These groups were analysed as tables of counts, and each row weighs its total in them: {names}.",
            names=listed(as_list(self.frequency_groups)),
        )
        return [] if self._fitted.details.counts is None else [sentence]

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


def _own_axes(count: int) -> pd.Index:
    """A group's own axes never take the names that the user gives to those of the whole."""
    return Axes(np.empty(0), 0).names(count)
