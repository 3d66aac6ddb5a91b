"""Questions about draw number p, for any p: by conditioning on the draws before, and by induction."""

from dataclasses import replace

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Outcome
from factoscope.exact.laws.closed_sums import close, tidy
from factoscope.exact.laws.draw_chains import Chain, X, Z, name_of
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.solver import Solver
from factoscope.exact.laws.user_functions import numeric
from factoscope.exact.laws.written_sums import chance
from factoscope.exact.solutions.notation import Formula, Shown, equalities
from factoscope.exact.syntax.vocabulary import Operator
from factoscope.messages import say

_MOST_STEPS_BACK = 4
_MOST_DEGREE = 4


def _needs_numbers() -> DataError:
    return DataError(say("This has no formula for any number of draws. Number the draws, as in Z3 or X2."))


def _mean(formula: sp.Expr) -> Operator:
    return Operator.of("E", [formula])


class InductionSolver(Solver):
    """Its formulas hold the X[p + i] and Z[p + i] of one `index` p."""

    def __init__(self, chain: Chain, index: sp.Symbol, symbols: frozenset[sp.Symbol]) -> None:
        super().__init__(chain.law([X[1]]).declaring(symbols))
        self.chain, self.index = chain, index
        self._moments: dict[sp.Expr, sp.Expr | None] = {sp.S.One: sp.S.One}

    def total(self, variable: sp.Indexed) -> RandomVariables:
        """The law of Z[p], or of X[p]."""
        if variable.base == Z:
            space = self.chain.total(variable.indices[0])
        else:
            space = Chain(sp.S.Zero, self.value(chance(sp.Eq(variable, 1)))).total(sp.S.One)
        return replace(self.law, space=space, names=(name_of(variable),), definitions={})

    def mean(self, kind: str, operand: sp.Basic, given: sp.Basic) -> tuple[sp.Expr, list[Shown]]:
        formula = numeric(operand).xreplace(self.law.definitions)
        tests = sp.And.make_args(given) if given != sp.true else ()
        state = {
            test.lhs: test.rhs for test in tests if isinstance(test, sp.Eq) and not test.rhs.has(sp.Indexed)
        }
        if len(state) == len(tests) > 0 and all(isinstance(each, sp.Indexed) for each in state):
            known = self._knowing(formula, max(map(self._shift, state))).xreplace(state)
            if not known.has(sp.Indexed) and len(set(map(self._shift, state))) == 1:
                return tidy(known), []
        if tests:
            both = chance(operand & given) if kind == "P" else _mean(formula * numeric(given))
            if (bottom := self.value(chance(given))) == 0:
                raise DataError(
                    say("The condition has probability 0. Condition on something that can happen.")
                )
            return tidy(self.value(both) / bottom), [Formula("{} / {}", both, chance(given))]
        variables = formula.atoms(sp.Indexed)
        if not variables:
            return formula, []
        shift = min(map(self._shift, variables))
        at = self.index + shift
        earlier = _linear_in(self._knowing(formula, shift), X[at])
        if earlier.is_polynomial(X[at], Z[at]):
            stages: list[Shown] = [_mean(earlier)] if earlier != formula else []
            return self._polynomial_mean(earlier, at), stages
        if earlier.has(X[at]):
            raise _needs_numbers()
        law = self.total(Z[at])
        return Solver(law).mean("E", earlier.xreplace({Z[at]: law.variables[0]}), sp.true)

    def by_value(self, operator: Operator) -> dict[tuple[Outcome, ...], sp.Expr]:
        taken = {symbol.name for symbol in (*self.chain.parameters, self.index)}
        names = (name for name in "kjirst" if name not in taken)
        point = tuple(sp.Symbol(name) for name, _ in zip(names, operator.given, strict=False))
        given = sp.And(*map(sp.Eq, operator.given, point))
        return {point: self.value(Operator.of(operator.kind, operator.operands, given))}

    def _shift(self, variable: sp.Indexed) -> int:
        shift = variable.indices[0] - self.index
        if not shift.is_Integer or abs(shift) > _MOST_STEPS_BACK:
            raise _needs_numbers()
        return int(shift)

    def _knowing(self, formula: sp.Expr, shift: int) -> sp.Expr:
        """The mean of a formula, knowing the draws up to p + shift."""
        for later in range(max(map(self._shift, formula.atoms(sp.Indexed)), default=shift), shift, -1):
            at = self.index + later
            success = self.chain.next_chance(at - 1, Z[at - 1], X[at - 1])
            no, yes = (
                formula.xreplace({X[at]: sp.Integer(draw), Z[at]: Z[at - 1] + draw}) for draw in (0, 1)
            )
            formula = no + (yes - no) * success
        return formula

    def _polynomial_mean(self, formula: sp.Expr, at: sp.Expr) -> sp.Expr:
        p, terms = self.index, sp.Poly(formula, Z[at], X[at]).terms()
        moments = (self._moment(Z[p] ** count * X[p] ** last) for (count, last), _ in terms)
        return tidy(
            sp.Add(*(moment.xreplace({p: at}) * term[1] for moment, term in zip(moments, terms, strict=True)))
        )

    def _moment(self, monomial: sp.Expr) -> sp.Expr:
        """The mean of Z[p]^a, or of that times X[p], from its own recurrence and from lower moments."""
        if monomial in self._moments:
            if self._moments[monomial] is None:
                raise _needs_numbers()
            return self._moments[monomial]
        p, degree = self.index, sp.degree(monomial, Z[self.index])
        size_limits.require_at_most(
            degree, _MOST_DEGREE, say("as the order of a moment, for any number of draws")
        )
        self._moments[monomial] = None
        following = monomial.xreplace({p: p + 1})
        step = _linear_in(self._knowing(following, 0), X[p])
        if not step.is_polynomial(Z[p], X[p]):
            raise _needs_numbers()
        slope = tidy(sp.Poly(step, Z[p], X[p]).coeff_monomial(monomial))
        others = sp.Poly(step - slope * monomial, Z[p], X[p]).as_expr()
        rest = self._polynomial_mean(others, p)
        start = self.chain.first
        value = self._moments[monomial] = _solved(slope, rest, start, p)
        self.working += [
            say("Condition on the first {count} draws.", count=p.name),
            equalities(
                _mean(following), _mean(sp.collect(step, [Z[p], X[p]], tidy)), slope * _mean(monomial) + rest
            ),
            *[say("By induction, from the first draw:")] * (slope != 0),
            Formula("{} = {},  {} = {}", _mean(monomial.xreplace({p: 1})), start, _mean(monomial), value),
        ]
        return value


