"""From a frame's column types and the user's options to a layout."""

from typing import Literal

import numpy as np

from factoscope.aliases import ColumnList
from factoscope.core.types import Flags
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.tables.frames import Frame, Kind
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input

Accepts = Literal["numbers", "categories", "both"]


def assign_roles(
    data: Input,
    accepts: Accepts,
    *,
    supplementary: ColumnList = None,
    categorical: ColumnList = None,
    numeric: ColumnList = None,
    ignored: ColumnList = None,
    strict: bool = False,
) -> Layout:
    """Every column is active unless an option says otherwise, or it holds the weights.

    `strict` refuses a column of a mixed table that only a stray word makes categorical.
    """
    frame = data.head
    no_option = all(
        option is None for option in (supplementary, categorical, numeric, ignored, data.weight_column)
    )
    if no_option and accepts != "categories" and len(frame.kinds) and frame.kinds.max() <= Kind.SINGLE:
        return Layout(frame.names, frame.named, np.arange(len(frame.kinds)))

    def named(wanted: ColumnList, option: str) -> Flags:
        flags = np.zeros(len(frame.names), bool)
        flags[find_columns(frame.names, wanted, option)] = True
        return flags

    extra = named(supplementary, "supplementary")
    others = ~extra & ~named(data.weight_column, "sample_weight")
    unused = others & named(ignored, "ignored")
    active = others & ~unused
    as_category, as_number = named(categorical, "categorical"), named(numeric, "numeric")
    if (both := as_category & as_number).any():
        raise DataError(
            say("{quoted} cannot be both numeric and categorical. Choose one.", quoted=_quoted(frame, both))
        )
    category = as_category | (frame.kinds == Kind.CATEGORY)
    category |= (frame.kinds == Kind.FLAG) & (extra | (accepts != "numbers"))
    category &= ~as_number
    if accepts == "categories":
        category |= active
    elif accepts == "numbers" and (wrong := active & (category | (frame.kinds == Kind.DATE))).any():
        raise _not_numbers(frame, wrong)
    elif accepts == "both" and strict and data.in_memory:
        _refuse_stray_words(frame, active & ~as_category & ~as_number)
    if not active.any():
        raise DataError(
            say(
                "There is no active column: found 0 feature(s) (shape=({n_rows}, 0)) while a minimum of 1 "
                "is required. Leave at least one column out of `supplementary`.",
                n_rows=frame.n_rows,
            )
        )
    parts = (active & ~category, active & category, extra & ~category, extra & category, unused)
    numbers, variables, extra_numbers, extra_variables, rest = (np.flatnonzero(flags) for flags in parts)
    return Layout(frame.names, frame.named, numbers, variables, extra_numbers, extra_variables, rest)


def _refuse_stray_words(frame: Frame, guessed: Flags) -> None:
    for column in np.flatnonzero(guessed & (frame.kinds == Kind.CATEGORY)).tolist():
        if (word := frame.stray_word(column)) is not None:
            raise DataError(
                say(
                    "Column {name!r} holds numbers, but also {word!r}. Correct that, make it a gap, or name "
                    "the column in `categorical`.",
                    name=frame.names.tolist()[column],
                    word=word,
                )
            )


def _quoted(frame: Frame, columns: Flags) -> str:
    return listed(map(repr, frame.names[columns].tolist()))


def _not_numbers(frame: Frame, columns: Flags) -> DataError:
    first = int(columns.argmax())
    if frame.kinds[first] == Kind.CATEGORY:
        frame.categories(first)  # refuses cells that are not even text
    return DataError(
        say(
            "These columns hold text, categories or dates, where numbers are needed: {quoted}. Leave them "
            "out, name them in `supplementary` of a PCA, or use FAMD, which takes both kinds.",
            quoted=_quoted(frame, columns),
        )
    )
