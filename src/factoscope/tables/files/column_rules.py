"""What a column holds, and how its cells become values. The same rule serves every block of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isnan

import polars as pl

from factoscope.errors import DataError
from factoscope.messages import Message, say
from factoscope.tables.files.codes import are_codes, is_scale
from factoscope.tables.files.dates import (
    DATE_SHAPE,
    SERIAL,
    are_serial_dates,
    date_formats,
    look_like_dates,
    read_dates,
)
from factoscope.tables.files.number_columns import strict_numbers
from factoscope.tables.files.numerals import (
    FLAGGED,
    FRACTION,
    SPREADSHEET_ERRORS,
    Marks,
    are_fractions,
    factorize,
    is_missing,
    read_fractions,
    read_numbers,
    tidy,
)
from factoscope.tables.files.parts import Locate, quoted
from factoscope.tables.files.read_options import Kind, Options, option
from factoscope.tables.files.words import count_levels, judge_words

_WITH_MEASURE = (
    r"^[-−+]?\d+(([.,]\d+ ?| )[\p{L}°][\p{L}\p{Sc}/²³]{0,5}|ans?|[kcm][gml])$"
    r"|^\d\d?([.,]\d+)?/20$|^[12]m\d\d$"
)
# Statistical tables write these for nothing, for unknown, or for secret.
_PLACEHOLDER = r"^[-–—.…?*/]+$"
# As R, Python, JSON and a French spreadsheet write them.
_FLAGS = dict.fromkeys(("TRUE", "True", "true", "VRAI"), True) | dict.fromkeys(
    ("FALSE", "False", "false", "FAUX"), False
)


@dataclass(frozen=True)
class Rule:
    """How to read one column. `missing` holds the user's own words for a missing value."""

    kind: Kind
    missing: Sequence[str] = ()
    marks: Marks = field(default_factory=Marks)
    date_format: str | None = None
    codes: bool = False
    flags: bool = False
    fractions: bool = False
    order: Sequence[str] = ()
    notes: tuple[Message, ...] = ()

    def convert(self, cells: pl.Series, locate: Locate) -> pl.Series:
        if self.flags:
            cells = self._flags(cells, locate)
            return cells.cast(pl.Float64) if self.kind == "number" else cells
        if self.order:
            return self._answers(cells, locate)
        if self.kind in ("number", "empty"):
            return self._numbers(cells, locate)
        if self.date_format:
            return self._dates(_without(tidy(cells.cast(pl.String)), self.missing), self.date_format, locate)
        if cells.dtype.is_numeric():
            cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
            cells = cells.cast(pl.String).str.strip_suffix(".0")
        if cells.dtype != pl.String:
            masked = self.missing and isinstance(cells.dtype, pl.Enum | pl.Categorical)
            return cells.set(cells.cast(pl.String).is_in(self.missing), None) if masked else cells
        if self.kind != "category":
            return self._words(cells)
        levels = cells.unique()
        cleaned = self._words(levels)
        return cells if cleaned.equals(levels) else cells.replace(levels, cleaned)

    def _words(self, cells: pl.Series) -> pl.Series:
        cells = _without(
            tidy(cells, plain_spaces=self.kind == "category"), (*SPREADSHEET_ERRORS, *self.missing)
        )
        if self.codes:
            return cells.set(is_missing(cells), None).str.replace(r"^(-?\d+)[.,]0+$", "${1}")
        return cells

    def _numbers(self, cells: pl.Series, locate: Locate) -> pl.Series:
        if not cells.dtype.is_numeric():
            cells = _without(tidy(cells.cast(pl.String)), self.missing)
            cells = strict_numbers(cells, self.marks, locate, self.fractions)[0]
        if self.missing:
            codes = read_numbers(pl.Series(self.missing)).with_mark(self.marks.decimal).drop_nulls()
            cells = cells.set(cells.cast(pl.Float64).is_in(codes.to_list()), None)
        return cells.cast(pl.Float64) if cells.dtype.is_decimal() else cells

    def _flags(self, cells: pl.Series, locate: Locate) -> pl.Series:
        cells = _without(tidy(cells.cast(pl.String)), self.missing)
        flags = cells.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
        if (row := _first_unread(cells, flags)) is not None:
            raise DataError(
                say(
                    "Column {name!r} holds true and false, but {quoted} on {place} is neither. Correct it, "
                    "or use {option}.",
                    name=cells.name,
                    quoted=quoted(cells[row]),
                    place=locate(row),
                    option=option("missing_values", cells[row][:60]),
                )
            )
        return flags

    def _answers(self, cells: pl.Series, locate: Locate) -> pl.Series:
        cells = self._words(cells.cast(pl.String))
        spellings = {answer.lower(): answer for answer in self.order}
        answers = cells.str.to_lowercase().replace_strict(
            spellings, default=None, return_dtype=pl.Enum(self.order)
        )
        if (row := _first_unread(cells, answers)) is not None:
            raise DataError(
                say(
                    "Column {name!r} holds the answers that were listed, but {quoted} on {place} is not "
                    "one. Add it to them, or use {option}.",
                    name=cells.name,
                    quoted=quoted(cells[row]),
                    place=locate(row),
                    option=option("missing_values", cells[row][:60]),
                )
            )
        return answers

    def _dates(self, cells: pl.Series, form: str, locate: Locate) -> pl.Series:
        dates = read_dates(cells, form)
        if (row := _first_unread(cells, dates)) is not None:
            raise DataError(
                say(
                    "Column {name!r} holds dates, but {quoted} on {place} is not written like the first "
                    "ones. Correct it, or use {option} or {option_2}.",
                    name=cells.name,
                    quoted=quoted(cells[row]),
                    place=locate(row),
                    option=option("day_first", form.startswith("%m")),
                    option_2=option("exclude", cells.name),
                )
            )
        return dates