def _linear_in(formula: sp.Expr, draw: sp.Indexed) -> sp.Expr:
    """Any function of a draw, which is 0 or 1, is linear in it."""
    no, yes = (formula.xreplace({draw: sp.Integer(value)}) for value in (0, 1))
    return sp.expand_mul(no + (yes - no) * draw)


def _solved(slope: sp.Expr, rest: sp.Expr, start: sp.Expr, p: sp.Symbol) -> sp.Expr:
    """The sequence with u(p + 1) = slope·u(p) + rest and u(1) = start."""
    if slope == 0:
        later = tidy(rest.xreplace({p: p - 1}))
        return (
            later
            if tidy(later.xreplace({p: 1}) - start) == 0
            else sp.Piecewise((start, sp.Eq(p, 1)), (later, True))
        )
    unknowns = sp.symbols(f"u:{_MOST_DEGREE + 1}", cls=sp.Dummy)
    guess = sp.Add(*(unknown * p**power for power, unknown in enumerate(unknowns)))
    gap = sp.numer(sp.together(guess.xreplace({p: p + 1}) - slope * guess - rest))
    if gap.is_polynomial(p):
        for found in sp.linsolve([*sp.Poly(gap, p).coeffs(), guess.xreplace({p: 1}) - start], unknowns):
            return tidy(guess.xreplace(dict(zip(unknowns, found, strict=True))))
    if slope.has(p) or rest.has(sp.Piecewise):
        raise _needs_numbers()
    step = sp.Dummy("i", integer=True)
    term = tidy(rest.xreplace({p: step}) / slope**step)
    return tidy(slope ** (p - 1) * (start + close(term, step, sp.S.One, p - 1, positive=True).value))
