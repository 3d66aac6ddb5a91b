"""Columns that name or number the rows, rather than measure them."""

import re
from collections.abc import Iterable
from math import lgamma, log

import numpy as np
import polars as pl

FEWEST_COUNTED_ROWS = 6
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|ident|identifier|identifiant)|id[\W_].*|(row|case|resp|user)id|respond[ae]nt?"
    r"|participant|subject|sujet|individu|matricule|unnamed: 0|ni[kmps]|nisn|npm|nrp|insee|sire[nt]|codgeo"
    r"|[ck]ode([\W_].*)?|(?!.*of.code)(.*[\W_]|zip|post)code|(n°|nomor|numéro)[\W_]+\w.*"
    r"|no[\W_]*(urut|induk|resp.*))|.*[a-z](Id|ID)"
)
# This also abbreviates "dépenses", so its values must be those of French departments.
_DEPARTMENT = re.compile(r"(?i)(dép|d[ée]pt|dpt|d[ée]partement)\.?")
# These also name measures (the noes of a vote, a price index), so their values must count the rows.
_COUNTER = re.compile(r"(?i)#|(no|n°|nr|num|number|numéro|nomor|index|row|obs|observation|case)\.?")
_MEASURE = re.compile(
    r"(?i)(.*[\W_])?(age|âge|dose|rank|rang|score|size|time|temps|day|week|month|hour|height|taille|weight"
    r"|poids|length|depth|distance|speed|temp(erature|érature)?|altitude|area|count|price|prix|income|revenue?"
    r"|salary|population)s?([\W_].*)?"
)
_CLASS = re.compile(
    r"(?i)(class|classe|kelas|group|groupe|grup|kelompok|cluster|cat[ée]gor(y|ie)|kategori)s?"
)
_SYMBOL = re.compile(r"(?i)([^\W\d]|var)_?\d*")
_YEAR = re.compile(r"(?i)year|année|annee|tahun")


def names_codes(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name) or _DEPARTMENT.fullmatch(name))


def names_measure(name: str) -> bool:
    return bool(_MEASURE.fullmatch(name) or _YEAR.fullmatch(name))


def names_classes(name: str) -> bool:
    return bool(_CLASS.fullmatch(name))


def is_named_identifier(numbers: pl.Series, first: bool) -> bool:
    if _COUNTER.fullmatch(numbers.name):
        return counts_rows(numbers) or _once_counted_rows(numbers, first)
    if _DEPARTMENT.fullmatch(numbers.name):
        return _are_distinct_integers(numbers) and ((numbers <= 95) | numbers.is_between(971, 989)).all()
    return names_codes(numbers.name) and _are_distinct_integers(numbers)


def _once_counted_rows(numbers: pl.Series, first: bool) -> bool:
    """Whether numbers counted the rows before these were sorted, or some were deleted."""
    long = len(numbers) >= 10
    if not (long or (first and len(numbers) >= 3)) or not _are_distinct_integers(numbers):
        return False
    present = numbers.drop_nulls().drop_nans()
    return present.is_between(0, 1.5 * len(numbers)).all() or (long and first and present.is_sorted())


def heads_short_table(numbers: pl.Series, others: list[pl.Series]) -> bool:
    """Whether a first column 1, 2, 3 names classes: by its name, or beside counts that dwarf it."""
    if len(others) < 2 or not counts_rows(numbers) or _MEASURE.fullmatch(numbers.name):
        return False
    # The x, y and z of an exercise, or the V1, V2 and V3 of a file without a header, are all alike.
    if all(_SYMBOL.fullmatch(cells.name) for cells in (numbers, *others)):
        return False
    values = np.nan_to_num([cells.cast(pl.Float64).to_numpy() for cells in others])
    counts = len(numbers) > 2 and (values >= 0).all() and (np.rint(values) == values).all()
    return bool(_CLASS.fullmatch(numbers.name) or (counts and values.mean() > 2 * len(numbers)))


def is_counter(numbers: pl.Series, first: bool, others: Iterable[pl.Series]) -> bool:
    """Whether numbers count the rows for too long to be chance, under a name that is not a measure's.

    A counter may start anywhere and have holes, unless `others` follow it as they would a set dose.
    """
    if len(numbers) < (FEWEST_COUNTED_ROWS if first else 10) or _MEASURE.fullmatch(numbers.name):
        return False
    if counts_rows(numbers) and (first or len(numbers) >= 30):
        return True
    start = numbers.head(2000).to_numpy().astype(float)
    steps = np.diff(start)
    if (
        not ((steps >= 1).all() or (steps == -1).all())
        or not never_repeat(start)
        or _YEAR.fullmatch(numbers.name)
    ):
        return False
    if first and start.min() >= 1800 and start.max() <= 2100:
        return True
    return not any(follows(start, cells.head(2000).cast(pl.Float64).to_numpy()) for cells in others)


def never_repeat(values: np.ndarray) -> bool:
    """Whether whole numbers are distinct in so narrow a range that measures would be, one time in 1,000."""
    if not np.isfinite(values).all() or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    n, span = len(values), float(np.ptp(values)) + 1
    return span < n**2 and lgamma(span + 1) - lgamma(span - n + 1) - n * log(span) < log(1e-3)


def follows(values: np.ndarray, other: np.ndarray) -> bool:
    """Whether another column is nearly a straight line in these values, without being a counter too."""
    both = np.isfinite(other) if len(other) == len(values) else np.zeros(0, bool)
    if both.sum() < 5 or not 0 < np.ptp(other[both]) < 1e150:
        return False
    return bool(0.95 < abs(np.corrcoef(values[both], other[both])[0, 1]) < 1 - 1e-9)


def is_years(numbers: pl.Series) -> bool:
    named = _YEAR.fullmatch(numbers.name)
    return bool(named and _are_distinct_integers(numbers) and numbers.is_between(1000, 2200).all())


def counts_rows(cells: pl.Series) -> bool:
    if len(cells) < 2 or not cells.dtype.is_numeric() or cells[0] not in (0, 1):
        return False
    return cells[-1] == cells[0] + len(cells) - 1 and bool((np.diff(cells.to_numpy()) == 1).all())


def _are_distinct_integers(numbers: pl.Series) -> bool:
    present = numbers.drop_nulls().drop_nans()
    return bool((present % 1 == 0).all()) and present.n_unique() >= 0.9 * len(numbers)
