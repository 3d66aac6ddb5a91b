"""From what a user asks to colour by, to groups or to a scale of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factoscope.aliases import Label
from factoscope.core.types import Flags, Floats, Integers
from factoscope.errors import DataError
from factoscope.interpret.observations import MOST_GROUPS
from factoscope.messages import say
from factoscope.plot import style
from factoscope.plot.scene import Key, Scale
from factoscope.tables.layout import MISSING

_MOST_CODES = 10  # whole numbers with no more values than this stand for groups


@dataclass(frozen=True)
class Grouping:
    """Each point's group, as a position in `keys`. The first `n_named` are real groups, not leftovers."""

    title: Label
    codes: Integers
    keys: tuple[Key, ...]
    n_named: int
    pooled: pd.Series | None = None  # each point's own value, if the smallest groups share a key

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, kept: Flags | Integers) -> "Grouping":
        return replace(
            self, codes=self.codes[kept], pooled=None if self.pooled is None else self.pooled.iloc[kept]
        )

    def colours(self) -> np.ndarray:
        return np.array([key.colour for key in self.keys], object)[self.codes]

    def centres(self, coordinates: Floats, weights: Floats | None) -> Floats:
        """Each group's mean position; NaN for one that has no weight."""
        weights = np.ones(len(coordinates)) if weights is None else weights
        *sums, totals = (
            np.bincount(self.codes, weights * each, len(self.keys)) for each in (*coordinates.T, 1)
        )
        return np.column_stack(sums) / np.where(totals > 0, totals, np.nan)[:, None]

    def name(self, key: Key) -> object:
        """A bare number, or True, does not say what it is a value of."""
        return key.text if isinstance(key.text, str) or self.title == "" else (self.title, key.text)


@dataclass(frozen=True)
class Shading:
    """Each point's value on a colour bar."""

    values: Floats
    scale: Scale

    def __len__(self) -> int:
        return len(self.values)

    def take(self, kept: Flags | Integers) -> "Shading":
        return replace(self, values=self.values[kept])

    @property
    def title(self) -> object:
        return self.scale.title

    def colours(self, values: Floats | None = None) -> np.ndarray:
        values, scale = self.values if values is None else values, self.scale
        return style.shades((values - scale.low) / (scale.high - scale.low), scale.stops)


Colouring = Grouping | Shading


def colouring_of(values: pd.Series) -> Colouring:
    """Numbers shade, and anything else groups. The title is the name of `values`."""
    title = "" if values.name is None else values.name
    kind = values.dtype.kind
    if kind == "f" or (kind in "iu" and values.nunique() > _MOST_CODES):
        return shading(title, values.to_numpy(float, na_value=np.nan))
    return grouping(title, values)


def shading(title: Label, values: Floats) -> Shading:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    if high - low <= 1e-9 * abs(high):
        low, high = low - max(abs(high), 1) / 10, high + max(abs(high), 1) / 10
    return Shading(values, Scale(title, low, high, style.SEQUENTIAL))


def grouping(title: Label, values: object, sort: bool = True) -> Grouping:
    """Past `MOST_GROUPS`, the smallest groups share one grey."""
    codes, levels = pd.factorize(pd.Series(values), sort=sort)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    named = np.sort(np.argsort(-counts, kind="stable")[:MOST_GROUPS])
    keys = [
        Key(level, style.group_colour(number), style.group_shape(number))
        for number, level in enumerate(levels[named].tolist())
    ]
    targets = np.full(len(levels) + 1, len(keys))
    targets[named] = np.arange(len(named))
    if len(named) < len(levels):
        keys.append(Key(say("{count:,} smaller groups", count=len(levels) - len(named)), style.FAINT))
    if (codes < 0).any():
        targets[-1] = len(keys)
        keys.append(Key(MISSING, style.FAINT, "square"))
    return Grouping(
        title,
        targets[codes],
        tuple(keys),
        len(named),
        pd.Series(values) if len(named) < len(levels) else None,
    )


def values_for(index: pd.Index, given: Any, option: str = "color") -> pd.Series:
    """One of the `given` values for each point: by label where labels tell, and otherwise in order."""
    labelled = isinstance(given, pd.Series | Mapping)
    if np.ndim(given) != 1 and not labelled:
        raise DataError(f"{option} must be one value for each point, or a name such as that of a column.")
    if not labelled and hasattr(given, "to_pandas"):
        given = given.to_pandas()
    values = pd.Series(given)
    if labelled and not values.index.equals(index):
        own, wanted = values.index.to_flat_index(), index.to_flat_index()
        if own.is_unique and wanted.isin(own).all():
            return values.iloc[own.get_indexer(wanted)]
        if own[kept := own.isin(wanted)].equals(wanted):
            return values[kept]
        if isinstance(index, pd.MultiIndex) and own.is_unique and index.get_level_values(0).isin(own).all():
            return values.iloc[own.get_indexer(index.get_level_values(0))]
    if len(values) != len(index):
        raise DataError(
            f"{option} has {len(values):,} values for {len(index):,} points. Give one for each point, "
            "or pass the table as data= and name its column."
        )
    return values
