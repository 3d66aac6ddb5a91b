import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import CATEGORIES, NUMBERS, assert_same_model, mixed

import factoscope as fs


@pytest.mark.parametrize(
    ("columns", "method", "supplementary"),
    [
        (NUMBERS, "pca", []),
        (CATEGORIES, "mca", []),
        (NUMBERS + CATEGORIES, "famd", []),
        ([*NUMBERS, "t"], "pca", ["t"]),
        ([*CATEGORIES, "s"], "mca", ["s"]),
        (["a", "u"], "famd", []),
    ],
)
@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
def test_the_columns_choose_the_method(columns, method, supplementary, container):
    table = mixed()[columns]
    study = fs.analyze(container(table))
    assert (study.method, study.roles.supplementary) == (method, supplementary)
    assert_same_model(study, getattr(fs, method.upper())(supplementary=supplementary).fit(table))


def test_identifiers_dates_and_free_text_are_left_out_and_the_code_repeats_the_run():
    table = mixed()[NUMBERS].assign(
        id=np.arange(120), day=pd.date_range("2024", periods=120), name=[f"n{row}" for row in range(120)], n=2
    )
    study, scope = fs.analyze(table, sample_weight="n", n_components=2), {"df": table}
    assert list(study.roles.left_out) == ["id", "day", "name"] and study.active_columns_ == NUMBERS
    assert "left out (dates)" in repr(study) and "<pre>" in study._repr_html_()
    exec(study.code, scope)
    assert_same_model(scope["model"], study.model)


def test_a_stray_word_among_numbers_is_refused():
    table = mixed()[NUMBERS].astype({"b": object})
    table.loc[7, "b"] = "ten"
    with pytest.raises(fs.DataError, match="ten"):
        fs.analyze(table)


def test_options_count_in_the_choice_and_a_study_can_be_saved(tmp_path):
    table = mixed()[["a", "b"]].assign(code=np.arange(120) % 3)
    study = fs.analyze(table, categorical="code")
    fs.save(study, tmp_path / "m")
    assert isinstance(fs.load(tmp_path / "m"), fs.FAMD)
    with pytest.raises(fs.DataError, match="scale does not apply to FAMD"):
        fs.analyze(table, categorical="code", scale=False)
