"""Sums of a forecast over series and over the horizon. Quantiles do not add, so each sum is calibrated anew."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.ranges import PastErrors, ranges
from storecast.combine.tables import with_forecasts
from storecast.config.forecast import ForecastConfig
from storecast.numerics.arrays import Array, fill, group_sums
from storecast.panel.dataset import Dataset

# About this share of the variance of two errors is common to both. It only has to rank sums of different
# sizes: calibration sets the level.
_COMMON = 0.1


def totals_table(
    dataset: Dataset, predicted: ModelForecast, cells: Array, settings: ForecastConfig
) -> pl.DataFrame:
    """By date: the chain, each key if there are several, and the group."""
    hierarchy, tables = dataset.hierarchy, []
    levels = [name for name in hierarchy.levels if hierarchy.keys.width > 1 or name == hierarchy.group]
    for level in (None, *levels):
        names, codes = hierarchy.by(level)
        forecast, quantiles = _summed(predicted, cells, settings, partial(group_sums, groups=codes))
        groups, leads = np.nonzero(wanted := group_sums(cells, codes) > 0)
        dates = pl.Series(dataset.date_name, dataset.periods.dates(predicted.window.history + leads))
        key = names[level].gather(groups) if level else pl.lit(None, pl.String)
        labels = pl.select(pl.lit(level or "chain").alias("level"), key.alias("key"), dates)
        tables.append(with_forecasts(labels, predicted, forecast, quantiles, wanted))
    return pl.concat(tables)


def horizon_table(
    dataset: Dataset, predicted: ModelForecast, cells: Array, settings: ForecastConfig
) -> pl.DataFrame:
    """Each series' total over its forecast dates, which is what an order covers."""
    forecast, quantiles = _summed(
        predicted, cells, settings, lambda values: values.sum(axis=-1, keepdims=True)
    )
    wanted = np.asarray(cells.any(axis=1))
    first, last = cells.argmax(axis=1), cells.shape[1] - 1 - cells[:, ::-1].argmax(axis=1)
    labels = dataset.keys.filter(wanted).with_columns(
        pl.Series(name, dataset.periods.dates(predicted.window.history + leads[wanted]))
        for name, leads in (("first_date", first), ("last_date", last))
    )
    return with_forecasts(labels, predicted, forecast, quantiles, wanted[:, None])


def _summed(
    predicted: ModelForecast, cells: Array, settings: ForecastConfig, add: Callable[[Array], Array]
) -> tuple[Array, dict[float, Array]]:
    forecast, record = add(predicted.forecast * cells), predicted.errors
    if record is None:
        return forecast, {}

    def spread(parts: Array) -> Array:
        return np.asarray(np.sqrt((1 - _COMMON) * add(parts**2) + _COMMON * add(parts) ** 2))

    # Leads past the horizon would make a rehearsal's total a longer one than the forecast's.
    error, past_spread = (past[:, :, : cells.shape[1]] for past in (record.error, record.past_spread))
    summed = PastErrors(
        add(fill(error)), spread(np.where(np.isnan(error), 0, past_spread)), spread(record.spread * cells)
    )
    roughness = summed.spread.sum(axis=1) / (np.abs(forecast).sum(axis=1) + 1e-12)
    return forecast, ranges(forecast, summed, roughness, settings)
