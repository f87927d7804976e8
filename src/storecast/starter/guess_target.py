"""Guessing what to forecast. A wrong target runs without complaint, so a doubtful one is asked for."""

import numpy as np

from storecast.ingest.roles import DATE, NO_KEY, NO_TARGET, PRODUCT, STORE, TARGET, Guess
from storecast.numerics.arrays import Array
from storecast.reading.table import Table
from storecast.reading.text.dates import NO_DAY
from storecast.reading.text.numbers import Cell, holds_words, read_numbers


def guess_target(table: Table, names: list[str], days: Array) -> dict[str, Guess]:
    """`target`, and `series_columns` for a column a series. `days` is [row], and may all be `NO_DAY`."""
    columns = {name: read_numbers(table, name) for name in names}
    values = {
        name: numbers.values
        for name, numbers in columns.items()
        if not (holds_words([numbers]) or numbers.are(Cell.BLANK).all())
    }
    if not values:
        return {"target": Guess(None, "No column holds numbers. Fill in the column to forecast.")}
    possible = [name for name in values if name not in NO_TARGET]
    named = sorted(
        (name for name in possible if name in TARGET),
        key=lambda name: (TARGET.rank(name), name in STORE or name in PRODUCT, -table.frame[name].n_unique()),
    )
    if named:
        rivals = "".join(f" Or {name}." for name in named[1:])
        return {"target": Guess(named[0], f"Numbers, under a name that suggests sales.{rivals}")}
    dated = days != NO_DAY
    rows = dated if dated.any() else ~dated
    amounts = [
        name
        for name in possible
        if not any(name in role for role in (DATE, NO_KEY, STORE))
        and _could_be_sales(values[name][rows], days[rows])
    ]
    if len(amounts) == 1:
        return {
            "target": Guess(
                amounts[0], "Check this: no name suggests sales, but only these numbers could be."
            )
        }
    if amounts and len(np.unique(days[dated])) > 0.9 * dated.sum():
        why = (
            "Check this: a date has one row, and no name suggests sales, so these columns seem a series each."
        )
        return {
            "target": Guess("sales", "This names the values in the outputs."),
            "series_columns": Guess(amounts, why),
        }
    return {
        "target": Guess(
            None,
            f"No name suggests sales. Fill in the column to forecast, from: {', '.join(amounts or values)}. "
            "If each is a product's sales, list them as series_columns.",
        )
    }


def _could_be_sales(values: Array, days: Array) -> bool:
    """Not a flag, a reading that often falls below zero, a running number, or a code that every date has."""
    days, values = days[~np.isnan(values)], values[~np.isnan(values)]
    distinct, codes = np.unique(values, return_inverse=True)
    if np.isin(distinct, (0, 1)).all() or np.mean(values < 0) > 0.1:
        return False
    if (distinct % 1).any():
        return True
    steps = np.diff(values)
    in_order = len(distinct) > 3 and max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.95
    # Sales differ by their own size. Long ids differ only in their last digits.
    long_ids = distinct[0] >= 10_000 and distinct[-1] < 1.1 * distinct[0]
    # Sales repeat among many rows. A row's number never does.
    each_once = len(distinct) == len(values) > max(30, (distinct[-1] - distinct[0]) / 2)
    pairs = len(np.unique(days.astype(np.int64) * len(distinct) + codes))
    coded = days[0] != NO_DAY and pairs >= 0.8 * len(np.unique(days)) * len(distinct)
    return not (in_order or long_ids or each_once or coded)
