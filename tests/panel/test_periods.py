from datetime import date

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from storecast.panel.periods import FREQUENCIES, LAST_DAY, Periods


@given(st.sampled_from(FREQUENCIES), st.dates(date(1990, 1, 1), date(2050, 1, 1)))
def test_every_day_lies_within_the_period_that_contains_it(frequency, day):
    periods = Periods(frequency, date(2020, 1, 1))
    index = periods.containing(day)
    assert periods.starts(index) <= np.datetime64(day) <= periods.ends(index)
    assert periods.last_day(periods.ended_by(day)) <= day < periods.last_day(periods.ended_by(day) + 1)


def test_months_dated_on_their_last_day_stay_so_through_a_leap_year():
    dates = Periods("monthly", date(2024, 1, 1), LAST_DAY).dates(np.arange(3))
    assert dates.tolist() == [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 31)]
