"""One joint model of a forecast's errors, across dates and series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from storecast.combine import covariance, ranges
from storecast.combine.covariance import Shocks
from storecast.combine.distribution import Demand
from storecast.combine.ranges import Cells, Rehearsal
from storecast.engine.lending import DOUBT
from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import Periods

_PASSING_DAYS = 14
_FEWEST_PASSING = 3
_MOST_SHOCKS = 12


class Calibration(NamedTuple):
    """What rehearsals say of all series alike."""

    cells: Array
    sums: Array


class _Record(NamedTuple):
    rows: Array
    """The series that were rehearsed."""
    past: list[Demand]
    actuals: list[Array]
    own: Array
    """[series] `ranges.own_errors`."""
    cells: Array
    fickle: float = 0.0
    """See `ranges.evened`."""


@dataclass(frozen=True)
class Errors:
    """It learns when first asked, and from the past alone, so one series' plan moves no other's range."""

    state: SeriesState
    rehearsals: Sequence[Rehearsal]
    hierarchy: Hierarchy
    periods: Periods
    median: bool
    """Whether forecasts aim at the median, and not at the mean."""
    allow_negative: bool
    statistical: Array
    forecast: Array
    """`statistical`, or what a planner made of it."""
    shared: tuple[str, ...] | None = None
    """The chain's `covariance.shared_levels`, if `hierarchy` is a shard's."""
    taught: Calibration | None = None
    """Another shard's, to go by in place of its own."""

    def quantiles(self, levels: Sequence[float]) -> dict[float, Array]:
        """[series, lead] for each level."""
        return {level: self.cells.quantiles(np.array(level), self.allow_negative) for level in levels}

    @cached_property
    def cells(self) -> Demand:
        """[series, lead]. An override scales the whole distribution, unless there is nothing to scale."""
        basis = np.where(self.statistical == 0, self.forecast, self.statistical)
        cells = self.around(basis).demand((self.taught or self._record).cells)
        factor = divide(self.forecast, basis, 1.0)
        deviation = np.hypot(cells.deviation, DOUBT * cells.mean * np.reshape(self.state.lent, (-1, 1)))
        return cells._replace(mean=cells.mean * factor, deviation=deviation * np.abs(factor))

    @property
    def mean(self) -> Array:
        """[series, lead] the forecast itself, where that is a mean."""
        return self.cells.mean if self.median else self.forecast

    def around(self, forecast: Array) -> Cells:
        return Cells.of(self.state, forecast, self.median, self.periods.days).knowing(self._record.own)

    @cached_property
    def shocks(self) -> Shocks:
        passing = max(self.periods.span(_PASSING_DAYS), self.state.window.horizon // _MOST_SHOCKS)
        return Shocks.of(self.hierarchy, max(passing, _FEWEST_PASSING), self.shared)

    @cached_property
    def _record(self) -> _Record:
        own = np.zeros(len(self.forecast))
        usable = [each for each in self.rehearsals if not np.isnan(each.actual - each.forecast).all()]
        if not usable:
            return _Record(np.zeros(0, int), [], [], own, ranges.PRIOR)
        rows = np.flatnonzero(~np.all([np.isnan(each.forecast).all(axis=1) for each in usable], axis=0))
        past = [
            Cells.of(then.take(rows), fill(f * then.selling)[rows], self.median, self.periods.days)
            for then, f, _ in usable
        ]
        actuals = [np.where(np.isnan(forecast[rows]), np.nan, actual[rows]) for _, forecast, actual in usable]
        sizes = ranges.error_sizes(past, actuals)
        own[rows], by_the_rest = ranges.own_errors(sizes)
        past = [cells.knowing(errors) for cells, errors in zip(past, by_the_rest, strict=True)]
        even, fickle = ranges.evened(past, sizes)
        sample = ranges.sample(even, actuals, self.allow_negative, ranges.trusted(fickle))
        found = ranges.calibrated(*sample, ranges.lasting_bias(past, actuals))
        return _Record(
            rows, [each.demand(found) for each in past], actuals, own, ranges.cautious(found, fickle), fickle
        )

    @property
    def calibration(self) -> Calibration:
        return Calibration(self._record.cells, self.shares)

    @cached_property
    def shares(self) -> Array:
        """The coefficients of `Parts.demand`."""
        if self.taught:
            return self.taught.sums
        rows, past, actuals, *_, fickle = self._record
        prior = self.shocks.prior
        if not past:
            return prior
        sample = self.shocks.take(rows).sample(past, actuals, self.allow_negative, ranges.trusted(fickle))
        found = covariance.calibrated(*sample, prior)
        # Orders rest on how long a series' errors last.
        own = slice(len(covariance.SHARES["series"]))
        found[own] += ranges.distrust(fickle) * np.maximum(prior - found, 0)[own]
        return found
