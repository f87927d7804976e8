"""What a model sees: the history up to an as-of date, and the known columns up to the end of the horizon."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.numerics.arrays import Array
from storecast.panel.dataset import Column
from storecast.panel.periods import Periods

EVERYWHERE = -1
_ORDINARY_DAYS = 28


@dataclass(frozen=True)
class Events:
    """Holidays and the user's events, one entry an occurrence, from a year before a panel to a year after."""

    names: tuple[str, ...]
    kinds: Array
    """Positions in `names`."""
    days: Array
    """datetime64[D]."""
    regions: Array
    """Codes as in `Panel.region`, or `EVERYWHERE`."""


@dataclass(frozen=True)
class Panel:
    """Matrices are [series, period] and span the history and then the horizon."""

    periods: Periods
    history: int
    """The number of periods that were over on the as-of date."""
    sales: Array
    """float64 demand. NaN is unknown, not zero: gaps, closed days, stock-outs and all of the horizon."""
    open: Array
    """bool."""
    holiday: Array
    """bool: the flag that wmae weighs."""
    known: dict[str, Column]
    """No blanks."""
    static: dict[str, Column]
    """[series], no blanks."""
    keys: Array
    """[series, key] codes."""
    store: Array
    """[series] codes; all 0 if no key names a store."""
    group: Array
    """[series] codes."""
    region: Array
    """[series] codes."""
    events: Events
    price: str | None = None
    """The known column that is the selling price."""

    def __len__(self) -> int:
        return len(self.sales)

    @property
    def width(self) -> int:
        return int(self.sales.shape[1])

    @property
    def horizon(self) -> int:
        return self.width - self.history

    @property
    def past(self) -> Array:
        """[series, history] sales."""
        return self.sales[:, : self.history]

    @property
    def dates(self) -> Array:
        """[period] datetime64[D], in the user's convention."""
        return self.periods.dates(np.arange(self.width))

    @property
    def future(self) -> Array:
        """bool: the open cells of the horizon, which a forecast fills."""
        return np.asarray(self.open & (np.arange(self.width) >= self.history))

    def without_plan(self) -> Self:
        """The known columns, `open` and `holiday` end with the history."""
        past = slice(self.history)
        known = {name: replace(column, values=column.values[:, past]) for name, column in self.known.items()}
        return replace(self, open=self.open[:, past], holiday=self.holiday[:, past], known=known)

    def ordinary(self) -> Self:
        """With the known columns and closures of the last four weeks, repeated, in place of the plan."""
        span = min(self.periods.span(_ORDINARY_DAYS), self.history)
        source = np.r_[: self.history, self.history - span + np.arange(self.horizon) % span]
        known = {
            name: replace(column, values=column.values[:, source]) for name, column in self.known.items()
        }
        return replace(self, open=self.open[:, source], known=known)

    def take(self, rows: Array) -> Self:
        """The panel of the series at `rows`. Codes keep their values."""
        return replace(
            self,
            sales=self.sales[rows],
            open=self.open[rows],
            holiday=self.holiday[rows],
            known={name: column.take(rows) for name, column in self.known.items()},
            static={name: column.take(rows) for name, column in self.static.items()},
            keys=self.keys[rows],
            store=self.store[rows],
            group=self.group[rows],
            region=self.region[rows],
        )
