"""Every estimator goes through every tool."""

import io
import zipfile

import docx
import numpy as np
import pytest
from builders import assert_close
from storage.released import models

import factoscope as fs

NAMES = [name for name in models() if name != "imputer"]
WITH_AXES = [name for name in NAMES if name != "hcpc"]


@pytest.fixture(scope="module")
def fitted():
    return {name: (model.fit(table), table) for name, (model, table) in models().items()}


@pytest.mark.parametrize("name", NAMES)
def test_every_output_tells_the_same_findings(fitted, name, tmp_path):
    model, table = fitted[name]
    english, french = (fs.findings(model, table, language) for language in ("en", "fr"))
    assert [found.subjects for found in english] == [found.subjects for found in french]
    assert all(one.text != other.text for one, other in zip(english, french, strict=True)) and english
    assert len({found.text for found in english}) == len(english)

    fs.write_report(model, table, tmp_path / "report.docx")
    document = docx.Document(tmp_path / "report.docx")
    paragraphs = [paragraph.text for paragraph in document.paragraphs]
    assert document.tables and document.inline_shapes
    # A report numbers its rows from 1, and sets a true minus sign.
    told = [found.text for found in english if found.topic != "outliers"]
    assert set(told) <= {paragraph.replace("−", "-") for paragraph in paragraphs}
    assert model.summary() != model.summary("fr")


@pytest.mark.parametrize("name", NAMES)
def test_every_format_holds_the_tables(fitted, name, tmp_path):
    model, table = fitted[name]
    files = fs.write_tables(model, tmp_path / "tables", table)
    fs.write_tables(model, tmp_path / "tables.xlsx", table)
    with zipfile.ZipFile(io.BytesIO((tmp_path / "tables.xlsx").read_bytes())) as workbook:
        assert sum("worksheets/sheet" in member for member in workbook.namelist()) == len(files)
    for suffix, rule in (("md", "|:-"), ("tex", r"\toprule")):
        fs.write_tables(model, path := tmp_path / f"tables.{suffix}", table)
        assert rule in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", WITH_AXES)
def test_a_reversed_and_named_axis_survives_saving(fitted, name, tmp_path):
    model, table = fitted[name]
    turned = fs.name_axes(fs.flip(model, [1]), {1: "Size"})
    fs.save(turned, tmp_path / "m")
    loaded, expected = fs.load(tmp_path / "m"), np.array(model.transform(table), float)
    expected[:, 0] *= -1
    assert_close(np.nan_to_num(np.asarray(loaded.transform(table), float)), np.nan_to_num(expected))
    assert loaded.get_feature_names_out()[0] == "Size" and "Size" in loaded.summary()


@pytest.mark.parametrize("name", WITH_AXES)
def test_the_interpreting_tools_take_every_model(fitted, name):
    model, table = fitted[name]
    n_axes = len(model.get_feature_names_out())
    assert set(fs.describe_axes(model)["axis"]) <= set(model.get_feature_names_out())
    assert 0 <= fs.choose_dimensions(model).recommended <= len(model.eigenvalues_)
    assert len(set(fs.HCPC(model, 2).fit(table).labels_) - {-1}) == 2
    if model.row_spread() is None:
        with pytest.raises(fs.DataError, match="Use outliers on a PCA"):
            fs.outliers(model, table)
    else:
        assert fs.outliers(model, table).table["outlier"].mean() < 0.03
    if name in ("pcoa", "cfa"):
        with pytest.raises(fs.DataError, match="cannot be bootstrapped"):
            fs.bootstrap(model, table)
    else:
        intervals = fs.bootstrap(model, table, n_draws=20).eigenvalues
        assert len(intervals) == n_axes and (intervals["lower"] <= intervals["upper"]).all()
