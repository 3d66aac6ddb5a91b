"""False alarms and misses of the checks on a table: the rates in docs/awkward-data.md.

python benchmarks/table_checks.py [real] [sound] [faulty] [--rscript PATH] [--runs N] [--seed N]

`real` takes scikit-learn's bundled tables, and every table of the R packages below that is installed.
Each table is written as a CSV file, then read and checked as by `factoscope analyze`.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from factoscope.errors import DataError
from factoscope.workflow.case import Case
from factoscope.workflow.column_roles import assign_roles
from factoscope.workflow.input_table import open_file
from factoscope.workflow.item_checks import refuse_missing_codes
from factoscope.workflow.method_choice import Automatic
from factoscope.workflow.request import Request
from factoscope.workflow.table_checks import check_table

PACKAGES = "datasets MASS FactoMineR psych ade4 vegan ca lavaan missMDA cluster rrcov robustbase carData"
EXPORT = """
for (package in commandArgs(TRUE)[-1]) if (requireNamespace(package, quietly = TRUE))
  for (item in data(package = package)$results[, "Item"]) {
    name <- sub(" .*", "", item); place <- new.env()
    suppressWarnings(data(list = sub(".*[(](.*)[)]", "\\\\1", item), package = package, envir = place))
    x <- place[[name]]
    if ((is.data.frame(x) || is.matrix(x)) && nrow(x) >= 5 && ncol(x) >= 3 && nrow(x) < 20000) try(write.csv(
      as.data.frame(unclass(x), check.names = FALSE, row.names = rownames(x)),
      sprintf("%s/%s.%s.csv", commandArgs(TRUE)[1], package, name)), silent = TRUE)
  }
