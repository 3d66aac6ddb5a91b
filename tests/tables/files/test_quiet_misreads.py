"""Files that could be read wrongly without a word. Rows are separated by " / "."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from factoscope.errors import DataError
from factoscope.tables.files import load_table, scan_table


@pytest.fixture
def csv(tmp_path):
    def write(content):
        (tmp_path / "t.csv").write_text(content.replace(" / ", "\n") + "\n", encoding="utf-8")
        return tmp_path / "t.csv"

    return write


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, csv, tmp_path):
    def write(content):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"strings_to_numbers": True}) as book:
            sheet = book.add_worksheet()
            for position, row in enumerate(content.split(" / ")):
                sheet.write_row(position, 0, row.split(";"))
        return tmp_path / "t.xlsx"

    return csv if request.param == "csv" else write


def column(cells, name="x", separator=";", other=".5"):
    rows = (f"{cell}{separator}{row * 7 % 5}{other}" for row, cell in enumerate(cells))
    return " / ".join([f"{name}{separator}y", *rows])


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["Rp 1.500.000,-", "Rp 2.500,-", "Rp. 900,-"], ";", [1_500_000, 2500, 900]),
        (["Rp 1.500.000.-", "Rp 2.500.-"], ";", [1_500_000, 2500]),
        (["12.-", "7.50", "-3.--"], ";", [12, 7.5, -3]),
        (["12,– €", "7,50 €", "3,50- €"], ";", [12, 7.5, -3.5]),
        (["Rp 15.000", "Rp 2.500", "Rp 900"], ",", [15_000, 2500, 900]),
        (["IDR 15,000", "IDR 2,500"], ";", [15_000, 2500]),
        (["15.000", "2.500", "900.000"], ",", [15, 2.5, 900]),
        (["122.036", "124.982", "120"], ",", [122.036, 124.982, 120]),
    ],
)
def test_amounts(csv, cells, separator, expected):
    assert load_table(csv(column(cells, separator=separator))).frame["x"].tolist() == expected


@pytest.mark.parametrize("other", ["", ".5"])
@pytest.mark.parametrize("separator", ",;\t")
def test_padded_decimals_beside_bare_integers_may_be_thousands(csv, separator, other):
    path = csv(column(["15.000", "2.500", "900"], separator=separator, other=other))
    with pytest.raises(DataError, match=r"'15\.000'.*--thousands"):
        load_table(path)
    assert load_table(path, thousands=".", columns="x").frame["x"].tolist() == [15_000, 2500, 900]
    assert load_table(path, decimal=".").frame["x"].tolist() == [15, 2.5, 900]


@pytest.mark.parametrize(("cells", "separator"), [(["€15.000", "€2.500"], ","), (["15.250", "2.512"], "\t")])
def test_a_point_with_no_other_use_may_be_thousands(csv, cells, separator):
    with pytest.raises(DataError, match="--thousands"):
        load_table(csv(column(cells, separator=separator, other="")))


BODY = "Aceh;81.5;12;7 / Bali;64.25;30;2 / Riau;70.5;21;9 / Papua;55.75;17;6"


@pytest.mark.parametrize("numbers", ["(1);(2);(3);(4)", "-1;-2;-3;-4", "1;2;3;4", "(1);(5);(6);(7)"])
@pytest.mark.parametrize("names", ["A;B;C", "2019;2020;2021"])
def test_column_numbers_are_passed_over(saved, names, numbers):
    table = load_table(saved(f"Provinsi;{names} / {numbers} / {BODY}"))
    assert table.frame.iloc[:, 1].to_dict() == {"Aceh": 12, "Bali": 30, "Riau": 21, "Papua": 17}
    assert table.notes == ["The row of column numbers on line 2 was passed over."]


@pytest.mark.parametrize(
    "header", ["nom;a;b;c / ;2019;2020;2019", "nom;a;;c / ;10;20;10", "nom;a;b;c / Année;2019;2020;2021"]
)
def test_a_second_header_row_of_numbers_is_refused(saved, header):
    path = saved(f"{header} / {BODY}")
    with pytest.raises(DataError, match=r"two rows: (line|row) 2.*--header"):
        load_table(path)
    assert len(load_table(path, header=True).frame) == 5


FIGURES = {
    "272;80;24": ["Total", "France"],
    "67.375;19;6.5": ["Médiane"],
    "68;20;6": ["Moyenne", "Mean", "Rata rata", "Moyenne générale"],
    "10.84;7.62;2.94": ["Ecart-type", "Ecart type", "Std. Deviation"],
    "55.75;12;2": ["Minimum", "Min"],
    "81.5;30;9": ["Maximum", "Max"],
}
FOOTERS = {name: f"{name};{cells}" for cells, names in FIGURES.items() for name in names}


@pytest.mark.parametrize(
    "names",
    [
        *(["Total", name] for name in ("Ecart-type", "Minimum", "Std. Deviation", "Rata rata")),
        ["Moyenne", "Ecart type"],
        ["Mean", "Minimum", "Maximum"],
        ["Minimum", "Maximum", "Mean"],
        ["Min", "Max"],
        ["Ecart type"],
        ["Médiane"],
        ["Moyenne générale"],
        ["France", "Moyenne"],
    ],
)
def test_statistics_below_the_table_are_passed_over(saved, names):
    table = load_table(saved(" / ".join(["k;a;b;c", BODY, *map(FOOTERS.get, names)])))
    assert list(table.frame.index) == ["Aceh", "Bali", "Riau", "Papua"]
    assert len(table.notes) == len(names)


def test_an_unknown_row_below_a_total_is_refused(csv):
    with pytest.raises(DataError, match=r"'Total', on line 6.*--keep-totals"):
        load_table(csv(" / ".join(["k;a;b;c", BODY, FOOTERS["Total"], "r;1;5;2"])))


def test_a_total_far_from_the_end_is_a_subtotal(csv):
    table = load_table(
        csv(" / ".join(["k;a;b;c", BODY, FOOTERS["Total"], *(f"r{k};1;5;2" for k in range(20))]))
    )
    assert len(table.frame) == 24 and "Total" not in table.frame.index


@pytest.mark.parametrize("rows", [FOOTERS["Max"], "Minimum;3;8;1 / Maximum;9;2;4", "Total;60;9;3 / BP;3;1;2"])
def test_rows_that_only_bear_such_names_are_data(csv, rows):
    assert len(load_table(csv(f"k;a;b;c / {BODY} / {rows}")).frame) == 5 + rows.count("/")


def test_a_small_row_named_like_a_statistic_is_not_lost_in_the_total(csv):
    table = load_table(csv("k;a;b / NY;9000;7000 / TX;8000;9000 / SD;20;10 / Total;17020;16010"))
    assert list(table.frame.index) == ["NY", "TX", "SD"]


def test_counts_among_many_dashes_are_not_categories(csv):
    with pytest.raises(DataError, match="--missing-values - "):
        load_table(csv(column(["-", "-", 2, "-", 7, "-"])))


def test_an_unnamed_row_of_means_is_passed_over(saved):
    table = load_table(saved("k;a;b / x;10;31 / y;25;12 / z;14;19 / ;16.33;20.67"))
    assert list(table.frame.index) == ["x", "y", "z"]


def test_a_lone_level_named_na_is_a_level(csv):
    assert load_table(csv("k,x / NA,1.5"), categorical="k").frame["k"].tolist() == ["NA"]


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("Classe;w;x;y / 1;30;10;5 / 2;12;25;9 / 3;4;11;28", "Classe"),
        ("Stade;w;x;y / 1;30;10;5 / 2;12;25;9 / 3;4;11;28", "Stade"),
        ("x;y;z / 1;30;10 / 2;12;25 / 3;4;11", None),
        ("1;30;10 / 2;12;25 / 3;4;11", None),
        ("maths;art;sport / 1;5;2 / 2;3;4 / 3;4;1", None),
    ],
)
def test_a_short_counter_names_classes(csv, content, label):
    table = load_table(csv(content))
    assert table.label == label
    assert any("--numeric" in note for note in table.notes) == bool(label)


@pytest.mark.parametrize("stray", ["30+", "<1", "None", "20 à 25", "12 (approx)", "2-3", "4.o"])
@pytest.mark.parametrize("n_values", [5, 20])
def test_one_stray_cell_never_retypes_integers(csv, stray, n_values):
    with pytest.raises(DataError, match=r"on line 61.*--categorical"):
        load_table(csv(column([1 + row % n_values for row in range(59)] + [stray])))


@pytest.mark.parametrize(
    "cells", [[0, 1, 2, 3, 4, "5+"], ["23 ans", "24 ans", "31 ans"], ["23ans", "24ans"], ["12/20", "8/20"]]
)
def test_levels_that_hold_numbers_are_noted(csv, cells):
    table = load_table(csv(column(cells * 10)))
    assert table.kinds["x"] == "category"
    assert "x is read as text" in table.notes[0]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_partly_labelled_variables_are_numbers(tmp_path, write):
    codes = [1.0, 2, 3, 4, 5] * 2
    frame = pd.DataFrame({"id": np.arange(101.0, 111), "kids": codes, "ends": codes, "likert": codes})
    labels = {"kids": {99: "Refus"}, "ends": {1: "low", 5: "high"}, "likert": dict(enumerate("abcde", 1))}
    write(frame, tmp_path / "survey", variable_value_labels=labels)
    table = load_table(tmp_path / "survey")
    assert (table.kinds, table.notes) == ({"kids": "number", "ends": "number", "likert": "category"}, [])
    assert str(table.frame.index[0]) == scan_table(tmp_path / "survey").head["id"][0] == "101"
    asked = load_table(tmp_path / "survey", numeric="likert", categorical="ends").frame
    assert asked["likert"].tolist() == codes
    assert list(asked["ends"].cat.categories) == ["low", "2", "3", "4", "high"]


@pytest.mark.parametrize(
    ("name", "cells", "is_label"),
    [
        ("No", [3, 1, 5, 2, 4], True),
        ("No", [1, 2, 4, 5, 6, 8, 9], True),
        ("No. Urut", [4, 9, 2], True),
        ("Kode", [1101, 1107, 1204], True),
        ("code", [75, 13, 69], True),
        ("NIM", [2101034, 2101078, 2101011], True),
        ("Dép", ["01", "02", "13", "2A"], True),
        ("Dép", [1, 13, 75, 971], True),
        ("zone", ["01", "02", "13", "2A"], True),
        ("HP", ["0812345678", "08134567890"], True),
        ("Dép", [120, 340, 85], False),
        ("note", ["08", "15", "12", "09"], False),
        ("lines of code", [120, 340, 85], False),
    ],
)
def test_identifiers(csv, name, cells, is_label):
    table = load_table(csv(column(cells, name)))
    assert table.label == name if is_label else table.kinds[name] == "number"


def test_true_and_false_are_the_same_in_every_format(csv, tmp_path):
    frame = pd.DataFrame({"x": [True, False, True], "y": [0.5, 2.5, 4.5]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")

    def check(path):
        pd.testing.assert_frame_equal(load_table(path).frame, frame)
        pd.testing.assert_frame_equal(load_table(path, categorical="x").frame, frame)
        pd.testing.assert_frame_equal(pl.concat(scan_table(path).blocks()).to_pandas(), frame)
        assert load_table(path, numeric="x").frame["x"].tolist() == [1, 0, 1]

    check(tmp_path / "t.xlsx")
    check(tmp_path / "t.parquet")
    for yes, no in [("TRUE", "FALSE"), ("true", "false"), ("True", "False"), ("VRAI", "FAUX")]:
        check(csv(column([yes, no, yes])))
    assert load_table(csv(column(["TRUE", "NA", "FALSE"]))).frame["x"].tolist() == [True, pd.NA, False]


def test_the_name_of_an_unnamed_label_is_accepted_as_an_option(csv, tmp_path):
    pd.DataFrame({"x": [1.5, 2.5]}, index=["a", "b"]).to_parquet(tmp_path / "t.parquet")
    for path in (csv(",x / a,1.5 / b,2.5"), tmp_path / "t.parquet"):
        table = load_table(path)
        pd.testing.assert_frame_equal(load_table(path, label=table.label).frame, table.frame)


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize("name", ["âge", "durée", "Größe", "año", "élèves"])
def test_line_ends_do_not_decide_the_code_page(tmp_path, end, name):
    lines = [f"ville,{name}", "Besançon,20", "Orléans,31", "Nîmes,25"]
    (tmp_path / "towns.csv").write_bytes(end.join(lines).encode("cp1252"))
    frame = load_table(tmp_path / "towns.csv", label="ville").frame
    assert [*frame, *frame.index] == [name, "Besançon", "Orléans", "Nîmes"]
