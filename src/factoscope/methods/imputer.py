"""Imputation as a transformer."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import ColumnList, Rows, TableLike, Weights
from factoscope.choices import Unknown
from factoscope.core.numbers import ALL
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.errors import DataError, warn
from factoscope.messages import say
from factoscope.model.estimator import Estimator
from factoscope.model.new_rows import aligned, layout_for
from factoscope.model.state import Record, Stored
from factoscope.model.stored_forms import COMPLETION, LAYOUT
from factoscope.preprocessing.gap_survey import survey
from factoscope.preprocessing.imputation import Completion
from factoscope.preprocessing.pipeline import prepare
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Frame, Kind, Levels
from factoscope.tables.layout import Layout
from factoscope.tables.opening import open_source


@dataclass(frozen=True)
class FittedImputer:
    declared: Layout
    layout: Layout  # the columns that vary
    constants: dict[int, Stored]  # by position, the value of each constant column
    completion: Completion
    notes: tuple[str, ...]


class Imputer(Estimator):
    """Fill gaps by regularised iterative PCA, or FAMD where some columns are categorical.

    `transform` gives an array, or a pandas frame if there are categories. Empty columns are left out.

    Parameters
    ----------
    n_components : the rank of the fit. None chooses it by generalised cross-validation.
    clip : whether imputed numbers are kept inside their column's observed range.
    categorical, numeric, unknown, weight_kind : as in `FAMD`.

    Examples
    --------
    >>> import factoscope as fs
    >>> rows = [[1, 10], [2, 20], [3, float("nan")], [4, 40], [5, 50]]
    >>> fs.Imputer(n_components=1).fit_transform(rows)[2].round(3).tolist()
    [3.0, 30.0]
    """

    state_form = Record(
        FittedImputer, "constants notes", declared=LAYOUT, layout=LAYOUT, completion=COMPLETION
    )

    def __init__(
        self,
        n_components: int | None = None,
        *,
        clip: bool = True,
        categorical: ColumnList = None,
        numeric: ColumnList = None,
        unknown: Unknown = "error",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.clip = clip
        self.categorical = categorical
        self.numeric = numeric
        self.unknown = unknown
        self.weight_kind = weight_kind

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Learn the structure that gaps are filled from."""
        self._fit(X, sample_weight)
        return self

    def transform(self, X: TableLike) -> Rows:
        """`X` with its gaps filled. Observed cells are never changed."""
        blocks = [self._filled(frame) for frame in open_source(X).frames()]
        if len(blocks) == 1:
            return blocks[0]
        return pd.concat(blocks) if len(self._fitted.declared.categorical) else np.concatenate(blocks)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        """`fit`, then `transform`, without filling the gaps twice."""
        table = self._fit(X, sample_weight)
        return self.transform(X) if table is None else self._output(open_source(X).head, table)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The columns that were not empty."""
        layout, kept = self._fitted.layout, self._kept
        if input_features is not None:
            return np.asarray(input_features, object)[kept]
        return np.array(layout.names(kept) if layout.named else [f"x{position}" for position in kept], object)

    @property
    def n_components_(self) -> int:
        """The rank in use."""
        return int(self._fitted.completion.rank)

    @property
    def _kept(self) -> np.ndarray:
        layout = self._fitted.layout
        return np.sort(
            np.concatenate([layout.numeric, layout.categorical, list(self._fitted.constants)])
        ).astype(int)

    def _policy(self, **settings: Stored) -> Policy:
        rank = self.n_components
        if rank is not None and not (isinstance(rank, Integral) and rank >= 0):
            raise DataError(
                say("n_components must be a whole number from 0, or None; not {rank!r}.", rank=rank)
            )
        return super()._policy(
            missing_categories="impute",
            imputes_numbers=True,
            imputation_rank=None if rank is None else int(rank),
            crosses_levels=False,
        )

    def _fit(self, X: TableLike, sample_weight: Weights) -> Table | None:
        data = self._open(X, sample_weight)
        declared = assign_roles(data, "both", categorical=self.categorical, numeric=self.numeric, strict=True)
        if dates := declared.names(declared.numeric[data.head.kinds[declared.numeric] == Kind.DATE]):
            raise DataError(
                say("Imputer cannot fill dates: leave out {date!r}, or turn it into numbers.", date=dates[0])
            )
        prepared = prepare(data, declared, self._policy(), 1)
        assert prepared.completion is not None
        self._forget()
        self._fitted = FittedImputer(
            declared, prepared.layout, prepared.constants, prepared.completion, prepared.notes
        )
        warn(prepared.notes)
        return prepared.table

    def _filled(self, frame: Frame) -> Rows:
        fitted = self._fitted
        layout = layout_for(frame, fitted.declared, fitted.layout, "Imputer")
        part = layout.encode(frame)
        survey(layout, part)  # refuses an infinity
        return self._output(frame, fitted.completion.complete(aligned(part, layout, self._policy())))

    def _output(self, frame: Frame, table: Table) -> Rows:
        fitted, numbers = self._fitted, table.numbers.read(ALL, ALL)
        layout = fitted.layout
        if not fitted.constants and not len(layout.categorical):
            return numbers
        columns: dict[int, Stored] = dict(zip(layout.numeric.tolist(), numbers.T, strict=True))
        fills = {
            position: _named(codes, levels)
            for position, codes, levels in zip(
                layout.categorical.tolist(), table.indicators.codes, layout.levels, strict=True
            )
        }
        for position, fill in (fills | fitted.constants).items():
            (found,) = layout.locate(frame, np.array([position]))
            own = frame.series(found).reset_index(drop=True)
            columns[position] = own.mask(own.isna(), fill).array
        result = pd.DataFrame({position: columns[position] for position in sorted(columns)})
        if not np.isin(list(columns), fitted.declared.categorical).any():
            return result.to_numpy(float)
        return result.set_axis(layout.columns[sorted(columns)], axis=1).set_axis(frame.labels)


def _named(codes: np.ndarray, levels: Levels) -> pd.Series:
    return pd.Series(list(levels)).take(codes).reset_index(drop=True)
