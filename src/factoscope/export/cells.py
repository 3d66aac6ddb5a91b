"""Labelled tables as plain columns, in which users' text stays text."""

from typing import BinaryIO

import pandas as pd
import polars as pl

from factoscope.choices import Language
from factoscope.messages import CONTROLS, printable


def flat_table(table: pd.DataFrame) -> pd.DataFrame:
    """The labels as leading columns, under distinct names that are text."""
    flat = table.rename_axis([name or "label" for name in table.index.names]).reset_index(
        allow_duplicates=True
    )
    seen: dict[str, int] = {}
    names = []
    for name in map(str, flat.columns):
        seen[name] = seen.get(name, 0) + 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return flat.set_axis(names, axis=1)


def to_polars(table: pd.DataFrame) -> pl.DataFrame:
    flat = flat_table(table)
    return pl.from_pandas(
        flat.astype({name: "string" for name, dtype in flat.dtypes.items() if dtype.kind not in "biufM"})
    )


def write_csv(
    table: pd.DataFrame,
    stream: BinaryIO,
    header: bool = True,
    for_excel: bool = True,
    language: Language = "en",
) -> None:
    """UTF-8, by default with the mark that Excel needs to see it as such."""
    frame = to_polars(table)
    frame = frame.with_columns(_defused(cells) for cells in frame if cells.dtype == pl.String)
    frame.columns = _defused(pl.Series(frame.columns)).to_list()
    is_french = language == "fr"
    frame.write_csv(
        stream,
        include_header=header,
        include_bom=header and for_excel,
        separator=";" if is_french else ",",
        decimal_comma=is_french,
    )


def _defused(cells: pl.Series) -> pl.Series:
    """An apostrophe before what a spreadsheet would run as a formula, and terminal escapes spelled out."""
    if (odd := cells.str.contains(CONTROLS.pattern).fill_null(False)).any():
        cells = cells.clone().scatter(odd.arg_true(), [printable(text) for text in cells.filter(odd)])
    formula = cells.str.contains(r"^\s*[=+\-@]") & cells.cast(pl.Float64, strict=False).is_null()
    return ("'" + cells).zip_with(formula.fill_null(False), cells).alias(cells.name)
