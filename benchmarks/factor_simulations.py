"""Seeded simulations behind the rates in docs/factor-analysis.md.

python benchmarks/factor_simulations.py [count] [fit] [scales] [--runs N]
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd

import factoscope as fs

FIVE = (-1.5, -0.5, 0.5, 1.5)
TWO = (0.0,)


def items(
    generator,
    n_rows,
    sizes,
    loadings=(0.5, 0.8),
    between=0.3,
    minor=0.0,
    cuts=None,
    shift=0.0,
    gaps=0.0,
    law=None,
):
    """`sizes` items for each factor. Forty minor factors hold `minor` of the unique variance.

    Each item's `cuts` move by up to `shift` deviations, which makes it easy or hard.
    """
    pattern = np.repeat(np.eye(len(sizes)), sizes, axis=0) * generator.uniform(*loadings, (sum(sizes), 1))
    matrix = pattern @ (between + (1 - between) * np.eye(len(sizes))) @ pattern.T
    small = generator.standard_normal((len(matrix), 40)) * 0.9 ** np.arange(40)
    small *= np.sqrt(minor * (1 - np.diag(matrix)) / (small**2).sum(axis=1))[:, None]
    matrix += small @ small.T
    np.fill_diagonal(matrix, 1)
    values = generator.standard_normal((n_rows, len(matrix))) @ np.linalg.cholesky(matrix).T
    if law:
        values = law(values)
    if cuts:
        moves = generator.permutation(np.linspace(-shift, shift, len(matrix)))
        values = np.digitize(values + moves, cuts).astype(float)
    return pd.DataFrame(values).mask(generator.random(values.shape) < gaps)


def case(n_rows, sizes, **options):
    return partial(items, n_rows=n_rows, sizes=sizes, **options)


NOISE, STRONG = {"loadings": (0, 0)}, {"loadings": (0.7, 0.9)}
COUNTS = {
    "Noise, 20 items, 150 rows": (0, case(150, [20], **NOISE)),
    "Noise, 15 yes/no items of unequal difficulty, 300 rows": (
        0,
        case(300, [15], cuts=TWO, shift=1.8, **NOISE),
    ),
    "4 × 5 items, factors correlated at 0.6, 400 rows": (4, case(400, [5] * 4, between=0.6)),
    "3 × 4 items, factors correlated at 0.7, 200 rows": (3, case(200, [4] * 3, between=0.7)),
    "Factors of 12, 6 and 3 items, correlated at 0.5, 400 rows": (3, case(400, [12, 6, 3], between=0.5)),
    "3 × 5 items, loadings of 0.35 to 0.55, 300 rows": (3, case(300, [5] * 3, loadings=(0.35, 0.55))),
    "3 × 5 items, 60 rows": (3, case(60, [5] * 3)),
    "8 × 8 five-point items, 600 rows": (8, case(600, [8] * 8, cuts=FIVE, shift=1)),
    "3 × 5 items, 30% gaps, 300 rows": (3, case(300, [5] * 3, gaps=0.3)),
    "2 × 8 log-normal items, 400 rows": (2, case(400, [8] * 2, law=lambda values: np.exp(0.7 * values))),
    "4 × 8 items and minor factors, 5,000 rows": (4, case(5000, [8] * 4, minor=0.15)),
    "40 items and minor factors, 3,000 rows": (1, case(3000, [40], minor=0.15)),
    "20 items and strong minor factors, 5,000 rows": (1, case(5000, [20], minor=0.3)),
    "20 yes/no items of unequal difficulty, 1,000 rows": (1, case(1000, [20], cuts=TWO, shift=1.8, **STRONG)),
    "The same, 200 rows": (1, case(200, [20], cuts=TWO, shift=1.8, **STRONG)),
    "The same, 10,000 rows": (1, case(10_000, [20], cuts=TWO, shift=1.8, **STRONG)),
    "3 × 8 yes/no items of unequal difficulty, 1,000 rows": (
        3,
        case(1000, [8] * 3, cuts=TWO, shift=1.5, **STRONG),
    ),
    "2 × 6 of them, loadings of 0.5 to 0.8, correlated at 0.5": (
        2,
        case(1000, [6] * 2, between=0.5, cuts=TWO, shift=1.5),
    ),
    "16 five-point items, skewed both ways, 2,000 rows": (
        1,
        case(2000, [16], cuts=FIVE, shift=2.2, **STRONG),
    ),
}
FITS = {
    "2 × 5 yes/no items, 500 rows": (2, case(500, [5] * 2, cuts=TWO, shift=0.8)),
    "2 × 6 yes/no items of unequal difficulty, 500 rows": (2, case(500, [6] * 2, cuts=TWO, shift=1.5)),
    "2 × 5 five-point items, 100 rows": (2, case(100, [5] * 2, cuts=FIVE, shift=0.5)),
    "3 × 5 skewed five-point items, 20% gaps, 500 rows": (
        3,
        case(500, [5] * 3, cuts=FIVE, shift=1.2, gaps=0.2),
    ),
    "2 × 6 measurements, Pearson's, 2% gaps, 400 rows": (2, case(400, [6] * 2, gaps=0.02)),
    "The same, 25% gaps": (2, case(400, [6] * 2, gaps=0.25)),
    "4 × 10 five-point items, 300 rows": (4, case(300, [10] * 4, cuts=FIVE, shift=0.5)),
}


def samples(draw, runs):
    return (draw(np.random.default_rng(seed)) for seed in range(runs))


def count(runs):
    print("| Table | Too few | Too many | Horn's too few | Horn's too many |\n|---|---|---|---|---|")
    for name, (truth, draw) in COUNTS.items():
        choices = [fs.choose_dimensions(fs.FactorAnalysis(1).fit(table)) for table in samples(draw, runs)]
        ours, horn = np.array([(each.recommended, each.by_rule["parallel"]) for each in choices]).T
        show(name, ours < truth, ours > truth, horn < truth, horn > truth)


def fit(runs):
    def pvalue(table, n_factors):
        kind = "polychoric" if table.nunique().max() <= 5 else "pearson"
        return fs.FactorAnalysis(n_factors, rotation=None, correlation=kind).fit(table).statistics_["pvalue"]

    print("| Table | True model rejected | One factor too few accepted |\n|---|---|---|")
    for name, (truth, draw) in FITS.items():
        true, short = np.array(
            [(pvalue(table, truth), pvalue(table, truth - 1)) for table in samples(draw, 2 * runs)]
        ).T
        show(name, true < 0.05, short >= 0.05)


def bifactor_items(generator, n_rows, n_groups, size):
    groups = np.repeat(np.eye(n_groups), size, axis=0) * generator.uniform(0.35, 0.6, (n_groups * size, 1))
    pattern = np.column_stack([generator.uniform(0.5, 0.7, len(groups)), groups])
    unique = generator.standard_normal((n_rows, len(groups))) * np.sqrt(1 - (pattern**2).sum(axis=1))
    return generator.standard_normal((n_rows, n_groups + 1)) @ pattern.T + unique


def scales(runs):
    print("| Table | Some scale is wrong |\n|---|---|")
    for n_rows, n_groups, size in [(500, 2, 5), (500, 3, 4), (1000, 4, 5)]:
        truth = np.arange(n_groups * size).reshape(n_groups, size).tolist()
        tables = samples(partial(bifactor_items, n_rows=n_rows, n_groups=n_groups, size=size), runs)
        found = [fs.FactorAnalysis(rotation="bifactor").fit(table).scales_["items"][1:] for table in tables]
        show(f"{n_groups} groups of {size}, {n_rows:,} rows", [sorted(each) != truth for each in found])


def show(name, *events):
    print("|", " | ".join([name, *(f"{np.mean(each):.0%}" for each in events)]), "|", flush=True)


if __name__ == "__main__":
    topics = {"count": count, "fit": fit, "scales": scales}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=[[], *topics], metavar="TOPIC")
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fs.DataWarning)
    for topic in arguments.topics or topics:
        topics[topic](arguments.runs)
