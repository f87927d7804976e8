"""When each series is on sale, and whose history it borrows, as the planner states it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from storecast.numerics.arrays import Array
from storecast.panel.periods import Periods

ALWAYS = (-(10**6), 10**6)
"""The days since 1970 that stand for a blank `start` and a blank `end`."""


@dataclass(frozen=True)
class Lifecycle:
    """Arrays are [series], and days count from 1970."""

    first: Array
    last: Array
    returns: Array
    """bool: `first` is a reopening after `last`."""
    replaced: Array
    """The day before its successor starts."""
    lender: Array
    """The position of the series that it is like, or -1."""
    scale: Array
    launch: Array
    """Codes that the series share which start together."""
    backtest: bool = False
    """An end or a relaunch is often written down after the event, so a fold learns of it only once it is past."""

    @property
    def announced(self) -> Array:
        """bool: it is forecast even before its first sale."""
        return np.asarray((self.first > ALWAYS[0]) | (self.lender >= 0))

    def known_at(self, periods: Periods, history: int, sold: Array) -> Self:
        """What may be used after `history` periods, by which the series in the mask `sold` have had a sale."""
        if not self.backtest:
            return self
        today = periods.starts(history).astype(int)
        return replace(
            self,
            first=np.where(sold & (self.first >= today), ALWAYS[0], self.first),
            last=np.where(self.last >= today, ALWAYS[1], self.last),
        )

    def on_sale(self, periods: Periods, span: range) -> Array:
        """[series, period] the share of its days."""
        edges = periods.starts(np.arange(span.start, span.stop + 1)).astype(int)

        def between(first: Array, last: Array) -> Array:
            stop = np.minimum(np.minimum(last, self.replaced)[:, None] + 1, edges[1:])
            return np.asarray(np.maximum(stop - np.maximum(first[:, None], edges[:-1]), 0) / np.diff(edges))

        gap = self.returns & (self.last < self.first)
        before = between(np.where(gap, ALWAYS[0], self.first), self.last)
        return np.asarray(before + between(self.first, np.where(gap, ALWAYS[1], ALWAYS[0])))

    def with_lenders(self, rows: Array) -> Array:
        """The sorted positions `rows`, and those of the series that they borrow from."""
        while len(more := np.setdiff1d(self.lender[rows], np.append(rows, -1))):
            rows = np.union1d(rows, more)
        return rows

    def take(self, rows: Array) -> Self:
        """A series whose lender is not among `rows` has none."""
        own: Any = {name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        places = np.full(len(self.lender) + 1, -1)
        places[rows] = np.arange(len(rows))
        return replace(self, **own | {"lender": places[own["lender"]]})
