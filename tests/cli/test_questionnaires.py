"""Surveys and cross-tabulations as people really save them."""

import docx
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import factoscope as fs

WORDS = ["never", "rarely", "at times", "often", "very often", "always"]


@pytest.fixture
def items(examples):
    table = pd.read_csv(examples / "questionnaire.csv").select_dtypes("number").iloc[:, :8]
    return table.rank(method="dense").clip(upper=len(WORDS))


def worded(items):
    return items.apply(lambda item: item.map(dict(enumerate(WORDS, 1))))


def eigenvalues(command, *arguments):
    return command(*arguments, "--json")["eigenvalues"]


def expected(items):
    return fs.FactorAnalysis().fit(items).eigenvalues_["eigenvalue"]


@pytest.mark.parametrize("streamed", [(), ("--stream",)])
def test_answers_in_words_need_their_order(command, items, tmp_path, streamed):
    facts = {"age": np.arange(len(items)) % 50}
    worded(items).assign(**facts).to_csv(tmp_path / "words.csv", index=False)
    assert "--answers" in command("fa", "words.csv", *streamed, status=2).err
    ordered = ("--answers", ",".join(WORDS).upper(), "--exclude", "age")
    assert_allclose(eigenvalues(command, "fa", "words.csv", *ordered, *streamed), expected(items))


def test_an_answer_off_the_scale_is_refused_by_name(command, items, tmp_path):
    table = worded(items)
    table.iloc[3, 0] = "no idea"
    table.to_csv(tmp_path / "words.csv", index=False)
    refusal = command("fa", "words.csv", "--answers", ",".join(WORDS), status=2).err
    assert "'no idea' on line 5" in refusal


@pytest.mark.parametrize("n_labelled", [2, 8])
def test_spss_items_keep_their_codes_though_a_step_is_unused(command, items, tmp_path, n_labelled):
    items.iloc[:, 0] = items.iloc[:, 0].replace(2, 1)
    labels = {name: dict(enumerate(WORDS, 1)) for name in items.columns[:n_labelled]}
    labels["sex"] = {0: "f", 1: "m"}
    table = items.assign(sex=np.arange(len(items)) % 2)
    pyreadstat.write_sav(table, tmp_path / "items.sav", variable_value_labels=labels)
    assert_allclose(eigenvalues(command, "fa", "items.sav"), expected(items))


def test_dont_know_is_not_the_top_of_a_scale(items):
    table = worded(items).fillna("Don't know").astype(pd.CategoricalDtype([*WORDS, "Don't know"], True))
    with pytest.raises(fs.DataError, match="Don't know"):
        fs.FactorAnalysis().fit(table)


@pytest.mark.parametrize("streamed", [(), ("--stream",)])
def test_ordered_categories_in_parquet_are_items(command, items, tmp_path, streamed):
    worded(items).astype(pd.CategoricalDtype(WORDS, True)).to_parquet(tmp_path / "items.parquet")
    assert_allclose(eigenvalues(command, "fa", "items.parquet", *streamed), expected(items))


def test_a_few_worded_rows_are_projected(command, items, tmp_path):
    worded(items).to_csv(tmp_path / "words.csv", index=False)
    worded(items)[:3].to_csv(tmp_path / "new.csv", index=False)
    command("fa", "words.csv", "--answers", ",".join(WORDS), "--save", "fa.model")
    placed = command("project", "fa.model", "new.csv", "--json")["coordinates"]
    assert_allclose(placed, fs.FactorAnalysis().fit_transform(items)[:3], atol=1e-6)


@pytest.mark.parametrize("code", [99, -9, 999])
def test_a_code_for_gaps_is_never_taken_for_an_answer(command, items, tmp_path, code):
    items.fillna(code).to_csv(tmp_path / "coded.csv", index=False)
    assert f"--missing-values {code}" in command("fa", "coded.csv", status=2).err
    assert_allclose(eigenvalues(command, "fa", "coded.csv", "--missing-values", str(code)), expected(items))
    command("pca", "coded.csv", "--numeric", ",".join(items.columns))
    with pytest.warns(fs.DataWarning, match=f"{code} lies far"):
        fs.read_table(tmp_path / "coded.csv")


