"""From what an exercise gives to a law that is known to be one."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from numbers import Integral
from typing import TypeAlias

import sympy as sp

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import UNDEFINED, Number, Outcome, exact, expression, outcomes, symbols_in
from factoscope.exact.laws import polyhedra
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.polyhedra import Piece, region
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Point, Space, require_whole
from factoscope.exact.laws.user_functions import Function, Quantity, as_formula, as_function, numeric
from factoscope.exact.syntax.expression_parser import Integers
from factoscope.exact.syntax.vocabulary import Variable, Vocabulary, name_key
from factoscope.messages import say

Symbols = Collection[sp.Symbol]
Support: TypeAlias = str | Integers | Iterable[Number] | sp.Set


@dataclass(frozen=True)
class Constant:
    """A normalising constant: `total`, the sum of the probabilities, is 1 when `symbol` is `value`."""

    symbol: sp.Symbol
    total: sp.Expr
    value: sp.Expr


_NAMED_SUPPORTS = {sp.S.Naturals0: Integers(0), sp.S.Naturals: Integers(1), sp.S.Integers: Integers(-sp.oo)}


def _interval(support: Support) -> Integers | None:
    if isinstance(support, str):
        low, dots, high = support.partition("..")
        if not dots:
            raise DataError(
                say("Cannot read the support {support!r}. Write it as in '1..n' or '0..oo'.", support=support)
            )
        return Integers(low, high.strip() or sp.oo)
    if isinstance(support, range | sp.Range) and support.step == 1:
        return Integers(support.start, support.stop - 1)
    if isinstance(support, tuple) and len(support) == 2:
        return _between(*support)
    if isinstance(support, sp.Set):
        return _NAMED_SUPPORTS.get(support)
    return support if isinstance(support, Integers) else None


def _between(low: Number, high: Number) -> Integers | None:
    """A pair holds two ends if one is a symbol or infinite, and two values if no whole number is between."""
    if symbols_in((low, high)) or low == -math.inf or high == math.inf:
        return Integers(low, high)
    if isinstance(low, Integral) and isinstance(high, Integral) and int(high) - int(low) > 1:
        raise DataError(
            say("{value} can be two values or two ends. Write a list, or Integers{value}.", value=(low, high))
        )
    return None


def _end(value: Number, symbols: Iterable[sp.Symbol]) -> sp.Expr:
    if isinstance(value, float) and math.isinf(value):
        return sp.oo if value > 0 else -sp.oo
    end = expression(value, symbols)
    whole = {symbol: sp.Dummy(integer=True) for symbol in end.free_symbols}
    if end not in (sp.oo, -sp.oo) and not (
        end.xreplace(whole).is_integer and polyhedra.is_linear(end, whole)
    ):
        raise DataError(
            say("A support ends at a whole number, or at a size such as 2n + 1, not at {end}.", end=end)
        )
    return end


def from_formula(formula: Quantity, supports: Sequence[Support], names: Sequence[str]) -> Space:
    """The masses that a user's formula gives on the supports."""
    intervals = [interval for interval in map(_interval, supports) if interval]
    symbols = symbols_in([formula, *(end for interval in intervals for end in (interval.low, interval.high))])
    variables = [Variable(name) for name in names]
    vocabulary = Vocabulary.of([*variables, *symbols])
    space = on_supports(as_function(formula, variables, vocabulary), supports, names, symbols)
    if isinstance(formula, str | sp.Basic) and not as_formula(formula, vocabulary).has(Variable):
        # One symbol may be the normalising constant. More were meant as the variables.
        unknown = space.parameters - (space.sizes if isinstance(space, Lattice) else set())
        if len(unknown) > 1:
            raise DataError(
                say(
                    "{formula} names no variable. Write it in {lower}.",
                    formula=formula,
                    lower=" and ".join(names).lower(),
                )
            )
    return space


def on_supports(
    mass: Function, supports: Sequence[Support], names: Sequence[str], symbols: Symbols = ()
) -> Space:
    """The second support may depend on the first variable."""
    if any(map(_interval, supports)):
        return _on_ground(mass, _ground(supports, names, symbols))
    values = [outcomes(support, name) for support, name in zip(supports, names, strict=True)]
    size_limits.require_at_most(math.prod(map(len, values)), size_limits.MOST_CELLS, say("cells"))
    return _on_points(mass, product(*values), values)


def on_region(mass: sp.Expr, support: sp.Basic, variables: Sequence[Variable]) -> Space:
    """The masses of a formula, at the whole numbers for which an event holds."""
    if any(isinstance(test, sp.Eq) and test.rhs.is_integer is False for test in support.atoms(sp.Rel)):
        raise DataError(say("A formula is on whole numbers. For other values, give a table."))
    places = {variable: sp.Dummy(variable.name.lower(), integer=True) for variable in variables}
    whole, sizes = tuple(places.values()), frozenset(support.free_symbols - set(variables))
    everywhere = Lattice(whole, (Piece(sp.S.One),), whole, sizes)
    ground = _of_pieces(whole, everywhere.weighted(support.xreplace(places)))
    return _on_ground(
        lambda *point: size_limits.substitute(mass, dict(zip(variables, point, strict=True))), ground
    )


