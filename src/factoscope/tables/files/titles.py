"""Titles and details of export that stand above a table."""

from itertools import pairwise

import numpy as np

from factoscope.errors import DataError
from factoscope.messages import Message, say
from factoscope.tables.files.parts import quoted
from factoscope.tables.files.preview import Sample
from factoscope.tables.files.read_options import Options

_MOST_TITLE_ROWS = 60


def table_start(sample: Sample, options: Options, source: str) -> int:
    """The position of the first row that is neither empty nor a title."""
    rows = np.flatnonzero(sample.filled.any(axis=1))
    if not len(rows):
        below = (
            say(" below the {skip_rows} lines passed over", skip_rows=options.skip_rows)
            if options.skip_rows
            else ""
        )
        raise DataError(
            say("{source} is empty{below}: there is no table to read.", source=source, below=below)
        )
    if options.skip_rows is not None:
        return int(rows[0])
    lower = sample.filled[rows[len(rows) // 2 :]]
    used = np.flatnonzero(lower.mean(axis=0) >= min(0.25, lower.mean(axis=0).max()))
    counts, words, numbers = sample.filled.sum(axis=1), sample.words, sample.numbers
    usual_length = np.median(sample.lengths[rows[len(rows) // 2 :]])

    def is_title(row: int, following: int) -> bool:
        first = int(sample.filled[row].argmax())
        text, count = sample.text[row, first], counts[row]
        if len(used) == 1:
            return bool(text.startswith("```"))
        if count == 1 and first <= used[0] and counts[following] > 1:
            return bool(words[row, first] or not numbers[following].any())
        heads_numbers = words[following, used[1:]].all() and numbers[following + 1 : following + 3].any()
        apart = following > row + 1 and (heads_numbers or count < counts[following] > count + 1)
        short = sample.lengths[row] < usual_length - 1 and counts[following:].max() > count
        remark = count < len(used) and (text.endswith(":") or (text.startswith("#") and len(text) > 1))
        sparse = count <= len(used) / 2 and not sample.filled[row, used[1:]].all()
        few = sparse and (count <= 2 or words[following].sum() > count)
        dated = any(cell[:1].isdigit() for cell in sample.text[row])
        detail = count < counts[following] and words[following, used].all() and (heads_numbers or dated)
        return bool(words[row, first] and (apart or short or remark or few or detail))

    pairs = pairwise(rows[:_MOST_TITLE_ROWS].tolist())
    start = next((row for row, following in pairs if not is_title(row, following)), rows[0])
    # Details as wide as the table itself end at an empty row, under which the header stands.
    for row in rows[(rows > start) & (rows < start + 10) & (rows < rows[-1] - 1)]:
        numeric = sample[row + 1 :].numeric_columns
        unlike = numbers[start:row, numeric].mean() < 0.5 if numeric.any() else False
        if not counts[row - 1] and unlike and words[row, numeric].all() and counts[row] >= len(used) - 1:
            return int(row)
    return int(start)


def titles_note(above: Sample) -> Message:
    first = quoted(above.text[0][above.filled[0]][0])
    return say(
        "Rows above the table were passed over ({count:,}, from {text}).", count=len(above), text=first
    )
