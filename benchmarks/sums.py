"""Sums and their ranges on public data, under the default metric: python -m benchmarks.sums levels|ranges [NAME ...]"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

import storecast
from benchmarks.datasets import CONTESTS, Contest
from benchmarks.measure import DATA, print_table
from storecast.evaluation.order_scores import TEXTBOOK

DAILY, WEEKLY = ("m5_tiny", "pasta", "olist"), ("dominicks_oj", "jewelry", "vn2")
_LEVELS = {
    "chain": [],
    "stores": ["store"],
    "store-departments": ["store", "dept"],
    "items": ["store", "item"],
}


def eight_dates(name: str) -> Contest:
    """14 days ahead every four weeks, or 5 weeks ahead every five."""
    horizon, step = (14, 28) if name in DAILY else (5, 5)
    return replace(
        CONTESTS[name], horizon=horizon, metric="rmsse", backtest=f"count = 8\nstep = {step}", peer=None
    )


def ranges(name: str) -> list[object]:
    """The chain's total by date, and each series' sum of 14 days or 3 weeks."""
    with tempfile.TemporaryDirectory() as folder:
        config = eight_dates(name).write(Path(folder))
        policy = f"lead_days,review_days,service_level\n{7 if name in DAILY else 14},7,95%\n"
        Path(folder, "policy.csv").write_text(policy)
        config.write_text(config.read_text() + '[orders]\npolicy = "policy.csv"\n')
        tables = storecast.backtest(config)
    chain = tables["scores_by_level"].filter(level="chain", span="date", metric="coverage")["value"].item()
    ours, textbook = (tables["service_curve"].filter(model=model) for model in ("auto", TEXTBOOK))
    reached = [ours.filter(service_level=level)["reached"].item() for level in (0.95, 0.99)]
    losses = [each.filter(service_level=0.95)["pinball"].item() for each in (ours, textbook)]
    return [name, chain, *reached, losses[0] / losses[1]]


def levels() -> Iterator[list[object]]:
    """The daily WAPE of m5_recent's last 28 days."""
    sales = pl.read_parquet(DATA / "m5_recent/sales.parquet")
    departments = sales.select("item", "dept").unique()
    common = {
        "date": "date",
        "target": "units",
        "country": "US",
        "horizon": 28,
        "count": 1,
        "models": ["auto"],
    }

    def wape(forecasts: pl.DataFrame, keys: list[str]) -> float:
        sums = forecasts.drop_nulls("actual").group_by(*keys, "date").agg(pl.sum("forecast", "actual"))
        return float((sums["forecast"] - sums["actual"]).abs().sum() / sums["actual"].sum())

    for title, reconcile in (("series added up", False), ("reconciled", True)):
        own = {"keys": ["store", "item"], "group": "dept", "known": ["price", "snap"], "reconcile": reconcile}
        forecasts = storecast.backtest(sales, **common, **own)["forecasts"].join(departments, on="item")
        yield [title, *(wape(forecasts, keys) for keys in _LEVELS.values())]
    sums = sales.group_by("store", "dept", "date").agg(pl.sum("units"), pl.max("snap"))
    forecasts = storecast.backtest(sums, **common, keys=["store", "dept"], group="dept", known=["snap"])[
        "forecasts"
    ]
    yield ["auto on the store-departments", *(wape(forecasts, keys) for keys in [*_LEVELS.values()][:-1]), ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["levels", "ranges"])
    parser.add_argument("names", nargs="*", default=[*DAILY, *WEEKLY])
    options = parser.parse_args()
    if options.what == "levels":
        print_table(["forecast", *_LEVELS], levels())
    else:
        header = ["data", "chain's 80% range", "95% level", "99% level", "pinball over the textbook rule's"]
        print_table(header, map(ranges, options.names))
