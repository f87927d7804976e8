"""The policy and the stock files become one record a series."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from storecast.config import Config
from storecast.errors import InputError
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, fill
from storecast.panel.dataset import Dataset
from storecast.planning.scope import Scope, as_in_data, nearest_name
from storecast.planning.sheet import PlanSheet, read_sheet
from storecast.reading.findings import some
from storecast.reading.reader import Reader

_NEEDED = ("lead_days", "review_days", "service_level")
_POLICY, _STOCK = (*_NEEDED, "pack", "minimum"), ("on_hand", "on_order")
_OWN_COLUMNS = {*_POLICY, *_STOCK, "demand", "safety_stock", "order_up_to", "order", "runs_out", "shortfall"}


def with_orders(dataset: Dataset, config: Config, reader: Reader) -> Dataset:
    """Sets `Dataset.supply`, if there is a policy. Notes go to the reader's findings."""
    if not config.orders.policy:
        return dataset
    if taken := sorted(_OWN_COLUMNS.intersection(dataset.hierarchy.key_names)):
        raise InputError(f"Orders have a column {taken[0]!r}, like a key. Change the key with [data] rename.")
    if not config.forecast.quantiles:
        raise InputError("[orders] takes safety stock from the forecast's ranges. Remove quantiles = [].")
    notes = reader.findings.notes
    columns = _policy(read_sheet(reader, config.orders.policy, config.data, dataset, _POLICY), dataset, notes)
    if config.orders.stock:
        columns |= _stock(
            read_sheet(reader, config.orders.stock, config.data, dataset, _STOCK), dataset, notes
        )
    supply = np.empty(len(dataset.sales), [(name, float) for name in columns])
    for name, values in columns.items():
        supply[name] = values
    return replace(dataset, supply=supply)


def summary(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """What was understood, as titles and sentences."""
    if (supply := dataset.supply) is not None:
        days = supply["lead_days"] + supply["review_days"]
        ruled = ~np.isnan(days)
        text = f"{ruled.sum():,} series have a policy, for up to {np.max(days[ruled], initial=0):g} days"
        if "on_hand" in (supply.dtype.names or ()):
            text += f"; {(ruled & ~np.isnan(supply['on_hand'])).sum():,} of them have a stock figure"
        yield "Orders", text


def _policy(sheet: PlanSheet, dataset: Dataset, notes: list[str]) -> dict[str, Array]:
    """Each column is settled on its own, so a narrow row need only give what differs."""
    given = {name: sheet.shares(name) if name == "service_level" else sheet.amounts(name) for name in _POLICY}
    for name in _NEEDED:
        if np.isnan(given[name]).all():
            raise InputError(f"{sheet.table.name}: no row gives {name}. A policy needs {', '.join(_NEEDED)}.")
    for name in ("lead_days", "review_days", "minimum"):
        sheet.refuse(given[name] < 0, f"{name} is negative", "Give 0 or more.")
    sheet.refuse(given["pack"] <= 0, "pack is not above 0", "Give the units in a pack, or leave it blank.")
    sheet.refuse(
        (given["service_level"] <= 0) | (given["service_level"] >= 1),
        "service_level is not between 0% and 100%",
        "No stock is enough for 100%: write, say, 95% or 0.95.",
    )
    scope = Scope.of(sheet, dataset.hierarchy)
    policy = {name: scope.chosen(values) for name, values in given.items()}
    lacking = np.isnan([policy[name] for name in _NEEDED])
    if (unruled := np.asarray(lacking.all(axis=0))).any():
        notes.append(
            f"{sheet.table.short_name} has no row for {_series(dataset, unruled)}. They get no order."
        )
    for name, lacks in zip(_NEEDED, lacking & ~unruled, strict=True):
        if lacks.any():
            raise InputError(
                f"{sheet.table.name}: no row gives {name} for {_series(dataset, lacks)}. Add it to their row, or "
                "to a row that names no series and so holds for all."
            )
    if (instant := policy["lead_days"] + policy["review_days"] == 0).any():
        raise InputError(
            f"{sheet.table.name}: lead_days and review_days are both 0 for {_series(dataset, instant)}. "
            "review_days is the time from one order to the next."
        )
    return policy | {"pack": fill(policy["pack"], 1), "minimum": fill(policy["minimum"])}


def _stock(sheet: PlanSheet, dataset: Dataset, notes: list[str]) -> dict[str, Array]:
    """A stock list is exported, not typed, and holds lines that never sold: a few strangers are only noted."""
    name, keys = sheet.table.short_name, dataset.hierarchy.key_names
    on_hand, on_order = (sheet.amounts(column) for column in _STOCK)
    if np.isnan(on_hand).all():
        raise InputError(
            f"{sheet.table.name}: no row gives on_hand. The stock needs {', '.join(keys)} and on_hand."
        )
    for key in keys:
        sheet.refuse(
            ~sheet.given(key), f"{key} is blank", "Each row is the stock of one series; remove totals."
        )
    sheet.refuse(on_order < 0, "on_order is negative", "Give what is ordered and not yet delivered.")
    scope = Scope.of(replace(sheet, columns=keys), dataset.hierarchy, needed=False)
    if (strangers := scope.counts == 0).any():
        row = int(strangers.argmax())
        names = {key: as_in_data(sheet.text(key), dataset.keys[key])[row] for key in keys}
        hint = nearest_name(names, dataset.keys)
        if (~strangers).sum() < min(len(sheet), len(dataset.sales)) / 2:
            sheet.refuse(strangers, "no series matches", hint)
        shown = some([sheet.show(row)], int(strangers.sum()))
        notes.append(f"{name}: no series matches {shown}, so that stock is left out. {hint}")
    rows, series = scope.series()["row", "series"].to_numpy().T
    repeated = np.bincount(series)[series] > 1
    twice = rows[series == series[repeated][0]] if repeated.any() else []
    sheet.refuse(
        np.isin(np.arange(len(sheet)), twice), "one series is listed more than once", "Keep one row."
    )
    stock = np.full((2, len(dataset.sales)), np.nan)
    stock[:, series] = on_hand[rows], fill(on_order[rows])
    if (unknown := np.isnan(stock[0])).any():
        notes.append(f"{name} has no on_hand for {_series(dataset, unknown)}. Their order is left blank.")
    if (negative := stock[0] < 0).any():
        notes.append(f"{name}: on_hand is negative, and counts as 0, for {_series(dataset, negative)}.")
    return {"on_hand": np.maximum(stock[0], 0), "on_order": stock[1]}


def _series(dataset: Dataset, mask: Array) -> str:
    example = describe(dataset.keys.columns, dataset.keys.row(int(mask.argmax())))
    return f"{mask.sum():,} series, such as {example}" if mask.sum() > 1 else example
