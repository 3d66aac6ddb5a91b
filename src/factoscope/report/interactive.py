"""A map as JSON, from which the page's script redraws it on other axes, in other colours and at any zoom."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from factoscope.core.types import Floats, Integers
from factoscope.messages import say, translate
from factoscope.plot import planes, style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.density import MOST_DOTS, Density, dot_opacity, dot_radius
from factoscope.plot.maps import Map, Series
from factoscope.plot.scene import short_text, told_apart
from factoscope.report.svg import FONT
from factoscope.summary import label_text

MOST_AXES = 8
_SAMPLE, _STRAGGLERS, _EXTREMES = 1_500, 1_200, 300
_AXES_WITH_DENSITY = 5


def settings(language: str) -> dict[str, Any]:
    """What every map on the page shares."""
    words = {
        "contribution": say("Contribution (%)"),
        "found": say("Matches"),
        "coordinates": say("Coordinates"),
    }
    return {
        "language": language,
        "font": FONT,
        "words": {name: translate(word, language) for name, word in words.items()},
        "colours": {"ink": style.INK, "muted": style.MUTED, "faint": style.FAINT, "grid": style.GRID},
        "stops": style.shades(np.linspace(0, 1, 33), style.SEQUENTIAL).tolist(),
        "polygons": {name: corners.round(2).tolist() for name, corners in style.POLYGONS.items()},
        "limits": {
            "arrows": planes.MOST_ARROWS,
            "leadingArrows": planes.LEADING_ARROWS,
            "labels": planes.MOST_LABELS,
            "lateTier": planes.LATE_TIER,
            "fewRows": planes.FEW_ROWS,
            "rowLabels": planes.ROW_LABELS,
        },
    }


def describe_map(chart: Map, colourings: Sequence[Colouring | str], language: str) -> dict[str, Any]:
    kept = [shown_points(series) for series in chart.series]
    return {
        "title": label_text(chart.title, language),
        "titles": [label_text(title, language) for title in chart.axis_titles[:MOST_AXES]],
        "inertias": chart.inertias[:MOST_AXES].tolist(),
        "frame": chart.frame,
        "series": [
            _series(series, points, language) for series, points in zip(chart.series, kept, strict=True)
        ],
        "colourings": [
            {"kind": each} if isinstance(each, str) else _colouring(each, chart.series[0], kept[0], language)
            for each in colourings
        ],
    }


def shown_points(series: Series) -> Integers:
    """Every point; or of a crowd, a seeded sample, the first plane's stragglers, and the most extreme."""
    if len(series) <= MOST_DOTS:
        return np.arange(len(series))
    sample = np.random.default_rng(0).choice(len(series), _SAMPLE, replace=False)
    columns = series.coordinates[:, :MOST_AXES]
    plane = series.on([0, 1][: columns.shape[1]])
    apart = np.flatnonzero(Density.of(plane).stragglers)
    stragglers = apart[largest((plane[apart] ** 2).sum(axis=1), _STRAGGLERS)]
    squares = columns**2
    extremes = largest(squares @ (1 / np.maximum(squares.mean(axis=0), 1e-300)), _EXTREMES)
    return np.unique(np.concatenate([sample, stragglers, extremes, squares.argmax(axis=0)]))


def _rounded(values: Floats, digits: int) -> list[Any]:
    """To `digits` significant figures of the largest value. A gap becomes null."""
    known = np.isfinite(values)
    top = np.abs(values[known]).max(initial=0) or 1
    return np.where(known, values.round(digits - 1 - int(np.floor(np.log10(top)))), None).tolist()  # type: ignore[call-overload]


def _by_axis(table: Floats | None, digits: int) -> list[Any] | None:
    return None if table is None else [_rounded(column, digits) for column in table[:, :MOST_AXES].T]


def _series(whole: Series, points: Integers, language: str) -> dict[str, Any]:
    series = whole.take(points)
    names = series.index.tolist()
    full = [label_text(name, language) for name in names]
    short = [short_text(name, language) for name in told_apart(names)]
    return asdict(series.look) | {
        "title": short_text(series.title, language),
        "ink": style.readable(series.look.colour),
        "leading": planes.leading_labels(series.look),
        "names": full,
        "shortNames": {at: name for at, name in enumerate(short) if name != full[at]},
        "coordinates": _by_axis(series.coordinates, 4),
        "cos2": _by_axis(series.cos2, 3),
        "contributions": _by_axis(series.contributions, 4),
        "stretch": series.stretch,
        "radius": dot_radius(len(series)),
        "opacity": dot_opacity(len(series)),
        "densities": _densities(whole) if len(whole) > len(series) else {},
    }


def _densities(series: Series) -> dict[str, Any]:
    """All the points counted on a grid, for each plane of the first axes."""
    found = {}
    for first, second in combinations(range(min(series.coordinates.shape[1], _AXES_WITH_DENSITY)), 2):
        density = Density.of(series.on([first, second]))
        cells = np.column_stack([density.places, (density.opacities * 100).round().astype(int)])
        found[f"{first},{second}"] = {
            "corner": density.corner.tolist(),
            "step": float(density.step[0]),
            "cells": cells.tolist(),
        }
    return found


def _colouring(colouring: Colouring, series: Series, points: Integers, language: str) -> dict[str, Any]:
    title = short_text(colouring.title, language)
    if not isinstance(colouring, Grouping):
        scale, values = colouring.scale, colouring.values[points]
        # As distances from the lowest value, so that rounding spares a small spread on a large offset.
        return {
            "kind": "numbers",
            "title": title,
            "low": scale.low,
            "high": scale.high,
            "above": _rounded(values - scale.low, 6),
        }
    centres = colouring.centres(series.coordinates[:, :MOST_AXES], series.weights)
    keys = [
        {
            "text": short_text(key.text, language),
            "name": short_text(colouring.name(key), language),
            "colour": key.colour,
            "ink": style.readable(key.colour),
            "shape": key.shape,
            "centre": centre.tolist() if code < colouring.n_named and np.isfinite(centre).all() else None,
        }
        for code, (key, centre) in enumerate(zip(colouring.keys, centres, strict=True))
    ]
    return {"kind": "groups", "title": title, "codes": colouring.codes[points].tolist(), "keys": keys}
