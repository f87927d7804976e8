"""How runs grow: the next weekly run, ten times the series, and every model on shapes that nothing was tuned to."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import storecast
from benchmarks.datasets import CONTESTS
from benchmarks.measure import STORECAST, measure, print_table
from storecast.models.registry import MODELS

# Stores, items, periods, days a period, mean units a period.
SHAPES = {
    "small": (3, 4, 110, 7, 50.0),
    "many short": (40, 50, 20, 7, 20.0),
    "few long": (2, 3, 3650, 1, 200.0),
    "sparse": (10, 20, 500, 1, 0.1),
}


def write_chain(folder: Path, stores: int, items: int, periods: int, days: int, mean: float) -> Path:
    """Seeded counts with a weekly and a yearly cycle, in one Parquet file a store, and their config."""
    rng, elapsed = np.random.default_rng(0), np.arange(periods) * days
    shape = (1 + 0.3 * np.sin(elapsed * 2 * np.pi / 365.25)) * (1 + 0.4 * (elapsed % 7 == 5))
    sizes = mean * rng.lognormal(-0.5, 1, (items, 1))
    labels = {
        "item": np.repeat(np.arange(items), periods),
        "date": np.tile(np.datetime64("2020-01-06") + elapsed, items),
    }
    (folder / "sales").mkdir()
    for store in range(stores):
        units = rng.poisson(sizes * rng.lognormal(0, 0.3, (items, 1)) * shape).ravel()
        pl.DataFrame({"store": store, **labels, "units": units}).write_parquet(
            folder / f"sales/{store}.parquet"
        )
    config = folder / "storecast.toml"
    config.write_text(
        '[data]\nsales = "sales"\nkeys = ["store", "item"]\ndate = "date"\ntarget = "units"\n'
        f"[forecast]\nhorizon = {28 if days == 1 else 4}\n"
    )
    return config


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
    def rows() -> Iterator[tuple[object, ...]]:
        before = None
        for stores, items in ((10, 30), (30, 100), (100, 300)):
            with tempfile.TemporaryDirectory() as folder:
                config = write_chain(Path(folder), stores, items, 1826, 1, 8.0)
                cost = measure(*STORECAST, "forecast", config, "--no-prefect")
            yield stores * items, cost.seconds, cost.gigabytes, cost.seconds / before if before else ""
            before = cost.seconds

    print_table(("daily series × 5 years", "seconds", "GB", "times the row above"), rows())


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
    sections = {section.__name__: section for section in (weekly, series, shapes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of {', '.join(sections)}")
    for name in parser.parse_args().names or sections:
        sections[name]()
