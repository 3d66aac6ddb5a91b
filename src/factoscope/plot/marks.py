"""The layers that draw a series' points: dots, arrows, or a density."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from factoscope.core.types import Flags, Floats
from factoscope.plot import style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.density import MOST_DOTS, Bins, Density, dot_opacity, dot_radius
from factoscope.plot.maps import Series
from factoscope.plot.point_names import FEW_ROWS, LEADING_ARROWS, MOST_ARROWS, MOST_LABELS
from factoscope.plot.scene import Arrows, Dots, Key, Layer


def marks(
    series: Series,
    xy: Floats,
    importance: Floats,
    colouring: Colouring | None,
    kept: Flags,
    faint: bool = False,
) -> tuple[list[Layer], list[Key]]:
    """The layers of the `kept` points, and the keys to their density if they are drawn as one."""
    look, count, points = series.look, len(series), np.flatnonzero(kept)
    colour, shape = style.FAINT if faint else look.colour, look.shape
    under: list[Layer] = []
    over: list[Layer] = []
    keys = []
    if shape == "arrow" and len(points):
        most = MOST_ARROWS if count <= MOST_ARROWS else LEADING_ARROWS
        drawn = np.sort(points[largest(importance[points], most)])
        colours = colouring.take(drawn).colours() if colouring else colour
        over.append(Arrows(xy[drawn], colours, look.supplementary))
        points, shape = np.setdiff1d(points, drawn), "circle"
    crowding = len(points)
    if crowding > MOST_DOTS:
        density = Density.of(Bins.of(xy[points, 0]), Bins.of(xy[points, 1]))
        under.append(density.raster(colour, colouring and colouring.take(points)))
        keys, points = density.keys(style.INK if colouring else colour), points[density.stragglers]
    firm = not (faint or over) and count <= (FEW_ROWS if look.crowd else MOST_LABELS)
    radius, opacity = (3.0, 1.0) if firm else (dot_radius(crowding), dot_opacity(crowding))
    dots = Dots(xy[points], colour, shape, radius, opacity * (0.6 if faint else 1), look.supplementary, firm)
    if series.radii is not None:
        # Small markers show through large ones.
        dots = replace(dots, radius=series.radii[points], opacity=min(dots.opacity, 0.7))
    return [*under, *_coloured(dots, colouring and colouring.take(points)), *over], keys


def _coloured(dots: Dots, colouring: Colouring | None) -> Iterator[Dots]:
    if isinstance(colouring, Grouping):
        # The largest groups go underneath.
        for code in np.argsort(-np.bincount(colouring.codes), kind="stable"):
            if (members := colouring.codes == code).any():
                key = colouring.keys[code]
                radius = dots.radius[members] if isinstance(dots.radius, np.ndarray) else dots.radius
                yield replace(dots, xy=dots.xy[members], colours=key.colour, shape=key.shape, radius=radius)
    elif len(dots.xy):
        yield replace(dots, colours=colouring.colours()) if colouring else dots
