"""scikit-learn's `set_output`, for transformers that stay lazy on Dask."""

from typing import Any

from sklearn.base import TransformerMixin

from factoscope.aliases import TableLike, Weights
from factoscope.tables.sources import is_dask


class _Eager(TransformerMixin):
    """scikit-learn wraps the two methods of any class that has its mixin, to give the container asked for."""

    def transform(self, X: TableLike) -> Any:
        return self._transform(X)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Any:
        return self._fit_transform(X, sample_weight)

    def _transform(self, X: TableLike) -> Any:
        raise NotImplementedError

    def _fit_transform(self, X: TableLike, sample_weight: Weights) -> Any:
        raise NotImplementedError


class _Lazy:
    """It comes before that wrapping, which would compute a Dask collection, so it must lack the mixin."""

    def transform(self: Any, X: TableLike) -> Any:
        """The rows' coordinates, as an array or as `set_output` asks; for Dask, as a lazy collection."""
        return self._transform(X) if is_dask(X) else _Eager.transform(self, X)

    def fit_transform(self: Any, X: TableLike, y: object = None, sample_weight: Weights = None) -> Any:
        """`fit`, then `transform`, without going over the rows again."""
        if is_dask(X):
            return self._fit_transform(X, sample_weight)
        return _Eager.fit_transform(self, X, y, sample_weight)


class LazyTransformer(_Lazy, _Eager):
    """A subclass defines `_transform` and `_fit_transform`."""
