"""Measurements beside a table of counts."""

import numpy as np
import pytest
from builders import assert_close, assert_same_model, case
from scipy import sparse

import factoscope as fs


@pytest.fixture
def sites():
    counts = case("CA")[1].drop(columns=["s", "t"])
    plain = fs.CA().fit(counts)
    acidity = 7 - 3 * plain.rows_.coordinates["Dim 1"] + np.random.default_rng(0).normal(0, 0.3, len(counts))
    return counts.assign(pH=acidity), plain


@pytest.mark.parametrize("options", [{}, {"supplementary": "pH"}, {"supplementary_measures": ["pH"]}])
def test_a_column_that_cannot_be_counts_is_correlated_with_the_axes(sites, options):
    table, plain = sites
    ca = fs.CA(**options).fit(table)
    covariance = np.cov(table["pH"], plain.rows_.coordinates["Dim 1"], aweights=plain.rows_.masses)
    expected = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    assert_close(ca.supplementary_measures_.correlations.loc["pH", "Dim 1"], expected)
    assert expected < -0.5 and not len(ca.supplementary_columns_)
    assert_same_model(ca, plain, rows=True)
    assert_close(ca.transform(table), plain.rows_.coordinates)
    assert any("cannot be counts" in note for note in ca.notes_) == ("supplementary_measures" not in options)


def test_fractional_counts_stay_counts(sites):
    table, _ = sites
    halved, one_half = table.drop(columns="pH") / 3, table.drop(columns="pH")
    one_half.iloc[0, 0] = 0.5
    for model, counts in ((fs.CA(), halved), (fs.CA(), one_half), (fs.CA(supplementary_measures=[]), table)):
        assert model.fit(counts).active_columns_ == counts.columns.tolist()


def test_a_sparse_table_takes_measures_too():
    random = np.random.default_rng(0)
    cells = np.column_stack([random.poisson(0.1, (900, 80)), random.normal(size=900)])
    got, expected = (fs.CA(2, supplementary=[80]).fit(data) for data in (sparse.csr_array(cells), cells))
    assert_close(
        got.supplementary_measures_.correlations, expected.supplementary_measures_.correlations, 1e-7
    )


def test_a_measure_is_described_as_a_number_taken_once_on_each_row(sites):
    table, _ = sites
    ca = fs.CA().fit(table)
    (line,) = fs.describe_axes(ca, 1, alpha=1).query("variable == 'pH'").itertuples()
    assert line.kind == "numeric" and line.supplementary
    assert_close(line.correlation, ca.supplementary_measures_.correlations.loc["pH", "Dim 1"])
    masses = ca.rows_.masses
    assert_close(line.v_test, line.correlation * np.sqrt(masses.sum() ** 2 / (masses**2).sum() - 1))


@pytest.mark.parametrize("counted", [[], ["s"]])
@pytest.mark.parametrize("gap", [-1.0, np.nan])
def test_a_bootstrap_redraws_the_counts_and_not_the_measures(counted, gap):
    counts = case("CA")[1].drop(columns=["s", "t"][len(counted) :])
    table = counts.assign(slope=np.r_[gap, np.linspace(-2.5, 2, len(counts) - 1)])
    got, expected = (
        fs.bootstrap(fs.CA(2, supplementary=extra or None).fit(data), data, 20)
        for data, extra in ((table, [*counted, "slope"]), (counts, counted))
    )
    assert_close(got.eigenvalues, expected.eigenvalues)
    assert_close(got.rows.covariances, expected.rows.covariances)
    if counted:
        assert_close(got.supplementary_columns.covariances, expected.supplementary_columns.covariances)
    else:
        assert got.supplementary_columns is None
