import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import assert_close, assert_same_axes
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

import factoscope as fs

R = json.loads((Path(__file__).parents[1] / "reference" / "ordination.json").read_text())["discriminant"]


def test_scores_posteriors_and_leave_one_out_are_those_of_mass(iris):
    table = iris[12:]
    model = fs.DiscriminantAnalysis("species", priors=[5, 2, 3]).fit(table)
    assert_same_axes(model.transform(table), R["scores"])
    assert_allclose(model.predict_proba(table), R["posterior"], atol=1e-9)
    assert_allclose(model.leave_one_out(table).probabilities, R["left_out"], atol=1e-9)
    assert model.wilks_.statistic == pytest.approx(R["wilks"])
    assert_close(
        model.supplementary_categories_.coordinates, model.rows_.coordinates.groupby(table["species"]).mean()
    )


def test_the_structure_is_the_columns_correlations_with_the_scores(iris):
    model = fs.DiscriminantAnalysis("species").fit(iris)
    for axis, scores in model.rows_.coordinates.items():
        assert_close(model.structure_[axis], iris.iloc[:, :4].corrwith(scores))
    assert_close(model.means_, iris.groupby("species").mean())


def test_classes_can_come_as_y(iris):
    values, species = iris.iloc[:, :4].to_numpy(), iris["species"].to_numpy()
    model = fs.DiscriminantAnalysis().fit(values, species)
    assert_close(model.transform(values), fs.DiscriminantAnalysis("species").fit_transform(iris))
    assert model.leave_one_out(values, species).accuracy == 0.98 and model.n_features_in_ == 4
    assert cross_val_score(model, values, species).mean() > 0.95


def test_a_frequency_table_is_classified_as_its_rows(iris):
    table = iris[::3].assign(count=np.arange(50) % 4 + 1)
    rows = table.loc[table.index.repeat(table["count"])].drop(columns="count")
    counted = fs.DiscriminantAnalysis("species").fit(table, sample_weight="count")
    plain = fs.DiscriminantAnalysis("species").fit(rows)
    assert_close(counted.wilks_by_axis_, plain.wilks_by_axis_)
    assert counted.leave_one_out(table).confusion.equals(plain.leave_one_out(rows).confusion)


def test_a_row_with_gaps_is_judged_on_the_columns_that_it_has(iris):
    gappy = iris.assign(petal_length=np.nan, petal_width=np.nan)
    expected = fs.DiscriminantAnalysis("species").fit(gappy.dropna(axis=1)).predict_proba(iris)
    assert_allclose(fs.DiscriminantAnalysis("species").fit(iris).predict_proba(gappy), expected, atol=1e-9)


def test_cross_validation_is_not_fooled_by_wide_noise():
    accuracies = []
    for seed in range(20):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(40, 200))).assign(group=[0, 1] * 20)
        model = fs.DiscriminantAnalysis("group", shrinkage="auto").fit(table)
        assert (model.predict(table) == table["group"]).mean() > 0.9
        accuracies.append(model.leave_one_out(table).accuracy)
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table[:50], "one class alone"),
        (lambda table: table[:101], "these have one: 'virginica'"),
        (
            lambda table: table.assign(both=table["petal_length"] + table["petal_width"]),
            "combinations of the others.*shrinkage",
        ),
        (lambda table: table.assign(code=table.index // 50), "never vary within a class.*'code'"),
        (lambda table: table.iloc[[0, 1, 50, 51, 100, 101]], "4 columns are too many"),
    ],
)
def test_refusals(iris, change, cause):
    with pytest.raises(fs.DataError, match=cause):
        fs.DiscriminantAnalysis("species").fit(change(iris))
