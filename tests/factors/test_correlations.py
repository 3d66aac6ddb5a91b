import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import ndtr
from scipy.stats import norm

import factoscope as fs
from factoscope.factors.polychoric import bivariate_normal
from factoscope.tables.containers import open_frame
from factoscope.tables.sources import Input, Streamed


def test_correlations_agree_with_r(answers, binary, mixed, psych):
    weights = 1 + np.arange(1, 401) % 3
    cases = {
        "pearson": (fs.correlate(answers), 1e-8),
        "spearman": (fs.correlate(answers, "spearman"), 1e-8),
        "spearman_mixed": (fs.correlate(mixed, "spearman"), 1e-8),
        "weighted": (fs.correlate(answers, sample_weight=weights, missing="drop"), 1e-8),
        "polychoric": (fs.correlate(answers, "polychoric"), 1e-4),
        "polychoric_sparse": (fs.correlate(answers.iloc[:90, :8], "polychoric"), 1e-4),
        "polychoric_pairwise": (fs.correlate(answers.iloc[:, :8], "polychoric", thresholds="pairwise"), 1e-4),
        "tetrachoric": (fs.correlate(binary, "tetrachoric", smooth=False), 1e-4),
        "smoothed": (fs.correlate(binary, "tetrachoric"), 1e-4),
        # psych's biserial differs from its polyserial by a factor near 1 − 1/2n.
        "mixed": (fs.correlate(mixed, "mixed"), 2e-3),
    }
    for name, (result, tolerance) in cases.items():
        assert_allclose(result.matrix, psych["correlations"][name], atol=tolerance, err_msg=name)


@pytest.mark.parametrize("method", ["pearson", "spearman", "polychoric", "mixed"])
def test_weights_count_as_repeated_rows(answers, mixed, method):
    table = answers if method == "polychoric" else mixed
    weights = np.arange(len(table)) % 4
    weighted = fs.correlate(table, method, sample_weight=weights, weight_kind="counts")
    repeated = fs.correlate(table.loc[table.index.repeat(weights)], method)
    assert_allclose(weighted.matrix, repeated.matrix, atol=1e-9)
    assert weighted.n_obs == repeated.n_obs
    assert_allclose(
        fs.correlate(table, method, sample_weight=weights / 1e6).matrix, repeated.matrix, atol=1e-9
    )


@given(st.integers(0, 1000), st.sampled_from([0, 0.2]), st.sampled_from([0, 1, 5]))
def test_pairwise_correlations_agree_with_pandas(seed, missing, decimals):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.standard_normal((150, 4)).round(decimals))
    table = table.mask(generator.random(table.shape) < missing)
    for method in ("pearson", "spearman"):
        assert_allclose(fs.correlate(table, method).matrix, table.corr(method), atol=1e-12)


def test_blocks_merge_into_the_whole_even_when_one_is_complete_or_lacks_a_column(answers, monkeypatch):
    table = pd.concat([answers.dropna(), answers.assign(calm_tense=np.nan), answers]) + 1e9
    blocks = [table.iloc[start : start + 97] for start in range(0, len(table), 97)]
    source = Input(open_frame(blocks[0]), read=lambda _: Streamed(lambda: map(open_frame, blocks)))
    monkeypatch.setattr("factoscope.factors.correlations.open_source", lambda *_: source)
    assert_allclose(fs.correlate(None).matrix, (table - 1e9).corr(), atol=1e-7)
    with pytest.raises(fs.DataError, match="in memory"):
        fs.correlate(None, "spearman")


@pytest.mark.parametrize("correlation", [-0.999, -0.6, 0.0, 0.3, 0.97])
def test_the_bivariate_normal_integral(correlation):
    points = np.array([(first, second) for first in (-2, 0, 0.4, 9) for second in (-9, -0.5, 0, 1.5)], float)
    spread = np.sqrt(1 - correlation**2)

    def integral(first, second):
        def density(x):
            return np.exp(-x * x / 2) / np.sqrt(2 * np.pi) * ndtr((second - correlation * x) / spread)

        return quad(density, -10, first, epsabs=1e-13, limit=200)[0]

    expected = [integral(*point) for point in points]
    assert_allclose(bivariate_normal(*points.T, np.array(correlation)), expected, atol=1e-9)


