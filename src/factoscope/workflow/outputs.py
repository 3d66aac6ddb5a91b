"""What an analysis writes: tables, figures, the model file and the report."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

import factoscope as fs
from factoscope.export.images import write_figures
from factoscope.export.workbook import write_all
from factoscope.model.estimator import Estimator
from factoscope.model.interface import subjects_in
from factoscope.workflow.destinations import Destinations
from factoscope.workflow.input_table import InputTable, input_files, numbered_from_one
from factoscope.workflow.steps import Outcome, streamed_sample

if TYPE_CHECKING:
    from factoscope.tables.correlation import Correlation


def write_outputs(outcome: Outcome, destinations: Destinations) -> None:
    """Folders come first, since only they can still be refused."""
    study, table = outcome.study, outcome.design.table
    model, inputs = study.whole_model(), input_files(table.file)
    # The model of a streamed file does not hold its rows.
    rows_on_disk = table.scan is not None and not outcome.procedure.gathers_rows
    if destinations.tables:
        rows = row_coordinates(model, table) if rows_on_disk else None
        data = table.data if not rows_on_disk and not outcome.design.matrix else None
        subjects = subjects_in(study, data, "--tables")
        write_all(subjects, destinations.tables, destinations.language, study.table_notes, rows, inputs)
    shown = _shown(outcome, rows_on_disk) if destinations.figures or destinations.report else None
    if destinations.figures:
        figures = fs.plot.standard_figures(model, shown, destinations.language)
        write_figures(figures, destinations.figures, destinations.figure_format, inputs)
    if destinations.model:
        fs.save(model, destinations.model, missing_values=table.options.get("missing_values", ()))
    if destinations.report:
        file = Path(table.file or "")
        fs.write_report(
            study,
            shown,
            destinations.report,
            destinations.language,
            title=None if table.file == "-" else file.name,
            # A report gets passed on, and should not carry its author's folders with it.
            code=study.code.replace(repr(table.file), repr(file.name if file.is_absolute() else table.file)),
            notes=study.table_notes,
            set_aside=study.roles.left_out,
            sampled_from=study.model.n_rows_ if rows_on_disk else None,
        )


def row_coordinates(model: Estimator, table: InputTable) -> Iterator[pd.DataFrame]:
    for block in model.transformed_blocks(table.data):
        renumber = table.scan is not None and isinstance(block.index, pd.RangeIndex)
        yield numbered_from_one(block) if renumber else block


def _shown(outcome: Outcome, rows_on_disk: bool) -> "pd.DataFrame | Correlation":
    """What the figures are drawn from."""
    design = outcome.design
    if not rows_on_disk:
        return design.matrix or design.table.rows
    if outcome.clustered is not None:
        return outcome.clustered
    return streamed_sample(design.table, outcome.study.model, extremes=True)
