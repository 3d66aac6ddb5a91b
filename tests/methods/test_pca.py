import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_axes, correlated
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import decomposition

import factoscope as fs

EXTRA = ["track_artist", "track_popularity"]


@pytest.mark.parametrize(
    ("scale", "values", "percent"),
    [
        (
            True,
            [2.8090242, 1.3209372, 1.1505090, 0.9610515, 0.6455193, 0.5897927, 0.3466595, 0.1765066],
            35.112803,
        ),
        (
            False,
            [810.6332465, 10.7552317, 0.0567231, 0.0441830, 0.0210597, 0.0134860, 0.0100835, 0.0091876],
            98.6720169,
        ),
    ],
)
def test_spotify_eigenvalues_are_the_published_ones(spotify, scale, values, percent):
    table = fs.PCA(scale=scale, supplementary=EXTRA).fit(spotify).eigenvalues_
    assert_allclose(table["eigenvalue"], values, atol=5e-8, rtol=0)
    assert table.loc["Dim 1", "percent"] == pytest.approx(percent, abs=5e-7)


def test_maternal_health_figures_are_the_published_ones(maternal):
    pca = fs.PCA().fit(maternal)
    assert_allclose(
        pca.eigenvalues_["eigenvalue"], [2.3687401, 0.8932720, 0.8545650, 0.5505003, 0.3329226], atol=1e-7
    )
    assert_allclose(pca.components_[0], [0.2774585, -0.4593564, 0.5285888, 0.5529758, 0.3561180], atol=1e-7)
    assert_allclose(pca.rows_.coordinates.iloc[0, :3], [0.74974791, -0.48997497, 4.62237045], atol=1e-7)
    assert_allclose(
        fs.PCA(3, ddof=1).fit_transform(maternal)[0], [0.7403167, -0.4838115, 4.5642251], atol=1e-7
    )


def test_the_first_table_worked_by_hand():
    pca = fs.PCA(scale=False).fit([[3, 8 / 5, 5], [4, 2, 6], [3, 9 / 5, 6]])
    assert_close(pca.mean_, [10 / 3, 9 / 5, 17 / 3])
    assert_close(pca.covariance_, [[2 / 9, 1 / 15, 1 / 9], [1 / 15, 2 / 75, 1 / 15], [1 / 9, 1 / 15, 2 / 9]])
    assert_close(pca.eigenvalues_["eigenvalue"], [9 / 25, 1 / 9])
    assert_close(pca.components_, [np.array([5, 2, 5]) / 54**0.5, np.array([1, 0, -1]) / 2**0.5])
    assert_allclose(pca.columns_.correlations, [[0.87, 0.5], [1, 0], [0.87, -0.5]], atol=5e-3)


def test_the_second_table_worked_by_hand():
    pca = fs.PCA(2, scale=False).fit(
        [[16, 2, 0], [8, 12, 10], [12, 16, 14], [20, 8, 14], [16, 4, 10], [0, 6, 12]]
    )
    assert_close(pca.eigenvalues_["eigenvalue"], [48, 32, 8])
    assert_close(pca.components_, [np.array([2, -1, -1]) / 6**0.5, np.ones(3) / 3**0.5])
    components = [6**0.5 * np.array([4, -2, -2, 2, 2, -4]), 3**0.5 * np.array([-4, 0, 4, 4, 0, -4])]
    assert_close(pca.rows_.coordinates.T, components)
    assert_allclose(pca.columns_.correlations, [[0.87, 0.5], [-0.59, 0.69], [-0.59, 0.69]], atol=5e-3)


@given(
    st.integers(0, 10**6),
    st.integers(3, 30),
    st.integers(2, 7),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 1]),
)
def test_the_triplet_identities_hold(seed, n_rows, n_columns, scale, full, ddof):
    random = np.random.default_rng(seed)
    values, weights = correlated(n_rows, n_columns, seed=seed) + 10, random.integers(1, 5, n_rows)
    root = random.normal(size=(n_columns, n_columns))
    metric = root @ root.T + np.eye(n_columns) if full else np.diag(random.uniform(0.5, 2, n_columns))
    pca = fs.PCA(
        None, scale=scale, ddof=ddof, metric=metric if full else metric.diagonal(), weight_kind="counts"
    )
    scores = pca.fit_transform(values, sample_weight=weights)
    covariance = np.cov(values.T, fweights=weights, ddof=ddof)
    spread = np.sqrt(covariance.diagonal()) if scale else np.ones(n_columns)
    table = (values - np.average(values, axis=0, weights=weights)) / spread
    axes, eigenvalues = pca.axes_.to_numpy(), pca.explained_variance_
    assert len(eigenvalues) == min(n_rows - 1, n_columns)
    assert_close(covariance / np.outer(spread, spread) @ metric @ axes, axes * eigenvalues)
    assert_close(axes.T @ metric @ axes, np.eye(len(eigenvalues)))
    assert_close(pca.factors_, metric @ axes)
    assert_close(scores, table @ metric @ axes)
    assert_close(pca.rows_.distances**2, np.einsum("ij,jk,ik->i", table, metric, table))
    assert_close(pca.inverse_transform(scores), values)
    assert_close(pca.covariance_, covariance)
    for cloud in (pca.rows_, pca.columns_):
        assert_close(cloud.contributions.sum(), np.full(len(eigenvalues), 100))
        assert_close(cloud.cos2.sum(axis=1), np.ones(len(cloud)))
    joint = np.cov(values.T, scores.T, fweights=weights)
    joint /= np.sqrt(np.outer(joint.diagonal(), joint.diagonal()))
    assert_close(pca.columns_.correlations, joint[:n_columns, n_columns:], 1e-7)


