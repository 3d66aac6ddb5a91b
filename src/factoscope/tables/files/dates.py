"""Dates written as text."""

import re

import polars as pl

_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y")
_NAMED = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_TIMES = (" %H:%M:%S%.f", "T%H:%M:%S%.f", " %H:%M", "T%H:%M", " %I:%M:%S %p", " %I:%M %p")
_ZONED = ("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z")
DATE_SHAPE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\p{L}{3,9}\.?)[-/. ](\d\d){1,2}"
    r"|\p{L}{3,9} \d\d?, \d{4})([T ]\d\d?:.*)?$"
)
SERIAL = "days since 1899-12-30"
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|tanggal)")


def are_serial_dates(numbers: pl.Series) -> bool:
    """Whether a column called date holds a spreadsheet's day numbers, of 1954 to 2064."""
    return bool(_DATE_NAME.fullmatch(numbers.name) and numbers.drop_nans().is_between(20_000, 60_000).all())


def look_like_dates(cells: pl.Series) -> bool:
    return bool(cells.head(1000).str.contains(DATE_SHAPE).sum() * 2 > min(len(cells), 1000))


def date_formats(cells: pl.Series, day_first: bool | None) -> list[str]:
    """The formats that read every cell. With two, nothing tells the day from the month."""
    first = cells[0]
    formats = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"] if re.match(r"\d{4}", first) else list(_NAMED)
    if re.match(r"\d\d?\W\d", first):
        # %Y would read the year 24 as it stands.
        length = "%Y" if re.search(r"\W\d{4}", first) else "%y"
        orders = [form for form in _DAY_FIRST if form.endswith(length)]
        swapped = [f"%m{form[2]}%d{form[5:]}" for form in orders]
        formats = {True: orders, False: swapped, None: orders + swapped}[day_first]
    elif re.search(r"-\d\d$", first):
        formats = [form for form in formats if not form.endswith("-%Y")]
    likely = [form for form in formats if read_dates(cells.head(1), form).count()]
    return [form for form in likely if read_dates(cells, form).count() == len(cells)]


def read_dates(cells: pl.Series, form: str) -> pl.Series:
    """Read dates with or without a time of day; null where that fails. A time with a zone becomes UTC."""
    if form == SERIAL:
        seconds = ((cells.cast(pl.Float64, strict=False) - 25_569) * 86_400).round()
        return (seconds * 1e6).cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    dates = cells.str.to_datetime(form, time_unit="us", strict=False)
    for time in (*_TIMES, *_ZONED):
        if dates.count() == cells.count():
            break
        timed = cells.str.to_datetime(form + time, time_unit="us", strict=False)
        dates = dates.fill_null(timed.dt.replace_time_zone(None))
    return dates
