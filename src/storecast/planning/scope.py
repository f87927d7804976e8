"""Which series and days the rows of a planner's file speak of, and which row wins where they disagree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from storecast.errors import InputError
from storecast.ingest.series import PLAIN_ID
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import spans
from storecast.panel.hierarchy import Grouping, Hierarchy, positions
from storecast.panel.periods import UNITS, Periods
from storecast.planning.sheet import PlanSheet
from storecast.reading.findings import nearest, quoted

_PAIRS = pl.Schema({"row": pl.Int64, "group": pl.Int64})


@dataclass(frozen=True)
class Cover:
    """Which rows hold when. Series that the same rows name are of one kind, and are listed once."""

    won: pl.DataFrame
    """`kind`, `period`, `row` and `share`, the part of the period in which the row holds. Sorted."""
    kinds: Array
    """[series] -1 where no row names it."""
    named: pl.DataFrame
    """`row` and `kind`, whether the row wins or not."""

    def cells(self, series: slice = slice(None)) -> pl.DataFrame:
        """`won` for each of those series. Its `series`, in place of `kind`, counts from the first of them."""
        kinds, listed = self.kinds[series], self.won["kind"].to_numpy()
        first, stop = (np.searchsorted(listed, kinds, side) for side in ("left", "right"))
        own = np.repeat(np.arange(len(kinds)), stop - first)
        return self.won.drop("kind")[spans(first, stop - first)].with_columns(series=own)

    def series(self, row: int) -> Array:
        """[series] bool: the row holds there at some time."""
        return np.isin(self.kinds, self.won.filter(pl.col("row") == row)["kind"].to_numpy())


@dataclass(frozen=True)
class Scope:
    """A sheet's rows, matched to series. Series that no column of the sheet tells apart form one group."""

    sheet: PlanSheet
    groups: Grouping
    pairs: pl.DataFrame
    """`row` and `group`."""
    counts: Array
    """[row] the number of series that it names."""

    @classmethod
    def of(cls, sheet: PlanSheet, hierarchy: Hierarchy, needed: Array | bool = True) -> Self:
        """A row that matches nothing is an error where `needed`: one in the past may name a series that has gone."""
        names = pl.DataFrame([as_in_data(sheet.text(name), hierarchy.table[name]) for name in sheet.columns])
        groups = hierarchy.by(*sheet.columns)
        pairs = matching(names, groups.labels, len(sheet))
        sizes = np.bincount(groups.codes)[pairs["group"].to_numpy()]
        counts = np.bincount(pairs["row"].to_numpy(), sizes, len(sheet)).astype(int)
        if len(lost := np.flatnonzero((counts == 0) & needed)):
            hint = nearest_name(names.row(int(lost[0]), named=True), hierarchy.table)
            sheet.refuse((counts == 0) & needed, "no series matches", hint)
        return cls(sheet, groups, pairs, counts)

    def series(self, rows: Array | None = None) -> pl.DataFrame:
        """`row` and `series` for all that the rows in the mask `rows` name, whether they win or not."""
        return self._by_series(self._pairs(rows))

    def winners(self, values: Array) -> Array:
        """[series] the row whose entry of `values` holds, or -1. A row whose entry is NaN says nothing."""
        return self._rows(self._narrowest(self._pairs(~np.isnan(values)), values, ["group"]))

    def chosen(self, values: Array) -> Array:
        """[series] the entry of `values` that holds, or NaN."""
        return np.asarray(np.append(values, np.nan)[self.winners(values)])

    def cover(self, values: Array, days: tuple[Array, Array], periods: Periods, span: range) -> Cover:
        """The part of each period of `span` in which each row holds. A row whose entry of `values` is NaN is silent.

        Rows are compared day by day, so two that share a week but no day do not disagree.
        """
        starts = periods.starts(np.arange(span.start, span.stop + 1)).astype(np.int64)
        first, stop = np.clip([days[0], days[1] + 1], starts[0], starts[-1])
        edges = np.unique(np.concatenate([starts, first, stop]))
        pairs, kinds = self._alike(~np.isnan(values) & (first < stop))
        begin, end = (
            pl.Series(edges.searchsorted(np.asarray(day))).gather(pairs["row"]) for day in (first, stop)
        )
        pieces = pairs.with_columns(piece=pl.int_ranges(begin, end)).explode("piece").drop_nulls()
        won = self._narrowest(pieces, values, ["kind", "piece"])
        piece = won["piece"].to_numpy()
        period = np.searchsorted(starts, edges[piece], side="right") - 1
        won = won.with_columns(period=period + span.start, days=np.diff(edges)[piece])
        won = won.group_by("kind", "period", "row").agg(pl.col("days").sum())
        share = won["days"] / np.diff(starts)[won["period"].to_numpy() - span.start]
        return Cover(won.drop("days").with_columns(share=share).sort("kind", "period", "row"), kinds, pairs)

    def _alike(self, rows: Array) -> tuple[pl.DataFrame, Array]:
        """The pairs of `row` and `kind` for the rows in the mask `rows`; and [series] its kind, -1 if none names it."""
        named = self._pairs(rows).group_by("group").agg("row")
        named = named.with_columns(kind=pl.col("group").min().over("row"))
        kinds = np.full(self.groups.codes.max() + 1, -1)
        kinds[named["group"].to_numpy()] = named["kind"].to_numpy()
        pairs = named.filter(pl.col("group") == pl.col("kind")).explode("row").select("row", "kind")
        return pairs, kinds[self.groups.codes]

    def narrowest(self, days: Array, latest: bool) -> Array:
        """[series] the row whose entry of `days` holds, or -1, for limits that must all be kept.

        A row beats one that takes it in. A store's row and an item's do not disagree, so of those that cross the
        stricter holds: the `latest`, or else the earliest.
        """
        claims = self._pairs(~np.isnan(days))
        rows = claims["row"].to_numpy()
        claims = claims.with_columns(value=days[rows], kind=self.kinds()[rows])
        self.refuse_ties(claims, ["group", "kind"])
        beaten = claims.join(self._inside, on="row")
        beaten = beaten.filter(
            self.counts[beaten["row"].to_numpy()] < self.counts[beaten["outer"].to_numpy()]
        )
        claims = claims.join(beaten.select("group", row="outer"), on=["group", "row"], how="anti")
        return self._rows(
            claims.sort("value", "row", descending=[latest, False]).unique("group", keep="first")
        )

    def within(self, inner: Array, outer: Array) -> Array:
        """bool for each pair of rows: all the series of the `inner` one are the `outer` one's."""
        known = self._inside["row"].to_numpy() * (len(self.sheet) + 1) + self._inside["outer"].to_numpy()
        return np.isin(inner * (len(self.sheet) + 1) + outer, known)

    def kinds(self) -> Array:
        """[row] numbers that are equal where rows name the same series."""
        named = self.pairs.group_by("row").agg(pl.col("group").hash().sum())
        kinds = np.zeros(len(self.sheet), np.uint64)
        kinds[named["row"].to_numpy()] = named["group"].to_numpy()
        return kinds

    def refuse_ties(self, claims: pl.DataFrame, on: list[str]) -> None:
        """Raise InputError if `claims` that agree in the columns `on` differ in `value`."""
        differs = pl.col("value") != pl.col("value").sort_by("row").first()
        shared = claims.filter((pl.len() > 1).over(on)).group_by(on)
        ties = shared.agg(pl.col("row").min(), rival=pl.col("row").filter(differs).min()).drop_nulls("rival")
        if ties.height:
            one, other = ties.select("row", "rival").sort("row", "rival").row(0)
            raise InputError(
                f"{self.sheet.table.name}: {self.sheet.show(one)} and {self.sheet.show(other)} disagree, and "
                f"each names {self.counts[one]:,} series. Remove one, or make one narrower so that it wins."
            )

    def _rows(self, won: pl.DataFrame) -> Array:
        rows = np.full(self.groups.codes.max() + 1, -1)
        rows[won["group"].to_numpy()] = won["row"].to_numpy()
        return np.asarray(rows[self.groups.codes])

    def _pairs(self, rows: Array | None) -> pl.DataFrame:
        return self.pairs if rows is None else self.pairs.filter(rows[self.pairs["row"].to_numpy()])

    def _by_series(self, frame: pl.DataFrame) -> pl.DataFrame:
        members = pl.DataFrame({"group": self.groups.codes, "series": np.arange(len(self.groups.codes))})
        return frame.join(members.cast(pl.Int64), on="group", maintain_order="left_right").drop("group")

    def _narrowest(self, claims: pl.DataFrame, values: Array, on: list[str]) -> pl.DataFrame:
        rows = claims["row"].to_numpy()
        claims = claims.with_columns(count=self.counts[rows], value=values[rows])
        best = claims.filter(pl.col("count") == pl.col("count").min().over(on))
        self.refuse_ties(best, on)
        return best.group_by(on).agg(pl.col("row").min())

    @cached_property
    def _inside(self) -> pl.DataFrame:
        """`row` and `outer`: each series of the one is also the other's."""
        sizes = self.pairs.group_by("row").len("size")
        shared = (
            self.pairs.join(self.pairs.rename({"row": "outer"}), on="group").group_by("row", "outer").len()
        )
        return shared.join(sizes, on="row").filter(pl.col("len") == pl.col("size")).select("row", "outer")


