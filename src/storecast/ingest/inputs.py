"""Every file that a config names, read once and as far as it can be on its own."""

from dataclasses import dataclass

from storecast.config.data import DataConfig, FileFormat, TableConfig
from storecast.errors import InputError
from storecast.ingest.events import event_columns
from storecast.ingest.joins import table_columns
from storecast.reading.findings import quoted
from storecast.reading.header import Wanted, missing_columns
from storecast.reading.mistyped_dates import check_swapped, without_mistyped
from storecast.reading.reader import Reader
from storecast.reading.rows import Rows, read_rows
from storecast.reading.table import Table

Tables = list[tuple[TableConfig, Rows]]


@dataclass(frozen=True)
class Inputs:
    sales: Rows
    future: Rows | None
    tables: Tables
    events: Rows | None


def read_inputs(config: DataConfig, reader: Reader) -> Inputs:
    """Raises if the sales cannot be read; the problems of the other files are then reported too."""
    findings, cell = reader.findings, (*config.keys, config.date)
    week_day = 7 if config.week_label == "end" else 1
    tables: list[Table | None] = []

    def read(location: str, form: FileFormat, wanted: Wanted, order: str | None, plan: bool) -> Rows | None:
        tables.append(table := reader.read(location, form, wanted))
        if table is None:
            return None
        with findings.gathering():
            keys = [key for key in config.keys if key in table.frame.columns]
            date = config.date if config.date in table.frame.columns else None
            if not (keys or date):
                raise missing_columns(table.name, cell, table.parts[0].header)
            rows = read_rows(table, findings, keys, date, wanted.wide and config.target, order, week_day)
            if date:
                check_swapped(rows, date)
            return without_mistyped(rows, config.date, findings) if plan else rows
        return None

    def columns(*more: str) -> Wanted:
        wide = (config.date, config.target) if more else None
        across = (config.keys[-1], config.series_columns) if config.series_columns else None
        return Wanted(
            (*cell, *more), config.described, config.labels, wide, config.rename, config.constants, across
        )

    sales = read(config.sales, config, columns(config.target), None, True)
    order, form = sales.order if sales else None, config.model_copy(update={"sheet": None})
    future = read(config.future, form, columns(), order, True) if config.future else None
    joined = []
    for table in config.tables:
        own = form.model_copy(
            update=table.model_dump(include=set(FileFormat.model_fields), exclude_unset=True)
        )
        if (rows := read(table.path, own, table_columns(table, config), order, False)) is not None:
            joined.append((table, rows))
    events = None
    if config.events and (listed := reader.read(config.events, form, event_columns(config))) is not None:
        with findings.gathering():
            events = read_rows(listed, findings, ["name"], "date", order=order)
    if None not in tables:
        with findings.gathering():
            _check_described(config, [table for table in tables if table is not None])
    if sales is None:
        raise findings.error()
    return Inputs(sales, future, joined, events)


def _check_described(config: DataConfig, tables: list[Table]) -> None:
    """A column that only the future has would have no history to learn from."""
    future = tables.pop(1) if config.future else None
    present = {name for table in tables for name in table.frame.columns}
    if future is not None and config.open in future.frame.columns:
        present.add(config.open or "")
    if lacking := [name for name in config.described if name not in present]:
        if future is not None and lacking[0] in future.frame.columns:
            raise InputError(
                f"{tables[0].name}: no column {quoted(lacking[0])}, which {future.short_name} has. "
                "Add its past values, or take it out of the config."
            )
        header = [name for table in tables for name in table.parts[0].header]
        raise missing_columns(", ".join(table.name for table in tables), lacking, header)
