"""Columns of plainly written numbers, which need none of the reader's tolerance and so none of its cost."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from factoscope.tables.files.header import Header
from factoscope.tables.files.numerals import MISSING, Marks, factorize, grouping_signs


@dataclass(frozen=True)
class PlainColumns:
    """`missing` holds the words for a missing value that were seen among them."""

    names: frozenset[str]
    integers: frozenset[str]
    decimal: str
    missing: frozenset[str]


def find_plain(header: Header, marks: Marks, separator: str | None = None) -> PlainColumns:
    """The columns that start with bare numbers. Leading zeros and sixteen digits are signs of a code."""
    body, names = header.body, np.array(header.names, dtype=object)
    decimal = marks.decimal or "."
    distinct, which = factorize(pl.Series(body.text.ravel().tolist(), dtype=pl.String))

    def matches(pattern: str) -> np.ndarray:
        return distinct.str.contains(pattern).to_numpy()[which].reshape(body.text.shape)

    whole = matches(r"^[-+]?(0|[1-9][0-9]{0,14})$")
    bare = whole | matches(rf"^[-+]?[0-9]*([{decimal}][0-9]+([eE][-+]?[0-9]+)?|[0-9][eE][-+]?[0-9]+)$")
    plain = (bare | body.missing).all(axis=0) & bare.any(axis=0)
    if marks.decimal is None and separator != ",":
        plain &= ~(body.numbers & (body.point != body.comma)).any(axis=0)
    if not marks.settled:
        padded, short = (matches(sign).any(axis=0) for sign in grouping_signs(decimal))
        plain &= ~(padded & short & (np.isnan(body.point) == np.isnan(body.comma)).all(axis=0))
    if decimal == separator:
        plain[:] = False
    integers = whole.sum(axis=0) > 0.6 * body.numbers.sum(axis=0)
    words = frozenset(body.text[body.missing & body.filled & plain])
    return PlainColumns(
        frozenset(names[plain[: len(names)]]), frozenset(names[integers[: len(names)]]), decimal, words
    )


def text_schema(names: list[str], numeric: Collection[str]) -> dict[str, pl.DataType]:
    number, text = pl.Float64(), pl.String()
    return {name: number if name in numeric else text for name in names}


def cast_plain(frame: pl.DataFrame, plain: PlainColumns) -> pl.DataFrame:
    """Turn the plain columns of a block of text into numbers, save those that hold anything else there."""
    names = [name for name in frame.columns if name in plain.names]
    if not names or not frame.height:
        return frame
    # Stacked, the columns cost a few calls, however many they are.
    cells = pl.concat([frame[name] for name in names], rechunk=True)
    digits = cells.str.replace_many([",", "."], [".", "?"]) if plain.decimal == "," else cells
    values = digits.cast(pl.Float64, strict=False)
    failed = (values.is_null() & cells.is_not_null()).arg_true()
    missing = cells.gather(failed).str.to_lowercase().is_in(MISSING)
    # NaN, not null, so that a row of NA is not taken for an empty row.
    values = values.scatter(failed.filter(missing), np.nan)
    kept = set(failed.filter(~missing) // frame.height)
    height = frame.height
    return frame.with_columns(
        values.slice(j * height, height).alias(name) for j, name in enumerate(names) if j not in kept
    )
