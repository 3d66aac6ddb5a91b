"""Supplementary numbers where there are gaps, theirs or the active columns', by regression calibration.

Each is regressed on the leading components of the filled active table, in the rows where it is observed.
That needs no iteration, and leaves the active columns as they are.
"""

from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Floats

MOST_PREDICTORS = 30
_ROWS_PER_PREDICTOR = 5


def regression_sums(scores: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """One block's sums for `Calibration.of`. `values` are centred, and have their gaps."""
    design, gaps = np.column_stack([np.ones(len(scores)), scores]), np.isnan(values)
    weighted = design * weights[:, None]
    lacking = np.array([weighted[rows].T @ design[rows] for rows in gaps.T])
    seen = 1.0 - gaps
    return weighted.T @ design, lacking, np.where(gaps, 0, values).T @ weighted, (seen.T * weights) @ seen


@dataclass(frozen=True)
class Calibration:
    """By supplementary number: its intercept and slopes, and the rows that it shares with each other."""

    coefficients: Floats
    shared: Floats
    explained: Floats  # the covariances of the predictions

    @classmethod
    def of(cls, sums: tuple[Floats, ...], size: float) -> "Calibration":
        products, lacking, sides, shared = (total / sums[0][0, 0] for total in sums)
        coefficients = np.zeros(sides.shape)
        for column, share in enumerate(shared.diagonal()):
            used = slice(1 + int(size * share / _ROWS_PER_PREDICTOR + 1e-9))
            system = (products - lacking[column])[used, used]
            coefficients[column, used] = np.linalg.lstsq(system, sides[column, used], rcond=1e-9)[0]
        covariance = products - np.outer(products[0], products[0])
        return cls(coefficients, shared, coefficients @ covariance @ coefficients.T)

    def stand_ins(self, scores: Floats, values: Floats) -> Floats:
        """Columns with the right means, and the right covariances with complete ones.

        Each is its prediction, plus the residuals that were seen, enlarged to make up for the others.
        """
        predicted = self.coefficients[:, 0] + scores @ self.coefficients[:, 1:].T
        return predicted + np.nan_to_num(values - predicted) / self.shared.diagonal()

    def among(self, covariance: Floats) -> Floats:
        """The columns' covariances with each other, from those of their stand-ins."""
        shares = self.shared.diagonal()
        ratios = np.outer(shares, shares) / np.where(self.shared > 0, self.shared, np.inf)
        return self.explained + (covariance - self.explained) * ratios
