"""How runs grow: the next weekly run, more series, shards, and every model on shapes that nothing was tuned to."""

import argparse
import tempfile
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import storecast
from benchmarks.datasets import CONTESTS, M5_RECENT
from benchmarks.measure import DATA, STORECAST, measure, print_table
from storecast.config.service import RunConfig
from storecast.models.registry import MODELS
from storecast.output.manifest import Manifest

COSTS = ("data", "shards", "s", "GB", "read, s", "compute, s", "publish, s", "the run, GB", "its fits, GB")
# Stores, items, periods, days a period, mean units a period.
SHAPES = {
    "small": (3, 4, 110, 7, 50.0),
    "many short": (40, 50, 20, 7, 20.0),
    "few long": (2, 3, 3650, 1, 200.0),
    "sparse": (10, 20, 500, 1, 0.1),
}


def write_chain(
    folder: Path, stores: int, items: int, periods: int, days: int, mean: float, zeros: bool = True
) -> Path:
    """Seeded counts with a weekly and a yearly cycle, in one Parquet file a store, and their config."""
    rng, elapsed = np.random.default_rng(0), np.arange(periods) * days
    shape = (1 + 0.3 * np.sin(elapsed * 2 * np.pi / 365.25)) * (1 + 0.4 * (elapsed % 7 == 5))
    sizes = mean * rng.lognormal(-0.5, 1, (items, 1))
    (folder / "sales").mkdir()
    for store in range(stores):
        units = rng.poisson(sizes * rng.lognormal(0, 0.3, (items, 1)) * shape)
        item, period = cells = np.nonzero((units > 0) | zeros)
        rows = {"item": item, "date": np.datetime64("2020-01-06") + elapsed[period], "units": units[cells]}
        pl.DataFrame({"store": store, **rows}).write_parquet(folder / f"sales/{store}.parquet")
    config = folder / "storecast.toml"
    absent = "" if zeros else 'absent = "zero"\n'
    config.write_text(
        f'[data]\nsales = "sales"\nkeys = ["store", "item"]\ndate = "date"\ntarget = "units"\n{absent}'
        f"[forecast]\nhorizon = {28 if days == 1 else 4}\n"
    )
    return config


def forecast_cost(title: str, config: Path) -> list[object]:
    """A row of `COSTS`."""
    cost, out = measure(*STORECAST, "forecast", config, "--no-prefect"), config.with_name("out")
    manifest = Manifest.read(out / "latest")
    stored = (
        sum(file.stat().st_size for file in out.glob(kind)) / 1e9 for kind in ("latest/*", "work/fits/*")
    )
    return [title, manifest.shards, cost.seconds, cost.gigabytes, *manifest.timings.values(), *stored]


def weekly() -> None:
    def row(name: str, as_of: date) -> tuple[object, ...]:
        with tempfile.TemporaryDirectory() as folder:
            config = CONTESTS[name].write(Path(folder))
            first, following = (
                measure(*STORECAST, "forecast", config, "--no-prefect", "--as-of", str(day)).seconds
                for day in (as_of, as_of + timedelta(7))
            )
        return name, first, following, following / first

    days = {"walmart": date(2012, 8, 10), "rossmann": date(2015, 5, 31)}
    print_table(("data", "first run, s", "a week later, s", "ratio"), (row(*day) for day in days.items()))


def series() -> None:
    """m5_recent with no known columns, and then four copies of its stores, each of which sells a little more."""

    def row(copies: int) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            sales = pl.scan_parquet(DATA / "m5_recent/sales.parquet")
            sales = pl.concat(
                sales.with_columns(
                    pl.col("store") + f"_{copy}", pl.col("units") + copy * pl.col("units").sign()
                )
                for copy in range(copies)
            )
            sales.sink_parquet(Path(folder, "sales.parquet"))
            data = M5_RECENT.data.replace("DATA/m5_recent/", "").partition("known =")[0]
            return forecast_cost(
                f"m5_recent × {copies}", replace(M5_RECENT, data=data).write(Path(folder), "rmsse")
            )

    print_table(COSTS, map(row, (1, 4)))


def sharded() -> None:
    def row(metric: str, size: int) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            config = M5_RECENT.write(Path(folder), metric, f"[run]\nshard_size = {size}")
            cost, run = measure(*STORECAST, "backtest", config, "--no-prefect"), Path(folder, "out/backtest")
            scores = pl.read_parquet(run / "leaderboard.parquet")["rmsse", "wape", "pinball", "coverage"].row(
                0
            )
            totals = pl.read_parquet(run / "scores_by_level.parquet").filter(span="date", metric="wape")
            return [
                metric,
                Manifest.read(run).shards,
                *scores,
                *totals["value"][:2],
                cost.seconds,
                cost.gigabytes,
            ]

    header = ("aim", "shards", "rmsse", "wape", "pinball", "coverage", "chain", "stores", "s", "GB")
    sizes = (RunConfig().shard_size, 100_000_000)
    print_table(header, (row(metric, size) for metric in ("rmsse", "wape") for size in sizes))


def million() -> None:
    """200 stores × 5,000 lines × 730 days, of which about one in ten has a sale and a row."""
    with tempfile.TemporaryDirectory() as folder:
        config = write_chain(Path(folder), 200, 5000, 730, 1, 0.115, zeros=False)
        print_table(COSTS, [forecast_cost("a million series", config)])


def shapes() -> None:
    def timed(config: Path, model: str) -> float:
        start = time.perf_counter()
        storecast.forecast(config, models=[model])
        return round(time.perf_counter() - start, 2)

    with tempfile.TemporaryDirectory() as folder:
        configs = [write_chain(Path(tempfile.mkdtemp(dir=folder)), *shape) for shape in SHAPES.values()]
        # An ensemble, of which forest_svm is one, takes the sum of its members' times.
        models = [name for name in MODELS if name not in ("ensemble", "forest_svm", "chronos")]
        print_table(
            ("API, seconds", *SHAPES), ([name, *(timed(c, name) for c in configs)] for name in models)
        )
        commands = [
            ("check",),
            ("profile",),
            ("forecast", "--no-prefect"),
            ("backtest", "--no-prefect"),
        ]
        print_table(
            ("command, seconds", *SHAPES),
            (
                [name, *(measure(*STORECAST, name, c, *rest).seconds for c in configs)]
                for name, *rest in commands
            ),
        )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (weekly, series, sharded, shapes, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of {', '.join(sections)}")
    for name in parser.parse_args().names or sections:
        sections[name]()
