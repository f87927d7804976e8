"""The one place where the future is cut off, before anything is learned."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.blanks import Blanks, fill_static
from storecast.panel.dataset import Column, Dataset, padded
from storecast.panel.demand import demand, freaks
from storecast.panel.feasts import EASTER, easters
from storecast.panel.panel import EVERYWHERE, Events, Panel
from storecast.panel.quiet import quiet

SHORT = 3
"""A series with at most this many known periods is forecast from similar ones."""


@dataclass(frozen=True, order=True)
class Window:
    """An as-of date: `history` periods are known, and the next `horizon` are forecast."""

    history: int
    horizon: int
    as_of: date

    @property
    def width(self) -> int:
        return self.history + self.horizon

    @property
    def ahead(self) -> slice:
        return slice(self.history, self.width)


class Status(IntEnum):
    MODELLED = 0
    NEW = 1
    SHORT = 2
    STOPPED = 3
    QUIET = 4
    """It has ended within the last year. It stays in the panel, since how lines end is part of the history."""


ENDED = (Status.STOPPED, Status.QUIET)


@dataclass(frozen=True)
class Cut:
    """A dataset as an as-of date knew it. Arrays have a row for every series of the dataset."""

    window: Window
    demand: Array
    """[series, history]."""
    status: Array
    open: Array
    """[series, horizon] bool."""
    resting: Array
    """[series, horizon] bool: out of season, or on a weekday that it never has a row for."""
    holiday: Array
    """[series, horizon] bool."""
    rows: Array
    """The series that are in `panel`."""
    panel: Panel


def cut(dataset: Dataset, window: Window, short: int = SHORT) -> Cut:
    """Series that are new, stopped or have at most `short` points stay out of the panel, and so move no other."""
    past = demand(dataset, window.history)
    past[freaks(past)] = np.nan
    status, resting = _status(dataset, window, past, short)
    learned = np.isin(status, (Status.MODELLED, Status.QUIET)) & ((~np.isnan(past)).sum(axis=1) > short)
    rows = np.flatnonzero(learned)
    sales = past[rows]
    sales[resting[rows, : window.history]] = np.nan
    blanks = Blanks(dataset if len(rows) == len(past) else dataset.take(rows), window.history, window.width)
    panel = _panel(blanks, window, sales)

    def ahead(stated: Array | None, modelled: Array, default: bool) -> Array:
        """A series outside the panel keeps the others' ordinary days, not their plans."""
        flags = np.full((len(past), window.horizon), default)
        if stated is not None:
            if 0 < len(rows) < len(past):
                ordinary = _flag(blanks, stated[rows, : dataset.length], default)
                flags[:] = ordinary[:, window.ahead].mean(axis=0) >= 0.5
            flags[rows] = modelled[:, window.ahead]
            given = padded(stated, window.width)[:, window.ahead]
            flags = np.where(np.isnan(given), flags, given != 0)
        return flags

    is_open, holiday = ahead(dataset.open, panel.open, True), ahead(dataset.holiday, panel.holiday, False)
    return Cut(window, past, status, is_open, resting[:, window.ahead].copy(), holiday, rows, panel)


def _status(dataset: Dataset, window: Window, past: Array, short: int) -> tuple[Array, Array]:
    """[series] `Status`, and [series, period] bool: out of season or, in the horizon, a day off."""
    known = ~np.isnan(past)
    # A silence says nothing while the series is closed, out of stock or excluded, or while no series has a row.
    could_sell = np.repeat(known.any(axis=0, keepdims=True), len(past), axis=0)
    if dataset.unknown is not None:
        could_sell &= ~padded(dataset.unknown, window.history, False)
    stated = None if dataset.open is None else padded(dataset.open, window.width)
    if stated is not None:
        could_sell &= stated[:, : window.history] != 0
    found = quiet(past, could_sell, dataset.periods, window.horizon)
    ended, resting, day_off = found.ended, found.resting, found.day_off
    if stated is not None:
        opens = stated == 1
        silent = np.arange(window.history) >= window.history - found.silence[:, None]
        # A plan that says "open" is news only where the silence had no such rows.
        news = ~(opens[:, : window.history] & silent).any(axis=1)
        ended = ended & ~(news & opens[:, window.ahead].any(axis=1))
        # Where days off have no rows, only a plan may say that one is open: a later sales row must not.
        told = (window.width > dataset.length) | (stated[:, : window.history] == 0).any(axis=1, keepdims=True)
        day_off = day_off & ~(told & opens[:, window.ahead])
    resting[:, window.ahead] |= day_off
    count = known.sum(axis=1)
    cases = [count == 0, ended & found.for_a_year, ended, count <= short]
    kinds = [Status.NEW, Status.STOPPED, Status.QUIET, Status.SHORT]
    return np.select(cases, kinds, Status.MODELLED).astype(np.int8), resting


def _flag(blanks: Blanks, stated: Array | None, default: bool) -> Array:
    if stated is None or np.isnan(stated[:, : blanks.width]).all():
        return np.full((len(blanks.dataset.keys), blanks.width), default)
    return np.asarray(blanks.filled(Column(stated), int(default)).values != 0)


def _panel(blanks: Blanks, window: Window, past: Array) -> Panel:
    dataset, hierarchy = blanks.dataset, blanks.dataset.hierarchy
    regions = hierarchy.by(hierarchy.region)
    return Panel(
        periods=dataset.periods,
        history=window.history,
        sales=padded(past, window.width),
        open=_flag(blanks, dataset.open, True),
        holiday=_flag(blanks, dataset.holiday, False),
        known={name: blanks.filled(column) for name, column in dataset.known.items()},
        static={name: fill_static(column) for name, column in dataset.static.items()},
        keys=np.column_stack([hierarchy.by(key).codes for key in hierarchy.key_names]),
        store=hierarchy.stores.codes,
        group=hierarchy.groups.codes,
        region=regions.codes,
        events=_events(dataset, window, [name or "" for (name,) in regions.labels.rows()]),
        price=dataset.price,
    )


def _events(dataset: Dataset, window: Window, regions: list[str]) -> Events:
    periods = dataset.periods
    span = pl.col("day").is_between(
        periods.last_day(-periods.year), periods.last_day(window.width + periods.year)
    )
    here = pl.col("region").is_null() | pl.col("region").is_in(pl.Series(regions, dtype=pl.String).implode())
    events = dataset.events
    if dataset.easter:
        sundays = easters(
            dataset.easter, range(periods.first.year - 1, periods.last_day(window.width).year + 2)
        )
        events = pl.concat(
            [events, pl.DataFrame({"name": EASTER, "day": sundays, "region": None}, events.schema)]
        )
    events = events.filter(span & here).unique().sort("day", "name", "region")
    codes = {region: code for code, region in enumerate(regions)}
    names, kinds = np.unique(events["name"].to_numpy(), return_inverse=True)
    places = np.array([codes.get(region, EVERYWHERE) for region in events["region"]], np.int32)
    return Events(tuple(names), kinds.astype(np.int32), events["day"].to_numpy(), places)
