"""Hierarchical clustering on principal components."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from factoscope.aliases import Label, Plain, TableLike, Weights
from factoscope.choices import Language, Linkage
from factoscope.clusters import kmeans
from factoscope.clusters.cluster_account import cluster_findings, cluster_section
from factoscope.clusters.cluster_description import (
    describe_observations,
    describe_profiles,
    fitted_weights,
    sample_of,
)
from factoscope.clusters.cluster_results import ClusterResults, cluster_names
from factoscope.clusters.grain import Grain
from factoscope.clusters.jaccard import mean_jaccard
from factoscope.clusters.partition import MOST_EXACT_ROWS, Partition, Recipe, partition
from factoscope.clusters.verdict import Verdict, judge
from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_choice, require_count, warn
from factoscope.messages import say
from factoscope.methods.pca import PCA
from factoscope.model.account import Account, Finding, Section
from factoscope.model.clouds import Cloud
from factoscope.model.estimator import ColumnType, Inputs
from factoscope.model.ordination import Located, Ordination
from factoscope.model.state import Record, Stored
from factoscope.model.stored_forms import ROW_COUNT
from factoscope.summary import Summary

_GAINS_SAVED = 30  # the later ones are distances between single rows
_LINKAGES = {
    "ward": say("Ward's method"),
    "average": say("average linkage"),
    "complete": say("complete linkage"),
    "single": say("single linkage"),
}


@dataclass(frozen=True)
class Clusters:
    """What a model file holds."""

    analysis: Ordination
    centers: Floats
    counts: Integers
    shares: Floats
    within: Floats  # each cluster's inertia around its own centre
    gains: Floats
    verdict: Verdict
    description: dict[str, np.ndarray]  # by column, so that a model file keeps each label's type
    notes: tuple[str, ...]
    rows: RowCount | None = None  # where there were weights
    pieces: Floats | None = None  # where clusters join several pieces of the cut, those pieces' centres
    owners: Integers | None = None  # and their clusters

    def assign(self, points: Floats) -> Integers:
        """The cluster of the nearest centre; -1 for a point that has no position."""
        if self.pieces is None or self.owners is None:
            labels = kmeans.nearest(points, self.centers)
        else:
            labels = self.owners[kmeans.nearest(points, self.pieces)]
        return np.where(np.isnan(points[:, 0]), -1, labels)


@dataclass(frozen=True)
class Members:
    """The fitted rows' results."""

    rows: Located
    labels: Integers
    tree: Floats
    leaves: Integers
    gains: Floats
    grain: Grain


