"""A map as JSON, from which the page's script redraws it on other axes, in other colours and at any zoom."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from factoscope.core.types import Floats, Integers
from factoscope.messages import say, translate
from factoscope.plot import density, outlines, point_names, style
from factoscope.plot.charts import largest
from factoscope.plot.colouring import Colouring, Grouping
from factoscope.plot.density import MOST_DOTS, Bins, Density, dot_opacity, dot_radius
from factoscope.plot.label_placement import RULES
from factoscope.plot.maps import Map, Series, View
from factoscope.plot.scene import partly_named, short_text, told_apart
from factoscope.report.svg import FONT
from factoscope.summary import label_text

MOST_AXES = 8
_SAMPLE = 3_000
_STRAGGLERS = 8_000  # shared among the planes
_EXTREMES = 30  # of each plane
_MOST_OUTLINED = 20_000  # rows of a group, taken at even steps

# The script fills in what stands between braces.
_WORDS = {
    "contribution": say("Contribution (%)"),
    "found": say("Matches"),
    "notFound": say("No match."),
    "partlySearched": say(
        "This page holds only {held} of the {total} rows, and search cannot reach the others.",
        held="{held}",
        total="{total}",
    ),
    "groupSize": say("{group} (rows: {count})", group="{group}", count="{count}"),
    "sampled": say("The dots are a sample of the {total} rows.", total="{total}"),
    "coordinates": say("Coordinates"),
    "named": partly_named("{kind}", "{shown}", "{total}"),
    "density": density.density_text("{share}"),
}


class LiveMaps:
    """A page's maps. What several of them hold, such as the rows, is written once, and cited by its number.

    `sampled_from` is the number of rows in the table, if the maps have only some.
    """

    def __init__(self, language: str, sampled_from: int | None) -> None:
        self._language, self._sampled_from = language, sampled_from
        self._store: list[dict[str, object]] = []
        self._clouds: list[tuple[Series, Integers, int]] = []

    def shared(self) -> dict[str, object]:
        return {
            "language": self._language,
            "font": FONT,
            "words": {name: translate(word, self._language) for name, word in _WORDS.items()},
            "colours": {"ink": style.INK, "muted": style.MUTED, "faint": style.FAINT, "grid": style.GRID},
            "stops": style.shades(np.linspace(0, 1, 33), style.SEQUENTIAL).tolist(),
            "polygons": {name: corners.round(2).tolist() for name, corners in style.POLYGONS.items()},
            "limits": {
                "arrows": point_names.MOST_ARROWS,
                "leadingArrows": point_names.LEADING_ARROWS,
                "labels": point_names.MOST_LABELS,
                "lateTier": point_names.LATE_TIER,
                "fewRows": point_names.FEW_ROWS,
                "rowLabels": point_names.ROW_LABELS,
            },
            "labelRules": asdict(RULES),
            "shade": {"cells": density.CELLS_ACROSS, "contrast": density.CONTRAST},
            "store": self._store,
        }

    def describe(self, chart: Map, colourings: Sequence[Colouring | str]) -> dict[str, object]:
        """The first of `colourings` is the map's own, if it has outlines."""
        language, subject = self._language, chart.series[0]
        points, outline = self._cloud(subject)[0], None
        if chart.outline and isinstance(groups := colourings[0], Grouping):
            name = translate(outlines.outline_name(chart.outline, View.level), language)
            outline = {"name": name, "planes": _outlines(chart.outline, subject, groups)}
        return {
            "title": label_text(chart.title, language),
            "titles": [label_text(title, language) for title in chart.axis_titles[:MOST_AXES]],
            "inertias": chart.inertias[:MOST_AXES].tolist(),
            "frame": chart.frame,
            "series": [self._series(series) for series in chart.series],
            "colourings": [
                self._stored(
                    {"kind": each} if isinstance(each, str) else _colouring(each, subject, points, language)
                )
                for each in colourings
            ],
            "outline": outline,
        }

    def _stored(self, value: dict[str, Any]) -> int:
        if value not in self._store:
            self._store.append(value)
        return self._store.index(value)

    def _series(self, series: Series) -> dict[str, object]:
        return asdict(series.look) | {
            "title": short_text(series.title, self._language),
            "ink": style.readable(series.look.colour),
            "leading": point_names.leading_labels(series.look),
            "stretch": series.stretch,
            "total": (series.look.crowd and not series.look.supplementary and self._sampled_from)
            or len(series),
            "radius": dot_radius(len(series)),
            "opacity": dot_opacity(len(series)),
            "cloud": self._cloud(series)[1],
        }

    def _cloud(self, whole: Series) -> tuple[Integers, int]:
        """Which points the page holds, and where in the store."""
        for known, points, number in self._clouds:
            if known.index.equals(whole.index) and np.array_equal(known.coordinates, whole.coordinates):
                return points, number
        points, crowd = _thinned(whole) if len(whole) > MOST_DOTS else (np.arange(len(whole)), None)
        series = whole.take(points)
        names = series.index.tolist()
        full = [label_text(name, self._language) for name in names]
        short = [short_text(name, self._language) for name in told_apart(names)]
        tables = {
            "coordinates": series.coordinates,
            "cos2": series.cos2,
            "contributions": series.contributions,
        }
        cloud = {
            "names": full,
            "shortNames": {at: name for at, name in enumerate(short) if name != full[at]},
            "thinned": crowd,
        } | {
            name: None if table is None else [*map(_packed, table[:, :MOST_AXES].T)]
            for name, table in tables.items()
        }
        self._clouds.append((whole, points, self._stored(cloud)))
        return self._clouds[-1][1:]


