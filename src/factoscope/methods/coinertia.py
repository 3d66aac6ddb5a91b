"""Co-inertia analysis (Dolédec and Chessel, 1994)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, Plain, TableLike, Weights
from factoscope.choices import Missing, MissingCategories, Unknown
from factoscope.core.moments import Moments
from factoscope.core.noise import RandomConstraints
from factoscope.core.permutations import Design
from factoscope.core.points import Points
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import WeightKindOption
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.methods.grouped_analysis import GroupedAnalysis
from factoscope.methods.mfa_findings import agreement
from factoscope.methods.mfa_groups import MEMBERS, Group
from factoscope.model.account import Finding, ResultTable, Section
from factoscope.model.axis_reading import described_count
from factoscope.model.clouds import Cloud, GroupCloud, Role
from factoscope.model.fitted import Fitted
from factoscope.model.permuted_rows import design_of
from factoscope.model.state import Record, Stored
from factoscope.model.stored_forms import analysis_form
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.tables.layout import Layout

_MOST_TESTED = 8  # later axes must pass the same line as the last of these


@dataclass(frozen=True)
class CoStructure:
    """`variances` has a line for each table: those of its rows on each of its own co-inertia axes."""

    members: tuple[Group, ...]
    rv: float
    covariances: Floats
    variances: Floats


class CoInertia(GroupedAnalysis):
    """Pairs of axes, one in each of two tables of the same rows, whose covariance is the largest.

    `rows_` lie halfway between their places in the two tables, which `rows_of` gives.

    Parameters
    ----------
    groups : `{name: columns}`, two of them. Each may be numeric, categorical or mixed.
    The others are as in `MFA`.

    Examples
    --------
    >>> import factoscope as fs
    >>> men = fs.read_table("examples/linnerud.csv")
    >>> groups = {"exercise": ["chins", "situps", "jumps"], "body": ["weight", "waist", "pulse"]}
    >>> round(fs.CoInertia(groups).fit(men).rv_, 2)
    0.25
    """

    title = say("Co-inertia analysis")
    state_form = analysis_form(Record(CoStructure, "rv covariances variances", members=MEMBERS))

    def __init__(
        self,
        groups: Mapping[Label, ColumnList] | None = None,
        n_components: Components = 5,
        *,
        scale: bool | Mapping[Label, bool] = True,
        supplementary: ColumnList = None,
        categorical: ColumnList = None,
        numeric: ColumnList = None,
        missing: Missing = "impute",
        missing_categories: MissingCategories = "passive",
        unknown: Unknown = "error",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.groups = groups
        self.n_components = n_components
        self.scale = scale
        self.supplementary = supplementary
        self.categorical = categorical
        self.numeric = numeric
        self.missing = missing
        self.missing_categories = missing_categories
        self.unknown = unknown
        self.weight_kind = weight_kind

    @property
    def rv_(self) -> float:
        """The RV coefficient of the two tables, from 0 to 1."""
        return float(self._fitted.details.rv)

    @cached_property
    def pairs_(self) -> pd.DataFrame:
        """For each pair of axes, the `covariance` and the `correlation` of the rows' places on them."""
        details, count = self._fitted.details, self.n_components_
        links = details.covariances[:count]
        table = {"covariance": links, "correlation": links / np.sqrt(details.variances.prod(axis=0)[:count])}
        return pd.DataFrame(table, self.kept_axes().names())

    @cached_property
    def groups_(self) -> GroupCloud:
        """The two tables. A coordinate is the share of the table's inertia that its own axis holds."""
        details, layout = self._fitted.details, self._fitted.layout
        totals = np.array([[group.own.total_inertia] for group in details.members])
        return GroupCloud(
            pd.Index([group.name for group in details.members], name="group"),
            Points(details.variances[:, : self.n_components_] / totals, np.ones(2)),
            self.kept_axes(),
            Role(say("Groups")),
            {group.name: layout.names(np.unique(layout.owners[group.columns])) for group in details.members},
        )

    def rows_of(self, group: Label) -> pd.DataFrame:
        """The rows as one of the two tables places them."""
        (name,) = self._named_groups([group], "rows_of")
        return self.partial_rows_.xs(name, level="group").set_axis(self.rows_.index)

    def weighting(self, prepared: Prepared) -> Weighting:
        whole, moments, layout = super().weighting(prepared), prepared.moments, prepared.layout
        members, lg = whole.details.members, whole.details.lg
        if len(members) != 2 or not all(group.active for group in members):
            raise DataError(
                say("Co-inertia takes two groups, each with a column that varies. For more, use MFA.")
            )
        (first, second), roots = members, [group.own.triplet.root for group in members]
        cross = moments.between(first.columns, second.columns) * np.outer(*roots)
        left, singular, right = np.linalg.svd(cross, full_matrices=False)
        root, metric, variances = (
            np.zeros((len(singular), len(moments.mean))),
            np.zeros(len(moments.mean)),
            [],
        )
        for group, axes, own in zip(members, (left, right.T), roots, strict=True):
            root[:, group.columns] = (axes * singular).T / np.where(own > 0, own, np.inf)
            metric[group.columns] = group.own.triplet.metric / 2
            projector = axes * own[:, None]
            variances.append(
                (projector * (moments.between(group.columns, group.columns) @ projector)).sum(axis=0)
            )
        found = CoStructure(members, lg[0, 1] / np.sqrt(lg[0, 0] * lg[1, 1]), singular, np.array(variances))
        return Weighting(whole.scale, metric[layout.active], 1.0, found, moments, root[:, layout.active])

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        members, (first, second) = details.members, (group.own.triplet for group in details.members)
        cross = moments.between(members[0].columns, members[1].columns) * np.outer(first.root, second.root)
        rank = min(len(group.own.eigenvalues) for group in members)
        spectra = [
            _beyond(group.own.triplet.isotropic(moments.between(group.columns, group.columns)), axes, rank)
            for group, axes in zip(
                members,
                (np.linalg.svd(each, full_matrices=False)[0] for each in (cross, cross.T)),
                strict=True,
            )
        ]
        dealt = RandomConstraints(moments.size / max(moments.gain, 1) - 1, len(spectra[1][0]), *spectra)
        return Scree(np.empty(0), float(details.covariances @ details.covariances), rank, rank, dealt)

    def permutation_design(self, data: TableLike, weights: Weights) -> tuple[Design, pd.Index]:
        layout, first = self._fitted.layout, self._fitted.details.members[0]
        return design_of(self, data, weights, np.empty(0, int), np.unique(layout.owners[first.columns]))

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        if self.n_components_:
            pairs = ResultTable("pairs", self.pairs_.copy, say("The pairs of axes"), brief=True)
            yield Section("groups", [pairs, *self._partial_entries(data)])

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        names = [group.name for group in self._fitted.details.members]
        for found in agreement(pd.DataFrame([[1, self.rv_], [self.rv_, 1]], names, names)):
            yield replace(found, topic="test")
        text = say(
            "Pairs of axes that covary more than unrelated tables would: {count}. The axes' percentages are "
            "of the co-inertia.",
            count=self.chance().recommendation.count,
        )
        yield Finding(text, "dimensions")
        for position, (axis, link) in enumerate(
            self.pairs_["correlation"].head(described_count(self)).items()
        ):
            text = say(
                "On {axis}, the rows' places in the two tables correlate at {value:.2f}.",
                axis=self.kept_axes().label(position),
                value=link,
            )
            yield Finding(text, "groups", str(axis), tuple(names))

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {"rv": self.rv_}

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(solver="covariance", **settings)

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        yield from super()._clouds()
        yield "groups", self.groups_

    def _shown(self) -> Fitted:
        return self._fitted.on_row_variances


def _beyond(covariance: Floats, axes: Floats, rank: int) -> tuple[Floats, ...]:
    """A table's non-null eigenvalues; then those beside its first co-inertia axis; and so on."""
    spectra, null = [], 1e-10 * np.trace(covariance)
    for axis in axes.T[: min(rank, _MOST_TESTED)]:
        values = np.linalg.eigvalsh(covariance)
        spectra.append(values[values > null])
        image = covariance @ axis
        covariance = covariance - np.outer(axis, image) - np.outer(image - (axis @ image) * axis, axis)
    return tuple(spectra)
