"""Models against the plain way to fit them, on the public data. Name sections to run only those."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import plain
from benchmarks.datasets import CONTESTS
from benchmarks.measure import STORECAST, Cost, measure, print_table
from benchmarks.studies import chosen_rows, dataset, every, example, fold_scores
from storecast.config.service import RunConfig
from storecast.evaluation.folds import backtest_request
from storecast.ingest.load import load_dataset
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from storecast.models.regression.random_forest import RandomForest
from storecast.models.statistical.croston import Croston
from storecast.models.statistical.ets import Ets
from storecast.panel.cut import Window, cut
from storecast.panel.dataset import Dataset
from storecast.panel.panel import Panel
from storecast.settings import load_config

Rows = Iterator[tuple[str, float, str, float, str]]
"""What was run and its seconds, the peer and its seconds, and a note."""


def _timed(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _backtest(contest: str, models: str) -> Cost:
    """A whole process with default settings, from the files to Parquet in an empty folder."""
    with TemporaryDirectory() as folder:
        config = CONTESTS[contest].write(Path(folder))
        return measure(*STORECAST, "backtest", config, "--models", models, "--no-prefect")


def _last_fold(name: str, data: Dataset) -> tuple[Panel, np.ndarray]:
    """The panel, and the sales in its open cells ahead."""
    known = cut(data, backtest_request(example(name), data).windows[-1])
    return known.panel, data.sales[known.rows, : known.window.width][known.panel.future]


def _regressions() -> Rows:
    data, step = dataset("walmart"), 100
    ours = _backtest("walmart", "naive,linear,svd_linear")
    sample = every(step, data)
    panels = [cut(sample, window).panel for window in backtest_request(example("walmart"), data).windows]
    plain.ols_loop(panels[0])
    with threadpool_limits(1):  # Threads only slow such small fits.
        seconds, _ = _timed(lambda: [plain.ols_loop(panel) for panel in panels])
    peer = f"statsmodels OLS for each series, fold and regression (1 series in {step} timed)"
    total = 2 * seconds * len(data.keys) / len(sample.keys)
    yield (
        "Walmart backtest of naive, linear, svd_linear",
        ours.seconds,
        peer,
        total,
        f"{ours.gigabytes:.2f} GB",
    )


def _forest() -> Rows:
    data = every(12, dataset("rossmann"))
    (panel, actual), model = _last_fold("rossmann", data), RandomForest()
    halves = [panel.take(rows) for rows in np.array_split(np.arange(len(panel)), 2)]

    def ours() -> np.ndarray:
        with ThreadPoolExecutor(2) as pool:
            return np.concatenate(
                list(pool.map(lambda half: model.predict(half, half.future).values, halves))
            )

    plain.forest_loop(panel.take(np.arange(1)), model, 1)
    seconds, values = _timed(ours)
    # Whichever suits the loop better: it cannot be blamed for threads that only wait for the GIL.
    loops = [_timed(partial(plain.forest_loop, panel, model, cores)) for cores in (1, 2)]
    peer, theirs = min(loops, key=lambda loop: loop[0])
    errors = (np.sqrt(np.nanmean((found - actual) ** 2)) for found in (values, theirs))
    note = "RMSE {:.1f} against {:.1f}".format(*errors)
    yield (
        f"random_forest, {len(panel)} Rossmann stores, 2 cores",
        seconds,
        "a loop of RandomForestRegressor",
        peer,
        note,
    )
    alone, _ = _timed(partial(model.predict, panel, panel.future))
    yield "the same on 1 core", alone, "the loop on 1 core", loops[0][0], ""

    config = example("rossmann", "random_forest")
    one, two = (
        _timed(partial(fold_scores, config.model_copy(update={"run": RunConfig(workers=count)}), data))[0]
        for count in (1, 2)
    )
    yield "random_forest backtest of those stores, 2 workers", two, "1 worker", one, ""


def _lightgbm() -> Rows:
    data, share = dataset("store_item"), 0.1
    seconds, scores = _timed(partial(fold_scores, example("store_item", "lightgbm"), data))
    peer = plain.lightgbm_recipe(_last_fold("store_item", data)[0], share)
    name = f"the study's recipe on all cores ({share:.0%} of its rounds timed)"
    yield "lightgbm, Store Item", seconds, name, peer, f"SMAPE {scores['lightgbm'][0]:.2f}"


def _trend_profile() -> Rows:
    ours, naive = (_backtest("rossmann", model).seconds for model in ("trend_profile", "naive"))
    yield "trend_profile, Rossmann backtest", ours, "naive", naive, ""


def _statsforecast() -> Rows:
    from statsforecast import models

    with TemporaryDirectory() as folder:
        data = load_dataset(
            load_config(CONTESTS["m5_tiny"].write(Path(folder)), {"forecast": {"models": "ets"}}).data
        )
    panel = cut(data, Window(data.length - 28, 28, data.periods.last_day(data.length - 28))).panel
    pairs = (
        ("ets", Ets(), models.AutoETS(season_length=7), 20),
        ("croston", Croston(), models.CrostonClassic(), len(panel)),
        ("seasonal_naive", SeasonalNaive(), models.SeasonalNaive(7), len(panel)),
    )
    for name, ours, theirs, count in pairs:
        sample = panel.take(np.arange(count))
        runs = (partial(ours.predict, sample, sample.future), plain.statsforecast_run(sample, theirs))
        with threadpool_limits(1):
            # The first of each pays for imports.
            seconds, peer = (min(_timed(run)[0] for _ in range(3)) for run in runs)
        yield f"{name}, {count} M5 series", seconds, f"statsforecast {type(theirs).__name__}", peer, ""


SECTIONS = {
    "regressions": _regressions,
    "forest": _forest,
    "lightgbm": _lightgbm,
    "trend_profile": _trend_profile,
    "statsforecast": _statsforecast,
}

if __name__ == "__main__":
    rows = chosen_rows(SECTIONS)
    print_table(
        ("storecast", "seconds", "peer", "peer's seconds", "times as fast", "note"),
        ((what, seconds, peer, theirs, theirs / seconds, note) for what, seconds, peer, theirs, note in rows),
    )
