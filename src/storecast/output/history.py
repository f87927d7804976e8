"""What a run saw, as the tables that it saves, and back again: all that its pages draw beside the forecast."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.output.manifest import Manifest
from storecast.panel.dataset import Column, Dataset
from storecast.panel.hierarchy import Hierarchy, positions
from storecast.reading.frequency import grid_of

_CLOSED, _UNKNOWN = "(closed)", "(unknown)"


def history_tables(
    dataset: Dataset, manifest: Manifest, flags: Mapping[str, Array]
) -> dict[str, pl.LazyFrame]:
    """Lazy, as the keys take room. `flags` are [series, period] bool."""
    sales, periods, keys = dataset.sales[:, : manifest.length], dataset.periods, dataset.keys

    def keyed(series: Array, *columns: pl.Series) -> pl.LazyFrame:
        rows = pl.LazyFrame([pl.Series(" row", series, pl.UInt32), *columns])
        rows = rows.join(keys.lazy().with_row_index(" row"), on=" row", how="left", maintain_order="left")
        return rows.select(*keys.columns, *(column.name for column in columns))

    def spans(name: str, on: Array) -> pl.LazyFrame:
        series, edges = np.nonzero(np.diff(on, axis=1, prepend=False, append=False))
        dates = {"first_date": periods.dates(edges[::2]), "last_date": periods.dates(edges[1::2] - 1)}
        return keyed(series[::2], *pl.DataFrame(dates)).with_columns(value=pl.lit(name))

    has_row, width = ~np.isnan(sales), max(window.width for window in manifest.windows)
    days = periods.dates(np.arange(sales.shape[1])).astype(np.int32)
    history = keyed(
        np.repeat(np.arange(len(sales), dtype=np.uint32), has_row.sum(axis=1)),
        pl.Series(dataset.date_name, np.broadcast_to(days, sales.shape)[has_row]).cast(pl.Date),
        pl.Series(manifest.layout["target"], sales[has_row]),
    )
    none = has_row[:, :0]
    unknown = none if dataset.unknown is None else dataset.unknown[:, : manifest.length]
    flags = {**flags, _UNKNOWN: unknown, _CLOSED: none if dataset.open is None else dataset.open == 0}
    return {
        "history": history,
        "series": dataset.hierarchy.table.lazy(),
        "flags": pl.concat(spans(name, on[:, :width]) for name, on in flags.items()),
        "events": dataset.events.lazy(),
    }


def saved_dataset(manifest: Manifest, tables: Mapping[str, pl.DataFrame]) -> Dataset:
    """Its known columns are the flags. A run that was saved without those tables has no sales."""
    names, date, data = manifest.layout["keys"], manifest.layout["date"], manifest.config["data"]
    if not (manifest.periods and {"history", "series", "flags", "events"} <= tables.keys()):
        forecasts = tables["forecasts"]
        keys, days = forecasts[names].unique().sort(names), np.unique(forecasts[date].to_numpy())
        grid = grid_of(days, manifest.layout["frequency"], data["week_label"])
        grid = replace(grid, first=grid.starts(grid.ended_by(manifest.as_of) - 1).item())
        return Dataset(Hierarchy(keys, tuple(names)), date, grid, np.full((len(keys), 1), np.nan))
    periods, hierarchy = manifest.periods, Hierarchy(tables["series"], tuple(names), *manifest.roles)

    def cells(table: pl.DataFrame, column: str) -> tuple[Array, Array]:
        return positions(table, hierarchy.keys), periods.containing(table[column].to_numpy())

    sales = np.full((len(hierarchy.table), manifest.length), np.nan)
    sales[cells(tables["history"], date)] = tables["history"][:, -1].to_numpy()
    flags = {}
    for spans in tables["flags"].partition_by("value"):
        edges = np.zeros((len(sales), max(window.width for window in manifest.windows) + 1), np.float32)
        edges[cells(spans, "first_date")] = 1
        edges[:, 1:][cells(spans, "last_date")] = -1
        flags[spans["value"][0]] = edges.cumsum(axis=1)[:, :-1]
    unknown, closed = (flags.pop(name, np.zeros(sales.shape, np.float32)) for name in (_UNKNOWN, _CLOSED))
    dataset = Dataset(
        hierarchy, date, periods, sales, data["absent"] or "unknown", unknown[:, : manifest.length] > 0
    )
    known = {name: Column(values) for name, values in flags.items()}
    return replace(dataset, known=known, open=1 - closed if data["open"] else None, events=tables["events"])
