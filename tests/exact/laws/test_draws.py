import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sympy import Rational as R

from factoscope import DataError
from factoscope.exact import Draws, Law

c, k, p, n = sp.symbols("c k p n")
seeded = settings(max_examples=8, deadline=None, derandomize=True, database=None)


def test_polyas_urn_as_a_sheet_asks_for_it():
    urn = Draws.urn(1, 1, "c")
    same = (1 + c) / (2 * (2 + c))
    assert urn.ask("law of Z₂").value == Law.polya(2, 1, 1, "c") == {0: same, 1: 1 / (2 + c), 2: same}
    assert urn.ask("P(Xₚ₊₁ = 1 | Zₚ = k)").value == (1 + k * c) / (2 + p * c)
    assert urn.ask("E(Zₚ)").value == p / 2
    assert urn.ask("P(Xₚ = 1)").value == urn.ask("P(X_{p+1} = 1)").value == R(1, 2)
    assert "By induction" in urn.steps() and "récurrence" in urn.steps("fr")


@seeded
@given(st.integers(1, 7), st.integers(1, 5), st.integers(1, 5), st.integers(1, 4))
def test_an_urn_against_the_beta_binomial_law(draws, white, black, added):
    twin = stats.betabinom(draws, white / added, black / added)
    law, values = Law.polya(draws, white, black, added), range(draws + 1)
    assert_allclose([float(law[value]) for value in values], twin.pmf(values))
    assert_allclose([float(law.cdf(value + 0.5)) for value in values], twin.cdf(values))
    assert float(Draws.urn(white, black, added).ask("Var(Z_n)").value.subs(n, draws)) == pytest.approx(
        twin.var()
    )
    assert Law.polya("n", white, black, added).subs(n=draws) == law


@seeded
@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 6))
def test_a_chain_against_the_powers_of_its_matrix(stay, join, draws):
    chain = Draws(f"{join}/10 + ({stay} - {join})/10 * X_n", first=1)
    twin = np.linalg.matrix_power(np.array([[10 - join, join], [10 - stay, stay]]) / 10, draws - 1)[1, 1]
    assert float(chain.ask(f"P(X{draws} = 1)").value) == pytest.approx(twin)
    assert float(chain.ask("P(X_n = 1)").value.subs(n, draws)) == pytest.approx(twin)


def test_other_urns_have_named_laws():
    assert repr(Law.polya(4, 1, 2, 0).identify()) == "binomial(4, 1/3)"
    assert repr(Law.polya(3, 4, 5, -1).identify()) == "hypergeometric(9, 4, 3)"
    assert repr(Law.polya("n").identify()) == "uniform(0, n)"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Law.polya(4, 1, 1, -1), "fewer draws"),
        (lambda: Law.polya(10**9), "at most"),
        (lambda: Law.polya(-1), "whole number"),
        (lambda: Law.polya(2, 0, 0), "cannot hold"),
        (lambda: Draws("X_n/2"), "first"),
        (lambda: Draws("P(X_{n+1} = 0 | Z_n = k) = 1/2"), "Write the rule"),
        (lambda: Draws.urn(1, 1, "c").ask("P(X0 = 1)"), "counted from 1"),
        (lambda: Draws.urn(1, 1, "c").ask("E(Y)"), "no 'Y'"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(DataError, match=message):
        build()
