"""Which clusters are separate: those between which the rows thin out.

The rows around the line between two centres are projected on it. The clusters are separate if those rows
show a deep valley, and if its two sides are tighter than the two parts of a flat cloud would be.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from scipy.special import ndtr, ndtri, stdtr

from factoscope.clusters.grain import Grain
from factoscope.clusters.kmeans import centroids
from factoscope.clusters.sample import Sample, effective_size
from factoscope.clusters.ward import cut
from factoscope.core.types import Flags, Floats, Integers

_LEVEL = 0.002  # far under 5%, to pay for the many pairs tried and for drawing each line from its own rows
_DEPTH = 0.5  # a valley is at most this dense, against the lower peak
_DIP = 2 / 3  # and a mere dip at most this
_SPARE_ROWS = 2  # added to a valley, since a thin tail has holes by chance
_FEWEST = 5  # rows of a group; fewer are strays
_TUBE = 0.9  # the share of the two clusters' rows that the tube around the line holds
_ROWS_PER_AXIS = 10
_LEAST_SHRINKAGE = 0.2
_REDRAWINGS = 3
_MOST_SCORE = 37.0  # past it, a p-value underflows

# The line runs from 0 at one centre to 1 at the other. Rows are counted in windows along it.
_WINDOW = 1 / 3
_PLACES = np.linspace(-0.2, 1.2, 29)
_MIDDLE = np.abs(_PLACES - 0.5) < 0.21
_BINS = np.linspace(-1, 2, 601)


@dataclass(frozen=True)
class Separation:
    """How clusters join into groups. A stray cluster has too few rows to be a group, and joins its host."""

    hosts: Integers  # for each cluster, its place among those that are not strays, or its nearest one's
    strays: np.ndarray
    tree: Floats  # single linkage of those clusters, by the score of each pair; 0 with no deep valley
    all_dip: bool  # whether the rows thin out somewhat between all neighbours, significantly or not

    @property
    def n_groups(self) -> int:
        return 1 + int(np.count_nonzero(ndtr(-self.tree[:, 2]) <= _LEVEL))

    @property
    def p_value(self) -> float:
        """Of the clearest gap that cuts some clusters off from all the others; NaN with nothing to test."""
        if not len(self.tree):
            return np.nan
        return float(ndtr(-self.tree[-1, 2])) if self.tree[-1, 2] else 1.0

    def groups(self, count: int | None = None) -> Integers:
        """Each cluster's group, once those that touch are joined; or the least separate, down to `count`."""
        return cut(self.tree, min(count or self.n_groups, len(self.tree) + 1))[self.hosts]


