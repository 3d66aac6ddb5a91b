"""A model's rows, beside the table that they came from. A model keeps no data, so the two meet here."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from factoscope.clusters.cluster_description import coordinates_of
from factoscope.core.types import Integers
from factoscope.errors import DataError, DataWarning
from factoscope.interpret.checks import is_factor_model
from factoscope.model.axis_count import analyses_counts
from factoscope.plot.colouring import values_for
from factoscope.tables.correlation import Correlation
from factoscope.tables.frames import Frame, open_frame
from factoscope.tables.layout import find_columns
from factoscope.tables.sampling import sample_rows
from factoscope.tables.sources import open_source

_SAME_ROWS = 0.5  # the least rank correlation between two placings of the rows on the first axis


def analysis_of(model: Any) -> Any:
    """The model itself, or the analysis under a clustering."""
    if not hasattr(model, "fit"):
        raise DataError(f"Expected a fitted model, such as PCA().fit(table), not {type(model).__name__}.")
    check_is_fitted(model)
    return getattr(model, "analysis_", model)


def axis_count(model: Any) -> int:
    return int(model.n_factors_ if is_factor_model(model) else model.n_components_)


@dataclass(frozen=True)
class Scores:
    """Factor scores, which have neither cos² nor contributions."""

    coordinates: pd.DataFrame

    @property
    def index(self) -> pd.Index:
        return self.coordinates.index


@dataclass(frozen=True)
class Observations:
    """`table` is None without rows of data. `sampled_from` is the number of rows that it was drawn from."""

    model: Any
    table: Any = None
    sampled_from: int | None = None

    @classmethod
    def of(cls, model: Any, data: Any, sampled_from: int | None = None) -> "Observations":
        if data is None or isinstance(data, Correlation):
            return cls(model)
        source = open_source(data)
        if source.in_memory or analyses_counts(analysis_of(model)):
            return cls(model, data, sampled_from)
        sample = sample_rows(data, analysis_of(model).transform)
        return cls(model, sample.rows, sample.total if sample.total > len(sample.rows) else None)

    @cached_property
    def analysis(self) -> Any:
        return analysis_of(self.model)

    @cached_property
    def frame(self) -> Frame:
        return open_source(self.table).head

    @cached_property
    def are_fitted_rows(self) -> bool:
        return hasattr(self.analysis, "scores_" if is_factor_model(self.analysis) else "rows_")

    @cached_property
    def cloud(self) -> Any:
        """The fitted rows; failing those, the table's rows placed on the axes; failing those, None."""
        analysis, factors = self.analysis, is_factor_model(self.analysis)
        if self.are_fitted_rows:
            return Scores(analysis.scores_.dropna()) if factors else analysis.rows_
        if self.table is None:
            return None
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            if factors:
                return Scores(pd.DataFrame(analysis.transform(self.table), self.frame.labels).dropna())
            return analysis.project(self.table)

    @property
    def is_sample(self) -> bool:
        return self.cloud is not None and len(self.cloud.index) < (self.sampled_from or 0)

    @cached_property
    def positions(self) -> Integers | slice | None:
        """Where the cloud's rows are in the table, or None if they are not rows of it."""
        positions = self._match_labels()
        if positions is not None and self.are_fitted_rows and self._lie_elsewhere(positions):
            raise DataError(
                "The rows of data do not lie where the model's rows of the same labels do. Pass the table "
                "that was fitted, with its rows in the same order or under their own labels."
            )
        return positions

    def _lie_elsewhere(self, positions: Integers | slice) -> bool:
        """Names are trusted. Row numbers are checked, leniently: the table may have been rescaled since."""
        names = self.cloud.index
        if names.is_unique and names.dtype.kind not in "iu" and self.frame.labels[positions].equals(names):
            return False
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                placed = coordinates_of(self.analysis, self.table)[positions, :1]
        except DataError:
            return False  # it holds only columns to colour by
        both = np.hstack([placed, self.cloud.coordinates.to_numpy()[:, :1]])
        return bool(pd.DataFrame(both[:: 1 + len(both) // 5000]).corr("spearman").iloc[0, 1] < _SAME_ROWS)

    def _match_labels(self) -> Integers | slice | None:
        if self.table is None or self.cloud is None:
            return None
        own, wanted = self.frame.labels, self.cloud.index
        if analyses_counts(self.analysis) and wanted.name in self.frame.names:
            return None
        if own.equals(wanted):
            return slice(None)
        if own.is_unique and (found := own.get_indexer(wanted)).min() >= 0:
            return found
        if len(own) == len(wanted):
            return slice(None)
        # Labels repeat and rows were dropped: those are the rows to which the model gives no place.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            placed = np.asarray(self.analysis.transform(self.table))
        kept = np.flatnonzero(np.isfinite(placed).all(axis=1) & placed.any(axis=1))
        return kept if own[kept].equals(wanted) else None

    def column(self, name: Any, option: str = "color") -> pd.Series:
        """A column of the table, for the cloud's rows."""
        position = int(find_columns(self.frame.names, [name], option)[0])
        if self.positions is None:
            raise DataError("The rows of data are not the model's rows. Pass the table that was fitted.")
        values = self.frame.series(position).iloc[self.positions]
        return values.set_axis(self.cloud.index).rename(self.frame.names[position])

    def for_cloud(self, given: Any) -> Any:
        """Values that were given for each row of the table, for the cloud's rows alone."""
        if isinstance(self.positions, np.ndarray) and np.shape(given) == (self.frame.n_rows,):
            return values_for(self.frame.labels, given).iloc[self.positions].set_axis(self.cloud.index)
        return given

    def supplementary(self, kind: str) -> list[Any]:
        """The supplementary "numeric" or "categorical" columns that the table holds."""
        return self.typed(kind, active=False)

    def typed(self, kind: str, active: bool) -> list[Any]:
        """The table's active or supplementary columns of a kind."""
        if self.positions is None or is_factor_model(self.analysis):
            return []
        types = self.analysis.column_types_
        wanted = (types == kind) & (types.index.isin(self.analysis.active_columns_) == active)
        return [name for name in types.index[wanted] if name in self.frame.names]

    @cached_property
    def clusters(self) -> Integers | None:
        """The cluster of each of the cloud's rows, if the model has clusters."""
        if self.model is self.analysis or self.cloud is None:
            return None
        if self.are_fitted_rows and hasattr(self.model, "labels_"):
            labels, own = self.model.labels_, self.cloud.coordinates.to_numpy()
            clustered = self.model._rows.rows.coordinates[labels >= 0]
            if clustered.shape == own.shape and np.allclose(clustered[:, 0], own[:, 0], atol=1e-6):
                return labels[labels >= 0]
        return self.model._fitted.assign(self.cloud.coordinates.to_numpy())


def raw_columns(data: Any, names: list[Any], option: str) -> list[pd.Series]:
    frame = open_frame(data)
    positions = [int(find_columns(frame.names, [name], option)[0]) for name in names]
    return [frame.series(at).set_axis(frame.labels).rename(frame.names[at]) for at in positions]
