from datetime import date

import numpy as np

from storecast.data.blanks import fill_known
from storecast.data.dataset import Column
from storecast.data.periods import Periods

DAYS, N = Periods("daily", date(2024, 1, 1)), np.nan


def filled(rows, history, width):
    return fill_known(Column(np.float32(rows)), DAYS, history, width).values.tolist()


def test_a_blank_price_is_the_last_one_in_past_and_future_alike():
    assert filled([[N, 2, N, 3, N], [5, 5, 4, N, 6]], 3, 6) == [[2, 2, 2, 3, 3, 3], [5, 5, 4, 4, 6, 6]]


def test_a_blank_flag_takes_the_majority_of_the_other_stores_that_day():
    assert filled([[0, 1, N], [1, 0, 1], [0, N, 1], [0, 0, 0]], 2, 3)[::2] == [[0, 1, 1], [0, 0, 1]]


def test_a_flag_that_no_store_states_takes_its_usual_value_for_the_weekday():
    week = [1, 1, 1, 1, 1, 1, 0]
    assert filled([week * 2, week * 2], 14, 21)[0] == week * 3
