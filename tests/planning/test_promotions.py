import numpy as np
import polars as pl
import pytest

from storecast.errors import InputError
from storecast.planning.load import load_planned, with_promotions
from storecast.settings import parse_config
from tests.planning.chain import HORIZON, KEYS, WEEKS, chain, day, forecast, of, rows

PRICED = {"price": "price", "known": ["deal"]}
ROW = {"store": 2, "item": "tea", "start": day(0), "end": day(13), "discount": "25%", "deal": 1}


def planned(*given, sales=None, frames=None, **data):
    data = {"sales": "sales", "keys": KEYS, "date": "week", "target": "units"} | PRICED | data
    config = parse_config({"data": data, "forecast": {"horizon": HORIZON}})
    frames = {"sales": chain() if sales is None else sales, "plan": rows(*given)} | (frames or {})
    return with_promotions(load_planned(config, frames), config, "plan" if given else None, frames)


def ahead(dataset, name, series=3):
    """Series 3 is tea in store 2."""
    return dataset.known[name].values[series, WEEKS : WEEKS + HORIZON].tolist()


def test_one_row_is_the_grid_that_it_stands_for_and_moves_no_other_store():
    on = (pl.col("store") == 2) & (pl.col("item") == "tea") & (pl.col("week") <= day(13))
    weeks = pl.DataFrame({"week": [day(6 + 7 * n) for n in range(HORIZON)]})
    grid = chain().group_by(KEYS).agg(pl.col("price").max()).join(weeks, how="cross")
    grid = grid.with_columns(price=pl.col("price") * pl.when(on).then(0.75).otherwise(1), deal=on.cast(int))
    short, full, none = (
        forecast(models=["auto"], quantiles=[], **PRICED, **plan)
        for plan in ({"promotions": [ROW]}, {"future": grid}, {"promotions": rows(ROW).clear()})
    )
    assert short.equals(full)
    assert of(short, 2) == pytest.approx([427, 427, 200, 200], rel=0.1)
    assert short.filter(pl.col("store") != "2").equals(none.filter(pl.col("store") != "2"))


def test_a_part_of_a_week_counts_in_part_and_the_narrower_row_wins():
    wide = {"item": "tea", "start": day(0), "end": day(20), "price": 1.8}
    dataset = planned(wide, ROW | {"end": day(8)})
    assert ahead(dataset, "price") == pytest.approx([1.5, (2 * 1.5 + 5 * 1.8) / 7, 1.8, 2])
    assert ahead(dataset, "deal") == pytest.approx([1, 2 / 7, 0, 0])
    assert ahead(dataset, "price", 1) == pytest.approx([1.8, 1.8, 1.8, 2])


def test_with_no_file_flags_are_off_and_prices_regular():
    assert [ahead(planned(), name) for name in ("price", "deal")] == [[2] * 4, [0] * 4]


def test_the_price_of_a_past_row_is_not_taken_for_the_regular_one():
    cut = pl.when(pl.col("week") == day(-1)).then(0.5).otherwise(1)
    sales = chain().with_columns(pl.col("price") * cut)
    old = [
        {"start": day(-7), "end": day(-1), "discount": 0.5},
        {"store": 99, "end": day(-900), "discount": 0.1},
    ]
    assert ahead(planned(*old, sales=sales, known=[]), "price") == [2] * 4


def test_a_price_list_gives_the_regular_price():
    prices = pl.DataFrame({"item": ["tea", "milk"], "price": [2.4, 1.0]})
    dataset = planned(ROW, frames={"list": prices}, tables=[{"path": "list"}])
    assert ahead(dataset, "price") == pytest.approx([1.8, 1.8, 2.4, 2.4])


def test_a_text_column_is_planned_by_its_words():
    sales = chain().with_columns(display=pl.when(deal=1).then(pl.lit("End cap")).otherwise(pl.lit("shelf")))
    dataset = planned(ROW | {"display": "end cap"}, sales=sales, known=["deal", "display"])
    words = [dataset.known["display"].levels[int(code)] for code in ahead(dataset, "display")]
    assert words == ["End cap", "End cap", "shelf", "shelf"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"discount": None, "price": 0}, "price is not above 0 in row 1"),
        ({"discount": None, "price": 200}, r"far from any before in row 1 \(store '2'.*It would be 200"),
        ({"discount": 25}, "discount is not a share"),
        ({"discount": "100%"}, "100% or more"),
        ({"price": 1.5}, "both a price and a discount"),
        ({"deal": 25}, "deal is not from 0 to 1"),
        ({"discount": None, "deal": None}, "nothing is planned"),
    ],
)
def test_a_bad_row_is_shown(change, message):
    with pytest.raises(InputError, match=message):
        planned(ROW | change)


def test_a_discount_needs_a_price():
    with pytest.raises(InputError, match=r"no price to take the discount off.*\[data\] price"):
        planned(ROW, price=None)


def test_one_stores_promotion_moves_no_short_series_of_another():
    young = (pl.col("store") == 3) & (pl.col("week") < day(-14))
    with_row, without = (
        forecast(chain().filter(~young), models=["linear"], quantiles=[], promotions=plan, **PRICED)
        for plan in (rows(ROW), rows(ROW).clear())
    )
    assert of(with_row, 2)[0] > 1.3 * of(without, 2)[0]
    assert of(with_row, 3).tolist() == of(without, 3).tolist()
    assert of(with_row, 3) == pytest.approx([300] * 4, rel=0.3)


def test_a_higher_price_sells_no_more_although_prices_rose_with_demand():
    busy = pl.Series(np.random.default_rng(1).random(WEEKS) < 0.3).gather(np.arange(6 * WEEKS) % WEEKS) & (
        pl.col("week") < day(-14)
    )
    sales = chain().with_columns(
        price=2 * pl.when(busy).then(1.2).otherwise(1),
        units=100 * pl.col("store") * pl.when(busy).then(1.6).otherwise(1),
    )
    usual, dearer = (
        forecast(
            sales, models=["auto"], quantiles=[], price="price", promotions=[{"end": day(13), "price": price}]
        )
        for price in (2.0, 2.4)
    )
    assert (dearer["forecast"] <= usual["forecast"] + 1e-6).all()
