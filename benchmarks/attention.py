"""Whether the series on the report's attention list go on to err more than others: `python -m benchmarks.attention`.

Forecasts are published in turn, so each has the track record of those before it. A listed series' absolute error
over the next four weeks is set against that of the 20 unlisted series nearest to it in size, scaled to its size.
"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.datasets import CONTESTS
from benchmarks.measure import print_table
from storecast.ingest.load import load_dataset
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.output.saved_run import SavedRun
from storecast.panel.dataset import Dataset
from storecast.panel.demand import actuals
from storecast.panel.hierarchy import positions
from storecast.report.forecast.attention import attention
from storecast.report.forecast.overview import Overview
from storecast.runs.spec import RunSpec, read
from storecast.runs.steps import run_plainly
from storecast.settings import load_config

_DATES, _APART_DAYS, _AHEAD_DAYS, _PEERS = 12, 28, 28, 20


def errors(overview: Overview, later: Dataset, views: Array) -> Array:
    """[2, listed series] its error and its peers', over the rows that came. Size is known on the as-of date."""
    length, periods = later.periods.span(_AHEAD_DAYS), later.periods
    rows = positions(overview.views.hierarchy.keys, later.keys)
    actual = actuals(later, overview.history + length)[rows, -length:]
    lines = overview.lines(np.arange(overview.views.totals, len(overview.views)))
    forecast = lines["forecast"][:, :length]
    error, count = known_mean(np.abs(actual - forecast)), (~np.isnan(actual - forecast)).sum(axis=1)
    lately = fill(known_mean(np.abs(lines["observed"][:, -periods.span(91) :])))
    size = np.maximum(fill(known_mean(np.abs(forecast))), lately)
    on_list = np.isin(np.arange(len(size)), views - overview.views.totals)
    listed, others = (np.flatnonzero(side & (count > 0) & (size > 0)) for side in (on_list, ~on_list))
    peers = others[np.argsort(np.abs(np.log(size[listed, None] / size[others])), axis=1)[:, :_PEERS]]
    expected = divide(error[peers].sum(axis=1), size[peers].sum(axis=1)) * size[listed]
    return np.asarray(np.stack([error[listed], expected]) * count[listed])


def backfill(name: str, folder: Path) -> Iterator[tuple[Overview, Dataset]]:
    config = load_config(CONTESTS[name].write(folder, "wape"), {"report": {"enabled": False}})
    later = load_dataset(config.data)
    last = later.periods.last_day(later.length - config.forecast.horizon)
    previous = None
    for back in reversed(range(_DATES)):
        spec = RunSpec("forecast", config, [last - timedelta(back * _APART_DAYS)], override=True)
        run = SavedRun(run_plainly(read(spec)).path)
        yield Overview(config, later, run, previous), later
        previous = run["forecasts"]


def _row(name: str) -> list[object]:
    scored, counts = [], []
    with tempfile.TemporaryDirectory() as folder:
        for overview, later in backfill(name, Path(folder)):
            views = [item.views for item in attention(overview)]
            scored.append(errors(overview, later, np.concatenate([np.zeros(0, int), *views])))
            counts.append((len(views), sum(map(len, views))))
    by_date = [float(own.sum() / peers.sum()) for own, peers in scored if len(own)]
    own, peers = np.hstack(scored)
    means = np.mean(counts, axis=0).round().astype(int).tolist()
    return [name, *means, own.sum() / peers.sum(), min(by_date), float(np.nanmedian(divide(own, peers)))]


def main() -> None:
    header = [
        "data",
        "items",
        "series",
        "error over their peers'",
        "on the worst date",
        "for the median series",
    ]
    print_table(header, map(_row, sys.argv[1:] or ["walmart", "vn2"]))


if __name__ == "__main__":
    main()
