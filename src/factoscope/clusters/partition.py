"""From weighted points to clusters: the tree, the choice of a cut, and its consolidation."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.choices import Linkage
from factoscope.clusters import kmeans
from factoscope.clusters.grain import Grain
from factoscope.clusters.linkages import linked
from factoscope.clusters.sample import Sample
from factoscope.clusters.separation import Separation, separation
from factoscope.clusters.ward import cut
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say

MOST_EXACT_ROWS = 10_000

_CELLS = 500
_TESTED_PER_CELL = 20
_TRIAL_STEPS = 10
_MARKED_DROP = 3.0


@dataclass(frozen=True)
class Recipe:
    n_clusters: int | None
    consolidate: bool
    min_clusters: int
    max_clusters: int
    linkage: Linkage = "ward"


@dataclass(frozen=True)
class Hierarchy:
    """The tree of a sample. `leaves` gives each point's leaf: its own, or its cell's."""

    sample: Sample
    tree: Floats
    gains: Floats  # the inertia that each split gains, from the top down
    leaves: Integers

    @classmethod
    def of(
        cls, sample: Sample, n_clusters: int | None, generator: np.random.Generator, linkage: Linkage
    ) -> "Hierarchy":
        points, shares = sample.points, sample.shares
        if len(points) <= MOST_EXACT_ROWS:
            return cls(sample, *linked(points, shares, linkage), np.arange(len(points)))
        n_cells = min(max(_CELLS, 10 * (n_clusters or 0)), MOST_EXACT_ROWS)
        leaves = kmeans.small_cells(points, shares, n_cells, generator)
        return cls(
            sample, *linked(*kmeans.centroids(points, shares, leaves, int(leaves.max()) + 1), linkage), leaves
        )

    @property
    def is_exact(self) -> bool:
        return len(self.leaves) <= MOST_EXACT_ROWS

    def clusters(self, count: int, consolidate: bool) -> tuple[Integers, Floats]:
        """The labels and the centres of a cut, which k-means improves on request."""
        points, shares = self.sample.points, self.sample.shares
        labels, consolidates = cut(self.tree, count)[self.leaves], consolidate and count > 1
        if consolidates and self.is_exact:
            order = np.argsort(points[:, 0], kind="stable")
            labels[order] = kmeans.hartigan(
                points[order], shares[order], self.sample.counts[order], labels[order]
            )
        centers, _ = kmeans.centroids(points, shares, labels, count)
        if consolidates and not self.is_exact:
            settled = kmeans.lloyd(points, shares, centers)
            if np.bincount(moved := kmeans.nearest(points, settled), minlength=count).all():
                return moved, settled
        return labels, centers


@dataclass(frozen=True)
class Partition:
    """Clusters are numbered along the first axis. Each is one piece of the cut, or several that touch."""

    labels: Integers
    centers: Floats
    pieces: Floats  # the pieces' centres
    owners: Integers  # each piece's cluster
    separation: Separation  # of the pieces
    tree: Floats
    gains: Floats
    leaves: Integers
    is_exact: bool
    is_at_bound: bool


def partition(sample: Sample, recipe: Recipe, grain: Grain, generator: np.random.Generator) -> Partition:
    """The separate groups if there are some and no count is asked for, and otherwise slices."""
    if len(sample.points) > MOST_EXACT_ROWS and (tally := sample.tallied(MOST_EXACT_ROWS)):
        found = partition(tally[0], recipe, grain, generator)
        return replace(found, labels=found.labels[tally[1]], leaves=tally[1])
    hierarchy = Hierarchy.of(sample, recipe.n_clusters, generator, recipe.linkage)
    tested, rows = _evidence(hierarchy, grain, generator)

    def cut_into(count: int, may_join: bool = True) -> Partition:
        labels, pieces = hierarchy.clusters(count, recipe.consolidate)
        apart = separation(tested, labels[rows], count, grain)
        joins = may_join and recipe.n_clusters is None and apart.n_groups >= recipe.min_clusters
        owners: Integers = np.arange(count)
        centers = pieces
        if joins and apart.n_groups < count:
            owners = apart.groups()
            centers, _ = kmeans.centroids(sample.points, sample.shares, owners[labels], apart.n_groups)
        order = np.argsort(centers[:, 0], kind="stable")
        owners = np.argsort(order)[owners]
        is_at_bound = recipe.n_clusters is None and recipe.min_clusters < count == recipe.max_clusters
        return Partition(
            owners[labels],
            centers[order],
            pieces,
            owners,
            apart,
            hierarchy.tree,
            hierarchy.gains,
            hierarchy.leaves,
            hierarchy.is_exact,
            is_at_bound,
        )

    inertia = sample.shares @ np.einsum("ij,ij->i", sample.points, sample.points)
    inertia -= ((sample.shares @ sample.points) ** 2).sum()
    counts = _possible_counts(hierarchy.gains, inertia, sample.counts.sum(), recipe)
    if len(counts) == 1:
        return cut_into(counts[0])
    trials = (cut(hierarchy.tree, count)[hierarchy.leaves[rows]] for count in counts)
    n_groups = [_count_groups(tested, labels, recipe.consolidate, grain) for labels in trials]
    marked = _marked_drop(hierarchy.gains, inertia, counts)
    if marked and marked > max(n_groups) == n_groups[counts.index(marked)] > 1:
        # Groups that touch are kept apart where the gains point to them and the rows at least dip.
        found = cut_into(marked, may_join=False)
        if found.separation.all_dip and found.separation.n_groups > 1:
            return found
    # The coarsest cut that shows the most groups. Its full consolidation must still show some.
    if max(n_groups) > 1 and (found := cut_into(counts[np.argmax(n_groups)])).separation.n_groups > 1:
        return found
    return cut_into(marked or _best_ratio(hierarchy.gains, inertia, counts))


def _marked_drop(gains: Floats, inertia: float, counts: range) -> int | None:
    """The count after which the gains drop most, if they ever drop sharply."""
    gains, after = np.append(gains, 0).clip(1e-12 * inertia), np.array(counts) - 1
    drops = gains[after - 1] / gains[after]
    return counts[drops.argmax()] if drops.max() >= _MARKED_DROP else None


def _best_ratio(gains: Floats, inertia: float, counts: range) -> int:
    """FactoMineR's rule: the count at which the inertia within clusters falls by the largest ratio."""
    within, after = inertia - np.append(0, np.cumsum(gains[: counts[-1]])), np.array(counts) - 1
    return counts[(within[after] / within[after - 1]).argmin()]


