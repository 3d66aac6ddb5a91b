"""The part of a plane that a map shows, and what lies behind its points."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from factoscope.core.types import Floats
from factoscope.plot import outlines, style
from factoscope.plot.scene import (
    Label,
    Layer,
    Lines,
    segment,
    short_text,
)

_PANEL = 400


def window(frame: str, points: Floats, labels: list[Label]) -> tuple[Any, Any, tuple[float, float]]:
    """The limits, and a panel of the same shape, neither too flat nor too tall. It grows with its labels."""
    height = _PANEL * float(np.interp(len(labels), (20, 60), (0.88, 1.15)))
    fixed: dict[str, Any] = {
        "free": [[0, 0]],
        "circle": [[-1, -1], [1, 1]],
        "square": [[0, 0], [1, 1]],
        "raw": points[:1],
    }
    points = np.vstack([points, fixed[frame]])
    if frame == "circle":
        letter = 0.5 * style.LABEL_SIZE * 2.2 / height
        ends = [each.x + np.sign(each.x) * letter * len(short_text(each.text, "en")) for each in labels]
        points = np.vstack([points, np.column_stack([ends, np.zeros(len(ends))])])
    middle, spans = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0)
    if frame == "raw":
        spans, shape = np.where(spans > 0, spans, 1) * 1.1, 0.72
    else:
        spans = spans + ((0.24, 0.2) if frame == "circle" else (spans.max() or 1) * np.array((0.16, 0.11)))
        shape = float(np.clip(spans[1] / spans[0], 0.55, 1.05))
        spans = np.maximum(spans, (spans[1] / shape, spans[0] * shape))
    width = min(height / shape, height * (1.5 if frame == "circle" else 1.2))
    x, y = zip(middle - spans / 2, middle + spans / 2, strict=True)
    return x, y, (width, width * shape)


def backdrop(frame: str, x: tuple[float, float], y: tuple[float, float]) -> Iterator[Layer]:
    if frame != "raw":
        yield Lines([segment(x[0], 0, x[1], 0), segment(0, y[0], 0, y[1])], "#9aa2ac", 0.7, dashed=True)
    if frame == "circle":
        yield Lines([outlines.UNIT_CIRCLE], "#9aa2ac", 0.9)
