"""The days that an order must cover: its lead time, and then the time until the next order can arrive."""

import numpy as np

from storecast.engine.request import Request
from storecast.errors import InputError
from storecast.numerics.arrays import Array, fill
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.lifecycle import ALWAYS
from storecast.panel.periods import UNITS
from storecast.planning.budget.calendar import day_shares
from storecast.reading.findings import quoted


def window_days(supply: Array) -> Array:
    """[series]; 0 with no policy."""
    return fill(supply["lead_days"] + supply["review_days"])


def first_day(window: Window) -> int:
    """The day after the as-of date, counted from 1970. It may lie inside a week or a month."""
    return int(np.datetime64(window.as_of).astype(int)) + 1


def covered(dataset: Dataset, window: Window, days: Array) -> Array:
    """[series, lead] the share of each lead that lies in the `days` after the as-of date."""
    return day_shares(dataset.periods, window, first_day(window), first_day(window) + days)


def horizons(dataset: Dataset, window: Window, days: Array) -> Array:
    """[series] the leads that it takes to cover `days`."""
    last = first_day(window) + np.ceil(np.minimum(days, ALWAYS[1])).astype(int) - 1
    return np.asarray(dataset.periods.containing(last.astype("M8[D]")) + 1 - window.history)


def check_horizon(request: Request) -> None:
    """One fold that is long enough will do: a backtest leaves a series out of those that are too short for it."""
    dataset, window = request.dataset, max(request.windows, key=lambda window: window.horizon)
    if dataset.supply is None:
        return
    days = window_days(dataset.supply)
    longest = int(days.argmax())
    if (needed := horizons(dataset, window, days)[longest]) > window.horizon:
        series = ", ".join(
            f"{name} {quoted(value)}" for name, value in dataset.keys.row(longest, named=True).items()
        )
        listed = ", let the `future` file reach as far" if dataset.requested is not None else ""
        raise InputError(
            f"[orders] policy: lead_days plus review_days is {days[longest]:g} days for {series}. From {window.as_of} "
            f"that needs a horizon of {needed} {UNITS[dataset.periods.frequency]}s, and it is {window.horizon}. "
            f"Set [forecast] horizon = {needed}{listed}, or shorten the policy."
        )
