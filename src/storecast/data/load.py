"""Files in, a dataset out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.config.data import DataConfig
from storecast.config.forecast import MAX_HORIZON
from storecast.data.dataset import Column, Dataset, padded
from storecast.data.events import own_events, public_holidays
from storecast.data.findings import Findings, quoted
from storecast.data.inputs import Inputs, read_inputs
from storecast.data.joins import Grid, flag_since, place_table
from storecast.data.known import Layers
from storecast.data.layer import Layer, repeats
from storecast.data.limits import check_cells
from storecast.data.periods import Periods
from storecast.data.reader import Reader
from storecast.data.rows import Rows
from storecast.data.sales import check_absent, check_overlap, excluded, partly_missing
from storecast.data.series import describe, lookalikes, series_of
from storecast.data.timeline import UNITS, find_periods, on_weekday, periods_of
from storecast.errors import InputError

_YEARS_BEFORE, _YEARS_AFTER = 2, 6


def load_dataset(config: DataConfig, frames: Mapping[str, pl.DataFrame] | None = None) -> Dataset:
    """Read and validate every input. `frames` stands in for the files at the locations it names.

    Raises one InputError with every problem that could be found.
    """
    reader = Reader(frames or {})
    findings = reader.findings
    inputs = read_inputs(config, reader)
    with findings.gathering():
        dataset, layers = _sales(config, inputs, findings)
        dataset = _described(config, inputs, dataset, layers, findings)
        dataset = _with_events(config, inputs.events, dataset, findings)
    if findings.problems:
        raise findings.error()
    return replace(dataset, inputs=findings.inputs, notes=tuple(dict.fromkeys(findings.notes)))


def _sales(config: DataConfig, inputs: Inputs, findings: Findings) -> tuple[Dataset, list[Layer]]:
    """The dataset's keys, periods, sales and requested cells; and the layers of the sales and the future."""
    name = inputs.sales.table.name
    if inputs.sales.values is None or np.isnan(inputs.sales.values).all():
        raise InputError(
            f"{name}: column {quoted(config.target)} has no numbers. Name the sales column as target."
        )
    periods, rows = find_periods(inputs.sales, config, findings)
    assert rows.values is not None
    future = _future_rows(config, inputs.future, periods, findings)
    own, planned = series_of(rows), series_of(future) if future else None
    keys = own.keys
    if future and planned:
        keys = pl.concat([keys, planned.keys]).unique().sort(config.keys)
        if len(keys) == len(own.keys) + len(planned.keys):
            findings.problems.append(
                f"{future.table.name}: no series matches the sales. It has {describe(config.keys, planned.keys.row(0))}, "
                f"and they have {describe(config.keys, own.keys.row(0))}. Write the ids alike."
            )
    findings.notes += lookalikes(keys)
    series = own.codes if len(keys) == len(own.keys) else own.among(keys)
    layer, present = _place(config, rows, series, len(keys), periods, findings)
    blank = np.isnan(rows.values)
    # Rows after the last sale, with the target left blank, only carry known columns.
    length = (
        int(layer.marks(~blank).any(axis=0).nonzero()[0].max(initial=0)) + 1
        if blank.any()
        else layer.shape[1]
    )
    unknown = layer.marks(blank)
    if unknown[:, :length].any():
        blank &= layer.first_periods < length
        findings.notes.append(
            f"{quoted(config.target)} is blank, and counts as unknown, in {rows.table.show(blank)}."
        )
    if config.sum_to:
        check_overlap(rows, series, findings)
        if config.absent == "unknown" and config.sum_to != "daily":
            unknown |= partly_missing(rows, series, layer, periods) & present
    if config.absent is None and not present.all():
        check_absent(present[:, :length], keys, periods, name, findings)
    dataset = Dataset(
        keys=keys,
        date_name=config.date,
        periods=periods,
        sales=np.ascontiguousarray(layer.spread(rows.values, "sum")[:, :length]),
        absent=config.absent or "unknown",
        unknown=unknown[:, :length],
    )
    if not (future and planned):
        return dataset, [layer]
    if (far := periods_of(future, periods) >= length + MAX_HORIZON).any():
        what = f"is over the limit of {MAX_HORIZON:,} {UNITS[periods.frequency]}s after the last sale"
        raise InputError(future.table.fault(config.date, what, far, "Correct the date, or remove the row."))
    ahead, requested = _place(config, future, planned.among(keys), len(keys), periods, findings)
    return replace(dataset, requested=requested), [layer, ahead]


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
) -> tuple[Layer, Array]:
    """The layer of the sales or the future, and the cells that have a row."""
    width = int(periods.containing(rows.calendar[0][-1])) + 1
    check_cells(rows.table.name, count, width)
    cells = periods_of(rows, periods)
    cells += series * np.int32(width)
    layer = Layer(rows.table, cells, (count, width), folds=bool(config.sum_to))
    present = layer.marks()
    if not layer.folds and np.count_nonzero(present) < len(rows):
        findings.problems.append(
            f"{rows.table.name}: the same series and {UNITS[periods.frequency]} is repeated in {repeats(rows, cells)}. "
            "Remove the extra rows or overlapping files, or add the key that tells them apart. If they are invoice "
            f'lines, set sum_to = "{periods.frequency}".'
        )
    return layer, present


