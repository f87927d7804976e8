from datetime import date

import numpy as np
import polars as pl

from storecast.features.retail import holiday_periods, pay_day_columns, since, until
from storecast.panel.dataset import EVENT_SCHEMA
from tests.synthetic import make_dataset, make_panel


def test_a_holiday_counts_in_the_week_that_contains_it_and_only_in_its_region():
    events = pl.DataFrame(
        [("fair", date(2020, 1, 12), "north"), ("feast", date(2020, 2, 1), None)], EVENT_SCHEMA, orient="row"
    )
    regions = pl.Series(["north"] * 2 + ["south"] * 4)
    held = holiday_periods(make_panel(make_dataset(events=events, region=regions, easter=None)))
    assert np.flatnonzero(held[0]).tolist() == [1, 4]
    assert np.flatnonzero(held[5]).tolist() == [4]


def test_pay_day_moves_to_friday_when_a_month_ends_on_a_weekend():
    panel = make_panel(make_dataset("daily"))
    assert np.datetime64("2020-05-29") in panel.dates[pay_day_columns(panel)[-3] > 0]


def test_counters_count_to_the_nearest_other_occurrence_up_to_a_limit():
    happens = np.array([[0, 1, 0, 0, 0, 0, 1, 0]], bool)
    assert since(happens, 4).tolist() == [[4, 4, 1, 2, 3, 4, 4, 1]]
    assert until(happens, 4).tolist() == [[1, 4, 4, 3, 2, 1, 4, 4]]
