from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational as R

import factoscope as fs
from factoscope import DataError, DataWarning
from factoscope.exact import Integers, JointLaw, Law

n, N = sp.symbols("n N", integer=True, positive=True)
k, j = sp.symbols("k j", integer=True, nonnegative=True)
p, c = sp.symbols("p c", positive=True)
COUNTS = [[1, 1, 1, 1], [0, 2, 1, 1], [0, 0, 3, 1], [0, 0, 0, 4]]


def sixteenths(values, counts):
    return {value: R(count, 16) for value, count in zip(values, counts, strict=True)}


@pytest.fixture
def dice():
    return JointLaw([[f"{count}/16" for count in row] for row in COUNTS], x=range(1, 5), y=[1, 2, 3, 4])


def nested():
    return JointLaw.from_conditional(Law.uniform(1, n), lambda x: Law.uniform(1, x))


def test_a_die_and_the_larger_of_two(dice):
    assert dict(dice.marginal("y")) == sixteenths(range(1, 5), [1, 3, 5, 7])
    assert dice.conditional("x", given=3).values() == [R(1, 5), R(1, 5), R(3, 5), 0]
    assert dict(dice.law_of(lambda x, y: x + y)) == sixteenths(range(2, 9), [1, 1, 3, 2, 4, 1, 4])
    assert dice.law_of("XY") == sixteenths([1, 2, 3, 4, 6, 8, 9, 12, 16], [1, 1, 1, 3, 1, 1, 3, 1, 4])
    assert dice.conditional_expectation("x")[3] == R(12, 5)
    assert dice.probability("X = 1", given="Y <= 2") == R(1, 2)
    assert dice.marginal("X")[9] == 0


def test_uncorrelated_yet_dependent():
    law = JointLaw([[0.05, Fraction(1, 4), 0], ["17/60", "0,25", R(1, 6)]], x=[0, 1], y=[0, 1, 2])
    assert law.expectation(lambda x, y: x * y) == law.expectation("x") * law.expectation("y") == R(7, 12)
    assert law.is_independent() is False
    found = law.independence()
    assert (found.cell, found.joint, found.product) == ((0, 0), R(1, 20), R(1, 10))


def test_a_variable_and_its_square():
    law = JointLaw.from_function(Law(["1/6", "1/4", "1/6", "1/4", "1/6"], range(-2, 3)), lambda x: x**2)
    assert dict(law.marginal("y")) == {0: R(1, 6), 1: R(1, 2), 4: R(1, 3)}
    assert (law.expectation("y"), law.covariance(), law.is_independent()) == (R(11, 6), 0, False)


@pytest.mark.parametrize("build", [nested, lambda: JointLaw.from_formula("1/(n x)", Integers(1, n), "1..x")])
def test_uniform_below_a_uniform(build):
    law = build()
    assert law.probability(lambda x, y: x == y) == sp.harmonic(n) / n
    assert sp.expand(law.expectation("y") - (n + 3) / 4) == 0
    assert law.marginal("y")[1] == sp.harmonic(n) / n
    assert dict(law.conditional("y", given=2)) == {1: R(1, 2), 2: R(1, 2)}


def test_a_thinned_binomial():
    stages = JointLaw.from_conditional(Law.binomial(N, "1/6"), lambda z: Law.binomial(z, p))
    law = stages.transform(lambda z, x: x, lambda z, x: z - x)
    assert law.marginal("x") == Law.binomial(N, p / 6)
    assert law.marginal("x") != Law.binomial(N, p / 5)
    assert sp.expand(law.covariance() - N * p * (p - 1) / 36) == 0
    assert law.subs(N=4, p="1/3").marginal("x")[2] == 6 * R(1, 18) ** 2 * R(17, 18) ** 2


def test_polyas_urn():
    law = JointLaw.from_conditional(Law.bernoulli("1/2"), lambda x: Law.bernoulli((1 + c * x) / (2 + c)))
    assert sp.cancel(law[1, 1] - (1 + c) / (2 * (2 + c))) == 0
    assert law.marginal("x") == law.marginal("y") == {0: "1/2", 1: "1/2"}
    assert sp.cancel(law.correlation() - c / (2 + c)) == 0
    assert law.is_independent() is False


