"""Repeated draws, and the questions that a sheet asks of them."""

import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Self

import sympy as sp

from factoscope.choices import Language
from factoscope.errors import DataError
from factoscope.exact.exact_values import Number, exact, exacts
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.distribution import Answer, Symbols
from factoscope.exact.laws.draw_chains import LAST, MADE, TOTAL, Chain, X, Z, name_of
from factoscope.exact.laws.induction import InductionSolver
from factoscope.exact.laws.law import Law
from factoscope.exact.laws.named_laws import require_chance
from factoscope.exact.laws.questions import answer, read_question
from factoscope.exact.laws.random_variables import RandomVariables, new_symbols
from factoscope.exact.laws.solver import Solver
from factoscope.exact.laws.written_sums import chance, equal
from factoscope.exact.solutions.notation import Formula, equalities, products, value_text
from factoscope.exact.solutions.solution_blocks import Block, Heading
from factoscope.exact.solutions.worked_solution import Format, Steps, Worked
from factoscope.exact.syntax.expression_parser import read, read_conditional
from factoscope.exact.syntax.tokenizer import plain_spelling
from factoscope.exact.syntax.vocabulary import Variable, Vocabulary
from factoscope.exact.time_limit import time_limit
from factoscope.messages import say

_INDEX = re.compile(r"[XZ](?:_[({]?\s*|(?=[a-z]\b))([a-z])(?![a-z])")
_VALUE_OF_TOTAL = re.compile(r"Z[^=|,]*=\s*([a-z])\b")
_MOST_DRAWS_SPELLED = 3


def _rule(text: str, index: str) -> sp.Expr:
    """A chance in the state, from a formula or from P(X_{n+1} = 1 | Z_n = k) = a formula."""
    count = sp.Symbol(next(iter(_INDEX.findall(plain_spelling(text[:1000]))), index))
    letters = Vocabulary.of(
        [*sp.symbols(list(string.ascii_lowercase.replace("e", ""))), count], families="XZ"
    )
    if found := re.fullmatch(r"\s*[Pℙ]\s*[(\[](.+)[)\]]\s*=(.+)", text[:1000]):
        (event, *others), given = read_conditional(found[1], letters)
        tests = sp.And.make_args(given) if given != sp.true else ()
        are_named = all(isinstance(test, sp.Eq) and test.rhs.is_Symbol for test in tests)
        if others or event != sp.Eq(X[count + 1], 1) or not are_named:
            raise DataError(
                say(
                    "Write the rule as P(X_{{{count}+1}} = 1 | Z_{count} = k) = …, or with X_{count} = j.",
                    count=count,
                )
            )
        rule = read(found[2], letters).xreplace({test.rhs: test.lhs for test in tests})
    else:
        rule = read(text, letters)
    rule = rule.xreplace({Z[count]: TOTAL, X[count]: LAST, count: MADE})
    if rule.has(sp.Indexed) or {"X", "Z"} & set(map(str, rule.free_symbols)):
        raise DataError(
            say(
                "A chance can depend on Z_{count}, on X_{count} and on {count}. Write it in those.",
                count=count,
            )
        )
    return rule


