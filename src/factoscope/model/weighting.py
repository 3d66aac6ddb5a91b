"""What makes one method differ from another: a scale and a metric on the columns."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.moments import Moments
from factoscope.core.types import Flags, Floats
from factoscope.model.state import Stored
from factoscope.preprocessing.pipeline import Prepared


@dataclass(frozen=True)
class Weighting:
    """A method's choices.

    Attributes
    ----------
    scale : what each column of the table is divided by: numbers, then levels, active before supplementary.
    metric : that of the active columns, as a diagonal or as a matrix.
    inflation : n / (n − ddof).
    details : names and arrays that the method wants back in `details_`. A model file holds them.
    moments : to analyse in place of the table's own, such as their part between classes. The general tests
        then no longer hold, so that the model claims none unless its method supplies them.
    root : a few rows B such that BᵀB is the active columns' covariance in `moments`, which need not hold it.
    """

    scale: Floats
    metric: Floats
    inflation: float = 1.0
    details: Stored = None
    moments: Moments | None = None
    root: Floats | None = None


def standard_scale(prepared: Prepared, scaled: bool | Flags = True, inflation: float = 1.0) -> Floats:
    """Numbers by their standard deviation where `scaled`, and indicators by their frequency."""
    moments = prepared.moments
    scale, split = moments.mean.copy(), moments.n_numbers
    scale[:split] = np.where(scaled, np.sqrt(moments.variance[:split] * inflation), 1.0)
    # Under a bootstrap's weights a column can come out constant, and a level unused.
    scale[scale == 0] = 1.0
    return scale
