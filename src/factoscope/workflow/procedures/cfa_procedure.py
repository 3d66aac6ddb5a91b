"""Confirmatory models and scales take the items that their keys name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import pandas as pd

from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Design, Parameters, Procedure
from factoscope.workflow.procedures.questionnaire import QuestionnaireProcedure
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    from factoscope.factors.confirmatory.cfa import CFA
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination


@dataclass(frozen=True)
class CFAProcedure(QuestionnaireProcedure):
    name = "cfa"

    @classmethod
    def of(cls, parameters: Parameters) -> Procedure:
        given = dict(parameters)
        own = {name: given.pop(name, None) for name in ("by", "limits")}
        return cls(super().of(given).given, **own)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        model = cast("CFA", self.method()(**self.given))
        columns = candidates.numbers if model.factors is None else list(candidates.table.kinds)
        return Selection(model.specification(pd.Index(columns, object)).items.tolist(), places_others=False)

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        return {**self.given, "factors": self.given.get("factors") or {"Factor 1": roles.active}}

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        return self._validation(cast("CFA", model), design)


@dataclass(frozen=True)
class ScalesProcedure(QuestionnaireProcedure):
    """It fits no model: the workflow only checks its table."""

    name = "scales"

    def select(self, candidates: Candidates, request: Request) -> Selection:
        from factoscope.factors.keys import key_matrix

        signs = key_matrix(self.given["keys"], pd.Index(list(candidates.table.kinds), object), "keys")
        return Selection(signs.index.tolist(), places_others=False)
