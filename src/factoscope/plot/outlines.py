"""Closed curves around a group of points."""

import math

import numpy as np

from factoscope.core.types import Floats
from factoscope.messages import say

_TURN = np.linspace(0, 2 * np.pi, 97)
UNIT_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def ellipse(centre: Floats, covariance: Floats, squared_radius: float) -> Floats:
    """The points at a given Mahalanobis distance from `centre`."""
    values, vectors = np.linalg.eigh(covariance)
    return centre + UNIT_CIRCLE * np.sqrt(np.maximum(values, 0) * squared_radius) @ vectors.T


def normal_reach(level: float) -> float:
    """The squared Mahalanobis distance that holds this share of a normal cloud in a plane."""
    return -2 * math.log1p(-level)


def data_ellipse(xy: Floats, weights: Floats, level: float) -> Floats | None:
    """It holds the share `level` of a normal cloud with the group's mean and covariance."""
    return _around_mean(xy, weights, normal_reach(level))


def confidence_ellipse(xy: Floats, weights: Floats, level: float) -> Floats | None:
    """Hotelling's region for the group's mean, on Kish's effective number of rows."""
    size = float(weights.sum() ** 2 / (weights @ weights))
    if size < 2.5:
        return None
    # In two dimensions the quantile of F has a closed form.
    return _around_mean(xy, weights, (size - 1) / size * ((1 - level) ** (-2 / (size - 2)) - 1))


def hull(xy: Floats, weights: Floats, level: float) -> Floats | None:
    """The smallest convex polygon that holds every point."""
    from scipy.spatial import ConvexHull

    if len(xy) < 3:
        return None
    corners = ConvexHull(np.vstack([xy, xy[:1]]), qhull_options="QJ").vertices % len(xy)
    return xy[np.append(corners, corners[0])]


OUTLINES = {"ellipse": data_ellipse, "confidence": confidence_ellipse, "hull": hull}


def outline_name(outline: str, level: float) -> str:
    return {
        "ellipse": say("{level:.4g}% data ellipse", level=100 * level),
        "confidence": say("{level:.4g}% confidence ellipse of the mean", level=100 * level),
        "hull": say("Convex hull"),
    }[outline]


def _around_mean(xy: Floats, weights: Floats, squared_radius: float) -> Floats | None:
    if len(xy) < 3:
        return None
    return ellipse(np.average(xy, axis=0, weights=weights), np.cov(xy.T, aweights=weights), squared_radius)
