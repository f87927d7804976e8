"""The retail calendar: feasts, holidays and pay days, each placed in the periods that contain it."""

import numpy as np

from storecast.numerics.arrays import Array
from storecast.panel.feasts import LULL_DAYS, RUN_UP_DAYS, Feast
from storecast.panel.panel import EVERYWHERE, Panel

Span = tuple[int, int]
"""The first and the last day, counted from an event."""

_MOST_NAMES = 14
"""Enough for most countries' public holidays."""
_MOST_REGIONAL_NAMES = 3
"""Few, since each of their columns is a matrix."""
_AROUND_EVENT: dict[str, tuple[Span, ...]] = {
    "daily": ((-6, -2), (-1, -1), (0, 0), (1, 1)),
    "weekly": ((-6, -1), (0, 1)),
    "monthly": ((-10, 0),),
}
# Run-ups and lulls of several lengths. They overlap, and the data chooses among them.
_AROUND_FEAST: dict[str, tuple[Span, ...]] = {
    "daily": (
        *((-days, -1) for days in (RUN_UP_DAYS, 21, 14, 10, 6, 3, 2, 1)),
        *((0, days) for days in (0, 1, 3, 6, LULL_DAYS)),
    ),
    "weekly": ((-RUN_UP_DAYS, -1), (-22, -1), (-15, -1), (-8, -2), (-1, 0), (1, 6), (7, LULL_DAYS)),
    "monthly": ((-RUN_UP_DAYS, -1), (-10, -1), (0, 6)),
}
# Wages and benefits arrive at the turn of the month and in its middle. Negative days count from its end.
_PAY_DAYS: dict[str, tuple[Span, ...]] = {
    "daily": ((0, 0), (1, 2), (3, 5), (6, 9), (10, 13), (14, 16), (17, 20), (-4, -3), (-2, -2), (-1, -1)),
    "weekly": ((0, 2), (3, 8), (9, 15), (-4, -1)),
    "monthly": (),
}


def pay_day_columns(panel: Panel) -> list[Array]:
    """[period] for each span of days in the month."""
    first, last = panel.periods.starts(np.array([0, panel.width])).astype("datetime64[M]")
    turns = np.arange(first, last + 2).astype("datetime64[D]")
    columns = [_share(panel, turns, span) for span in _PAY_DAYS[panel.periods.frequency]]
    if panel.periods.frequency == "daily":
        last_weekdays = np.busday_offset(turns - 1, 0, "backward")
        columns += [_share(panel, last_weekdays, (day, day)) for day in (-1, 0, 1)]
        columns.append(_share(panel, np.busday_offset(turns, 0, "forward"), (0, 0)))
    return columns


def event_columns(panel: Panel, feasts: list[Feast]) -> list[Array]:
    """For each event and span of days around it: [period], or [series, period] if it differs by region.

    The major `feasts` and the commonest other events have columns of their own, and the rest share some.
    """
    events, frequency = panel.events, panel.periods.frequency
    regional = np.isin(events.kinds, events.kinds[events.regions != EVERYWHERE])
    major = [
        feast for feast in feasts if feast.major and not regional[np.isin(events.kinds, feast.kinds)].all()
    ]
    columns = [_share(panel, feast.days, span) for feast in major for span in _AROUND_FEAST[frequency]]
    needed = ~np.isin(events.kinds, [kind for feast in major for kind in feast.kinds])
    # For weeks and months, last year's like period holds what falls on a fixed date.
    if frequency != "daily":
        in_lieu = np.array(["observed" in name for name in events.names], bool)
        needed &= ~_on_fixed_date(events.kinds, events.days) & ~in_lieu[events.kinds]
    for chosen in _by_name(events.kinds, needed & ~regional, _MOST_NAMES):
        columns += [_share(panel, events.days[chosen], span) for span in _AROUND_EVENT[frequency]]
    for chosen in _by_name(events.kinds, needed & regional, _MOST_REGIONAL_NAMES):
        columns += [_by_region(panel, chosen, span) for span in _AROUND_EVENT[frequency]]
    return columns


def holiday_periods(panel: Panel) -> Array:
    """[series, period] bool: the period contains one of the series' holidays or events."""
    return np.asarray(_by_region(panel, np.ones(len(panel.events.days), bool), (0, 0)) > 0)


def since(happened: Array, most: int) -> Array:
    """[series, period] the periods since the last earlier one in which it `happened`, up to `most`."""
    position = np.arange(happened.shape[1], dtype=np.int16)
    last = np.full(happened.shape, -most, np.int16)
    np.maximum.accumulate(np.where(happened, position, np.int16(-most))[:, :-1], axis=1, out=last[:, 1:])
    return np.asarray(np.minimum(position - last, most))


def until(happens: Array, most: int) -> Array:
    """[series, period] the periods until the next later one in which it `happens`, up to `most`."""
    return since(happens[:, ::-1], most)[:, ::-1]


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