def test_a_constant_on_all_naturals():
    law = JointLaw.from_formula("a/(2^(x+1) y!)", x="0..oo", y=sp.S.Naturals0, solve_for="a")
    assert law.constants == {"a": 1 / sp.E}
    assert sp.simplify(law.marginal("x")[k] * 2 ** (k + 1)) == 1
    assert law.marginal("y")[j] == sp.exp(-1) / sp.factorial(j)
    assert law.is_independent() is True
    assert sp.expand(law.probability("Y >= 2") - (1 - 2 / sp.E)) == 0
    assert law.marginal("x")[-1] == law.marginal("x")["1/2"] == 0


QUANTITIES = [
    "X + Y <= 5",
    "X != Y",
    "X - Y = 2",
    "X = 2Y",
    "2X > 3Y + 1",
    "XY = 6",
    "XY > 6 or X^2 != 4Y",
    "mod(X, 2) = 0",
    "X^2 <= 10",
    "max(X, 2Y)",
    "abs(X - Y - 2)",
    "1/Y",
    "2^Y",
    lambda x, y: 1 < y < 4 or x == 3,
    lambda x, y: min(x, 3) if y > 1 else -y,
    lambda x, y: x in (2, 5),
]


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_symbolic_size_agrees_with_tables_of_several_sizes(quantity):
    general = nested().expectation(quantity)
    for size in (1, 2, 5, 8):
        cells = [[R(1, size * x) * int(y <= x) for y in range(1, size + 1)] for x in range(1, size + 1)]
        table = JointLaw(cells, range(1, size + 1), range(1, size + 1))
        assert general.subs(n, size).doit() == table.expectation(quantity)


def test_a_sum_with_no_closed_form_stays_a_sum():
    value = Law.uniform(1, n).expectation("1/X!")
    assert value.has(sp.Sum)
    assert [value.subs(n, size).doit() for size in (1, 2, 3)] == [1, R(3, 4), R(5, 9)]


def test_a_thinned_poisson_splits_into_independent_parts():
    law = JointLaw.from_conditional(Law.poisson(c), lambda z: Law.binomial(z, p)).transform("y", "x - y")
    assert law.marginal("x") == Law.poisson(c * p)
    assert law.is_independent() is True


def test_infinite_supports():
    geometric = Law.geometric(p)
    assert (geometric.expectation(), sp.cancel(geometric.variance() - (1 - p) / p**2)) == (1 / p, 0)
    assert geometric.expectation("2^X").subs(p, R(3, 4)) == 3
    assert geometric.expectation("2^X").subs(p, R(1, 4)) is sp.nan
    assert Law.geometric("1/2").expectation("2^X") == sp.oo
    pair = JointLaw.from_conditional(Law.geometric("1/2"), lambda _: Law.geometric("1/3"))
    assert pair.probability("X = Y") == R(1, 4)
    assert pair.law_of("min(X, Y)")[3] == R(2, 3) * R(1, 9)
    assert JointLaw.from_function(Law.poisson(1), "X^2").marginal("y")[4] == sp.exp(-1) / 2
    assert Law.from_formula("a/2^abs(x)", "-oo..oo", solve_for="a").variance() == 4
    assert Law.uniform(1, 10**9).expectation() == R(10**9 + 1, 2)


def test_independence_that_hangs_on_a_parameter_is_not_guessed():
    law = JointLaw([["p", "1/2 - p"], ["1/2 - p", p]])
    with pytest.warns(DataWarning, match="only if p = 1/4"):
        assert law.is_independent() is None
    assert JointLaw([["p q", "p(1-q)"], ["(1-p)q", "(1-p)(1-q)"]]).is_independent() is True


