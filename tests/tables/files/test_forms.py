"""Survey exports, statistical offices' tables, archives, and what each format says beyond its cells."""

import decimal
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import factoscope as fs
from factoscope.tables.files import load_table

pytestmark = pytest.mark.filterwarnings("ignore::factoscope.DataWarning")
BODY = [[1.5, 20], [2.5, 31], [0.5, 17], [4.5, 12]]
CLEAN = "a,b\n1.5,20\n2.5,31\n0.5,17\n4.5,12\n"


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return fs.read_table("t.csv", **options)


def sheet(rows, change=lambda cells: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save("t.xlsx")
    return "t.xlsx"


def edit_sheet(old, new):
    with zipfile.ZipFile("t.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))


def test_a_qualtrics_export_gives_its_items_with_their_questions():
    names = "StartDate,Progress,Duration (in seconds),RecordedDate,ResponseId,Q1,Q2"
    texts = "Start Date,Progress,Duration,Recorded Date,Response ID,I feel calm.,I sleep well."
    imports = ",".join(f'"{{""ImportId"":""x{j}""}}"' for j in range(7))
    rows = [f"2024-03-0{k} 10:00,100,{60 * k},2024-03-0{k} 10:09,R_{k}x,{k},{k % 2 + 3}" for k in range(1, 5)]
    table = read("\n".join([names, texts, imports, *rows]))
    assert table.to_numpy().tolist() == [[1, 4], [2, 3], [3, 4], [4, 3]] and table.index[0] == "R_1x"
    labels = {"Q1": "I feel calm.", "Q2": "I sleep well."}
    assert table.attrs["labels"] == fs.scan_table("t.csv").declared.labels == labels


def test_a_surveymonkey_export_names_its_items_by_their_own_words():
    header = "Respondent ID,Collector ID,Start Date,End Date,Rate the line,,Why?\n,,,,Fares,Seats,Response\n"
    rows = [f"11{k}7,42,03/1{k}/2024,03/1{k}/2024,{k},{5 - k},cost" for k in range(1, 5)]
    table = read(header + "\n".join(rows))
    assert list(table) == ["Fares", "Seats", "Why?"] and table["Seats"].tolist() == [4, 3, 2, 1]
    assert table.attrs["labels"]["Seats"] == "Rate the line Seats"


def test_merged_cells_are_refused_until_the_header_has_two_rows():
    rows = [["plant", "Leaf", None, "Petal", None], [None, *["length", "width"] * 2]]
    path = sheet(
        [*rows, *([f"p{k}", *row, *row] for k, row in enumerate(BODY))], lambda s: s.merge_cells("B1:C1")
    )
    with pytest.raises(fs.DataError, match="--header-rows 2"):
        fs.read_table(path)
    table = fs.read_table(path, header_rows=2)
    assert list(table) == ["Leaf length", "Leaf width", "Petal length", "Petal width"] and len(table) == 4


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5 p,20\n2.5,31 e\n0.5 bp,17\n4.5,12\n",
        "a,b\n1 1/2,20\n2 1/2,31\n1/2,17\n4½,12\n",
        "".join(f'"{line}"\n' for line in CLEAN.split()),
    ],
)
def test_flags_fractions_and_quoted_lines_are_numbers(text):
    assert read(text).to_numpy().tolist() == BODY


def test_eurostats_colon_is_a_gap():
    assert read(f"{CLEAN}:,9\n7.5,: c\n").isna().sum().tolist() == [1, 1]


def test_spaces_and_a_tab_may_part_the_same_line():
    text = "".join(f'{a}   {b}   {a + 1}\t"car {b}"\n' for a, b in BODY)
    for options in ({}, {"separator": "space"}):
        assert read(text, **options).to_numpy().tolist() == [[a, b, a + 1] for a, b in BODY]


def test_an_archive_gives_its_one_table_or_the_one_that_is_named():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("README.txt", "About the data")
        archive.writestr("data/t.csv", CLEAN)
    assert fs.read_table("t.zip").to_numpy().tolist() == BODY
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("other.csv", "x,y\n1,2\n")
    with pytest.raises(fs.DataError, match=r"--sheet data/t\.csv"):
        fs.read_table("t.zip")
    assert fs.read_table("t.zip", sheet="data/t.csv").to_numpy().tolist() == BODY


def test_brackets_in_a_name_are_no_pattern():
    Path("run [1]").mkdir()
    Path("run [1]/t [2].csv").write_text(CLEAN)
    for path in ("run [1]/t [2].csv", "run [1]", "run [1]/*.csv"):
        assert fs.read_table(path).to_numpy().tolist() == BODY


def test_a_table_can_be_turned_over():
    table = read("gene\ts1\ts2\ts3\ts4\na\t1.5\t2.5\t0.5\t4.5\nb\t20\t31\t17\t12\n", transpose=True)
    assert (list(table), table.index[0], table.to_numpy().tolist()) == (["a", "b"], "s1", BODY)


def test_lists_take_ranges_and_patterns_and_a_code_may_be_one_columns():
    text = "x,q1,q2,y\n9.5,9,2,9\n1.5,3,9,4\n2.5,1,1,7\n"
    assert (
        list(read(text, columns="q*"))
        == list(read(text, exclude="x,y"))
        == list(read(text, columns="q1..q2"))
    )
    for codes in ("q*=9", {"q1": 9, "q2": [9]}):
        assert read(text, missing_values=codes).isna().sum().tolist() == [0, 1, 1, 0]


