"""What the commands on questionnaires add to their model: screening, reliability and invariance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import factoscope as fs
from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.workflow.procedure import Design, Procedure

if TYPE_CHECKING:
    from factoscope.factors.confirmatory.cfa import CFA
    from factoscope.model.interface import Subject

_MOST_ANSWERS_UNASKED = 2_000_000
_MOST_STEPS = 11


@dataclass(frozen=True, kw_only=True)
class QuestionnaireProcedure(Procedure):
    by: str | None = None  # the column of the groups to compare
    limits: tuple[float, float] | None = None

    def terms(self) -> Mapping[str, Sequence[Label]]:
        return {say("groups"): [self.by] if self.by else []}

    def before(self, design: Design) -> "list[Subject]":
        from factoscope.model.interface import Subject

        rows = all_rows(design)
        return (
            [Subject(fs.screen(rows, design.roles.active, self.limits))] if self._has_ratings(design) else []
        )

    def _validation(self, cfa: "CFA", design: Design) -> "list[Subject]":
        """The reliability of a fitted model's scales, and its invariance, on all the rows."""
        from factoscope.model.interface import Subject

        rows, subjects = all_rows(design), []
        if self._has_ratings(design) and cfa.converged_:
            stated = cfa.specification(rows.columns)
            signs = pd.DataFrame(stated.keys[: len(stated.items)], stated.items, stated.factors)
            keys = {
                name: [f"-{item}" if sign < 0 else item for item, sign in own.items() if sign]
                for name, own in signs.items()
                if own.any()
            }
            scales = fs.score_scales(
                rows, keys, self.limits, sample_weight=design.weights, weight_kind=cfa.weight_kind
            )
            subjects.append(Subject(scales))
        if self.by:
            if design.matrix or design.table.scan:
                raise DataError(
                    say(
                        "--by needs the rows of each group, in memory. Give the table itself, with "
                        "--no-stream."
                    )
                )
            by = next(iter(design.roles.terms))
            subjects.append(Subject(fs.invariance(cfa.unfitted(), rows, by, sample_weight=design.weights)))
        return subjects

    def _has_ratings(self, design: Design) -> bool:
        """Whether the items are answers on one short scale, and few enough to look at one by one."""
        table, items = design.table, design.roles.active
        if design.matrix or table.scan or len(all_rows(design)) * len(items) > _MOST_ANSWERS_UNASKED:
            return False
        values = table.values(table.with_order(items))
        steps = np.unique(values[np.isfinite(values)])
        return self.limits is not None or (
            0 < len(steps) <= _MOST_STEPS and not (steps % 1).any() and bool(np.ptp(steps) < _MOST_STEPS)
        )


def all_rows(design: Design) -> pd.DataFrame:
    return design.table.rows if design.whole is None else design.whole
