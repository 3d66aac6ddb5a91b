"""Whether weights count repeated rows, or are sampling weights."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from factoscope.core.row_count import WeightKind
from factoscope.tables.frames import Frame

_ROWS_READ = 50_000  # the same for a table in memory as for a streamed one, so that both agree
_FILLED = 0.25  # the share of the possible combinations that makes a table a crossing of its columns
_EXPECTED_TWINS = 7.0  # single respondents would then all differ less than once in a thousand

_COUNT_WORDS = re.compile(
    r"n|nb|nobs|num|number|counts?|cnt|tally|freqs?|frequenc(y|ies|es?|ia)|frecuencias?|frekuensi|fweight"
    r"|people|persons|personnes|individuals|individus|respondents|cases|observations|obs|rows"
    r"|effectifs?|nombre|anzahl|haufigkeit|aantal|jumlah|of|de"
)


def infer_weight_kind(blocks: Iterable[Frame], name: object, weight_column: str | None) -> WeightKind:
    """Counts if they are whole, and either named so or the weights of an aggregated frequency table."""
    first: list[Frame] = []
    for frame in blocks:
        first.append(frame)
        if sum(block.n_rows for block in first) >= _ROWS_READ:
            break
    weights = np.concatenate([frame.weights[:_ROWS_READ] for frame in first if frame.weights is not None])
    weights = weights[:_ROWS_READ]
    if (weights != np.rint(weights)).any():
        return "sampling"
    if is_count_name(name) or weights.max(initial=0) <= 1:
        return "counts"
    rows = np.flatnonzero(weights)
    columns = (
        pd.concat([frame.series(column).iloc[:_ROWS_READ] for frame in first]).iloc[rows]
        for column, own in enumerate(first[0].names)
        if own != weight_column
    )
    return "counts" if is_aggregated(columns, len(rows)) else "sampling"


def is_count_name(name: object) -> bool:
    """Whether every word of a column's name says "how many".

    >>> is_count_name("Number of people"), is_count_name("population")
    (True, False)
    """
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore") if isinstance(name, str) else b""
    words = re.findall("[a-z]+", plain.decode().lower())
    return bool(words) and all(map(_COUNT_WORDS.fullmatch, words))


def is_aggregated(columns: Iterable[pd.Series], n_rows: int) -> bool:
    """Whether each combination of values comes once, although single respondents would have had twins."""
    combinations, twins = 1.0, n_rows * (n_rows - 1) / 2
    patterns = np.zeros(n_rows, np.int64)
    for column in columns:
        try:
            codes, values = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # lists and the like, which are no categories
            return False
        if 3 * len(values) > 2 * n_rows:  # a measurement or an identifier
            return False
        counts = np.bincount(codes).astype(float)
        combinations *= len(values)
        twins *= counts @ (counts - 1) / (n_rows * (n_rows - 1))
        if n_rows < _FILLED * combinations and twins < _EXPECTED_TWINS:
            return False
        patterns = pd.factorize(patterns * len(values) + codes)[0]
    return bool(patterns.max(initial=0) + 1 == n_rows)
