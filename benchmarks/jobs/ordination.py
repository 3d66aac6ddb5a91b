"""Discriminant analysis, constraints, distances and robust axes."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Job, R
from jobs._tables import CONTAINERS, numbers
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import factoscope as fs

TERMS = [f"x{at}" for at in range(5)]


def classed(container):
    random = np.random.default_rng(0)
    classes, values = random.integers(8, size=1_000_000), numbers(1_000_000, 50)
    values += random.standard_normal((8, 50))[classes]
    return CONTAINERS[container](values), classes


def our_discriminant(data):
    model = fs.DiscriminantAnalysis()
    model.fit_transform(*data)
    return model.eigenvalues_["percent"] / 100


def their_discriminant(solver, data):
    model = LinearDiscriminantAnalysis(solver=solver)
    model.fit_transform(*data)
    return model.explained_variance_ratio_


def abundances(n_sites, n_species, n_terms=5):
    """Counts that follow some gradients, and then those gradients."""
    random = np.random.default_rng(0)
    gradients = random.standard_normal((n_sites, n_terms))
    rates = np.exp(1 + gradients @ random.normal(0, 0.3, (n_terms, n_species)))
    return random.poisson(rates).astype(float), gradients


def sites():
    counts, gradients = abundances(500, 200)
    return pd.DataFrame(counts).add_prefix("y").assign(**dict(zip(TERMS, gradients.T, strict=True)))


def grouped():
    return pd.DataFrame(abundances(2000, 50)[0]).assign(group=list("abcd") * 500)


def bray_curtis(counts):
    import skbio

    return skbio.DistanceMatrix(pdist(counts, "braycurtis"), validate=False)


def their_permanova(table):
    from skbio.stats.distance import permanova

    return permanova(bray_curtis(table.iloc[:, :-1]), table["group"].to_numpy())["test statistic"]


def their_pcoa(method, counts):
    from skbio.stats.ordination import pcoa

    return pcoa(bray_curtis(counts), method, 5, inplace=True, seed=0).eigvals / len(counts)


def contaminated():
    values = numbers(20_000, 50, rank=5)
    values[:2000] += 15 * np.random.default_rng(1).standard_normal(50)
    return values


JOBS = [
    *(
        Job(
            f"Discriminant analysis, 1,000,000 × 50, 8 classes, {container}",
            partial(classed, container),
            our_discriminant,
            {f"scikit-learn {solver}": partial(their_discriminant, solver) for solver in ("eigen", "svd")},
            "4×",
        )
        for container in ("NumPy", "pandas", "polars")
    ),
    Job(
        "RDA and 999 permutations, 500 × 200, 5 constraints",
        sites,
        lambda table: fs.permutation_test(fs.RDA(TERMS, scale=False).fit(table), table).statistic,
        {"vegan": R("vegan", f"anova(rda(df[1:200] ~ {' + '.join(TERMS)}, df), permutations = 999)$F[1]")},
        "10×",
    ),
    Job(
        "PERMANOVA, 2,000 × 50, 4 groups, 999 permutations, distances included",
        grouped,
        lambda table: fs.permanova(table, "group", "braycurtis").statistic,
        {"scikit-bio": their_permanova, "vegan": R("vegan", "adonis2(df[1:50] ~ group, df)$F[1]")},
        "3×",
    ),
    Job(
        "PCoA, 5,000 × 50, 5 axes, distances included",
        lambda: abundances(5000, 50)[0],
        lambda counts: fs.PCoA(5, "braycurtis").fit(counts).eigenvalues_["eigenvalue"][:5],
        {f"scikit-bio {method}": partial(their_pcoa, method) for method in ("fsvd", "eigh")},
        "2×",
        1e-3,  # its quick method is approximate
    ),
    Job(
        "Robust PCA, 20,000 × 50, 5 axes, 10% outliers",
        contaminated,
        lambda values: fs.RobustPCA(5, scale=False).fit(values).explained_variance_,
        {"rrcov": R("rrcov", "PcaHubert(df, k = 5)@eigenvalues")},
        "3×",
        0.1,  # the two reweight their rows differently
    ),
]