def test_scoring_a_code_for_gaps_is_noted(items):
    model = fs.FactorAnalysis(2).fit(items)
    with pytest.warns(fs.DataWarning, match=f"standard deviations.*{items.columns[0]}"):
        model.transform(items[:2].assign(**{items.columns[0]: 99}))


def test_scale_scores_are_means_of_keyed_answers(command, items, tmp_path):
    items = items.assign(**{items.columns[1]: 1 + items.max(axis=None) - items.iloc[:, 1]})
    model = fs.FactorAnalysis(2).fit(items)
    assert model.scale_items_["reversed"].any()
    top, scores = items.max(axis=None), model.scale_scores(items)
    for factor, scale in model.scales_.iterrows():
        keyed = [
            1 + top - items[name] if name in scale["reversed"] else items[name] for name in scale["items"]
        ]
        assert_allclose(scores[factor], pd.concat(keyed, axis=1).mean(axis=1))
    assert_allclose(model.scale_scores(items[:1], limits=(1, top)), scores[:1])

    items.to_csv(tmp_path / "items.csv", index=False)
    command("fa", "items.csv", "--factors", "2", "--clusters", "2", "--tables", "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert book["scales"]["B2"].value == ", ".join(model.scales_["items"].iloc[0])
    assert book["scale_scores"]["B2"].value == pytest.approx(scores.iloc[0, 0])
    assert book["rows"]["B2"].value in (book["clusters"]["A2"].value, book["clusters"]["A3"].value)


def test_a_suggested_command_keeps_the_flags(command, items, tmp_path):
    items.assign(age=np.arange(len(items)) % 50).to_csv(tmp_path / "my items.csv", index=False)
    shown = " ".join(command("analyze", "my items.csv", "--exclude", "age").out.split())
    assert 'factoscope fa "my items.csv" --exclude age' in shown


@pytest.mark.parametrize("labels", [[1, 2, 3, 4], [4, 3, 2, 1], [20, 30, 40, 50]])
def test_ratings_that_head_a_table_of_counts_are_labels(command, tmp_path, labels):
    counts = pd.DataFrame([[10, 2, 1], [4, 15, 2], [7, 9, 12], [3, 8, 12]], labels, list("abc"))
    counts.rename_axis("score").to_csv(tmp_path / "counts.csv")
    assert_allclose(eigenvalues(command, "ca", "counts.csv"), fs.CA().fit(counts).eigenvalues_["eigenvalue"])
    assert len(eigenvalues(command, "ca", "counts.csv", "--no-label")) == 3


def test_labelled_facts_beside_the_items_are_left_out_with_a_note(command, items, tmp_path):
    places = dict(enumerate(["north", "south", "east"], 1))
    table = items.assign(born=np.arange(len(items)) % 3 + 1, lives=np.arange(len(items)) // 7 % 3 + 1)
    pyreadstat.write_sav(table, tmp_path / "x.sav", variable_value_labels={"born": places, "lives": places})
    found = command("fa", "x.sav", "--json")
    assert found["active_columns"] == list(items) and "born, lives" in " ".join(found["notes"])


def test_a_row_alone_gets_the_same_scale_scores_and_an_empty_scale_gets_none(items):
    model = fs.FactorAnalysis(2).fit(items)
    assert_allclose(model.scale_scores(items[:1]), model.scale_scores(items)[:1])
    assert model.scale_scores(items, cutoff=1).isna().all(axis=None)


def test_a_raw_export_goes_to_a_word_file_in_one_command(command):
    flags = ["--missing-values=-99", "--confirm", "--by", "region", "--report", "study.docx"]
    command("fa", "survey.csv", *flags)
    text = "\n".join(paragraph.text for paragraph in docx.Document("study.docx").paragraphs).lower()
    steps = ["screening", "exploratory factor analysis", "confirmatory factor analysis", "α", "invariance"]
    assert [step for step in steps if step not in text] == []
