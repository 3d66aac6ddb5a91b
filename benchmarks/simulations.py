"""Seeded simulations behind the rates in docs/reading-results.md and docs/clustering.md.

python benchmarks/simulations.py [dimensions] [clusters] [structure] [outliers] [--runs N]
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import factoscope as fs


def factor_rows(generator, n_rows, n_columns, n_factors, loading=0.7):
    """Columns of unit variance, each of which loads on one of the factors."""
    noise = generator.standard_normal((n_rows, n_columns))
    if not n_factors:
        return noise
    factors = generator.standard_normal((n_rows, n_factors))[:, np.arange(n_columns) % n_factors]
    return loading * factors + np.sqrt(1 - loading**2) * noise


def binned(rows, columns=slice(None), cuts=(-0.4, 0.6)):
    table = pd.DataFrame(rows)
    for name in table.columns[columns]:
        table[name] = pd.Categorical(np.digitize(table[name], cuts))
    return table


def counts(generator, n_axes, total=3000):
    """A 12 × 8 table with uneven margins, where `n_axes` + 1 sets of rows each favour a set of columns."""
    shares = np.outer(np.linspace(1, 4, 12), np.linspace(1, 3, 8))
    shares *= 1 + 0.8 * (np.arange(12)[:, None] % (n_axes + 1) == np.arange(8) % (n_axes + 1))
    return generator.multinomial(total, shares.ravel() / shares.sum()).reshape(shares.shape)


def turned(generator, rows):
    return rows @ np.linalg.qr(generator.standard_normal((rows.shape[1],) * 2))[0]


def groups(generator, sizes, distance=6, spread=1, in_line=False, law=np.random.Generator.standard_normal):
    """Rows in 6 columns and their groups, whose neighbouring centres are `distance` apart."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centers = np.outer(np.arange(len(sizes)), np.eye(6)[0]) if in_line else np.eye(6) / np.sqrt(2)
    noise = law(generator, (len(truth), 6)) * np.broadcast_to(spread, (len(sizes), 6))[truth]
    return turned(generator, distance * centers[truth] + noise), truth


