"""A method written outside the package gets every tool."""

import numpy as np
import pytest
from builders import assert_close, assert_same_axes
from model.own_method import ParetoPCA

import factoscope as fs
from factoscope import registry


@pytest.fixture
def pareto(iris):
    return ParetoPCA(supplementary="species").fit(iris)


@pytest.fixture
def by_hand(iris):
    numbers = iris.select_dtypes("number")
    scaled = numbers / np.sqrt(numbers.std(ddof=0))
    table = scaled.assign(species=iris["species"])
    return fs.PCA(scale=False, supplementary="species").fit(table), table


def test_it_has_the_numbers_and_the_findings_of_the_same_analysis_done_by_hand(pareto, by_hand, iris):
    model, table = by_hand
    assert_close(pareto.eigenvalues_, model.eigenvalues_)
    assert_same_axes(pareto.transform(iris), model.transform(table))

    def told(model, table):
        return [found.text for found in fs.findings(model, table) if found.topic in ("axis", "link")]

    assert told(pareto, iris) == told(model, table) != []
    assert "Pareto" in pareto.summary()


def test_it_gets_a_report_tables_and_figures(pareto, iris, tmp_path):
    fs.write_report(pareto, iris, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "square root of its standard deviation" in page and "<svg" in page
    assert {"eigenvalues", "rows"} <= {file.stem for file in fs.write_tables(pareto, tmp_path / "t", iris)}
    assert fs.plot.biplot(pareto).axes


def test_it_gets_a_bootstrap_and_clusters(pareto, by_hand, iris):
    interval = fs.bootstrap(pareto, iris, n_draws=50).eigenvalues.iloc[0]
    assert interval["lower"] < pareto.eigenvalues_["eigenvalue"].iloc[0] < interval["upper"]
    ours = fs.HCPC(ParetoPCA(supplementary="species"), 3).fit(iris)
    theirs = fs.HCPC(by_hand[0], 3).fit(by_hand[1])
    assert (np.asarray(ours.labels_) == np.asarray(theirs.labels_)).all()


def test_it_saves_and_loads_once_registered(pareto, iris, tmp_path, monkeypatch):
    with pytest.raises(fs.DataError, match="register"):
        fs.save(pareto, tmp_path / "m")
    monkeypatch.setitem(registry.METHODS, "ParetoPCA", None)  # so that it is taken out afterwards
    fs.register(ParetoPCA)
    fs.save(pareto, tmp_path / "m")
    assert (fs.load(tmp_path / "m").transform(iris) == pareto.transform(iris)).all()
    assert_close(fs.analyze(iris, method="paretopca").eigenvalues_, pareto.eigenvalues_)
