import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factoscope.errors import DataError, DataWarning
from factoscope.tables.files import (
    byte_streams,
    column_kinds,
    load,
    load_table,
    match_columns,
    read_cells,
    read_table,
    scan_table,
)


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_text(content.replace(" / ", "\n") + "\n", encoding="utf-8")
        return path

    return write


def beside_a_measure(name, cells):
    return f"{name},y\n" + "\n".join(f"{cell},{row * 7 % 5}.5" for row, cell in enumerate(cells))


def test_the_examples_are_read_as_pandas_reads_them(examples, spotify, maternal):
    pd.testing.assert_frame_equal(read_table(examples / "spotify.csv"), spotify)
    pd.testing.assert_frame_equal(read_table(examples / "maternal.csv"), maternal)


def test_notes_are_warnings(file):
    with pytest.warns(DataWarning, match="above the table"):
        read_table(file("Title / a,b / 1,2 / 4,3"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a;b\n1,5;2\n3;4\n")))
    assert read_table("-").to_dict("list") == {"a": [1.5, 3], "b": [2, 4]}


@pytest.mark.parametrize(
    ("content", "columns", "n_rows"),
    [
        ("region,2019,2020,2021 / a,10,20,30 / b,2015,1990,7", ["2019", "2020", "2021"], 2),
        ("2019,2020 / 10,20 / 30,15", ["2019", "2020"], 2),
        (",1,2,3 / a,1,2,3 / b,3,1,2", ["1", "2", "3"], 2),
        (",0,1 / 0,12,30 / 1,25,8", ["0", "1"], 2),
        ("stars,1,2,3 / a,10,25,31 / b,42,17,9", ["1", "2", "3"], 2),
        ("0,1,2 / 0.5,1.5,0.2 / 2.5,0.1,0.7", ["0", "1", "2"], 2),
        ("sample,400,402,404 / a,0.5,0.6,0.7 / b,0.4,0.3,0.1", ["400", "402", "404"], 2),
        ("a,NA,b / 1,2,3 / 6,5,4", ["a", "NA", "b"], 2),
        ("1,2,3 / 4,5,6 / 7,8,10", ["V1", "V2", "V3"], 3),
        ("1.5,,3 / 4,5,6 / 7,8,2", ["V1", "V2", "V3"], 3),
        (",2.5,3 / 4.5,5,6 / 7.5,8,2", ["V1", "V2", "V3"], 3),
        ("NA,2.5,3 / 4.5,5,6 / 7.5,8,2", ["V1", "V2", "V3"], 3),
        ("1850,2050 / 1400,2600 / 3100,1700", ["V1", "V2"], 3),
        ("yes,tea / no,tea / yes,milk / no,milk", ["V1", "V2"], 4),
        ("likes,drink / no,tea / yes,milk / no,milk / no,tea", ["likes", "drink"], 4),
        ("5.1,3.5,setosa / 4.9,3,setosa / 7,3.2,virginica / 6,3,virginica", ["V1", "V2", "V3"], 4),
        ("lunch,pub / lunch,not pub / not lunch,pub / lunch,pub", ["lunch", "pub"], 3),
        ("uses,likes / a;b,x / a;c,y / b;c,x / a;b,y", ["uses", "likes"], 4),
        ("Survey / Date,2024-03-01 / a,b,c / x,y,z / x,v,w / u,v,z / u,y,z", ["a", "b", "c"], 4),
        ("Made,today,by Ana / a,b,c,d / 1,2,3,4 / 5,1,2,2", ["a", "b", "c", "d"], 2),
        ("mark,x,y / Average,1,2 / Good,5,4 / Poor,3,3 / Average,3,3", ["mark", "x", "y"], 4),
        ("name,x,y / Ana,1,2 / Budi,5,4 / Max,3,3", ["x", "y"], 3),
        ("name,x,y / Ana,1,2 / Budi,5,4 / Max,4,1 / Total,10,7", ["x", "y"], 3),
        ("x / 1.5 / 2.5", ["x"], 2),
        ("x,y / 1,2 / 2,3 / 3,5", ["x", "y"], 3),
        ("k,x,y / a,1,2 / b,2,1 / c,3,4 / d,6,7", ["x", "y"], 4),
        ("k,x,y / a,1,2 / b,2,1 / c,,", ["x", "y"], 3),
        ("k,x,y / a,1,2 / b,2,1 / All Saints,3,3", ["x", "y"], 3),
        ("x,y / 1,2 / NA,NA / 3,1", ["x", "y"], 3),
        ("x,y / 1,2 / 4,5 / 3,1 / Total,8", ["x", "y"], 3),
    ],
)
def test_no_row_is_lost_and_none_is_gained(file, content, columns, n_rows):
    frame = read_table(file(content))
    assert (list(frame.columns), len(frame)) == (columns, n_rows)


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        ("dose,5,10,15 / a,3,12,9 / b,8,4,20", "column names or data.*--no-header"),
        ("x / 1,5 / 2,5 / 3,25", "--separator"),
        ("k,x / a,1 / b,3 / Subtotal,4 / c,2 / d,1 / Subtotal,3", "'Subtotal', on line 4"),
        ("k,x,y / a,1,2 / b,3,1 / Cr", "line 4.*cut short"),
        ("a,b,c" + " / x,y,z / u,v,w" * 3 + " / a,b,c / x,v,z / u,y,w", "column names or data"),
        ("a,b,c / Why?,Where?,When?" + " / x,y,z / u,v,w" * 12, r"'Why\?' on line 2"),
        ("a,b, / 1,2, / 3,4, / 5,6,check / 7,1,", "'check', on line 4.*no name"),
        (beside_a_measure("q", [1, 2, 3, 1, 2, "refused", 3]), "'refused' on line 7.*--categorical"),
        (beside_a_measure("x", ["?"] * 9 + [1.5, 2.5, 3.1, 4.2, 7.7]), r"'\?' on line 2"),
        (beside_a_measure("x", [f"{k}.5 kg" for k in range(15)]), "'0.5 kg' on line 2"),
        (beside_a_measure("x", ["10%", "0.5", "30%"]), "'0.5' on line 3"),
    ],
)
def test_what_has_two_readings_is_refused(file, content, refusal):
    with pytest.raises(DataError, match=refusal):
        read_table(file(content))


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", range(1, 21), "label"),
        ("", [5, 3, 9, 4], "label"),
        ("patient_id", [1007, 1003, 1100, 1021], "label"),
        ("No", [1, 2, 3, 4], "label"),
        ("year", [2001, 2002, 2003, 2004], "label"),
        ("children", [0, 1, 2, "3+"], "label"),
        ("postcode", ["01000", "75001", "13002", "06000"], "label"),
        ("no", [12, 30, 41, 77], "number"),
        ("x", [1, 2, 3, 4], "number"),
        ("dose", range(1, 21), "number"),
        ("acid", [7, 3, 9, 4], "number"),
        ("income", range(1000, 3000, 37), "number"),
        ("q", [1, 2, 5, 4, 2, 1], "number"),
        ("q", ["1-2", "3-4", "5+"] * 3, "category"),
        ("q", [0, 1, 2, "3 or more"] * 3, "category"),
        ("q", ["None", 1, 2] * 3, "category"),
        ("q", ["1 - never", 2, 3, "4 - always"] * 3, "category"),
        ("q", ["TRUE", "FALSE"] * 3, "category"),
        ("when", ["2024-01-31", "2024-02-01 10:30:00", "NA"], "date"),
        ("when", ["31/01/2024", "01/02/2024"], "date"),
        ("date", [45000, 45010, 45003], "date"),
        (
            "remark",
            ["it was far too long", "", "", "I would come back again", "", "too cold in the hall"],
            "text",
        ),
        ("nothing", ["", "NA", ""], "empty"),
    ],
)
def test_roles(file, name, cells, role):
    table = load_table(file(beside_a_measure(name, cells)))
    assert ("label" if table.label else table.kinds[name]) == role


