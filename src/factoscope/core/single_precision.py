"""When a long float32 table may be crossed in float32, which BLAS does twice as fast.

Each tile is centred and crossed in float32, and the tiles are added in float64. A covariance is then off
by about 1e-8 of its columns' variances. The solver takes the kept eigenvalues again from the rows' exact
coordinates, which squares that error.
"""

import numpy as np

from factoscope.core.numbers import ALL, Numbers
from factoscope.core.table import Table
from factoscope.core.types import Floats

LEAST_LISTED = 1e-6  # of the first eigenvalue: a smaller one may be nothing but the products' rounding
LEAST_KEPT = 0.05  # of the inertia of its own columns: the axis of a smaller one would be spoilt

_FEWEST_ROWS, _FEWEST_COLUMNS = 50_000, 32
_SAMPLED_RUNS, _RUN = 8, 32
_LEAST_SPREAD, _MOST_SPREAD = 1e-12, 1e12  # whose squares, and their sums, float32 holds


def suits_single_precision(table: Table, wanted: object) -> bool:
    """Whether errors average out over enough tiles, and only the leading axes are wanted."""
    return (
        table.weights is None
        and table.n_rows >= max(_FEWEST_ROWS, table.n_numbers)
        and isinstance(wanted, int)
        and table.n_numbers >= max(_FEWEST_COLUMNS, 4 * wanted)
    )


def coarse_center(numbers: Numbers) -> Floats | None:
    """Float32 values near the means, or None if the columns' sizes do not suit float32.

    They have few digits, so that a value which fills a column, such as 0, is not rounded alike each time.
    """
    starts = np.linspace(0, numbers.shape[0] - _RUN, _SAMPLED_RUNS, dtype=int).tolist()
    sample = np.vstack([numbers.read(slice(start, start + _RUN), ALL) for start in starts], dtype=float)
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    if not ((spread == 0) | ((spread > _LEAST_SPREAD) & (spread < _MOST_SPREAD))).all():
        return None
    step = np.ldexp(1.0, np.frexp(spread)[1] - 3)
    return np.where(spread > 0, np.round(mean / step) * step, mean).astype(np.float32).astype(float)
