"""Known columns and closures, as the things that move sales in a period."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from storecast.features.calendar import calendar, dummies
from storecast.features.retail import (
    days_from,
    easter_columns,
    easters,
    event_columns,
    holiday_periods,
    pay_day_columns,
    pay_days,
    since,
    until,
)
from storecast.numerics.arrays import Array, divide, fill, group_means, moving_mean
from storecast.panel.blanks import is_flag
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel

_MOST_LEVELS = 8
_MOST_INTERACTING = 3
_USUAL_DAYS = 182
_NEAR_DAYS = 28
_LONG_CLOSURE_DAYS = 7


@dataclass
class Drivers:
    """Each column is [period] if all series share it, else [series, period]."""

    linear: list[Array] = field(default_factory=list)
    """Those whose effect on log sales is taken to be a multiple of their value."""
    context: dict[str, Array] = field(default_factory=dict)
    """By name, for models that find the shape of an effect themselves."""


def drivers(panel: Panel) -> Drivers:
    found = Drivers()
    _add_calendar(found, panel)
    _add_closures(found, panel)
    main = []
    for name, column in panel.known.items():
        # Quoted, so that no column's name can be mistaken for one of ours.
        if column.categorical:
            _add_text(found, f'"{name}"', column, panel)
        elif is_flag(column.values):
            main.append(_add_flag(found, f'"{name}"', _narrowed(column.values), panel))
        else:
            main.append(_add_number(found, f'"{name}"', column.values, panel))
    # A price cut does more when it is advertised.
    found.linear += [a * b for a, b in combinations(main[:_MOST_INTERACTING], 2)]
    linear = (_narrowed(column).astype(np.float32) for column in found.linear)
    found.linear = [x for x in linear if (x[..., : panel.history] != x[..., :1]).any()]
    return found


def _narrowed(column: Array) -> Array:
    return column[0] if column.ndim == 2 and (column == column[0]).all() else column


def _near(panel: Panel) -> int:
    return panel.periods.span(_NEAR_DAYS) + 2


def _shifted(column: Array, by: int) -> Array:
    """The value `by` periods earlier; the ends repeat."""
    return np.take(column, np.arange(column.shape[-1]) - by, axis=-1, mode="clip")


def _counters(name: str, happens: Array, most: int) -> dict[str, Array]:
    happens = np.atleast_2d(_narrowed(happens))
    return {
        f"since {name}": _narrowed(since(happens, most)),
        f"until {name}": _narrowed(until(happens, most)),
    }


def _add_calendar(found: Drivers, panel: Panel) -> None:
    parts, periods = calendar(panel), panel.periods
    found.linear += [*easter_columns(panel), *pay_day_columns(panel), *event_columns(panel)]
    if periods.frequency == "monthly":
        found.linear.append(np.log(np.diff(periods.starts(np.arange(panel.width + 1))).astype(float)) * 10)
        found.context["month"] = parts["month"]
        return
    if periods.frequency == "daily":
        found.linear += list(dummies(parts["weekday"]).T)
        found.context |= {"weekday": parts["weekday"], "day of year": parts["day_of_year"]}
        found.context["days from Easter"] = np.clip(days_from(periods, panel.width, easters(panel)), -50, 62)
        found.context["days from pay day"] = days_from(periods, panel.width, pay_days(panel))
        if len(panel.events.days):
            found.context |= _counters("holiday", holiday_periods(panel), 8)
    found.context["day of month"] = parts["day"]


def _add_closures(found: Drivers, panel: Panel) -> None:
    closed, week = ~panel.open, panel.periods.week
    if not closed.any():
        return
    usually = np.stack([closed[:, day::week].mean(axis=1) > 0.5 for day in range(min(week, panel.width))], 1)
    usually = usually[:, np.arange(panel.width) % week] & (week > 1)
    unusual = closed & ~usually
    found.linear += [_shifted(unusual, 1), _shifted(unusual, -1)]
    found.context |= _counters("closure", unusual, week + 2)
    span = panel.periods.span(_LONG_CLOSURE_DAYS)
    long = closed & (moving_mean(closed.astype(np.float32), span) > 0.99)
    found.context |= _counters("long closure", long, _near(panel))
    if week > 1:
        found.linear += [panel.open & usually, moving_mean(unusual.astype(np.float32), 7) * 7 * panel.open]


def _add_text(found: Drivers, name: str, column: Column, panel: Panel) -> None:
    values = _narrowed(column.values)
    counts = np.bincount(values[..., : panel.history].astype(np.int32).ravel())
    found.linear += [values == level for level in np.argsort(-counts, kind="stable")[1:_MOST_LEVELS]]
    found.context[name] = values


def _add_flag(found: Drivers, name: str, values: Array, panel: Panel) -> Array:
    found.linear.append(values)
    found.context[name] = values
    if values.ndim == 2 or panel.periods.week > 1:
        found.linear.append(values * (1 - _shifted(values, 1)))
        found.context |= _counters(name, values > 0, _near(panel))
        found.context[f"run of {name}"] = _narrowed(since(np.atleast_2d(values == 0), _near(panel)))
    if panel.periods.week > 1:
        found.linear.append(values * np.exp(-found.context[f"run of {name}"] / np.float32(3)))
    _add_neighbours(found, name, values, panel)
    return values


def _add_number(found: Drivers, name: str, values: Array, panel: Panel) -> Array:
    """Returns its distance from the usual. A positive column, such as a price, is taken to act in proportion."""
    past = values[:, : panel.history]
    if past.min() > 0:
        values = np.log(np.maximum(values, past.min() / 10))
    centre = values[:, : panel.history].mean(axis=1, keepdims=True)
    spread = float((values[:, : panel.history] - centre).std())
    if spread < 1e-6:
        found.context[name] = values
        return np.zeros(panel.width, np.float32)
    scaled = np.clip((values - centre) / np.float32(2 * spread), -8, 8)
    usual = _shifted(
        moving_mean(scaled, panel.periods.span(_USUAL_DAYS)), panel.periods.span(_USUAL_DAYS / 2)
    )
    found.linear.append(scaled)
    found.context |= {
        name: values,
        f"{name} against its mean": scaled,
        f"{name} against the usual": scaled - usual,
        f"change in {name}": scaled - _shifted(scaled, panel.periods.week),
    }
    _add_neighbours(found, name, _narrowed(scaled), panel)
    if panel.keys.shape[1] > 1 and _narrowed(values).ndim == 2:
        stores = panel.keys[:, 0]
        found.context[f"{name} against the store's"] = values - group_means(values, stores)[stores]
    return np.asarray(scaled - usual)


def _add_neighbours(found: Drivers, name: str, values: Array, panel: Panel) -> None:
    """What the store's other series are doing, since a promotion takes sales from them."""
    if values.ndim == 1 or panel.keys.shape[1] == 1:
        return
    stores = panel.keys[:, 0]
    count = np.bincount(stores)[stores, None].astype(np.float32)
    others = fill(divide(group_means(values, stores)[stores] * count - values, count - 1))
    if np.abs(others - values).max() > 1e-3:
        found.linear.append(others * 2)
        found.context[f"{name} of the store's others"] = others
