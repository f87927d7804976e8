"""What a run is asked to do, checked against the data before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from storecast.config import Config
from storecast.config.forecast import MAX_HORIZON
from storecast.errors import InputError
from storecast.models.base import Model
from storecast.models.columns import check_columns
from storecast.models.registry import build_model
from storecast.numerics.arrays import Array
from storecast.panel.blanks import varies
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.periods import Periods

_SELLING_DAYS = 91
_FULL_PLAN = 2 / 3


@dataclass(frozen=True)
class Request:
    config: Config
    dataset: Dataset
    models: dict[str, Model]
    """By name; the first is published."""
    windows: tuple[Window, ...]


def forecast_request(config: Config, dataset: Dataset, as_of: date | None = None) -> Request:
    window = window_at(dataset.periods, as_of or dataset.last_day, config.forecast.horizon)
    _check_as_of(dataset, window)
    listed = _listed_ahead(dataset, window.history)
    if listed is not None:
        wanted = _wanted(config, dataset, window.history, listed)
        window = Window(window.history, wanted.shape[1], window.as_of)
        dataset = replace(dataset, requested=np.pad(wanted, ((0, 0), (window.history, 0))))
    _check_known(config, dataset, window)
    return checked_request(config, dataset, [window])


def forecast_cells(dataset: Dataset, window: Window) -> Array:
    """[series, horizon] bool: the rows of the `future` file, or else every series that has begun."""
    listed = _listed_ahead(dataset, window.history)
    return begun_cells(dataset, window) if listed is None else padded(listed, window.horizon, False)


def begun_cells(dataset: Dataset, window: Window) -> Array:
    has_row = ~np.isnan(dataset.sales[:, : window.history])
    if dataset.unknown is not None:
        has_row |= dataset.unknown[:, : window.history]
    begun = np.asarray(has_row.any(axis=1))
    if dataset.life is not None and not dataset.life.backtest:
        begun |= dataset.life.announced
    return np.repeat(begun[:, None], window.horizon, axis=1)


def _listed_ahead(dataset: Dataset, history: int) -> Array | None:
    """The `future` file's rows after `history`; None if it has none, or is for a later as-of date."""
    if dataset.requested is None:
        return None
    listed = np.flatnonzero(dataset.requested.any(axis=0))
    if not len(listed) or listed[-1] < history or (history < dataset.length and listed[0] > history):
        return None
    return dataset.requested[:, history : listed[-1] + 1]


def _wanted(config: Config, dataset: Dataset, history: int, listed: Array) -> Array:
    """[series, horizon] bool. A `future` file lists either the rows wanted, or the exceptions to an ordinary plan."""
    settings, span = config.forecast, listed.shape[1]
    if (config.data.future_rows or _future_rows(config, dataset, history, listed)) == "all":
        horizon = settings.horizon if settings.exact_horizon else max(settings.horizon, span)
        begun = begun_cells(dataset, Window(history, horizon, dataset.last_day))
        return np.asarray(begun | np.logical_or.accumulate(padded(listed, horizon, False), axis=1))
    if not settings.exact_horizon:
        return listed
    wanted = padded(listed, settings.horizon, False).copy()
    wanted[:, span:] = listed.any(axis=1, keepdims=True)
    if not wanted.any():
        raise InputError(
            f"{config.data.future}: has no row within a horizon of {settings.horizon}. Use a longer one, or set "
            '[data] future_rows = "all".'
        )
    return wanted


def _future_rows(config: Config, dataset: Dataset, history: int, listed: Array) -> str:
    """What the file plainly is, where the config does not say."""
    end, span = min(history, dataset.length), listed.shape[1]
    recent = slice(max(0, end - int(np.ceil(_SELLING_DAYS / dataset.periods.days))), end)
    selling = ~np.isnan(dataset.sales[:, recent]).all(axis=1)
    marked = [(column.values, 1) for column in dataset.known.values() if not column.categorical]
    marked += [] if dataset.open is None else [(dataset.open, 0)]
    if listed[selling].all() or not (dataset.known or marked):
        return "listed"
    for values, mark in marked:
        ahead = padded(values, history + span)[:, history:]
        if (ahead[listed] == mark).all() and (padded(values, end)[:, recent] == 1 - mark).any():
            return "all"
    if listed[selling].mean() < _FULL_PLAN:
        raise InputError(
            f"{config.data.future}: has {listed[selling].sum():,} of the {listed[selling].size:,} rows that the "
            'series now on sale would have up to its last date. Say what it is in [data]: future_rows = "all" '
            'to forecast every series, with ordinary values where it has no row, or future_rows = "listed" to '
            "forecast only its rows."
        )
    return "listed"


def checked_request(config: Config, dataset: Dataset, windows: Sequence[Window]) -> Request:
    if not windows:
        raise InputError("There is no as-of date in that range. Check that it ends after it starts.")
    if (longest := max(window.horizon for window in windows)) > MAX_HORIZON:
        raise InputError(
            f"{longest:,} periods ahead is past the limit of {MAX_HORIZON:,}. "
            "Shorten the fold, or check the last date in the `future` file."
        )
    models = {name: build_model(config, name) for name in config.forecast.models}
    for name, model in models.items():
        check_columns(name, model, dataset)
        if objection := model.objection(dataset.periods.frequency):
            raise InputError(f"The model {name} cannot run on {dataset.periods.frequency} data: {objection}")
    return Request(config, dataset, models, tuple(windows))


def sales_span(dataset: Dataset) -> str:
    return f"the sales run from {dataset.periods.first} to {dataset.last_day}"


def _check_as_of(dataset: Dataset, window: Window) -> None:
    if window.history < 1:
        raise InputError(f"No period had ended by {window.as_of}: {sales_span(dataset)}. Use a later date.")
    if window.history > dataset.length + dataset.periods.year:
        raise InputError(
            f"{window.as_of} is over a year too late: {sales_span(dataset)}. Use an earlier date."
        )


def _check_known(config: Config, dataset: Dataset, window: Window) -> None:
    """A column that changes over time cannot be guessed for the whole horizon."""
    lacking = [
        name
        for name, column in dataset.known.items()
        if name != dataset.price  # It stays at the regular one.
        and np.isnan(column.values[:, window.ahead]).all()
        and varies(column.values[:, : window.history], axis=1)
    ]
    if lacking:
        first, last = dataset.periods.dates(np.array([window.history, window.width - 1]))
        raise InputError(
            f"{config.data.future or config.data.sales}: no values of {', '.join(lacking)} from {first} to {last}. "
            "Give them in the file that [data] future or [plan] promotions names, or take them out of [data] known."
        )


def window_at(periods: Periods, as_of: date, horizon: int) -> Window:
    return Window(periods.ended_by(as_of), horizon, as_of)
