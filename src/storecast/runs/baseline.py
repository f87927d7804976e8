"""Seasonal naive, which every run is measured against whether or not its config lists it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from storecast.config.metrics import METRICS
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Job, run_job
from storecast.engine.request import Request
from storecast.evaluation.track_record import BASELINE
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from storecast.runs.compute import run_backtest, run_forecast


def baseline(request: Request, tables: Mapping[str, pl.DataFrame], cache: FitCache) -> pl.DataFrame:
    """Its rows of a forecast's `all_models`, or its row of a backtest's `leaderboard`."""
    name, run = ("leaderboard", run_backtest) if "leaderboard" in tables else ("all_models", run_forecast)
    if request.models.get(BASELINE) != SeasonalNaive() or request.dataset.overrides is not None:
        settings = request.config.forecast
        # Ranges are most of the cost, and a backtest's gain needs them only to score pinball.
        levels = settings.quantiles if run is run_forecast or METRICS[settings.metric].quantiles else ()
        plain = settings.model_copy(update={"impute": False, "quantiles": levels})
        config = request.config.model_copy(update={"forecast": plain})
        dataset = replace(request.dataset, overrides=None)
        tables = run(
            replace(request, config=config, dataset=dataset, models={BASELINE: SeasonalNaive()}),
            cache,
            _in_turn,
            sums=False,
        ).tables
    return tables[name].filter(pl.col("model") == BASELINE)


def _in_turn(jobs: Sequence[Job]) -> None:
    """These fits take less time than handing them out would."""
    for job in jobs:
        run_job(job)
