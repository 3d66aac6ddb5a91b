"""Pieces of sentences, built as messages so that they translate as a whole."""

from collections.abc import Iterable
from functools import reduce

import pandas as pd

from factoscope.aliases import Label
from factoscope.messages import say
from factoscope.summary import label_text

FALSE_ALARMS = 0.01  # the chance that noise gives a finding of one kind, over all its tests


def joined(parts: Iterable[str]) -> str:
    """`a, b and c`"""
    *leading, last = parts
    if not leading:
        return last
    first = reduce(lambda left, right: say("{first}, {second}", first=left, second=right), leading)
    return say("{first} and {second}", first=first, second=last)


def in_turn(*sentences: str) -> str:
    """Several sentences as one message."""
    return reduce(lambda first, then: say("{first} {then}", first=first, then=then), sentences)


def named(variable: Label, level: Label = None) -> str:
    """A column, a row, or a category with the question that it answers."""
    if level is None:
        return variable if isinstance(variable, str) else label_text(variable)
    return say("{variable}: {level}", variable=named(variable), level=named(level))


def quoted(variable: Label, level: Label = None) -> str:
    return say("“{name}”", name=named(variable, level))


def p_value(value: float) -> str:
    return say("p < 0.001") if value < 0.001 else say("p = {value:.3f}", value=float(value))


def subjects_of(lines: pd.DataFrame) -> tuple[Label, ...]:
    """The variables and the levels that these lines of a description name, each once."""
    pairs = zip(lines["variable"], lines["level"], strict=True)
    return tuple(dict.fromkeys(name for pair in pairs for name in pair if name is not None))
