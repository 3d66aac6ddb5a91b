"""Draws in a row, each a success or not, with a chance that depends on those before it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Self

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.laws import construction
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.named_laws import NamedLaw
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.sample_spaces import Finite, Space
from factoscope.exact.syntax.expression_parser import Integers
from factoscope.messages import say

# X[i] is 1 if draw i succeeds, and Z[i] counts the successes in i draws.
X, Z = sp.IndexedBase("X"), sp.IndexedBase("Z")
# The state that a chance is written in: how many draws were made, their successes, and the last one.
MADE, TOTAL, LAST = sp.Dummy("n", integer=True), sp.Dummy("z"), sp.Dummy("x")


def name_of(variable: sp.Indexed) -> str:
    index = variable.indices[0]
    return f"{variable.base}{'' if index.is_Integer else '_'}{index}".replace(" ", "")


@dataclass(frozen=True)
class Chain:
    """`chance` is that of the next draw, in the state; `first` is that of the first."""

    chance: sp.Expr
    first: sp.Expr

    @classmethod
    def urn(cls, white: sp.Expr, black: sp.Expr, added: sp.Expr) -> Self:
        if white.is_negative or black.is_negative or white + black == 0:
            raise DataError(
                say(
                    "An urn cannot hold {white} white and {black} black balls. Give counts.",
                    white=white,
                    black=black,
                )
            )
        return cls((white + added * TOTAL) / (white + black + added * MADE), white / (white + black))

    @property
    def parameters(self) -> set[sp.Symbol]:
        return (self.chance.free_symbols | self.first.free_symbols) - {MADE, TOTAL, LAST}

    def next_chance(self, made: sp.Expr, total: sp.Expr, last: sp.Expr) -> sp.Expr:
        if made == 0:
            return self.first
        return size_limits.substitute(self.chance, {MADE: made, TOTAL: total, LAST: last})

    def law(self, variables: Collection[sp.Indexed]) -> RandomVariables:
        """The joint law of some X[i] and Z[i]. Paths that agree on them and on the state are merged."""
        ordered = sorted(variables, key=lambda each: (each.indices[0], str(each.base)))
        if ordered[0].indices[0] < 1:
            raise DataError(say("There is no {name}: draws are counted from 1.", name=name_of(ordered[0])))
        draws = int(ordered[-1].indices[0])
        most = size_limits.MOST_SYMBOLIC_DRAWS if self.parameters else size_limits.MOST_DRAWS
        size_limits.require_at_most(
            draws, most, say("draws with symbols") if self.parameters else say("draws")
        )
        remembers, chance_at = self.chance.has(LAST), cache(self._checked_chance)
        states = {(0, 0, ()): sp.S.One}
        for made in range(draws):
            wanted = [each.base for each in ordered if each.indices[0] == made + 1]
            reached = defaultdict(list)
            for (total, last, seen), mass in states.items():
                chance = chance_at(made, total, last)
                for draw, factor in (0, 1 - chance), (1, chance):
                    values = (sp.Integer(draw if base == X else total + draw) for base in wanted)
                    reached[total + draw, draw * remembers, (*seen, *values)].append(mass * factor)
            size_limits.require_at_most(len(reached), size_limits.MOST_CELLS, say("cells"))
            states = {state: mass for state, parts in reached.items() if (mass := tidy(sp.Add(*parts))) != 0}
        masses = sorted(((seen, mass) for (_, _, seen), mass in states.items()), key=lambda pair: pair[0])
        return RandomVariables(
            Finite.collect(masses), tuple(map(name_of, ordered)), {}, frozenset(self.parameters)
        )

    def _checked_chance(self, made: int, total: int, last: int) -> sp.Expr:
        chance = self.next_chance(*map(sp.Integer, (made, total, last)))
        if chance.has(sp.nan, sp.zoo) or chance.is_negative or (chance - 1).is_positive:
            raise DataError(
                say(
                    "After {made} draws with {total} successes, the chance of another is {chance}. Make "
                    "fewer draws, or check the rule.",
                    made=made,
                    total=total,
                    chance=chance,
                )
            )
        return chance

    def total(self, draws: sp.Expr) -> Space:
        """The law of the number of successes. For a symbolic number of draws, only an urn has a formula."""
        if draws.is_number:
            if not draws.is_Integer or draws < 0:
                raise DataError(say("The number of draws is a whole number, not {draws}.", draws=draws))
            return self.law([Z[draws]]).space if draws else NamedLaw("uniform", (draws, draws)).space()
        starts_alike = tidy(self.chance.xreplace({MADE: 0, TOTAL: 0}) - self.first) == 0
        if starts_alike and not self.chance.has(MADE, TOTAL, LAST):
            return NamedLaw("binomial", (draws, self.chance)).space()
        # An urn's chance is (a + z)/(a + b + n), whatever is added each time.
        slope = self.chance.diff(TOTAL)
        a, size = sp.cancel(self.chance / slope - TOTAL), sp.cancel(1 / slope - MADE)
        if slope == 0 or not starts_alike or sp.Tuple(a, size).has(MADE, TOTAL, LAST) or size.is_negative:
            raise DataError(say("This law has no formula for any number of draws. Give the number of draws."))
        b = sp.cancel(size - a)
        if a == 0 or b == 0:
            return NamedLaw("binomial", (draws, self.first)).space()

        def mass(k: sp.Expr) -> sp.Expr:
            if a.is_Integer and b.is_Integer and size <= size_limits.MOST_ARGUMENTS:
                ways = sp.rf(k + 1, a - 1) * sp.rf(draws - k + 1, b - 1) / sp.rf(draws + 1, size - 1)
                return ways / sp.beta(a, b).rewrite(sp.gamma)
            return sp.binomial(draws, k) * sp.rf(a, k) * sp.rf(b, draws - k) / sp.rf(size, draws)

        return construction.on_supports(mass, [Integers(0, draws)], ["X"])
