import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import storecast
from storecast import InputError
from storecast.planning.orders.quantities import in_packs
from tests.chain import Chain
from tests.planning.chain import chain, day, rows, settings

POLICY = {"lead_days": 7, "review_days": 7, "service_level": 0.95}
TEA = {"store": 1, "item": "tea"}


def orders(*policy, stock=(), **more):
    more |= {"stock": rows(*stock)} if stock else {}
    return storecast.forecast_tables(chain(), **settings(policy=rows(*policy or [POLICY]), **more))["orders"]


def tea(table):
    return table.filter(**TEA).row(0, named=True)


def test_a_narrow_row_changes_only_what_it_gives_and_a_part_of_a_week_counts_in_part():
    plain = orders()
    table = orders(
        POLICY, {"item": "tea", "lead_days": 3}, {"state": "TX", "item": "milk", "service_level": 0.99}
    )
    assert "order" not in table.columns
    np.testing.assert_allclose(table["demand"] + table["safety_stock"], table["order_up_to"])
    assert tea(table)["demand"] == pytest.approx(tea(plain)["demand"] * 10 / 14, rel=0.02)
    raised = table["order_up_to"] > plain["order_up_to"]
    assert table.filter(raised)["store", "item"].rows() == [(3, "milk")]


def test_an_order_follows_an_override_and_a_line_that_has_ended_gets_none():
    table = orders(
        stock=[TEA | {"on_hand": 0}, {"store": 2, "item": "tea", "on_hand": 0}],
        overrides=[TEA | {"start": day(0), "end": day(13), "set": 5000}],
        lifecycle=[{"store": 2, "end": day(-1)}],
    )
    assert tea(table)["demand"] == pytest.approx(5000, rel=0.15)
    assert tea(table)["order"] > 5000
    assert table.filter(store=2, item="tea")["order_up_to", "order", "runs_out"].row(0) == (0, 0, None)


def test_stock_is_netted_and_the_day_that_it_runs_out_is_found():
    stock = [TEA | {"on_hand": 40, "on_order": 10}, {"store": 2, "item": "tea", "on_hand": 9000}]
    table = orders(POLICY | {"pack": 12}, stock=stock)
    row = tea(table)
    assert row["order"] % 12 == 0
    assert 0 <= row["order"] + 50 - row["order_up_to"] < 12
    assert row["runs_out"] == day(3)
    assert row["shortfall"] == pytest.approx(row["demand"] / 2 - 50, abs=3)
    assert table.filter(store=2, item="tea")["order", "runs_out", "shortfall"].row(0) == (0, None, 0)
    assert table.filter(item="milk")["order"].is_null().all()


def test_the_window_starts_after_the_as_of_date_even_inside_a_week():
    spike = [TEA | {"start": day(0), "end": day(6), "set": 70_000}]
    late = orders(overrides=spike, as_of=day(2))
    assert tea(late)["demand"] / tea(orders(overrides=spike))["demand"] == pytest.approx(4 / 7, rel=0.01)


@given(st.floats(-50, 500), st.sampled_from([0.1, 1, 6, 12]), st.integers(0, 40))
@example(0.5, 6, 20)
@example(0.3, 0.1, 0)
@example(0, 6, 20)
def test_an_order_is_the_fewest_packs_that_meet_the_need_and_the_minimum(need, pack, minimum):
    order = float(in_packs(np.array(need := round(need, 1)), np.array(pack), np.array(minimum)))
    assert order / pack == pytest.approx(round(order / pack))
    assert -1e-6 < order - max(need, minimum) < pack - 1e-6 if need > 0 else order == 0


@pytest.mark.parametrize(
    ("policy", "stock", "message"),
    [
        ([POLICY, TEA | {"lead_days": 22}], [], "29 days for store '1', item 'tea'.*horizon of 5 weeks"),
        ([POLICY | {"service_level": 95}], [], "service_level is not a share"),
        ([POLICY | {"service_level": "100%"}], [], "not between 0% and 100%"),
        ([POLICY | {"pack": 0}], [], "pack is not above 0"),
        ([POLICY | {"lead_days": -1}], [], "lead_days is negative"),
        ([POLICY | {"lead_days": 0, "review_days": 0}], [], "both 0 for 6 series"),
        ([POLICY | {"item": "tea"}, {"service_level": 0.9}], [], "no row gives lead_days for 3 series"),
        ([POLICY | {"item": "tee"}], [], "the nearest is 'tea'"),
        ([], [TEA | {"on_hand": 1}, TEA | {"on_hand": 2}], "listed more than once"),
        ([], [{"item": "tea", "on_hand": 1}], "store is blank"),
        ([], [{"store": 9, "item": "tea", "on_hand": 1}], "no series matches"),
    ],
)
def test_a_mistake_is_named(policy, stock, message):
    with pytest.raises(InputError, match=message):
        orders(*policy, stock=stock)


def test_untidy_files_by_hand_and_a_trial_of_one_store(tmp_path):
    shop = Chain.at(tmp_path, settings='[orders]\npolicy = "policy.csv"\nstock = "stock.csv"\n')
    (tmp_path / "policy.csv").write_text(
        "Dept;Lead Days;Review Days;Service Level;Notes\n\nFood ;7;7;97,5%;fresh\n"
    )
    (tmp_path / "stock.csv").write_text("store,dept,on hand\n1,food,-4\n2,food,30\n3,food,\n2,pets,5\n")
    said = shop.run("forecast")
    for note in ("no row for 4 series", "no dept 'pets'", "no on_hand for 6 series", "on_hand is negative"):
        assert note in said
    assert str(tmp_path) not in "".join(shop.manifest()["warnings"])
    table = shop.table("latest/orders")
    assert table["store", "on_hand"].rows() == [("001", 0), ("002", 30), ("003", None), ("004", None)]
    assert set(table["service_level"]) == {0.975}
    assert any(name.endswith("stock.csv") for name in shop.manifest()["inputs"])
    shop.run("forecast", "--stores", "002")
    assert pl.read_parquet(shop.out / "runs" / shop.runs()[-1] / "orders.parquet")["on_hand"].to_list() == [
        30
    ]
