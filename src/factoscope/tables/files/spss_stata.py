"""SPSS and Stata files, whose codes come with value labels."""

import io
import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.byte_streams import Origin
from factoscope.tables.files.numerals import Marks
from factoscope.tables.files.parts import Block, Part
from factoscope.tables.files.read_options import Options, option

if TYPE_CHECKING:
    from pyreadstat import metadata_container

_SCALE = frozenset(range(11))
# Stata counts these periods from 1960. By format: how many make a year, and how long one lasts.
_PERIODS = {"m": (12, 1, "mo"), "q": (4, 3, "mo"), "h": (2, 6, "mo"), "w": (52, 7, "d")}


def open_labelled(origin: Origin, options: Options) -> Part:
    frame, details, weight = _read(origin, options)
    options = options.matched(frame.columns)
    numeric, categorical, notes = options.numeric, options.categorical, []
    for name, stated in details.variable_value_labels.items():
        cells, missing = frame[name], options.missing_in(name)
        spans = cast(list[dict[str, Any]], details.missing_ranges.get(name, []))
        # A code for a gap is no step of the scale. Stata's are letters, as in .a.
        labels = {
            code: text
            for code, text in stated.items()
            if isinstance(code, str) == (cells.dtype == pl.String)
            and not any(span["lo"] <= code <= span["hi"] for span in spans)
            and _code(code) not in missing
            and text not in missing
        }
        if not (cells.dtype.is_numeric() or cells.dtype == pl.String):
            continue
        gaps = [*missing, *(_code(code) for code, text in stated.items() if text in missing)]
        frame = frame.with_columns(cells.set(cells.cast(pl.String).str.strip_suffix(".0").is_in(gaps), None))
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
    texts = {name: text for name, text in details.column_names_to_labels.items() if text and text != name}
    marks = Marks.given(options) or Marks()
    return Part(
        origin.name,
        dict(frame.schema),
        [read],
        marks,
        notes,
        integers=integers,
        typed=True,
        column_labels=texts,
        weight=weight,
    )


def _are_categories(codes: list[Any], labelled: list[Any]) -> bool:
    """Whether every code has a label, but for a few forgotten ones. Anchors of a scale are no neighbours."""
    bare = set(codes).difference(labelled)
    return not bare or (bare <= _SCALE and len(bare) < len(labelled) and 1 in np.diff(labelled))


def _is_anchored_scale(codes: list[Any], labels: dict[Any, str]) -> bool:
    """Whether labels name the ends of a scale, with no code far from the others, as a missing one is."""
    ends = min(labels) <= min(codes) and max(codes) <= max(labels)
    return bool(ends and np.diff(sorted(codes)).max() <= 2)


def _read(origin: Origin, options: Options) -> tuple[pl.DataFrame, "metadata_container", str | None]:
    """The rows, what the file says of its variables, and the one that weights the rows."""
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            say("Reading {name} needs an extra: pip install 'factoscope[spss]'.", name=origin.name)
        ) from None
    content = origin.start(-1)
    is_spss = content.startswith(b"$FL")
    read = partial(pyreadstat.read_sav if is_spss else pyreadstat.read_dta, encoding=options.encoding)
    try:
        frame = read(io.BytesIO(content), output_format="polars")[0]
        # The declared codes for gaps are told only by a reading that would keep them as values.
        details = read(io.BytesIO(content), metadataonly=True, user_missing=True, output_format="dict")[1]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise origin.unreadable(error) from error
    numbers = [name for name, kind in details.readstat_variable_types.items() if kind != "string"]
    dates = (
        _dates(name, details.original_variable_types[name] or "")
        for name in numbers
        if frame[name].dtype.is_numeric()
    )
    frame = frame.with_columns(expression for expression in dates if expression is not None)
    weight = numbers[rank] if is_spss and (rank := _weight_rank(content)) is not None else None
    if weight is not None:
        # As in SPSS, a row whose weight is missing or negative counts for nothing.
        frame = frame.with_columns(pl.col(weight).fill_null(0).clip(0))
    return frame, details, weight


def _dates(name: str, form: str) -> pl.Expr | None:
    """The dates that pyreadstat leaves as numbers: months, quarters and weeks, each by its first day."""
    count = pl.col(name).cast(pl.Int64, strict=False)
    if re.match("MOYR|QYR|WKYR", form):
        return (pl.datetime(1582, 10, 14) + pl.duration(seconds=count)).alias(name)
    unit = found[1].lower() if (found := re.match(r"%-?t?([mqhwdcC])", form)) else None
    if unit in _PERIODS:
        in_year, length, step = _PERIODS[unit]
        offset = pl.format("{}" + step, count % in_year * length)
        return pl.datetime(1960 + count // in_year, 1, 1).dt.offset_by(offset).alias(name)
    if unit is not None:
        since = pl.duration(days=count) if unit == "d" else pl.duration(milliseconds=count)
        return (pl.datetime(1960, 1, 1) + since).alias(name)
    return None


def _weight_rank(content: bytes) -> int | None:
    """Which of the numeric variables weights the rows. pyreadstat does not tell; the header does."""
    order = "<" if content[64] else ">"
    (slot,), start, rank = struct.unpack_from(f"{order}i", content, 76), 176, -1
    for _ in range(slot):
        record, width, has_label, n_missing = struct.unpack_from(f"{order}4i", content, start)
        if record != 2:
            return None
        start, rank = start + 32, rank + (width == 0)
        if has_label:
            start += 4 + (struct.unpack_from(f"{order}i", content, start)[0] + 3) // 4 * 4
        start += 8 * abs(n_missing)
    return rank if slot > 0 and width == 0 else None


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
