"""A model's rows, beside the table that they came from. A model keeps no data, so the two meet here."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from factoscope.aliases import Label, TableLike
from factoscope.core.types import Integers
from factoscope.errors import DataError, DataWarning
from factoscope.messages import say
from factoscope.model.clouds import CategoryCloud, Cloud
from factoscope.model.estimator import ColumnType
from factoscope.model.interface import HoldsModel, Model, require_model
from factoscope.model.ordination import Ordination
from factoscope.tables.containers import open_frame
from factoscope.tables.correlation import Correlation
from factoscope.tables.frames import Frame
from factoscope.tables.layout import find_columns
from factoscope.tables.opening import open_source
from factoscope.tables.sampling import sample_rows

MOST_GROUPS = 20  # that can be told apart on a map
_SAME_ROWS = 0.5  # the least rank correlation between two placings of the rows on the first axis


@dataclass(frozen=True)
class Observations:
    """`table` is None without rows of data. `sampled_from` is the number of rows that it was drawn from.

    `first_row` is 1 where the table's rows have no labels, and are to be numbered from 1.
    """

    model: Model
    table: TableLike | None = None
    sampled_from: int | None = None
    first_row: int = 0

    @classmethod
    def of(
        cls, given: Model | HoldsModel, data: TableLike | Correlation | None, sampled_from: int | None = None
    ) -> "Observations":
        model = require_model(given, "This")
        if data is None or isinstance(data, Correlation):
            return cls(model)
        if open_source(data).in_memory or model.ordination().row_kind == "profiles":
            return cls(model, data, sampled_from)
        sample = sample_rows(data, model.ordination().coordinates)
        return cls(model, sample.rows, sample.total if sample.total > len(sample.rows) else None)

    def numbered_from_one(self) -> "Observations":
        """As in a spreadsheet and on the command line, if the rows have only their positions for labels."""
        if self.analysis.row_kind == "profiles" or self.cloud is None:
            return self
        labels = self.rows.index if self.table is None else self.frame.labels
        if labels.name is not None or labels.dtype.kind != "i" or self.rows.index.dtype.kind != "i":
            return self
        if not labels.sort_values().equals(pd.RangeIndex(len(labels))):
            return self
        return replace(self, model=self.model.with_rows_from_one(), first_row=1)

    @property
    def analysis(self) -> Ordination:
        return self.model.ordination()

    @property
    def models(self) -> list[Model]:
        """The analysis, and then its clustering if it has one."""
        return [self.analysis, *filter(None, [self.model.clustering()])]

    @cached_property
    def frame(self) -> Frame:
        return open_source(self.table).head

    @cached_property
    def labels(self) -> pd.Index:
        """Those of the table's rows."""
        return self.frame.labels + 1 if self.first_row else self.frame.labels

    @cached_property
    def are_fitted_rows(self) -> bool:
        return "rows" in self.analysis.clouds()

    @cached_property
    def cloud(self) -> Cloud | None:
        """The fitted rows; failing those, the table's rows placed on the axes; failing those, None."""
        if self.are_fitted_rows:
            return self.analysis.fitted_rows()
        if self.table is None or not self.analysis.places_rows():
            return None
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            cloud = self.analysis.project(self.table)
        cloud.index = cloud.index + 1 if self.first_row else cloud.index
        return cloud

    @property
    def rows(self) -> Cloud:
        """`cloud`, for what cannot do without."""
        if self.cloud is None:
            raise DataError(say("This model holds no rows. Pass some as data=, to be placed on its axes."))
        return self.cloud

    @property
    def is_sample(self) -> bool:
        return self.cloud is not None and len(self.rows.index) < (self.sampled_from or 0)

    @cached_property
    def positions(self) -> Integers | slice | None:
        """Where the cloud's rows are in the table, or None if they are not rows of it."""
        positions = self._match_labels()
        if (
            positions is not None
            and self.table is not None
            and self.are_fitted_rows
            and self._lie_elsewhere(self.table, positions)
        ):
            raise DataError(
                say(
                    "The rows of data do not lie where the model's rows of the same labels do. Pass the "
                    "table that was fitted, with its rows in the same order or under their own labels."
                )
            )
        return positions

    def _lie_elsewhere(self, table: TableLike, positions: Integers | slice) -> bool:
        """Names are trusted. Row numbers are checked, leniently: the table may have been rescaled since."""
        names = self.rows.index
        if names.is_unique and names.dtype.kind not in "iu" and self.labels[positions].equals(names):
            return False
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                placed = self.analysis.coordinates(table)[positions, :1]
        except DataError:
            return False  # it holds only columns to colour by
        both = np.hstack([placed, self.rows.points.coordinates[:, :1]])
        return bool(pd.DataFrame(both[:: 1 + len(both) // 5000]).corr("spearman").iloc[0, 1] < _SAME_ROWS)

    def _match_labels(self) -> Integers | slice | None:
        if self.table is None or self.cloud is None:
            return None
        own, wanted = self.labels, self.rows.index
        if self.analysis.row_kind == "profiles" and wanted.name in self.frame.names:
            return None
        if own.equals(wanted):
            return slice(None)
        if own.is_unique and (found := own.get_indexer(wanted)).min() >= 0:
            return found
        if len(own) == len(wanted):
            return slice(None)
        # Labels repeat and rows were dropped: those are the rows to which the model gives no place.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            placed = self.analysis.coordinates(self.table)
        kept = np.flatnonzero(np.isfinite(placed).all(axis=1) & placed.any(axis=1))
        return kept if own[kept].equals(wanted) else None

    def column(self, name: Label, option: str = "color") -> pd.Series:
        """A column of the table, for the cloud's rows."""
        position = int(find_columns(self.frame.names, [name], option)[0])
        if self.positions is None:
            raise DataError(say("The rows of data are not the model's rows. Pass the table that was fitted."))
        values = self.frame.series(position).iloc[self.positions]
        return values.set_axis(self.rows.index).rename(self.frame.names[position])

    def supplementary(self, kind: ColumnType) -> list[Label]:
        """The supplementary "numeric" or "categorical" columns that the table holds."""
        return self.typed(kind, active=False)

    def typed(self, kind: ColumnType, active: bool) -> list[Label]:
        """The table's active or supplementary columns of a kind."""
        if self.positions is None:
            return []
        types = self.analysis.column_types_
        wanted = (types == kind) & (types.index.isin(self.analysis.active_columns_) == active)
        return [name for name in types.index[wanted] if name in self.frame.names]

    @cached_property
    def main_variable(self) -> Label | None:
        """The supplementary variable that the first plane separates best, among those with few levels."""
        categories = self.analysis.clouds().get("supplementary_categories")
        if not isinstance(categories, CategoryCloud):
            return None
        links = categories.eta2.iloc[:, :2].sum(axis=1)[categories.sizes.between(2, MOST_GROUPS)]
        return max(
            (name for name in self.supplementary("categorical") if name in links), key=links.get, default=None
        )

    @cached_property
    def clusters(self) -> Integers | None:
        """The cluster of each of the cloud's rows, if the model has clusters."""
        clustering = self.model.clustering()
        return None if clustering is None or self.cloud is None else clustering.labels_of(self.cloud)


def raw_columns(data: TableLike, names: list[Label], option: str) -> list[pd.Series]:
    frame = open_frame(data)
    positions = [int(find_columns(frame.names, [name], option)[0]) for name in names]
    return [frame.series(at).set_axis(frame.labels).rename(frame.names[at]) for at in positions]
