"""The flags that say how to read a file, shared by every command."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from cyclopts import Group, Parameter

READING = Group("Reading the file", sort_key=9)


@Parameter(name="*", group=READING)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Each flag overrides one guess of the reader. Lists are comma-separated, or repeated."""

    columns: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Read only these columns, as in --columns a,b,c or q1..q9 or 'q*'."""
    exclude: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Leave these columns out."""
    categorical: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Read these columns as categories, even if they hold numbers."""
    numeric: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Read these columns as numbers, even if they look like identifiers or have value labels."""
    label: str | None = None
    """The column that names the rows."""
    no_label: Annotated[bool, Parameter(show_default=False)] = False
    """No column names the rows."""
    sheet: str | None = None
    """The sheet of a workbook, by name or by number from 1."""
    separator: str | None = None
    """The character between cells, or 'tab', or 'space'."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""
    thousands: str | None = None
    """The mark between thousands: ',' or '.'."""
    encoding: str | None = None
    """The text encoding, such as cp1252."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the table's first row names the columns."""
    header_rows: int | None = None
    """The number of rows in a header that has several, or merged cells."""
    skip_rows: int | None = None
    """The number of lines above the table."""
    transpose: Annotated[bool, Parameter(show_default=False)] = False
    """The file has its variables in rows, and its observations in columns."""
    missing_values: Annotated[list[str], Parameter(show_default=False, allow_leading_hyphen=True)] = field(
        default_factory=list
    )
    """More cells to read as missing, such as 999 or refused; for one column, as in rooms=99."""
    answers: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """The words of a scale from lowest to highest, as in --answers never,sometimes,often."""
    keep_totals: Annotated[bool, Parameter(show_default=False)] = False
    """Keep rows and columns that look like totals."""
    day_first: Annotated[bool | None, Parameter(negative="--no-day-first")] = None
    """Whether 01/02/2024 is the first of February."""

    def options(self, also: Iterable[str] = ()) -> dict[str, Any]:
        """The keyword options of `read_table`, for the flags that were given.

        `also` names columns that other flags need (weights, supplementary), which --columns must not drop.

        >>> Reading(columns=["a,b"], no_label=True).options(also=["weight"])
        {'columns': ['a,b', 'weight'], 'label': False}
        """
        given = self._given()
        if self.columns:
            given["columns"] = [*self.columns, *also]
        if given.pop("no_label", False):
            given["label"] = False
        return given

    def _given(self) -> dict[str, Any]:
        untouched = asdict(Reading())
        return {name: value for name, value in asdict(self).items() if value != untouched[name]}
