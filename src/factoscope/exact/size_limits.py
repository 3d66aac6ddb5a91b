"""How large exact arithmetic may grow, and operations that refuse before they pass that."""

import math
from collections.abc import Callable, Iterable, Mapping

import sympy as sp

from factoscope.errors import DataError
from factoscope.messages import say

MOST_CHARACTERS = 300
MOST_NESTING = 20
MOST_ARGUMENTS = 10
MOST_DIGITS = 2_000
MOST_ROUNDED_DIGITS = 50
MOST_ROOT_DIGITS = 200
MOST_EXPONENT = 10_000
MOST_FACTORIAL = 800
MOST_DEGREE = 200
MOST_TERMS = 500
MOST_CELLS = 10_000
MOST_SYMBOLIC_CELLS = 400
MOST_TESTS = 8
MOST_STATEMENTS = 20
MOST_DRAWS = 100
MOST_SYMBOLIC_DRAWS = 12
MOST_ROWS = 100
MOST_COLUMNS = 10
MOST_POINTS = 30
MOST_ROUNDS = 30
MOST_RADICAL_COLUMNS = 5
MOST_CELL_RADICALS = 3
MOST_TABLE_DIGITS = 40


def require_at_most(size: float | sp.Expr, limit: int, what: str) -> None:
    """Refuse a size beyond its limit."""
    if size > limit:
        raise DataError(
            say(
                "Exact arithmetic takes at most {limit:,} {what}. Give something smaller.",
                limit=limit,
                what=what,
            )
        )


def _largest(value: sp.Basic) -> int:
    return max((max(abs(number.p), number.q) for number in value.atoms(sp.Rational)), default=1)


def digits(value: sp.Basic) -> float:
    """The decimal logarithm of the largest numerator or denominator in an expression."""
    return math.log10(_largest(value))


