from dataclasses import replace

import numpy as np
import pytest

from storecast.models.imputation import impute
from storecast.models.regression.trend_profile import TrendProfile
from storecast.panel.dataset import Column
from tests.synthetic import make_dataset, make_panel


def daily_panel(sales, horizon=14, **known):
    known = {name: Column(values.astype(np.float32)) for name, values in known.items()}
    return make_panel(make_dataset("daily", len(sales), 1, sales=sales, known=known), horizon)


def test_a_straight_line_is_carried_on():
    sales = 100 + 0.5 * np.arange(500.0)[None]
    panel = daily_panel(sales)
    np.testing.assert_allclose(TrendProfile().predict(panel, panel.future).values, sales[0, -14:])


def test_a_few_weeks_of_growth_are_not_carried_on():
    panel = daily_panel(100 + 5 * np.arange(70.0)[None])
    assert TrendProfile().predict(panel, panel.future).values.max() < 375


@pytest.mark.parametrize("promoted_now", [True, False])
def test_last_years_other_promotion_state_is_scaled_in_the_right_direction(promoted_now):
    promo = (np.arange(450) // 7 % 2 == 0)[None]
    promo[:, -14:], promo[:, -14 - 364 - 7 : -364 + 7] = promoted_now, not promoted_now
    decoy = (np.arange(450) % 11 == 0)[None]
    sales = np.where(promo, 200.0, 100)
    panel = daily_panel(sales, decoy=decoy, promo=promo)
    for model in (TrendProfile(shrinkage=0), TrendProfile(promotion="promo")):
        np.testing.assert_allclose(model.predict(panel, panel.future).values, sales[0, -14:])


def test_a_week_never_seen_borrows_from_the_weeks_beside_it():
    sales = np.full((1, 135), 100.0)
    sales[0, [24, 26, 76, 78]], sales[0, [25, 77]] = 300, np.nan
    panel = make_panel(make_dataset("weekly", 1, 1, sales=sales, known={}), 3, 128)
    assert TrendProfile().predict(panel, panel.future).values.max() > 270


def test_only_open_gaps_inside_a_series_span_are_filled_and_never_below_zero():
    panel = make_panel(make_dataset("daily"))
    panel.sales[1] *= -1
    truth = panel.past.copy()
    panel.sales[0, :20] = panel.sales[0, 100:130] = panel.sales[0, -30:] = np.nan
    panel.sales[1, 50] = np.nan
    panel.open[0, 110] = False
    filled, seen = impute(panel), ~np.isnan(panel.past)
    np.testing.assert_array_equal(filled[seen], truth[seen])
    assert np.flatnonzero(np.isnan(filled[0])).tolist() == [*range(20), 110, *range(420, 444)]
    assert np.nanmean(np.abs(filled[0, 100:130] / truth[0, 100:130] - 1)) < 0.08
    assert filled[1, 50] == 0


def test_a_gap_takes_on_a_rush_that_the_rest_of_the_group_saw():
    panel = make_panel(make_dataset("daily", stores=15, departments=1))
    sales = panel.sales.copy()
    sales[:, 200] *= 3
    truth, sales[0, 190:210] = sales[0, 200], np.nan
    assert impute(replace(panel, sales=sales))[0, 200] == pytest.approx(truth, rel=0.2)
