"""The calendar, closures and known columns, as the things that move sales in a period.

Which columns there are, and their scales, depend on the history alone. A plan only gives them their coming values.
"""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from storecast.features.calendar import calendar, dummies
from storecast.features.retail import event_columns, holiday_periods, pay_day_columns, since, until
from storecast.numerics.arrays import Array, dense_codes, divide, fill, group_sums, moving_mean
from storecast.panel.blanks import is_flag
from storecast.panel.feasts import LULL_DAYS, RUN_UP_DAYS, days_after, moving_feasts
from storecast.panel.panel import Panel

SEASON, WEEKDAY, HOLIDAYS, NEIGHBOURS = "season", "weekday", "holidays", "the store's other series"
_MOST_LEVELS = 8
"""Of a text column, the commonest. Each costs a matrix, and the trees still see the rest."""
_MOST_INTERACTING = 3
"""Known columns, the first ones. Their pairs grow with the square."""
_USUAL_DAYS = 182
"""Long enough to outweigh any one promotion, and short enough to follow a new list price."""
_NEAR_DAYS = 28
"""A promotion or a closure is taken to reach no further."""
_LONG_CLOSURE_DAYS = 7
"""A refit, as against a holiday."""


class Term(NamedTuple):
    driver: str
    """What its effect is put down to. A known column's name is quoted, so that none is mistaken for one of ours."""
    name: str = ""
    price: bool = False
    """Whether it moves with the price: the series' own or, under `NEIGHBOURS`, the others'."""


@dataclass
class Drivers:
    """Each column is [period] if all series share it, else [series, period]."""

    linear: dict[Term, Array] = field(default_factory=dict)
    """Those whose effect on log sales is taken to be a multiple of their value. 0 is an ordinary period."""
    context: dict[str, Array] = field(default_factory=dict)
    """By name, for models that find the shape of an effect themselves. None of them depends on the price."""


def calendar_drivers(panel: Panel) -> Drivers:
    """Over the history and the horizon."""
    parts, periods, feasts = calendar(panel), panel.periods, moving_feasts(panel)
    found, columns = Drivers(), {SEASON: pay_day_columns(panel), HOLIDAYS: event_columns(panel, feasts)}
    if periods.frequency == "monthly":
        columns[SEASON].append(
            np.log(np.diff(periods.starts(np.arange(panel.width + 1))).astype(float) / 30) * 10
        )
        found.context["month"] = parts["month"]
    else:
        found.context["day of month"] = parts["day"]
    if periods.frequency == "daily":
        columns[WEEKDAY] = list(dummies(parts["weekday"]).T)
        found.context |= {"weekday": parts["weekday"], "day of year": parts["day_of_year"]}
        if len(panel.events.days):
            found.context |= _counters("holiday", holiday_periods(panel), 8)
    for feast in (feast for feast in feasts if feast.major):
        after = days_after(periods.ends(np.arange(panel.width)), feast)
        near = (after >= -RUN_UP_DAYS) & (after < LULL_DAYS + periods.days)
        found.context[f"days after {panel.events.names[feast.kinds[0]]}"] = np.where(near, after, 99)
    found.linear = {Term(driver, str(n)): x for driver, own in columns.items() for n, x in enumerate(own)}
    return found


def past_drivers(panel: Panel) -> Drivers:
    """Closures and known columns over the history, as if nothing were planned after it."""
    return _Plan(panel, slice(0, panel.history)).drivers()


def planned_drivers(panel: Panel) -> Drivers:
    """Closures and known columns over the horizon."""
    lead_in = min(panel.history, panel.periods.span(_USUAL_DAYS))
    found = _Plan(panel, slice(panel.history - lead_in, panel.width)).drivers()
    return Drivers(
        {term: x[..., lead_in:] for term, x in found.linear.items()},
        {name: x[..., lead_in:] for name, x in found.context.items()},
    )


