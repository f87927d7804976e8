"""Matrices become long tables, and the user's column names come back."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.fallback import REASONS
from storecast.engine.jobs import Fit
from storecast.models.base import key_feature
from storecast.numerics.arrays import Array
from storecast.panel.cleaning import CAUSES, Changes
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded

_IMPORTANCE = pl.Schema({"model": pl.String, "feature": pl.String, "gain": pl.Float64, "splits": pl.Float64})


def quantile_column(level: float) -> str:
    """0.1 gives q10, and 0.025 gives q2.5."""
    return f"q{level * 100:.10g}"


def cell_labels(dataset: Dataset, series: Array, periods: Array) -> pl.DataFrame:
    """The keys and the date of each cell."""
    dates = pl.Series(dataset.date_name, dataset.periods.dates(np.arange(periods.max(initial=0) + 1)))
    return dataset.keys[series].with_columns(dates.gather(periods))


def with_forecasts(
    labels: pl.DataFrame,
    model: str,
    window: Window,
    forecast: Array,
    quantiles: Mapping[float, Array],
    cells: Array,
) -> pl.DataFrame:
    """`labels`, which has a row for each true cell, with the columns that all tables of forecasts share."""
    return labels.with_columns(
        pl.lit(window.as_of).alias("as_of"),
        pl.lit(model).alias("model"),
        pl.Series("forecast", forecast[cells]),
        *(pl.Series(quantile_column(level), values[cells]) for level, values in quantiles.items()),
    )


def forecast_labels(dataset: Dataset, window: Window, cells: Array) -> pl.DataFrame:
    series, leads = np.nonzero(cells)
    return cell_labels(dataset, series, window.history + leads)


def forecast_table(labels: pl.DataFrame, predicted: ModelForecast, cells: Array) -> pl.DataFrame:
    table = with_forecasts(
        labels, predicted.model, predicted.window, predicted.forecast, predicted.quantiles, cells
    )
    return table.with_columns(REASONS.gather(predicted.fallback[cells]))


def imputed_table(dataset: Dataset, filled: tuple[Array, Array, Array] | None) -> pl.DataFrame:
    series, periods, values = filled or (np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    return cell_labels(dataset, series, periods).with_columns(pl.Series("imputed", values))


def cleaned_table(dataset: Dataset, changes: Changes | None) -> pl.DataFrame:
    series, periods, values, causes = changes or (
        np.zeros(0, int),
        np.zeros(0, int),
        np.zeros(0),
        np.zeros(0, int),
    )
    return cell_labels(dataset, series, periods).with_columns(
        pl.Series(
            "actual", padded(dataset.sales, periods.max(initial=0) + 1)[series, periods], nan_to_null=True
        ),
        pl.Series("value", values, nan_to_null=True),
        pl.Series("reason", CAUSES).gather(causes),
    )


def importance_terms(dataset: Dataset, fits: Mapping[str, Iterable[Fit]]) -> pl.DataFrame:
    keys = {key_feature(number): key for number, key in enumerate(dataset.keys.columns, 1)}
    rows = [
        (name, keys.get(feature, feature), *amounts)
        for name, own in fits.items()
        for fit in own
        for feature, amounts in fit.importance.items()
    ]
    return pl.DataFrame(rows, _IMPORTANCE, orient="row")


def importance_table(terms: pl.DataFrame) -> pl.DataFrame:
    """Summed over each model's fits."""
    return terms.group_by("model", "feature").sum().sort("model", -pl.col("gain"), "feature")
