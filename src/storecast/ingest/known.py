"""The columns that describe series and periods, gathered from the files that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.ingest.cells import Aggregate, PlacedTable
from storecast.numerics.arrays import Array, fill
from storecast.numerics.packed import blocks, by_row, mapped
from storecast.panel.blanks import is_flag
from storecast.panel.dataset import Column, padded
from storecast.panel.hierarchy import positions
from storecast.reading.findings import Findings, quoted
from storecast.reading.labels import Labels
from storecast.reading.text.numbers import Cell, holds_words, read_numbers

_STRAY_ZEROS = 0.05


@dataclass(frozen=True)
class KnownColumns:
    """The sales, the future and the joined tables.

    Where two give a value, the earlier one counts; but after the last sale the shorter list does, as it holds the
    exceptions to the other.
    """

    sources: Sequence[PlacedTable]
    count: int
    """The number of series."""
    length: int
    """The number of periods up to the last with sales."""
    reach: int
    """The most periods that a forecast can need."""
    findings: Findings

    def holding(self, name: str) -> list[PlacedTable]:
        found = [placed for placed in self.sources if name in placed.table.frame.columns]
        return [placed for placed in found if placed.dated] or found

    def known(self, name: str, text: bool, how: Aggregate) -> Column:
        """[series, period], or [series] if no file that holds the column has dates."""
        sources = self.holding(name)
        numbers = [] if text else [read_numbers(placed.table, name, flags=True) for placed in sources]
        if text or holds_words(numbers):
            column = self._coded(name, sources)
        else:
            for placed, read in zip(sources, numbers, strict=True):
                fix = f"; if the column holds codes, add it to categorical = [{quoted(name)}]"
                self.findings.problems += read.faults(placed.table, name, fix)
            column = Column(self._numbers(name, sources, [read.values for read in numbers], how))
        return column if sources[0].dated else Column(column.values[:, 0], column.categorical)

    def flag(self, name: str, how: Aggregate, *, named: bool = False) -> Array:
        """[series, period] 1, 0 or NaN. If `named`, a word such as a holiday's name is 1, and a blank 0."""
        sources, values = self.holding(name), []
        for placed in sources:
            read = read_numbers(placed.table, name, flags=True)
            flags = np.sign(read.values)
            np.maximum(flags, 0, out=flags)
            if named:
                flags = np.where(read.are(Cell.WORD), np.float32(1), fill(flags).astype(np.float32))
            elif read.are(Cell.WORD).any():
                fix = "Use 1 and 0, TRUE and FALSE, or yes and no."
                self.findings.problems.append(
                    placed.table.fault(name, "is not a flag", read.are(Cell.WORD), fix)
                )
            flags[read.are(Cell.AMBIGUOUS)] = 1
            values.append(flags)
        matrix = self._numbers(name, sources, values, how, ticked=1 if named else 0)
        if sources[0].dated:
            return matrix
        return mapped(lambda own: np.broadcast_to(own, (len(own), self.reach)), matrix, width=self.reach)

    def trait(self, name: str) -> pl.Series:
        """[series] text: each one's earliest value, which no later row can change."""
        sources = self.holding(name)
        names, columns, places = _levels(name, sources)
        values = [
            column.rows(np.where(place == 0, np.nan, place).astype(np.float32))
            for column, place in zip(columns, places, strict=True)
        ]
        first, changes = by_row(_first_and_changes, self._merged(sources, values, "min")).T
        if changing := int(np.count_nonzero(changes)):
            self.findings.notes.append(
                f"{quoted(name)} changes within {changing:,} series; each keeps its first value."
            )
        return names.gather(pl.Series(first, nan_to_null=True).cast(pl.Int32)).alias(name)

    def _numbers(
        self, name: str, sources: list[PlacedTable], values: list[Array], how: Aggregate, ticked: int = 1
    ) -> Array:
        """A list of promotions holds only 1s, and a list of closures only 0s: `ticked`. The rest is the opposite.

        That holds until the first period that states the opposite, so that a later row changes no earlier value.
        """
        if _zero_is_ordinary(sources, values, ticked):
            return self._completed(self._merged(sources, values, how), sources)
        joined, other = any(placed.series is not None for placed in sources), 1 - ticked
        gappy = joined or any(np.isnan(part).any() for part in values)
        if not (gappy and all(map(is_flag, values))):
            return self._merged(sources, values, how)
        start, stop = (self._first_period(sources, values, value) for value in (ticked, other))
        if start >= stop:
            return self._merged(sources, values, how)
        early = [
            np.where(placed.first_periods < stop, fill(part, other), part)
            for placed, part in zip(sources, values, strict=True)
        ]
        matrix = self._merged(sources, early, how)
        if joined:
            matrix = _filled(
                matrix, max(matrix.shape[1], stop if sources[0].dated else 1), slice(stop), other
            )
        if any((block[:, :stop] == other).any() for block in blocks(matrix)):
            when = "is only ever" if stop == self.reach else "starts as only"
            self.findings.notes.append(
                f"{quoted(name)} {when} {ticked}; where not given, it then counts as {other}."
            )
        return matrix

    def _first_period(self, sources: list[PlacedTable], values: list[Array], value: int) -> int:
        """`reach` if no row has the value."""
        pairs = zip(sources, values, strict=True)
        return min(int(placed.first_periods[part == value].min(initial=self.reach)) for placed, part in pairs)

    def _completed(self, matrix: Array, sources: list[PlacedTable]) -> Array:
        """0 in the blanks; but not in a column of the sales, where that would mark the rows that are missing."""
        start = self.length if sources[0] is self.sources[0] else 0
        return _filled(matrix, self.reach if sources[0].dated else 1, slice(start, None), 0)

    def _coded(self, name: str, sources: list[PlacedTable]) -> Column:
        names, columns, places = _levels(name, sources)
        # Sales that write "none" for no promotion have nothing to teach about a blank.
        worded = sources[0] is self.sources[0] and "" not in columns[0].names.head(1)
        sparse = any(placed.absent == "zero" for placed in sources) and not worded
        first = np.full(len(names), np.iinfo(np.int32).max, np.int32)
        first[0] = -1 if sparse else first[0]
        for placed, column, place in zip(sources, columns, places, strict=True):
            np.minimum.at(first, column.rows(place), placed.first_periods)
        ranks = np.argsort(np.argsort(first, kind="stable")).astype(np.float32)
        matrix = self._merged(
            sources, [column.rows(ranks[place]) for column, place in zip(columns, places, strict=True)], "max"
        )
        levels = tuple(names.gather(np.argsort(ranks)))
        return Column(self._completed(matrix, sources) if sparse else matrix, True, levels)

    def _merged(self, sources: list[PlacedTable], values: list[Array], how: Aggregate) -> Array:
        parts = [placed.spread(part, how) for placed, part in zip(sources, values, strict=True)]
        if len(parts) == 1:
            return parts[0]
        length = self.length
        plans = [at for at, part in enumerate(parts) if _given(part, slice(length, None))]
        if len(plans) < 2:
            return mapped(lambda *own: _overlaid(list(own)), *parts)
        span = slice(length, parts[plans[0]].shape[1])
        plans.sort(key=lambda at: _given(parts[at], span))

        def merged(*own: Array) -> Array:
            past, ahead = [part[:, :length] for part in own], [own[at][:, length:] for at in plans]
            return np.hstack([_overlaid(past), _overlaid(ahead)])

        return mapped(merged, *parts)