def find_rule(cells: pl.Series, locate: Locate, marks: Marks, options: Options, first: bool = False) -> Rule:
    """Work out a column's rule from its cells. `first` marks the one likeliest to name the rows."""
    name, dtype = cells.name, cells.dtype
    rule = Rule("number", options.missing_in(name), marks)
    if options.answers and _are_answers(cells, options):
        return replace(rule, kind="category", order=options.answers)
    if _are_flags(cells, rule.missing) and (dtype == pl.String or name in options.numeric):
        return replace(rule, kind="number" if name in options.numeric else "category", flags=True)
    if name in options.categorical and not (dtype.is_nested() or dtype == pl.Binary):
        if dtype != pl.String:
            return replace(rule, kind="category", codes=dtype.is_numeric())
        present = _present(cells, rule.missing)
        codes = len(present) > 0 and read_numbers(present).is_number.all()
        return replace(rule, kind="category", codes=codes)
    if is_blank(cells):
        return replace(rule, kind="empty")
    if dtype.is_numeric():
        dated = are_serial_dates(cells) and name not in options.numeric
        return replace(rule, kind="date", date_format=SERIAL) if dated else rule
    if dtype == pl.String or (name in options.numeric and isinstance(dtype, pl.Enum | pl.Categorical)):
        return _text_rule(cells.cast(pl.String), rule, locate, options, first)
    is_category = isinstance(dtype, pl.Boolean | pl.Enum | pl.Categorical)
    return replace(rule, kind="category" if is_category else "date" if dtype.is_temporal() else "text")


def is_blank(cells: pl.Series) -> bool:
    """Whether a column holds nothing but missing values."""
    if cells.dtype == pl.String:
        return is_missing(tidy(cells.head(100))).all() and is_missing(tidy(cells)).all()
    if not cells.count():
        return True
    return cells.dtype.is_float() and (cells[0] is None or isnan(cells[0])) and cells.is_nan().all()


def _first_unread(cells: pl.Series, values: pl.Series) -> int | None:
    """The first cell that gave no value, although it is not missing."""
    failed = (values.is_null() & ~is_missing(cells)).arg_true()
    return failed[0] if len(failed) else None


def _without(cells: pl.Series, words: Sequence[str]) -> pl.Series:
    return cells.set(cells.is_in(words), None) if words else cells


def _present(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    distinct = _without(tidy(cells.unique()), missing)
    return distinct.filter(~is_missing(distinct))


def _are_answers(cells: pl.Series, options: Options) -> bool:
    """Whether most of a column's words are among those that the user listed."""
    if not isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum) or cells.name in options.numeric:
        return False
    words = _without(tidy(cells.cast(pl.String), plain_spaces=True), options.missing_in(cells.name))
    words = words.filter(~is_missing(words)).str.to_lowercase()
    return words.is_in([answer.lower() for answer in options.answers]).sum() * 2 > len(words)


def _are_flags(cells: pl.Series, missing: Sequence[str]) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.Boolean
    # The first cells rule out nearly every long column.
    if not _present(cells.head(20), missing).is_in(list(_FLAGS)).all():
        return False
    present = _present(cells, missing)
    return len(present) > 0 and present.is_in(list(_FLAGS)).all()


