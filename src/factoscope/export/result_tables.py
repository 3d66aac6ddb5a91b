"""Every table of a model's account, by name."""

from collections.abc import Iterable

import pandas as pd

from factoscope.aliases import TableLike
from factoscope.interpret import describe_axes
from factoscope.interpret.observations import Observations
from factoscope.model.account import merged, tables_of
from factoscope.model.interface import Model
from factoscope.model.listings import cloud_frame
from factoscope.tables.correlation import Correlation


def result_tables(model: Model, data: TableLike | Correlation | None = None) -> dict[str, pd.DataFrame]:
    """`data` is needed for what the table itself gives, and for rows that the model lacks."""
    seen = Observations(model, None if isinstance(data, Correlation) else data)
    sections = merged(section for each in seen.models for section in each.sections(seen.table))
    first, *others = ((name, table.build()) for name, table in tables_of(sections).items())
    tables = dict([first, ("rows", pd.DataFrame()), *others])
    if seen.cloud is not None:
        tables["rows"] = cloud_frame(seen.cloud)
    if seen.clusters is not None:
        numbers = pd.arrays.IntegerArray(seen.clusters + 1, seen.clusters < 0)  # from 1, as in their names
        tables["rows"].insert(0, "cluster", numbers, allow_duplicates=True)
    if len(seen.analysis.kept_axes()):
        tables["axes_described"] = describe_axes(model).set_index("axis")
    tables["notes"] = note_table(note for each in seen.models for note in each.notes_)
    return {name: table for name, table in tables.items() if len(table)}


def note_table(notes: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index([str(note) for note in notes], name="note"))