def _given(matrix: Array, periods: slice) -> int:
    """How many cells of those periods have a value."""
    if periods.start >= matrix.shape[1]:
        return 0
    return sum(int(np.count_nonzero(~np.isnan(block[:, periods]))) for block in blocks(matrix))


def _first_and_changes(matrix: Array) -> Array:
    first = matrix[np.arange(len(matrix)), (~np.isnan(matrix)).argmax(axis=1)]
    return np.column_stack([first, np.fmax.reduce(matrix, axis=1) > np.fmin.reduce(matrix, axis=1)])


def _filled(matrix: Array, width: int, periods: slice, value: int) -> Array:
    """`width` periods of `matrix`, with `value` in the blanks of `periods`. May write into it."""

    def block(own: Array) -> Array:
        own = padded(own, width)
        own[:, periods] = fill(own[:, periods], value)
        return own

    return mapped(block, matrix, width=width)


def _overlaid(parts: list[Array]) -> Array:
    """Each cell's first value. Writes into the first part."""
    matrix, *others = parts
    for other in others:
        matrix = padded(matrix, max(matrix.shape[1], other.shape[1]))
        shared = matrix[:, : other.shape[1]]
        np.copyto(shared, other, where=np.isnan(shared))
    return matrix


def _zero_is_ordinary(sources: list[PlacedTable], values: list[Array], ticked: int) -> bool:
    """Whether a table's absent = "zero" holds for this column: not for a price, nor for a list of closures."""
    lists = [part for placed, part in zip(sources, values, strict=True) if placed.absent == "zero"]
    others = [part for placed, part in zip(sources, values, strict=True) if placed.absent != "zero"]
    if not lists or (ticked == 0 and (others or not any((part == 1).any() for part in lists))):
        return False
    zeros = sum(np.count_nonzero(part == 0) for part in others)
    amounts = sum(np.count_nonzero(np.abs(part) > 0) for part in others)
    return bool(zeros >= _STRAY_ZEROS * amounts) or all(map(is_flag, values))


def _levels(name: str, sources: list[PlacedTable]) -> tuple[pl.Series, list[Labels], list[Array]]:
    """The sorted values that any layer has, led by the blank; each layer's column; and the positions of its names."""
    columns = [placed.table.labels(name) for placed in sources]
    names = pl.concat([pl.Series([""]), *(column.names for column in columns)]).unique().sort().alias(name)
    return names, columns, [positions(column.names.to_frame(name), names.to_frame()) for column in columns]
