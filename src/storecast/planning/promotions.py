"""The promotions file: a few rows become the known columns of every coming period."""

from dataclasses import replace

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, carry_forward, fill, latest
from storecast.panel.blanks import Blanks, is_flag, varies
from storecast.panel.dataset import Column, Dataset, padded
from storecast.planning.account import Account
from storecast.planning.scope import Scope, as_in_data, reach
from storecast.planning.sheet import PlanSheet
from storecast.reading.findings import quoted, some

_DEARER, _CHEAPER = 5, 20
"""How many times outside all of a series' prices a planned one may be. A clearance takes most of a price off."""


def promotion_columns(config: DataConfig, dataset: Dataset) -> tuple[str, ...]:
    discount = ["discount"] if config.price else []
    return tuple(dict.fromkeys(["start", "end", *discount, *dataset.known]))


def promoted(dataset: Dataset, config: DataConfig, sheet: PlanSheet, until: int) -> tuple[Dataset, Account]:
    """Plans the periods from the last sale to before `until`. What the sales say of the past stands."""
    periods, length, days = dataset.periods, dataset.length, sheet.days()
    past = days[1] < periods.starts(length).astype(int)
    scope = Scope.of(sheet, dataset.hierarchy, ~past)
    values = _values(sheet, dataset, past)
    said = np.any([np.zeros(len(sheet), bool), *(~np.isnan(each) for each in values.values())], axis=0)
    names = ", ".join(promotion_columns(config, dataset)[2:])
    fix = (
        f"Give one of {names}."
        if names
        else "Name the columns that a promotion sets in [data] known or price."
    )
    sheet.refuse(~said & ~past, "nothing is planned", fix)

    width = max([until, *([] if dataset.requested is None else [dataset.requested.shape[1]])])
    recent = range(max(0, length - periods.year), length)
    covered = np.zeros((len(dataset.keys), width), bool)
    cells = scope.cover(np.where(said, 0, np.nan), days, periods, range(recent.start, width))
    covered[cells["series"].to_numpy(), cells["period"].to_numpy()] = True
    levers = _levers(dataset, config, set(sheet.table.frame.columns))
    known, won = dict(dataset.known), []
    for name, column in dataset.known.items():
        if name != dataset.price and name not in levers and name not in values:
            continue
        matrix = padded(column.values, max(width, column.values.shape[1])).copy()
        ahead = matrix[:, length:width]
        if name == dataset.price:
            ahead[:] = _regular_prices(dataset, ahead, levers, covered, recent)
        else:
            ahead[:] = fill(ahead, 0 if name in levers else _usual(dataset, column, width))
        if name in values:
            won.append(cells := scope.cover(values[name], days, periods, range(length, width)))
            at = cells["series"].to_numpy(), cells["period"].to_numpy() - length
            planned = values[name][cells["row"].to_numpy()]
            if name == dataset.price:
                planned = np.where(planned < 0, -planned * ahead[at], planned)
                _check_prices(sheet, dataset, cells, planned)
            _lay(ahead, at, planned, cells["share"].to_numpy(), column.categorical)
        known[name] = replace(column, values=matrix)
    covered[:, :length] = False

    def effect(row: int) -> str:
        changes = [
            _change(name, each[row], dataset) for name, each in values.items() if not np.isnan(each[row])
        ]
        return f"{', '.join(changes)}, {reach(scope, pl.concat(won), row, periods)}"

    return replace(dataset, known=known, promoted=covered), Account(scope, past, effect)


def _values(sheet: PlanSheet, dataset: Dataset, past: Array) -> dict[str, Array]:
    """[row] for each known column that the file has; NaN where blank. A price of -0.75 is 75% of the regular one."""
    values = {}
    for name, column in dataset.known.items():
        if name not in sheet.table.frame.columns:
            continue
        if column.categorical:
            levels = pl.Series(column.levels, dtype=pl.String)
            words = as_in_data(sheet.text(name), levels)
            values[name] = words.replace_strict(levels, np.arange(len(levels)), default=None).to_numpy() * 1.0
            fix = f"Use one that the history has: {some([quoted(each) for each in levels if each], shown=8)}."
            sheet.refuse(sheet.given(name) & np.isnan(values[name]) & ~past, f"{name} is not known", fix)
        elif name == dataset.price:
            values[name] = sheet.amounts(name)
            sheet.refuse(values[name] <= 0, f"{name} is not above 0", "Correct it, or leave it blank.")
        else:
            values[name] = sheet.numbers(name, flags=True)
            if 0 <= np.fmin.reduce(column.values, None) < np.fmax.reduce(column.values, None) <= 1:
                fix = "Write 1 or yes for on, 0 or no for off, and a share as 20% or 0.2."
                sheet.refuse((values[name] < 0) | (values[name] > 1), f"{name} is not from 0 to 1", fix)
    if dataset.price and dataset.price in dataset.known and "discount" in sheet.table.frame.columns:
        price = values.get(dataset.price, np.full(len(sheet), np.nan))
        if "discount" in values:  # A known column, in the history's own unit.
            percent = np.fmax.reduce(dataset.known["discount"].values, None) > 1
            discount = np.where(values["discount"] < 1, values["discount"], np.nan) + (
                np.nan if percent else 0
            )
        else:
            discount = sheet.shares("discount")
            sheet.refuse(discount >= 1, "discount is 100% or more", "Write 20% or 0.2 for a fifth off.")
            sheet.refuse(
                discount < 0, "discount is negative", "Write 20% for a fifth off, or give the price."
            )
            sheet.refuse(~np.isnan(discount + price), "both a price and a discount are given", "Keep one.")
        values[dataset.price] = fill(price, discount - 1)
    return values


