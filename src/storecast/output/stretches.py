"""Some series' rows of a long table, each with the position of its series."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.hierarchy import positions, rows_of


def located(
    table: pl.LazyFrame, keys: pl.DataFrame, *, scattered: bool = False
) -> tuple[pl.DataFrame, Array]:
    """The rows about the series `keys`, without those columns, and each one's position in `keys`.

    Unless they are `scattered` among the table's series, all from the first to the last is read, which is quicker.
    """
    rows = rows_of(table, keys) if scattered else _between(table, keys).collect(engine="streaming")
    labels, stretch = stretches(rows, keys.columns)
    rows, found = rows.drop(keys.columns), positions(labels, keys)[stretch]
    return (rows, found) if (found >= 0).all() else (rows.filter(found >= 0), found[found >= 0])


def stretches(table: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, Array]:
    """The keys of each stretch of rows about one series, and [row] its stretch: far fewer keys to look up."""
    firsts = table.select(starts_series(keys).arg_true()).to_series().to_numpy()
    return table[keys][firsts], np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(table)))


def starts_series(keys: list[str]) -> pl.Expr:
    """True in the rows that are about another series than the row before."""
    return pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)


def _between(table: pl.LazyFrame, keys: pl.DataFrame) -> pl.LazyFrame:
    after = before = pl.lit(True)
    for key in reversed(keys.sort(keys.columns).get_columns()):
        own, first, last = pl.col(key.name), pl.lit(key[0]), pl.lit(key[-1])
        after, before = (own > first) | ((own == first) & after), (own < last) | ((own == last) & before)
    return table.filter(after, before)
