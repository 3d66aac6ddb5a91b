"""Pieces of sentences, built as messages so that they translate as a whole."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from factoscope.core.row_count import RowCount
from factoscope.interpret.long_tables import without_mirrors
from factoscope.messages import say
from factoscope.summary import label_text, weight_lines


def joined(parts: Iterable[str]) -> str:
    """`a, b and c`"""
    *leading, last = parts
    if not leading:
        return last
    first = reduce(lambda left, right: say("{first}, {second}", first=left, second=right), leading)
    return say("{first} and {second}", first=first, second=last)


def named(variable: Any, level: Any = None) -> str:
    """A column, a row, or a category with the question that it answers."""
    if level is None:
        return variable if isinstance(variable, str) else label_text(variable)
    return say("{variable}: {level}", variable=named(variable), level=named(level))


def p_value(value: float) -> str:
    return say("p < 0.001") if value < 0.001 else say("p = {value:.3f}", value=float(value))


def weighting(rows: RowCount) -> str:
    return weight_lines(rows.kind, rows.size)[0]


def traits(lines: Any) -> str:
    """Lines of `describe_groups`, as in "higher energy and “sex: male” (80%, against 50% overall)"."""
    phrases = []
    for line in lines.itertuples():
        name, above = named(line.variable, line.level), line.effect_size > 0
        if line.kind == "numeric":
            phrases.append(say("higher {name}", name=name) if above else say("lower {name}", name=name))
        else:
            shares = {"own": line.mean, "overall": line.overall_mean}
            phrases.append(say("“{name}” ({own:.0%}, against {overall:.0%} overall)", name=name, **shares))
    return joined(phrases)


def marked(lines: Any, most: int = 3) -> Any:
    """The lines of one group that deserve a sentence. Of a variable's levels, the one most held speaks."""
    lines = lines[(lines["effect_size"].abs() >= 0.3) & (lines["p_value"] < 0.001)]
    return without_mirrors(lines).drop_duplicates("variable").head(most)
