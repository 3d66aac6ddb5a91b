"""Sums over the integer points of regions bounded by linear inequalities, with symbolic sizes."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import sympy as sp

from factoscope.exact import size_limits
from factoscope.exact.laws.closed_sums import close, tidy, unevaluated

# Linear forms with whole coefficients, each of which is 0 or more throughout the region.
Region = frozenset[sp.Expr]


@dataclass(frozen=True)
class Piece:
    """A term on a region, and 0 elsewhere. It stands provided that each of `ratios` is within (−1, 1)."""

    term: sp.Expr
    region: Region = frozenset()
    ratios: frozenset[sp.Expr] = frozenset()

    def __mul__(self, other: "Piece") -> "Piece":
        return Piece(self.term * other.term, self.region | other.region, self.ratios | other.ratios)

    def region_at(self, values: dict[sp.Symbol, sp.Expr]) -> Region:
        return region(*(form.xreplace(values) for form in self.region))

    def at(self, values: dict[sp.Symbol, sp.Expr]) -> "Piece":
        bounds = self.region_at(values)
        term = size_limits.substitute(self.term, values) if is_feasible(bounds) else sp.S.Zero
        return Piece(term, bounds, self.ratios)


def region(*forms: sp.Expr) -> Region:
    """Where all the forms are 0 or more."""
    return frozenset(form for form in map(_lowest_terms, forms) if not (form.is_number and form >= 0))


@lru_cache(maxsize=4096)
def _lowest_terms(form: sp.Expr) -> sp.Expr:
    if form.is_number:
        return form
    constant, linear = form.expand().as_independent(*form.free_symbols, as_Add=True)
    content, primitive = linear.primitive()
    return primitive + sp.floor(constant / content)


def is_linear(form: sp.Expr, integers: Collection[sp.Symbol]) -> bool:
    terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(form.expand()))
    return all(term.is_number or (term.is_Symbol and (term in integers or term.is_integer)) for term in terms)


def project(bounds: Region, variable: sp.Symbol) -> Region:
    """What a region asks of its other symbols (Fourier and Motzkin)."""
    lower = [form for form in bounds if form.coeff(variable) > 0]
    upper = [form for form in bounds if form.coeff(variable) < 0]
    pairs = (high * low.coeff(variable) - low * high.coeff(variable) for low, high in product(lower, upper))
    return bounds.difference(lower, upper) | region(*pairs)


@lru_cache(maxsize=4096)
def is_feasible(bounds: Region) -> bool:
    """False only if the region is surely empty."""
    if any(form.is_negative for form in bounds):
        return False
    symbols = {symbol for form in bounds for symbol in form.free_symbols}
    if not symbols:
        return True
    symbol = min(symbols, key=sp.default_sort_key)
    declared = region(symbol - int(bool(symbol.is_positive))) if symbol.is_nonnegative else frozenset()
    return is_feasible(project(bounds | declared, symbol))


def essential(bounds: Region, known: Region) -> Region:
    """The inequalities that neither the others nor the `known` ones imply."""
    for form in sp.ordered(bounds):
        if not is_feasible((bounds - {form}) | known | region(-form - 1)):
            bounds -= {form}
    return bounds


def extent(bounds: Region, variable: sp.Symbol) -> tuple[float, float]:
    """Numbers between which a variable stays."""
    for symbol in {symbol for form in bounds for symbol in form.free_symbols} - {variable}:
        bounds = project(bounds, symbol)
    lower, upper = ends(bounds, variable)
    return max(map(int, lower), default=-math.inf), min(map(int, upper), default=math.inf)


def as_condition(bounds: Region) -> sp.Basic:
    relations = []
    for form in bounds:
        terms = sp.Add.make_args(form)
        left = sp.Add(*(term for term in terms if not term.could_extract_minus_sign()))
        relations.append((sp.Eq if -form in bounds else sp.Ge)(left, left - form).canonical)
    return sp.And(*relations)


def split(piece: Piece, integers: frozenset[sp.Symbol], known: Region) -> Iterator[Piece]:
    """Turn the linear comparisons in a term into regions."""
    if piece.term == 0 or not is_feasible(piece.region | known):
        return
    relations = piece.term.atoms(sp.core.relational.Relational)
    linear = [
        relation for relation in sp.ordered(relations) if is_linear(relation.lhs - relation.rhs, integers)
    ]
    if not linear:
        yield piece
        return
    for holds, bounds in _sides(linear[0]):
        term = piece.term.xreplace({linear[0]: sp.true if holds else sp.false})
        yield from split(Piece(term, piece.region | bounds, piece.ratios), integers, known)


def _sides(relation: sp.Basic) -> list[tuple[bool, Region]]:
    def outside(form: sp.Expr) -> Region:
        return region(-_lowest_terms(form) - 1)

    if isinstance(relation, sp.Eq | sp.Ne):
        gap, equal = relation.lhs - relation.rhs, isinstance(relation, sp.Eq)
        return [(equal, region(gap, -gap)), (not equal, outside(gap)), (not equal, outside(-gap))]
    strict = isinstance(relation, sp.Lt | sp.Gt)
    gap = relation.lts - relation.gts if strict else relation.gts - relation.lts
    return [(not strict, region(gap)), (strict, outside(gap))]


def ends(bounds: Region, variable: sp.Symbol) -> tuple[list[sp.Expr], list[sp.Expr]]:
    slopes = [(form.coeff(variable), form) for form in sp.ordered(bounds) if form.has(variable)]
    return (
        [variable - form / slope for slope, form in slopes if slope > 0],
        [variable - form / slope for slope, form in slopes if slope < 0],
    )


def has_unit_steps(piece: Piece, variable: sp.Symbol) -> bool:
    return all(abs(form.coeff(variable)) <= 1 for form in piece.region)


def sum_out(
    piece: Piece, variable: sp.Symbol, integers: frozenset[sp.Symbol], known: Region
) -> Iterator[Piece]:
    """Sum a piece over a variable, with one case for each pair of ends that can bind."""
    outer = project(piece.region, variable)
    if not is_feasible(outer | known):
        return
    inner = essential(piece.region - outer, outer | known)
    lower, upper = ends(inner, variable)
    if not lower:
        positive, negative = (piece * Piece(sp.S.One, region(form)) for form in (variable, -variable - 1))
        mirrored = (piece if upper else negative).at({variable: -variable})
        for half in [mirrored] if upper else [positive, mirrored]:
            yield from sum_out(half, variable, integers, known)
    elif not has_unit_steps(replace(piece, region=inner), variable):
        low = sp.Max(*map(sp.ceiling, lower))
        high = sp.Max(low - 1, sp.Min(*map(sp.floor, upper)))
        yield Piece(unevaluated(piece.term, variable, low, high), outer, piece.ratios)
    else:
        term = piece.term if lower == upper else tidy(piece.term, integers)
        for (low, binds_below), (high, binds_above) in product(_binding(lower, 1), _binding(upper, -1)):
            bounds = outer | binds_below | binds_above
            if is_feasible(bounds | known):
                closed = close(term, variable, low, high, not is_feasible(bounds | known | region(-low)))
                if any(ratio.has(sp.Dummy) for ratio in closed.ratios):
                    # Convergence would hang on a variable that is still to be summed.
                    yield Piece(unevaluated(term, variable, low, high), bounds, piece.ratios)
                else:
                    yield Piece(closed.value, bounds, piece.ratios | closed.ratios)


def _binding(candidates: list[sp.Expr], sign: int) -> list[tuple[sp.Expr, Region]]:
    """Each end, with the region in which it is the tightest; a tie goes to the first."""
    cases = [
        (end, region(*(sign * (end - other) - int(before < rank) for before, other in enumerate(candidates))))
        for rank, end in enumerate(candidates)
    ]
    return cases or [(sp.oo, frozenset())]


def gather(pieces: Iterable[Piece], integers: frozenset[sp.Symbol], known: Region) -> list[Piece]:
    """Add up the pieces that share a region, and drop those that vanish."""
    groups: dict[Region, list[Piece]] = {}
    for piece in pieces:
        if piece.term != 0 and is_feasible(piece.region | known):
            groups.setdefault(essential(piece.region, known), []).append(piece)
    sums = (
        Piece(
            tidy(sp.Add(*(piece.term for piece in group)), integers),
            bounds,
            frozenset().union(*(piece.ratios for piece in group)),
        )
        for bounds, group in groups.items()
    )
    return [piece for piece in sums if piece.term != 0]


def join(pieces: list[Piece], integers: frozenset[sp.Symbol], known: Region) -> list[Piece]:
    """Fewer cases: (n − 1)/2 "if n ≥ 2" holds at n = 1 too, so it needs no condition."""
    taken = {piece.region for piece in pieces}
    for rank, piece in enumerate(pieces):
        for form in sp.ordered(piece.region):
            wider = essential(piece.region - {form} | region(form + 1), known)
            helps = len(wider) < len(piece.region) or wider in taken - {piece.region}
            if helps and _vanishes(piece.term, form + 1, wider | known, integers):
                widened = [*pieces[:rank], replace(piece, region=wider), *pieces[rank + 1 :]]
                return join(gather(widened, integers, known), integers, known)
    return pieces


def _vanishes(term: sp.Expr, edge: sp.Expr, bounds: Region, integers: frozenset[sp.Symbol]) -> bool:
    """Whether a term surely has a value, and that is 0, wherever the linear form `edge` is 0."""
    symbol = next((each for each in sp.ordered(edge.free_symbols) if abs(edge.coeff(each)) == 1), None)
    if symbol is None or term.has(sp.Sum):
        return False
    if len(term.free_symbols | edge.free_symbols) > 1:
        poles = [power.base for power in term.atoms(sp.Pow) if power.exp.is_negative]
        if not term.is_rational_function() or any(
            not is_linear(pole, integers) or is_feasible(bounds | region(pole, -pole)) for pole in poles
        ):
            return False
    return bool(size_limits.substitute(term, {symbol: symbol - edge / edge.coeff(symbol)}).expand() == 0)
