"""A model that puts rows and columns on axes, however it found them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from factoscope.aliases import Label, Plain, TableLike, Weights
from factoscope.core.permutations import Design
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.axes import Axes
from factoscope.model.chance import Chance
from factoscope.model.clouds import Cloud, CloudKind
from factoscope.model.estimator import ColumnType
from factoscope.model.fitted import Fitted
from factoscope.model.interface import Model
from factoscope.model.state import State
from factoscope.preprocessing.roles import assign_roles
from factoscope.summary import weight_lines
from factoscope.tables.layout import Layout
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input

if TYPE_CHECKING:
    from factoscope.model.resampling import Refits


@dataclass(frozen=True)
class Orientation:
    """What the user chose: the axes that are reversed, from 0, and their names, or "" for the usual one."""

    reversed: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    def signs(self, count: int) -> Floats:
        return np.where(np.isin(np.arange(count), self.reversed), -1.0, 1.0)


@dataclass(frozen=True)
class Located:
    """Rows on the axes, with their weights. A row that has no position holds NaN, and weighs nothing."""

    labels: pd.Index
    coordinates: Floats
    weights: Floats
    counted: RowCount | None = None  # of the row weights that were given; masses are none
    profiles: tuple[list[Label], Table] | None = None  # of the rows that have a position, and their columns


@dataclass(frozen=True)
class LinearMap:
    """Between the active columns and the axes, with a line for each numeric column and then each level."""

    numeric: Integers  # positions among the columns that `fit` saw
    variables: Integers  # likewise, the column that each line belongs to
    levels: list[Label]  # of the lines after the numbers
    center: Floats
    deviation: Floats
    scale: Floats  # the unit of the two matrices
    loadings: Floats  # a move on the axes, as a change of the columns
    factors: Floats  # a change of the columns, as a move on the axes


class Ordination(Model):
    """`row_kind` says what the rows are: observations, estimated scores, or the profiles of counts."""

    row_kind: ClassVar[CloudKind] = "observations"

    # What each kind of ordination defines.

    if TYPE_CHECKING:

        @property
        def eigenvalues_(self) -> pd.DataFrame: ...
        @property
        def n_rows_(self) -> int: ...
        @property
        def n_obs_(self) -> float: ...
        @property
        def weight_kind_(self) -> WeightKind | None: ...
        @property
        def active_columns_(self) -> list[Label]: ...
        @property
        def column_types_(self) -> pd.Series: ...

    def project(self, rows: TableLike) -> Cloud:
        raise NotImplementedError

    def coordinates(self, rows: TableLike) -> Floats:
        """Each row's place, or NaN, whatever `whiten` or `set_output` make of `transform`."""
        raise NotImplementedError

    def _axes(self) -> Axes:
        raise NotImplementedError

    def _clouds(self) -> Iterable[tuple[str, Cloud]]:
        raise NotImplementedError

    def _chance(self) -> Chance:
        raise NotImplementedError

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        """A copy whose fitted state, and whose rows', are multiplied by `signs`."""
        raise NotImplementedError

    # What it may declare. Tools that need what is None, or is refused, do without.

    def row_count(self) -> RowCount | None:
        """The rows that were fitted, where they are a sample."""
        return None

    def row_weights(self) -> Floats | None:
        """Those that `fit` was given, if the model holds its rows and they do not all count once."""
        return None

    def places_rows(self) -> bool:
        """Whether `project` works."""
        return True

    def row_spread(self) -> Fitted | None:
        """The triplet's fit, where its eigenvalues are the variances of single rows."""
        return None

    def linear_map(self) -> LinearMap | None:
        return None

    def refits(
        self, data: TableLike, weights: Weights, kind: WeightKindOption, generator: np.random.Generator
    ) -> "Refits":
        """The model fitted again on tables that the same population might have given."""
        raise DataError(say("This {name} cannot be bootstrapped.", name=type(self).__name__))

    def permutation_design(self, data: TableLike, weights: Weights) -> tuple[Design, pd.Index]:
        """What a permutation test shuffles, and the labels of its rows."""
        raise DataError(
            say(
                "This {name} has no constraint to test. permutation_test takes an RDA, a canonical CA, a "
                "between-class or a discriminant analysis, or a co-inertia analysis.",
                name=type(self).__name__,
            )
        )

    def source_columns(self) -> list[Label]:
        """The columns of the user's table that shaped the axes."""
        return self.active_columns_

    def declared_names(self) -> list[Label]:
        """The columns that `fit` was given, but for that of the weights."""
        return self.seen_columns().columns.tolist()

    def supplementary_names(self) -> list[Label]:
        """The columns that were placed on the axes, and took no part in building them."""
        return list(self.column_types_.index.drop(self.active_columns_))

    def described_columns(self, source: Input) -> Layout:
        """Those of a table by which groups of its rows are described."""
        return assign_roles(source, "both")

    def locate(self, data: TableLike, weights: Weights, kind: WeightKindOption, is_own: bool) -> Located:
        """Every row of a table, which `is_own` if the model was just fitted on it."""
        source = open_source(data, weights, kind)
        blocks = [(frame.labels, frame.weights) for frame in source.frames(source.head.names[:1])]
        labels = blocks[0][0].append([index for index, _ in blocks[1:]]) if len(blocks) > 1 else blocks[0][0]
        given = np.concatenate([np.ones(len(index)) if own is None else own for index, own in blocks])
        rows = self.clouds().get("rows") if is_own else None
        coordinates = rows.points.coordinates if rows and len(rows) == len(labels) else self.coordinates(data)
        given = np.where(np.isnan(coordinates[:, 0]), 0, given)
        counted = None if weights is None else RowCount.of(len(given), given, source.repeats)
        return Located(labels, coordinates, given, counted)

    # What follows from those.

    def ordination(self) -> Self:
        return self

    def kept_axes(self) -> Axes:
        """With the user's names."""
        return replace(self._axes(), given=self.orientation_.names)

    @cached_property
    def orientation_(self) -> Orientation:
        """What `flip` and `name_axes` changed."""
        self.require_fitted()
        return Orientation()

    def clouds(self) -> Mapping[str, Cloud]:
        return {name: cloud for name, cloud in self._clouds() if len(cloud)}

    def fitted_rows(self) -> Cloud:
        """The cloud of the rows, which is refused if the model holds none."""
        self._require_rows()
        return self.clouds()["rows"]

    def chance(self) -> Chance:
        return self._known_chance

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the axes."""
        return self.kept_axes().names().to_numpy(object)

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        return self.column_types_[self.active_columns_].to_dict() if self.seen_columns().named else None

    def reoriented(self, signs: Floats, names: Sequence[str]) -> Self:
        before = self.orientation_.signs(len(signs))
        turned = self._turned(signs, replace(self._axes(), given=tuple(names)).names())
        turned.orientation_ = Orientation(tuple(np.flatnonzero(before * signs < 0).tolist()), tuple(names))
        return turned

    def with_rows_from_one(self) -> Self:
        if (rows := self._rows) is not None:
            is_table = isinstance(rows, pd.DataFrame)
            rows = rows.set_axis(rows.index + 1) if is_table else replace(rows, labels=rows.labels + 1)
        return self._holding(self._fitted, rows)

    def column_sentences(self) -> Iterable[str]:
        """The part of the overview that names the columns, which a table of their roles makes needless."""
        return ()

    def overview(self) -> Iterable[str]:
        return [*self.column_sentences(), *weight_lines(self.weight_kind_, self.n_obs_)]

    def key_figures(self) -> dict[str, Plain]:
        return {
            "eigenvalues": self.eigenvalues_["eigenvalue"].tolist(),
            "percent": self.eigenvalues_["percent"].tolist(),
            "axes": self.kept_axes().names().tolist(),
        }

    def to_state(self) -> State:
        chosen = self.orientation_
        return {**super().to_state(), "reversed_axes": chosen.reversed, "axis_names": chosen.names}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self.orientation_ = Orientation(state["reversed_axes"], state["axis_names"])

    def _holding(self, fitted: object, rows: object = None) -> Self:
        other = super()._holding(fitted, rows)
        other.orientation_ = self.orientation_ if self.is_fitted() else Orientation()
        return other

    @cached_property
    def _known_chance(self) -> Chance:
        return self._chance()
