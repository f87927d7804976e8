"""What static/why.js draws: each view's drivers and overrides, and what was cleaned from a series' history."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl

from storecast.models.base import BASE
from storecast.numerics.arrays import Array, fill
from storecast.planning.drivers import OVERRIDES, REST
from storecast.report.figures import GREY, INK, PALETTE, ROLES
from storecast.report.forecast.overview import Overview
from storecast.report.packing import pack, pack_amounts

_MORE_COLOURS = ("#f0e442", "#332288", "#882255", INK)


@dataclass(frozen=True)
class Why:
    overview: Overview

    @property
    def words(self) -> dict[str, Any]:
        fixed = {BASE: GREY, REST: "#c3cad3", OVERRIDES: ROLES["statistical"]}
        free = cycle(colour for colour in (*PALETTE, *_MORE_COLOURS) if colour not in fixed.values())
        drivers = [
            {
                "name": name,
                "line": f"driver {n}",
                "colour": fixed.get(name) or next(free),
                "whole": name == self._whole,
            }
            for n, name in enumerate(self._drivers)
        ]
        return {"drivers": drivers, "notes": self._notes[0]}

    def block(self, views: Array) -> dict[str, Any]:
        lines = {f"driver {n}": np.round(values[views], 2) for n, values in enumerate(self._drivers.values())}
        if OVERRIDES in self._drivers:
            change = self._drivers[OVERRIDES][views]
            before = self.overview.ahead[0, views] - change
            lines["statistical"] = np.where(fill(change).any(axis=1, keepdims=True), before, np.nan)
        if self._cleaned is not None:
            lines["cleaned"] = self._cleaned[views]
        packed = {name: pack_amounts(line) for name, line in lines.items() if not np.isnan(line).all()}
        return packed | ({"notes": pack(notes)} if (notes := self._notes[1][views]).any() else {})

    @property
    def _whole(self) -> str:
        """The driver that the others add to."""
        return BASE if BASE in self._drivers else REST

    @cached_property
    def _drivers(self) -> dict[str, Array]:
        """[view, horizon] by name."""
        overview, table = self.overview, self.overview.tables.get("drivers")
        if table is None:
            return {}
        found = {}
        for name in table["driver"].unique(maintain_order=True):
            own = table.filter(pl.col("driver") == name)
            [cells] = overview.spread(own, ["value"], overview.history, overview.horizon)
            found[name] = overview.views.with_sums(cells[overview.views.totals :])
        return found

    @cached_property
    def _cleaned(self) -> Array | None:
        """[view, history] the values that models saw in place of the sales."""
        if not len(table := self.overview.tables.get("cleaned", pl.DataFrame())):
            return None
        return np.asarray(self.overview.spread(table, ["value"], 0, self.overview.history, np.float32)[0])

    @cached_property
    def _notes(self) -> tuple[list[str], Array]:
        """Sentences, and for each [view, period] the number of its own, from 1."""
        overview, day = self.overview, self.overview.dataset.date_name
        numbers = np.zeros((len(overview.views), len(overview.dates)), np.uint16)
        notes: list[str] = []
        for name, label in (("cleaned", "Cleaned"), ("forecasts", "Override")):
            table = overview.tables.get(name, pl.DataFrame())
            if "reason" in table.columns:
                cells = overview.located(table.drop_nulls("reason"), [day, "reason"])
                periods = overview.dataset.periods.containing(cells[day].to_numpy())
                numbers[cells["view"].to_numpy(), periods] = (
                    len(notes) + cells["reason"].rank("dense").to_numpy()
                )
                notes += [f"{label}: {reason}" for reason in cells["reason"].unique().sort()]
        return notes, numbers
