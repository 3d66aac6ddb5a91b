"""FAMD takes numbers and categories together."""

from factoscope.workflow.column_roles import Candidates, Selection
from factoscope.workflow.procedure import Procedure
from factoscope.workflow.request import Request


class FAMDProcedure(Procedure):
    name = "famd"

    def select(self, candidates: Candidates, request: Request) -> Selection:
        return Selection(candidates.numbers + candidates.categories)