def test_whitening_and_its_inverse_equal_scikit_learn():
    values = correlated(60, 6)
    ours, theirs = fs.PCA(3, scale=False, ddof=1, whiten=True), decomposition.PCA(3, whiten=True)
    scores, expected = ours.fit_transform(values), theirs.fit_transform(values)
    assert_same_axes(scores, expected)
    assert_close(ours.transform(values), scores)
    assert_close(ours.inverse_transform(scores), theirs.inverse_transform(expected))
    assert_close(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


@pytest.mark.parametrize(
    ("asked", "kept"), [(0.8, 5), (0.35, 1), (1.0, 8), (None, 8), (np.int64(2), 2), (50, 8)]
)
def test_n_components_is_a_count_or_a_share(spotify, asked, kept):
    pca = fs.PCA(asked, supplementary=EXTRA).fit(spotify)
    assert pca.rows_.coordinates.shape == (263, kept)
    assert len(pca.eigenvalues_) == 8


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 1.5},
        {"n_components": "many"},
        {"ddof": 40},
        {"missing": "mean"},
        {"solver": "random"},
        {"scale": "no"},
    ],
)
def test_a_bad_option_is_refused_by_name(maternal, options):
    with pytest.raises(fs.DataError, match=next(iter(options))):
        fs.PCA(**options).fit(maternal)


@pytest.mark.parametrize(
    "metric", [[1, 1, 0, 1, 1], [1, 2], np.ones((5, 5)), np.triu(np.ones((5, 5))), [1, 1, np.nan, 1, 1]]
)
def test_a_metric_that_is_not_positive_definite_is_refused(maternal, metric):
    with pytest.raises(fs.DataError, match="metric"):
        fs.PCA(metric=metric).fit(maternal)


def test_a_labelled_metric_is_matched_by_name_past_a_constant_column(maternal):
    metric = pd.Series([5.0, 4, 3, 2, 1, 9], ["X5", "X4", "X3", "X2", "X1", "flat"])
    expected = fs.PCA(metric=[1, 2, 3, 4, 5]).fit_transform(maternal)
    assert_close(fs.PCA(metric=metric).fit_transform(maternal.assign(flat=1)), expected)


def test_inverse_transform_restores_a_constant_column(maternal):
    table = maternal.assign(X3=7.5)
    pca = fs.PCA().fit(table)
    assert_close(pca.inverse_transform(pca.transform(table)), table)


def test_a_correlation_matrix_stands_in_for_its_data(maternal):
    pca = fs.PCA(supplementary="X5").fit(fs.Correlation(maternal.corr(), 40))
    expected = fs.PCA(supplementary="X5").fit(maternal)
    assert_close(pca.columns_.coordinates, expected.columns_.coordinates)
    assert_close(pca.supplementary_columns_.correlations, expected.supplementary_columns_.correlations)
    assert not hasattr(pca, "rows_")
    with pytest.raises(fs.DataError, match="correlation matrix"):
        pca.transform(maternal)


def test_a_supplementary_date_counts_as_a_number(maternal):
    days = np.arange(40) ** 2
    dated = maternal.assign(day=pd.Timestamp("2006-01-01") + pd.to_timedelta(days, "D"))
    got = fs.PCA(supplementary="day").fit(dated).supplementary_columns_.correlations
    assert_close(
        got, fs.PCA(supplementary="day").fit(maternal.assign(day=days)).supplementary_columns_.correlations
    )


def test_the_summary_keeps_labels_as_text(spotify):
    table = spotify.rename(columns={"energy": "<b>\x1b[31m"})
    summary = fs.PCA(supplementary=EXTRA).fit(table).summary()
    assert "2.809" in summary and "track_artist: Drake" in summary and "\x1b" not in summary
    assert "&lt;b&gt;" in summary._repr_html_()
    assert "2,809" in fs.PCA(supplementary=EXTRA).fit(table).summary("fr")
