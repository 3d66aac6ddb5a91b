"""With --scheduler, a command gives what it gives without."""

import numpy as np
import pytest
from builders import assert_close
from distributed import LocalCluster


@pytest.fixture(scope="module")
def cluster():
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        yield cluster


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize(
    "words", ["famd", "mca --categorical year", "ca --columns species,island", "pca --weight w"]
)
def test_workers_read_by_the_readers_rules(command, cluster, penguins, tmp_path, suffix, words):
    table = penguins.drop(columns="year", errors="ignore").assign(w=1 + np.arange(len(penguins)) % 7 / 2)
    table.loc[::5, "island"] += " "
    table.loc[::9, "sex"] = ""
    for year in range(3):
        (folder := tmp_path / "parts" / f"year={2022 + year}").mkdir(parents=True)
        getattr(table[120 * year :][:120], f"to_{suffix}")(folder / f"part.{suffix}", index=False)
    method, *flags = words.split()
    before = cluster.scheduler.n_tasks
    summed = command(method, "parts", *flags, "--scheduler", cluster.scheduler_address, "--json")
    plain = command(method, "parts", *flags, "--json")
    assert cluster.scheduler.n_tasks > before
    for key in ("n_rows", "active_columns", "supplementary_columns", "weight_kind", "notes"):
        assert summed[key] == plain[key]
    assert_close(summed["eigenvalues"], plain["eigenvalues"])
    for cloud, points in plain["coordinates"].items():
        assert list(summed["coordinates"][cloud]) == list(points)
        assert_close(list(summed["coordinates"][cloud].values()), list(points.values()))
