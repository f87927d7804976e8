"""A run's tables on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from storecast.errors import InputError
from storecast.panel.dataset import Dataset


def read_table(file: Path, categorical: Sequence[str] = ()) -> pl.DataFrame:
    """Text columns named in `categorical` take a quarter of the room."""
    try:
        table = pl.scan_parquet(file, glob=False).cast(dict.fromkeys(categorical, pl.Categorical))
        return table.collect(engine="streaming")
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{file} is missing or damaged. Restore it, or run again.") from None


def write_table(table: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    try:
        with path.open("wb") as file:
            table.lazy().sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # How polars tells of a full disk.
        raise OSError(f"{path} could not be written: {error}") from None


def history_table(dataset: Dataset, length: int, target: str) -> pl.LazyFrame:
    """The keys, date and target of each row in the first `length` periods. Lazy, as the keys take room."""
    sales = dataset.sales[:, :length]
    has_row = ~np.isnan(sales)
    series = np.repeat(np.arange(len(sales), dtype=np.uint32), has_row.sum(axis=1))
    days = dataset.periods.dates(np.arange(sales.shape[1])).astype(np.int32)
    dates = pl.Series(dataset.date_name, np.broadcast_to(days, sales.shape)[has_row]).cast(pl.Date)
    rows = pl.LazyFrame([pl.Series(" row", series), dates, pl.Series(target, sales[has_row])])
    keyed = rows.join(
        dataset.keys.lazy().with_row_index(" row"), on=" row", how="left", maintain_order="left"
    )
    return keyed.select(*dataset.keys.columns, dataset.date_name, target)
