"""A correlation matrix that stands in for the data that it came from."""

from dataclasses import InitVar, dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Literal, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.core.totals import last_digit
from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice
from factoscope.messages import listed, say
from factoscope.output import PathLike
from factoscope.tables.containers import open_frame
from factoscope.tables.frames import Kind

if TYPE_CHECKING:
    from factoscope.tables.files import ReadOptions

_ROUNDING = 1e-6

MatrixKind = Literal["auto", "correlation", "covariance"]


@dataclass(frozen=True, eq=False)
class Correlation:
    """A labelled correlation or covariance matrix, with the number of rows behind it.

    One triangle is enough, as papers print it. Covariances become the correlations in `matrix` and the
    standard `deviations`, which may also be given beside correlations. `kind` says which of the two the
    matrix holds, where its diagonal leaves a doubt. `correlate` fills the other fields: `pair_counts`, the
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
    kind: InitVar[MatrixKind] = field(default="auto", kw_only=True)

    def __post_init__(self, kind: MatrixKind) -> None:
        require_choice("kind", kind, ("auto", "correlation", "covariance"))
        if not isinstance(self.n_obs, Real) or not 2 <= float(self.n_obs) < np.inf:
            raise DataError(
                say(
                    "n_obs is the number of rows behind the matrix, 2 or more, not {n_obs!r}.",
                    n_obs=self.n_obs,
                )
            )
        values, names = _square(self.matrix)
        values, deviations = _mirrored(values), self.deviations
        if kind == "correlation":
            np.fill_diagonal(values, 1)
        elif deviations is None and (kind == "covariance" or _are_covariances(values)):
            variances = values.diagonal()
            if not (variances > 0).all():
                raise DataError(
                    say(
                        "The variance of {name!r} is not positive. Correct it.",
                        name=names[~(variances > 0)][0],
                    )
                )
            deviations = np.sqrt(variances)
            values = values / np.outer(deviations, deviations)
            if kind == "auto" and (variances <= 1).all():
                note = say(
                    "The diagonal is not 1, so the matrix was read as covariances. If it holds reliabilities "
                    "or communalities, write 1 there."
                )
                object.__setattr__(self, "notes", (*self.notes, note))
        object.__setattr__(self, "matrix", pd.DataFrame(_checked(values, names), names, names))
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


def _square(matrix: object) -> tuple[Floats, pd.Index]:
    """The numbers, with rows in the order of the columns, and their names."""
    if isinstance(matrix, list | tuple) and all(np.ndim(row) == 1 for row in matrix):
        matrix = pd.DataFrame([dict(enumerate(row)) for row in matrix])
    frame = open_frame(matrix)
    numeric = frame.kinds <= Kind.FLAG
    labels = frame.labels
    if len(numeric) == frame.n_rows + 1 and not numeric[0]:
        labels = pd.Index(frame.series(0))
    elif not numeric.all():
        raise DataError(
            say(
                "A correlation matrix holds only numbers: correct {names}.",
                names=listed(frame.names[~numeric]),
            )
        )
    names = frame.names[numeric]
    if len(names) != frame.n_rows or len(names) < 2:
        raise DataError(
            say(
                "A correlation matrix is square, with 2 columns or more, not {n_rows} × {count}. For a "
                "table of observations, use correlate.",
                n_rows=frame.n_rows,
                count=len(names),
            )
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
        raise DataError(
            say("deviations must be {count} positive numbers, one for each column.", count=len(names))
        )
    return pd.Series(values, names, name="deviation")


def _mirrored(values: Floats) -> Floats:
    """Fill a triangle that is blank or all zeros from the other."""
    for triangle in (np.triu_indices(len(values), 1), np.tril_indices(len(values), -1)):
        if not np.nan_to_num(values[triangle]).any() and not np.isnan(values.T[triangle]).any():
            values[triangle] = np.nan
    return np.where(np.isnan(values), values.T, values)


def _are_covariances(values: Floats) -> bool:
    """Papers also print reliabilities or deviations on the diagonal of correlations, with few decimals."""
    diagonal, others = values.diagonal(), values[np.triu_indices(len(values), 1)]
    if not (diagonal > 0).all() or (np.abs(diagonal - 1) <= _ROUNDING).all():
        return False
    if np.mean(diagonal == 1) >= 0.5 and np.abs(others).max() <= 1:
        return False
    printed = last_digit(values).min() >= (0.001 if diagonal.max() <= 1 else 0.01)
    return bool(np.abs(others).max() > 1 or diagonal.min() < 0.5 or not printed)


def _checked(values: Floats, names: pd.Index) -> Floats:
    """Refuse what is no correlation matrix."""
    diagonal = np.eye(len(names), dtype=bool)
    values[diagonal & np.isnan(values)] = 1

    def refuse(wrong: np.ndarray, advice: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            first, second = names[[row, column]].tolist()
            raise DataError(
                say(
                    "The correlation of {first!r} with {second!r} is {value:g}. {advice}",
                    first=first,
                    second=second,
                    value=values[row, column],
                    advice=advice,
                )
            )

    refuse(np.isnan(values), say("Fill in one whole triangle."))
    refuse(
        diagonal & (np.abs(values - 1) > _ROUNDING),
        say(
            "It must be 1. If the matrix holds covariances, use --matrix covariance (kind='covariance'); to "
            "pass over its diagonal, --matrix correlation (kind='correlation')."
        ),
    )
    refuse(np.abs(values) > 1 + _ROUNDING, say("It must lie between -1 and 1."))
    refuse(
        np.abs(values - values.T) > _ROUNDING,
        say("The other triangle disagrees: correct it, or leave it blank."),
    )
    return np.where(diagonal, 1.0, np.clip((values + values.T) / 2, -1, 1))
