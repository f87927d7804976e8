from datetime import date

import numpy as np
import pytest

from storecast.features.last_year import earlier_years, like_periods
from storecast.panel.periods import Periods

WEEKS = Periods("weekly", date(2010, 1, 2), label=6)


def test_a_day_is_matched_by_its_date_across_a_leap_day():
    days = Periods("daily", date(2023, 1, 1))
    like = like_periods(days, 800, years=1)[days.containing(date(2024, 12, 24))]
    assert days.dates(int(like)) == np.datetime64("2023-12-24")


def test_christmas_shifts_a_day_of_its_week_into_the_next():
    sales = np.zeros((1, 110))
    sales[0, WEEKS.containing(date(2010, 12, 24))] = 700
    eve = WEEKS.containing(date(2011, 12, 24))
    assert earlier_years(sales, WEEKS, decay=1)[0, eve - 1 : eve + 1] == pytest.approx([600, 100])


def test_weeks_keep_their_place_in_the_year_past_a_53_week_year():
    like = like_periods(WEEKS, 400, years=7)[399]
    assert 399 - like == pytest.approx(7 * 365.25 / 7, abs=0.2)
