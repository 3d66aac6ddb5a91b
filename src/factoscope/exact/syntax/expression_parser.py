"""Numbers, formulas, events and questions. SymPy's own readers run Python code, so no text reaches them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.syntax.readings import Reading, only_reading
from factoscope.exact.syntax.tokenizer import is_name, is_number
from factoscope.exact.syntax.vocabulary import Level, Operator, Vocabulary, is_event, is_random
from factoscope.messages import say

_MANY = range(2, size_limits.MOST_ARGUMENTS + 1)
# Each function, with how many arguments it can take.
_FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], Iterable[int]]] = {
    "sqrt": (lambda value: size_limits.power(value, sp.S.Half), [1]),
    "exp": (partial(size_limits.power, sp.E), [1]),
    "log": (size_limits.logarithm, [1, 2]),
    "ln": (size_limits.logarithm, [1]),
    "abs": (sp.Abs, [1]),
    "min": (sp.Min, _MANY),
    "max": (sp.Max, _MANY),
    "inf": (sp.Min, _MANY),
    "sup": (sp.Max, _MANY),
    "floor": (size_limits.floor, [1]),
    "mod": (size_limits.remainder, [2]),
    "factorial": (size_limits.factorial, [1]),
    "binomial": (size_limits.binomial, [2]),
}
_OPERATORS = {"P": "P", "Pr": "P", "E": "E", "V": "Var", "Var": "Var", "var": "Var", "Cov": "Cov"}
_OPERATORS |= {"cov": "Cov", "σ": "σ", "sigma": "σ", "sd": "σ", "SD": "σ"}
_OPERATORS |= dict.fromkeys(["ρ", "rho", "r", "Corr", "corr", "Cor", "cor"], "ρ")
_COMPARISONS = {"=": sp.Eq, "==": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_PARITIES = {"even": 0, "pair": 0, "paire": 0, "odd": 1, "impair": 1, "impaire": 1}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_WORDS = {"and", "or", "not", "et", "ou", "non", "given", "sachant", "in", "dans", "is", "est", *_PARITIES}
_WORDS |= {"for", "pour", "if", "si"}
_SLASH = say("A slash can divide or mean 'given'. Write | for 'given', or put the quotient in parentheses.")


@dataclass(frozen=True)
class Integers:
    """The whole numbers from `low` to `high`, both included. Either may be a symbol, or infinite.

    >>> from factoscope.exact import Integers, Law
    >>> Law.from_formula("1/n", Integers(1, "n")).expectation()
    n/2 + 1/2
    """

    low: int | float | str | sp.Expr
    high: int | float | str | sp.Expr = sp.oo


def parse(text: str, symbols: Iterable[sp.Symbol] = ()) -> sp.Basic:
    """Read a number, an expression or an event. A name stands for the one of `symbols` that bears it.

    >>> from factoscope.exact import parse
    >>> parse("8/5"), parse("0,1"), parse("2p(1 - p)"), parse("1 <= X < 3")
    (8/5, 1/10, 2*p*(1 - p), (1 <= X) & (X < 3))
    """
    return read(text, Vocabulary.of(symbols))


def read(text: str, vocabulary: Vocabulary) -> sp.Basic:
    return only_reading(text, lambda reading: Parser(reading, vocabulary.within(text)).disjunction())


def read_conditional(text: str, vocabulary: Vocabulary) -> tuple[list[sp.Basic], sp.Basic]:
    """What stands before a bar, and what is given after it."""
    return only_reading(text, lambda reading: Parser(reading, vocabulary.within(text)).conditional())


class Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, reading: Reading, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary = reading, vocabulary
        self.is_between_bars = False

    def conditional(self) -> tuple[list[sp.Basic], sp.Basic]:
        operands = self.listed(self.disjunction)
        if not self.text.take("|", "given", "sachant"):
            return operands, sp.true
        self.text.take("that", "que")
        given = self.listed(self.disjunction)
        if len(given) == 1 and not isinstance(given[0], sp.Expr):
            return operands, given[0]
        if any(is_event(part) or not is_random(part) for part in given):
            raise DataError(say("What is given is an event or a variable, as in E(X | Y = 3) or E(X | Y)."))
        return operands, sp.Tuple(*given)

    def listed(self, part: Callable[[], sp.Basic]) -> list[sp.Basic]:
        values = [part()]
        while self.text.take_comma():
            values.append(part())
        return values

    def disjunction(self) -> sp.Basic:
        parts = [self.conjunction()]
        while self.text.take("or", "ou", "∪"):
            parts.append(self.conjunction())
        if len(parts) == 1:
            return parts[0][0]
        # Only `and` has a precedence that everyone agrees on.
        if any(signs - {"and", "&"} for _, signs in parts):
            raise DataError(
                say("It can be read two ways. Put parentheses around the 'and' or around the 'or'.")
            )
        return sp.Or(*(_event(part) for part, _ in parts))

    def conjunction(self) -> tuple[sp.Basic, set[str]]:
        value, signs = self.negation(), set()
        while sign := self.text.take("and", "&", "et", "∩") or (is_event(value) and self.text.take_comma()):
            following = _event(self.negation())
            if sign == "," and _is_range_of_two(value, following):
                raise DataError(
                    say("It can be read two ways. Write 'and' for the comma, or bound each variable twice.")
                )
            value = sp.And(_event(value), following)
            signs.add(sign)
        return value, signs

    def negation(self) -> sp.Basic:
        if self.text.take("not", "non", "~"):
            return sp.Not(_event(self.text.nested(self.negation)))
        left = self.sum()
        self.text.take("is", "est")
        if parity := self.text.take(*_PARITIES):
            return sp.Eq(size_limits.remainder(left, sp.Integer(2)), _PARITIES[parity])
        return self.membership(left) if self.text.take("in", "dans") else self.comparisons(left)

    def comparisons(self, first: sp.Basic) -> sp.Basic:
        left, relations = first, []
        while sign := self.text.take(*_COMPARISONS):
            start = self.text.tokens[::-1]
            right = self.sum()
            is_quotient = start[0] != "(" and "/" in start[: len(start) - len(self.text.tokens)]
            if self.text.next in _COMPARISONS and is_quotient and is_random(first) and is_random(right):
                raise DataError(_SLASH)
            relations.append(_compared(sign, left, right))
            left = right
        return sp.And(*relations) if relations else left

    def membership(self, value: sp.Basic) -> sp.Basic:
        if self.text.next in ("[", "]") and self.text.tokens[-2:] != ["[", "["]:
            above = sp.Ge if self.text.expect("[", "]") == "[" else sp.Gt
            low, high = self.ends()
            return above(value, low) & (sp.Le if self.text.expect("]", "[", ")") == "]" else sp.Lt)(
                value, high
            )
        values = self.support()
        if isinstance(value, sp.Tuple) and self.text.take("^") and self.atoms() == [len(value)]:
            return sp.And(*(self.among(each, values) for each in value))
        return self.among(_number(value), values)

    def among(self, value: sp.Expr, values: Integers | list[sp.Basic]) -> sp.Basic:
        if not isinstance(values, Integers):
            return sp.Or(*(_compared("=", value, each) for each in values))
        bounds = (sp.Ge(value, values.low), sp.Le(value, values.high) if values.high != sp.oo else sp.true)
        return sp.And(*bounds, sp.Eq(sp.floor(value), value))

    def support(self) -> Integers | list[sp.Basic]:
        """ℕ, ℕ*, ℤ, 1..n, ⟦1, n⟧, {1, …, n} or {0, 2, 5}."""
        if self.text.take("ℕ", "N"):
            return Integers(sp.Integer(bool(self.text.take("*"))))
        if self.text.take("ℤ"):
            return Integers(-sp.oo)
        if opening := self.text.take("⟦") or (self.text.take("[") and self.text.expect("[")):
            ends = self.ends()
            for _ in range(1 if opening == "⟦" else 2):
                self.text.expect("⟧", "]", "[")
            return Integers(*ends)
        if not self.text.take("{"):
            low = self.sum()
            self.text.expect("..")
            return Integers(low, self.sum())
        values = self.listed(lambda: sp.S.NaN if self.text.take("..") else self.sum())
        if self.text.take(".."):
            values += [sp.nan, self.sum()]
        self.text.expect("}")
        if sp.nan not in values:
            return values
        start = values[: values.index(sp.nan)]
        if not start or any(value != start[0] + rank for rank, value in enumerate(start)):
            raise DataError(say("Dots stand for whole numbers in a row, as in {{1, ..., n}}."))
        return Integers(start[0], sp.oo if values[-1] is sp.nan else values[-1])

    def ends(self) -> list[sp.Basic]:
        if len(ends := self.listed(self.sum)) != 2:
            raise DataError(say("An interval has two ends, as in [0, 2]."))
        return ends

    def sum(self) -> sp.Basic:
        value = self.product()
        while sign := self.text.take("+", "-"):
            value, term = _number(value), _number(self.product())
            value = size_limits.checked(value + term if sign == "+" else value - term)
        return value

    def product(self) -> sp.Basic:
        value = self.signed()
        while (sign := self.text.take("*", "/")) or self.factor_follows():
            word = self.text.next
            value, factor = _number(value), _number(self.signed())
            if sign == "/" and factor == 0:
                raise DataError(say("It divides by zero."))
            if sign == "/" and (self.factor_follows() or (is_name(word) and self.is_joined(word))):
                raise DataError(say("It can be read two ways: write a/(b*c), or a/b*c."))
            value = size_limits.checked(value / factor if sign == "/" else value * factor)
        return value

    def is_joined(self, word: str) -> bool:
        is_call = word.lower() in _FUNCTIONS or word in _OPERATORS or word in (*self.vocabulary.families, "C")
        return not is_call and len(self.vocabulary.factors(word)) > 1

    def signed(self) -> sp.Basic:
        if sign := self.text.take("+", "-"):
            value = _number(self.text.nested(self.signed))
            return -value if sign == "-" else value
        # In XY², only Y is squared.
        *before, base = self.atoms()
        if sign := self.text.take("!", "%"):
            base = size_limits.factorial(_number(base)) if sign == "!" else base / 100
            if sign == "%" and (self.factor_follows() or is_number(self.text.next)):
                raise DataError(say("% marks a percentage: write a remainder as mod(a, b)."))
        if self.text.take("^", "**"):
            if is_name(self.text.next) and self.is_joined(self.text.next):
                raise DataError(say("It can be read two ways: write a^(b*c), or a^b*c."))
            base = size_limits.power(_number(base), _number(self.text.nested(self.signed)))
        return sp.Mul(*before, base) if before else base

    def atoms(self) -> list[sp.Basic]:
        token = self.text.next
        if not token:
            raise DataError(say("A value is missing. Write a number such as 3, 0.25 or 8/5."))
        if is_number(token):
            return [self.text.number()]
        if token in _BRACKETS:
            values = self.bracketed(lambda: self.listed(self.disjunction))
            return values if len(values) == 1 else [sp.Tuple(*values)]
        self.text.tokens.pop()
        if token == "√":
            if len(under := self.text.nested(self.atoms)) > 1:
                raise DataError(say("It can be read two ways: write √(a*b), or √a*b."))
            return [size_limits.power(_number(under[0]), sp.S.Half)]
        if token == "|":
            outer, self.is_between_bars = self.is_between_bars, True
            value = self.text.nested(self.sum)
            self.is_between_bars = outer
            self.text.expect("|")
            return [sp.Abs(_number(value))]
        if token[0] in "'\"":
            if token in self.vocabulary.meanings:
                return [self.vocabulary.meanings[token]]
            raise DataError(say("No variable takes the value {token}.", token=token))
        if not is_name(token) or (token in _WORDS and not self.vocabulary.has(token)):
            raise DataError(say("A value is missing before {token!r}.", token=token))
        return self.named(token)

    def named(self, name: str) -> list[sp.Basic]:
        is_known, is_called = self.vocabulary.has(name), self.text.next in ("(", "[", "{", "_")
        if name in self.vocabulary.families and self.text.take("_"):
            return [sp.IndexedBase(name)[self.bracketed(self.sum)]]
        if name in _OPERATORS and is_called and not self.vocabulary.is_open:
            if not is_known:
                return [self.operator(_OPERATORS[name])]
            if name[0].isupper():
                other = say("Var(…) for a variance") if name == "V" else say("another name for the variable")
                raise DataError(
                    say(
                        "{name}(…) can be read two ways. Write {name}*(…) for a product, or {other}.",
                        name=name,
                        other=other,
                    )
                )
        if name.lower() in _FUNCTIONS and not is_known:
            return [self.function(name.lower())]
        if name == "C" and self.text.next == "(":
            values = self.bracketed(lambda: self.listed(self.sum))
            return [size_limits.binomial(*values)] if values[1:] else [self.vocabulary.meaning(name), *values]
        factors = self.vocabulary.factors(name)
        if len(name) > 2 and factors == [sp.Symbol(name)] and not is_known and self.text.next == "(":
            raise DataError(
                say("{name!r} is not one of the functions: {names}.", name=name, names=", ".join(_FUNCTIONS))
            )
        return factors

    def function(self, name: str) -> sp.Expr:
        if self.text.next != "(":
            raise DataError(say("Write {name}(…), with parentheses.", name=name))
        function, counts = _FUNCTIONS[name]
        values = self.bracketed(lambda: self.listed(self.sum))
        if len(values) not in counts:
            raise DataError(
                say(
                    "{name} cannot take {count} argument{value}.",
                    name=name,
                    count=len(values),
                    value="s" * (len(values) > 1),
                )
            )
        return size_limits.checked(function(*map(_number, values)))

    def operator(self, kind: str) -> Operator:
        below = _event(self.bracketed(self.disjunction)) if self.text.take("_") else sp.true
        operands, given = self.bracketed(self.conditional)
        count = 2 if kind in ("Cov", "ρ") else 1
        if len(operands) != count or any(isinstance(operand, sp.Tuple) for operand in operands):
            raise DataError(
                say(
                    "Write {kind}({value}).",
                    kind=kind,
                    value="X = 1" if kind == "P" else "X, Y" if count == 2 else "X",
                )
            )
        if kind == "P":
            _event(operands[0])
        elif operands[0].is_Relational and is_random(sp.denom(operands[0].lhs)):
            raise DataError(_SLASH)
        return Operator.of(kind, operands, given if below == sp.true else below & _event(given))

    def bracketed(self, part: Callable[[], sp.Basic]) -> sp.Basic:
        closing = _BRACKETS[self.text.expect(*_BRACKETS)]
        outer, self.is_between_bars = self.is_between_bars, False
        value = self.text.nested(part)
        self.is_between_bars = outer
        if self.text.next == "|":
            raise DataError(say("A bar means 'given', once in a question. For a union, write 'or' or ∪."))
        self.text.expect(closing)
        return value

    def factor_follows(self) -> bool:
        """Whether a product goes on without its sign, as in 2p, p(1 - p) or 2|X|."""
        token = self.text.next
        if token == "|":
            return not self.is_between_bars and "|" in self.text.tokens[:-1] and not self.text.first_way()
        return token in ("(", "√") or (is_name(token) and token not in _WORDS)


def _event(value: sp.Basic) -> sp.Basic:
    if not is_event(value):
        raise DataError(
            say("An event is true or false, not {value}. Write a comparison, such as X <= 2.", value=value)
        )
    return value


def _is_range_of_two(left: sp.Basic, right: sp.Basic) -> bool:
    """1 ≤ X, Y ≤ 3 may bound each variable once, or both of them twice."""
    if not isinstance(left, sp.Le | sp.Lt) or not isinstance(right, sp.Le | sp.Lt):
        return False
    sides = [is_random(side) for side in (*left.args, *right.args)]
    return sides == [False, True, True, False] and left.rhs != right.lhs


def _number(value: sp.Basic) -> sp.Expr:
    if not isinstance(value, sp.Expr) or isinstance(value, Level):
        raise DataError(
            say("{value} is not a number to compute with. Join events by 'and' or by 'or'.", value=value)
        )
    return value


def _compared(sign: str, left: sp.Basic, right: sp.Basic) -> sp.Basic:
    if sign in ("=", "==") and isinstance(left, sp.Tuple) and isinstance(right, sp.Tuple):
        return sp.And(*(_compared(sign, *pair) for pair in zip(left, right, strict=True)))
    if sign in ("=", "==", "!=") and isinstance(right, Level):
        return _COMPARISONS[sign](left, right)
    return _COMPARISONS[sign](_number(left), _number(right))
