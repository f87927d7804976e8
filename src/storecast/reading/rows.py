"""A table's rows of data, apart from its empty rows, totals and footnotes, and from the rows at fault."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import looked_up, tally
from storecast.reading.findings import Findings
from storecast.reading.labels import Labels
from storecast.reading.non_data import non_data_rows
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY, Dates, read_dates
from storecast.reading.text.numbers import Cell, read_target

_FORMATS = {
    "day first": "%d/%m/%Y",
    "month first": "%m/%d/%Y",
    "year first": "%y/%m/%d",
    "year and month": "%Y%m",
    "year and week": "%G%V",
}


@dataclass(frozen=True)
class Rows:
    table: Table
    keys: dict[str, Labels]
    """A name may have no row left."""
    days: Array
    """int32 days since 1970; all 0 in a table without dates."""
    values: Array | None = None
    """The target: float64 with NaN where it is blank, or whole numbers."""
    order: str | None = None

    def __len__(self) -> int:
        return len(self.days)

    def keep(self, mask: Array) -> Self:
        if mask.all():
            return self
        keys = {name: labels.keep(mask) for name, labels in self.keys.items()}
        values = None if self.values is None else self.values[mask]
        return replace(self, table=self.table.keep(mask), keys=keys, days=self.days[mask], values=values)

    @cached_property
    def calendar(self) -> tuple[Array, Array]:
        """The distinct days as datetime64[D], and the number of rows on each."""
        first = self.days.min()
        counts = tally(self.days, self.days.max() - first + 1, first)
        return (np.flatnonzero(counts) + first).astype("datetime64[D]"), counts[counts > 0]

    def by_day(self, values: Array) -> Array:
        """[row] the entry of `values`, which has one for each day of `calendar`."""
        days = self.calendar[0].astype(np.int32)
        lookup = np.zeros(days[-1] - days[0] + 1, values.dtype)
        lookup[days - days[0]] = values
        return looked_up(lookup, self.days, days[0])


def read_rows(
    table: Table,
    findings: Findings,
    keys: Sequence[str],
    date: str | None,
    target: str | None = None,
    order: str | None = None,
    week_day: int = 7,
) -> Rows:
    """Rows at fault are recorded and left out, so that the checks that follow can run too."""
    labels = {key: table.labels(key) for key in keys}
    dates = column_dates(table, date, order, week_day) if date else Dates(np.zeros(len(table), np.int32))
    numbers = read_target(table, target) if target else None
    rows = Rows(table, labels, dates.days, numbers.values if numbers else None, dates.order)
    # The keys are kept as labels, which take less room.
    table_only = replace(table, frame=table.frame.drop(keys)) if table.frame.width > len(keys) else table
    undated = dates.days == NO_DAY
    blank = {
        key: column.rows(column.names == "") for key, column in labels.items() if "" in column.names.head(1)
    }
    broken = reduce(np.logical_or, blank.values(), undated)
    data = ~non_data_rows(table, labels, date, undated, broken, rows.values, findings)
    if date and (undated & data).any():
        fix = 'Correct it, or name the form in the config, such as date_format = "%d.%m.%Y".'
        findings.problems.append(table.fault(date, "is not a date", undated & data, fix))
    for key, mask in blank.items():
        if (mask & data).any():
            findings.problems.append(table.fault(key, "is blank", mask & data, "Give every row its key."))
    if target and numbers and numbers.cells is not None:
        findings.problems += replace(numbers, cells=np.where(data, numbers.cells, 0)).faults(table, target)
        data &= ~numbers.are(Cell.DASH)
    if numbers and any(part.wide for part in table.parts) and numbers.are(Cell.BLANK).any():
        data &= ~(table.all_wide() & numbers.are(Cell.BLANK))
    if not (sound := data & ~broken).any():
        if data.any():
            raise InputError(findings.problems.pop())  # Every row is at fault, and that has been said.
        raise InputError(f"{table.name}: has no row of data below its header. Export it again.")
    return replace(rows, table=table_only).keep(sound)


def column_dates(table: Table, column: str, order: str | None = None, week_day: int = 7) -> Dates:
    dates = read_dates(table.frame[column], table.form, order, week_day)
    if dates.doubt:
        readable = dates.days != NO_DAY
        example = str(table.frame[column][int(readable.argmax())]).split()[0]
        mark = next((char for char in example if not char.isdigit()), "/")
        formats = [_FORMATS[name].replace("/", mark) for name in dates.doubt]
        if len(example.split(mark)[-1]) == 2:
            formats = [pattern.replace("%Y", "%y") for pattern in formats]
        fix = "Say which in the config: " + " or ".join(f'date_format = "{f}"' for f in formats) + "."
        raise InputError(table.fault(column, f"could be {' or '.join(dates.doubt)}", readable, fix))
    return dates
