"""The tests behind the descriptions, on whole arrays at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaln, ndtr, ndtri_exp

from factoscope.core.threads import slices
from factoscope.core.types import Floats

_NORMAL_VARIANCE = 1e6  # past this variance, a count's law is normal to three digits
_CELLS_AT_ONCE = 8192
_TERMS_AT_ONCE = 64


def normal_p(v_test: Floats) -> Floats:
    return 2 * ndtr(-np.abs(v_test))


def explained_p(share: Floats, size: Floats | float, n_groups: ArrayLike = 2) -> Floats:
    """Fisher's test of an η². With two groups, it is also Student's test of a squared correlation."""
    n_groups = np.asarray(n_groups, float)
    return betainc((size - n_groups) / 2, (n_groups - 1) / 2, np.clip(1 - share, 0, 1))


def count_v_test(count: Floats, group: Floats, level: Floats, total: float) -> Floats:
    """The normal quantile of the hypergeometric mid-p of `count` rows in both a group and a level."""
    count, group, level = np.broadcast_arrays(count, group, level)
    v_test = np.empty(count.shape)
    for run in slices(v_test.size, _CELLS_AT_ONCE):
        v_test.flat[run] = _v_tests(count.flat[run], group.flat[run], level.flat[run], total)
    return v_test


def _v_tests(count: Floats, group: Floats, level: Floats, size: float) -> Floats:
    excess = count - group * level / size
    variance = group * level * (size - group) * (size - level) / (size**2 * (size - 1))
    v_test = excess / np.sqrt(variance)
    exact = (variance > 0) & (variance < _NORMAL_VARIANCE)
    cells = np.stack([count, group - count, level - count, size - group - level + count])[:, exact].clip(0)
    # Swapping the columns of the 2 × 2 table turns a lower tail into an upper one.
    cells = np.where(excess[exact] < 0, cells[[1, 0, 3, 2]], cells)
    v_test[exact] = np.sign(excess[exact]) * np.abs(ndtri_exp(_log_upper_tail(cells).clip(max=0)))
    return v_test


def _log_upper_tail(cells: Floats) -> Floats:
    """log(P(X > a) + P(X = a)/2) for tables (a, b; c, d). As a logarithm, it never underflows."""
    a, b, c, d = cells
    margins = gammaln(np.stack([a + b, c + d, a + c, b + d]) + 1).sum(axis=0)
    log_mass = margins - gammaln(cells + 1).sum(axis=0) - gammaln(cells.sum(axis=0) + 1)
    total, last = np.full(len(a), 0.5), np.ones(len(a))
    open_, steps = np.arange(len(a)), np.arange(2)  # the tail of a small count is soon over
    while len(open_):
        a, b, c, d = cells[:, open_, None]
        ratios = (b - steps).clip(0) * (c - steps).clip(0) / ((a + steps + 1) * (d + steps + 1))
        terms = last[open_, None] * np.cumprod(ratios, axis=1)
        total[open_] += terms.sum(axis=1)
        last[open_] = terms[:, -1]
        open_ = open_[terms[:, -1] > 1e-17 * total[open_]]
        steps = steps[-1] + 1 + np.arange(min(4 * len(steps), _TERMS_AT_ONCE))
    return log_mass + np.log(total)
