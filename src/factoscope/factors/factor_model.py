"""What exploratory and confirmatory models share: items, and rows that are placed by their scores."""

from collections.abc import Iterator

import pandas as pd

from factoscope.aliases import Label, Rows, TableLike, Weights
from factoscope.core.row_count import RowCount, WeightKind
from factoscope.factors.items import Items
from factoscope.model.clouds import Cloud, ScoreCloud
from factoscope.model.ordination import Ordination


class FactorModel(Ordination):
    """Its fitted state has `items`, `rows`, `scorer`, `iterations` and `converged`."""

    row_kind = "scores"

    @property
    def active_columns_(self) -> list[Label]:
        """The items that were factored."""
        return self._fitted.items.names.tolist()

    @property
    def column_types_(self) -> pd.Series:
        """How each item was read: `numeric`, or `categorical` for answers in words."""
        return self._fitted.items.types()

    @property
    def n_rows_(self) -> int:
        """The number of rows that were factored."""
        return round(self.n_obs_) if self._fitted.rows is None else self._fitted.rows.count

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were read: "counts", "sampling", or None without any."""
        return self._fitted.rows.kind if self._fitted.rows else None

    @property
    def n_iter_(self) -> int:
        return self._fitted.iterations

    @property
    def converged_(self) -> bool:
        """Whether the estimation converged, and any rotation too."""
        return self._fitted.converged

    def seen_columns(self) -> Items:
        return self._fitted.items

    def row_count(self) -> RowCount | None:
        return self._fitted.rows

    def transform(self, X: TableLike) -> Rows:
        """Score rows, whose columns are matched by name. A row is scored from the items that it has."""
        return self.coordinates(X)

    def project(self, rows: TableLike) -> Cloud:
        """The scores of new rows, as a cloud. A row that has no item is left out."""
        first, *others = (frame.labels for frame in self.frames(rows))
        return ScoreCloud.of(
            self.coordinates(rows), first.append(others), self.kept_axes(), supplementary=True
        )

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        """Fit a table, and score its rows."""
        self.fit(X, y, sample_weight)
        return self.coordinates(X) if self._rows is None else self._rows.to_numpy(copy=True)

    def places_rows(self) -> bool:
        return self._fitted.scorer is not None

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        if (rows := self._rows) is not None:
            yield "rows", ScoreCloud.of(rows.to_numpy(), rows.index, self.kept_axes(), supplementary=False)
