"""Which columns are read, which one names the rows, and the rule for each of the others."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, listed, say
from factoscope.tables.files.codes import are_text_codes, missing_code
from factoscope.tables.files.column_rules import Rule, find_rule, plain_word_rules
from factoscope.tables.files.declarations import Declarations
from factoscope.tables.files.identifiers import (
    FEWEST_COUNTED_ROWS,
    counts_rows,
    heads_short_table,
    is_counter,
    is_named_identifier,
    is_years,
)
from factoscope.tables.files.names import match_columns
from factoscope.tables.files.numerals import FLAGGED
from factoscope.tables.files.parts import Locate, Part, quoted
from factoscope.tables.files.read_options import Kind, Options, option

_TITLE = re.compile(r"(?i)name|title|nom|titre")

# Gives the cells to judge a column by: all of them, or its first blocks.
Columns = Callable[[str], tuple[pl.Series, Locate]]
NumbersOf = Callable[[str], pl.Series]


@dataclass(frozen=True)
class Request:
    """The options with their names matched. `read` adds to `kept` the columns that might name the rows."""

    options: Options
    kept: list[str]
    read: list[str]
    verbatim: frozenset[str]
    named: list[str]  # in `columns`, by their own names


@dataclass(frozen=True)
class Plan:
    """`rules` covers the label column too."""

    label: str | None
    rules: dict[str, Rule]
    notes: list[Message]
    missing_codes: dict[str, float]
    declared: Declarations
    unchanged: frozenset[str]  # the columns whose judged cells are their values already

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: rule.kind for name, rule in self.rules.items() if name != self.label}


def make_request(part: Part, options: Options) -> Request:
    names = list(part.schema)
    # polars takes such a name for a pattern.
    if odd := next((name for name in names if name.startswith("^") and name.endswith("$")), None):
        raise DataError(
            say(
                "A column's name cannot both start with ^ and end with $. Rename {quoted}.",
                quoted=quoted(odd),
            )
        )
    named = match_columns(options.columns, names, expand=False) if options.columns else []
    options = options.matched(names)
    categorical, numeric, columns = options.categorical, options.numeric, options.columns
    if both := set(categorical) & set(numeric):
        raise DataError(
            say("Column {name!r} cannot be both categorical and numeric. Choose one.", name=min(both))
        )
    label = options.label
    if label not in (None, False):
        label, *others = match_columns([label], names)
        if others:
            raise DataError(
                say(
                    "One column names the rows, not several: choose between {label!r} and {other!r}.",
                    label=label,
                    other=others[0],
                )
            )
    asked = {*columns, *categorical, *numeric}
    left_out = {*options.exclude, *(part.on_request - asked)} - {label}
    categorical = [*categorical, *part.categorical.difference(numeric)]
    weight = [part.weight] if columns and part.weight and part.weight not in columns else []
    kept = [name for name in [*(columns or names), *weight] if name not in left_out]
    guesses = [names[0], part.label, *(name for name in names if part.schema[name] == pl.String)]
    needed = {*kept, *(guesses if label is None else [label])} - left_out
    if not needed:
        raise DataError(say("No column of {source} is left to read. Leave out fewer.", source=part.source))
    options = replace(options, label=label, categorical=categorical)
    return Request(options, kept, [name for name in names if name in needed], frozenset(categorical), named)


def make_plan(part: Part, request: Request, columns: Columns) -> Plan:
    options = request.options
    stated = options.label or None
    if options.label is None and part.label in set(request.read) - {*options.categorical, *options.numeric}:
        stated = part.label
    first = next((name for name in part.schema if name not in part.unnamed), None)
    words = _plain_words(request, columns)
    rules = _find_rules(part, request, columns, stated, first, words)

    @cache
    def numbers_of(name: str) -> pl.Series:
        return rules[name].convert(*columns(name))

    label = stated
    # pandas and R write row numbers in an unnamed column: real names make a better label.
    if options.label is None and (not stated or (stated in part.unnamed and counts_rows(columns(stated)[0]))):
        label = _names_column(rules, first, columns) or stated
    counters = _find_counters(rules, options, numbers_of, first, unlabelled=label is None)
    if options.label is None:
        label = label or next(iter(counters), None)
    rules |= {name: Rule("identifier") for name in counters if name != label}
    if label and label not in counters:
        rules[label] = Rule("number" if columns(label)[0].dtype.is_numeric() else "identifier")

    rules = {name: rules[name] for name in (label, *request.kept) if name in rules}
    notes = list(dict.fromkeys(note for rule in rules.values() for note in rule.notes))
    notes += [_counter_note(name) for name, evident in counters.items() if name in rules and not evident]
    codes = _missing_codes(rules, numbers_of, {label, *options.numeric})
    weight = part.weight if part.weight in rules and part.weight not in options.numeric else None
    if weight is not None:
        note = say(
            "The file weights its rows by {column}; {option} ignores that.",
            column=weight,
            option=option("exclude", weight),
        )
        notes.append(note)
    labels = {name: text for name, text in part.column_labels.items() if name in rules and name != label}
    declared = Declarations(labels, weight, list(options.numeric), request.named, options.keep_totals)
    return Plan(label, rules, [*notes, *_code_notes(codes)], codes, declared, frozenset(words))


def _plain_words(request: Request, columns: Columns) -> dict[str, Rule]:
    options = request.options
    if options.answers or options.missing_values:
        return {}
    settled = {*options.categorical, *options.numeric, *options.missing_by_column}
    judged = (columns(name)[0] for name in request.read if name not in settled)
    # A long column repays its own calls.
    return plain_word_rules([cells for cells in judged if len(cells) <= 5000 and cells.dtype == pl.String])


def _missing_codes(
    rules: dict[str, Rule], numbers_of: NumbersOf, settled: set[str | None]
) -> dict[str, float]:
    numeric = (name for name, rule in rules.items() if rule.kind == "number" and name not in settled)
    found = {name: missing_code(numbers_of(name)) for name in numeric}
    return {name: code for name, code in found.items() if code is not None}


def _code_notes(codes: dict[str, float]) -> list[Message]:
    holders = {code: [name for name in codes if codes[name] == code] for code in codes.values()}
    return [
        say(
            "{code} lies far from the other values of {names}. If it stands for a gap, use {option}.",
            code=f"{code:g}",
            names=listed(names),
            option=option("missing_values", f"{names[0]}={code:.0f}" if len(names) == 1 else int(code)),
        )
        for code, names in holders.items()
    ]


def _find_rules(
    part: Part,
    request: Request,
    columns: Columns,
    label: str | None,
    first: str | None,
    words: dict[str, Rule],
) -> dict[str, Rule]:
    rules, kept = {}, set(request.kept)
    for name in request.read:
        cells, locate = columns(name)
        try:
            if name != label and (name not in part.unnamed or _is_real_column(cells, locate)):
                rules[name] = words.get(name) or find_rule(
                    cells, locate, part.marks, request.options, first=name == first
                )
        except DataError:
            # The others were read only in search of a label.
            if name in kept:
                raise
        # A format that has numbers of its own stores codes as text on purpose.
        coded = part.typed and name in rules and name not in words and name not in request.options.numeric
        if coded and are_text_codes(cells):
            rules[name] = Rule("category", request.options.missing_in(name))
    return rules


def _is_real_column(cells: pl.Series, locate: Locate) -> bool:
    """Whether a column with no name is one, rather than a margin or a trailing separator."""
    # Eurostat's workbooks set a number's flag in a column of its own.
    if cells.dtype == pl.String and cells.has_nulls() and ("0 " + cells).str.contains(f"^{FLAGGED}").all():
        return False
    if 0 < cells.count() < len(cells) / 2:
        row = cells.is_not_null().arg_true()[0]
        raise DataError(
            say(
                "{quoted}, on {place}, is in a column with no name. Delete the cell, name the column, or "
                "leave it out with {option}.",
                quoted=quoted(cells[row]),
                place=locate(row),
                option=option("exclude", cells.name),
            )
        )
    return cells.count() > 0


def _names_column(rules: dict[str, Rule], first: str | None, columns: Columns) -> str | None:
    """The first column of names. Long titles look like free text, but their place or their name tells."""
    for name, rule in rules.items():
        if rule.kind == "identifier" or (rule.kind == "text" and (name == first or _TITLE.search(name))):
            cells = columns(name)[0]
            if cells.dtype == pl.String and cells.count() >= 0.9 * len(cells):
                return name
    return None


def _find_counters(
    rules: dict[str, Rule], options: Options, numbers_of: NumbersOf, first: str | None, unlabelled: bool
) -> dict[str, bool]:
    """The numeric columns that only number the rows, and whether each one's name says so."""
    counters = {}
    variables, asked = set(options.numeric), set(options.columns)
    numeric = [name for name, rule in rules.items() if rule.kind == "number"]

    def names_rows(numbers: pl.Series) -> bool:
        others = numeric[1:] if len(numbers) < FEWEST_COUNTED_ROWS else []
        return is_years(numbers) or heads_short_table(numbers, list(map(numbers_of, others)))

    for name in numeric:
        if name in variables or options.label is False:
            continue
        numbers = numbers_of(name)
        if is_named_identifier(numbers, name == first):
            counters[name] = True
        elif name not in asked and (
            is_counter(numbers, name == first, map(numbers_of, numeric))
            or (unlabelled and name == first and names_rows(numbers))
        ):
            counters[name] = False
    return counters


def _counter_note(name: str) -> Message:
    return say(
        "{column} numbers the rows, so it is not a variable; {option} makes it one.",
        column=name,
        option=option("numeric", name),
    )
