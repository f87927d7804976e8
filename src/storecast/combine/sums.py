"""The tables of sums that every forecast has: by key and date, and by series over the horizon."""

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import summed
from storecast.combine.tables import with_forecasts
from storecast.config.forecast import ForecastConfig
from storecast.numerics.arrays import Array, group_sums
from storecast.panel.dataset import Dataset


def totals_table(
    dataset: Dataset, predicted: ModelForecast, cells: Array, settings: ForecastConfig
) -> pl.DataFrame:
    """By date: the chain, each key if there are several, and the group."""
    hierarchy, tables = dataset.hierarchy, []
    levels = [name for name in hierarchy.levels if hierarchy.keys.width > 1 or name == hierarchy.group]
    for level in (None, *levels):
        names, codes = hierarchy.by(level)
        sums = summed(predicted, codes, cells, np.eye(cells.shape[1]), settings.quantiles)
        quantiles = dict(zip(settings.quantiles, sums.quantiles, strict=True))
        groups, leads = np.nonzero(wanted := group_sums(cells, codes) > 0)
        dates = pl.Series(dataset.date_name, dataset.periods.dates(predicted.window.history + leads))
        key = names[level].gather(groups) if level else pl.lit(None, pl.String)
        labels = pl.select(pl.lit(level or "chain").alias("level"), key.alias("key"), dates)
        tables.append(with_forecasts(labels, predicted, sums.forecast, quantiles, wanted))
    return pl.concat(tables)


def horizon_table(
    dataset: Dataset, predicted: ModelForecast, cells: Array, settings: ForecastConfig
) -> pl.DataFrame:
    """Each series' total over its forecast dates."""
    sums = summed(predicted, weights=cells, levels=settings.quantiles)
    quantiles = dict(zip(settings.quantiles, sums.quantiles, strict=True))
    wanted = np.asarray(cells.any(axis=1))
    first, last = cells.argmax(axis=1), cells.shape[1] - 1 - cells[:, ::-1].argmax(axis=1)
    labels = dataset.keys.filter(wanted).with_columns(
        pl.Series(name, dataset.periods.dates(predicted.window.history + leads[wanted]))
        for name, leads in (("first_date", first), ("last_date", last))
    )
    return with_forecasts(labels, predicted, sums.forecast, quantiles, wanted[:, None])
