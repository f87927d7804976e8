"""The reasons to doubt a series' forecast, each with the amount that it puts at risk in the weeks ahead.

An amount is the gap between the forecast and what else might well happen. It ranks; it is not an expected error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.combine.fallback import REASONS
from storecast.numerics.arrays import Array, divide, fill, group_sums, known_mean, known_median, last_true
from storecast.panel.cut import Status
from storecast.panel.dataset import padded
from storecast.report import formats
from storecast.report.forecast.overview import Overview
from storecast.report.formats import amount

_QUARTER_DAYS, _MONTH_DAYS = 91, 28
_LEAST_SHARE = 0.25
"""Of a series' size. Less than this at risk is its ordinary noise, however large the series."""
_CHANCE = 0.01
"""A silence is news once one as long would be this rare, at the series' own rate of sales."""
_FEWEST_PERIODS = 12
"""To tell that rate, or the noise of a series, from."""
_DEVIATIONS = 3
_EVEN_ODDS = 0.5
"""The part of a gap that is at risk where the forecast and the other outcome are about as likely."""
_EVIDENCE = 4
"""Fewer scored forecasts than this make no pattern."""
_ODD_PRICE = 1.15
"""A price is odd this far beyond all that the series has had in the last year."""
_WIDE = 2
"""Times the range of other series of its size."""


@dataclass(frozen=True)
class Risk:
    name: str
    amounts: Array
    """[series] 0 where it does not apply."""
    shared: str
    """What several series have in common, to follow "12 series"."""
    sentence: Callable[[int], str]
    """For the series at a position."""


@dataclass(frozen=True)
class Lookahead:
    """The series of an overview, over the quarter ahead or the whole of a shorter horizon."""

    overview: Overview

    def span(self, days: int) -> int:
        return self.overview.dataset.periods.span(days)

    @property
    def length(self) -> int:
        return min(self.overview.horizon, self.span(_QUARTER_DAYS))

    def counted(self, periods: int) -> str:
        return formats.counted(periods, formats.period_name(self.overview.dataset.periods))

    @property
    def each(self) -> str:
        return f"a {formats.period_name(self.overview.dataset.periods)}"

    def past(self, back: int, length: int) -> Array:
        """[series, length] the sales from `back` periods before the horizon; NaN where closed or unknown."""
        overview, is_open = self.overview, self.overview.dataset.open
        periods = overview.history - back + np.arange(length)
        inside = (periods >= 0) & (periods < overview.history)
        sales = np.where(inside, overview.observed.series.take(periods, axis=1, mode="clip"), np.nan)
        if is_open is not None:
            sales[self.closed(periods)] = np.nan
        return sales

    def closed(self, periods: Array) -> Array:
        overview = self.overview
        if overview.dataset.open is None:
            return np.zeros((len(overview.rows), len(periods)), bool)
        is_open = padded(overview.dataset.open, len(overview.dates))
        return np.asarray(overview.shown(is_open.take(periods, axis=1, mode="clip")) == 0)

    @cached_property
    def ahead(self) -> Array:
        """[3, series, length] the forecast, and the ends of its range."""
        return self.overview.ahead[:, self.overview.views.totals :, : self.length]

    @cached_property
    def forecast(self) -> Array:
        return np.asarray(np.nansum(self.ahead[0], axis=1))

    @cached_property
    def selling(self) -> Array:
        """[series] the number of periods in which it is forecast and open; none if it is meant to be off sale."""
        closed = self.closed(self.overview.history + np.arange(self.length))
        meant = self.fallback.str.starts_with("zero") & (self.fallback != REASONS[Status.QUIET])
        closed |= (meant.to_numpy() & (self.forecast == 0))[:, None]
        return np.asarray((~np.isnan(self.ahead[0]) & ~closed).sum(axis=1))

    @cached_property
    def size(self) -> Array:
        """[series] the larger of its forecast and as many periods of the last quarter's sales."""
        quarter = self.span(_QUARTER_DAYS)
        lately = fill(known_mean(np.abs(self.past(quarter, quarter))))
        return np.asarray(np.maximum(np.abs(self.forecast), lately * self.selling))

    @cached_property
    def age(self) -> Array:
        """[series] periods since its first sale."""
        sold = self.overview.observed.series > 0
        return np.where(sold.any(axis=1), self.overview.history - sold.argmax(axis=1), 0)

    @cached_property
    def fallback(self) -> pl.Series:
        """[series] why it fell back, or "" if it did not."""
        found, reasons = self.overview.fallbacks, pl.repeat("", len(self.forecast), eager=True)
        return reasons.scatter(found["view"] - self.overview.views.totals, found["fallback"])


