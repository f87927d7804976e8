import numpy as np

from storecast.panel.blanks import Blanks
from storecast.panel.dataset import Column
from tests.synthetic import make_dataset

N = np.nan


def filled(rows, history, width, length=None, usually=0, text=False):
    """The column comes with the sales, which have `length` periods and lack a row where it is blank."""
    values = np.float32(rows)
    dataset = make_dataset("daily", len(rows), 1, sales=1.0 + 0 * values[:, : length or history], known={})
    return Blanks(dataset, history, width).filled(Column(values, text), usually).values.tolist()


def test_the_price_of_a_missing_row_is_the_last_one_in_past_and_future_alike():
    assert filled([[N, 2, N, 3, N], [5, 5, 4, N, 6]], 3, 5, 5) == [[2, 2, 2, 3, 3], [5, 5, 4, 4, 6]]


def test_the_flag_of_a_missing_row_is_that_of_most_other_stores_that_day():
    assert filled([[0, 1, N], [1, 0, 1], [0, N, 1], [0, 0, 0]], 2, 3, 3)[::2] == [[0, 1, 1], [0, 0, 1]]


def test_a_flag_that_no_store_states_takes_its_usual_value_for_the_weekday():
    week = [1, 1, 1, 1, 1, 1, 0]
    for usually in (0, 1):
        assert filled([week * 2, week * 2], 14, 21, usually=usually)[0] == week * 3


def test_a_planned_number_or_level_stays_with_its_series_and_period():
    assert filled([[4, 5, 2], [4, 5, N]], 2, 4) == [[4, 5, 2, 5], [4, 5, 5, 5]]
    assert filled([[0, 0, 1, 2], [0, 1, 0, N]], 3, 5, text=True) == [[0, 0, 1, 2, 0], [0, 1, 0, 0, 0]]


def test_a_discount_ends_with_the_history():
    assert filled([[0, 0, 0.5], [0, 0.2, 0]], 3, 4)[0] == [0, 0, 0.5, 0]
