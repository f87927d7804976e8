"""Everything the input files say, on one grid. No model sees it: `cut` hands out what an as-of date knew."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.lifecycle import Lifecycle
from storecast.panel.periods import Periods

Easter = Literal["western", "orthodox"]
EVENT_SCHEMA = pl.Schema({"name": pl.String, "day": pl.Date, "region": pl.String})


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


@dataclass(frozen=True)
class Dataset:
    """Matrices are [series, period]. Known columns may run on past `sales`, each to its own length."""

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
    calendar: pl.DataFrame | None = None
    """Fiscal periods in order: `name`, and the days `first` up to `stop`, counted from 1970."""
    supply: Array | None = None
    """[series] records with a field for each column of the order policy and the stock; NaN where none is given."""
    inputs: dict[str, str] = field(default_factory=dict)
    """Each input file's location and fingerprint."""
    notes: tuple[str, ...] = ()
    """What reading left out or assumed, in sentences for the user."""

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

    def take(self, rows: Array) -> Self:
        """The dataset of the series at the sorted positions `rows`."""
        matrices: Any = {name: own[rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        known, static = (
            {name: each.take(rows) for name, each in own.items()} for own in (self.known, self.static)
        )
        matrices["life"] = self.life and self.life.take(rows)
        return replace(self, hierarchy=self.hierarchy.take(rows), known=known, static=static, **matrices)


def padded(matrix: Array, width: int, blank: float = np.nan) -> Array:
    """The first `width` periods of `matrix`, with `blank` for those it does not reach."""
    if matrix.shape[1] >= width:
        return matrix[:, :width]
    return np.pad(matrix, ((0, 0), (0, width - matrix.shape[1])), constant_values=blank)
