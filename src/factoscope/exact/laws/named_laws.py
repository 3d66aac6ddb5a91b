"""The laws that have a name: each one from its parameters, and the parameters from a law."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.laws import construction, polyhedra
from factoscope.exact.laws.closed_sums import term_ratio, tidy
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Space
from factoscope.exact.laws.user_functions import Function
from factoscope.exact.syntax.expression_parser import Integers
from factoscope.messages import say

Family = Literal["uniform", "Bernoulli", "binomial", "geometric", "geometric0", "hypergeometric", "Poisson"]


@dataclass(frozen=True)
class NamedLaw:
    """A family and its parameters, in the order in which `Law` takes them. "geometric0" counts from 0.

    >>> from factoscope.exact import Law
    >>> Law(["1/4", "1/2", "1/4"]).identify()
    binomial(2, 1/2)
    """

    family: Family
    parameters: tuple[sp.Expr, ...]

    def __repr__(self) -> str:
        return f"{self.family}({', '.join(map(str, self.parameters))})"

    def space(self) -> Space:
        return _BUILDERS[self.family](*self.parameters)


def _on(mass: Function, low: sp.Expr, high: sp.Expr = sp.oo) -> Space:
    return construction.on_supports(mass, [Integers(low, high)], ["X"])


def require_chance(chance: sp.Expr) -> sp.Expr:
    if chance.is_negative or (chance - 1).is_positive or chance.has(sp.nan, sp.zoo):
        raise DataError(say("p is a probability, between 0 and 1, not {chance}.", chance=chance))
    return chance


def _uniform(low: sp.Expr, high: sp.Expr) -> Space:
    return _on(lambda _: 1 / (high - low + 1), low, high)


def _bernoulli(p: sp.Expr) -> Space:
    return Finite.collect([((sp.S.Zero,), 1 - require_chance(p)), ((sp.S.One,), p)])


def _binomial(n: sp.Expr, p: sp.Expr) -> Space:
    if require_chance(p) in (0, 1):
        return _uniform(n * p, n * p)
    power = size_limits.power
    return _on(lambda k: size_limits.binomial(n, k) * power(p, k) * power(1 - p, n - k), 0, n)


def _geometric(p: sp.Expr, first: int = 1) -> Space:
    if require_chance(p) == 0:
        raise DataError(say("With p = 0 no success ever comes. Give a positive p."))
    return _uniform(sp.Integer(first), first) if p == 1 else _on(lambda k: p * (1 - p) ** (k - first), first)


def _poisson(mean: sp.Expr) -> Space:
    if mean.is_nonpositive:
        raise DataError(say("The mean of a Poisson law is positive, not {mean}.", mean=mean))
    return _on(lambda k: size_limits.power(sp.E, -mean) * mean**k / sp.factorial(k), 0)


def _hypergeometric(total: sp.Expr, marked: sp.Expr, draws: sp.Expr) -> Space:
    counts = marked, total - marked, draws, total - draws
    if not draws.is_Integer or any(count.is_integer is False or count.is_negative for count in counts):
        raise DataError(
            say(
                "A hypergeometric law takes three whole numbers: the population, how many of it are marked, "
                "and a known number of draws. {total}, {marked} and {draws} are not such.",
                total=total,
                marked=marked,
                draws=draws,
            )
        )

    def ways(among: sp.Expr, chosen: sp.Expr) -> sp.Expr:
        return sp.expand_func(size_limits.binomial(among, chosen))

    low, high = (max(0, draws - counts[1]), min(draws, marked)) if (total * marked).is_number else (0, draws)
    return _on(lambda k: ways(marked, k) * ways(total - marked, draws - k) / ways(total, draws), low, high)


_BUILDERS: dict[Family, Callable[..., Space]] = {
    "uniform": _uniform,
    "Bernoulli": _bernoulli,
    "binomial": _binomial,
    "geometric": _geometric,
    "geometric0": lambda p: _geometric(p, 0),
    "hypergeometric": _hypergeometric,
    "Poisson": _poisson,
}


def identify(space: Space) -> NamedLaw | None:
    """The named law that one variable is proved to follow. A constant has none."""
    return _of_formula(space) if isinstance(space, Lattice) else _of_table(space)


def _of_table(space: Finite) -> NamedLaw | None:
    masses = dict(space.possible)
    if len(masses) < 2 or not all(isinstance(value, sp.Integer) for (value,) in masses):
        return None
    low, high = sp.Integer(*min(masses)), sp.Integer(*max(masses))
    if len(masses) != high - low + 1:
        return None
    for candidate in _candidates(space, low, high):
        try:
            model = candidate.space()
        except DataError:
            continue
        if all(tidy(model.mass(point) - mass) == 0 for point, mass in masses.items()):
            return candidate
    return None


def _candidates(space: Finite, low: sp.Integer, high: sp.Integer) -> Iterator[NamedLaw]:
    """For each family, the only parameters that the ends, the mean and the first two masses allow."""
    mean = space.expect(lambda value: value)
    if (low, high) == (0, 1):
        yield NamedLaw("Bernoulli", (mean,))
    yield NamedLaw("uniform", (low, high))
    if low < 0:
        return
    ratio = space.mass((low + 1,)) / space.mass((low,))
    if low == 0 and tidy(ratio * (high - mean) - high * mean) == 0:
        yield NamedLaw("binomial", (high, tidy(mean / high)))
    elif high - low > 1:
        # The draws and the marked ones can trade places; `high` is the fewer, and this the other.
        if low:
            other = tidy(mean * (high - low) / (high - mean))
        else:
            other = tidy(ratio * (high - 1) / (ratio * (high / mean - 1) - high))
        if all(part.is_Integer or tidy(part).is_polynomial() for part in (other, high * other / mean)):
            yield NamedLaw("hypergeometric", (tidy(high * other / mean), other, high))


def _of_formula(space: Lattice) -> NamedLaw | None:
    """Two laws on one support are equal if they start alike, and have the same ratio from term to term."""
    if not space.is_whole:
        return None
    k = sp.Dummy("k", integer=True)
    pieces = polyhedra.join(space.pieces_at((k,)), space.integers, space.known)
    if len(pieces) != 1 or not all(form.has(k) for form in pieces[0].region):
        return None
    term, (lower, upper) = pieces[0].term, polyhedra.ends(pieces[0].region, k)
    if len(lower) != 1 or len(upper) > 1 or (ratio := term_ratio(term, k)) is None:
        return None
    low, high = lower[0], upper[0] if upper else sp.oo
    if upper and ratio == 1:
        found, first = NamedLaw("uniform", (low, high)), 1 / (high - low + 1)
    elif upper and low == 0:
        p = tidy(1 / (1 + (high - k) / (k + 1) / ratio))
        found, first = NamedLaw("binomial", (high, p)), (1 - p) ** high
    elif not upper and low in (0, 1) and not ratio.has(k):
        found, first = NamedLaw("geometric" if low else "geometric0", (tidy(1 - ratio),)), 1 - ratio
    elif not upper and low == 0:
        mean = tidy(ratio * (k + 1))
        found, first = NamedLaw("Poisson", (mean,)), sp.exp(-mean)
    else:
        return None
    if any(parameter.has(k) for parameter in found.parameters):
        return None
    return found if tidy(size_limits.substitute(term, {k: low}) - first, space.integers) == 0 else None
