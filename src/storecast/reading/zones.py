"""Stored timestamps, as the clocks of the business show them."""

import polars as pl

from storecast.errors import InputError
from storecast.numerics.grouped import stretches
from storecast.reading.findings import quoted

_FEW_TIMES = 4


def local_times(stamps: pl.Series, zone: str | None, file: str) -> pl.Series:
    """`stamps` without a zone. Midnights throughout are dates, which no zone moves."""
    assert isinstance(stamps.dtype, pl.Datetime)
    stored, shown = stamps.dtype.time_zone, stamps.dt.replace_time_zone(None)
    times = _times(shown)
    if (times.to_physical() == 0).all():
        return shown
    if zone:
        moments = stamps if stored else stamps.dt.replace_time_zone("UTC")
        local = moments.dt.convert_time_zone(zone).dt.replace_time_zone(None)
        # A column with no zone is local already, unless it proves to be local midnights in UTC.
        return local if stored or (_times(local).to_physical() == 0).all() else shown
    hours = set(times.dt.hour())
    if stored in ("UTC", "Etc/UTC"):
        doubtful = len(times) <= _FEW_TIMES or bool(hours & {23, 0})
    else:
        # Midnights that follow a clock change: on the hour, an hour apart, and never both on one day.
        hourly = len(times) == 2 and times.to_physical().diff()[1] == 3600e9 and times[0].minute == 0
        doubtful = not stored and hourly and shown.dt.date().n_unique() >= shown.n_unique() - 1 > _FEW_TIMES
    if doubtful:
        raise InputError(
            f"{file}: column {quoted(stamps.name)} holds times in UTC, such as {shown.drop_nulls()[0]}, whose day "
            'depends on the place. Name the business\'s zone in [data], such as timezone = "Europe/Berlin", or "UTC".'
        )
    return shown


def _times(stamps: pl.Series) -> pl.Series:
    times = pl.concat(stamps[rows].dt.time().unique() for rows in stretches(len(stamps)))
    return times.unique().drop_nulls().sort()