def _levers(dataset: Dataset, config: DataConfig, listed: set[str]) -> set[str]:
    """The known columns that are 0 outside a promotion. One that all series share is a calendar, unless listed."""
    fixed = {dataset.price, *(flag for table in config.tables for flag in table.since)}
    levers = set()
    for name, column in dataset.known.items():
        past = column.values[:, : dataset.length]
        if name in fixed or column.categorical:
            continue
        often_off = is_flag(past) or 3 * np.count_nonzero(past == 0) >= np.count_nonzero(~np.isnan(past))
        if often_off and (name in listed or (name != config.holiday and varies(past, axis=0))):
            levers.add(name)
    return levers


def _usual(dataset: Dataset, column: Column, width: int) -> Array:
    return Blanks(dataset, dataset.length, width).filled(column).values[:, dataset.length :]


def _regular_prices(
    dataset: Dataset, listed: Array, levers: set[str], covered: Array, recent: range
) -> Array:
    """[series, lead] `listed`, or else the latest price outside a promotion, or else that of the series' lender.

    A list that gives no price beside most sales holds changes, each of which lasts until the next.
    """
    assert dataset.price
    prices = padded(dataset.known[dataset.price].values, dataset.length)
    own, sold = prices[:, recent], ~np.isnan(dataset.sales[:, recent])
    if 2 * (np.isnan(own) & sold).sum() > sold.sum():
        listed = carry_forward(listed)
    signs = np.where(own > 0, covered[:, recent], np.inf)
    for name in levers:
        signs += np.abs(padded(dataset.known[name].values, dataset.length)[:, recent]) > 0
    plain = np.where((signs == signs.min(axis=1, keepdims=True)) & (own > 0), own, np.nan)
    regular = fill(latest(plain, 1), latest(prices, 1))
    if dataset.price_list is not None:
        regular = fill(dataset.price_list[:, None], regular)
    if dataset.life is not None:
        lender = dataset.life.lender
        while (lacking := np.isnan(regular[:, 0]) & (lender >= 0) & ~np.isnan(regular[lender, 0])).any():
            regular[lacking] = regular[lender[lacking]]
    return fill(listed, regular)


def _check_prices(sheet: PlanSheet, dataset: Dataset, cells: pl.DataFrame, planned: Array) -> None:
    assert dataset.price
    prices, series = dataset.known[dataset.price].values[:, : dataset.length], cells["series"].to_numpy()
    low, high = np.fmin.reduce(prices, axis=1), np.fmax.reduce(prices, axis=1)
    low, high = fill(low, np.fmin.reduce(low))[series], fill(high, np.fmax.reduce(high))[series]
    if (far := (planned > _DEARER * high) | (planned < low / _CHEAPER)).any():
        at = int(far.argmax())
        name = describe(dataset.keys.columns, dataset.keys.row(int(series[at])))
        fix = f"It would be {planned[at]:.4g} for {name}, which has cost {low[at]:.4g} to {high[at]:.4g}. Correct it."
        sheet.refuse(
            np.isin(np.arange(len(sheet)), cells["row"].filter(far)), "the price is far from any before", fix
        )


def _lay(ahead: Array, at: tuple[Array, Array], planned: Array, share: Array, text: bool) -> None:
    """In place. A number is the mean over the period's days, and a word that of the row which covers most."""
    if text:
        order = np.argsort(share, kind="stable")
        ahead[at[0][order], at[1][order]] = planned[order]
        return
    sums, shares = np.zeros((2, *ahead.shape))
    np.add.at(sums, at, share * planned)
    np.add.at(shares, at, share)
    ahead[at] = sums[at] + (1 - shares[at]) * fill(ahead[at], planned)


def _change(name: str, value: float, dataset: Dataset) -> str:
    if name == dataset.price and value < 0:
        return f"{1 + value:.1%} off the regular {name}".replace(".0%", "%")
    column = dataset.known[name]
    return f"{name} is " + (quoted(column.levels[int(value)]) if column.categorical else f"{value:g}")
