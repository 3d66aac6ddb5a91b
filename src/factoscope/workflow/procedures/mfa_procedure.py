"""MFA and co-inertia take the columns of the groups that the user names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import factoscope as fs
from factoscope.aliases import ColumnList, Label, as_list
from factoscope.tables.files import match_columns
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Design, Parameters, Procedure
from factoscope.workflow.procedures.permuted import permutation_count, strata_column
from factoscope.workflow.request import Request
from factoscope.workflow.selections import read_groups

if TYPE_CHECKING:
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination


@dataclass(frozen=True)
class MFAProcedure(Procedure):
    name = "mfa"

    groups: Sequence[str] | Mapping[str, ColumnList] = ()  # as NAME=A,B,C, or as in Python
    supplementary_groups: Sequence[Label] = ()
    unscaled_groups: Sequence[str] = ()
    scale: bool = True

    @classmethod
    def of(cls, parameters: Parameters) -> Procedure:
        given = dict(super().of(parameters).given)
        scale, passive = given.pop("scale", True), as_list(given.pop("supplementary_groups", None))
        unscaled = [name for name in scale if not scale[name]] if isinstance(scale, Mapping) else []
        return cls(given, given.pop("groups", {}), passive, unscaled, scale is not False)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        groups, apart = self._groups(candidates.table), candidates.table.match(request.set_apart)
        passive = match_columns(self.supplementary_groups, groups, what="group")
        grouped = [column for name in groups if name not in passive for column in groups[name]]
        return Selection([column for column in grouped if column not in apart])

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        groups = self._groups(table)
        passive = match_columns(self.supplementary_groups, groups, what="group")
        unscaled = match_columns(self.unscaled_groups, groups, what="group")
        counted = match_columns(as_list(self.given.get("frequency_groups")), groups, what="group")
        return {
            **super().parameters(table, roles),
            "groups": groups,
            **({"supplementary_groups": passive} if passive else {}),
            **({"frequency_groups": counted} if counted else {}),
            "scale": self.scale and (dict.fromkeys(unscaled, False) or True),
        }

    def _groups(self, table: InputTable) -> dict[str, list[Label]]:
        if isinstance(self.groups, Mapping):
            groups = {name: table.match(as_list(columns)) for name, columns in self.groups.items()}
        else:
            groups = read_groups(self.groups, list(table.kinds))
        unused = {*table.of_kind("empty"), *table.set_aside}
        return {name: [each for each in groups[name] if each not in unused] for name in groups}


class CoInertiaProcedure(MFAProcedure):
    name = "coinertia"

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        from factoscope.model.interface import Subject

        if not (count := permutation_count(design, request, max(model.n_rows_, model.n_obs_))):
            return []
        strata, rows = strata_column(design, request), design.table.rows
        return [Subject(fs.permutation_test(model, rows, count, strata=strata, sample_weight=design.weights))]
