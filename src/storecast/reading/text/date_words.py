"""The words and times of day that are written round a date's numbers, in English, German and French."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.reading.labels import read_labels

_TIME = (
    r"(?i)(?:[t_]|,?\s+(?:à\s+)?)(\d{1,2})[:h](\d\d)(?::\d\d(?:[.,:]\d+)?)?"
    r"\s*([ap]m)?\s*(?:[a-z]+/[\w/]+|[a-z]{1,5})?\s*(?:[+-]\d\d?:?\d*)?(?:\[.*\])?$"
)
# Databases' own timestamps, and their usual spelling: SAP and tills, SAS, Oracle.
_STAMPS = {
    r"^(\d{8})[T ]?(\d\d)(\d\d)\d\dZ?$": "${1} ${2}:${3}",
    r"^(\d\d[A-Za-z]{3}\d{4}):": "${1} ",
    r"^(\S{8,}) (\d\d)\.(\d\d)\.(\d\d)": "${1} ${2}:${3}:${4}",
}
_WEEKDAY = (
    r"^((mon|tue|wed|thu|fri|sat|sun|die|mit|don|fre|sam|son|lun|mer|jeu|ven|dim)[a-z]*|mo|di|mi|do|fr|sa|so|mardi)\b"
    r"|^mar\b\.?( \d+[ /.](\d+[/.]|[a-z]))"  # Tuesday in French, unless it is the month.
)
_MONTHS = {
    "jan": "january januar janner janvier janv",
    "feb": "february februar fevrier fevr fev",
    "mar": "march marz maerz mrz mars",
    "apr": "april avril avr",
    "may": "mai",
    "jun": "june juni juin",
    "jul": "july juli juillet juil",
    "aug": "august aout",
    "sep": "september septembre sept",
    "oct": "october oktober okt octobre",
    "nov": "november novembre",
    "dec": "december dezember dez decembre",
}
_SPELLINGS = {
    word: short
    for short, words in {**_MONTHS, "w": "week wk cw kw woche semaine sem s"}.items()
    for word in words.split()
}


def without_time(texts: pl.Series) -> pl.Series:
    return _usual(texts).str.replace(_TIME, "")


def minute_of_day(column: pl.Series) -> Array:
    """[row] the time that a timestamp shows; 0 for a bare date."""
    if column.dtype == pl.Date:
        return np.zeros(len(column), np.int16)
    if column.dtype == pl.Datetime:
        return (column.dt.hour().cast(pl.Int16) * 60 + column.dt.minute()).fill_null(0).to_numpy()
    labels = read_labels(column)
    hour, minute, half = _usual(labels.names).str.extract_groups(_TIME).struct.unnest()
    hours, afternoon = hour.cast(pl.Int16), (half.str.to_lowercase() == "pm").cast(pl.Int16)
    return labels.rows(
        ((hours % 12 + 12 * afternoon).fill_null(hours) * 60 + minute.cast(pl.Int16)).fill_null(0)
    )


def date_words(texts: pl.Series) -> pl.Series:
    """The numbers, months and week signs alone: "Fr., 1. März 2024" is "1 mar 2024", and "KW5/2024" is "w 5 2024"."""
    return (
        texts.str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"\p{M}", "")
        .str.replace(_WEEKDAY, "${3}")
        .str.replace(r"(\d)(st|nd|rd|th|er)\b", "${1}")
        .str.replace_all("[年月日]", " ")
        .str.extract_all(r"\d+|\p{L}+")
        .list.eval(pl.element().replace(_SPELLINGS))
        .list.join(" ")
    )


def _usual(texts: pl.Series) -> pl.Series:
    for stamp, usual in _STAMPS.items():
        texts = texts.str.replace(stamp, usual)
    return texts
