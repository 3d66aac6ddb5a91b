"""What every estimator shares with scikit-learn: its fitted state, and the columns that it saw."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from factoscope.core.row_count import WeightKindOption
from factoscope.errors import DataError
from factoscope.preprocessing.policy import Policy
from factoscope.tables.sources import Input, open_source

_POLICY_OPTIONS = tuple(option.name for option in fields(Policy))


class NoRowsError(DataError, AttributeError):
    """The model holds no results for rows. As an `AttributeError`, it lets `hasattr` say so."""


class Estimator(BaseEstimator):
    """Fitted state lives in `_fitted`, and results for rows in `_rows`, which a model file never holds."""

    weight_kind: WeightKindOption

    @cached_property
    def _fitted(self) -> Any:
        raise self._not_fitted()

    @cached_property
    def _rows(self) -> Any:
        return None

    @property
    def _seen(self) -> Any:
        """Has the `columns` that `fit` saw, and whether they were `named`."""
        return self._fitted.declared

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = getattr(self, "missing", "impute") != "error"
        return tags

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen by `fit`, supplementary ones included."""
        return len(self._seen.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Their names, if these are all strings."""
        layout = self._seen
        if not layout.named or layout.columns.inferred_type != "string":
            raise AttributeError("The columns seen by fit had no string names.")
        return layout.columns.to_numpy(object, copy=True)

    @property
    def notes_(self) -> list[str]:
        """What was set aside, repaired or found doubtful."""
        return list(self._fitted.notes)

    def _open(self, X: Any, sample_weight: Any) -> Input:
        return open_source(X, sample_weight, self.weight_kind)

    def _policy(self, **settings: Any) -> Policy:
        own = vars(self)
        return Policy(**{name: own[name] for name in _POLICY_OPTIONS if name in own} | settings)

    def _forget(self) -> None:
        """Drop the last fit, and every result built from it."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def _require_rows(self) -> Any:
        if self._fitted and self._rows is None:
            raise NoRowsError(
                "This model holds no rows: it was fitted block by block or on a correlation matrix, or "
                "loaded from a file. Hand it rows, through project, transform, predict or write_coordinates."
            )
        return self._rows

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
