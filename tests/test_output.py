"""Outputs replace only what factoscope wrote, all at once, and every failure is a refusal."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import factoscope as fs

FLAGS = ["--tables", "--figures", "--report", "--save"]


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in Path(folder).rglob("*")}


@pytest.fixture
def quick_figures(monkeypatch):
    monkeypatch.setattr(fs.plot, "standard_figures", lambda *_: {"scree": Figure(), "rows": Figure()})


@pytest.fixture
def no_reading(monkeypatch):
    return lambda: monkeypatch.setattr("factoscope.workflow.file_analysis.open_file", None)


@pytest.mark.usefixtures("quick_figures")
def test_a_second_run_removes_stale_files_and_keeps_the_users(command, tmp_path):
    both = ["--tables", "out", "--figures", "out"]
    command("pca", "maternal.csv", "--clusters", "2", *both)
    (tmp_path / "out" / "mine.csv").write_text("mine")
    assert (tmp_path / "out" / "clusters.csv").exists()
    command("pca", "maternal.csv", *both, "--figure-format", "svg")
    command("pca", "maternal.csv", "--tables", "fresh", "--figures", "fresh", "--figure-format", "svg")
    assert {file.name for file in contents("out")} == {"mine.csv", *(file.name for file in contents("fresh"))}


@pytest.mark.usefixtures("quick_figures")
@pytest.mark.parametrize(
    ("flag", "name", "edited", "early"),
    [
        ("--tables", "rows.csv", False, True),
        ("--tables", "correlations.csv", False, False),
        ("--tables", "correlations.csv", True, True),
        ("--figures", "scree.png", False, True),
        ("--figures", "rows.png", False, False),
        ("--figures", "rows.png", True, True),
    ],
)
def test_the_users_file_is_never_replaced(command, no_reading, tmp_path, flag, name, edited, early):
    (tmp_path / "out").mkdir()
    if edited:
        command("pca", "maternal.csv", flag, "out")
    (tmp_path / "out" / name).write_text("mine")
    before = contents(tmp_path)
    if early:
        no_reading()
    refusal = command("pca", "maternal.csv", flag, "out", "--save", "m", status=2).err
    assert name in refusal and ("changed since" if edited else "did not write") in refusal
    assert contents(tmp_path) == before


def test_a_table_of_the_last_run_is_kept_if_it_is_now_the_input(command):
    command("pca", "maternal.csv", "--tables", "t")
    assert "is an input" in command("pca", "t/columns.csv", "--tables", "t", status=2).err


def test_a_manifest_cannot_remove_files_outside_its_folder(maternal, tmp_path):
    model, manifest = fs.PCA().fit(maternal), tmp_path / "t" / ".factoscope-tables.json"
    fs.write_tables(model, tmp_path / "t")
    (tmp_path / "t" / "rows.csv").rename(tmp_path / "rows.csv")
    manifest.write_text(manifest.read_text().replace('"rows.csv', '"../rows.csv'))
    fs.write_tables(model, tmp_path / "t")
    assert (tmp_path / "rows.csv").exists() and "rows.csv" in json.loads(manifest.read_text())


@pytest.mark.parametrize("failing", [1, 4, 9, 12])
def test_a_failure_among_the_moves_brings_the_old_tables_back(maternal, tmp_path, monkeypatch, failing):
    fs.write_tables(fs.PCA().fit(maternal), tmp_path)
    before, calls, move = contents(tmp_path), [], Path.replace

    def locked(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise PermissionError(13, "The file is open in another program")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(fs.DataError, match="open in another program"):
        fs.write_tables(fs.PCA(2, scale=False).fit(maternal), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.usefixtures("quick_figures")
@pytest.mark.parametrize(
    "output", ["--tables b.xlsx", "--tables a/t", "--figures f --figure-format pdf", "--save m"]
)
def test_a_full_disk_is_a_refusal_that_leaves_nothing(command, tmp_path, output):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, limits[1]))
    try:
        refusal = command("pca", "maternal.csv", *output.split(), status=2).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Cannot write" in refusal and "too large" in refusal and not contents(tmp_path)


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize(("path", "cause"), [("x" * 300, "too long"), ("loop", "links"), ("loop/x", "links")])
def test_an_impossible_path_is_refused_before_reading(command, no_reading, tmp_path, flag, path, cause):
    (tmp_path / "loop").symlink_to("loop")
    no_reading()
    assert cause in command("pca", "maternal.csv", flag, f"./{path}", status=2).err


@pytest.mark.parametrize("name", ["x" * 300, "loop.xlsx"])
def test_python_refuses_an_impossible_path_too(maternal, tmp_path, name):
    (tmp_path / "loop.xlsx").symlink_to("loop.xlsx")
    for write in (fs.write_tables, fs.save):
        with pytest.raises(fs.DataError, match="Cannot write"):
            write(fs.PCA().fit(maternal), tmp_path / name)


def test_sigterm_leaves_no_temporary_file(examples, tmp_path):
    script = (
        "import os, signal, sys, xlsxwriter; from factoscope.cli import main; "
        "xlsxwriter.Workbook.close = lambda book: os.kill(os.getpid(), signal.SIGTERM); sys.exit(main())"
    )
    words = ["pca", examples / "maternal.csv", "--tables", tmp_path / "new" / "book.xlsx"]
    done = subprocess.run(
        [sys.executable, "-c", script, *words],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert (done.returncode, done.stderr, contents(tmp_path)) == (143, b"", {})
