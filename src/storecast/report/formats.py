"""Numbers and dates as a reader wants them. static/page.js formats amounts by the same rule."""

import math
from collections.abc import Iterable
from datetime import date

import numpy as np

from storecast.config import Config
from storecast.config.presentation import WHOLE_FROM
from storecast.numerics.arrays import Array
from storecast.panel.periods import UNITS, Periods

SUBSET = " in a trial on chosen stores"
BLANK = "–"


def amount(value: float | None, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return BLANK
    decimals = 0 if abs(value) >= WHOLE_FROM or value == int(value) else 1 if abs(value) >= 10 else 2
    return f"{value:{'+' if signed and round(value, decimals) else ''}z,.{decimals}f}"


def percent(share: float | None, signed: bool = False) -> str:
    if share is None or not math.isfinite(share):
        return BLANK
    return f"{share:{'+' if signed and round(share, 3) else ''}z,.1%}"


def amounts(values: Iterable[float | None], signed: bool = False) -> list[str]:
    return [amount(value, signed) for value in values]


def percents(shares: Iterable[float | None], signed: bool = False) -> list[str]:
    return [percent(share, signed) for share in shares]


def round_step(rough: float) -> float:
    """The first of 1, 2, 5, 10, 20, ... (or their tenths) that is at least `rough`; 1 for 0."""
    power = 10.0 ** math.floor(math.log10(rough or 1))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= rough * 0.999)


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def dates(periods: Periods, index: Array) -> list[str]:
    """A month is named without a day, which would read as the day that it ends on."""
    days = periods.dates(index).tolist()
    return [f"{value:%b %Y}" if periods.frequency == "monthly" else day(value) for value in days]


def span(periods: Periods, start: int, stop: int) -> str:
    first, last = dates(periods, np.array([start, stop - 1]))
    return first if first == last else f"{first.removesuffix(last[-5:])} to {last}"


def period_name(periods: Periods) -> str:
    return UNITS[periods.frequency]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unit(config: Config) -> str:
    return config.report.unit or config.data.target


def unit_per_period(config: Config, periods: Periods) -> str:
    return f"{unit(config)} per {period_name(periods)}"


def range_share(config: Config) -> float:
    """The share of actuals that the range is meant to hold; NaN if there is no range."""
    levels = config.forecast.quantiles
    return levels[-1] - levels[0] if len(levels) > 1 else math.nan


def range_name(config: Config) -> str:
    return f"{100 * range_share(config):.3g}% range"
