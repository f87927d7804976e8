"""The reasons to doubt a series' forecast, each with the amount that it puts at risk in the weeks ahead.

An amount is the gap between the forecast and what else might well happen. It ranks; it is not an expected error.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from storecast.combine.fallback import REASONS
from storecast.numerics.arrays import Array, divide, fill, group_sums, known_mean, known_median, last_true
from storecast.panel.cut import Status
from storecast.panel.dataset import padded
from storecast.report import formats
from storecast.report.forecast.part import Part
from storecast.report.forecast.scene import Scene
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
_FALLBACK = "Fallback"


@dataclass(frozen=True)
class Risk:
    name: str
    amounts: Array
    """[series] 0 where it does not apply."""
    shared: str
    """What several series have in common, to follow "12 series"."""
    words: Callable[..., str]
    """A sentence from the scene and one series' `figures`. It must hold on to no matrix of a part."""
    figures: Sequence[Array]
    """Each with a value for every series, or after `beyond` for those with an amount."""

    def beyond(self, size: Array) -> "Risk":
        """Without the ordinary noise of series of that size."""
        amounts = np.where(self.amounts >= _LEAST_SHARE * size, self.amounts, 0)
        return replace(self, amounts=amounts, figures=[each[amounts > 0] for each in self.figures])

    def sentence(self, scene: Scene, series: int) -> str:
        place = np.count_nonzero(self.amounts[:series] > 0)
        return self.words(scene, *(each[place] for each in self.figures))


class Outlook(NamedTuple):
    """[series] the figures behind the risks in which a series is set against others."""

    size: Array
    selling: Array
    age: Array
    unseen_level: Array
    """The last quarter's mean sales, if it has no year of history; else 0."""
    last_year: Array
    """[series, 2] its mean sales a year before the weeks ahead, and in the quarter before those."""
    ends: Array
    """[series, 2] the sums of the ends of its ranges."""


def ahead_length(scene: Scene) -> int:
    """The quarter ahead, or the whole of a shorter horizon."""
    return min(scene.horizon, scene.periods.span(_QUARTER_DAYS))


@dataclass(frozen=True)
class Lookahead:
    """The series of a part, over the `ahead_length`."""

    part: Part

    @property
    def scene(self) -> Scene:
        return self.part.scene

    def span(self, days: int) -> int:
        return self.scene.periods.span(days)

    @property
    def length(self) -> int:
        return ahead_length(self.scene)

    def past(self, back: int, length: int) -> Array:
        """[series, length] the sales from `back` periods before the horizon; NaN where closed or unknown."""
        return _window(self._traded, self.scene.history - back, length)

    def closed(self, first: int, length: int) -> Array:
        if (closed := self.part.closed) is None:
            return np.zeros((len(self.part.series), length), bool)
        return np.asarray(closed.take(first + np.arange(length), axis=1, mode="clip"))

    @cached_property
    def _traded(self) -> Array:
        closed, sales = self.part.closed, self.part.observed
        return sales if closed is None else np.where(closed[:, : self.scene.history], np.nan, sales)

    @property
    def ahead(self) -> Array:
        """[3, series, length] the forecast, and the ends of its range."""
        return self.part.ahead[:, :, : self.length]

    @cached_property
    def forecast(self) -> Array:
        return np.asarray(np.nansum(self.ahead[0], axis=1))

    @cached_property
    def selling(self) -> Array:
        """[series] the number of periods in which it is forecast and open; none if it is meant to be off sale."""
        closed = self.closed(self.scene.history, self.length)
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
        sold = self.part.observed > 0
        return np.where(sold.any(axis=1), self.scene.history - sold.argmax(axis=1), 0)

    @property
    def fallback(self) -> pl.Series:
        """[series] why it fell back, or "" if it did not."""
        return self.part.fallback.fill_null("")

    def findings(self) -> "Findings":
        year, quarter = self.scene.periods.year, self.span(_QUARTER_DAYS)
        then = [known_mean(self.past(year, self.length)), known_mean(self.past(year + quarter, quarter))]
        unseen = (self.age < year) & ~self.fallback.str.starts_with("lent").to_numpy()
        level = fill(known_mean(self.past(quarter, quarter))) * unseen
        ends = np.nansum(self.ahead[1:], axis=2).T
        kinds = (_quiet, _odd_prices, _fallbacks, _cleaned, _shifted, _biased)
        own = [risk.beyond(self.size) for kind in kinds for risk in kind(self)]
        return own, Outlook(self.size, self.selling, self.age, level, np.column_stack(then), ends)


