"""A run's tables on disk."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from storecast.errors import InputError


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
