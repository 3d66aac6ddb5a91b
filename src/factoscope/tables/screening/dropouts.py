"""Rows that are nearly empty, such as those of people who left a survey after its first questions."""

import numpy as np

from factoscope.core.types import Integers

_FEWEST_COLUMNS = 5
_TELLING_NUMBERS = 10  # from which a row's other numbers can be inferred


def most_answers_of_dropouts(answered: Integers, n_columns: int, numeric: bool) -> int | None:
    """The number of answers at or under which a row is nearly empty, if enough are and chance is not why.

    >>> most_answers_of_dropouts(np.array([10] * 90 + [1, 2, 2]), 10, numeric=False)
    2
    """
    most = min(n_columns // 4, _TELLING_NUMBERS if numeric else n_columns)
    sparse = answered <= most
    # One row in a hundred sways no axis.
    if n_columns < _FEWEST_COLUMNS or sparse.sum() < max(3, len(answered) / 100):
        return None
    if np.median(answered) < 0.75 * n_columns:
        return None
    # Gaps that fall at random leave a few such rows too, and those are sound.
    from scipy.special import bdtr

    by_chance = len(answered) * bdtr(most, n_columns, answered[~sparse].mean() / n_columns)
    return most if by_chance < 0.01 * sparse.sum() else None