def risks(look: Lookahead) -> list[Risk]:
    """The more telling causes come first."""
    kinds = (_quiet, _odd_prices, _unseen_season, _fallbacks, _cleaned, _shifted, _biased, _erratic)
    least = _LEAST_SHARE * look.size
    return [
        Risk(risk.name, np.where(risk.amounts >= least, risk.amounts, 0), risk.shared, risk.sentence)
        for kind in kinds
        for risk in kind(look)
    ]


def _quiet(look: Lookahead) -> Iterator[Risk]:
    """Only for a quarter, after which it is no news; and not if it was as quiet at this time last year."""
    quarter, overview = look.span(_QUARTER_DAYS), look.overview
    habit = max(quarter, _FEWEST_PERIODS)
    offsets = np.arange(width := habit + quarter + 1)
    sales, is_open = fill(look.past(width, width)), ~look.closed(overview.history - width + offsets)
    last = last_true(sales > 0)[:, -1:]
    since, silence = is_open & (offsets > last), width - 1 - last[:, 0]
    before = is_open & (offsets <= last) & (offsets > last - habit)
    rate = ((sales > 0) & before).sum(axis=1) / (before.sum(axis=1) + 1)
    level = divide((sales * before).sum(axis=1), before.sum(axis=1), 0.0)
    year = overview.dataset.periods.year
    then = look.past(year + width, width)
    rested = (look.age > year + silence) & ~((then > 0) & since).any(axis=1)
    news = ((1 - rate) ** since.sum(axis=1) < _CHANCE) & (silence >= look.span(7)) & (silence <= quarter)
    at_risk = np.maximum(look.forecast, _EVEN_ODDS * level * look.selling)

    def sentence(row: int) -> str:
        now = (
            f"is still forecast at {amount(total)}"
            if (total := look.forecast[row])
            else "is now forecast at 0"
        )
        since = f"has no sale on record for {look.counted(silence[row])}"
        return f"It sold {amount(level[row])} {look.each}, {since}, and {now}."

    yield Risk("Gone quiet", at_risk * (news & ~rested), "have had no sales lately", sentence)


def _odd_prices(look: Lookahead) -> Iterator[Risk]:
    overview = look.overview
    if (column := overview.dataset.known.get(overview.config.data.price or "")) is None:
        return
    first = max(0, overview.history - overview.dataset.periods.year)
    prices = overview.shown(padded(column.values, overview.history + look.length)[:, first:])
    past, planned = np.split(prices, [overview.history - first], axis=1)
    # The latest price is left out of the past, so that a slip which is carried forward is seen.
    past = np.where(past > 0, past, np.nan)[:, : max(1, past.shape[1] - 1)]
    planned = fill(planned, prices[:, [overview.history - first - 1]])
    low, high = np.fmin.reduce(past, axis=1)[:, None], np.fmax.reduce(past, axis=1)[:, None]
    beyond = fill(np.maximum(divide(low, np.maximum(planned, low / 100)), planned / high))
    usual = divide(look.size, look.selling, 0.0)[:, None]
    at_risk = (np.maximum(fill(look.ahead[0]), usual) * (beyond >= _ODD_PRICE)).sum(axis=1)
    # One period of a long horizon is enough.
    at_risk = np.where(at_risk > 0, np.maximum(at_risk, _LEAST_SHARE * look.size), 0)

    def sentence(row: int) -> str:
        lead = beyond[row].argmax()
        return (
            f"Its price for {overview.dates[overview.history + lead]} is {planned[row, lead]:.4g}, "
            f"and in the last year it was from {low[row, 0]:.4g} to {high[row, 0]:.4g}."
        )

    yield Risk("Odd price", at_risk, "have a price unlike any in their last year", sentence)


