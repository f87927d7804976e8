import tomllib
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from storecast.config.data import DataConfig
from storecast.config.service import GateConfig
from storecast.ingest.load import load_dataset
from storecast.panel.dataset import Column
from storecast.runs.gate.data import data_checks, freshness
from storecast.runs.gate.forecast import total_check
from tests.synthetic import make_dataset

GATE = GateConfig()
EXAMPLES = Path(__file__).parents[2] / "examples"


def failed(dataset, history=None):
    return [each.check for each in data_checks(dataset, history or dataset.length, GATE) if not each.passed]


def steady(frequency="weekly", length=60, **options):
    sales = np.random.default_rng(0).normal(100, 5, (20, length))
    return make_dataset(frequency, stores=10, sales=sales, **options)


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
@pytest.mark.parametrize(
    ("rows", "factor"), [(slice(10), np.nan), (slice(None, None, 2), np.nan), (slice(None), 0.5)]
)
def test_a_last_period_with_half_its_stores_rows_or_sales_fails(frequency, rows, factor):
    dataset = steady(frequency, 100)
    assert failed(dataset) == []
    dataset.sales[rows, -1] *= factor
    assert failed(dataset) == ["last period loaded"]
    assert failed(dataset, 99) == []


@pytest.mark.parametrize("frequency", ["daily", "weekly"])
def test_half_of_a_promotion_period_fails_and_a_plain_period_after_many_promotions_passes(frequency):
    promo = np.tile(np.random.default_rng(1).random(200) < 0.5, (20, 1))
    promo[:, -64:] = True
    promo[:, -30:-9] = False
    for last, factor, expected in ((True, 0.5, ["last period loaded"]), (False, 1, [])):
        promo[:, -1] = last
        dataset = steady(frequency, 200, known={"promo": Column(promo.astype(np.float32))})
        dataset.sales[promo] *= 1.8
        dataset.sales[:, -1] *= factor
        assert failed(dataset) == expected


def test_one_missing_store_of_two_passes_and_is_named():
    dataset = steady().take(np.arange(4))
    dataset.sales[2:, -1] = np.nan
    assert failed(dataset) == []
    assert "store s001:" in data_checks(dataset, 60, GATE)[-1].detail


def test_a_dip_that_last_year_had_too_passes():
    dataset = steady(length=160)
    dataset.sales[:, [-1, -53]] *= 0.3
    assert failed(dataset) == []


def test_the_dip_of_a_holiday_that_moves_passes_in_weekly_data_and_only_then():
    holidays = pl.DataFrame(
        {
            "name": "New Year",
            "day": [date(2021, 2, 12), date(2022, 2, 1), date(2023, 1, 8), date(2024, 2, 10)],
        }
    ).with_columns(region=pl.lit(None, pl.String))
    dataset = steady(length=230, events=holidays)
    dips = dataset.periods.containing(holidays["day"].to_numpy())
    dataset.sales[:, dips] *= [0.5, 0.55, 0.4, 0.45]
    assert [failed(dataset, dip + 1) for dip in dips.tolist()] == [[]] * 4
    assert failed(replace(dataset, events=holidays.clear()), int(dips[0]) + 1) == ["last period loaded"]
    dataset.sales[:, -1] *= 0.5
    assert failed(dataset) == ["last period loaded"]


def test_lines_sent_twice_fail_even_where_sales_often_double():
    rng = np.random.default_rng(0)
    dataset = make_dataset(stores=30, sales=rng.poisson(20 * rng.lognormal(0, 0.7, 80), (60, 80)) * 1.0)
    assert failed(dataset) == []
    dataset.sales[:, -1] *= 2
    assert failed(dataset) == ["last period loaded"]
    dataset.sales[:, :-1] *= 2
    assert failed(dataset) == []


