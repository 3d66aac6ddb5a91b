"""Tables whose rows are better compared by their profiles: counts, and shares of a whole."""

import numpy as np

from factoscope.core.types import Floats


def look_like_counts(values: Floats) -> bool:
    """Whether whole numbers from zero up vary as counts do: by factors, and over ranges that overlap.

    Measurements stay near their own column's mean, and those in different units lie far apart.

    >>> look_like_counts(np.array([[156, 14, 2], [77, 11, 13], [12, 46, 53], [0, 3, 160]]))
    True
    >>> look_like_counts(np.array([[191, 36, 50], [189, 37, 52], [162, 35, 62], [182, 36, 56]]))
    False
    """
    if min(values.shape) < 3 or not values.any(axis=0).all():
        return False
    means = values.mean(axis=0)
    variation = values.std(axis=0) / means
    overlap = np.median(values.max(axis=0)) >= values.min(axis=0).max() and means.max() <= 50 * np.quantile(
        means, 0.25
    )
    return bool(np.quantile(variation, 0.25) >= 0.4 and overlap and values.max() > 10)


def sum_to_a_constant(values: Floats) -> bool:
    """Whether the rows are shares of one whole, up to rounding. Rankings have one sum too, and are not.

    >>> sum_to_a_constant(np.array([[20, 30, 50], [10, 15, 75], [33.3, 33.3, 33.3], [5, 90, 5]]))
    True
    """
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) < 4 or values.shape[1] < 3 or (values < 0).any():
        return False
    sums = values.sum(axis=1)
    # Large values that hardly vary have nearly one sum as well.
    steady = sums.std() <= 0.15 * np.linalg.norm(values.std(axis=0))
    return bool(steady and np.ptp(sums) <= 0.04 * sums.mean() and np.ptp(np.sort(values), axis=0).any())
