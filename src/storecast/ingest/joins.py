"""Tables joined to the sales by some of the keys, by the date, or by both."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from storecast.config.data import DataConfig, Since, TableConfig
from storecast.errors import InputError
from storecast.ingest.cells import PlacedTable
from storecast.ingest.series import describe, series_of
from storecast.ingest.timeline import periods_of
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import Grouped
from storecast.numerics.packed import mapped
from storecast.panel.hierarchy import positions
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.frequency import grid_of, regular_spacing
from storecast.reading.header import Wanted
from storecast.reading.limits import check_cells
from storecast.reading.rows import Rows, column_dates
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY
from storecast.reading.text.numbers import blank_cells, read_numbers


@dataclass(frozen=True)
class Grid:
    keys: pl.DataFrame
    periods: Periods
    reach: int
    """The most periods that a forecast can need."""
    week_label: str
    order: str | None
    """How the sales write dates such as 03/04."""


def table_columns(table: TableConfig, config: DataConfig) -> Wanted:
    starts = tuple(name for since in table.since.values() for name in since.columns)
    optional = (*(() if table.on else (*config.keys, config.date)), *config.described)
    return Wanted((*(table.on or ()), *starts), optional, config.labels, rename=config.rename)


def place_table(rows: Rows, dated: bool, absent: str, grid: Grid, findings: Findings) -> PlacedTable:
    name, own = rows.table.name, series_of(rows)
    count = len(rows.calendar[0])
    days, ids = rows.by_day(np.arange(count, dtype=np.int32)), Grouped(own.codes, max(1, own.keys.height))
    if repeated := PlacedTable(rows.table, ids, days, count, dated=dated).repeats(rows):
        raise InputError(
            f"{name}: a joined table needs one row for each key, but it repeats in {repeated}. "
            "Remove the extra rows, or join on more columns."
        )
    used = grid.keys.select(own.keys.columns).unique(maintain_order=True) if own.keys.width else own.keys
    series = positions(grid.keys, used)
    if own.keys.width:
        unmatched = np.flatnonzero(positions(used, own.keys) < 0)
        example = describe(used.columns, used.row(int(unmatched[0]))) if len(unmatched) else ""
        if len(unmatched) == len(used):
            raise InputError(
                f"{name}: no row matches the sales. It has {describe(used.columns, own.keys.row(0))}, and they have "
                f"{example}. Write the ids alike."
            )
        if example and absent == "unknown":
            findings.notes.append(
                f"{rows.table.short_name} has no row for {len(unmatched):,} of the ids, such as {example}."
            )
    index, columns = _columns(rows, grid, findings) if dated else (np.zeros(len(rows), np.int32), None)
    lines = own.among(used)
    inside = (lines >= 0) & (index >= 0) & (index < (grid.reach if columns is None else columns[-1] + 1))
    if not inside.any():
        first, last = rows.calendar[0][[0, -1]]
        raise InputError(f"{name}: its dates, {first} to {last}, miss those of the sales. Export it again.")
    width = int(index[inside].max()) + 1
    check_cells(name, len(grid.keys), width)
    columns = None if columns is None else columns[columns < width]
    placed = Grouped(lines[inside], max(1, used.height))
    return PlacedTable(
        rows.table.keep(inside), placed, index[inside], width, dated, dated, series, columns, absent
    )


def _columns(rows: Rows, grid: Grid, findings: Findings) -> tuple[Array, Array | None]:
    """[row] columns; and, if the table's periods are longer than the sales', [period] the column of each."""
    days = rows.calendar[0]
    own = grid_of(days, regular_spacing(days) or "daily", grid.week_label)
    if own.days <= grid.periods.days:
        return periods_of(rows, grid.periods), None
    unit = UNITS[own.frequency]
    findings.notes.append(
        f"{rows.table.short_name} is {own.frequency}: its row for {days[0]} holds from {own.starts(0)} to "
        f"{own.ends(0)}, and so on for each {unit}."
    )
    columns = own.containing(grid.periods.dates(np.arange(grid.reach)))
    return periods_of(rows, own) - np.int32(columns[0]), columns - columns[0]


def flag_since(placed: PlacedTable, since: Since, grid: Grid, findings: Findings) -> Array:
    """[series, reach] 0 before the period that holds the start and 1 from then on; all 0 if no start is given."""
    table = placed.table
    if placed.dated:
        raise InputError(
            f"{table.name}: `since` needs a table with one row a key. Leave the date out of `on`."
        )
    if since.date:
        days = column_dates(table, since.date, grid.order, week_day=1).days
        given = ~blank_cells(table, since.date)
    else:
        days, given = _numbered_starts(table, since, findings)
    if (bad := given & (days == NO_DAY)).any():
        what = "is not a date" if since.date else f"and {quoted(since.year)} give no date"
        findings.problems.append(table.fault(since.columns[-1], what, bad, "Correct it, or leave it blank."))
    starts = np.where(days == NO_DAY, np.nan, grid.periods.containing(days.astype("datetime64[D]")))
    periods = np.arange(grid.reach)
    return mapped(
        lambda start: (periods >= start).astype(np.float32), placed.spread(starts, "min"), width=grid.reach
    )


def _numbered_starts(table: Table, since: Since, findings: Findings) -> tuple[Array, Array]:
    """[row] the first day of a month or an ISO week, and whether the row gives one."""
    columns = [read_numbers(table, name) for name in since.columns]
    for name, column in zip(since.columns, columns, strict=True):
        findings.problems += column.faults(table, name)
    year, number = (column.values for column in columns)
    sound = (year >= 1000) & (year <= date.max.year) & (number >= 1) & (number <= (12 if since.month else 53))
    january = (np.where(sound, year, 1970).astype(int) - 1970).astype("datetime64[Y]")
    steps = np.where(sound, number, 1).astype(int) - 1
    if since.month:
        days = (january.astype("datetime64[M]") + steps).astype("datetime64[D]")
    else:
        fourth = january.astype("datetime64[D]") + 3
        days = np.busday_offset(fourth, steps, roll="backward", weekmask="Mon")
    return np.where(sound, days.astype(int), NO_DAY), ~(np.isnan(year) & np.isnan(number))
