"""What a planner can look at: the chain, each value of each key, and each series."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.hierarchy import Hierarchy, positions
from storecast.report.formats import BLANK

CHAIN = 0
WHOLE = "Whole chain"
_CHUNK_CELLS = 2**20


def labels(keys: pl.DataFrame) -> list[str]:
    """A name for each row, such as "Store 1 · Dept 5". static/views.js names views by the same rule."""
    return [
        " · ".join(f"{name} {value}" for name, value in row.items() if value is not None) or WHOLE
        for row in keys.iter_rows(named=True)
    ]


@dataclass(frozen=True)
class Views:
    """Views are numbered: the chain, each key's values if there are several keys, the groups, and the series."""

    hierarchy: Hierarchy
    """A group that is not one of its keys counts as a last key, which no series is named by."""

    @cached_property
    def values(self) -> list[pl.Series]:
        return [self.hierarchy.by(name).labels[name].fill_null(BLANK) for name in self.hierarchy.levels]

    @property
    def _summed_by(self) -> range:
        """The keys whose values have totals. Those of a lone key are the series themselves."""
        return range(int(self.hierarchy.keys.width == 1), len(self.values))

    @cached_property
    def _groupings(self) -> list[Array]:
        return [
            self.hierarchy.by(name).codes for name in (None, *self.hierarchy.levels[self._summed_by.start :])
        ]

    @cached_property
    def codes(self) -> Array:
        """[view, key] positions in `values`; -1 where the view sums over the key."""
        width = len(self.values)
        parts = [np.full((1, width), -1)]
        for key in self._summed_by:
            parts.append(np.where(np.arange(width) == key, np.arange(len(self.values[key]))[:, None], -1))
        series = np.column_stack([self.hierarchy.by(name).codes for name in self.hierarchy.levels])
        return np.concatenate([*parts, series]).astype(np.int32)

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
        return len(self) - len(self.hierarchy.keys)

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

    def find(self, table: pl.DataFrame) -> Array:
        """The view of each row of `table`, or -1. Its rows are series, or totals if it has a null key."""
        if any(table[self.hierarchy.keys.columns].null_count().row(0)):
            return positions(table, self.keys[: self.totals])
        found = positions(table, self.hierarchy.keys)
        return np.where(found < 0, -1, found + self.totals)

    def inside(self, view: int) -> Array:
        """[series] bool: those that the view holds."""
        return np.asarray(
            ((self.codes[self.totals :] == self.codes[view]) | (self.codes[view] < 0)).all(axis=1)
        )

    def addresses(self, views: Array) -> list[str]:
        """Links to the views. static/views.js writes them by the same rule."""
        named = self._naming(views).iter_rows(named=True)
        pairs = ({name: value for name, value in keys.items() if value is not None} for keys in named)
        return [f"#{urlencode(each) or 'chain'}" for each in pairs]

    def distinct(self, trait: pl.Series) -> pl.Series:
        """[view] the sorted list of the values that its series have, from each series' value."""
        listed = pl.col("trait").unique().sort()
        groupings = [*self._groupings, np.arange(len(self.hierarchy.keys))]
        frames = (pl.DataFrame({"by": by, "trait": trait}) for by in groupings)
        return pl.concat([frame.group_by("by").agg(listed).sort("by")["trait"] for frame in frames])

    def labels(self, views: Array) -> list[str]:
        return labels(self._naming(views))

    def _naming(self, views: Array) -> pl.DataFrame:
        """A series is named without its group."""
        group = pl.exclude(self.hierarchy.key_names)
        return self.keys[views].with_columns(pl.when(pl.Series(views < self.totals)).then(group))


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
