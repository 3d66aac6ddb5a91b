"""A correlation matrix that stands in for the data that it came from."""

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.output import PathLike
from factoscope.tables.frames import Kind, open_frame

if TYPE_CHECKING:
    from factoscope.tables.files import ReadOptions

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Correlation:
    """A labelled correlation or covariance matrix, with the number of rows behind it.

    One triangle is enough, as papers print it. Covariances become the correlations in `matrix` and the
    standard `deviations`, which may also be given beside correlations.
    `correlate` fills the other fields: `pair_counts`, the
    rows behind each entry where values are missing, and `smoothing`, the most that any entry was moved.

    >>> Correlation([[1], [0.5, 1], [0.2, 0.3, 1]], n_obs=120).matrix
         0    1    2
    0  1.0  0.5  0.2
    1  0.5  1.0  0.3
    2  0.2  0.3  1.0
    """

    matrix: pd.DataFrame
    n_obs: float
    pair_counts: pd.DataFrame | None = field(default=None, repr=False)
    smoothing: float = field(default=0.0, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    deviations: pd.Series | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.n_obs, Real) or not 2 <= float(self.n_obs) < np.inf:
            raise DataError(f"n_obs is the number of rows behind the matrix, 2 or more, not {self.n_obs!r}.")
        values, names = _square(self.matrix)
        variances, deviations = values.diagonal().copy(), self.deviations
        if deviations is None and (variances > 0).all() and (np.abs(variances - 1) > _ROUNDING).any():
            deviations = np.sqrt(variances)
            values = values / np.outer(deviations, deviations)
            if (variances <= 1).all():
                note = say(
                    "The diagonal is not 1, so the matrix was read as covariances. If it holds reliabilities "
                    "or communalities, write 1 there."
                )
                object.__setattr__(self, "notes", (*self.notes, note))
        object.__setattr__(self, "matrix", pd.DataFrame(_completed(values, names), names, names))
        object.__setattr__(self, "deviations", None if deviations is None else _labelled(deviations, names))

    @property
    def covariance(self) -> pd.DataFrame:
        """The correlations themselves, where no deviations are known."""
        return self.matrix * (1.0 if self.deviations is None else np.outer(self.deviations, self.deviations))

    @classmethod
    def read(cls, path: PathLike, n_obs: float, **options: "Unpack[ReadOptions]") -> Self:
        """Read a matrix from a file, with the names in its header. `options` go to `read_table`."""
        from factoscope.tables.files import read_table

        return cls(read_table(path, **options), n_obs)


def _square(matrix: Any) -> tuple[Floats, pd.Index]:
    """The numbers, with rows in the order of the columns, and their names."""
    if isinstance(matrix, list | tuple) and all(np.ndim(row) == 1 for row in matrix):
        matrix = pd.DataFrame([dict(enumerate(row)) for row in matrix])
    frame = open_frame(matrix)
    numeric = frame.kinds <= Kind.FLAG
    labels = frame.labels
    if len(numeric) == frame.n_rows + 1 and not numeric[0]:
        labels = pd.Index(frame.series(0))
    elif not numeric.all():
        raise DataError(f"A correlation matrix holds only numbers: correct {listed(frame.names[~numeric])}.")
    names = frame.names[numeric]
    if len(names) != frame.n_rows or len(names) < 2:
        raise DataError(
            f"A correlation matrix is square, with 2 columns or more, not {frame.n_rows} × {len(names)}. "
            "For a table of observations, use correlate."
        )
    values = frame.numbers(np.flatnonzero(numeric)).to_array()
    if not isinstance(labels, pd.RangeIndex) and set(labels) == set(names):
        values = values[labels.get_indexer(names)]
    return values, names.rename(None)


def _labelled(deviations: "pd.Series | ArrayLike", names: pd.Index) -> pd.Series:
    if isinstance(deviations, pd.Series) and names.isin(deviations.index).all():
        deviations = deviations[names]
    values = np.asarray(deviations, float)
    if values.shape != names.shape or not (np.isfinite(values) & (values > 0)).all():
        raise DataError(f"deviations must be {len(names)} positive numbers, one for each column.")
    return pd.Series(values, names, name="deviation")


def _completed(values: Floats, names: pd.Index) -> Floats:
    """Mirror a triangle that is blank or all zeros, and refuse what is no correlation matrix."""
    for triangle in (np.triu_indices(len(names), 1), np.tril_indices(len(names), -1)):
        if not np.nan_to_num(values[triangle]).any() and not np.isnan(values.T[triangle]).any():
            values[triangle] = np.nan
    values = np.where(np.isnan(values), values.T, values)
    diagonal = np.eye(len(names), dtype=bool)
    values[diagonal & np.isnan(values)] = 1

    def refuse(wrong: np.ndarray, advice: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            first, second = names[[row, column]].tolist()
            raise DataError(
                f"The correlation of {first!r} with {second!r} is {values[row, column]:g}. {advice}"
            )

    refuse(np.isnan(values), "Fill in one whole triangle.")
    refuse(diagonal & (np.abs(values - 1) > _ROUNDING), "It must be 1, or every variance positive.")
    refuse(np.abs(values) > 1 + _ROUNDING, "It must lie between -1 and 1.")
    refuse(
        np.abs(values - values.T) > _ROUNDING, "The other triangle disagrees: correct it, or leave it blank."
    )
    return np.where(diagonal, 1.0, np.clip((values + values.T) / 2, -1, 1))
