"""Numbers as people write them: either decimal mark, thousands, signs, percentages and currencies."""

from dataclasses import dataclass
from itertools import compress
from typing import Self
from unicodedata import normalize

import numpy as np
import polars as pl

from factoscope.tables.files.read_options import Options

SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/A N/A"),
    *("#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!"),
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
    *(".", "..", ":"),
    *map(str.lower, SPREADSHEET_ERRORS),
)

_TYPOGRAPHY = dict(zip("−–—‐‑－＋．，％’０１２３４５６７８９", "------+.,%'0123456789", strict=True))
_UNIT = r"[%‰]|(?:US|[ACR])?\p{Sc}|Rp\.?|IDR|EUR|USD|GBP|CHF|JPY|CAD|FCFA"
# A unit beside a digit, once: "$5", "-$5", "5 %".
_WITH_UNIT = (
    rf"^(?<sign>[-+(]?) ?(?:{_UNIT}) ?(?<after>[-+(]?[0-9.,].*)$"
    rf"|^(?<before>.*[0-9)]-?) ?(?:{_UNIT})(?<end>\)?)$"
)
# Eurostat's marks after a number or a gap: p for provisional, e for estimated, b for a break in the series…
_FLAGS = r"(?: [bcdefnprsuz]{1,3}| ?\([bcdefnprsuz]{1,3}\))$"
FLAGGED = rf"[0-9:]{_FLAGS}"
FRACTION = r"^(?<sign>[-−]?)(?:(?<whole>[0-9]+)[ -])?(?<above>[0-9]+)/(?<below>[1-9][0-9]*)$"
_VULGAR = {sign: " " + normalize("NFKC", sign).replace("⁄", "/") for sign in "¼½¾⅓⅔⅛⅜⅝⅞"}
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
    return (cells.str.to_lowercase().is_in(MISSING) | cells.str.contains(f"^:{_FLAGS}")).fill_null(True)


def read_numbers(cells: pl.Series) -> Readings:
    """Read tidy cells both ways.

    >>> read_numbers(pl.Series(["−1 234,5 €", "(12)", "1,234", "twelve"])).comma.to_list()
    [-1234.5, -12.0, 1.234, None]
    """
    cell = pl.col("cell")
    frame = cells.str.replace_many(_TYPOGRAPHY).str.replace(_FLAGS, "").to_frame("cell")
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


def read_fractions(cells: pl.Series) -> pl.DataFrame:
    """The `above`, `below` and `value` of each tidy cell that is a fraction, and null for the others.

    >>> read_fractions(pl.Series(["1 3/16", "-½", "2"]))["value"].to_list()
    [1.1875, -0.5, None]
    """
    spelled = cells.str.replace_many(_VULGAR).str.replace(r"^([-−]?) | ( )", "${1}${2}")
    whole, above, below = (pl.col(name).cast(pl.Float64) for name in ("whole", "above", "below"))
    sign = 1 - 2 * (pl.col("sign") != "").cast(pl.Float64)
    pieces = spelled.str.extract_groups(FRACTION).struct.unnest()
    return pieces.select(above, below, value=sign * (whole.fill_null(0) + above / below))


def are_fractions(distinct: pl.Series) -> bool:
    """Whether cells are proper fractions in lowest terms, which marks, dates and ratios do not all manage."""
    above, below, _ = read_fractions(distinct).drop_nulls().to_numpy().T
    reduced = np.gcd(above.clip(max=1e15).astype(int), below.clip(max=1e15).astype(int)) == 1
    return len(above) > 1 and bool((reduced & (above < below)).all())


def lenient_numbers(frame: pl.DataFrame, marks: Marks) -> np.ndarray:
    """The numbers of a block, each column by the mark that most of its cells need, and NaN for all else."""
    is_text = np.array([dtype == pl.String for dtype in frame.dtypes], bool)
    values = np.empty(frame.shape)
    if not is_text.all():
        values[:, ~is_text] = frame.select(pl.exclude(pl.String)).to_numpy()
    if is_text.any():
        distinct, which = factorize(pl.concat(compress(frame.get_columns(), is_text)))
        readings, shape = read_numbers(tidy(distinct)), (int(is_text.sum()), frame.height)
        point, comma = (read.to_numpy()[which].reshape(shape).T for read in (readings.point, readings.comma))
        lead = np.isnan(point).sum(axis=0) - np.isnan(comma).sum(axis=0)
        values[:, is_text] = np.where((lead > 0) | ((lead == 0) & (marks.decimal == ",")), comma, point)
    return np.where(np.abs(values) < 1e150, values, np.nan)


def factorize(cells: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct cells, and each cell's position among them: reading a spelling once is enough."""
    encoded = cells.fill_null("").rechunk().to_arrow().dictionary_encode()
    return pl.Series(encoded.dictionary), encoded.indices.to_numpy()
