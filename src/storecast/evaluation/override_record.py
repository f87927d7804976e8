"""Whether the planner's overrides brought the forecast nearer to the sales: forecast value added."""

from collections.abc import Iterable

import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import positions

_CELLS = pl.Schema(
    {"reason": pl.String, "who": pl.String} | dict.fromkeys(("statistical", "forecast", "actual"), pl.Float64)
)


def override_sums(dataset: Dataset, actual: Array, saved: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """From the `overrides` tables of published runs. A cell counts once for each run that changed it."""
    cells = [_CELLS.to_frame()]
    for table in saved:
        series = positions(table, dataset.keys)
        periods = dataset.periods.containing(table[dataset.date_name].to_numpy())
        arrived = (series >= 0) & (periods >= 0) & (periods < actual.shape[1])
        sold = pl.Series(actual[series[arrived], periods[arrived]], nan_to_null=True)
        table = table.filter(arrived).with_columns(actual=sold).drop_nulls("actual")
        table = table.unique([*dataset.keys.columns, dataset.date_name, "reason", "who"], maintain_order=True)
        cells.append(table.select(_CELLS.names()))
    return _summed(pl.concat(cells))


def override_record(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """From the `override_sums` of each part of the chain."""
    sums = pl.concat([_summed(_CELLS.to_frame()), *parts]).group_by("reason", "who").sum()
    final, statistical, whole = pl.col("forecast"), pl.col("statistical"), pl.col("whole").replace(0, None)
    return sums.select(
        "reason",
        "who",
        "count",
        "actual",
        mae=final / pl.col("count"),
        statistical_mae=statistical / pl.col("count"),
        wape=final / whole,
        statistical_wape=statistical / whole,
        value_added=(statistical - final) / whole,
    ).sort("reason", "who")


def _summed(cells: pl.DataFrame) -> pl.DataFrame:
    """`forecast` and `statistical` become their absolute errors."""
    actual = pl.col("actual")
    errors = (pl.col("forecast", "statistical") - actual).abs().sum()
    return cells.group_by("reason", "who").agg(
        errors, actual.sum(), whole=actual.abs().sum(), count=pl.len().cast(pl.Int64)
    )
