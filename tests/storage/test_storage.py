import datetime
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_model, correlated, mixed
from sklearn.exceptions import NotFittedError
from storage.released import HERE, models, place

import factoscope as fs
from factoscope.registry import BUILT_IN
from factoscope.storage.migrations import VERSION

MODELS = models()


@pytest.fixture
def saved(maternal, tmp_path):
    fs.save(fs.PCA().fit(maternal), tmp_path / "pca.model")
    return tmp_path / "pca.model"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_the_same_results(name, tmp_path):
    model, table = MODELS[name]
    fs.save(model.fit(table), tmp_path / "m")
    loaded = fs.load(tmp_path / "m")
    assert type(loaded) is type(model) and loaded.notes_ == model.notes_
    assert (place(loaded, table) == place(model, table)).all()
    if hasattr(model, "rows_"):
        assert_same_model(loaded, model)
        assert not hasattr(loaded, "rows_")
    if name in ("mfa", "fa"):
        assert loaded.summary("fr") == model.summary("fr")


def test_every_method_has_a_stored_file():
    stored = {type(fs.load(file)).__name__ for file in (HERE / f"version{VERSION}").glob("*.model")}
    assert stored == {method.name for method in BUILT_IN}


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, name)
        for version in range(1, VERSION + 1)
        for name in json.loads((HERE / f"version{version}" / "placed.json").read_text())
    ],
)
def test_every_released_file_loads_and_places_rows_as_it_did(version, name):
    folder = HERE / f"version{version}"
    model = fs.load(folder / f"{name}.model")
    assert_close(place(model, MODELS[name][1]), json.loads((folder / "placed.json").read_text())[name])
    if name != "imputer":
        assert "Note" in model.summary() or not model.notes_


@pytest.mark.parametrize(
    "model", [fs.PCA(), fs.CA(), fs.FactorAnalysis(1), fs.Imputer(1), fs.HCPC(n_clusters=2)]
)
def test_a_file_holds_no_row(model, tmp_path):
    sizes = []
    for n_rows in (100, 3000):
        table = pd.DataFrame(np.abs(correlated(n_rows, 5)), index=[f"patient {row}" for row in range(n_rows)])
        fs.save(model.fit(table), tmp_path / "m")
        sizes.append(len(content := (tmp_path / "m").read_bytes()))
        assert b"patient" not in content
    assert sizes[1] < sizes[0] + 1000


def test_labels_of_any_ordinary_type_survive(tmp_path):
    table = mixed()
    days = np.array([datetime.date(2020, 1, day) for day in (1, 2)])[np.arange(120) % 2]
    odd = pd.DataFrame(
        {
            ("x", 1): pd.cut(table["a"], 3),
            7: table["b"] > 50,
            2.5: days,
            "half": (table["c"] > 0) + 0.5,
            "at": pd.to_datetime(days),
        }
    )
    mca = fs.MCA().fit(odd)
    fs.save(mca, tmp_path / "m")
    assert fs.load(tmp_path / "m").categories_.index.tolist() == mca.categories_.index.tolist()
    assert_close(fs.load(tmp_path / "m").transform(odd), mca.rows_.coordinates)


def test_a_newer_version_is_refused(saved):
    rewrite(
        saved,
        lambda members: (
            members | {"model.json": json.dumps(json.loads(members["model.json"]) | {"version": VERSION + 1})}
        ),
    )
    with pytest.raises(fs.DataError, match=r"newer.*Upgrade"):
        fs.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda members: {"model.json": members["model.json"]},
        lambda members: members | {"model.json": "[]"},
        lambda members: (
            members | {"model.json": members["model.json"].replace(b'["PCA", {', b'["os.system", {')}
        ),
        lambda members: members | {"padding": bytes(10**7)},
    ],
)
def test_a_file_that_was_tampered_with_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(fs.DataError, match=r"damaged|unpacks|not known"):
        fs.load(saved)


def test_damage_is_refused_or_harmless(saved, maternal):
    content, expected = saved.read_bytes(), fs.load(saved).transform(maternal)
    refused = 0
    for place_ in range(0, len(content), 37):
        for damaged in (
            content[:place_],
            content[:place_] + bytes([content[place_] ^ 0x55]) + content[place_ + 1 :],
        ):
            saved.write_bytes(damaged)
            try:
                assert (fs.load(saved).transform(maternal) == expected).all()
            except fs.DataError:
                refused += 1
    assert refused > len(content) / 37


def test_an_unfitted_model_is_not_saved(tmp_path):
    with pytest.raises(NotFittedError):
        fs.save(fs.PCA(), tmp_path / "m")
