"""Everything the input files say, on one grid. No model sees it: `cut` hands out what an as-of date knew."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, group_sums
from storecast.numerics.packed import Packed, blocks, row_ranges
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.lifecycle import Lifecycle
from storecast.panel.periods import Periods

Easter = Literal["western", "orthodox"]
EVENT_SCHEMA = pl.Schema({"name": pl.String, "day": pl.Date, "region": pl.String})
_SERIES_A_STORE = 4


@dataclass(frozen=True)
class Column:
    """A known column as float32, NaN where the files give no value.

    A text column holds codes from 0. Its levels are numbered by the period in which they first occur, then by
    name, so that later data never renumbers earlier data. A blank in a row that exists is a level of its own.
    """

    values: Array
    categorical: bool = False
    levels: tuple[str, ...] = ()
    """A text column's words, by code, in a dataset."""

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows])


class Feeds(NamedTuple):
    """What a part of a chain cannot tell by itself: whether its stores sent rows and sold. [store, period] counts."""

    stores: pl.DataFrame
    rows: Array
    sold: Array


@dataclass(frozen=True)
class Dataset:
    """Matrices are [series, period]. Known columns may run on past `sales`, each to its own length.

    A large chain's matrices are `Packed`, so whatever looks at a whole chain goes through its `parts`.
    """

    hierarchy: Hierarchy
    date_name: str
    periods: Periods
    sales: Array
    """float64, up to the last period with a sales row; NaN where there is no row."""
    absent: Literal["zero", "unknown"] = "unknown"
    unknown: Array | None = None
    """Like `sales`: cells whose demand is unknown whatever `absent` says (blank, out of stock, excluded)."""
    known: dict[str, Column] = field(default_factory=dict)
    static: dict[str, Column] = field(default_factory=dict)
    """[series]: known columns that have no date."""
    open: Array | None = None
    """float32: 1, 0, or NaN where the files do not say."""
    holiday: Array | None = None
    """float32, like `open`: the flag that wmae weighs."""
    requested: Array | None = None
    """bool: the rows of the `future` file."""
    events: pl.DataFrame = field(default_factory=EVENT_SCHEMA.to_frame)
    """Public holidays and the user's events; a null region means everywhere, and others match the series'."""
    date_order: str | None = None
    """How the sales write dates such as 03/04, where that had to be settled."""
    easter: Easter | None = "western"
    """The reckoning that the country keeps Easter by; None if it keeps none."""
    price: str | None = None
    """The known column that is the selling price."""
    price_list: Array | None = None
    """[series] the regular price, from a joined table with no dates; NaN where it has none."""
    promoted: Array | None = None
    """bool: the cells after the last sale that a row of the promotions file covers."""
    life: Lifecycle | None = None
    overrides: pl.DataFrame | None = None
    """As `planning.overrides` lays them out. Only the last step of a forecast reads them."""
    override_kinds: Array | None = None
    """[series] its `kind` in `overrides`."""
    calendar: pl.DataFrame | None = None
    """Fiscal periods in order: `name`, and the days `first` up to `stop`, counted from 1970."""
    supply: Array | None = None
    """[series] records with a field for each column of the order policy and the stock; NaN where none is given."""
    inputs: dict[str, str] = field(default_factory=dict)
    """Each input file's location and fingerprint."""
    notes: tuple[str, ...] = ()
    """What reading left out or assumed, in sentences for the user."""
    feeds: Feeds | None = None
    """Those of the whole chain, if this is a part of it."""
    chain_listed: range | None = None
    """`listed` of the whole chain, if this is a part of it."""

    @property
    def length(self) -> int:
        """The number of periods up to the last with sales."""
        return int(self.sales.shape[1])

    @property
    def last_day(self) -> date:
        return self.periods.last_day(self.length)

    @property
    def keys(self) -> pl.DataFrame:
        return self.hierarchy.keys

    @cached_property
    def listed(self) -> range:
        """The periods from the first that the `future` file has a row in to the last."""
        if self.chain_listed is not None or self.requested is None:
            return self.chain_listed or range(0)
        periods = np.flatnonzero(np.any([block.any(axis=0) for block in blocks(self.requested)], axis=0))
        return range(periods[0], periods[-1] + 1) if len(periods) else range(0)

    def take(self, rows: Array) -> Self:
        """The dataset of the series at the sorted positions `rows`. What was packed stays so."""
        taken = self._mapped(lambda own: own.take(rows) if isinstance(own, Packed) else own[rows])
        return replace(taken, hierarchy=self.hierarchy.take(rows), life=self.life and self.life.take(rows))

    def unpacked(self) -> Self:
        return self._mapped(lambda own: own[:] if isinstance(own, Packed) else own)

    def part(self, rows: Array) -> Self:
        """Like `take`, but it tells a missing feed from no sales, and reads `requested`, as the whole chain does."""
        if len(rows) == len(self.sales):
            return self
        return replace(self.take(rows), feeds=self._chain_feeds, chain_listed=self.listed)

    def parts(self) -> Iterator[tuple[Array, Self]]:
        """The series in order, a few million cells at a time: their positions, and their unpacked dataset."""
        for span in row_ranges(*self.sales.shape):
            yield (rows := np.arange(span.start, span.stop)), self.part(rows).unpacked()

    def _mapped(self, change: Callable[[Array | Packed], Any]) -> Self:
        arrays = {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray | Packed)}
        known, static = (
            {name: replace(each, values=change(each.values)) for name, each in own.items()}
            for own in (self.known, self.static)
        )
        return replace(
            self, known=known, static=static, **{name: change(own) for name, own in arrays.items()}
        )

    @cached_property
    def _chain_feeds(self) -> Feeds | None:
        """None where stores have so few series that their counts would be as large as the sales."""
        names, stores = self.hierarchy.stores
        if self.feeds or len(stores) < _SERIES_A_STORE * (stores.max() + 1):
            return self.feeds
        counts = np.zeros((2, stores.max() + 1, self.length), np.int32)
        for rows in row_ranges(*self.sales.shape):
            sales = self.sales[rows]
            for count, cells in zip(counts, (~np.isnan(sales), np.abs(sales) > 0), strict=True):
                count[: stores[rows].max() + 1] += group_sums(cells, stores[rows])
        return Feeds(names, *counts)


def padded(matrix: Array, width: int, blank: float = np.nan) -> Array:
    """The first `width` periods of `matrix`, with `blank` for those it does not reach."""
    if matrix.shape[1] >= width:
        return matrix[:, :width]
    return np.pad(matrix, ((0, 0), (0, width - matrix.shape[1])), constant_values=blank)
