"""The checks that need only the data, and so come before any fit."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from storecast.config.service import GateConfig
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.numerics.packed import row_ranges
from storecast.panel.cut import SHORT, Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import silent_feeds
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
    (names, stores), week = dataset.hierarchy.stores, dataset.periods.week
    recent = max(SHORT, dataset.periods.span(28))
    counts = np.zeros((stores.max() + 1, length), np.int32)
    current, older = np.zeros((2, len(stores)), bool)
    for rows in row_ranges(*dataset.sales.shape):
        has_row = ~np.isnan(dataset.sales[rows, :length])
        units, codes = np.unique(stores[rows], return_inverse=True)
        counts[units] += group_sums(has_row, codes)
        current[rows], older[rows] = has_row[:, -week:].any(axis=1), has_row[:, :-recent].any(axis=1)
    silent = silent_feeds(counts, week)[:, -week:]
    # A few missing feeds are named and forecast around. Many are a half-loaded period.
    sent = counts[:, ::-week][:, :_LATELY] > 0
    missing = sent.any(axis=1) & ~sent[:, 0]
    few = sent[:, 0].any() and missing.sum() <= max(1, _FEW_STORES * sent.any(axis=1).sum())
    judged = ~(missing & few)[stores]
    return [
        last_period(dataset, length, judged, gate.min_loaded, accepted),
        _new_series(current, current & ~older, length, recent, gate),
        _feeds(names.to_series().gather(np.flatnonzero(silent.any(axis=1))) if names.width else pl.Series()),
    ]


def _new_series(current: Array, new: Array, length: int, recent: int, gate: GateConfig) -> Check:
    passed = length <= 2 * recent or new.sum() <= gate.max_new * current.sum()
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
        if fault := _far_planned(dataset, column.values, window):
            faults.append(f"{name} is {fault}")
    if faults:
        return Check(_PLANNED, False, f"A planned value is far from its history: {' '.join(faults)}")
    return Check(_PLANNED, True, "No planned value is far from its history.")


def _far_planned(dataset: Dataset, values: Array, window: Window) -> str | None:
    """In words, the first planned value that is far from its history, and how many are."""
    # [series, 2] the least and the greatest.
    past, extremes = np.empty((2, len(values), 2), values.dtype)
    for rows in row_ranges(len(values), max(window.width, values.shape[1])):
        part = padded(values[rows], window.width)
        for ends, own in ((past, part[:, : window.history]), (extremes, part[:, window.ahead])):
            ends[rows, 0], ends[rows, 1] = np.fmin.reduce(own, axis=1), np.fmax.reduce(own, axis=1)
    low, high = past.T
    column = np.fmin.reduce(low), np.fmax.reduce(high)
    suspects = np.flatnonzero(_out_of_range(extremes, low, high, *column).any(axis=1))
    if not len(suspects):
        return None

    def far(rows: Array) -> tuple[Array, Array]:
        planned = padded(values[rows], window.width)[:, window.ahead]
        return planned, _out_of_range(planned, low[rows], high[rows], *column)

    count = sum(far(suspects[rows])[1].sum() for rows in row_ranges(len(suspects), values.shape[1]))
    series, ([planned], [faulty]) = int(suspects[0]), far(suspects[:1])
    lead = int(faulty.argmax())
    had = f"{low[series]:g} to {high[series]:g}" if not np.isnan(low[series]) else "empty"
    return (
        f"{planned[lead]:g} for {describe(dataset.keys.columns, dataset.keys.row(series))} "
        f"on {dataset.periods.dates(window.history + lead)}, where its history is {had} ({count:,} such in all)."
    )


def _out_of_range(planned: Array, low: Array, high: Array, lowest: float, highest: float) -> Array:
    """[series, lead]. A price is held to its own series' range; what may be 0, as a discount, to its column's."""
    if not lowest > 0:
        largest = np.fmax(highest, -lowest)
        return np.asarray((np.abs(planned) > 2 * _ABOVE * largest) & (largest > 0))
    low, high = fill(low, lowest)[:, None], fill(high, highest)[:, None]
    swing = np.sqrt(divide(high, low, 1.0))
    return np.asarray(
        (planned > high * np.maximum(_ABOVE, swing)) | (planned < low / np.maximum(_BELOW, swing))
    )
