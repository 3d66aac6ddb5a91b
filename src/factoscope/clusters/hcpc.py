"""Hierarchical clustering on principal components."""

from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin, clone
from sklearn.utils.validation import check_is_fitted

from factoscope.clusters import kmeans
from factoscope.clusters.cluster_account import summarise_clusters
from factoscope.clusters.cluster_description import (
    Located,
    coordinates_of,
    describe_clusters,
    fitted_weights,
    locate,
)
from factoscope.clusters.cluster_results import ClusterResults, cluster_names
from factoscope.clusters.grain import Grain
from factoscope.clusters.jaccard import mean_jaccard
from factoscope.clusters.partition import MOST_EXACT_ROWS, Partition, Recipe, partition
from factoscope.clusters.verdict import Verdict, judge
from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_choice, require_count, warn
from factoscope.interpret.checks import is_factor_model, require_model
from factoscope.messages import say
from factoscope.methods.pca import PCA
from factoscope.summary import Summary

_GAINS_SAVED = 30  # the later ones are distances between single rows


@dataclass(frozen=True)
class Clusters:
    """What a model file holds."""

    analysis: Any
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


class HCPC(ClusterMixin, ClusterResults):
    """Ward's clustering of the rows on the components of an analysis, consolidated by k-means.

    `labels_` and `predict` count clusters from 0, as scikit-learn does. Tables name them `Cluster 1`,
    `Cluster 2`, …, from left to right on the first axis: label 0 is `Cluster 1`, as column 0 is `Dim 1`.

    Parameters
    ----------
    analysis : a PCA (the default), CA, MCA, FAMD, MFA or FactorAnalysis. `fit` fits a copy of it.
    n_clusters : a count, or None or "auto" for the separate groups that the rows form, or else slices.
    min_clusters, max_clusters : the cuts of the tree that the automatic choice tries.
    consolidate : whether k-means improves the clusters that the tree gives.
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

    def __init__(
        self,
        analysis: Any = None,
        n_clusters: int | str | None = None,
        consolidate: bool = True,
        *,
        min_clusters: int = 2,
        max_clusters: int = 10,
        random_state: int | None = 0,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.analysis = analysis
        self.n_clusters = n_clusters
        self.consolidate = consolidate
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.random_state = random_state
        self.weight_kind = weight_kind

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit a copy of the analysis on `X`, and cluster the rows on its components."""
        recipe, analysis = self._recipe(), PCA() if self.analysis is None else self.analysis
        require_model(analysis, "HCPC")
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        analysis = clone(analysis)
        if self.weight_kind != "auto":
            analysis.set_params(weight_kind=self.weight_kind)
        return self._cluster(analysis.fit(X, **weights), X, sample_weight, recipe, just_fitted=True)

    @classmethod
    def from_fitted(cls, analysis: Any, data: Any, sample_weight: Any = None, **options: Any) -> Self:
        """Cluster `data` on an analysis that is already fitted. `options` are those of `HCPC`.

        The rows that were fitted keep their weights, unless `sample_weight` gives others.
        """
        require_model(analysis, "HCPC")
        check_is_fitted(analysis)
        model = cls(clone(analysis), **options)
        return model._cluster(analysis, data, sample_weight, model._recipe(), just_fitted=False)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Integers:
        """`fit`, then `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Integers:
        """The cluster whose centre is nearest to each raw row; -1 for a row that gets no position."""
        return self._fitted.assign(coordinates_of(self.analysis_, X))

    def stability(self, n_draws: int = 50, *, random_state: int | None = 0) -> pd.Series:
        """How well each cluster comes back when resampled rows are clustered again: a mean Jaccard index.

        Above 0.75 a cluster is stable; under 0.5 it has dissolved. The axes are held fixed.
        """
        require_count("n_draws", n_draws, 1)
        members, state = self._require_rows(), self._fitted
        indices = mean_jaccard(
            members.rows.sample(),
            members.labels[members.rows.weights > 0],
            len(state.centers if state.pieces is None else state.pieces),
            self.consolidate,
            members.grain,
            n_draws,
            np.random.default_rng(random_state),
        )
        return pd.Series(indices, self.cluster_names_, name="stability")

    def summary(self, language: str = "en") -> Summary:
        """The clusters, whether they are real, and what sets each apart."""
        return summarise_clusters(self, language)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = (PCA() if self.analysis is None else self.analysis).__sklearn_tags__().input_tags
        return tags

    def _recipe(self) -> Recipe:
        count: Any = None if self.n_clusters in (None, "auto") else self.n_clusters
        if count is not None:
            require_count("n_clusters, unless it is None or 'auto',", count, 1)
        require_choice("consolidate", self.consolidate, (True, False))
        require_choice("weight_kind", self.weight_kind, get_args(WeightKindOption))
        require_count("min_clusters", self.min_clusters, 2)
        require_count("max_clusters", self.max_clusters, self.min_clusters)
        return Recipe(count, self.consolidate, self.min_clusters, self.max_clusters)

    def _kind(self, analysis: Any, has_own_weights: bool) -> WeightKindOption:
        """As asked; or else as the analysis took these same weights, or would take them."""
        if self.weight_kind != "auto":
            return self.weight_kind
        taken = analysis.weight_kind_ if has_own_weights and not is_factor_model(analysis) else None
        return taken or analysis.get_params().get("weight_kind", "auto")

    def _cluster(
        self, analysis: Any, data: Any, sample_weight: Any, recipe: Recipe, just_fitted: bool
    ) -> Self:
        if not len(analysis.get_feature_names_out()):
            raise DataError("The analysis has no axes, so the rows cannot be clustered.")
        kind = self._kind(analysis, has_own_weights=just_fitted or sample_weight is None)
        if sample_weight is None and not just_fitted:
            sample_weight = fitted_weights(analysis, data)
        rows = locate(analysis, data, sample_weight, kind, just_fitted)
        held = rows.weights > 0
        if held.sum() < 2:
            raise DataError("Clustering needs at least 2 rows that have a position and a weight.")
        sample, grain = rows.sample(), Grain.of(analysis, data)
        found = partition(sample, recipe, grain, np.random.default_rng(self.random_state))
        count, labels, leaves = len(found.centers), np.full(len(held), -1), np.full(len(held), -1)
        labels[held], leaves[held] = found.labels, found.leaves
        names = tuple(cluster_names(count))
        verdict, gains, is_joined = judge(analysis, found), found.tree[::-1, 2], len(found.pieces) > count
        squares = kmeans.squared_distances(sample.points, found.centers, found.labels)
        others = found.owners[kmeans.nearest(rows.coordinates[~held], found.pieces)]
        labels[~held] = np.where(np.isnan(rows.coordinates[~held, 0]), -1, others)
        description = describe_clusters(analysis, data, sample_weight, kind, labels, names)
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
        self._rows = Members(rows, labels, found.tree, leaves, gains, grain)
        warn(self._fitted.notes)
        return self


def _size_notes(found: Partition) -> list[str]:
    note = say(
        "With over {limit:,} rows, the tree was built on a k-means pre-partition into {count:,} cells.",
        limit=MOST_EXACT_ROWS,
        count=len(found.tree) + 1,
    )
    return [] if found.is_exact else [note]
