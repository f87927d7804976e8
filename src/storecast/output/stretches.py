"""Some series' rows of a long table, each with the position of its series."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.hierarchy import positions, rows_of


def located(table: pl.LazyFrame, keys: pl.DataFrame) -> tuple[pl.DataFrame, Array]:
    """The rows about the series `keys`, without those columns, and each one's position in `keys`."""
    rows = rows_of(table, keys)
    # A series' rows come together, so only the first of them need be looked up.
    firsts = rows.select(starts_series(keys.columns).arg_true()).to_series().to_numpy()
    found = positions(rows[keys.columns][firsts], keys)
    return rows.drop(keys.columns), np.repeat(found, np.diff(firsts, append=len(rows)))


def starts_series(keys: list[str]) -> pl.Expr:
    """True in the rows that are about another series than the row before."""
    return pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)
