"""The sales that a run saw, and how today's differ from those of the published run."""

from dataclasses import replace

import numpy as np
import polars as pl

from storecast.config.service import GateConfig
from storecast.numerics.arrays import Array, fill
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.runs.gate.check import Check
from storecast.runs.gate.levels import levels, named

_NAME = "same history"
_LEAST_KEPT = 0.75


def same_history(dataset: Dataset, length: int, seen: pl.DataFrame, settled: bool, gate: GateConfig) -> Check:
    """The first `length` periods against the history table `seen`, over the dates that both cover.

    Its last week counts only if it is `settled`: one that was published past a check may be mended since.
    """
    grid, keys = dataset.periods, dataset.keys.columns
    periods = grid.containing(seen[dataset.date_name].to_numpy())
    first, end = int(periods.min()), int(periods.max()) + 1
    had = min(end, length) - first
    if length < _LEAST_KEPT * had:
        detail = f"It starts on {grid.dates(0)}, and the published run's started on {grid.dates(first)}."
        return Check(_NAME, False, f"The history is cut short. {detail}")
    first, end = max(first, 0), min(end - (0 if settled else grid.week), length)
    if end <= first:
        return Check(_NAME, True, "The sales share no date with those that the published run saw.")
    # Rows are in the order of their series, so each is looked up once.
    runs = seen.select(pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift()))).to_series()
    earlier = seen.select(keys).filter(runs).cast(pl.String)
    gone = earlier.join(dataset.keys, on=keys, how="anti").unique(maintain_order=True)
    labels = pl.concat([dataset.hierarchy.table, gone], how="diagonal")
    places = earlier.join(labels.select(keys).with_row_index(" row"), on=keys, maintain_order="left")[" row"]
    rows, shared = places.to_numpy()[runs.cum_sum().to_numpy() - 1], (periods >= first) & (periods < end)
    before, now = np.full((2, len(labels), end - first), np.nan, np.float32)
    before[rows[shared], periods[shared] - first] = np.abs(seen[:, -1].to_numpy()[shared])
    now[: len(dataset.keys)] = np.abs(dataset.sales[:, first:end])
    # A feed that came late fills the gaps of series that were known, and restates nothing.
    now[np.isnan(before) & ~np.isnan(before).all(axis=1, keepdims=True)] = np.nan
    # A series that began in the last weeks may come with its first rows late.
    now[np.isnan(now[:, : -grid.span(28)]).all(axis=1) & np.isnan(before).all(axis=1)] = np.nan
    for span, share in ((end - first, gate.max_restated), (grid.week, 2 * gate.max_restated)):
        sums = (fill(matrix[:, -span:]).sum(axis=1, dtype=float) for matrix in (now, before))
        if fault := _restated(replace(dataset.hierarchy, table=labels), share, *sums):
            dates = f"From {grid.dates(max(first, end - span))} to {grid.dates(end - 1)}"
            return Check(_NAME, False, f"The history has changed. {dates}, {fault}")
    return Check(_NAME, True, "The sales agree with those that the published run saw.")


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