def _described(
    config: DataConfig, inputs: Inputs, dataset: Dataset, layers: list[Layer], findings: Findings
) -> Dataset:
    """Adds the known columns, the flags, the group and the region."""
    keys, periods, length = dataset.keys, dataset.periods, dataset.length
    grid = Grid(keys, periods, length + MAX_HORIZON, config.week_label)
    columns: dict[str, Column] = {}
    for table, rows in inputs.tables:
        with findings.gathering():
            layers.append(
                place_table(rows, config.date in rows.table.frame.columns, table.absent, grid, findings)
            )
            for flag, since in table.since.items():
                columns[flag] = Column(flag_since(layers[-1], since, grid, inputs.sales.order, findings))
            if not table.since and not set(config.described).intersection(rows.table.frame.columns):
                findings.notes.append(
                    f"No column of {rows.table.short_name} is used. Name those you want in `known`."
                )
    source = Layers(layers, len(keys), grid.reach, findings)
    # A column can be missing here only through a problem that has been recorded.
    held = {name for name in config.described if source.holding(name)}
    for name in config.known:
        if name in held and name != config.open:
            columns[name] = source.known(
                name, name in config.categorical, "max" if name == config.holiday else "mean"
            )

    def trait(name: str | None) -> pl.Series | None:
        return keys[name] if name in config.keys else source.trait(name) if name in held else None

    unknown = dataset.unknown
    assert unknown is not None
    if config.exclude:
        unknown |= excluded(config, keys, periods, length, findings)
    if config.in_stock in held:
        unknown |= padded(source.flag(config.in_stock, "min"), length) == 0
    return replace(
        dataset,
        unknown=unknown if unknown.any() else None,
        known={name: column for name, column in columns.items() if column.values.ndim == 2},
        static={name: column for name, column in columns.items() if column.values.ndim == 1},
        open=source.flag(config.open, "max") if config.open in held else None,
        holiday=source.flag(config.holiday, "max", named=True) if config.holiday in held else None,
        group=trait(config.group_column),
        region=trait(config.region),
    )


def _with_events(config: DataConfig, listed: Rows | None, dataset: Dataset, findings: Findings) -> Dataset:
    regions = [] if dataset.region is None else dataset.region.fill_null("").unique().sort().to_list()
    events = [dataset.events]
    if config.country:
        years = range(dataset.periods.first.year - _YEARS_BEFORE, dataset.last_day.year + _YEARS_AFTER + 1)
        with findings.gathering():
            events.append(public_holidays(config, regions, years, findings))
    if listed is not None:
        events.append(own_events(listed, regions, findings))
    return replace(dataset, events=pl.concat(events).unique().sort("day", "name", "region"))
