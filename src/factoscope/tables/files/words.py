"""Whether words are categories, names or free text. Columns are judged together, since each call costs."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from factoscope.messages import Message, listed, say
from factoscope.tables.files.parts import quoted
from factoscope.tables.files.read_options import Kind


def count_levels(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Each `level` of each `column`, by position, with its `len`, in order of appearance."""
    positions = np.repeat(np.arange(len(columns), dtype=np.uint32), [len(cells) for cells in columns])
    stacked = pl.DataFrame({"column": positions, "level": pl.concat(columns, rechunk=True)})
    return stacked.group_by("column", "level", maintain_order=True).len().drop_nulls()


def judge_words(levels: pl.DataFrame, columns: Sequence[pl.Series]) -> dict[str, tuple[Kind, list[Message]]]:
    """Categories repeat. What does not is names, or free text when it runs to sentences."""
    level = pl.col("level")
    figures = levels.group_by("column", maintain_order=True).agg(
        n_levels=pl.len(), n_filled=pl.col("len").sum(), spaces=level.head(1000).str.count_matches(" ").mean()
    )
    kinds: dict[int, Kind] = {}
    for position, n_levels, n_filled, spaces in figures.iter_rows():
        if n_levels >= 0.9 * len(columns[position]) or (n_levels > 50 and n_levels > n_filled / 2):
            kinds[position] = "text" if spaces >= 3 else "identifier"
        else:
            kinds[position] = (
                "text" if spaces >= 3 and n_levels > 2 and n_levels >= 0.8 * n_filled else "category"
            )
    categories = levels.filter(pl.col("column").is_in([key for key in kinds if kinds[key] == "category"]))
    folded = level.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    alike = (
        categories.filter(pl.struct("column", folded).is_duplicated()).group_by("column").agg(level.sort())
    )
    notes = {
        position: [
            say(
                "{column} has levels that are spelled almost alike, and are kept apart: {levels}.",
                column=columns[position].name,
                levels=listed(map(quoted, spellings), 4),
            )
        ]
        for position, spellings in alike.iter_rows()
    }
    return {columns[position].name: (kind, notes.get(position, [])) for position, kind in kinds.items()}
