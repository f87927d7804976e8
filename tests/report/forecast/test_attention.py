from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from storecast.output.saved_run import SavedRun
from storecast.panel.dataset import Column
from storecast.report.forecast.attention import ITEMS, attention
from storecast.report.forecast.overview import Overview
from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.report.samples import held
from tests.synthetic import forecast_tables, make_config, make_dataset


def steady(frequency="weekly", stores=10, departments=8):
    dataset = make_dataset(frequency, stores, departments, known={})
    rng = np.random.default_rng(0)
    return replace(dataset, sales=100 * rng.lognormal(0, 0.05, dataset.sales.shape))


def listed(dataset, folder, model="mean", price=None, **tables):
    config = make_config([model])
    config = config.model_copy(update={"data": config.data.model_copy(update={"price": price})})
    return attention(Overview(config, dataset, held(forecast_tables(dataset, config, folder) | tables)))


def places(items):
    return [(item.cause, item.place[0]) for item in items]


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
def test_a_steady_chain_has_no_item_and_a_line_that_went_quiet_has_one(frequency, tmp_path):
    dataset = steady(frequency)
    assert not listed(dataset, tmp_path)
    dataset.sales[9, -2 * dataset.periods.week :] = 0
    assert places(listed(dataset, tmp_path)) == [("Gone quiet", "store s001 · dept d01")]


def test_a_closure_a_yearly_rest_and_an_old_silence_are_no_news(tmp_path):
    dataset = steady()
    is_open = np.ones_like(dataset.sales)
    dataset.sales[0, -3:] = is_open[0, -3:] = 0
    dataset.sales[1, -3:] = dataset.sales[1, -55:-40] = 0
    dataset.sales[2, -30:] = 0
    assert "Gone quiet" not in {item.cause for item in listed(replace(dataset, open=is_open), tmp_path)}


def test_series_that_share_a_cause_are_one_item_for_their_department_or_store(tmp_path):
    dataset = steady()
    dataset.sales[3::8, -4:] *= 4
    dataset.sales[16:19, -4:] /= 4
    rise, fall = items = listed(dataset, tmp_path, "naive")
    assert places(items) == [("Sudden rise", "dept d03"), ("Sudden fall", "store s002")]
    assert (len(rise.views), len(fall.named), rise.place[1]) == (10, 3, "#dept=d03")
    assert fall.reason.startswith("3 series have lately sold far less than before, store s002 · dept d0")


def test_a_rise_that_came_last_year_too_is_a_season(tmp_path):
    dataset = steady()
    dataset.sales[0, -4:] *= 4
    dataset.sales[0, -56:-52] *= 4
    assert "Sudden rise" not in {item.cause for item in listed(dataset, tmp_path)}


def test_the_list_is_short_and_ranked_and_keeps_a_place_for_a_rarer_cause(tmp_path):
    dataset = steady(stores=30, departments=30)
    dataset.sales[::31] *= np.arange(3, 33)[:, None]
    dataset.sales[1, -3:] = 0
    record = dataset.keys[::31].with_columns(count=8, bias=0.5)
    items = listed(dataset, tmp_path, track_record_by_series=record)
    expected = [("Forecast too high", f"store s{n:03} · dept d{n:02}") for n in range(29, 30 - ITEMS, -1)]
    assert places(items) == [*expected, ("Gone quiet", "store s000 · dept d01")]


def test_a_bias_must_be_large_and_seen_often_enough(tmp_path):
    dataset = steady()
    bias = pl.Series([-0.3, 0.1, 0.9, None, np.nan])
    record = dataset.keys[:5].with_columns(count=pl.Series([8, 8, 3, 8, 8]), bias=bias)
    [item] = listed(dataset, tmp_path, track_record_by_series=record)
    assert item.reason == "Its earlier forecasts were, in sum, 30% too low."


def test_a_planned_price_unlike_any_before_is_listed_and_a_usual_cut_is_not(tmp_path):
    dataset = steady()
    price = np.full((80, 136), 2.5, np.float32)
    price[:, ::6] = 1.5
    price[4, 133] = 0.25
    [item] = listed(replace(dataset, known={"price": Column(price)}), tmp_path, price="price")
    assert item.reason == "Its price for 20 Jul 2022 is 0.25, and in the last year it was from 1.5 to 2.5."


def test_a_young_series_is_listed_only_if_its_group_has_a_season_ahead(tmp_path):
    dataset = steady()
    dataset.sales[::8, 78:84] *= 3
    dataset.sales[:2, :-20] = np.nan
    [item] = [item for item in listed(dataset, tmp_path) if item.cause == "Unseen season"]
    assert item.place[0] == "store s000 · dept d00"
    assert item.reason.startswith("It has 20 weeks of history")


def test_a_large_cleaning_is_listed_while_it_bears_on_the_forecast(tmp_path):
    dataset = steady(stores=2)
    dataset.sales[5, -6] = dataset.sales[6, 20] = 3000
    [item] = [item for item in listed(dataset, tmp_path, "auto") if item.cause == "Large cleaning"]
    assert item.place[0] == "store s000 · dept d05"
    assert "3,000 (18 May 2022)" in item.reason


def test_what_the_lifecycle_file_says_is_no_news_and_a_new_store_is_one_item(tmp_path):
    sales = weekly_sales().filter((pl.col("store") != "004") | (pl.col("week") < LAST - 2 * WEEK))
    sales = pl.concat([sales, sales.filter(dept="food").with_columns(dept=pl.lit("wine"))])
    chain = Chain.at(tmp_path, sales, '[plan]\nlifecycle = "life.csv"\n', ["mean"])
    (tmp_path / "life.csv").write_text("store,start,end,like\n004,,2024-06-09,\n005,2024-07-01,,store=001\n")
    chain.run("forecast", "--override")
    run = SavedRun(chain.out / "latest")
    assert places(attention(Overview(run.config, run.dataset, run))) == [("Fallback", "store 005")]
