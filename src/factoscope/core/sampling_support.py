"""How many rows each point's sampling variance rests on. Few rows estimate it poorly, and too low."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.numbers import ALL, dense
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers

_FEWEST = 3.0  # Hotelling's law in a plane has no useful quantiles under this


@dataclass(frozen=True)
class Support:
    """By point: the rows that place it, and the degrees of freedom of its variance."""

    rows: Floats
    degrees: Floats

    @classmethod
    def of(cls, rows: Floats, degrees: Floats) -> "Support":
        return cls(np.fmax(rows, _FEWEST), np.fmax(degrees, _FEWEST))

    @classmethod
    def of_means(cls, rows: Floats) -> "Support":
        """Points that are means of so many rows, as Hotelling has them."""
        return cls.of(rows, rows - 1)

    @classmethod
    def of_covariances(cls, rows: Floats) -> "Support":
        """Points that are covariances of normal rows, whose products have a kurtosis of 9."""
        return cls.of(rows, 2 * rows / (9 - 1))

    def take(self, points: Integers) -> "Support":
        return Support(self.rows[points], self.degrees[points])


def column_support(table: Table, coordinates: Floats, size: float) -> Support:
    """For the table's numbers, then its levels, given the rows' coordinates on the first plane.

    A point's variance is a sum of the rows' squared influences, so its degrees of freedom are the effective
    number of terms in that sum (Satterthwaite). Heavy tails, gaps and unequal weights all lower it.
    """
    shares = table.shares
    scores = coordinates - shares @ coordinates
    scores /= np.sqrt(np.maximum(shares @ scores**2, 1e-300))
    # A count repeats a row's term, and a sampling weight enlarges it.
    copies, sizes = (
        (shares * size, np.ones(len(shares))) if table.repeats else (np.ones(len(shares)), shares**2)
    )
    rows: list[Floats] = [np.full(table.n_numbers, size)]
    degrees: list[Floats] = [np.empty(0)]
    design = np.column_stack([np.ones(len(scores)), scores])
    fit = np.linalg.pinv((design.T * shares) @ design) @ (design.T * shares)
    for run in table.numbers.tiles(by_rows=False) if table.n_numbers else ():
        values = np.asarray(dense(table.numbers.read(ALL, run)), float)
        squares = (values - design @ (fit @ values)) ** 2
        squares += 1e-12 * (shares @ (values - shares @ values) ** 2)  # for a column that lies in the plane
        terms = squares * (sizes * (scores**2).sum(axis=1))[:, None]
        degrees.append(_ratio((copies @ terms) ** 2, copies @ terms**2))
    for codes, count in zip(table.indicators.codes, table.indicators.sizes, strict=True):
        bins = codes.astype(int) + 1  # a row of no level has the code -1

        def sums(values: Floats, bins: Integers = bins, count: int = count) -> Floats:
            return np.bincount(bins, values, count + 1).astype(float)

        centers = np.column_stack([_ratio(sums(shares * axis), sums(shares)) for axis in scores.T])
        terms = sizes * ((scores - centers[bins]) ** 2).sum(axis=1)
        rows.append(_ratio(sums(copies * np.sqrt(sizes)) ** 2, sums(copies * sizes))[1:])
        degrees.append(_ratio(sums(copies * terms) ** 2, sums(copies * terms**2))[1:])
    return Support.of(np.concatenate(rows), np.concatenate(degrees))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.inf)
