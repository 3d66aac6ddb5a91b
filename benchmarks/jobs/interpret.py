"""Choosing dimensions, describing groups, the bootstrap and clustering."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Job, R
from scipy.cluster.hierarchy import linkage

import factoscope as fs


def clustered(n_rows, n_columns, n_clusters=6):
    """Overlapping normal clusters, whose centres span `n_clusters` − 1 axes."""
    generator = np.random.default_rng(0)
    rows = generator.standard_normal((n_rows, n_columns))
    rows += generator.standard_normal((n_clusters, n_columns))[generator.integers(n_clusters, size=n_rows)]
    return pd.DataFrame(rows, copy=False).add_prefix("x")


def grouped(n_rows):
    """Ten numbers and ten categories, of which the last forms the groups."""
    table = clustered(n_rows, 20)
    for name in table.columns[10:]:
        table[name] = pd.cut(table[name], [-np.inf, -1, 0, 1, np.inf], labels=list("abcd"))
    return table


def gains(df):
    return fs.HCPC(fs.PCA(5)).fit(df).inertia_gains_[:10]


def scipy_gains(df):
    """The tree alone, without consolidation, test or description."""
    return linkage(fs.PCA(5).fit_transform(df), "ward")[:-11:-1, 2] ** 2 / (2 * len(df))


def eta2(df):
    return np.sort(fs.describe_groups(df, "x19", alpha=1).groupby("variable")["eta2"].first().dropna())


FACTOMINER_HCPC = "HCPC(PCA(df, graph = FALSE), nb.clust = -1, graph = FALSE)$call$t$inert.gain[1:10]"
PSYCH_PARALLEL = 'fa.parallel(df, fa = "pc", n.iter = 100, plot = FALSE)$ncomp'

JOBS = [
    Job(
        "PCA and parallel analysis, 2,800 × 25, 100 draws",
        partial(clustered, 2800, 25),
        lambda df: fs.choose_dimensions(fs.PCA().fit(df), n_draws=100).by_rule["parallel"],
        {"psych": R("psych", PSYCH_PARALLEL)},
        target="50× psych",
    ),
    Job(
        "HCPC, 5,000 × 20",
        partial(clustered, 5000, 20),
        gains,
        {"FactoMineR": R("FactoMineR", FACTOMINER_HCPC)},
        target="10× FactoMineR",
    ),
    Job(
        "HCPC, 10,000 × 20, exact",
        partial(clustered, 10_000, 20),
        gains,
        {"SciPy, the tree alone": scipy_gains},
    ),
    Job("HCPC, 100,000 × 20", partial(clustered, 100_000, 20), gains),
    Job(
        "HCPC, 1,000,000 × 20",
        partial(clustered, 1_000_000, 20),
        gains,
        target="at most 12× the time of 100,000 rows, under 1.5 GB",
    ),
    Job(
        "PCA and outliers, 1,000,000 × 20",
        partial(clustered, 1_000_000, 20),
        lambda df: fs.outliers(fs.PCA().fit(df)).table["outlier"].sum(),
    ),
    Job(
        "Description of 4 groups, 100,000 × 20, mixed",
        partial(grouped, 100_000),
        eta2,
        {"FactoMineR": R("FactoMineR", "sort(catdes(df, 20, proba = 1)$quanti.var[, 1])")},
    ),
    Job("Description of 4 groups, 1,000,000 × 20, mixed", partial(grouped, 1_000_000), eta2),
    Job(
        "Bootstrap of a PCA, 10,000 × 20, 200 draws",
        partial(clustered, 10_000, 20),
        lambda df: fs.bootstrap(fs.PCA().fit(df), df).eigenvalues["eigenvalue"],
    ),
]