"""
# Model-labelled after seeing the alarms: tables that do hold what a check looks for.
UNSOUND = {
    "a matrix": """psych.Bechtoldt psych.Bechtoldt.1 psych.Bechtoldt.2 psych.Chen psych.Dwyer psych.Gorsuch
        psych.Harman.8 psych.Harman.Burt psych.Harman.Holzinger psych.Harman.political psych.Holzinger
        psych.Holzinger.9 psych.Reise psych.Schmid psych.Thurstone psych.Thurstone.33 psych.Thurstone.33G
        psych.Thurstone.9 psych.Tucker psych.West psych.cattell psych.schmid.leiman""",
    "codes of three classes or more, or of subjects": """FactoMineR.health FactoMineR.senso MASS.Insurance
        MASS.OME MASS.epil MASS.michelson MASS.npk carData.KosteckiDillon carData.OBrienKaiserLong
        carData.Soils datasets.ChickWeight datasets.DNase datasets.Indometh datasets.Orange
        datasets.OrchardSprays datasets.Theoph datasets.morley datasets.npk datasets.sleep missMDA.TitanicNA
        robustbase.education robustbase.wagnerGrowth rrcov.OsloTransect rrcov.fish""",
    "codes of two classes": "MASS.VA MASS.synth.te MASS.synth.tr lavaan.FacialBurns",
    "identifiers": "MASS.biopsy carData.CES11 lavaan.HolzingerSwineford1939 robustbase.CrohnD",
    "genotypes written as 080100": "ade4.casitas",
    "a total": "FactoMineR.hobbies carData.Depredations carData.Florida robustbase.epilepsy",
    "a constant": "MASS.snails rrcov.ionosphere vegan.BCI.env",
    "a word among numbers": "MASS.Cars93 carData.Blackmore datasets.attenu",
    "counts of its rows": "MASS.housing",
    "facts beside items": "psych.bfi psych.bock.table psych.small.msq",
    "nearly empty rows": "carData.UN98",
}


def verdict(path):
    """What was done to a file: refused, or else the columns of numbers and the rows that take no part."""
    try:
        case = check_table(Case(open_file(str(path), {}), Request(), Automatic()))
        refuse_missing_codes(case.table, assign_roles(case.candidates, case.selection, case.request))
    except DataError as refusal:
        return "refused", str(refusal)
    table, read = case.table, pd.read_csv(path)
    numbers = [name for name in read.select_dtypes("number").dropna(axis=1, how="all") if ":" not in name]
    lost = [name for name in numbers if name not in case.active or table.kinds[name] != "number"]
    if lost or len(table.rows) < len(read):
        return "changed", (lost, len(read) - len(table.rows))
    return "kept", None


def real(folder, options):
    subprocess.run(
        [options.rscript, "-e", EXPORT, folder, *PACKAGES.split()], check=True, capture_output=True
    )
    for name in ("iris", "wine", "breast_cancer", "diabetes", "digits", "linnerud"):
        getattr(datasets, f"load_{name}")(as_frame=True).data.to_csv(
            folder / f"sklearn.{name}.csv", index=False
        )
    unsound, counts = " ".join(UNSOUND.values()).split(), Counter()
    for path in sorted(folder.glob("*.csv")):
        found, detail = verdict(path)
        counts["unsound" if path.stem in unsound else "sound", found] += 1
        if found != "kept" and path.stem not in unsound:
            print(f"  {path.stem}: {found} {str(detail)[:110]}")
    print(dict(counts))


def latent(random, n_rows=None, width=None):
    """Unit variances, with up to four factors, some items being reversed."""
    n_rows, width = n_rows or int(random.choice([30, 60, 150, 400])), width or int(random.integers(6, 25))
    factors = random.standard_normal((n_rows, random.integers(1, 5)))
    loadings = random.uniform(0.45, 0.9, width) * random.choice([1, -1], width, p=[0.85, 0.15])
    common = factors[:, np.arange(width) * factors.shape[1] // width] * loadings
    return common + random.standard_normal((n_rows, width)) * np.sqrt(1 - loadings**2)


def named(values, stem="x"):
    return pd.DataFrame(values, columns=[f"{stem}{j + 1}" for j in range(values.shape[1])])


def measures(random, **shape):
    values = latent(random, **shape)
    sizes = 10 ** random.uniform(0.5, 3, values.shape[1])
    return named((sizes * np.exp(0.3 * values)).round(random.integers(0, 3)))


def items(random, low=1, shift=0.5, **shape):
    values, steps = latent(random, **shape), int(random.choice([4, 5, 7]))
    values = values + random.uniform(-shift, shift, values.shape[1])
    return named(np.digitize(values, np.linspace(-1.4, 1.4, steps - 1)) + low, "q")


def counts(random, **shape):
    values = latent(random, **shape)
    return named(random.poisson(10 ** random.uniform(-0.5, 2.5) * np.exp(0.7 * values)))


def spectra(random):
    grid = np.linspace(0, 1, random.integers(20, 120))
    peaks = np.exp(-(((grid - random.random((5, 1))) / 0.2) ** 2))
    return named((random.gamma(4, 1, (60, 5)) @ peaks).round(random.integers(1, 5)))


def shares(random):
    values = measures(random)
    return (100 * values.div(values.sum(axis=1), axis=0)).round(1)


SOUND = {
    "measurements": measures,
    "sorted measurements": lambda random: measures(random).sort_values("x1"),
    "short tables": lambda random: measures(random, n_rows=int(random.integers(5, 14)), width=4),
    "items": items,
    "items from zero": lambda random: items(random, low=int(random.choice([0, -2]))),
    "easy and hard items": lambda random: items(random, shift=1.5),
    "symptoms with a floor": lambda random: named(np.digitize(latent(random), [0.4, 1.1, 1.7]), "q"),
    "items with gaps": lambda random: (table := items(random)).mask(random.random(table.shape) < 0.2),
    "yes or no": lambda random: named((latent(random) > random.uniform(-1, 1)).astype(int), "q"),
    "counts": counts,
    "shares": shares,
    "spectra": spectra,
    "yearly series": lambda random: named(
        (100 + (20 * latent(random, 40, 1) + latent(random, 40, 12).cumsum(axis=1))).round()
    ),
    "rankings": lambda random: named(latent(random, width=8).argsort(axis=1) + 1),
}


def with_total(random):
    table = measures(random)
    total = table.sum(axis=1)
    table = table.round() if random.random() < 0.5 else table
    table.insert(int(random.choice([0, table.shape[1]])), "yhdessä", total.round(2))
    return table, ["yhdessä"], 0


def with_subtotals(random):
    table = counts(random, width=9) + 3
    table.insert(4, "a", table.iloc[:, :4].sum(axis=1))
    return table.assign(b=table.iloc[:, 5:].sum(axis=1), c=lambda t: t.a + t.b), ["a", "b", "c"], 0


def with_scores(random, scattered=False, reverse=False, gaps=False):
    table = items(random, n_rows=int(random.choice([80, 200])), width=12)
    table = table.mask(random.random(table.shape) < 0.03) if gaps else table
    keyed = table.assign(q2=table.max(axis=None) + 1 - table.q2) if reverse else table
    keys = [np.arange(k, 12, 3) if scattered else np.arange(4 * k, 4 * k + 4) for k in range(3)]
    how, decimals = random.choice(["sum", "mean"]), random.integers(1, 3)
    scores = {
        name: keyed.iloc[:, key].agg(how, axis=1).round(decimals)
        for name, key in zip("abc", keys, strict=True)
    }
    return table.assign(**scores), ["a", "b", "c"], 0


def with_subtotal_rows(random, above=False):
    parts = measures(random, n_rows=20, width=int(random.integers(3, 8)))
    cuts = [0, 3, 8, 14, 20]
    groups = [parts[start:stop] for start, stop in pairwise(cuts)]
    pieces = [each for group in groups for each in (group, group.sum().to_frame().T)[:: -1 if above else 1]]
    total = parts.sum().to_frame().T
    table = pd.concat([total, *pieces] if above else [*pieces, total]).round()
    table.insert(0, "place", [f"Place {chr(65 + row)}" for row in range(len(table))])
    return table, [], 5


def in_front(make):
    def build(random):
        table = measures(random)
        table.insert(0, "k", make(random, len(table)))
        return table, ["k"], 0

    return build


def with_facts(random):
    table, names = items(random, n_rows=150), [("Alter", "Geschlecht"), ("yrs", "grp")][random.integers(2)]
    facts = dict(zip(names, (random.integers(18, 70, 150), random.integers(1, 3, 150)), strict=True))
    return table.assign(**facts), list(names), 0


def with_code(*codes):
    def build(random):
        table = items(random, n_rows=int(random.choice([150, 400])))
        code = random.choice(codes)
        code = table.max(axis=None) + 1 if code == "next" else code
        return table.mask(random.random(table.shape) < random.uniform(0.02, 0.08), int(code)), None, 0

    return build


def with_dropouts(random):
    table = items(random, n_rows=200, width=12).astype(float)
    table.iloc[random.choice(200, 12, replace=False), random.integers(1, 4) :] = np.nan
    return table, [], 12


def as_matrix(random):
    table = measures(random, n_rows=60)
    apart = np.linalg.norm(table.to_numpy().T[:, None] - table.to_numpy().T, axis=2)
    matrix = [table.corr().to_numpy(), table.cov().to_numpy(), apart][random.integers(3)].round(2)
    return named([matrix, np.tril(matrix), np.triu(matrix)][random.integers(3)]), None, 0


FAULTY = {
    "a total": with_total,
    "subtotal columns": with_subtotals,
    "scale scores": with_scores,
    "scores of scattered items": lambda random: with_scores(random, scattered=True),
    "scores with a reversed item": lambda random: with_scores(random, reverse=True),
    "scores of items with gaps": lambda random: with_scores(random, gaps=True),
    "subtotal rows": with_subtotal_rows,
    "subtotal rows above": lambda random: with_subtotal_rows(random, above=True),
    "a counter": in_front(lambda random, n: random.integers(2, 5000) + np.arange(n)),
    "a counter with holes": in_front(lambda random, n: np.sort(random.choice(n * 3 // 2, n, replace=False))),
    "a shuffled counter": in_front(lambda random, n: random.permutation(n) + 101),
    "record numbers": in_front(lambda random, n: np.sort(random.choice(800_000, n, replace=False)) + 100_000),
    "class codes": in_front(lambda random, n: np.sort(random.integers(1, random.integers(3, 7), n))),
    "class codes in tens": in_front(lambda random, n: 10 * np.sort(random.integers(1, 5, n))),
    "facts beside items": with_facts,
    "a far code": with_code(-1, -9, 9, 99),
    "a code next to the scale": with_code(0, "next"),
    "drop-outs": with_dropouts,
    "a matrix": as_matrix,
}


def sound(folder, options):
    for name, make in SOUND.items():
        counts = Counter()
        for run in range(options.runs):
            make(np.random.default_rng([options.seed, run])).to_csv(folder / "table", index=False)
            counts[verdict(folder / "table")[0]] += 1
        print(f"{name:30}", dict(counts))


def faulty(folder, options):
    for name, make in FAULTY.items():
        counts = Counter()
        for run in range(options.runs):
            table, columns, n_rows = make(np.random.default_rng([options.seed, run]))
            table.to_csv(folder / "table", index=False)
            found, detail = verdict(folder / "table")
            counts[
                "refused" if found == "refused" else "right" if detail == (columns, n_rows) else "missed"
            ] += 1
        print(f"{name:30}", dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["real", "sound", "faulty"])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            {"real": real, "sound": sound, "faulty": faulty}[part](Path(folder), options)
