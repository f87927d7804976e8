"""The batches of a table's files, gathered into columns of the narrowest type that holds them.

Numbers and codes go into arrays that grow in place. Polars would keep them as wide as they came, need their room twice
to join them, and hold on to freed memory for seconds.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from storecast.numerics import grouped
from storecast.numerics.arrays import Array

_CODES = (np.uint8, np.uint16)
_WHOLE = (np.int8, np.int16, np.int32)
_NUMBERS = (pl.Int16, pl.Int32, pl.Int64, pl.UInt16, pl.UInt32, pl.Int8, pl.UInt8, pl.Float32, pl.Float64)


@dataclass
class Stack:
    """Rows, in stretches within which the columns and their types are the same."""

    stretches: list["_Stretch"] = field(default_factory=list)

    def add(self, batches: Iterable[pl.DataFrame]) -> int:
        """The number of rows added. If `batches` fails, none are."""
        count, before = len(self.stretches), sum(each.height for each in self.stretches)
        height = self.stretches[-1].height if count else 0
        try:
            for batch in batches:
                if not self.stretches or batch.schema != self.stretches[-1].waiting.schema:
                    self.stretches.append(_Stretch(batch.clear()))
                self.stretches[-1].add(batch)
        except BaseException:
            del self.stretches[count:]
            if count:
                self.stretches[-1].cut(height)
            raise
        return sum(each.height for each in self.stretches) - before

    def frames(self) -> list[pl.DataFrame]:
        """One for each stretch. In a long one that stands alone, text of few values is an Enum, with narrow codes."""
        return [each.frame(len(self.stretches) == 1) for each in self.stretches]


@dataclass
class _Stretch:
    waiting: pl.DataFrame
    """The last rows, too few as yet to be worth moving. Its columns also keep their dictionaries alive."""
    moved: int = 0
    numbers: dict[str, Array] = field(default_factory=dict)
    nulls: dict[str, Array] = field(default_factory=dict)
    others: dict[str, pl.Series] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return self.moved + self.waiting.height

    def add(self, batch: pl.DataFrame) -> None:
        self.waiting = self.waiting.vstack(batch)
        if self.waiting.height > grouped.PART_ROWS:
            self._move()

    def cut(self, height: int) -> None:
        self.moved = min(self.moved, height)
        self.waiting = self.waiting.head(height - self.moved)

    def frame(self, alone: bool) -> pl.DataFrame:
        if not self.moved:
            return self.waiting
        self._move()
        return pl.DataFrame([self._column(name, kind, alone) for name, kind in self.waiting.schema.items()])

    def _move(self) -> None:
        for column in self.waiting:
            name, stored = column.name, column.to_physical()
            if stored.dtype not in _NUMBERS or column.dtype == pl.Enum:
                self.others[name] = self.others.get(name, column.clear()).head(self.moved).append(column)
                continue
            if column.has_nulls() or name in self.nulls:
                self._put(self.nulls, name, column.is_null().to_numpy())
                stored = stored.fill_null(0)
            self._put(self.numbers, name, _narrowed(stored, column.dtype))
        self.moved, self.waiting = self.height, self.waiting.clear()

    def _column(self, name: str, kind: pl.DataType, alone: bool) -> pl.Series:
        if name in self.others:
            return self.others[name].head(self.height)
        column = pl.Series(name, self.numbers[name][: self.height])
        if name in self.nulls:
            column = column.set(pl.Series(self.nulls[name][: self.height]), None)
        if not isinstance(kind, pl.Categorical):
            return column if kind.is_integer() else column.cast(kind)
        words = kind.categories.to_series()
        coded = pl.Enum(words) if alone and len(words) < 2**16 else kind
        return column.cast(pl.Series(dtype=coded).to_physical().dtype).cat.to(coded)

    def _put(self, arrays: dict[str, Array], name: str, values: Array) -> None:
        arrays[name] = grouped.appended(arrays.get(name, np.zeros(0, values.dtype)), self.moved, values)


def _narrowed(stored: pl.Series, kind: pl.DataType) -> Array:
    values = stored.to_numpy()
    coded = isinstance(kind, pl.Categorical)
    if coded or kind.is_integer():
        low, high = values.min(initial=0), values.max(initial=0)
        for narrow in _CODES if coded else _WHOLE:
            if np.iinfo(narrow).min <= low and high <= np.iinfo(narrow).max:
                return values.astype(narrow, copy=False)
    return values
