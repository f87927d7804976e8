"""The rows of the sales and the future, placed on one grid of series and periods."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.config.forecast import MAX_HORIZON
from storecast.errors import InputError
from storecast.ingest.cells import PlacedTable
from storecast.ingest.inputs import Inputs
from storecast.ingest.roles import likely_store
from storecast.ingest.sales import any_of, check_absent, check_overlap, partly_missing
from storecast.ingest.series import Series, check_lookalikes, check_rounded, describe, series_of
from storecast.ingest.timeline import find_periods, on_weekday, periods_of
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import Grouped
from storecast.numerics.packed import built
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.limits import check_cells, check_history
from storecast.reading.rows import Rows


def place_sales(
    config: DataConfig, inputs: Inputs, findings: Findings
) -> tuple[Callable[[], Dataset], list[PlacedTable]]:
    """What makes a dataset of keys, periods, sales and requested cells; and the layers of the sales and the future.

    Neither holds on to `inputs`, which can so be let go before the sales' matrix takes its room.
    """
    name = inputs.sales.table.name
    if inputs.sales.values is None or np.isnan(inputs.sales.values).all():
        if findings.problems:  # The cause has been named, such as a decimal mark in doubt.
            raise InputError(findings.problems.pop())
        raise InputError(
            f"{name}: column {quoted(config.target)} has no numbers. Name the sales column as target."
        )
    periods, rows = find_periods(inputs.sales, config, findings)
    own, future = series_of(rows), None
    with findings.gathering():
        future = _future_rows(config, inputs.future, periods, findings)
    planned = series_of(future) if future else None
    keys = _all_keys(own, planned, future.table.name, findings) if future and planned else own.keys
    series = own.codes if len(keys) == len(own.keys) else own.among(keys)
    check_history(name, len(own.keys), _width(rows, periods), len(rows))
    placed = _place(config, rows, series, len(keys), periods, findings)
    check_lookalikes(keys, placed.mask, config.similar_ids == "refuse", name, findings)
    length, unknown = _blanks(rows, placed, config.target, findings)
    if config.sum_to:
        check_overlap(rows, placed.lines, config.date, findings)
        check_rounded(rows, findings)
        if config.absent == "unknown" and config.sum_to != "daily":
            unknown = any_of([unknown, partly_missing(rows, placed, periods)], length)
    if config.absent is None:
        check_absent(placed, length, keys, periods, findings)
    store = likely_store(config.keys) if config.store is None else config.store
    hierarchy = Hierarchy(keys, config.keys, store or None)
    values, absent = rows.values, config.absent or "unknown"
    assert values is not None

    def dataset(requested: Array | None = None) -> Dataset:
        sales = built(
            len(keys), length, lambda own: np.ascontiguousarray(placed.block(own, values, "sum")[:, :length])
        )
        return Dataset(hierarchy, config.date, periods, sales, absent, unknown, requested=requested)

    if not (future and planned):
        return dataset, [placed]
    if (far := periods_of(future, periods) >= np.int32(length + MAX_HORIZON)).any():
        what = f"is over the limit of {MAX_HORIZON:,} {UNITS[periods.frequency]}s after the last sale"
        raise InputError(future.table.fault(config.date, what, far, "Correct the date, or remove the row."))
    ahead = _place(config, future, planned.among(keys), len(keys), periods, findings)
    return lambda: dataset(built(*ahead.shape, ahead.mask)), [placed, ahead]


def _all_keys(sold: Series, planned: Series, future: str, findings: Findings) -> pl.DataFrame:
    names = sold.keys.columns
    keys = pl.concat([sold.keys, planned.keys]).unique().sort(names)
    if len(keys) == len(sold.keys) + len(planned.keys):
        findings.problems.append(
            f"{future}: no series matches the sales. It has {describe(names, planned.keys.row(0))}, "
            f"and they have {describe(names, sold.keys.row(0))}. Write the ids alike."
        )
    return keys


def _blanks(rows: Rows, placed: PlacedTable, target: str, findings: Findings) -> tuple[int, Array | None]:
    """The periods up to the last sale, and their blank cells. Later rows, left blank, only carry known columns."""
    assert rows.values is not None
    if rows.values.dtype.kind != "f" or not (blank := np.isnan(rows.values)).any():
        return placed.width, None
    length = int(placed.columns.max(where=~blank, initial=0)) + 1
    blank &= placed.columns < np.int32(length)
    if not blank.any():
        return length, None
    findings.notes.append(f"{quoted(target)} is blank, and counts as unknown, in {rows.table.show(blank)}.")
    return length, built(placed.lines.count, length, lambda own: placed.mask(own, blank)[:, :length].copy())


def _future_rows(config: DataConfig, rows: Rows | None, periods: Periods, findings: Findings) -> Rows | None:
    if rows is None:
        return None
    if not config.sum_to:
        rows = on_weekday(rows, periods, config.date, findings)
    inside = periods_of(rows, periods) >= 0
    if not inside.any():
        raise InputError(
            rows.table.fault(config.date, "is before the first sale", ~inside, "List the coming periods.")
        )
    return rows.keep(inside)


def _place(
    config: DataConfig, rows: Rows, series: Array, count: int, periods: Periods, findings: Findings
) -> PlacedTable:
    """The layer of the sales or the future."""
    check_cells(rows.table.name, count, width := _width(rows, periods))
    table = replace(rows.table, frame=rows.table.frame.drop(config.date, config.target, strict=False))
    placed = PlacedTable(table, Grouped(series, count), periods_of(rows, periods), width, bool(config.sum_to))
    if not placed.shared_cells and (repeated := placed.repeats(rows)):
        findings.problems.append(
            f"{rows.table.name}: the same series and {UNITS[periods.frequency]} is repeated in {repeated}. "
            "Remove the extra rows or overlapping files, or add the key that tells them apart. If they are invoice "
            f'lines, set sum_to = "{periods.frequency}".'
        )
    return placed


def _width(rows: Rows, periods: Periods) -> int:
    return int(periods.containing(rows.calendar[0][-1])) + 1
