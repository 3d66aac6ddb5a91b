import numpy as np
import pandas as pd
import pytest
from builders import CATEGORIES, NUMBERS, assert_close, assert_same_model, case, correlated, mixed, with_gaps
from sklearn.base import clone

import factoscope as fs


def holed(values, share=0.1):
    return np.where(np.random.default_rng(5).random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("method", ["PCA", "FAMD", "MFA"])
def test_gaps_are_imputed_alike_in_fit_and_for_one_new_row(method):
    model, table = case(method)
    gappy = with_gaps(table, ["a", "c"])
    with pytest.warns(fs.DataWarning, match=rf"imputed.*a \({gappy['a'].isna().sum()}\), c "):
        model.fit(gappy)
    row = int(gappy["a"].isna().argmax())
    assert_close(model.project(gappy.iloc[[row]]).cos2, model.rows_.cos2.iloc[[row]])
    assert_close(model.transform(gappy), model.rows_.coordinates)
    assert_close(model.rows_.contributions.sum(), np.full(model.n_components_, 100))


@pytest.mark.parametrize("method", ["PCA", "MCA", "FAMD", "MFA"])
def test_gaps_can_be_refused_or_dropped(method):
    model, table = case(method)
    gappy = with_gaps(table, [table.columns[0], table.columns[-3]])
    complete = gappy.notna().all(axis=1)
    for call in (
        clone(model).set_params(missing="error").fit,
        clone(model).set_params(missing="error").fit(table).transform,
    ):
        with pytest.raises(
            fs.DataError,
            match=f"'{table.columns[0]}' has a missing value .* row {gappy.iloc[:, 0].isna().argmax()}",
        ):
            call(gappy)
    with pytest.warns(fs.DataWarning, match=f"dropped: {(~complete).sum()} of 120"):
        scores = model.set_params(missing="drop").fit_transform(gappy)
    assert_same_model(model, clone(model).fit(gappy[complete]), rows=True)
    assert model.rows_.index.equals(gappy.index[complete]) and model.project(gappy).index.equals(
        model.rows_.index
    )
    assert (np.isnan(scores).any(axis=1) == ~complete).all()


@pytest.mark.parametrize("shape", [(300, 12), (40, 400)])
def test_a_model_of_a_complete_table_imputes_new_rows(shape):
    values = correlated(*shape)
    pca, gappy = fs.PCA(3).fit(values), holed(values, 0.2)
    by_means = pca.transform(np.where(np.isnan(gappy), values.mean(axis=0), gappy))
    truth = pca.transform(values)
    assert np.linalg.norm(pca.transform(gappy) - truth) < 0.5 * np.linalg.norm(by_means - truth)


@pytest.mark.parametrize("method", ["MCA", "FAMD", "MFA"])
def test_missing_categories_are_a_level_or_passive_or_imputed(method):
    model, table = case(method)
    gappy = with_gaps(table, ["v"])
    with pytest.warns(fs.DataWarning, match="level of their own in: v"):
        own = clone(model).set_params(missing_categories="level").fit(gappy)
    assert_close(own.rows_.coordinates, clone(model).fit_transform(gappy.fillna("z")))
    with pytest.warns(fs.DataWarning, match="shapes no axis in: v"):
        passive = clone(model).fit(gappy)
    assert (passive.categories_.contributions.loc["v", "(missing)"] == 0).all()
    imputed = clone(model).set_params(missing_categories="impute").fit(gappy)
    assert imputed.categories_.counts["v"].index.tolist() == list("pqr")
    assert_close(imputed.transform(gappy), imputed.rows_.coordinates)


def test_gaps_in_a_supplementary_column_leave_the_axes_alone():
    model, table = case("PCA")
    gappy = with_gaps(table, ["s"])
    assert_close(clone(model).fit_transform(gappy), model.fit_transform(table))


@pytest.mark.parametrize(("shape", "rank"), [((400, 20), 1), ((400, 20), 4), ((60, 300), 3)])
def test_cross_validation_finds_the_planted_rank_and_fills_nearly_as_well_as_the_true_model(shape, rank):
    random = np.random.default_rng(0)
    loadings = 2 * random.normal(size=(shape[1], rank))
    values = random.normal(size=(shape[0], rank)) @ loadings.T + random.normal(size=shape)
    gappy, imputer = holed(values), fs.Imputer()
    filled, gaps = imputer.fit_transform(gappy), np.isnan(gappy)
    assert imputer.n_components_ == rank
    assert (filled[~gaps] == values[~gaps]).all()
    # The best that can be done: the conditional mean under the true covariances.
    covariance = loadings @ loadings.T + np.eye(shape[1])
    best = [
        covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], row[~gap])
        for row, gap in zip(values, gaps, strict=True)
    ]
    assert np.linalg.norm((filled - values)[gaps]) < 1.15 * np.linalg.norm(
        np.concatenate(best) - values[gaps]
    )


def test_imputed_values_stay_in_the_observed_range_unless_told():
    line = np.arange(20.0)[:, None] * [1, 2, 3]
    line[-1, 0] = np.nan
    assert fs.Imputer(1).fit_transform(line)[-1, 0] == 18
    assert fs.Imputer(1, clip=False).fit_transform(line)[-1, 0] == pytest.approx(19, abs=1e-3)
    assert fs.Imputer(1).fit(line).transform([[99, np.nan, 0]])[0, 0] == 99


def test_a_row_with_nothing_observed_gets_the_centre():
    values = holed(correlated(50, 5))
    values[0] = np.nan
    assert np.abs(fs.PCA().fit_transform(values)[0]).max() < 1e-2


def test_a_mixed_table_comes_back_whole_with_its_types():
    table = mixed(400)[NUMBERS + CATEGORIES].astype({"v": "category"}).assign(flat=2.0, same="x", void=np.nan)
    gappy = with_gaps(table, ["a", "u", "v", "flat", "same"]).set_axis(table.index + 100)
    imputer = fs.Imputer()
    filled = imputer.fit_transform(gappy)
    assert filled.dtypes.equals(table.dtypes.drop("void")) and filled.index.equals(gappy.index)
    assert filled.notna().all(axis=None) and imputer.get_feature_names_out().tolist() == list(filled)
    assert (filled["u"].to_numpy() == table["u"])[gappy["u"].isna().to_numpy()].mean() > 0.75
    pd.testing.assert_frame_equal(imputer.transform(gappy.iloc[:, ::-1]), filled)


def test_counts_equal_repeated_rows_with_gaps():
    values, weights = holed(correlated(80, 6)), np.arange(80) % 3
    expected = fs.PCA().fit(values.repeat(weights, axis=0))
    assert_same_model(fs.PCA(weight_kind="counts").fit(values, sample_weight=weights), expected, 1e-8)


def test_a_large_table_is_imputed_as_its_covariances_would_have_it(monkeypatch):
    values = correlated(1100, 1020)
    values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
    tracked = fs.Imputer(3).fit_transform(values)
    monkeypatch.setattr("factoscope.preprocessing.imputation.choose_solver", lambda *_: "covariance")
    assert_close(tracked, fs.Imputer(3).fit_transform(values), 1e-6)