def test_windows_text_is_not_taken_for_mac_roman():
    text = CLEAN.replace("a,", "España,")
    assert (
        read(text.encode("cp1252")).columns[0]
        == read(text.encode("mac_roman"), encoding="mac_roman").columns[0]
    )
    Path("t.csv").write_bytes(text.encode("cp1252"))
    assert "Windows-1252, which gives 'España'" in load_table("t.csv").notes[0]


def test_notes_beside_a_table_are_passed_over():
    rows = [["a", "b", None, "Limit", 5], [*BODY[0], None, "Checked"], *BODY[1:]]
    assert fs.read_table(sheet(rows)).to_numpy().tolist() == BODY


def test_a_formula_without_a_value_is_refused_unless_left_out():
    path = sheet([["a", "b", "c"], *([*row, "=A2*2"] for row in BODY)])
    with pytest.raises(fs.DataError, match=r"C2 .*formula"):
        fs.read_table(path)
    assert fs.read_table(path, exclude="c").to_numpy().tolist() == BODY


def test_hidden_rows_are_told_and_a_far_blank_cell_is_nothing():
    def change(cells):
        cells.row_dimensions[3].hidden = True
        cells["XFD1000000"].number_format = "0.00"

    table = load_table(sheet([["a", "b"], *BODY], change))
    assert table.frame.to_numpy().tolist() == BODY and table.notes[0].endswith("with the others: 3.")


def test_durations_are_seconds_and_new_errors_are_gaps():
    sheet(
        [["a", "b"], [1.5, timedelta(minutes=2)], ["#REF!", timedelta(hours=30)], [2.5, timedelta(seconds=5)]]
    )
    edit_sheet(b"#REF!", b"#SPILL!")
    np.testing.assert_equal(fs.read_table("t.xlsx").to_numpy(), [[1.5, 120], [np.nan, 108_000], [2.5, 5]])


def test_spss_declared_gaps_leave_the_scale_and_variable_labels_stay():
    labels = {0: "no answer", 1: "low", 2: "middle", 3: "high"}
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1.0, 0, 3, 2]}),
        "t.sav",
        column_labels=["How keen?"],
        variable_value_labels={"q": labels},
        missing_ranges={"q": [0]},
    )
    table = fs.read_table("t.sav")
    assert table["q"].cat.codes.tolist() == [0, -1, 2, 1] and table.attrs["labels"] == {"q": "How keen?"}


def test_an_spss_files_weight_is_used(command, maternal):
    table = maternal.assign(w=np.linspace(0.5, 2, 40))
    pyreadstat.write_sav(table, "t.sav")
    content = bytearray(Path("t.sav").read_bytes())
    content[76] = table.shape[1]  # the header's position of the weight variable
    Path("t.sav").write_bytes(content)
    expected = fs.PCA().fit(table, sample_weight="w").eigenvalues_["eigenvalue"]
    np.testing.assert_allclose(command("pca", "t.sav", "--json")["eigenvalues"], expected)
    np.testing.assert_allclose(fs.analyze(fs.read_table("t.sav")).eigenvalues_["eigenvalue"], expected)
    assert command("pca", "t.sav", "--exclude", "w", "--json")["weight"] is None


def test_statas_extended_gaps_and_periods():
    table = pd.DataFrame({"q": [1, "a", 5, 3], "month": [0.0, 13, 780, 1], "quarter": [0.0, 5, 260, 1]})
    pyreadstat.write_dta(
        table,
        "t.dta",
        variable_value_labels={"q": {1: "never", 5: "always", "a": "refused"}},
        missing_user_values={"q": ["a"]},
        variable_format={"month": "%tm", "quarter": "%tq"},
    )
    table = fs.read_table("t.dta")
    np.testing.assert_equal(table["q"].to_numpy(), [1, np.nan, 5, 3])
    assert [str(table[name][1].date()) for name in ("month", "quarter")] == ["1961-02-01", "1961-04-01"]


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(5, 9), pd.MultiIndex.from_product([["x", "y"], [2020, 2021]], names=["firm", "year"])],
)
def test_parquet_keeps_pandass_index_and_its_integer_categories(index):
    pd.DataFrame(BODY, index, ["a", "b"]).assign(machine=pd.Categorical([3, 7, 3, 7])).to_parquet("t.parquet")
    table = load_table("t.parquet")
    assert table.frame.index.tolist() == index.tolist()
    assert (
        table.kinds
        == fs.scan_table("t.parquet").kinds
        == {"a": "number", "b": "number", "machine": "category"}
    )


def test_an_index_of_two_levels_reaches_every_output(command, maternal):
    maternal.set_axis(pd.MultiIndex.from_product([list("abcd"), range(10)])).to_parquet("t.parquet")
    record = command(
        "pca", "t.parquet", "--tables", "out.xlsx", "--report", "r.html", "--save", "m", "--json"
    )
    assert record["active_columns"] == list(maternal)
    assert len(command("project", "m", "t.parquet").out.splitlines()) == 41


def test_wide_decimals_are_numbers():
    pq.write_table(
        pa.table({"a": pa.array([decimal.Decimal("1.25")] * 2, pa.decimal256(50, 2))}), "t.parquet"
    )
    assert fs.read_table("t.parquet")["a"].tolist() == [1.25, 1.25]


def test_a_delta_folder_is_refused():
    Path("lake/_delta_log").mkdir(parents=True)
    pd.DataFrame(BODY, columns=["a", "b"]).to_parquet("lake/part-0.parquet")
    for path in ("lake", "lake/*.parquet"):
        with pytest.raises(fs.DataError, match="Delta"):
            fs.read_table(path)
