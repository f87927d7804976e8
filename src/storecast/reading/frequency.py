"""The grid of days, weeks or months that a set of dates stands on. Dates are sorted, distinct datetime64[D]."""

from datetime import date, timedelta

import numpy as np

from storecast.numerics.arrays import Array
from storecast.panel.periods import LAST_DAY, Frequency, Periods


def weekdays(days: Array) -> Array:
    """Monday is 0."""
    return np.asarray((days.astype(np.int64) + 3) % 7)


def spacing(days: Array) -> Frequency:
    """What most of the dates keep to, so that a mistyped one shows as a fault and not as daily data."""
    if len(days) < 2:
        return "daily"
    usual = np.median(np.diff(days).astype(int))
    one_weekday = np.bincount(weekdays(days)).max() / len(days)
    months = _months(days)
    if (months.dates(months.containing(days)) == days).all() and (one_weekday < 1 or months.label <= 0):
        return "monthly"
    if one_weekday >= 0.8 or (usual == 7 and len(days) > 4):
        return "weekly"
    return "monthly" if 27 <= usual <= 35 and len(days) > 3 else "daily"


def grid_of(days: Array, frequency: Frequency, week_label: str = "end") -> Periods:
    """The grid that starts with the first date's period and keeps the dates' convention."""
    if frequency == "weekly":
        weekday = int(np.bincount(weekdays(days)).argmax())
        return weeks(days[0].item(), weekday if week_label == "end" else (weekday - 1) % 7, week_label)
    return _months(days) if frequency == "monthly" else Periods("daily", days[0].item())


def weeks(first: date, last_weekday: int, week_label: str) -> Periods:
    start = first - timedelta((first.weekday() - last_weekday - 1) % 7)
    return Periods("weekly", start, 6 if week_label == "end" else 0)


def density(days: Array) -> float:
    """The share of periods, from the first date to the last, that have a date."""
    index = grid_of(days, spacing(days)).containing(days)
    return float(len(np.unique(index)) / (index[-1] + 1))


def regular_spacing(days: Array) -> Frequency | None:
    """Weekly or monthly, if the dates are plainly so and not just a few scattered days."""
    found = spacing(days)
    return found if found != "daily" and len(days) > 3 and density(days) > 0.8 else None


def _months(days: Array) -> Periods:
    months = days.astype("datetime64[M]")
    labels = (days - months).astype(int)
    at_end = np.mean((days + 1).astype("datetime64[M]") != months) > 0.5
    return Periods("monthly", months[0].item(), LAST_DAY if at_end else int(np.bincount(labels).argmax()))