def test_a_counter_beside_names_is_no_variable(file):
    table = load_table(file("id,name,x / 1,Ana,2.5 / 2,Budi,1.5 / 3,Chloé,4"))
    assert (table.label, table.kinds) == ("name", {"id": "identifier", "x": "number"})
    assert list(table.frame.select_dtypes("number")) == ["x"]


def test_options_override_roles(file):
    path = file("id,name,q / 1,Ana,10 / 2,Budi,2 / 3,Chloé,NA")
    assert list(read_table(path, label="ID").index) == [1, 2, 3]
    assert load_table(path, label=False).label is None
    assert load_table(path, numeric="id").kinds["id"] == "number"
    assert list(read_table(path, categorical="q")["q"].cat.categories) == ["2", "10"]
    assert len(read_table(file("k,x / a,1 / b,2 / Total,3"), keep_totals=True)) == 3


def test_dates_with_two_readings_are_noted(file):
    path = file("when,x / 01/02/2024,1 / 03/04/2024,5")
    table = load_table(path)
    assert table.frame["when"][0] == pd.Timestamp("2024-02-01")
    assert "--no-day-first" in table.notes[0]
    assert read_table(path, day_first=False)["when"][0] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("rows", ["a,1 / b,.5,1 / c,.2,.3,1", "a,1,, / b,.5,1, / c,.2,.3,1"])
def test_one_triangle_of_a_correlation_matrix(file, rows):
    expected = [[1, np.nan, np.nan], [0.5, 1, np.nan], [0.2, 0.3, 1]]
    np.testing.assert_array_equal(read_table(file(f",a,b,c / {rows}")), expected)


