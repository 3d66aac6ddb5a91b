"""Closed forms of the sums that courses meet, and the tidying of their results.

SymPy's `summation` answers binomial sums slowly, and with hypergeometric functions. It gets the rest.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

import sympy as sp

from factoscope.exact import size_limits
from factoscope.exact.exact_values import UNDEFINED
from factoscope.messages import say

_MOST_TERMS_WRITTEN = 200


@dataclass(frozen=True)
class Closed:
    """The value of a sum, provided that each of `ratios` is below 1 in absolute value."""

    value: sp.Expr
    ratios: frozenset[sp.Expr] = frozenset()


@lru_cache(maxsize=1024)
def tidy(value: sp.Expr, integers: frozenset[sp.Symbol] = frozenset()) -> sp.Expr:
    """Factor an expression, so that equal ones look alike. `integers` are symbols known to be whole."""
    size_limits.require_at_most(
        size_limits.digits(value), 2 * size_limits.MOST_DIGITS, say("digits in a result")
    )
    if value.is_number and not value.has(sp.Sum):
        return value if value.is_Rational else value.expand()
    kernels: dict[sp.Expr, sp.Dummy] = {}

    def kernel(part: sp.Expr) -> sp.Dummy:
        return kernels.setdefault(part, sp.Dummy())

    def hide(part: sp.Expr) -> sp.Expr:
        if part.is_Atom or (isinstance(part, sp.binomial) and part.args[0] == part.args[1]):
            return part if part.is_Atom else sp.S.One
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(hide, part.args))
        base, exponent = part.as_base_exp()
        if base != sp.E and not (part.is_Pow and _is_whole(exponent, integers)):
            return kernel(part)
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(exponent.expand())]
        return sp.Mul(
            *(
                hide(prime) ** (count * times)
                if rest == 1 and times.is_Integer
                else kernel(prime ** (rest / times.q)) ** (count * times.p)
                for prime, count in _prime_factors(base)
                for times, rest in terms
            )
        )

    factored = sp.factor(hide(value)).xreplace({dummy: part for part, dummy in kernels.items()})
    return factored if factored.has(sp.Sum, sp.Piecewise) else _merged_powers(factored)


def _is_whole(exponent: sp.Expr, integers: Collection[sp.Symbol]) -> bool:
    return bool(exponent.xreplace({symbol: sp.Dummy(integer=True) for symbol in integers}).is_integer)


@lru_cache(maxsize=1024)
def _prime_factors(base: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """Factors and their exponents, written 1 − p rather than p − 1."""
    sign, primes = 1, []
    constant, rest = sp.factor(base).as_coeff_Mul()
    for factor in sp.Mul.make_args(rest):
        prime, count = factor.as_base_exp() if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
        if prime.is_Add and prime.as_coeff_Add()[0] < 0:
            prime, sign = -prime, sign * (-1) ** abs(count)
        primes.append((prime, count))
    numbers = sp.factorrat(constant * sign, limit=1000)
    return [*primes, *((sp.Integer(prime), count) for prime, count in numbers.items())]


def _merged_powers(value: sp.Expr) -> sp.Expr:
    """One power of each base, and N·(1 − p) rather than −N·(p − 1)."""
    sign, rest = value.as_coeff_Mul()
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    raised = {base for base, exponent in powers if not exponent.is_Integer}
    factors = []
    for base, exponent in powers:
        looks_negative = base.is_Add and (base.as_coeff_Add()[0] < 0 or base.could_extract_minus_sign())
        if exponent.is_Integer and (-base in raised or (sign < 0 and exponent.is_odd and looks_negative)):
            base, sign = -base, sign * (-1) ** exponent
        factors.append(base**exponent)
    return sp.powsimp(sp.Mul(sign, *factors), combine="exp")


def close(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr, positive: bool = False) -> Closed:
    """Sum a term from `low` to `high`, which is not less. `positive` tells that `low` is at least 1.

    The sum stays unevaluated if it has no closed form.
    """
    if (high - low).is_Integer and high - low < _MOST_TERMS_WRITTEN:
        return Closed(_written(term, index, low, high))
    constant, varying = term.as_independent(index, as_Add=False)
    if varying.is_polynomial(index):
        return Closed(constant * sp.summation(varying.expand(), (index, low, high)))
    if positive and varying == 1 / index and not (low + high).is_Integer:
        return Closed(constant * (size_limits.harmonic(high) - size_limits.harmonic(low - 1)))
    if (value := _convolution(term, index, low, high)) is not None:
        return Closed(value)
    if closed := _hypergeometric(varying, index, low, high):
        return Closed(constant * closed.value, closed.ratios)
    if varying.is_rational_function(index) and (value := _rational(varying, index, low, high)) is not None:
        return Closed(constant * value)
    parts = sp.Add.make_args(sp.expand_mul(sp.expand_multinomial(varying, deep=False), deep=False))
    if len(parts) > 1:
        sums = [close(part, index, low, high, positive) for part in parts]
        if not any(part.value.has(sp.Sum, *UNDEFINED) for part in sums):
            ratios = frozenset().union(*(part.ratios for part in sums))
            return Closed(constant * sp.Add(*(part.value for part in sums)), ratios)
    return Closed(constant * unevaluated(varying, index, low, high))


def unevaluated(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    if term.has(sp.Sum):
        # SymPy would pull an inner sum's Piecewise out of it, and lose its index on the way.
        term = term.replace(sp.Piecewise, _as_steps)
    bound = sp.Dummy(index.name, integer=True)
    return sp.Sum(term.xreplace({index: bound}), (bound, low, high))


def _as_steps(*cases: sp.Tuple) -> sp.Expr:
    value = sp.S.Zero
    for case, condition in reversed(cases):
        value += (case - value) * _indicator(condition)
    return value


def _indicator(condition: sp.Basic) -> sp.Expr:
    if condition == sp.true or isinstance(condition, sp.And):
        return sp.Mul(*map(_indicator, condition.args))
    if isinstance(condition, sp.Ge | sp.Le):
        return sp.Heaviside(condition.gts - condition.lts, 1)
    if isinstance(condition, sp.Eq):
        return _indicator(sp.And(condition.lhs >= condition.rhs, condition.lhs <= condition.rhs))
    if isinstance(condition, sp.ITE):
        return _indicator(condition.to_nnf())
    return 1 - _indicator(sp.Not(condition).to_nnf())


def _written(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    return sp.Add(*(size_limits.substitute(term, {index: low + step}) for step in range(high - low + 1)))


def _rational(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    numerator, denominator = (sp.Poly(part, index) for part in sp.fraction(sp.cancel(term)))
    if high == sp.oo and numerator.degree() >= denominator.degree() - 1:
        return sp.oo * numerator.LC() / denominator.LC()
    if any(limit.is_Integer and abs(limit) > size_limits.MOST_DIGITS for limit in (low, high)):
        return None
    value = sp.summation(term, (index, low, high))
    return None if value.has(sp.Sum, sp.hyper, sp.Piecewise, sp.RootSum, *UNDEFINED) else value


def term_ratio(term: sp.Expr, index: sp.Symbol) -> sp.Expr | None:
    """term(index + 1) / term(index), for a product of powers and factorials."""
    ratio = sp.S.One
    for factor in sp.Mul.make_args(term.replace(sp.binomial, _as_factorials)):
        base, exponent = factor.as_base_exp()
        if not base.has(index):
            step = base ** exponent.diff(index)
            if step.has(index):
                return None
        elif not exponent.is_Integer:
            return None
        elif isinstance(base, sp.factorial) and (slope := base.args[0].diff(index)) in (1, -1):
            step = (base.args[0] + 1 if slope == 1 else 1 / base.args[0]) ** exponent
        elif isinstance(base, sp.rf) and not base.args[0].has(index) and abs(base.args[1].diff(index)) == 1:
            following = sp.Add(*base.args)
            step = (following if base.args[1].diff(index) == 1 else 1 / (following - 1)) ** exponent
        elif base.is_polynomial(index):
            step = factor.xreplace({index: index + 1}) / factor
        else:
            return None
        ratio *= step
    return sp.cancel(ratio)


def _as_factorials(total: sp.Expr, chosen: sp.Expr) -> sp.Expr:
    top, first, second = (sp.factorial(part, evaluate=False) for part in (total, chosen, total - chosen))
    return top / first / second


def _hypergeometric(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Closed | None:
    """Sum a polynomial times a binomial, negative binomial, geometric or exponential term.

    From its first index, such a term h has h(k + 1) / h(k) = (u·k + v) / (k + 1).
    """
    polynomial = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if factor.is_polynomial(index)))
    rest = term / polynomial
    if (ratio := term_ratio(rest, index)) is None:
        return None
    if not ratio.has(index):
        return _geometric(polynomial, rest, index, ratio, low, high)
    numerator, denominator = (sp.Poly(part, index) for part in sp.fraction(ratio))
    if numerator.degree() == denominator.degree() == 2 and low == 0 and high != sp.oo:
        return _vandermonde(polynomial, rest, index, ratio, high)
    if denominator.degree() != 1 or numerator.degree() > 1:
        return None
    first = sp.expand(1 - sp.cancel(denominator.TC() / denominator.LC()))
    u, v = (
        numerator.nth(1) / denominator.LC(),
        numerator.as_expr().xreplace({index: first}) / denominator.LC(),
    )
    last = sp.expand(first - sp.cancel(v / u)) if u != 0 and high != sp.oo else sp.oo
    before, after = low - first, sp.S.Zero if last == high else last - high
    if not all(gap.is_Integer and 0 <= gap < _MOST_TERMS_WRITTEN for gap in (before, after)):
        return None
    if high == sp.oo and u.is_number and abs(u) >= 1:
        return None
    whole = _series(polynomial, rest, index, first, u, v)
    if whole.has(*UNDEFINED) or whole == 0:
        return None
    if high == sp.oo:
        return Closed(whole - _written(term, index, first, low - 1), frozenset([u]))
    return Closed(whole - _written(term, index, first, low - 1) - _written(term, index, high + 1, last))


def _vandermonde(
    polynomial: sp.Expr, rest: sp.Expr, index: sp.Symbol, ratio: sp.Expr, n: sp.Expr
) -> Closed | None:
    """From 0 to n, for a term with the ratio (n − k)(a + k) / ((k + 1)(b + n − k − 1)), as an urn's has."""
    top, bottom = (sp.Poly(part, index) for part in sp.fraction(sp.cancel(ratio * (index + 1) / (index - n))))
    if top.degree() != 1 or bottom.degree() != 1 or sp.expand(top.LC() - bottom.LC()) != 0:
        return None
    a, b = sp.cancel(top.TC() / top.LC()), sp.cancel(1 - n - bottom.TC() / bottom.LC())
    mean = _mean(polynomial, index, lambda order: (n - order) * (a + order) / (a + b + order))
    return Closed(rest.xreplace({index: 0}) * sp.rf(sp.cancel(a + b), n) / sp.rf(b, n) * mean)


