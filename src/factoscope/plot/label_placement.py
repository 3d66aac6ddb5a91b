"""Where labels go: all layers together, the most important label first, and only those that fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Flags, Floats
from factoscope.plot.scene import Arrows, Dots, Label, Lines, Scene

_ANGLES = np.arange(16) * np.pi / 8
_REACHES = (4.5, 11.0, 20.0, 32.0, 46.0, 64.0, 86.0)  # beyond the first, a line leads back to the point
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_REACHES), 1))
_REACH = np.repeat(_REACHES, len(_ANGLES))
# Which side or corner of its box a label turns to the point.
_SIDES = np.clip(_DIRECTIONS * 1.5, -1, 1)
_ALONG_LEADER = np.linspace(0.15, 0.95, 11)
_GAP = 1.0  # three times this across, or two names would read as one
_MOST_FAR_LED = 30  # labels; those that come after stay close to their points, or the lines would tangle
_SMALLEST_TYPE = 0.7
_COST_OF_CROSSING = 25.0
_COST_OF_INK = 0.5  # of one square point of marker covered, against one point of distance


@dataclass(frozen=True)
class Spot:
    """A label's centre, and the two ends of its leader line, in points from the panel's lower left."""

    label: Label
    centre: Floats
    leader: Floats | None
    covers: bool  # whether it lies over something, and needs a pale ground to be read
    shrink: float  # of its type size, to fit its bar or its cell


def place_labels(
    scene: Scene, to_points: Callable[[Floats], Floats], panel: Floats, measure: Callable[[Label], Floats]
) -> Iterator[Spot]:
    """`panel` is the panel's width and height, and `measure` gives a label's."""
    firm, soft = _Ink(panel), _Ink(panel)
    origin = to_points(np.zeros((1, 2)))[0]
    for layer in scene.layers:
        if isinstance(layer, Dots):
            (firm if layer.firm else soft).mark(to_points(layer.xy), layer.radius)
        elif isinstance(layer, Arrows):
            along = np.linspace(0, 1, 300)[:, None, None]
            firm.mark((origin + along * (to_points(layer.xy) - origin)).reshape(-1, 2), 1)
        elif isinstance(layer, Lines):
            for path in map(to_points, layer.paths):
                along = np.linspace(0, 1, 6 if len(path) > 2 else 100)[:, None, None]
                soft.mark((path[:-1] + along * np.diff(path, axis=0)).reshape(-1, 2), 0)
    anchors = to_points(np.array([(label.x, label.y) for label in scene.labels]).reshape(-1, 2))
    firm.mark(anchors[[label.place == "beside" for label in scene.labels]], 2.6)
    taken = np.empty((0, 4))
    for rank, (label, anchor) in enumerate(zip(scene.labels, anchors, strict=True)):
        if not ((anchor >= 0) & (anchor <= panel)).all():
            continue
        size = measure(label)
        room = to_points(np.array([[label.room, 0]]))[0, 0] - origin[0] - 1 if label.room else np.inf
        if (shrink := min(1, room / max(size[0], 1))) < _SMALLEST_TYPE:
            continue
        size = size * shrink
        centres, ends, costs = _candidates(label, anchor, anchor - origin, size)
        boxes = np.hstack([centres - size / 2, centres + size / 2])
        free = (boxes[:, :2] >= 0).all(axis=1) & (boxes[:, 2:] <= panel).all(axis=1)
        free &= ~_meets(boxes, taken, 0 if label.place == "pinned" else _GAP)
        if label.place == "beside" and rank >= _MOST_FAR_LED:
            free &= _REACHES[2] >= _REACH
        if label.place != "pinned":
            free &= firm.under(boxes) == 0
            costs = costs + (_COST_OF_INK / 5 if label.bold else _COST_OF_INK) * soft.under(boxes)
        if label.place == "beside":
            # A line that runs through other marks could be taken to point at them.
            passed = (anchor + _ALONG_LEADER[3:, None, None] * (ends - anchor)).reshape(-1, 2)
            crossings = (firm.under(np.hstack([passed - 1, passed + 1])) > 0).reshape(-1, len(ends))
            costs = costs + _COST_OF_CROSSING * crossings.sum(axis=0) * (_REACHES[1] < _REACH)
        for choice in np.flatnonzero(free)[np.argsort(costs[free], kind="stable")]:
            reach = np.hypot(*(ends[choice] - anchor))
            led = reach > _REACHES[0] + 1
            trail = np.tile(anchor + _ALONG_LEADER[:, None] * (ends[choice] - anchor), 2)[
                : led * len(_ALONG_LEADER)
            ]
            if not _meets(trail, taken, 0).any():
                taken = np.vstack([taken, boxes[choice], trail])
                start = anchor + (ends[choice] - anchor) * 3 / max(reach, 3)
                covers = label.place != "pinned" and (label.bold or bool(soft.under(boxes[[choice]])[0]))
                yield Spot(
                    label, centres[choice], np.array([start, ends[choice]]) if led else None, covers, shrink
                )
                break


def _candidates(label: Label, anchor: Floats, outward: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
    """The centres that a label may take, where its leader would end, and what each choice costs."""
    if label.place == "pinned":
        return anchor[None], anchor[None], np.zeros(1)
    ends = anchor + _DIRECTIONS * _REACH[:, None]
    liked = np.array([0.0, 1.0]) if label.place == "beside" else outward / max(np.hypot(*outward), 1e-9)
    turn = (1 - _DIRECTIONS @ liked) * (1 if label.place == "beside" else 8)
    return ends + _SIDES * size / 2, ends, _REACH + turn


def _meets(boxes: Floats, others: Floats, gap: float) -> Flags:
    near = boxes[:, None]
    across = (near[..., 0] < others[:, 2] + 3 * gap) & (near[..., 2] > others[:, 0] - 3 * gap)
    down = (near[..., 1] < others[:, 3] + gap) & (near[..., 3] > others[:, 1] - gap)
    return np.any(across & down, axis=1)


class _Ink:
    """What is drawn, on a grid of one point, so that a box's ink is four look-ups however much there is."""

    def __init__(self, panel: Floats) -> None:
        self._shape = np.ceil(panel).astype(int) + 1
        self._inked = np.zeros(self._shape, bool)
        self._sums: np.ndarray | None = None

    def mark(self, points: Floats, radius: float) -> None:
        reach = np.arange(-int(radius * 0.8), int(radius * 0.8) + 1)
        offsets = np.stack(np.meshgrid(reach, reach), axis=-1).reshape(-1, 1, 2)
        points = points[((points >= 0) & (points < self._shape)).all(axis=1)]
        cells = np.clip(points.astype(int) + offsets, 0, self._shape - 1)
        self._inked[cells[..., 0], cells[..., 1]] = True

    def under(self, boxes: Floats) -> np.ndarray:
        if self._sums is None:
            self._sums = np.pad(self._inked.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
        left, bottom, right, top = np.clip(boxes.round().astype(int), 0, np.tile(self._shape, 2)).T
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
