"""One file's rows, placed on the grid of series and periods. Matrices are made a block of series at a time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, divide
from storecast.numerics.grouped import Grouped, looked_up
from storecast.numerics.packed import built, row_ranges
from storecast.reading.findings import EXAMPLES, some
from storecast.reading.rows import Rows
from storecast.reading.table import Table
from storecast.reading.text.dates import as_date

Aggregate = Literal["sum", "mean", "max", "min"]


@dataclass(frozen=True)
class PlacedTable:
    """Each row has a line and a column in the table's own matrix."""

    table: Table
    lines: Grouped
    columns: Array
    """[row] below `width`."""
    width: int
    shared_cells: bool = False
    """Whether several rows may share a cell."""
    dated: bool = True
    series: Array | None = None
    """[series] each one's line, for a table that has only some of the keys."""
    periods: Array | None = None
    """[period] each one's column, for a table whose periods are longer."""
    absent: str = "unknown"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of series and periods that it speaks of."""
        return (
            self.lines.count if self.series is None else len(self.series),
            self.width if self.periods is None else len(self.periods),
        )

    @property
    def first_periods(self) -> Array:
        """[row] int32: the first period that it speaks of."""
        columns = np.arange(self.width, dtype=np.int32)
        firsts = columns if self.periods is None else np.searchsorted(self.periods, columns)
        return looked_up(firsts.astype(np.int32), self.columns)

    def spread(self, values: Array, how: Aggregate) -> Array:
        """[series, period] from a number a row; NaN where no row gives one."""
        return built(*self.shape, lambda series: self.block(series, values, how))

    def block(self, series: slice, values: Array, how: Aggregate) -> Array:
        """Those rows of `spread`. Whole numbers become float64."""
        if self.series is None:
            lines, again = np.arange(series.start, series.stop), None
        else:
            lines, again = np.unique(self.series[series], return_inverse=True)
        rows, cells = self._cells(lines)
        values, size = values[rows], len(lines) * self.width
        kind = values.dtype if values.dtype.kind == "f" else np.dtype(np.float64)
        if self.shared_cells and how in ("sum", "mean"):
            known = ~np.isnan(values)
            counts = np.bincount(cells[known], minlength=size)
            sums = np.bincount(cells[known], values[known], size)
            # Rounded, so that the order of the rows leaves no trace.
            matrix = divide(sums.round(9), counts if how == "mean" else counts > 0).astype(kind)
        else:
            matrix = np.full(size, np.nan, kind)
            if self.shared_cells:
                (np.fmax if how == "max" else np.fmin).at(matrix, cells, values)
            else:
                matrix[cells] = values
        matrix = matrix.reshape(len(lines), self.width)
        matrix = matrix if self.periods is None else matrix[:, self.periods]
        return matrix if again is None else matrix[again]

    def mask(self, lines: Array | slice, only: Array | None = None) -> Array:
        """[line, column] bool: the cells of the sorted `lines` that have a row, or a row in the mask `only`."""
        lines = np.arange(lines.start, lines.stop) if isinstance(lines, slice) else lines
        rows, cells = self._cells(lines)
        marked = np.zeros((len(lines), self.width), bool)
        marked.ravel()[cells if only is None else cells[only[rows]]] = True
        return marked

    def repeats(self, rows: Rows) -> str:
        """The first few pairs of its `rows` that share a cell, in words; empty if there are none."""
        pairs, count = [], 0
        for lines in row_ranges(self.lines.count, self.width):
            own, cells = self._cells(np.arange(lines.start, lines.stop))
            marked = np.zeros((lines.stop - lines.start) * self.width, bool)
            marked[cells] = True
            if np.count_nonzero(marked) < len(cells):
                order = np.argsort(cells, kind="stable")
                again = np.flatnonzero(np.diff(cells[order]) == 0)
                order = order if isinstance(own, slice) else own[order]
                pairs += [order[at : at + 2].tolist() for at in again[np.argsort(order[again])[:EXAMPLES]]]
                count += len(again)
        examples = []
        for first, second in sorted(pairs)[:EXAMPLES]:
            ids = [labels.name_at(first) for labels in rows.keys.values()]
            what = [describe(list(rows.keys), ids), str(as_date(rows.days[first])) if self.dated else ""]
            examples.append(
                f"{rows.table.place(first)} and {rows.table.place(second)} ({', '.join(filter(None, what))})"
            )
        return some(examples, count)

    def _cells(self, lines: Array) -> tuple[Array | slice, Array]:
        """The rows of `lines`, and their positions in a flattened matrix of just those lines."""
        rows, places = self.lines.rows(lines)
        cells = places * np.int32(self.width)
        cells += self.columns[rows]
        return rows, cells
