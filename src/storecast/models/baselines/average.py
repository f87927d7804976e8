"""What `mean` and `median` share: a series' periods, sorted into cells of like ones."""

from abc import abstractmethod

import numpy as np

from storecast.config.section import Names
from storecast.features.calendar import PARTS, calendar
from storecast.models.base import Prediction
from storecast.models.columns import NamesColumns
from storecast.numerics.arrays import Array, dense_codes, fill
from storecast.panel.panel import Panel


class Average(NamesColumns):
    by: Names = ()
    """Parts of the calendar, or known columns. A combination never seen takes the whole series' average."""

    @property
    def named(self) -> tuple[str, ...]:
        return tuple(name for name in self.by if name not in PARTS)

    @abstractmethod
    def average(self, values: Array, cells: Array, counts: Array) -> Array:
        """[cell] from the `values` in each; `counts` has their number, and NaN stands where that is 0."""

    def cost(self, panel: Panel) -> float:
        return 1e-7 * (1 + len(self.by)) * panel.sales.size

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        cells = np.broadcast_to(np.arange(len(panel))[:, None], wanted.shape)
        overall = self._by_cell(panel.sales, cells, wanted)
        if not self.by:
            return Prediction(overall)
        # A known column goes before a part of the calendar that has its name.
        labels = calendar(panel) | {name: column.values for name, column in panel.known.items()}
        for values in (labels[name] for name in self.by if name not in panel.static):
            codes = dense_codes(values)
            cells = dense_codes(cells.astype(np.int64) * (codes.max() + 1) + codes)
        return Prediction(fill(self._by_cell(panel.sales, cells, wanted), overall))

    def _by_cell(self, sales: Array, cells: Array, wanted: Array) -> Array:
        seen = ~np.isnan(sales)
        counts = np.bincount(cells[seen], minlength=cells.max() + 1)
        return np.asarray(self.average(sales[seen], cells[seen], counts)[cells[wanted]])
