"""The rows of a file on a saved model's axes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from factoscope.aliases import Unknown
from factoscope.errors import DataWarning
from factoscope.export.coordinates import write_blocks
from factoscope.methods import WithinPCA
from factoscope.storage.archive import read_model
from factoscope.workflow.destinations import Destinations
from factoscope.workflow.input_table import FileOptions, InputTable, input_files, open_file
from factoscope.workflow.json_record import projection_record
from factoscope.workflow.outputs import row_coordinates, write_result_tables
from factoscope.workflow.study import Model, active_columns


@dataclass(frozen=True)
class Projection:
    """The rows are placed each time that they are asked for. `notes` grows as they are."""

    model: Model
    analysis: Model  # the model itself, or the one under its clusters
    table: InputTable
    warned: list[warnings.WarningMessage]

    def blocks(self) -> Iterator[pd.DataFrame]:
        return row_coordinates(self.model, self.table)

    def record(self) -> dict[str, Any]:
        return projection_record(self.analysis, pd.concat(self.blocks()))

    @property
    def notes(self) -> list[str]:
        issued = (each.message.note for each in self.warned if isinstance(each.message, DataWarning))
        return list(dict.fromkeys([*self.table.notes, *issued]))


@contextmanager
def project_file(
    model_file: Path,
    file: str,
    options: Callable[[list[str]], FileOptions],
    destinations: Destinations,
    stream: bool | None = None,
    unknown: Unknown | None = None,
) -> Iterator[Projection]:
    """Place the rows and write them. `options` gives the reader's options, told which columns are needed."""
    model, missing_values = read_model(model_file)
    inputs = [*input_files(file), model_file]
    destinations.check(inputs)
    analysis = getattr(model, "analysis_", model)
    if unknown and hasattr(analysis, "unknown"):
        analysis.unknown = unknown
    known: dict[str, Any] = {
        "keep_totals": True,
        "missing_values": missing_values,
        **_column_options(analysis),
    }
    table = open_file(file, {**known, **options(known.get("columns", []))}, stream)
    if table.scan is not None:
        destinations.check_streamed_rows()
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as warned:
        projection = Projection(model, analysis, table, warned)
        if destinations.tables:
            write_result_tables(model, None, projection.blocks(), table.notes, destinations, inputs)
        if destinations.coordinates:
            write_blocks(projection.blocks(), destinations.coordinates)
        yield projection


def _column_options(analysis: Any) -> dict[str, Any]:
    """Columns are read as the model knows them, since a few new rows are too little to guess from."""
    if pair := getattr(analysis, "crossed_columns_", None):
        return {"columns": pair, "categorical": pair}
    if not hasattr(analysis, "feature_names_in_") or not hasattr(analysis, "eigenvalues_"):
        return {}
    names = [*active_columns(analysis), *([analysis.classes] if isinstance(analysis, WithinPCA) else [])]
    if not hasattr(analysis, "column_types_"):
        items = analysis._fitted.items
        worded = [name for name, item in zip(names, items.kept, strict=True) if items.levels[item]]
        return {
            "columns": names,
            "categorical": worded,
            "numeric": [name for name in names if name not in worded],
        }
    types = analysis.column_types_[names]
    return {
        "columns": names,
        **{kind: types.index[types == kind].tolist() for kind in ("numeric", "categorical")},
    }
