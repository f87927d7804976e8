"""The calendar and the known columns as regression inputs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from storecast.features.calendar import calendar, dummies
from storecast.numerics.arrays import Array, divide
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel

SEASONS = {
    "daily": ("weekday", "month", "day", "week"),
    "weekly": ("month", "week"),
    "monthly": ("month",),
}
"""The parts of the calendar that repeat, and that periods of each frequency differ in."""
# Each level costs a matrix, so a column of free text would fill the memory. Later levels count as the first.
_MOST_LEVELS = 100


@dataclass(frozen=True)
class Design:
    shared: Array
    """[period, feature], the same for all series."""
    own: list[Array]
    """A [series, period] matrix for each further feature."""

    def table(self, rows: Array | int, periods: Array) -> Array:
        """[cell, feature] for the cells at `rows` and `periods`."""
        return np.column_stack([self.shared[periods], *(column[rows, periods] for column in self.own)])

    def compact(self) -> "Design":
        """The same features, with those that happen to be alike for all series appended to the shared ones."""
        alike = [bool((column == column[0]).all()) for column in self.own]
        shared = [column[0] for column, same in zip(self.own, alike, strict=True) if same]
        own = [column for column, same in zip(self.own, alike, strict=True) if not same]
        return Design(np.column_stack([self.shared, *shared]), own)


def sampled(mask: Array, most: int, rng: np.random.Generator) -> Array:
    """The flat positions of the true cells, in order; `most` of them at random if there are more."""
    cells = np.flatnonzero(mask)
    return cells if len(cells) <= most else np.sort(rng.choice(cells, most, replace=False))


def number_design(panel: Panel, known: Mapping[str, Column]) -> Design:
    """Every feature as one number, for trees."""
    parts = calendar(panel)
    shared = np.column_stack([parts[name] for name in ("year", *SEASONS[panel.periods.frequency])])
    return Design(shared.astype(np.float32), [column.values for column in known.values()])


def dummy_design(panel: Panel, known: Mapping[str, Column]) -> Design:
    parts = calendar(panel)
    seasons = [dummies(parts[name]) for name in SEASONS[panel.periods.frequency]]
    return Design(np.column_stack([year_steps(parts["year"]), *seasons]), known_features(panel, known))


def year_steps(year: Array) -> Array:
    """[period, year]: 1 from each new year on. Unlike a dummy, it leaves an unseen year at the last one's level."""
    return np.asarray(year[:, None] >= np.unique(year)[1:]).astype(np.float64)


def known_features(panel: Panel, known: Mapping[str, Column]) -> list[Array]:
    """Text as a dummy for each level but the first; numbers from 0 to 1 over each series' history."""
    features: list[Array] = []
    for column in known.values():
        values, past = column.values, column.values[:, : panel.history]
        if column.categorical:
            features += [values == level for level in np.unique(past) if 0 < level <= _MOST_LEVELS]
            continue
        low, high = past.min(axis=1, keepdims=True), past.max(axis=1, keepdims=True)
        # A price that hardly ever moved says little about a large move.
        features.append(np.clip((values - low) * divide(1, high - low, 0), -0.5, 1.5))
    return features
