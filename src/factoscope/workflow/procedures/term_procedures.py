"""Analyses with classes or constraints take the columns that their plain method would, but for those
terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

import factoscope as fs
from factoscope.aliases import Label, as_list
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Design, Parameters, Procedure
from factoscope.workflow.procedures.mca_procedure import holds_codes
from factoscope.workflow.procedures.permuted import permutation_count, strata_column
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination

_ROLES = {"classes": say("classes"), "constraints": say("constraints"), "conditions": say("conditions")}


class TermProcedure(Procedure):
    is_tested: ClassVar[bool] = True
    tested_by: ClassVar[Literal["both"] | None] = None

    def terms(self) -> Mapping[str, Sequence[Label]]:
        return {role: as_list(self.given.get(option)) for option, role in _ROLES.items()}

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        # One at a time, since their order matters to the tests.
        terms = {
            option: [name for typed in as_list(self.given[option]) for name in table.match([typed])]
            for option in _ROLES.keys() & self.given.keys()
        }
        named = [name for names in terms.values() for name in names]
        if unusable := [name for name in named if name in roles.left_out]:
            raise DataError(
                say(
                    "{unusable!r} cannot explain the other columns, being {left_out}. Name it in "
                    "--categorical or --numeric if it can.",
                    unusable=unusable[0],
                    left_out=roles.left_out[unusable[0]],
                )
            )
        own = {
            option: names[0] if option == "classes" and len(names) == 1 else names or None
            for option, names in terms.items()
        }
        return {**super().parameters(table, roles), **own}

    def fitted_roles(self, model: "Ordination", roles: Roles) -> Roles:
        """A column that cannot be counts has become a supplementary measure."""
        moved = [name for name in model.supplementary_names() if name in roles.active]
        return replace(
            roles,
            active=[name for name in roles.active if name not in moved],
            supplementary=roles.supplementary + moved,
        )

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        from factoscope.model.interface import Subject

        is_tested = self.is_tested and (self.given.get("classes") or self.given.get("constraints"))
        size = model.n_rows_ if model.row_kind == "profiles" else max(model.n_rows_, model.n_obs_)
        if not is_tested or not model.kept_axes() or not (count := permutation_count(design, request, size)):
            return []
        strata, rows = strata_column(design, request), design.table.rows
        return [
            Subject(
                fs.permutation_test(
                    model, rows, count, by=self.tested_by, strata=strata, sample_weight=design.weights
                )
            )
        ]


class _OfCounts(TermProcedure):
    takes_measures, takes_counts, needs_memory = False, True, True


class _OfCategories(TermProcedure):
    takes_measures = False

    def select(self, candidates: Candidates, request: Request) -> Selection:
        codes = [name for name in candidates.numbers if holds_codes(candidates.table.rows[name])]
        return Selection(candidates.categories + codes)


class LDAProcedure(TermProcedure):
    name, is_tested = "lda", False


class BetweenPCAProcedure(TermProcedure):
    name = "between"


class BetweenCAProcedure(_OfCounts):
    name = "between_ca"


class BetweenMCAProcedure(_OfCategories):
    name = "between_mca"


class WithinPCAProcedure(TermProcedure):
    name, is_tested = "within", False


class WithinCAProcedure(_OfCounts):
    name, is_tested = "within_ca", False


class WithinMCAProcedure(_OfCategories):
    name, is_tested = "within_mca", False


class RDAProcedure(TermProcedure):
    name, tested_by = "rda", "both"


class CCAProcedure(_OfCounts):
    name, tested_by = "cca", "both"
