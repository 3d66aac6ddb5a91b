"""One pass over a table: which columns can serve as items, and their pairwise moments."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factoscope.core.moments import is_constant
from factoscope.errors import DataError, require_choice
from factoscope.factors.items import Items
from factoscope.factors.pairwise import PairSums, ratio, sum_pairs
from factoscope.messages import listed, say
from factoscope.tables.frames import Kind
from factoscope.tables.sources import Input


@dataclass(frozen=True)
class Answers:
    items: Items
    sums: PairSums
    complete_only: bool
    notes: tuple[str, ...]


def read_answers(source: Input, missing: str = "pairwise", margins: bool = False) -> Answers:
    """Sum the table block by block, leaving out empty and constant columns. `margins` also tallies them."""
    require_choice("missing", missing, ("pairwise", "drop", "error"))
    items = Items.of(source.head)
    items = items.select(np.array([name != source.weight_column for name in items.names]))
    answers = _usable(Answers(items, fold_pairs(source, items, margins=margins), False, ()), source)
    items, sums = answers.items, answers.sums
    if not sums.has_gaps:
        return answers
    shared = sums.weight * (sums.rows.nominal / sums.rows.weight)
    lost = sums.rows.nominal - np.diag(shared)
    names = listed(items.names[lost > 1e-11 * sums.rows.nominal])
    if missing == "error":
        raise DataError(
            say("Values are missing in {names}. Fill them, or use missing='pairwise' or 'drop'.", names=names)
        )
    if missing == "drop":
        complete = fold_pairs(source, items, complete_only=True, margins=margins)
        note = say(
            "Rows left out for missing values: {count:,}.", count=sums.rows.count - complete.rows.count
        )
        return _usable(Answers(items, complete, True, (*answers.notes, note)), source)
    note = say(
        "Missing values: {count:,.0f}, in {names}. Each correlation uses the rows where both items are "
        "present ({fewest:,.0f} or more).",
        count=float(lost.sum()),
        names=names,
        fewest=float(shared.min()),
    )
    return replace(answers, notes=(*answers.notes, note))


def fold_pairs(source: Input, items: Items, complete_only: bool = False, margins: bool = False) -> PairSums:
    summed = partial(sum_pairs, items=items, complete_only=complete_only, margins=margins)
    return source.frames().fold(summed, PairSums.merged)


def _usable(answers: Answers, source: Input) -> Answers:
    items, sums, notes = answers.items, answers.sums, list(answers.notes)
    if sums.rows.count < 2:
        kind = say("complete rows") if answers.complete_only else "rows"
        raise DataError(
            say(
                "Correlations need at least 2 {kind} of non-zero weight, not {count} sample(s). Add rows.",
                kind=kind,
                count=sums.rows.count,
            )
        )
    variances, single = ratio(np.diag(sums.squares), np.diag(sums.weight)), source.head.kinds == Kind.SINGLE
    empty, varying = (
        np.diag(sums.weight) == 0,
        ~is_constant(np.diag(sums.mean), variances, single[items.kept]),
    )
    if varying.sum() < 2:
        raise DataError(
            say(
                "Correlations need 2 columns that vary, but these do not: {names}. Add other columns.",
                names=listed(items.names[~varying]),
            )
        )
    if empty.any():
        notes.append(say("Empty columns were left out: {names}.", names=listed(items.names[empty])))
    if (constant := ~varying & ~empty).any():
        notes.append(say("Constant columns were left out: {names}.", names=listed(items.names[constant])))
    return Answers(items.select(varying), sums.select(varying), answers.complete_only, tuple(notes))
