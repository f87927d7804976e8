"""Some series' rows of a long table, each with the position of its series."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.hierarchy import around, positions


def located(table: pl.LazyFrame, keys: pl.DataFrame) -> tuple[pl.DataFrame, Array]:
    """The rows about the series `keys`, without those columns, and each one's position in `keys`."""
    rows = around(table, keys).collect(engine="streaming")
    labels, stretch = stretches(rows, keys.columns)
    found = positions(labels, keys)[stretch]
    return rows.drop(keys.columns).filter(found >= 0), found[found >= 0]


def stretches(table: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, Array]:
    """The keys of each stretch of rows about one series, and [row] its stretch: far fewer keys to look up."""
    firsts = table.select(starts_series(keys).arg_true()).to_series().to_numpy()
    return table[keys][firsts], np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(table)))


def starts_series(keys: list[str]) -> pl.Expr:
    """True in the rows that are about another series than the row before."""
    return pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)
