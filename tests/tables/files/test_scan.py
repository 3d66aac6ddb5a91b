import gzip

import cloudpickle
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from factoscope.errors import DataError
from factoscope.tables.files import (
    delimited,
    load_table,
    parquet,
    parts,
    read_table,
    scan,
    scan_frame,
    scan_table,
)

N_ROWS = 3000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 20_000)
    monkeypatch.setattr(parts, "BLOCK_CELLS", 1)
    monkeypatch.setattr(scan, "_JUDGED_CELLS", 1000)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "name": [f"row {row}" for row in range(N_ROWS)],
            "x": random.normal(size=N_ROWS).round(4),
            "n": random.integers(0, 900, N_ROWS).astype(float),
            "group": np.sort(random.choice(["NA", "b", "c"], N_ROWS)),
        }
    )


def with_late_cell(table, path, cell, **options):
    cells = table["n"].cast(int).cast(str).scatter(N_ROWS - 100, cell)
    table.with_columns(cells).write_csv(path, **options)
    return path


def test_blocks_are_the_file_in_order_at_each_pass(table, tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(table.write_csv().encode()))
    table.write_parquet(tmp_path / "t.parquet")
    for name in ("t.csv.gz", "t.parquet"):
        source = scan_table(tmp_path / name)
        blocks = list(source.blocks())
        assert len(blocks) > 2
        assert (source.label, source.kinds) == ("name", {"x": "number", "n": "number", "group": "category"})
        assert source.n_bytes == (tmp_path / name).stat().st_size
        assert_frame_equal(pl.concat(blocks), table)
        assert_frame_equal(pl.concat(source.blocks(["group", "x"])), table.select("group", "x"))
        assert source.head.schema == table.schema


@pytest.mark.parametrize(("cell", "value"), [("2.5", 2.5), ("−4", -4), ("n/a", np.nan), (" 1 200 ", 1200)])
def test_a_late_change_of_spelling(table, tmp_path, cell, value):
    path = with_late_cell(table, tmp_path / "t.csv", cell)
    expected = table["n"].scatter(N_ROWS - 100, value).to_numpy()
    np.testing.assert_array_equal(pl.concat(scan_table(path).blocks())["n"], expected)
    np.testing.assert_array_equal(read_table(path)["n"], expected)


def test_late_thousands_points_follow_the_decimal_comma(table, tmp_path):
    path = with_late_cell(table, tmp_path / "t.csv", "1.234", separator=";", decimal_comma=True)
    assert pl.concat(scan_table(path).blocks())["n"][-100] == read_table(path)["n"].iloc[-100] == 1234


def test_a_late_stray_word_is_refused_with_its_line(table, tmp_path):
    table = table.with_columns(table["name"].scatter(5, "two\nlines"))
    path = with_late_cell(table, tmp_path / "t.csv", "oops")
    source = scan_table(path)
    assert sum(map(len, source.blocks(["x"]))) == N_ROWS
    for read in (lambda: list(source.blocks()), lambda: read_table(path)):
        with pytest.raises(DataError, match=f"'oops' on line {N_ROWS - 97} of"):
            read()


def test_a_late_accent_is_decoded(table, tmp_path):
    table = table.with_columns(table["name"].scatter(N_ROWS - 5, "Société générale"))
    (tmp_path / "t.csv").write_bytes(table.write_csv().encode("cp1252"))
    assert read_table(tmp_path / "t.csv").index[-5] == "Société générale"


@pytest.mark.parametrize(("value", "kind"), [(1.5, "number"), ("yes", "category")])
def test_a_column_filled_late(table, tmp_path, value, kind):
    table = table.with_columns(late=pl.when(pl.int_range(N_ROWS) > 2500).then(pl.lit(value)))
    table.write_csv(tmp_path / "t.csv")
    source = scan_table(tmp_path / "t.csv")
    assert source.kinds["late"] == kind
    assert_frame_equal(pl.concat(source.blocks()), table)


def test_totals_are_passed_over_whichever_columns_are_read(table, tmp_path):
    (tmp_path / "t.csv").write_text(f"{table.write_csv()}Total,{table['x'].sum()},{table['n'].sum()},\n")
    source = scan_table(tmp_path / "t.csv")
    assert sum(map(len, source.blocks(["group"]))) == N_ROWS
    assert source.notes == load_table(tmp_path / "t.csv").notes != []


@pytest.fixture(params=["csv", "parquet"])
def folder(request, table, tmp_path):
    parts = [
        table[:700].cast({"n": pl.Int32}),
        table[:0],
        table[700:2000].select(table.columns[::-1]),
        table[2000:],
    ]
    for number, part in zip((1, 2, 9, 10), parts, strict=True):
        getattr(part, f"write_{request.param}")(tmp_path / f"part-{number}.{request.param}")
    (tmp_path / "_SUCCESS").touch()
    return tmp_path


def test_a_folder_with_other_types_and_orders(folder, table):
    for path in (folder, f"{folder}/part-*"):
        assert_frame_equal(pl.concat(scan_table(path).blocks()), table)
    np.testing.assert_array_equal(read_table(folder)["n"], table["n"])


def test_a_truncated_file_is_refused_by_name(folder):
    path = next(folder.glob("part-9*"))
    content = path.read_bytes()
    path.write_bytes(content[: content.rindex(b"\n", 0, -100) + 5 if path.suffix == ".csv" else -100])
    with pytest.raises(DataError, match=r"part-9.*cut short"):
        list(scan_table(folder).blocks())


def test_a_file_with_other_columns_is_refused_by_name(table, tmp_path):
    table.write_parquet(tmp_path / "a.parquet")
    table.drop("x").write_parquet(tmp_path / "b.parquet")
    with pytest.raises(DataError, match=r"b\.parquet.*only one has x"):
        scan_table(tmp_path)


def test_hive_folders_give_a_column(table, tmp_path):
    for (group,), part in table.group_by("group"):
        (tmp_path / f"group={group}").mkdir()
        part.drop("group").write_parquet(tmp_path / f"group={group}" / "0.parquet")
    assert_frame_equal(pl.concat(scan_table(tmp_path).blocks()), table)


def test_a_lazy_frame(table):
    source = scan_frame(table.lazy().filter(pl.col("x") > 0).drop("name"))
    assert_frame_equal(pl.concat(source.blocks()), table.filter(pl.col("x") > 0).drop("name"))


def test_pieces_share_out_the_rows_and_travel(folder, table, monkeypatch):
    monkeypatch.setattr(parquet, "PIECE_BYTES", 10_000)
    table[2000:].write_parquet(folder / "part-10.parquet", row_group_size=200)
    pieces = [cloudpickle.loads(cloudpickle.dumps(piece)) for piece in scan_table(folder).pieces()]
    blocks = pl.concat(block for piece in pieces for block in piece.blocks())
    assert len(pieces) >= 3
    assert_frame_equal(blocks.tail(1000), table[2000:])
    assert_frame_equal(blocks, pl.concat(scan_table(folder).blocks()))
