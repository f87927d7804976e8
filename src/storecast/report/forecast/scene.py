"""What all the series of a forecast's page have in common: the run, its dates and its views."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from storecast.combine.tables import quantile_column
from storecast.config import Config
from storecast.numerics.arrays import Array
from storecast.output.saved_run import SavedRun
from storecast.output.stretches import starts_series
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import positions
from storecast.panel.periods import Periods
from storecast.planning.drivers import OVERRIDES, REST
from storecast.report import formats
from storecast.report.flags import Flag, drawn_flags
from storecast.report.views import Views


def driver_rank(name: str) -> tuple[bool, bool]:
    """Sorts drivers that were met in any stretches of series: overrides and the rest come last."""
    return name == REST, name == OVERRIDES


@dataclass(frozen=True)
class Scene:
    config: Config
    dataset: Dataset
    run: SavedRun
    previous_table: pl.LazyFrame | pl.DataFrame | None = None
    """The last published forecast with an earlier as-of date."""

    @cached_property
    def previous_day(self) -> str | None:
        if self.previous_table is None:
            return None
        days = self.previous_table.lazy().select("as_of").head(1).collect()
        return formats.day(days.item()) if len(days) else None

    @cached_property
    def rows(self) -> Array:
        """The dataset's series that have a forecast. Totals sum these alone, so that history is comparable."""
        keys = self.dataset.keys
        firsts = self.run.scan("forecasts").select(keys.columns).filter(starts_series(keys.columns))
        found = positions(firsts.collect(engine="streaming"), keys)
        return np.flatnonzero(np.bincount(found[found >= 0], minlength=len(keys)))

    @cached_property
    def views(self) -> Views:
        hierarchy = self.dataset.hierarchy
        return Views(hierarchy if len(self.rows) == len(hierarchy.table) else hierarchy.take(self.rows))

    @property
    def as_of(self) -> date:
        day: date = self._first["as_of"]
        return day

    @property
    def model(self) -> str:
        return str(self._first["model"])

    @property
    def periods(self) -> Periods:
        return self.dataset.periods

    @property
    def period(self) -> str:
        return formats.period_name(self.periods)

    def counted(self, periods: int) -> str:
        return formats.counted(periods, self.period)

    @cached_property
    def history(self) -> int:
        return self.periods.ended_by(self.as_of)

    @cached_property
    def horizon(self) -> int:
        last = self.run.scan("forecasts").select(pl.max(self.dataset.date_name)).collect(engine="streaming")
        return int(self.periods.containing(last.item())) + 1 - self.history

    @cached_property
    def dates(self) -> list[str]:
        return formats.dates(self.periods, np.arange(self.history + self.horizon))

    @cached_property
    def flags(self) -> dict[str, Flag]:
        return drawn_flags(self.config, self.dataset)

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """Of each table of series that the run has, and that is not empty."""
        names = (
            "forecasts",
            "totals",
            "horizon_totals",
            "drivers",
            "cleaned",
            "imputed",
            "track_record_by_series",
        )
        heads = {name: self.run.scan(name).head(1).collect() for name in names if name in self.run}
        return {name: head.columns for name, head in heads.items() if len(head)}

    def has(self, table: str) -> bool:
        return table in self.columns

    def with_range(self, table: str) -> list[str]:
        """The column of the forecast, and those of its range's ends if the table has them."""
        names = [quantile_column(level) for level in self.config.forecast.quantiles]
        ranged = len(names) > 1 and set(names) <= set(self.columns[table])
        return ["forecast", names[0], names[-1]] if ranged else ["forecast"]

    def last_year(self, sales: Array) -> Array:
        """[..., horizon] from [..., history]."""
        periods = self.history + np.arange(self.horizon) - self.periods.year
        inside = (periods >= 0) & (periods < self.history)
        return np.where(inside, sales.take(periods, axis=-1, mode="clip"), np.nan)

    @cached_property
    def _first(self) -> dict[str, Any]:
        return self.run.scan("forecasts").select("as_of", "model").head(1).collect().row(0, named=True)
