import numpy as np
import pytest
from numpy.testing import assert_allclose

import factoscope as fs


@pytest.mark.parametrize("seed", range(6))
def test_a_balanced_scale_faces_as_its_first_item(traits, seed):
    table = traits(300, 2, 4, seed=seed) * np.resize([1, -1], 8)
    model = fs.FactorAnalysis(2).fit(table)
    assert sorted(model.scales_["reversed"]) == [["q1", "q3"], ["q5", "q7"]]
    assert (model.scale_scores(table).corrwith(model.scores_) > 0.9).all()
    assert_allclose(model.unrotated_loadings_ @ model.rotation_matrix_, model.loadings_, atol=1e-12)
    assert model.factor_correlations_.iloc[0, 1] > 0


@pytest.mark.parametrize("rotation", ["oblimin", None])
def test_most_items_outvote_a_few_strong_ones(rotation):
    loadings = np.array([-0.9, -0.9, 0.5, 0.5, 0.5])
    matrix = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    model = fs.FactorAnalysis(1, rotation=rotation).fit(fs.Correlation(matrix, 300))
    assert model.scales_["reversed"].tolist() == [[0, 1]]


@pytest.mark.parametrize("rotation", ["bifactor", "biquartimin"])
@pytest.mark.parametrize(("n_groups", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1), (4, 0)])
def test_bifactor_scales_follow_the_groups(traits, rotation, n_groups, seed):
    table = traits(500, n_groups, 4, 0.75, 0.6, seed)
    model = fs.FactorAnalysis(rotation=rotation).fit(table)
    assert model.n_factors_ == fs.choose_dimensions(model).recommended == n_groups + 1
    general, *groups = model.scales_["items"]
    assert general == list(table)
    assert sorted(groups) == sorted(np.reshape(list(table), (n_groups, 4)).tolist())
    assert not model.scale_items_["reversed"].any()


def test_an_exact_bifactor_model_is_left_as_the_criterion_finds_it():
    groups = np.kron(np.eye(3), [[0.6], [0.5], [0.4], [0.25]]) * [1, 0.95, 0.9]
    pattern = np.column_stack([np.resize([0.4, 0.55, 0.65, 0.75], 12), groups])
    matrix = pattern @ pattern.T + np.diag(1 - (pattern**2).sum(axis=1))
    model = fs.FactorAnalysis(4, rotation="bifactor").fit(fs.Correlation(matrix, 2000))
    assert_allclose(model.loadings_, pattern, atol=1e-3)
    assert model.scales_["items"].tolist()[1:] == np.arange(12).reshape(3, 4).tolist()


def test_a_group_factor_with_two_poles_does_not_reverse_items_that_agree(traits):
    model = fs.FactorAnalysis(2, rotation="bifactor").fit(traits(500, 2, 5, 0.75, 0.5))
    assert not model.scale_items_["reversed"].any()
    assert model.scales_["alpha"].min() > 0.8
