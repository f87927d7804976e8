"""What each feature costs through each interface, on a small and a larger generated chain.

python -m benchmarks.features [small] [large]

Everything is timed just after a first forecast, whose fits it may reuse, so that fitting hides no feature's cost.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import storecast
from benchmarks.measure import STORECAST, measure, print_table
from benchmarks.scale import write_chain
from tests.server import NEVER, serving

SIZES = {"small": (10, 20), "large": (50, 200)}
WEEKS = 110
PLAIN, FIRST, COMPARE = "plain forecast", "first forecast, with its fits", "compare two plans"
CONFIG = """\
[data]
sales = {sales}
keys = ["store", "item"]
date = "date"
target = "units"
week_label = "start"
price = "price"
known = ["deal"]
future = "future.csv"
attributes = ["region"]
[forecast]
horizon = 8
[run]
work = "out/work"
"""
PARQUET = '"sales.parquet"'
# Where each forecast reads its sales, and what it adds to the config.
FORECASTS = {
    PLAIN: (PARQUET, ""),
    "untidy CSV": ('"untidy.csv"', ""),
    "from and to DuckDB": (
        '{ url = "duckdb:///erp.duckdb", table = "sales" }',
        '[publish]\nurl = "duckdb:///out/plan.duckdb"',
    ),
    "promotions": (PARQUET, '[plan]\npromotions = "promotions.csv"'),
    "lifecycle": (PARQUET, '[plan]\nlifecycle = "lifecycle.csv"'),
    "overrides": (PARQUET, '[plan]\noverrides = "overrides.csv"'),
    "rollups": (PARQUET, '[totals]\nby = [["region"], ["region", "item"]]\ncalendar = "week"'),
    "orders": (PARQUET, '[orders]\npolicy = "policy.csv"\nstock = "stock.csv"'),
}
Times = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Chain:
    folder: Path

    @property
    def config(self) -> Path:
        return self.folder / "chain.toml"

    def write(self, stores: int, items: int) -> None:
        write_chain(self.folder, stores, items, WEEKS, 7, 30.0)
        sales = pl.read_parquet(self.folder / "sales")
        deal = pl.Series(np.random.default_rng(0).random(len(sales)) < 0.1).cast(pl.Int8)
        sales = sales.with_columns(
            region=pl.col("store") % 4, deal=deal, price=2.5 - 0.5 * deal, units=pl.col("units") * (1 + deal)
        )
        sales.write_parquet(self.folder / "sales.parquet")
        with duckdb.connect(self.folder / "erp.duckdb") as database:
            database.read_parquet(str(self.folder / "sales.parquet")).create("sales")
        untidy = sales.with_columns(price=pl.format("{} €", "price").str.replace(".", ",", literal=True))
        rows = untidy.rename(str.title).write_csv(separator=";", date_format="%d.%m.%Y")
        (self.folder / "untidy.csv").write_text(f"Weekly sales\n\n{rows}", "utf-8-sig", newline="\r\n")

        start, end = (pl.lit(sales["date"].dt.offset_by(weeks).max()) for weeks in ("2w", "4w"))
        tenth = pl.DataFrame({"item": range(0, items, 10)}).with_columns(start=start, end=end)
        files = {
            "future": pl.select(store=0, item=1, date=start, deal=1),
            "promotions": tenth.with_columns(discount=0.2, deal=1),
            "deeper": tenth.with_columns(discount=0.3, deal=1),
            "overrides": tenth.with_columns(change=0.15),
            "lifecycle": pl.select(store=stores, start=start, like=pl.lit("store=0")),
            "policy": pl.select(lead_days=7, review_days=7, service_level=0.95, pack=6),
            "stock": sales.group_by("store", "item").agg(on_hand=pl.col("units").last()),
        }
        for name, table in files.items():
            table.write_csv(self.folder / f"{name}.csv")

    def configure(self, feature: str) -> None:
        sales, tables = FORECASTS[feature]
        self.config.write_text(CONFIG.format(sales=sales) + NEVER + tables)

    def each(self, forecast: Callable[[], float]) -> Times:
        """Each forecast's time, from the output folder as the first one left it."""
        for feature in FORECASTS:
            self.configure(feature)
            shutil.rmtree(self.folder / "out")
            shutil.copytree(self.folder / "first", self.folder / "out", symlinks=True)
            yield feature, forecast()


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def command_line(chain: Chain) -> Times:
    def run(command: str, *rest: str | Path) -> float:
        return measure(*STORECAST, command, chain.config, *rest).seconds

    folder, forecast = chain.folder, partial(run, "forecast", "--no-prefect")
    chain.configure(PLAIN)
    yield FIRST, forecast()
    shutil.copytree(folder / "out", folder / "first", symlinks=True)
    yield COMPARE, run("compare", folder / "promotions.csv", folder / "deeper.csv")
    yield from chain.each(forecast)
    yield "check", run("check")
    yield "explain", run("explain", "store=1", "item=1")
    yield "chart", run("chart", "store=1", "item=1")
    for kind in ("csv", "xlsx"):
        yield f"export {kind}", run("export", "forecasts", folder / f"forecasts.{kind}")
    yield "export the plan", run("export", "plan", folder / "plan.xlsx")


def python(chain: Chain) -> Times:
    forecasts = storecast.forecast(chain.config)  # Untimed, since it pays for the imports.
    yield from chain.each(partial(timed, storecast.forecast_tables, chain.config))
    yield "chart", timed(storecast.plot, chain.config, forecasts)


def served(chain: Chain) -> Times:
    """A run's time is Prefect's own record of it, without the wait for a poll and a process."""
    with serving(chain.folder, chain.config) as (_, api):

        def forecast() -> float:
            state = api.ended(run := api.start("chain-manual"))
            if state["type"] != "COMPLETED":
                raise RuntimeError(state["message"])
            return float(api.get(f"flow_runs/{run['id']}")["total_run_time"])

        def download(kind: str) -> None:
            api.client.get(f"{api.address}/reports/chain/latest/forecasts.{kind}").raise_for_status()

        yield from chain.each(forecast)
        for kind in ("csv", "xlsx"):
            yield f"export {kind}", timed(download, kind)


def report(stores: int, items: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        chain = Chain(Path(folder))
        chain.write(stores, items)
        columns = [dict(interface(chain)) for interface in (command_line, python, served)]

    def cell(times: dict[str, float], name: str) -> str:
        return f"{times[name] / times[PLAIN]:.2f}× ({times[name]:.1f} s)" if name in times else ""

    commands = columns[0]
    print_table(
        (f"{stores * items:,} weekly series", "command line", "Python", "served"),
        ([name, *(cell(times, name) for times in columns)] for name in commands),
    )
    print(f"\n`compare` takes {commands[COMPARE] / commands[FIRST]:.2f}× the first forecast's time.\n")


if __name__ == "__main__":
    for size in sys.argv[1:] or SIZES:
        report(*SIZES[size])
