"""Whether a table's first row names its columns."""

import re
from collections.abc import Iterable

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.files.parts import quoted
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import option


def is_header(table: Sample, where: str) -> bool:
    """A header is unlike the rows below it. A row that could be either is refused."""
    first, body = table[:1], table[1:]
    if not len(body):
        return bool(first.words.any())
    numeric = body.numeric_columns
    textual = body.words.any(axis=0) & ~numeric
    recurs = (body.text == first.text).any(axis=0) & first.filled[0]
    if not numeric.any():
        return _words_are_names(first.text[0, textual], body.text[:, textual], where)

    numbered = numeric & first.numbers[0]
    values = first.values[0, numbered]
    steps = np.diff(values)
    ordered = bool((steps > 0).all() or (steps < 0).all())
    n_words = first.words[0, numeric].sum()
    if n_words:
        return bool(n_words >= len(values) or ordered or (values % 1 == 0).all())
    margin = table.filled.any(axis=0).argmax()
    corner = (
        not first.filled[0, margin] and body.filled[:, margin].all() and not _repeats(body.text[:, margin])
    )
    if (
        corner
        and not _repeats(values)
        and (textual[margin] or (ordered and (body.values[:, margin] % 1 == 0).all()))
    ):
        return True
    if not len(values):
        return bool(first.filled[0, numeric].any() and not recurs.any())
    if (recurs & textual).any() or not ordered:
        return False
    return _numbers_are_names(values, body.values[:, numbered], bool(textual.any()), where)


def numbers_columns(body: Sample) -> bool:
    """Whether the first row is the (1), (2), (3) of yearbooks, which Excel turns into -1, -2, -3."""
    filled = body.filled[0]
    cells = body.text[0, filled]
    if len(cells) < 2 or not all(re.fullmatch(r"[-(\[]?[0-9]{1,3}[)\]]?", cell) for cell in cells):
        return False
    numbers = np.array([int(cell.strip("-()[]")) for cell in cells])
    bracketed = all(cell[0] in "([" for cell in cells)
    # A table that is continued from another page goes on from (1) to (7), (8).
    counting = numbers[0] <= 2 and numbers[1] > numbers[0] and (np.diff(numbers[1:]) == 1).all()
    over_names = body.words[1:, filled].all(axis=0).any() and len(cells) > 2 and numbers[-1] == len(cells)
    return bool(counting and (bracketed or over_names))


def is_second_header(body: Sample, merged: bool) -> bool:
    """Whether a first row of numbers goes on naming the columns. `merged` tells of gaps in the names."""
    first, rest = body[:1], body[1:]
    numbered = first.numbers[0] & rest.numeric_columns
    values, below = first.values[0, numbered], rest.values[:, numbered]
    if len(values) < 2 or len(rest) < 2 or (values % 1 > 0).any():
        return False
    margin = body.filled.any(axis=0).argmax()
    years = are_years(values).all()
    if not first.filled[0, margin] and rest.filled[:, margin].all() and not _repeats(rest.text[:, margin]):
        run = np.unique(values)
        cycles = 1 < len(run) < len(values) and np.array_equal(values, np.resize(run, len(values)))
        return bool(years or (rest.words[:, margin].all() and (cycles or merged)))
    far = not ((below > 1000) & (below < 4000)).any()
    return bool(years and far and np.ptp(values) <= 30)


def _words_are_names(first: np.ndarray, below: np.ndarray, where: str) -> bool:
    """Whether a first row of words names the columns of a table of words. Answers come back; names do not."""
    same = below == first
    # The levels of a tick box repeat its name: "lunch" and "not lunch", or "lunch" and nothing.
    echoes = np.array(
        [all(name in cell for cell in cells if cell) for name, cells in zip(first, below.T, strict=True)],
        dtype=bool,
    )
    recurs = same.any(axis=0) & ~echoes
    if len(below) >= 8 and recurs.sum() >= 3 and (same.any(axis=1) == same.all(axis=1)).all():
        raise _header_doubt(map(quoted, first), where)
    if recurs.any() and _repeats(first):
        return False
    closed = np.array([len(set(cells)) * 4 <= len(cells) for cells in below.T], dtype=bool)
    return bool(recurs.sum() * 2 <= (~echoes).sum() or (closed & ~same.any(axis=0)).sum() >= 2)


def _header_doubt(cells: Iterable[str], where: str) -> DataError:
    return DataError(
        say(
            "The cells on {where} ({names}) could be column names or data. Say which with {option} or "
            "{option_2}.",
            where=where,
            names=listed(cells, 4),
            option=option("header", True),
            option_2=option("header", False),
        )
    )


def _numbers_are_names(values: np.ndarray, below: np.ndarray, labelled: bool, where: str) -> bool:
    """Whether a first row of rising or falling numbers is years, codes or wavelengths."""
    steps = np.diff(values)
    whole = (values % 1 == 0).all()
    regular = len(values) >= 3 and np.allclose(steps, steps[0])
    if whole and are_years(values).all() and (regular or are_years(below).mean() < 0.1):
        near = np.abs(np.log10(np.abs(np.nanmedian(below)) + 1) - 3.3) < 0.7
        if not near or (len(values) > 1 and np.abs(steps).max() <= 10):
            return True
    counting = whole and len(values) > 1 and values[0] in (0, 1) and (steps == 1).all()
    over_decimals = whole and (below % 1 > 0).mean() > 0.5
    outside = ((values < np.nanmin(below, axis=0)) | (values > np.nanmax(below, axis=0))).mean() > 0.5
    rows_alike = (np.sign(np.diff(below, axis=1)) == np.sign(steps)).all(axis=1).mean() > 0.5
    if (regular or counting) and over_decimals:
        return True
    if counting and labelled and (outside or (regular and np.nanmax(below) > max(10, 2 * values.max()))):
        return True
    if rows_alike:
        return False
    if regular and len(values) >= 8:
        return True
    doubtful = (regular and (labelled or values[0] == 0)) or (len(values) >= 3 and labelled and outside)
    if doubtful or len(values) >= 8:
        raise _header_doubt((f"{value:g}" for value in values), where)
    return False


def are_years(values: np.ndarray) -> np.ndarray:
    return (values >= 1800) & (values <= 2100)


def _repeats(cells: np.ndarray) -> bool:
    return len(set(cells)) < len(cells)
