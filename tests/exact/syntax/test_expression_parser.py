import subprocess
import sys
from contextlib import suppress

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational as R

from factoscope import DataError, exact
from factoscope.exact import JointLaw, Law, parse

p, q = sp.symbols("p q")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 8/5 ", R(8, 5)),
        ("0.1", R(1, 10)),
        ("−0,125", R(-1, 8)),
        ("12.5 %", R(1, 8)),
        ("2e-3", R(1, 500)),
        ("-2^2", -4),
        ("2**3**2", 512),
        ("2^-1", R(1, 2)),
        ("3!/√4", 3),
        ("1/e", 1 / sp.E),
        ("2p(1-p)²", 2 * p * (1 - p) ** 2),
        ("binomial(4,2)", 6),
        ("max(0,5; 0)", R(1, 2)),
        ("N + I + S", sum(sp.symbols("N I S"))),
        ("not p < 1 or q = 2", (p >= 1) | sp.Eq(q, 2)),
    ],
)
def test_reads(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1 +",
            "(1",
            "1 2",
            "1/0",
            "1/2p",
            "1,234",
            "p.real",
            "open(1)",
            "__import__('os')",
            "[1][0]",
            "sqrt(1;2)",
        ),
        *(
            "9**9**9",
            "1e999999999",
            "1e-999999999",
            "999999!",
            "(9^999)^999",
            "exp(exp(exp(99)))",
            "2^(p+10^99)",
        ),
        *(
            "exp(9999 log(9^999))",
            "(p+q+1)^150",
            "p^9999",
            "binomial(p;9999)",
            "sqrt(7^999+1)",
            "(1+√2)^9999",
        ),
        *("(" * 100 + "1" + ")" * 100, "-" * 200 + "1", "1" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_refuses(text):
    with pytest.raises(DataError, match="Cannot read"):
        parse(text)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"0129p()+-*/^!<=&|~,.%√e", "oo", "max(", "mod(", "log(", "9999"]), max_size=8)
)
def test_any_text_is_read_or_refused(tokens):
    with suppress(DataError):
        assert isinstance(parse("".join(tokens)), sp.Basic)


def test_no_text_reaches_sympys_reader(monkeypatch):
    def attempts(text):
        law = JointLaw([[0.5], [0.5]], x=[text, "b"], y=[1])
        uniform = Law.uniform(1, "n")
        yield from (law.steps, law.covariance, lambda: law.expectation("X + 1"), lambda: law["p", "p"])
        yield from (lambda: law.expectation(lambda x, y: y + x), lambda: law.probability(lambda x, y: x))
        yield from (lambda: law.law_of(lambda x, y: x).steps(), lambda: law.conditional("y", given=text))
        yield from (lambda: JointLaw([[text]]), lambda: law.expectation(text), lambda: uniform[text])
        yield from (lambda: uniform.subs(n=text), lambda: uniform.expectation(lambda x: text))
        yield from (
            lambda: Law.from_formula(1, f"1..{text}"),
            lambda: Law.poisson(text),
            lambda: uniform == {1: text},
        )
        yield from (lambda: exact.pca([[text], [1]]), lambda: exact.pca([[0], [1]], [text, 1], [text]))

    seen = []
    monkeypatch.setattr("sympy.parsing.sympy_parser.parse_expr", lambda text, **_: seen.append(text))
    for attempt in [*attempts("len('ab')"), *attempts("word")]:
        with suppress(DataError, TypeError):
            attempt()
    assert seen == []
    sp.sympify("witness")
    assert seen == ["witness"]


def test_sympy_waits_until_it_is_needed():
    code = "import sys, factoscope, factoscope.cli; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
