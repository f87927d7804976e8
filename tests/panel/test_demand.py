import numpy as np
import pytest

from storecast.panel.demand import actuals, demand
from tests.files import days, load, refusal, text
from tests.synthetic import make_dataset


def test_absent_rows_are_zero_only_after_a_series_has_begun():
    dataset = make_dataset(absent="zero")
    dataset.sales[0, [0, 1, 50]] = np.nan
    sales = actuals(dataset, dataset.length)
    assert np.isnan(sales[0, :2]).all()
    assert sales[0, 50] == 0


def test_a_store_whose_feed_is_missing_is_unknown_even_if_absent_means_zero():
    dataset = make_dataset(absent="zero")
    dataset.sales[:2, -1] = np.nan
    assert np.isnan(actuals(dataset, dataset.length)[:2, -1]).all()


def test_a_product_that_stops_is_zero_where_steady_sellers_often_lapse():
    dataset = make_dataset(stores=30, departments=1, absent="zero")
    dataset.sales[0, -1] = np.nan
    assert np.isnan(actuals(dataset, dataset.length)[0, -1])
    dataset.sales[1:][np.random.default_rng(0).random((29, 130)) < 0.05] = np.nan
    assert actuals(dataset, dataset.length)[0, -1] == 0


def test_stock_outs_are_unknown_and_closed_days_are_scored_but_not_learned():
    unknown, is_open = np.zeros((6, 130), bool), np.ones((6, 130), np.float32)
    unknown[0, 5], is_open[1, 6] = True, 0
    dataset = make_dataset(unknown=unknown, open=is_open)
    dataset.sales[0, 5] = dataset.sales[1, 6] = 0
    assert np.argwhere(np.isnan(actuals(dataset, 130))).tolist() == [[0, 5]]
    assert np.argwhere(np.isnan(demand(dataset, 130))).tolist() == [[0, 5], [1, 6]]


def test_an_open_day_on_which_a_busy_store_sold_nothing_counts_as_closed():
    dataset = make_dataset("daily", open=np.ones((6, 450), np.float32))
    dataset.sales[:2, 100] = dataset.sales[2, 200] = 0
    assert np.argwhere(np.isnan(demand(dataset, 450))).tolist() == [[0, 100], [1, 100]]


@pytest.mark.parametrize(
    ("key", "data", "last"),
    [
        ("sku", {}, 0),
        ("id", {}, 0),
        ("shop", {}, np.nan),
        ("id", {"store": "id"}, np.nan),
        ("shop", {"store": False}, 0),
    ],
)
def test_a_line_that_ends_sold_nothing_and_only_a_store_has_a_feed(tmp_path, key, data, last):
    rows = [f"{name},{day},5" for name in "abc" for day in days("2024-01-05", 30, 7)][:-2]
    dataset = load(tmp_path, text(rows, f"{key},date,sales"), keys=[key], absent="zero", **data)
    np.testing.assert_equal(actuals(dataset, 30)[2, -2:], [last, last])


@pytest.mark.parametrize(
    ("keys", "store"), [(["item", "shop"], "shop"), (["kiosk", "line"], "kiosk"), (["category", "sku"], None)]
)
def test_the_store_among_several_keys(tmp_path, keys, store):
    content = text([f"a,b,{day},5" for day in days("2024-01-05", 3)], ",".join([*keys, "date,sales"]))
    assert load(tmp_path, content, keys=keys).hierarchy.store == store
    assert "store names 'x'" in refusal(tmp_path, keys=keys, store="x")
