"""Users' functions and events, typed or written in Python, applied to exact values."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import (
    NoSuchMoment,
    Number,
    Outcome,
    expression,
    is_missing,
    plain_fraction,
    symbols_in,
)
from factoscope.exact.syntax.expression_parser import read
from factoscope.exact.syntax.vocabulary import Level, Operator, Variable, Vocabulary
from factoscope.messages import say

Function: TypeAlias = Callable[..., Outcome]
Quantity: TypeAlias = Callable[..., object] | Number | sp.Basic


@dataclass
class _Path:
    """One run of a Python function: the answers given to its tests on symbols, true unless planned."""

    planned: list[bool]
    conditions: list[sp.Basic] = field(default_factory=list)

    def decide(self, condition: sp.Basic) -> bool:
        if len(self.conditions) == len(self.planned):
            size_limits.require_at_most(
                len(self.planned), size_limits.MOST_TESTS, say("comparisons in a function")
            )
            self.planned.append(True)
        answer = self.planned[len(self.conditions)]
        self.conditions.append(condition if answer else ~condition)
        return answer


def _binary(operation: Function, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "_Operand", other: object) -> "_Operand":
        if isinstance(other, str):
            return NotImplemented
        pair = self.value, _result(other)
        if operation not in (sp.And, sp.Or):
            pair = numeric(pair[0]), numeric(pair[1])
        return _Operand(operation(*(pair[::-1] if reflected else pair)), self.path)

    return method


def _both_ways(operation: Function) -> tuple[Function, Function]:
    return _binary(operation), _binary(operation, reflected=True)


class _Operand:
    """A value on which Python means mathematics. On SymPy's own, `x == y` compares spellings, and
    `x <= 0.3` is false at 3/10."""

    def __init__(self, value: sp.Basic, path: _Path) -> None:
        self.value, self.path = value, path

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(size_limits.remainder)
    __pow__, __rpow__ = _both_ways(size_limits.power)
    __and__, __rand__ = _both_ways(sp.And)
    __or__, __ror__ = _both_ways(sp.Or)
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_binary, (sp.Eq, sp.Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge))

    def __neg__(self) -> "_Operand":
        return _Operand(-self.value, self.path)

    def __abs__(self) -> "_Operand":
        return _Operand(abs(self.value), self.path)

    def __invert__(self) -> "_Operand":
        return _Operand(~self.value, self.path)

    def __bool__(self) -> bool:
        condition = sp.Ne(self.value, 0) if isinstance(self.value, sp.Expr) else self.value
        return bool(condition) if condition in (sp.true, sp.false) else self.path.decide(condition)

    def __int__(self) -> int:
        return int(self.value if isinstance(self.value, sp.Expr) else bool(self))

    def __str__(self) -> str:
        raise TypeError("a symbol has no text")

    def _sympy_(self) -> sp.Basic:
        return self.value


def numeric(value: Outcome) -> sp.Expr:
    """A value to compute with: an event counts for 1 where it holds, and 0 elsewhere."""
    if isinstance(value, str):
        raise NoSuchMoment(
            say("{value!r} is a category, not a number. Give a function that returns numbers.", value=value)
        )
    return value if isinstance(value, sp.Expr) else sp.Piecewise((1, value), (0, True))


def _result(value: object) -> Outcome:
    if isinstance(value, _Operand):
        return value.value
    if isinstance(value, tuple):
        raise DataError(say("A function gives one value. For the law of a pair, use transform(g, h)."))
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return sp.true if value else sp.false
    floats = value.atoms(sp.Float) if isinstance(value, sp.Basic) else [value] * isinstance(value, float)
    for number in floats:
        if not is_missing(number) and plain_fraction(number) is None:
            raise DataError(
                say("{number} is a rounded float. Use Fraction(1, 3), or SymPy's functions.", number=number)
            )
    return expression(value)


def _explore(function: Callable[..., object], values: Sequence[Outcome]) -> Outcome:
    """Run a function down each of its branches, so that `if`, `and` and `max` work on symbols."""
    branches: list[tuple[Outcome, sp.Basic]] = []
    planned: list[bool] = []
    while True:
        path = _Path(planned)
        operands = (value if isinstance(value, str) else _Operand(value, path) for value in values)
        branches.append((_result(function(*operands)), sp.And(*path.conditions)))
        while planned and not planned[-1]:
            planned.pop()
        if not planned:
            break
        planned[-1] = False
    if len(branches) == 1:
        return branches[0][0]
    if not any(isinstance(value, sp.Expr | str) for value, _ in branches):
        return sp.Or(*(sp.And(*branch) for branch in branches))
    *tested, (last, _) = branches
    return sp.Piecewise(*((numeric(value), test) for value, test in tested), (numeric(last), True))


def _from_python(function: Callable[..., object]) -> Function:
    def evaluate(*values: Outcome) -> Outcome:
        try:
            return _explore(function, values)
        except (TypeError, AttributeError) as problem:
            if symbols_in(values):
                raise DataError(
                    say(
                        "The function does not work on symbols ({problem}). Write it with operators and "
                        "SymPy's functions.",
                        problem=problem,
                    )
                ) from problem
        # On plain numbers it may index, count or call what it likes.
        return _result(function(*values))

    return evaluate


def _from_formula(formula: sp.Basic, variables: Sequence[Variable]) -> Function:
    tests = formula.atoms(sp.Eq, sp.Ne)

    def evaluate(*values: Outcome) -> Outcome:
        places = dict(zip(variables, values, strict=True))
        if formula in places:
            return places[formula]
        words = {variable: value for variable, value in places.items() if isinstance(value, str)}
        decided = {test: _same_words(test, words) for test in tests if words.keys() & set(test.args)}
        rest = formula.xreplace(decided)
        if stray := rest.atoms(Level):
            raise DataError(
                say(
                    "{name} is a category. Compare it with a variable that takes it.",
                    name=min(map(str, stray)),
                )
            )
        try:
            return size_limits.substitute(
                rest, {each: numeric(places[each]) for each in rest.atoms(Variable)}
            )
        except (TypeError, ZeroDivisionError):
            raise DataError(
                say(
                    "{formula} is not defined at {names}.", formula=formula, names=", ".join(map(str, values))
                )
            ) from None

    return evaluate


def _same_words(test: sp.Basic, words: Mapping[Variable, str]) -> sp.Basic:
    left, right = (words.get(side, str(side)) for side in test.args)
    return sp.true if (left == right) == isinstance(test, sp.Eq) else sp.false


def as_formula(quantity: Number | sp.Basic, vocabulary: Vocabulary) -> sp.Basic:
    """Text, or a SymPy expression in which the symbols named like variables stand for them."""
    formula = read(quantity, vocabulary) if isinstance(quantity, str) else expression(quantity)
    if isinstance(quantity, str):
        return formula
    known = replace(vocabulary, is_open=True).within(" ".join(map(str, formula.free_symbols)))
    meanings = {each: known.meaning(each.name) for each in formula.free_symbols if type(each) is sp.Symbol}
    return formula.xreplace(
        {
            symbol: meaning
            for symbol, meaning in meanings.items()
            if meaning.free_symbols and meaning.free_symbols == meaning.atoms(Variable)
        }
    )


def as_function(
    quantity: Quantity,
    variables: Sequence[Variable],
    vocabulary: Vocabulary,
    definitions: Mapping[sp.Basic, sp.Basic] | None = None,
) -> Function:
    """A function from outcomes to an exact value, a condition or a category."""
    if callable(quantity) and not isinstance(quantity, sp.Basic):
        return _from_python(quantity)
    formula = as_formula(quantity, vocabulary).xreplace(definitions or {})
    if formula.has(Operator) or isinstance(formula, sp.Tuple):
        raise DataError(
            say("Cannot use {quantity!r} here. Put the whole question to ask().", quantity=quantity)
        )
    return _from_formula(formula, variables)


def indicator(function: Function) -> Function:
    """1 where an event holds, and 0 elsewhere."""

    def evaluate(*values: Outcome) -> sp.Expr:
        result = function(*values)
        if isinstance(result, sp.Expr | str) and result not in (0, 1):
            raise DataError(
                say(
                    "An event is true or false, not {result}. Write a comparison, such as X <= 2.",
                    result=result,
                )
            )
        return numeric(result)

    return evaluate
