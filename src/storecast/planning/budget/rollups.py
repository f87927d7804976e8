"""The forecast of each group of `[totals] by` in each period of the calendar, beside last year."""

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import Totals
from storecast.combine.tables import with_forecasts
from storecast.config import Config
from storecast.engine.request import Request
from storecast.numerics.arrays import Array, fill
from storecast.panel.blanks import Blanks
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.planning.budget.calendar import spans_of
from storecast.planning.budget.levels import BLANK, Level, level_name, levels_of

_BESIDE = ("revenue", "last_year", "last_year_revenue")


def rollup_terms(
    dataset: Dataset, predicted: ModelForecast, cells: Array, config: Config
) -> dict[Level, Totals]:
    shares = spans_of(dataset, predicted.window, config.totals.calendar).shares
    beside = _beside(dataset, predicted, cells, shares) | {"cells": cells.sum(axis=1, keepdims=True)}
    return Totals.by(
        levels_of(config, dataset.hierarchy), predicted, cells, shares, config.forecast.quantiles, beside
    )


def rollups_table(request: Request, terms: dict[Level, Totals]) -> pl.DataFrame:
    """A group that has a forecast has a row for every period."""
    (window,), model, tables = request.windows, next(iter(request.models)), []
    spans = spans_of(request.dataset, window, request.config.totals.calendar)
    for level, totals in terms.items():
        sums = totals.tally
        groups, periods = np.nonzero(wanted := np.broadcast_to(sums["cells"] > 0, sums["forecast"].shape))
        labels = spans.labels[periods].with_columns(
            pl.lit(level_name(level)).alias("level"),
            *(name.fill_null(BLANK).gather(groups) for name in sums.labels),
        )
        table = with_forecasts(labels, model, window, sums["forecast"], totals.quantiles(), wanted)
        beside = (
            pl.Series(name, sums[name][wanted], nan_to_null=True) for name in _BESIDE if name in sums.sums
        )
        tables.append(table.with_columns(beside))
    leading = ["level", *dict.fromkeys(name for level in terms for name in level)]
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
