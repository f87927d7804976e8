"""Whether the planner's overrides brought the forecast nearer to the sales: forecast value added."""

from collections.abc import Sequence

import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import positions

_CELLS = pl.Schema(
    {"reason": pl.String, "who": pl.String} | dict.fromkeys(("statistical", "forecast", "actual"), pl.Float64)
)


def override_record(dataset: Dataset, actual: Array, saved: Sequence[pl.DataFrame]) -> pl.DataFrame:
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
    final, statistical = ((pl.col(name) - pl.col("actual")).abs() for name in ("forecast", "statistical"))
    whole = pl.col("actual").abs().sum().replace(0, None)
    record = pl.concat(cells).group_by("reason", "who")
    return record.agg(
        count=pl.len().cast(pl.Int64),
        actual=pl.col("actual").sum(),
        mae=final.mean(),
        statistical_mae=statistical.mean(),
        wape=final.sum() / whole,
        statistical_wape=statistical.sum() / whole,
        value_added=(statistical.sum() - final.sum()) / whole,
    ).sort("reason", "who")
