"""The forest, the support vector machine and LightGBM, against their libraries used plainly."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from storecast.models.regression.lightgbm import Lightgbm
from storecast.models.regression.random_forest import RandomForest
from storecast.models.regression.svm import Svm
from storecast.numerics.components import principal_components
from storecast.numerics.trees import bagged_trees
from tests.synthetic import forecast_tables, make_config, make_dataset, make_panel


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(900, 6))
    target = 50 + 10 * np.sin(table[:, 0]) + 5 * table[:, 1] + rng.normal(0, 3, 900)
    return table[:400], target[:400], table[400:], target[400:]


def test_the_trees_err_within_two_percent_of_scikit_learns_forest(problem):
    train, target, new, actual = problem
    ours = bagged_trees(train, target, new, trees=200, features=0.5, split=6, rows=10_000, seed=0)
    plain = RandomForestRegressor(200, max_features=0.5, min_samples_split=6, random_state=0).fit(
        train, target
    )
    assert np.std(ours - actual) == pytest.approx(np.std(plain.predict(new) - actual), rel=0.02)


@pytest.mark.parametrize(("kernel", "theirs"), [("rbf", "rbf"), ("linear", "poly"), ("polynomial", "poly")])
def test_each_kernel_equals_scikit_learns_own(problem, kernel, theirs):
    train, target, new, _ = problem
    scaler, shape = StandardScaler().fit(train), {"degree": 1} if kernel == "linear" else {"coef0": 1}
    plain = SVR(kernel=theirs, C=10, gamma=0.05, **shape)
    plain.fit(scaler.transform(train), (target - target.mean()) / target.std())
    expected = target.mean() + target.std() * plain.predict(scaler.transform(new))
    ours = Svm(kernel=kernel, c=10, gamma=0.05, pca=0).regress(train, target, new)
    np.testing.assert_allclose(ours, expected, atol=0.1)


def test_components_never_outnumber_the_rank(problem):
    train = np.column_stack([problem[0], problem[0][:, 0] + problem[0][:, 1]])
    assert principal_components(train, train[:2], 100)[1].shape == (2, 6)
    assert principal_components(train[:4], train[:2], 100)[1].shape == (2, 3)
    assert principal_components(train, train[:2], 2)[1].shape == (2, 2)


def test_the_pooled_forest_serves_a_small_series_as_well_as_a_huge_one():
    dataset = make_dataset("daily", stores=4, departments=1)
    dataset.sales[0] *= 10_000
    panel = make_panel(dataset, 14)
    values = RandomForest(pooled=True, trees=20, rows=150).predict(panel, panel.future).values.reshape(4, -1)
    assert (np.abs(values / dataset.sales[:, -14:] - 1).mean(axis=1) < 0.07).all()


@pytest.mark.parametrize("model", [RandomForest(trees=5), Lightgbm(rounds=20, noise=0.5)], ids=repr)
def test_another_seed_gives_another_forecast(model):
    panel = make_panel(make_dataset())
    other = model.model_copy(update={"seed": 1})
    assert (model.predict(panel, panel.future).values != other.predict(panel, panel.future).values).any()


def test_lightgbm_ranks_what_drives_sales_first_and_lengthens_a_short_lag(tmp_path):
    tables = {"models": {"lightgbm": {"rounds": 100, "rate": 0.1, "lags": [1, 14], "alphas": []}}}
    config = make_config(["lightgbm"], 10, tables, quantiles=[])
    importance = forecast_tables(make_dataset("daily"), config, tmp_path)["importance"]
    assert "promo" in importance["feature"][:3]
    assert {name for name in importance["feature"] if "lag" in name} == {"lag 14", "lag 15"}
    assert importance["splits"].sum() > 100
