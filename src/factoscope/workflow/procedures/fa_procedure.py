"""Factor analysis takes numbers and ordered answers, and may first drop the items that share too little."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

import factoscope as fs
from factoscope.aliases import Label
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.summary import Listing, Part
from factoscope.workflow.column_roles import Candidates, Roles, Selection
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.procedure import Design, Parameters, Procedure
from factoscope.workflow.procedures.questionnaire import QuestionnaireProcedure
from factoscope.workflow.request import Request

if TYPE_CHECKING:
    from factoscope.factors.factor_analysis import FactorAnalysis
    from factoscope.model.interface import Subject
    from factoscope.model.ordination import Ordination

_MOST_ANSWERS = 11


@dataclass(frozen=True)
class FAProcedure(QuestionnaireProcedure):
    name = "fa"
    matrix_command = "fa"
    expects_one_scale = True

    least_kmo: float | None = None  # items under it are dropped, the lowest first
    confirm: bool = False  # whether to explore on half of the rows, and confirm on the rest
    compare: int | None = None  # the most factors in a table of fit
    omega: bool = False

    @classmethod
    def of(cls, parameters: Parameters) -> Procedure:
        given = dict(parameters)
        own = {
            name: given.pop(name) for name in given.keys() & {"confirm", "compare", "omega", "by", "limits"}
        }
        return cls(super().of(given).given, **own)

    def select(self, candidates: Candidates, request: Request) -> Selection:
        items = _items(candidates.table.rows, candidates.numbers, candidates.categories)
        return Selection(items, places_others=False)

    def parameters(self, table: InputTable, roles: Roles) -> Parameters:
        return self.given

    def refine(self, design: Design) -> Design:
        if self.by and not self.confirm:
            raise DataError(
                say("--by compares groups on a confirmatory model. Add --confirm, or use factoscope cfa.")
            )
        return self._pruned(_halved(design) if self.confirm else design)

    def after(self, model: "Ordination", design: Design, request: Request) -> "list[Subject]":
        from factoscope.model.interface import Subject

        explored, subjects = cast("FactorAnalysis", model), []
        data, weights = design.matrix or design.table.data, design.weights
        shared: Parameters = {
            "correlation": explored.correlation,
            "sample_weight": weights,
            "weight_kind": explored.weight_kind,
        }
        if self.compare:
            subjects.append(Subject(fs.compare_factor_counts(data, self.compare, explored.method, **shared)))
        if self.omega:
            subjects.append(Subject(fs.omega(data, explored.n_factors_, **shared)))
        if design.whole is not None:
            rest = design.whole[design.held_out]
            cfa = explored.to_cfa().fit(rest, sample_weight=weights)
            subjects += [Subject(cfa, rest), *self._validation(cfa, design)]
        return subjects

    def _pruned(self, design: Design) -> Design:
        if self.least_kmo is None:
            return design
        shared = {name: self.given[name] for name in ("missing", "weight_kind") if name in self.given}
        matrix = design.matrix or fs.correlate(
            design.table.data,
            self.given.get("correlation", "pearson"),
            sample_weight=design.weights,
            smooth=False,
            **shared,
        )
        found = fs.prune_by_kmo(matrix, self.least_kmo)
        titles = [say("dropped"), say("items"), "KMO", say("lowest"), say("its KMO")]
        steps = found.steps.set_axis(pd.Index(titles, object), axis=1)
        verdict = say(
            "Dropped for a KMO under {threshold:g}: {names}.",
            threshold=self.least_kmo,
            names=listed(found.dropped) or "–",
        )
        roles = replace(
            design.roles,
            active=[name for name in design.roles.active if name not in found.dropped],
            left_out=design.roles.left_out | dict.fromkeys(found.dropped, say("low KMO")),
        )
        preamble: list[Part] = [Listing(say("Pruning by KMO"), steps, decimals=2, most_rows=100), verdict]
        design = replace(design, roles=roles, preamble=preamble)
        if design.matrix is None:
            return replace(design, table=design.table.without(found.dropped))
        line = f"df = fs.prune_by_kmo(df, {self.least_kmo}).correlation"
        return replace(design, matrix=found.correlation, code=[*design.code, line])


def _halved(design: Design) -> Design:
    table = design.table
    if design.matrix or table.scan or not isinstance(design.weights, str | None):
        raise DataError(
            say("--confirm needs plain rows in memory: no matrix, no streaming and no supplementary rows.")
        )
    held_out = np.random.default_rng(0).permutation(len(table.rows)) % 2 == 1
    code = "import numpy\ndf = df[numpy.random.default_rng(0).permutation(len(df)) % 2 == 0]"
    note = say(
        "The rows were split at random: {first:,} to explore, and {second:,} to confirm. Screening, "
        "reliability and invariance use them all.",
        first=int((~held_out).sum()),
        second=int(held_out.sum()),
    )
    half = table.without_rows(held_out, code).without(list(design.roles.terms))
    return replace(
        design, table=replace(half, own_notes=[*half.own_notes, note]), whole=table.rows, held_out=held_out
    )


def _items(rows: pd.DataFrame, numbers: list[Label], categories: list[Label]) -> list[Label]:
    """Numbers, and answers on an ordered scale. A scale that few columns use more likely holds a fact."""
    steps = {name: len(rows[name].cat.categories) for name in categories if _is_ordered(rows[name])}
    uses = Counter(steps.values())
    usual = uses + Counter(rows[name].head(1000).nunique() for name in numbers if steps)
    scales = {count for count in uses if uses[count] >= 4 or usual[count] == max(usual.values())}
    # An SPSS item lacks the highest steps if nobody chose them.
    answers = {level for name in steps if steps[name] in scales for level in rows[name].cat.categories}
    active = numbers + [name for name in steps if answers.issuperset(rows[name].cat.categories)]
    _refuse_unordered_items(rows, [name for name in categories if name not in steps], active)
    return active


def _refuse_unordered_items(rows: pd.DataFrame, categories: list[Label], active: list[Label]) -> None:
    """Leaving them out is right for a few yes-or-no facts, and wrong for the questionnaire itself."""
    loose = _worded_items(rows, categories)
    if len(loose) >= 2 and 2 * len(loose) > len(active):
        answers = sorted({str(answer) for name in loose for answer in rows[name].dropna().unique()})
        raise DataError(
            say(
                "{names} hold answers in words, whose order is not known: {names_2}. List them from lowest "
                "to highest, as in --answers never,sometimes,often, and any that are off the scale in "
                "--missing-values. Or leave those columns out with --exclude.",
                names=listed(loose),
                names_2=listed(answers, 12),
            )
        )


def _worded_items(rows: pd.DataFrame, categories: list[Label]) -> list[Label]:
    """The categorical columns that share their answers with another, as the items of a scale do."""
    answers = {name: set(rows[name].dropna().unique()) for name in categories}
    answers = {name: own for name, own in answers.items() if len(own) <= _MOST_ANSWERS}
    uses = Counter(answer for own in answers.values() for answer in own)
    return [name for name, own in answers.items() if sum(uses[answer] > 1 for answer in own) >= 2]


def _is_ordered(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
