"""Dates as people and spreadsheets write them. A timestamp is the calendar day that it shows."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.config.data import FileFormat
from storecast.data.frequency import density
from storecast.data.labels import read_labels

_TIME = (
    r"(?i)(?:[t_]|,?\s+)(\d{1,2}):(\d\d)(?::\d\d(?:[.,]\d+)?)?"
    r"\s*([ap]m)?\s*(?:[a-z]{1,5})?\s*(?:[+-]\d\d?:?\d*)?(?:\[.*\])?$"
)
_SERIAL = r"^[2-7]\d{4}([.,]\d+)?$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"

# A shape of the words and numbers in a date, and its format.
_PLAIN = {
    r"\d{4} \d\d? \d\d?": "%Y %m %d",
    r"\d{8}": "%Y%m%d",
    r"\d\d? [a-z]{3} \d{4}": "%d %b %Y",
    r"\d\d? [a-z]{3} \d\d": "%d %b %y",
    r"[a-z]{3} \d\d? \d{4}": "%b %d %Y",
    r"\d{4} [a-z]{3} \d\d?": "%Y %b %d",
    r"[a-z]{3} \d{4}": "%b %Y",
    r"[a-z]{3} \d\d": "%b %y",
    r"\d{4} [a-z]{3}": "%Y %b",
    r"\d{4} m \d\d?": "%Y m %m",
    r"\d\d? \d{4}": "%m %Y",
    r"\d{4} w \d\d?": "%G w %V",
}
_LONG, _SHORT = r"\d\d? \d\d? \d{4}", r"\d\d? \d\d? \d\d"
_RIVALS = {
    "day first": {_LONG: "%d %m %Y", _SHORT: "%d %m %y"},
    "month first": {_LONG: "%m %d %Y", _SHORT: "%m %d %y"},
    "year first": {_SHORT: "%y %m %d"},
    "year and month": {r"\d{4} \d\d?": "%Y %m", r"\d{6}": "%Y%m"},
    "year and week": {r"\d{4} \d\d?": "%G %V", r"\d{6}": "%G%V"},
}


@dataclass(frozen=True)
class Dates:
    days: Array
    """[row] int32 days since 1970, or `NO_DAY`."""
    order: str | None = None
    """How numbers such as 03/04 were read, where that had to be settled."""
    doubt: tuple[str, ...] = ()
    """The orders that fit equally well. `days` then follows the first, and is not to be used."""


NO_DAY = np.iinfo(np.int32).min


def read_dates(column: pl.Series, form: FileFormat, order: str | None = None, week_day: int = 7) -> Dates:
    """`order` settles what the column cannot. A numbered week is dated on its `week_day` (Monday is 1)."""
    if column.dtype in (pl.Date, pl.Datetime):
        return Dates(_numbered(column.dt.date()))
    labels = read_labels(column)
    written = read_labels(labels.names.str.replace(_TIME, ""))
    readings = _readings(written.names, form.date_format, week_day)
    best = _likeliest(readings, order)
    days = labels.rows(written.rows(_numbered(readings[best[0]])))
    return Dates(days, best[0] or None, tuple(best) if len(best) > 1 else ())


def looks_like_date(texts: pl.Series, form: FileFormat) -> Array:
    return np.asarray(read_dates(texts, form).days != NO_DAY)


def minute_of_day(column: pl.Series) -> Array:
    """[row] the time that a timestamp shows; 0 for a bare date."""
    if column.dtype == pl.Datetime:
        return (column.dt.hour().cast(pl.Int16) * 60 + column.dt.minute()).fill_null(0).to_numpy()
    if column.dtype == pl.Date:
        return np.zeros(len(column), np.int16)
    labels = read_labels(column)
    hour, minute, half = labels.names.str.extract_groups(_TIME).struct.unnest()
    hours, afternoon = hour.cast(pl.Int16), (half.str.to_lowercase() == "pm").cast(pl.Int16)
    return labels.rows(
        ((hours % 12 + 12 * afternoon).fill_null(hours) * 60 + minute.cast(pl.Int16)).fill_null(0)
    )


def as_date(day: int) -> date:
    result: date = np.datetime64(int(day), "D").item()
    return result


def _numbered(days: pl.Series) -> Array:
    real = days.is_between(date(2, 1, 1), date(9999, 12, 31))
    return days.to_physical().set(~real.fill_null(False), NO_DAY).to_numpy()


def _readings(texts: pl.Series, stated: str | None, week_day: int) -> dict[str, pl.Series]:
    """The days under each order that reads any; under "" if no order is needed."""
    iso = _formatted(texts, {r"\d{4}-\d\d-\d\d": "%Y-%m-%d"}, week_day)
    if stated:
        pattern = re.sub(r"[T_, ]*%[HITR].*", "", stated)
        shape = r".*\d{4}.*" if re.search("%[YG]", pattern) else ".*"
        return {"": _formatted(texts, {shape: pattern}, week_day).fill_null(iso)}
    if not iso.has_nulls():
        return {"": iso}
    words = (
        texts.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(rf"{_MONTH}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)\b", "${1}")
        .str.replace_all("[年月日]", " ")
        .str.extract_all(r"\d+|\p{L}+")
        .list.join(" ")
    )
    serial = texts.str.extract(r"^(\d+)").set(~texts.str.contains(_SERIAL), None).cast(pl.Int32, strict=False)
    plain = _formatted(words, _PLAIN, week_day).fill_null((serial - 25569).cast(pl.Date))
    rivals = {name: _formatted(words, shapes, week_day) for name, shapes in _RIVALS.items()}
    # 2024-05 is a month, unless the column counts on past 12.
    if words.str.contains(r"^\d{4} (1[3-9]|[2-5]\d)$").sum() < 2 and not words.str.contains(r"^\d{6}$").any():
        del rivals["year and week"]
    return {name: days.fill_null(plain) for name, days in rivals.items() if days.count()} or {"": plain}


def _formatted(texts: pl.Series, shapes: dict[str, str], week_day: int) -> pl.Series:
    days = pl.Series([None] * len(texts), dtype=pl.Date)
    for shape, pattern in shapes.items():
        fitting = texts.set(~texts.str.contains(f"^{shape}$"), None)
        if not fitting.count():
            continue
        if not re.search("%[dejuaAF]", pattern):
            code, day = ("%u", week_day) if re.search("%[VUW]", pattern) else ("%d", 1)
            fitting, pattern = fitting + f" {day}", f"{pattern} {code}"
        try:
            days = days.fill_null(fitting.str.to_date(pattern, strict=False))
        except pl.exceptions.PolarsError:
            continue  # A malformed date_format reads nothing, which is then reported with the rows.
    return days


def _likeliest(readings: dict[str, pl.Series], order: str | None) -> list[str]:
    """The orders that read the most values; of those, the one that spaces them far more evenly."""
    most = max(days.count() for days in readings.values())
    names = [name for name, days in readings.items() if days.count() == most]
    if all(readings[name].equals(readings[names[0]]) for name in names):
        return names[:1]
    if order in names:
        return [order]
    even = {name: density(np.unique(readings[name].drop_nulls().to_numpy())) for name in names}
    names.sort(key=lambda name: -even[name])
    return [name for name in names if most < 3 or even[names[0]] < 0.25 or 3 * even[name] > even[names[0]]]
