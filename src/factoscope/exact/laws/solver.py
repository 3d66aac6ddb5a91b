"""The value of P(…), E(…), Var(…) and the like, with the working that leads to it."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import UNDEFINED, NoSuchMoment, Outcome
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.sample_spaces import Finite
from factoscope.exact.laws.user_functions import numeric
from factoscope.exact.laws.written_sums import chance, equal, letters, written_sum
from factoscope.exact.solutions.notation import Formula, Shown, bracketed, equalities, legible, with_decimal
from factoscope.exact.solutions.solution_blocks import Block
from factoscope.exact.syntax.vocabulary import Operator
from factoscope.messages import say

_LARGEST_PLAIN_DENOMINATOR = 999


class Solver:
    """Each value is worked once. `working` gathers its lines, if the solver `explains`."""

    def __init__(self, law: RandomVariables, explains: bool = True) -> None:
        self.law, self.explains = law, explains
        self.working: list[Block] = []
        self._values: dict[Operator, sp.Expr] = {}

    def lines(self) -> list[Block]:
        """The working since it was last asked for."""
        lines, self.working = self.working, []
        return lines

    def resolved(self, formula: sp.Basic) -> sp.Basic:
        """The formula with a value for each operator. E(X | Y) stays, as a variable that the law knows."""
        values = {}
        for operator in _outermost(formula):
            if isinstance(operator.given, sp.Tuple):
                self._define(operator)
            else:
                values[operator] = self.value(operator)
        result = size_limits.substitute(formula, values)
        if result.has(sp.zoo) or result is sp.nan:
            raise DataError(
                say("The question divides by zero, or has no value. Ask for its parts one by one.")
            )
        return result

    def value(self, operator: Operator) -> sp.Expr:
        if operator not in self._values:
            operands, given = (
                [self.resolved(each) for each in operator.operands],
                self.resolved(operator.given),
            )
            if operator.kind in ("P", "E"):
                value, stages = self.mean(operator.kind, operands[0], given)
            else:
                value, stages = self._from_means(operator.kind, [numeric(each) for each in operands], given)
            self._values[operator] = value
            if self.explains:
                last = sp.factor_terms(value) if value.is_Add else value
                if not value.is_Rational or value.q > _LARGEST_PLAIN_DENOMINATOR:
                    last = legible(last, both=True) if value.is_Rational else with_decimal(last)
                self.working.append(equalities(operator, *stages, last))
        return self._values[operator]

    def mean(self, kind: str, operand: sp.Basic, given: sp.Basic) -> tuple[sp.Expr, list[Shown]]:
        """A probability or an expectation, and the stages on the way to it."""
        law = self.law.comparing(operand, given).given(given)
        function = law.event(operand) if kind == "P" else law.function(operand)
        value = law.space.expect(function)
        if not self.explains:
            return value, []
        if given != sp.true and kind == "P":
            pair = chance(operand & given), chance(given)
            top, bottom = (self.value(each) for each in pair)
            return value, [Formula("{} / {}", *pair), Formula("({}) / ({})", top, bottom)]
        return value, written_sum(law.space, law.variables, function, kind == "P")

    def by_value(self, operator: Operator) -> dict[tuple[Outcome, ...], sp.Expr]:
        """E(X | Y) at each value of Y; or, if they cannot be listed, at a symbol."""
        given = [self.resolved(each) for each in operator.given]
        space = self.law.space.image(*map(self.law.function, given))
        if isinstance(space, Finite):
            points = [point for point, _ in space.possible]
        else:
            points = [tuple(letters(space, given, [*self.law.parameters, *self.law.variables]))]
            self.law = self.law.declaring(points[0])
        return {
            point: self.value(Operator.of(operator.kind, operator.operands, equal(given, point)))
            for point in points
        }

    def _define(self, operator: Operator) -> None:
        if operator in self.law.definitions:
            return
        *others, (point, formula) = self.by_value(operator).items()
        if others:
            formula = sp.Piecewise(
                *((value, equal(operator.given, at)) for at, value in others), (formula, True)
            )
        else:
            pairs = zip(point, operator.given, strict=True)
            formula = formula.xreplace({at: each for at, each in pairs if isinstance(at, sp.Symbol)})
        known = self.law.definitions
        self.law = replace(self.law, definitions={**known, operator: formula.xreplace(known)})

    def _from_means(self, kind: str, operands: list[sp.Expr], given: sp.Basic) -> tuple[sp.Expr, list[Shown]]:
        def of(kind: str, *operands: sp.Expr) -> Operator:
            return Operator.of(kind, operands, given)

        first, second = operands[0], operands[-1]
        if kind == "σ":
            variance = self.value(of("Var", first))
            return size_limits.square_root(variance), [Formula("√({})", of("Var", first))]
        if kind == "ρ":
            variances = self.value(of("Var", first)), self.value(of("Var", second))
            parts = of("Cov", first, second), of("σ", first), of("σ", second)
            return correlation(self.value(parts[0]), *variances), [Formula("{} / ({}·{})", *parts)]
        parts = of("E", first * second), of("E", first), of("E", second)
        means = finite_means(self.value(parts[1]), self.value(parts[2]))
        moment, product = self.value(parts[0]), tidy(means[0] * means[1])
        rule = Formula("{} − {}²", *parts[:2]) if kind == "Var" else Formula("{} − {}·{}", *parts)
        return tidy(moment - product), [rule, Formula("{} − {}", moment, bracketed(product))]


def _outermost(formula: sp.Basic) -> Iterator[Operator]:
    if isinstance(formula, Operator):
        yield formula
    else:
        for part in formula.args:
            yield from _outermost(part)


def finite_means(*means: sp.Expr) -> tuple[sp.Expr, ...]:
    if any(mean in UNDEFINED for mean in means):
        raise NoSuchMoment(say("An expectation is infinite, so there is no variance or covariance."))
    return means


def correlation(covariance: sp.Expr, first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """From the covariance and the two variances."""
    spread = tidy(first * second)
    if spread == 0 or spread in UNDEFINED:
        raise NoSuchMoment(
            say("There is no correlation: a variable is constant, or has an infinite variance.")
        )
    if spread.free_symbols and (slope := tidy(covariance / first)).is_number:
        # SymPy does not know that a variance is positive, and would leave the root of its square.
        return slope * size_limits.square_root(tidy(first / second))
    return covariance / size_limits.square_root(spread)
