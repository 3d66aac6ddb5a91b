"""The worked solution of a law."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise

import sympy as sp

from factoscope.exact.exact_values import UNDEFINED, NoSuchMoment, Outcome
from factoscope.exact.laws import polyhedra
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.construction import Constant
from factoscope.exact.laws.independence import Independence, independence
from factoscope.exact.laws.named_laws import identify
from factoscope.exact.laws.random_variables import RandomVariables
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Space
from factoscope.exact.laws.solver import Solver
from factoscope.exact.laws.written_sums import chance, equal, letters
from factoscope.exact.solutions.notation import Formula, Shown, joined, legible, value_text
from factoscope.exact.solutions.solution_blocks import Block, Grid, Heading, labelled
from factoscope.exact.syntax.vocabulary import Operator
from factoscope.messages import say

Variables = Sequence[sp.Basic]

_MOST_COLUMNS = 13


def display(space: Space, variables: Variables, given: sp.Basic = sp.true) -> Iterator[Block]:
    """A law, as a table or as a formula."""
    values = letters(space, variables, list(given.free_symbols))
    asked = chance(equal(variables, values), given)
    if isinstance(space, Lattice):
        yield from _cases(space, asked, values)
    elif len(variables) == 1:
        rows = [[values[0], *space.values[0]], [asked, *map(_cell, _margin(space, 0))]]
        yield Grid(rows if len(rows[0]) <= _MOST_COLUMNS else list(zip(*rows, strict=True)))
    elif len(variables) == 2:
        xs, ys = space.values
        totals = [
            chance(equal([each], [value]), given) for each, value in zip(variables, values, strict=True)
        ]
        cells = [
            [*(space.mass((x, y)) for y in ys), mass] for x, mass in zip(xs, _margin(space, 0), strict=True)
        ]
        cells.append([*_margin(space, 1), sp.S.One])
        yield labelled(
            _corner(*variables), [*xs, totals[1]], [*ys, totals[0]], (map(_cell, row) for row in cells)
        )
    else:
        points = ([joined(", ", point), mass] for point, mass in space.possible)
        yield Grid([[joined(", ", values), asked], *points])


def _cell(mass: sp.Expr) -> Shown:
    return legible(mass) if mass.is_Rational else mass


def _corner(rows: sp.Basic, columns: sp.Basic) -> str:
    return f"{value_text(rows)} \\ {value_text(columns)}"


def _margin(space: Finite, index: int) -> list[sp.Expr]:
    margin = space.marginal(index)
    return [margin.mass((value,)) for value in space.values[index]]


def _cases(space: Lattice, asked: Operator, values: Sequence[sp.Symbol]) -> Iterator[Block]:
    pieces = polyhedra.join(space.pieces_at(tuple(values)), space.integers, space.known)
    overlaps = (first.region | second.region | space.known for first, second in combinations(pieces, 2))
    if any(map(polyhedra.is_feasible, overlaps)):
        yield Formula("{} = {}", asked, space.mass(tuple(values)))
        return
    for piece in pieces:
        bounds = sp.And.make_args(polyhedra.as_condition(piece.region)) if piece.region else ()
        yield Formula("{} = {}" + ",  {}" * len(bounds), asked, piece.term, *sp.ordered(bounds))


def naming(space: Space) -> Iterator[Block]:
    """The name of a law of one variable, if it has one."""
    if not (named := identify(space)):
        return
    texts = [value_text(parameter) for parameter in named.parameters]
    match named.family:
        case "uniform":
            yield say("This is the uniform law on the whole numbers from {a} to {b}.", a=texts[0], b=texts[1])
        case "Bernoulli":
            yield say("This is the Bernoulli law with parameter {p}.", p=texts[0])
        case "binomial":
            yield say("This is the binomial law with parameters {n} and {p}.", n=texts[0], p=texts[1])
        case "geometric":
            yield say("This is the geometric law with parameter {p}.", p=texts[0])
        case "geometric0":
            yield say("This is the geometric law with parameter {p}, counted from 0.", p=texts[0])
        case "Poisson":
            yield say("This is the Poisson law with parameter {mean}.", mean=texts[0])
        case "hypergeometric":
            yield say(
                "This is the hypergeometric law of {draws} draws among {total}, of which {marked} are marked "
                "(or of {marked} draws, with {draws} marked).",
                total=texts[0],
                marked=texts[1],
                draws=texts[2],
            )


def distribution_function(
    space: Space, variable: sp.Basic, given: sp.Basic = sp.true
) -> tuple[dict[Outcome, sp.Expr], list[Block]]:
    """P(X ≤ x) at each value, or at a symbol, and how to show it."""
    (x,) = letters(space, [variable], list(given.free_symbols))
    asked = chance(sp.Le(variable, x, evaluate=False), given)
    if isinstance(space, Lattice):
        law = RandomVariables(space, ("#",), symbols=frozenset([x]))
        below = law.variables[0] <= x
        value = law.comparing(below).space.expect(law.function(below))
        note = [say("This holds at whole numbers, and F is constant from one to the next.")] * space.is_whole
        return {x: value}, [Formula("F({}) = {} = {}", x, asked, value), *note]
    if not _is_ordered(space):
        raise NoSuchMoment(say("A distribution function needs values that are numbers."))
    values = sorted(space.values[0])
    totals = [tidy(total) for total in accumulate(space.mass((value,)) for value in values)]
    spans = [Formula("{} ≤ {} < {}", low, x, high) for low, high in pairwise(values)]
    spans = [Formula("{} < {}", x, values[0]), *spans, Formula("{} ≥ {}", x, values[-1])]
    table = labelled(
        "", spans, [Formula("F({}) = {}", x, asked)], ([_cell(total)] for total in [sp.S.Zero, *totals])
    )
    return dict(zip(values, totals, strict=True)), [table]


def _is_ordered(space: Space) -> bool:
    return isinstance(space, Lattice) or all(
        isinstance(each, sp.Expr) and each.is_number for each in space.values[0]
    )


def statement(law: RandomVariables, constant: Constant | None) -> Iterator[Block]:
    """The law as it was given, with its constant."""
    if constant:
        yield Heading(say("The normalising constant"))
        yield say("The probabilities must sum to 1, and none can be negative.")
        yield Formula("{} = 1", constant.total)
        yield Formula("{} = {}", constant.symbol, constant.value)
    yield Heading(say("The law") if len(law.names) == 1 else say("The joint law"))
    yield from display(law.space, law.variables)
    if len(law.names) == 1:
        yield from naming(law.space)
    for name, formula in law.definitions.items():
        yield Formula("{} = {}", name, formula)


def solution(law: RandomVariables) -> Iterator[Block]:
    """What a course asks of any law."""
    space, count, solver = law.space, len(law.names), Solver(law)
    if count == 1 and _is_ordered(space):
        yield Heading(say("The distribution function"))
        yield from distribution_function(space, law.variables[0])[1]
    if count > 1:
        yield Heading(say("Marginal laws"))
        yield say("The law of each variable is the joint law, summed over the values of the other.")
        for index, variable in enumerate(law.variables):
            yield from display(margin := space.marginal(index), [variable])
            yield from naming(margin)
    if count == 2:
        yield from _conditionals(law)
    if numeric := [each for index, each in enumerate(law.variables) if not law.has_categories(index)]:
        yield Heading(say("Expectations and variances"))
        for variable in numeric:
            yield from _moments(solver, variable)
    if count == len(numeric) == 2:
        yield from _covariance(solver)
    if count == 2:
        yield Heading(say("Independence"))
        yield from independence_lines(independence(space), law.variables)


def _conditionals(law: RandomVariables) -> Iterator[Block]:
    yield Heading(say("Conditional laws"))
    values = letters(law.space, law.variables)
    events = [equal([variable], [value]) for variable, value in zip(law.variables, values, strict=True)]
    yield Formula("{} = {} / {}", chance(*events), chance(sp.And(*events)), chance(events[1]))
    for index, variable in enumerate(law.variables):
        if isinstance(law.space, Finite):
            yield from _conditional_table(law, index)
            continue
        given = events[1 - index]
        space = law.declaring(values).given(given).space.marginal(index)
        yield from display(space, [variable], given)
        yield from naming(space)
        yield Formula("{} = {}", Operator.of("E", [variable], given), space.expect(lambda value: value))


def _conditional_table(law: RandomVariables, index: int) -> Iterator[Block]:
    """One row for each value of the other variable."""
    space, variable, other = law.table, law.variables[index], law.variables[1 - index]
    values, numeric = space.values[index], not law.has_categories(index)
    chances = {value: mass for (value,), mass in space.marginal(1 - index).possible}
    cells = []
    for given, total in chances.items():
        masses = [tidy(space.mass((given, value) if index else (value, given)) / total) for value in values]
        cells.append([*masses, tidy(sp.Matrix(masses).dot(values))] if numeric else masses)
    yield say("Each row is the law of {name} given a value of {other}.", name=variable.name, other=other.name)
    mean = Operator.of("E", [variable], sp.Tuple(other))
    yield labelled(_corner(other, variable), chances, [*values, *[mean] * numeric], cells)


def _moments(solver: Solver, variable: sp.Basic) -> Iterator[Block]:
    try:
        if solver.value(Operator.of("E", [variable])) not in UNDEFINED:
            solver.value(Operator.of("Var", [variable]))
    except NoSuchMoment:
        solver.working.append(say("{name} has no expectation.", name=variable.name))
    yield from solver.lines()


def _covariance(solver: Solver) -> Iterator[Block]:
    yield Heading(say("Covariance and correlation"))
    try:
        solver.value(Operator.of("ρ", solver.law.variables))
    except NoSuchMoment:
        solver.working.append(
            say("There is no correlation: a variable is constant, or has no finite variance.")
        )
    yield from solver.lines()


def verdict(found: Independence, variables: Variables) -> str:
    x, y = map(value_text, variables)
    if found.holds:
        return say(
            "{x} and {y} are independent: each joint probability is the product of the marginal ones.",
            x=x,
            y=y,
        )
    if found.holds is False:
        return say("{x} and {y} are not independent.", x=x, y=y)
    if found.condition is not None:
        return say(
            "The answer depends on the parameters: {x} and {y} can be independent only if {condition}.",
            x=x,
            y=y,
            condition=value_text(found.condition),
        )
    return say("Independence could be neither proved nor disproved.")


def independence_lines(found: Independence, variables: Variables) -> Iterator[Block]:
    if found.cell:
        events = [equal([variable], [value]) for variable, value in zip(variables, found.cell, strict=True)]
        chances = chance(sp.And(*events)), found.joint, *map(chance, events), found.product
        yield Formula("{} = {},  {}·{} = {}", *chances)
    yield verdict(found, variables)