Findings = tuple[list[Risk], Outlook]
"""All that is kept of a part. Every part has the same risks, in one order."""


def risks(scene: Scene, parts: Sequence[Findings]) -> list[Risk]:
    """Of the whole chain. The more telling causes come first."""
    own, outlooks = zip(*parts, strict=True)
    outlook = Outlook(*map(np.concatenate, zip(*outlooks, strict=True)))
    found = [_joined(each) for each in zip(*own, strict=True)]
    found.insert([risk.name for risk in found].index(_FALLBACK), _unseen_season(scene, outlook))
    return [*found, _erratic(outlook)]


def _joined(parts: Sequence[Risk]) -> Risk:
    figures = [np.concatenate(each) for each in zip(*(part.figures for part in parts), strict=True)]
    return replace(parts[0], amounts=np.concatenate([part.amounts for part in parts]), figures=figures)


def _window(matrix: Array, first: int, length: int) -> Array:
    """`length` periods from `first`, which may lie outside the matrix."""
    before = min(length, max(0, -first))
    inside = matrix[:, max(0, first) : max(0, first + length)]
    return padded(np.pad(inside, ((0, 0), (before, 0)), constant_values=np.nan) if before else inside, length)


def _quiet(look: Lookahead) -> Iterator[Risk]:
    """Only for a quarter, after which it is no news; and not if it was as quiet at this time last year."""
    quarter, scene = look.span(_QUARTER_DAYS), look.scene
    habit = max(quarter, _FEWEST_PERIODS)
    offsets = np.arange(width := habit + quarter + 1)
    sales, is_open = fill(look.past(width, width)), ~look.closed(scene.history - width, width)
    last = last_true(sales > 0)[:, -1:]
    since, silence = is_open & (offsets > last), width - 1 - last[:, 0]
    before = is_open & (offsets <= last) & (offsets > last - habit)
    rate = ((sales > 0) & before).sum(axis=1) / (before.sum(axis=1) + 1)
    level = divide((sales * before).sum(axis=1), before.sum(axis=1), 0.0)
    year = scene.periods.year
    then = look.past(year + width, width)
    rested = (look.age > year + silence) & ~((then > 0) & since).any(axis=1)
    news = ((1 - rate) ** since.sum(axis=1) < _CHANCE) & (silence >= look.span(7)) & (silence <= quarter)
    at_risk = np.maximum(look.forecast, _EVEN_ODDS * level * look.selling)

    def words(scene: Scene, level: float, silence: int, total: float) -> str:
        now = f"is still forecast at {amount(total)}" if total else "is now forecast at 0"
        since = f"has no sale on record for {scene.counted(silence)}"
        return f"It sold {amount(level)} a {scene.period}, {since}, and {now}."

    figures = (level, silence, look.forecast)
    yield Risk("Gone quiet", at_risk * (news & ~rested), "have had no sales lately", words, figures)


