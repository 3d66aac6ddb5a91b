"""The options that override the reader's guesses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypedDict

from factoscope.errors import DataError, require_choice
from factoscope.shell import quote

Kind = Literal["number", "category", "date", "text", "identifier", "empty"]

_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|", "point": "."}
_LISTS = ("categorical", "numeric", "columns", "exclude", "missing_values", "answers")


Names = str | Iterable[str]


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read_table`, which describes each one."""

    sheet: str | int | None
    separator: Literal["tab", "space", "comma", "semicolon", "bar"] | str | None
    decimal: Literal[".", ",", "point", "comma"] | None
    thousands: Literal[",", ".", " ", "'", "comma", "point", "space"] | None
    encoding: str | None
    header: bool | None
    skip_rows: int | None
    label: str | Literal[False] | None
    categorical: Names | None
    numeric: Names | None
    columns: Names | None
    exclude: Names | None
    missing_values: str | float | Iterable[str | float] | None
    answers: Names | None
    keep_totals: bool
    day_first: bool | None


@dataclass(frozen=True)
class Options:
    """What the user settles. `None` leaves the matter to the reader."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    label: str | Literal[False] | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    missing_values: Sequence[str] = ()
    answers: Sequence[str] = ()
    keep_totals: bool = False
    day_first: bool | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check keyword options, accepting their natural spellings."""
        known = [field.name for field in fields(cls)]
        if unknown := given.keys() - known:
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(known)}.")
        values = {name: value for name, value in given.items() if value is not None}
        for name in values.keys() & _LISTS:
            items = values[name]
            values[name] = tuple(map(str, [items] if isinstance(items, str | int | float) else items))
        if len(answers := values.get("answers", ())) == 1:
            values["answers"] = tuple(answer.strip() for answer in answers[0].split(","))
        for name in values.keys() & ("separator", "decimal", "thousands"):
            values[name] = _SPELLED.get(values[name], values[name])
        return cls(**values)

    def __post_init__(self) -> None:
        require_choice("decimal", self.decimal, (None, ".", ","))
        require_choice("thousands", self.thousands, (None, ",", ".", " ", "'"))
        if self.decimal and self.decimal == self.thousands:
            raise DataError(f"decimal and thousands cannot both be {self.decimal!r}.")
        if not isinstance(self.header, bool | None):
            raise DataError(f"header is True or False. To pass over rows, use {option('skip_rows', 2)}.")
        if len({answer.lower() for answer in self.answers}) < len(self.answers):
            raise DataError("answers must list each answer once, from the lowest to the highest.")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise DataError(f"separator must be one character, such as ';' or 'tab', not {separator!r}.")
        if self.skip_rows is not None and not (isinstance(self.skip_rows, int) and self.skip_rows >= 0):
            raise DataError(f"skip_rows must be a number of rows, not {self.skip_rows!r}.")


def option(name: str, value: object) -> str:
    """Spell an option for both the command line and Python.

    >>> print(option("decimal", ","), "or", option("header", False))
    --decimal "," (decimal=',') or --no-header (header=False)
    """
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        typed = f"--{flag}" if value else f"--no-{flag}"
    else:
        word = str(value)
        # A word that starts with a dash would be taken for a flag.
        typed = f"--{flag}{'=' if re.match(r'-[^0-9]', word) else ' '}{quote(word)}"
    return f"{typed} ({name}={value!r})"
