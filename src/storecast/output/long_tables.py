"""Tables with a row a series and date, which for a large chain are read some rows at a time."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from storecast.errors import InputError
from storecast.numerics.packed import row_ranges
from storecast.output.saved_run import UNREADABLE, SavedRun

_CELLS_A_ROW = 16


def height(table: pl.LazyFrame) -> int:
    return int(table.select(pl.len()).collect().item())


def batches(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Its rows in order. An empty table is one empty batch."""
    for rows in row_ranges(height(table), _CELLS_A_ROW):
        yield table.slice(rows.start, rows.stop - rows.start).collect()


def checked(run: Path, name: str) -> pl.LazyFrame:
    """A run's table, read through once, as damage may show only then. A table of one batch stays in memory."""
    try:
        table = SavedRun(run).scan(name)
        rest = batches(table)
        first = next(rest)
        return table if sum(1 for _ in rest) else first.lazy()
    except UNREADABLE:
        raise InputError(f"{run / name}.parquet is missing or damaged. Restore it, or run again.") from None