class Draws(Worked):
    """Draws in a row. X1, X2, … are 1 for a success and 0 otherwise, and Z1, Z2, … count the successes.

    `chance` is that of a success at the next draw. It may hold Z_n, X_n and n, the number of draws made so
    far; `index` is that letter where no subscript shows it. A rule in X_n needs the `first` draw's chance.

    >>> from factoscope.exact import Draws
    >>> urn = Draws.urn(white=1, black=1, added="c")
    >>> urn.ask("P(X_{p+1} = 1 | Z_p = k)").value, urn.ask("E(Z_p)").value
    ((c*k + 1)/(c*p + 2), p/2)
    >>> Draws("1/4 + X_n/2", first=1).ask("P(X3 = 1)").value
    5/8
    """

    chain: Chain
    contents: tuple[sp.Expr, ...] | None = None

    @time_limit()
    def __init__(self, chance: Number, first: Number | None = None, index: str = "n") -> None:
        if isinstance(chance, str):
            chance = _rule(chance, index)
        rule = require_chance(exact(chance, "The chance"))
        if first is None and rule.has(LAST):
            raise DataError(say("The first draw has none before it. Give its chance: first=, or --first."))
        start = exact(rule.xreplace({MADE: 0, TOTAL: 0}) if first is None else first, "The first chance")
        self.chain = Chain(rule, require_chance(start))

    @classmethod
    def urn(cls, white: Number, black: Number, added: Number = 0) -> Self:
        """Each ball drawn goes back with `added` more of its colour, and white is a success.

        So 0 draws with replacement, and −1 without.
        """
        draws = object.__new__(cls)
        draws.contents = exacts(white=white, black=black, added=added)
        draws.chain = Chain.urn(*draws.contents)
        return draws

    @time_limit()
    def law(self, draws: Number) -> Law:
        """The law of the number of successes in so many draws."""
        return Law._on(RandomVariables(self.chain.total(exact(draws, "draws")), ("X",)))

    @time_limit()
    def ask(self, question: str, symbols: Symbols = ()) -> Answer:
        """Answer a question on numbered draws, as "law of Z2", or on any draw, as "E(Z_p)"."""
        text, known = plain_spelling(question[:1000]), Vocabulary.of(self.chain.parameters)
        if taken := [letter for letter in _INDEX.findall(text) if known.has(letter)]:
            raise DataError(
                say("{taken} is a parameter of the draws. Count them by another letter.", taken=taken[0])
            )
        declared = new_symbols([*_INDEX.findall(text), *_VALUE_OF_TOTAL.findall(text)], known)
        names = frozenset([*declared, *new_symbols(symbols, known), *self.chain.parameters])
        asked = read_question(question, Vocabulary.of(names, is_open=False, families="XZ"))
        variables = sp.Tuple(*asked.operands, asked.given).atoms(sp.Indexed)
        indices = {symbol for variable in variables for symbol in variable.indices[0].free_symbols}
        named = asked.map(
            lambda formula: formula.xreplace({each: Variable(name_of(each)) for each in variables})
        )
        if not indices:
            last = max((variable.indices[0] for variable in variables), default=1)
            paths = [X[draw] for draw in range(1, last + 1)] if last <= _MOST_DRAWS_SPELLED else []
            totals = {
                each: sp.Add(*paths[: each.indices[0]]) for each in variables if paths and each.base == Z
            }
            law = self.chain.law(paths or variables).declaring(names)
            spell = {each: Variable(name_of(each)) for each in (*paths, *totals)}
            law = replace(
                law, definitions={spell[each]: total.xreplace(spell) for each, total in totals.items()}
            )
            found, (heading, *working) = answer(named, Solver(law))
            return Answer.of(found, [heading, *(self._paths(law) if paths[1:] else ()), *working])
        solver = InductionSolver(self.chain, min(indices, key=str), names)
        if asked.topic == "value":
            return Answer.of(*answer(asked, solver))
        if len(variables) > 1:
            raise DataError(
                say("For any number of draws, ask for the law of one variable. Or number the draws.")
            )
        law = solver.total(*variables)
        found, (heading, *working) = answer(named, Solver(law))
        return Answer.of(found, [heading, *solver.lines(), *working])

    def usual_answers(self) -> dict[str, Answer]:
        """What `steps` asks, by question."""
        p, answers = self._letter("pnmi"), {}
        for question in ("law of Z2", f"E(Z_{p})", f"P(X_{p} = 1)"):
            # Not every rule has a formula for any number of draws.
            with suppress(DataError):
                answers[question] = self.ask(question)
        return answers

    def solution(self) -> tuple[str, Iterable[Block]]:
        return self._solution(self.usual_answers().values())

    @time_limit()
    def sheet(self, answers: Iterable[Answer], language: Language = "en", format: Format = "text") -> Steps:
        """The rule and then these answers, as one solution."""
        return Steps(*self._solution(answers), language, format)

    def _solution(self, answers: Iterable[Answer]) -> tuple[str, list[Block]]:
        working = (block for each in answers for block in each.working)
        return say("Repeated draws, step by step"), [*self._rule(), *working]

    def __repr__(self) -> str:
        return str(Steps(None, list(self._rule())[1:]))

    def _letter(self, choices: str) -> sp.Symbol:
        free = (sp.Symbol(name) for name in (*choices, *string.ascii_lowercase))
        return next(symbol for symbol in free if symbol not in self.chain.parameters)

    def _rule(self) -> Iterator[Block]:
        p, k, j = map(self._letter, ("pnmi", "kz", "jx"))
        yield Heading(say("The draws"))
        yield say("X is 1 when a draw is a success, and 0 otherwise. Z counts the successes so far.")
        if self.contents:
            white, black, added = self.contents
            yield say(
                "A white ball is a success. After {p} draws with {k} white ones, the urn holds {size} balls, "
                "of which {white} are white.",
                p=p.name,
                k=k.name,
                size=value_text(white + black + added * p),
                white=value_text(white + added * k),
            )
        state = {
            each: value
            for each, value, own in ((Z[p], k, TOTAL), (X[p], j, LAST))
            if self.chain.chance.has(own)
        }
        following = chance(sp.Eq(X[p + 1], 1), equal(list(state), list(state.values())))
        first = chance(sp.Eq(X[1], 1))
        yield Formula(
            "{} = {},  {} = {}", first, self.chain.first, following, self.chain.next_chance(p, k, j)
        )

    def _paths(self, law: RandomVariables) -> Iterator[Block]:
        yield say("The chance of a path is the product of the chances along it.")
        for path, mass in law.table.possible:
            draws = list(map(sp.Integer, path))
            chances = (
                self.chain.next_chance(sp.Integer(made), sp.Add(*draws[:made]), draws[made - 1])
                for made in range(len(draws))
            )
            factors = (each if draw else tidy(1 - each) for each, draw in zip(chances, draws, strict=True))
            yield equalities(chance(equal(law.variables, path)), products([factors]), mass)
        for name, formula in law.definitions.items():
            yield Formula("{} = {}", name, formula)
