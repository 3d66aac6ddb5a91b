"""Seeded simulations behind the rates on gaps, and on the bootstrap's regions, in the manual.

python benchmarks/gaps_and_coverage.py [gaps] [coverage] [--runs N]
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

import factoscope as fs


def normal(random, n_rows, n_columns, real=True):
    """Two traits, on two thirds and one third of the columns; or else noise."""
    noise = random.standard_normal((n_rows, n_columns))
    traits = random.standard_normal((n_rows, 2))[:, (np.arange(n_columns) % 3 == 2).astype(int)]
    return pd.DataFrame(0.75 * traits + np.sqrt(1 - 0.75**2) * noise if real else noise)


def skewed(random, *shape, **options):
    return np.exp(normal(random, *shape, **options) / 2)


def five_point(random, *shape, **options):
    return np.round(normal(random, *shape, **options) + 0.5).clip(-2, 2)


def heavy_tailed(random, n_rows, n_columns):
    return normal(random, n_rows, n_columns) / np.sqrt(random.chisquare(6, (n_rows, 1)) / 6)


def answers(random, *shape):
    return pd.DataFrame(np.digitize(normal(random, *shape), (-0.5, 0.5))).astype("category")


def yes_no(random, *shape):
    return normal(random, *shape) > 0.3


def counts(random, total, n_columns):
    """Eight rows, linked with the columns along two axes."""
    rows, columns = (np.linspace(0, 2 * np.pi, size, endpoint=False) for size in (8, n_columns))
    odds = 1 + 0.6 * np.outer(np.cos(rows), np.cos(columns)) + 0.35 * np.outer(np.sin(rows), np.sin(columns))
    return pd.DataFrame(random.multinomial(total, odds.ravel() / odds.sum()).reshape(odds.shape))


def by_chance(random, table, share=0.3):
    return table.mask(random.random(table.shape) < share)


def by_first_column(random, table):
    gaps = (random.random(table.shape) < 0.6) & (table[[0]] > table[0].median()).to_numpy()
    return table.mask(gaps & (table.columns != 0))


def by_row(random, table):
    return by_chance(random, table, random.uniform(0, 0.6, (len(table), 1)))


def never_together(random, table):
    half = random.random(len(table)) < 0.5
    return table.mask(np.outer(half, table.columns == 0) | np.outer(~half, table.columns == 1))


def gaps_trial(law, shape, punch):
    """The first eigenvalue against that before the gaps; a real axis missed; one too many; one in noise."""

    def trial(random):
        table = law(random, *shape)
        model, noise = (
            fs.PCA(2).fit(punch(random, rows)) for rows in (table, law(random, *shape, real=False))
        )
        bias = model.explained_variance_[0] / fs.PCA(2).fit(table).explained_variance_[0] - 1
        found, in_noise = (fs.choose_dimensions(fitted).recommended for fitted in (model, noise))
        return bias, found < 2, found > 2, in_noise > 0

    return trial


def inside(regions, truth):
    """The share of the ellipses that hold their point's true place."""
    ellipses = regions.ellipses()
    steps = (truth @ [1, 1j] - (ellipses["x"] + 1j * ellipses["y"])) * np.exp(
        -1j * np.radians(ellipses["angle"])
    )
    along, across = steps.to_numpy().real / ellipses["width"], steps.to_numpy().imag / ellipses["height"]
    return np.mean(along**2 + across**2 <= 1 / 4)


def coverage_trial(method, law, shape, punch=None, n_draws=100, population=300_000):
    """The shares of the eigenvalues' intervals, then of each cloud's ellipses, that hold the population's."""
    truth = method(2).fit(
        law(np.random.default_rng(2**20), 10**9 if method is fs.CA else population, shape[1])
    )
    name = "categories" if method is fs.MCA else "columns"
    cloud = truth.categories_ if method is fs.MCA else truth.columns_
    places = {name: cloud.coordinates.to_numpy()}
    if method is fs.CA:
        places["rows"] = truth.rows_.coordinates.to_numpy()

    def trial(random):
        table = law(random, *shape)
        table = punch(random, table) if punch else table
        found = fs.bootstrap(method(2).fit(table), table, n_draws, random_state=random.integers(2**31))
        weighted = places[name] * cloud.masses.to_numpy()[:, None]
        turn = orthogonal_procrustes(weighted, vars(found)[name].coordinates.to_numpy())[0]
        held = (
            truth.eigenvalues_["eigenvalue"]
            .iloc[:2]
            .between(*found.eigenvalues[["lower", "upper"]].to_numpy().T)
        )
        return held.mean(), *(inside(vars(found)[key], place @ turn) for key, place in places.items())

    return trial


GAPS = {
    "1,000 × 9, by chance": (normal, (1000, 9), by_chance),
    "300 × 9, by the first column": (normal, (300, 9), by_first_column),
    "300 × 9, two columns never together": (normal, (300, 9), never_together),
    "300 × 9, 60% by chance": (normal, (300, 9), partial(by_chance, share=0.6)),
    "300 × 9, skewed": (skewed, (300, 9), by_chance),
    "300 × 9, skewed, by the first column": (skewed, (300, 9), by_first_column),
    "300 × 9, five-point": (five_point, (300, 9), by_chance),
    "40 × 9": (normal, (40, 9), by_chance),
    "100 × 21": (normal, (100, 21), by_chance),
    "60 × 60": (normal, (60, 60), by_chance),
    "60 × 300, 0 to 60% by row": (normal, (60, 300), by_row),
}
COVERAGE = {
    "PCA, 25 rows": (fs.PCA, normal, (25, 9)),
    "PCA, 50 rows": (fs.PCA, normal, (50, 9)),
    "PCA, 300 rows": (fs.PCA, normal, (300, 9)),
    "PCA, 50 skewed rows": (fs.PCA, skewed, (50, 9)),
    "PCA, 50 heavy-tailed rows": (fs.PCA, heavy_tailed, (50, 9)),
    "PCA, 50 five-point rows": (fs.PCA, five_point, (50, 9)),
    "MCA, 50 rows, yes or no": (fs.MCA, yes_no, (50, 9)),
    "MCA, 50 rows, three levels": (fs.MCA, answers, (50, 9)),
    "MCA, 300 rows, yes or no": (fs.MCA, yes_no, (300, 9)),
    "CA, 300 counts": (fs.CA, counts, (300, 6)),
    "CA, 3,000 counts": (fs.CA, counts, (3000, 6)),
    "PCA, 50 rows, 30% gaps": (fs.PCA, normal, (50, 9), by_chance),
    "PCA, 300 rows, gaps by the first column": (fs.PCA, normal, (300, 9), by_first_column),
}
STUDIES = {"gaps": (gaps_trial, GAPS), "coverage": (coverage_trial, COVERAGE)}


def rates(trial, runs):
    return np.mean([trial(np.random.default_rng(seed)) for seed in range(runs)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", choices=STUDIES)
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fs.DataWarning)
    for study in arguments.studies or STUDIES:
        make, cases = STUDIES[study]
        print(study, make.__doc__)
        for name, case in cases.items():
            print(name, *(f"{rate:.1%}" for rate in rates(make(*case), arguments.runs)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
