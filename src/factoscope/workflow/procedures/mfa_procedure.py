"""MFA takes the columns of the groups that the user names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from factoscope.aliases import ColumnList, Label, as_list
from factoscope.tables.files import match_columns
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Parameters, Procedure
from factoscope.workflow.request import Request
from factoscope.workflow.selections import read_groups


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
        return {
            **super().parameters(table, roles),
            "groups": groups,
            "supplementary_groups": passive or None,
            "scale": self.scale and (dict.fromkeys(unscaled, False) or True),
        }

    def _groups(self, table: InputTable) -> dict[str, list[Label]]:
        if isinstance(self.groups, Mapping):
            groups = {name: table.match(as_list(columns)) for name, columns in self.groups.items()}
        else:
            groups = read_groups(self.groups, list(table.kinds))
        unused = {*table.of_kind("empty"), *table.set_aside}
        return {name: [each for each in groups[name] if each not in unused] for name in groups}
