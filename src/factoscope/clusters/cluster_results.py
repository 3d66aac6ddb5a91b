"""The fitted state of a clustering, and the labelled tables that derive from it."""

import numpy as np
import pandas as pd

from factoscope.clusters import kmeans
from factoscope.clusters.verdict import Structure
from factoscope.core.row_count import RowCount, WeightKind
from factoscope.core.types import Floats, Integers
from factoscope.messages import say
from factoscope.model.estimator import SeenColumns
from factoscope.model.interface import Model
from factoscope.model.ordination import Ordination

_EXAMPLES = 5


class ClusterResults(Model):
    """What a fitted `HCPC` gives. Each table is built when asked for, and is the caller's own."""

    @property
    def analysis_(self) -> Ordination:
        """The fitted analysis."""
        return self._fitted.analysis

    @property
    def labels_(self) -> Integers:
        """Each row's cluster, from 0; -1 for a row that the analysis left out."""
        return self._require_rows().labels.copy()

    @property
    def clusters_(self) -> pd.Series:
        """Each row's cluster by name, under the row's label: ready for `color=` or for a join."""
        names = pd.Categorical.from_codes(self._require_rows().labels, self.cluster_names_)
        return pd.Series(names, self._require_rows().rows.labels, name="cluster")

    @property
    def n_clusters_(self) -> int:
        """The number of clusters."""
        return len(self._fitted.centers)

    @property
    def cluster_names_(self) -> pd.Index:
        """`Cluster 1`, `Cluster 2`, …"""
        return cluster_names(self.n_clusters_)

    @property
    def centers_(self) -> pd.DataFrame:
        """The clusters' centres on the axes."""
        axes = self.analysis_.get_feature_names_out()
        return pd.DataFrame(self._fitted.centers, self.cluster_names_, axes, copy=True)

    @property
    def sizes_(self) -> pd.DataFrame:
        """Each cluster's `rows`, its `percent` of the weight, and its `inertia` around its own centre.

        `rows` adds up counts, and leaves out the rows of zero weight.
        """
        state = self._fitted
        table = {"rows": state.counts, "percent": 100 * state.shares, "inertia": state.within}
        return pd.DataFrame(table, self.cluster_names_)

    @property
    def between_share_(self) -> float:
        """The share of the kept axes' inertia that lies between the clusters."""
        state = self._fitted
        between = state.shares @ ((state.centers - state.shares @ state.centers) ** 2).sum(axis=1)
        return float(between / (between + state.within.sum()))

    @property
    def inertia_gains_(self) -> Floats:
        """The inertia that each split gains: from 1 to 2 clusters, and so on."""
        return (self._rows or self._fitted).gains.copy()

    @property
    def tree_(self) -> Floats:
        """A SciPy linkage matrix, whose heights are inertia gains under Ward's, or else distances.

        See `leaves_`.
        """
        return self._require_rows().tree.copy()

    @property
    def leaves_(self) -> Integers:
        """Each row's leaf in `tree_`: its own up to 10,000 rows, or its cell's; -1 if it weighs nothing."""
        return self._require_rows().leaves.copy()

    @property
    def structure_(self) -> Structure:
        """`separate` if gaps part the clusters; else `continuum` if some axis is real; else `none`."""
        return self._fitted.verdict.structure

    @property
    def has_structure_(self) -> bool:
        """Whether `structure_` is `separate`. Otherwise the clusters are slices, and a note says so."""
        return self.structure_ == "separate"

    @property
    def structure_p_value_(self) -> float:
        """Of the clearest gap, against a flat cloud: 1 if there is no valley, and NaN if no test applies.

        The clusters are separate at 0.002 or less, a level that pays for searching the same rows for the gap.
        """
        return self._fitted.verdict.p_value

    @property
    def verdict_(self) -> list[str]:
        """`structure_` and its limits, in sentences."""
        return self._fitted.verdict.sentences(self.n_clusters_, self.between_share_)

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were taken: as `counts` or as `sampling` weights. None if there were none."""
        counted = self._fitted.rows
        if counted is None:
            return self.analysis_.weight_kind_ if self.analysis_.row_kind == "profiles" else None
        return counted.kind

    @property
    def description_(self) -> pd.DataFrame:
        """What sets each cluster apart, as `describe_groups` gives it."""
        table = self._description
        return table[table["p_value"] <= 0.05].reset_index(drop=True)

    @property
    def profiles_(self) -> pd.DataFrame:
        """Every effect size: a line for each (variable, level), and a column for each cluster."""
        table = self._description
        keys = list(zip(table["variable"], table["level"].fillna(""), strict=True))
        codes, found = pd.factorize(pd.Index(keys, tupleize_cols=False))
        effects = np.full((len(found), self.n_clusters_), np.nan)
        effects[codes, self.cluster_names_.get_indexer(table["group"])] = table["effect_size"]
        index = pd.MultiIndex.from_tuples(list(found), names=["variable", "level"])
        return pd.DataFrame(effects, index, self.cluster_names_)

    @property
    def paragons_(self) -> pd.DataFrame:
        """The five rows nearest to each cluster's centre: `cluster`, `row` and `distance`."""
        return self._examples(typical=True)

    @property
    def distinctive_(self) -> pd.DataFrame:
        """Each cluster's five rows farthest from any other centre: `cluster`, `row` and `distance`."""
        return self._examples(typical=False)

    def ordination(self) -> Ordination:
        return self.analysis_

    def seen_columns(self) -> SeenColumns:
        return self.analysis_.seen_columns()

    def row_count(self) -> RowCount | None:
        """That of the rows that were clustered, if they had weights."""
        return self._fitted.rows

    @property
    def _description(self) -> pd.DataFrame:
        columns = self._fitted.description
        table = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
        return pd.DataFrame(table).astype({"kind": str})

    def _examples(self, typical: bool) -> pd.DataFrame:
        members, centers, tables = self._require_rows(), self._fitted.centers, []
        for label, name in enumerate(self.cluster_names_):
            (rows,) = np.nonzero((members.labels == label) & (members.rows.weights > 0))
            points = members.rows.coordinates[rows]
            targets = centers[[label]] if typical or len(centers) == 1 else np.delete(centers, label, axis=0)
            distances = np.sqrt(kmeans.squared_distances(points, targets, kmeans.nearest(points, targets)))
            best = pd.Series(distances if typical else -distances).nsmallest(_EXAMPLES).index
            table = {"row": members.rows.labels[rows[best]].to_flat_index(), "distance": distances[best]}
            tables.append(pd.DataFrame({"cluster": pd.Series([name] * len(best), dtype=object), **table}))
        return pd.concat(tables, ignore_index=True)


def cluster_names(count: int) -> pd.Index:
    return pd.Index(
        [say("Cluster {number}", number=label + 1) for label in range(count)], object, name="cluster"
    )
