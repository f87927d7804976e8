"""Public holidays and the user's own events, as rows of `Dataset.events`."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import get_args

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.dataset import EVENT_SCHEMA, Easter
from storecast.panel.feasts import easters
from storecast.reading.findings import Findings, quoted, some
from storecast.reading.header import Wanted, folded
from storecast.reading.labels import read_labels
from storecast.reading.rows import Rows, column_dates
from storecast.reading.text.dates import NO_DAY

_LONGEST = 366
Holidays = frozenset[tuple[str, date]]


def public_holidays(
    config: DataConfig, regions: Sequence[str], years: range, findings: Findings
) -> pl.DataFrame:
    """A region that names several subdivisions has the holidays of them all.

    A series in none has those of the subdivision in `country`, or else the days that most subdivisions keep.
    """
    import holidays

    country, _, part = (config.country or "").strip().upper().partition("-")
    try:
        nation = holidays.country_holidays(country)
    except (NotImplementedError, TypeError):
        raise InputError(
            f"[data] country = {quoted(config.country)} has no calendar. "
            'Use its two-letter code, such as "US", "DE" or "GB-ENG".'
        ) from None

    codes = {folded(name): code for name, code in nation.subdivisions_aliases.items()}
    codes |= {folded(prefix + code): code for code in nation.subdivisions for prefix in ("", f"{country}-")}
    if part and folded(part) not in codes:
        raise InputError(
            f"[data] country = {quoted(config.country)}: {country} has no such subdivision. "
            f"Use {', '.join([country, *(f'{country}-{code}' for code in nation.subdivisions)])}."
        )
    named = {region: [region] if folded(region) in codes else _places(region) for region in regions}
    if strays := sorted(
        {place for places in named.values() for place in places if folded(place) not in codes}
    ):
        examples = some([quoted(place) for place in strays])
        what = f"{quoted(config.region)} has {examples}, not a subdivision of {country}"
        if config.events:
            findings.notes.append(f"{what}: only the country's holidays and your events apply there.")
        else:
            findings.problems.append(f"Column {what}. Use {', '.join(nation.subdivisions) or 'no region'}.")
    found = {
        region: [codes.get(folded(place)) for place in places] or [None] for region, places in named.items()
    }
    found = found or {"": [None]}
    calendars = {code: _days_off(country, code, years) for code in set().union(*found.values())}
    if None in calendars and part:
        calendars[None] = _days_off(country, codes[folded(part)], years)
    elif None in calendars:
        calendars[None] |= _mostly_kept(country, nation.subdivisions, years)
    local = {region: set().union(*(calendars[code] for code in each)) for region, each in found.items()}
    everywhere = set.intersection(*local.values())
    rows: list[tuple[str, date, str | None]] = [(*holiday, None) for holiday in everywhere]
    rows += [(*holiday, region) for region, days in local.items() for holiday in days - everywhere]
    return pl.DataFrame(rows, EVENT_SCHEMA, orient="row")


@cache
def _days_off(country: str, subdivision: str | None, years: range) -> Holidays:
    calendar = _calendar(country, subdivision, years)
    return frozenset((name, day) for day, names in calendar.items() for name in _names(names))


def _calendar(country: str, subdivision: str | None, years: range) -> dict[date, str]:
    import holidays

    return dict(holidays.country_holidays(country, subdivision, years, language="en_US").items())


@cache
def _names(joined: str) -> list[str]:
    """A lunar holiday is "estimated" until it is announced, and must keep one name."""
    return re.sub(r" \(estimated\)|, estimated", "", joined).split("; ")


@cache
def easter_of(country: str, years: range) -> Easter | None:
    """The reckoning that most of the country's Easter days follow, also those that are not days off."""
    import holidays

    code = country.strip().upper().partition("-")[0]
    kinds = holidays.country_holidays(code).supported_categories
    calendar = holidays.country_holidays(code, years=years, language="en_US", categories=kinds)
    days = [day for name in ("Easter", "Good Friday", "Pentecost") for day in calendar.get_named(name)]
    votes = {
        name: int(np.isin(np.array(days, "datetime64[D]"), near).sum()) for name, near in _near(years).items()
    }
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _near(years: range) -> dict[Easter, Array]:
    """Good Friday to Easter Monday, and Pentecost with its Monday."""
    offsets = np.array([-2, -1, 0, 1, 49, 50])
    return {name: easters(name, years)[:, None] + offsets for name in get_args(Easter)}


@cache
def _mostly_kept(country: str, subdivisions: tuple[str, ...], years: range) -> Holidays:
    """The days beside the national ones that over half of the subdivisions keep, each under its commonest name."""
    national = {day for _, day in _days_off(country, None, years)}
    names, kept = Counter[tuple[str, date]](), Counter[date]()
    for code in subdivisions:
        calendar = _calendar(country, code, years)
        own = calendar.keys() - national
        kept.update(own)
        names.update((name, day) for day in own for name in set(_names(calendar[day])))
    commonest = {day: name for name, day in sorted(names, key=lambda holiday: (names[holiday], holiday))}
    return frozenset((commonest[day], day) for day, count in kept.items() if 2 * count > len(subdivisions))


def event_columns(config: DataConfig) -> Wanted:
    aliases = {"event": "name", "start": "date", config.date: "date", config.region or "region": "region"}
    return Wanted(("name", "date"), ("end", "region"), ("name", "region"), rename=aliases)


def own_events(rows: Rows, regions: Sequence[str], findings: Findings) -> pl.DataFrame:
    """One row for each day of an event, and for each region of the sales that it is in."""
    table, last = rows.table, rows.days
    if "end" in table.frame.columns:
        ends, written = column_dates(table, "end", rows.order).days, table.labels("end")
        last = np.where(written.rows(written.names == ""), rows.days, ends)
        if (bad := (last == NO_DAY) | (last < rows.days) | (last > rows.days + _LONGEST)).any():
            fix = "Give the event's last day, or leave it blank."
            raise InputError(table.fault("end", "is not a date in the year from the start", bad, fix))
    places = read_labels(table.frame.get_column("region", default=pl.Series([""] * len(rows))))
    matches = [_matching(place, regions) if place else [None] for place in places.names]
    if (lost := places.rows(np.array([not found for found in matches]))).any():
        if not regions:
            raise InputError(
                table.fault("region", "names a region", lost, "Set [data] region to the stores' column.")
            )
        findings.notes.append(
            f"{table.short_name}: no series is in the region of {table.show(lost, 'region')}."
        )
    names = rows.keys["name"]
    events = pl.DataFrame({"name": names.names.gather(names.codes), "first": rows.days, "last": last})
    events = events.with_columns(
        region=pl.Series(matches, dtype=pl.List(pl.String)).gather(places.codes),
        day=pl.int_ranges("first", pl.col("last") + 1),
    )
    return (
        events.filter(~lost).explode("region").explode("day").select(EVENT_SCHEMA.names()).cast(EVENT_SCHEMA)
    )


def _places(region: str) -> list[str]:
    return [place.strip() for place in re.split("[,;|]", region) if place.strip()]


def _matching(place: str, regions: Sequence[str]) -> list[str | None]:
    wanted = set(map(folded, _places(place)))
    return [region for region in regions if wanted.intersection(map(folded, _places(region)))]
