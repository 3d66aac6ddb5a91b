"""Fitted state as JSON and arrays. Anything but a plain value is an object with one key: its tag."""

import datetime
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.messages import Message, catalogue, say
from factoscope.model.estimator import Estimator, Layer
from factoscope.registry import METHODS
from factoscope.storage.migrations import migrated

# Values that are written as text: their type, and the way back. A subclass comes before its base.
_SPELLED: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "decimal": (Decimal, Decimal),
    "timestamp": (datetime.datetime, pd.Timestamp),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, pd.Timedelta),
}


class Encoder:
    """Collects the arrays that it meets, and writes their numbers in their place."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, Message):
            return self._tagged("message", str(value), value.template, value.fields)
        if (
            value is None
            or isinstance(value, bool | int | str)
            or (isinstance(value, float) and math.isfinite(value))
        ):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        for tag, (kind, _) in _SPELLED.items():
            if isinstance(value, kind):
                return {tag: [str(value)]}
        return self._container(value) or self._table(value) or self._object(value)

    def _tagged(self, tag: str, *parts: Any) -> dict[str, list[Any]]:
        return {tag: [self.encode(part) for part in parts]}

    def _container(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return self._tagged("tuple", *value)
        if isinstance(value, range | set | frozenset):
            return self.encode(list(value))
        if isinstance(value, Mapping) and all(type(key) is str for key in value):
            return {"fields": [self._fields(value)]}
        if isinstance(value, Mapping):
            return self._tagged("mapping", list(value), list(value.values()))
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self.arrays.append(value)
            return {"array": [len(self.arrays) - 1]}
        if isinstance(value, np.ndarray):
            return self._tagged("objects", list(value.shape), value.ravel().tolist())
        return None

    def _table(self, value: Any) -> Any:
        if isinstance(value, pd.RangeIndex):
            return self._tagged("range", value.start, value.stop, value.step, value.name)
        if isinstance(value, pd.Index):
            return self._tagged("index", value.tolist(), list(value.names))
        if isinstance(value, pd.Series):
            plain = isinstance(value.dtype, np.dtype) and value.dtype.kind in "biuf"
            return self._tagged(
                "series", value.to_numpy() if plain else value.tolist(), value.index, value.name
            )
        if isinstance(value, pd.DataFrame) and (value.dtypes == np.float64).all():
            return self._tagged("matrix", value.to_numpy(float), value.index, value.columns)
        if isinstance(value, pd.DataFrame):
            columns = [column.reset_index(drop=True) for _, column in value.items()]
            return self._tagged("frame", columns, value.index, value.columns)
        if isinstance(value, pd.Interval):
            return self._tagged("interval", value.left, value.right, value.closed)
        if isinstance(value, pd.Period):
            return self._tagged("period", str(value), value.freqstr)
        return None

    def _fields(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value) for name, value in values.items()}

    def _object(self, value: Any) -> Any:
        kind = type(value)
        if not isinstance(value, Estimator):
            raise DataError(
                say(
                    "A model file cannot hold a {name}. It takes factoscope's own estimators, with labels "
                    "and options that are text, numbers or dates.",
                    name=kind.__name__,
                )
            )
        if kind.__name__ not in METHODS or value.like(METHODS[kind.__name__].load()) is not kind:
            raise DataError(
                say(
                    "A model file cannot hold a {name} yet. Pass its class to fs.register.",
                    name=kind.__name__,
                )
            )
        state = self.encode(value.to_state() if value.is_fitted() else None)
        return {"estimator": [kind.__name__, self._fields(value.parameters()), state]}


class Decoder:
    """Builds only the methods of the registry, so a file can never run code."""

    def __init__(self, read_array: Callable[[int], np.ndarray], version: int, layer: Layer) -> None:
        self._version, self._layer = version, layer
        self._builders: dict[str, Callable[..., Any]] = {
            tag: parse for tag, (_, parse) in _SPELLED.items()
        } | {
            "array": read_array,
            "message": _message,
            "tuple": lambda *items: items,
            "mapping": lambda keys, values: dict(zip(keys, values, strict=True)),
            "objects": lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
            "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
            "index": _index,
            "series": lambda values, index, name: pd.Series(values, index, name=name),
            "matrix": pd.DataFrame,
            "frame": lambda columns, index, names: (
                pd.DataFrame(dict(enumerate(columns))).set_axis(index).set_axis(names, axis=1)
            ),
            "interval": pd.Interval,
            "period": pd.Period,
        }

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, parts),) = value.items()
        if tag in ("fields", "record"):  # version 1 gave each record a name before its fields
            return {name: self.decode(item) for name, item in parts[-1].items()}
        if tag != "estimator":
            return self._builders[tag](*self.decode(parts))
        name, parameters, state = parts[0], self.decode({"fields": [parts[1]]}), self.decode(parts[2])
        if name not in METHODS:
            raise DataError(
                say(
                    "The file holds a {name!r}, a method that is not known here. If it is your own, pass "
                    "its class to fs.register first. Otherwise, upgrade factoscope.",
                    name=name,
                )
            )
        state = state and migrated(self._version, name, parameters, state)
        return self._layer(METHODS[name].load()).from_state(parameters, state)


def _message(text: str, template: str, fields: dict[str, Any]) -> str:
    """A note whose wording has since changed stays as it was written."""
    return Message(template, fields) if template in catalogue("fr") else text


def _index(labels: list[Any], names: list[Any]) -> pd.Index:
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(labels, names=names)
    return pd.Index(labels, name=names[0], tupleize_cols=False)
