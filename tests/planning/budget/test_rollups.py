from datetime import date

import numpy as np
import polars as pl
import pytest

import storecast
from storecast import InputError
from tests.planning.chain import HORIZON, WEEKS, chain, day, rows, settings


def tables(sales=None, **more):
    return storecast.forecast_tables(chain() if sales is None else sales, **settings(**more))


def fiscal(*periods):
    return rows(*({"name": name, "start": start, "end": end} for name, start, end in periods))


def test_every_level_adds_up_to_the_forecast_and_a_week_is_split_between_its_months():
    made = tables(by=[["state"], ["state", "item"], ["item", "state"]])
    rollups, weeks = (
        made["rollups"],
        made["forecasts"].group_by("week").agg(pl.sum("forecast")).sort("week")["forecast"],
    )
    assert rollups.filter(level="chain")["period", "first_date", "last_date", "partial"].rows() == [
        ("2024-02", date(2024, 2, 12), date(2024, 2, 29), True),
        ("2024-03", date(2024, 3, 1), date(2024, 3, 10), True),
    ]
    assert rollups["level"].unique(maintain_order=True).to_list() == ["chain", "state", "state, item"]
    assert rollups.filter(level="state")["item"].is_null().all()
    months = [weeks[:2].sum() + weeks[2] * 4 / 7, weeks[2] * 3 / 7 + weeks[3]]
    for level in rollups.partition_by("level"):
        np.testing.assert_allclose(
            level.group_by("period").agg(pl.sum("forecast")).sort("period")["forecast"], months
        )
    assert (rollups["q10"] < rollups["q90"]).all()


def test_revenue_takes_the_planned_price_and_all_follows_an_override():
    promotions = [{"item": "tea", "start": day(0), "end": day(6), "discount": "25%"}]
    overrides = [{"store": 3, "item": "tea", "start": day(0), "end": day(27), "set": 4000}]
    made = tables(
        price="price", promotions=promotions, overrides=overrides, by=[["state", "item"]], calendar="year"
    )
    row = made["rollups"].filter(state="TX", item="tea").row(0, named=True)
    assert (row["forecast"], row["revenue"]) == pytest.approx((4000, 1000 * 1.5 + 3000 * 2))
    assert row["q10"] < 4000 < row["q90"]
    then = chain().filter(store=3, item="tea")[WEEKS - 52 :][:HORIZON]
    assert row["last_year"] == pytest.approx(then["units"].sum())
    assert row["last_year_revenue"] == pytest.approx(then["units"].dot(then["price"]))


def test_last_year_is_blank_where_the_history_does_not_cover_the_period():
    rollups = tables(chain().filter(pl.col("week") > day(-7 * 51)))["rollups"].filter(level="chain")
    assert rollups["last_year"].is_null().to_list() == [True, False]


def test_fiscal_periods_say_when_they_are_partial_and_days_outside_them_are_kept():
    calendar = fiscal(("P2", day(7), day(13)), ("P1", day(-21), day(6)), ("P0", day(-49), day(-22)))
    made = tables(calendar=calendar, by=[])
    assert made["rollups"]["period", "first_date", "last_date", "partial"].rows() == [
        ("P1", day(0), day(6), True),
        ("P2", day(7), day(13), False),
        ("Outside the calendar", day(14), day(27), False),
    ]
    assert made["rollups"]["forecast"].sum() == pytest.approx(made["forecasts"]["forecast"].sum())


def test_a_blank_attribute_is_not_taken_for_a_total():
    sales = chain().with_columns(pl.col("state").replace("TX", None))
    rollups = tables(sales, calendar="quarter")["rollups"]
    assert rollups.filter(level="state")["state", "period"].rows() == [
        ("(blank)", "2024-Q1"),
        ("CA", "2024-Q1"),
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"by": [["staet"]]}, "'staet' is no key or attribute. Did you mean 'state'"),
        ({"calendar": "monthly"}, "calendar is week, month, quarter, year, or a file"),
        ({"calendar": fiscal(("P1", day(0), day(7)), ("P2", day(7), day(27)))}, "'P1'.*'P2'.*overlap"),
        ({"calendar": fiscal(("P1", day(0), day(6)), ("P2", day(7), None))}, "end is blank.*'P2'"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(InputError, match=message):
        tables(**given)
