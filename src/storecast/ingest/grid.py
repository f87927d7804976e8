"""The rows of the sales and the future, placed on one grid of series and periods."""

from dataclasses import replace

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.config.forecast import MAX_HORIZON
from storecast.errors import InputError
from storecast.ingest.cells import PlacedTable, repeats
from storecast.ingest.inputs import Inputs
from storecast.ingest.roles import likely_store
from storecast.ingest.sales import check_absent, check_overlap, partly_missing
from storecast.ingest.series import Series, check_lookalikes, check_rounded, describe, series_of
from storecast.ingest.timeline import find_periods, on_weekday, periods_of
from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.limits import check_cells
from storecast.reading.rows import Rows


def place_sales(config: DataConfig, inputs: Inputs, findings: Findings) -> tuple[Dataset, list[PlacedTable]]:
    """A dataset of keys, periods, sales and requested cells; and the layers of the sales and the future."""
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
    placed, present = _place(config, rows, series, len(keys), periods, findings)
    check_lookalikes(keys, present, config.similar_ids == "refuse", name, findings)
    sales, unknown = _sales(rows, placed, config.target, findings)
    length = sales.shape[1]
    if config.sum_to:
        check_overlap(rows, series, config.date, findings)
        check_rounded(rows, findings)
        if config.absent == "unknown" and config.sum_to != "daily":
            unknown |= (partly_missing(rows, series, placed, periods) & present)[:, :length]
    if config.absent is None and not present.all():
        check_absent(present[:, :length], keys, periods, name, findings)
    store = likely_store(config.keys) if config.store is None else config.store
    hierarchy = Hierarchy(keys, config.keys, store or None)
    dataset = Dataset(hierarchy, config.date, periods, sales, config.absent or "unknown", unknown)
    if not (future and planned):
        return dataset, [placed]
    if (far := periods_of(future, periods) >= length + MAX_HORIZON).any():
        what = f"is over the limit of {MAX_HORIZON:,} {UNITS[periods.frequency]}s after the last sale"
        raise InputError(future.table.fault(config.date, what, far, "Correct the date, or remove the row."))
    ahead, requested = _place(config, future, planned.among(keys), len(keys), periods, findings)
    return replace(dataset, requested=requested), [placed, ahead]


def _all_keys(sold: Series, planned: Series, future: str, findings: Findings) -> pl.DataFrame:
    names = sold.keys.columns
    keys = pl.concat([sold.keys, planned.keys]).unique().sort(names)
    if len(keys) == len(sold.keys) + len(planned.keys):
        findings.problems.append(
            f"{future}: no series matches the sales. It has {describe(names, planned.keys.row(0))}, "
            f"and they have {describe(names, sold.keys.row(0))}. Write the ids alike."
        )
    return keys


def _sales(rows: Rows, placed: PlacedTable, target: str, findings: Findings) -> tuple[Array, Array]:
    """The sales and their blank cells. Rows after the last sale, left blank, only carry known columns."""
    assert rows.values is not None
    sales, blank = placed.spread(rows.values, "sum"), np.isnan(rows.values)
    if not blank.any():
        return sales, np.zeros(sales.shape, bool)
    periods = placed.first_periods
    length = periods[~blank].max(initial=0) + 1
    blank &= periods < length
    if blank.any():
        findings.notes.append(
            f"{quoted(target)} is blank, and counts as unknown, in {rows.table.show(blank)}."
        )
    return np.ascontiguousarray(sales[:, :length]), placed.mask(blank)[:, :length].copy()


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
) -> tuple[PlacedTable, Array]:
    """The layer of the sales or the future, and the cells that have a row."""
    width = int(periods.containing(rows.calendar[0][-1])) + 1
    check_cells(rows.table.name, count, width)
    cells = periods_of(rows, periods)
    cells += series * np.int32(width)
    table = replace(rows.table, frame=rows.table.frame.drop(config.date, config.target, strict=False))
    placed = PlacedTable(table, cells, (count, width), shared_cells=bool(config.sum_to))
    present = placed.mask()
    if not placed.shared_cells and np.count_nonzero(present) < len(rows):
        findings.problems.append(
            f"{rows.table.name}: the same series and {UNITS[periods.frequency]} is repeated in {repeats(rows, cells)}. "
            "Remove the extra rows or overlapping files, or add the key that tells them apart. If they are invoice "
            f'lines, set sum_to = "{periods.frequency}".'
        )
    return placed, present