def _convolution(term: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """The sum of C(a, x)·C(b, k − x) over every x at which it is not 0, which is C(a + b, k)."""
    for first, second in permutations([each for each in term.atoms(sp.binomial) if each.has(index)], 2):
        (a, x), b, k = first.args, second.args[0], second.args[1] + index
        is_whole = x == index and low in (0, k - b) and high in (a, k)
        if is_whole and not sp.Tuple(a, b, k, rest := term / first / second).has(index):
            return rest * sp.binomial(a + b, k)
    return None


def _geometric(
    polynomial: sp.Expr, rest: sp.Expr, index: sp.Symbol, ratio: sp.Expr, low: sp.Expr, high: sp.Expr
) -> Closed | None:
    if ratio == 1:
        return close(polynomial * size_limits.substitute(rest, {index: low}), index, low, high)
    if high != sp.oo:
        head, tail = (_series(polynomial, rest, index, start, ratio, ratio) for start in (low, high + 1))
        return Closed(head - tail)
    if ratio.is_number and abs(ratio) >= 1:
        leading = sp.Poly(polynomial, index).LC() * rest.xreplace({index: low})
        return Closed(sp.oo * leading if ratio > 0 else sp.nan)
    return Closed(_series(polynomial, rest, index, low, ratio, ratio), frozenset([ratio]))


def _series(
    polynomial: sp.Expr, rest: sp.Expr, index: sp.Symbol, first: sp.Expr, u: sp.Expr, v: sp.Expr
) -> sp.Expr:
    """The whole series from `first`."""
    mean = _mean(polynomial.xreplace({index: index + first}), index, lambda order: (v + u * order) / (1 - u))
    mass = sp.exp(v) if u == 0 else size_limits.power(sp.factor(1 - u), sp.expand(sp.cancel(-v / u)))
    return size_limits.substitute(rest, {index: first}) * mass * mean


def _mean(polynomial: sp.Expr, index: sp.Symbol, growth: Callable[[int], sp.Expr]) -> sp.Expr:
    """Newton's expansion of a polynomial, against factorial moments that grow by these factors."""
    difference = polynomial.expand()
    mean, moment, order = sp.S.Zero, sp.S.One, 0
    while difference != 0:
        mean += difference.xreplace({index: 0}) * moment
        moment *= sp.cancel(growth(order) / (order + 1))
        difference, order = (difference.xreplace({index: index + 1}) - difference).expand(), order + 1
    return sp.factor(mean)