def reach(scope: Scope, covers: list[Cover], row: int, periods: Periods) -> str:
    """Where a row holds, in words."""
    own = pl.concat(cover.won.filter(pl.col("row") == row) for cover in covers)
    if own.is_empty():
        return "but in no period of the horizon: it is later, or other rows win"
    dates = periods.dates(np.unique(own["period"].to_numpy()))
    unit = UNITS[periods.frequency]
    text = f"on {dates[0]}" if len(dates) == 1 else f"in {len(dates):,} {unit}s, {dates[0]} to {dates[-1]}"
    if (own["share"] < 1).any():
        text += f"; a {unit} that it covers in part counts in part"
    if lost := scope.counts[row] - np.any([cover.series(row) for cover in covers], axis=0).sum():
        text += f"; other rows win in {lost:,} series"
    return text


def matching(names: pl.DataFrame, labels: pl.DataFrame, count: int) -> pl.DataFrame:
    """`row` and `group`: the `count` rows of `names`, where null is all, with the `labels` that each fits."""
    if not names.width:
        return pl.DataFrame({"row": np.arange(count), "group": np.zeros(count)}).cast(_PAIRS)
    kinds, kind = np.unique(names.select(pl.all().is_not_null()).to_numpy(), axis=0, return_inverse=True)
    pairs = [_PAIRS.to_frame()]
    for number, filled in enumerate(kinds):
        rows, used = np.flatnonzero(kind == number), list(np.array(names.columns)[filled])
        distinct = labels.select(used).unique() if used else pl.DataFrame()
        left = pl.DataFrame({"row": rows, "at": positions(names[rows], distinct)})
        right = pl.DataFrame({"group": np.arange(len(labels)), "at": positions(labels, distinct)})
        pairs.append(left.join(right, on="at").drop("at").cast(_PAIRS))
    return pl.concat(pairs).sort("row", "group")


def as_in_data(typed: pl.Series, ids: pl.Series) -> pl.Series:
    """Each name as the data writes it. Excel turns 007 into 7, and people vary case; an exact match goes first."""
    ids = ids.unique().drop_nulls()
    plain, wanted = (each.to_frame().select(PLAIN_ID).to_series() for each in (ids, typed))
    alone = plain.is_unique()
    alike = wanted.replace_strict(
        plain.filter(alone), ids.filter(alone), default=None, return_dtype=pl.String
    )
    return typed.zip_with(typed.is_in(ids.implode()).fill_null(True) | alike.is_null(), alike)


def nearest_name(names: dict[str, str | None], table: pl.DataFrame) -> str:
    """Why no row of `table` has these values."""
    for column, name in names.items():
        if name is not None and name not in table[column]:
            close = nearest(name, table[column].drop_nulls().unique().sort())
            return f"There is no {column} {quoted(name)}; the nearest is {quoted(close)}."
    return "Each name is in the data, but no series has them all."
