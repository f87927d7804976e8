"""The checks that need only the data, and so come before any fit."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from storecast.config.service import GateConfig
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.cut import SHORT, Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import silent_stores
from storecast.runs.gate.check import EVIDENCE, Check
from storecast.runs.gate.last_period import last_period

_PLANNED = "planned values"
_ABOVE, _BELOW = 4.0, 8.0  # A clearance may take most of a price off.
# Daily data allows for a weekend and a holiday without rows, and monthly data for closing the books.
_LATE_DAYS = {"daily": 3, "weekly": 0, "monthly": 7}
_FEW_STORES = 0.2
_LATELY = 9


def freshness(dataset: Dataset, as_of: date, gate: GateConfig) -> Check:
    periods = dataset.periods
    late = _LATE_DAYS[periods.frequency] if gate.late_days is None else gate.late_days
    due = periods.ended_by(as_of - timedelta(late))
    detail = f"Sales reach {dataset.last_day}; as of {as_of} they are due up to {periods.last_day(due)}."
    passed = dataset.length >= due
    return Check("fresh data", passed, detail if passed else f"The data is stale. {detail}")


def data_checks(dataset: Dataset, history: int, gate: GateConfig, accepted: int = 0) -> list[Check]:
    """Checks of the first `history` periods, which see no later one.

    `accepted` is the number of periods that the published forecast saw, if it failed on the last of them.
    """
    length = min(history, dataset.length)
    has_row = ~np.isnan(dataset.sales[:, :length])
    names, stores = dataset.hierarchy.stores
    silent = silent_stores(dataset, length)[:, -dataset.periods.week :]
    # A few missing feeds are named and forecast around. Many are a half-loaded period.
    sent = group_sums(has_row[:, :: -dataset.periods.week][:, :_LATELY], stores) > 0
    missing = sent.any(axis=1) & ~sent[:, 0]
    few = sent[:, 0].any() and missing.sum() <= max(1, _FEW_STORES * sent.any(axis=1).sum())
    judged = ~(missing & few)[stores]
    return [
        last_period(dataset, length, judged, gate.min_loaded, accepted),
        _new_series(dataset, has_row, gate),
        _feeds(names.to_series().gather(np.flatnonzero(silent.any(axis=1))) if names.width else pl.Series()),
    ]


def _new_series(dataset: Dataset, has_row: Array, gate: GateConfig) -> Check:
    recent = max(SHORT, dataset.periods.span(28))
    current = has_row[:, -dataset.periods.week :].any(axis=1)
    new = current & ~has_row[:, :-recent].any(axis=1)
    passed = has_row.shape[1] <= 2 * recent or new.sum() <= gate.max_new * current.sum()
    detail = f"{new.sum():,} of the {current.sum():,} current series began in the last {recent} periods."
    return Check(
        "known series", bool(passed), detail if passed else f"Most series are new: did ids change? {detail}"
    )


def _feeds(stores: pl.Series) -> Check:
    if stores.is_empty():
        return Check("store feeds", True, "No store's feed is missing.")
    names = ", ".join(stores.head(200)) + (f" and {len(stores) - 200} more" if len(stores) > 200 else "")
    return Check(
        "store feeds", True, f"No rows came from {stores.name} {names}: treated as unknown, not zero."
    )


def planned_values(dataset: Dataset, window: Window) -> Check:
    """Whether the known columns' values for the horizon are of the size that their history has."""
    faults = []
    for name, column in dataset.known.items():
        if column.categorical or window.history < EVIDENCE:
            continue
        values = padded(column.values, window.width)
        past, planned = values[:, : window.history], values[:, window.ahead]
        low, high = np.fmin.reduce(past, axis=1), np.fmax.reduce(past, axis=1)
        if (faulty := _out_of_range(planned, low, high)).any():
            series, lead = map(int, np.argwhere(faulty)[0])
            had = f"{low[series]:g} to {high[series]:g}" if not np.isnan(low[series]) else "empty"
            faults.append(
                f"{name} is {planned[series, lead]:g} for {describe(dataset.keys.columns, dataset.keys.row(series))} "
                f"on {dataset.periods.dates(window.history + lead)}, where its history is {had} "
                f"({faulty.sum():,} such in all)."
            )
    if faults:
        return Check(_PLANNED, False, f"A planned value is far from its history: {' '.join(faults)}")
    return Check(_PLANNED, True, "No planned value is far from its history.")


def _out_of_range(planned: Array, low: Array, high: Array) -> Array:
    """[series, lead]. A price is held to its own series' range; what may be 0, as a discount, to its column's."""
    lowest, highest = np.fmin.reduce(low), np.fmax.reduce(high)
    if not lowest > 0:
        largest = np.fmax(highest, -lowest)
        return np.asarray((np.abs(planned) > 2 * _ABOVE * largest) & (largest > 0))
    low, high = fill(low, lowest)[:, None], fill(high, highest)[:, None]
    swing = np.sqrt(divide(high, low, 1.0))
    return np.asarray(
        (planned > high * np.maximum(_ABOVE, swing)) | (planned < low / np.maximum(_BELOW, swing))
    )
