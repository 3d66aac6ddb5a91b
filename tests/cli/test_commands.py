import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from builders import assert_close

import factoscope as fs

MFA_GROUPS = ["--group", "exercise=chins..jumps", "--group", "body=Weight,waist,pulse"]
RUNS = {
    "pca": ["pca", "spotify.csv", "--supplementary", "track_popularity"],
    "ca": ["ca", "hair_eyes.csv"],
    "ca of pairs": ["ca", "titanic.csv", "--columns", "class,survived", "--weight", "people"],
    "mca": [
        "mca",
        "titanic.csv",
        "--weight",
        "people",
        "--supplementary",
        "survived",
        "--passive",
        "class=CREW",
    ],
    "famd": ["famd", "penguins.csv", "--components", "3", "--missing-categories", "impute"],
    "mfa": ["mfa", "linnerud.csv", *MFA_GROUPS, "--unscaled-groups", "body"],
    "fa": ["fa", "questionnaire.csv", "--rotation", "varimax"],
    "fa of a matrix": ["fa", "maternal_correlations.csv", "--n-obs", "40", "--prune", "--factors", "1"],
    "analyze": ["analyze", "penguins.csv", "--clusters", "3", "--supplementary-rows", "1,4-6"],
}


@pytest.mark.parametrize("name", RUNS)
def test_the_printed_code_repeats_the_run(command, name, capsys):
    record, scope = command(*RUNS[name], "--json"), {}
    exec(record["code"], scope)
    model = getattr(scope["model"], "analysis_", scope["model"])
    assert_close(record["eigenvalues"], model.eigenvalues_["eigenvalue"])
    assert record["method"] == type(model).__name__.lower().replace("factoranalysis", "fa")
    assert {"n_rows", "active_columns", "notes"} <= record.keys()


@pytest.mark.parametrize("name", RUNS)
def test_every_output_is_written(command, name, tmp_path):
    outputs = ["--report", "r.html", "--tables", "t", "--save", "m", "--language", "fr"]
    printed = command(
        *RUNS[name], *outputs, *(["--figures", "f"] if name in ("pca", "fa of a matrix") else [])
    )
    assert "Rôle des colonnes" in printed.out and "Écrit\xa0: r.html" in printed.err
    assert 'lang="fr"' in (tmp_path / "r.html").read_text(encoding="utf-8")
    model = fs.load("m")
    expected = getattr(model, "analysis_", model).eigenvalues_
    assert_close(pd.read_csv("t/eigenvalues.csv", sep=";", decimal=",", index_col=0), expected)
    assert (name != "pca") or (tmp_path / "f" / "scree.png").read_bytes().startswith(b"\x89PNG")


def test_the_printed_code_numbers_the_rows_as_the_command_does(command):
    exec(command("pca", "maternal.csv", "--tables", "t", "--json")["code"], scope := {})
    assert scope["model"].rows_.index.tolist() == pd.read_csv("t/rows.csv")["row"].tolist() == [*range(1, 41)]


def test_pca_shows_the_roles_and_the_published_eigenvalues(command):
    record = command(*RUNS["pca"], "--json")
    assert (record["n_rows"], record["label"], len(record["active_columns"])) == (263, "track_name", 8)
    assert record["supplementary_columns"] == ["track_artist", "track_popularity"]
    assert record["eigenvalues"][0] == pytest.approx(2.8090242)
    assert command(*RUNS["pca"], "--no-scale", "--json")["eigenvalues"][0] == pytest.approx(810.6332465)
    assert "supplementary, categorical  track_artist" in command(*RUNS["pca"]).out


def test_fa_runs_the_maternal_health_study(command):
    options = ["--factors", "3", "--method", "principal", "--rotation", "varimax", "--prune"]
    record = command("fa", "maternal_correlations.csv", "--n-obs", "40", *options, "--json")
    assert list(record["left_out"]) == ["X6", "X7"] and round(record["kmo"], 2) == 0.72
    assert "Pruning by KMO" in command("fa", "maternal.csv", *options, "--tables", "t").out
    assert pd.read_csv("t/rows.csv", index_col=0).iloc[0].round(2).tolist() == [-1.89, 4.59, 0.52]


@pytest.mark.parametrize(
    ("file", "method", "hint"),
    [
        ("spotify.csv", "pca", None),
        ("penguins.csv", "famd", None),
        ("titanic.csv", "mca", None),
        ("hair_eyes.csv", "pca", "factoscope ca"),
        ("questionnaire.csv", "pca", "factoscope fa"),
    ],
)
def test_analyze_chooses_says_why_and_names_other_commands(command, file, method, hint):
    record = command("analyze", file, "--json")
    assert record["method"] == method and record["reason"].startswith(f"{method.upper()} was chosen")
    assert [hint in line for line in record["suggestions"]] == [True] * bool(hint)
    printed = command("analyze", file).out
    assert (
        f"Recommended number of dimensions: {record['recommended']}." in printed and record["code"] in printed
    )


