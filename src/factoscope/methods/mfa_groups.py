"""The groups of a multiple factor analysis: each one's own analysis, and the links between them."""

from dataclasses import dataclass

import numpy as np

from factoscope.aliases import Label
from factoscope.core.decomposition import Decomposition, decompose
from factoscope.core.normal_law import Unseen
from factoscope.core.products import gram, project
from factoscope.core.solvers import Wanted
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.methods.count_groups import CountGroups
from factoscope.model.state import Each, Record
from factoscope.model.stored_forms import DECOMPOSITION
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.layout import Layout


@dataclass(frozen=True)
class Group:
    name: Label
    columns: Integers  # in the layout's table
    active: bool
    own: Decomposition  # the group analysed alone

    @property
    def metric(self) -> Floats:
        """The weights that give the group's first axis an inertia of 1."""
        return self.own.triplet.metric / self.own.eigenvalues[0]


@dataclass(frozen=True)
class Groups:
    members: tuple[Group, ...]
    lg: Floats
    counts: CountGroups | None = None


MEMBERS = Each(Record(Group, "name columns active", own=DECOMPOSITION))


def group_table(table: Table, layout: Layout, columns: Integers) -> Table:
    """The numbers and the variables that these columns of the layout's table belong to."""
    variables = np.flatnonzero(np.isin(layout.variables, layout.owners[columns]))
    return table.select(columns[columns < table.n_numbers], variables)


def analyse_group(
    prepared: Prepared, columns: Integers, scale: Floats, metric: Floats, wanted: Wanted
) -> Decomposition:
    moments = prepared.moments
    if (columns >= moments.n_numbers).all():
        metric = metric / len(np.unique(prepared.layout.owners[columns]))  # as in MCA
    triplet = Triplet(moments.mean[columns], moments.variance[columns], scale[columns], metric[columns])
    if moments.crosses(columns):
        return decompose(None, moments.between(columns, columns), triplet, wanted, "covariance")[0]
    assert prepared.table is not None
    table = group_table(prepared.table, prepared.layout, columns)
    unseen = None if prepared.unseen is None else prepared.unseen.select(columns)
    return decompose(table, None, triplet, wanted, "gram", unseen=unseen)[0]


def link_groups(prepared: Prepared, members: list[Group]) -> Groups:
    """Lg: the inner products of the groups' weighted matrices of row products."""
    lg = np.empty((len(members), len(members)))
    if prepared.solver == "covariance":
        for row, first in enumerate(members):
            for column, second in enumerate(members[: row + 1]):
                cross = prepared.moments.between(first.columns, second.columns)
                lg[row, column] = lg[column, row] = (
                    first.own.triplet.root**2 @ cross**2 @ second.own.triplet.root**2
                )
    else:
        assert prepared.table is not None
        roots = np.sqrt(prepared.table.shares)
        tables = (group_table(prepared.table, prepared.layout, group.columns) for group in members)
        products = np.array(
            [
                (gram(table, group.own.triplet) * np.outer(roots, roots)).ravel()
                for table, group in zip(tables, members, strict=True)
            ]
        )
        lg = products @ products.T
        if prepared.unseen is not None:
            lg += _unseen_links(prepared.table, prepared.layout, prepared.unseen, members)
    firsts = np.array([group.own.eigenvalues[0] for group in members])
    return Groups(tuple(members), lg / np.outer(firsts, firsts))


def _unseen_links(table: Table, layout: Layout, unseen: Unseen, members: list[Group]) -> Floats:
    """What the gaps add to Lg. The shared part acts as a few more rows; the own part stays in its group."""
    products, own = [], []
    for group in members:
        part, triplet = unseen.select(group.columns), group.own.triplet
        weighted, diagonal = part.shared * triplet.root[:, None] ** 2, part.own * triplet.root**2
        with_rows = project(group_table(table, layout, group.columns), triplet, weighted)
        products.append(np.append(with_rows * np.sqrt(2 * table.shares)[:, None], part.shared.T @ weighted))
        own.append(diagonal @ (2 * triplet.inertias - diagonal))
    return np.array(products) @ np.array(products).T + np.diag(own)
