"""The scoring of a file's scales, from its path to the outputs."""

from dataclasses import dataclass
from pathlib import Path

import factoscope as fs
from factoscope.export.coordinates import write_blocks
from factoscope.export.workbook import write_all
from factoscope.factors.scales import Scales
from factoscope.model.interface import Result, Subject
from factoscope.workflow.destinations import Destinations
from factoscope.workflow.input_table import FileOptions, input_files, open_file
from factoscope.workflow.procedures.cfa_procedure import ScalesProcedure
from factoscope.workflow.request import Request
from factoscope.workflow.steps import design_of, plan


@dataclass(frozen=True)
class Scoring:
    """`results` are the screening, where the items are ratings, and then the `scales`."""

    scales: Scales
    results: list[Result]
    notes: list[str]

    def record(self) -> dict[str, object]:
        return {
            "method": "scales",
            "n_rows": len(self.scales.scores),
            "reliability": self.scales.reliability.to_dict("index"),
            "items": self.scales.items.reset_index(names="item").to_dict("records"),
            "correlations": self.scales.correlations,
            "findings": [vars(finding) for each in self.results for finding in each.account().findings],
        }


def score_file(
    procedure: ScalesProcedure, file: str, options: FileOptions, request: Request, written: Destinations
) -> Scoring:
    written.check(inputs := input_files(file))
    choice, table, roles = plan(procedure, open_file(file, options, stream=False), request)
    design = design_of(table.without(list(roles.left_out)), roles, choice.request)
    scales = fs.score_scales(
        design.table.rows, limits=procedure.limits, sample_weight=design.weights, **procedure.given
    )
    results = [*(each.told for each in procedure.before(design) if isinstance(each.told, Result)), scales]
    if written.tables:
        subjects = [Subject(each, table.rows) for each in results]
        write_all(subjects, written.tables, written.language, table.notes, None, inputs)
    if written.coordinates:
        write_blocks(iter([scales.scores]), written.coordinates)
    if written.report:
        title = None if file == "-" else Path(file).name
        fs.write_report(results, table.rows, written.report, written.language, title=title, notes=table.notes)
    return Scoring(scales, results, [*table.notes, *scales.notes])
