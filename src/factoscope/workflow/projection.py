"""The rows of a file on a saved model's axes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from factoscope.choices import Unknown
from factoscope.errors import DataWarning
from factoscope.export.coordinates import write_blocks
from factoscope.export.workbook import write_all
from factoscope.model.estimator import Estimator
from factoscope.model.interface import Model, subjects_in
from factoscope.storage.archive import read_model
from factoscope.workflow.destinations import Destinations
from factoscope.workflow.input_table import FileOptions, InputTable, input_files, open_file
from factoscope.workflow.json_record import projection_record
from factoscope.workflow.outputs import row_coordinates


@dataclass(frozen=True)
class Projection:
    """The rows are placed each time that they are asked for. `notes` grows as they are."""

    model: Estimator
    table: InputTable
    warned: list[warnings.WarningMessage]

    def blocks(self) -> Iterator[pd.DataFrame]:
        return row_coordinates(self.model, self.table)

    def record(self) -> dict[str, Any]:
        return projection_record(self.model, pd.concat(self.blocks()))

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
    analysis = model.ordination() if isinstance(model, Model) else model
    if unknown and "unknown" in analysis.parameters():
        vars(analysis)["unknown"] = unknown
    known: dict[str, Any] = {
        "keep_totals": True,
        "missing_values": missing_values,
        **_column_options(analysis),
    }
    table = open_file(file, {**known, **options(known.get("columns", []))}, stream)
    if table.scan is not None:
        destinations.check_streamed_rows()
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as warned:
        projection = Projection(model, table, warned)
        if destinations.tables:
            subjects = subjects_in(model, None, "--tables")
            write_all(
                subjects, destinations.tables, destinations.language, table.notes, projection.blocks(), inputs
            )
        if destinations.coordinates:
            write_blocks(projection.blocks(), destinations.coordinates)
        yield projection


def _column_options(model: Estimator) -> dict[str, Any]:
    """Columns are read as the model knows them, since a few new rows are too little to guess from."""
    if (types := model.needed_columns()) is None or not all(isinstance(name, str) for name in types):
        return {}
    kinds = {kind: [name for name in types if types[name] == kind] for kind in ("numeric", "categorical")}
    return {"columns": list(types), **kinds}
