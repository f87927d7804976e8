"""Feasts that move through the calendar, such as Easter, the end of Ramadan and Chinese New Year."""

from dataclasses import dataclass

import numpy as np
from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter

from storecast.numerics.arrays import Array
from storecast.panel.dataset import Easter
from storecast.panel.panel import Panel

EASTER = "Easter"
"""The name of Easter Sunday among a panel's events. Few calendars list it, as it is a day off anyway."""
RUN_UP_DAYS, LULL_DAYS = 30, 13
"""How far a feast reaches: the month of Ramadan before it, and the fortnight of Chinese New Year after."""
_STEADY_DAYS = 8  # The fourth Thursday of a month strays by up to a week, and is still found by the calendar.
_ONE_FEAST_DAYS = 7
"""Days off that lie this close together are one feast."""
_LONG_DAYS = 3
"""A feast with this many days off has a run-up of its own."""
_YEARLY_DAYS = (300, 400)
"""The shortest and longest gap between two dates of a yearly feast, lunar ones included."""


@dataclass(frozen=True)
class Feast:
    days: Array
    """datetime64[D], sorted: the day on which it falls in each year."""
    kinds: tuple[int, ...]
    """The events that are part of it, as Good Friday and Easter Monday are of Easter."""
    major: bool
    """False if it is short and keeps a fixed distance from a larger feast, as Ascension does from Easter."""


def easters(reckoning: Easter, years: range) -> Array:
    """datetime64[D] Easter Sundays."""
    method = EASTER_ORTHODOX if reckoning == "orthodox" else EASTER_WESTERN
    return np.array([easter(year, method) for year in years], "datetime64[D]")


def moving_feasts(panel: Panel) -> list[Feast]:
    """Those that last the most days come first."""
    events, clusters = panel.events, list[tuple[Array, list[int]]]()
    counts = np.bincount(events.kinds, minlength=len(events.names))
    for kind in sorted(range(len(counts)), key=lambda kind: (events.names[kind] != EASTER, -counts[kind])):
        days = np.unique(events.days[events.kinds == kind])
        days = days[np.diff(days.astype(int), prepend=-(2**31)) > _ONE_FEAST_DAYS]
        home = next((kinds for first, kinds in clusters if _beside(days, first)), None)
        if home is not None:
            home.append(kind)
        elif _moves(days):
            clusters.append((days, [kind]))
    feasts: list[Feast] = []
    for days, kinds in sorted(clusters, key=lambda cluster: -counts[cluster[1]].sum()):
        follows = any(np.ptp(_offsets(days, other.days)[1:-1], axis=0) <= 2 for other in feasts)
        feasts.append(Feast(days, tuple(kinds), counts[kinds].sum() >= _LONG_DAYS * len(days) or not follows))
    return feasts


def days_after(days: Array, feast: Feast) -> Array:
    """The signed days from the feast's nearest date to each of `days`."""
    return _offsets(days, feast.days)


def _offsets(days: Array, others: Array) -> Array:
    gaps = (days[:, None] - others).astype(np.int32)
    return np.asarray(gaps[np.arange(len(days)), np.abs(gaps).argmin(axis=1)])


def _beside(days: Array, others: Array) -> bool:
    return bool(len(days) and np.mean(np.abs(_offsets(days, others)) <= _ONE_FEAST_DAYS) > 0.7)


def _moves(days: Array) -> bool:
    steps = np.diff(days).astype(int)
    yearly = len(steps) > 1 and ((steps > _YEARLY_DAYS[0]) & (steps < _YEARLY_DAYS[1])).all()
    return bool(yearly and np.ptp(np.cumsum(np.r_[0, steps - 365.25])) > _STEADY_DAYS)
