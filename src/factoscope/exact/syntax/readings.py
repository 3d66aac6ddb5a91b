"""Text that can be read in several ways is tried in each, and stands only if just one makes sense."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

import sympy as sp
from sympy.core.evalf import PrecisionExhausted

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.syntax.tokenizer import TIGHT_COMMA, tokens
from factoscope.exact.time_limit import time_limit
from factoscope.messages import say

_MOST_READINGS = 200
_COMMA_ADVICE = say("Write decimals with a point, and put a space after a comma that parts two values.")

Value = TypeVar("Value")


class Reading:
    """One pass over the tokens. At each doubt it follows `plan`, and past its end takes the first way."""

    def __init__(self, tokens: list[str], plan: list[bool]) -> None:
        self.tokens, self.plan = tokens[::-1], plan
        self.answers: list[bool] = []
        self.has_semicolons, self.may_be_thousands, self.depth = ";" in tokens, False, 0

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.next in wanted else None

    def take_comma(self) -> str | None:
        return self.take(",", TIGHT_COMMA, ";") and ","

    def expect(self, *wanted: str) -> str:
        if not (token := self.take(*wanted)):
            raise DataError(
                say("{sign!r} is missing before {next!r}.", sign=wanted[0], next=self.next)
                if self.tokens
                else say("{sign!r} is missing.", sign=wanted[0])
            )
        return token

    def first_way(self) -> bool:
        self.answers.append(self.plan[len(self.answers)] if len(self.answers) < len(self.plan) else True)
        return self.answers[-1]

    def number(self) -> sp.Rational:
        text = self.tokens.pop()
        is_decimal = self.next == TIGHT_COMMA and text.isdecimal() and "." not in self.tokens[-2]
        if is_decimal and (self.has_semicolons or self.first_way()):
            self.tokens.pop()
            text += "." + self.tokens.pop()
            self.may_be_thousands |= bool(re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text))
        exponent = abs(int(text.lower().partition("e")[2] or 0))
        size_limits.require_at_most(exponent, size_limits.MOST_DIGITS, say("digits in a number"))
        return size_limits.checked(sp.Rational(Fraction(text)))

    def nested(self, part: Callable[[], Value]) -> Value:
        self.depth += 1
        size_limits.require_at_most(self.depth, size_limits.MOST_NESTING, say("levels of nesting"))
        value = part()
        self.depth -= 1
        return value


@time_limit()
def only_reading(text: str, rule: Callable[[Reading], Value]) -> Value:
    """What `rule` makes of the whole text."""
    try:
        size_limits.require_at_most(
            len(text), size_limits.MOST_CHARACTERS, say("characters in an expression")
        )
        return _only_reading(tokens(text), rule)
    except DataError as problem:
        raise DataError(
            say(
                "Cannot read {value!r}. {problem}",
                value=text if len(text) <= 60 else text[:60] + "…",
                problem=problem,
            )
        ) from None


def _only_reading(tokens: list[str], rule: Callable[[Reading], Value]) -> Value:
    values: list[Value] = []
    failures: list[tuple[int, str]] = []
    plans: list[list[bool]] = [[]]
    while plans:
        reading = Reading(tokens, plans.pop())
        try:
            values.append(_whole(reading, rule))
        except DataError as problem:
            failures.append((len(reading.tokens), str(problem)))
        else:
            if reading.may_be_thousands:
                raise DataError(
                    say("Its comma can mark decimals or thousands. Write a point, or give --decimal.")
                )
        if len(values) > 1 or len(failures) > _MOST_READINGS:
            advice = _COMMA_ADVICE if TIGHT_COMMA in tokens else say("Write abs(…), and the word 'given'.")
            raise DataError(say("It can be read two ways. {advice}", advice=advice))
        plans += [[*reading.answers[:at], False] for at in range(len(reading.plan), len(reading.answers))]
    if not values:
        # The reading that went furthest is the likeliest to have been meant.
        raise DataError(min(failures, key=lambda failure: failure[0])[1])
    return values[0]


def _whole(reading: Reading, rule: Callable[[Reading], Value]) -> Value:
    try:
        value = rule(reading)
    except DataError:
        raise
    except (TypeError, ValueError, AttributeError, ZeroDivisionError, PrecisionExhausted):
        raise DataError(say("An operation has the wrong arguments.")) from None
    if reading.next == "|":
        raise DataError(say("A bar means 'given', once in a question. For a union, write 'or' or ∪."))
    if reading.tokens:
        raise DataError(
            say(
                "An operator is missing or misplaced at {text!r}.",
                text=reading.next.replace(TIGHT_COMMA, ","),
            )
        )
    return value
