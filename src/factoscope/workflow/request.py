"""What the user asked for, whatever the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from factoscope.aliases import Label
from factoscope.choices import Linkage

MatrixOption = Literal["auto", "correlation", "covariance", "distance", "none"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """Columns and rows are named as they were typed."""

    supplementary: Sequence[Label] = ()
    supplementary_rows: Sequence[str] = ()
    weight: str | None = None  # the column that holds the weights
    row_weights: ArrayLike | None = None  # or else one weight for each row
    clusters: int | Literal["auto"] | None = None
    linkage: Linkage = "ward"
    permutations: int | None = None  # None leaves it to the size of the table
    strata: str | None = None  # the column within whose levels rows are permuted
    matrix: MatrixOption = "auto"  # what the table is, if not rows of observations
    n_obs: int | None = None  # the table is a correlation or covariance matrix, from this many rows
    scheduler: str | None = None
    flip: Sequence[int] = ()  # the axes to reverse, from 1
    axis_names: Sequence[str] = ()

    @property
    def set_apart(self) -> list[Label]:
        """The columns that were given a role other than active."""
        return [*self.supplementary, *filter(None, [self.weight, self.strata])]
