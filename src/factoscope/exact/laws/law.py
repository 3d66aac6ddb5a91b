"""The law of one discrete variable."""

from collections.abc import Iterator, Mapping
from typing import Self

import pandas as pd
import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import (
    Number,
    Numbers,
    Outcome,
    exact,
    exacts,
    items,
    outcome,
    outcomes,
    symbols_among,
)
from factoscope.exact.laws import construction
from factoscope.exact.laws.construction import Support
from factoscope.exact.laws.distribution import Distribution
from factoscope.exact.laws.draw_chains import Chain
from factoscope.exact.laws.named_laws import Family, NamedLaw, identify
from factoscope.exact.laws.random_variables import RandomVariables, variable_names
from factoscope.exact.laws.sample_spaces import Finite
from factoscope.exact.laws.user_functions import Quantity
from factoscope.exact.time_limit import time_limit
from factoscope.messages import say


class Law(Distribution):
    """The law of a discrete variable, indexed by value. A finite one also reads like a dictionary.

    >>> from factoscope.exact import Law
    >>> law = Law({-1: 0.25, 0: "1/2", 1: 0.25})
    >>> law[1], law.variance(), dict(law.law_of("X^2"))
    (1/4, 1/2, {0: 1/2, 1: 1/2})
    """

    size = 1

    @time_limit()
    def __init__(
        self,
        probabilities: Mapping[Number, Number] | Numbers,
        values: Numbers | None = None,
        *,
        solve_for: str | sp.Symbol | None = None,
        name: str = "X",
    ) -> None:
        """Take a dictionary from values to probabilities, or the probabilities and then the values."""
        if isinstance(probabilities, Mapping | pd.Series) and values is None:
            values, probabilities = probabilities.keys(), [mass for _, mass in probabilities.items()]
        masses = items(probabilities, size_limits.MOST_CELLS, "probabilities")
        taken = outcomes(range(len(masses)) if values is None else values, name)
        if len(taken) != len(masses) or not masses:
            raise DataError(
                say(
                    "There are {count} probabilities for {count_2} values. Give one for each.",
                    count=len(masses),
                    count_2=len(taken),
                )
            )
        symbols = symbols_among(masses)
        cells = (
            ((value,), exact(mass, f"At {value}", symbols)) for value, mass in zip(taken, masses, strict=True)
        )
        space, self.constant = construction.validated(Finite.collect(cells, [taken]), solve_for)
        self.variables = RandomVariables(space, variable_names(name, 1))

    @classmethod
    @time_limit()
    def from_formula(
        cls, formula: Quantity, values: Support, *, solve_for: str | sp.Symbol | None = None, name: str = "X"
    ) -> Self:
        """P(X = x) by a formula in x, on a list of values or on whole numbers such as "1..n" or "0..oo"."""
        names = variable_names(name, 1)
        space, constant = construction.validated(
            construction.from_formula(formula, [values], names), solve_for
        )
        return cls._on(RandomVariables(space, names), constant)

    @classmethod
    def uniform(cls, low: Number, high: Number) -> Self:
        """Equal chances on the whole numbers from `low` to `high`."""
        return cls._named("uniform", low=low, high=high)

    @classmethod
    def bernoulli(cls, p: Number) -> Self:
        return cls._named("Bernoulli", p=p)

    @classmethod
    def binomial(cls, n: Number, p: Number) -> Self:
        """The number of successes in `n` trials."""
        return cls._named("binomial", n=n, p=p)

    @classmethod
    def geometric(cls, p: Number) -> Self:
        """The rank of the first success, from 1."""
        return cls._named("geometric", p=p)

    @classmethod
    def hypergeometric(cls, total: Number, marked: Number, draws: Number) -> Self:
        """The number of marked ones in `draws` draws without replacement, among `total`."""
        return cls._named("hypergeometric", total=total, marked=marked, draws=draws)

    @classmethod
    def poisson(cls, mean: Number) -> Self:
        return cls._named("Poisson", mean=mean)

    @classmethod
    @time_limit()
    def polya(cls, draws: Number, white: Number = 1, black: Number = 1, added: Number = 1) -> Self:
        """The number of white draws from an urn, when each ball goes back with `added` more of its colour.

        >>> from factoscope.exact import Law
        >>> Law.polya(2, 1, 1, "c")[1], Law.polya("p", 1, 1, "c").expectation()
        (1/(c + 2), p/2)
        """
        count, *urn = exacts(draws=draws, white=white, black=black, added=added)
        return cls._on(RandomVariables(Chain.urn(*urn).total(count), ("X",)))

    @classmethod
    @time_limit()
    def _named(cls, family: Family, **given: Number) -> Self:
        return cls._on(RandomVariables(NamedLaw(family, exacts(**given)).space(), ("X",)))

    @property
    def name(self) -> str:
        return self.names[0]

    @time_limit()
    def identify(self) -> NamedLaw | None:
        """The family and the parameters of this law, if it is proved to be one that has a name."""
        return identify(self.space)

    @time_limit()
    def cdf(self, x: Number) -> sp.Expr:
        """P(X ≤ x). Where the values cannot be listed, a symbol stands for a whole number."""
        bound = exact(x, "x", self.variables.parameters)
        below = self.variables.variables[0] <= bound
        law = self.variables.declaring(bound.free_symbols).comparing(below)
        return law.space.expect(law.function(below))

    @time_limit()
    def __getitem__(self, value: Number) -> sp.Expr:
        return self.space.mass((self.variables.value(value, 0),))

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __bool__(self) -> bool:
        return True

    def __contains__(self, value: Number) -> bool:
        return self[value] != 0 or (
            isinstance(self.space, Finite) and self.variables.value(value, 0) in self.keys()
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return super().__eq__(other)
        masses = (
            ((outcome(value, "A value"),), exact(mass, "A probability")) for value, mass in other.items()
        )
        return isinstance(self.space, Finite) and self == self._on(
            RandomVariables(Finite(dict(masses), ()), self.names)
        )

    def keys(self) -> list[Outcome]:
        """The values of the variable."""
        return list(self.variables.table.values[0])

    def values(self) -> list[sp.Expr]:
        """Their probabilities."""
        return [self.space.mass((value,)) for value in self.keys()]

    def items(self) -> list[tuple[Outcome, sp.Expr]]:
        return list(zip(self.keys(), self.values(), strict=True))

    def to_series(self) -> pd.Series:
        return pd.Series(self.values(), index=self.keys(), name="probability", dtype=object)
