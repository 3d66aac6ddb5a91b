"""The jobs that people bring most often: embeddings, images, single cells, a few gaps and small tables."""

from functools import partial

import numpy as np
import pandas as pd
import prince
from harness import Job
from jobs._tables import CONTAINERS, answers, numbers, with_gaps
from scipy import sparse
from sklearn.decomposition import PCA

import factoscope as fs

SINGLE = 1e-3  # scikit-learn sums float32 in float32


def ours(count, data, scale=False):
    model = fs.PCA(count, scale=scale)
    model.fit_transform(data)
    return model.explained_variance_


def by_scikit_learn(count, solver, data):
    model = PCA(count, svd_solver=solver, random_state=0)
    n_rows = len(model.fit_transform(data))
    return model.explained_variance_ * (n_rows - 1) / n_rows


def embeddings(n_rows, n_columns, dtype):
    """Variances that fall as a power of the rank, along random directions, around means of one deviation."""
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.standard_normal((n_columns, n_columns)))[0]
    mixing = (turn * np.arange(1, n_columns + 1) ** -0.5).T.astype(dtype)
    values = random.standard_normal((n_rows, n_columns), dtype)
    means = random.standard_normal(n_columns) * np.linalg.norm(mixing, axis=0)
    for rows in np.array_split(values, 20):
        rows[:] = rows @ mixing + means
    return values


def tall(shape, count, dtype, container, target):
    return Job(
        f"{shape[0]:,} × {shape[1]:,}, {np.dtype(dtype)}, {count} axes, unscaled, {container}",
        lambda: CONTAINERS[container](embeddings(*shape, dtype)),
        partial(ours, count),
        {"scikit-learn covariance_eigh": partial(by_scikit_learn, count, "covariance_eigh")},
        target,
        SINGLE if dtype == np.float32 else 1e-8,
    )


def single_cells(n_cells=100_000, n_genes=2000, share=0.08, n_types=20):
    """The logarithms of counts, where each type of cell favours genes of its own."""
    random = np.random.default_rng(0)
    rates = random.lognormal(0, 1, n_genes) * random.lognormal(0, 0.7, (n_types, n_genes))
    rates *= 1.15 * share / rates.mean()
    blocks = (random.poisson(rates[random.integers(n_types, size=2000)]) for _ in range(n_cells // 2000))
    return sparse.vstack([sparse.csr_array(block).astype(float).log1p() for block in blocks], format="csr")


def one_gap():
    complete = numbers(8000, 3000)
    gapped = complete.copy()
    gapped[17, 5] = np.nan
    return gapped, complete


def flat_counts():
    """Independent counts, whose eigenvalues are nearly equal."""
    random = np.random.default_rng(0)
    matrix = sparse.random_array((9000, 4500), density=0.01, format="csr", rng=random)
    matrix.data = np.ceil(3 * matrix.data)
    return matrix, pd.DataFrame(matrix.toarray())


def eigenvalues(method, count, data, **options):
    model = method(count, **options).fit(data)
    return model.rows_.coordinates.shape and model.eigenvalues_["eigenvalue"][:count]


def by_prince(method, count, engine, data):
    model = method(n_components=count, engine=engine, random_state=0).fit(data)
    model.row_coordinates(data)
    return model.eigenvalues_


def small(name, data, method, count, target):
    peers = {
        f"prince ({engine})": partial(by_prince, getattr(prince, method), count, engine)
        for engine in ("sklearn", "scipy")
    }
    return Job(name, data, partial(eigenvalues, getattr(fs, method), count), peers, target, 1e-3)


def unanswered(n_rows=2000, n_questions=300):
    table = answers(n_rows, n_questions, 4)
    return table.mask(np.random.default_rng(1).random(table.shape) < 0.05)


def shops_and_items():
    codes = np.random.default_rng(0).integers(0, 1000, (2, 1_000_000))
    return pd.DataFrame({"shop": pd.Categorical(codes[0]), "item": pd.Categorical(codes[1])})


SHAPES = {(200_000, 384): 10, (60_000, 784): 50, (1_500_000, 60): 10, (100_000, 1536): 50}
JOBS = [
    *(
        tall(shape, count, dtype, container, target)
        for dtype, target in ((np.float32, "1×"), (np.float64, "1.2×"))
        for shape, count in SHAPES.items()
        for container in ("NumPy", "pandas", "polars")
    ),
    Job(
        "100,000 × 2,000, 8% filled, 50 axes, unscaled, sparse",
        single_cells,
        partial(ours, 50),
        {"scikit-learn arpack": partial(by_scikit_learn, 50, "arpack")},
        "1.5×",
    ),
    Job(
        "8,000 × 3,000, one cell missing",
        one_gap,
        lambda both: ours(5, both[0], scale=True),
        {"the complete table": lambda both: ours(5, both[1], scale=True)},
        "0.33×",
        1e-5,
    ),
    Job(
        "PCA, 10,000 × 30, 30% missing",
        lambda: with_gaps(numbers(10_000, 30, rank=5), 0.3),
        partial(eigenvalues, fs.PCA, 5),
        target="under 0.5 s",
    ),
    Job(
        "MCA, 2,000 × 300 × 4 levels, 5% missing, imputed",
        unanswered,
        partial(eigenvalues, fs.MCA, 5, missing_categories="impute"),
        target="under 1 s",
    ),
    Job(
        "`describe_groups`, 1,000 groups × 1,000 levels",
        shops_and_items,
        lambda table: len(fs.describe_groups(table, "shop")),
        target="under 100 MB",
    ),
    Job(
        "CA, 9,000 × 4,500, 1% filled, flat spectrum, sparse (dense for the peer)",
        flat_counts,
        lambda both: eigenvalues(fs.CA, 5, both[0]),
        {"prince (sklearn)": lambda both: by_prince(prince.CA, 5, "sklearn", both[1])},
        "20×",
        0.1,  # prince's randomised solver does not converge on a flat spectrum
    ),
    small("MCA, 300 × 18 × 3 levels", partial(answers, 300, 18, 3), "MCA", 5, "5×"),
    small("CA, 12 × 8", lambda: pd.DataFrame(np.random.default_rng(0).poisson(40, (12, 8))), "CA", 3, "2×"),
]
