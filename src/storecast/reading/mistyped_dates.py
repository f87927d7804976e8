"""Dates that can be read, but are not the ones meant."""

import numpy as np

from storecast.errors import InputError
from storecast.reading.findings import Findings
from storecast.reading.limits import MAX_YEARS
from storecast.reading.rows import Rows
from storecast.reading.text.dates import as_date


def check_swapped(rows: Rows, date: str) -> None:
    """Excel in another locale swaps day and month wherever it can, and leaves the days past the 12th as text."""
    if rows.order not in ("day first", "month first"):
        return
    labels = rows.table.labels(date)
    converted = labels.rows(labels.names.str.contains(r"^\d{4}-"))
    if not converted.any() or converted.all():
        return
    days = rows.calendar[0]
    early = rows.by_day((days - days.astype("datetime64[M]")).astype(int) < 12)
    if (early == converted).all() and np.ptp(rows.days[converted]) > 12:
        what = "is a true date only up to the 12th, so a spreadsheet may have swapped day and month"
        fix = "Export it again, and import that column as text."
        raise InputError(rows.table.fault(date, what, converted, fix))


def without_mistyped(rows: Rows, date: str, findings: Findings) -> Rows:
    """A mistyped year would stretch the grid, and move the as-of date with it."""
    days, counts = rows.calendar
    numbers = days.astype(np.int32)
    middle = numbers[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    if not 1900 <= as_date(middle).year < 2200:
        fix = 'Correct the dates, or name their form, such as date_format = "%d/%m/%y".'
        raise InputError(
            rows.table.fault(date, "is outside the years 1900 to 2199", rows.days == middle, fix)
        )
    stray = np.abs(numbers - middle) > MAX_YEARS * 365 / 2
    few, gaps = max(2, len(days) // 100), np.diff(numbers)
    for at in np.flatnonzero(gaps > 62):
        side = np.arange(len(days)) > at if numbers[at] >= middle else np.arange(len(days)) <= at
        rest = ~side & ~stray
        far = gaps[at] > 731 or (gaps[at] > 366 and gaps[at] > 10 * np.median(gaps))
        usual = np.median(counts[rest]) if rest.any() and side[-1] else 0
        # The last week typed with next year's number, where no season has ever left such a gap.
        alone = gaps[at] > 300 and gaps[at] > 3 * np.delete(gaps, at).max(initial=0)
        thin = counts[side].sum() * (2 if alone else 10) <= usual
        if thin or (far and side.sum() <= few and side.sum() < rest.sum()):
            stray |= side
    if not stray.any():
        return rows
    span = f"{as_date(numbers[~stray][0])} to {as_date(numbers[~stray][-1])}"
    mask = rows.by_day(stray)
    fix = "Correct the date, or remove the row."
    findings.problems.append(rows.table.fault(date, f"is far from the other dates ({span})", mask, fix))
    return rows.keep(~mask)
