"""Which method a table calls for, and why; and which others may suit it."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.narrative.table_findings import LIKE_COUNTS
from factoscope.shell import command_line
from factoscope.summary import Code
from factoscope.tables.files import option
from factoscope.tables.screening.profiles import look_like_counts, sum_to_a_constant
from factoscope.workflow.case import advise
from factoscope.workflow.column_roles import Candidates, Selection, no_active_column
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Choice, Procedure
from factoscope.workflow.procedures.famd_procedure import FAMDProcedure
from factoscope.workflow.procedures.mca_procedure import MCAProcedure, holds_codes
from factoscope.workflow.procedures.pca_procedure import PCAProcedure
from factoscope.workflow.request import Request

# One column of another kind, beside at least this many, more likely describes the rows than measures them.
_OUTNUMBERED = 3
# These settle the kinds of columns, so they apply even where the estimator has no such parameter.
_KINDS = {"categorical", "numeric"}


@dataclass(frozen=True)
class Automatic(Procedure):
    """Stands for PCA, MCA or FAMD until the columns are known."""

    expects_one_scale = True

    def choose(self, table: InputTable, request: Request) -> Choice:
        if not (candidates := Candidates.of(table, request)).numbers + candidates.categories:
            raise no_active_column(candidates)
        chosen, reason, demoted = _called_for(candidates.numbers, candidates.categories)
        taken = chosen.parameter_names()
        if unknown := min(self.given.keys() - taken - _KINDS, default=None):
            flag = f"--{'no-' * (self.given[unknown] is False)}{unknown.replace('_', '-')}"
            raise DataError(
                say(
                    "{advice} does not apply to {name}, which this table calls for. Leave it out, or name "
                    "the method yourself.",
                    advice=advise(table, command=flag, python=unknown),
                    name=chosen.method().__name__,
                )
            )
        given = {
            name: table.match(value) if name in _KINDS else value
            for name, value in self.given.items()
            if name in taken
        }
        active = [name for name in candidates.numbers + candidates.categories if name not in demoted]
        advice, notes = _other_commands(table, active, request, "preprocess" in given)
        request = replace(request, supplementary=[*request.supplementary, *demoted])
        return Choice(chosen(given), request, reason, advice, notes)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        return Selection(candidates.numbers + candidates.categories)


def _called_for(numbers: list[Label], categories: list[Label]) -> tuple[type[Procedure], str, list[Label]]:
    """The method, the reason in a sentence, and the columns that it makes supplementary."""
    if not categories:
        return PCAProcedure, say("PCA was chosen because every active column is numeric."), []
    if not numbers:
        return MCAProcedure, say("MCA was chosen because every active column is categorical."), []
    if len(categories) == 1 and len(numbers) >= _OUTNUMBERED:
        reason = say(
            "PCA was chosen because the columns are numeric but for {name}, which is kept as supplementary.",
            name=str(categories[0]),
        )
        return PCAProcedure, reason, categories
    if len(numbers) == 1 and len(categories) >= _OUTNUMBERED:
        reason = say(
            "MCA was chosen because the columns are categorical but for {name}, which is kept as "
            "supplementary.",
            name=str(numbers[0]),
        )
        return MCAProcedure, reason, numbers
    reason = say(
        "FAMD was chosen because the table mixes numeric columns ({numbers:,}) and categorical "
        "ones ({categories:,}).",
        numbers=len(numbers),
        categories=len(categories),
    )
    return FAMDProcedure, reason, []


def _other_commands(
    table: InputTable, active: list[Label], request: Request, transformed: bool
) -> tuple[list[Code], list[str]]:
    """The commands that suit counts, shares or answers on a scale better; and notes, if that is likely."""
    flags = dict(table.options) | ({"weight": request.weight} if request.weight else {})
    if request.supplementary:
        flags["exclude"] = [*flags.get("exclude", ()), *request.supplementary]
    ca, fa = (command_line(name, table.file or "FILE", flags) for name in ("ca", "fa"))
    numbers = [name for name in active if table.kinds[name] == "number"]
    if len(active) == 2 and not numbers:
        return [Code(say("To cross the two columns in a contingency table, run:"), ca)], []
    head, advice, notes = table.rows.head(2000), [], list[str]()
    items = [name for name in numbers[:500] if holds_codes(head[name]) and head[name].abs().max() <= 10]
    if is_scale := len(items) >= 3 and len(items) * 2 > len(numbers[:500]):
        advice.append(Code(say("These columns could be Likert items. For their factors, run:"), fa))
    if transformed or not len(numbers) == len(active) >= 2:
        return advice, notes
    values = head[numbers].to_numpy(float, na_value=np.nan)
    # Small counts look like answers too, but a scale seldom starts at zero and is seldom so short.
    if ((values >= 0) & (values % 1 == 0)).all() and (not is_scale or values.min() == 0 or len(head) < 20):
        advice.append(Code(say("These numbers could be counts. For their profiles, run:"), ca))
        if not is_scale and not table.of_kind("category") and look_like_counts(values):
            notes.append(LIKE_COUNTS)
    if sum_to_a_constant(values):
        # A zero has no logarithm.
        transform = "hellinger" if (values == 0).any() else "clr"
        pca = command_line("pca", table.file or "FILE", flags | {"preprocess": transform, "scale": False})
        advice.append(Code(say("These rows are shares of a whole. To analyse them as such, run:"), pca))
        notes = [
            say(
                "Every row has the same sum, which forces negative correlations on the columns. Shares of a "
                "whole are better analysed as log-ratios (clr), or by hellinger if some are zero: {option}.",
                option=option("preprocess", transform),
            )
        ]
    return advice, notes
