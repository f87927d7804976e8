"""The series of a chain, with their keys and attributes, and any grouping of them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array


class Grouping(NamedTuple):
    labels: pl.DataFrame
    """[group] the values that its series share, sorted, with a blank first."""
    codes: Array
    """[series] int32 positions in `labels`."""


@dataclass(frozen=True)
class Hierarchy:
    table: pl.DataFrame
    """One row a series, sorted: its keys, then its attributes, as text under the user's names."""
    key_names: tuple[str, ...]
    store: str | None = None
    """The key that names the store, if any does."""
    group: str | None = None
    region: str | None = None
    _groupings: dict[tuple[str, ...], Grouping] = field(default_factory=dict, init=False, compare=False)

    def by(self, *names: str | None) -> Grouping:
        """The groups that agree in the columns `names`. A None is passed over, and no name gives the whole chain."""
        if (given := tuple(filter(None, names))) not in self._groupings:
            labels = self.table.select(given).unique().sort(given) if given else pl.DataFrame()
            self._groupings[given] = Grouping(labels, positions(self.table, labels)[: len(self.table)])
        return self._groupings[given]

    @property
    def keys(self) -> pl.DataFrame:
        return self.table[self.key_names]

    @property
    def stores(self) -> Grouping:
        return self.by(self.store)

    @property
    def groups(self) -> Grouping:
        return self.by(self.group)

    @property
    def levels(self) -> list[str]:
        """The columns that every run is summed and checked by: the keys and the group."""
        return list(dict.fromkeys(filter(None, (*self.key_names, self.group))))

    @property
    def outer(self) -> str:
        """The key that lists and trials divide the chain by: the store, or else the first."""
        return self.store or self.key_names[0]

    def take(self, rows: Array) -> Self:
        return replace(self, table=self.table[rows])


def positions(wanted: pl.DataFrame, keys: pl.DataFrame) -> Array:
    """For each row of `wanted`, the row of `keys` that matches it in all of `keys`' columns, or -1. Nulls match."""
    if not keys.width:
        return np.zeros(max(1, wanted.height), np.int32)
    found = wanted[keys.columns].cast(pl.String)
    found = found.join(
        keys.with_row_index("\0"), on=keys.columns, how="left", nulls_equal=True, maintain_order="left"
    )
    return found["\0"].cast(pl.Int32).fill_null(-1).to_numpy()


def around(table: pl.DataFrame | pl.LazyFrame, keys: pl.DataFrame) -> pl.LazyFrame:
    """The rows of `table` within the range of each of `keys`' columns: all about those series, and maybe more."""
    return table.lazy().filter(
        pl.col(key.name).is_between(pl.lit(key.min()), pl.lit(key.max())) for key in keys
    )


def rows_of(table: pl.DataFrame | pl.LazyFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """The rows of `table` that are about the series `keys`, in their order.

    Of a Parquet file in the order of its series, only the stretch that holds them is read.
    """
    rows = around(table, keys).join(keys.lazy(), on=keys.columns, how="semi", maintain_order="left")
    return rows.collect(engine="streaming")
