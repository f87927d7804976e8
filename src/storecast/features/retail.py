"""The retail calendar: holidays, Easter and pay days, each placed in the period that contains it."""

import numpy as np
from dateutil.easter import easter

from storecast.numerics.arrays import Array
from storecast.panel.panel import EVERYWHERE, Panel
from storecast.panel.periods import Periods

Span = tuple[int, int]
"""The first and the last day, counted from an event."""

_MOST_NAMES = 14
_MOST_REGIONAL_NAMES = 3
_AROUND_EVENT: dict[str, tuple[Span, ...]] = {
    "daily": ((-6, -2), (-1, -1), (0, 0), (1, 1)),
    "weekly": ((-6, -1), (0, 1)),
    "monthly": ((-10, 0),),
}
_AROUND_EASTER: dict[str, tuple[Span, ...]] = {
    "daily": ((-48, -48), (-13, -7), (-6, -4), (-3, -3), (-2, -2), (-1, -1), (0, 0), (1, 1), (2, 6)),
    "weekly": ((-29, -23), (-22, -16), (-15, -9), (-8, -2), (-1, 0), (1, 6), (7, 13)),
    "monthly": ((-10, 0),),
}
# Wages and benefits arrive at the turn of the month and in its middle. Negative days count from its end.
_PAY_DAYS: dict[str, tuple[Span, ...]] = {
    "daily": ((0, 0), (1, 2), (3, 5), (6, 9), (10, 13), (14, 16), (17, 20), (-4, -3), (-2, -2), (-1, -1)),
    "weekly": ((0, 2), (3, 8), (9, 15), (-4, -1)),
    "monthly": (),
}


def easters(panel: Panel) -> Array:
    """datetime64[D] Easter Sundays, from a year before the panel to a year after."""
    years = range(panel.periods.first.year - 1, panel.periods.last_day(panel.width).year + 2)
    return np.array([easter(year) for year in years], "datetime64[D]")


def easter_columns(panel: Panel) -> list[Array]:
    """[period] for each span of days around Easter."""
    return [_share(panel, easters(panel), span) for span in _AROUND_EASTER[panel.periods.frequency]]


def pay_day_columns(panel: Panel) -> list[Array]:
    """[period] for each span of days in the month."""
    turns = _month_starts(panel)
    columns = [_share(panel, turns, span) for span in _PAY_DAYS[panel.periods.frequency]]
    if panel.periods.frequency == "daily":
        columns += [_share(panel, pay_days(panel), (day, day)) for day in (-1, 0, 1)]
        columns.append(_share(panel, np.busday_offset(turns, 0, "forward"), (0, 0)))
    return columns


def pay_days(panel: Panel) -> Array:
    """datetime64[D] each month's last weekday."""
    return np.busday_offset(_month_starts(panel) - 1, 0, "backward")


def event_columns(panel: Panel) -> list[Array]:
    """For each event and span of days around it: [period], or [series, period] if it differs by region.

    The commonest events have columns of their own, and the rest share some.
    """
    events, frequency = panel.events, panel.periods.frequency
    # Easter has its own spans. For weeks and months, last year's like period holds what falls on a fixed date.
    needed = ~np.isin(events.days, easters(panel)[:, None] + np.arange(-3, 2))
    if frequency != "daily":
        in_lieu = np.array(["observed" in name for name in events.names], bool)
        needed &= ~_on_fixed_date(events.kinds, events.days) & ~in_lieu[events.kinds]
    regional = np.isin(events.kinds, events.kinds[events.regions != EVERYWHERE])
    columns = []
    for chosen in _by_name(events.kinds, needed & ~regional, _MOST_NAMES):
        columns += [_share(panel, events.days[chosen], span) for span in _AROUND_EVENT[frequency]]
    for chosen in _by_name(events.kinds, needed & regional, _MOST_REGIONAL_NAMES):
        columns += [_by_region(panel, chosen, span) for span in _AROUND_EVENT[frequency]]
    return columns


def holiday_periods(panel: Panel) -> Array:
    """[series, period] bool: the period contains one of the series' holidays or events."""
    return np.asarray(_by_region(panel, np.ones(len(panel.events.days), bool), (0, 0)) > 0)


def days_from(periods: Periods, width: int, days: Array) -> Array:
    """[period] the signed days from the nearest of the sorted `days` to each period's last day."""
    ends = periods.ends(np.arange(width))
    gaps = (ends[:, None] - days).astype(np.int32)
    return np.asarray(gaps[np.arange(width), np.abs(gaps).argmin(axis=1)])


def since(happened: Array, most: int) -> Array:
    """[series, period] the periods since the last earlier one in which it `happened`, up to `most`."""
    position = np.arange(happened.shape[1], dtype=np.int16)
    last = np.full(happened.shape, -most, np.int16)
    np.maximum.accumulate(np.where(happened, position, np.int16(-most))[:, :-1], axis=1, out=last[:, 1:])
    return np.asarray(np.minimum(position - last, most))


def until(happens: Array, most: int) -> Array:
    """[series, period] the periods until the next later one in which it `happens`, up to `most`."""
    return since(happens[:, ::-1], most)[:, ::-1]


def _month_starts(panel: Panel) -> Array:
    first, last = panel.periods.starts(np.array([0, panel.width])).astype("datetime64[M]")
    return np.arange(first, last + 2).astype("datetime64[D]")


def _share(panel: Panel, days: Array, span: Span) -> Array:
    """[period] how much of the span around one of `days` a period holds; 1 if all of it, or all of the period."""
    covered = np.unique(days[:, None] + np.arange(span[0], span[1] + 1))
    index = panel.periods.containing(covered)
    count = np.bincount(index[(index >= 0) & (index < panel.width)], minlength=panel.width)
    return np.asarray(count / min(span[1] - span[0] + 1, panel.periods.days), np.float32)


def _by_region(panel: Panel, chosen: Array, span: Span) -> Array:
    events = panel.events
    regions, of_series = np.unique(panel.region, return_inverse=True)
    here = (chosen & np.isin(events.regions, (region, EVERYWHERE)) for region in regions)
    return np.stack([_share(panel, events.days[mask], span) for mask in here])[of_series]


def _by_name(kinds: Array, among: Array, most: int) -> list[Array]:
    names, counts = np.unique(kinds[among], return_counts=True)
    own = names[np.argsort(-counts, kind="stable")[:most]]
    masks = [among & (kinds == name) for name in own] + [among & ~np.isin(kinds, own)]
    return [mask for mask in masks if mask.any()]


def _on_fixed_date(kinds: Array, days: Array) -> Array:
    """For each occurrence, whether its event comes once a year and within two days of one date."""
    years = days.astype("datetime64[Y]")
    day_of_year = (days - years).astype(np.int32)
    fixed = np.zeros(len(days), bool)
    for kind in np.unique(kinds):
        own = kinds == kind
        fixed[own] = len(np.unique(years[own])) > 1 and np.ptp(day_of_year[own]) <= 2
    return fixed
