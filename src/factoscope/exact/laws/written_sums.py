"""The sum behind a probability or an expectation, written out before it is taken."""

from collections.abc import Sequence

import sympy as sp

from factoscope.exact.exact_values import Outcome
from factoscope.exact.laws import polyhedra
from factoscope.exact.laws.polyhedra import Piece
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Space
from factoscope.exact.laws.user_functions import Function, numeric
from factoscope.exact.solutions.notation import Formula, Shown, bracketed, is_short, joined, products
from factoscope.exact.syntax.vocabulary import Level, Operator, Variable

_MOST_CELLS_NAMED = 6
_MOST_TERMS_SHOWN = 40


def chance(event: sp.Basic, given: sp.Basic = sp.true) -> Operator:
    return Operator.of("P", [event], given)


def equal(variables: Sequence[sp.Basic], values: Sequence[Outcome]) -> sp.Basic:
    """The event that the variables take these values."""
    spelled = (Level(value) if isinstance(value, str) else value for value in values)
    return sp.And(*(sp.Eq(*pair, evaluate=False) for pair in zip(variables, spelled, strict=True)))


def letters(space: Space, variables: Sequence[sp.Basic], used: Sequence[sp.Symbol] = ()) -> list[sp.Symbol]:
    """A symbol for the value of each variable, which no parameter goes by: x for X, if that is free."""
    taken = {symbol.name for symbol in (*space.parameters, *used)}
    taken |= {symbol.name for variable in variables for symbol in variable.free_symbols}
    is_whole = not isinstance(space, Lattice) or space.is_whole
    found = []
    for variable in variables:
        own = [variable.name.lower()] if isinstance(variable, Variable) else []
        name = next(name for name in (*own, *"kjistuvw", f"k_{len(taken)}") if name not in taken)
        taken.add(name)
        found.append(sp.Symbol(name, integer=is_whole or None))
    return found


def written_sum(
    space: Space, variables: Sequence[sp.Basic], function: Function, is_event: bool
) -> list[Shown]:
    """The stages between a question and its value, each equal to both."""
    if isinstance(space, Lattice):
        return _over_regions(space, variables, space.express(function))
    return _over_cells(space, variables, function, is_event)


def _over_cells(
    space: Finite, variables: Sequence[sp.Basic], function: Function, is_event: bool
) -> list[Shown]:
    terms = [(point, numeric(function(*point)), mass) for point, mass in space.possible]
    terms = [term for term in terms if term[1] != 0]
    is_plain = is_event and all(value == 1 for _, value, _ in terms)
    if any(mass.is_Rational and not is_short(mass) for _, _, mass in terms):
        named = [[*[value] * (not is_plain), chance(equal(variables, point))] for point, value, _ in terms]
        return [_abridged(named, _MOST_CELLS_NAMED)]
    if is_plain and len(terms) > _MOST_CELLS_NAMED and len({mass for _, _, mass in terms}) == 1:
        return [products([[sp.Integer(len(terms)), terms[0][2]]])]
    if is_plain and len(terms) <= _MOST_TERMS_SHOWN:
        cells = joined(" + ", (chance(equal(variables, point)) for point, _, _ in terms))
        masses = joined(" + ", (bracketed(mass) if terms[1:] else mass for _, _, mass in terms))
        return [cells, masses] if len(terms) <= _MOST_CELLS_NAMED else [masses]
    by_value = Finite.collect(((value,), mass) for _, value, mass in terms)
    pairs = [(value, by_value.masses[value,]) for taken in by_value.values for value in taken]
    return [_abridged(pairs, _MOST_TERMS_SHOWN)]


def _abridged(terms: Sequence[Sequence[sp.Expr]], most: int) -> Formula:
    if len(terms) <= most:
        return products(terms)
    return Formula("{} + … + {}", products(terms[:3]), products(terms[-1:]))


def _over_regions(space: Lattice, variables: Sequence[sp.Basic], weight: sp.Basic) -> list[Shown]:
    named = dict(zip(space.view, variables, strict=True))
    own = [named.get(variable, sp.S.One) for variable in space.variables]
    indices = dict(
        zip(
            space.variables,
            letters(space, own, list(weight.free_symbols - set(space.variables))),
            strict=True,
        )
    )
    pieces = space.weighted(weight)
    if len(pieces) > _MOST_CELLS_NAMED:
        return []
    return [joined(" + ", (_nested(piece.at(indices), list(indices.values()), space) for piece in pieces))]


def _nested(piece: Piece, indices: Sequence[sp.Symbol], space: Lattice) -> Shown:
    """One sign for each index that takes more than one value. A sum that ends before it starts is 0."""
    term, bounds = piece.term, piece.region
    signs: list[sp.Tuple] = []
    for index in reversed(indices):
        outer = polyhedra.project(bounds, index)
        lower, upper = polyhedra.ends(polyhedra.essential(bounds - outer, outer | space.known), index)
        if len(lower) == 1 and lower == upper and polyhedra.has_unit_steps(Piece(term, bounds), index):
            term = term.xreplace({index: lower[0]})
            signs = [sign.xreplace({index: lower[0]}) for sign in signs]
        else:
            low = sp.Max(-sp.oo, *(_rounded(end, sp.ceiling) for end in lower))
            signs.append(sp.Tuple(index, low, sp.Min(sp.oo, *(_rounded(end, sp.floor) for end in upper))))
        bounds = outer
    # SymPy would spread a Piecewise over the sum.
    total = sp.Sum(sp.UnevaluatedExpr(term) if term.has(sp.Piecewise) else term, *signs) if signs else term
    condition = polyhedra.as_condition(polyhedra.essential(bounds, space.known))
    return sp.Piecewise((total, condition), (0, True))


def _rounded(end: sp.Expr, rounding: type[sp.Function]) -> sp.Expr:
    return end if all(number.is_Integer for number in end.atoms(sp.Rational)) else rounding(end)
