"""Principal component analysis that outlying rows cannot sway."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.core.robust_subspace import regular_rows
from factoscope.core.row_count import RowCount
from factoscope.core.threads import single_threaded_blas
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.methods.pca import PCA
from factoscope.model.account import Chart, Finding, Section
from factoscope.model.weighting import Weighting
from factoscope.model.wording import in_turn, joined, quoted
from factoscope.preprocessing.pipeline import Prepared

_FEWEST_ROWS = 10
_USUAL_AXES = 5
_ROWS_TOLD = 6


class RobustPCA(PCA):
    """The PCA of the regular rows, which are found as in ROBPCA. Up to a third of the rows may be outliers.

    It takes what `PCA` takes, in memory. The outliers become supplementary rows, and `outlying_` flags them.

    >>> import factoscope as fs
    >>> flowers = fs.read_table("examples/iris.csv").head(50).iloc[:, :4]
    >>> flowers.iloc[:10] *= 10  # ten rows in millimetres
    >>> int(fs.RobustPCA().fit(flowers).outlying_.head(10).sum())
    10
    """

    title = say("Robust principal component analysis")

    @property
    def partial_fit(self) -> NoReturn:  # type: ignore[override]
        """It has none: whether a row is an outlier depends on all the others."""
        raise AttributeError("RobustPCA has no partial_fit. Fit it on all the rows, or on a sample of them.")

    @property
    def outlying_(self) -> pd.Series:
        """Whether each fitted row was kept from shaping the axes."""
        return (self.rows_.masses == 0).rename("outlying")

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        whole = super().prepare(X, sample_weight)
        if (table := whole.table) is None or whole.moments.count < _FEWEST_ROWS:
            raise DataError(
                say(
                    "A robust PCA needs {fewest_rows} rows or more (n_samples={count}), and needs them in "
                    "memory. Use PCA, or read a sample with read_table.",
                    fewest_rows=_FEWEST_ROWS,
                    count=whole.moments.count,
                )
            )
        weights = np.ones(table.n_rows) if table.weights is None else table.weights
        count = self.n_components if isinstance(self.n_components, int) else _USUAL_AXES
        with single_threaded_blas():
            values = whole.layout.active_part(table).numbers.to_array()
            weights = weights * regular_rows(values, weights, count, bool(self.scale))
        again, rows = (
            whole.reweighted(weights),
            RowCount.of(table.n_rows, weights, whole.moments.rows.repeats),
        )
        return replace(
            again, moments=replace(again.moments, rows=rows), details={"n_rows": whole.moments.count}
        )

    def weighting(self, prepared: Prepared) -> Weighting:
        return replace(super().weighting(prepared), details=prepared.details)

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from super().sections(data)
        caption = say("Rows beyond a line are outliers: far along the axes, far from them, or both.")
        yield Section("rows", [Chart("outliers", caption)] * bool(self.n_components_))

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        total = self.details_["n_rows"]
        text: str = say(
            "{count:,} of the {total:,} rows lie too far from the others to help build the axes.",
            count=total - self.n_rows_,
            total=total,
        )
        names = (
            self.rows_.distances[self.outlying_.to_numpy()].nlargest(_ROWS_TOLD).index.tolist()
            if self.holds_rows()
            else []
        )
        if names and self.details_["n_rows"] == len(self.rows_):
            text = in_turn(text, say("The farthest are {names}.", names=joined(map(quoted, names))))
        yield Finding(text, "outliers", None, tuple(names))

    def _coding(self) -> Iterator[str]:
        yield say(
            "Outliers were first found by projection pursuit and the minimum covariance determinant (ROBPCA)."
        )
        yield from super()._coding()