class HCPC(ClusterResults):
    """Ward's clustering of the rows on the components of an analysis, consolidated by k-means.

    `labels_` and `predict` count clusters from 0, as scikit-learn does. Tables name them `Cluster 1`,
    `Cluster 2`, …, from left to right on the first axis: label 0 is `Cluster 1`, as column 0 is `Dim 1`.

    Parameters
    ----------
    analysis : a PCA (the default), CA, MCA, FAMD, MFA or FactorAnalysis. `fit` fits a copy of it.
    n_clusters : a count, or None or "auto" for the separate groups that the rows form, or else slices.
    min_clusters, max_clusters : the cuts of the tree that the automatic choice tries.
    consolidate : whether k-means improves the clusters that the tree gives. None does so after Ward's alone.
    linkage : "ward", "average", "complete" or "single".
    random_state : seeds the first partition of more than 10,000 rows.
    weight_kind : whether weights are "counts" or "sampling" weights. "auto" follows the analysis.

    Examples
    --------
    >>> import factoscope as fs
    >>> hcpc = fs.HCPC(fs.PCA()).fit([[0, 0], [0, 1], [1, 0], [8, 9], [9, 8], [9, 9]])
    >>> hcpc.labels_, hcpc.predict([[7, 7]])
    (array([0, 0, 0, 1, 1, 1]), array([1]))
    """

    title = say("Hierarchical clustering on principal components")
    purpose = "clusterer"
    state_form = Record(
        Clusters,
        "analysis centers counts shares within gains description notes pieces owners",
        verdict=Record(Verdict, "is_real p_value remark has_trend limits"),
        rows=ROW_COUNT,
    )

    def __init__(
        self,
        analysis: Ordination | None = None,
        n_clusters: int | Literal["auto"] | None = None,
        consolidate: bool | None = None,
        *,
        linkage: Linkage = "ward",
        min_clusters: int = 2,
        max_clusters: int = 10,
        random_state: int | None = 0,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.analysis = analysis
        self.n_clusters = n_clusters
        self.consolidate = consolidate
        self.linkage = linkage
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.random_state = random_state
        self.weight_kind = weight_kind

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Fit a copy of the analysis on `X`, and cluster the rows on its components."""
        recipe = self._recipe()
        chosen = {} if self.weight_kind == "auto" else {"weight_kind": self.weight_kind}
        analysis = _require_ordination(self._analysis()).unfitted(**chosen).fit(X, y, sample_weight)
        return self._cluster(analysis, X, sample_weight, recipe, just_fitted=True)

    @classmethod
    def from_fitted(
        cls, analysis: Ordination, data: TableLike, sample_weight: Weights = None, **options: Stored
    ) -> Self:
        """Cluster `data` on an analysis that is already fitted. `options` are those of `HCPC`.

        The rows that were fitted keep their weights, unless `sample_weight` gives others.
        """
        _require_ordination(analysis).require_fitted()
        model = cls(analysis.unfitted(), **options)
        return model._cluster(analysis, data, sample_weight, model._recipe(), just_fitted=False)

    def fit_predict(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Integers:
        """`fit`, then `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: TableLike) -> Integers:
        """The cluster whose centre is nearest to each raw row; -1 for a row that gets no position."""
        return self._fitted.assign(self.analysis_.coordinates(X))

    def stability(self, n_draws: int = 50, *, random_state: int | None = 0) -> pd.Series:
        """How well each cluster comes back when resampled rows are clustered again: a mean Jaccard index.

        Above 0.75 a cluster is stable; under 0.5 it has dissolved. The axes are held fixed.
        """
        require_count("n_draws", n_draws, 1)
        members, state = self._require_rows(), self._fitted
        indices = mean_jaccard(
            sample_of(members.rows),
            members.labels[members.rows.weights > 0],
            len(state.centers if state.pieces is None else state.pieces),
            self._recipe(),
            members.grain,
            n_draws,
            np.random.default_rng(random_state),
        )
        return pd.Series(indices, self.cluster_names_, name="stability")

    def labels_of(self, rows: Cloud) -> Integers:
        """The cluster of each of a cloud's points: their own, if they are the rows that were clustered."""
        places = rows.points.coordinates
        if (members := self._rows) is not None:
            held = members.labels >= 0
            clustered = members.rows.coordinates[held]
            if clustered.shape == places.shape and np.allclose(clustered[:, 0], places[:, 0], atol=1e-6):
                return members.labels[held]
        return self._fitted.assign(places)

    def clustering(self) -> Self:
        return self

    def inputs(self) -> Inputs:
        return self._analysis().inputs()

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        return self.analysis_.needed_columns()

    def transformed_blocks(self, X: TableLike) -> Iterator[pd.DataFrame]:
        """The analysis's own, after each row's cluster, which is numbered from 1 as in its name."""
        for frame in self.analysis_.frames(X):
            (block,), labels = self.analysis_.transformed_blocks(frame), self.predict(frame)
            block.insert(0, "cluster", pd.arrays.IntegerArray(labels + 1, labels < 0), allow_duplicates=True)
            yield block

    def reoriented(self, signs: Floats, names: Sequence[str]) -> Self:
        state, members = self._fitted, self._rows
        state = replace(
            state,
            analysis=state.analysis.reoriented(signs, names),
            centers=state.centers * signs,
            pieces=None if state.pieces is None else state.pieces * signs,
        )
        if members is not None:
            rows, grain = members.rows, members.grain
            members = replace(
                members,
                rows=replace(rows, coordinates=rows.coordinates * signs),
                grain=replace(grain, loadings=grain.loadings * signs, factors=grain.factors * signs),
            )
        return self._holding(state, members)

    def with_rows_from_one(self) -> Self:
        if (members := self._rows) is not None:
            members = replace(members, rows=replace(members.rows, labels=members.rows.labels + 1))
        return self._holding(replace(self._fitted, analysis=self.analysis_.with_rows_from_one()), members)

    def summary(self, language: Language = "en") -> Summary:
        """The clusters, whether they are real, and what sets each apart."""
        notes = [*self.analysis_.notes_, *self.notes_]
        return Account(self.title, (), self.sections(None), notes=notes).summary(language)

    def sections(self, data: TableLike | None) -> list[Section]:
        return [cluster_section(self)]

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        return cluster_findings(self)

    def method_sentences(self) -> Iterator[str]:
        state = self._fitted
        yield say(
            "The rows were clustered by {method} on the first {axes} axes, and the tree was cut into "
            "{count} clusters.",
            method=_LINKAGES[self.linkage],
            axes=state.centers.shape[1],
            count=self.n_clusters_,
        )
        if self._recipe().consolidate:
            yield say("The partition was consolidated by k-means.")
        if state.pieces is not None:
            yield say(
                "The tree was first cut into {count} pieces, and those that touch were joined.",
                count=len(state.pieces),
            )
        if state.verdict.has_trend is not None:
            yield say(
                "Neighbouring clusters were called separate where the rows along the line between their "
                "centres fell to half the density of the lower peak, and were tighter on each side than in a "
                "flat cloud (p ≤ 0.002)."
            )

    def key_figures(self) -> dict[str, Plain]:
        figures = {
            "n_clusters": self.n_clusters_,
            "sizes": self.sizes_["rows"].tolist(),
            "has_structure": self.has_structure_,
            "structure": self.structure_,
        }
        return {"clusters": figures}

    def _analysis(self) -> Ordination:
        return self.like(PCA)() if self.analysis is None else self.analysis

    def _recipe(self) -> Recipe:
        count = None if self.n_clusters == "auto" else self.n_clusters
        if count is not None:
            require_count("n_clusters, unless it is None or 'auto',", count, 1)
        require_choice("consolidate", self.consolidate, (None, True, False))
        require_choice("linkage", self.linkage, get_args(Linkage))
        require_choice("weight_kind", self.weight_kind, get_args(WeightKindOption))
        require_count("min_clusters", self.min_clusters, 2)
        require_count("max_clusters", self.max_clusters, self.min_clusters)
        consolidates = self.linkage == "ward" if self.consolidate is None else self.consolidate
        return Recipe(count, consolidates, self.min_clusters, self.max_clusters, self.linkage)

    def _kind(self, analysis: Ordination, has_own_weights: bool) -> WeightKindOption:
        """As asked; or else as the analysis took these same weights, or would take them."""
        if self.weight_kind != "auto":
            return self.weight_kind
        taken = analysis.weight_kind_ if has_own_weights else None
        return taken or analysis.weight_kind

    def _cluster(
        self, analysis: Ordination, data: TableLike, sample_weight: Weights, recipe: Recipe, just_fitted: bool
    ) -> Self:
        if not len(analysis.get_feature_names_out()):
            raise DataError(say("The analysis has no axes, so the rows cannot be clustered."))
        kind = self._kind(analysis, has_own_weights=just_fitted or sample_weight is None)
        if sample_weight is None and not just_fitted:
            sample_weight = fitted_weights(analysis, data)
        rows = analysis.locate(data, sample_weight, kind, just_fitted)
        held = rows.weights > 0
        if held.sum() < 2:
            raise DataError(say("Clustering needs at least 2 rows that have a position and a weight."))
        sample, grain = sample_of(rows), Grain.of(analysis, data)
        found = partition(sample, recipe, grain, np.random.default_rng(self.random_state))
        count, labels, leaves = len(found.centers), np.full(len(held), -1), np.full(len(held), -1)
        labels[held], leaves[held] = found.labels, found.leaves
        names = tuple(cluster_names(count))
        verdict, gains, is_joined = judge(analysis, found), found.gains, len(found.pieces) > count
        squares = kmeans.squared_distances(sample.points, found.centers, found.labels)
        others = found.owners[kmeans.nearest(rows.coordinates[~held], found.pieces)]
        labels[~held] = np.where(np.isnan(rows.coordinates[~held, 0]), -1, others)
        description = (
            describe_profiles(rows, labels, names)
            if rows.profiles
            else describe_observations(analysis, data, sample_weight, kind, labels, names)
        )
        self._fitted = Clusters(
            analysis,
            found.centers,
            np.rint(np.bincount(found.labels, sample.counts)).astype(int),
            np.bincount(found.labels, sample.shares).astype(float),
            np.bincount(found.labels, sample.shares * squares).astype(float),
            gains[:_GAINS_SAVED].copy(),
            verdict,
            {str(name): column.to_numpy() for name, column in description.items()},
            (*_size_notes(found), *verdict.notes),
            rows.counted,
            found.pieces if is_joined else None,
            found.owners if is_joined else None,
        )
        self._rows = Members(replace(rows, profiles=None), labels, found.tree, leaves, gains, grain)
        warn(self._fitted.notes)
        return self


def _require_ordination(analysis: object) -> Ordination:
    if not isinstance(analysis, Ordination):
        raise DataError(
            say("HCPC takes a model with axes, such as PCA(), not a {name}.", name=type(analysis).__name__)
        )
    return analysis


def _size_notes(found: Partition) -> list[str]:
    note = say(
        "With over {limit:,} rows, the tree was built on a k-means pre-partition into {count:,} cells.",
        limit=MOST_EXACT_ROWS,
        count=len(found.tree) + 1,
    )
    return [] if found.is_exact else [note]