def _on_ground(mass: Function, ground: Lattice) -> Space:
    if isinstance(table := ground.settled(), Lattice):
        return replace(ground, pieces=tuple(ground.weighted(ground.express(mass))))
    return _on_points(mass, table.masses)


def _on_points(mass: Function, points: Iterable[Point], values: Sequence[list[Outcome]] = ()) -> Finite:
    return Finite.collect(((point, exact(mass(*point), f"At {point}")) for point in points), values)


def _ground(supports: Sequence[Support], names: Sequence[str], symbols: Symbols) -> Lattice:
    """A mass of 1 at each point of the supports."""
    variables = tuple(sp.Dummy(name.lower(), integer=True) for name in names)
    pieces = [Piece(sp.S.One)]
    for variable, support in zip(variables, supports, strict=True):
        interval = _interval(support)
        spans = (
            [interval] if interval else [Integers(value, value) for value in outcomes(support, variable.name)]
        )
        size_limits.require_at_most(
            len(spans), size_limits.MOST_SYMBOLIC_CELLS, say("values beside a formula")
        )
        bounds = [_bounds(variable, span, variables[0], symbols) for span in spans]
        pieces = [piece * Piece(sp.S.One, each) for piece in pieces for each in bounds]
    return _of_pieces(variables, [piece for piece in pieces if polyhedra.is_feasible(piece.region)])


def _of_pieces(variables: tuple[sp.Symbol, ...], pieces: list[Piece]) -> Lattice:
    if not pieces:
        raise DataError(say("The support is empty. Give its lower end first."))
    sizes = frozenset(symbols_in(form for piece in pieces for form in piece.region)) - set(variables)
    # Sizes are taken to be such that there is something to draw.
    known = reduce(polyhedra.project, variables, pieces[0].region) if len(pieces) == 1 else region()
    return Lattice(variables, tuple(pieces), variables, sizes, known)


def _bounds(variable: sp.Symbol, span: Integers, first: sp.Symbol, symbols: Symbols) -> polyhedra.Region:
    low, high = (_end(end, symbols) for end in (span.low, span.high))
    if variable != first:
        named = (end.free_symbols for end in (low, high))
        same = {
            each: first
            for own in named
            for each in own
            if name_key(each.name).lower() == name_key(first.name)
        }
        low, high = low.xreplace(same), high.xreplace(same)
    if low == sp.oo or high == -sp.oo:
        return region(sp.S.NegativeOne)
    return region(*(form for form in (variable - low, high - variable) if not form.has(*UNDEFINED)))


def compound(first: Space, conditional: Callable[..., Space]) -> Space:
    """The joint law of some variables and of one more, whose law depends on their values."""
    count = len(first.values if isinstance(first, Finite) else first.view)
    variables = tuple(sp.Dummy("x" if at < count else "y", integer=True) for at in range(count + 1))
    earlier, last = variables[:-1], variables[-1:]
    if isinstance(first, Finite):
        seconds, cells = [], 0
        for point, _ in first.possible:
            seconds.append(conditional(*point))
            cells += len(seconds[-1].masses) if isinstance(seconds[-1], Finite) else 1
            size_limits.require_at_most(cells, size_limits.MOST_CELLS, say("cells"))
        tables = [second for second in seconds if isinstance(second, Finite)]
        if len(tables) == len(seconds):
            return Finite.collect(
                ((*head, *tail), mass * chance)
                for (head, mass), table in zip(first.possible, tables, strict=True)
                for tail, chance in table.masses.items()
            )
        listed = first.as_lattice()
        heads = [piece.at(dict(zip(listed.variables, earlier, strict=True))) for piece in listed.pieces]
        pairs = [([head], second.as_lattice()) for head, second in zip(heads, seconds, strict=True)]
    else:
        general = conditional(*earlier)
        for point in first.sample_points[:3]:
            _require_same(conditional(*point), general.substitute(dict(zip(earlier, point, strict=True))))
        pairs = [(_pieces_in(first, earlier), general.as_lattice())]
    lattices = [first.as_lattice(), *(second for _, second in pairs)]
    pieces = (
        head * tail for heads, second in pairs for head in heads for tail in _pieces_in(second, last, earlier)
    )
    sizes = frozenset().union(*(lattice.sizes for lattice in lattices)) - set(earlier)
    known = frozenset(form for lattice in lattices for form in lattice.known if not form.has(*earlier))
    for heads, second in pairs:
        needs = (form for form in second.known if form.has(*earlier))
        if any(
            polyhedra.is_feasible(head.region | known | region(-form - 1)) for form in needs for head in heads
        ):
            raise DataError(say("The conditional law sometimes has no value to take. Check its support."))
    return Lattice(variables, tuple(pieces), variables, sizes, known).settled()


def _require_same(direct: Space, general: Space) -> None:
    """`x == 1` is plainly false for a symbol x, which would silently skip a case."""
    for point, mass in direct.sample:
        if tidy(general.mass(point) - mass) != 0:
            raise DataError(
                say("The conditional law acts otherwise on a symbol. Write cases with sympy.Piecewise.")
            )


