"""From a public function's arguments to a drawn figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from factoscope.aliases import Label
from factoscope.errors import DataError, require_choice
from factoscope.interpret.observations import Observations
from factoscope.messages import LANGUAGES
from factoscope.model.interface import Model, require_model
from factoscope.model.ordination import Ordination
from factoscope.plot import cluster_charts
from factoscope.plot.colouring import values_for
from factoscope.plot.figure_options import AxisNumbers, Colour, MapOptions
from factoscope.plot.maps import Map, View
from factoscope.plot.planes import plane_scenes
from factoscope.plot.point_sizes import WEIGHTS
from factoscope.plot.scene import Scene
from factoscope.plot.trajectories import Ordering

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MEASURES = {"cos2": "cos2", "cos²": "cos2", "contribution": "contribution"}
_MEASURES |= dict.fromkeys(("contributions", "contrib"), "contribution")


def analysis_of(model: Model) -> Ordination:
    """The model itself, or the analysis under a clustering."""
    return require_model(model, "A figure").ordination()


def show(scenes: Sequence[Scene], ax: Axes | None, language: str, title: str | None = None) -> Figure:
    # Imported here because the report shares this package, and must not wait for matplotlib.
    from factoscope.plot.matplotlib_figure import draw

    require_choice("language", language, LANGUAGES)
    if ax is not None and len(scenes) > 1:
        raise DataError("panels=True draws a figure of its own. Leave out ax.")
    return draw([scene if title is None else replace(scene, title=title) for scene in scenes], ax, language)


def show_map(
    chart: Map,
    axes: AxisNumbers,
    color: Colour,
    ax: Axes | None,
    language: str,
    options: MapOptions,
    seen: Observations | None = None,
) -> Figure:
    if isinstance(color, str):
        color = _named_colouring(color, chart, seen)
    elif color is not None and seen is not None:
        color = _for_cloud(seen, color)
    view = view_of(axes, color, options)
    view = replace(view, size=_amounts(view.size, seen), join=_order(view.join, chart, seen))
    return show(plane_scenes(chart, view), ax, language)


def _for_cloud(seen: Observations, given: Any) -> Any:
    """Values that were given for each row of the table, for the cloud's rows alone."""
    if isinstance(seen.positions, np.ndarray) and np.shape(given) == (seen.frame.n_rows,):
        return values_for(seen.frame.labels, given).iloc[seen.positions].set_axis(seen.rows.index)
    return given


def _has_column(seen: Observations | None, name: Label) -> bool:
    return isinstance(name, str) and seen is not None and seen.table is not None and name in seen.frame.names


def _amounts(size: object, seen: Observations | None) -> object:
    """A column wins over the words "weight" and "mass", as it does over the names of colours."""
    if seen is not None and _has_column(seen, size):
        return seen.column(size, "size")
    if isinstance(size, str) and size not in WEIGHTS:
        advice = " For a column, pass the table that holds it as data=." if seen else ""
        raise DataError(f"size={size!r} is neither 'weight' nor 'mass'.{advice}")
    return size if seen is None or isinstance(size, str) else _for_cloud(seen, size)


def _order(join: object, chart: Map, seen: Observations | None) -> object:
    """A column orders the rows, unless the map shows its categories."""
    if seen is None or not _has_column(seen, join):
        return join
    if any(join in series.variables() for series in chart.series[1:]):
        return join
    return Ordering(seen.column(join, "join"))


def view_of(axes: AxisNumbers, color: Colour, options: MapOptions) -> View:
    known = [option.name for option in fields(View)][2:]
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"Unknown option {unknown[0]!r}. The options of a map are {', '.join(known)}.")
    return View(axes, color, **options)


def _named_colouring(name: str, chart: Map, seen: Observations | None) -> object:
    has_table = seen is not None and seen.table is not None
    if seen is not None and has_table and name in seen.frame.names:
        return seen.column(name)
    if name in _MEASURES:
        return _MEASURES[name]
    if name == "group" and chart.color is not None:
        return None
    if name in ("cluster", "clusters") and seen is not None and seen.clusters is not None:
        return cluster_charts.cluster_colours(seen)
    if is_colour(name):
        return one_colour(name)
    if seen is not None and has_table:
        return seen.column(name)
    advice = f" For a column, pass data=table too, or color=table[{name!r}]." if seen else ""
    raise DataError(f"color={name!r} is neither a colour nor 'cos2' or 'contribution'.{advice}")


def is_colour(name: Label) -> bool:
    from matplotlib.colors import is_color_like

    return is_color_like(name)


def one_colour(color: Any) -> str | None:
    from matplotlib.colors import to_hex

    if color is not None and not is_colour(color):
        raise DataError(f"This figure takes one colour, such as 'teal' or '#0072b2', not {color!r}.")
    return None if color is None else to_hex(color)


def refuse_colour(color: Any, own: str) -> None:
    if color is not None and not (isinstance(color, str) and color == own):
        raise DataError(f"This figure is always coloured by {own}. Leave out color.")
