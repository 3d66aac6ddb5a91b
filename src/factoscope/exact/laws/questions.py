"""A question as it is written on a sheet, in English or in French, and its worked answer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import sympy as sp

from factoscope.errors import DataError
from factoscope.exact.exact_values import Outcome
from factoscope.exact.laws import law_steps
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.independence import independence
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.sample_spaces import Finite
from factoscope.exact.laws.solver import Solver
from factoscope.exact.laws.user_functions import numeric
from factoscope.exact.laws.written_sums import chance, equal, letters
from factoscope.exact.solutions.notation import Formula, equalities, value_text
from factoscope.exact.solutions.solution_blocks import Block, Heading
from factoscope.exact.syntax.expression_parser import read_conditional
from factoscope.exact.syntax.vocabulary import Operator, Vocabulary, is_event, is_random
from factoscope.messages import say

Topic = Literal["value", "law", "cdf", "independence"]
ByValue: TypeAlias = dict[Outcome | tuple[Outcome, ...], sp.Expr]
Found: TypeAlias = sp.Expr | RandomVariables | ByValue | bool | None

_MOST_VALUES_WORKED = 20
_OPENING = re.compile(
    r"((calcule[rz]|d[ée]termine[rz]?|donne[rz]|trouve[rz]|quel(le)? est|que vaut|en déduire|find|compute"
    r"|calculate|give|what is)\s+)?((the|la|le|les)\s+|l['’])?",
    re.IGNORECASE,
)
_OF = r"\s+(?:of\s+(?:the pair\s*)?|de\s+|du couple\s*|d['’])(.+)"
_KIND = r"(?:joint|marginal|conditional|probability)\s+"
# Each wording, with its topic and how its parts are written in signs.
_WORDINGS: list[tuple[str, Topic, str]] = [
    (rf"(?:(?:cumulative\s+)?distribution function|cdf|fonction de r[ée]partition){_OF}", "cdf", "{}"),
    (rf"(?:{_KIND})*(?:law|distribution|pmf|mass function){_OF}", "law", "{}"),
    (rf"loi(?:\s+(?:conjointe|jointe|marginale|conditionnelle|de probabilité))*{_OF}", "law", "{}"),
    (rf"(?:expectation|expected value|mean|espérance){_OF}", "value", "E({})"),
    (rf"variance{_OF}", "value", "Var({})"),
    (rf"(?:standard deviation|[ée]cart[- ]type){_OF}", "value", "σ({})"),
    (r"covariance\s+(?:of|de|between|entre)\s+(.+)\s(?:and|et)\s(.+)", "value", "Cov({}, {})"),
    (r"(?:probability (?:that|of)|probabilité (?:que|de))\s+(.+)", "value", "P({})"),
    (
        r"(?:are\s+|variables\s+)?(.+)\s(?:and|et)\s(.+?)\s+(?:are\s+|sont(?:-elles|-ils)?\s+)?ind[ée]pend[ae]nt(?:e?s)?",
        "independence",
        "{}, {}",
    ),
]


@dataclass(frozen=True)
class Question:
    topic: Topic
    operands: Sequence[sp.Basic]
    given: sp.Basic

    def map(self, change: Callable[[sp.Basic], sp.Basic]) -> "Question":
        return replace(self, operands=[change(each) for each in self.operands], given=change(self.given))


def read_question(text: str, vocabulary: Vocabulary) -> Question:
    """A bare event asks for its probability, and a bare variable for its law."""
    text = _OPENING.sub("", " ".join(text.split()).rstrip(" .?"), count=1)
    topic: Topic = "value"
    if (found := re.fullmatch(r"F_?\{?(\w*)\}?\s*\(([^()]+)\)", text)) and not vocabulary.has("F"):
        names = [found[1]] if found[1] else sorted(vocabulary.any_case)
        if len(names) != 1:
            raise DataError(
                say(
                    "Say whose distribution function F is, as in F_{name}({found}).",
                    name=min(names, default="X"),
                    found=found[2],
                )
            )
        is_letter = found[2].isalpha() and not vocabulary.within(names[0]).has(found[2])
        text = say("cdf of {name}", name=names[0]) if is_letter else f"P({names[0]} <= {found[2]})"
    for pattern, about, template in _WORDINGS:
        if found := re.fullmatch(pattern, text[:1000], re.IGNORECASE):
            topic, text = about, template.format(*found.groups())
            break
    operands, given = read_conditional(text, vocabulary)
    if len(operands) == 1 and isinstance(operands[0], sp.Tuple):
        operands = list(operands[0])
    if topic == "value" and is_event(operands[0]):
        return Question(topic, [chance(operands[0], given)], sp.true)
    if topic == "value" and (operands[1:] or given != sp.true or _is_variable(operands[0])):
        topic = "law"
    if isinstance(given, sp.Tuple):
        raise DataError(say("A conditional law needs a value or an event, as in: law of X given Y = 3."))
    if len(operands) not in {"law": (1, 2), "independence": (2,)}.get(topic, (1,)):
        raise DataError(
            say("Cannot answer {text!r}: ask about one variable, or for the law of a pair.", text=text)
        )
    return Question(topic, operands, given)


def _is_variable(formula: sp.Basic) -> bool:
    if isinstance(formula, Operator):
        return False
    operators = formula.atoms(Operator)
    return is_random(
        formula.xreplace({each: sp.Dummy() for each in operators if not isinstance(each.given, sp.Tuple)})
    )


def answer(question: Question, solver: Solver) -> tuple[Found, list[Block]]:
    """What was asked for, and the working under its heading."""
    if question.topic == "value":
        (asked,) = question.operands
        return value_of(asked, solver), [Heading(Formula("{}", asked)), *solver.lines()]
    question = question.map(solver.resolved)
    variables = [numeric(each) for each in question.operands]
    law = solver.law.comparing(*variables).given(question.given).image(variables)
    subject = value_text(variables[0] if len(variables) == 1 else sp.Tuple(*variables))
    if question.given != sp.true:
        subject = say("{variable} given {event}", variable=subject, event=value_text(question.given))
    if question.topic == "independence":
        found = independence(law.space)
        table = law_steps.display(law.space, variables, question.given)
        heading = Heading(say("Independence of {variables}", variables=subject))
        return found.holds, [
            heading,
            *solver.lines(),
            *table,
            *law_steps.independence_lines(found, variables),
        ]
    shown = list(law_steps.display(law.space, variables, question.given))
    if question.topic == "cdf":
        values, lines = law_steps.distribution_function(law.space, variables[0], question.given)
        heading = Heading(say("Distribution function of {variable}", variable=subject))
        return _keyed({(key,): value for key, value in values.items()}), [
            heading,
            *solver.lines(),
            *shown,
            *lines,
        ]
    _work_each_value(law, variables, question.given, solver)
    name = law_steps.naming(law.space) if len(variables) == 1 else ()
    return law, [Heading(say("Law of {variable}", variable=subject)), *solver.lines(), *shown, *name]


def value_of(asked: sp.Basic, solver: Solver) -> sp.Expr | ByValue:
    """A number or a formula; for E(X | Y) on a table, a dictionary by value of Y."""
    if isinstance(asked, Operator) and isinstance(asked.given, sp.Tuple):
        return _keyed(solver.by_value(asked))
    value = solver.resolved(asked)
    if not isinstance(asked, Operator):
        solver.working.append(equalities(asked, value := tidy(value)))
    return value


def _keyed(values: dict[tuple[Outcome, ...], sp.Expr]) -> sp.Expr | ByValue:
    (point, first), *others = values.items()
    if not others and isinstance(point[0], sp.Symbol):
        return first
    return {point if point[1:] else point[0]: value for point, value in values.items()}


def _work_each_value(
    law: RandomVariables, variables: list[sp.Basic], given: sp.Basic, solver: Solver
) -> None:
    if isinstance(law.space, Finite):
        points = list(law.space.masses) if len(law.space.masses) <= _MOST_VALUES_WORKED else []
        points.sort(
            key=lambda point: [
                taken.index(value) for taken, value in zip(law.table.values, point, strict=True)
            ]
        )
    else:
        points = [tuple(letters(law.space, variables, list(given.free_symbols)))] * law.space.is_whole
        solver.law = solver.law.declaring(symbol for point in points for symbol in point)
    for point in points:
        solver.value(chance(equal(variables, point), given))
