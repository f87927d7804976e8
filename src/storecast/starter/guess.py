"""A look at a sales file, to guess its config. Every guess carries its reason."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import polars as pl

from storecast.config.data import OUTPUT_COLUMN, SELECTOR, Dating, FileFormat
from storecast.errors import InputError
from storecast.ingest.roles import Guess
from storecast.numerics.arrays import Array
from storecast.reading.files.sheets import Sheet
from storecast.reading.header import Wanted
from storecast.reading.reader import Reader, folder_values, is_plain
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY, looks_like_date, read_dates
from storecast.starter.guess_date import guess_date
from storecast.starter.guess_keys import guess_keys
from storecast.starter.guess_target import guess_target

_TARGET_ROWS = 3_000_000
"""The rows by which a column is judged to hold sales."""


@dataclass
class Look:
    """Settings of `[data]` in the order they are written, and the columns that none of them names."""

    settings: dict[str, Guess] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)

    def unnamed(self, names: list[str]) -> list[str]:
        used: list[object] = []
        for guess in self.settings.values():
            value = list(guess.value.values()) if isinstance(guess.value, dict) else guess.value
            used += value if isinstance(value, list) else [value]
        return [name for name in names if name not in used]


def look_at(location: str, form: FileFormat) -> Look:
    """Guess the keys, the date and the target, and whether the rows are invoice lines."""
    # Only the date's zone matters, and the check of the drafted config asks for that.
    form = form.model_copy(update={"timezone": form.timezone or "UTC"})
    sheet = _largest_sheet(location, form)
    header = [name.strip() for name in sheet.header]
    periods = looks_like_date(pl.Series(header, dtype=pl.String), form)
    wide = ("date", "sales") if periods.sum() > 1 else None
    plain = [is_plain(kind) for kind in sheet.body.collect_schema().dtypes()]
    names = [name for at, name in enumerate(header) if name and header.count(name) == 1 and plain[at]]
    names = [name for name in names if not SELECTOR.fullmatch(name)]
    if wide:
        names = [name for name in names if header.index(name) < periods.argmax() and name.lower() not in wide]
        if not names and not periods[0] and not header[0]:
            raise InputError(f"{sheet.name}: the first column has no name. Give it one, such as store.")
    names += [name for name in folder_values(sheet.name) if name not in names]
    table = _read(location, form, Wanted((*names, *(wide or ())), wide=wide))
    look = Look({"keys": Guess(None, 'Fill in the columns that name a series, such as ["store", "item"].')})
    if wide:
        why = f"The sheet has a column for each of {periods.sum()} periods; this names the %s in the outputs."
        look.settings |= {"date": Guess(wide[0], why % "date"), "target": Guess(wide[1], why % "values")}
    else:
        look.settings |= guess_date(table, names)
        if str(look.settings["date"].value) in compress(header, periods):
            raise InputError(f"{sheet.name}: has no header. Add a first row that names the columns.")
        if dating := _dating(look, form):
            table = _read(location, dating, Wanted(tuple(dict.fromkeys((*names, dating.date)))))
        head = replace(table, frame=table.frame.head(_TARGET_ROWS))
        look.settings |= guess_target(head, look.unnamed(names), _days(head, look.settings["date"].value))
    names, date, target = look.unnamed(names), look.settings["date"].value, look.settings["target"].value
    if "series_columns" in look.settings:
        look.settings["keys"] = Guess(["series"], "This names the key whose values are those columns' names.")
    elif isinstance(date, str) and isinstance(target, str):
        look.settings |= guess_keys(table, names, date, target)
    keys = look.settings["keys"].value
    look.others = [name for name in names if not isinstance(keys, list) or name not in keys]
    return _renamed(look)


def _dating(look: Look, form: FileFormat) -> Dating | None:
    """How to read the dates, if no column holds them. For the other guesses, any date will do for period 1."""
    given: dict[str, object] = {
        name: look.settings[name].value for name in ("date", "date_parts") if name in look.settings
    }
    if "period_one" in look.settings:
        given["period_one"] = {"week": "2000-01-02"}
    return Dating.model_validate(form.model_dump() | given) if len(given) > 1 else None


def _largest_sheet(location: str, form: FileFormat) -> Sheet:
    reader = Reader()
    sheets = next(reader.files(location, form, Wanted()), None)
    if sheets is None:
        raise reader.findings.error()
    return max(
        sheets,
        key=lambda sheet: (
            len(sheet.header) * (len(sheets) == 1 or len(sheet.read(lambda _: [pl.first()], pl.concat)))
        ),
    )


def _read(location: str, form: FileFormat, wanted: Wanted) -> Table:
    reader = Reader()
    if (table := reader.read(location, form, wanted)) is None:
        raise reader.findings.error()
    if not len(table):
        raise InputError(f"{table.name}: has no row below its header. Export it again.")
    return table


def _days(table: Table, date: object) -> Array:
    if not isinstance(date, str):
        return np.full(len(table), NO_DAY)
    return read_dates(table.frame[date], table.form).days


def _renamed(look: Look) -> Look:
    keys, date = look.settings["keys"], look.settings["date"]
    names = keys.value if isinstance(keys.value, list) else []
    if rename := {name: f"my_{name}" for name in (*names, str(date.value)) if OUTPUT_COLUMN.fullmatch(name)}:
        look.settings["keys"] = Guess([rename.get(name, name) for name in names] or None, keys.reason)
        look.settings["date"] = Guess(rename.get(str(date.value), date.value), date.reason)
        look.settings["rename"] = Guess(rename, "The outputs have a column of that name already.")
    return look
