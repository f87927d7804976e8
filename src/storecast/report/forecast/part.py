"""Some of a forecast's series as matrices: no more of them than can be held at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, fill, known_mean
from storecast.output.stretches import located
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import actuals
from storecast.panel.hierarchy import Hierarchy
from storecast.report.flags import CLOSED, EVENTS, event_periods
from storecast.report.forecast.scene import Scene

VISIBLE_SHARE = 0.03
"""A smaller part of a total makes no difference to its chart."""
AHEAD = ("forecast", "low", "high")


@dataclass(frozen=True)
class Cells:
    """Rows of a long table, each with its place in a matrix of `count` rows."""

    table: pl.DataFrame
    rows: Array
    periods: Array
    count: int

    def where(self, kept: pl.Series) -> "Cells":
        places = kept.arg_true().to_numpy()
        return Cells(self.table.filter(kept), self.rows[places], self.periods[places], self.count)

    def spread(self, *columns: str, first: int = 0, width: int = 1) -> Array:
        """[column, row, width] from the period `first`; NaN where the table has nothing."""
        periods = self.periods - first
        inside = (self.rows >= 0) & (periods >= 0) & (periods < width)
        places = (self.rows.astype(np.int64) * width + periods)[inside]
        matrices = np.full((len(columns), self.count * width), np.nan)
        for matrix, column in zip(matrices, columns, strict=True):
            matrix[places] = self.table[column].cast(pl.Float64).to_numpy()[inside]
        return matrices.reshape(len(columns), self.count, width)

    def ranged(self, columns: list[str], first: int = 0, width: int = 1) -> Array:
        """[3, row, width] the forecast, and the low and high ends of its range if `columns` has them."""
        cells = self.spread(*columns, first=first, width=width)
        return np.pad(cells, ((0, len(AHEAD) - len(cells)), (0, 0), (0, 0)), constant_values=np.nan)


class Mark(NamedTuple):
    name: str
    flags: Array
    """[series, period] bool."""
    share: float = 0.5
    """Of a total, that must have it."""


class Figures(NamedTuple):
    """[series] what the lists and the tiles need of every series."""

    size: Array
    forecast: Array
    low: Array
    high: Array
    now_of_previous: Array
    previous: Array
    now_of_last_year: Array
    last_year: Array


@dataclass(frozen=True)
class Part:
    """Matrices are [series, period], NaN where there is no figure."""

    scene: Scene
    series: Array
    """Sorted positions among those that have a forecast."""
    among: Array | None = None
    """The stretch of the dataset's rows of which these are all that have a forecast; None if they are chosen ones."""

    @property
    def rows(self) -> Array:
        return np.asarray(self.scene.rows[self.series])

    @cached_property
    def observed(self) -> Array:
        rows = self.rows if self.among is None else self.among
        sales = actuals(self._dataset(rows), self.scene.history)
        return np.asarray(sales if len(rows) == len(self.series) else sales[np.searchsorted(rows, self.rows)])

    @cached_property
    def closed(self) -> Array | None:
        is_open = self.scene.dataset.open
        return None if is_open is None else padded(is_open[self.rows] == 0, len(self.scene.dates), False)

    @cached_property
    def ahead(self) -> Array:
        """[3, series, horizon]: the forecast, and the low and high ends of its range."""
        return self._forecasts.ranged(
            self.scene.with_range("forecasts"), self.scene.history, self.scene.horizon
        )

    @cached_property
    def fallback(self) -> pl.Series:
        """[series] why it fell back; null if it did not."""
        cells = self._forecasts.where(self._forecasts.table["fallback"].is_not_null())
        rows, firsts = np.unique(cells.rows, return_index=True)
        reasons = pl.repeat(None, len(self.series), dtype=pl.String, eager=True)
        return reasons.scatter(rows, cells.table["fallback"].gather(firsts).cast(pl.String))

    @cached_property
    def previous_cells(self) -> Cells | None:
        table = self.scene.previous_table
        return None if table is None else self._cells(table.lazy(), "forecast", own=False)

    @cached_property
    def previous(self) -> Array:
        """[series, horizon] the forecast published before, in the cells that this one has too."""
        if self.previous_cells is None:
            return np.full(self.ahead.shape[1:], np.nan)
        return np.where(np.isnan(self.ahead[0]), np.nan, self._in_horizon(self.previous_cells, "forecast"))

    @cached_property
    def imputed(self) -> Array | None:
        if (cells := self.cells("imputed", "imputed")) is None:
            return None
        # A closed day has an actual of its own, which stands.
        return np.where(np.isnan(self.observed), cells.spread("imputed", width=self.scene.history)[0], np.nan)

    @cached_property
    def cleaned(self) -> Cells | None:
        return self.cells("cleaned", "actual", "value", "reason")

    @cached_property
    def drivers(self) -> dict[str, Array]:
        """[series, horizon] by name. The table may leave out a driver where it is 0 for a stretch of series."""
        if (cells := self.cells("drivers", "driver", "value")) is None:
            return {}
        names, none = cells.table["driver"], 0 * np.abs(self.ahead[0])
        return {
            name: fill(self._in_horizon(cells.where(names == name), "value"), none)
            for name in names.unique(maintain_order=True)
        }

    @cached_property
    def notes(self) -> dict[str, Cells]:
        """The cells that have a `reason`, by what was done to them."""
        found = {"Cleaned": self.cleaned, "Override": self._forecasts}
        return {
            label: cells.where(cells.table["reason"].is_not_null())
            for label, cells in found.items()
            if cells is not None and "reason" in cells.table
        }

    @cached_property
    def marks(self) -> list[Mark]:
        """The same in every part, whether or not any of its series has them."""
        scene, width = self.scene, len(self.scene.dates)
        marks = [Mark(EVENTS, event_periods(replace(scene.dataset, hierarchy=self._hierarchy), width))]
        marks += [Mark(name, padded(on(self.rows), width, False)) for name, on in scene.flags.items()]
        known = ~np.isnan(self.observed)
        first = np.where(known.any(axis=1), known.argmax(axis=1), width)
        missing = padded(~known & (np.arange(scene.history) > first[:, None]), width, False)
        if self.closed is not None:
            marks.append(Mark(CLOSED, self.closed))
            missing &= ~self.closed
        # Without these, stores that sent no data would look like a dip in the total, and like growth a year later.
        later = np.pad(missing, ((0, 0), (scene.periods.year, 0)))[:, :width]
        return [
            *marks,
            Mark("Data missing", missing, VISIBLE_SHARE),
            Mark("Last year’s data missing", later, VISIBLE_SHARE),
        ]

    @cached_property
    def figures(self) -> Figures:
        scene, forecast = self.scene, np.nansum(self.ahead[0], axis=1)
        usual = known_mean(np.abs(self.observed[:, -scene.periods.year :])) * scene.horizon
        low = high = np.full(len(forecast), np.nan)
        if scene.has("horizon_totals"):
            columns = scene.with_range("horizon_totals")
            table = scene.run.scan("horizon_totals").filter(model=scene.model)
            low, high = self._cells(table, *columns, dated=False).ranged(columns)[1:, :, 0]
        pairs = (*self._like_for_like(self.previous), *self._like_for_like(scene.last_year(self.observed)))
        return Figures(np.maximum(fill(np.abs(forecast)), fill(usual)), forecast, low, high, *pairs)

    def cells(self, table: str, *columns: str, dated: bool = True) -> Cells | None:
        """None if the run has no such rows for any series."""
        return (
            self._cells(self.scene.run.scan(table), *columns, dated=dated) if self.scene.has(table) else None
        )

    def _cells(self, table: pl.LazyFrame, *columns: str, dated: bool = True, own: bool = True) -> Cells:
        """Another run's table may have any number of series between those of this one."""
        keys, day = self._hierarchy.keys, self.scene.dataset.date_name
        table = table.select(*keys.columns, *[day] * dated, *columns)
        found, rows = located(table, keys, scattered=self.among is None or not own)
        periods = self.scene.periods.containing(found[day].to_numpy()) if dated else np.zeros_like(rows)
        return Cells(found, rows, periods, len(keys))

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return self.scene.views.hierarchy.take(self.series)

    @cached_property
    def _forecasts(self) -> Cells:
        scene = self.scene
        words = [name for name in ("fallback", "reason") if name in scene.columns["forecasts"]]
        return self._cells(scene.run.scan("forecasts"), *scene.with_range("forecasts"), *words)

    def _dataset(self, rows: Array) -> Dataset:
        """With no more unpacked than the sales need."""
        part = self.scene.dataset.part(rows)
        return replace(part, known={}, open=None, holiday=None, requested=None, promoted=None).unpacked()

    def _in_horizon(self, cells: Cells, column: str) -> Array:
        return np.asarray(cells.spread(column, first=self.scene.history, width=self.scene.horizon)[0])

    def _like_for_like(self, other: Array) -> Iterator[Array]:
        """The forecast and `other`, each summed over the cells that both have; else NaN."""
        both = ~np.isnan(other + self.ahead[0])
        for side in (self.ahead[0], other):
            yield np.where(both.any(axis=1), np.where(both, side, 0).sum(axis=1), np.nan)
