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


def _panel(name: str, keys: list[str], target: str, **more: object) -> dict[str, object]:
    sales = str(DATA / name / "sales.parquet")
    return {"sales": sales, "keys": keys, "date": "date", "target": target, "absent": "unknown", **more}


TUNED = {
    "walmart": _contest("walmart"),
    "rossmann": _contest("rossmann"),
    "dominicks_oj": _contest("dominicks_oj"),
    "stallion": _contest("stallion"),
    "china_vegetables": _panel("china_vegetables", ["item"], "kg", group="category", country="CN"),
    "china_weekly": _panel(
        "china_vegetables", ["item"], "kg", group="category", country="CN", sum_to="weekly"
    ),
    "french_bakery": _panel("french_bakery", ["article"], "units", country="FR"),
    "jewelry": _panel("jewelry", ["item"], "units", country="US", week_label="start"),
    "m5_tiny": _contest("m5_tiny"),
    "pasta": _panel("pasta", ["item"], "units", group="brand", known=["promo"], country="IT"),
    "kiel_bakery": _panel("kiel_bakery", ["group"], "revenue", known=["kiel_week"], country="DE"),
    "olist": _panel("olist", ["category"], "units", country="BR"),
    "vn2": _panel("vn2", ["store", "product"], "units", group="department", week_label="start"),
    "hospital": _panel("hospital", ["product"], "patients"),
    "pbs": _panel("pbs", ["concession", "type", "atc2"], "scripts"),
}
HELD_BACK = {
    "store_item": _contest("store_item"),
    "pasta_weekly": _panel("pasta_weekly", ["item"], "units", country="IT"),
    "m5_weekly": _panel("m5_recent", ["store", "item"], "units", group="dept", country="US", sum_to="weekly"),
    "us_retail": _panel("us_retail", ["business"], "sales", country="US"),
    "saudi_monthly": _panel("saudi_monthly", ["sector"], "value", country="SA"),
}
"""Not looked at while the thresholds were set."""


def _forecast(dataset: Dataset, window: Window) -> pl.DataFrame:
    """The mean of the last four weeks or months, for every series that has begun."""
    past = demand(dataset, window.history)
    level = fill(known_mean(past[:, -4 * dataset.periods.week :]))
    series, leads = np.nonzero(np.repeat(~np.isnan(past).all(axis=1, keepdims=True), window.horizon, axis=1))
    labels = cell_labels(dataset, series, window.history + leads)
    return labels.with_columns(model=pl.lit("mean"), forecast=level[series])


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
