"""A backtest's actual sales against its forecasts, fold by fold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.numerics.packed import row_ranges
from storecast.output.saved_run import SavedRun
from storecast.panel.dataset import padded
from storecast.report import formats
from storecast.report.figures import INK, Figure, Line, Table, table_of
from storecast.report.scores import model_lines, picked, score_texts


@dataclass(frozen=True)
class Folds:
    run: SavedRun

    @cached_property
    def _sums(self) -> pl.DataFrame:
        """The chain's totals over the scored rows, by model, fold and date, shaped like a table of scores."""
        scored = self.run.scan("forecasts").drop_nulls("actual")
        dated = scored.group_by("model", "as_of", date=self.run.dataset.date_name)
        sums = dated.agg(pl.col("actual", "forecast").sum()).collect(engine="streaming")
        return sums.unpivot(index=["model", "as_of", "date"], variable_name="metric")

    @cached_property
    def _dates(self) -> pl.DataFrame:
        """Those on which most series were open: weekly drops to zero would hide how the lines differ."""
        dataset = self.run.dataset
        dates = self._sums.select("as_of", "date").unique().sort("as_of", "date")
        if dataset.open is None:
            return dates
        periods = dataset.periods.containing(dates["date"].to_numpy())
        closed = [(dataset.open[rows] == 0).sum(axis=0) for rows in row_ranges(*dataset.open.shape)]
        shut = padded(np.array(closed), dataset.length, 0).sum(axis=0)[periods] > len(dataset.keys) / 2
        return dates if shut.all() else dates.filter(~shut)

    @property
    def figures(self) -> list[Figure]:
        """All folds one after another, then each alone."""
        folds = self._dates.partition_by("as_of") if len(self.run.manifest.windows) > 1 else []
        own = [self._figure(f"Fold from {formats.day(fold['date'][0])}", fold) for fold in folds]
        return [self._figure("All folds", self._dates), *own]

    def table(self, metric: str) -> Table:
        """Each model's score in each fold."""
        periods, windows = self.run.dataset.periods, self.run.manifest.windows
        spans = [formats.span(periods, each.history, each.width) for each in windows]
        folds = pl.DataFrame({"as_of": [window.as_of for window in windows]})
        scores = [
            (model, score_texts(metric, picked(self.run["scores"], folds, model, metric)))
            for model in self.run.manifest.models
        ]
        return table_of([("Fold", spans), *scores], ranked=True)

    def _figure(self, title: str, dates: pl.DataFrame) -> Figure:
        models = list(self.run.manifest.models)
        lines = [
            Line("Actual", picked(self._sums, dates, models[0], "actual"), INK),
            *model_lines(models, (picked(self._sums, dates, model, "forecast") for model in models)),
        ]
        periods = self.run.dataset.periods
        unit = formats.unit_per_period(self.run.config, periods)
        labels = formats.dates(periods, periods.containing(dates["date"].to_numpy()))
        breaks = dates["as_of"].is_first_distinct().arg_true().to_list()[1:]
        return Figure(title, labels, lines, unit, from_zero=False, breaks=breaks)
