import numpy as np

from storecast.panel.cut import Status, cut
from tests.synthetic import make_dataset, make_window


def known_at_the_end(dataset, horizon):
    return cut(dataset, make_window(dataset, horizon, dataset.length))


def test_a_store_that_is_planned_open_revives_neither_an_ended_line_nor_one_out_of_season():
    dataset = make_dataset(length=156, open=np.ones((6, 162), np.float32))
    dataset.sales[0, -10:] = 0
    dataset.sales[1, ~np.isin(np.arange(156) % 52, range(20, 30))] = 0
    known = known_at_the_end(dataset, 6)
    assert known.status[:3].tolist() == [Status.QUIET, Status.MODELLED, Status.MODELLED]
    assert known.resting.all(axis=1).tolist() == [False, True, False, False, False, False]


def test_a_weekday_with_no_rows_rests_unless_the_plan_opens_it():
    is_open = np.full((6, 457), np.nan, np.float32)
    is_open[0, 450:] = 1
    dataset = make_dataset("daily", open=is_open)
    dataset.sales[:, 3::7] = np.nan
    assert known_at_the_end(dataset, 7).resting.sum(axis=1).tolist() == [0, 1, 1, 1, 1, 1]


def test_a_silence_is_no_end_where_the_chains_silences_are_stock_outs():
    dataset = make_dataset(stores=10)
    dataset.sales[0, -8:] = np.nan
    assert known_at_the_end(dataset, 6).status[0] == Status.QUIET
    for row in range(1, 20):
        dataset.sales[row, 20 + 4 * row : 30 + 4 * row] = np.nan
    assert known_at_the_end(dataset, 6).status[0] == Status.MODELLED
