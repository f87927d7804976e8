"""The regular grid of days, weeks or months that a panel's columns stand on."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from storecast.numerics.arrays import Array

UNITS = {"daily": "day", "weekly": "week", "monthly": "month"}

Frequency = Literal["daily", "weekly", "monthly"]
FREQUENCIES: tuple[Frequency, ...] = ("daily", "weekly", "monthly")
LAST_DAY = -1

_DAYS = {"daily": 1.0, "weekly": 7.0, "monthly": 365.25 / 12}


@dataclass(frozen=True)
class Periods:
    """An endless grid. Period 0 begins on `first`; any whole number is a valid index.

    `label` is the number of days from a period's first day to the date the user gives it, or `LAST_DAY`.
    Days go in and come out as numpy `datetime64[D]`.
    """

    frequency: Frequency
    first: date
    label: int = 0

    @property
    def days(self) -> float:
        """The mean length of a period."""
        return _DAYS[self.frequency]

    @property
    def year(self) -> int:
        """Periods in a year: 364 days, so that weekdays line up, 52 weeks or 12 months."""
        return self.span(364)

    @property
    def week(self) -> int:
        """Periods from one to the next of its kind: 7 for days, which differ by weekday, else 1."""
        return self.span(7)

    @property
    def season(self) -> int:
        """The shortest seasonal cycle: 7 days, 52 weeks or 12 months."""
        return self.week if self.frequency == "daily" else self.year

    def span(self, days: float) -> int:
        """The number of periods nearest to `days`, and at least 1."""
        return max(1, round(days / self.days))

    def starts(self, index: Array | int) -> Array:
        steps = np.asarray(index)
        if self.frequency == "monthly":
            return np.asarray(np.datetime64(self.first, "M") + steps).astype("datetime64[D]")
        return np.asarray(np.datetime64(self.first, "D") + steps * int(self.days))

    def ends(self, index: Array | int) -> Array:
        return np.asarray(self.starts(np.asarray(index) + 1) - 1)

    def dates(self, index: Array | int) -> Array:
        """The periods' dates in the user's convention."""
        if self.label == LAST_DAY:
            return self.ends(index)
        return np.asarray(np.minimum(self.starts(index) + self.label, self.ends(index)))

    def containing(self, days: Array | date) -> Array:
        """The index of the period that each day falls in."""
        unit = "datetime64[M]" if self.frequency == "monthly" else "datetime64[D]"
        since = np.asarray(days, "datetime64[D]").astype(unit) - np.asarray(self.first, unit)
        return np.asarray(since.astype(np.int64) // (7 if self.frequency == "weekly" else 1))

    def ended_by(self, day: date) -> int:
        """How many periods, counted from period 0, are over at the end of `day`."""
        return int(self.containing(np.asarray(np.datetime64(day, "D") + 1)))

    def dated_before(self, day: date) -> int:
        """How many periods, counted from period 0, have a date earlier than `day`."""
        index = int(self.containing(day))
        return index + int(self.dates(index) < np.datetime64(day))

    def last_day(self, count: int) -> date:
        """The day on which the first `count` periods are over."""
        day: date = self.ends(count - 1).item()
        return day
