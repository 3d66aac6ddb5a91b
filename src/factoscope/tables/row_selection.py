"""The rows that a user names, by label or by number."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.tables.files import match_columns


def read_rows(wanted: Sequence[str], labels: pd.Index, is_labelled: bool) -> np.ndarray:
    """Flags for the rows named by label, or by number from 1 where no label reads so."""
    if not wanted:
        return np.zeros(len(labels), bool)
    texts = labels.to_flat_index().map(str) if is_labelled else pd.Index([], dtype=str)
    flags, known = np.zeros(len(labels), bool), set(texts)
    for typed in wanted:
        spans = [re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", piece) for piece in typed.split(",")]
        if not all(spans) or typed in known or any(piece.strip() in known for piece in typed.split(",")):
            if not is_labelled:
                raise DataError(
                    say(
                        "The rows have no labels, so give their numbers, as in 3,15-18; not {typed!r}.",
                        typed=typed,
                    )
                )
            flags |= texts.isin(match_columns([typed], texts.unique(), what="row"))
            continue
        for span in filter(None, spans):
            first, last = int(span[1]), int(span[2] or span[1])
            if not 1 <= first <= last <= len(labels):
                raise DataError(
                    say(
                        "There is no row {text}: they are numbered from 1 to {count:,}.",
                        text=span[0].strip(),
                        count=len(labels),
                    )
                )
            flags[first - 1 : last] = True
    return flags