def test_python_comparisons_are_exact():
    law = JointLaw([["1/2"], ["1/2"]], x=[0.3, 0.5], y=[1])
    assert law.probability(lambda x, y: x <= 0.3) == law.probability(lambda x, y: x == 0.5) == R(1, 2)
    assert law.expectation(lambda x, y: [5, 7][y] * sp.Rational(y, 2)) == R(7, 2)
    assert law.expectation(lambda x, y: x / 3 + 0.5) == R(19, 30)
    with pytest.raises(DataError, match=r"sympy\.Eq"):
        nested().probability(lambda x, y: sp.Abs(x - y) == 1)


def test_counts_columns_and_categories():
    frame = pd.DataFrame({"hair": ["red", "fair", "red", "red"], "age": ["10-19", "0-9", "0-9", "10-19"]})
    law = JointLaw.from_data(frame["hair"], frame["age"])
    assert law.to_frame().equals(JointLaw.from_counts(pd.crosstab(frame["hair"], frame["age"])).to_frame())
    assert law.conditional("y", given="red")["10-19"] == R(2, 3)
    assert law.probability(lambda x, y: x == "red") == R(3, 4)
    with pytest.raises(DataError, match="category"):
        law.covariance()


def test_the_table_goes_to_correspondence_analysis(dice):
    expected = fs.CA().fit(np.array(COUNTS)).eigenvalues_
    np.testing.assert_allclose(dice.ca().eigenvalues_, expected)
    np.testing.assert_allclose(fs.CA().fit(dice).eigenvalues_, expected)


