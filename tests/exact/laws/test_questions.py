import pytest
import sympy as sp
from sympy import Rational as R

from factoscope import DataError
from factoscope.exact import JointLaw, Law, parse

COUNTS = [[1, 1, 1, 1], [0, 2, 1, 1], [0, 0, 3, 1], [0, 0, 0, 4]]


def dice(names=("X", "Y")):
    return JointLaw.from_counts(COUNTS, x=range(1, 5), y=range(1, 5), names=names)


@pytest.mark.parametrize(
    "text",
    [
        "X=1|Y=3",
        "P(X=1|Y=3)",
        "P(X = 1 ∣ Y = 3)",
        "x = 1 given y = 3",
        "P(X = 1 sachant que Y = 3)",
        "P_{Y=3}(X=1)",
        "ℙ_[Y=3]([X=1])",
        "P(|X - Y| = 2 | Y = 3)",
    ],
)
def test_the_bar_means_given(text):
    assert dice().probability(text) == dice().ask(text).value == R(1, 5)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("P(X=1,Y=3)", R(1, 16)),
        ("P(X = 1 et Y = 3)", R(1, 16)),
        ("P((X, Y) = (1, 3))", R(1, 16)),
        ("P({X = 1} ∪ {Y = 3})", R(1, 2)),
        ("P(X = 1 ou Y = 3)", R(1, 2)),
        ("P(X < 2,5)", R(1, 2)),
        ("P(X in {1,2})", R(1, 2)),
        ("P(X ∈ ]1, 3])", R(1, 2)),
        ("P(X ∈ ⟦2, 4⟧)", R(3, 4)),
        ("P(Y est pair)", R(5, 8)),
        ("E(2|X - Y|)", R(5, 4)),
        ("E(XY²) - E(X Y^2)", 0),
        ("E(X | Y = 3)", R(12, 5)),
        ("E(X | Y)", {1: 1, 2: R(5, 3), 3: R(12, 5), 4: R(22, 7)}),
        ("E(Var(X | Y)) + Var(E(X | Y))", R(5, 4)),
        ("E((X - E(X))²)", R(5, 4)),
        ("Cov(X, X + Y)", R(15, 8)),
        ("σ(X)", sp.sqrt(5) / 2),
        ("la variance de X", R(5, 4)),
        ("law of X given Y = 2", {1: "1/3", 2: "2/3"}),
        ("cdf of Y", {1: R(1, 16), 2: R(1, 4), 3: R(9, 16), 4: 1}),
    ],
)
def test_questions_as_a_sheet_writes_them(question, value):
    assert dice().ask(question).value == value


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("E(X1 + X2)", "no 'X1'.*X, Y"),
        ("P(X = 1 und Y = 3)", "no 'und'"),
        ("P(X = x)", "--symbols x"),
        ("P(X = 1 / Y = 3)", "slash"),
        ("E(X / Y = 3)", "slash"),
        ("P(X = 1 ∪ X = 2 ∩ Y = 3)", "two ways"),
        ("P(X=1,2<Y)", "two ways"),
        ("E(log(8,2))", "two ways"),
        ("E(max(1,5,X))", "two ways"),
        ("E(1/XY)", "two ways"),
        ("P(X = 1 ou 2)", "true or false"),
        ("P(X = 1 || Y = 3)", "Cannot read"),
        ("P(X = 1 | Y = 3 | Y = 4)", "once in a question"),
        ("P(X = 4 | Y = 9)", "probability 0"),
        ("E(X)/P(Y = 9)", "divides by zero"),
    ],
)
def test_what_has_no_meaning_or_two_is_refused(question, message):
    with pytest.raises(DataError, match=message):
        dice().ask(question)


def test_every_method_refuses_a_name_that_the_law_lacks():
    law = dice()
    for method in (law.probability, law.expectation, law.variance, law.law_of, law.covariance):
        with pytest.raises(DataError, match="no 'Z'"):
            method("Z > 1")
    with pytest.raises(DataError, match="no 'X'"):
        law.marginal("y").probability("X = 1")
    with pytest.raises(DataError, match="bar means 'given'"):
        parse("p = 1 | q = 3")


def test_variables_take_any_names():
    law = dice(["X₁", "X_2"])
    assert law.expectation("X1X2") == law.expectation("X₁·X_{2}") == R(135, 16)
    assert law.marginal("X₂") == law.marginal("y") == dice().marginal("y")
    assert "P(X2 = x2)" in law.steps() and r"X_{2}" in law.steps().latex()
    assert dice(["Y", "X"]).marginal("x") == dice().marginal("y")
    with pytest.raises(DataError, match="Var"):
        dice(["U", "V"]).ask("V(U)")


def test_categories_are_asked_for_by_name():
    law = JointLaw.from_counts(
        [[1, 2], [3, 4]], x=["red", "dark blue"], y=["1", "2+"], names=["hair", "kids"]
    )
    assert law.ask("P(hair = red | kids = 1)").value == R(1, 4)
    assert law.probability("hair = 'dark blue', kids != '2+'") == R(3, 10)
    assert law.ask("law of hair given kids = 1").value == {"red": "1/4", "dark blue": "3/4"}


def test_an_answer_shows_the_sum_and_then_its_value():
    assert "P(X + Y = 4) = P(X = 1, Y = 3) + P(X = 2, Y = 2) = 1/16 + 1/8 = 3/16" in str(
        dice().ask("X + Y = 4")
    )
    nested = JointLaw.from_formula("1/(n x)", "1..n", "1..x")
    assert "E(Y) = ∑[x = 1..n] ∑[y = 1..x] y/(n·x) = (n + 3)/4" in str(nested.ask("E(Y)"))


def test_a_declared_symbol():
    k = sp.Symbol("k")
    value = Law.geometric("1/2").ask("P(X > k)", symbols="k").value
    assert [value.subs(k, at) for at in (-1, 0, 3)] == [1, 1, R(1, 8)]
