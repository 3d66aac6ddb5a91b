"""Class-specific analysis (Le Roux and Rouanet): a sub-cloud's own axes, in the whole cloud's metric."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from factoscope.aliases import Label
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.state import Stored
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.layout import Layout, Part

LevelChoice: TypeAlias = Mapping[Label, Label | Iterable[Label]] | Iterable[tuple[Label, Label]] | None
Pairs: TypeAlias = list[tuple[Label, Label]]


def named_levels(choice: LevelChoice, option: str) -> Pairs:
    pairs: list[Stored] = list(
        choice.items() if isinstance(choice, Mapping) else [] if choice is None else choice
    )
    if odd := [pair for pair in pairs if not (isinstance(pair, tuple | list) and len(pair) == 2)]:
        raise DataError(
            say(
                "{option} names {odd!r}, which is not a (variable, level) of the active columns.",
                option=option,
                odd=odd[0],
            )
        )
    return [
        (name, level)
        for name, levels in pairs
        for level in (
            levels if isinstance(choice, Mapping) and isinstance(levels, list | tuple | set) else [levels]
        )
    ]


def chosen_levels(choice: LevelChoice, whole: Prepared) -> Pairs:
    pairs = named_levels(choice, "subcloud")
    if unknown := set(pairs) - set(whole.layout.level_index(slice(None))):
        raise DataError(
            say("subcloud names {name!r}, which is not a (variable, level) of the table.", name=unknown.pop())
        )
    return pairs


def members(chosen: Pairs, layout: Layout, part: Part) -> Part:
    kept = np.ones(part.table.n_rows, bool)
    variables = zip(layout.names(layout.variables), part.levels, part.table.indicators.codes, strict=True)
    for name, levels, codes in variables:
        if any(name == variable for variable, _ in chosen):
            kept &= np.array([(name, level) in chosen for level in levels], bool)[codes]
    return replace(part.keep(kept), dropped=())


def metric_ratios(whole: Prepared, own: Prepared) -> Floats:
    """What turns the sub-cloud's own metric into that of the whole, for each of its active levels."""
    known, wanted = (each.layout.level_index(slice(len(each.layout.categorical))) for each in (whole, own))
    frequencies = dict(zip(known, whole.moments.mean[whole.layout.active], strict=True))
    ratios = own.moments.mean[own.layout.active] / [frequencies[key] for key in wanted]
    return ratios * len(own.layout.categorical) / len(whole.layout.categorical)