def _pieces_in(lattice: Lattice, point: Point, others: Point = ()) -> list[Piece]:
    require_whole(lattice.is_whole)
    return replace(lattice, sizes=lattice.sizes | {*point, *others}).pieces_at(point)


def negative_mass(space: Space) -> tuple[Point, sp.Expr] | None:
    """A point whose probability is surely impossible. Of a formula, only the first points are tried."""
    return next(((at, mass) for at, mass in space.sample if mass.is_negative or mass in UNDEFINED), None)


def require_no_negative(space: Space) -> Space:
    if found := negative_mass(space):
        point = ", ".join(map(str, found[0]))
        raise DataError(
            say(
                "The probability at ({point}) is {found}. Probabilities lie between 0 and 1.",
                point=point,
                found=found[1],
            )
        )
    return space


def validated(space: Space, solve_for: str | sp.Symbol | None = None) -> tuple[Space, Constant | None]:
    """Refuse what is no law, after finding its normalising constant if there is one."""
    constant = _solve(space, str(solve_for)) if solve_for is not None else None
    if constant:
        return space.substitute({constant.symbol: constant.value}), constant
    total = require_no_negative(space).expect(lambda *_: sp.S.One)
    if total.has(sp.Sum):
        _check_open_sum(total, space)
    elif total != 1 and not (total.is_number and total.equals(1)):
        advice = (
            say("To find a constant, name it in solve_for (--solve-for).")
            if total.free_symbols
            else say(
                "Check the cells, write 1/3 as a fraction, or give them as counts (from_counts, --counts)."
            )
        )
        raise DataError(
            say("The probabilities sum to {total}, not to 1. {advice}", total=total, advice=advice)
        )
    return space, None


def _check_open_sum(total: sp.Expr, space: Space) -> None:
    """A sum with no closed form can still be shown wrong, at one size."""
    if isinstance(space, Lattice) and not total.has(sp.oo):
        trial = {size: sp.Integer(7 + rank) for rank, size in enumerate(sp.ordered(space.sizes))}
        value = total.xreplace(trial).doit() if trial else total
        if (
            all(form.xreplace(trial) >= 0 for form in space.known)
            and not value.has(sp.Sum)
            and tidy(value) != 1
        ):
            raise DataError(
                say(
                    "The probabilities sum to {total}, not to 1: it is {value} at {trial}.",
                    total=total,
                    value=tidy(value),
                    trial=trial,
                )
            )
    warn([say("The probabilities could not be shown to sum to 1: their sum is {total}.", total=str(total))])


def real_solutions(equation: sp.Expr, unknown: sp.Symbol) -> list[sp.Expr] | None:
    """The values that make a rational function 0, or None where they cannot all be found."""
    numerator = sp.fraction(sp.together(equation))[0]
    if not numerator.is_polynomial(unknown):
        return None
    polynomial = sp.Poly(numerator, unknown)
    if polynomial.degree() == 1:
        roots = [-polynomial.TC() / polynomial.LC()]
    elif polynomial.domain.is_ZZ or polynomial.domain.is_QQ:
        roots = polynomial.sqf_part().real_roots()
    elif polynomial.degree() <= 2:
        roots = list(sp.roots(polynomial))
    else:
        return None
    return [tidy(root) for root in roots if sp.Eq(unknown, root) != sp.false and root.is_real is not False]


def is_admissible(space: Space, values: dict[sp.Symbol, sp.Expr]) -> bool:
    results = (size_limits.substitute(numeric(mass), values) for _, mass in space.sample)
    return not any(result.is_negative or result.has(sp.nan, sp.zoo) for result in results)


def _solve(space: Space, name: str) -> Constant:
    unknown = next((symbol for symbol in space.parameters if symbol.name == name), None)
    if unknown is None:
        raise DataError(
            say("The probabilities hold no symbol {name!r}. Name the constant that they hold.", name=name)
        )
    total = space.expect(lambda *_: sp.S.One)
    if total.has(*UNDEFINED) and not total.has(sp.Sum):
        raise DataError(
            say("The probabilities have an infinite sum, whatever {name} is. Check the formula.", name=name)
        )
    if not total.has(unknown):
        raise DataError(
            say(
                "The probabilities sum to {total}, whatever {name} is. There is nothing to solve.",
                total=total,
                name=name,
            )
        )
    roots = real_solutions(total - 1, unknown)
    if roots is None:
        raise DataError(say("Cannot solve {total} = 1 for {name}. Give its value.", total=total, name=name))
    fitting = [root for root in roots if is_admissible(space, {unknown: root})]
    if len(fitting) != 1:
        found = " and ".join(f"{name} = {root}" for root in fitting) or f"no value of {name}"
        raise DataError(
            say(
                "The probabilities sum to {total}, and are a law for {found}. Check them, or give {name}.",
                total=total,
                found=found,
                name=name,
            )
        )
    return Constant(unknown, total, fitting[0])
