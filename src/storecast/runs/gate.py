"""The checks that stand between a forecast and its publication."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.config.service import GateConfig
from storecast.data.cut import SHORT
from storecast.data.dataset import Dataset
from storecast.data.demand import silent_stores
from storecast.runs.loading import EVIDENCE, loaded

# Daily data allows for a weekend and a holiday without rows, and monthly data for closing the books.
_LATE_DAYS = {"daily": 3, "weekly": 0, "monthly": 7}
_FEW_STORES = 0.2
_OFTEN = 0.1


class Check(NamedTuple):
    check: str
    passed: bool
    detail: str


def checks_table(checks: Sequence[Check]) -> pl.DataFrame:
    return pl.DataFrame(checks, {"check": pl.String, "passed": pl.Boolean, "detail": pl.String}, orient="row")


def freshness(dataset: Dataset, as_of: date, gate: GateConfig) -> Check:
    periods = dataset.periods
    late = _LATE_DAYS[periods.frequency] if gate.late_days is None else gate.late_days
    due = periods.ended_by(as_of - timedelta(late))
    detail = f"Sales reach {dataset.last_day}; as of {as_of} they are due up to {periods.last_day(due)}."
    passed = dataset.length >= due
    return Check("fresh data", passed, detail if passed else f"The data is stale. {detail}")


def data_checks(dataset: Dataset, history: int, gate: GateConfig) -> list[Check]:
    """Checks of the first `history` periods, which see no later one."""
    length = min(history, dataset.length)
    has_row = ~np.isnan(dataset.sales[:, :length])
    stores = dataset.key_codes[:, 0]
    silent = silent_stores(dataset, length)[:, -dataset.periods.week :]
    missing = silent[:, -1]
    # A few missing feeds are named and forecast around. Many are a half-loaded period.
    judged = ~(missing & (missing.sum() <= max(1, _FEW_STORES * len(missing))))[stores]
    named = dataset.keys.to_series().gather(np.flatnonzero(silent[stores].any(axis=1)))
    return [
        Check("last period loaded", *loaded(dataset, has_row & judged[:, None], gate.min_loaded)),
        _new_series(dataset, has_row, gate),
        _feeds(named.unique(maintain_order=True)),
    ]


def total_check(
    dataset: Dataset, history: int, forecasts: pl.DataFrame, previous: pl.DataFrame | None, gate: GateConfig
) -> Check:
    """The total against the chain's best period, and against the same model's published forecast."""
    mean = float(forecasts["forecast"].sum()) / max(1, forecasts[dataset.date_name].n_unique())
    # The last period is the one under suspicion, so it sets no record.
    totals = np.nansum(dataset.sales[:, : min(history, dataset.length) - 1], axis=0)
    best = totals.max(initial=0)
    passed = history <= EVIDENCE or best == 0 or mean <= gate.max_jump * best
    detail = f"The forecast totals {mean:,.0f} a period, and the best period so far sold {best:,.0f}."
    if previous is not None:
        cells = [*dataset.keys.columns, dataset.date_name, "model"]
        shared = forecasts.join(previous, on=cells, suffix=" before")
        now, before = float(shared["forecast"].sum()), float(shared["forecast before"].sum())
        if before > 0:
            passed &= not _jumps(now, before, gate) or _erratic(totals, dataset.periods.week, gate)
            detail += f" It is {now / before:.2f} times the published forecast, on the rows they share."
    return Check("plausible total", bool(passed), detail if passed else f"The total jumps. {detail}")


def _jumps(now: Array | float, before: Array | float, gate: GateConfig) -> Array:
    return np.asarray(np.maximum(now, before) > gate.max_jump * np.minimum(now, before))


def _erratic(totals: Array, week: int, gate: GateConfig) -> bool:
    """Whether the chain's own weekly or monthly sales often jump that far, as those of a few slow series do."""
    sums = totals[len(totals) % week :].reshape(-1, week).sum(axis=1)
    return bool(_jumps(sums[1:], sums[:-1], gate).sum() > max(2, _OFTEN * len(sums)))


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
