"""Sums of squared distances within groups of rows, for many ways of dealing the rows at once."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import strmm

from factoscope.core.types import Floats, Integers

_MOST_BY_PRODUCTS = 24  # with more groups, adding up each one's own block is quicker
_MOST_STEPS = 200
_DOUBTFUL = 1e-3  # single precision is trusted this far, relatively, from the observed statistic


def between_groups(products: Floats, codes: Integers) -> Callable[[Integers], Floats]:
    """For orders of the rows' `codes`, the sum of squares between the groups, from Gower's centred matrix."""
    sizes = np.bincount(codes)
    ranked, ends = np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1]

    def exact(orders: Integers) -> Floats:
        members = (np.split(np.argsort(order)[ranked], ends) for order in orders)
        return np.array(
            [sum(products[np.ix_(own, own)].sum() / len(own) for own in each) for each in members]
        )

    if len(sizes) > _MOST_BY_PRODUCTS:
        return exact
    observed, unit = exact(np.arange(len(codes))[None])[0], products.diagonal().mean()
    # Half of a symmetric matrix gives its quadratic forms, and the groups have one contrast fewer than they.
    half = np.multiply(products, 1 / unit, dtype=np.float32, casting="same_kind")
    np.fill_diagonal(half, half.diagonal() / 2)
    turn = np.linalg.svd(np.sqrt(sizes)[None])[2][1:]
    contrasts = (turn / np.sqrt(sizes)).astype(np.float32)

    def screened(orders: Integers) -> Floats:
        dealt = contrasts.take(codes[orders], axis=1).reshape(-1, len(codes))
        forms = np.einsum("ij,ij->i", strmm(2.0, half.T, dealt.T).T, dealt, dtype=float)
        sums = unit * forms.reshape(len(contrasts), -1).sum(axis=0)
        doubtful = np.abs(sums - observed) <= _DOUBTFUL * max(abs(observed), unit)
        sums[doubtful] = exact(orders[doubtful])
        return sums

    return screened


def distances_to_medians(products: Floats, codes: Integers) -> Floats:
    """Each row's, to its own group's spatial median, which Weiszfeld's steps find as a mean of its rows.

    A small group draws its median towards each of its rows, and Stier's factor makes up for that.
    """
    lengths = np.empty(len(codes))
    for group, size in enumerate(np.bincount(codes)):
        block = products[np.ix_(own := np.flatnonzero(codes == group), own)]
        weights = np.full(size, 1 / size)
        for _ in range(_MOST_STEPS):
            image = block @ weights
            found = np.sqrt((block.diagonal() - 2 * image + weights @ image).clip(0))
            pulls, before = 1 / np.maximum(found, 1e-9 * found.max() or 1), weights
            weights = pulls / pulls.sum()
            if np.abs(weights - before).max() < 1e-7 / size:
                break
        lengths[own] = found * np.sqrt(size / (size - 1))
    return lengths
