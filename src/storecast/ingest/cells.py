"""One file's rows, placed on the grid of series and periods."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, divide
from storecast.reading.findings import EXAMPLES, some
from storecast.reading.rows import Rows
from storecast.reading.table import Table
from storecast.reading.text.dates import as_date

Aggregate = Literal["sum", "mean", "max", "min"]


@dataclass(frozen=True)
class PlacedTable:
    table: Table
    cells: Array
    """[row] int32 positions in a flattened matrix of `shape`."""
    shape: tuple[int, int]
    shared_cells: bool = False
    """Whether several rows may share a cell."""
    dated: bool = True
    series: Array | None = None
    """[series] each one's row in the matrix, for a table that has only some of the keys."""
    periods: Array | None = None
    """[period] each one's column in the matrix, for a table whose periods are longer."""
    absent: str = "unknown"

    @property
    def first_periods(self) -> Array:
        """[row] the first period that it speaks of."""
        columns = self.cells % np.int32(self.shape[1])
        return columns if self.periods is None else np.searchsorted(self.periods, columns)

    def spread(self, values: Array, how: Aggregate) -> Array:
        """[series, period] from a float a row; NaN where no row gives one."""
        size = self.shape[0] * self.shape[1]
        if self.shared_cells and how in ("sum", "mean"):
            known = ~np.isnan(values)
            counts = np.bincount(self.cells[known], minlength=size)
            sums = np.bincount(self.cells[known], values[known], size)
            # Rounded, so that the order of the rows leaves no trace.
            matrix = divide(sums.round(9), counts if how == "mean" else counts > 0).astype(values.dtype)
        else:
            matrix = np.full(size, np.nan, values.dtype)
            if self.shared_cells:
                (np.fmax if how == "max" else np.fmin).at(matrix, self.cells, values)
            else:
                matrix[self.cells] = values
        matrix = matrix.reshape(self.shape)
        matrix = matrix if self.periods is None else matrix[:, self.periods]
        return matrix if self.series is None else matrix[self.series]

    def mask(self, rows: Array | slice = slice(None)) -> Array:
        """`shape` bool: the cells that `rows` fall in."""
        marked = np.zeros(self.shape, bool)
        marked.ravel()[self.cells[rows]] = True
        return marked


def repeats(rows: Rows, cells: Array, dated: bool = True) -> str:
    """The first few sets of rows that share an entry of `cells`, in words; empty if there are none."""
    order = np.argsort(cells, kind="stable")
    again = np.flatnonzero(np.diff(cells[order]) == 0)
    examples = []
    for at in again[np.argsort(order[again], kind="stable")[:EXAMPLES]]:
        first, second = order[at : at + 2].tolist()
        ids = [labels.names[int(labels.codes[first])] for labels in rows.keys.values()]
        what = [describe(list(rows.keys), ids), str(as_date(rows.days[first])) if dated else ""]
        examples.append(
            f"{rows.table.place(first)} and {rows.table.place(second)} ({', '.join(filter(None, what))})"
        )
    return some(examples, len(again))
