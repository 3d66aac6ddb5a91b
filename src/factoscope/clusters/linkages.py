"""The tree of weighted points under each linkage, and the inertia that each of its splits gains."""

import numpy as np

from factoscope.choices import Linkage
from factoscope.clusters.ward import in_rising_order, ward
from factoscope.core.types import Floats


def linked(points: Floats, weights: Floats, linkage: Linkage) -> tuple[Floats, Floats]:
    """A SciPy linkage matrix, whose heights are distances but for Ward's; and the gains from the top down."""
    if linkage == "ward":
        tree = ward(points, weights)
        return tree, tree[::-1, 2].copy()
    from scipy.cluster import hierarchy

    is_weighted = linkage == "average" and np.ptp(weights) > 1e-12 * weights.max()
    tree = _weighted_average(points, weights) if is_weighted else hierarchy.linkage(points, linkage)
    centers, masses, losses = list(points), weights.tolist(), []
    for first, second in tree[:, :2].astype(int).tolist():
        step, mass = centers[second] - centers[first], masses[first] + masses[second]
        losses.append(step @ step * masses[first] * masses[second] / mass)
        centers.append(centers[first] + step * masses[second] / mass)
        masses.append(mass)
    return tree, np.array(losses[::-1])


def _weighted_average(points: Floats, weights: Floats) -> Floats:
    """SciPy's takes no weights. A chain of nearest neighbours ends in a pair that can merge."""
    from scipy.spatial.distance import cdist

    size, distances, masses = len(points), cdist(points, points), weights.copy()
    np.fill_diagonal(distances, np.inf)
    nodes, children, heights, chain = np.arange(size), [], list[float](), [0]
    while len(heights) < size - 1:
        last = chain[-1]
        nearest = int(distances[last].argmin())
        if len(chain) < 2 or distances[last, nearest] < distances[last, chain[-2]]:
            chain.append(nearest)
            continue
        other, chain = chain[-2], chain[:-2]
        children.append((nodes[last], nodes[other]))
        heights.append(distances[last, other])
        merged = (masses[last] * distances[last] + masses[other] * distances[other]) / (
            masses[last] + masses[other]
        )
        distances[last] = distances[:, last] = merged
        distances[other] = distances[:, other] = np.inf
        nodes[last], masses[last], chain = (
            size + len(heights) - 1,
            masses[last] + masses[other],
            chain or [last],
        )
    return in_rising_order(np.array(children), np.array(heights))
