"""What a planner can look at: the chain, each value of each key, and each series."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import numpy as np
import polars as pl

from storecast.config.presentation import WHOLE
from storecast.numerics.arrays import Array, fill
from storecast.panel.hierarchy import Hierarchy, positions
from storecast.report.formats import BLANK

CHAIN = 0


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
        parts = [np.full((1, width), -1, np.int32)]
        for key in self._summed_by:
            parts.append(np.where(np.arange(width) == key, np.arange(len(self.values[key]))[:, None], -1))
        series = np.column_stack([self.hierarchy.by(name).codes for name in self.hierarchy.levels])
        return np.concatenate([*parts, series], dtype=np.int32)

    @cached_property
    def keys(self) -> pl.DataFrame:
        """The keys of each view; null where it sums over one."""
        return pl.DataFrame(
            values.extend_constant(None, 1).gather(codes)
            for values, codes in zip(self.values, self.codes.T, strict=True)
        )

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def totals(self) -> int:
        """The number of views before the first series."""
        return len(self) - len(self.hierarchy.keys)

    def above(self, series: Array | slice) -> list[Array]:
        """For each level, the total view that holds each of those series."""
        firsts = np.cumsum([0, 1, *(len(self.values[key]) for key in self._summed_by)])
        return [first + codes[series] for first, codes in zip(firsts[:-1], self._groupings, strict=True)]

    def sums(self, values: Array, series: Array | slice = slice(None)) -> Array:
        """[total view] the sums of a value for each of the `series`."""
        return sum(np.bincount(totals, values, self.totals) for totals in self.above(series)) + np.zeros(1)

    def with_sums(self, values: Array) -> Array:
        """[view] from [series]: a total is the sum of its known values, or NaN if it has none."""
        sums = np.where(self.sums(~np.isnan(values)) > 0, self.sums(fill(values)), np.nan)
        return np.concatenate([sums, values])

    def find(self, table: pl.DataFrame) -> Array:
        """The view of each row of `table`, or -1. Its rows are series, or totals if it has a null key."""
        if any(table[self.hierarchy.keys.columns].null_count().row(0)):
            return positions(table, self.keys[: self.totals])
        found = positions(table, self.hierarchy.keys)
        return np.where(found < 0, -1, found + self.totals)

    def holds(self, view: int, series: Array) -> Array:
        """bool for each of the `series`."""
        codes = self.codes[self.totals + series]
        return np.asarray(((codes == self.codes[view]) | (self.codes[view] < 0)).all(axis=1))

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


class Sums:
    """[total view, column] sums of known cells, to which series are added a part at a time."""

    def __init__(self, views: Views, width: int) -> None:
        self._views = views
        self._sums, self._known = (np.zeros((views.totals, width), kind) for kind in (float, bool))

    def add(self, series: Array, values: Array) -> None:
        known = ~np.isnan(values)
        values = values if known.all() else np.where(known, values, 0)
        for totals in self._views.above(series):
            add_rows(self._sums, totals, values)
            add_rows(self._known, totals, known)

    def __getitem__(self, totals: Array | slice | int) -> Array:
        """NaN where no cell was known."""
        return np.where(self._known[totals], self._sums[totals], np.nan)


def add_rows(sums: Array, places: Array, values: Array) -> None:
    """`np.add.at`, many times quicker: a step for each place, or for each row of the fullest if those are fewer."""
    order = np.argsort(places, kind="stable")
    distinct, starts, counts = np.unique(places[order], return_index=True, return_counts=True)
    if len(distinct) <= counts.max(initial=0):
        for place, rows in zip(distinct, np.split(order, starts[1:]), strict=False):
            sums[place] += (values if len(distinct) == 1 else values[rows]).sum(axis=0, dtype=sums.dtype)
    else:
        for rank in range(counts.max()):
            sums[distinct[counts > rank]] += values[order[starts[counts > rank] + rank]]
