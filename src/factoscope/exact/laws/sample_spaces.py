"""The two ways to hold a law: a table of outcomes, and a formula on whole numbers.

Laws of one and of two variables ask the same few things of either.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import UNDEFINED, NoSuchMoment, Outcome, in_order, symbols_in
from factoscope.exact.laws import polyhedra
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.polyhedra import Piece, Region, region
from factoscope.exact.laws.user_functions import Function, numeric
from factoscope.messages import say

Point = tuple[Outcome, ...]

_MOST_POINTS_LISTED = 2_500
_SAMPLE_SIDE = 5


def _defined(value: Outcome, point: Point) -> Outcome:
    if isinstance(value, sp.Expr) and (value in UNDEFINED or value.has(sp.nan, sp.zoo, sp.I)):
        raise DataError(
            say(
                "The function has no real value at {names}. Define it there.",
                names=", ".join(map(str, point)),
            )
        )
    return value


def require_whole(is_whole: bool) -> None:
    if not is_whole:
        raise DataError(say("Beside a law given by a formula, values must be whole numbers. Recode them."))


def _impossible() -> DataError:
    return DataError(say("The condition has probability 0. Condition on something that can happen."))


@dataclass(frozen=True)
class Finite:
    """A probability for each point. `values` lists what each variable takes, with chance 0 or more."""

    masses: dict[Point, sp.Expr]
    values: tuple[list[Outcome], ...]

    @classmethod
    def collect(
        cls, masses: Iterable[tuple[Point, sp.Expr]], values: Sequence[list[Outcome]] = ()
    ) -> "Finite":
        terms: dict[Point, list[sp.Expr]] = {}
        for point, mass in masses:
            terms.setdefault(point, []).append(mass)
            size_limits.require_at_most(len(terms), size_limits.MOST_CELLS, say("cells"))
        taken = tuple(values or map(in_order, zip(*terms, strict=True)))
        size_limits.require_at_most(
            math.prod(map(len, taken)) if len(taken) == 2 else 0, size_limits.MOST_CELLS, say("cells")
        )
        parts = [part for group in terms.values() for part in group]
        size_limits.common_denominator(parts, size_limits.MOST_DIGITS)
        symbolic = sum(not sp.Add(*group).is_number for group in terms.values())
        size_limits.require_at_most(symbolic, size_limits.MOST_SYMBOLIC_CELLS, say("cells with symbols"))
        return cls({point: tidy(sp.Add(*group)) for point, group in terms.items()}, taken)

    @cached_property
    def parameters(self) -> set[sp.Symbol]:
        return symbols_in([*self.masses.values(), *(value for values in self.values for value in values)])

    @property
    def sample(self) -> list[tuple[Point, sp.Expr]]:
        """The points on which a claim is tried: all of them."""
        return list(self.masses.items())

    @property
    def possible(self) -> list[tuple[Point, sp.Expr]]:
        return [(point, mass) for point, mass in self.masses.items() if mass != 0]

    def mass(self, point: Point) -> sp.Expr:
        if point in self.masses or not symbols_in(point):
            return self.masses.get(point, sp.S.Zero)
        return self.expect(lambda *values: sp.And(*map(sp.Eq, map(numeric, values), point)))

    def expect(self, function: Function) -> sp.Expr:
        terms = [numeric(_defined(function(*point), point)) * mass for point, mass in self.possible]
        size_limits.common_denominator(terms, 2 * size_limits.MOST_DIGITS)
        return tidy(sp.Add(*terms))

    def image(self, *functions: Function) -> "Finite":
        def value(function: Function, point: Point) -> Outcome:
            result = _defined(function(*point), point)
            return result if isinstance(result, str) else numeric(result).expand()

        return Finite.collect(
            (tuple(value(function, point) for function in functions), mass) for point, mass in self.possible
        )

    def marginal(self, index: int) -> "Finite":
        return Finite.collect(
            (((point[index],), mass) for point, mass in self.masses.items()), [self.values[index]]
        )

    def given(self, indicator: Function) -> "Finite":
        if (chance := self.expect(indicator)) == 0:
            raise _impossible()
        masses = ((point, mass * numeric(indicator(*point)) / chance) for point, mass in self.possible)
        return Finite.collect(masses, self.values)

    def substitute(self, values: dict[sp.Symbol, sp.Expr]) -> "Finite":
        def put(value: Outcome) -> Outcome:
            return value if isinstance(value, str) else size_limits.substitute(value, values)

        masses = ((tuple(map(put, point)), put(mass)) for point, mass in self.masses.items())
        return Finite.collect(masses, [list(dict.fromkeys(map(put, taken))) for taken in self.values])

    def as_lattice(self) -> "Lattice":
        """The same law, to combine with a formula."""
        require_whole(all(isinstance(value, sp.Integer) for taken in self.values for value in taken))
        size_limits.require_at_most(
            len(self.masses), size_limits.MOST_SYMBOLIC_CELLS, say("values beside a formula")
        )
        variables = tuple(sp.Dummy("k", integer=True) for _ in self.values)
        pieces = (
            Piece(
                mass, region(*(sign * gap for gap in map(operator.sub, variables, point) for sign in (1, -1)))
            )
            for point, mass in self.possible
        )
        return Lattice(variables, tuple(pieces), variables)


@dataclass(frozen=True)
class Lattice:
    """A sum of pieces in whole `variables`, of which the law's own variables are the functions `view`.

    `sizes` are the parameters known to be whole, and `known` is what holds of them.
    """

    variables: tuple[sp.Symbol, ...]
    pieces: tuple[Piece, ...]
    view: tuple[sp.Expr, ...]
    sizes: frozenset[sp.Symbol] = frozenset()
    known: Region = field(default_factory=frozenset)

    @cached_property
    def parameters(self) -> set[sp.Symbol]:
        parts = [part for piece in self.pieces for part in (piece.term, *piece.region)]
        return symbols_in([*parts, *self.view]) - set(self.variables)

    @property
    def integers(self) -> frozenset[sp.Symbol]:
        return self.sizes | set(self.variables)

    @property
    def is_whole(self) -> bool:
        whole = {size: sp.Dummy(integer=True) for size in self.sizes}
        return all(part.xreplace(whole).is_integer for part in self.view)

    def mass(self, point: Point) -> sp.Expr:
        if any(isinstance(value, str) for value in point):
            return sp.S.Zero
        widened = replace(self, sizes=self.sizes | symbols_in(point)) if self.is_whole else self
        return widened._assemble(widened.pieces_at(point))

    def pieces_at(self, point: Point) -> list[Piece]:
        """The probability of a point, case by case."""
        return self._summed(sp.And(*map(sp.Eq, self.view, point)))

    def expect(self, function: Function) -> sp.Expr:
        value = self._assemble(self._summed(self.express(function)))
        if value == sp.nan or value.has(sp.zoo):
            raise NoSuchMoment(
                say("This expectation does not exist: its sum has no limit, or a term has no value.")
            )
        return value

    def image(self, *functions: Function) -> "Space":
        return replace(self, view=tuple(numeric(self.express(function)) for function in functions)).settled()

    def marginal(self, index: int) -> "Space":
        return replace(self, view=(self.view[index],)).settled()

    def given(self, indicator: Function) -> "Space":
        space, event = self, self.express(indicator)
        if not (chances := space._summed(event)):
            raise _impossible()
        if len(chances) == 1:
            space = replace(space, known=space.known | chances[0].region)
        inverse = Piece(1 / space._assemble(polyhedra.gather(chances, space.integers, space.known)))
        return replace(space, pieces=tuple(piece * inverse for piece in space.weighted(event))).settled()

    def substitute(self, values: dict[sp.Symbol, sp.Expr]) -> "Space":
        for size in self.sizes & values.keys():
            if values[size].is_integer is False:
                raise DataError(
                    say(
                        "{size} counts values, and cannot be {value}. Give a whole number.",
                        size=size,
                        value=values[size],
                    )
                )
        sizes = frozenset(symbols_in(size.xreplace(values) for size in self.sizes))
        known = region(*(form.xreplace(values) for form in self.known))
        if not polyhedra.is_feasible(known):
            raise DataError(
                say(
                    "This law needs {condition}. Give other values.",
                    condition=polyhedra.as_condition(self.known),
                )
            )
        view = tuple(size_limits.substitute(part, values) for part in self.view)
        return Lattice(
            self.variables, tuple(piece.at(values) for piece in self.pieces), view, sizes, known
        ).settled()

    def as_lattice(self) -> "Lattice":
        return self

    def settled(self) -> "Space":
        """A table, if the points are few enough to list."""
        extents = self._extents()
        if math.prod(high - low + 1 for low, high in extents) > _MOST_POINTS_LISTED:
            return self
        return Finite.collect(
            self._listed(product(*(range(int(low), int(high) + 1) for low, high in extents)))
        )

    @cached_property
    def sample(self) -> list[tuple[Point, sp.Expr]]:
        """The first few points, on which a claim about the formula can be tried, and their probabilities."""
        return list(self._listed(self._corner()))

    @cached_property
    def sample_points(self) -> list[Point]:
        """The same points, sooner."""
        places = (dict(zip(self.variables, map(sp.Integer, point), strict=True)) for point in self._corner())
        return [
            tuple(size_limits.substitute(part, place) for part in self.view)
            for place in places
            if any(polyhedra.is_feasible(piece.region_at(place) | self.known) for piece in self.pieces)
        ]

    def _corner(self) -> Iterable[tuple[int, ...]]:
        firsts = [
            low if low > -math.inf else min(high - _SAMPLE_SIDE + 1, -2) for low, high in self._extents()
        ]
        return product(*(range(int(first), int(first) + _SAMPLE_SIDE) for first in firsts))

    def _extents(self) -> list[tuple[float, float]]:
        bounds = [piece.region | self.known for piece in self.pieces]
        spans = [[polyhedra.extent(each, variable) for each in bounds] for variable in self.variables]
        return [(min(low for low, _ in span), max(high for _, high in span)) for span in spans]

    def _listed(self, points: Iterable[tuple[int, ...]]) -> Iterable[tuple[Point, sp.Expr]]:
        for point in points:
            values = dict(zip(self.variables, map(sp.Integer, point), strict=True))
            if pieces := polyhedra.gather(
                (piece.at(values) for piece in self.pieces), self.integers, self.known
            ):
                yield (
                    tuple(size_limits.substitute(part, values) for part in self.view),
                    self._assemble(pieces),
                )

    def express(self, function: Function) -> sp.Basic:
        """The function as a formula in the variables."""
        places = tuple(sp.Dummy(integer=self.is_whole or None, real=True) for _ in self.view)
        formula = numeric(function(*places))
        for point in self.sample_points:
            direct = numeric(_defined(function(*point), point))
            gap = direct - size_limits.substitute(formula, dict(zip(places, point, strict=True)))
            if gap.is_number and gap.is_zero is False:
                raise DataError(
                    say("The function acts otherwise on symbols. Write a == b as sympy.Eq(a, b).")
                )
        return formula.xreplace(dict(zip(places, self.view, strict=True)))

    def weighted(self, weight: sp.Basic) -> list[Piece]:
        """The pieces times a formula, cut wherever that formula changes."""
        cases = numeric(weight).replace(sp.Abs, lambda part: sp.Piecewise((part, part >= 0), (-part, True)))
        cases = cases.replace(
            lambda part: isinstance(part, sp.Max | sp.Min), lambda part: part.rewrite(sp.Piecewise)
        )
        cases = cases.replace(
            _is_quadratic_test, lambda test: test.as_set().as_relational(*test.free_symbols)
        )
        for parity in cases.atoms(sp.Mod):
            if parity.args[1] == 2 and parity.args[0].is_integer:
                even, odd = (cases.xreplace({parity: sp.Integer(rest)}) for rest in (0, 1))
                cases = (even + odd) / 2 + (even - odd) / 2 * (-1) ** parity.args[0]
        tests = cases.atoms(sp.core.relational.Relational)
        size_limits.require_at_most(len(tests), 3 * size_limits.MOST_TESTS, say("comparisons in a function"))
        return [
            part
            for piece in self.pieces
            for part in polyhedra.split(piece * Piece(cases), self.integers, self.known)
        ]

    @cached_property
    def _sums(self) -> dict[sp.Basic, list[Piece]]:
        return {}

    def _summed(self, weight: sp.Basic) -> list[Piece]:
        if weight not in self._sums:
            totals = (
                total for piece in self.weighted(weight) for total in self._total(piece, self.variables)
            )
            self._sums[weight] = polyhedra.gather(totals, self.integers, self.known)
        return self._sums[weight]

    def _total(self, piece: Piece, variables: tuple[sp.Symbol, ...]) -> Iterable[Piece]:
        if not variables:
            yield piece
            return
        inner = max(reversed(variables), key=lambda variable: polyhedra.has_unit_steps(piece, variable))
        for part in polyhedra.sum_out(piece, inner, self.integers, self.known):
            yield from self._total(part, tuple(variable for variable in variables if variable != inner))

    @cached_property
    def _small(self) -> set[sp.Expr]:
        """Ratios that are below 1, or else the law would have no total."""
        totals = (total for piece in self.pieces for total in self._total(piece, self.variables))
        return {sp.expand(sign * ratio) for total in totals for ratio in total.ratios for sign in (1, -1)}

    def _converges(self, ratio: sp.Expr) -> bool:
        constant, rest = sp.factor(ratio).as_coeff_Mul()
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
        return (
            ratio.is_number
            or ratio.expand() in self._small
            or (
                abs(constant) <= 1
                and all(base in self._small and count.is_positive for base, count in powers)
            )
        )

    def _assemble(self, pieces: list[Piece]) -> sp.Expr:
        joined = polyhedra.join(pieces, self.integers, self.known)
        cases = [(piece.term, polyhedra.as_condition(piece.region)) for piece in joined]
        overlaps = (first.region | second.region | self.known for first, second in combinations(joined, 2))
        groups = [[case] for case in cases] if any(map(polyhedra.is_feasible, overlaps)) else [cases]
        provisos = (
            abs(ratio) < 1 for piece in pieces for ratio in piece.ratios if not self._converges(ratio)
        )
        return sp.Piecewise((sp.Add(*(sp.Piecewise(*each, (0, True)) for each in groups)), sp.And(*provisos)))


def _is_quadratic_test(part: sp.Basic) -> bool:
    if not part.is_Relational or len(part.free_symbols) != 1 or not part.has(sp.Dummy):
        return False
    gap = part.lhs - part.rhs
    return bool(gap.is_polynomial()) and sp.degree(gap, *gap.free_symbols) == 2


Space = Finite | Lattice
