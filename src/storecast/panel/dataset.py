"""Everything the input files say, on one grid. No model sees it: `cut` hands out what an as-of date knew."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.periods import Periods

EVENT_SCHEMA = pl.Schema({"name": pl.String, "day": pl.Date, "region": pl.String})


@dataclass(frozen=True)
class Column:
    """A known column as float32, NaN where the files give no value.

    A text column holds codes from 0. Its levels are numbered by the period in which they first occur, then by
    name, so that later data never renumbers earlier data. A blank in a row that exists is a level of its own.
    """

    values: Array
    categorical: bool = False

    def take(self, rows: Array) -> "Column":
        return Column(self.values[rows], self.categorical)


@dataclass(frozen=True)
class Dataset:
    """Matrices are [series, period]. Known columns may run on past `sales`, each to its own length."""

    keys: pl.DataFrame
    """One row a series, sorted; text columns under the user's names."""
    date_name: str
    periods: Periods
    sales: Array
    """float64, up to the last period with a sales row; NaN where there is no row."""
    absent: Literal["zero", "unknown"] = "unknown"
    unknown: Array | None = None
    """Like `sales`: cells whose demand is unknown whatever `absent` says (blank, out of stock, excluded)."""
    store_key: int | None = 0
    """The position of the key that names the store; None if no key does."""
    known: dict[str, Column] = field(default_factory=dict)
    static: dict[str, Column] = field(default_factory=dict)
    """[series]: known columns that have no date."""
    open: Array | None = None
    """float32: 1, 0, or NaN where the files do not say."""
    holiday: Array | None = None
    """float32, like `open`: the flag that wmae weighs."""
    requested: Array | None = None
    """bool: the rows of the `future` file."""
    group: pl.Series | None = None
    """[series] text, named after its column; None puts all series in one group."""
    region: pl.Series | None = None
    """[series] text, matched against `events`."""
    events: pl.DataFrame = field(default_factory=EVENT_SCHEMA.to_frame)
    """Public holidays and the user's events; a null region means everywhere."""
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
    def key_codes(self) -> Array:
        """[series, key]: each key's rank among that column's values."""
        return self.keys.select(pl.all().rank("dense").cast(pl.Int32) - 1).to_numpy()

    @property
    def store(self) -> pl.Series | None:
        """[series] text, named after its key; None puts all series in one store."""
        return None if self.store_key is None else self.keys.to_series(self.store_key)

    @property
    def store_codes(self) -> Array:
        return self._codes(self.store)

    @property
    def group_codes(self) -> Array:
        return self._codes(self.group)

    def _codes(self, labels: pl.Series | None) -> Array:
        if labels is None:
            return np.zeros(len(self.keys), np.int32)
        return (labels.fill_null("").rank("dense").cast(pl.Int32) - 1).to_numpy()

    def take(self, rows: Array) -> Self:
        """The dataset of the series at the sorted positions `rows`."""

        def part(matrix: Array | None) -> Array | None:
            return None if matrix is None else matrix[rows]

        return replace(
            self,
            keys=self.keys[rows],
            sales=self.sales[rows],
            unknown=part(self.unknown),
            known={name: column.take(rows) for name, column in self.known.items()},
            static={name: column.take(rows) for name, column in self.static.items()},
            open=part(self.open),
            holiday=part(self.holiday),
            requested=part(self.requested),
            group=None if self.group is None else self.group[rows],
            region=None if self.region is None else self.region[rows],
        )


def padded(matrix: Array, width: int, blank: float = np.nan) -> Array:
    """The first `width` periods of `matrix`, with `blank` for those it does not reach."""
    if matrix.shape[1] >= width:
        return matrix[:, :width]
    return np.pad(matrix, ((0, 0), (0, width - matrix.shape[1])), constant_values=blank)
