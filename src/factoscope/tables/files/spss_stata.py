"""SPSS and Stata files, whose codes come with value labels."""

import io
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part
from factoscope.tables.files.read_options import Options, option

_SCALE = frozenset(range(11))


def open_labelled(origin: Origin, options: Options) -> Part:
    frame, value_labels = _read(origin, options)
    numeric, categorical = (
        match_columns(names, frame.columns) for names in (options.numeric, options.categorical)
    )
    notes = []
    for name, labels in value_labels.items():
        codes = frame[name].drop_nulls().unique().to_list()
        used = sorted(labels.keys() & codes)
        if name in numeric or not used:
            continue
        if name in categorical or frame[name].dtype == pl.String or _are_categories(codes, used):
            frame = frame.with_columns(_with_labels(frame[name], codes, labels))
        elif not _is_anchored_scale(codes, labels):
            note = say(
                "{column} is read as numbers, though some have labels ({labels}). If those stand for missing "
                "values, use {option}.",
                column=name,
                labels=listed((f"{_code(code)} = {labels[code]}" for code in used), 3),
                option=option("missing_values", _code(used[-1])),
            )
            notes.append(note)

    def read(columns: list[str], verbatim: Collection[str]) -> Iterator[Block]:
        yield Block(frame, np.arange(1, frame.height + 1), origin.name)

    # SPSS stores every number as a float.
    integers = frozenset(cells.name for cells in frame if cells.dtype.is_numeric() and (cells % 1 == 0).all())
    marks = Marks.given(options) or Marks()
    return Part(origin.name, dict(frame.schema), [read], marks, notes, integers=integers, typed=True)


def _are_categories(codes: list[Any], labelled: list[Any]) -> bool:
    """Whether every code has a label, but for a few forgotten ones. Anchors of a scale are no neighbours."""
    bare = set(codes).difference(labelled)
    return not bare or (bare <= _SCALE and len(bare) < len(labelled) and 1 in np.diff(labelled))


def _is_anchored_scale(codes: list[Any], labels: dict[Any, str]) -> bool:
    """Whether labels name the ends of a scale, with no code far from the others, as a missing one is."""
    ends = min(labels) <= min(codes) and max(codes) <= max(labels)
    return bool(ends and np.diff(sorted(codes)).max() <= 2)


def _read(origin: Origin, options: Options) -> tuple[pl.DataFrame, dict[str, dict[Any, str]]]:
    try:
        import pyreadstat
    except ImportError:
        raise DataError(f"Reading {origin.name} needs an extra: pip install 'factoscope[spss]'.") from None
    content = origin.start(-1)
    read = pyreadstat.read_sav if content.startswith(b"$FL") else pyreadstat.read_dta
    try:
        frame, details = read(io.BytesIO(content), encoding=options.encoding, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise origin.unreadable(error) from error
    missing = pl.Series(options.missing_values, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    frame = frame.with_columns(
        cells.set(cells.cast(pl.Float64).is_in(missing.to_list()), None)
        for cells in frame
        if len(missing) and cells.dtype.is_numeric()
    )
    return frame, details.variable_value_labels


def _with_labels(cells: pl.Series, codes: list[Any], labels: dict[Any, str]) -> pl.Series:
    """Levels in the order of their codes. Two codes that share a label stay apart."""
    if cells.dtype.is_numeric():
        # A step that nobody chose keeps its place on the scale.
        codes = list({*codes, *(code for code in labels if code in _SCALE and code < max(codes))})
    names = {code: labels.get(code) or _code(code) for code in sorted(codes) if code != ""}
    counts = Counter(names.values())
    names = {code: name if counts[name] == 1 else f"{name} ({_code(code)})" for code, name in names.items()}
    return cells.replace_strict(names, default=None, return_dtype=pl.Enum(names.values())) if names else cells


def _code(code: object) -> str:
    return str(code).removesuffix(".0")