def common_denominator(values: Iterable[sp.Basic], most_digits: int) -> int:
    """The least denominator of all the fractions, refused as soon as it is too long."""
    denominator = 1
    for value in values:
        denominator = math.lcm(denominator, *(number.q for number in value.atoms(sp.Rational)))
        require_at_most(math.log10(denominator), most_digits, say("digits in a common denominator"))
    return denominator


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base ** exponent`, if that is small enough to compute and to expand."""
    size = abs(exponent) if exponent.is_Rational else _size(exponent)
    require_at_most(max(size, _largest(exponent) // 100), MOST_EXPONENT, say("as an exponent"))
    # exp(k·log(a)) turns into a ** k as soon as it is built.
    length = max(digits(part) for part in (base, *exponent.atoms(sp.log)))
    require_at_most(length * size, MOST_DIGITS, say("digits in a number"))
    if exponent.is_number and not exponent.is_Integer:
        require_at_most(length, MOST_ROOT_DIGITS, say("digits under a root"))
        if base.is_number and base.is_extended_negative:
            raise DataError(
                say("{base} is negative, and has no real power {exponent}.", base=base, exponent=exponent)
            )
    return checked(base**exponent)


def square_root(value: sp.Expr) -> sp.Expr:
    """A long number stays under its root as it is: looking for square factors in it would take long."""
    return sp.sqrt(value, evaluate=digits(value) <= MOST_ROOT_DIGITS)


def _size(value: sp.Basic) -> sp.Expr:
    """The largest number in an expression, however it is written: e^9 counts for 8,103."""
    parts = sp.preorder_traversal(value)
    sizes = (abs(part.evalf(5)) for part in parts if part.is_number and not part.has(sp.Sum))
    return max((size for size in sizes if size.is_finite), default=sp.S.One)


def factorial(value: sp.Expr) -> sp.Expr:
    require_at_most(max(_largest(value), _size(value)), MOST_FACTORIAL, say("in a factorial"))
    if value.is_number and not value.is_Integer:
        raise DataError(say("A factorial is of a whole number, not of {value}.", value=value))
    return sp.factorial(value)


def binomial(total: sp.Expr, chosen: sp.Expr) -> sp.Expr:
    largest = max(_largest(total), _largest(chosen), _size(total), _size(chosen))
    require_at_most(largest, MOST_EXPONENT, say("in a binomial coefficient"))
    if chosen.is_number and not chosen.is_Integer:
        raise DataError(say("A binomial coefficient chooses a whole number, not {chosen}.", chosen=chosen))
    if not total.is_Integer:
        require_at_most(_size(chosen), MOST_DEGREE if total.is_Atom else MOST_ARGUMENTS, say("as a degree"))
    return sp.binomial(total, chosen)


def rising(start: sp.Expr, count: sp.Expr) -> sp.Expr:
    require_at_most(
        _size(count), MOST_FACTORIAL if start.is_Rational else MOST_DEGREE, say("factors in a product")
    )
    return sp.rf(start, count)


def harmonic(value: sp.Expr, *order: sp.Expr) -> sp.Expr:
    require_at_most(_largest(value), 2 * MOST_DIGITS, say("terms in a harmonic number"))
    return sp.harmonic(value, *order)


def _require_roundable(*values: sp.Expr) -> None:
    if not all(value.is_Rational for value in values):
        largest = max(map(_size, values))
        require_at_most(
            sp.log(largest + 1).evalf(5) / math.log(10), MOST_ROUNDED_DIGITS, say("digits to round")
        )


def floor(value: sp.Expr) -> sp.Expr:
    _require_roundable(value)
    return sp.floor(value)


def remainder(value: sp.Expr, divisor: sp.Expr) -> sp.Expr:
    _require_roundable(value, divisor, value / divisor)
    # SymPy would look for a common divisor of two polynomials.
    return sp.Mod(value, divisor, evaluate=divisor.is_number and (value.is_number or value.is_Atom))


def logarithm(*values: sp.Expr) -> sp.Expr:
    require_at_most(max(map(digits, values)), MOST_ROOT_DIGITS, say("digits in a logarithm"))
    if any(value.is_extended_nonpositive for value in values):
        raise DataError(
            say(
                "A logarithm is of a positive number, not of {name}.",
                name=min(values, key=sp.default_sort_key),
            )
        )
    return sp.log(*values)


def checked(value: sp.Basic) -> sp.Basic:
    """The value itself, unless its numbers are too long or it would expand too far."""
    require_at_most(digits(value), MOST_DIGITS, say("digits in a number"))
    if value.is_Atom:
        return value
    terms, degree = _expanded_size(value)
    require_at_most(degree, MOST_DEGREE, say("as a degree"))
    require_at_most(terms, MOST_TERMS, say("terms in an expanded expression"))
    if value.is_number and not value.has(sp.Sum) and (size := abs(value.evalf(5))).is_positive:
        require_at_most(abs(sp.log(size)) / math.log(10), MOST_DIGITS, say("digits in a number"))
    return value


def _expanded_size(value: sp.Basic) -> tuple[int, int]:
    """Bounds on the number of terms and on the degree, without expanding."""
    if not value.args:
        return 1, int(value.is_Symbol)
    terms, degrees = zip(*map(_expanded_size, value.args), strict=True)
    if value.is_Add:
        return sum(terms), max(degrees)
    if value.is_Mul:
        return math.prod(terms), sum(degrees)
    if value.is_Pow:
        times = max(1, int(abs(value.exp.as_coeff_Add()[0])))
        return max(math.comb(terms[0] + times - 1, times), terms[1]), degrees[0] * times
    return max(terms), max(degrees)


_GUARDED: dict[type, Callable[..., sp.Expr]] = {
    sp.Pow: power,
    sp.exp: lambda exponent: power(sp.E, exponent),
    sp.factorial: factorial,
    sp.binomial: binomial,
    sp.harmonic: harmonic,
    sp.floor: floor,
    sp.rf: rising,
    sp.Mod: remainder,
}


def substitute(expression: sp.Basic, values: Mapping[sp.Symbol, sp.Basic]) -> sp.Basic:
    """Put values in the place of symbols, within the limits: X^Y^Y is short to write, and huge at 9."""
    if expression in values:
        return values[expression]
    parts = tuple(substitute(part, values) for part in expression.args)
    if parts == expression.args:
        return expression
    return _GUARDED.get(expression.func, expression.func)(*parts)
