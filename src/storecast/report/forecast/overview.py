"""A run's tables, and the history up to its as-of date, as matrices with a row for every view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.combine.tables import quantile_column
from storecast.config import Config
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.panel.dataset import Dataset
from storecast.panel.demand import actuals
from storecast.panel.hierarchy import positions
from storecast.report import formats
from storecast.report.views import CHAIN, Stack, Views

VISIBLE_SHARE = 0.03
"""A smaller part of a total makes no difference to its chart."""


@dataclass(frozen=True)
class Comparison:
    """[view]: the forecast and another figure, each summed over the cells that both have; else NaN."""

    forecast: Array
    other: Array

    @property
    def change(self) -> Array:
        return np.asarray(self.forecast - self.other)

    @property
    def growth(self) -> Array:
        return divide(self.change, np.abs(self.other))


@dataclass(frozen=True)
class Overview:
    """Matrices are [view, period], NaN where there is no figure."""

    config: Config
    dataset: Dataset
    tables: Mapping[str, pl.DataFrame]
    previous_table: pl.DataFrame | None = None
    """The last published forecast with an earlier as-of date."""

    @property
    def previous_day(self) -> str | None:
        table = self.previous_table
        return None if table is None or table.is_empty() else formats.day(table["as_of"][0])

    @cached_property
    def rows(self) -> Array:
        """The dataset's series that have a forecast. Totals sum these alone, so that history is comparable."""
        found = positions(self.tables["forecasts"][self.dataset.keys.columns].unique(), self.dataset.keys)
        return np.sort(found[found >= 0])

    @cached_property
    def views(self) -> Views:
        return Views(self.dataset.hierarchy.take(self.rows))

    @cached_property
    def history(self) -> int:
        return self.dataset.periods.ended_by(self.tables["forecasts"]["as_of"][0])

    @cached_property
    def horizon(self) -> int:
        return int(self._periods(self.tables["forecasts"]).max()) + 1 - self.history

    @cached_property
    def dates(self) -> list[str]:
        return formats.dates(self.dataset.periods, np.arange(self.history + self.horizon))

    @cached_property
    def observed(self) -> Stack:
        sales = self.shown(actuals(self.dataset, self.history))
        return Stack(self.views.sums(sales), sales)

    @cached_property
    def size(self) -> Array:
        """[view] the larger of its forecast and its usual sales over a horizon."""
        usual = known_mean(np.abs(self.observed.series[:, -self.dataset.periods.year :])) * self.horizon
        size = np.maximum(fill(np.abs(self.summed[0, self.views.totals :])), fill(usual))
        return self.views.with_sums(size[:, None])[:, 0]

    @cached_property
    def imputed(self) -> Stack | None:
        """Observed plus imputed sales, where some are imputed."""
        if not len(self.tables.get("imputed", ())):
            return None
        [cells] = self.spread(self.tables["imputed"], ["imputed"], 0, self.history)[:, self.views.totals :]
        # A closed day has an actual of its own, which stands.
        cells[~np.isnan(self.observed.series)] = np.nan
        added = self.views.sums(cells)
        whole = added + fill(self.observed.totals)
        return Stack(np.where(np.abs(added) >= VISIBLE_SHARE * np.abs(whole), whole, np.nan), cells)

    @cached_property
    def ahead(self) -> Array:
        """[3, view, horizon]: the forecast, and the low and high ends of its range."""
        ahead = self._with_range(self.tables["forecasts"], self.history, self.horizon)
        top = self.views.totals
        if len(self.tables.get("totals", ())):
            ahead[:, :top] = self._with_range(self._totals(), self.history, self.horizon)[:, :top]
        ahead[0, :top] = self.views.sums(ahead[0, top:])
        return ahead

    @cached_property
    def summed(self) -> Array:
        """[3, view]: like `ahead`, over the whole horizon. Only series have a range."""
        summed = np.full((3, len(self.views)), np.nan)
        if len(self.tables.get("horizon_totals", ())):
            summed = self._with_range(self.tables["horizon_totals"], None, 1)[:, :, 0]
        summed[0] = np.nansum(self.ahead[0], axis=1)
        return summed

    @cached_property
    def previous(self) -> Array:
        """[view, horizon] the forecast published before, where it covered nearly all that this one does."""
        uncovered = np.where(np.isnan(self._previous), np.abs(self._forecast), 0)
        whole = self.views.with_sums(uncovered) <= VISIBLE_SHARE * np.abs(self.ahead[0])
        return np.where(whole, self.views.with_sums(self._previous), np.nan)

    @cached_property
    def against_previous(self) -> Comparison:
        return self._like_for_like(self._previous)

    @cached_property
    def against_last_year(self) -> Comparison:
        return self._like_for_like(self._last_year(self.observed.series))

    @property
    def growth_in_all(self) -> float:
        """The chain's forecast against its sales on last year's dates, whichever series those came from."""
        then = self._last_year(self.observed.totals)[CHAIN]
        both = ~np.isnan(then + self.ahead[0, CHAIN])
        return float(Comparison(self.ahead[0, CHAIN, both].sum(), then[both].sum()).growth)

    @cached_property
    def fallbacks(self) -> pl.DataFrame:
        """`view` and `fallback`, for each series that fell back."""
        found = self.located(self.tables["forecasts"].drop_nulls("fallback"), ["fallback"])
        return found.cast({"fallback": pl.String}).unique("view", keep="first", maintain_order=True)

    def located(self, table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        """`columns` and `view`, for the rows of `table` whose series is shown."""
        return table[columns].with_columns(view=self.views.find(table)).filter(pl.col("view") >= 0)

    def shown(self, matrix: Array) -> Array:
        """[series, ...] from a matrix of the dataset."""
        return matrix if len(self.rows) == len(matrix) else matrix[self.rows]

    @property
    def _forecast(self) -> Array:
        return self.ahead[0, self.views.totals :]

    @cached_property
    def _previous(self) -> Array:
        """[series, horizon] the forecast published before, in the cells that this one has too."""
        if (table := self.previous_table) is None:
            return np.full_like(self._forecast, np.nan)
        [cells] = self.spread(table, ["forecast"], self.history, self.horizon)
        return np.where(np.isnan(self._forecast), np.nan, cells[self.views.totals :])

    def _totals(self) -> pl.DataFrame:
        """The totals table with the keys as columns, null where they are summed over."""
        keys, totals = self.views.keys.columns, self.tables["totals"]
        totals = totals.filter(pl.col("level").is_in(["chain", *keys]))
        key = (
            pl.when(pl.col("level") != "chain").then(pl.col("key").fill_null(formats.BLANK)).otherwise("key")
        )
        return totals.with_columns(pl.when(pl.col("level") == name).then(key).alias(name) for name in keys)

    def _periods(self, table: pl.DataFrame) -> Array:
        return self.dataset.periods.containing(table[self.dataset.date_name].to_numpy())

    def _last_year(self, sales: Array) -> Array:
        """[row, horizon] from [row, history]."""
        periods = self.history + np.arange(self.horizon) - self.dataset.periods.year
        return np.where(
            (periods >= 0) & (periods < self.history), sales.take(periods, axis=1, mode="clip"), np.nan
        )

    def _like_for_like(self, other: Array) -> Comparison:
        both = ~np.isnan(other + self._forecast)
        sums = np.stack([np.where(both, side, 0).sum(axis=1) for side in (self._forecast, other)], 1)
        return Comparison(*self.views.with_sums(np.where(both.any(axis=1)[:, None], sums, np.nan)).T)

    def _with_range(self, table: pl.DataFrame, first: int | None, width: int) -> Array:
        model = self.tables["forecasts"]["model"][0]
        names = [quantile_column(level) for level in self.config.forecast.quantiles]
        ends = [names[0], names[-1]] if len(names) > 1 and set(names) <= set(table.columns) else []
        cells = self.spread(table.filter(pl.col("model") == model), ["forecast", *ends], first, width)
        return np.pad(cells, ((0, 3 - len(cells)), (0, 0), (0, 0)), constant_values=np.nan)

    def spread(
        self, table: pl.DataFrame, columns: Sequence[str], first: int | None, width: int, dtype: type = float
    ) -> Array:
        """[column, view, width] from a long table, starting at the period `first`; None if it has no dates."""
        views = self.views.find(table)
        periods = np.zeros_like(views) if first is None else self._periods(table) - first
        inside = (views >= 0) & (periods >= 0) & (periods < width)
        matrices: Array = np.full((len(columns), len(self.views), width), np.nan, dtype)
        matrices[:, views[inside], periods[inside]] = table[columns].to_numpy().T[:, inside]
        return matrices