def test_one_small_line_that_sells_in_twos_passes_and_a_large_one_does_not():
    sales = np.random.default_rng(0).poisson(np.tile([2, 2000, 2000], 60)[:, None], (180, 40)) * 1.0
    dataset = make_dataset(stores=60, departments=3, sales=sales)
    sales[::3, -1] = 2
    assert failed(dataset) == []
    sales[1::3, -1] = 2000
    assert failed(dataset) == ["last period loaded"]


def test_a_slump_that_goes_on_passes_only_once_a_person_has_let_it():
    dataset = steady()
    dataset.sales[:, -2:] *= 0.3
    assert [data_checks(dataset, 60, GATE, accepted)[0].passed for accepted in (0, 59, 60)] == [
        False,
        True,
        False,
    ]


def test_a_first_christmas_day_with_few_rows_passes():
    dataset = steady("daily", (date(2020, 12, 25) - date(2019, 12, 31)).days)
    dataset.sales[2:, -1] = np.nan
    assert failed(dataset) == []


def test_the_noise_of_a_few_slow_series_is_not_taken_for_a_half_load():
    sales = np.random.default_rng(0).poisson(0.7, (2, 200)).astype(float)
    dataset = make_dataset(stores=1, sales=sales)
    assert [history for history in range(20, 200, 2) if failed(dataset, history)] == []


def test_series_that_have_all_changed_their_ids_fail():
    dataset = steady()
    dataset.sales[:10, -2:] = dataset.sales[10:, :-2] = np.nan
    assert "known series" in failed(dataset)


@pytest.mark.parametrize(("frequency", "last_fresh"), [("daily", 3), ("weekly", 6), ("monthly", 37)])
def test_data_is_stale_once_a_missing_period_is_due(frequency, last_fresh):
    dataset = steady(frequency)
    passed = [
        freshness(dataset, dataset.last_day + timedelta(last_fresh + more), GATE).passed for more in (0, 1)
    ]
    assert passed == [True, False]


@pytest.mark.parametrize(
    ("value", "published", "passed"),
    [(150, 100, True), (300, None, False), (40, 100, False), (40, None, True)],
)
def test_a_total_far_above_any_period_or_far_from_the_published_one_fails(value, published, passed):
    dataset = steady()
    dataset.sales[:, -1] *= 10
    rows = dataset.keys.lazy().with_columns(date=date(2021, 3, 1), model=pl.lit("naive"))
    previous = rows.with_columns(forecast=pl.lit(published)) if published else None
    assert total_check(dataset, 60, rows.with_columns(forecast=value), previous, GATE).passed is passed


def test_a_jump_passes_if_the_model_changed_or_the_sales_often_jump_as_far():
    erratic = make_dataset(stores=1, sales=np.random.default_rng(0).poisson(1, (2, 60)).astype(float))
    for dataset, model in ((erratic, "naive"), (steady(), "median")):
        rows = dataset.keys.lazy().with_columns(date=date(2021, 3, 1))
        now = rows.with_columns(model=pl.lit(model), forecast=0.0)
        assert total_check(
            dataset, 60, now, rows.with_columns(model=pl.lit("naive"), forecast=1.0), GATE
        ).passed


@pytest.mark.parametrize("name", ["walmart", "rossmann"])
def test_a_real_chains_christmas_trips_no_data_check_but_half_a_period_does(real_data, name):
    table = tomllib.loads((EXAMPLES / f"{name}.toml").read_text())["data"]
    dataset = load_dataset(DataConfig.model_validate(table, context={"folder": real_data / name}))
    days = dataset.periods.dates(np.arange(dataset.length)).tolist()
    # benchmarks/gate.py has every week.
    ends = [index + 1 for index, day in enumerate(days) if (day.month, day.day) > (12, 20) or index % 29 == 0]
    assert {days[history - 1]: found for history in ends if (found := failed(dataset, history))} == {}
    sales = dataset.sales.copy()
    sales[::2, -1] = np.nan
    assert failed(replace(dataset, sales=sales)) == ["last period loaded"]
