"""The panel that a window's batches are taken from: their keys, and the cleaning that some models ask for."""

from dataclasses import replace

import numpy as np

from storecast.engine.cache import FitCache, read_arrays, write_arrays
from storecast.engine.staging import code_version, pack, panel_key
from storecast.numerics.arrays import Array
from storecast.panel.cleaning import Changes, clean
from storecast.panel.cut import Cut
from storecast.panel.panel import Panel


class Source:
    """It is cleaned only once a fit is found to be missing."""

    def __init__(self, cut: Cut, panel: Panel, cache: FitCache | None = None) -> None:
        """With a `cache`, what cleaning changes is kept there for other plans, as it depends on the past alone."""
        self.cut, self.panel, self._cache = cut, panel, cache
        self._changes: Changes | None = None
        self._past: Source | None = None
        self._keys: dict[bytes, str] = {}

    @property
    def past(self) -> "Source":
        self._past = self._past or Source(self.cut, self.panel.without_plan())
        return self._past

    @property
    def changes(self) -> Changes:
        self._changes = self._changes or (self._stored(self._cache) if self._cache else self._cleaned())
        return self._changes

    def packed(self, part: Array, cleaned: bool) -> dict[str, Array]:
        panel = self.panel
        if cleaned:
            panel = replace(panel, sales=panel.sales.copy())
            panel.sales[self.changes.series, self.changes.periods] = self.changes.values
        return pack(panel if len(part) == len(panel) else panel.take(part))

    def key(self, part: Array, cleaned: bool) -> str:
        """What cleaning does to a series depends on all the others."""
        if cleaned:
            return panel_key({"cleaned": np.array(self.key(np.arange(len(self.panel)), False)), "rows": part})
        if (mark := part.tobytes()) not in self._keys:
            self._keys[mark] = panel_key(self.packed(part, False))
        return self._keys[mark]

    def _cleaned(self) -> Changes:
        cleaned = clean(self.panel)
        series, periods = cells = np.nonzero(cleaned.causes)
        return Changes(series, periods, cleaned.panel.sales[cells], cleaned.causes[cells])

    def _stored(self, cache: FitCache) -> Changes:
        location = cache.fit(self.past.key(np.arange(len(self.panel)), True) + code_version())
        if cache.has(location):
            return Changes(**read_arrays(location))
        write_arrays(location, (changes := self._cleaned())._asdict())
        return changes
