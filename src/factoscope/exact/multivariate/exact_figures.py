"""The figures of worked solutions, whose labels give exact coordinates.

The `plot` package is slow to load, and is imported only when a figure is drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from factoscope.exact.multivariate.eigenvectors import RealRoot
from factoscope.exact.multivariate.principal_axes import PrincipalAxes
from factoscope.exact.solutions.notation import is_short, value_text
from factoscope.exact.solutions.solution_blocks import Drawing
from factoscope.messages import say

if TYPE_CHECKING:
    from factoscope.plot.scene import Label, Scene

_LONGEST_COORDINATE = 14
_MOST_POINTS_SPELLED = 16


@dataclass(frozen=True)
class Cloud:
    """The points of a `passive` cloud are hollow. `colour` is a rank in the palette."""

    title: str
    names: Sequence[str]
    coordinates: sp.Matrix
    colour: int = 0
    passive: bool = False


def plane(result: PrincipalAxes, clouds: Sequence[Cloud]) -> Drawing:
    title = say("The principal plane") if result.n_axes > 1 else say("The principal axis")
    return Drawing("plane", title, partial(_map, title, [cloud for cloud in clouds if cloud.names], result))


def circle(result: PrincipalAxes, variables: Cloud) -> Drawing:
    title = say("The correlation circle")
    return Drawing("circle", title, partial(_circle, title, variables, result))


def classes(clouds: Sequence[Cloud], columns: Sequence[str]) -> Drawing:
    title = say("The classes and their centres")
    return Drawing("clusters", title, partial(_map, title, clouds, None, columns=columns))


def _spelled(value: sp.Expr, decimal: float, language: str) -> str:
    if not value.has(sp.CRootOf, RealRoot) and is_short(value):
        text = value_text(value).replace("·√", "√").replace("-", "−")
        if len(text) <= _LONGEST_COORDINATE:
            return text
    return f"≈{decimal:z.3g}".replace("-", "−").replace(".", "." if language == "en" else ",")


def _placed(
    cloud: Cloud, result: PrincipalAxes | None, language: str, spells: bool
) -> tuple[np.ndarray, list["Label"]]:
    from factoscope.plot import style
    from factoscope.plot.scene import Label, short_text

    exact = cloud.coordinates[:, : min(2, result.n_axes) if result else 2]
    decimals = np.array(result.decimals(exact) if result else exact, float)
    xy, labels = np.pad(decimals, ((0, 0), (0, 2 - exact.cols))), []
    for name, values, (x, y) in zip(cloud.names, exact.tolist(), xy, strict=True):
        parts = (_spelled(value, decimal, language) for value, decimal in zip(values, (x, y), strict=False))
        place = (", " if language == "en" else " ; ").join(parts)
        text = say("{name} ({place})", name=short_text(name, language, 20), place=place) if spells else name
        labels.append(Label(x, y, text, style.readable(style.group_colour(cloud.colour))))
    return xy, labels


def _map(
    title: str,
    clouds: Sequence[Cloud],
    result: PrincipalAxes | None,
    language: str,
    columns: Sequence[str] = (),
) -> "Scene":
    from factoscope.plot import style
    from factoscope.plot.scene import Dots, Key

    spells = sum(len(cloud.names) for cloud in clouds) <= _MOST_POINTS_SPELLED
    placed = [_placed(cloud, result, language, spells) for cloud in clouds]
    looks = [(style.group_colour(cloud.colour), style.group_shape(cloud.colour)) for cloud in clouds]
    dots = (
        Dots(xy, *look, radius=4.5 if cloud.passive else 3.2, hollow=cloud.passive, firm=True)
        for cloud, (xy, _), look in zip(clouds, placed, looks, strict=True)
    )
    points = np.vstack([xy for xy, _ in placed])
    reach = np.ptp(points, axis=0).max() or np.abs(points).max() or 1
    margins = reach * np.array([0.3, 0.15])
    frame = _frame(
        title, points.min(axis=0) - margins, points.max(axis=0) + margins, result, language, columns
    )
    keys = (
        Key(each.title, *look, each.passive) for each, look in zip(clouds, looks, strict=True) if each.title
    )
    return replace(
        frame,
        layers=(*frame.layers, *sorted(dots, key=lambda layer: not layer.hollow)),
        labels=tuple(label for _, labels in placed for label in labels),
        keys=tuple(keys) if len(clouds) > 1 else (),
    )


def _circle(title: str, variables: Cloud, result: PrincipalAxes, language: str) -> "Scene":
    from factoscope.plot import style
    from factoscope.plot.scene import Arrows, Lines

    xy, labels = _placed(variables, result, language, spells=True)
    frame = _frame(title, np.array([-1.9, -1.25]), np.array([1.9, 1.25]), result, language, ())
    turn = np.linspace(0, 2 * np.pi, 181)
    ring = Lines([np.column_stack([np.cos(turn), np.sin(turn)])], style.MUTED, 0.9)
    return replace(
        frame,
        layers=(*frame.layers, ring, Arrows(xy, style.BLUE)),
        labels=tuple(replace(label, place="outward") for label in labels),
    )


def _frame(
    title: str,
    low: np.ndarray,
    high: np.ndarray,
    result: PrincipalAxes | None,
    language: str,
    columns: Sequence[str],
) -> "Scene":
    from factoscope.plot import style
    from factoscope.plot.scene import Axis, Lines, Scene, segment

    titles = [*columns]
    for axis, value in enumerate(result.eigenvalues[: min(2, result.n_axes)] if result else []):
        assert result is not None
        decimal, share = map(float, result.decimals([value, result.inertia_shares[axis]]))
        spelled = f"= {_spelled(value, decimal, language)}".replace("= ≈", "≈ ")
        titles.append(say("Axis {axis}: λ {value} ({share:.1%})", axis=axis + 1, value=spelled, share=share))
    x, y = Axis(titles[0], (low[0], high[0])), Axis("".join(titles[1:2]) and titles[1], (low[1], high[1]))
    cross = Lines([segment(low[0], 0, high[0], 0), segment(0, low[1], 0, high[1])], style.FAINT, 0.9)
    size = (high - low) * min(np.array([440, 340]) / (high - low))
    return Scene(
        title, x, y if titles[1:] else replace(y, names=()), (cross,), equal=True, size=(size[0], size[1])
    )


def dendrogram(
    pairs: Sequence[tuple[int, int]], heights: Sequence[sp.Expr], names: Sequence[str], scale: str
) -> Drawing:
    """Points are numbered from 0, and then each merge takes the next number."""
    count = len(names)

    def branch(node: int) -> list[str]:
        if node < count:
            return [f"─ {names[node]}"]
        height = heights[node - count]
        (first, *above), (second, *below) = map(branch, pairs[node - count])
        return [
            f"┬ {value_text(height) if is_short(height) else f'≈ {height.n(5)}'}",
            f"├─{first}",
            *(f"│ {line}" for line in above),
            f"└─{second}",
            *(f"  {line}" for line in below),
        ]

    scene = partial(_tree, pairs, heights, names, scale)
    return Drawing("dendrogram", say("Dendrogram"), scene, branch(2 * count - 2))


def _tree(
    pairs: Sequence[tuple[int, int]],
    heights: Sequence[sp.Expr],
    names: Sequence[str],
    scale: str,
    language: str,
) -> "Scene":
    from factoscope.plot import style
    from factoscope.plot.scene import Axis, Label, Lines, Scene

    leaves = [[point] for point in range(len(names))]
    for left, right in pairs:
        leaves.append(leaves[left] + leaves[right])
    places = [float(leaves[-1].index(point)) for point in range(len(names))]
    levels, paths, labels = [0.0] * len(names) + [float(height) for height in heights], [], []
    for (left, right), height, level in zip(pairs, heights, levels[len(names) :], strict=True):
        places.append((places[left] + places[right]) / 2)
        xs = places[left], places[left], places[right], places[right]
        paths.append(np.column_stack([xs, (levels[left], level, level, levels[right])]))
        labels.append(Label(places[-1], level, _spelled(height, level, language), style.BLUE))
    return Scene(
        say("Dendrogram"),
        Axis("", (-0.6, len(names) - 0.4), tuple(names[leaf] for leaf in leaves[-1])),
        Axis(scale, (0, 1.12 * max(levels) or 1)),
        (Lines(paths, style.INK, 1.3),),
        tuple(reversed(labels)),
        size=(max(380, 16 * len(names)), 260),
    )
