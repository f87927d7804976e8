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
from storecast.numerics.packed import blocks, by_row, mapped, row_ranges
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
        past = ((0, 0), (window.history, 0))
        requested = mapped(lambda own: np.pad(own, past), wanted, width=window.width)
        dataset = replace(dataset, requested=requested, chain_listed=None)
    _check_known(config, dataset, window)
    return checked_request(config, dataset, [window])


def forecast_cells(dataset: Dataset, window: Window) -> Array:
    """[series, horizon] bool: the rows of the `future` file, or else every series that has begun."""
    listed = _listed_ahead(dataset, window.history)
    if listed is None:
        return begun_cells(dataset, window)
    return mapped(lambda own: padded(own, window.horizon, False), listed, width=window.horizon)


def begun_cells(dataset: Dataset, window: Window) -> Array:
    begun = _begun(dataset, window.history)[:, None]
    return mapped(lambda own: np.repeat(own, window.horizon, axis=1), begun, width=window.horizon)


def _begun(dataset: Dataset, history: int) -> Array:
    """[series] bool."""
    begun = by_row(lambda sales: ~np.isnan(sales[:, :history]).all(axis=1), dataset.sales)
    if dataset.unknown is not None:
        begun |= by_row(lambda unknown: unknown[:, :history].any(axis=1), dataset.unknown)
    if dataset.life is not None and not dataset.life.backtest:
        begun |= dataset.life.announced
    return begun


def _listed_ahead(dataset: Dataset, history: int) -> Array | None:
    """The `future` file's rows after `history`; None if it has none, or is for a later as-of date."""
    if dataset.requested is None:
        return None
    listed = dataset.listed
    if not listed or listed[-1] < history or (history < dataset.length and listed[0] > history):
        return None
    return mapped(lambda own: own[:, history : listed.stop], dataset.requested)


def _wanted(config: Config, dataset: Dataset, history: int, listed: Array) -> Array:
    """[series, horizon] bool. A `future` file lists either the rows wanted, or the exceptions to an ordinary plan."""
    settings, span = config.forecast, listed.shape[1]
    if (config.data.future_rows or _future_rows(config, dataset, history, listed)) == "all":
        horizon = settings.horizon if settings.exact_horizon else max(settings.horizon, span)
        return mapped(
            lambda begun, own: begun | np.logical_or.accumulate(padded(own, horizon, False), axis=1),
            _begun(dataset, history)[:, None],
            listed,
            width=horizon,
        )
    if not settings.exact_horizon:
        return listed

    def extended(own: Array) -> Array:
        cells = padded(own, settings.horizon, False).copy()
        cells[:, span:] = own.any(axis=1, keepdims=True)
        return cells

    wanted = mapped(extended, listed, width=settings.horizon)
    if not any(block.any() for block in blocks(wanted)):
        raise InputError(
            f"{config.data.future}: has no row within a horizon of {settings.horizon}. Use a longer one, or set "
            '[data] future_rows = "all".'
        )
    return wanted


def _future_rows(config: Config, dataset: Dataset, history: int, listed: Array) -> str:
    """What the file plainly is, where the config does not say."""
    end, span = min(history, dataset.length), listed.shape[1]
    recent = slice(max(0, end - int(np.ceil(_SELLING_DAYS / dataset.periods.days))), end)
    selling = by_row(lambda sales: ~np.isnan(sales[:, recent]).all(axis=1), dataset.sales)
    given, full = by_row(lambda own: own.sum(axis=1), listed)[selling].sum(), selling.sum() * span
    marked = [(column.values, 1) for column in dataset.known.values() if not column.categorical]
    marked += [] if dataset.open is None else [(dataset.open, 0)]
    if given == full or not (dataset.known or marked):
        return "listed"
    # The lifecycle file's new series are given rows that the file does not have.
    in_file = np.ones_like(selling) if dataset.life is None else selling | ~dataset.life.announced
    for values, mark in marked:
        if all(
            (padded(values[rows], history + span)[:, history:] == mark)[
                listed[rows] & in_file[rows, None]
            ].all()
            for rows in row_ranges(len(listed), history + span)
        ) and any((padded(block, end)[:, recent] == 1 - mark).any() for block in blocks(values)):
            return "all"
    if given / full < _FULL_PLAN:
        raise InputError(
            f"{config.data.future}: has {given:,} of the {full:,} rows that the "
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
        and all(np.isnan(block[:, window.ahead]).all() for block in blocks(column.values))
        and any(varies(block[:, : window.history], axis=1) for block in blocks(column.values))
    ]
    if lacking:
        first, last = dataset.periods.dates(np.array([window.history, window.width - 1]))
        raise InputError(
            f"{config.data.future or config.data.sales}: no values of {', '.join(lacking)} from {first} to {last}. "
            "Give them in the file that [data] future or [plan] promotions names, or take them out of [data] known."
        )


def window_at(periods: Periods, as_of: date, horizon: int) -> Window:
    return Window(periods.ended_by(as_of), horizon, as_of)
