"""What the names in a typed text stand for: variables, parameters, categories and operators."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import sympy as sp
from sympy.core.alphabets import greeks
from sympy.core.symbol import Str

from factoscope.errors import DataError
from factoscope.exact.syntax.tokenizer import plain_spelling
from factoscope.messages import say

_CONSTANTS = {"e": sp.E, "pi": sp.pi, "oo": sp.oo}


class Variable(sp.Symbol):
    """A random variable, which no parameter of the same name equals."""


class Level(sp.Symbol):
    """A category, as in X = red."""


class Operator(sp.Expr):
    """P, E, Var, Cov, σ or ρ of some operands, given an event or a tuple of variables."""

    is_commutative = is_extended_real = True

    @classmethod
    def of(cls, kind: str, operands: Iterable[sp.Basic], given: sp.Basic = sp.true) -> Self:
        return cls(Str(kind), sp.Tuple(*operands), given)

    @property
    def kind(self) -> str:
        return str(self.args[0].name)

    @property
    def operands(self) -> sp.Tuple:
        return self.args[1]

    @property
    def given(self) -> sp.Basic:
        return self.args[2]


def is_event(value: sp.Basic) -> bool:
    # To SymPy a symbol is both a number and a truth value.
    return not isinstance(value, sp.Expr | sp.Tuple)


def is_random(value: sp.Basic) -> bool:
    return bool(value.has(Variable, sp.Indexed))


def name_key(name: str) -> str:
    """X1, X_1 and X₁ are one name."""
    return plain_spelling(name).replace("_", "")


def variable_name(name: str) -> str:
    """The name, as results spell it."""
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d_]\w*", plain := plain_spelling(name)):
        raise DataError(
            say("{name!r} cannot name a variable. Give one word, such as U, X1 or height.", name=name)
        )
    return re.sub(r"_(?=[0-9]+$)", "", plain)


@dataclass(frozen=True)
class Vocabulary:
    """Other names than `meanings` become parameters if it `is_open`, and are refused otherwise.

    `families` are letters that take an index, as X does in X_{p+1}. The variables in `any_case` may be
    written in either case.
    """

    meanings: Mapping[str, sp.Basic] = field(default_factory=dict)
    is_open: bool = True
    families: tuple[str, ...] = ()
    any_case: frozenset[str] = frozenset()

    @classmethod
    def of(cls, symbols: Iterable[sp.Symbol], is_open: bool = True, families: Sequence[str] = ()) -> Self:
        meanings = {}
        for symbol in symbols:
            meanings[name_key(symbol.name)] = symbol
            if isinstance(symbol, Level):
                meanings[f"'{symbol.name}'"] = meanings[f'"{symbol.name}"'] = symbol
        variables = frozenset(key for key, symbol in meanings.items() if isinstance(symbol, Variable))
        return cls(meanings, is_open, tuple(families), variables)

    def within(self, text: str) -> Self:
        """Beside X, as in P(X = x), x is another name."""
        spelled = name_key(text)
        return replace(self, any_case=frozenset(key for key in self.any_case if key not in spelled))

    def has(self, name: str) -> bool:
        return name_key(name) in self.meanings

    def meaning(self, name: str) -> sp.Basic:
        *others, last = self.factors(name)
        return sp.Mul(*others, last) if others else last

    def factors(self, name: str) -> list[sp.Basic]:
        """What a word stands for, or the names that it joins: XY is the usual way to write X·Y."""
        if (known := self._known(name)) is not None:
            return [known]
        if name in _CONSTANTS:
            return [_CONSTANTS[name]]
        if self.is_open and name.lower() in greeks:
            return [sp.Symbol(name)]
        if len(splits := self._splits(name_key(name))) > 1:
            raise DataError(say("{name!r} can be read two ways. Write its product with *.", name=name))
        if splits:
            return list(splits[0])
        if not self.is_open:
            raise DataError(self._unknown(name))
        if re.fullmatch("[a-zA-Z]{2,3}", name) and any(self._known(letter) is not None for letter in name):
            return [self.meaning(letter) for letter in name]
        return [sp.Symbol(name)]

    def _known(self, name: str) -> sp.Basic | None:
        key = name_key(name)
        if key in self.meanings:
            return self.meanings[key]
        if key[:1] in self.families and (key[1:].isdecimal() or key[1:] in self.meanings):
            return sp.IndexedBase(key[0])[
                self.meanings[key[1:]] if key[1:] in self.meanings else int(key[1:])
            ]
        alike = [other for other in self.any_case if other.lower() == key.lower()]
        return self.meanings[alike[0]] if len(alike) == 1 and key != "e" else None

    def _splits(self, word: str) -> list[tuple[sp.Basic, ...]]:
        """Two at most, which is enough to tell that there are several."""

        @cache
        def splits(rest: str) -> list[tuple[sp.Basic, ...]]:
            heads = ((self._known(rest[:end]), rest[end:]) for end in range(1, len(rest) + 1))
            found = [
                (head, *tail)
                for head, after in heads
                if head is not None and not isinstance(head, Level)
                for tail in splits(after)
            ]
            return found[:2] if rest else [()]

        return splits(word) if self.meanings and len(word) <= 16 else []

    def _unknown(self, name: str) -> str:
        names = [f"{letter}1, {letter}2, …" for letter in self.families]
        names += [key for key, value in self.meanings.items() if not isinstance(value, Level)]
        advice = (
            say("For a new symbol, declare it: --symbols {name}, or ask(…, symbols={name!r}).", name=name)
            if len(name) == 1 and name.islower()
            else say("Use those, or name the variables: --names, or names=.")
        )
        return say(
            "The law has no {name!r}. Its names are: {names}. {advice}",
            name=name,
            names=", ".join(names),
            advice=advice,
        )