def _unseen_season(look: Lookahead) -> Iterator[Risk]:
    """A young series has no season of its own to show, so its group's last year stands for it."""
    year, quarter = look.overview.dataset.periods.year, look.span(_QUARTER_DAYS)
    groups = look.overview.views.hierarchy.groups.codes
    then = np.column_stack(
        [known_mean(look.past(year, look.length)), known_mean(look.past(year + quarter, quarter))]
    )
    sums = group_sums(np.where(np.isnan(then).any(axis=1, keepdims=True), 0, then), groups)[groups]
    change = divide(sums[:, 0], sums[:, 1], 1.0) - 1
    level = fill(known_mean(look.past(quarter, quarter)))
    unseen = (look.age < year) & ~look.fallback.str.starts_with("lent").to_numpy()
    at_risk = np.abs(change * level) * look.selling * unseen

    def sentence(row: int) -> str:
        return (
            f"It has {look.counted(look.age[row])} of history, so it has not seen this time of year, "
            f"when sales of its kind {'rose' if change[row] > 0 else 'fell'} by {abs(change[row]):.0%}."
        )

    yield Risk(
        "Unseen season", at_risk, "have under a year of history, and their season is turning", sentence
    )


def _fallbacks(look: Lookahead) -> Iterator[Risk]:
    guessed = ((look.fallback != "") & ~look.fallback.str.starts_with("zero")).to_numpy()
    yield Risk(
        "Fallback",
        _EVEN_ODDS * np.abs(look.forecast) * guessed,
        "could not be forecast from their own history",
        lambda row: f"Its forecast of {amount(look.forecast[row])} is a fallback ({look.fallback[row]}).",
    )


def _cleaned(look: Lookahead) -> Iterator[Risk]:
    """What would be in the forecast but for cleaning, of the last quarter or of a year before the horizon."""
    overview, quarter = look.overview, look.span(_QUARTER_DAYS)
    if not len(table := overview.tables.get("cleaned", pl.DataFrame())):
        return
    day = overview.dataset.date_name
    cells = overview.located(table, [day, "actual", "value", "reason"])
    rows = cells["view"].to_numpy() - overview.views.totals
    lead = overview.dataset.periods.containing(cells[day].to_numpy()) - overview.history
    actual, usual = fill(cells["actual"].to_numpy()), divide(look.size, look.selling, 0.0)
    removed = np.abs(actual - fill(cells["value"].to_numpy(), usual[rows]))
    returns = np.isin(lead + overview.dataset.periods.year, np.arange(look.length))
    weighed = _EVEN_ODDS * removed * np.where(lead >= -quarter, look.length / quarter, returns)

    def sentence(row: int) -> str:
        own = np.flatnonzero((rows == row) & (weighed > 0))
        first, last = overview.history + lead[own].min(), overview.history + lead[own].max()
        when = formats.span(overview.dataset.periods, first, last + 1)
        reason = cells["reason"][int(own[weighed[own].argmax()])]
        return f"Sales of {amount(actual[own].sum())} ({when}) were cleaned before the forecast was made: {reason}."

    at_risk = np.bincount(rows, weighed, len(look.size))
    yield Risk("Large cleaning", at_risk, "had much of their history cleaned", sentence)


