"""All that is kept of a chain's parts as they go by: sums by level, and the words that occur."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.report.forecast.part import Mark, Part
from storecast.report.forecast.scene import Scene
from storecast.report.views import Sums, add_rows


@dataclass
class Survey:
    scene: Scene
    lines: dict[str, Sums] = field(default_factory=dict)
    drivers: dict[str, Sums] = field(default_factory=dict)
    marks: dict[int, Mark] = field(default_factory=dict)
    """Those that any series has, by their place in `Part.marks`, with each total's size in its flagged series."""
    reasons: dict[str, set[str]] = field(default_factory=dict)
    """Of `Part.notes`."""
    fallbacks: list[pl.Series] = field(default_factory=list)

    def add(self, part: Part) -> None:
        forecast = part.ahead[0]
        lines = {"observed": part.observed, "forecast": forecast}
        if part.previous_cells is not None:
            uncovered = np.where(np.isnan(part.previous), np.abs(forecast), 0)
            lines |= {"previous": part.previous, "uncovered": uncovered}
        if part.imputed is not None:
            lines["imputed"] = part.imputed
        self._sum(self.lines, part, lines)
        self._sum(self.drivers, part, part.drivers)
        for place, mark in enumerate(part.marks):
            self._weigh(place, mark, part)
        for label, cells in part.notes.items():
            self.reasons.setdefault(label, set()).update(cells.table["reason"].unique())
        self.fallbacks.append(part.fallback)

    def _sum(self, sums: dict[str, Sums], part: Part, lines: dict[str, Array]) -> None:
        for name, line in lines.items():
            if name not in sums:
                sums[name] = Sums(self.scene.views, line.shape[1])
            sums[name].add(part.series, line)

    def _weigh(self, place: int, mark: Mark, part: Part) -> None:
        if not len(flagged := np.flatnonzero(mark.flags.any(axis=1))):
            return
        views = self.scene.views
        if place not in self.marks:
            self.marks[place] = mark._replace(flags=np.zeros((views.totals, mark.flags.shape[1])))
        weights = mark.flags[flagged] * part.figures.size[flagged, None]
        for totals in views.above(part.series[flagged]):
            add_rows(self.marks[place].flags, totals, weights)
