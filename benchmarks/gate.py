"""The gate's false alarms on real panels, week by week, and the faults that it stops there.

python -m benchmarks.gate [PANEL...]
"""

import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.datasets import CONTESTS
from benchmarks.measure import DATA, print_table
from storecast.combine.tables import cell_labels
from storecast.config.data import DataConfig
from storecast.config.service import GateConfig
from storecast.ingest.load import load_dataset
from storecast.numerics.arrays import fill, known_mean, last_true
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.demand import demand
from storecast.runs.gate.data import data_checks, planned_values
from storecast.runs.gate.forecast import rows_check, total_check

GATE = GateConfig()
_RUNS = 156
_FIRST_DAYS = 91
_HORIZON_DAYS = 56
_FAULT_EVERY = 8


def _contest(name: str) -> dict[str, object]:
    return tomllib.loads(CONTESTS[name].data.replace("DATA", str(DATA)))


def _contests(*names: str) -> dict[str, dict[str, object]]:
    return {name: _contest(name) for name in names}


TUNED = {
    **_contests("walmart", "rossmann", "dominicks_oj", "stallion", "china_vegetables"),
    "china_weekly": _contest("china_vegetables") | {"sum_to": "weekly"},
    **_contests(
        "french_bakery", "jewelry", "m5_tiny", "pasta", "kiel_bakery", "olist", "vn2", "hospital", "pbs"
    ),
}
HELD_BACK = {
    **_contests("store_item", "pasta_weekly"),
    "m5_weekly": {
        "sales": str(DATA / "m5_recent" / "sales.parquet"),
        "keys": ["store", "item"],
        "date": "date",
        "target": "units",
        "absent": "unknown",
        "group": "dept",
        "country": "US",
        "sum_to": "weekly",
    },
    **_contests("us_retail", "saudi_monthly"),
}
"""Not looked at while the thresholds were set."""


def _forecast(dataset: Dataset, window: Window) -> pl.LazyFrame:
    """The mean of the last four weeks or months, for every series that has begun."""
    past = demand(dataset, window.history)
    level = fill(known_mean(past[:, -4 * dataset.periods.week :]))
    series, leads = np.nonzero(np.repeat(~np.isnan(past).all(axis=1, keepdims=True), window.horizon, axis=1))
    labels = cell_labels(dataset, series, window.history + leads)
    return labels.with_columns(model=pl.lit("mean"), forecast=level[series]).lazy()


def _faults(dataset: Dataset, history: int) -> Iterator[tuple[str, Dataset]]:
    """Each on the last week, or month. The store and the group are those of median size."""
    last = slice(history - dataset.periods.week, history)
    sold = np.nansum(dataset.sales[:, last], axis=1)
    faults = [("halved", sold == sold, 0.5), ("doubled", sold == sold, 2.0)]
    for name, codes, factor in (
        ("store", dataset.hierarchy.stores.codes, 10.0),
        ("group", dataset.hierarchy.groups.codes, np.nan),
    ):
        sizes = np.bincount(codes, sold)
        if len(selling := np.flatnonzero(sizes > 0)) > 1:
            faults.append((name, codes == selling[np.argsort(sizes[selling])[len(selling) // 2]], factor))
    for name, rows, factor in faults:
        sales = dataset.sales.copy()
        sales[rows, last] *= factor
        yield name, replace(dataset, sales=sales)


def _row(name: str) -> list[object]:
    dataset = load_dataset(DataConfig.model_validate((TUNED | HELD_BACK)[name]))
    periods, previous, alarms, accepted = dataset.periods, None, 0, 0
    histories = range(dataset.length, periods.span(_FIRST_DAYS), -periods.week)[:_RUNS][::-1]
    stopped: dict[str, list[bool]] = {"halved": [], "doubled": [], "store": [], "group": []}
    traded = last_true(~np.isnan(dataset.sales).all(axis=0, keepdims=True))[0]
    for number, end in enumerate(histories):
        history = int(traded[end - 1]) + 1  # The day's file would end with its last row.
        window = Window(history, periods.span(_HORIZON_DAYS), periods.last_day(history))
        forecast = _forecast(dataset, window)
        checks = [*data_checks(dataset, history, GATE, accepted), planned_values(dataset, window)]
        checks.append(total_check(dataset, history, forecast, previous, GATE))
        if previous is not None:
            checks.append(rows_check(forecast, previous, dataset, 1))
        # The data is right, so a run that is stopped is published with an override.
        previous, accepted = forecast, 0 if checks[0].passed else history
        if failed := [check.detail for check in checks if not check.passed]:
            alarms += 1
            print(name, window.as_of, *failed, file=sys.stderr)
        elif number % _FAULT_EVERY == 0:
            for fault, broken in _faults(dataset, history):
                stopped[fault].append(not all(check.passed for check in data_checks(broken, history, GATE)))
    caught = (f"{sum(each)} of {len(each)}" if each else "" for each in stopped.values())
    return [name, periods.frequency, len(histories), alarms, *caught]


if __name__ == "__main__":
    header = ["panel", "periods", "runs", "alarms", "halved", "doubled", "store ×10", "group missing"]
    print_table(header, map(_row, sys.argv[1:] or TUNED | HELD_BACK))
