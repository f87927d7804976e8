"""Sums that each shard makes of its own series, and that add up to the chain's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import singledispatch
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, group_sums
from storecast.panel.hierarchy import Hierarchy, positions

SAME = {"same": True}
"""The metadata of a field that every shard has alike."""
_AT_ONCE = 8
Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Tally:
    """Sums by group, in the order of `Hierarchy.by`."""

    names: tuple[str, ...]
    """The columns that its groups agree in."""
    members: Hierarchy
    """A series of each group."""
    sums: dict[str, Array]
    """[group, ...]."""

    @classmethod
    def of(cls, hierarchy: Hierarchy, names: Sequence[str | None], values: dict[str, Array]) -> Self:
        """`values` are [series, ...]."""
        given = tuple(dict.fromkeys(filter(None, names)))
        codes = hierarchy.by(*given).codes
        members = hierarchy.take(np.unique(codes, return_index=True)[1])
        return cls(given, members, {name: group_sums(each, codes) for name, each in values.items()})

    def __getitem__(self, name: str) -> Array:
        return self.sums[name]

    @property
    def labels(self) -> pl.DataFrame:
        return self.members.table.select(self.names) if self.names else pl.DataFrame()

    def places(self, hierarchy: Hierarchy) -> Array:
        """[series] the group of each series of `hierarchy`."""
        return positions(hierarchy.table, self.labels)


def total(summaries: Iterable[Summary]) -> Summary:
    """The shards' summaries as one. Only a few are held at a time."""
    rest = iter(summaries)
    whole = next(rest)
    while more := list(islice(rest, _AT_ONCE)):
        whole = added(whole, more)
    return whole


@singledispatch
def added(first: Any, others: Sequence[Any]) -> Any:
    """Numbers, arrays and lists add, frames stack, and mappings and records do so entry by entry."""
    if is_dataclass(first):
        own = (each.name for each in fields(first) if each.metadata != SAME)
        return replace(first, **{n: added(getattr(first, n), [getattr(x, n) for x in others]) for n in own})  # type: ignore[type-var]
    return sum(others, first)


@added.register
def _(first: dict, others: Sequence[Any]) -> Any:  # type: ignore[type-arg]
    keys = dict.fromkeys(key for each in (first, *others) for key in each)
    return {key: total(each[key] for each in (first, *others) if key in each) for key in keys}


@added.register
def _(first: pl.DataFrame, others: Sequence[Any]) -> Any:
    return pl.concat([first, *others])


@added.register
def _(first: Tally, others: Sequence[Any]) -> Any:
    every = [first, *others]
    members = replace(first.members, table=pl.concat(each.members.table for each in every))
    sums = {name: np.concatenate([each[name] for each in every]) for name in first.sums}
    return Tally.of(members, first.names, sums)
