"""Saved rollups as planners lay them out: a grid a level, with groups down and periods across."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import polars.selectors as cs

from storecast.numerics.arrays import Array, fill, group_sums
from storecast.panel.hierarchy import positions

_DIGITS = 20


@dataclass(frozen=True)
class Grid:
    labels: pl.DataFrame
    """[group] its attributes; the chain has none."""
    periods: pl.DataFrame
    values: dict[str, Array]
    """[group, period] by column of the rollups."""

    def __len__(self) -> int:
        return len(self.values["forecast"])

    @property
    def headings(self) -> list[tuple[str, str]]:
        """Each period's name, which says if it is partial, and the dates that it holds."""
        return [
            (name + " (part)" * partial, f"{first.day} {first:%b} to {last.day} {last:%b %Y}")
            for name, first, last, partial in self.periods.iter_rows()
        ]


def grids(rollups: pl.DataFrame) -> list[Grid]:
    """The chain first. Store 2 comes before store 10."""
    attributes, found = rollups.columns[1 : rollups.columns.index("period")], []
    periods = rollups["period", "first_date", "last_date", "partial"].unique().sort("first_date")
    for rows in rollups.partition_by("level"):
        names = [name for name in attributes if rows[name][0] is not None]
        names.sort(key=rows["level"][0].find)
        natural = (
            pl.when(pl.col(name).str.contains(r"^\d+$")).then(pl.col(name).str.zfill(_DIGITS)).otherwise(name)
            for name in names
        )
        rows = rows.sort(*natural, *names, "first_date")
        values = {own.name: own.to_numpy().reshape(-1, len(periods)) for own in rows.select(cs.float())}
        found.append(Grid(pl.DataFrame([rows[name][:: len(periods)] for name in names]), periods, values))
    return found


def rounded(levels: list[Grid], measures: list[str], decimals: int) -> list[Grid]:
    """Each figure goes up or down, so that a level still adds up to the finest level that it divides."""
    done: dict[int, Grid] = {}
    for at in sorted(range(len(levels)), key=lambda at: levels[at].labels.width):
        grid, values = levels[at], {}
        above = [each for each in done.values() if set(each.labels.columns) < set(grid.labels.columns)]
        parent = max(above, key=lambda each: each.labels.width, default=None)
        for name in grid.values.keys() & measures:
            steps = grid.values[name] * 10**decimals
            if parent is None:
                values[name] = np.round(steps) / 10**decimals
            else:
                totals = np.round(parent.values[name] * 10**decimals)
                values[name] = (
                    _apportioned(steps, positions(grid.labels, parent.labels), totals) / 10**decimals
                )
        done[at] = replace(grid, values=values)
    return [done[at] for at in range(len(levels))]


def _apportioned(values: Array, parents: Array, totals: Array) -> Array:
    """Whole numbers that add up to their parents' `totals`: the largest remainders are rounded up."""
    whole = np.floor(values)
    order = np.lexsort((fill(whole - values), np.broadcast_to(parents[:, None], values.shape)), axis=0)
    rank = order.argsort(axis=0) - np.searchsorted(np.sort(parents), parents)[:, None]
    return np.asarray(whole + (rank < (totals - group_sums(fill(whole), parents))[parents]))
