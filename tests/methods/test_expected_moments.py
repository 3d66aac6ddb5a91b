"""Gaps in numbers: the moments that EM expects, on every route."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_model, case, correlated, mixed, with_gaps
from sklearn.base import clone

import factoscope as fs
from factoscope.core.normal_law import FactorLaw, FullLaw, Holes
from factoscope.core.numbers import Array
from factoscope.core.table import Table


def traits(n_rows, n_columns, n_traits=1, seed=0):
    """Standard normal columns that correlate at 0.49 within a trait."""
    random = np.random.default_rng(seed)
    common = random.normal(size=(n_rows, n_traits)).repeat(n_columns // n_traits, axis=1)
    return pd.DataFrame(0.7 * common + np.sqrt(0.51) * random.normal(size=common.shape)).add_prefix("x")


def holed(table, share=0.3, seed=99):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def first(table, model=None):
    return (model or fs.PCA()).fit(table).eigenvalues_["eigenvalue"].iloc[0]


def expect_row_by_row(values, mean, covariance):
    """The textbook E-step: the filled table, and the mean conditional covariance."""
    filled, unseen = values.copy(), np.zeros(covariance.shape)
    for row in filled:
        gap = np.isnan(row)
        slopes = np.linalg.solve(covariance[~gap][:, ~gap], covariance[~gap][:, gap]).T
        row[gap] = mean[gap] + slopes @ (row - mean)[~gap]
        unseen[np.ix_(gap, gap)] += covariance[gap][:, gap] - slopes @ covariance[~gap][:, gap]
    return filled, unseen / len(values)


def test_the_moments_are_a_fixed_point_of_the_textbook_em():
    values = holed(traits(1500, 6) * [1, 2, 3, 4, 5, 6] + 100).to_numpy()
    model = fs.PCA(scale=False).fit(values)
    filled, unseen = expect_row_by_row(values, model.mean_.to_numpy(), model.covariance_.to_numpy())
    assert_close(model.covariance_, np.cov(filled.T, ddof=0) + unseen, 1e-4)
    assert_close(model.rows_.coordinates, (filled - filled.mean(axis=0)) @ model.components_.T, 1e-3)


def test_both_laws_give_the_textbook_conditional_moments():
    random = np.random.default_rng(0)
    loadings, uniqueness, spread = random.normal(size=(12, 2)), *random.uniform(0.5, 2, (2, 12))
    matrix, center = loadings @ loadings.T + np.diag(uniqueness), np.arange(12.0)
    values = holed(pd.DataFrame(random.normal(size=(400, 12)))).to_numpy()
    filled, unseen = expect_row_by_row(values, center, matrix * np.outer(spread, spread))
    scoring = loadings / (uniqueness * spread)[:, None]
    for law in (
        FullLaw(center, spread, np.linalg.inv(matrix)),
        FactorLaw(center, spread, loadings, uniqueness),
    ):
        holes = Holes.of(center + 1, Table(Array(values)))
        found = law.unseen(law.fill(holes), len(values))
        assert_close(holes.values, filled)
        assert_close(found.variance, unseen.diagonal())
        if isinstance(law, FullLaw):
            assert_close(found.matrix(), unseen)
        else:
            common = unseen - np.diag(uniqueness * spread**2 * np.isnan(values).mean(axis=0))
            assert_close(found.shared @ found.shared.T @ scoring, common @ scoring)


@pytest.mark.parametrize("shape", [(1000, 8), (120, 60), (80, 300), (400, 150)])
def test_gaps_leave_the_first_eigenvalue_and_the_number_of_axes(shape):
    table = traits(*shape)
    model = fs.PCA()
    assert first(holed(table), model) == pytest.approx(first(table), rel=0.04)
    assert fs.choose_dimensions(model, n_draws=50).recommended == 1


def test_gaps_that_depend_on_a_column_and_columns_never_seen_together():
    table = traits(2000, 8)
    high = table["x0"] > 0
    assert first(holed(table, 0.6).where(high, table, axis=0).assign(x0=table["x0"])) == pytest.approx(
        first(table), rel=0.03
    )
    apart = table.assign(x1=table["x1"].mask(high), x2=table["x2"].where(high))
    assert fs.PCA().fit(apart).correlation_.loc["x1", "x2"] == pytest.approx(0.49, abs=0.07)


@pytest.mark.parametrize("shape", [(300, 10), (40, 120)])
def test_noise_with_gaps_seldom_gets_an_axis(shape):
    tables = (holed(pd.DataFrame(np.random.default_rng(seed).normal(size=shape))) for seed in range(15))
    assert sum(fs.choose_dimensions(fs.PCA().fit(table), n_draws=50).recommended > 0 for table in tables) <= 2


@pytest.mark.parametrize("width", [8, 160])
@pytest.mark.parametrize("gappy", ["extra", "active", "both"])
def test_a_supplementary_column_keeps_its_correlation_and_changes_nothing(gappy, width):
    table = traits(1500, width)
    active, extra = table.drop(columns="x0"), table["x0"]
    active = active if gappy == "extra" else holed(active, 0.4)
    extra = extra if gappy == "active" else extra.mask(table["x1"] > 0.3)
    model, whole = (fs.PCA(1, supplementary=["x0"]).fit(data) for data in (active.assign(x0=extra), table))
    assert_close(model.supplementary_columns_.correlations, whole.supplementary_columns_.correlations, 0.04)
    assert_close(model.rows_.coordinates, fs.PCA(1).fit_transform(active))


def test_a_supplementary_group_keeps_its_own_links():
    table = traits(2000, 8, 2)
    model = fs.MFA({"one": list(table)[:4], "two": list(table)[4:]}, supplementary_groups=["two"])
    gappy = table.assign(**holed(table.iloc[:, 4:], 0.4))
    assert_close(clone(model).fit(gappy).group_eigenvalues_, model.fit(table).group_eigenvalues_, 0.05)


@pytest.mark.parametrize("kind", [fs.BetweenPCA, fs.WithinPCA])
def test_class_analyses_keep_their_ratio_and_place_rows_as_new_ones(kind):
    classes = np.arange(1500) % 3
    table = traits(1500, 6) + np.eye(3, 6)[classes] * 2
    model, gappy = kind("class"), holed(table).assign(**{"class": classes})
    assert model.fit(gappy).ratio_ == pytest.approx(
        kind("class").fit(table.assign(**{"class": classes})).ratio_, abs=0.015
    )
    assert_close(model.transform(gappy), model.rows_.coordinates)
    assert_close(model.rows_.contributions.sum(), np.full(model.n_components_, 100))


def wide_case(method):
    table = holed(pd.DataFrame(correlated(60, 270)).add_prefix("x"), 0.2)
    table.iloc[0] = np.nan
    if method == "PCA":
        return fs.PCA(3, supplementary=["x0"]), table
    table = table.join(mixed(60)[["u", "v"]])
    return (
        fs.FAMD(3) if method == "FAMD" else fs.MFA({"one": list(table)[:100], "two": list(table)[100:]}, 3)
    ), table


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("method", ["PCA", "FAMD", "MFA"])
def test_memory_dask_weights_and_a_stored_model_agree(method, wide, tmp_path):
    model, table = wide_case(method) if wide else case(method)
    table = table if wide else with_gaps(table, ["a", "b", "s"], 0.3)
    counts = np.arange(len(table)) % 3
    model.set_params(weight_kind="counts").fit(table, sample_weight=counts)
    assert model.solver_ == ("gram" if wide else "covariance")
    repeated = table.loc[table.index.repeat(counts)].reset_index(drop=True)
    streamed = clone(model).fit(dd.from_pandas(repeated, 2) if not wide else repeated)
    assert_same_model(model, streamed, 1e-6)
    square = clone(model).set_params(solver="covariance").fit(table, sample_weight=counts)
    assert_same_model(model, square, 1e-6, rows=True)
    if method == "MFA":
        assert_close(model.lg_, square.lg_, 1e-6)
    fs.save(model, tmp_path / "model")
    assert_close(fs.load(tmp_path / "model").transform(table), model.rows_.coordinates)
    assert_close(model.transform(table[7:8]), model.rows_.coordinates[7:8])


def test_a_wide_table_streams_as_it_fits_in_memory():
    table = holed(pd.DataFrame(correlated(90, 110)).add_prefix("x"))
    assert_same_model(fs.PCA(3).fit(dd.from_pandas(table, 2)), fs.PCA(3).fit(table), 1e-6)


@pytest.mark.parametrize("rule", [0.8, "auto", "elbow", "kaiser", None])
def test_rules_apply_to_a_wide_table_with_gaps(rule):
    model, table = wide_case("PCA")
    assert 1 <= model.set_params(n_components=rule).fit(table).n_components_ < len(table)


def test_a_total_fills_its_missing_part():
    parts = traits(2000, 3)
    table = parts.assign(total=parts.sum(axis=1))
    gappy = table.assign(x0=holed(table["x0"]))
    assert_close(fs.PCA(3).fit_transform(gappy), fs.PCA(3).fit_transform(table), 1e-3)
