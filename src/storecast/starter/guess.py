"""A look at a sales file, to guess its config. Every guess carries its reason."""

from dataclasses import dataclass, field
from itertools import compress

import polars as pl

from storecast.config.data import OUTPUT_COLUMN, SELECTOR, FileFormat
from storecast.errors import InputError
from storecast.ingest.roles import DATE, NO_TARGET, PRODUCT, STORE, TARGET, Guess
from storecast.reading.files.sheets import Sheet
from storecast.reading.header import Wanted
from storecast.reading.reader import Reader, folder_values, is_plain
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY, looks_like_date, read_dates
from storecast.reading.text.numbers import Cell, holds_words, read_numbers
from storecast.starter.guess_keys import guess_keys


@dataclass
class Look:
    """Settings of `[data]` in the order they are written, and the columns that none of them names."""

    settings: dict[str, Guess] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)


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
    if wide:
        why = f"The sheet has a column for each of {periods.sum()} periods; this names the %s in the outputs."
        date, target = Guess(wide[0], why % "date"), Guess(wide[1], why % "values")
    else:
        date = _date(table, names)
        if str(date.value) in compress(header, periods):
            raise InputError(f"{sheet.name}: has no header. Add a first row that names the columns.")
        target = _target(table, [name for name in names if name != date.value])
    names = [name for name in names if name not in (date.value, target.value)]
    look = Look({"keys": Guess(None, 'Fill in the columns that name a series, such as ["store", "item"].')})
    look.settings |= {"date": date, "target": target}
    if isinstance(date.value, str) and isinstance(target.value, str):
        look.settings |= guess_keys(table, names, date.value, target.value)
    keys = look.settings["keys"].value
    look.others = [name for name in names if not isinstance(keys, list) or name not in keys]
    return _renamed(look)


def _largest_sheet(location: str, form: FileFormat) -> Sheet:
    reader = Reader()
    sheets = next(reader.files(location, form, Wanted()), None)
    if sheets is None:
        raise reader.findings.error()
    return max(
        sheets,
        key=lambda sheet: len(sheet.header) * (len(sheets) == 1 or len(sheet.read(lambda _: [pl.first()]))),
    )


def _read(location: str, form: FileFormat, wanted: Wanted) -> Table:
    reader = Reader()
    if (table := reader.read(location, form, wanted)) is None:
        raise reader.findings.error()
    if not len(table):
        raise InputError(f"{table.name}: has no row below its header. Export it again.")
    return table


def _date(table: Table, names: list[str]) -> Guess:
    for name in sorted(names, key=DATE.rank):
        sample = table.frame[name].drop_nulls().head(2000)
        # Invoice numbers and takings can look like 20240131 or a spreadsheet's day count.
        digits = sample.cast(pl.String).str.contains(r"^\d+([.,]\d+)?$").all()
        if sample.is_empty() or (digits and name not in DATE):
            continue
        readable = read_dates(sample, table.form).days != NO_DAY
        if readable.mean() > 0.6:
            return Guess(name, f"Its values are dates, such as {sample[int(readable.argmax())]}.")
    return Guess(
        None,
        "No column reads as dates. Fill in the date column, and date_format if its form is unusual. "
        "A date must stand in one column, with its year.",
    )


def _target(table: Table, names: list[str]) -> Guess:
    def numeric(name: str) -> bool:
        numbers = read_numbers(table, name)
        return not (holds_words([numbers]) or numbers.are(Cell.BLANK).all())

    def unlikeliness(name: str) -> tuple[int, ...]:
        return (
            name in NO_TARGET,
            TARGET.rank(name),
            name in STORE or name in PRODUCT,
            -table.frame[name].n_unique(),
        )

    ranked = sorted(filter(numeric, names), key=unlikeliness)
    if not ranked:
        return Guess(None, "No column holds numbers. Fill in the column to forecast.")
    if ranked[0] not in TARGET:
        return Guess(ranked[0], "Check this: no name suggests sales, and these are the most varied numbers.")
    rivals = "".join(f" Or {name}." for name in ranked[1:] if name in TARGET)
    return Guess(ranked[0], f"Numbers, under a name that suggests sales.{rivals}")


def _renamed(look: Look) -> Look:
    keys, date = look.settings["keys"], look.settings["date"]
    names = keys.value if isinstance(keys.value, list) else []
    if rename := {name: f"my_{name}" for name in (*names, str(date.value)) if OUTPUT_COLUMN.fullmatch(name)}:
        look.settings["keys"] = Guess([rename.get(name, name) for name in names] or None, keys.reason)
        look.settings["date"] = Guess(rename.get(str(date.value), date.value), date.reason)
        look.settings["rename"] = Guess(rename, "The outputs have a column of that name already.")
    return look