@given(st.lists(st.lists(st.integers(1, 9), min_size=3, max_size=3), min_size=2, max_size=3))
def test_moments_are_those_of_the_observations(counts):
    pairs = [(x, y) for x, y in product(range(len(counts)), range(3)) for _ in range(counts[x][y])]
    law = JointLaw.from_counts(counts)
    assert float(law.correlation()) == pytest.approx(np.corrcoef(np.transpose(pairs))[0, 1], abs=1e-12)
    assert law.is_independent() == (np.linalg.matrix_rank(counts) == 1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: JointLaw([["1/2", "1/3"]]), "sum to 5/6"),
        (lambda: JointLaw([["a", "2a"]]), r"sum to 3\*a.*solve_for"),
        (lambda: JointLaw([[1.5, -0.5]]), "is -1/2"),
        (lambda: JointLaw([["a", "2"]], solve_for="a"), "no value of a"),
        (lambda: JointLaw([[1, None]]), "Row 1, column 2"),
        (lambda: JointLaw([[0.5, 0.5], [0]]), "Row 2 has 1 cells"),
        (lambda: JointLaw([[0.5, 0.5]], y=[1, "1.0"]), "twice"),
        (lambda: JointLaw([[0.5, 0.5]], y=[1]), "2 columns"),
        (lambda: JointLaw([[1, 0]]).conditional("x", given=1), "is 0"),
        (lambda: JointLaw([[0.5, 0.5]]).correlation(), "constant"),
        (lambda: JointLaw([[0.5, 0.5]]).expectation("1/Y"), "no real value"),
        (lambda: JointLaw([[0.5, 0.5]]).probability("Y + 2"), "true or false"),
        (lambda: JointLaw([[1]], x=[9], y=[9]).expectation("X^Y^Y"), "at most"),
        (lambda: JointLaw(np.zeros((5000, 5000), dtype=bool)), "at most"),
        (lambda: JointLaw.from_data([1, np.nan], [1, 2]), "missing"),
        (lambda: JointLaw.from_formula("1/n", "1..n", "1..2"), "sum to 2"),
        (
            lambda: JointLaw.from_conditional(Law.uniform(0, n), lambda x: Law.uniform(1, x)),
            "support is empty",
        ),
        (
            lambda: JointLaw.from_conditional(Law.poisson(1), lambda x: Law.bernoulli(int(x == 1))),
            "Piecewise",
        ),
        (lambda: Law.from_formula("a/x", "1..oo", solve_for="a"), "infinite"),
        (lambda: Law.from_formula("1/2", (1, 3)), "two values or two ends"),
        (lambda: JointLaw({0: {0: 0.5, 1: 0.5}}), "not as a dict"),
        (lambda: JointLaw.from_formula("c(k + j)", [1, 2], [1, 2], solve_for="c"), "in x and y"),
        (lambda: JointLaw([[1]]).law_of(lambda x, y: (y, x)), "transform"),
        (lambda: Law.geometric("1/2")[10**12], "at most"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(DataError, match=message):
        build()


def test_floats_stand_for_the_fractions_that_python_rounded():
    law = JointLaw([[1 / 20, 1 / 4, 0], [17 / 60, 1 / 4, 1 / 6]])
    assert law[1, 0] == R(17, 60)
    assert Law([0.1 + 0.2, 1 - 0.3]) == {0: "3/10", 1: "7/10"}
    assert JointLaw.from_formula(lambda x, y: 1 / 36, range(1, 7), range(1, 7))[2, 3] == R(1, 36)
    assert law.expectation(lambda x, y: (x - 2 / 3) ** 2) == R(19, 90)
    for digits in ("0.1234567890123", "1234567.891234", "1.4142135623730951"):
        assert Law([1], [float(digits)]).keys() == [R(digits)]


def test_one_law_however_it_is_given(dice):
    cells = {(x + 1, y + 1): count for (x, y), count in np.ndenumerate(COUNTS) if count}
    pairs = [pair for pair, count in cells.items() for _ in range(count)]
    assert (
        dice == JointLaw({pair: count / 16 for pair, count in cells.items()}) == JointLaw.from_counts(cells)
    )
    assert dice == JointLaw.from_data(pairs) == JointLaw.from_data(pd.DataFrame(pairs))
    assert dice == JointLaw(dice.table, dice.x, dice.y) != dice.transform("y", "x")
    assert nested() == JointLaw.from_formula("1/(n x)", (1, n), "1..x")
    assert Law.from_formula("1/2^x", (1, float("inf"))) == Law.geometric("1/2")
    assert Law.from_formula("1/2", (0, 1)) == Law.bernoulli(0.5)


def test_the_law_of_y_keeps_its_name(dice):
    law = dice.marginal("y")
    assert law.expectation("Y") == law.expectation() == R(25, 8)
    assert law.probability("Y > 3") == R(7, 16)
    assert "P(Y = y)" in repr(law) and "Var(Y)" in law.steps()


def test_events_as_conditions_and_as_numbers(dice):
    assert dice.conditional("x", given="Y <= 2") == {1: "1/2", 2: "1/2"}
    assert dice.conditional_expectation("x", given=lambda x, y: y <= 2) == R(3, 2)
    assert dice.law_of(lambda x, y: int(x < y)) == Law.bernoulli("3/8")
    assert nested().expectation(lambda x, y: int(x == y)) == sp.harmonic(n) / n


def test_cases_that_agree_at_their_edge_are_one_formula():
    law = JointLaw.from_formula("1/n^2", Integers(1, n), Integers(1, n))
    assert law.expectation(max) == sp.factor((n + 1) * (4 * n - 1) / (6 * n))
    assert "(2·x - 1)/n^2" in repr(law.law_of(max))
    assert nested().probability("Y < X") == (n - sp.harmonic(n)) / n


@pytest.mark.parametrize("formula", ["a", "a x y"])
def test_a_product_on_a_square_of_any_size_is_independent(formula):
    assert JointLaw.from_formula(formula, "1..n", "1..n", solve_for="a").is_independent() is True


def test_a_correlation_that_does_not_depend_on_the_size():
    triangle = JointLaw.from_formula("2/(n(n + 1))", "1..n", "1..x")
    assert triangle.correlation() == R(1, 2)
    assert triangle.correlation("x", "-2y") == R(-1, 2)
    assert triangle.independence().holds is not True


def test_categories_equal_no_formula():
    assert Law({"red": 1}) != Law.poisson(1)