@dataclass
class _Plan:
    panel: Panel
    span: slice
    found: Drivers = field(default_factory=Drivers)

    def drivers(self) -> Drivers:
        self._closures()
        main = {}
        for name, column in self.panel.known.items():
            past, term = (
                column.values[:, : self.panel.history],
                Term(f'"{name}"', "", name == self.panel.price),
            )
            values, shared = _narrowed(column.values[:, self.span]), _narrowed(past).ndim == 1
            if column.categorical:
                self._text(term.driver, values, past[0] if shared else past)
            elif is_flag(past[0] if shared else past) and not term.price:
                main[term] = self._flag(term, values, shared)
            else:
                main[term] = self._number(term, column.values[:, self.span], past, shared)
        # A price cut does more when it is advertised.
        for one, other in combinations(list(main)[:_MOST_INTERACTING], 2):
            both = Term(other.driver, f"with {one.driver}", one.price or other.price)
            # Beside a price, the other is kept from 0 to 2, so that it can neither flip nor dwarf the price's effect.
            one_side, other_side = (
                np.clip(main[t], 0, 2) if both.price and not t.price else main[t] for t in (one, other)
            )
            self.found.linear[both] = one_side * other_side
        return self.found

    @property
    def _near(self) -> int:
        return self.panel.periods.span(_NEAR_DAYS) + 2

    def _closures(self) -> None:
        panel, week = self.panel, self.panel.periods.week
        if panel.open[:, : panel.history].all():
            return
        closed, before = ~panel.open[:, self.span], ~panel.open[:, : panel.history]
        usually = np.zeros((len(panel), week), bool)
        for day in range(min(week, panel.history) if week > 1 else 0):
            usually[:, day] = before[:, day::week].mean(axis=1) > 0.5
        usually = usually[:, np.arange(panel.width)[self.span] % week]
        unusual = closed & ~usually
        columns = {"after a closure": _shifted(unusual, 1), "before a closure": _shifted(unusual, -1)}
        if week > 1:
            columns["an extra day"] = ~closed & usually
            columns["a short week"] = moving_mean(unusual.astype(np.float32), 7) * 7 * ~closed
        self.found.linear |= {Term(HOLIDAYS, name): _narrowed(x) for name, x in columns.items()}
        long = closed & (
            moving_mean(closed.astype(np.float32), panel.periods.span(_LONG_CLOSURE_DAYS)) > 0.99
        )
        self.found.context |= _counters("closure", unusual, week + 2)
        self.found.context |= _counters("long closure", long, self._near)

    def _text(self, name: str, values: Array, past: Array) -> None:
        counts = np.bincount(past.astype(np.int32).ravel())
        for level in np.argsort(-counts, kind="stable")[1:_MOST_LEVELS]:
            self.found.linear[Term(name, str(level))] = values == level
        self.found.context[name] = values

    def _flag(self, term: Term, values: Array, shared: bool) -> Array:
        name, daily, context = term.driver, self.panel.periods.week > 1, self.found.context
        self.found.linear[term] = context[name] = values
        if daily or not shared:
            self.found.linear[Term(name, "its start")] = values * (1 - _shifted(values, 1))
            context |= _counters(name, values > 0, self._near)
            context[f"run of {name}"] = _narrowed(since(np.atleast_2d(values == 0), self._near))
        if daily:
            self.found.linear[Term(name, "its first days")] = values * np.exp(
                -context[f"run of {name}"] / np.float32(3)
            )
        if not shared:
            self._neighbours(term, values)
        return values

    def _number(self, term: Term, values: Array, past: Array, shared: bool) -> Array:
        """Returns its distance from the usual. A positive column, such as a price, is taken to act in proportion."""
        positive = past > 0
        if proportional := past.min() >= 0 and (term.price or positive.mean() > 0.98) and positive.any():
            # A stray 0 is a slip, and stands for the usual value.
            typical = divide(past.sum(axis=1), positive.sum(axis=1), float(past.max()))[:, None]
            slips = (values == 0) & (np.arange(self.span.start, self.span.stop) < self.panel.history)
            values = np.log(np.where(slips, typical, np.maximum(values, typical / 100)), dtype=np.float32)
            past = np.log(np.where(positive, past, typical), dtype=np.float32)
        centre = np.median(past[:, -self.panel.periods.span(_USUAL_DAYS) :], axis=1, keepdims=True)
        spread = float(np.sqrt(past.var(axis=1).mean()))
        scaled = np.clip((values - centre) / np.float32(2 * spread), -8, 8) if spread > 1e-6 else 0 * values
        change = scaled - self._usual(scaled)
        self.found.linear[term] = _narrowed(scaled)
        # Trees would know single weeks by their prices, so they see only the effect of what acts in proportion.
        if not (term.price or proportional):
            name = term.driver
            self.found.context |= {name: _narrowed(values), f"{name} against the usual": _narrowed(change)}
        if not shared:
            self._neighbours(term, scaled)
        return _narrowed(change if proportional else scaled)

    def _usual(self, values: Array) -> Array:
        """The mean of the half year before each period. In the horizon it stays that of the history's last."""
        known, span = self.panel.history - self.span.start, self.panel.periods.span(_USUAL_DAYS)
        running = np.pad(np.cumsum(values[:, :known], axis=1, dtype=np.float64), ((0, 0), (1, 0)))
        stop = np.clip(np.arange(values.shape[1]), 1, known)
        start = np.maximum(stop - span, 0)
        return np.asarray((running[:, stop] - running[:, start]) / (stop - start), np.float32)

    def _neighbours(self, term: Term, values: Array) -> None:
        """What the store's other series are doing, since a promotion takes sales from them."""
        stores = dense_codes(self.panel.store)
        if stores.max() + 1 == len(stores):
            return
        values = np.broadcast_to(values, (len(stores), values.shape[-1]))
        count = np.bincount(stores)[stores, None].astype(np.float32)
        others = fill(divide(group_sums(values, stores)[stores] - values, count - 1))
        self.found.linear[Term(NEIGHBOURS, term.driver, term.price)] = 2 * others


def _narrowed(column: Array) -> Array:
    return column[0] if column.ndim == 2 and (column == column[0]).all() else column


def _shifted(column: Array, by: int) -> Array:
    """The value `by` periods earlier; the ends repeat."""
    return np.take(column, np.arange(column.shape[-1]) - by, axis=-1, mode="clip")


def _counters(name: str, happens: Array, most: int) -> dict[str, Array]:
    happens = np.atleast_2d(_narrowed(happens))
    return {
        f"since {name}": _narrowed(since(happens, most)),
        f"until {name}": _narrowed(until(happens, most)),
    }
