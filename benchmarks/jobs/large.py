"""Files, tables larger than memory, and Dask.

The files take 12 GB of the temporary folder.
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
from dask_ml.decomposition import PCA as DaskPCA
from harness import Command, Job
from jobs._tables import numbers

import factoscope as fs

_FOLDER = tempfile.TemporaryDirectory()
FACTOSCOPE = Path(sys.executable).with_name("factoscope")


def script(text, answer=json.loads):
    """A whole Python process, which finds the job's path in `path`."""
    return Command(
        lambda path: [sys.executable, "-c", f"import sys; path = sys.argv[1]\n{text}", path], answer
    )


@cache
def csv_file():
    path = Path(_FOLDER.name) / "table.csv"
    pl.DataFrame(numbers(1_000_000, 30) / 3).write_csv(path, float_precision=4)
    return path


def wide_text():
    path = Path(_FOLDER.name) / "answers.csv"
    pl.DataFrame(np.random.default_rng(0).choice(["yes", "no", "maybe"], (50, 1000))).write_csv(path)
    return path


@cache
def parquet_folder(n_files):
    """400 MB to a file."""
    folder = Path(_FOLDER.name) / f"parquet{n_files}"
    folder.mkdir()
    values, random = numbers(1_000_000, 50), np.random.default_rng(1)
    for number in range(n_files):
        pl.DataFrame(values + random.random(values.shape)).write_parquet(
            folder / f"{number}.parquet", compression="snappy"
        )
    return folder


def genotypes():
    path, random = Path(_FOLDER.name) / "genotypes.npy", np.random.default_rng(0)
    array = np.lib.format.open_memmap(path, "w+", np.int8, (1000, 2_000_000))
    frequencies = random.uniform(0.1, 0.9, (4, array.shape[1])).astype(np.float32)
    for row in range(len(array)):
        array[row] = (random.random((2, array.shape[1]), np.float32) < frequencies[row % 4]).sum(axis=0)
    array.flush()
    mapped = np.load(path, mmap_mode="r")
    mapped.max()  # its pages are then counted before the job starts
    return mapped


def dask_array():
    return da.from_array(numbers(10_000_000, 50), chunks=(250_000, 50), name=False).persist()


def by_dask_ml(solver):
    return lambda array: DaskPCA(5, svd_solver=solver, random_state=0).fit(array).explained_variance_


PANDAS_SCRIPT = script("""
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
pca = PCA(5)
n = len(pca.fit_transform(StandardScaler().fit_transform(pd.read_csv(path))))
print((pca.explained_variance_ * (n - 1) / n).tolist())
""")
STREAMED = script("""
import factoscope as fs
print(fs.PCA(scale=False, ddof=1).fit(fs.scan_table(path)).explained_variance_.tolist())
""")
INCREMENTAL = script("""
import factoscope as fs
from sklearn.decomposition import IncrementalPCA
pca = IncrementalPCA(50)  # with fewer components it is only approximate, and no quicker
for block in fs.scan_table(path).blocks():
    pca.partial_fit(block.to_numpy())
print(pca.explained_variance_[:5].tolist())
""")
MERE_READING = script(
    """
import polars as pl
for batch in pl.scan_parquet(path).collect_batches():
    pass
""",
    answer=str,
)

JOBS = [
    Job(
        "`factoscope pca`, 220 MB of CSV, whole process",
        csv_file,
        Command(
            lambda path: [FACTOSCOPE, "pca", path, "--json"], lambda text: json.loads(text)["eigenvalues"][:5]
        ),
        {"pandas and scikit-learn": PANDAS_SCRIPT},
        "2×, in less memory",
    ),
    Job(
        "`factoscope pca` on Spotify, whole process",
        lambda: Path(__file__).parents[2] / "examples" / "spotify.csv",
        Command(lambda path: [FACTOSCOPE, "pca", path], lambda _: 1),
        {"merely importing scikit-learn's PCA": script("import sklearn.decomposition", lambda _: 1)},
        "1.5×",
    ),
    Job(
        "`read_table`, 50 × 1,000 columns of text",
        wide_text,
        lambda path: fs.read_table(path).shape,
        {"pandas": lambda path: pd.read_csv(path).shape},
        "0.2×",
    ),
    Job("`factoscope --help`", lambda: None, Command(lambda _: [FACTOSCOPE, "--help"]), target="0.3 s"),
    Job("PCA of 0.8 GB of Parquet, whole process", lambda: parquet_folder(2), STREAMED),
    Job(
        "PCA of 8 GB of Parquet, whole process",
        lambda: parquet_folder(20),
        STREAMED,
        {"IncrementalPCA": INCREMENTAL},
        "5×, under 1 GB",
    ),
    Job(
        "Merely reading those 8 GB, with polars",
        lambda: parquet_folder(20),
        MERE_READING,
        target="the PCA within 1.5 times this",
    ),
    Job(
        "PCA of a Dask array, 10,000,000 × 50, on threads",
        dask_array,
        lambda array: fs.PCA(scale=False, ddof=1).fit(array).explained_variance_,
        {f"dask-ml {solver}": by_dask_ml(solver) for solver in ("tsqr", "randomized")},
        "3×",
    ),
    Job(
        "PCA of a 1,000 × 2,000,000 int8 memory map, 10 axes",
        genotypes,
        lambda array: fs.PCA(10).fit(array),
        target="under 1.5 GB",
    ),
]
