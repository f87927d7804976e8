"""Guessing where the date is: in one column, in parts, or as a period's number."""

import polars as pl

from storecast.ingest.roles import DATE, DAY, MONTH, WEEK, YEAR, Guess
from storecast.reading.files.dating import PERIOD_NUMBER, as_whole
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY, read_dates

_UNITS = {"week": WEEK, "month": MONTH, "day": DAY}


def guess_date(table: Table, names: list[str]) -> dict[str, Guess]:
    """`date`, and the setting that it needs, if any."""
    unknown = "No column reads as dates. Fill in the date column, and date_format if its form is unusual."
    return (
        _column(table, names)
        or _parts(table, names)
        or _numbered(table, names)
        or {"date": Guess(None, unknown)}
    )


def _column(table: Table, names: list[str]) -> dict[str, Guess]:
    for name in sorted(names, key=DATE.rank):
        sample = table.frame[name].drop_nulls().head(2000)
        # Invoice numbers and takings can look like 20240131 or a spreadsheet's day count.
        digits = sample.cast(pl.String).str.contains(r"^\d+([.,]\d+)?$").all()
        if sample.is_empty() or (digits and name not in DATE):
            continue
        readable = read_dates(sample, table.form).days != NO_DAY
        if readable.mean() > 0.6:
            return {"date": Guess(name, f"Its values are dates, such as {sample[int(readable.argmax())]}.")}
    return {}


def _parts(table: Table, names: list[str]) -> dict[str, Guess]:
    year = next((name for name in names if name in YEAR and _mostly(table, name, r"^(19|20)\d\d$")), None)
    found: dict[str, str] = {}
    for name in names:
        # "Day of week" and "week of month" are not the date's parts.
        units = [unit for unit, role in _UNITS.items() if name in role]
        if name != year and (len(units) == 1 or units == ["month", "day"]):
            found.setdefault(units[-1], name)
    for units in (["month", "day"], ["week"], ["month"]):
        if (
            year
            and found.keys() >= set(units)
            and ("day" not in units or len(table.labels(found["day"]).names) > 7)
        ):
            why = "The date stands in these columns." + (
                " Check this: weeks must be ISO weeks." * ("week" in units)
            )
            return {
                "date": Guess("date", "This names the date in the outputs."),
                "date_parts": Guess({"year": year} | {unit: found[unit] for unit in units}, why),
            }
    return {}


def _numbered(table: Table, names: list[str]) -> dict[str, Guess]:
    if not (counts := [name for name in names if name in DATE and _mostly(table, name, PERIOD_NUMBER)]):
        return {}
    name = max(counts, key=lambda name: len(table.labels(name).names))
    unit = next((unit for unit, role in _UNITS.items() if name in role), "week")
    ask = f"Fill in the date of period 1, and whether it is a day, week or month, such as {{ {unit} = 2024-01-01 }}."
    return {"date": Guess(name, "It numbers the periods."), "period_one": Guess(None, ask)}


def _mostly(table: Table, name: str, pattern: str) -> bool:
    labels = table.labels(name)
    fitting = pl.select(as_whole(pl.lit(labels.names)).str.contains(pattern)).to_series()
    return bool(labels.rows(fitting).mean() > 0.6)
