"""Dates as people and spreadsheets write them. A timestamp is the calendar day that it shows."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from storecast.config.data import FileFormat
from storecast.numerics.arrays import Array
from storecast.reading.frequency import density
from storecast.reading.labels import read_labels
from storecast.reading.text.date_words import date_words, without_time

_ISO = r"\d{4}-\d\d-\d\d"
_DOTTED, _UNDOTTED = r"\b\d\d?\. ?\d\d?\. ?\d\d", r"^\D*\d\d?[/-]"
_SERIAL = r"^[2-7]\d{4}([.,]\d+)?$"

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
    r"w \d\d? \d{4}": "w %V %G",
    r"\d{4} w \d\d?": "%G w %V",
}
_LONG, _SHORT = r"\d\d? \d\d? \d{4}", r"\d\d? \d\d? \d\d"
_RIVALS = {
    "day first": {_LONG: "%d %m %Y", _SHORT: "%d %m %y"},
    "month first": {_LONG: "%m %d %Y", _SHORT: "%m %d %y"},
    "year first": {_SHORT: "%y %m %d"},
    "year and month": {r"\d{4} \d\d?": "%Y %m", r"\d\d? \d{4}": "%m %Y", r"\d{6}": "%Y%m"},
    "year and week": {r"\d{4} \d\d?": "%G %V", r"\d\d? \d{4}": "%V %G", r"\d{6}": "%G%V"},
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
        return Dates(_numbered(column if column.dtype == pl.Date else column.dt.date()))
    labels = read_labels(column)
    if labels.names.str.contains(f"^{_ISO}$").all() and not form.date_format:
        return Dates(labels.rows(_numbered(labels.names.str.to_date("%Y-%m-%d", strict=False))))
    written = read_labels(without_time(labels.names))
    readings = _readings(written.names, form.date_format, week_day)
    if "day first" in readings and _dotted(written.names):
        readings.pop("month first", None)
    best = _likeliest(readings, order)
    days = labels.rows(written.rows(_numbered(readings[best[0]])))
    return Dates(days, best[0] or None, tuple(best) if len(best) > 1 else ())


def looks_like_date(texts: pl.Series, form: FileFormat) -> Array:
    return np.asarray(read_dates(texts, form).days != NO_DAY)


def as_date(day: int) -> date:
    result: date = np.datetime64(int(day), "D").item()
    return result


def _numbered(days: pl.Series) -> Array:
    real = days.is_between(date(2, 1, 1), date(9999, 12, 31)).fill_null(False)
    return (days.to_physical() if real.all() else days.to_physical().set(~real, NO_DAY)).to_numpy()


def _readings(texts: pl.Series, stated: str | None, week_day: int) -> dict[str, pl.Series]:
    """The days under each order that reads any; under "" if no order is needed."""
    iso = _formatted(texts, {_ISO: "%Y-%m-%d"}, week_day)
    if stated:
        pattern = re.sub(r"[T_, ]*%[HITR].*", "", stated)
        shape = r".*\d{4}.*" if re.search("%[YG]", pattern) else ".*"
        return {"": _formatted(texts, {shape: pattern}, week_day).fill_null(iso)}
    if not iso.has_nulls():
        return {"": iso}
    words = date_words(texts)
    # Jan 05 to Mar 28 are days without a year, not months over 23 years.
    ends = words.str.extract(r"^[a-z]{3} (\d\d)$").cast(pl.Int8).drop_nulls().to_numpy()
    if len(ends) and ends.min() + 20 <= ends.max() <= 31:
        return {"": iso}
    serial = texts.str.extract(r"^(\d+)").set(~texts.str.contains(_SERIAL), None).cast(pl.Int32, strict=False)
    plain = _formatted(words, _PLAIN, week_day).fill_null((serial - 25569).cast(pl.Date))
    rivals = {name: _formatted(words, shapes, week_day) for name, shapes in _RIVALS.items()}
    # 2024-05 is a month, unless the column counts on past 12.
    past_twelve = words.str.contains(r"^\d{4} (1[3-9]|[2-5]\d)$|^(1[3-9]|[2-5]\d) \d{4}$")
    if past_twelve.sum() < 2 and not words.str.contains(r"^\d{6}$").any():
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


def _dotted(texts: pl.Series) -> bool:
    """Where 01.02.2018 is written, it is never the second of January."""
    return texts.str.contains(_DOTTED).any() and not texts.str.contains(_UNDOTTED).any()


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
