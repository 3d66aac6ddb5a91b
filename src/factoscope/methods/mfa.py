"""Multiple factor analysis."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.points import Points
from factoscope.core.products import project
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.mca import level_metric
from factoscope.methods.mfa_groups import Group, analyse_group, group_table, link_groups
from factoscope.model.clouds import Cloud, axis_names, by_axis
from factoscope.model.fitted import Fitted
from factoscope.model.summaries import cloud_listing
from factoscope.model.triplet_analysis import Analysis, Categories, NumericColumns, Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.summary import Listing
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input

_OWN_AXES = 5


class MFA(NumericColumns, Categories, Analysis):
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
    _accepts = "both"

    def __init__(
        self,
        groups: Mapping[Any, Any] | None = None,
        n_components: int | float | str | None = 5,
        *,
        scale: bool | Mapping[Any, bool] = True,
        supplementary: Any = None,
        supplementary_groups: Any = None,
        categorical: Any = None,
        numeric: Any = None,
        missing: str = "impute",
        missing_categories: str = "passive",
        pool_rare: float = 0.0,
        unknown: str = "error",
        solver: str = "auto",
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
    def groups_(self) -> Cloud:
        """The active groups. A coordinate is the group's inertia on the axis, from 0 to 1."""
        return self._group_cloud(active=True)

    @cached_property
    def supplementary_groups_(self) -> Cloud:
        """The supplementary groups."""
        return self._group_cloud(active=False)

    @cached_property
    def group_eigenvalues_(self) -> pd.DataFrame:
        """The first eigenvalues of each group analysed alone."""
        members = self._fitted.details.members
        table = pd.DataFrame(
            [pd.Series(group.own.kept) for group in members], index=[group.name for group in members]
        )
        return table.set_axis(axis_names(table.shape[1]), axis=1)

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
            by_axis(
                (group.own.factors / np.sqrt(group.own.kept)).T @ points.coordinates[group.columns],
                axis_names(group.own.n_axes),
            )
            for group in members
        ]
        return pd.concat(tables, keys=[group.name for group in members], names=["group", "axis"])

    @cached_property
    def partial_rows_(self) -> pd.DataFrame:
        """Each row as each active group sees it, keyed by (row, group). A row is the mean of these."""
        rows = self._require_rows()
        return self._partial_table(rows.details, rows.labels)

    def project_partial(self, rows: Any) -> pd.DataFrame:
        """`partial_rows_` for new rows."""
        placed = [self._place(frame, with_norms=False) for frame in self._frames(rows)]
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
        return by_axis(values.transpose(2, 0, 1).reshape(-1, values.shape[1], copy=True), index)

    def _group_cloud(self, active: bool) -> Cloud:
        fitted, kept = self._fitted, self._fitted.decomposition.kept
        members = fitted.details.members
        inertias = np.array(
            [group.metric @ fitted.points.coordinates[group.columns] ** 2 for group in members]
        )
        points = Points(inertias, fitted.details.lg.diagonal(), shares=active * inertias / kept)
        chosen = np.array([group.active == active for group in members])
        return Cloud(
            pd.Index([group.name for group in members], name="group")[chosen], points.take(chosen), kept
        )

    def _memberships(self, columns: pd.Index) -> dict[Any, Integers]:
        if not isinstance(self.groups, Mapping) or not self.groups:
            raise DataError("MFA needs groups of columns, as in groups={'nose': ['fruit', 'spice'], ...}.")
        found = {
            name: find_columns(columns, members, f"Group {name!r}") for name, members in self.groups.items()
        }
        if (twice := np.bincount(np.concatenate(list(found.values()))) > 1).any():
            raise DataError(f"Column {columns[int(twice.argmax())]!r} is in two groups. Keep it in one.")
        return found

    def _named_groups(self, names: Any, option: str) -> list[Any]:
        known = pd.Index(list(self.groups or ()))
        wanted = [] if names is None else [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in wanted if name not in known]:
            raise DataError(f"{option} names {unknown[0]!r}, but the groups are {listed(map(repr, known))}.")
        return wanted

    def _assign_roles(self, data: Input) -> Layout:
        columns, found = data.head.names, self._memberships(data.head.names)
        # A group's name among the supplementary columns can only mean that group.
        named = [self.supplementary] if isinstance(self.supplementary, str) else self.supplementary
        named = [] if named is None else list(named)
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

    def _policy(self, **settings: Any) -> Policy:
        return super()._policy(crosses_extras=True, **settings)

    def _weighting(self, prepared: Prepared) -> Weighting:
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

    def _remarks(self, fitted: Fitted) -> list[str]:
        declared, notes = fitted.declared, super()._remarks(fitted)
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

    def _own_listings(self) -> list[str | Listing]:
        listings: list[str | Listing] = [cloud_listing(say("Groups"), self.groups_)]
        if len(self.supplementary_groups_):
            listings.append(
                cloud_listing(say("Supplementary groups"), self.supplementary_groups_, active=False)
            )
        return [*listings, Listing(say("RV coefficients"), self.rv_.iloc[:, :10], decimals=2)]
