"""What a row of totals or of statistics is called, and whether it holds what its name says."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from factoscope.core.totals import MARGIN, TOTAL, last_digit

TOTALS = re.compile(rf"(?i){TOTAL}(\W.{{0,20}})?")
_MEAN = r"mean|average|avg|moy(enne)?|r(ata.?|e)rata|mittel(wert)?|durchschnitt|m[eé]dia|promedio|gemiddelde"
_SUM_OR_MEAN = rf"({TOTAL}|{_MEAN})(\W.{{0,20}})?|{MARGIN}"
_DEVIATION = r"sd|st(an)?d(ard|ar)?\W*(dev(iation|iasi)?)?|stdev|[ée]cart.?type|simpangan baku|σ"
# Each group names a figure that can be checked against the rows above, save the last.
SUMMARY = re.compile(
    rf"(?i)(?:(?P<sum>{_SUM_OR_MEAN})|(?P<deviation>{_DEVIATION})|(?P<variance>varian(ce|si?)?|ragam)"
    r"|(?P<least>min(imum|imal)?|terendah)|(?P<most>ma(x|ks)(imum|imal)?|tertinggi)"
    r"|(?P<median>m[ée]diane?)"
    r"|(?P<other>mode|modus|count|n|effectif|range|étendue|cv|q[13]|%|percent(age)?|pourcentage))\W*"
)


@dataclass(frozen=True)
class Figures:
    """What a row below the table could say of each column."""

    sums: np.ndarray
    squares: np.ndarray
    counts: np.ndarray
    nonzero: np.ndarray
    least: np.ndarray
    most: np.ndarray
    medians: np.ndarray

    @classmethod
    def of(cls, tables: Iterable[np.ndarray]) -> Self:
        added, least, most = [], [], []
        for table in tables:
            values = np.nan_to_num(table)
            added.append([cells.sum(axis=0) for cells in (values, values**2, ~np.isnan(table), values != 0)])
            least.append(np.fmin.reduce(table, initial=np.inf))
            most.append(np.fmax.reduce(table, initial=-np.inf))
        sums, squares, counts, nonzero = np.sum(added, axis=0)
        # Medians cannot be merged, so only a table of one block has them.
        medians = np.full(len(sums), np.nan)
        if len(added) == 1:
            medians[counts > 0] = np.nanmedian(table[:, counts > 0], axis=0)
        return cls(sums, squares, counts, nonzero, np.min(least, axis=0), np.max(most, axis=0), medians)

    def agree_with(self, name: str, values: np.ndarray, roughly: bool = False) -> bool:
        """Whether a row holds what its name says: in every column, or `roughly` for a sum or a mean."""
        named = SUMMARY.fullmatch(name)
        kind = named.lastgroup if named else None
        means = self.sums / np.maximum(self.counts, 1)
        variances = (self.squares - means * self.sums).clip(0) / np.maximum([self.counts, self.counts - 1], 1)
        figures = {
            "sum": [means],
            "deviation": np.sqrt(variances),
            "variance": variances,
            "least": [self.least],
            "most": [self.most],
            "median": [self.medians],
        }
        stated = ~np.isnan(values) & (self.counts > 0)
        if kind not in figures or not stated.any():
            return False
        agrees = (np.abs(values - figures[kind]) <= 0.501 * last_digit(values)).any(axis=0)
        if kind == "sum":
            agrees |= np.isclose(values, self.sums, rtol=0.005 if roughly else 1e-9, atol=1e-9)
        return bool(agrees[stated].mean() >= (0.5 if roughly and kind == "sum" else 1))
