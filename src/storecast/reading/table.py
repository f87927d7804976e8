"""The rows of one or more files, as a frame that remembers where each came from."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from storecast.config.data import FileFormat
from storecast.numerics.arrays import Array
from storecast.reading.findings import EXAMPLES, quoted, some
from storecast.reading.labels import Labels, read_labels


@dataclass(frozen=True)
class Part:
    """One file or sheet. A wide one gives `height` rows for each of its periods or series."""

    name: str
    size: int
    first_row: int
    height: int
    separator: str
    header: tuple[str, ...]
    wide: bool = False
    supplied: int = 0
    """How many columns take their values from the header, a folder's name or the config."""


@dataclass(frozen=True)
class Table:
    location: str
    form: FileFormat
    frame: pl.DataFrame
    parts: tuple[Part, ...]
    origins: Array | None = None
    """Each row's position before any were left out."""
    _labels: dict[str, Labels] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.frame.height

    @property
    def name(self) -> str:
        return self.parts[0].name if len(self.parts) == 1 else self.location

    @property
    def short_name(self) -> str:
        """For notes, which reach people who need not see the server's folders."""
        return Path(self.name).name

    def labels(self, column: str) -> Labels:
        if column not in self._labels:
            self._labels[column] = read_labels(self.frame[column])
        return self._labels[column]

    def keep(self, mask: Array) -> Self:
        if mask.all():
            return self
        origins = np.arange(len(mask), dtype=np.int32) if self.origins is None else self.origins
        return replace(self, frame=self.frame.filter(mask), origins=origins[mask])

    def part_rows(self) -> list[slice]:
        """Each part's rows."""
        stops: Array = np.cumsum([0, *(part.size for part in self.parts)], dtype=np.int32)
        stops = stops if self.origins is None else np.searchsorted(self.origins, stops)
        return [slice(*span) for span in pairwise(stops.tolist())]

    def part_of(self, rows: Array) -> Array:
        ends = np.cumsum([part.size for part in self.parts])
        return np.searchsorted(ends, rows if self.origins is None else self.origins[rows], side="right")

    def wide(self, rows: Array) -> Array:
        return np.asarray(np.array([part.wide for part in self.parts])[self.part_of(rows)])

    def all_wide(self) -> Array:
        """`wide` for every row."""
        wide = np.repeat([part.wide for part in self.parts], [part.size for part in self.parts])
        return wide if self.origins is None else wide[self.origins]

    def supplied(self, rows: Array) -> Array:
        return np.asarray(np.array([part.supplied for part in self.parts])[self.part_of(rows)])

    def numbers(self, rows: Array) -> Array:
        """The row numbers that an editor shows."""
        sizes, firsts, heights = np.array([(part.size, part.first_row, part.height) for part in self.parts]).T
        parts, origins = self.part_of(rows), rows if self.origins is None else self.origins[rows]
        return np.asarray(firsts[parts] + (origins - (np.cumsum(sizes) - sizes)[parts]) % heights[parts])

    def place(self, row: int) -> str:
        part = self.parts[int(self.part_of(np.asarray(row)))]
        file = f" of {Path(part.name).name}" if len(self.parts) > 1 else ""
        return f"row {self.numbers(np.asarray(row))}{file}"

    def show(self, mask: Array, column: str | None = None) -> str:
        """The first few of the rows in `mask`, with their cells in `column`."""
        rows = np.flatnonzero(mask)
        if any(part.wide for part in self.parts):
            rows = rows[np.unique(self.part_of(rows) * 2**32 + self.numbers(rows), return_index=True)[1]]
        shown = [
            self.place(row) + (f" ({quoted(self.frame[column][row])})" if column else "")
            for row in rows[:EXAMPLES].tolist()
        ]
        return some(shown, len(rows))

    def fault(self, column: str, what: str, mask: Array, fix: str) -> str:
        return f"{self.name}: column {quoted(column)} {what} in {self.show(mask, column)}. {fix}"