def _planes(series: Series) -> dict[str, list[int]]:
    count = min(series.coordinates.shape[1], MOST_AXES)
    return {",".join(map(str, plane)): list(plane) for plane in combinations(range(count), min(count, 2))}


def _thinned(series: Series) -> tuple[Integers, dict[str, object]]:
    """Of a crowd, a seeded sample; and for each plane, the density, the stragglers and the extremes."""
    planes, columns = _planes(series), np.ascontiguousarray(series.coordinates[:, :MOST_AXES].T)
    bins, flat = [*map(Bins.of, columns)], Bins.of(np.zeros(len(series)))
    ends = np.column_stack([columns.argmin(axis=1), columns.argmax(axis=1)])
    squares = np.square(columns, dtype=np.float32)
    most = min(density.MOST_STRAGGLERS, _STRAGGLERS // len(planes))
    shades, dots = {}, {}
    for name, plane in planes.items():
        found = Density.of(bins[plane[0]], bins[plane[1]] if len(plane) == 2 else flat, most)
        farthest = largest(squares[plane].sum(axis=0), _EXTREMES)
        dots[name] = np.unique(np.concatenate([np.flatnonzero(found.stragglers), farthest, *ends[plane]]))
        shades[name] = {
            "lower": (found.lower * series.stretch).tolist(),
            "upper": (found.upper * series.stretch).tolist(),
            "peak": found.peak,
            "depths": _packed((255 * found.depths).round(), "u1"),
        }
    sample = np.random.default_rng(0).choice(len(series), _SAMPLE, replace=False)
    points = np.unique(np.concatenate([sample, *dots.values()]))
    for name, own in dots.items():
        shades[name]["dots"] = points.searchsorted(own).tolist()
    return points, {"sample": points.searchsorted(sample).tolist(), "planes": shades}


def _packed(values: np.ndarray, kind: str = "<f4") -> str:
    """Half as long as decimals, and a small value keeps its digits beside a large one."""
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _outlines(outline: str, series: Series, groups: Grouping) -> dict[str, list[str | None]]:
    """On each plane, each group's outline as x, y, x, y, …"""
    weights = np.ones(len(series)) if series.weights is None else series.weights
    members = [np.flatnonzero(groups.codes == code) for code in range(groups.n_named)]
    members = [own[:: 1 + len(own) // _MOST_OUTLINED] for own in members]
    clouds = [(series.coordinates[own], weights[own]) for own in members]

    def path(xy: Floats, weights: Floats) -> str | None:
        found = outlines.OUTLINES[outline](xy, weights, View.level)
        return None if found is None else _packed(found)

    return {
        name: [path(coordinates[:, plane], own) for coordinates, own in clouds]
        for name, plane in _planes(series).items()
        if len(plane) == 2
    }


def _colouring(colouring: Colouring, series: Series, points: Integers, language: str) -> dict[str, object]:
    title = short_text(colouring.title, language)
    if not isinstance(colouring, Grouping):
        low, high = colouring.scale.low, colouring.scale.high
        # A small spread on a large offset, as of dates, would be lost in single precision.
        offset = low if abs(low) > 10 * (high - low) else 0
        values = _packed(colouring.values[points] - offset)
        return {
            "kind": "numbers",
            "title": title,
            "low": low,
            "high": high,
            "offset": offset,
            "values": values,
        }
    centres = colouring.centres(series.coordinates[:, :MOST_AXES], series.weights)
    sizes = np.bincount(colouring.codes, minlength=len(colouring.keys))
    keys = [
        {
            "text": short_text(key.text, language),
            "fullText": label_text(key.text, language),
            "name": short_text(colouring.name(key), language),
            "size": int(size),
            "colour": key.colour,
            "ink": style.readable(key.colour),
            "shape": key.shape,
            "centre": centre.tolist() if code < colouring.n_named and np.isfinite(centre).all() else None,
        }
        for code, (key, centre, size) in enumerate(zip(colouring.keys, centres, sizes, strict=True))
    ]
    found: dict[str, object] = {
        "kind": "groups",
        "title": title,
        "codes": _packed(colouring.codes[points], "u1"),
        "keys": keys,
    }
    if colouring.pooled is not None:
        # The smallest groups share a colour, but each keeps its name, to be shown and to be found.
        own = colouring.pooled.iloc[points][colouring.codes[points] == colouring.n_named]
        places = np.flatnonzero(colouring.codes[points] == colouring.n_named).tolist()
        found["pooled"] = dict(zip(places, (label_text(each, language) for each in own), strict=True))
    return found
