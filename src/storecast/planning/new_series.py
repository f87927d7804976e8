"""`like` and `replaces`: which series each new one is modelled on, and the new series themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, known_median, peaks
from storecast.numerics.packed import blocks, built, by_row, row_ranges
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy, positions
from storecast.planning.scope import Scope, as_in_data, matching, nearest_name
from storecast.planning.sheet import PlanSheet


@dataclass(frozen=True)
class Likeness:
    """Frames have a row for each of the sheet's, and null where it says nothing."""

    sheet: PlanSheet
    names: pl.DataFrame
    """The row's own keys and attributes."""
    others: pl.DataFrame
    """The keys in which its models differ from it."""
    stated: pl.DataFrame
    """bool for each attribute: it goes with the keys that differ, as a state goes with a store."""

    @classmethod
    def of(cls, sheet: PlanSheet, hierarchy: Hierarchy) -> Self:
        table, keys = hierarchy.table, hierarchy.key_names
        names = pl.DataFrame([as_in_data(sheet.text(column.name), column) for column in table])
        written = sheet.text("like").fill_null(sheet.text("replaces"))
        any_key = "|".join(map(re.escape, keys))
        bare = ~written.str.contains("=") & (names[keys].select(pl.all().is_not_null()).sum_horizontal() == 1)
        found = []
        for key in keys:
            value = written.str.extract(
                rf"(?i)(?:^|[,;\s]){re.escape(key)}\s*=\s*(.+?)(?:[,;\s]+(?:{any_key})\s*=|$)"
            )
            value = written.zip_with((bare & names[key].is_not_null()).fill_null(False), value)
            found.append(as_in_data(value, table[key]).alias(key))
        others = pl.DataFrame(found)
        differs = others.select(pl.all().is_not_null()).to_numpy()
        count = (written.str.count_matches("=").clip(1)).fill_null(0).to_numpy()
        example = f"Name a key and its value, such as {keys[0]}={table[keys[0]][0]}. The keys are {', '.join(keys)}."
        sheet.refuse(differs.sum(axis=1) != count, "like or replaces is not understood", example)
        unnamed = differs & names[keys].select(pl.all().is_null()).to_numpy()
        fix = "Give the new series' own value of that key, in its column."
        sheet.refuse(unnamed.any(axis=1), "like or replaces names a key that the row leaves blank", fix)
        same = (others == names[keys]).fill_null(True).to_numpy().all(axis=1) & differs.any(axis=1)
        sheet.refuse(np.asarray(same), "a series is like itself", "Name another.")

        stated = {name: np.zeros(len(sheet), bool) for name in table.columns}
        for kind in np.unique(differs[differs.any(axis=1)], axis=0):
            changed = np.array(keys)[kind].tolist()
            for name in table.drop(keys).columns:
                follows = len(hierarchy.by(*changed, name).labels) == len(hierarchy.by(*changed).labels)
                stated[name] |= follows & (differs == kind).all(axis=1)
        return cls(sheet, names, others, pl.DataFrame(stated))

    def unsold(self, dataset: Dataset) -> Array:
        """[row] bool: none of its series has had a sale."""
        sold = dataset.keys.filter(by_row(peaks, dataset.sales) > 0)
        rows = matching(self.names[sold.columns], sold, len(self.sheet))["row"].to_numpy()
        return ~np.isin(np.arange(len(self.sheet)), rows)

    def names_key(self, rows: Array, of: Array) -> Array:
        """bool for each pair: the row of `rows` names every key in which the row of `of` differs from its models."""
        named, differs = (
            each.select(pl.col(self.others.columns).is_not_null()).to_numpy()
            for each in (self.names, self.others)
        )
        return np.asarray((named[rows] | ~differs[of]).all(axis=1))

    def kinds(self, scale: Array) -> Array:
        """[row] numbers that are equal where rows lend alike."""
        return (self.others.hash_rows() ^ pl.Series(scale).hash()).rank("dense").to_numpy()

    def wanted(self) -> pl.DataFrame:
        """The keys and attributes of each row's models."""
        wanted = self.names.with_columns(
            pl.when(~each).then(each.name).alias(each.name) for each in self.stated
        )
        return wanted.with_columns(each.fill_null(wanted[each.name]) for each in self.others)

    def models(self, hierarchy: Hierarchy, rows: Array) -> pl.DataFrame:
        """`row` and `series`: what the rows in the mask `rows` are like."""
        chosen = np.flatnonzero(rows)
        pairs = matching(self.wanted()[chosen], hierarchy.table, len(chosen))
        return pl.DataFrame({"row": chosen[pairs["row"].to_numpy()], "series": pairs["group"]})

    def lenders(self, scope: Scope, hierarchy: Hierarchy) -> pl.DataFrame:
        """`row`, `series` and `lender`, for those that have one."""
        pairs = scope.series(self.others.select(pl.all().is_not_null()).sum_horizontal().to_numpy() > 0)
        own = hierarchy.keys[pairs["series"]]
        theirs = pl.DataFrame([each.fill_null(own[each.name]) for each in self.others[pairs["row"]]])
        return pairs.with_columns(lender=positions(theirs, hierarchy.keys)).filter(pl.col("lender") >= 0)


