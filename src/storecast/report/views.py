"""What a planner can look at: the chain, each value of each key, and each series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.arrays import Array, divide, fill, group_sums

CHAIN = 0
_CHUNK_CELLS = 2**20


def positions(frame: pl.DataFrame, keys: pl.DataFrame) -> Array:
    """For each row of `frame`, the row of `keys` with the same keys, or -1. A null matches a null."""
    names = {name: str(place) for place, name in enumerate(keys.columns)}
    numbered = keys.rename(names).with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
    found = frame[keys.columns].rename(names).cast(pl.String)
    found = found.join(numbered, on=found.columns, how="left", nulls_equal=True, maintain_order="left")
    return found["row"].fill_null(-1).to_numpy()


def labels(keys: pl.DataFrame) -> list[str]:
    """A name for each row, such as "Store 1 · Dept 5". static/views.js names views by the same rule."""
    return [
        " · ".join(f"{name} {value}" for name, value in row.items() if value is not None) or "Whole chain"
        for row in keys.iter_rows(named=True)
    ]


@dataclass(frozen=True)
class Views:
    """Views are numbered: the chain, then each key's values if there are several keys, then the series."""

    series: pl.DataFrame
    """The keys of each series."""

    @cached_property
    def values(self) -> list[pl.Series]:
        return [column.unique().sort() for column in self.series]

    @cached_property
    def _series_codes(self) -> Array:
        return self.series.select(pl.all().rank("dense").cast(pl.Int32) - 1).to_numpy()

    @cached_property
    def _groupings(self) -> list[Array]:
        by_key = list(self._series_codes.T) if self.series.width > 1 else []
        return [np.zeros(len(self.series), np.int32), *by_key]

    @cached_property
    def codes(self) -> Array:
        """[view, key] positions in `values`; -1 where the view sums over the key."""
        width = self.series.width
        parts = [np.full((1, width), -1)]
        for key, values in enumerate(self.values if width > 1 else ()):
            parts.append(np.where(np.arange(width) == key, np.arange(len(values))[:, None], -1))
        return np.concatenate([*parts, self._series_codes]).astype(np.int32)

    @cached_property
    def keys(self) -> pl.DataFrame:
        """The keys of each view; null where it sums over one."""
        return pl.DataFrame(
            values.extend_constant(None, 1).gather(codes)
            for values, codes in zip(self.values, self.codes.T, strict=True)
        )

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def totals(self) -> int:
        """The number of views before the first series."""
        return len(self) - len(self.series)

    def sums(self, values: Array, weights: Array | float = 1.0) -> Array:
        """[total view, column] from [series, column]: the sums of the known cells; NaN where there are none."""
        sums = np.empty((self.totals, values.shape[1]))
        step = max(1, _CHUNK_CELLS // len(values))
        for start in range(0, values.shape[1], step):
            part = values[:, start : start + step] * np.reshape(weights, (-1, 1))
            known, part = ~np.isnan(part), fill(part)
            sums[:, start : start + step] = np.concatenate(
                [np.where(group_sums(known, by) > 0, group_sums(part, by), np.nan) for by in self._groupings]
            )
        return sums

    def shares(self, flags: Array, weights: Array) -> Array:
        """[total view, column]: the share of each total's weight that is in the flagged series."""
        return divide(self.sums(flags, weights), self.sums(weights[:, None]), 0.0)

    def with_sums(self, values: Array) -> Array:
        """[view, column] from [series, column]."""
        return np.concatenate([self.sums(values), values])

    def labels(self, views: Array) -> list[str]:
        return labels(self.keys[views])


@dataclass(frozen=True)
class Stack:
    """A [view, period] matrix in two parts, because a large chain's history is too big to copy."""

    totals: Array
    series: Array

    def __getitem__(self, views: Array) -> Array:
        own = views >= len(self.totals)
        rows = np.empty((len(views), self.totals.shape[1]), self.totals.dtype)
        rows[own], rows[~own] = self.series[views[own] - len(self.totals)], self.totals[views[~own]]
        return rows
