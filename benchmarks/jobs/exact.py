"""Exact arithmetic.

Each job builds its object and writes the whole worked solution, with nothing cached from the run before.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Job
from sympy import CRootOf, Symbol
from sympy.core.cache import clear_cache

from factoscope.exact import JointLaw, Law, pca
from factoscope.exact.laws import closed_sums, polyhedra

c = Symbol("c", positive=True)

EXAMPLES: dict[str, Callable[[], Any]] = {
    "PCA, 3 × 3 in fractions": lambda: pca([[3, "8/5", 5], [4, 2, 6], [3, "9/5", 6]]),
    "PCA, 6 × 3": lambda: pca([(16, 2, 0), (8, 12, 10), (12, 16, 14), (20, 8, 14), (16, 4, 10), (0, 6, 12)]),
    "Law, 4 × 4 table": lambda: JointLaw.from_counts(np.triu(np.ones((4, 4), int)) + np.diag(range(4))),
    "Law, 2 × 3 table": lambda: JointLaw([["1/20", "1/4", 0], ["17/60", "1/4", "1/6"]]),
    "Law of (X, X²)": lambda: JointLaw.from_function(Law(["1/6", "1/4"] * 2 + ["1/6"], range(-2, 3)), "X^2"),
    "Law, uniform below a uniform on 1..n": lambda: JointLaw.from_conditional(
        Law.uniform(1, "n"), lambda x: Law.uniform(1, x)
    ),
    "Law, binomial of a binomial, in N and p": lambda: JointLaw.from_conditional(
        Law.binomial("N", "1/6"), lambda z: Law.binomial(z, "p")
    ).transform("Y", "X - Y"),
    "Law, Pólya's urn, in c": lambda: JointLaw.from_conditional(
        Law.bernoulli("1/2"), lambda x: Law.bernoulli((1 + c * x) / (2 + c))
    ),
    "Law on all naturals, with a constant": lambda: JointLaw.from_formula(
        "a/(2^(x+1) y!)", "0..oo", "0..oo", solve_for="a"
    ),
}
TABLE = np.random.default_rng(0).integers(0, 20, (10, 5))


def solve(build: Callable[[], Any]) -> int:
    clear_cache()
    CRootOf.clear_cache()
    for function in (*vars(polyhedra).values(), *vars(closed_sums).values()):
        if hasattr(function, "cache_clear"):
            function.cache_clear()
    return len(build().steps())


def job(name: str, build: Callable[[], Any], seconds: int) -> Job:
    return Job(name, lambda: build, solve, target=f"under {seconds} s")


JOBS = [
    *(job(name, build, 2) for name, build in EXAMPLES.items()),
    job("PCA, 10 × 5 integers", partial(pca, TABLE), 5),
    job("PCA, 10 × 5 integers, scaled", partial(pca, TABLE, scale=True), 5),
]
