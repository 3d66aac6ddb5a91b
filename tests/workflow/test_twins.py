"""Each command gives what its twin gives: the Python that a user would write for the same job."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import assert_close

import factoscope as fs
from factoscope.cli.app import app

GROUPS = {"exercise": ["chins", "situps", "jumps"], "body": ["weight", "waist", "pulse"]}


def with_its_test(model, df, **options):
    return [model.fit(df), fs.permutation_test(model, df, **options)]


TWINS = {
    "analyze penguins.csv": lambda df: fs.analyze(df),
    "analyze titanic.csv --weight people --weight-kind sampling": lambda df: fs.analyze(
        df, sample_weight="people", weight_kind="sampling"
    ),
    "pca spotify.csv --no-scale --components 3": lambda df: fs.PCA(
        3, scale=False, supplementary="track_artist"
    ).fit(df),
    "pca maternal.csv --clusters 3": lambda df: fs.HCPC(fs.PCA(), 3).fit(df),
    "pca maternal_correlations.csv --n-obs 40": lambda df: fs.PCA().fit(fs.Correlation(df, 40)),
    "ca hair_eyes.csv": lambda df: fs.CA().fit(df),
    "mca titanic.csv --weight people": lambda df: fs.MCA().fit(df, sample_weight="people"),
    "famd penguins.csv": lambda df: fs.FAMD().fit(df),
    "famd penguins.csv --missing-categories level": lambda df: fs.FAMD(missing_categories="level").fit(df),
    "mfa linnerud.csv --group exercise=chins..jumps --group body=weight..pulse": lambda df: fs.MFA(
        GROUPS
    ).fit(df),
    "fa maternal.csv --factors 2 --rotation varimax": lambda df: fs.FactorAnalysis(2, rotation="varimax").fit(
        df
    ),
    "pca iris.csv --robust": lambda df: fs.RobustPCA(supplementary="species").fit(df),
    "lda iris.csv --classes species": lambda df: fs.DiscriminantAnalysis("species").fit(df),
    "between iris.csv --classes species": lambda df: with_its_test(fs.BetweenPCA("species"), df),
    "within iris.csv --classes species": lambda df: fs.WithinPCA("species").fit(df),
    "rda linnerud.csv --constraints weight..pulse": lambda df: with_its_test(
        fs.RDA(GROUPS["body"]), df, by="both"
    ),
    "cca linnerud.csv --constraints weight..pulse": lambda df: with_its_test(
        fs.CanonicalCA(GROUPS["body"]), df, by="both"
    ),
    "coinertia linnerud.csv --group exercise=chins..jumps --group body=weight..pulse": lambda df: (
        with_its_test(fs.CoInertia(GROUPS), df)
    ),
    "pcoa linnerud.csv --distance braycurtis": lambda df: fs.PCoA(distance="braycurtis").fit(df),
    "cfa linnerud.csv --factor exercise=chins..jumps": lambda df: fs.CFA(
        {"exercise": GROUPS["exercise"]}
    ).fit(df),
    "scales linnerud.csv --key exercise=chins..jumps": lambda df: fs.score_scales(
        df, {"exercise": GROUPS["exercise"]}
    ),
}


def test_every_analysis_command_has_a_twin():
    commands = {name for name in app if not name.startswith("-")} - {"exact", "project"}
    assert commands == {line.split()[0] for line in TWINS}


@pytest.mark.parametrize("line", TWINS)
def test_a_command_writes_its_twins_tables(command, examples, line):
    command(*line.split(), "--tables", "command")
    table = fs.read_table(examples / line.split()[1])
    if isinstance(table.index, pd.RangeIndex):
        table.index += 1  # as a file's rows are numbered
    files = fs.write_tables(TWINS[line](table), "python", None if "--n-obs" in line else table)
    assert {file.name for file in files} == {file.name for file in Path("command").glob("*.csv")}
    for file in files:
        ours, theirs = (pd.read_csv(Path(folder, file.name)) for folder in ("command", "python"))
        theirs = theirs.rename(columns={"label": "row"} if "row" in ours else {})
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, obj=file.name)


def test_project_gives_what_transform_gives(command, penguins):
    command("famd", "penguins.csv", "--save", "m")
    placed = command("project", "m", "penguins.csv", "--json")["coordinates"]
    assert_close(placed, fs.FAMD().fit(penguins).transform(penguins))


@pytest.mark.parametrize("file", ["penguins.csv", "spotify.csv", "titanic.csv", "questionnaire.csv"])
def test_analyze_says_the_same_either_way(command, examples, file):
    record, study = command("analyze", file, "--json"), fs.analyze(fs.read_table(examples / file))
    assert (record["reason"], record["recommended"]) == (study.reason, study.recommended)
    assert (record["left_out"], record["label"]) == (study.roles.left_out, study.roles.label)
    assert (record["supplementary_columns"], record["notes"]) == (study.roles.supplementary, study.notes)


@pytest.mark.parametrize(
    ("flags", "kind"),
    [([], "counts"), (["--weight-kind", "sampling"], "sampling"), (["--supplementary-rows", "3"], "counts")],
)
def test_the_kind_of_weights_is_told(command, flags, kind):
    words = ["mca", "titanic.csv", "--weight", "people", *flags]
    assert command(*words, "--json")["weight_kind"] == kind and kind in command(*words).out


def test_a_measurement_beside_counts_is_supplementary(command, hair_eyes):
    sites = hair_eyes.assign(heat=[-3.5, 0.25, 1.5, 9.75], height=[120, 300, 170, 900])
    sites.drop(columns="height").to_csv("found.csv")
    sites.to_csv("named.csv")
    twin = fs.CA(supplementary_measures=["heat", "height"]).fit(sites)
    found = command("ca", "found.csv", "--json")
    named = command("ca", "named.csv", "--supplementary-measures", "Heat,height", "--json")
    assert (found["supplementary_columns"], named["supplementary_columns"]) == (["heat"], ["heat", "height"])
    assert_close(list(named["supplementary_measures"].values()), twin.supplementary_measures_.correlations)
    assert_close(found["eigenvalues"], fs.CA().fit(hair_eyes).eigenvalues_["eigenvalue"])


def test_a_correlation_matrix_is_refused_with_advice_that_works(command, maternal):
    (matrix := maternal.corr()).to_csv("my matrix.csv", sep=";")
    expected = np.linalg.eigvalsh(matrix)[::-1]
    advice = command("analyze", "my matrix.csv", "--separator", ";", status=2).err.split(": factoscope ")[1]
    assert_close(command(*shlex.split(advice), "--json")["eigenvalues"], expected)
    for frame in (matrix, matrix.reset_index()):
        with pytest.raises(fs.DataError, match="correlation matrix") as refusal:
            fs.analyze(frame)
        model = eval(str(refusal.value).split("as in: ")[1], {"fs": fs, "df": frame})
        assert_close(model.eigenvalues_["eigenvalue"], expected)


def test_a_code_for_gaps_is_refused_in_pythons_terms(maternal):
    gaps = maternal.assign(X1=maternal["X1"].mask(maternal.index < 3))
    coded = gaps.fillna(999)
    with pytest.raises(fs.DataError, match=r"999 lies far.*numeric=\['X1'\]") as refusal:
        fs.analyze(coded)
    assert "--" not in str(refusal.value)
    mended = eval(str(refusal.value).split("use ")[1].split(". If")[0], {"df": coded})
    assert_close(fs.analyze(mended).eigenvalues_, fs.PCA().fit(gaps).eigenvalues_)
    assert_close(fs.analyze(coded, numeric=["X1"]).eigenvalues_, fs.PCA().fit(coded).eigenvalues_)
    assert fs.analyze(coded, supplementary="X1").roles.supplementary == ["X1"]


@pytest.mark.parametrize("kind", ["counts", "sampling"])
def test_factor_analysis_takes_the_kind_of_weights(command, maternal, kind):
    (table := maternal.assign(w=1 + np.arange(40) % 4)).to_csv("w.csv", index=False)
    flags = ["--weight", "w", "--weight-kind", kind, "--factors", "1", "--prune", "--kmo-threshold", "0"]
    record = command("fa", "w.csv", *flags, "--json")
    twin = fs.FactorAnalysis(1, weight_kind=kind).fit(table, sample_weight="w")
    assert record["weight_kind"] == kind
    assert record["sphericity"] == pytest.approx(vars(twin.sphericity_))
