"""A date column for a sheet that has the date in parts, or only numbers its periods."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import polars as pl

from storecast.config.calendar_columns import PeriodOne
from storecast.config.data import Dating
from storecast.reading.files.sheets import Sheet
from storecast.reading.header import Wanted
from storecast.reading.labels import as_text

PERIOD_NUMBER = r"(?i)^(?:d|day|w|wk|week|m|month|p|period)?[ _]?(\d{1,4})$"


def dated(sheet: Sheet, form: Dating, wanted: Wanted, folders: Mapping[str, str]) -> Sheet:
    """The dates are text, so that one that cannot be read is reported like any other."""

    def place(name: str) -> int | None:
        return Wanted((name,), rename=wanted.rename).positions(sheet.header).get(name, [None])[0]

    def cells(name: str) -> pl.Expr | None:
        if (at := place(name)) is None:
            return pl.lit(folders[name]) if name in folders else None
        return as_whole(as_text(pl.col(str(at)), sheet.body.collect_schema()[str(at)]).str.strip_chars())

    at = place(form.date)
    if form.date_parts:
        named = form.date_parts.model_dump(exclude_none=True)
        parts = {unit: column for unit, name in named.items() if (column := cells(name)) is not None}
        if len(parts) == len(named):
            return sheet.with_column(len(sheet.header) if at is None else at, form.date, _joined(parts))
    if form.period_one and at is not None and (numbers := cells(form.date)) is not None:
        if not sheet.body.collect_schema()[str(at)].is_temporal():
            return sheet.with_column(at, sheet.header[at], _counted(numbers, form.period_one))
    elif form.period_one and wanted.wide:
        header = pl.select(_counted(pl.lit(pl.Series(sheet.header, dtype=pl.String)), form.period_one))
        return replace(sheet, header=header.to_series().to_list())
    return sheet


def as_whole(text: pl.Expr) -> pl.Expr:
    """2024.0 and 03 are 2024 and 3. Other text stays."""
    number = text.cast(pl.Float64, strict=False)
    return pl.coalesce(
        pl.when(number % 1 == 0).then(number.cast(pl.Int64, strict=False).cast(pl.String)), text
    )


def _joined(parts: Mapping[str, pl.Expr]) -> pl.Expr:
    """As 2024 3 31, 2024 m 3, 2024 w 13 or 2024 March."""
    if "day" in parts:
        return pl.concat_str(parts["year"], parts["month"], parts["day"], separator=" ", ignore_nulls=True)
    unit = "week" if "week" in parts else "month"
    within = parts[unit].str.replace(r"^(\d+)$", f"{unit[0]} ${{1}}")
    return pl.concat_str(parts["year"], within, separator=" ", ignore_nulls=True)


def _counted(written: pl.Expr, one: PeriodOne) -> pl.Expr:
    """What is no period's number stays as written."""
    ((unit, first),) = one.model_dump(exclude_none=True).items()
    steps = written.str.extract(PERIOD_NUMBER).cast(pl.Int32, strict=False) - 1
    if unit == "month":
        days = pl.lit(first).dt.offset_by(pl.format("{}mo", steps))
        days = days.dt.month_end() if (first + timedelta(1)).day == 1 else days
    else:
        days = (pl.lit(first).cast(pl.Int32) + steps * (7 if unit == "week" else 1)).cast(pl.Date)
    return pl.coalesce(days.cast(pl.String), written)
