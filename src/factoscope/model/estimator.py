"""What every estimator has: its parameters, its fitted state, and the columns that it saw."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from factoscope.aliases import Label, Rows, TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.state import AS_IS, Form, State, Stored
from factoscope.preprocessing.policy import Policy
from factoscope.tables.frames import Frame
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input, Source

E = TypeVar("E", bound="Estimator")
Layer: TypeAlias = Callable[[type["Estimator"]], type["Estimator"]]  # from a method's class to that in use
ColumnType = Literal["numeric", "categorical"]

_POLICY_OPTIONS = tuple(option.name for option in fields(Policy))


class NoRowsError(DataError, AttributeError):
    """The model holds no results for rows. As an `AttributeError`, it lets `hasattr` say so."""


class SeenColumns(Protocol):
    @property
    def columns(self) -> pd.Index: ...

    @property
    def named(self) -> bool: ...


@dataclass(frozen=True)
class Inputs:
    """What a table may hold."""

    sparse: bool = True
    gaps: bool = True
    positive_only: bool = False
    needs_classes: bool = False
    pairwise: bool = False


class Estimator:
    """Fitted state lives in `_fitted`, and results for rows in `_rows`, which a model file never holds.

    This class knows nothing of scikit-learn: `factoscope.scikit_learn` adds its conventions.
    """

    purpose: ClassVar[Literal["transformer", "classifier", "clusterer", "estimator"]] = "transformer"
    state_form: ClassVar[Form] = AS_IS
    weight_kind: WeightKindOption = "auto"

    if TYPE_CHECKING:
        # What each method defines, and what the scikit-learn layer adds.
        def __init__(self, *arguments: Stored, **parameters: Stored) -> None: ...
        def fit(self, X: TableLike, y: Stored = None, sample_weight: Weights = None) -> Self: ...
        def transform(self, X: TableLike) -> Rows: ...
        def get_feature_names_out(self, input_features: Stored = None) -> np.ndarray: ...
        def get_params(self, deep: bool = True) -> State: ...
        def set_params(self, **parameters: Stored) -> Self: ...
        def set_output(self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> Self: ...

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen by `fit`, supplementary ones included."""
        return len(self.seen_columns().columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if these are all strings."""
        seen = self.seen_columns()
        if not seen.named or seen.columns.inferred_type != "string":
            raise AttributeError("The columns seen by fit had no string names.")
        return seen.columns.to_numpy(object, copy=True)

    @property
    def notes_(self) -> list[str]:
        """What was set aside, repaired or found doubtful."""
        return list(self._fitted.notes)

    def parameters(self) -> State:
        """Those of the constructor, by name."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def unfitted(self, **changes: Stored) -> Self:
        """A new estimator with the same parameters, but for these."""
        return type(self)(**self.parameters() | changes)

    @staticmethod
    def like(kind: type[E]) -> type[E]:
        """Another method's class, with the scikit-learn layer if this estimator has it."""
        return kind

    def is_fitted(self) -> bool:
        return "_fitted" in vars(self)

    def holds_rows(self) -> bool:
        """Whether the results of the fitted rows are at hand: not after streaming, or in a loaded model."""
        return bool(self._fitted) and self._rows is not None

    def require_fitted(self) -> None:
        if not self.is_fitted():
            raise self._not_fitted()

    def inputs(self) -> Inputs:
        return Inputs(gaps=vars(self).get("missing") != "error")

    def seen_columns(self) -> SeenColumns:
        return self._fitted.declared

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        """Those that new rows must have, with how to read each; None if they are not known by name."""
        return None

    def frames(self, X: TableLike) -> Source[Frame]:
        """The blocks of new rows, as `transform` reads them."""
        return open_source(X).frames()

    def transformed_blocks(self, X: TableLike) -> Iterator[pd.DataFrame]:
        """`transform`, labelled, a block of rows at a time."""
        for frame in self.frames(X):
            values = self.transform(frame)
            if isinstance(values, pd.DataFrame):
                yield values.set_axis(frame.labels)
            else:
                yield pd.DataFrame(np.asarray(values), frame.labels, self.get_feature_names_out(), copy=False)

    def to_state(self) -> State:
        """All that a model file holds beside the parameters, as plain names and arrays."""
        return self.state_form.store(self._fitted)

    @classmethod
    def from_state(cls, parameters: State, state: State | None) -> Self:
        """The estimator that gave this state; an unfitted one for None."""
        model = cls(**parameters)
        if state is not None:
            model._restore(state)
        return model

    def _restore(self, state: State) -> None:
        self._fitted = self.state_form.restore(state)

    @cached_property
    def _fitted(self) -> Any:
        raise self._not_fitted()

    @cached_property
    def _rows(self) -> Any:
        return None

    def _open(self, X: TableLike, sample_weight: Weights) -> Input:
        return open_source(X, sample_weight, self.weight_kind)

    def _policy(self, **settings: Stored) -> Policy:
        own = vars(self)
        return Policy(**{name: own[name] for name in _POLICY_OPTIONS if name in own} | settings)

    def _forget(self) -> None:
        """Drop the last fit, and every result built from it."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def _holding(self, fitted: object, rows: object = None) -> Self:
        """A light copy, with another fitted state."""
        other = copy.copy(self)
        other._forget()
        other._fitted, other._rows = fitted, rows
        return other

    def _require_rows(self) -> Any:
        if self._fitted and self._rows is None:
            raise NoRowsError(
                say(
                    "This model holds no rows: it was fitted block by block or on a correlation matrix, or "
                    "loaded from a file. Hand it rows, through project, transform, predict or "
                    "write_coordinates."
                )
            )
        return self._rows

    def _not_fitted(self) -> Exception:
        from sklearn.exceptions import NotFittedError

        return NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
