"""Principal coordinates take the numbers, every column under Gower's distance, or a matrix of distances."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import factoscope as fs
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.workflow.column_roles import Candidates, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Choice, Design, Procedure
from factoscope.workflow.procedures.permuted import USUAL_PERMUTATIONS, strata_column
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination


@dataclass(frozen=True)
class PCoAProcedure(Procedure):
    name = "pcoa"
    takes_distances = needs_memory = True

    by: str | None = None  # the column of the groups to compare by PERMANOVA

    def choose(self, table: InputTable, request: Request) -> Choice:
        if request.matrix != "distance":
            return Choice(self, request)
        if self.given.get("distance", "precomputed") != "precomputed":
            raise DataError(
                say("This table already holds distances. Leave --distance out, or add --matrix none.")
            )
        return Choice(replace(self, given={**self.given, "distance": "precomputed"}), request)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        return Selection(candidates.numbers + candidates.categories * (self.given.get("distance") == "gower"))

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        from factoscope.model.interface import Subject

        if self.by is None or request.permutations == 0:
            return []
        if design.weights is not None:
            raise DataError(
                say("PERMANOVA takes neither weights nor supplementary rows. Leave them out, or --by.")
            )
        test = fs.permanova(
            design.table.rows,
            design.table.match([self.by])[0],
            self.given.get("distance", "euclidean"),
            request.permutations or USUAL_PERMUTATIONS,
            strata=strata_column(design, request),
            supplementary=design.roles.supplementary,
            missing=self.given.get("missing", "impute"),
        )
        return [Subject(test)]