def _odd_prices(look: Lookahead) -> Iterator[Risk]:
    scene = look.scene
    if (column := scene.dataset.known.get(scene.config.data.price or "")) is None:
        return
    first = max(0, scene.history - scene.periods.year)
    prices = padded(column.values[look.part.rows], scene.history + look.length)[:, first:]
    past, planned = np.split(prices, [scene.history - first], axis=1)
    # The latest price is left out of the past, so that a slip which is carried forward is seen.
    past = np.where(past > 0, past, np.nan)[:, : max(1, past.shape[1] - 1)]
    planned = fill(planned, prices[:, [scene.history - first - 1]])
    low, high = np.fmin.reduce(past, axis=1)[:, None], np.fmax.reduce(past, axis=1)[:, None]
    beyond = fill(np.maximum(divide(low, np.maximum(planned, low / 100)), planned / high))
    usual = divide(look.size, look.selling, 0.0)[:, None]
    at_risk = (np.maximum(fill(look.ahead[0]), usual) * (beyond >= _ODD_PRICE)).sum(axis=1)
    # One period of a long horizon is enough.
    at_risk = np.where(at_risk > 0, np.maximum(at_risk, _LEAST_SHARE * look.size), 0)

    def words(scene: Scene, lead: int, price: float, low: float, high: float) -> str:
        return (
            f"Its price for {scene.dates[scene.history + lead]} is {price:.4g}, "
            f"and in the last year it was from {low:.4g} to {high:.4g}."
        )

    lead = beyond.argmax(axis=1)
    figures = (lead, planned[np.arange(len(lead)), lead], low[:, 0], high[:, 0])
    yield Risk("Odd price", at_risk, "have a price unlike any in their last year", words, figures)


def _unseen_season(scene: Scene, look: Outlook) -> Risk:
    """A young series has no season of its own to show, so its group's last year stands for it."""
    groups, then = scene.views.hierarchy.groups.codes, look.last_year
    sums = group_sums(np.where(np.isnan(then).any(axis=1, keepdims=True), 0, then), groups)
    change = divide(sums[:, 0], sums[:, 1], 1.0)[groups] - 1
    at_risk = np.abs(change * look.unseen_level) * look.selling

    def words(scene: Scene, age: int, change: float) -> str:
        return (
            f"It has {scene.counted(age)} of history, so it has not seen this time of year, "
            f"when sales of its kind {'rose' if change > 0 else 'fell'} by {abs(change):.0%}."
        )

    shared = "have under a year of history, and their season is turning"
    return Risk("Unseen season", at_risk, shared, words, (look.age, change)).beyond(look.size)


def _fallbacks(look: Lookahead) -> Iterator[Risk]:
    guessed = ((look.fallback != "") & ~look.fallback.str.starts_with("zero")).to_numpy()
    yield Risk(
        _FALLBACK,
        _EVEN_ODDS * np.abs(look.forecast) * guessed,
        "could not be forecast from their own history",
        lambda _, total, reason: f"Its forecast of {amount(total)} is a fallback ({reason}).",
        (look.forecast, look.fallback.to_numpy()),
    )


def _cleaned(look: Lookahead) -> Iterator[Risk]:
    """What would be in the forecast but for cleaning, of the last quarter or of a year before the horizon."""
    scene, quarter, count = look.scene, look.span(_QUARTER_DAYS), len(look.size)
    if (cells := look.part.cleaned) is None:
        return
    rows, lead = cells.rows, cells.periods - scene.history
    actual, usual = fill(cells.table["actual"].to_numpy()), divide(look.size, look.selling, 0.0)
    removed = np.abs(actual - fill(cells.table["value"].to_numpy(), usual[rows]))
    returns = np.isin(lead + scene.periods.year, np.arange(look.length))
    weighed = _EVEN_ODDS * removed * np.where(lead >= -quarter, look.length / quarter, returns)
    own = np.flatnonzero(weighed > 0)
    first, last, reason = np.full(count, scene.history), np.zeros(count, int), np.full(count, "", object)
    np.minimum.at(first, rows[own], cells.periods[own])
    np.maximum.at(last, rows[own], cells.periods[own])
    own = own[np.argsort(-weighed[own], kind="stable")]
    series, heaviest = np.unique(rows[own], return_index=True)
    reason[series] = cells.table["reason"].gather(own[heaviest]).to_numpy()

    def words(scene: Scene, sales: float, first: int, last: int, reason: str) -> str:
        when = formats.span(scene.periods, first, last + 1)
        return f"Sales of {amount(sales)} ({when}) were cleaned before the forecast was made: {reason}."

    figures = (np.bincount(rows, actual * (weighed > 0), count), first, last, reason)
    at_risk = np.bincount(rows, weighed, count)
    yield Risk("Large cleaning", at_risk, "had much of their history cleaned", words, figures)