def test_supplementary_rows_shape_nothing_but_get_coordinates(command, hair_eyes):
    record = command("ca", "hair_eyes.csv", "--supplementary-rows", "Red", "--tables", "t", "--json")
    expected = fs.CA().fit(hair_eyes.drop("red"))
    assert_close(record["eigenvalues"], expected.eigenvalues_["eigenvalue"])
    assert_close(
        pd.read_csv("t/rows.csv", index_col=0).loc[["red"], ["Dim 1", "Dim 2"]],
        expected.transform(hair_eyes.loc[["red"]]),
    )


@pytest.mark.parametrize("name", ["pca", "ca", "mca", "famd", "mfa", "fa", "analyze"])
def test_a_saved_model_projects_its_own_rows_where_they_were(command, name, tmp_path):
    command(*RUNS[name], "--save", "m", "--tables", "t")
    record, rows = command("project", "m", RUNS[name][1], "--json"), pd.read_csv("t/rows.csv", index_col=0)
    assert_close(record["coordinates"], rows.filter(regex=r"^(Dim|Factor) \d"))
    assert record["labels"] == rows.index.tolist()
    assert record.get("clusters") == (rows["cluster"].tolist() if "cluster" in rows else None)
    command("project", "m", RUNS[name][1], "--output", "o.parquet", "--stream")
    assert_close(pd.read_parquet("o.parquet").filter(regex=r"^(Dim|Factor) \d"), record["coordinates"])


@pytest.mark.parametrize("options", [[], ["--categorical", "rooms"]])
def test_one_new_row_is_read_as_the_model_knows_its_columns(command, tmp_path, options):
    flats = pd.DataFrame(
        {
            "rooms": np.arange(30) % 4 + 1,
            "floor": np.array(["1", "2", "top"])[np.arange(30) % 3],
            "lift": np.arange(30) % 5 == 0,
        }
    )
    flats.to_csv("flats.csv", index=False)
    flats[3:4].to_csv("one.csv", index=False)
    command("mca", "flats.csv", "--categorical", "floor", *options, "--save", "m", "--tables", "t")
    printed = command("project", "m", "one.csv").out.splitlines()
    assert printed[0].startswith("row,Dim 1")
    assert_close(
        [float(cell) for cell in printed[1].split(",")[1:]],
        pd.read_csv("t/rows.csv").filter(regex="^Dim").iloc[3],
    )


@pytest.mark.parametrize("name", ["pca", "ca of pairs", "famd", "mfa", "fa"])
def test_streaming_changes_no_number(command, name):
    expected = command(*RUNS[name], "--tables", "whole", "--json")
    record = command(*RUNS[name], "--stream", "--tables", "t", "--report", "r.html", "--json")
    assert_close(record["eigenvalues"], expected["eigenvalues"])
    rows, whole = (pd.read_csv(f"{folder}/rows.csv", index_col=0) for folder in ("t", "whole"))
    assert rows.index.tolist() == whole.index.tolist()
    assert_close(rows.filter(regex="^(Dim|Factor)"), whole.filter(regex="^(Dim|Factor)"))


