"""The lifecycle file: openings, closings, launches and successors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, fill
from storecast.panel.dataset import Dataset
from storecast.panel.lifecycle import ALWAYS, Lifecycle
from storecast.planning.account import Account
from storecast.planning.new_series import Likeness, with_new_series
from storecast.planning.scope import Scope
from storecast.planning.sheet import PlanSheet
from storecast.reading.text.dates import as_date

LIFECYCLE_COLUMNS = ("start", "end", "like", "replaces", "scale")

_SETTLED_DAYS = 28
"""By then, a new store has sold what it carries."""
_YEAR_DAYS = 371


def with_lifecycle(dataset: Dataset, sheet: PlanSheet, history: int) -> tuple[Dataset, Account]:
    """The dataset with its new series and its `life`. `history` is the number of periods that are past."""
    first, last = sheet.days()
    starts, ends, scale = first > ALWAYS[0], last < ALWAYS[1], sheet.shares("scale")
    replaces = sheet.given("replaces")
    borrows = sheet.given("like") | replaces
    sheet.refuse(~(starts | ends | borrows), "there is no start, end, like or replaces", "Give one.")
    sheet.refuse(sheet.given("like") & replaces, "there are both like and replaces", "Keep one.")
    sheet.refuse(replaces & ~starts, "replaces has no start", "Give the new series' first day on sale.")
    sheet.refuse(
        ~np.isnan(scale) & ~borrows, "scale has no like or replaces", "To change a forecast, use an override."
    )
    sheet.refuse(scale <= 0, "scale is not above 0", "Write 80% or 0.8, or leave it blank.")
    named = np.any([np.zeros(len(sheet), bool), *map(sheet.given, sheet.columns)], axis=0)
    sheet.refuse(
        ~named, "no series is named", "A blank means all, so this would start or end the whole chain."
    )

    today = int(dataset.periods.starts(history).astype(int))
    over = last < today - 1
    coming = ~over & ((first >= today - _SETTLED_DAYS) | ~starts | ends)
    likeness = Likeness.of(sheet, dataset.hierarchy)
    unsold = likeness.unsold(dataset) & ((first > today - _YEAR_DAYS) | ~starts)
    making = borrows & ~over & ((first >= today - _SETTLED_DAYS) | unsold)
    dataset, made = with_new_series(dataset, likeness, making)
    scope = Scope.of(sheet, dataset.hierarchy, coming | making)

    live = ~_superseded(scope, first, last, over)
    opening = scope.narrowest(np.where(starts & live, first, np.nan), latest=True)
    closing = scope.narrowest(np.where(ends & live, last, np.nan), latest=False)
    loans = likeness.lenders(scope, dataset.hierarchy)
    lending = _lending_rows(scope, loans, likeness.kinds(fill(scale, 1)), replaces)
    lender, replaced = np.full(len(made), -1), np.full(len(made), ALWAYS[1])
    won = loans.filter(lending[loans["series"].to_numpy()] == loans["row"].to_numpy())
    lender[won["series"].to_numpy()] = won["lender"].to_numpy()
    old = likeness.models(dataset.hierarchy, replaces)
    # A later start brings a replaced item back, if it is the item's own and not that of a new store.
    ending, reopening = old["row"].to_numpy(), opening[old["series"].to_numpy()]
    old = old.filter(
        ~((reopening >= 0) & (first[reopening] > first[ending]) & likeness.names_key(reopening, ending))
    )
    np.minimum.at(replaced, old["series"].to_numpy(), first[old["row"].to_numpy()] - 1)
    stores = dataset.hierarchy.stores.codes
    launch = np.where(lender >= 0, -1 - lending, (opening + 1) * (stores.max() + 1) + stores)
    life = Lifecycle(
        first=np.append(first, ALWAYS[0])[opening],
        last=np.append(last, ALWAYS[1])[closing],
        returns=scope.within(opening, closing),
        replaced=replaced,
        lender=lender,
        scale=np.where(lender >= 0, np.append(fill(scale, 1), 1)[lending], 1),
        launch=np.unique(launch, return_inverse=True)[1],
    )

    def effect(row: int) -> str:
        own = scope.series(np.arange(len(sheet)) == row)["series"].to_numpy()
        parts = {
            f"{made[own].sum():,} are new": made[own].any(),
            f"{(lending == row).sum():,} borrow history at {fill(scale, 1)[row]:.0%}": borrows[row],
            f"{(opening == row).sum():,} are 0 before {as_date(first[row])}": starts[row],
            f"{(closing == row).sum():,} are 0 after {as_date(last[row])}": ends[row],
            f"{(old['row'] == row).sum():,} old ones end on {as_date(first[row] - 1)}": replaces[row],
        }
        return ", ".join(part for part, holds in parts.items() if holds)

    past = (over | (~coming & ~(borrows & (first > today - _YEAR_DAYS)))) & ~making
    return replace(
        dataset, life=life, notes=(*dataset.notes, *_contradicted(dataset, life, history, sheet))
    ), Account(scope, past, effect)


def _contradicted(dataset: Dataset, life: Lifecycle, history: int, sheet: PlanSheet) -> Iterator[str]:
    """A date that has slipped leaves a series at 0 while it sells."""
    last = min(history, dataset.length) - 1
    selling = (life.on_sale(dataset.periods, range(last, last + 1))[:, 0] == 0) & (dataset.sales[:, last] > 0)
    if selling.any():
        example = describe(dataset.keys.columns, dataset.keys.row(int(selling.argmax())))
        yield (
            f"{sheet.table.short_name} says that {selling.sum():,} series were not on sale on "
            f"{dataset.periods.dates(last)}, but they sold, such as {example}. Check their start and end."
        )


def _superseded(scope: Scope, first: Array, last: Array, over: Array) -> Array:
    """[row] bool: it is over, and another row starts the same series later, as each season's does."""
    rows = pl.DataFrame({"kind": scope.kinds(), "first": first})
    return np.asarray(over & (rows.select(pl.col("first").max().over("kind")).to_series().to_numpy() > last))


def _lending_rows(scope: Scope, loans: pl.DataFrame, kinds: Array, replaces: Array) -> Array:
    """[series] the row that names its lender, or -1. In a new store, a successor follows that store's old line."""
    rows = loans["row"].to_numpy()
    loans = loans.with_columns(count=scope.counts[rows], kind=scope.kinds()[rows], value=kinds[rows])
    scope.refuse_ties(loans, ["series", "kind"])
    crossing = loans.join(loans.filter(replaces[rows]).select("series", outer="row"), on="series")
    crossing = crossing.filter(~scope.within(*(crossing[name].to_numpy() for name in ("row", "outer"))))
    beaten = crossing.filter(~replaces[crossing["row"].to_numpy()])
    best = (
        loans.join(beaten, on=["series", "row"], how="anti")
        .sort("count", "row")
        .unique("series", keep="first")
    )
    return _rows_of(best, len(scope.groups.codes))


def _rows_of(pairs: pl.DataFrame, count: int) -> Array:
    rows = np.full(count, -1)
    rows[pairs["series"].to_numpy()] = pairs["row"].to_numpy()
    return rows
