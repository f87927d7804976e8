"""A forecast and a backtest from request to tables. The caller's `map` decides where the fits happen."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from storecast.data.cut import Window
from storecast.data.dataset import Dataset, padded
from storecast.data.demand import actuals
from storecast.evaluation.metrics import Scorecard, Truth, score
from storecast.pipeline import tables
from storecast.pipeline.combine import Combiner
from storecast.pipeline.jobs import Map
from storecast.pipeline.plan import Plan
from storecast.pipeline.request import Request, backtest_cells, forecast_cells
from storecast.pipeline.scores import score_tables
from storecast.pipeline.standing import Standing
from storecast.pipeline.store import Store
from storecast.pipeline.totals import horizon_table, totals_table

_FOLDS_AT_ONCE = 2  # Each holds a copy of the history.


@dataclass(frozen=True)
class Result:
    tables: dict[str, pl.DataFrame]
    fitted: int
    """The number of jobs that ran."""
    reused: int
    """The number that were found in the store."""
    seconds: dict[str, float]
    """What each model's forecasts took on one core, whenever they were fitted."""


def run_forecast(request: Request, store: Store, map_jobs: Map) -> Result:
    plan = _fit(request, store, map_jobs)
    combiner, dataset, settings = Combiner(plan), request.dataset, request.config.forecast
    (window,) = request.windows
    cells = forecast_cells(dataset, window)
    labels = tables.forecast_labels(dataset, window, cells)
    outlooks = [combiner.outlook(name, window) for name in request.models]
    forecasts = [tables.forecast_table(labels, outlook, cells) for outlook in outlooks]
    made = {
        "forecasts": forecasts[0],
        "all_models": pl.concat(forecasts),
        "totals": totals_table(dataset, outlooks[0], cells, settings),
        "horizon_totals": horizon_table(dataset, outlooks[0], cells, settings),
        "imputed": tables.imputed_table(dataset, plan.imputed),
    }
    return _result(plan, combiner, made)


def run_backtest(request: Request, store: Store, map_jobs: Map) -> Result:
    plan = _fit(request, store, map_jobs)
    combiner = Combiner(plan)
    with ThreadPoolExecutor(min(request.config.run.workers or _FOLDS_AT_ONCE, _FOLDS_AT_ONCE)) as threads:
        forecasts, scored = zip(*threads.map(partial(_fold, plan, combiner), request.windows), strict=True)
    cards = {
        name: dict(zip(request.windows, (fold[name] for fold in scored), strict=True))
        for name in request.models
    }
    result = _result(plan, combiner, {"forecasts": pl.concat(forecasts)})
    result.tables.update(score_tables(request, cards, result.seconds))
    return result


def _fold(plan: Plan, combiner: Combiner, window: Window) -> tuple[pl.DataFrame, dict[str, Scorecard]]:
    """Every model's forecasts beside the actuals, and their scores."""
    dataset = plan.request.dataset
    truth = truth_of(dataset, plan.standings[window])
    cells = backtest_cells(dataset, window, truth.actual)
    labels = tables.forecast_labels(dataset, window, cells)
    actual = pl.Series("actual", truth.actual[cells], nan_to_null=True)
    outlooks = [combiner.outlook(name, window) for name in plan.request.models]
    return (
        pl.concat(tables.forecast_table(labels, each, cells).with_columns(actual) for each in outlooks),
        {each.model: score(truth, each.forecast, each.quantiles) for each in outlooks},
    )


def _fit(request: Request, store: Store, map_jobs: Map) -> Plan:
    plan = Plan(request, store)
    plan.prepare()
    map_jobs(sorted(plan.jobs.values(), key=lambda job: -job.cost))
    return plan


def truth_of(dataset: Dataset, standing: Standing) -> Truth:
    window = standing.window
    sales = padded(actuals(dataset, min(window.width, dataset.length)), window.width)
    return Truth.after(
        sales[:, : window.history], np.array(sales[:, window.ahead]), standing.holiday, standing.open
    )


def _result(plan: Plan, combiner: Combiner, made: dict[str, pl.DataFrame]) -> Result:
    fits = {name: combiner.fits(name, plan.request.windows) for name in plan.request.models}
    needed = {batch.fit for batches in plan.batches.values() for batch in batches}
    return Result(
        made | {"importance": tables.importance_table(plan.request.dataset, fits)},
        fitted=len(plan.jobs),
        reused=len(needed) - len(plan.jobs),
        seconds={name: sum(fit.seconds for fit in own) for name, own in fits.items()},
    )