def test_a_large_file_streams_by_itself_and_its_sample_keeps_the_extreme_rows(command, monkeypatch, tmp_path):
    monkeypatch.setattr("factoscope.workflow.input_table._LARGEST_IN_MEMORY", 1000)
    monkeypatch.setattr("factoscope.tables.sampling._MOST_SAMPLED", 300)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3)), columns=list("abc"))
    table.insert(0, "name", [f"n{row}" for row in range(5000)])
    table.loc[4321] = ["far away", 12, 12, 12]
    table.to_csv("large.csv", index=False)
    assert "scan_table" in command("pca", "large.csv", "--report", "r.html", "--json")["code"]
    assert "far away" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pca", "absent.csv"], "absent.csv"),
        (["pca", "spotify.csv", "--supplementary", "tempi"], "Did you mean 'tempo'"),
        (["pca", "spotify.csv", "--components", "several"], "several"),
        (["pca", "spotify.csv", "--clusters", "0"], "--clusters"),
        (["pca", "spotify.csv", "--weight", "track_artist"], "must hold numbers"),
        (["pca", "spotify.csv", "--colour"], "--colour"),
        (["pca", "spotify.csv", "--tables", "t.csv"], ".xlsx"),
        (["pca", "spotify.csv", "--report", "x", "--save", "x"], "same path"),
        (["pca", "maternal.csv", "--supplementary-rows", "41"], "from 1 to 40"),
        (["pca", "maternal_correlations.csv"], "--n-obs"),
        (["pca", "titanic.csv", "--exclude", "people"], "Use mca"),
        (["ca", "titanic.csv"], "--columns A,B"),
        (["ca", "titanic.csv", "--columns", "sex,age,people"], "--weight people"),
        (["mca", "maternal.csv"], "Use pca"),
        (["pca", "maternal.csv", "--stream", "--tables", "b.xlsx"], "a folder"),
        (["analyze", "penguins.csv", "--no-scale"], "--no-scale does not apply to FAMD"),
        (["fa", "maternal.csv", "--factors", "kaiser"], "whole number or 'auto'"),
        (["pca", "maternal.csv", "--weight-kind", "counts"], "--weight."),
        (["pca", "./" + "x" * 300], "too long"),
        (["mfa", "linnerud.csv", "--group", "chins"], "NAME=A,B,C"),
        (["project", "spotify.csv", "spotify.csv"], "not a factoscope model"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(command, words, cause):
    printed = command(*words, status=2)
    assert printed.out == "" and cause in printed.err and printed.err.count("\n") == 1


@pytest.mark.parametrize("output", [["--report", "rows.csv"], ["--save", "link"], ["--tables", "."]])
def test_an_input_is_never_overwritten(command, maternal, tmp_path, output):
    maternal.to_csv("rows.csv", index=False)
    (tmp_path / "link").symlink_to("rows.csv")
    before = (tmp_path / "rows.csv").read_bytes()
    assert "would be overwritten" in command("pca", "rows.csv", *output, status=2).err
    assert (tmp_path / "rows.csv").read_bytes() == before


def test_an_interrupted_write_leaves_the_old_file_whole(command, monkeypatch, tmp_path):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    (tmp_path / "m").write_text("old")
    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    assert command("pca", "maternal.csv", "--save", "m", status=130).err == "factoscope: interrupted.\n"
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("m", "old")]


def test_ctrl_c_is_clean(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    process = subprocess.Popen(
        [sys.executable, "-m", "factoscope", "pca", pipe],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with pipe.open("w"):  # opens once the command is reading
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b"factoscope: interrupted.\n"
    assert process.returncode == 130


def test_labels_cannot_drive_the_terminal(command, maternal):
    maternal.rename(columns={"X1": "\x1b[2J[red]x"}).assign(**{"\x1b]0;flat": 1}).to_csv("t.csv", index=False)
    printed = command("pca", "t.csv")
    assert "\x1b" not in printed.out + printed.err and "[red]x" in printed.out


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from factoscope.cli import main; main(['pca', '--help']); "
        "print(sorted({'numpy', 'pandas', 'sympy'} & set(sys.modules)))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "Examples:" in printed and printed.endswith("[]\n")


def test_fa_offers_only_what_it_takes(command):
    offered, shared = command("fa", "--help").out, command("pca", "--help").out
    for word in ("kaiser", "80%", "--supplementary "):
        assert word in shared and word not in offered
    assert "--factors" in offered and "--supplementary-rows" in offered


def test_version(command):
    assert command("--version").out.strip() == fs.__version__


def test_project_reads_new_rows_as_the_model_was_read(command, maternal, tmp_path):
    maternal.mask(maternal > 89, 999).to_csv("old.csv", index=False)
    command("pca", "old.csv", "--missing-values", "999", "--save", "m")
    rows = ["1,2,3,4,5,1", "2,1,1,3,3,2", "4,4,2,2,1,3", "7,7,6,9,9,x"]
    (tmp_path / "new.csv").write_text("\n".join(["X1,X2,X3,X4,X5,remark", *rows]))
    assert command("project", "m", "new.csv", "--json")["n_rows"] == 4
    assert np.abs(command("project", "m", "old.csv", "--json")["coordinates"]).max() < 10


def test_a_ca_of_two_columns_projects_the_file_that_it_came_from(command):
    command("ca", "penguins.csv", "--columns", "island,species", "--save", "m", "--tables", "t")
    record = command("project", "m", "penguins.csv", "--json")
    assert_close(record["coordinates"], pd.read_csv("t/rows.csv").filter(regex="^Dim"))


def test_a_refusal_is_given_in_french(command, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1.5,2\n2.5,7\n" * 20 + "oops,3\n")
    refusal = command("pca", "t.csv", "--language", "fr", status=2).err
    assert "ligne 42 de t.csv" in refusal and "column" not in refusal.replace("--", " ").split()


def test_an_analysis_does_not_load_scikit_learn(examples):
    script = (
        "import sys; from factoscope.cli import main; main(sys.argv[1:]); sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, "pca", examples / "iris.csv"], check=True, capture_output=True
    )