def _shifted(look: Lookahead) -> Iterator[Risk]:
    """The last month stands apart from the time before, and last year's did not do so in the same way."""
    month, quarter = look.span(_MONTH_DAYS), max(look.span(_QUARTER_DAYS), _FEWEST_PERIODS)
    year, both = look.overview.dataset.periods.year, month + quarter
    earlier = look.past(both, quarter)
    weeks = known_mean(look.past(month, month).reshape(len(earlier), -1, look.overview.dataset.periods.week))
    # The median, so that one promoted week is not a rise.
    now, before = known_median(weeks), known_mean(earlier)
    season = divide(
        known_mean(look.past(year + month, month)), known_mean(look.past(year + both, quarter)), 1.0
    )
    # Whichever is nearer: no season, or last year's.
    gap = fill(now - np.clip(now, *np.sort([before, before * season], axis=0)))
    noise = np.sqrt(known_mean((earlier - before[:, None]) ** 2) * (1 / month + 1 / quarter))
    at_risk = _EVEN_ODDS * np.abs(gap) * look.selling * (np.abs(gap) > _DEVIATIONS * noise)

    def sentence(row: int) -> str:
        coming = amount(look.forecast[row] / max(1, look.selling[row]))
        return (
            f"It sold about {amount(now[row])} {look.each} in the last {look.counted(month)}, "
            f"against {amount(before[row])} before; the forecast is {coming}."
        )

    yield Risk("Sudden rise", at_risk * (gap > 0), "have lately sold far more than before", sentence)
    yield Risk("Sudden fall", at_risk * (gap < 0), "have lately sold far less than before", sentence)


def _biased(look: Lookahead) -> Iterator[Risk]:
    """An old miss stays in the record for long, so the last forecast must have erred the same way."""
    overview = look.overview
    if not len(table := overview.tables.get("track_record_by_series", pl.DataFrame())):
        return
    record = overview.located(table, ["count", "bias"]).filter(pl.col("count") >= _EVIDENCE)
    bias = np.zeros(len(look.size))
    bias[record["view"].to_numpy() - overview.views.totals] = fill(record["bias"].cast(pl.Float64).to_numpy())
    if overview.previous_table is not None:
        month = look.span(_MONTH_DAYS)
        [said] = overview.spread(overview.previous_table, ["forecast"], overview.history - month, month)
        error = known_mean(said[overview.views.totals :] - (sold := look.past(month, month)))
        bias[error * np.sign(bias) < _LEAST_SHARE / 2 * np.abs(known_mean(sold))] = 0
    at_risk = np.minimum(np.abs(divide(bias, 1 + bias, 1.0)), 1) * np.abs(look.forecast)

    def sentence(row: int) -> str:
        return f"Its earlier forecasts were, in sum, {abs(bias[row]):.0%} too {'high' if bias[row] > 0 else 'low'}."

    yield Risk("Forecast too high", at_risk * (bias > 0), "have been forecast too high", sentence)
    yield Risk("Forecast too low", at_risk * (bias < 0), "have been forecast too low", sentence)


def _erratic(look: Lookahead) -> Iterator[Risk]:
    """At risk is the part of half its range that others of its size do not have."""
    low, high = np.nansum(look.ahead[1:], axis=2)
    half, order = (high - low) / 2, np.argsort(look.size)
    usual = np.zeros(len(half))
    for like in np.array_split(order, max(1, int(np.sqrt(len(order)) / 3))):
        usual[like] = fill(known_median(divide(half[like], look.size[like]))) * look.size[like]
    times = divide(half, usual, 0.0)

    def sentence(row: int) -> str:
        least, most = (amount(end[row] / max(1, look.selling[row])) for end in (low, high))
        return f"It may sell from {least} to {most} {look.each}, a range {times[row]:.1f} times the usual for its size."

    at_risk = (half - usual) * (times >= _WIDE)
    yield Risk("Hard to forecast", at_risk, "swing far more than others of their size", sentence)
