"""Files in, a dataset out."""

import glob
from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.config.data import DataConfig
from storecast.data.dataset import EVENT_SCHEMA, Column, Dataset
from storecast.data.events import public_holidays
from storecast.data.periods import LAST_DAY, Periods
from storecast.errors import InputError


def load_dataset(config: DataConfig, frames: Mapping[str, pl.DataFrame] | None = None) -> Dataset:
    """Read and validate every input. `frames` stands in for the files at the locations it names."""
    sales = _read(config.sales, config, frames or {})
    both = sales
    if config.future:
        both = pl.concat([sales, _read(config.future, config, frames or {})], how="diagonal_relaxed")
    periods = _periods(sales[config.date], config)
    keys = both.select(config.keys).unique().sort(config.keys)
    rows = both.join(keys.with_row_index("_"), on=config.keys, maintain_order="left")["_"].to_numpy()
    cells = periods.containing(both[config.date].to_numpy())
    count, width = len(sales), cells.max() + 1

    def grid(values: Array, dtype: type, stop: int | None = None) -> Array:
        matrix = np.full((len(keys), cells[:stop].max() + 1), np.nan, dtype)
        matrix[rows[:stop], cells[:stop]] = values[:stop]
        return matrix

    def column(name: str) -> Column:
        text = both[name].cast(pl.String).str.to_lowercase().replace({"true": "1", "false": "0"})
        numbers = text.cast(pl.Float32, strict=False)
        if numbers.null_count() == text.null_count():
            return Column(grid(numbers.to_numpy(), np.float32))
        text = text.fill_null("")
        first = pl.DataFrame({"level": text, "period": cells}).group_by("level").min()
        levels = pl.Enum(first.sort("period", "level")["level"])
        return Column(grid(text.cast(levels).to_physical().to_numpy(), np.float32), True)

    requested = np.zeros((len(keys), width), bool)
    requested[rows[count:], cells[count:]] = True
    group = config.group or (config.keys[-1] if len(config.keys) > 1 else None)
    years = range(periods.first.year - 2, periods.last_day(width).year + 7)
    return Dataset(
        keys=keys,
        date_name=config.date,
        periods=periods,
        sales=grid(sales[config.target].cast(pl.Float64).to_numpy(), np.float64, count),
        absent=config.absent or "unknown",
        known={name: column(name) for name in config.known if name != config.open},
        open=column(config.open).values if config.open else None,
        holiday=column(config.holiday).values if config.holiday else None,
        requested=requested if config.future else None,
        group=keys[group] if group else None,
        events=public_holidays(config.country, years) if config.country else EVENT_SCHEMA.to_frame(),
    )


def _read(location: str, config: DataConfig, frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    if location in frames:
        frame = frames[location]
    elif not (paths := sorted(glob.glob(location))):  # noqa: PTH207
        raise InputError(f"{location}: no such file. Check the path in the config.")
    elif paths[0].endswith(".parquet"):
        frame = pl.read_parquet(paths)
    else:
        frame = pl.read_csv(paths, infer_schema=False)
    return frame.with_columns(
        pl.col(config.keys).cast(pl.String), pl.col(config.date).cast(pl.String).str.to_date()
    )


def _periods(dates: pl.Series, config: DataConfig) -> Periods:
    days = dates.unique().sort()
    first, step = days[0], np.diff(days.to_numpy()).astype(int).min()
    if step >= 28:
        return Periods("monthly", first.replace(day=1), 0 if first.day == 1 else LAST_DAY)
    if step == 7:
        label = 6 if config.week_label == "end" else 0
        return Periods("weekly", first - timedelta(label), label)
    return Periods("daily", first)