def test_a_workbook_keeps_every_digit(tmp_path):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(20, 3)) * [1, 1e-12, 1e12], columns=list("abc")
    )
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    np.testing.assert_allclose(read_table(tmp_path / "book.xlsx"), frame, rtol=1e-15)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_come_in_the_order_of_their_codes(tmp_path, write):
    frame = pd.DataFrame({"mood": [3, 1, 2, 1, np.nan] * 4, "age": [*range(20, 39), 99]})
    labels = {"mood": {1: "sad", 2: "calm", 3: "glad"}, "age": {99: "refused"}}
    write(frame, tmp_path / "survey", variable_value_labels=labels)
    table = load_table(tmp_path / "survey")
    assert list(table.frame["mood"].cat.categories) == ["sad", "calm", "glad"]
    assert table.frame["mood"].head(2).tolist() == ["glad", "sad"]
    assert table.kinds == {"mood": "category", "age": "number"}
    assert "99 = refused" in table.notes[0]
    codes = read_table(tmp_path / "survey", numeric="mood", missing_values=[99])
    np.testing.assert_array_equal(codes, frame.replace(99, np.nan))


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "x": np.float32([1.5, np.nan, 2]),
            "n": np.int8([3, 1, 2]),
            "level": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True),
            "flag": [True, False, True],
            "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
        }
    )
    frame.to_parquet(tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.parquet"), frame)


def test_limits(examples, tmp_path, monkeypatch, maternal):
    maternal.to_excel(tmp_path / "book.xlsx")
    monkeypatch.setattr(load, "MOST_CELLS", 100)
    monkeypatch.setattr(byte_streams, "MOST_UNPACKED_BYTES", 10_000)
    with pytest.raises(DataError, match="scan_table"):
        read_table(examples / "maternal.csv")
    with pytest.raises(DataError, match="unpacks to more than"):
        read_table(tmp_path / "book.xlsx")


def test_a_mistyped_path_gets_the_nearest_file(examples):
    with pytest.raises(DataError, match=r"Did you mean spotify\.csv"):
        read_table(examples / "spotfy.csv")


def test_a_plain_file_loads_no_library_that_it_does_not_need(examples):
    script = (
        f"import sys, factoscope; factoscope.read_table({str(examples / 'maternal.csv')!r});"
        "print(*{'chardet', 'fastexcel', 'scipy', 'sklearn'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_cells_stay_as_typed(file):
    cells = read_cells(file("A joint law /  / ;0;1 / 0;1/8;0,25 /  / 1;3/8;1/4"))
    assert cells == [["", "0", "1"], ["0", "1/8", "0,25"], ["1", "3/8", "1/4"]]


def test_names_match_in_any_case_unless_two_do():
    assert match_columns("X,size, cm", ["x", "Size, cm"]) == ["x", "Size, cm"]
    assert match_columns(["aa"], ["aa", "AA"]) == ["aa"]
    with pytest.raises(DataError, match="exact letter case"):
        match_columns(["Aa"], ["aa", "AA"])


def test_kinds_in_memory_are_those_of_the_file(examples, spotify):
    assert column_kinds(spotify) == load_table(examples / "spotify.csv").kinds
    frame = pd.DataFrame({"x": [1.5, "oops", 2.5]}, index=list("abc"))
    with pytest.raises(DataError, match="'oops' on row b"):
        column_kinds(frame)
    with pytest.raises(DataError, match="stored as text"):
        column_kinds(pd.DataFrame({"x": ["1.5", "3.5", "2.5"]}))


CELLS = st.sampled_from(
    [
        *(
            "",
            "",
            " ",
            "0",
            "1",
            "2",
            "3",
            "-7",
            "1.5",
            "1,5",
            "1,234",
            "1.234",
            "2020",
            "1e999",
            "007",
            "5%",
        ),
        *("$3", "NA", "nan", "None", "a", "b", "id", "Total", "date", "45000", "é", '"', '"x,y"', "5+", "#"),
        *("2024-01-02", "01/02/2024", "31/02/24", "Note: x", "^a.*$", "*", "\0"),
    ]
)
GRIDS = st.integers(1, 5).flatmap(
    lambda width: st.lists(
        st.lists(CELLS, min_size=width, max_size=width) | st.lists(CELLS, max_size=6), max_size=8
    )
)
OPTIONS = st.sampled_from(
    [{}, {}, {}, {"header": True}, {"header": False}, {"decimal": ","}, {"skip_rows": 1}, {"label": False},
     {"categorical": "a"}, {"columns": "a"}, {"label": "V1"}, {"missing_values": ["1", "a"]}]
)  # fmt: skip


@settings(max_examples=150)
@given(GRIDS, st.sampled_from(",;\t "), OPTIONS)
def test_any_grid_is_refused_or_read_alike_whole_and_in_blocks(tmp_path_factory, rows, separator, options):
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("\n".join(map(separator.join, rows)), encoding="utf-8")
    try:
        table = load_table(path, **options)
    except DataError:
        return
    scan = scan_table(path, **options)
    assert (scan.label, scan.kinds) == (table.label, table.kinds)
    assert sum(block.height for block in scan.blocks()) == len(table.frame)
