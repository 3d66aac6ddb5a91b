"""Tables that hold more than their data give the result of the data alone: at once, or by the advice."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest
from builders import assert_close

import factoscope as fs

pytestmark = pytest.mark.filterwarnings("ignore::factoscope.DataWarning")


def latent(n_rows, width, seed=0):
    random = np.random.default_rng(seed)
    common = random.standard_normal((n_rows, 2))[:, np.arange(width) * 2 // width]
    return 0.75 * common + 0.66 * random.standard_normal((n_rows, width))


SIZES = pd.DataFrame((50 * np.exp(0.3 * latent(48, 6))).round(1), columns=list("abcdef"))
ITEMS = pd.DataFrame(
    np.digitize(latent(300, 12), [-1.3, -0.45, 0.45, 1.3]) + 1, columns=[f"q{j}" for j in range(1, 13)]
)
SOME = np.random.default_rng(1).random(ITEMS.shape) < 0.05
AGES = np.random.default_rng(2).integers(18, 80, 300)
BLOCKS = np.repeat([1, 2, 3], 16)


def in_front(name, values):
    return pd.concat([pd.Series(values, name=name), SIZES], axis=1)


def eigenvalues(table):
    return fs.PCA().fit(table).eigenvalues_["eigenvalue"]


def with_subtotal_rows(table):
    groups = [table[start : start + 12] for start in range(0, 48, 12)]
    pieces = [piece for group in groups for piece in (group, group.sum().to_frame().T)]
    return pd.concat([*pieces, table.sum().to_frame().T], ignore_index=True).round(1)


def with_dropouts(table):
    stubs = table[:15].astype(float)
    stubs.iloc[:, 2:] = np.nan
    return pd.concat([table[:100], stubs, table[100:]], ignore_index=True)


CLEAR = {
    "total": (SIZES.assign(yhteensä=SIZES.sum(axis=1).round(1)), SIZES),
    "total of rounded parts": (SIZES.round().assign(z=SIZES.sum(axis=1).round()), SIZES.round()),
    "subtotals": (SIZES.eval("s = a + b + c\nt = d + e + f\nu = s + t").round(1), SIZES),
    "subtotal rows": (with_subtotal_rows(SIZES), SIZES),
    "scale sums": (ITEMS.eval("calm = q1 + q3 + q5 + q7\ndrive = q2 + q4 + q6 + q8"), ITEMS),
    "rounded mean": (ITEMS.assign(calm=ITEMS.loc[:, :"q6"].mean(axis=1).round(1)), ITEMS),
    "reversed item": (ITEMS.eval("calm = q1 + 6 - q2 + q3 + q4"), ITEMS),
    "counter": (in_front("specimen", np.arange(205, 253)), SIZES),
    "counter with holes": (in_front("plot", np.setdiff1d(np.arange(1, 54), [4, 9, 10, 31, 40])), SIZES),
    "named classes": (in_front("species", BLOCKS), SIZES),
    "repeated identifier": (in_front("subject", np.tile(np.arange(12), 4)), SIZES),
    "constant text": (SIZES.assign(unit="mm", status="final", zone=["n", "s"] * 24), SIZES),
    "age and gender": (ITEMS.assign(age=AGES, gender=AGES % 2 + 1, education=AGES % 5 + 1), ITEMS),
    "drop-outs": (with_dropouts(ITEMS), ITEMS),
}
DOUBTFUL = {
    "classes in blocks": (in_front("k", BLOCKS), SIZES),
    "record numbers": (in_front("k", np.sort(np.random.default_rng(3).integers(2e5, 9e5, 48))), SIZES),
    "shuffled counter": (in_front("k", np.random.default_rng(4).permutation(48) + 1), SIZES),
    "off the scale": (ITEMS.assign(yrs=AGES), ITEMS),
    "-1 for no answer": (ITEMS.mask(SOME, -1), ITEMS.mask(SOME)),
    "0 for no answer": (ITEMS.mask(SOME, 0), ITEMS.mask(SOME)),
    "6 for no opinion": (ITEMS.mask(SOME, 6), ITEMS.mask(SOME)),
    "a code in one column": (
        SIZES.assign(a=np.r_[99, 99, BLOCKS[2:] + np.arange(46) % 3], b=SIZES["b"].shift(fill_value=99)),
        SIZES.assign(
            a=np.r_[np.nan, np.nan, BLOCKS[2:] + np.arange(46) % 3], b=SIZES["b"].shift(fill_value=99)
        ),
    ),
}
SOUND = {
    "shares": (100 * SIZES.div(SIZES.sum(axis=1), axis=0)).round(2),
    "sorted measure": in_front("k", np.sort(np.random.default_rng(5).choice(2000, 48, replace=False))),
    "small count": in_front("floors", np.random.default_rng(6).integers(1, 4, 48)),
    "total of nothing": SIZES.rename(columns={"f": "total_area"}),
    "scale from 0": ITEMS - 1,
    "scale around 0": ITEMS - 3,
    "rare end": pd.DataFrame(np.digitize(latent(400, 12), [-2.3, -1.2, -0.3, 0.5, 1.3])).add_prefix("q"),
    "rankings": pd.DataFrame(latent(200, 8).argsort(axis=1) + 1).add_prefix("q"),
    "sorted items": ITEMS.sort_values("q1"),
    "random gaps": ITEMS.mask(np.random.default_rng(7).random(ITEMS.shape) < 0.2),
    "trips": pd.DataFrame(np.random.default_rng(8).integers(5, 900, (8, 8)) * (1 - np.eye(8))).add_prefix(
        "t"
    ),
}


@pytest.mark.parametrize("name", [*CLEAR, *SOUND])
def test_a_frame_a_scan_and_a_command_analyse_the_data_alone(command, name):
    table, clean = CLEAR.get(name) or (SOUND[name], SOUND[name])
    table.to_csv("t.csv", index=False)
    record, expected = command("analyze", "t.csv", "--json"), eigenvalues(clean)
    assert record["active_columns"] == list(clean.columns)
    assert_close(record["eigenvalues"], expected)
    assert name in SOUND or record["notes"]
    for data in (table, fs.read_table("t.csv"), fs.scan_table("t.csv")):
        assert_close(fs.analyze(data).eigenvalues_["eigenvalue"], expected)
    exec(record["code"], made := {})
    assert len(made["df"]) == len(clean)


@pytest.mark.parametrize("name", DOUBTFUL)
def test_each_advice_settles_a_doubt_its_own_way(command, name):
    table, clean = DOUBTFUL[name]
    table.to_csv("t.csv", index=False)
    refusal = command("pca", "t.csv", status=2).err
    mend, keep = re.findall(r'--[a-z-]+ (?:"[^"]+"|\S+?(?=[.,]?\s))', refusal)
    assert_close(command("pca", "t.csv", *shlex.split(mend), "--json")["eigenvalues"], eigenvalues(clean))
    assert_close(command("pca", "t.csv", *shlex.split(keep), "--json")["eigenvalues"], eigenvalues(table))

    with pytest.raises(fs.DataError) as raised:
        fs.analyze(table)
    mend, keep = re.findall(r"df\.\S.*?\)(?=[.,] )|\w+al=\[.*?\]|numeric=\[.*?\]", str(raised.value))
    for advice, expected in ((mend, clean), (keep, table)):
        study = eval(
            f"fs.analyze({advice if advice[:3] == 'df.' else f'df, {advice}'})", {"fs": fs, "df": table}
        )
        assert_close(study.eigenvalues_["eigenvalue"], eigenvalues(expected))


@pytest.mark.parametrize("flags", ["--keep-totals", "--numeric yhteensä", "--columns a..f,yhteensä"])
def test_a_total_can_be_kept(command, flags):
    (table := CLEAR["total"][0]).to_csv("t.csv", index=False)
    assert command("pca", "t.csv", *flags.split(), "--json")["active_columns"] == list(table)
    assert fs.analyze(fs.read_table("t.csv", keep_totals=True)).roles.active == list(table)


@pytest.mark.parametrize(
    "words", ["fa", "famd", "mca", "ca", "mfa --group first=q1..q6 --group second=q7..drive"]
)
def test_every_method_leaves_out_scores(command, words):
    CLEAR["scale sums"][0].to_csv("t.csv", index=False)
    method, *flags = words.split()
    assert command(method, "t.csv", *flags, "--json")["active_columns"] == list(ITEMS)


def test_facts_beside_items_are_supplementary_where_the_method_has_such(command):
    ITEMS.assign(age=AGES, sex=["f", "m"] * 150, region=["n", "s", "e"] * 100).to_csv("t.csv", index=False)
    record = command("analyze", "t.csv", "--json")
    assert (record["method"], record["supplementary_columns"]) == ("pca", ["age", "sex", "region"])
    assert command("fa", "t.csv", "--json")["left_out"]["age"] == "not an item"
    assert "age" in command("famd", "t.csv", "--json")["active_columns"]


def test_weights_and_row_numbers_still_match_once_rows_are_dropped(command):
    table, weights = with_dropouts(ITEMS), np.random.default_rng(0).random(315)
    study = fs.analyze(table, sample_weight=weights)
    twin = fs.PCA().fit(ITEMS, sample_weight=np.delete(weights, range(100, 115)))
    assert_close(study.eigenvalues_, twin.eigenvalues_)
    table.to_csv("t.csv", index=False)
    record = command("pca", "t.csv", "--supplementary-rows", "216-315", "--json")
    assert_close(record["eigenvalues"], eigenvalues(ITEMS[:200]))


def test_a_long_streamed_table_is_judged_on_whole_columns(command):
    table = pd.DataFrame(latent(3000, 4), columns=list("abcd"))
    table.assign(species=np.repeat([1, 2], 1500), site=["x"] * 2000 + ["y"] * 1000, unit="mm").to_csv(
        "t.csv", index=False
    )
    streamed, whole = (command("pca", "t.csv", flag, "--json") for flag in ("--stream", "--no-stream"))
    assert streamed["supplementary_columns"] == whole["supplementary_columns"] == ["species", "site"]


@pytest.mark.parametrize("shape", [np.asarray, np.tril, np.triu])
@pytest.mark.parametrize("kind", ["corr", "cov"])
def test_a_matrix_is_refused_with_a_command_that_reads_it(command, kind, shape):
    matrix = getattr(SIZES, kind)()
    pd.DataFrame(shape(matrix), matrix.index, matrix.columns).to_csv("m.csv")
    for method in ("pca", "fa"):
        advice = command(method, "m.csv", status=2).err.split(": factoscope ")[1]
        assert_close(command(*shlex.split(advice), "--json")["eigenvalues"], eigenvalues(SIZES))
    assert command("pca", "m.csv", "--matrix", "none", "--json")["n_rows"] == 6


def test_covariances_keep_their_units_in_an_unscaled_pca():
    pca = fs.PCA(scale=False).fit(fs.Correlation(SIZES.cov(), 48))
    assert_close(pca.eigenvalues_["eigenvalue"], np.linalg.eigvalsh(SIZES.cov())[::-1])


def test_a_printed_matrix_may_have_reliabilities_and_margins(command):
    matrix = SIZES.corr().round(2)
    printed = matrix - np.diag([0.19, 0.1, 0.22, 0.3, 0.15, 0.12])
    pd.concat([printed, SIZES.agg(["mean", "std"]).round(2)]).to_csv("m.csv")
    assert "--matrix correlation" in command("pca", "m.csv", "--n-obs", "48", status=2).err
    record = command("pca", "m.csv", "--n-obs", "48", "--matrix", "correlation", "--json")
    assert_close(record["eigenvalues"], np.linalg.eigvalsh(matrix)[::-1])


def test_distances_are_sent_to_principal_coordinates(command):
    points = SIZES.to_numpy()[:10]
    pd.DataFrame(np.linalg.norm(points[:, None] - points, axis=2)).add_prefix("p").to_csv(
        "d.csv", index=False
    )
    for method in ("analyze", "pca", "ca"):
        assert "factoscope pcoa d.csv" in command(method, "d.csv", status=2).err


def test_either_advice_on_an_empty_corner_works(command):
    counts = (SIZES[:9] * 3).round().set_axis(list("rstuvwxyz"))
    counts.mask(np.outer(np.arange(9) > 6, np.arange(6) > 3)).to_csv("t.csv")
    by_column, by_row = re.findall(r'--supplementary\S* "[^"]+"', command("ca", "t.csv", status=2).err)
    for advice, rest in ((by_column, counts.iloc[:, :4]), (by_row, counts[:7])):
        record = command("ca", "t.csv", *shlex.split(advice), "--tables", "out", "--json")
        assert_close(record["eigenvalues"], fs.CA().fit(rest).eigenvalues_["eigenvalue"])


def test_a_frequency_table_is_weighted_by_its_counts(command, titanic):
    table = titanic.rename(columns={"people": "Freq"})
    expected = fs.MCA().fit(table, sample_weight="Freq").eigenvalues_
    assert_close(fs.analyze(table).eigenvalues_, expected)
    table.to_csv("t.csv", index=False)
    assert_close(command("mca", "t.csv", "--json")["eigenvalues"], expected["eigenvalue"])
    unnamed = fs.analyze(titanic.rename(columns={"people": "z"}))
    assert unnamed.roles.weight is None and "--weight z" in unnamed.notes[0]


def test_counts_and_shares_get_a_note_and_measurements_do_not(hair_eyes):
    assert "table of counts" in fs.analyze(hair_eyes).notes[0]
    assert "--preprocess clr" in fs.analyze(SOUND["shares"]).suggestions[0]
    with warnings.catch_warnings(action="error"):
        assert not fs.analyze(SIZES.round()).notes
