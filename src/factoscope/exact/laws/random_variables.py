"""Named variables on a sample space: what turns a user's text or function into one of the outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact.exact_values import Number, Outcome, exact
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Space
from factoscope.exact.laws.user_functions import Function, Quantity, as_function, indicator
from factoscope.exact.syntax.vocabulary import Level, Variable, Vocabulary, name_key, variable_name
from factoscope.messages import say


@dataclass(frozen=True)
class RandomVariables:
    """`definitions` give other variables as formulas in these, and `symbols` are names that a question may
    use beside the law's parameters."""

    space: Space
    names: tuple[str, ...]
    definitions: Mapping[sp.Basic, sp.Basic] = field(default_factory=dict)
    symbols: frozenset[sp.Symbol] = frozenset()

    def __post_init__(self) -> None:
        for symbol in self.space.parameters:
            if name_key(symbol.name) in map(name_key, self.names):
                raise DataError(
                    say("{symbol} names both a variable and a parameter. Rename one of them.", symbol=symbol)
                )

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(map(Variable, self.names))

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        defining = (symbol for formula in self.definitions.values() for symbol in formula.free_symbols)
        return self.symbols.union(
            self.space.parameters, (each for each in defining if not isinstance(each, Variable | Level))
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        values = self.space.values if isinstance(self.space, Finite) else ()
        categories = (Level(value) for taken in values for value in taken if isinstance(value, str))
        defined = (name for name in self.definitions if isinstance(name, Variable))
        names = [*categories, *self.variables, *defined, *sp.ordered(self.parameters)]
        return Vocabulary.of(names, is_open=False)

    def declaring(self, symbols: Iterable[sp.Symbol]) -> Self:
        return replace(self, symbols=self.symbols.union(symbols))

    def function(self, quantity: Quantity) -> Function:
        return as_function(quantity, self.variables, self.vocabulary, self.definitions)

    def event(self, predicate: Quantity) -> Function:
        return indicator(self.function(predicate))

    def comparing(self, *quantities: Quantity) -> Self:
        """A new symbol that a whole variable is compared with is taken to be whole too."""
        if not isinstance(self.space, Lattice) or not self.space.is_whole:
            return self
        formulas = (each for each in quantities if isinstance(each, sp.Basic))
        compared = {
            symbol for each in formulas for test in each.atoms(sp.Rel) for symbol in test.free_symbols
        }
        sizes = self.space.sizes | (compared & self.symbols) - self.space.parameters
        return self if sizes == self.space.sizes else replace(self, space=replace(self.space, sizes=sizes))

    def given(self, event: Quantity | None) -> Self:
        if event is None or event is sp.true:
            return self
        return replace(
            self, space=self.comparing(event).space.given(self.event(event)), symbols=self.parameters
        )

    def margin(self, index: int) -> "RandomVariables":
        return RandomVariables(self.space.marginal(index), (self.names[index],), symbols=self.parameters)

    def image(self, quantities: Sequence[Quantity]) -> "RandomVariables":
        """The law of some functions. Variables keep their names; otherwise they are called X and Y."""
        space = self.comparing(*quantities).space.image(*map(self.function, quantities))
        names = tuple(dict.fromkeys(each.name for each in quantities if isinstance(each, Variable)))
        if len(names) < len(quantities):
            names = ("X", "Y")[: len(quantities)]
        return RandomVariables(space, names, symbols=self.parameters)

    def index(self, variable: str) -> int:
        """The place of a variable. "x" and "y" mean the first and the second, unless those are names."""
        key = name_key(str(variable))
        keys = list(map(name_key, self.names))
        for choices, wanted in (
            (keys, key),
            ([each.lower() for each in keys], key.lower()),
            ("xy", key.lower()),
        ):
            if wanted in list(choices)[: len(keys)]:
                return list(choices).index(wanted)
        raise DataError(
            say(
                "The variable is {names}, not {variable!r}.",
                names=" or ".join(map(repr, self.names)),
                variable=variable,
            )
        )

    def has_categories(self, index: int) -> bool:
        return isinstance(self.space, Finite) and any(
            isinstance(each, str) for each in self.space.values[index]
        )

    def value(self, value: Number, index: int) -> Outcome:
        """What a user means by a value of a variable."""
        return (
            str(value).strip() if self.has_categories(index) else exact(value, "The value", self.parameters)
        )

    @property
    def table(self) -> Finite:
        if not isinstance(self.space, Finite):
            raise DataError(
                say("This law has too many values to list. Index it by value, or fix its size by subs().")
            )
        return self.space


def variable_names(names: Sequence[str], count: int) -> tuple[str, ...]:
    spelled = tuple(map(variable_name, [names] if isinstance(names, str) else names))
    if len(set(map(name_key, spelled))) != count or len(spelled) != count:
        raise DataError(
            say(
                "Give {count} different names for the variables, not {value}.",
                count=count,
                value=", ".join(spelled) or "none",
            )
        )
    return spelled


def new_symbols(symbols: str | Iterable[str | sp.Symbol], vocabulary: Vocabulary) -> list[sp.Symbol]:
    """Symbols from their names, as in "k j". A name that already has a meaning keeps it."""
    given = symbols.replace(",", " ").split() if isinstance(symbols, str) else symbols
    made = (each if isinstance(each, sp.Symbol) else sp.Symbol(variable_name(each)) for each in given)
    return [symbol for symbol in made if not vocabulary.has(symbol.name)]
