"""Digits that are codes or steps of a scale, rather than numbers."""

import numpy as np
import polars as pl

from factoscope.tables.files.identifiers import names_codes

# Answers that belong on a scale of whole numbers: None, 1-2, 5+, <1, 3 or more, 1 = never.
_SCALE_LEVEL = (
    r"(?i)^(none|aucune?|\d+ ?\+|[<>≤≥]=? ?\d+|\d+ ?(-|–|to|à|a) ?\d+.*|\d+ ?[-–=:.(] ?\p{L}.*"
    r"|\p{L}[\p{L} ]* ?\(\d+\)|\d+.* (or|and|ou|et|atau|ke) .*"
    r"|(more|less|fewer|over|under|plus|moins|lebih|kurang) .*\d.*)$"
)
_MISSING_CODES = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999, -8, -9, -99, -999, -9999)
_FEWEST_JUDGED = 20


def missing_code(numbers: pl.Series) -> float | None:
    """A usual code for a gap, such as 99, if it lies farther from the other values than twice their range."""
    ends = [end for end in (numbers.max(), numbers.min()) if end in _MISSING_CODES]
    if not ends or numbers.count() < _FEWEST_JUDGED:
        return None
    values = numbers.cast(pl.Float64).drop_nulls().drop_nans().to_numpy()
    others = values[~np.isin(values, _MISSING_CODES)]
    # A few scattered values, such as the prices 9 and 29, do not tell where the real ones end.
    if len(others) * 2 <= len(values) or (np.ptp(others) > 10 and len(np.unique(others)) < 10):
        return None
    for code in np.array(ends, float):
        if 0 < 2 * np.ptp(others) <= np.abs(others - code).min():
            return float(code)
    return None


def are_text_codes(cells: pl.Series) -> bool:
    """Whether a column of text holds a few short whole numbers, over and over."""
    if cells.dtype != pl.String or not cells.count() or not cells.str.contains(r"^-?\d{1,4}$").all():
        return False
    return cells.n_unique() <= min(len(cells) / 2, 100)


def are_codes(distinct: pl.Series, names_rows: bool) -> bool:
    """Digits padded with zeros as postcodes are, too many for any measure, or under the name of a code."""
    if not distinct.str.contains(r"^[0-9]+[A-Z]?[0-9]*$").all():
        return False
    padded, lettered = distinct.str.contains(r"^0.").any(), distinct.str.contains("[A-Z]").any()
    # Two digits with a zero may be a mark out of twenty, so they need another sign.
    if names_codes(distinct.name) or (names_rows and padded and (lettered or distinct.is_sorted())):
        return padded or lettered
    lengths = distinct.str.len_bytes()
    telephones = padded and (lengths > 7).all()
    return not lettered and (telephones or (lengths.n_unique() == 1 and lengths[0] > (2 if padded else 15)))


def is_scale(numbers: pl.Series, words: pl.Series, n_numbers: int, n_cells: int, names_rows: bool) -> bool:
    """Whether words are steps of a short scale. A rare one, or one that overlaps the numbers, is a stray."""
    if words.is_empty() or not words.str.contains(_SCALE_LEVEL).all():
        return False
    if numbers.is_empty() or not numbers.str.contains(r"^[0-9]{1,3}$").all():
        return numbers.is_empty()
    values = numbers.cast(pl.Int64).sort()
    steps = words.str.extract(r"([0-9]{1,9})").cast(pl.Int64)
    if steps.is_in(values[1:-1].to_list()).any():
        return False
    if names_rows:
        return values.diff().fill_null(1).eq(1).all()
    short = values[-1] - values[0] < (10 if steps.count() else 3)
    return bool(short and n_cells - n_numbers >= max(2, n_cells / 10))
