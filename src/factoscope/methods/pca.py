"""Principal component analysis."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import ColumnList, Components, TableLike, Weights
from factoscope.choices import Missing, Preprocess, Solver
from factoscope.core.moments import Moments
from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice
from factoscope.messages import say
from factoscope.methods.given_metric import Metric, read_metric
from factoscope.model.account import Chart, ResultTable, Section
from factoscope.model.estimator import NoRowsError
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import NumericColumns
from factoscope.model.weighting import Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.transforms import restored
from factoscope.tables.correlation import Correlation
from factoscope.tables.frames import Frame
from factoscope.tables.opening import open_source

_DOMINANT_SHARE = 0.9
_WIDEST_TABLE = 1000  # past this, the correlations are left to `correlation_`


class PCA(Analysis, NumericColumns):
    """Principal component analysis of numeric columns, or of a `Correlation`.

    Parameters
    ----------
    n_components : a count, a share of the inertia such as 0.8, a rule's name, or None for every axis.
    scale : whether each column is divided by its standard deviation.
    preprocess : "log"; "clr", the centred log-ratios of parts of a whole; or "hellinger", the roots of each
        row's shares, for abundances. New rows go through it too. The last two usually go with scale=False.
    ddof : variances have the divisor n - ddof.
    metric : M on the active columns, after scaling: its diagonal, or a positive definite matrix.
    supplementary : columns that are placed on the axes without shaping them.
    missing : "impute", "error" or "drop".
    whiten : whether `transform` gives each component unit variance.
    categorical : supplementary columns to take as categories, although they hold numbers.
    solver : "auto", "covariance", "gram" or "krylov". All give the same result.
    weight_kind : whether `sample_weight` holds "counts" of repeated rows or "sampling" weights. "auto" takes
        whole numbers for counts in an aggregated frequency table, or under a name such as `count` or `n`.

    Examples
    --------
    >>> import factoscope as fs
    >>> rows = [[16, 2, 0], [8, 12, 10], [12, 16, 14], [20, 8, 14], [16, 4, 10], [0, 6, 12]]
    >>> fs.PCA(scale=False).fit(rows).eigenvalues_.round(1)
           eigenvalue  percent  cumulative
    Dim 1        48.0     54.5        54.5
    Dim 2        32.0     36.4        90.9
    Dim 3         8.0      9.1       100.0
    """

    title = say("Principal component analysis")
    accepts = "numbers"

    def __init__(
        self,
        n_components: Components = 5,
        *,
        scale: bool = True,
        preprocess: Preprocess | None = None,
        ddof: float = 0,
        metric: Metric = None,
        supplementary: ColumnList = None,
        missing: Missing = "impute",
        whiten: bool = False,
        categorical: ColumnList = None,
        solver: Solver = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.preprocess = preprocess
        self.ddof = ddof
        self.metric = metric
        self.supplementary = supplementary
        self.missing = missing
        self.whiten = whiten
        self.categorical = categorical
        self.solver = solver
        self.weight_kind = weight_kind

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The active columns of the rows that lie at these coordinates, on all the kept axes or the first."""
        fitted, coordinates = self._fitted, np.asarray(X, float)
        if coordinates.ndim != 2 or coordinates.shape[1] > self.n_components_:
            raise DataError(
                say(
                    "Expected rows of at most {n_components} coordinates, got shape {shape}.",
                    n_components=self.n_components_,
                    shape=coordinates.shape,
                )
            )
        if self.whiten:
            coordinates = coordinates * np.sqrt(fitted.decomposition.kept[: coordinates.shape[1]])
        rows = fitted.decomposition.reconstruct(coordinates)
        if rows.shape[1] < len(fitted.declared.numeric):
            constants = [fitted.constants.get(at, np.nan) for at in fitted.declared.numeric.tolist()]
            varying, rows = rows, np.tile(constants, (len(rows), 1))
            rows[:, np.searchsorted(fitted.declared.numeric, fitted.layout.numeric)] = varying
        return rows if self.preprocess is None else restored(self.preprocess, rows)

    @cached_property
    def components_(self) -> Floats:
        """The unit axes as the rows of an array, as in scikit-learn, over `active_columns_`."""
        return self._fitted.decomposition.axes.T

    @cached_property
    def axes_(self) -> pd.DataFrame:
        """The axes a: eigenvectors of V·M, of unit length under M."""
        return self.kept_axes().table(self._fitted.decomposition.axes, self._names)

    @cached_property
    def factors_(self) -> pd.DataFrame:
        """The factors u = M·a. A row's coordinates are its centred, scaled values times these."""
        return self.kept_axes().table(self._fitted.decomposition.factors, self._names)

    @property
    def loadings_(self) -> pd.DataFrame:
        """The axes times √λ."""
        return self.columns_.coordinates

    @property
    def explained_variance_(self) -> Floats:
        """The kept eigenvalues, under scikit-learn's name."""
        return self._fitted.decomposition.kept.copy()

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Their shares of the total inertia."""
        return self.explained_variance_ / self.total_inertia_

    @cached_property
    def mean_(self) -> pd.Series:
        """The centre."""
        return pd.Series(self._fitted.decomposition.triplet.center, self._names, name="mean")

    @cached_property
    def std_(self) -> pd.Series:
        """The standard deviations, with the divisor n - ddof."""
        found = self._fitted.decomposition
        return pd.Series(np.sqrt(found.triplet.variance * found.inflation), self._names, name="std")

    @cached_property
    def covariance_(self) -> pd.DataFrame:
        """The covariances of the raw columns, with the divisor n - ddof."""
        if (covariance := self._fitted.covariance) is None:
            raise AttributeError(
                "The table was too wide for its covariances to be formed. Fit with solver='covariance'."
            )
        return pd.DataFrame(covariance * self._fitted.decomposition.inflation, self._names, self._names)

    @cached_property
    def correlation_(self) -> pd.DataFrame:
        """The correlations of the columns."""
        return self.covariance_ / np.outer(self.std_, self.std_)

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        width = len(self._names)
        if self.n_components_ and width <= _WIDEST_TABLE and self._fitted.covariance is not None:
            chart = Chart("correlations", say("Columns that go together are side by side."), {"top": 30})
            yield Section(
                "columns", [ResultTable("correlations", lambda: self.correlation_), *[chart] * (width > 2)]
            )

    def method_sentences(self) -> Iterator[str]:
        yield from super().method_sentences()
        if self.metric is not None:
            yield say("Distances between rows used a metric given by the analyst.")

    @property
    def _names(self) -> pd.Index:
        return self._fitted.layout.columns[self._fitted.layout.numeric]

    def weighting(self, prepared: Prepared) -> Weighting:
        require_choice("scale", self.scale if not isinstance(self.scale, np.bool_) else True, (True, False))
        size = prepared.moments.size
        if not (isinstance(self.ddof, Real) and 0 <= self.ddof < size):
            raise DataError(
                say(
                    "ddof must be at least 0 and less than the {size:g} rows, not {ddof!r}.",
                    size=size,
                    ddof=self.ddof,
                )
            )
        inflation = 1.0 if _is_matrix(prepared.moments) else size / (size - self.ddof)
        metric = read_metric(self.metric, prepared.declared, prepared.layout)
        return Weighting(standard_scale(prepared, self.scale, inflation), metric, inflation)

    def _policy(self, **settings: Stored) -> Policy:
        if self.metric is not None and not isinstance(self.metric, Mapping) and np.ndim(self.metric) == 2:
            # A full metric is as large as the covariance matrix, so no other route saves anything.
            settings["solver"] = "covariance"
        elif self.solver == "auto" and not self.scale:
            # Rough variances would pass their error on to a scaled table's eigenvalues.
            settings["crosses_roughly"] = True
        return super()._policy(**settings)

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        if not isinstance(X, Correlation):
            return super().prepare(X, sample_weight)
        if sample_weight is not None:
            raise DataError(
                say("A correlation matrix has no rows to weigh. Give the weights to correlate instead.")
            )
        if self.preprocess is not None:
            raise DataError(
                say("preprocess needs the rows, which a matrix lacks. Transform them before correlate.")
            )
        layout = self.assign_roles(open_source(X.matrix))
        order, size = layout.numbers, len(layout.numbers)
        matrix = X.covariance.to_numpy(float)[np.ix_(order, order)]
        count = round(X.n_obs) if X.n_obs else size + 1
        moments = Moments(
            RowCount.of(count), size, np.full(size, np.nan), matrix.diagonal().copy(), np.arange(size), matrix
        )
        return Prepared(layout, layout, moments, "covariance", tuple(X.notes), {})

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        if _is_matrix(self._fitted.moments):
            raise NoRowsError(
                say("A correlation matrix gives no means to centre rows on. Fit on the rows themselves.")
            )
        return super()._place(frame, with_norms)

    def _output(self, coordinates: Floats) -> Floats:
        if self.whiten:
            coordinates /= np.sqrt(self._fitted.decomposition.kept)
        return coordinates

    def remarks(self, fitted: Fitted) -> list[str]:
        notes, triplet = super().remarks(fitted), fitted.decomposition.triplet
        if not self.scale and triplet.is_diagonal and len(inertias := triplet.inertias) > 1:
            largest = int(inertias.argmax())
            if (share := inertias[largest] / inertias.sum()) > _DOMINANT_SHARE:
                name = str(fitted.layout.names(fitted.layout.numeric)[largest])
                note = say(
                    "One column dominates: {name} holds {share:.1%} of the inertia. Scale the "
                    "columns, unless "
                    "they share a unit.",
                    name=name,
                    share=float(share),
                )
                notes.append(note)
        return notes


def _is_matrix(moments: Moments) -> bool:
    """Whether these came from a correlation matrix, which has no means."""
    return bool(np.isnan(moments.mean[0]))
