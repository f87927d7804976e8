"""What a run saw, as the tables that it saves, and back again: all that its pages draw beside the forecast."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from storecast.numerics.arrays import Array
from storecast.numerics.packed import built, row_ranges
from storecast.output.manifest import Manifest
from storecast.output.stretches import located
from storecast.panel.dataset import Column, Dataset, Feeds
from storecast.panel.hierarchy import Hierarchy, positions
from storecast.reading.frequency import grid_of

_CLOSED, _UNKNOWN = "(closed)", "(unknown)"
_SPAN = {"first_date": pl.Date, "last_date": pl.Date, "value": pl.String}
_CELLS_A_ROW = 16
"""The room that a row takes on its way into a file."""


def history_tables(
    dataset: Dataset, manifest: Manifest, flags: Mapping[str, Callable[[slice], Array]]
) -> dict[str, pl.LazyFrame]:
    """Made part by part as they are written. `flags` give [row, period] bool for some rows."""
    periods, keys, length = dataset.periods, dataset.keys, manifest.length
    width = max(window.width for window in manifest.windows)
    days = periods.dates(np.arange(max(width, length))).astype(np.int32)
    flags = dict(flags)
    if (unknown := dataset.unknown) is not None:
        flags[_UNKNOWN] = lambda rows: unknown[rows][:, :length]
    if (is_open := dataset.open) is not None:
        flags[_CLOSED] = lambda rows: is_open[rows] == 0

    def sold() -> Iterator[tuple[Any, ...]]:
        for rows in row_ranges(len(keys), _CELLS_A_ROW * length):
            sales = dataset.sales[rows][:, :length]
            series, period = np.nonzero(has_row := ~np.isnan(sales))
            yield rows.start + series, days[period], sales[has_row]

    def spans() -> Iterator[tuple[Any, ...]]:
        for rows, (name, on) in product(row_ranges(len(keys), length), flags.items()):
            series, edges = np.nonzero(np.diff(on(rows)[:, :width], axis=1, prepend=False, append=False))
            names = pl.repeat(name, len(edges) // 2, eager=True)
            yield rows.start + series[::2], days[edges[::2]], days[edges[1::2] - 1], names

    def keyed(columns: Mapping[str, Any], cells: Callable[[], Iterator[tuple[Any, ...]]]) -> pl.LazyFrame:
        """`cells` gives the rows a stretch at a time: their series, and then their `columns`."""

        def frames(wanted: list[str] | None, where: pl.Expr | None, *_: object) -> Iterator[pl.DataFrame]:
            for series, *values in cells():
                table = pl.DataFrame(dict(zip(columns, values, strict=True))).cast(pl.Schema(columns))
                table = keys[series].hstack(table)
                yield (table if where is None else table.filter(where)).select(wanted or pl.all())

        return register_io_source(frames, schema={**keys.schema, **columns})

    return {
        "history": keyed({dataset.date_name: pl.Date, manifest.layout["target"]: pl.Float64}, sold),
        "series": dataset.hierarchy.table.lazy(),
        "flags": keyed(_SPAN, spans),
        "events": dataset.events.lazy(),
    }


def saved_dataset(manifest: Manifest, names: Container[str], scan: Callable[[str], pl.LazyFrame]) -> Dataset:
    """From a run's tables. Its known columns are the flags. A run that was saved without them has no sales."""
    keys, date, data = manifest.layout["keys"], manifest.layout["date"], manifest.config["data"]
    if not (manifest.periods and all(name in names for name in ("history", "series", "flags", "events"))):
        series, days = (scan("forecasts").select(each).unique().sort(each).collect() for each in (keys, date))
        grid = grid_of(days[date].to_numpy(), manifest.layout["frequency"], data["week_label"])
        grid = replace(grid, first=grid.starts(grid.ended_by(manifest.as_of) - 1).item())
        return Dataset(Hierarchy(series, tuple(keys)), date, grid, np.full((len(series), 1), np.nan))
    periods, hierarchy = manifest.periods, saved_hierarchy(manifest, scan("series").collect())
    count, length = len(hierarchy.table), manifest.length
    width = max(length, *(window.width for window in manifest.windows))

    def sales(rows: slice) -> Array:
        table, series = located(scan("history"), hierarchy.keys[rows])
        cells = np.full((rows.stop - rows.start, length), np.nan)
        cells[series, periods.containing(table[date].to_numpy())] = table[:, -1].to_numpy()
        return cells

    def flag(name: str, change: Callable[[Array], Array] = lambda on: on) -> Array:
        def block(rows: slice) -> Array:
            spans, series = located(scan("flags").filter(value=name), hierarchy.keys[rows])
            edges = np.zeros((rows.stop - rows.start, width + 1), np.float32)
            edges[series, periods.containing(spans["first_date"].to_numpy())] = 1
            edges[series, periods.containing(spans["last_date"].to_numpy()) + 1] = -1
            return change(edges.cumsum(axis=1)[:, :-1])

        return built(count, length, block)

    flags = scan("flags").select(pl.col("value").unique(maintain_order=True)).collect()["value"]
    return Dataset(
        hierarchy,
        date,
        periods,
        built(count, length, sales),
        data["absent"] or "unknown",
        flag(_UNKNOWN, lambda on: on[:, :length] > 0) if _UNKNOWN in flags else None,
        known={name: Column(flag(name)) for name in flags if name not in (_UNKNOWN, _CLOSED)},
        open=flag(_CLOSED, lambda on: 1 - on) if data["open"] else None,
        events=scan("events").collect(),
    )


def saved_hierarchy(manifest: Manifest, series: pl.DataFrame) -> Hierarchy:
    return Hierarchy(series, tuple(manifest.layout["keys"]), *manifest.roles)


def saved_feeds(manifest: Manifest, hierarchy: Hierarchy, history: pl.LazyFrame) -> Feeds | None:
    """None if no key names a store, or if the counts would be as large as a part."""
    stores, date = hierarchy.stores.labels, manifest.layout["date"]
    if not (hierarchy.store and manifest.periods) or len(row_ranges(len(stores), manifest.length)) > 1:
        return None
    counted = pl.len().alias(" rows"), (pl.col(manifest.layout["target"]) != 0).sum().alias(" sold")
    found = history.group_by(hierarchy.store, date).agg(counted).collect(engine="streaming")
    counts = np.zeros((2, len(stores), manifest.length), np.int32)
    places = positions(found, stores), manifest.periods.containing(found[date].to_numpy())
    counts[:, *places] = found[" rows", " sold"].to_numpy().T
    return Feeds(stores, *counts)
