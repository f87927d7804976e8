"""A fit sees the past alone, and a plan only changes its prediction."""

from dataclasses import replace

import numpy as np
import pytest

from storecast.engine.cache import FitCache
from storecast.engine.request import forecast_request
from storecast.models.auto import Members
from storecast.panel.dataset import Column
from storecast.runs.compute import run_forecast
from tests.synthetic import make_config, make_dataset, make_panel, run_in_turn

MODEL = Members(metric="rmsse").lighter()


def priced(seed, elasticity):
    rng = np.random.default_rng(seed)
    price = rng.choice(np.float32([2, 2, 1.8, 1.5, 2.4]), (20, 126))
    deal = (rng.random(price.shape) < 0.3).astype(np.float32)
    sales = 100 * price ** (elasticity * (1 + deal)) * (1 + deal) * rng.lognormal(0, 0.1, price.shape)
    known = {"price": Column(price), "deal": Column(deal)}
    return make_panel(make_dataset(stores=5, departments=4, sales=sales, known=known, price="price"))


def with_plan(panel, name, rows, change):
    values = panel.known[name].values.copy()
    values[rows, panel.history :] = change(values[rows, panel.history :])
    return replace(panel, known=panel.known | {name: Column(values)})


def members(state, panel):
    return MODEL.forecast(state, panel).values.reshape(MODEL.members, len(panel), -1)


@pytest.mark.parametrize(("seed", "elasticity"), [(0, -2), (1, 0), (2, 1.5)])
def test_a_higher_price_raises_no_members_forecast_even_where_prices_rose_with_demand(seed, elasticity):
    panel = priced(seed, elasticity)
    state = MODEL.fit(panel.without_plan())
    before = members(state, panel)
    for rows in (slice(1), slice(4), slice(None)):
        after = members(state, with_plan(panel, "price", rows, lambda price: 1.2 * price))
        assert (after[:, rows] <= before[:, rows] * (1 + 1e-5)).all()
        assert elasticity >= 0 or (after[:, rows] < 0.85 * before[:, rows]).all()


def test_one_stores_plan_moves_no_other_store_and_no_fit():
    panel = priced(0, -2)
    planned = with_plan(panel, "deal", slice(4), lambda deal: 1 - deal)
    before, after = (MODEL.predict(each, each.future).values.reshape(3, 20, -1) for each in (panel, planned))
    np.testing.assert_allclose(after[:, 4:], before[:, 4:], rtol=1e-6)
    assert (np.abs(after[:, :4] / before[:, :4] - 1) > 0.1).mean() > 0.9


def test_the_drivers_add_up_to_the_structural_member():
    panel = priced(0, -2)
    prediction = MODEL.predict(panel, panel.future)
    np.testing.assert_allclose(
        sum(prediction.drivers.values()).ravel(), prediction.values[0], rtol=1e-3, atol=1e-3
    )
    assert (prediction.drivers['"deal"'][panel.known["deal"].values[:, panel.history :] == 0] == 0).all()


def test_another_plan_is_predicted_from_the_stored_fit(tmp_path, monkeypatch):
    dataset, config = make_dataset(), make_config(["auto"], quantiles=[])

    def forecast(data):
        with FitCache(str(tmp_path)) as cache:
            return run_forecast(forecast_request(config, data), cache, run_in_turn).tables["forecasts"][
                "forecast"
            ]

    before = forecast(dataset)
    monkeypatch.setattr(Members, "fit", lambda *_: pytest.fail("It fitted again."))
    dataset.known["promo"].values[:, dataset.length :] = 1
    assert forecast(dataset).sum() > 1.1 * before.sum()
