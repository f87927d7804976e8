"""The sales that a run saw, and how today's differ from those of the published run."""

from dataclasses import replace

import numpy as np
import polars as pl

from storecast.config.service import GateConfig
from storecast.numerics.arrays import Array, fill, group_sums
from storecast.numerics.packed import row_ranges
from storecast.output.long_tables import batches
from storecast.output.stretches import stretches
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy, positions, rows_of
from storecast.runs.gate.check import Check
from storecast.runs.gate.levels import levels, named

_NAME = "same history"
_LEAST_KEPT = 0.75
_ROW = " row"


def same_history(dataset: Dataset, length: int, seen: pl.LazyFrame, settled: bool, gate: GateConfig) -> Check:
    """The first `length` periods against the history table `seen`, over the dates that both cover.

    Its last week counts only if it is `settled`: one that was published past a check may be mended since.
    """
    grid, day = dataset.periods, pl.col(dataset.date_name)
    days = seen.select(first=day.min(), last=day.max()).collect(engine="streaming").row(0)
    first, end = int(grid.containing(days[0])), int(grid.containing(days[1])) + 1
    had = min(end, length) - first
    if length < _LEAST_KEPT * had:
        detail = f"It starts on {grid.dates(0)}, and the published run's started on {grid.dates(first)}."
        return Check(_NAME, False, f"The history is cut short. {detail}")
    first, end = max(first, 0), min(end - (0 if settled else grid.week), length)
    if end <= first:
        return Check(_NAME, True, "The sales share no date with those that the published run saw.")
    starts = (first, max(first, end - grid.week))
    gone, now, before = _sums(dataset, seen, starts, end)
    chain = dataset.hierarchy
    if len(gone):
        chain = replace(chain, table=pl.concat([chain.table, gone], how="diagonal"))
    shares = (gate.max_restated, 2 * gate.max_restated)
    for start, share, new, old in zip(starts, shares, now, before, strict=True):
        if fault := _restated(chain, share, new, old):
            dates = f"From {grid.dates(start)} to {grid.dates(end - 1)}"
            return Check(_NAME, False, f"The history has changed. {dates}, {fault}")
    return Check(_NAME, True, "The sales agree with those that the published run saw.")


def _sums(
    dataset: Dataset, seen: pl.LazyFrame, starts: tuple[int, int], end: int
) -> tuple[pl.DataFrame, Array, Array]:
    """The series that are gone, and [start, series] the absolute sales from each start on, now and as `seen`.

    The series that are gone come after the dataset's. A series that was seen counts only on the dates that
    were: a feed that came late fills gaps, and restates nothing.
    """
    grid, keys, first = dataset.periods, dataset.keys, starts[0]
    (now, before), known = np.zeros((2, len(starts), len(keys))), np.zeros(len(keys), bool)
    indexed, lost = keys.with_row_index(_ROW), []
    for batch in batches(seen):
        labels, stretch = stretches(batch, keys.columns)
        near = rows_of(indexed, labels)
        series = np.append(near[_ROW].to_numpy().astype(int), -1)[positions(labels, near.drop(_ROW))]
        periods, sold = grid.containing(batch[dataset.date_name].to_numpy()), batch[:, -1].to_numpy()
        shared = (periods >= first) & (periods < end) & ~np.isnan(sold)
        stretch, periods, sold = stretch[shared], periods[shared], np.abs(sold[shared])
        today, kept = np.zeros(len(sold)), series >= 0
        for part in row_ranges(len(series), dataset.length):
            own = slice(*np.searchsorted(stretch, (part.start, part.stop)))
            sales = dataset.sales[np.maximum(series[part], 0)]
            today[own] = np.abs(fill(sales[stretch[own] - part.start, periods[own]]))
        spans = slice(None), np.flatnonzero(periods >= starts[1])
        new, old = (
            np.stack([np.bincount(stretch[span], each[span], len(series)) for span in spans], axis=1)
            for each in (today, sold)
        )
        np.add.at(now.T, series[kept], new[kept])
        np.add.at(before.T, series[kept], old[kept])
        counted = np.diff(np.searchsorted(stretch, np.arange(len(series) + 1))) > 0
        known[series[kept & counted]] = True
        lost.append((labels.filter(~kept), old[~kept]))
    unseen = np.flatnonzero(~known)
    for part in row_ranges(len(unseen), dataset.length):
        sales = np.abs(dataset.sales[unseen[part]][:, first:end])
        # A series that began in the last weeks may come with its first rows late.
        sales[np.isnan(sales[:, : -grid.span(28)]).all(axis=1)] = np.nan
        now[:, unseen[part]] = [fill(sales[:, start - first :]).sum(axis=1) for start in starts]
    labels = pl.concat(each for each, _ in lost)
    gone = labels.unique(maintain_order=True)
    sums = group_sums(np.concatenate([each for _, each in lost]), positions(labels, gone)).T
    return gone, np.hstack([now, np.zeros_like(sums)]), np.hstack([before, sums])


def _restated(hierarchy: Hierarchy, share: float, now: Array, before: Array) -> str | None:
    for level in levels(hierarchy)[::-1]:
        new, old = level.sums(now), level.sums(before)
        faulty = (np.abs(new - old) > share * np.maximum(new, old)) & level.matters(new - old, old)
        # A group is not stored, so the series that are gone have none.
        faulty &= (level.names != "").to_numpy() | (level.column is None)
        if faulty.any():
            unit, name = named(level, faulty, new - old)
            return f"{name} now sold {new[unit]:,.0f}, and the published run saw {old[unit]:,.0f}."
    moved, total = np.abs(now - before).sum(), np.maximum(now, before).sum()
    if moved > share * total:
        return f"{moved / total:.0%} of the sales differ from those that the published run saw, series by series."
    return None
