"""The forecast of each group of `[totals] by` in each period of the calendar, beside last year."""

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import summed
from storecast.combine.tables import with_forecasts
from storecast.config import Config
from storecast.numerics.arrays import Array, fill, group_sums
from storecast.panel.blanks import Blanks
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.planning.budget.calendar import spans_of
from storecast.planning.budget.levels import BLANK, level_name, levels_of


def rollups_table(dataset: Dataset, predicted: ModelForecast, cells: Array, config: Config) -> pl.DataFrame:
    """A group that has a forecast has a row for every period."""
    spans, hierarchy = spans_of(dataset, predicted.window, config.totals.calendar), dataset.hierarchy
    beside = _beside(dataset, predicted, cells, spans.shares)
    levels, asked, tables = levels_of(config, hierarchy), config.forecast.quantiles, []
    for level in levels:
        names, codes = hierarchy.by(*level)
        sums = summed(predicted, codes, cells, spans.shares, asked)
        wanted = np.broadcast_to(group_sums(cells, codes).sum(axis=1)[:, None] > 0, sums.forecast.shape)
        groups, periods = np.nonzero(wanted)
        labels = spans.labels[periods].with_columns(
            pl.lit(level_name(level)).alias("level"),
            *(name.fill_null(BLANK).gather(groups) for name in names),
        )
        table = with_forecasts(
            labels, predicted, sums.forecast, dict(zip(asked, sums.quantiles, strict=True)), wanted
        )
        tables.append(
            table.with_columns(
                pl.Series(name, group_sums(values, codes)[wanted], nan_to_null=True)
                for name, values in beside.items()
            )
        )
    leading = ["level", *dict.fromkeys(name for level in levels for name in level)]
    table = pl.concat(tables, how="diagonal")
    return table[[*leading, *(name for name in table.columns if name not in leading)]]


def _beside(dataset: Dataset, predicted: ModelForecast, cells: Array, shares: Array) -> dict[str, Array]:
    """[series, span] by column. Last year is unknown for a span that the history does not reach all over."""
    window = predicted.window
    earlier = np.arange(window.history, window.width) - dataset.periods.year
    reached = (earlier >= 0) & (earlier < min(window.history, dataset.length))
    sold = fill(dataset.sales[:, np.where(reached, earlier, 0)]) * cells.any(axis=1, keepdims=True)
    whole = np.where(shares @ ~reached > 0, np.nan, 1)
    if (prices := _prices(dataset, window)) is None:
        return {"last_year": sold @ shares.T * whole}
    return {
        "revenue": (predicted.forecast * cells * fill(prices[:, window.ahead])) @ shares.T,
        "last_year": sold @ shares.T * whole,
        "last_year_revenue": (sold * fill(prices[:, np.maximum(earlier, 0)])) @ shares.T * whole,
    }


def _prices(dataset: Dataset, window: Window) -> Array | None:
    """[series, width], with blanks filled as the models see them."""
    if dataset.price in dataset.static:
        return np.broadcast_to(
            dataset.static[dataset.price].values[:, None], (len(dataset.sales), window.width)
        )
    if dataset.price not in dataset.known:
        return None
    column = Blanks(dataset, window.history, window.width).filled(dataset.known[dataset.price])
    return padded(column.values, window.width)
