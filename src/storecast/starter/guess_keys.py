"""Guessing the columns that name a series, and whether the rows are invoice lines."""

from functools import reduce
from itertools import combinations

import numpy as np
import polars as pl

from storecast.ingest.roles import DATE, NO_KEY, PRODUCT, STORE, TARGET, Guess
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import Grouped
from storecast.reading.frequency import regular_spacing
from storecast.reading.labels import Labels
from storecast.reading.table import Table
from storecast.reading.text.date_words import minute_of_day
from storecast.reading.text.dates import NO_DAY, read_dates
from storecast.reading.text.numbers import Cell, read_target

_MAX_KEYS, _MAX_CANDIDATES = 4, 10
_ONE_SERIES = {
    "keys": Guess(["series"], "No column names a store or a product, so the file is one series."),
    "constants": Guess({"series": "all"}, "Gives every row that key."),
}


def guess_keys(table: Table, names: list[str], date: str, target: str) -> dict[str, Guess]:
    days = read_dates(table.frame[date], table.form).days
    dated = (days != NO_DAY) & ~read_target(table, target).are(Cell.BLANK)
    if not dated.any():
        return {}
    labels = {name: table.labels(name) for name in names}
    ids = [name for name in names if _could_be_key(name, labels[name], dated)]
    ids = sorted(ids, key=lambda name: (name not in STORE, name not in PRODUCT))[:_MAX_CANDIDATES]
    minutes, first = minute_of_day(table.frame[date]), days.min(where=dated, initial=-NO_DAY - 1)
    numbers = np.where(dated, days - first, 0)
    rows = []
    for at in Grouped(numbers, numbers.max() + 1).parts():
        at = at[dated[at]]
        codes = {name: column.ranks[column.spellings[at]] for name, column in labels.items()}
        # Rows that were exported twice must end in an error, not pass for invoice lines and be summed.
        cells = {**codes, date: days[at], target: table.frame[target][at].hash(), "\0time": minutes[at]}
        rows.append(pl.DataFrame(cells).unique().select(date, *ids))
    keys = _identifying(rows, ids, date)
    if keys is None:
        own = regular_spacing(np.unique(_distinct(rows, [date])[date]).astype("datetime64[D]"))
        why = 'A series has many rows a date, as invoice lines do, so they are summed: "daily", "weekly" or "monthly".'
        return _by_name(ids) | {"sum_to": Guess(own or "weekly", why)}
    # A file with one store or product still names it.
    fixed = [name for name in ids if len(_distinct(rows, [name])) == 1]
    stores = [name for name in fixed if name in STORE][:1]
    if not (keys := stores + keys or fixed[:1]):
        return _ONE_SERIES
    why = f"With the date, they tell the rows apart: {len(_distinct(rows, keys)):,} series."
    return {"keys": Guess(keys, why)}


def _could_be_key(name: str, labels: Labels, dated: Array) -> bool:
    named = (name in STORE or name in PRODUCT) and name not in NO_KEY
    blank = labels.rows(labels.names == "")[dated]
    # A pivot table names each store once. That must end in an error, not in one series of all stores.
    if name in DATE or (blank.mean() > 0.2 and (blank[0] or not named)):
        return False
    measure = name in NO_KEY or name in TARGET or labels.names.str.contains(r"^-?\d+[.,]\d+$").any()
    return named or not measure


def _distinct(rows: list[pl.DataFrame], names: list[str]) -> pl.DataFrame:
    return reduce(lambda seen, part: pl.concat([seen, part[names]]).unique(), rows, rows[0][names].clear())


def _identifying(rows: list[pl.DataFrame], ids: list[str], date: str) -> list[str] | None:
    """The fewest columns that leave one row a date, a few slips aside, and make series with a history.

    `rows` come in parts that share no date.
    """
    counts = pl.concat(part[date].value_counts(name="\0count") for part in rows).sort("\0count", date)
    busiest = pl.concat(part.filter(pl.col(date).is_in(counts[date].tail(3).implode())) for part in rows)
    total = sum(map(len, rows))

    def repeats(keys: list[str], among: list[pl.DataFrame] = rows) -> int:
        return sum(len(part) - part.select(date, *keys).n_unique() for part in among if len(part))

    def lasting(keys: list[str]) -> bool:
        return not keys or total / len(_distinct(rows, keys)) >= min(3, 0.6 * len(counts))

    for size in range(_MAX_KEYS + 1):
        # The busiest dates rule out most sets cheaply.
        sets = (list(keys) for keys in combinations(ids, size))
        likely = [keys for keys in sets if repeats(keys, [busiest]) <= 0.4 * len(busiest) and lasting(keys)]
        slips, best = min(
            ((repeats(keys), keys) for keys in likely), key=lambda fit: fit[0], default=(0, None)
        )
        if best is not None and slips <= max(2, 0.03 * total):
            wider = ([*best, name] for name in ids if name not in best and (name in STORE or name in PRODUCT))
            return next((keys for keys in wider if slips and not repeats(keys)), best)
    return None


def _by_name(ids: list[str]) -> dict[str, Guess]:
    named = [min(ids, key=role.rank) for role in (STORE, PRODUCT) if any(name in role for name in ids)]
    if named:
        why = "Check this: the names suggest a store or a product."
        return {"keys": Guess(list(dict.fromkeys(named)), why)}
    if ids:
        return {"keys": Guess(None, f"Fill in the columns that name a series, from: {', '.join(ids)}.")}
    return _ONE_SERIES
