import pickle

import numpy as np
import pytest
import sklearn
from builders import METHODS, assert_close, case, correlated
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import factoscope as fs

# These checks fit tables that are refused by design.
REFUSED = {
    "DiscriminantAnalysis": dict.fromkeys(
        ("check_sample_weights_shape", "check_sample_weights_not_overwritten"), "a column is the class itself"
    ),
    "RobustPCA": dict.fromkeys(
        (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")), "under 10 rows"
    ),
}


@parametrize_with_checks(
    [
        fs.PCA(),
        fs.PCA(2, scale=False, whiten=True, missing="error"),
        fs.FAMD(),
        fs.Imputer(),
        fs.DiscriminantAnalysis(shrinkage=0.1, weight_kind="counts"),
        fs.PCoA(),
        fs.RobustPCA(),
    ],
    expected_failed_checks=lambda estimator: REFUSED.get(type(estimator).__name__, {}),
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_regression_on_components_finds_their_number():
    values = correlated(300, 10, rank=3)
    target = fs.PCA(3).fit_transform(values) @ [1, 1, 3]
    search = GridSearchCV(make_pipeline(fs.PCA(), LinearRegression()), {"pca__n_components": [1, 2, 3]})
    assert search.fit(values, target).best_params_ == {"pca__n_components": 3}
    assert search.best_score_ > 0.99


def test_weights_are_routed_through_a_pipeline():
    values, weights = correlated(50, 4), np.arange(50.0)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = (
            fs.PCA().set_fit_request(sample_weight=True),
            LinearRegression().set_fit_request(sample_weight=False),
        )
        pipeline = make_pipeline(*steps).fit(values, values[:, 0], sample_weight=weights)
    assert_close(pipeline[0].mean_, np.average(values, axis=0, weights=weights))


@pytest.mark.parametrize("method", METHODS)
def test_models_pickle_refit_and_set_their_output(method):
    model, table = case(method)
    with pytest.raises(NotFittedError):
        model.eigenvalues_  # noqa: B018
    assert len(model.fit(table[:50]).rows_) == 50
    scores = model.set_output(transform="pandas").fit_transform(table.set_axis(table.index + 5))
    assert scores.equals(model.rows_.coordinates) and scores.index[0] == 5
    assert_close(pickle.loads(pickle.dumps(model)).transform(table), scores)
    assert model.set_output(transform="polars").transform(table).columns == ["Dim 1", "Dim 2", "Dim 3"]
    assert method in model._repr_html_()
