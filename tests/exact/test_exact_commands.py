import json

import pytest

from factoscope import exact
from factoscope.cli import main

ROWS = [[3, "8/5", 5], [4, 2, 6], [3, "9/5", 6]]


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, text, *options, status=0):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        code = main(["exact", command, str(tmp_path / "table.csv"), *options, "--json"])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else json.loads(printed.out)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "3,8/5,5\n4,2,6\n3,9/5,6\n",
        "a,b,c\n3,8/5,5\n4,2,6\n3,9/5,6\n",
        "A,3,8/5,5\nB,4,2,6\nC,3,9/5,6\n",
        "nom;x1;x2;x3\nA;3;1,6;5\nB;4;2;6\nC;3;1,800;6\n",
        "3;1,6;5\n4;2;6\n3;1,8;6\n",
        ",1,2,3\n1,3,8/5,5\n2,4,2,6\n3,3,9/5,6\n",
        "pays,2019,2020,2021\nA,3,8/5,5\nB,4,2,6\nC,3,9/5,6\nTotal,10,27/5,17\n",
    ],
)
def test_every_layout_of_a_data_table(run, text):
    record = run("pca", text)
    assert (record["n_rows"], record["exact"]["eigenvalues"]) == (3, ["9/25", "1/9", "0"])
    assert record["eigenvalues"] == pytest.approx([9 / 25, 1 / 9, 0])


@pytest.mark.parametrize(
    "text",
    [
        "1/20,1/4,0\n17/60,1/4,1/6\n",
        ",0,1,2\n0,1/20,1/4,0\n1,17/60,1/4,1/6\n",
        "X\\Y;0;1;2\n0;0,05;0,25;0\n1;17/60;25%;1/6\n",
        "x,0,1,2\n0,1/20,1/4,0\n1,17/60,1/4,1/6\n",
        "0,1,2\n1/20,1/4,0\n17/60,1/4,1/6\n",
        "X/Y,0,1,2,Total\n0,1/20,1/4,0,3/10\n1,17/60,1/4,1/6,7/10\nTotal,1/3,1/2,1/6,1\n",
    ],
)
def test_every_layout_of_a_law(run, text):
    record = run("law", text)
    assert record["marginals"]["y"] == {"0": "1/3", "1": "1/2", "2": "1/6"}
    assert (record["covariance"], record["independent"]) == ("0", False)


def test_counts_symbols_and_questions(run):
    record = run("law", "hair,brown,blue\nred,1,2\nfair,2,4\n", "--counts")
    assert (record["x"], record["independent"], record["covariance"]) == (["red", "fair"], True, None)
    record = run("law", "a,2a\n3a,4a\n", "--solve-for", "a", "--probability", "X = Y", "--law-of", "X+Y")
    assert (record["constants"], record["probability_of"]) == ({"a": "1/10"}, {"X = Y": "1/2"})
    assert record["law_of"]["X+Y"] == {"0": "1/10", "1": "1/2", "2": "2/5"}
    assert run("law", "p,q\n1/2-p,1/2-q\n")["marginals"]["y"] == {"0": "1/2", "1": "1/2"}


@pytest.mark.parametrize(
    "options",
    [
        ["--weights", "W", "--metric", "1,0.5,2"],
        ["--weight", "1/4 1/4 1/2", "--exclude", "w", "--metric", "1;0,5;2"],
        ["--weights", "1,1,2", "--columns", "a,b,c", "--metric", "1 0 0; 0 1/2 0; 0 0 2"],
    ],
)
def test_weights_metric_and_scale(run, options):
    record = run("pca", "a,b,c,w\n3,8/5,5,1\n4,2,6,1\n3,9/5,6,2\n", "--scale", *options)
    expected = exact.pca(ROWS, [1, 1, 2], [1, 0.5, 2], scale=True)
    assert record["exact"]["eigenvalues"] == list(map(str, expected.eigenvalues))


def test_a_metric_from_a_file(run, tmp_path):
    (tmp_path / "metric.csv").write_text("2,1\n1,2\n")
    assert run("pca", "0,0\n2,2\n", "--metric", str(tmp_path / "metric.csv"))["eigenvalues"] == [6, 0]


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("law", "1/2,1/4\n1/8,1/16\n", "15/16"),
        ("law", "1/2,9**9**9\n0,1/2\n", "at most"),
        ("pca", "a,b\n1,2\n3,oops\n4,5\n", "oops"),
        ("pca", "a,b\n1,2\n3,\n4,5\n", "missing"),
        ("pca", "a;b\n1,234;2\n3;1\n", "--decimal"),
        ("pca", "n,a,b\nA,1,2\nB,3,1\nTotal,4,4\n", "sum to 3"),
    ],
)
def test_refusals(run, command, text, message):
    assert message in run(command, text, status=2)


def test_solutions_are_printed(examples, capsys):
    assert (
        main(["exact", "law", str(examples / "exact_law.csv"), "--language", "fr", "--expectation", "X*Y"])
        == 0
    )
    assert "12·1/16 + 16·1/4 = 135/16" in capsys.readouterr().out
    assert main(["exact", "pca", str(examples / "exact_pca.csv"), "--format", "latex"]) == 0
    assert r"\frac{9}{25}" in capsys.readouterr().out
