import pickle

import pandas as pd
import pytest

from factoscope import DataError, exact

ROWS = [[3, "8/5", 5], [4, 2, 6], [3, "9/5", 6]]


def test_one_solution_in_three_formats():
    steps = exact.pca(ROWS).steps()
    assert "det(λI − V) = λ·(λ - 9/25)·(λ - 1/9)" in steps
    assert r"$\frac{9}{25} \approx  0.3600$" in steps.markdown() == steps._repr_markdown_()
    assert steps.latex() == exact.pca(ROWS).steps(format="latex")
    assert steps.latex().isascii() and steps.latex().count("{") == steps.latex().count("}")
    assert pickle.loads(pickle.dumps(steps)).markdown() == steps.markdown()


def test_french_has_decimal_commas():
    steps = exact.pca(ROWS).steps("fr")
    assert "Valeurs propres" in steps and "0,3600" in steps and "0{,}3600" in steps.latex()
    with pytest.raises(DataError, match="language"):
        exact.pca(ROWS).steps("de")


def test_a_formula_is_worked_too():
    steps = exact.JointLaw.from_formula("a/(2^(x+1) y!)", "0..oo", "0..oo", solve_for="a").steps()
    assert "e·a = 1" in steps and "Var(X) = E(X²) − E(X)² = 3 − 1 = 2" in steps and "are independent" in steps
    assert "E(X) = ∑[x = 1..∞] 1/(x + 1) = ∞" in exact.Law.from_formula("1/(x(x+1))", "1..oo").steps()


def test_a_mixture_is_shown_case_by_case():
    law = exact.JointLaw.from_conditional({0: 0.5, 1: 0.5}, lambda x: exact.Law.poisson(x + 1))
    assert "P(Y = y | X = x) = 2^y·exp(-2)/y!,  x = 1,  y ≥ 0" in law.steps()


def test_labels_stay_text():
    labels = ["</script>|$a_$", r"\input{x}" + "\x1b[31m"]
    frame = pd.DataFrame([[1, 2], [3, 1]], index=labels, columns=labels)
    for steps in (exact.pca(frame).steps(), exact.JointLaw.from_counts(frame).steps()):
        assert "\x1b" not in steps + steps.markdown() + steps.latex()
        assert "</script>" not in steps.markdown() and "$a_$" not in steps.markdown()
        assert r"\input" not in steps.latex() and r"\$a\_\$" in steps.latex()


def test_greek_letters_are_commands_that_any_latex_knows():
    latex = exact.JointLaw([["θ", "1/2 - θ"], ["1/2 - θ", "θ"]], x=["λ", "Ω"]).steps().latex()
    assert latex.isascii() and r"\theta" in latex and r"$\lambda$" in latex and r"$\Omega$" in latex
