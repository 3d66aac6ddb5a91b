"""The layer that makes a method a scikit-learn estimator. The commands do without it, and start sooner."""

from typing import TYPE_CHECKING, TypeVar, cast

from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags

from factoscope.aliases import Rows, TableLike, Weights
from factoscope.model.estimator import Estimator
from factoscope.tables.sources import is_dask

if TYPE_CHECKING:
    from factoscope.model.triplet_analysis import Analysis as _Method
else:
    _Method = object

E = TypeVar("E", bound=Estimator)


class _Conventions(BaseEstimator, _Method):
    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted()

    def __sklearn_tags__(self) -> Tags:
        tags, inputs = super().__sklearn_tags__(), self.inputs()
        tags.input_tags.sparse, tags.input_tags.allow_nan = inputs.sparse, inputs.gaps
        tags.input_tags.positive_only, tags.input_tags.pairwise = inputs.positive_only, inputs.pairwise
        tags.target_tags.required = inputs.needs_classes
        return tags

    @staticmethod
    def like(kind: type[E]) -> type[E]:
        return estimator(kind)


class _Eager(TransformerMixin, _Method):
    """scikit-learn wraps these two methods of a class that has its mixin, to give what `set_output` asks."""

    def transform(self, X: TableLike) -> Rows:
        return super(TransformerMixin, self).transform(X)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        return super(TransformerMixin, self).fit_transform(X, y, sample_weight)


class _Lazy(_Method):
    """It comes before that wrapping, which would compute a Dask collection."""

    def transform(self, X: TableLike) -> Rows:
        """The rows' results, as an array or as `set_output` asks. A Dask collection stays lazy."""
        return super(TransformerMixin, self).transform(X) if is_dask(X) else super().transform(X)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        """`fit`, then `transform`, without going over the rows again."""
        if is_dask(X):
            return super(TransformerMixin, self).fit_transform(X, y, sample_weight)
        return super().fit_transform(X, y, sample_weight)


_MIXINS = {
    "transformer": (_Lazy, _Eager),
    "classifier": (ClassifierMixin, _Lazy, _Eager),
    "clusterer": (ClusterMixin,),
    "estimator": (),
}
_LAYERED: dict[type, type] = {}


def estimator(kind: type[E]) -> type[E]:
    """The method's class with scikit-learn's conventions, as `factoscope` offers it."""
    if not issubclass(kind, BaseEstimator) and kind not in _LAYERED:
        _LAYERED.setdefault(kind, _layered(kind))
    return cast("type[E]", _LAYERED.get(kind, kind))


def _layered(kind: type[Estimator]) -> type:
    own = {"__module__": "factoscope", "__doc__": kind.__doc__}
    if kind.purpose == "clusterer":
        own["fit_predict"] = vars(kind)["fit_predict"]
    return type(kind.__name__, (*_MIXINS[kind.purpose], _Conventions, kind), own)