def with_new_series(dataset: Dataset, likeness: Likeness, making: Array) -> tuple[Dataset, Array]:
    """The dataset with the series that the rows in the mask `making` call for, and the mask of those.

    It goes round again, since a new store may carry a new item.
    """
    before, keys = dataset.keys, dataset.keys.columns
    while True:
        table, pairs = dataset.hierarchy.table, likeness.models(dataset.hierarchy, making)
        rows, models = pairs["row"].to_numpy(), pairs["series"].to_numpy()
        new = table[models].with_columns(
            likeness.names[key].gather(rows).fill_null(table[key].gather(models)) for key in keys
        )
        fresh = (positions(new, dataset.keys) < 0) & new[keys].to_struct().is_first_distinct().to_numpy()
        if not fresh.any():
            break
        dataset = _extended(dataset, likeness, new.filter(fresh), rows[fresh], models[fresh])
    if (lost := making & ~np.isin(np.arange(len(making)), rows)).any():
        hint = nearest_name(likeness.wanted().row(int(lost.argmax()), named=True), table)
        likeness.sheet.refuse(lost, "like or replaces matches no series", hint)
    return dataset, positions(dataset.keys, before) < 0


def _extended(dataset: Dataset, likeness: Likeness, new: pl.DataFrame, rows: Array, models: Array) -> Dataset:
    """`new` has the keys of the series to add, and the attributes of their `models`."""
    hierarchy, keys = dataset.hierarchy, np.array(dataset.hierarchy.key_names)
    differs = likeness.others[rows].select(pl.all().is_not_null()).to_numpy()
    kinds, kind = np.unique(differs, axis=0, return_inverse=True)
    # A store or an item that the data has already keeps its own traits.
    kin = np.full(len(new), -1)
    for number, changed in enumerate(kinds):
        labels, codes = hierarchy.by(*keys[changed].tolist())
        kin[kind == number] = np.append(np.unique(codes, return_index=True)[1], -1)[positions(new, labels)][
            kind == number
        ]
    for name in new.drop(hierarchy.key_names).columns:
        own = hierarchy.table[name].gather(np.where(kin >= 0, kin, models))
        own = likeness.names[name].gather(rows).zip_with(pl.Series(kin < 0), own).fill_null(own)
        new = new.with_columns(own.zip_with(likeness.stated[name].gather(rows), new[name]))

    table = pl.concat([hierarchy.table, new])
    order = table.select(pl.arg_sort_by(hierarchy.key_names)).to_series().to_numpy()
    grown = dataset.take(np.append(np.arange(len(hierarchy.table)), models)[order])
    places = np.argsort(order)[len(hierarchy.table) :]
    # Each new series takes the values that its peers share: those with its values of the keys that stay.
    peers, sets, count = [], np.zeros(len(new), int), 0
    for number, changed in enumerate(kinds):
        codes = hierarchy.by(*keys[~changed].tolist()).codes
        groups, inverse = np.unique(codes[models[kind == number]], return_inverse=True)
        peers.append((codes, groups, keys[changed].tolist() == [hierarchy.store]))
        sets[kind == number], count = inverse + count, count + len(groups)

    def alike(matrix: Array, value: Array | float) -> Array:
        return _with_rows(matrix, places, np.atleast_2d(value), np.zeros_like(sets))

    def shared(old: Array, matrix: Array, is_price: bool = False) -> Array:
        values = [
            _mostly(old, codes, groups)
            if same_goods or not is_price
            else np.full((len(groups), old.shape[1]), np.nan)
            for codes, groups, same_goods in peers
        ]
        return _with_rows(matrix, places, np.concatenate(values), sets)

    matrices: dict[str, Any] = {"sales": alike(grown.sales, np.nan)}
    if grown.unknown is not None:
        matrices["unknown"] = alike(grown.unknown, False)
    if grown.requested is not None:
        listed = np.any([block.any(axis=0) for block in blocks(grown.requested)], axis=0)
        matrices["requested"] = alike(grown.requested, listed)
    for name in ("open", "holiday"):
        if (old := getattr(dataset, name)) is not None:
            matrices[name] = shared(old, getattr(grown, name))
    known = {
        name: replace(each, values=shared(dataset.known[name].values, each.values, name == dataset.price))
        for name, each in grown.known.items()
    }
    return replace(grown, hierarchy=replace(hierarchy, table=table[order]), known=known, **matrices)


def _with_rows(matrix: Array, places: Array, values: Array, chosen: Array) -> Array:
    """`matrix` with `values[chosen]` at the rows `places`. May write into it."""

    def block(rows: slice) -> Array:
        own, inside = matrix[rows], (places >= rows.start) & (places < rows.stop)
        own[places[inside] - rows.start] = values[chosen[inside]]
        return own

    return built(len(matrix), matrix.shape[1], block)


def _mostly(values: Array, codes: Array, groups: Array) -> Array:
    """[group, period] the value that over half of the series of each of the sorted `groups` share, or NaN.

    That is what a calendar or a chain's plan says. One store's plan does not pass to a new store. Where a group
    comes in pieces, their majorities cancel out as in Boyer and Moore's vote, and the one left is counted.
    """
    rows = np.flatnonzero(np.isin(codes, groups))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    codes = np.searchsorted(groups, codes[rows])

    def pieces() -> Iterator[tuple[int, Array]]:
        for part in row_ranges(len(rows), values.shape[1]):
            own, starts = np.unique(codes[part], return_index=True)
            yield from zip(own, np.split(values[rows[part]], starts[1:]), strict=True)

    best = np.full((len(groups), values.shape[1]), np.nan, np.float32)
    lead, agree = np.zeros((2, *best.shape), np.int32)
    for group, piece in pieces():
        middle = known_median(piece, axis=0)
        margin = np.maximum(2 * (piece == middle).sum(axis=0) - len(piece), 0)
        left = lead[group] + np.where(middle == best[group], margin, -margin)
        best[group], lead[group] = np.where(left < 0, middle, best[group]), np.abs(left)
    for group, piece in pieces():
        agree[group] += (piece == best[group]).sum(axis=0)
    return np.where(2 * agree > np.bincount(codes)[:, None], best, np.nan)
