"""PCA: `fit_transform`, against `StandardScaler` and each of scikit-learn's likely solvers."""

from functools import partial

import numpy as np
import pandas as pd
import prince
import scientisttools
from harness import Job, R
from jobs._tables import CONTAINERS, numbers
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.multivariate.pca import PCA as StatsmodelsPCA

import factoscope as fs


def ours(count, scale, data):
    model = fs.PCA(count, scale=scale)
    model.fit_transform(data)
    return model.explained_variance_


def theirs(count, scale, solver, data):
    model = PCA(count, svd_solver=solver, random_state=0)
    n_rows = len(model.fit_transform(StandardScaler().fit_transform(data) if scale else data))
    return model.explained_variance_ * (n_rows - 1) / n_rows


def job(
    shape,
    count,
    container,
    solvers,
    target="",
    *,
    scale=True,
    note="",
    convert=None,
    tolerance=1e-8,
    **planted,
):
    name = ", ".join(
        filter(None, [f"{shape[0]:,} × {shape[1]:,}", "" if scale else "unscaled", note, container])
    )
    peers = {f"scikit-learn {solver}": partial(theirs, count, scale, solver) for solver in solvers}
    convert = convert or CONTAINERS[container]
    return Job(
        name,
        lambda: convert(numbers(*shape, **planted)),
        partial(ours, count, scale),
        peers,
        target,
        tolerance,
    )


TALL, LARGE = ["covariance_eigh"], ["arpack", "randomized"]
OTHER_PEERS = {
    "prince": lambda df: prince.PCA(n_components=5, engine="scipy").fit(df).eigenvalues_,
    "scientisttools": lambda df: scientisttools.PCA(ncp=5).fit(df).eig_.iloc[:5, 0],
    "statsmodels": lambda df: StatsmodelsPCA(df, ncomp=5, method="eig").eigenvals / len(df),
    "FactoMineR": R("FactoMineR", "PCA(df, graph = FALSE)$eig[1:5, 1]"),
    "ade4": R("ade4", "dudi.pca(df, scannf = FALSE, nf = 5)$eig[1:5]"),
}
JOBS = [
    *(job((2_000_000, 50), 5, container, TALL, "5×") for container in CONTAINERS),
    *(job((2_000_000, 50), 5, container, TALL, "1.3×", scale=False) for container in CONTAINERS),
    *(job((500, 100_000), 10, container, LARGE, "3×") for container in CONTAINERS),
    *(job((20_000, 4000), 10, container, LARGE, "3×") for container in CONTAINERS),
    *(job((263, 8), 5, container, [*TALL, "full"], "2×") for container in CONTAINERS),
    *(
        Job(
            f"{n_rows:,} × {n_columns}, pandas, against all but scikit-learn",
            lambda shape=(n_rows, n_columns): pd.DataFrame(numbers(*shape)).add_prefix("x"),
            partial(ours, 5, True),
            OTHER_PEERS,
            tolerance=1e-3,
        )
        for n_rows, n_columns in ((263, 8), (5000, 50))
    ),
    job((200_000, 50), 5, "NumPy", TALL),
    job((10_000_000, 50), 5, "NumPy", TALL),
    job((1_000_000, 100), 5, "pandas", TALL),
    job((5_000_000, 3), 2, "NumPy", TALL),
    job((20_000, 1500), 10, "NumPy", [*TALL, *LARGE]),
    job((5000, 500), 10, "NumPy", [*TALL, *LARGE]),
    job((200, 250_000), 10, "NumPy", LARGE),
    job((10_000, 3000), 10, "NumPy", [*TALL, "arpack"], note="pure noise", rank=0),
    job((2_000_000, 50), 5, "NumPy", TALL, note="float32", convert=np.float32, tolerance=1e-4),
    job(
        (2_000_000, 50), 5, "NumPy", TALL, note="int16", convert=lambda values: (values * 50).astype(np.int16)
    ),
    job(
        (1_000_000, 30),
        5,
        "pandas",
        TALL,
        note="nullable",
        convert=lambda values: pd.DataFrame(values).astype("Float64"),
    ),
    job(
        (500, 20_000),
        10,
        "pandas",
        LARGE,
        note="an array for each column",
        convert=lambda values: pd.DataFrame(dict(enumerate(values.T.copy())), copy=False),
    ),
    Job(
        "100,000 × 20,000, 0.1% filled, unscaled, sparse",
        lambda: sparse.random_array((100_000, 20_000), density=0.001, format="csr", rng=0),
        partial(ours, 10, False),
        {"scikit-learn arpack": partial(theirs, 10, False, "arpack")},
    ),
]


def fitted_pair():
    table = pd.DataFrame(numbers(1000, 20)).add_prefix("x")
    return fs.PCA().fit(table), make_pipeline(StandardScaler(), PCA(5)).fit(table), table[:1]


def with_extras():
    table = pd.DataFrame(numbers(5000, 210)).add_prefix("x")
    return table.assign(
        town=pd.Categorical(
            np.random.default_rng(0).integers(0, 200, len(table)).astype(str)
        ).rename_categories(lambda level: f"t{level}")
    )


def every_table(table):
    model = fs.PCA(supplementary=table.columns[10:], weight_kind="counts").fit(
        table, sample_weight=1 + np.arange(len(table)) % 3
    )
    for cloud in (model.rows_, model.columns_, model.supplementary_columns_, model.supplementary_categories_):
        _ = cloud.coordinates, cloud.cos2, cloud.contributions
    return np.abs(model.supplementary_categories_.v_test).max()


JOBS += [
    Job(
        "`transform` of one row, pandas",
        fitted_pair,
        lambda pair: np.abs(pair[0].transform(pair[2])),
        {"scikit-learn": lambda pair: np.abs(pair[1].transform(pair[2]))},
    ),
    Job(
        "5,000 × 10, weighted, with 200 supplementary columns and one of 200 levels; every table read",
        with_extras,
        every_table,
        {
            "FactoMineR": R(
                "FactoMineR",
                "apply(abs(PCA(df, quanti.sup = 11:210, quali.sup = 211, row.w = 1 + "
                "(seq_len(nrow(df)) - 1) %% 3,"
                "graph = FALSE)$quali.sup$v.test), 2, max)",
            )
        },
    ),
]
