"""The promotions file: a few rows become the known columns of every coming period."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, carry_forward, fill, latest
from storecast.numerics.packed import blocks, built, by_row, mapped
from storecast.panel.blanks import Blanks, is_flag
from storecast.panel.dataset import Dataset, padded
from storecast.planning.account import Account
from storecast.planning.scope import Cover, Scope, as_in_data, reach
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
    spoken = scope.cover(np.where(said, 0, np.nan), days, periods, range(recent.start, width))
    covered = built(len(dataset.sales), width, partial(_covered, spoken, width))
    levers = _levers(dataset, config, set(sheet.table.frame.columns))
    known, covers = dict(dataset.known), []
    for name, column in dataset.known.items():
        if name == dataset.price:
            ahead = _regular_prices(dataset, width, levers, covered, recent)
        elif name in levers:
            ahead = mapped(lambda own: fill(padded(own, width)[:, length:]), column.values, width=width)
        elif name in values:
            ahead = built(len(dataset.sales), length, partial(_usual, dataset, name, width))
        else:
            continue
        if name in values:
            covers.append(scope.cover(values[name], days, periods, range(length, width)))
            ahead = _planned(sheet, dataset, name, ahead, covers[-1], values[name])
        known[name] = replace(
            column, values=mapped(partial(_spliced, length), column.values, ahead, width=width)
        )
    covered = mapped(lambda own: own & (np.arange(width) >= length), covered)

    def effect(row: int) -> str:
        changes = [
            _change(name, each[row], dataset) for name, each in values.items() if not np.isnan(each[row])
        ]
        return f"{', '.join(changes)}, {reach(scope, covers, row, periods)}"

    return replace(dataset, known=known, promoted=covered), Account(scope, past, effect)


def _covered(cover: Cover, width: int, series: slice) -> Array:
    covered, cells = np.zeros((series.stop - series.start, width), bool), cover.cells(series)
    covered[cells["series"].to_numpy(), cells["period"].to_numpy()] = True
    return covered


def _spliced(length: int, values: Array, ahead: Array) -> Array:
    """`values`, with `ahead` from the period `length` on."""
    width = length + ahead.shape[1]
    values = padded(values, max(width, values.shape[1])).copy()
    values[:, length:width] = ahead
    return values


def _bounds(values: Array, length: int | None = None) -> Array:
    """The lowest and the highest known value of each series."""
    return by_row(
        lambda own: np.column_stack([f.reduce(own[:, :length], 1) for f in (np.fmin, np.fmax)]), values
    ).T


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
            low, high = _bounds(column.values)
            if 0 <= np.fmin.reduce(low) < np.fmax.reduce(high) <= 1:
                fix = "Write 1 or yes for on, 0 or no for off, and a share as 20% or 0.2."
                sheet.refuse((values[name] < 0) | (values[name] > 1), f"{name} is not from 0 to 1", fix)
    if dataset.price and dataset.price in dataset.known and "discount" in sheet.table.frame.columns:
        price = values.get(dataset.price, np.full(len(sheet), np.nan))
        if "discount" in values:  # A known column, in the history's own unit.
            percent = (_bounds(dataset.known["discount"].values) > 1).any()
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
        if name in fixed or column.categorical:
            continue
        flag, zeros, given, lows, highs = True, 0, 0, [], []
        for block in blocks(column.values):
            past = block[:, : dataset.length]
            flag = flag and is_flag(past)
            zeros += int(np.count_nonzero(past == 0))
            given += int(np.count_nonzero(~np.isnan(past)))
            lows.append(np.fmin.reduce(past))
            highs.append(np.fmax.reduce(past))
        shared = not (np.fmax.reduce(highs) > np.fmin.reduce(lows)).any()
        if (flag or 3 * zeros >= given) and (name in listed or not (name == config.holiday or shared)):
            levers.add(name)
    return levers


def _usual(dataset: Dataset, name: str, width: int, series: slice) -> Array:
    """[series, lead] the column's values, and its ordinary ones where it has none.

    A series with no value at all follows the others of its part, as it does in a fit.
    """
    part = dataset.part(np.arange(series.start, series.stop)).unpacked()
    column, length = part.known[name], part.length
    usual = Blanks(part, length, width).filled(column).values
    return fill(padded(column.values, width)[:, length:], usual[:, length:]).astype(np.float32)


def _regular_prices(dataset: Dataset, width: int, levers: set[str], covered: Array, recent: range) -> Array:
    """[series, lead] the listed price, or else the latest outside a promotion, or else that of the series' lender.

    A list that gives no price beside most sales holds changes, each of which lasts until the next.
    """
    assert dataset.price
    length, listed = dataset.length, dataset.known[dataset.price].values

    def measured(prices: Array, sales: Array, planned: Array, *pulled: Array) -> Array:
        prices = padded(prices, length)
        own, sold = prices[:, recent], ~np.isnan(sales[:, recent])
        signs = np.where(own > 0, planned[:, recent], np.inf)
        for lever in pulled:
            signs += np.abs(padded(lever, length)[:, recent]) > 0
        plain = np.where((signs == signs.min(axis=1, keepdims=True)) & (own > 0), own, np.nan)
        counts = (np.isnan(own) & sold).sum(axis=1), sold.sum(axis=1)
        return np.column_stack([fill(latest(plain, 1), latest(prices, 1)), *counts])

    pulled = (dataset.known[name].values for name in levers)
    regular, unpriced, sold = by_row(measured, listed, dataset.sales, covered, *pulled).T
    changes = 2 * unpriced.sum() > sold.sum()
    if dataset.price_list is not None:
        regular = fill(dataset.price_list, regular)
    if dataset.life is not None:
        lender = dataset.life.lender
        while (lacking := np.isnan(regular) & (lender >= 0) & ~np.isnan(regular[lender])).any():
            regular[lacking] = regular[lender[lacking]]

    def block(prices: Array, otherwise: Array) -> Array:
        ahead = padded(prices, width)[:, length:]
        return fill(carry_forward(ahead) if changes else ahead, otherwise)

    return mapped(block, listed, regular[:, None].astype(np.float32), width=width)


def _planned(
    sheet: PlanSheet, dataset: Dataset, name: str, ahead: Array, cover: Cover, values: Array
) -> Array:
    """[series, lead] `ahead`, with the rows' `values` of the column `name` where they hold."""
    prices = []

    def block(series: slice) -> Array:
        own, cells = ahead[series], cover.cells(series)
        at = cells["series"].to_numpy(), cells["period"].to_numpy() - dataset.length
        planned = values[cells["row"].to_numpy()]
        if name == dataset.price:
            planned = np.where(planned < 0, -planned * own[at], planned)
            priced = cells.select("row", pl.col("series") + series.start, price=planned)
            prices.append(priced.unique(maintain_order=True))
        _lay(own, at, planned, cells["share"].to_numpy(), dataset.known[name].categorical)
        return own

    laid = built(len(ahead), dataset.length + ahead.shape[1], block)
    if prices:
        _check_prices(sheet, dataset, pl.concat(prices))
    return laid


def _check_prices(sheet: PlanSheet, dataset: Dataset, cells: pl.DataFrame) -> None:
    assert dataset.price
    series, planned = cells["series"].to_numpy(), cells["price"].to_numpy()
    low, high = _bounds(dataset.known[dataset.price].values, dataset.length)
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
