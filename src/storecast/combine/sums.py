"""The tables of sums that every forecast has: by key and date, and by series over the horizon."""

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import Totals, summed
from storecast.combine.tables import with_forecasts
from storecast.config.forecast import ForecastConfig
from storecast.engine.request import Request
from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset


def total_terms(
    dataset: Dataset, predicted: ModelForecast, cells: Array, settings: ForecastConfig
) -> dict[tuple[str, ...], Totals]:
    """By date: the chain, each key if there are several, and the group."""
    hierarchy = dataset.hierarchy
    levels = [(name,) for name in hierarchy.levels if hierarchy.keys.width > 1 or name == hierarchy.group]
    dates = np.eye(cells.shape[1])
    return Totals.by([(), *levels], predicted, cells, dates, settings.quantiles, {"cells": cells})


def totals_table(request: Request, terms: dict[tuple[str, ...], Totals]) -> pl.DataFrame:
    dataset, (window,), model, tables = request.dataset, request.windows, next(iter(request.models)), []
    for level, totals in terms.items():
        groups, leads = np.nonzero(wanted := totals.tally["cells"] > 0)
        dates = pl.Series(dataset.date_name, dataset.periods.dates(window.history + leads))
        key = totals.tally.labels.to_series().gather(groups) if level else pl.lit(None, pl.String)
        labels = pl.select(pl.lit(level[0] if level else "chain").alias("level"), key.alias("key"), dates)
        tables.append(
            with_forecasts(labels, model, window, totals.tally["forecast"], totals.quantiles(), wanted)
        )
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
    return with_forecasts(
        labels, predicted.model, predicted.window, sums.forecast, quantiles, wanted[:, None]
    )