def classes(generator, sizes, loyalty=0.7):
    """Ten answers, each of which is the class's own with probability `loyalty`, and otherwise any."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    others = generator.integers(len(sizes), size=(len(truth), 10))
    return pd.DataFrame(np.where(generator.random(others.shape) < loyalty, truth[:, None], others)).astype(
        str
    ), truth


def heavy_tailed(generator, rows, degrees):
    return rows / np.sqrt(generator.chisquare(degrees, (len(rows), 1)) / degrees)


FITS = {
    "PCA, 200 × 12": lambda random, k: fs.PCA().fit(factor_rows(random, 200, 12, k)),
    "PCA, 60 × 600": lambda random, k: fs.PCA().fit(factor_rows(random, 60, 600, k, 0.5)),
    "MCA, 500 × 12": lambda random, k: fs.MCA().fit(binned(factor_rows(random, 500, 12, k, 0.55))),
    "FAMD, 300 × 12": lambda random, k: fs.FAMD().fit(binned(factor_rows(random, 300, 12, k), slice(6))),
    "MFA, 200 × 12": lambda random, k: fs.MFA({"a": range(6), "b": range(6, 12)}).fit(
        factor_rows(random, 200, 12, k)
    ),
    "CA, 12 × 8": lambda random, k: fs.CA().fit(counts(random, k)),
    "PCA, 200 × 12, 20% missing": lambda random, k: fs.PCA().fit(
        np.where(random.random((200, 12)) < 0.2, np.nan, factor_rows(random, 200, 12, k))
    ),
    "FAMD, 300 × 12, 20% missing": lambda random, k: fs.FAMD().fit(
        binned(factor_rows(random, 300, 12, k), slice(6)).mask(random.random((300, 12)) < 0.2)
    ),
    "PCA, 200 × 12, log-normal": lambda random, k: fs.PCA().fit(np.exp(factor_rows(random, 200, 12, k))),
    "PCA, 200 × 12, Student's law, 6 degrees": lambda random, k: fs.PCA().fit(
        heavy_tailed(random, factor_rows(random, 200, 12, k), 6)
    ),
    "PCA, 200 × 12, whole weights of 50 to 3,000": lambda random, k: fs.PCA().fit(
        factor_rows(random, 200, 12, k), sample_weight=random.integers(50, 3001, 200)
    ),
    "PCA, 200 × 12, sampling weights": lambda random, k: fs.PCA().fit(
        factor_rows(random, 200, 12, k), sample_weight=random.lognormal(7, 0.5, 200)
    ),
}
GROUPS = {
    "3 groups, 300 rows": partial(groups, sizes=(150, 100, 50)),
    "3 groups in a line, 300 rows": partial(groups, sizes=(100, 100, 100), in_line=True),
    "5 groups, 300 rows": partial(groups, sizes=(100, 80, 50, 40, 30)),
    "2 groups, 60 rows": partial(groups, sizes=(35, 25)),
    "2 groups, 20 rows": partial(groups, sizes=(10, 10)),
    "15 rows of 300": partial(groups, sizes=(285, 15)),
    "2 groups 4.5 apart, 400 rows": partial(groups, sizes=(250, 150), distance=4.5),
    "2 groups 3.5 apart, 400 rows": partial(groups, sizes=(250, 150), distance=3.5),
    "2 long groups side by side, 400 rows": partial(
        groups, sizes=(200, 200), distance=7, spread=[1, 5, 1, 1, 1, 1], in_line=True
    ),
    "a wide and a tight group, 300 rows": partial(
        groups, sizes=(200, 100), distance=7, spread=[[1.5], [0.4]]
    ),
    "2 skewed groups, 300 rows": partial(
        groups, sizes=(200, 100), law=np.random.Generator.standard_exponential
    ),
    "3 classes of categorical answers, 400 rows": partial(classes, sizes=(160, 140, 100)),
}
CLOUDS = {
    "normal, 20 rows": lambda random: factor_rows(random, 20, 5, 0),
    "normal, 40 rows": lambda random: factor_rows(random, 40, 8, 2),
    "one strong trait, 20 rows": lambda random: factor_rows(random, 20, 3, 1, 0.9),
    "a uniform line, 30 rows": lambda random: turned(random, random.random((30, 3)) * [6, 1, 1]),
    "normal, 300 rows": lambda random: factor_rows(random, 300, 8, 2),
    "a long uniform box": lambda random: turned(random, random.random((300, 4)) * [6, 2, 1, 1]),
    "log-normal, one trait": lambda random: np.exp(0.8 * factor_rows(random, 300, 6, 1)),
    "log-normal, unrelated columns": lambda random: random.lognormal(size=(300, 4)),
    "Student's law, 3 degrees": lambda random: heavy_tailed(random, factor_rows(random, 300, 6, 2), 3),
    "five-point items, one trait": lambda random: np.digitize(
        factor_rows(random, 300, 10, 1, 0.8), (-1, -0.3, 0.3, 1)
    ),
    "categories, one trait": lambda random: binned(factor_rows(random, 300, 8, 1)),
    "categories, unrelated": lambda random: binned(factor_rows(random, 300, 8, 0)),
}
ORDINARY = {
    "normal, 40 rows": lambda random: factor_rows(random, 40, 8, 2),
    "normal, 2,000 rows": lambda random: factor_rows(random, 2000, 8, 2),
    "log-normal, 500 rows": lambda random: np.exp(0.5 * factor_rows(random, 500, 8, 2)),
    "very skewed, 500 rows": lambda random: np.exp(factor_rows(random, 500, 8, 2)),
    "Student's law, 6 degrees, 500 rows": lambda random: heavy_tailed(
        random, factor_rows(random, 500, 8, 2), 6
    ),
}


def finds_dimensions(fit, planted, generator):
    return fs.choose_dimensions(fit(generator, planted)).recommended == planted


def clustered(table):
    return fs.HCPC(fs.MCA() if isinstance(table, pd.DataFrame) else fs.PCA()).fit(table)


def finds_groups(draw, generator):
    """Whether the verdict is separate, and whether the clusters are also the planted groups."""
    table, truth = draw(generator)
    hcpc = clustered(table)
    is_right = hcpc.n_clusters_ == truth.max() + 1 and adjusted_rand_score(truth, hcpc.labels_) >= 0.8
    return hcpc.has_structure_, hcpc.has_structure_ and is_right


def judges_cloud(draw, generator):
    structure = clustered(draw(generator)).structure_
    return structure == "separate", structure == "continuum"


def unmasks(count, distance, generator):
    """The shares flagged of `count` rows in 200 that were moved together, and of the others."""
    rows, step = factor_rows(generator, 200, 8, 2), generator.standard_normal(8)
    rows[:count] += distance * step / np.linalg.norm(step)
    flags = fs.outliers(fs.PCA().fit(rows)).table["outlier"]
    return flags[:count].mean(), flags[count:].mean()


def share_flagged(draw, generator):
    return fs.outliers(fs.PCA().fit(draw(generator))).table["outlier"].mean()


def flags_ordinary_rows(generator):
    table = fs.outliers(fs.PCA(3).fit(factor_rows(generator, 2000, 12, 3))).table
    return table["far_on_axes"].mean(), table["far_from_axes"].mean()


STUDIES = {
    "dimensions": lambda: {
        f"{name}, {planted} planted: found": partial(finds_dimensions, fit, planted)
        for name, fit in FITS.items()
        for planted in (0, 3)
    },
    "clusters": lambda: {
        f"{name}: separate, and rightly": partial(finds_groups, draw) for name, draw in GROUPS.items()
    },
    "structure": lambda: {
        f"{name}: separate, continuum": partial(judges_cloud, draw) for name, draw in CLOUDS.items()
    },
    "outliers": lambda: (
        {"2,000 normal rows: far on the axes, far from them": flags_ordinary_rows}
        | {f"{name}: flagged": partial(share_flagged, draw) for name, draw in ORDINARY.items()}
        | {
            f"{count} rows of 200, {distance} away: those flagged, others": partial(unmasks, count, distance)
            for count, distance in ((1, 10), (10, 10), (40, 10), (20, 7), (60, 10))
        }
    ),
}


def rates(trial, runs):
    return np.atleast_1d(np.mean([trial(np.random.default_rng(seed)) for seed in range(runs)], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", choices=STUDIES)
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fs.DataWarning)
    for study in arguments.studies or STUDIES:
        for name, trial in STUDIES[study]().items():
            print(name, *(f"{rate:.2%}" for rate in rates(trial, arguments.runs)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
