"""Numbers as people write them: either decimal mark, thousands, signs, percentages and currencies."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from factoscope.tables.files.read_options import Options

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/A N/A"),
    *("#VALEUR!", "#NOM?", "#NOMBRE!", "#NUL!", "#NV", "#N/D"),
)
MISSING = (
    "na",
    "n/a",
    "n.a.",
    "nan",
    "-nan",
    "null",
    "<na>",
    "\\n",
    ".",
    *map(str.lower, SPREADSHEET_ERRORS),
)

_TYPOGRAPHY = dict(zip("−–—‐‑－＋．，％’０１２３４５６７８９", "------+.,%'0123456789", strict=True))
_UNIT = r"[%‰]|(?:US|[ACR])?\p{Sc}|Rp\.?|IDR|EUR|USD|GBP|CHF|JPY|CAD|FCFA"
# A unit beside a digit, once: "$5", "-$5", "5 %".
_WITH_UNIT = (
    rf"^(?<sign>[-+(]?) ?(?:{_UNIT}) ?(?<after>[-+(]?[0-9.,].*)$"
    rf"|^(?<before>.*[0-9)]-?) ?(?:{_UNIT})(?<end>\)?)$"
)
_WITHOUT_CENTS = ("Rp", "IDR", "FCFA", "JPY", "₫", "₩")
_GROUPS = {".": ",", ",": "."}


def _grammar(decimal: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{_GROUPS[decimal]} '][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"^[-+]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


@dataclass(frozen=True)
class Marks:
    """What is known of a file's decimal mark. `settled` means that the user gave it."""

    decimal: str | None = None
    settled: bool = False
    points_may_group: bool = False

    @classmethod
    def given(cls, options: Options) -> Self | None:
        decimal = options.decimal or _GROUPS.get(options.thousands or "")
        return cls(decimal, settled=True) if decimal else None


@dataclass(frozen=True)
class Readings:
    """Cells read with a decimal point and with a decimal comma: null where that reading fails."""

    point: pl.Series
    comma: pl.Series
    unit: pl.Series

    def with_mark(self, decimal: str | None) -> pl.Series:
        return self.comma if decimal == "," else self.point

    @property
    def is_number(self) -> pl.Series:
        return self.point.is_not_null() | self.comma.is_not_null()

    @property
    def two_ways(self) -> pl.Series:
        return (self.point != self.comma).fill_null(False)

    def votes(self) -> dict[str, int]:
        """For each mark that some cells need, their count."""
        total = self.is_number.sum()
        counts = {".": total - self.comma.count(), ",": total - self.point.count()}
        return {mark: int(count) for mark, count in counts.items() if count}


def tidy(cells: pl.Series, plain_spaces: bool = True) -> pl.Series:
    """Trim text, and give one spelling to accents and spaces. An empty cell becomes null."""
    if not cells.str.contains(r"[^ -~]|^ | $|^$").any():
        return cells
    cells = cells.str.replace_all("[\u00a0\u2007\u2009\u202f]", " ") if plain_spaces else cells
    return cells.str.normalize("NFC").str.strip_chars().replace("", None)


def is_missing(cells: pl.Series) -> pl.Series:
    """Which tidy cells would be missing values among numbers."""
    return cells.str.to_lowercase().is_in(MISSING).fill_null(True)


def read_numbers(cells: pl.Series) -> Readings:
    """Read tidy cells both ways.

    >>> read_numbers(pl.Series(["−1 234,5 €", "(12)", "1,234", "twelve"])).comma.to_list()
    [-1234.5, -12.0, 1.234, None]
    """
    cell = pl.col("cell")
    frame = cells.str.replace_many(_TYPOGRAPHY).to_frame("cell")
    frame = frame.with_columns(unit=cell.str.extract(_UNIT, 0).str.strip_suffix("."))
    if frame["cell"].str.contains(r"[.,] ?-").any():
        # The dash of 12,- stands for no cents. In 1.500.- the point already marks the thousands.
        no_cents = cell.str.replace(r"(\.[0-9]{3})\.( ?-)", "${1},${2}")
        frame = frame.with_columns(no_cents.str.replace(r"([0-9][.,]) ?--?([^0-9]*)$", "${1}0${2}"))
    if has_units := frame["unit"].count() > 0:
        frame = frame.with_columns(cell.str.replace(_WITH_UNIT, "${sign}${after}${before}${end}"))
    if frame["cell"].str.contains(r"[-)]$").any():
        frame = frame.with_columns(cell.str.replace(r"^\(([0-9.,].*)\)$|^([0-9.,].*)-$", "-${1}${2}"))

    def reading(decimal: str) -> pl.Expr:
        digits = cell.str.replace_many([_GROUPS[decimal], " ", "'", decimal], ["", "", "", "."])
        fits = cell.str.contains(_grammar(decimal))
        if has_units:
            thousands = cell.str.contains(rf"^-?[1-9][0-9]{{0,2}}[{decimal}][0-9]{{3}}$")
            fits &= ~(thousands & pl.col("unit").is_in(_WITHOUT_CENTS).fill_null(False))
        return pl.when(fits).then(digits.cast(pl.Float64, strict=False))

    return Readings(*frame.select(point=reading("."), comma=reading(","), unit="unit"))


def grouping_signs(decimal: str) -> tuple[str, str]:
    """Patterns for 2.500 and for 900. Whoever pads the decimals of the one would pad the other too."""
    return rf"[{decimal}][0-9]{{2}}0([^0-9]|$)", r"^[^0-9.,-]*[1-9][0-9]{0,2}[^0-9.,]*$"


def lenient_numbers(cells: pl.Series, marks: Marks) -> pl.Series:
    """The numbers of a column, and null for all else."""
    if cells.dtype != pl.String:
        return cells.fill_nan(None)
    readings = read_numbers(tidy(cells))
    votes = readings.votes()
    return readings.with_mark(max(votes, key=votes.__getitem__, default=marks.decimal))
