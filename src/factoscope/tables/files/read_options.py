"""The options that override the reader's guesses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypedDict

from factoscope.errors import DataError, require_choice, require_count
from factoscope.messages import say
from factoscope.shell import quote
from factoscope.tables.files.names import match_columns

Kind = Literal["number", "category", "date", "text", "identifier", "empty"]

_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|", "point": "."}
_LISTS = ("categorical", "numeric", "columns", "exclude", "missing_values", "answers")


Names = str | Iterable[str]
Cells = str | float | Iterable[str | float]


class ReadOptions(TypedDict, total=False):
    """The keyword options of `read_table`, which describes each one."""

    sheet: str | int | None
    separator: Literal["tab", "space", "comma", "semicolon", "bar"] | str | None
    decimal: Literal[".", ",", "point", "comma"] | None
    thousands: Literal[",", ".", " ", "'", "comma", "point", "space"] | None
    encoding: str | None
    header: bool | None
    header_rows: int | None
    skip_rows: int | None
    transpose: bool
    label: str | Literal[False] | None
    categorical: Names | None
    numeric: Names | None
    columns: Names | None
    exclude: Names | None
    missing_values: Cells | Mapping[str, Cells] | None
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
    header_rows: int | None = None
    skip_rows: int | None = None
    transpose: bool = False
    label: str | Literal[False] | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    missing_values: Sequence[str] = ()
    answers: Sequence[str] = ()
    keep_totals: bool = False
    day_first: bool | None = None
    # What `matched` takes out of `missing_values`.
    missing_by_column: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check keyword options, accepting their natural spellings."""
        known = list(ReadOptions.__annotations__)
        if unknown := given.keys() - known:
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(known)}.")
        values = {name: value for name, value in given.items() if value is not None}
        for name in values.keys() & _LISTS:
            if name == "missing_values" and isinstance(by_column := values[name], Mapping):
                values[name] = [f"{key}={cell}" for key in by_column for cell in _texts(by_column[key])]
            values[name] = _texts(values[name])
        if len(answers := values.get("answers", ())) == 1:
            values["answers"] = tuple(answer.strip() for answer in answers[0].split(","))
        for name in values.keys() & ("separator", "decimal", "thousands"):
            values[name] = _SPELLED.get(values[name], values[name])
        return cls(**values)

    def matched(self, names: Sequence[str]) -> Self:
        """These options, with each list of columns and each COLUMN=CODE matched with a table's names."""
        everywhere, by_column = [], dict[str, list[str]]()
        for entry in self.missing_values:
            columns, equals, cell = entry.partition("=")
            try:
                chosen = match_columns(columns, names) if equals else []
            except DataError:
                # A cell such as "9=refused" names no column, but "roms=99" is a slip.
                if re.fullmatch(r"[^\W\d].*=-?[\d.]+", entry):
                    raise
                chosen = []
            everywhere += [] if chosen else [entry]
            for name in chosen:
                by_column.setdefault(name, []).append(cell)

        def match(wanted: Sequence[str]) -> list[str]:
            return match_columns(wanted, names) if wanted else []

        return replace(
            self,
            categorical=match(self.categorical),
            numeric=match(self.numeric),
            columns=match(self.columns),
            exclude=match(self.exclude),
            missing_values=tuple(everywhere),
            missing_by_column=by_column,
        )

    def missing_in(self, name: str) -> Sequence[str]:
        """The cells that the user reads as missing in this column."""
        return (*self.missing_values, *self.missing_by_column.get(name, ()))

    def __post_init__(self) -> None:
        require_choice("decimal", self.decimal, (None, ".", ","))
        require_choice("thousands", self.thousands, (None, ",", ".", " ", "'"))
        if self.decimal and self.decimal == self.thousands:
            raise DataError(say("decimal and thousands cannot both be {decimal!r}.", decimal=self.decimal))
        if not isinstance(self.header, bool | None):
            raise DataError(
                say(
                    "header is True or False. To pass over rows, use {option}.", option=option("skip_rows", 2)
                )
            )
        if len({answer.lower() for answer in self.answers}) < len(self.answers):
            raise DataError(say("answers must list each answer once, from the lowest to the highest."))
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise DataError(
                say(
                    "separator must be one character, such as ';' or 'tab', not {separator!r}.",
                    separator=separator,
                )
            )
        if self.skip_rows is not None and not (isinstance(self.skip_rows, int) and self.skip_rows >= 0):
            raise DataError(
                say("skip_rows must be a number of rows, not {skip_rows!r}.", skip_rows=self.skip_rows)
            )
        if self.header_rows is not None:
            require_count("header_rows", self.header_rows, least=0, most=10)
            if self.header is (self.header_rows == 0):
                raise DataError(say("header and header_rows disagree. Give only one of them."))


def _texts(items: Cells) -> tuple[str, ...]:
    return tuple(map(str, items if isinstance(items, Iterable) and not isinstance(items, str) else [items]))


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
