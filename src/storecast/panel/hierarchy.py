"""The series of a dataset."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array


def positions(wanted: pl.DataFrame, keys: pl.DataFrame) -> Array:
    """For each row of `wanted`, the row of `keys` that matches it in all of `keys`' columns, or -1. Nulls match."""
    if not keys.width:
        return np.zeros(max(1, wanted.height), np.int32)
    found = wanted[keys.columns].cast(pl.String)
    found = found.join(
        keys.with_row_index("\0"), on=keys.columns, how="left", nulls_equal=True, maintain_order="left"
    )
    return found["\0"].cast(pl.Int32).fill_null(-1).to_numpy()
