"""The periods of a sales file, and the checks that its rows keep to them."""

from calendar import day_name
from typing import get_args

import numpy as np
import polars as pl

from storecast.config.data import DataConfig, Weekday
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.frequency import grid_of, regular_spacing, spacing, weekdays, weeks
from storecast.reading.rows import Rows
from storecast.reading.text.date_words import minute_of_day


def find_periods(rows: Rows, config: DataConfig, findings: Findings) -> tuple[Periods, Rows]:
    """The grid, and the rows that lie in its complete periods."""
    days, where = rows.calendar[0], f"{rows.table.name}: column {quoted(config.date)}"
    if config.sum_to:
        own = regular_spacing(days)
        periods = grid_of(days, own or "daily", config.week_label)
        if not own or config.sum_to == "daily" or _off_label(periods, days).any():
            return _whole_periods(rows, config, findings)
        if own != config.sum_to:
            raise InputError(
                f"{where} is {own}, which cannot be summed to {UNITS[config.sum_to]}s. Remove sum_to."
            )
        return periods, rows
    if len(days) == 1 and not config.frequency:
        raise InputError(
            f'{where} has only the date {days[0]}. Add history, or set frequency, such as "weekly".'
        )
    periods = grid_of(days, config.frequency or spacing(days), config.week_label)
    steps, unit = np.diff(periods.containing(days)), UNITS[periods.frequency]
    fiscal = unit == "week" and set(steps.tolist()) in ({4, 5}, {4, 5, 6})  # A 4-4-5 calendar.
    step = "4 or 5" if fiscal else np.gcd.reduce(steps)
    if step not in (0, 1) and len(days) > 4 and not config.frequency:
        raise InputError(
            f"{where} has a date every {step} {unit}s ({days[0]}, {days[1]}, {days[2]}). Export daily, weekly "
            f'or monthly sales; or, if the {unit}s between are just missing, set frequency = "{periods.frequency}".'
        )
    return periods, on_weekday(rows, periods, config.date, findings)


def on_weekday(rows: Rows, periods: Periods, date: str, findings: Findings) -> Rows:
    """Weekly rows must all be dated alike, or it is unclear which days they cover."""
    off = _off_label(periods, rows.calendar[0])
    if periods.frequency != "weekly" or not off.any():
        return rows
    mask, weekday = rows.by_day(off), day_name[int(weekdays(periods.dates(0)))]
    fix = 'Correct the date. If the rows are days, set sum_to = "weekly" or frequency = "daily".'
    fault = rows.table.fault(date, f"is not a {weekday} like the other weeks", mask, fix)
    if mask.all():
        raise InputError(fault)
    findings.problems.append(fault)
    return rows.keep(~mask)


def periods_of(rows: Rows, periods: Periods) -> Array:
    """[row] in 16 bits, where those hold them."""
    index = periods.containing(rows.calendar[0])
    return rows.by_day(index.astype(np.int16 if np.abs(index).max() < 2**15 else np.int32))


def _off_label(periods: Periods, days: Array) -> Array:
    return np.asarray(periods.dates(periods.containing(days)) != days)


def _summing_grid(day: Array, config: DataConfig) -> Periods:
    """The grid whose first period holds `day`."""
    if config.sum_to == "weekly":
        return weeks(day.item(), get_args(Weekday).index(config.week_ends), config.week_label)
    if config.sum_to == "monthly":
        return Periods("monthly", day.item().replace(day=1))
    return Periods("daily", day.item())


def _whole_periods(rows: Rows, config: DataConfig, findings: Findings) -> tuple[Periods, Rows]:
    """A part of a period would read as a slump, so the first and the last are kept only if they are whole."""
    assert rows.values is not None
    blank = np.isnan(rows.values)
    sold = rows.keep(~blank)
    days = sold.calendar[0]
    periods = _summing_grid(days[0], config)
    last, unit = int(periods.containing(days[-1])), UNITS[periods.frequency]
    late = _has_trading(periods.starts(0), days[0], days)
    early = _has_trading(days[-1] + 1, periods.starts(last + 1), days) or _ends_early(sold, config.date)
    if late + early > last:
        raise InputError(f"{rows.table.name}: {days[0]} to {days[-1]} holds no whole {unit}. Add history.")
    if late:
        findings.notes.append(
            f"The partial first {unit}, {periods.dates(0)}, was left out: the data starts on {days[0]}."
        )
    if early:
        findings.notes.append(
            f"The unfinished {unit} of {periods.dates(last)} was left out: the data ends on {days[-1]}."
        )
    del sold
    index = periods_of(rows, periods)
    whole = (index >= late) & ((index <= last - early) | blank)
    return _summing_grid(periods.starts(int(late)), config), rows.keep(whole)


def _has_trading(first: Array, stop: Array, sold: Array) -> bool:
    """Whether the shops may have been open on any day from `first` to before `stop`, going by the days `sold`."""
    between = first + np.arange(int((stop - first).astype(int)))
    between = between[
        between != between.astype("datetime64[Y]")
    ]  # A year's export often starts on 2 January.
    too_short_to_tell = (sold[-1] - sold[0]).astype(int) < 13
    return bool((np.isin(weekdays(between), weekdays(sold)) | too_short_to_tell).any())


def _ends_early(rows: Rows, date: str) -> bool:
    """Whether the last day's last sale came over an hour before that of each of the 8 like weekdays before it."""
    before = (rows.calendar[0][-1] - rows.calendar[0]).astype(int)
    like = rows.by_day((before <= 8 * 7) & (before % 7 == 0))
    times = pl.DataFrame(
        {"day": rows.days[like], "minute": minute_of_day(rows.table.frame[date].filter(like))}
    )
    *earlier, last = times.group_by("day").max().sort("day")["minute"]
    return len(earlier) >= 2 and bool(last < min(earlier) - 60)
