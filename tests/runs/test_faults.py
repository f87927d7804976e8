"""Faulty deliveries, each after a good forecast was published, from the files to the exit status."""

import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest

from storecast.panel.periods import Periods
from tests.chain import Chain

CONFIG = """[data]
sales = "sales.csv"
keys = ["store", "dept"]
date = "day"
target = "sales"
known = ["price"]
future = "future.csv"
future_rows = "listed"
absent = "zero"
sum_to = "{}"
[forecast]
horizon = 8
models = ["median"]
quantiles = []
[report]
enabled = false
"""
STORE, SALES, LAST = pl.col("store"), pl.col("sales"), pl.col("last")


def times(column, factor, where):
    return lambda table: table.with_columns(pl.col(column) * pl.when(where).then(factor).otherwise(1))


def renamed(table):
    return table.with_columns(store=pl.when(STORE <= 2).then(STORE + 100).otherwise(STORE))


def third_gone(table):
    return table.filter(STORE > 3)


def same(table):
    return table


FAULTS = {
    "a third of the stores gone": (third_gone, third_gone, "same history"),
    "one store x10": (times("sales", 10, LAST & (STORE == 3)), same, "last period loaded"),
    "one store x100": (times("sales", 100, LAST & (STORE == 3)), same, "last period loaded"),
    "one store / 100": (times("sales", 0.01, LAST & (STORE == 3)), same, "last period loaded"),
    "doubled": (times("sales", 2.01, LAST), same, "last period loaded"),
    "sent twice": (lambda table: pl.concat([table, table.filter(LAST)]), same, "last period loaded"),
    "a department missing": (lambda t: t.filter(~LAST | (pl.col("dept") != 2)), same, "last period loaded"),
    "cut short": (lambda table: table.filter(pl.col("recent")), same, "same history"),
    "one store cut short": (lambda t: t.filter(pl.col("recent") | (STORE != 3)), same, "same history"),
    "one store restated": (times("sales", 1.5, STORE == 3), same, "same history"),
    "renamed": (renamed, renamed, "same history"),
    "a price x100": (same, times("price", 100, pl.int_range(pl.len()) == 7), "planned values"),
    "a price / 100": (same, times("price", 0.01, pl.int_range(pl.len()) == 7), "planned values"),
    "11 rows": (same, lambda table: table.head(11), "forecast rows"),
    "one date": (same, lambda table: table.filter(pl.col("day") == pl.col("day").min()), "forecast rows"),
}


def deliver(chain, frequency, weeks_on, sales=same, future=same):
    periods, rng = Periods(frequency, date(2021, 3, 1)), np.random.default_rng(0)
    length = {"daily": 140, "weekly": 60, "monthly": 30}[frequency] + weeks_on * periods.week
    index = pl.DataFrame({"index": np.arange(length + 8), "day": periods.dates(np.arange(length + 8))})
    series = pl.DataFrame({"store": np.repeat(np.arange(1, 11), 6), "dept": np.tile(np.arange(6), 10)})
    table, at = index.join(series, how="cross", maintain_order="left_right"), pl.col("index")
    table = table.with_columns(
        sales=((50 + 10 * STORE) * pl.Series(rng.lognormal(0, 0.15, len(table)))).round(2),
        price=2 + at % 3 / 10 + pl.col("dept"),
        last=at >= length - periods.week,
        recent=at >= length - 6 * periods.week,
    )
    chain.deliver(sales(table.filter(at < length)).select("store", "dept", "day", "sales", "price"))
    future(table.filter(at >= length)).select("store", "dept", "day", "price").write_csv(
        chain.folder / "future.csv"
    )


@pytest.fixture(scope="module", params=["daily", "weekly", "monthly"])
def published(request, tmp_path_factory):
    chain = Chain(tmp_path_factory.mktemp(request.param))
    chain.config.write_text(CONFIG.format(request.param))
    deliver(chain, request.param, 0)
    chain.run("forecast")
    return chain, request.param


@pytest.fixture
def chain(published, tmp_path):
    return Chain(shutil.copytree(published[0].folder, tmp_path / "chain", symlinks=True))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_delivery_is_refused(published, chain, fault):
    before, (sales, future, check) = chain.target(), FAULTS[fault]
    deliver(chain, published[1], 1, sales, future)
    chain.run("forecast", status=1)
    assert chain.target() == before
    assert check in chain.manifest(f"runs/{chain.runs()[-1]}")["failed_checks"]


@pytest.mark.parametrize(
    "change",
    [
        same,
        lambda t: t.filter(pl.col("index") > 1),
        lambda t: t.filter(~LAST | (STORE != 3)),
        times("sales", 1.03, ~LAST),
    ],
    ids=["as it should", "as a rolling window", "with one feed late", "with small corrections"],
)
def test_an_ordinary_delivery_is_published(published, chain, change):
    deliver(chain, published[1], 1, change)
    chain.run("forecast")
    assert chain.target() == chain.runs()[1]
