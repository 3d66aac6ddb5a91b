"""Seeded simulations behind the rates in docs/confirmatory.md.

python benchmarks/confirmatory_simulations.py [true_models] [invariance] [exploratory] [--runs N]
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import factoscope as fs

LOADINGS = np.tile([0.8, 0.7, 0.6, 0.5], 3)
PATTERN = np.repeat(np.eye(3), 4, axis=0) * LOADINGS[:, None]
FACTORS = {name: list(range(4 * at, 4 * at + 4)) for at, name in enumerate("abc")}
FIVE, SKEWED, TWO = (-1.5, -0.5, 0.5, 1.5), (0.0, 0.6, 1.1, 1.6), (0.0,)


def items(generator, n_rows, cuts=None, heavy=False, gaps=False, shift=0.0):
    """Three factors that correlate at 0.3, of four items each. Under `gaps`, one item decides who skips."""
    factors = generator.standard_normal((n_rows, 3)) @ np.linalg.cholesky(0.3 + 0.7 * np.eye(3)).T
    values = factors @ PATTERN.T + generator.standard_normal((n_rows, 12)) * np.sqrt(1 - LOADINGS**2) + shift
    if heavy:
        values /= np.sqrt(generator.chisquare(9, (n_rows, 1)) / 7)
    skipped = (generator.random(values.shape) < np.where(values[:, :1] > 0, 0.3, 0.05)) & (np.arange(12) > 0)
    if cuts:
        values = np.digitize(values + np.linspace(-0.5, 0.5, 12), cuts).astype(float)
    return pd.DataFrame(values).mask(skipped & gaps)


ORDINAL, ROBUST = {"ordinal": True}, {"robust": True}
TRUE_MODELS = {
    "Normal items, 200 rows, ML": (200, {}, {}),
    "Normal items, 500 rows, ML": (500, {}, {}),
    "Gaps that depend on an answer, 500 rows, ML": (500, {"gaps": True}, {}),
    "Heavy tails, 500 rows, ML": (500, {"heavy": True}, {}),
    "Heavy tails, 500 rows, robust": (500, {"heavy": True}, ROBUST),
    "Five-point items, 200 rows, WLSMV": (200, {"cuts": FIVE}, ORDINAL),
    "Five-point items, 500 rows, WLSMV": (500, {"cuts": FIVE}, ORDINAL),
    "Skewed five-point items, 500 rows, WLSMV": (500, {"cuts": SKEWED}, ORDINAL),
    "Binary items, 200 rows, WLSMV": (200, {"cuts": TWO}, ORDINAL),
    "Binary items, 500 rows, WLSMV": (500, {"cuts": TWO}, ORDINAL),
}


def generators(runs):
    return (np.random.default_rng(seed) for seed in range(runs))


def true_models(runs):
    print("| Data | Rejected at 5% | 95% intervals that hold the loading | No test |\n|---|---|---|---|")
    for name, (n_rows, law, options) in TRUE_MODELS.items():
        pvalues, held = [], []
        for generator in generators(runs):
            model = fs.CFA(FACTORS, **options).fit(items(generator, n_rows, **law))
            pvalues.append(model.statistics_["pvalue"])
            table = model.parameters_[:12].dropna(subset="lower")
            held += list(pd.Series(LOADINGS)[table.index].between(table["lower"], table["upper"]))
        tested = pd.Series(pvalues).dropna()
        show(name, tested < 0.05, held, np.isnan(pvalues))


def invariance(runs):
    """Two groups of 400 whose factor means differ. One intercept may differ too, by half a deviation."""
    print(
        "| Items | A step fails | An item is named | With one biased item: scalar fails | It alone is named |"
    )
    print("|---|---|---|---|---|")
    for name, law, options in (
        ("Normal", {}, {}),
        ("Five-point", {"cuts": FIVE}, ORDINAL),
        ("Binary", {"cuts": TWO}, ORDINAL),
    ):
        events = []
        for generator in generators(runs // 5):
            first, groups = items(generator, 400, **law), np.repeat([0, 1], 400)
            same, biased = (
                fs.invariance(
                    fs.CFA(FACTORS, **options),
                    pd.concat(
                        [first, items(generator, 400, shift=0.4 * LOADINGS + bias * np.eye(12)[1], **law)]
                    ),
                    groups,
                )
                for bias in (0, 0.5)
            )
            failed = biased["holds"].fillna(True).eq(False)["scalar"]
            events.append(
                (not same["holds"].all(), len(same.breaches) > 0, failed, set(biased.breaches["item"]) == {1})
            )
        show(name, *zip(*events, strict=True))


def exploratory(runs):
    print("| Data, 500 rows | 95% intervals that hold the loading |\n|---|---|")
    for name, law, options in (
        ("Normal items, minres and oblimin", {}, {}),
        ("Heavy tails, maximum likelihood and oblimin", {"heavy": True}, {"method": "ml"}),
        ("Five-point items, polychoric", {"cuts": FIVE}, {"correlation": "polychoric"}),
    ):
        held = []
        for generator in generators(runs // 2):
            model = fs.FactorAnalysis(3, **options).fit(items(generator, 500, **law))
            order = np.abs(PATTERN.T @ model.loadings_.to_numpy()).argmax(axis=1)
            errors = (model.loadings_.iloc[:, order] - PATTERN).abs() / model.standard_errors_.iloc[:, order]
            held.append(errors < 1.96)
        show(name, held)


def show(name, *events):
    print("|", " | ".join([name, *(f"{np.mean(each):.1%}" for each in events)]), "|", flush=True)


if __name__ == "__main__":
    topics = {"true_models": true_models, "invariance": invariance, "exploratory": exploratory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=[[], *topics], metavar="TOPIC")
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fs.DataWarning)
    for topic in arguments.topics or topics:
        topics[topic](arguments.runs)
