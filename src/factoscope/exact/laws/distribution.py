"""What the laws of one, of two and of more variables have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias

import sympy as sp

from factoscope.choices import Language
from factoscope.errors import DataError
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Number, exact
from factoscope.exact.laws import construction, law_steps
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.construction import Constant
from factoscope.exact.laws.questions import ByValue, Found, Question, answer, read_question, value_of
from factoscope.exact.laws.random_variables import RandomVariables, new_symbols
from factoscope.exact.laws.sample_spaces import Finite, Space
from factoscope.exact.laws.solver import Solver, correlation, finite_means
from factoscope.exact.laws.statements import stated
from factoscope.exact.laws.user_functions import Function, Quantity, numeric
from factoscope.exact.solutions.solution_blocks import Block
from factoscope.exact.solutions.worked_solution import Format, Steps, Worked
from factoscope.exact.syntax.expression_parser import read, read_conditional
from factoscope.exact.syntax.vocabulary import Operator, Vocabulary, name_key
from factoscope.exact.time_limit import time_limit
from factoscope.messages import say

Symbols: TypeAlias = str | Iterable[str | sp.Symbol]


@dataclass(frozen=True, repr=False)
class Answer(Worked):
    """The `value` of a question: a number, a formula, a law, a dictionary by value, or a verdict.

    >>> from factoscope.exact import Law
    >>> print(Law.uniform(1, 6).ask("P(X > 4)"))
    1. P(X > 4)
    <BLANKLINE>
      P(X > 4) = P(X = 5) + P(X = 6) = 1/6 + 1/6 = 1/3
    """

    value: "sp.Expr | Distribution | ByValue | bool | None"
    working: tuple[Block, ...]

    @classmethod
    def of(cls, found: Found, working: Iterable[Block]) -> Self:
        return cls(Distribution.on(found) if isinstance(found, RandomVariables) else found, tuple(working))

    def solution(self) -> tuple[None, Iterable[Block]]:
        return None, self.working

    def __repr__(self) -> str:
        return str(self.steps())

    def _repr_markdown_(self) -> str:
        return self.steps().markdown()


class Distribution(Worked):
    """The law of any number of variables. Functions and events are Python functions, text such as
    "X + Y <= 4", or SymPy expressions. Without one, a moment is that of the first variable.

    >>> from factoscope.exact import Law
    >>> Law.uniform(1, 6).probability("X > 4 | X is even")
    1/3
    """

    size: ClassVar[int | None] = None
    variables: RandomVariables
    constant: Constant | None

    @staticmethod
    def on(variables: RandomVariables, constant: Constant | None = None) -> "Distribution":
        """The law of these variables, in the class that is made for as many as they are."""
        kinds = {kind.size: kind for kind in Distribution.__subclasses__()}
        return kinds.get(len(variables.names), Distribution)._on(variables, constant)

    @classmethod
    def _on(cls, variables: RandomVariables, constant: Constant | None = None) -> Self:
        law = object.__new__(cls)
        law.variables, law.constant = variables, constant
        return law

    @property
    def space(self) -> Space:
        return self.variables.space

    @property
    def names(self) -> tuple[str, ...]:
        return self.variables.names

    @property
    def constants(self) -> dict[str, sp.Expr]:
        """The normalising constant that `solve_for` found, by name."""
        return {self.constant.symbol.name: self.constant.value} if self.constant else {}

    @time_limit()
    def ask(self, question: str, symbols: Symbols = (), kind: Literal["P", "E"] | None = None) -> Answer:
        """Answer a question as a sheet writes it, such as "E(X | Y)" or "loi de X + Y", with its working.

        `symbols` declares the names in it that the law does not have, as the k of "P(X = k)". With a `kind`,
        the text need only be what stands between the brackets of P(…) or E(…).
        """
        law = self.variables.declaring(new_symbols(symbols, self.variables.vocabulary))
        if kind:
            asked = Question("value", [_operator(kind, question, law.vocabulary)], sp.true)
        else:
            asked = read_question(question, law.vocabulary)
        return Answer.of(*answer(asked, Solver(law)))

    @time_limit()
    def define(self, *statements: str, symbols: Symbols = ()) -> "Distribution":
        """This law with more variables, from statements such as those of `exact.define`."""
        declared = new_symbols(symbols, self.variables.vocabulary)
        return self.on(stated(statements, self.variables, declared, None)[0], self.constant)

    def probability(self, predicate: Quantity, given: Quantity | None = None) -> sp.Expr:
        """The probability of an event, knowing another if there is one."""
        return self._moment("P", [predicate], given)

    def expectation(self, function: Quantity | None = None, given: Quantity | None = None) -> sp.Expr:
        """The mean of a function, knowing an event if there is one."""
        return self._moment("E", [function], given)

    def variance(self, function: Quantity | None = None, given: Quantity | None = None) -> sp.Expr:
        return self._moment("Var", [function], given)

    def standard_deviation(self, function: Quantity | None = None) -> sp.Expr:
        return size_limits.square_root(self.variance(function))

    def covariance(self, first: Quantity | None = None, second: Quantity | None = None) -> sp.Expr:
        """Of two functions, which by default are the first two variables."""
        return self._moment("Cov", [first, second], None)

    def correlation(self, first: Quantity | None = None, second: Quantity | None = None) -> sp.Expr:
        pair = self._operands([first, second])
        return correlation(self.covariance(*pair), *map(self.variance, pair))

    @time_limit()
    def law_of(self, function: Quantity) -> "Distribution":
        """The `Law` of a function, on the values that it can take."""
        if not isinstance(function, str):
            return self.on(self.variables.image([function]))
        question = read_question(f"law of {function}", self.variables.vocabulary)
        question = question.map((solver := Solver(self.variables, explains=False)).resolved)
        return self.on(solver.law.given(question.given).image(question.operands))

    @time_limit()
    def subs(
        self, values: Mapping[str, Number] | Mapping[sp.Symbol, Number] | None = None, /, **named: Number
    ) -> Self:
        """The same law with values for its symbols, as in `law.subs(n=6, p="1/2")`."""
        symbols = {name_key(symbol.name): symbol for symbol in self.variables.parameters}
        given = {name_key(str(name)): value for name, value in [*(values or {}).items(), *named.items()]}
        if unknown := given.keys() - symbols.keys():
            raise DataError(
                say(
                    "The law has no symbol {name!r}. It has: {value}.",
                    name=min(unknown),
                    value=", ".join(symbols) or "none",
                )
            )
        exacts = {symbols[name]: exact(value, name, symbols.values()) for name, value in given.items()}
        space = construction.require_no_negative(self.space.substitute(exacts))
        defined = {
            name: size_limits.substitute(each, exacts) for name, each in self.variables.definitions.items()
        }
        return self._on(RandomVariables(space, self.names, defined, self.variables.symbols - exacts.keys()))

    def solution(self) -> tuple[str, Iterable[Block]]:
        return self._title(), [
            *law_steps.statement(self.variables, self.constant),
            *law_steps.solution(self.variables),
        ]

    def _title(self) -> str:
        return (
            say("Law of a variable, step by step") if len(self.names) == 1 else say("Joint law, step by step")
        )

    @time_limit()
    def sheet(
        self,
        answers: Iterable[Answer],
        language: Language = "en",
        format: Format = "text",
        in_full: bool = False,
    ) -> Steps:
        """The law, or `in_full` all its steps, and then these answers, as one solution."""
        opening = self.solution()[1] if in_full else law_steps.statement(self.variables, self.constant)
        working = (block for each in answers for block in each.working)
        return Steps(self._title(), [*opening, *working], language, format)

    @time_limit()
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Distribution) or len(other.names) != len(self.names):
            return NotImplemented
        if isinstance(self.space, Finite) and isinstance(other.space, Finite):
            points = [*self.space.masses, *other.space.masses]
        elif any(law.variables.has_categories(at) for law in (self, other) for at in range(len(self.names))):
            return False
        else:
            points = [tuple(sp.Dummy(integer=True) for _ in self.names)]
        return all(tidy(self.space.mass(point) - other.space.mass(point)) == 0 for point in points)

    def __repr__(self) -> str:
        return str(self._display())

    def _repr_markdown_(self) -> str:
        return self._display().markdown()

    def _display(self) -> Steps:
        return Steps(None, law_steps.display(self.space, self.variables.variables))

    def _operands(self, quantities: list[Quantity | None]) -> list[Quantity]:
        own = self.variables.variables
        return [own[min(at, len(own) - 1)] if each is None else each for at, each in enumerate(quantities)]

    @time_limit()
    def _moment(self, kind: str, quantities: list[Quantity | None], given: Quantity | None) -> sp.Expr:
        operands, law = self._operands(quantities), self.variables.given(given)
        if len(operands) == 1 and isinstance(operands[0], str):
            return value_of(_operator(kind, operands[0], law.vocabulary), Solver(law, False))
        solver = Solver(law, explains=False)
        operands = [
            solver.resolved(read(each, law.vocabulary)) if isinstance(each, str) else each
            for each in operands
        ]
        law = solver.law
        if kind in ("P", "E"):
            return law.space.expect(law.event(operands[0]) if kind == "P" else law.function(operands[0]))
        return _covariance(law.space, law.function(operands[0]), law.function(operands[-1]))


@time_limit()
def define(*statements: str, solve_for: str | None = None, symbols: Symbols = ()) -> Distribution:
    """A law from the sentences of an exercise: a `Law` for one variable, and a `JointLaw` for two.

    A statement draws a variable ("X ~ B(n, p)", "Y | X = k ~ U(1, k)"), gives a formula and where it holds
    ("P(X = k) = a/2^k for k >= 1"), or names a function ("S = X + Y"). A law that mentions no earlier
    variable is independent of them. `solve_for` names a constant in the first formula.

    >>> from factoscope import exact
    >>> exact.define("N ~ P(m)", "X ~ B(N, p)").marginal("X").identify()
    Poisson(m*p)
    """
    return Distribution.on(*stated(statements, None, new_symbols(symbols, Vocabulary()), solve_for))


def _operator(kind: str, text: str, vocabulary: Vocabulary) -> sp.Basic:
    """The text may be the whole question, or what stands between its brackets."""
    formulas, condition = read_conditional(text, vocabulary)
    if len(formulas) > 1:
        raise DataError(
            say("{text!r} holds {count} values, where one is needed.", text=text, count=len(formulas))
        )
    is_whole = isinstance(formulas[0], Operator) and formulas[0].kind == kind and condition == sp.true
    return formulas[0] if is_whole else Operator.of(kind, formulas, condition)


def _covariance(space: Space, left: Function, right: Function) -> sp.Expr:
    means = finite_means(space.expect(left), space.expect(right))
    moment = space.expect(lambda *point: numeric(left(*point)) * numeric(right(*point)))
    return tidy(moment - means[0] * means[1])
