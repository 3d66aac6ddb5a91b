"""The analysis of a file, from its path to the outputs: what every analysis command runs."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from factoscope.workflow.destinations import Destinations
from factoscope.workflow.input_table import FileOptions, input_files, open_file
from factoscope.workflow.procedure import Procedure
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    from factoscope.workflow.study_summary import Study

# The reader needs none of these, so they load while it parses.
_LATER = ("scipy.sparse", "scipy.linalg", "scipy.special", "factoscope.workflow.steps")


def analyze_file(
    procedure: Procedure,
    file: str,
    options: FileOptions,
    request: Request,
    destinations: Destinations,
    stream: bool | None = None,
) -> "Study":
    has_rows = request.n_obs is None
    destinations.check(input_files(file), has_rows)
    with ThreadPoolExecutor(1) as loader:
        loader.map(import_module, _LATER)
        stream = stream or (False if procedure.needs_memory else stream)
        table = open_file(file, options, has_rows and (request.scheduler is not None or stream))
    if table.scan is not None and not procedure.gathers_rows:
        destinations.check_streamed_rows()
    from factoscope.workflow.steps import run_steps

    outcome = run_steps(procedure, table, request)
    if destinations.paths:
        from factoscope.workflow.outputs import write_outputs

        write_outputs(outcome, destinations)
    return outcome.study