def _text_rule(cells: pl.Series, rule: Rule, locate: Locate, options: Options, first: bool) -> Rule:
    name = cells.name
    levels = _count_levels(cells, rule.missing)
    distinct, counts = levels.filter(~is_missing(levels["level"]))
    distinct = distinct.alias(name)
    if distinct.is_empty():
        return replace(rule, kind="empty")
    has_fractions = distinct.str.contains(f"{FRACTION}|[¼-¾⅓-⅞]").any()
    fractions = has_fractions and (name in options.numeric or _are_amounts(distinct))
    if name not in options.numeric and not fractions:
        if not distinct.str.contains(r"\d").any():
            return _words_rule(levels, cells, rule)
        if look_like_dates(distinct):
            return _date_rule(distinct, rule, options)
        is_number = read_numbers(distinct).is_number
        numbers, words = distinct.filter(is_number), distinct.filter(~is_number)
        n_numbers, n_cells = int(counts.filter(is_number).sum()), int(counts.sum())
        n_measures = int(counts.filter(distinct.str.contains(_WITH_MEASURE)).sum())
        note = say(
            "{column} is read as text, not as numbers, because of values such as {value}.",
            column=name,
            value=quoted((words if len(words) else distinct).min()),
        )
        noted = replace(rule, notes=(note,))
        names_rows = first and len(distinct) == n_cells
        if are_codes(distinct, names_rows) or is_scale(numbers, words, n_numbers, n_cells, names_rows):
            return _words_rule(levels, cells, noted if n_numbers else rule)
        # Whole numbers may be levels or names among words; decimals seldom are. A few doses are levels too.
        n_placeholders = int(counts.filter(distinct.str.contains(_PLACEHOLDER)).sum()) if n_numbers else 0
        least = (n_cells - n_placeholders) / (3 if numbers.str.contains(r"\.\d").any() else 2)
        if n_numbers + n_measures * (len(distinct) > 12) < least and len(numbers) <= 2 * len(words) + 2:
            return _words_rule(levels, cells, noted if n_numbers + n_measures >= least else rule)

    _, marks, unit = strict_numbers(_without(tidy(cells), rule.missing), rule.marks, locate, fractions)
    notes = []
    if unit:
        notes.append(say("{column} is read as numbers, without its sign {unit}.", column=name, unit=unit))
    if distinct.str.contains(FLAGGED).any():
        notes.append(say("Flags after numbers, such as p for provisional, were passed over."))
    if fractions:
        notes.append(say("The fractions of {column} are read as numbers.", column=name))
    missing = (*rule.missing, "None") if (distinct == "None").any() else rule.missing
    return Rule("number", missing, marks, fractions=fractions, notes=tuple(notes))


def _are_amounts(distinct: pl.Series) -> bool:
    """Whether cells are fractions, alone or among other numbers."""
    amounts = read_fractions(distinct)["value"].is_not_null() | read_numbers(distinct).is_number
    return amounts.sum() >= 0.8 * len(distinct) and are_fractions(distinct)


def _count_levels(cells: pl.Series, missing: Sequence[str]) -> pl.DataFrame:
    """Each tidy value with its count, in order of appearance. A long column is judged on these few."""
    levels = cells.to_frame("level").group_by("level", maintain_order=True).len()
    cleaned = _without(tidy(levels["level"]), missing)
    if not cleaned.equals(levels["level"]):
        levels = levels.with_columns(cleaned).group_by("level", maintain_order=True).sum()
    return levels.drop_nulls()


def _date_rule(distinct: pl.Series, rule: Rule, options: Options) -> Rule:
    formats = date_formats(distinct, options.day_first)
    if len(formats) > 1 and not read_dates(distinct, formats[0]).equals(read_dates(distinct, formats[1])):
        note = say(
            "The dates of {column} are read with the day first; {option} puts the month first.",
            column=distinct.name,
            option=option("day_first", False),
        )
        rule = replace(rule, notes=(note,))
    return replace(rule, kind="date", date_format=formats[0]) if formats else replace(rule, kind="text")


def _words_rule(levels: pl.DataFrame, cells: pl.Series, rule: Rule) -> Rule:
    kind, notes = judge_words(levels.with_columns(column=0), [cells])[cells.name]
    return replace(rule, kind=kind, notes=(*rule.notes, *notes))


def plain_word_rules(columns: Sequence[pl.Series]) -> dict[str, Rule]:
    """At one go, the rules of the text columns that hold only tidy words, and so need no conversion."""
    if not columns:
        return {}
    levels = count_levels(columns)
    distinct, which = factorize(levels["level"])
    odd = tidy(distinct).ne_missing(distinct) | read_numbers(distinct).is_number
    odd |= distinct.str.contains(f"{_WITH_MEASURE}|{DATE_SHAPE}|{FRACTION}|[¼-¾⅓-⅞]")
    odd |= distinct.is_in([*_FLAGS, *SPREADSHEET_ERRORS])
    levels = levels.with_columns(odd=odd.gather(which), missing=is_missing(distinct).gather(which))
    plain = levels.filter((~pl.col("odd").any() & ~pl.col("missing").all()).over("column"))
    return {
        name: Rule(kind, notes=tuple(notes)) for name, (kind, notes) in judge_words(plain, columns).items()
    }
