"""The levels at which the gate looks: the chain, and the values of each key and of the group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, group_sums
from storecast.panel.hierarchy import Hierarchy

PART_LIMIT = 5.0
"""The least factor by which one store or group must move: they swing further than the chain."""
_OF_MEAN_UNIT = 0.1
_OF_CHAIN = 0.002


@dataclass(frozen=True)
class Level:
    column: str | None
    """None for the chain, which is one unit."""
    names: pl.Series
    """[unit]."""
    codes: Array
    """[series] its unit."""
    stores: bool = False

    def sums(self, values: Array) -> Array:
        return group_sums(values, self.codes)

    @cached_property
    def several(self) -> Array:
        """[unit] whether it can matter: a product must have more than one series."""
        return np.asarray(np.bincount(self.codes) > (0 if self.stores or not self.column else 1))

    def name(self, unit: int) -> str:
        return f"{self.column} {self.names[unit]}" if self.column else "the chain"

    def matters(self, change: Array, usual: Array) -> Array:
        """[unit, ...] whether a change is worth stopping a run for, given every unit's usual amount.

        Products come and go, so one must also weigh in the chain.
        """
        total = np.nansum(usual, axis=0)
        large = np.abs(change) > _OF_MEAN_UNIT * total / np.maximum((usual > 0).sum(axis=0), 1)
        if self.stores or not self.column:
            return np.asarray(large)
        return np.asarray((large & (np.abs(change) > _OF_CHAIN * total)).T & self.several).T


class LevelSums:
    """Named [unit, ...] sums at each level, added up from parts of the series.

    A level at which no unit can matter is left out: its sums would be as large as the chain's own matrices.
    """

    def __init__(self, tiers: list[Level]) -> None:
        self.levels: list[tuple[Level, dict[str, Array]]] = [
            (each, {}) for each in tiers if each.several.any()
        ]

    def add(self, rows: slice, values: dict[str, Array]) -> None:
        for level, sums in self.levels:
            units, codes = np.unique(level.codes[rows], return_inverse=True)
            for name, own in values.items():
                part = group_sums(own, codes)
                if name not in sums:
                    sums[name] = np.zeros((len(level.names), *part.shape[1:]), part.dtype)
                sums[name][units] += part


def levels(hierarchy: Hierarchy) -> list[Level]:
    found = [Level(None, pl.Series([""]), hierarchy.by().codes)]
    for column in hierarchy.levels:
        labels, codes = hierarchy.by(column)
        if len(labels) > 1:
            found.append(Level(column, labels[column].fill_null(""), codes, column == hierarchy.store))
    return found


def apart(now: Array | float, before: Array | float, factor: float) -> Array:
    """Whether one is more than `factor` times the other."""
    return np.asarray(np.maximum(now, before) > factor * np.minimum(now, before))


def named(level: Level, faulty: Array, change: Array) -> tuple[int, str]:
    """The faulty unit with the largest change, and its name with the count of the others."""
    unit, others = int(np.where(faulty, np.abs(change), -1).argmax()), int(faulty.sum()) - 1
    return unit, level.name(unit) + (f" (and {others:,} more)" if others else "")