@given(st.integers(0, 1000), st.floats(-0.95, 0.95), st.sampled_from([30, 300]))
def test_polychoric_maximises_the_likelihood(seed, correlation, n_rows):
    generator = np.random.default_rng(seed)
    latent = generator.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n_rows)
    table = pd.DataFrame(np.digitize(latent + generator.uniform(-0.7, 0.7, 2), [-1, -0.2, 0.4, 1.3]))
    counts = pd.crosstab(table[0], table[1]).to_numpy()
    rows, columns = (norm.ppf(np.r_[0, counts.sum(axis).cumsum()] / n_rows).clip(-9, 9) for axis in (1, 0))

    def deviance(value):
        cells = np.diff(np.diff(bivariate_normal(rows[:, None], columns, np.array(value)), axis=0))
        return -(counts * np.log(cells.clip(1e-300))).sum()

    best = minimize_scalar(deviance, bounds=(-0.9999, 0.9999))
    assert deviance(fs.correlate(table, "polychoric").matrix.iloc[0, 1]) < best.fun + 1e-5


def test_sparse_tables_give_finite_estimates_and_a_note_of_the_smoothing(answers):
    table = answers.head(14).assign(twin=answers["calm_tense"], mirror=-answers["calm_tense"])
    raw = fs.correlate(table, "polychoric", smooth=False).matrix
    assert raw.loc["twin", "calm_tense"] > 0.99
    assert raw.loc["mirror", "calm_tense"] < -0.99
    with pytest.warns(fs.DataWarning, match="smoothed: no correlation moved by more than"):
        result = fs.correlate(table, "polychoric")
    assert np.linalg.eigvalsh(result.matrix)[0] > 0
    assert result.smoothing == np.abs(result.matrix - raw).to_numpy().max()


def test_latent_correlations_recover_the_truth_whatever_the_codes():
    latent = np.random.default_rng(0).multivariate_normal(np.zeros(3), 0.6 + 0.4 * np.eye(3), 30_000)
    table = {
        "fine": latent[:, 0],
        "uneven": np.array([1, 2, 10])[np.digitize(latent[:, 1], [-0.5, 1])],
        "flag": latent[:, 2] > 0.8,
    }
    assert_allclose(fs.correlate(table, "polyserial").matrix, 0.6 + 0.4 * np.eye(3), atol=0.02)


def test_columns_can_be_declared_continuous(answers):
    table = answers.iloc[:, :3]
    result = fs.correlate(table, "mixed", continuous=table.columns[:2]).matrix
    assert result.iloc[0, 1] == pytest.approx(table.corr().iloc[0, 1])
    assert abs(result.iloc[0, 2]) > abs(table.corr().iloc[0, 2])


def test_a_continuity_correction_weakens_sparse_correlations(answers):
    table = answers.iloc[:90, :2]
    plain, corrected = (fs.correlate(table, "polychoric", correction=count) for count in (None, 0.5))
    assert corrected.matrix.iloc[0, 1] < plain.matrix.iloc[0, 1] - 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "polychoric"}, "calm_relaxed.*mixed"),
        ({"method": "tetrachoric"}, "2 at most"),
        ({"method": "kendall"}, "must be one of"),
        ({"method": "mixed", "continuous": ["absent"]}, "absent"),
        ({"missing": "error"}, "missing in calm_relaxed"),
        ({"correction": -1}, "correction"),
    ],
)
def test_refusals(mixed, options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.correlate(mixed, **options)


def test_columns_that_share_no_rows_are_refused():
    with pytest.raises(fs.DataError, match="'a', 'b' have no correlation"):
        fs.correlate({"a": [1, 2, None, None], "b": [None, None, 1, 2], "c": [1, 2, 4, 3]})


def test_a_matrix_can_be_a_triangle_in_any_container_or_file(answers, tmp_path):
    full = answers.iloc[:, :4].corr()
    lower = full.where(np.tri(4, dtype=bool))
    lower.to_csv(tmp_path / "lower.csv")
    named = [lower, lower.T, lower.fillna(0), full.iloc[::-1], pl.from_pandas(full.reset_index())]
    for result in [
        *(fs.Correlation(each, 400) for each in named),
        fs.Correlation.read(tmp_path / "lower.csv", 400),
    ]:
        assert list(result.matrix.index) == list(result.matrix.columns) == list(full.columns)
        assert_allclose(result.matrix, full)
    assert np.isnan(lower.iloc[0, 1])


@pytest.mark.parametrize(
    ("matrix", "n_obs", "message"),
    [
        ([[1, 0.5], [0.4, 1]], 9, "disagrees"),
        ([[1, 1.5], [1.5, 1]], 9, "between"),
        ([[-2, 0.5], [0.5, 1]], 9, "must be 1"),
        ([[1, None], [None, 1]], 9, "triangle"),
        ([[1, 0.5, 0.2], [0.5, 1, 0.2]], 9, "square"),
        ([[1, 0.5], [0.5, 1]], None, "n_obs"),
    ],
)
def test_what_is_no_correlation_matrix_is_refused(matrix, n_obs, message):
    with pytest.raises(fs.DataError, match=message):
        fs.Correlation(matrix, n_obs)
