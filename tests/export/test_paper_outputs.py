"""What goes into a paper: the Word file, tables in LaTeX and Markdown, and the page in a notebook."""

import html

import docx
import pandas as pd
import pytest
from builders import assert_close

import factoscope as fs


def test_the_word_files_tables_hold_the_models_numbers(iris, tmp_path):
    model = fs.PCA(supplementary="species").fit(iris)
    fs.write_report(model, iris, tmp_path / "iris.docx")
    document = docx.Document(tmp_path / "iris.docx")
    rows = [[cell.text for cell in row.cells] for table in document.tables for row in table.rows]
    assert any(row[:2] == ["Dim 1", "2.918"] for row in rows)
    assert "Table 1" in [paragraph.text for paragraph in document.paragraphs]


@pytest.mark.parametrize(
    ("suffix", "escaped"),
    [("tex", r"50\% \& \textbackslash{}x\textbar{}y"), ("md", "50% &#38; &#92;x&#124;y")],
)
def test_labels_stay_text_in_latex_and_markdown(maternal, tmp_path, suffix, escaped):
    table = maternal.rename(columns={"X1": r"50% & \x|y"})
    fs.write_tables(fs.PCA().fit(table), path := tmp_path / f"tables.{suffix}")
    assert escaped in path.read_text(encoding="utf-8")


def test_french_tables_open_in_a_french_spreadsheet(maternal, tmp_path):
    fs.write_tables(model := fs.PCA().fit(maternal), tmp_path / "t", language="fr")
    file = tmp_path / "t" / "eigenvalues.csv"
    assert file.read_bytes().startswith(b"\xef\xbb\xbf")
    assert_close(pd.read_csv(file, sep=";", decimal=",", index_col=0), model.eigenvalues_)


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(iris):
    for shown in (fs.analyze(iris).report(), fs.PCA(supplementary="species").fit(iris).report(iris)):
        frame = shown._repr_html_()
        assert frame.startswith("<iframe") and frame.count("<") == 2
        assert "The groups of species differ most on Dim 1" in html.unescape(frame)


def test_variable_labels_stand_beside_short_names(command, maternal, tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.write_sav(maternal, tmp_path / "m.sav", column_labels={"X1": "Antenatal visits"})
    command("pca", "m.sav", "--report", "r.html")
    assert "Antenatal visits" in (tmp_path / "r.html").read_text(encoding="utf-8")
