"""Laws from the sentences that open an exercise, such as "X ~ B(n, p)" and "S = X + Y"."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations, groupby

import sympy as sp

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Outcome, exact, symbols_among
from factoscope.exact.laws import construction
from factoscope.exact.laws.construction import Constant
from factoscope.exact.laws.independence import independence
from factoscope.exact.laws.named_laws import Family, NamedLaw, require_chance
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.sample_spaces import Finite, Space
from factoscope.exact.laws.solver import Solver
from factoscope.exact.syntax.expression_parser import Integers, Parser, read
from factoscope.exact.syntax.readings import only_reading
from factoscope.exact.syntax.sentences import NAME_LIST, plain_statements
from factoscope.exact.syntax.tokenizer import is_name
from factoscope.exact.syntax.vocabulary import Variable, Vocabulary, is_event, name_key, variable_name
from factoscope.messages import listed, say

_FOLLOWS = re.compile(r"(.+?)(?:[~∼↪→⇝]|\s(?:suit|suivent|follows?)\s)(.+)")
_FORMULA = re.compile(r"P\s*[(\[](.+?)[)\]]\s*=(.+)")
_DEFINITION = re.compile(r"([^\W\d]\w*)\s*:?=(.+)")
_GIVEN = re.compile(r"\||\s(?:given|sachant(?: que)?)\s")
_BINDING = re.compile(r"([^\W\d]\w*)\s*=\s*([^\W\d]\w*)")
_VALUE = re.compile(r"([^\W\d]\w*)\s*=\s*(-?[0-9]+(?:[./][0-9]+)?)\s*(?:$|,(?![0-9])|∩|and|et)")
_FAMILY = re.compile(r"(?:(?:la|une|loi|de|the|an?)\s+)*([^\W\d_]+)(?:\s+(?:sur|on))?(.*)")
# B is either of two families, which the number of parameters tells apart.
_FAMILIES: dict[str, Family] = {
    "u|unif|uniforme?": "uniform",
    "b|bern?|bernoulli": "Bernoulli",
    "b|bin|binom|binomiale?": "binomial",
    "g|geo|geom|geometri(c|que)": "geometric",
    "h|hg|hyp|hypergeom|hypergeometri(c|que)": "hypergeometric",
    "p|po|poi|pois|poisson": "Poisson",
}
_PARAMETER_COUNTS = {"uniform": 2, "binomial": 2, "hypergeometric": 3}
_ADVICE = say(
    "Write a law, as in 'X ~ B(n, p)' or 'Y | X = k ~ U(1, k)'; a formula, as in 'P(X = k) = 1/2^k for k >= "
    "1'; or a new variable, as in 'S = X + Y'."
)

Substitute = Callable[[sp.Basic], sp.Basic]


@dataclass(frozen=True)
class _Draw:
    """New variables, and their law where `case` holds. `space` is told how to put in the earlier values."""

    names: tuple[str, ...]
    case: sp.Basic
    space: Callable[[Substitute], Space]
    is_formula: bool = False
    is_cell: bool = False


def stated(
    texts: Sequence[str], law: RandomVariables | None, symbols: Iterable[sp.Symbol], solve_for: str | None
) -> tuple[RandomVariables, Constant | None]:
    """The law, or nothing, with all that the sentences add to it."""
    plain, independent = plain_statements(list(texts))
    law = (law or RandomVariables(Finite({(): sp.S.One}, ()), ())).declaring(symbols)
    constant = None
    for _, group in groupby(plain, key=_subject):
        sentences = list(group)
        if not _FOLLOWS.fullmatch(sentences[0]) and not _FORMULA.fullmatch(sentences[0]):
            for sentence in sentences:
                law = _defining(sentence, law)
            continue
        for draws in zip(*(_draws(sentence, law, constant) for sentence in sentences), strict=True):
            if solve_for and not law.names and draws[0].is_formula:
                space, constant = construction.validated(
                    _gathered(draws)[0].space(lambda formula: formula), solve_for
                )
                law = replace(law, space=space, names=draws[0].names)
            else:
                law = _drawing(_gathered(draws), law, is_quiet=bool(independent))
    if not law.names:
        raise DataError(say("There is no law yet. {advice}", advice=_ADVICE))
    if solve_for and not constant:
        raise DataError(
            say(
                "Cannot solve for {solve_for}: it must be in a formula, in the first statement.",
                solve_for=solve_for,
            )
        )
    for pair in (pair for names in independent for pair in combinations(names, 2)):
        if independence(law.image([read(name, law.vocabulary) for name in pair]).space).holds is False:
            raise DataError(
                say(
                    "{pair} and {pair_2} are not independent under this law. Check the statements.",
                    pair=pair[0],
                    pair_2=pair[1],
                )
            )
    if len(law.names) == len(law.definitions) == 1:
        law = law.image([*law.variables, *law.definitions])
    return law, constant


def _gathered(draws: Sequence[_Draw]) -> Sequence[_Draw]:
    """Probabilities that are given value by value, as one law for each case."""
    if not all(draw.is_cell for draw in draws):
        return draws

    def table(case: sp.Basic, put: Substitute) -> Space:
        cells = [cell for draw in draws if draw.case == case for cell in draw.space(put).sample]
        if len(dict(cells)) < len(cells):
            raise DataError(
                say("A value of {name} is given two probabilities. Keep one.", name=draws[0].names[0])
            )
        if len(cells) == 1 and cells[0][1] != 1:
            raise DataError(
                say(
                    "{name} has only one probability. Give the others; or, if it is 0 or 1, its law, as in "
                    "'Y | X = 0 ~ B(1/3)'.",
                    name=draws[0].names[0],
                )
            )
        return Finite.collect(cells)

    cases = dict.fromkeys(draw.case for draw in draws)
    return [replace(draws[0], case=case, space=partial(table, case)) for case in cases]


def _subject(sentence: str) -> str:
    """Sentences in a row about one variable are the cases of its conditional law."""
    found = _FOLLOWS.fullmatch(sentence) or _FORMULA.fullmatch(sentence)
    return re.sub(r"=[^,∩]*|[ (\[]", "", name_key(_GIVEN.split(found[1])[0])) if found else ""


def _require_new(name: str, law: RandomVariables) -> str:
    if law.vocabulary.has(name := variable_name(name)):
        raise DataError(say("{name} already has a meaning. Give the new variable another name.", name=name))
    return name


def _defining(sentence: str, law: RandomVariables) -> RandomVariables:
    if not (found := _DEFINITION.fullmatch(sentence)) or not law.names:
        raise DataError(say("Cannot read {sentence!r}. {advice}", sentence=sentence, advice=_ADVICE))
    name, solver = Variable(_require_new(found[1], law)), Solver(law, explains=False)
    formula = solver.resolved(read(found[2], law.vocabulary)).xreplace(solver.law.definitions)
    if is_event(formula):
        formula = sp.Piecewise((1, formula), (0, True))
    return replace(law, definitions={**law.definitions, name: formula})


def _draws(sentence: str, law: RandomVariables, constant: Constant | None) -> list[_Draw]:
    follows = _FOLLOWS.fullmatch(sentence)
    found = follows or _FORMULA.fullmatch(sentence)
    if not found:
        raise DataError(say("Cannot read {sentence!r}. {advice}", sentence=sentence, advice=_ADVICE))
    subject, *condition = _GIVEN.split(re.sub(r"[()\[\]]", "", found[1]), maxsplit=1)
    meanings = {symbol.name: symbol for symbol in symbols_among([found[2]])} | dict(law.vocabulary.meanings)
    meanings |= {name_key(constant.symbol.name): constant.value} if constant else {}
    case = sp.true
    for part in re.split(r",(?!\d)|∩|\s(?:and|et)\s", "".join(condition)):
        if (bound := _BINDING.fullmatch(part.strip())) and not law.vocabulary.has(bound[2]):
            meanings[name_key(bound[2])] = read(bound[1], law.vocabulary)
        elif part.strip() and is_event(event := read(part, law.vocabulary)):
            case &= event
    if follows:
        space = _named(found[2], meanings)
        names = NAME_LIST.split(subject)
        return [_Draw((_require_new(name.strip(), law),), case, space) for name in names]
    if (pairs := _VALUE.findall(subject)) and len(pairs) == subject.count("="):
        point = tuple(exact(value, name) for name, value in pairs)
        mass, own = read(found[2], Vocabulary(meanings)), tuple(_require_new(name, law) for name, _ in pairs)
        return [
            _Draw(own, case, lambda put: Finite.collect([(point, put(mass))]), is_formula=True, is_cell=True)
        ]
    pairs = _BINDING.findall(subject)
    if not pairs or len(pairs) != subject.count("="):
        raise DataError(
            say(
                "Cannot read {sentence!r}. Give each variable a letter, as in P(X = k, Y = j).",
                sentence=sentence,
            )
        )
    own = tuple(_require_new(name, law) for name, _ in pairs)
    meanings |= {name_key(letter): Variable(name) for name, (_, letter) in zip(own, pairs, strict=True)}
    return [_Draw(own, case, _formula(found[2], Vocabulary(meanings), own), is_formula=True)]


def _named(text: str, meanings: dict[str, sp.Basic]) -> Callable[[Substitute], Space]:
    found = _FAMILY.fullmatch(text.strip())
    word = unicodedata.normalize("NFKD", found[1]).encode("ascii", "ignore").decode().lower() if found else ""
    families = [family for pattern, family in _FAMILIES.items() if re.fullmatch(pattern, word)]
    if not found or not families:
        raise DataError(
            say(
                "{text!r} is none of the laws U(a, b), B(p), B(n, p), G(p), H(total, marked, draws) and "
                "P(mean). Give its formula instead, as in 'P(X = k) = 1/2^k for k >= 1'.",
                text=text.strip(),
            )
        )
    law = only_reading(
        found[2].strip(), lambda reading: _parameters(Parser(reading, Vocabulary(meanings)), families)
    )
    if isinstance(law, list):
        return lambda put: Finite.collect(((put(value),), sp.Rational(1, len(law))) for value in law)
    space = cache(NamedLaw.space)
    return lambda put: space(NamedLaw(law.family, tuple(map(put, law.parameters))))


def _parameters(parser: Parser, families: list[Family]) -> NamedLaw | list[sp.Basic]:
    """A named law, or the values of a uniform one."""
    upcoming = parser.text.tokens
    if families == ["uniform"] and {"{", "⟦", "[", ".."} & set(upcoming):
        support = parser.bracketed(parser.support) if parser.text.next == "(" else parser.support()
        return NamedLaw("uniform", (support.low, support.high)) if isinstance(support, Integers) else support
    values = parser.bracketed(lambda: parser.listed(parser.sum))
    family = next((each for each in families if _PARAMETER_COUNTS.get(each, 1) == len(values)), None)
    if family is None:
        raise DataError(
            say(
                "A {family} law has {count} parameter(s).",
                family=families[-1],
                count=_PARAMETER_COUNTS.get(families[-1], 1),
            )
        )
    if family in ("Bernoulli", "binomial"):
        require_chance(values[-1])
    if family == "hypergeometric" and values[2].is_integer is False:
        # French courses write H(total, draws, share that is marked).
        values = [values[0], values[0] * values[2], values[1]]
    return NamedLaw(family, tuple(values))


def _formula(text: str, vocabulary: Vocabulary, names: Sequence[str]) -> Callable[[Substitute], Space]:
    mass, support = only_reading(text.strip(), lambda reading: _mass_and_support(Parser(reading, vocabulary)))
    variables = [Variable(name) for name in names]
    if missing := [variable for variable in variables if not support.has(variable)]:
        raise DataError(say("Say which values {missing} takes, as in '… for k in 1..n'.", missing=missing[0]))
    return lambda put: construction.on_region(put(mass), put(support), variables)


def _mass_and_support(parser: Parser) -> tuple[sp.Basic, sp.Basic]:
    text, mass = parser.text, parser.sum()
    comma, word = text.take_comma(), text.take("for", "pour", "if", "si")
    if not comma and not word:
        raise DataError(
            say("Say which values are taken, as in '… for k in 1..n' or '… for 1 <= j <= k <= n'.")
        )
    text.take("all", "tout", "tous")
    # In "i, j >= 0", what is said of j holds for i.
    alike = []
    while is_name(text.next) and text.tokens[-2:-1] == [","]:
        alike.append(parser.sum())
        text.take_comma()
    last = parser.vocabulary.meaning(text.next) if alike else None
    support = parser.disjunction()
    if not is_event(support):
        raise DataError(say("Say which values are taken, as in '… for k in 1..n'."))
    return mass, sp.And(support, *(support.xreplace({last: other}) for other in alike))


def _drawing(draws: Sequence[_Draw], law: RandomVariables, is_quiet: bool) -> RandomVariables:
    """Unless it `is_quiet`, it says so when independence is taken for granted."""
    names, mentioned = draws[0].names, {draw.case for draw in draws}
    tests = [law.function(draw.case) for draw in draws]
    if any(draw.case == sp.true for draw in draws[:-1]):
        raise DataError(
            say("{name} is given two laws. Keep one, or say when each holds: 'Y | X = 0 ~ …'.", name=names[0])
        )

    def conditional(*point: Outcome) -> Space:
        holding = [rank for rank, test in enumerate(tests) if test(*point) == sp.true]
        if not holding:
            at = ", ".join(f"{name} = {value}" for name, value in zip(law.names, point, strict=True))
            raise DataError(
                say(
                    "{name} has no law when {at}. Give one for each case, or one formula for all.",
                    name=names[0],
                    at=at,
                )
            )
        places = {
            each: value
            for each, value in zip(law.variables, point, strict=True)
            if not isinstance(value, str)
        }

        def put(formula: sp.Basic) -> sp.Basic:
            mentioned.add(formula)
            value = size_limits.substitute(formula.xreplace(law.definitions), places)
            if value.atoms(Variable) & set(law.variables):
                raise DataError(
                    say(
                        "{formula} holds a category. Give one law for each: 'Y | X = red ~ …'.",
                        formula=formula,
                    )
                )
            return value

        draw = draws[holding[0]]
        return construction.validated(draw.space(put))[0] if draw.is_formula else draw.space(put)

    if law.names and len(names) > 1:
        raise DataError(say("A formula for several variables must be the first statement."))
    space = construction.compound(law.space, conditional) if law.names else conditional()
    if law.names and not is_quiet and not sp.Tuple(*mentioned).has(*law.variables, *law.definitions):
        warn(
            [say("{name} was taken to be independent of {others}.", name=names[0], others=listed(law.names))]
        )
    return replace(law, space=space, names=(*law.names, *names))
