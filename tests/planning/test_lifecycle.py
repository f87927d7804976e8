import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import storecast
from storecast.errors import InputError
from storecast.planning.load import load_planned
from storecast.settings import parse_config
from tests.planning.chain import KEYS, chain, day, forecast, of, rows, settings

OPENING = {"store": 140, "start": day(7), "like": "store=2", "scale": "80%"}
SUCCESSOR = {"item": "chai", "start": day(14), "replaces": "item=tea"}
STEADY = chain().filter(deal=0)


def steady(sales=STEADY, **more):
    return forecast(sales, absent="unknown", **more)


def test_a_new_store_is_like_another_and_moves_no_other():
    more = {"models": ["auto"], "price": "price", "known": ["deal"]}
    promotion = [{"store": 140, "item": "tea", "start": day(21), "end": day(27), "discount": 0.25, "deal": 1}]
    table = forecast(lifecycle=[OPENING], promotions=promotion, **more)
    assert of(table, 140) == pytest.approx([0, 160, 160, 341], rel=0.12)
    assert of(table, 140, column="q90")[0] == 0
    assert of(table, 140, column="q90")[1] > 1.1 * of(table, 140)[1]
    plain = forecast(promotions=pl.DataFrame(promotion).clear(), **more)
    assert_frame_equal(table.filter(pl.col("store") != "140"), plain, rel_tol=1e-12)


def test_an_opening_a_successor_and_a_closing_all_hold_at_once():
    table = steady(lifecycle=[OPENING, SUCCESSOR, {"store": 3, "end": day(8)}])
    expected = {
        (1, "tea"): [100, 100, 0, 0],
        (1, "chai"): [0, 0, 100, 100],
        (140, "tea"): [0, 160, 0, 0],
        (140, "chai"): [0, 0, 160, 160],
        (3, "tea"): [300, 600 / 7, 0, 0],
        (3, "chai"): [0, 0, 0, 0],
    }
    for series, units in expected.items():
        assert of(table, *series) == pytest.approx(units, rel=0.05), series


@pytest.mark.parametrize(("weeks", "low", "high"), [(1, 220, 300), (30, 380, 410)])
def test_own_sales_come_to_outweigh_the_loan(weeks, low, high):
    own = STEADY.filter(pl.col("week") > day(-7 * weeks), store=2)
    sales = pl.concat([STEADY, own.with_columns(pl.col("store") + 138, pl.col("units") * 2)])
    table = steady(sales, lifecycle=[{"store": 140, "start": day(-7 * weeks), "like": "2"}])
    assert low < of(table, 140)[0] < high


def test_a_successor_keeps_the_history_of_a_line_that_ended_long_ago():
    renamed = (pl.col("item") == "tea") & (pl.col("week") > day(-140))
    sales = chain().with_columns(item=pl.when(renamed).then(pl.lit("chai")).otherwise("item"))
    row = SUCCESSOR | {"start": day(-140)}
    table = forecast(sales, absent="zero", models=["seasonal_naive"], lifecycle=[row])
    assert of(table, 1, "chai") == pytest.approx(of(forecast(models=["seasonal_naive"]), 1), rel=0.2)
    assert not of(table, 1).any()


@pytest.mark.parametrize("weeks", [12, 60])
def test_a_start_brings_back_a_series_that_has_gone_quiet(weeks):
    silent = (pl.col("item") == "tea") & (pl.col("store") == 1) & (pl.col("week") > day(-7 * weeks))
    sales = STEADY.with_columns(units=pl.when(silent).then(0).otherwise("units"))
    assert not of(steady(sales), 1).any()
    table = steady(sales, lifecycle=[{"store": 1, "item": "tea", "start": day(7)}])
    assert of(table, 1) == pytest.approx([0, 100, 100, 100], rel=0.05)


def test_a_store_closes_and_reopens_and_old_rows_do_no_harm():
    old = [{"store": 1, "start": day(-800), "end": day(-700)}, {"store": 77, "end": day(-900)}]
    table = steady(lifecycle=[*old, {"store": 1, "end": day(6)}, {"store": 1, "start": day(21)}])
    assert of(table, 1) == pytest.approx([100, 0, 0, 100], rel=0.05)


def test_a_new_store_takes_the_attributes_that_its_row_gives():
    table = steady(lifecycle=[OPENING | {"state": "TX"}], overrides=[{"state": "TX", "change": "-100%"}])
    assert set(table.filter(pl.col("reason").is_not_null())["store"]) == {"140", "3"}


def test_a_fold_sees_no_later_sale_and_no_later_end():
    def backtest(sales, *more):
        plan = [OPENING | {"start": day(-28)}, *more]
        return storecast.backtest(sales, **settings(count=1, lifecycle=plan))["forecasts"].drop("actual")

    own = chain().filter(pl.col("week") > day(-28), store=1).with_columns(pl.col("store") + 139)
    sales = pl.concat([chain(), own])
    later = sales.with_columns(pl.col("units") * pl.when(pl.col("week") > day(-28)).then(3).otherwise(1))
    table = backtest(sales)
    assert of(table, 140) == pytest.approx(np.full(4, 160), rel=0.1)
    assert table.equals(backtest(later, {"store": 3, "end": day(-20)}))


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ([OPENING | {"like": "store=22"}], "matches no series in row 1 .* nearest is '2'"),
        ([OPENING | {"like": "state=CA"}], "not understood"),
        ([OPENING | {"like": "item=tea"}], "leaves blank"),
        ([OPENING | {"like": "store=140"}], "like itself"),
        ([OPENING | {"scale": 80}], "scale is not a share"),
        ([OPENING | {"like": None, "scale": None}], "no series matches"),
        ([OPENING, OPENING | {"like": "store=1"}], "disagree"),
        ([SUCCESSOR | {"start": None}], "replaces has no start"),
        ([{"end": day(3)}], "no series is named"),
    ],
)
def test_a_bad_row_is_shown(plan, message):
    with pytest.raises(InputError, match=message):
        forecast(lifecycle=plan)


def test_a_replaced_item_returns_by_its_own_start_but_not_by_a_new_stores():
    plan = [SUCCESSOR | {"start": day(0)}, OPENING, {"store": 1, "item": "tea", "start": day(14)}]
    table = steady(lifecycle=plan)
    assert of(table, 1) == pytest.approx([0, 0, 100, 100], rel=0.05)
    assert not of(table, 140).any()
    assert of(table, 140, "chai") == pytest.approx([0, 160, 160, 160], rel=0.05)


def test_a_series_that_sells_after_its_end_is_named():
    config = parse_config(
        {
            "data": {"sales": "sales", "keys": KEYS, "date": "week", "target": "units"},
            "forecast": {"horizon": 1},
            "plan": {"lifecycle": "ends"},
        }
    )
    dataset = load_planned(config, {"sales": chain(), "ends": rows({"store": 1, "end": day(-30)})})
    assert "2 series were not on sale" in dataset.notes[-1]


def test_a_future_file_that_lists_promotions_still_counts_as_one_beside_an_opening():
    offer = rows({"store": 1, "item": "tea", "week": day(13), "deal": 1})
    table = forecast(known=["deal"], future=offer, lifecycle=[OPENING])
    assert len(table) == 8 * 4
