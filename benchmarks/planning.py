"""What the planner's files are worth on public data: `python -m benchmarks.planning [NAME...]`."""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import storecast
from benchmarks.datasets import CONTESTS
from benchmarks.measure import DATA

QUICK = {"quantiles": [], "workers": 1, "absent": "unknown"}
JUICE = QUICK | {
    "keys": ["store", "brand"],
    "date": "date",
    "target": "units",
    "price": "price",
    "known": ["deal", "feat"],
    "week_label": "start",
    "country": "US",
    "horizon": 8,
}
ROSSMANN = QUICK | {
    "keys": ["Store"],
    "date": "Date",
    "target": "Sales",
    "known": ["Promo", "StateHoliday", "SchoolHoliday"],
    "open": "Open",
    "country": "DE",
}


def wape(forecasts: pl.DataFrame, actual: pl.DataFrame, on: list[str], target: str) -> str:
    both = forecasts.join(actual.cast(forecasts[on].schema), on=on)
    return f"{(both['forecast'] - both[target]).abs().sum() / both[target].sum():.3f}"


def juice() -> pl.DataFrame:
    sales = pl.read_parquet(DATA / "dominicks_oj/sales.parquet").cast({"brand": pl.String})
    return sales["store", "brand", "date", "units", "price", "deal", "feat"]


def like() -> None:
    """Ten stores of a hundred lose their history. Each is said to be like the one nearest in mean sales."""
    sales = pl.read_csv(
        DATA / "rossmann/train.csv.gz", try_parse_dates=True, schema_overrides={"StateHoliday": pl.String}
    )
    stores = np.random.default_rng(0).choice(sales["Store"].unique().sort(), 100, replace=False)
    sales, start = sales.filter(pl.col("Store").is_in(stores.tolist())), date(2015, 6, 14)
    past, ahead = sales.filter(pl.col("Date") < start), sales.filter(pl.col("Date") >= start)
    hidden = pl.col("Store").is_in(stores[:10].tolist())
    size = past.filter(Open=1).group_by("Store").agg(pl.col("Sales").mean()).sort("Sales")
    others = size.filter(~hidden).rename({"Store": "like"})
    rows = (
        size.filter(hidden)
        .join_asof(others, on="Sales", strategy="nearest")
        .select("Store", "like", start=start)
    )
    for name, plan in (("no file", {}), ("like", {"lifecycle": rows})):
        table = storecast.forecast(past.filter(~hidden), future=ahead.drop("Sales"), **ROSSMANN, **plan)
        print("Rossmann,", name, wape(table, ahead.filter(hidden), ["Store", "Date"], "Sales"))


def replaces() -> None:
    """Three brands take new names, 8 weeks before the end of the data or 2 weeks before that."""
    sales = juice()
    cut = sales["date"].unique().sort()[-8]
    old = sales["brand"].unique().sort()[::4]
    for weeks in (0, 2):
        start = cut - timedelta(weeks=weeks)
        new = pl.col("brand").is_in(old.implode()) & (pl.col("date") >= start)
        renamed = sales.with_columns(brand=pl.when(new).then("new " + pl.col("brand")).otherwise("brand"))
        past, ahead = renamed.filter(pl.col("date") < cut), renamed.filter(pl.col("date") >= cut)
        rows = pl.DataFrame({"brand": "new " + old, "start": start, "replaces": "brand=" + old})
        for name, plan in (("no file", {}), ("replaces", {"lifecycle": rows})):
            table = storecast.forecast(
                past, future=ahead.drop("units"), future_rows="listed", **JUICE, **plan
            )
            actual = ahead.filter(pl.col("brand").str.starts_with("new "))
            print(
                f"Dominick's, {weeks} weeks of its own, {name}",
                wape(table, actual, ["store", "brand", "date"], "units"),
            )


def promotion() -> None:
    """One row against its grid, one store's plan against none, and a price rise."""
    sales = juice().sort("date")
    days = [sales["date"][-1] + timedelta(weeks=week) for week in range(1, 9)]
    brand, store = sales["brand"].sort()[-1], sales["store"].min()
    row = pl.DataFrame(
        {"brand": brand, "start": days[1], "end": days[3] - timedelta(1), "discount": "25%", "deal": 1}
    )
    last_year = sales.filter(pl.col("date") >= days[0] - timedelta(weeks=52))
    signs = pl.col("deal") + (pl.col("feat") > 0)
    regular = last_year.group_by("store", "brand").agg(pl.col("price").filter(signs == signs.min()).last())
    on = (pl.col("brand") == brand) & pl.col("date").is_in(days[1:3])
    grid = regular.join(pl.DataFrame({"date": days}), how="cross").with_columns(
        price=pl.col("price") * pl.when(on).then(0.75).otherwise(1), deal=on.cast(int), feat=0
    )
    plain = grid.drop("price").join(regular, on=["store", "brand"]).with_columns(deal=0)
    dearer = plain.with_columns(pl.col("price") * pl.when(on).then(1.2).otherwise(1))
    with tempfile.TemporaryDirectory() as work:
        short, full, none, local, raised = (
            storecast.forecast(sales, work=work, **JUICE, **plan)
            for plan in (
                {"promotions": row},
                {"future": grid},
                {"promotions": row.clear()},
                {"promotions": row.with_columns(store=store)},
                {"future": dearer},
            )
        )
    print("One row against the grid, largest difference:", (short["forecast"] - full["forecast"]).abs().max())
    weekly = [
        each.filter(brand=brand).group_by("date").agg(pl.sum("forecast")).sort("date")["forecast"]
        for each in (short, none)
    ]
    print("The brand against no promotion, by week:", (weekly[0] / weekly[1]).round(3).to_list())
    moved = (local["forecast"] - none["forecast"]).filter(none["store"] != str(store))
    print("Other stores under one store's plan, largest difference:", moved.abs().max())
    print(
        "Largest ratio after a price rise:",
        (raised["forecast"] / none["forecast"]).filter(none["brand"] == brand).max(),
    )


def price() -> None:
    """The contests that have prices, with and without `[data] price`."""
    for name, column in (("dominicks_oj", "price"), ("m5_tiny", "sell_price")):
        with tempfile.TemporaryDirectory() as folder:
            config = CONTESTS[name].write(Path(folder))
            for given in (None, column):
                board = storecast.backtest(config, price=given, quantiles=[], workers=1)["leaderboard"]
                print(name, "with price" if given else "without", board.row(0, named=True))


if __name__ == "__main__":
    for each in sys.argv[1:] or ("like", "replaces", "promotion", "price"):
        {"like": like, "replaces": replaces, "promotion": promotion, "price": price}[each]()