def _evidence(hierarchy: Hierarchy, grain: Grain, generator: np.random.Generator) -> tuple[Sample, Integers]:
    """The points on which gaps are tested, and their rows. Copies of a row say no more than one does."""
    sample = hierarchy.sample
    rows: Integers = np.arange(len(sample.points))
    if not hierarchy.is_exact:
        sample, rows = sample.thinned(hierarchy.leaves, _TESTED_PER_CELL, generator)
    if grain.is_fine and (tally := sample.tallied(len(rows))):
        rows = rows[np.unique(tally[1], return_index=True)[1]]
        sample = replace(tally[0], counts=np.ones(len(rows)))
    return sample, rows


def _count_groups(sample: Sample, labels: Integers, consolidate: bool, grain: Grain) -> int:
    """How many separate groups a cut shows, after a few quick steps of k-means."""
    if consolidate:
        centers, _ = kmeans.centroids(sample.points, sample.shares, labels, int(labels.max()) + 1)
        centers = kmeans.lloyd(sample.points, sample.shares, centers, _TRIAL_STEPS)
        labels = kmeans.nearest(sample.points, centers)
    return separation(sample, labels, int(labels.max()) + 1, grain).n_groups


def _possible_counts(gains: Floats, inertia: float, n_rows: float, recipe: Recipe) -> range:
    distinct = 1 + int(np.count_nonzero(gains > 1e-22 * inertia))
    least = recipe.n_clusters or recipe.min_clusters
    if least > distinct:
        raise DataError(
            say(
                "Cannot form {least:,} clusters from {distinct:,} distinct rows. Ask for fewer.",
                least=least,
                distinct=distinct,
            )
        )
    # Clusters hold two distinct rows on average, unless the rows are a few patterns many times over.
    most = max(least, min(recipe.max_clusters, distinct, max(distinct // 2, int(n_rows // 10))))
    return range(least, (recipe.n_clusters or most) + 1)
