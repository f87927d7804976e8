from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from storecast.report.forecast.changes import movers
from storecast.report.forecast.overview import Overview
from storecast.report.views import CHAIN, Sums, Views
from tests.report.samples import held
from tests.synthetic import forecast_tables, make_config, make_dataset

CONFIG = make_config(["seasonal_naive"])


@pytest.fixture
def overview(tmp_path):
    dataset = make_dataset()
    return Overview(CONFIG, dataset, held(forecast_tables(dataset, CONFIG, tmp_path)))


@pytest.mark.parametrize("parts", [1, 2, 6])
def test_sums_in_parts_equal_plain_sums_and_are_unknown_where_all_series_are(parts):
    dataset = make_dataset()
    dataset.sales[:2, 9] = np.nan
    sums = Sums(Views(dataset.hierarchy), dataset.length)
    for rows in np.array_split(np.arange(6), parts):
        sums.add(rows, dataset.sales[rows])
    np.testing.assert_allclose(sums[CHAIN], np.nansum(dataset.sales, axis=0))
    np.testing.assert_allclose(sums[1:4], dataset.sales.reshape(3, 2, -1).sum(axis=1))


def test_a_store_takes_its_range_from_the_totals_table(overview):
    expected = overview.run["totals"].filter(level="store", key="s001")["forecast", "q10", "q90"]
    assert overview.views.keys.row(2) == ("s001", None)
    np.testing.assert_allclose(overview.totals_ahead[:, 2], expected.to_numpy().T)


def test_series_with_no_forecast_are_left_out_of_the_history_too(overview):
    forecasts = overview.run["forecasts"].filter(pl.col("store") != "s000")
    fewer = replace(overview, run=held({"forecasts": forecasts}))
    np.testing.assert_allclose(
        fewer.lines(np.array([CHAIN]))["observed"][0], overview.dataset.sales[2:].sum(axis=0)
    )


def test_a_store_that_sent_no_data_last_year_is_not_growth(overview):
    overview.dataset.sales[:2, 70:90] = np.nan
    assert overview.against_last_year.growth[CHAIN] == pytest.approx(0)
    assert overview.growth_in_all > 0.2


def test_movers_are_ranked_by_amount_over_the_dates_that_both_forecasts_have(overview):
    forecasts = overview.run["forecasts"]
    steps = np.repeat([0, 1, -30, 20, 0, 0], 6)
    previous = forecasts.with_columns(pl.col("forecast") - steps).filter(
        pl.col("date") < pl.col("date").max()
    )
    rows = movers(replace(overview, previous_table=previous)).rows
    assert [row[:2] for row in rows] == [
        ("store s001 · dept d00", "-150"),
        ("store s001 · dept d01", "+100"),
        ("store s000 · dept d01", "+5"),
    ]


def test_a_forecast_for_other_dates_gives_nothing_to_compare(overview):
    earlier = overview.run["forecasts"].with_columns(pl.col("date").dt.offset_by("-10w"))
    assert movers(replace(overview, previous_table=earlier)) is None


def test_the_last_forecast_of_a_total_is_drawn_only_where_it_covered_the_same_series(overview):
    forecasts = overview.run["forecasts"]
    previous = forecasts.with_columns(pl.col("forecast") + 1).filter(pl.col("store") != "s000")
    lines = replace(overview, previous_table=previous).lines(np.arange(3))["previous"]
    assert np.isnan(lines[:2]).all()
    np.testing.assert_allclose(lines[2], overview.totals_ahead[0, 2] + 2)