def _shifted(look: Lookahead) -> Iterator[Risk]:
    """The last month stands apart from the time before, and last year's did not do so in the same way."""
    month, quarter = look.span(_MONTH_DAYS), max(look.span(_QUARTER_DAYS), _FEWEST_PERIODS)
    year, both = look.scene.periods.year, month + quarter
    earlier = look.past(both, quarter)
    weeks = known_mean(look.past(month, month).reshape(len(earlier), -1, look.scene.periods.week))
    # The median, so that one promoted week is not a rise.
    now, before = known_median(weeks), known_mean(earlier)
    season = divide(
        known_mean(look.past(year + month, month)), known_mean(look.past(year + both, quarter)), 1.0
    )
    # Whichever is nearer: no season, or last year's.
    gap = fill(now - np.clip(now, *np.sort([before, before * season], axis=0)))
    noise = np.sqrt(known_mean((earlier - before[:, None]) ** 2) * (1 / month + 1 / quarter))
    at_risk = _EVEN_ODDS * np.abs(gap) * look.selling * (np.abs(gap) > _DEVIATIONS * noise)

    def words(scene: Scene, now: float, before: float, coming: float) -> str:
        return (
            f"It sold about {amount(now)} a {scene.period} in the last {scene.counted(month)}, "
            f"against {amount(before)} before; the forecast is {amount(coming)}."
        )

    figures = (now, before, look.forecast / np.maximum(1, look.selling))
    yield Risk("Sudden rise", at_risk * (gap > 0), "have lately sold far more than before", words, figures)
    yield Risk("Sudden fall", at_risk * (gap < 0), "have lately sold far less than before", words, figures)


def _biased(look: Lookahead) -> Iterator[Risk]:
    """An old miss stays in the record for long, so the last forecast must have erred the same way."""
    if (record := look.part.cells("track_record_by_series", "count", "bias", dated=False)) is None:
        return
    count, bias = fill(record.spread("count", "bias")[:, :, 0])
    bias[count < _EVIDENCE] = 0
    if (previous := look.part.previous_cells) is not None:
        month = look.span(_MONTH_DAYS)
        [said] = previous.spread("forecast", first=look.scene.history - month, width=month)
        error = known_mean(said - (sold := look.past(month, month)))
        bias[error * np.sign(bias) < _LEAST_SHARE / 2 * np.abs(known_mean(sold))] = 0
    at_risk = np.minimum(np.abs(divide(bias, 1 + bias, 1.0)), 1) * np.abs(look.forecast)

    def words(_: Scene, bias: float) -> str:
        return f"Its earlier forecasts were, in sum, {abs(bias):.0%} too {'high' if bias > 0 else 'low'}."

    yield Risk("Forecast too high", at_risk * (bias > 0), "have been forecast too high", words, [bias])
    yield Risk("Forecast too low", at_risk * (bias < 0), "have been forecast too low", words, [bias])


def _erratic(look: Outlook) -> Risk:
    """At risk is the part of half its range that others of its size do not have."""
    low, high = look.ends.T
    half, order = (high - low) / 2, np.argsort(look.size)
    usual = np.zeros(len(half))
    for like in np.array_split(order, max(1, int(np.sqrt(len(order)) / 3))):
        usual[like] = fill(known_median(divide(half[like], look.size[like]))) * look.size[like]
    times = divide(half, usual, 0.0)

    def words(scene: Scene, least: float, most: float, times: float) -> str:
        span = f"from {amount(least)} to {amount(most)} a {scene.period}"
        return f"It may sell {span}, a range {times:.1f} times the usual for its size."

    at_risk, figures = (half - usual) * (times >= _WIDE), (*look.ends.T / np.maximum(1, look.selling), times)
    shared = "swing far more than others of their size"
    return Risk("Hard to forecast", at_risk, shared, words, figures).beyond(look.size)