def separation(sample: Sample, labels: Integers, count: int, grain: Grain) -> Separation:
    """Test each cluster against its neighbours."""
    centers, masses = centroids(sample.points, sample.shares, labels, count)
    sizes = np.bincount(labels, sample.counts, count)
    strays = sizes < min(np.clip(sizes.sum() // 4, 3, _FEWEST), sizes.max())
    (kept,) = np.nonzero(~strays)
    squares = cdist(centers[kept], centers[kept], "sqeuclidean")
    scores, depths = np.full(squares.shape, _MOST_SCORE), np.zeros(squares.shape)
    for i, j in combinations(range(len(kept)), 2):
        # Neighbours have no third centre in the ball between theirs (Gabriel's graph).
        if (squares[i] + squares[j]).min() >= squares[i, j] * (1 - 1e-9):
            pair = kept[[i, j]]
            scores[i, j], depths[i, j] = _gap(sample, labels, pair, centers[pair], masses[pair], grain)
    deep = squareform(np.where(depths <= _DEPTH, scores, 0), checks=False)
    tree = linkage(deep, "single") if len(kept) > 1 else np.empty((0, 4))
    all_dip = bool(scores.min() > 0 and depths.max() <= _DIP and not strays.any())
    return Separation(cdist(centers, centers[kept]).argmin(axis=1), strays, tree, all_dip)


def _gap(
    sample: Sample, labels: Integers, pair: Integers, centers: Floats, masses: Floats, grain: Grain
) -> tuple[float, float]:
    """Standard errors by which two clusters are more apart than parts of a flat cloud, and their `_depth`."""
    if (centers[0] == centers[1]).all():
        return 0.0, 1.0
    labels, centers, masses, whitener = _redrawn(sample, labels, pair, centers, masses)
    move = centers[1] - centers[0]
    rows, along = _project(sample, labels, pair, centers, masses, whitener)
    shares, counts, blur = (
        sample.shares[rows],
        sample.counts[rows],
        grain.along(move, whitener @ (move @ whitener)),
    )
    border = _border(along, shares, along >= 0.5)
    sides = along < border, along >= border
    sizes = np.array([effective_size(shares[side], counts[side]) for side in sides])
    if sizes.min() < 2:
        return 0.0, 1.0
    smaller = sizes.argmin()
    spare = min(_SPARE_ROWS, sample.counts.sum() / 20) * shares[sides[smaller]].sum() / sizes[smaller]
    means = np.array([np.average(along[side], weights=shares[side]) for side in sides])
    squares = (along - means[sides[1].astype(int)]) ** 2
    variances = np.array([np.average(squares[side], weights=shares[side]) for side in sides])
    spreads = np.sqrt(variances * sizes / (sizes - 1) + blur**2 / 12)
    # A tight crowd must not vouch for a few loose rows, which are only its tail.
    spreads = np.maximum(spreads, spreads[smaller])
    # Wherever a flat cloud is cut, the parts' means are √3 times the sum of their deviations apart.
    ratio = (means[1] - means[0]) / max(np.sqrt(3) * spreads.sum(), 1e-12)
    score = np.log(ratio) / np.sqrt((1 / sizes).sum() / 8)
    depth = _depth(along, shares, blur, spare)
    if score <= 0:
        return 0.0, depth
    # Few rows give their deviations poorly, hence Student's law. And a small pair is one of many such places.
    p_value = stdtr(sizes.sum() - 2, -score) / masses.sum()
    return float(np.clip(-ndtri(min(p_value, 0.499)), 0, _MOST_SCORE)), depth


def _redrawn(
    sample: Sample, labels: Integers, pair: Integers, centers: Floats, masses: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
    """The labels, centres, masses and `_whitener` of two clusters, once Fisher's rule has parted their rows.

    K-means hands a small group the nearest rows of a large one, which would then fill the gap between them.
    """
    (rows,) = np.nonzero((labels == pair[0]) | (labels == pair[1]))
    points, shares, labels = sample.points[rows], sample.shares[rows], labels.copy()
    whitener = _whitener(sample, labels, pair, centers)
    for _ in range(_REDRAWINGS):
        move, old = (centers[1] - centers[0]) @ whitener, labels[rows] == pair[1]
        along = (points - centers[0]) @ (whitener @ move) / (move @ move)
        sides = (along >= _border(along, shares, old)).astype(int)
        if (sides == old).all() or sides.min() == sides.max():
            break
        labels[rows] = pair[sides]
        centers, masses = centroids(points, shares, sides, 2)
        whitener = _whitener(sample, labels, pair, centers)
    return labels, centers, masses, whitener


def _border(along: Floats, shares: Floats, is_second: Flags) -> float:
    """Where a row is as likely to belong to either cluster: past the middle, towards the smaller one."""
    variance = np.average((along - is_second) ** 2, weights=shares)
    odds = (shares @ ~is_second + 1e-300) / (shares @ is_second + 1e-300)
    return float(np.clip(0.5 + variance * np.log(odds), *_PLACES[_MIDDLE][[0, -1]]))


def _whitener(sample: Sample, labels: Integers, pair: Integers, centers: Floats) -> Floats:
    """Axes on which two clusters are nearly round, so that the line between them is Fisher's.

    Their pooled covariance is shrunk towards a sphere, the more so as the rows are few for the axes.
    """
    (rows,) = np.nonzero((labels == pair[0]) | (labels == pair[1]))
    offsets = sample.points[rows] - centers[(labels[rows] == pair[1]).astype(int)]
    variances, directions = np.linalg.eigh((offsets.T * sample.shares[rows]) @ offsets)
    if variances.mean() <= 1e-20 * ((centers[1] - centers[0]) ** 2).sum():
        return directions
    rows_per_axis = effective_size(sample.shares[rows], sample.counts[rows]) / len(variances)
    shrinkage = max(1 / (1 + (rows_per_axis / _ROWS_PER_AXIS) ** 2), _LEAST_SHRINKAGE)
    return directions / np.sqrt((1 - shrinkage) * variances / variances.mean() + shrinkage)


def _project(
    sample: Sample, labels: Integers, pair: Integers, centers: Floats, masses: Floats, whitener: Floats
) -> tuple[Integers, Floats]:
    """The rows of two clusters and any others in the tube between them, with their places on the line."""
    move = (centers[1] - centers[0]) @ whitener
    offsets = (sample.points - centers[0]) @ whitener
    along = offsets @ move / (move @ move)
    aside = np.einsum("ij,ij->i", offsets, offsets) / (move @ move) - along**2
    first, second = labels == pair[0], labels == pair[1]
    own = first | second
    radius = np.quantile(aside[own], _TUBE, weights=sample.shares[own], method="inverted_cdf")
    # A row pulls its own centre, and so the line, towards itself. Among many axes that alone makes a valley.
    along += sample.shares / sample.counts * (first / masses[0] - second / masses[1]) * aside
    reach = np.abs(along - 0.5)
    (rows,) = np.nonzero(np.where(own, reach <= 1.5, (reach <= 1) & (aside <= radius + 1e-9)))
    return rows, along[rows]


def _depth(along: Floats, shares: Floats, blur: float, spare: float) -> float:
    """The least weight in a window between the centres, as a share of the lower peak beside it.

    Each row is spread over the width `blur`, which fills the gaps between the values of a discrete column.
    """
    binned = np.bincount(np.rint((along - _BINS[0]) / (_BINS[1] - _BINS[0])).astype(int), shares, len(_BINS))
    width = max(blur, _BINS[1] - _BINS[0])
    overlaps = ((_WINDOW + width) / 2 - np.abs(_BINS - _PLACES[:, None])).clip(0, min(width, _WINDOW))
    windows = overlaps @ binned / width
    peaks = np.minimum(np.maximum.accumulate(windows), np.maximum.accumulate(windows[::-1])[::-1])
    return float(((windows + spare) / peaks.clip(1e-300))[_MIDDLE].min())
