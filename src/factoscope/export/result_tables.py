"""Every table of a model's account, by name."""

from collections.abc import Sequence

import pandas as pd

from factoscope.aliases import Label, TableLike
from factoscope.choices import Language
from factoscope.interpret import describe_axes
from factoscope.interpret.observations import Observations
from factoscope.messages import translate
from factoscope.model.account import merged, tables_of
from factoscope.model.interface import Model, Subject
from factoscope.model.listings import cloud_frame, heading
from factoscope.narrative.whole_report import column_labels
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
    return tables


def all_tables(
    subjects: Sequence[Subject], notes: Sequence[str], language: Language
) -> dict[str, pd.DataFrame]:
    """Those that are not empty. The tables of a second model are named after its method."""
    tables, remarks = dict[str, pd.DataFrame](), list(notes)
    for told, data in ((each.told, each.data) for each in subjects):
        if isinstance(told, Model):
            prefix = f"{type(told).__name__.lower()}_" * ("rows" in tables)
            tables |= {prefix + name: table for name, table in result_tables(told, data).items()}
            remarks += [note for each in Observations(told).models for note in each.notes_]
        else:
            account = told.account()
            tables |= {name: table.build() for name, table in tables_of(account.sections).items()}
            remarks += account.notes
    if labels := column_labels(subjects):
        tables["labels"] = pd.Series(labels, name="full name").rename_axis("column").to_frame()
    texts = [translate(note, language) for note in dict.fromkeys(remarks)]
    tables["notes"] = pd.DataFrame(index=pd.Index(texts, name="note"))
    return {name: _in_language(table, language) for name, table in tables.items() if len(table)}


def _in_language(table: pd.DataFrame, language: Language) -> pd.DataFrame:
    def worded(label: Label) -> Label:
        return translate(own, language) if isinstance(own := heading(label), str) else own

    return table if language == "en" else table.rename(columns=worded)
