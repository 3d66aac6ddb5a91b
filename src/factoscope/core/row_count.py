"""How many rows a weighted table stands for."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from factoscope.core.types import Floats

WeightKind = Literal["counts", "sampling"]
WeightKindOption = Literal["auto", "counts", "sampling"]


@dataclass(frozen=True)
class RowCount:
    """Weights are either `repeats` of a row, or sampling weights, whose unit means nothing."""

    count: int  # rows of positive weight
    weight: float
    norm: float  # the root of the sum of the squared weights, which itself could underflow
    heaviest: float
    repeats: bool

    @classmethod
    def of(cls, n_rows: int, weights: Floats | None = None, repeats: bool = False) -> "RowCount":
        if weights is None:
            return cls(n_rows, float(n_rows), math.sqrt(n_rows), 1.0, True)
        heaviest = float(weights.max(initial=0))
        relative = weights / (heaviest or 1)
        norm = heaviest * math.sqrt(np.einsum("i,i->", relative, relative))
        return cls(int(np.count_nonzero(weights)), float(weights.sum()), norm, heaviest, repeats)

    @property
    def nominal(self) -> float:
        """The number of rows, with their repeats."""
        return self.weight if self.repeats else self.count

    @property
    def size(self) -> float:
        """The number of rows for tests and for `ddof`: under sampling weights, Kish's effective one."""
        return self.weight if self.repeats else round((self.weight / self.norm) ** 2, 9)

    @property
    def is_weighted(self) -> bool:
        return abs(self.size - self.count) > 1e-6

    @property
    def kind(self) -> WeightKind | None:
        """None where each row counts once or not at all, so that the two kinds agree."""
        if self.heaviest in (0, 1) and self.weight == self.count:
            return None
        return "counts" if self.repeats else "sampling"

    def merged(self, other: "RowCount") -> "RowCount":
        return RowCount(
            self.count + other.count,
            self.weight + other.weight,
            math.hypot(self.norm, other.norm),
            max(self.heaviest, other.heaviest),
            self.repeats and other.repeats,
        )
