"""When a command adds a permutation test to its analysis."""

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.workflow.procedure import Design
from factoscope.workflow.request import Request

USUAL_PERMUTATIONS = 999
MOST_CELLS_UNASKED = 2_000_000


def permutation_count(design: Design, request: Request, n_rows: float) -> int:
    """Zero for no test. A large table gets one only on request."""
    if design.table.scan is not None and request.permutations:
        raise DataError(say("--permutations needs the table in memory. Add --no-stream."))
    is_large = design.table.scan is not None or n_rows * len(design.table.kinds) > MOST_CELLS_UNASKED
    return USUAL_PERMUTATIONS * (not is_large) if request.permutations is None else request.permutations


def strata_column(design: Design, request: Request) -> Label:
    return design.table.match([request.strata])[0] if request.strata else None
