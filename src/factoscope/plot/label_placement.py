"""Where labels go: all layers together, the most important label first, and only those that fit.

A label stands alone only beside a point that is clearly the nearest to it. Otherwise a line leads to its
point. The page must place labels again at each zoom, where there is no Python: report/assets/labels.js
follows this file step for step on the same `RULES`, and a browser test holds the two to the same result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from factoscope.core.types import Flags, Floats
from factoscope.plot.scene import Arrows, Dots, Label, Lines, Scene


@dataclass(frozen=True)
class Rules:
    """Lengths are in points, and costs in points of distance from the label's own point."""

    reaches: tuple[float, ...] = (4.5, 13, 21, 32, 46, 64, 86)  # past the first, a line leads to the point
    turns: int = 16
    gap: float = 1.0  # three times this across, or two names would read as one
    clearance: float = 9.0  # between a label that has no line and any point that it could be taken for
    berth: float = 4.0  # between a label that has a line, or that line, and any other mark
    onward: float = 14.0  # past an arrow's tip, where the eye looks for that arrow's name
    most_far_led: int = 40  # labels; those that come after stay close, or the lines would tangle
    cost_of_rival: float = 30.0  # such a point, against a label that has a line
    cost_of_crossing: float = 25.0  # an arrow that the line runs over
    cost_of_ink: float = 0.5  # one square point of marker covered


RULES = Rules()

_ANGLES = np.arange(RULES.turns) * 2 * np.pi / RULES.turns
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(RULES.reaches), 1))
_REACH = np.repeat(RULES.reaches, RULES.turns)
_LED = RULES.reaches[0] < _REACH
# Which side or corner of its box a label turns to the point.
_SIDES = np.clip(_DIRECTIONS * 1.5, -1, 1)
_ALONG_LEADER = np.linspace(0.15, 0.95, 11)
_SMALLEST_TYPE = 0.7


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
    origin = to_points(np.zeros((1, 2)))[0]
    anchors = to_points(np.array([(label.x, label.y) for label in scene.labels]).reshape(-1, 2))
    sheet = _Sheet(panel)
    for layer in scene.layers:
        if isinstance(layer, Dots):
            sheet.add_dots(to_points(layer.xy), layer.radius, layer.firm)
        elif isinstance(layer, Arrows):
            sheet.add_arrows(origin, to_points(layer.xy))
        elif isinstance(layer, Lines):
            for path in layer.paths:
                sheet.add_path(to_points(path))
    sheet.add_dots(anchors[[label.place == "beside" for label in scene.labels]], 2.6, firm=True)
    for rank, (label, anchor) in enumerate(zip(scene.labels, anchors, strict=True)):
        if not ((anchor >= 0) & (anchor <= panel)).all():
            continue
        size = measure(label)
        if label.place != "pinned":
            yield from sheet.place(label, anchor, anchor - origin, size, rank)
            continue
        room = to_points(np.array([[label.room, 0]]))[0, 0] - origin[0] - 1 if label.room else np.inf
        shrink = min(1, room / max(size[0], 1))
        box = np.hstack([anchor - size * shrink / 2, anchor + size * shrink / 2])[None]
        if shrink >= _SMALLEST_TYPE and sheet.has_room(box, 0)[0]:
            sheet.taken = np.vstack([sheet.taken, box])
            yield Spot(label, anchor, None, False, shrink)


class _Sheet:
    """What is on the panel so far. Labels never cover firm ink, and pay for covering the rest."""

    def __init__(self, panel: Floats) -> None:
        self._panel, self._firm, self._soft = panel, _Ink(panel), _Ink(panel)
        self._marks, self._crowd = np.empty((0, 2)), np.empty((0, 2))
        self._tips, self._onward = np.empty((0, 2)), np.empty((0, 2))
        self._leaders = np.empty((0, 2, 2))
        self.taken = np.empty((0, 4))

    def add_dots(self, points: Floats, radius: float | Floats, firm: bool) -> None:
        (self._firm if firm else self._soft).mark(points, radius)
        if firm:
            self._marks = np.vstack([self._marks, points])
        else:
            self._crowd = np.vstack([self._crowd, points])

    def add_arrows(self, origin: Floats, tips: Floats) -> None:
        self._firm.mark((origin + np.linspace(0, 1, 301)[:, None, None] * (tips - origin)).reshape(-1, 2), 1)
        self.add_dots(tips, 1, firm=True)
        ways = (tips - origin) / np.maximum(np.hypot(*(tips - origin).T), 1e-9)[:, None]
        self._tips = np.vstack([self._tips, tips])
        self._onward = np.vstack([self._onward, tips + RULES.onward * ways])

    def add_path(self, path: Floats) -> None:
        along = np.linspace(0, 1, 6 if len(path) > 30 else 100)[:, None, None]
        self._soft.mark((path[:-1] + along * np.diff(path, axis=0)).reshape(-1, 2), 0)

    def has_room(self, boxes: Floats, gap: float) -> Flags:
        inside = (boxes[:, :2] >= 0).all(axis=1) & (boxes[:, 2:] <= self._panel).all(axis=1)
        return inside & ~_meets(boxes, self.taken, gap)

    def place(self, label: Label, anchor: Floats, outward: Floats, size: Floats, rank: int) -> Iterator[Spot]:
        """The label's cheapest spot, if it has any."""
        is_beside, swell = label.place == "beside", max(label.radius - 3, 0)
        ends = anchor + _DIRECTIONS * (_REACH + swell)[:, None]
        centres = ends + _SIDES * size / 2
        boxes = np.hstack([centres - size / 2, centres + size / 2])
        free = self.has_room(boxes, RULES.gap) & (self._firm.under(boxes) == 0)
        if is_beside and rank >= RULES.most_far_led:
            free &= RULES.reaches[2] >= _REACH
        marks = self._marks[_apart(self._marks, anchor)]
        crowd = self._crowd[_apart(self._crowd, anchor)] if is_beside else np.empty((0, 2))
        nearest = _gaps(boxes, marks)
        doubtful = (
            np.minimum(nearest, _gaps(boxes, self._onward[_apart(self._tips, anchor)])) < RULES.clearance
        )
        doubtful[~_LED] |= _gaps(boxes[~_LED], crowd) < RULES.clearance
        is_clear = (nearest >= RULES.berth) & ~_passes(marks - anchor, _REACH + swell)
        free &= np.where(_LED, is_clear, ~doubtful)
        doubtful |= _LED & _passes(crowd - anchor, _REACH + swell)
        liked = np.array([0.0, 1.0]) if is_beside else outward / max(np.hypot(*outward), 1e-9)
        covered = self._soft.under(boxes)
        costs = _REACH + (1 - _DIRECTIONS @ liked) * (1 if is_beside else 8) + RULES.cost_of_rival * doubtful
        costs += RULES.cost_of_ink / (5 if label.bold else 1) * covered
        starts = anchor + _DIRECTIONS * (2 + swell)
        trails = starts + _ALONG_LEADER[:, None, None] * (ends - starts)
        passed = trails[3:].reshape(-1, 2)
        crossings = (self._firm.under(np.hstack([passed - 1, passed + 1])) > 0).reshape(-1, len(ends))
        costs += RULES.cost_of_crossing * crossings.sum(axis=0) * _LED
        for choice in np.flatnonzero(free)[np.argsort(costs[free].round(6), kind="stable")]:
            leader = None
            if _LED[choice]:
                leader, trail = np.array([starts[choice], ends[choice]]), np.tile(trails[:, choice], 2)
                if _meets(trail, self.taken, 0).any() or _crosses(leader, self._leaders):
                    continue
                self.taken = np.vstack([self.taken, trail])
                self._leaders = np.vstack([self._leaders, leader[None]])
            self.taken = np.vstack([self.taken, boxes[choice]])
            yield Spot(label, centres[choice], leader, label.bold or bool(covered[choice]), 1)
            return


def _apart(points: Floats, anchor: Floats) -> Flags:
    """The points other than `anchor` and those that are drawn on top of it."""
    return np.hypot(*(points - anchor).T) > 1.5


def _passes(offsets: Floats, lengths: Floats) -> Flags:
    """Whether each leader would run by a mark, other than one that touches the label's own point."""
    along, aside = _DIRECTIONS @ offsets.T, (_DIRECTIONS[:, ::-1] * (-1, 1)) @ offsets.T
    return np.any((along > RULES.berth) & (along < lengths[:, None]) & (np.abs(aside) < RULES.berth), axis=1)


def _gaps(boxes: Floats, others: Floats) -> Floats:
    """From each box to the nearest of the points."""
    gaps = np.maximum(np.maximum(boxes[:, None, :2] - others, others - boxes[:, None, 2:]), 0)
    return np.sqrt((gaps**2).sum(axis=2).min(axis=1, initial=np.inf))


def _meets(boxes: Floats, others: Floats, gap: float) -> Flags:
    near = boxes[:, None]
    across = (near[..., 0] < others[:, 2] + 3 * gap) & (near[..., 2] > others[:, 0] - 3 * gap)
    down = (near[..., 1] < others[:, 3] + gap) & (near[..., 3] > others[:, 1] - gap)
    return np.any(across & down, axis=1)


def _crosses(line: Floats, others: Floats) -> bool:
    def straddles(one: Floats, other: Floats) -> Flags:
        along, ends = one[:, 1:] - one[:, :1], other - one[:, :1]
        return (along[..., 0] * ends[..., 1] - along[..., 1] * ends[..., 0]).prod(axis=1) < 0

    return bool((straddles(line[None], others) & straddles(others, line[None])).any())


class _Ink:
    """What is drawn, on a grid of one point, so that a box's ink is four look-ups however much there is."""

    def __init__(self, panel: Floats) -> None:
        self._shape = np.ceil(panel).astype(int) + 1
        self._inked = np.zeros(self._shape, bool)
        self._sums: np.ndarray | None = None

    def mark(self, points: Floats, radius: float | Floats) -> None:
        halves = np.broadcast_to(0.8 * radius, len(points)).astype(int)
        inside = ((points >= 0) & (points < self._shape)).all(axis=1)
        for half in np.unique(halves):
            reach = np.arange(-half, half + 1)
            offsets = np.stack(np.meshgrid(reach, reach), axis=-1).reshape(-1, 1, 2)
            cells = np.clip(points[inside & (halves == half)].astype(int) + offsets, 0, self._shape - 1)
            self._inked[cells[..., 0], cells[..., 1]] = True

    def under(self, boxes: Floats) -> np.ndarray:
        if self._sums is None:
            self._sums = np.pad(self._inked.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
        left, bottom, right, top = np.clip(boxes.round().astype(int), 0, np.tile(self._shape, 2)).T
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
